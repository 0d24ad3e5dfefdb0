// The forms of libtorch's calls that take by position what Wick's ops take as an option.
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// `clamp_min`.
[[nodiscard]] inline Tensor clamp(const Tensor& x, const Operand& min) { return x.clamp(min); }

/// `clamp_max`.
[[nodiscard]] inline Tensor clamp(const Tensor& x, std::nullopt_t none, const Operand& max) {
  return x.clamp(none, max);
}

[[nodiscard]] inline Tensor tril(const Tensor& x, std::int64_t diagonal) {
  return x.tril(diagonal);
}
[[nodiscard]] inline Tensor triu(const Tensor& x, std::int64_t diagonal) {
  return x.triu(diagonal);
}
[[nodiscard]] inline Tensor diag(const Tensor& x, std::int64_t diagonal) {
  return x.diag(diagonal);
}

}  // namespace wick
