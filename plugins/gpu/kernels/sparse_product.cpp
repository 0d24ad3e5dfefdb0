// The product of a sparse matrix and a dense one, with one thread for each element of the result,
// and its weights' gradient, with one thread for each entry.
#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "gpu/kernels/faults.hpp"

namespace wick::gpu {
namespace {

constexpr int64_t kAbsentEntry = kernel::SparseProduct::kAbsent;

/// The sizes of x[batch, outer, length, inner] and of the matrix.
struct SparseSizes {
  int64_t outer;
  int64_t length;
  int64_t inner;
  int64_t rows;
  int64_t entries;
};

template <class T>
struct SparseProductBody {
  WICK_DEVICE void operator()(int64_t at) const {
    const int64_t row = at / sizes.inner % sizes.rows;
    const int64_t plane = at / sizes.inner / sizes.rows;
    const int64_t sample = plane / sizes.outer;
    const int64_t* own = starts + sample * (sizes.rows + 1) + row;
    const int64_t first = plane * sizes.length * sizes.inner + at % sizes.inner;
    T sum = 0;
    for (int64_t i = sample * sizes.entries + own[0]; i < sample * sizes.entries + own[1]; ++i) {
      if (columns[i] == kAbsentEntry || !check_index(faults, columns[i], sizes.length)) continue;
      sum += weights.get<T>(i) * x.get<T>(first + columns[i] * sizes.inner);
    }
    y.set(at, sum);
  }

  SparseSizes sizes;
  FloatMemory y;
  FloatMemory x;
  FloatMemory weights;
  const int64_t* starts;
  const int64_t* columns;
  Faults faults;
};

template <class T>
struct SampledProductBody {
  WICK_DEVICE void operator()(int64_t entry) const {
    const int64_t row = rows[entry];
    const int64_t column = columns[entry];
    // The forward pass reports a bad index, but only at the next synchronisation.
    const bool counts = row >= 0 && row < sizes.rows && column >= 0 && column < sizes.length;
    const int64_t first = entry / sizes.entries * sizes.outer;
    T sum = 0;
    for (int64_t plane = first; counts && plane < first + sizes.outer; ++plane) {
      for (int64_t i = 0; i < sizes.inner; ++i) {
        sum += x.get<T>((plane * sizes.length + column) * sizes.inner + i) *
               dy.get<T>((plane * sizes.rows + row) * sizes.inner + i);
      }
    }
    dweights.set(entry, sum);
  }

  SparseSizes sizes;
  FloatMemory dweights;
  FloatMemory x;
  FloatMemory dy;
  const int64_t* rows;
  const int64_t* columns;
};

}  // namespace

void run(Queue& queue, const kernel::SparseProduct& product, const Operands& operands) {
  const View& x = operands.in(0);
  const View& result = operands.out();
  const View& columns = operands.in(3);
  const SparseSizes sizes{x.sizes[1], x.sizes[2], x.sizes[3],
                          (product.for_weights ? operands.in(1) : result).sizes[2],
                          columns.sizes[1]};
  visit_float(x.dtype, [&]<class T>(T) {
    const int64_t* lines = operands.in(2).as<int64_t>();
    if (product.for_weights) {
      launch(queue, result.count,
             SampledProductBody<T>{sizes, result, x, operands.in(1), lines, columns.as<int64_t>()});
    } else {
      launch(queue, result.count,
             SparseProductBody<T>{sizes, result, x, operands.in(1), lines, columns.as<int64_t>(),
                                  queue.faults()});
    }
  });
}

}  // namespace wick::gpu
