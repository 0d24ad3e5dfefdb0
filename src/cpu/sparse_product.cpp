// The product of a sparse matrix and a dense one (SpMM), and the sampled product that is its
// weights' gradient (SDDMM). Vectors run along the inner dimension. If there is none, blocks of the
// outer one are transposed into its place.
#include <algorithm>

#include "cpu/allocator.hpp"
#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

constexpr int64_t kAbsent = kernel::SparseProduct::kAbsent;
/// The lines that are transposed together. They fill a cache line or two.
constexpr int64_t kTransposedLines = 32;
/// The rows of a transposed result that are written at a time, so that they stay in L1.
constexpr int64_t kTransposedRows = 128;

template <class T>
class SparseTimesDense {
 public:
  explicit SparseTimesDense(const Operands& operands)
      : operands_(operands),
        outer_(operands.in().sizes[1]),
        length_(operands.in().sizes[2]),
        inner_(operands.in().sizes[3]),
        rows_(operands.out().sizes[2]),
        entries_(operands.in(1).sizes[1]) {}

  void run() const {
    const View& columns = operands_.in(3);
    for (const int64_t column : std::span(columns.as<int64_t>(), columns.count)) {
      if (column != kAbsent) check_index(column, length_);
    }
    inner_ == 1 && outer_ >= 4 ? run_transposed() : run_directly();
  }

 private:
  /// One sample's matrix, from `row` on.
  [[nodiscard]] SparseRows<T> matrix(int64_t sample, int64_t row, int64_t rows) const {
    return {operands_.in(2).as<int64_t>() + sample * (rows_ + 1) + row,
            operands_.in(3).as<int64_t>() + sample * entries_,
            operands_.in(1).as<T>() + sample * entries_, rows};
  }

  void run_directly() const {
    const int64_t planes = operands_.in().sizes[0] * outer_;
    const int64_t row_work = inner_ * (entries_ / rows_ + 1);
    parallel_for(planes * rows_, grain_for(row_work), [&](int64_t begin, int64_t end) {
      for (int64_t rows = 0; begin < end; begin += rows) {
        const int64_t plane = begin / rows_;
        const int64_t row = begin % rows_;
        rows = std::min(end - begin, rows_ - row);
        routines<T>().sparse_product(operands_.out().as<T>() + begin * inner_,
                                     matrix(plane / outer_, row, rows),
                                     operands_.in().as<T>() + plane * length_ * inner_, inner_);
      }
    });
  }

  void run_transposed() const {
    const Routines<T>& simd = routines<T>();
    const int64_t blocks = ceil_div(outer_, kTransposedLines);
    const int64_t work = std::min(outer_, kTransposedLines) * (entries_ + length_ + rows_);
    parallel_for(operands_.in().sizes[0] * blocks, grain_for(work),
                 [&](int64_t begin, int64_t end) {
                   const Buffer<T> x(length_ * std::min(outer_, kTransposedLines));
                   const Buffer<T> y(kTransposedRows * kTransposedLines);
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t sample = task / blocks;
                     const int64_t first = task % blocks * kTransposedLines;
                     const int64_t lines = std::min(kTransposedLines, outer_ - first);
                     const int64_t line = sample * outer_ + first;
                     simd.transpose(x.data(), lines, operands_.in().as<T>() + line * length_,
                                    length_, lines, length_);
                     for (int64_t row = 0; row < rows_; row += kTransposedRows) {
                       const int64_t rows = std::min(kTransposedRows, rows_ - row);
                       simd.sparse_product(y.data(), matrix(sample, row, rows), x.data(), lines);
                       simd.transpose(operands_.out().as<T>() + line * rows_ + row, rows_, y.data(),
                                      lines, rows, lines);
                     }
                   }
                 });
  }

  const Operands& operands_;
  int64_t outer_;
  int64_t length_;
  int64_t inner_;
  int64_t rows_;
  int64_t entries_;
};

/// The operands are dweights <- x, dy, rows, columns. The forward pass has checked the indices.
template <class T>
void sampled_product(const Operands& operands) {
  const View& x = operands.in(0);
  const View& dy = operands.in(1);
  const int64_t outer = x.sizes[1];
  const int64_t inner = x.sizes[3];
  const int64_t entries = operands.out().sizes[1];
  const int64_t* rows = operands.in(2).as<int64_t>();
  const int64_t* columns = operands.in(3).as<int64_t>();
  T* sums = operands.out().as<T>();
  const auto dot = routines<T>().dot;
  parallel_for(operands.out().count, grain_for(outer * inner), [&](int64_t begin, int64_t end) {
    std::fill(sums + begin, sums + end, T(0));
    for (int64_t stop = 0; begin < end; begin = stop) {
      const int64_t sample = begin / entries;
      stop = std::min(end, (sample + 1) * entries);
      for (int64_t plane = sample * outer; plane < (sample + 1) * outer; ++plane) {
        const T* inputs = x.as<T>() + plane * x.sizes[2] * inner;
        const T* grads = dy.as<T>() + plane * dy.sizes[2] * inner;
        for (int64_t i = begin; i < stop; ++i) {
          if (rows[i] == kAbsent || columns[i] == kAbsent) continue;
          sums[i] += inner == 1 ? inputs[columns[i]] * grads[rows[i]]
                                : dot(inputs + columns[i] * inner, grads + rows[i] * inner, inner);
        }
      }
    }
  });
}

}  // namespace

void run(const kernel::SparseProduct& product, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) {
    product.for_weights ? sampled_product<T>(operands) : SparseTimesDense<T>(operands).run();
  });
}

}  // namespace wick::cpu
