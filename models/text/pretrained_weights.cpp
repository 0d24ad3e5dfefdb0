#include "models/text/pretrained_weights.hpp"

#include <wick/ops.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <functional>
#include <string>

#include "base/fail.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kHead = "lm_head.weight";

/// Renames each tensor, and drops those whose new name is empty.
StateDict renamed(const StateDict& given, const std::function<std::string(std::string)>& rename) {
  StateDict weights;
  weights.source = given.source;
  for (const auto& [old_name, tensor] : given) {
    std::string name = rename(old_name);
    if (weights.contains(name))
      fail(ErrorKind::Format, R"({} has "{}" under two names)", given.source, name);
    if (!name.empty()) weights.set(std::move(name), tensor);
  }
  return weights;
}

/// Casts all floats to the dtype of the largest tensor, since some files store their norms wider.
StateDict in_one_dtype(StateDict weights) {
  const auto largest = std::ranges::max_element(weights, {}, [](const StateDict::Entry& entry) {
    return is_floating_point(entry.second.dtype()) ? entry.second.numel() : 0;
  });
  for (const auto& [name, tensor] : weights) {
    if (is_floating_point(tensor.dtype())) weights.set(name, tensor.to(largest->second.dtype()));
  }
  return weights;
}

StateDict read_weights(const ModelFolder& folder, const PretrainedOptions& options) {
  if (folder.has("adapter_config.json")) {
    fail(ErrorKind::Format, "{} is of an adapter, which Wick does not support: merge it first",
         folder.path("adapter_config.json"));
  }
  return folder.weights(options);
}

/// Adds the prefix, which a network that was saved without its head lacks.
std::string with_prefix(std::string_view prefix, const std::string& name) {
  return name.starts_with(prefix) || name.starts_with("lm_head.") ? name
                                                                  : std::string(prefix) + name;
}

void replace_suffix(std::string& name, std::string_view old_end, std::string_view new_end) {
  if (name.ends_with(old_end)) name.replace(name.size() - old_end.size(), old_end.size(), new_end);
}

}  // namespace

BertWeights bert_weights(const ModelFolder& folder, const PretrainedOptions& options) {
  constexpr std::string_view kPrefix = "bert.";
  StateDict all = renamed(read_weights(folder, options), [](std::string name) {
    replace_suffix(name, "LayerNorm.gamma", "LayerNorm.weight");
    replace_suffix(name, "LayerNorm.beta", "LayerNorm.bias");
    return name;
  });
  const bool has_prefix = std::ranges::any_of(
      all, [&](const StateDict::Entry& entry) { return entry.first.starts_with(kPrefix); });
  const auto is_of_head = [&](const std::string& name) {
    return has_prefix && !name.starts_with(kPrefix);
  };
  StateDict head = renamed(all, [&](const std::string& name) {
    return is_of_head(name) && !options.encoder_only ? name : "";
  });
  all = renamed(all, [&](std::string name) -> std::string {
    if (is_of_head(name)) return "";
    if (has_prefix) name.erase(0, kPrefix.size());
    return name == "embeddings.position_ids" || name == "embeddings.token_type_ids" ? "" : name;
  });
  return {in_one_dtype(std::move(all)), std::move(head)};
}

StateDict gpt2_weights(const ModelFolder& folder, const PretrainedOptions& options) {
  StateDict weights = renamed(read_weights(folder, options), [](const std::string& name) {
    const bool is_mask = name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias");
    return is_mask ? "" : with_prefix("transformer.", name);
  });
  // The causal masks that were just dropped are a tenth of GPT-2's file. No later allocation would
  // reuse their cached blocks, so those are released.
  if (options.device.is_cpu()) empty_cache();
  // The matrices are transposed in memory one at a time, so that each reuses an earlier one's
  // block.
  for (const auto& [name, tensor] : weights) {
    if (name.starts_with("transformer.h.") && tensor.dim() == 2)
      weights.set(name, tensor.t().contiguous().t());
  }
  return in_one_dtype(std::move(weights));
}

StateDict llama_weights(const ModelFolder& folder, const PretrainedOptions& options) {
  StateDict weights = renamed(read_weights(folder, options), [](const std::string& name) {
    return name.ends_with("rotary_emb.inv_freq") ? "" : with_prefix("model.", name);
  });
  return in_one_dtype(std::move(weights));
}

bool same_rows(const Tensor& head, const Tensor& table) {
  if (head.shape() != table.shape() || head.dim() != 2) return false;
  // It compares in chunks, because a comparison allocates a byte for each element.
  constexpr std::int64_t kRows = 1024;
  return std::ranges::equal(
      head.split(kRows), table.split(kRows),
      [](const Tensor& a, const Tensor& b) { return equal(a.to(b.dtype()), b); });
}

bool has_own_head(const StateDict& weights, std::string_view embedding) {
  return weights.contains(kHead) && weights.contains(embedding) &&
         !same_rows(weights.at(kHead), weights.at(embedding));
}

void assign_weights(nn::Module& model, StateDict weights, const PretrainedOptions& options) {
  model.load_state_dict(std::exchange(weights, {}), {.assign = true});
  model.eval();
  if (options.quantize) model.quantize(*options.quantize);
}

}  // namespace wick::models
