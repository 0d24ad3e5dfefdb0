// What `Module::quantize` hands to each layer.
#pragma once

#include <wick/quantization.hpp>

#include <map>
#include <string>

#include "tensor/impl.hpp"

namespace wick::detail {

class Quantizer {
 public:
  explicit Quantizer(Quantization kind) : kind_(kind) {}

  [[nodiscard]] bool makes_blocks() const { return std::holds_alternative<BlockFormat>(kind_); }

  /// Replaces a matrix with its blocks, and returns their format. It leaves one that no format
  /// fits. Tied weights get the same blocks.
  std::optional<BlockFormat> replace(Tensor& weight, bool transposed);

 private:
  Quantization kind_;
  /// The keys are not kept alive, so that each old weight is freed once it is replaced. All of them
  /// existed at the start, so no two have had the same address.
  std::map<std::pair<const TensorImpl*, bool>, Tensor> made_;
};

}  // namespace wick::detail

namespace wick::nn {

/// The name has the format, because the blocks of several formats are equally large.
std::string weight_name(std::optional<BlockFormat> format);

/// The weights in each row of `blocks`.
std::int64_t columns_of(const Tensor& blocks, BlockFormat format);

}  // namespace wick::nn
