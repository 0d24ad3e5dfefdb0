// A naive GEMM, with one thread for each element of the result and no tiling. It is the fallback
// for what cuBLASLt cannot do, such as integers, complex32, or a K of 0.
#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "gpu/matmul.hpp"

namespace wick::gpu {
namespace {

struct Matrix {
  Matrix(const void* data, DType dtype, const MatrixLayout& layout)
      : memory(data, dtype),
        row_step(layout.transposed ? layout.ld : 1),
        column_step(layout.transposed ? 1 : layout.ld),
        batch_step(layout.batch_stride) {}

  template <class T>
  [[nodiscard]] WICK_DEVICE T get(int64_t batch, int64_t row, int64_t column) const {
    return memory.get<T>(batch * batch_step + row * row_step + column * column_step);
  }

  Memory memory;
  int64_t row_step;
  int64_t column_step;
  int64_t batch_step;
};

template <class T>
struct NaiveGemmBody {
  WICK_DEVICE void operator()(int64_t at) const {
    const int64_t row = at % rows;
    const int64_t column = at / rows % columns;
    const int64_t batch = at / rows / columns;
    T total = c.present() ? c.get<T>(at) : T(0);
    for (int64_t k = 0; k < depth; ++k) {
      total =
          formulas::AddScaled::apply(total, a.get<T>(batch, row, k), b.get<T>(batch, k, column));
    }
    d.set(at, total);
  }

  Matrix a;
  Matrix b;
  Memory c;
  Memory d;
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

}  // namespace

void naive_gemm(Queue& queue, const Matmul& call) {
  const Matmul::Problem& problem = call.problem;
  const DType dtype = problem.dtype;
  const int64_t depth = problem.a.transposed ? problem.a.rows : problem.a.columns;
  // Floats are summed in float64, so that one thread's long sequential sum stays accurate.
  visit_number(is_floating_point(dtype) ? DType::Float64 : dtype, [&]<class T>(T) {
    if constexpr (!std::same_as<T, float>) {
      launch(queue, problem.batches * problem.d.rows * problem.d.columns,
             NaiveGemmBody<T>{{call.a, dtype, problem.a},
                              {call.b, dtype, problem.b},
                              {call.c, dtype},
                              {call.d, dtype},
                              problem.d.rows,
                              problem.d.columns,
                              depth});
    }
  });
}

}  // namespace wick::gpu
