// Naive reference versions of cuBLASLt's GEMM, cuDNN's convolution and CUB's sort. Each follows the
// library's documented contract, knows nothing of tensors, and refuses a call that breaks that
// contract.
#include <algorithm>
#include <numeric>

#include "base/dtypes.hpp"
#include "base/visit_dtype.hpp"
#include "gpu/convolution.hpp"
#include "gpu/matmul.hpp"
#include "gpu/queue.hpp"
#include "kernel/formulas.hpp"
#include "sim/machine.hpp"

namespace wick::gpu::driver {
namespace {

using Pass = kernel::Conv::Pass;

void require(bool holds, const char* rule) {
  if (!holds) fail(ErrorKind::Device, "a library call breaks its contract: {}", rule);
}

void require_aligned(const void* data, int alignment) {
  require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0, "the alignment is as promised");
}

template <class T>
T as_input(T value, bool tf32) {
  if constexpr (std::same_as<T, float>) {
    if (tf32 && std::isfinite(value)) {
      return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU);
    }
  }
  return value;
}

/// Calls `body` with a zero of the stored type and a zero of the accumulator type.
template <class Body>
void visit_inexact(DType dtype, const Body& body) {
  visit_dtype(dtype, [&]<class Stored>(Stored zero) {
    if constexpr (detail::HalfFloat<Stored>) {
      body(zero, float{});
    } else if constexpr (!std::integral<Stored> && !std::same_as<Stored, Complex32>) {
      body(zero, zero);
    }
  });
}

int64_t rows_of(const MatrixLayout& x) { return x.transposed ? x.columns : x.rows; }
int64_t columns_of(const MatrixLayout& x) { return x.transposed ? x.rows : x.columns; }

/// Copies op(x), for one matrix of the batch, into a dense column-major array.
template <class Stored, class T>
std::vector<T> unpack(const void* data, const MatrixLayout& x, int64_t batch, bool tf32) {
  std::vector<T> values(x.rows * x.columns);
  const Stored* first = static_cast<const Stored*>(data) + batch * x.batch_stride;
  for (int64_t j = 0; j < x.columns; ++j) {
    for (int64_t i = 0; i < x.rows; ++i) {
      values[x.transposed ? i * x.columns + j : j * x.rows + i] =
          as_input(convert<T>(first[j * x.ld + i]), tf32);
    }
  }
  return values;
}

template <class T>
T activated(T value, Matmul::Activation activation) {
  if constexpr (std::floating_point<T>) {
    if (activation == Matmul::Activation::Relu) return kernel::formulas::Relu::apply(value);
    if (activation == Matmul::Activation::GeluTanh) return kernel::formulas::GeluTanh::apply(value);
  }
  return value;
}

template <class Stored, class T>
void multiply_batch(const Matmul& call, int64_t batch) {
  const Matmul::Problem& problem = call.problem;
  const std::vector<T> a = unpack<Stored, T>(call.a, problem.a, batch, problem.tf32);
  const std::vector<T> b = unpack<Stored, T>(call.b, problem.b, batch, problem.tf32);
  const int64_t rows = problem.d.rows;
  const int64_t depth = columns_of(problem.a);
  for (int64_t j = 0; j < problem.d.columns; ++j) {
    std::vector<T> sums(rows);
    for (int64_t k = 0; k < depth; ++k) {
      const T factor = b[j * depth + k];
      for (int64_t i = 0; i < rows; ++i) sums[i] += a[k * rows + i] * factor;
    }
    const int64_t column = batch * problem.d.batch_stride + j * problem.d.ld;
    for (int64_t i = 0; i < rows; ++i) {
      if (problem.has_c) sums[i] += convert<T>(static_cast<const Stored*>(call.c)[column + i]);
      if (problem.has_bias) sums[i] += convert<T>(static_cast<const Stored*>(call.bias)[i]);
      const T result = activated(sums[i], problem.activation);
      if (problem.widens) {
        static_cast<T*>(call.d)[column + i] = result;
      } else {
        static_cast<Stored*>(call.d)[column + i] = convert<Stored>(result);
      }
    }
  }
}

void check(const Matmul& call) {
  const Matmul::Problem& problem = call.problem;
  require(is_inexact(problem.dtype) && problem.dtype != DType::Complex32, "the type has a kernel");
  require(rows_of(problem.a) == problem.d.rows && columns_of(problem.b) == problem.d.columns &&
              columns_of(problem.a) == rows_of(problem.b) && !problem.d.transposed,
          "op(A) is m by k, op(B) is k by n, and D is m by n");
  const std::array<const void*, 3> data{call.a, call.b, call.d};
  const std::array layouts{problem.a, problem.b, problem.d};
  for (std::size_t i = 0; i < data.size(); ++i) {
    const MatrixLayout& x = layouts[i];
    require(x.rows > 0 && x.columns > 0 && x.ld >= x.rows, "ld is at least the rows");
    require_aligned(data[i], problem.alignments[i]);
    const DType dtype = i == 2 ? problem.result_dtype() : problem.dtype;
    require(x.batch_stride * element_size(dtype) % problem.alignments[i] == 0,
            "each matrix of a batch is aligned");
  }
  for (const void* other : {call.c, call.bias}) require_aligned(other, problem.alignments[2]);
}

