#pragma once

#include <utility>

#include "cpu/formula_routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// What a product or a convolution does to its sums, while they are still in the cache.
template <class T>
class Epilogue {
 public:
  /// `width` is the length of the result's rows.
  Epilogue(const kernel::Operands& operands, kernel::Epilogue activation, int64_t width)
      : result_(operands.out().as<T>()),
        bias_(operands.in(2).as<T>()),
        residual_(operands.in(3).as<T>()),
        scale_(operands.in(4).as<T>()),
        width_(width),
        relu_(activation == kernel::Formula::Relu),
        activate_(activation && !relu_ ? formula_routine<T>(*activation) : nullptr) {}

  /// The bias that the sums are to start from. One that comes after a scale is added here.
  [[nodiscard]] const T* early_bias() const { return scale_ == nullptr ? bias_ : nullptr; }

  /// From an element of the result to the one that is added to it. It is 0 without a residual.
  [[nodiscard]] int64_t bytes_to_residual() const {
    if (residual_ == nullptr) return 0;
    return reinterpret_cast<std::intptr_t>(residual_) - reinterpret_cast<std::intptr_t>(result_);
  }

  void operator()(T* c, int64_t rows, int64_t columns) const {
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
  bool relu_;
  MapRoutine<T> activate_;
};

}  // namespace wick::cpu
