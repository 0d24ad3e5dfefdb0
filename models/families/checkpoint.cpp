#include "models/families/checkpoint.hpp"

#include <wick/ops.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <string>

#include "base/fail.hpp"
#include "models/families/matrix_roles.hpp"

namespace wick::models {
namespace {

void replace_suffix(std::string& name, std::string_view old_end, std::string_view new_end) {
  if (name.ends_with(old_end)) name.replace(name.size() - old_end.size(), old_end.size(), new_end);
}

bool is_of_a_head(const Spec& spec, const std::string& name) {
  return std::ranges::any_of(spec.heads,
                             [&](const auto& entry) { return is_under_head(entry.second, name); });
}

Checkpoint sorted(const StateDict& file, const Spec& spec, const std::string& prefix) {
  const bool has_prefix = !prefix.empty() && std::ranges::any_of(file, [&](const auto& entry) {
    return entry.first.starts_with(prefix);
  });
  Checkpoint checkpoint;
  checkpoint.body.source = checkpoint.rest.source = file.source;
  for (auto [name, tensor] : file) {
    if (std::ranges::any_of(spec.dropped,
                            [&name = name](const auto& end) { return name.ends_with(end); }))
      continue;
    replace_suffix(name, "LayerNorm.gamma", "LayerNorm.weight");
    replace_suffix(name, "LayerNorm.beta", "LayerNorm.bias");
    const bool in_body = has_prefix ? name.starts_with(prefix) : !is_of_a_head(spec, name);
    if (in_body && has_prefix) name.erase(0, prefix.size());
    StateDict& part = in_body ? checkpoint.body : checkpoint.rest;
    if (part.contains(name))
      fail(ErrorKind::Format, R"({} has "{}" under two names)", file.source, name);
    part.set(std::move(name), tensor);
  }
  return checkpoint;
}

}  // namespace

bool is_under_head(const HeadSpec& head, const std::string& name) {
  const auto is_under = [&](const std::string& part) {
    return !part.empty() && (name == part || name.starts_with(part + '.'));
  };
  return std::ranges::any_of(
      std::array{head.dense, head.norm, head.output, head.bias_alias, head.logit_bias}, is_under);
}

Checkpoint read_checkpoint(const ModelFolder& folder, const Spec& spec, Head own,
                           const PretrainedOptions& options) {
  const std::string& prefix = spec.prefix_with(own);
  Checkpoint checkpoint = sorted(
      folder.weights(options, matrix_roles(spec, prefix, wanted_format(options))), spec, prefix);
  if (!spec.stack.fan_in_fan_out) return checkpoint;
  // The causal masks that were just dropped are a tenth of GPT-2's file. No later allocation would
  // reuse their cached blocks, so those are released.
  if (options.device.is_cpu()) empty_cache();
  // The matrices are transposed in memory one at a time, so that each reuses an earlier one's
  // block.
  for (const auto& [name, tensor] : checkpoint.body) {
    if (name.starts_with(spec.stack.block_prefix) && tensor.dim() == 2 &&
        is_floating_point(tensor.dtype()))
      checkpoint.body.set(name, tensor.t().contiguous().t());
  }
  return checkpoint;
}

void cast_to_one_dtype(StateDict& weights) {
  const auto largest = std::ranges::max_element(weights, {}, [](const StateDict::Entry& entry) {
    return is_floating_point(entry.second.dtype()) ? entry.second.numel() : 0;
  });
  if (largest == weights.end()) return;
  const DType dtype = has_blocks(weights) ? DType::Float32 : largest->second.dtype();
  for (const auto& [name, tensor] : weights) {
    if (is_floating_point(tensor.dtype())) weights.set(name, tensor.to(dtype));
  }
}

bool same_rows(const Tensor& head, const Tensor& table) {
  if (head.shape() != table.shape() || head.dim() != 2 ||
      is_floating_point(head.dtype()) != is_floating_point(table.dtype()))
    return false;
  // It compares in chunks, because a comparison allocates a byte for each element.
  constexpr std::int64_t kRows = 1024;
  return std::ranges::equal(
      head.split(kRows), table.split(kRows),
      [](const Tensor& a, const Tensor& b) { return equal(a.to(b.dtype()), b); });
}

}  // namespace wick::models
