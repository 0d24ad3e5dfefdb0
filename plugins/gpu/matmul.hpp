// A GEMM, described in cuBLASLt's terms. Its matrices are column-major, so the row-major C = A B is
// requested as Cᵀ = Bᵀ Aᵀ. Our bias by column then becomes cuBLASLt's bias by row.
#pragma once

#include <compare>
#include <optional>

#include "kernel/kernels.hpp"

namespace wick::gpu {

/// A matrix as it is stored: element (i, j) of batch n is at n * batch_stride + j * ld + i.
struct MatrixLayout {
  int64_t rows;
  int64_t columns;
  /// The leading dimension, which is at least `rows`.
  int64_t ld;
  int64_t batch_stride;
  /// Whether the product takes its transpose.
  bool transposed;

  friend auto operator<=>(const MatrixLayout&, const MatrixLayout&) = default;
};

/// d = activation(op(a) op(b) + c + bias), where c has the layout of d.
struct Matmul {
  /// cuBLASLt's GELU is the tanh form.
  enum class Activation : std::uint8_t { None, Relu, GeluTanh };

  /// Everything that the choice of an algorithm depends on. It is the key of the plan cache.
  struct Problem {
    DType dtype;
    bool tf32;
    int64_t batches;
    MatrixLayout a;
    MatrixLayout b;
    MatrixLayout d;
    bool has_c;
    bool has_bias;
    Activation activation;
    /// The alignment in bytes of a, b and d, over the whole batch. That of d also covers c and the
    /// bias.
    std::array<int, 3> alignments;
    /// Whether half floats give a float32 d. There is then no c, bias or activation.
    bool widens = false;

    [[nodiscard]] DType result_dtype() const { return widens ? DType::Float32 : dtype; }

    friend auto operator<=>(const Problem&, const Problem&) = default;
  };

  Problem problem;
  const void* a;
  const void* b;
  const void* c;
  const void* bias;
  void* d;
};

/// The column-major layout of the transpose of `x`, if cuBLASLt can read it without a copy.
std::optional<MatrixLayout> layout_of_transpose(const kernel::View& x);

}  // namespace wick::gpu