void check(const Convolution& call) {
  const auto& [pass, dtype, tf32, x, w, y, padding, stride, dilation] = call.problem;
  const int64_t groups = x.sizes[1] / w.sizes[1];
  require(x.sizes[0] == y.sizes[0] && y.sizes[1] == w.sizes[0] &&
              groups * w.sizes[1] == x.sizes[1] && y.sizes[1] % groups == 0,
          "the batches and channels agree");
  for (const int axis : {0, 1}) {
    const int64_t span = (w.sizes[2 + axis] - 1) * dilation[axis] + 1;
    require(y.sizes[2 + axis] == (x.sizes[2 + axis] + 2 * padding[axis] - span) / stride[axis] + 1,
            "the output has the size that follows from the rest");
  }
  for (const auto& [tensor, data] : {std::pair(x, call.x), {w, call.w}, {y, call.y}}) {
    require(std::ranges::min(tensor.sizes) > 0, "each size is positive");
    require(tensor.sizes[0] * tensor.strides[0] <= most_convolution_elements(), "a tensor fits");
    require_aligned(data, tensor.alignment);
  }
}

int64_t offset_in(const TensorLayout& x, const std::array<int64_t, 4>& index) {
  return std::inner_product(index.begin(), index.end(), x.strides.begin(), int64_t{0});
}

/// Calls `visit(x, w, y)` with the offsets that start each run over a group's input channels.
template <class Visit>
void for_each_tap(const Convolution::Problem& problem, const Visit& visit) {
  const auto& [pass, dtype, tf32, x, w, y, padding, stride, dilation] = problem;
  const int64_t outputs = w.sizes[0] / (x.sizes[1] / w.sizes[1]);
  for (int64_t pixel = 0; pixel < y.sizes[0] * y.sizes[2] * y.sizes[3]; ++pixel) {
    const int64_t n = pixel / (y.sizes[2] * y.sizes[3]);
    const int64_t p = pixel / y.sizes[3] % y.sizes[2];
    const int64_t q = pixel % y.sizes[3];
    for (int64_t tap = 0; tap < w.sizes[2] * w.sizes[3]; ++tap) {
      const int64_t r = tap / w.sizes[3];
      const int64_t s = tap % w.sizes[3];
      const int64_t h = p * stride[0] - padding[0] + r * dilation[0];
      const int64_t v = q * stride[1] - padding[1] + s * dilation[1];
      if (h < 0 || h >= x.sizes[2] || v < 0 || v >= x.sizes[3]) continue;
      for (int64_t k = 0; k < w.sizes[0]; ++k) {
        visit(offset_in(x, {n, k / outputs * w.sizes[1], h, v}), offset_in(w, {k, 0, r, s}),
              offset_in(y, {n, k, p, q}));
      }
    }
  }
}

template <class Stored, class T>
void convolve_now(const Convolution& call) {
  const Convolution::Problem& problem = call.problem;
  const std::array data{call.x, call.w, call.y};
  const std::array layouts{problem.x, problem.w, problem.y};
  const int written = std::array{2, 0, 1}[static_cast<int>(problem.pass)];
  std::array<std::vector<double>, 3> values;
  for (int i = 0; i < 3; ++i) {
    values[i].resize(layouts[i].sizes[0] * layouts[i].strides[0]);
    for (std::size_t at = 0; i != written && at < values[i].size(); ++at) {
      values[i][at] = as_input(convert<T>(static_cast<const Stored*>(data[i])[at]), problem.tf32);
    }
  }
  for_each_tap(problem, [&](int64_t x_at, int64_t w_at, int64_t y_at) {
    double& y = values[2][y_at];
    for (int64_t c = 0; c < problem.w.sizes[1]; ++c) {
      double& x = values[0][x_at + c * problem.x.strides[1]];
      double& w = values[1][w_at + c * problem.w.strides[1]];
      if (problem.pass == Pass::Forward) y += x * w;
      if (problem.pass == Pass::InputGrad) x += y * w;
      if (problem.pass == Pass::WeightGrad) w += x * y;
    }
  });
  std::ranges::transform(values[written], static_cast<Stored*>(data[written]),
                         convert<Stored, double>);
}

}  // namespace

bool multiply(Queue& queue, const Matmul& call) {
  check(call);
  // cuBLASLt may have no algorithm for an epilogue. The simulation has none for float64, so that
  // the fallback is tested.
  const Matmul::Problem& problem = call.problem;
  const bool fuses = problem.has_bias || problem.activation != Matmul::Activation::None;
  if (fuses && problem.dtype == DType::Float64) return false;
  sim::enqueue(queue.stream(), [call] {
    visit_inexact(call.problem.dtype, [&]<class Stored, class T>(Stored, T) {
      for (int64_t i = 0; i < call.problem.batches; ++i) multiply_batch<Stored, T>(call, i);
    });
  });
  return true;
}

void convolve(Queue& queue, const Convolution& call) {
  check(call);
  sim::enqueue(queue.stream(), [call] {
    visit_inexact(call.problem.dtype, [&]<class Stored, class T>(Stored, T) {
      if constexpr (std::floating_point<T>) convolve_now<Stored, T>(call);
    });
  });
}

void sort(Queue& queue, const Pairs& to, const Pairs& from, int64_t count, int bits) {
  sim::enqueue(queue.stream(), [=] {
    const std::uint64_t mask = UINT64_MAX >> (64 - bits);
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return from.keys[i] & mask; });
    for (int64_t i = 0; i < count; ++i) {
      to.keys[i] = from.keys[order[i]];
      to.values[i] = from.values[order[i]];
    }
  });
}

}  // namespace wick::gpu::driver
