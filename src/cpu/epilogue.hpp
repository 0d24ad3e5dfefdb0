// The fused epilogue of a GEMM or a convolution: C = activation(C * scale + bias + residual). A
// kernel applies what it can to its registers, and the rest runs on each block of C as soon as that
// is complete, while the block is still in the cache.
#pragma once

#include <limits>
#include <utility>

#include "cpu/formula_routines.hpp"
#include "cpu/simd/routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

template <class T>
class Epilogue {
 public:
  /// Inputs 2 to 4 of a product or a convolution are the optional bias, residual and scale.
  /// `width` is the length of the result's rows.
  Epilogue(const kernel::Operands& operands, kernel::Epilogue activation, int64_t width)
      : result_(operands.out().as<T>()),
        bias_(operands.in(2).as<T>()),
        residual_(operands.in(3).as<T>()),
        scale_(operands.in(4).as<T>()),
        width_(width),
        relu_(activation == kernel::Formula::Relu),
        relu6_(activation == kernel::Formula::Relu6),
        activate_(activation && !relu_ ? formula_routine<T>(*activation) : nullptr) {}

  /// The bias for the kernel to add to its sums. It is null if there is a scale, because the bias
  /// must then come after the scale, and the epilogue adds it.
  [[nodiscard]] const T* early_bias() const { return scale_ == nullptr ? bias_ : nullptr; }

  /// What the kernel can do itself. That is nothing if a scale must come first.
  [[nodiscard]] Finish<T> finish() const {
    if (scale_ != nullptr) return {};
    const auto address = [](const T* data) { return reinterpret_cast<std::intptr_t>(data); };
    return {.residual_offset = residual_ != nullptr ? address(residual_) - address(result_) : 0,
            .clamps = relu_ || relu6_,
            .ceiling = relu6_ ? 6 : std::numeric_limits<T>::infinity()};
  }

  /// Applies what is left after `finish`, to a block of the result that starts at `c`.
  void after_finish(T* c, int64_t rows, int64_t columns) const {
    if (scale_ != nullptr) {
      (*this)(c, rows, columns);
    } else if (!relu6_) {
      activate(c, rows, columns);
    }
  }

  /// Applies the whole epilogue to a block of the result that starts at `c`.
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
    activate(c, rows, columns);
  }

 private:
  void activate(T* c, int64_t rows, int64_t columns) const {
    if (activate_ == nullptr) return;
    if (columns == width_) columns *= std::exchange(rows, 1);
    for (int64_t row = 0; row < rows; ++row, c += width_)
      activate_(c, std::array<const void*, 1>{c}.data(), columns, Residence::Cache);
  }

  const T* result_;
  const T* bias_;
  const T* residual_;
  const T* scale_;
  int64_t width_;
  /// ReLU runs in the same pass as the residual. Any other activation is `activate_`, a second
  /// pass.
  bool relu_;
  bool relu6_;
  MapRoutine activate_;
};

}  // namespace wick::cpu
