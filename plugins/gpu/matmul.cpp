// Translates a `Gemm` kernel into a cuBLASLt call, with the epilogue fused where cuBLASLt can do
// that accurately. Otherwise the epilogue is a separate kernel, and as a last resort the product
// itself goes to kernels/naive_gemm.cpp.
#include "gpu/matmul.hpp"

#include <algorithm>

#include "gpu/staging.hpp"

namespace wick::gpu {
namespace {

/// No cuBLASLt algorithm needs more alignment than this.
constexpr int kFullAlignment = 256;

/// One stride that steps through all the leading dimensions, if there is one.
std::optional<int64_t> batch_stride_of(const View& x) {
  std::optional<int64_t> stride;
  int64_t batches = 1;
  for (int64_t dim = std::ssize(x.sizes) - 3; dim >= 0; batches *= x.sizes[dim--]) {
    if (x.sizes[dim] == 1) continue;
    if (!stride) stride = x.strides[dim];
    if (x.strides[dim] != *stride * batches) return std::nullopt;
  }
  return stride.value_or(0);
}

struct Matrices {
  const void* data;
  MatrixLayout layout;
};

/// `x` as cuBLASLt can read it: in place if its strides allow, or else as a contiguous copy.
Matrices readable(Queue& queue, const View& x) {
  const std::optional<MatrixLayout> layout = layout_of_transpose(x);
  if (layout && (layout->ld <= INT32_MAX || layout->ld == layout->rows)) return {x.data, *layout};
  const Shape strides = contiguous_strides(x.sizes);
  const View packed = scratch_like(queue, x, strides);
  copy(queue, packed, x);
  return {packed.data, *layout_of_transpose(packed)};
}

int alignment_of_batch(const void* data, const MatrixLayout& layout, DType dtype) {
  const int64_t step = layout.batch_stride * element_size(dtype);
  return std::min(alignment_of(data, kFullAlignment),
                  alignment_of(static_cast<const std::byte*>(data) + step, kFullAlignment));
}

std::optional<Matmul::Activation> fused(kernel::Epilogue activation, DType dtype) {
  if (!activation) return Matmul::Activation::None;
  if (activation == kernel::Formula::Relu) return Matmul::Activation::Relu;
  // cuBLASLt uses the hardware's approximate tanh, which is only accurate enough for half floats.
  if (activation == kernel::Formula::GeluTanh && element_size(dtype) == 2) {
    return Matmul::Activation::GeluTanh;
  }
  return std::nullopt;
}

Matmul translate_product(Queue& queue, const kernel::Gemm& gemm, const Operands& operands) {
  const View& y = operands.out();
  const auto [a, a_layout] = readable(queue, operands.in(1));
  const auto [b, b_layout] = readable(queue, operands.in(0));
  const int64_t rows = y.sizes.back();
  const int64_t columns = y.sizes[y.sizes.size() - 2];
  const int64_t batches = y.count / (rows * columns);
  const MatrixLayout d{rows, columns, rows, batches > 1 ? rows * columns : 0, false};
  const void* bias = operands.in(2).data;
  const void* c = operands.in(3).data;
  const int aligned =
      std::min({alignment_of_batch(y.data, d, y.dtype), alignment_of(c, kFullAlignment),
                alignment_of(bias, kFullAlignment)});
  const bool single = y.dtype == DType::Float32 || y.dtype == DType::Complex64;
  const bool has_tf32 = driver::capability(queue.stream().device) >= driver::kAmpere;
  return {{y.dtype,
           single && has_tf32 && host().switches->matmul_tf32,
           batches,
           a_layout,
           b_layout,
           d,
           c != nullptr,
           bias != nullptr,
           fused(gemm.activation, y.dtype).value_or(Matmul::Activation::None),
           {alignment_of_batch(a, a_layout, y.dtype), alignment_of_batch(b, b_layout, y.dtype),
            aligned}},
          a,
          b,
          c,
          bias,
          y.data};
}

/// cuBLASLt has no products of integers or of complex32, no empty sums, and no sizes past int32.
bool suits_library(const Matmul::Problem& problem) {
  const DType dtype = problem.dtype;
  const auto fits = [](const MatrixLayout& x) {
    return std::min(x.rows, x.columns) > 0 && std::max(x.columns, x.ld) <= INT32_MAX;
  };
  return (is_floating_point(dtype) || (is_complex(dtype) && dtype != DType::Complex32)) &&
         problem.batches <= INT32_MAX && fits(problem.a) && fits(problem.b) && fits(problem.d);
}

Matmul without_epilogue(Matmul call) {
  call.bias = nullptr;
  call.problem.has_bias = false;
  call.problem.activation = Matmul::Activation::None;
  return call;
}

/// Whether cuBLASLt would round a half-float sum before it adds the bias. Its tensor-core kernels
/// add the bias in float32, but those for unaligned matrices and for vectors round first.
bool rounds_twice(const Matmul::Problem& problem) {
  constexpr int64_t kVectorBytes = 16;
  const auto whole = [&](const MatrixLayout& x) {
    return x.rows % (kVectorBytes / 2) == 0 && x.ld % (kVectorBytes / 2) == 0 && x.columns > 1;
  };
  return problem.has_bias && element_size(problem.dtype) == 2 &&
         !(std::ranges::min(problem.alignments) >= kVectorBytes && whole(problem.a) &&
           whole(problem.b) && whole(problem.d));
}

/// Computes the product alone in float32, so that it is rounded only once, after the epilogue.
bool multiply_wide(Queue& queue, const Matmul& call, kernel::Epilogue activation,
                   const Operands& operands) {
  View sums = operands.out();
  const Shape strides = contiguous_strides(sums.sizes);
  sums.dtype = DType::Float32;
  sums = scratch_like(queue, sums, strides);
  Matmul wide = without_epilogue(call);
  wide.c = nullptr;
  wide.d = sums.data;
  wide.problem.has_c = false;
  wide.problem.widens = true;
  wide.problem.alignments[2] = alignment_of_batch(sums.data, wide.problem.d, sums.dtype);
  if (!driver::multiply(queue, wide)) return false;
  const View& residual = operands.in(3);
  run_epilogue(queue, operands.out(), sums, operands.in(2),
               residual.present ? reshaped(residual, sums.sizes, strides) : residual, activation);
  return true;
}

}  // namespace

std::optional<MatrixLayout> layout_of_transpose(const View& x) {
  const std::size_t last = x.sizes.size() - 1;
  const int64_t rows = x.sizes[last - 1];
  const int64_t columns = x.sizes[last];
  if (x.count == 0) return MatrixLayout{columns, rows, std::max<int64_t>(columns, 1), 0, false};
  const std::optional<int64_t> batch_stride = batch_stride_of(x);
  if (!batch_stride) return std::nullopt;
  // A dimension of size 1 may have any stride, so it takes the one that suits.
  const int64_t row_step = x.strides[last - 1];
  const int64_t column_step = x.strides[last];
  if ((columns == 1 || column_step == 1) && (rows == 1 || row_step >= columns)) {
    return MatrixLayout{columns, rows, rows == 1 ? columns : row_step, *batch_stride, false};
  }
  if ((rows == 1 || row_step == 1) && (columns == 1 || column_step >= rows)) {
    return MatrixLayout{rows, columns, columns == 1 ? rows : column_step, *batch_stride, true};
  }
  return std::nullopt;
}

void run(Queue& queue, const kernel::Gemm& gemm, const Operands& operands) {
  const Matmul call = translate_product(queue, gemm, operands);
  const Matmul bare = without_epilogue(call);
  const bool suits = suits_library(call.problem);
  if (suits && rounds_twice(call.problem) && multiply_wide(queue, call, gemm.activation, operands))
    return;
  if (suits && driver::multiply(queue, call)) {
    if (!fused(gemm.activation, call.problem.dtype)) {
      run_epilogue(queue, operands.out(), operands.out(), {}, {}, gemm.activation);
    }
    return;
  }
  if (!suits || bare.problem == call.problem || !driver::multiply(queue, bare)) {
    naive_gemm(queue, bare);
  }
  run_epilogue(queue, operands.out(), operands.out(), operands.in(2), {}, gemm.activation);
}

}  // namespace wick::gpu
