// Reads a model's weights a chunk of rows at a time, and quantizes or dequantizes them on the way.
#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/state_dict.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/lazy_tensor.hpp"

namespace wick::models {

/// A tensor whose name, shape and `rows` are those of its floats, even if the file has blocks.
struct StoredWeight : files::LazyTensor {
  /// Set if the file has it quantized: the format that a model keeps it in.
  std::optional<BlockFormat> format = {};
  /// Reads interleaved rows, if the file has that very format.
  std::function<Tensor(std::int64_t first, std::int64_t count)> blocks = {};
  /// Whether a layer's matrix is [out, in] even where transformers has it as [in, out].
  bool outputs_first = false;
};

/// What a network needs of a matrix.
struct MatrixRole {
  /// The format to quantize it to, if that fits.
  std::optional<BlockFormat> format = {};
  /// Its floats are [in, out], as in transformers' `Conv1D`.
  bool fan_in_fan_out = false;
  /// The network reads its values directly, so it cannot be in blocks.
  bool needs_floats = false;
};

/// Gives the role of a tensor by its name. It may be empty.
using MatrixRoles = std::function<MatrixRole(const std::string& name)>;

/// Takes tensors whose names are a state dict's, where blocks are named as in "fc.weight_q4_0".
std::vector<StoredWeight> stored_weights(std::vector<files::LazyTensor> tensors);
std::vector<StoredWeight> stored_weights(const StateDict& state);

/// Blocks stay blocks, unless the options give a dtype, a device other than the CPU, or int8.
StateDict read_weights(const std::vector<StoredWeight>& weights, const std::string& source,
                       const PretrainedOptions& options, const MatrixRoles& roles);

/// The block format that the options ask for, if any.
std::optional<BlockFormat> wanted_format(const PretrainedOptions& options);

/// The format in a name such as "fc.weight_q4_0".
std::optional<BlockFormat> format_in_name(std::string_view name);
/// The name of a layer's weight in `state`, which may be that of its blocks.
std::optional<std::string> find_weight(const StateDict& state, const std::string& layer);
bool has_blocks(const StateDict& state);

/// The weights in each row of a matrix of blocks.
inline std::int64_t columns_in_blocks(std::int64_t row_bytes, BlockFormat format) {
  return row_bytes / block_info(format).bytes * block_info(format).weights;
}

}  // namespace wick::models
