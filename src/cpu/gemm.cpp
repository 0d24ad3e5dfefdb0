// Matrix multiplication (GEMM), C = A × B. This file picks one of three algorithms:
//
//   - a blocked GEMM with a register-tiled micro-kernel, in gemm/blocked.hpp, for most floats;
//   - dot products (GEMV), in gemm/gemv.hpp, when A has few rows, as in decoding;
//   - a naive triple loop, here, for integers, small complex products and batches of tiny matrices.
#include "cpu/families.hpp"
#include "cpu/gemm/blocked.hpp"
#include "cpu/gemm/gemv.hpp"
#include "cpu/gemm/packed_bfloat16.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {
namespace {

/// Up to this many multiply-adds, setting up the micro-kernel would take longer than a product
/// does.
constexpr int64_t kTinyProduct = 128;

/// Larger bfloat16 weights are not prepacked. They are those of large language models, which are in
/// bfloat16 to save memory, and whose decoding reads the weights in place.
constexpr int64_t kMostPrepackedBFloat16 = 3 << 20;

/// A plain product, which applies no bias, residual or activation.
template <class T>
void naive_gemm(const GemmProblem<T>& p) {
  parallel_for(p.batches * p.m, grain_for(p.n * p.k), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin, batch = begin / p.m; row < end; ++batch) {
      const Matrix<T> a = p.a(batch);
      const Matrix<T> b = p.b(batch);
      for (; row < std::min(end, (batch + 1) * p.m); ++row) {
        T* c = p.c + row * p.n;
        std::fill_n(c, p.n, T(0));
        for (int64_t i = 0; i < p.k; ++i) {
          const T factor = *a.at(row - batch * p.m, i).data;
          for (int64_t j = 0; j < p.n; ++j)
            c[j] = kernel::formulas::AddScaled::apply(c[j], *b.at(i, j).data, factor);
        }
      }
    }
  });
}

template <class T>
void multiply_floats(const GemmProblem<T>& problem, const kernel::Gemm& gemm,
                     const Operands& operands) {
  const bool has_epilogue = operands.inputs.size() > 2 || gemm.activation;
  if (problem.batches > 1 && problem.m * problem.n * problem.k <= kTinyProduct &&
      !problem.b_is_narrow() && !has_epilogue) {
    naive_gemm(problem);
  } else if (problem.m <= kMaxGemvRows && problem.b_is_column_major()) {
    gemv(problem);
  } else {
    BlockedGemm<T>(problem, gemm.b_is_weight, routines<T>().micro_kernels).run();
  }
}

}  // namespace

// The operands are c <- a, b, bias?, residual?.
void run(const kernel::Gemm& gemm, const Operands& operands) {
  if (uses_packed_bfloat16(operands)) {
    const PackedBFloat16 a(operands.in(0), /*depth=*/-1);
    const PackedBFloat16 b(operands.in(1), /*depth=*/-2);
    const std::array inputs{a.view(), b.view(), operands.in(2), operands.in(3)};
    const GemmProblem<float> problem(gemm, {operands.outputs, inputs});
    const bool prepacks = gemm.b_is_weight && operands.in(1).count <= kMostPrepackedBFloat16;
    BlockedGemm<float>(problem, prepacks, target().bfloat16_micro_kernels).run();
    return;
  }
  visit_working_type(operands.out().dtype, [&]<class T>(T) {
    const GemmProblem<T> problem(gemm, operands);
    if constexpr (std::floating_point<T>) {
      multiply_floats(problem, gemm, operands);
    } else {
      naive_gemm(problem);
    }
  });
}

}  // namespace wick::cpu
