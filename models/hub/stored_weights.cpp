#include "models/hub/stored_weights.hpp"

#include <wick/io.hpp>
#include <wick/ops.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "base/thread_state.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kBlocksMark = ".weight_";

/// Joins what `read` gives for each chunk of a weight's rows.
Tensor joined_chunks(const StoredWeight& weight,
                     const std::function<Tensor(int64_t first, int64_t count)>& read) {
  // A chunk is 4 MB as float32, and blocks are interleaved in panels of 32 rows.
  constexpr int64_t kChunkWeights = 1 << 20;
  constexpr int64_t kPanelRows = 32;
  const int64_t rows = weight.shape.empty() ? 1 : weight.shape[0];
  if (weight.shape.size() != 2 || weight.shape.numel() == 0) return read(0, rows);
  const int64_t step =
      round_up(ceil_div(kChunkWeights, weight.shape[1]), std::lcm(kPanelRows, weight.granule));
  if (rows <= step) return read(0, rows);
  Tensor whole;
  for (int64_t first = 0; first < rows; first += step) {
    check_cancellation();
    const Tensor chunk = read(first, std::min(step, rows - first));
    if (!whole.defined()) whole = empty({rows, chunk.size(1)}, {chunk.dtype(), chunk.device()});
    whole.narrow(0, first, chunk.size(0)).copy_(chunk);
  }
  return whole;
}

Tensor read_as_blocks(const StoredWeight& weight, BlockFormat format, bool transposes,
                      const std::string& source) try {
  if (weight.blocks && weight.format == format) return joined_chunks(weight, weight.blocks);
  if (transposes) return quantize_blocks(weight.rows(0, weight.shape[0]).t(), format);
  return joined_chunks(weight, [&](int64_t first, int64_t count) {
    return quantize_blocks(weight.rows(first, count), format);
  });
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Value) throw;
  fail(ErrorKind::Value, R"(cannot quantize "{}" in {}: {})", weight.name, source, error.what());
}

Tensor read_as_floats(const StoredWeight& weight, const std::string& source,
                      const PretrainedOptions& options) {
  return joined_chunks(weight, [&](int64_t first, int64_t count) {
    StateDict chunk{{weight.name, weight.rows(first, count)}};
    chunk.source = source;
    if (options.dtype) cast_floats(chunk, *options.dtype);
    return chunk.at(weight.name).to(options.device);
  });
}

}  // namespace

std::optional<BlockFormat> wanted_format(const PretrainedOptions& options) {
  if (!options.quantize || !std::holds_alternative<BlockFormat>(*options.quantize)) return {};
  return std::get<BlockFormat>(*options.quantize);
}

std::optional<BlockFormat> format_in_name(std::string_view name) {
  const std::size_t mark = name.rfind(kBlocksMark);
  if (mark == std::string_view::npos) return {};
  return block_format_named(name.substr(mark + kBlocksMark.size()));
}

std::optional<std::string> find_weight(const StateDict& state, const std::string& layer) {
  std::string plain = layer + ".weight";
  if (state.contains(plain)) return plain;
  for (const auto& [name, tensor] : state) {
    if (name.starts_with(plain) && name.rfind(kBlocksMark) == layer.size() && format_in_name(name))
      return name;
  }
  return {};
}

bool has_blocks(const StateDict& state) {
  return std::ranges::any_of(
      state, [](const StateDict::Entry& entry) { return format_in_name(entry.first).has_value(); });
}

std::vector<StoredWeight> stored_weights(std::vector<files::LazyTensor> tensors) {
  std::vector<StoredWeight> weights;
  for (files::LazyTensor& tensor : tensors) {
    StoredWeight& weight = weights.emplace_back(StoredWeight{std::move(tensor)});
    weight.format = format_in_name(weight.name);
    if (!weight.format) continue;
    const BlockFormat format = *weight.format;
    if (weight.dtype != DType::UInt8 || weight.shape.size() != 2 ||
        weight.shape[1] % block_info(format).bytes != 0) {
      fail(ErrorKind::Format, R"("{}" is {} {}, which is not a matrix of such blocks)", weight.name,
           weight.dtype, weight.shape);
    }
    weight.name.resize(weight.name.rfind(kBlocksMark) + kBlocksMark.size() - 1);
    weight.dtype = DType::Float32;
    weight.shape[1] = columns_in_blocks(weight.shape[1], format);
    weight.outputs_first = true;
    weight.blocks = weight.rows;
    weight.rows = [blocks = weight.blocks, format](int64_t first, int64_t count) {
      return dequantize_blocks(blocks(first, count), format);
    };
  }
  return weights;
}

std::vector<StoredWeight> stored_weights(const StateDict& state) {
  std::vector<files::LazyTensor> tensors;
  for (const auto& [name, x] : state) {
    // Taking each whole spares a copy of those that stay as they are.
    tensors.push_back(
        {name, x.dtype(), x.shape(),
         [x = x](int64_t /*first*/, int64_t /*count*/) { return x.to(Device::cpu()); },
         x.dim() == 0 ? 1 : x.size(0)});
  }
  return stored_weights(std::move(tensors));
}

StateDict read_weights(const std::vector<StoredWeight>& weights, const std::string& source,
                       const PretrainedOptions& options, const MatrixRoles& roles) {
  const bool keeps_blocks =
      wanted_format(options) || (!options.quantize && !options.dtype && options.device.is_cpu());
  StateDict state;
  state.source = source;
  for (const StoredWeight& weight : weights) {
    check_cancellation();
    const bool is_matrix = weight.shape.size() == 2 && weight.shape.numel() > 0 &&
                           is_floating_point(weight.dtype) && weight.name.ends_with(".weight");
    const MatrixRole role = is_matrix && roles ? roles(weight.name) : MatrixRole();
    const bool inputs_first = role.fan_in_fan_out && !weight.outputs_first;
    std::optional<BlockFormat> format = role.format ? role.format : weight.format;
    if (format && is_matrix && keeps_blocks && !role.needs_floats) {
      format = fitting_format(*format, weight.shape[inputs_first ? 0 : 1]);
    } else {
      format.reset();
    }
    if (format) {
      state.set(text("{}_{}", weight.name, block_info(*format).name),
                read_as_blocks(weight, *format, inputs_first, source));
    } else {
      const Tensor values = read_as_floats(weight, source, options);
      state.set(weight.name, role.fan_in_fan_out && !inputs_first ? values.t() : values);
    }
  }
  // Nothing would reuse the memory of the chunks.
  empty_cache();
  return state;
}

}  // namespace wick::models
