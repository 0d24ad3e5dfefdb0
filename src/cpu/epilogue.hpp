// The fused epilogue of a GEMM or a convolution: C = activation(C * scale + bias + residual). It
// runs on each block of C as soon as that is complete, while the block is still in the cache.
#pragma once

#include <utility>

#include "cpu/formula_routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

template <class T>
class Epilogue {
 public:
  /// Inputs 2 to 4 of both GEMM and convolution are the optional bias, residual and scale.
  /// `width` is the length of the result's rows.
  Epilogue(const kernel::Operands& operands, kernel::Epilogue activation, int64_t width)
      : result_(operands.out().as<T>()),
        bias_(operands.in(2).as<T>()),
        residual_(operands.in(3).as<T>()),
        scale_(operands.in(4).as<T>()),
        width_(width),
        relu_(activation == kernel::Formula::Relu),
        activate_(activation && !relu_ ? formula_routine<T>(*activation) : nullptr) {}

  /// The bias for the kernel to add to its sums. It is null if there is a scale, because the bias
  /// must then come after the scale, and the epilogue adds it.
  [[nodiscard]] const T* early_bias() const { return scale_ == nullptr ? bias_ : nullptr; }

  /// The bytes from an element of the result to its residual, or 0 if there is no residual.
  [[nodiscard]] int64_t bytes_to_residual() const {
    if (residual_ == nullptr) return 0;
    return reinterpret_cast<std::intptr_t>(residual_) - reinterpret_cast<std::intptr_t>(result_);
  }

  /// Applies the epilogue in place to a block of the result that starts at `c`.
  void operator()(T* c, int64_t rows, int64_t columns) const {
    // Whole rows are contiguous, so without a scale for each column they can be taken as one row.
    if (scale_ == nullptr && columns == width_) columns *= std::exchange(rows, 1);
    if (scale_ != nullptr || residual_ != nullptr || relu_) {
      const auto at = [](const T* data, int64_t i) { return data != nullptr ? data + i : nullptr; };
      const int64_t column = scale_ != nullptr ? (c - result_) % width_ : 0;
      routines<T>().epilogue(
          c, width_, rows, columns,
          {at(scale_, column), at(bias_, column), at(residual_, c - result_), relu_});
    }
    for (int64_t row = 0; activate_ != nullptr && row < rows; ++row, c += width_)
      activate_(c, &c, columns);
  }

 private:
  const T* result_;
  const T* bias_;
  const T* residual_;
  const T* scale_;
  int64_t width_;
  /// ReLU runs in the same pass as the residual. Any other activation is `activate_`, a second
  /// pass.
  bool relu_;
  MapRoutine<T> activate_;
};

}  // namespace wick::cpu
