// Softmax, log-softmax and fused cross-entropy, forward and backward. Threads split the lines, and
// each takes all its passes while it is in the cache. simd/softmax-inl.hpp has the arithmetic.
//
//   softmax:        y <- x                                         backward: dx <- y, dy
//   cross-entropy:  losses, shares? <- logits, targets, weight?
//        backward:  dlogits <- logits, targets, weight?, grad, divisor?
//
// Cross-entropy takes class weights or label smoothing, but never both: ops/cross_entropy.cpp
// composes that case from other ops. So a row's whole loss is scaled by its target's weight.
#include "cpu/allocator.hpp"
#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

/// Rows of up to this length are transposed, so that each has a lane instead of a few vectors and
/// two horizontal reductions.
constexpr int64_t kShortRow = 40;
constexpr int64_t kTransposedRows = 64;

/// The rows that are best computed in one call.
int64_t rows_at_once(int64_t length) { return length <= kShortRow ? kTransposedRows : 1; }

/// The softmax of contiguous rows `x`, or with `dy`, the gradient of the softmax whose result is
/// `x`.
template <class T>
void softmax_rows(T* result, const T* x, const T* dy, int64_t rows, int64_t length, bool log) {
  const Routines<T>& simd = routines<T>();
  const int64_t step = rows_at_once(length);
  for (int64_t at = 0; at < rows * length; at += step * length) {
    if (length > kShortRow) {
      dy != nullptr ? simd.softmax_grad(result + at, x + at, dy + at, length, log)
                    : simd.softmax(result + at, x + at, length, log);
      continue;
    }
    alignas(64) std::array<std::array<T, kShortRow * kTransposedRows>, 2> blocks;
    const Columns matrix{length, std::min(step, rows - at / length), kTransposedRows};
    T* block = blocks[0].data();
    simd.transpose(block, matrix.stride, (dy != nullptr ? dy : x) + at, length, matrix.columns,
                   length);
    if (dy != nullptr) {
      simd.transpose(blocks[1].data(), matrix.stride, x + at, length, matrix.columns, length);
      simd.softmax_columns_grad(block, blocks[1].data(), block, matrix, log);
    } else {
      simd.softmax_columns(block, block, matrix, log);
    }
    simd.transpose(result + at, length, block, matrix.stride, length, matrix.columns);
  }
}

/// The softmax along the middle dimension of [outer, length, inner].
template <class T>
void strided_softmax(const kernel::Softmax& softmax, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes[1];
  const int64_t inner = x.sizes[2];
  const int64_t blocks = ceil_div(inner, kSoftmaxColumns);
  const int64_t work = 4 * length * std::min(inner, kSoftmaxColumns);
  parallel_for(x.sizes[0] * blocks, grain_for(work), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % blocks * kSoftmaxColumns;
      const int64_t at = task / blocks * length * inner + column;
      const Columns matrix{length, std::min(kSoftmaxColumns, inner - column), inner};
      T* result = operands.out().as<T>() + at;
      if (softmax.backward) {
        routines<T>().softmax_columns_grad(result, x.as<T>() + at, operands.in(1).as<T>() + at,
                                           matrix, softmax.log);
      } else {
        routines<T>().softmax_columns(result, x.as<T>() + at, matrix, softmax.log);
      }
    }
  });
}

template <class T>
class CrossEntropyRows {
 public:
  CrossEntropyRows(const kernel::CrossEntropy& loss, const Operands& operands)
      : operands_(operands),
        ignored_(loss.ignore_index),
        classes_(operands.in().sizes[1]),
        smoothing_floor_(static_cast<T>(loss.smoothing / static_cast<double>(classes_))),
        confidence_(static_cast<T>(1 - loss.smoothing)) {}

  /// `scratch` has room for the rows.
  void forward(int64_t first, int64_t rows, T* scratch) const {
    if (rows > 1 || target(first) != ignored_)
      softmax_rows<T>(scratch, logits(first), nullptr, rows, classes_, /*log=*/true);
    for (int64_t row = first; row < first + rows; ++row, scratch += classes_) {
      T loss = 0;
      const T weight = weight_of(row);
      if (target(row) != ignored_) {
        loss = -confidence_ * scratch[target(row)];
        if (smoothing_floor_ > 0) loss -= smoothing_floor_ * routines<T>().sum(scratch, classes_);
      }
      operands_.out(0).as<T>()[row] = loss * weight;
      if (operands_.out(1).present) operands_.out(1).as<T>()[row] = weight;
    }
  }

  void backward(int64_t first, int64_t rows) const {
    T* dx = operands_.out().as<T>() + first * classes_;
    if (rows > 1 || target(first) != ignored_)
      softmax_rows<T>(dx, logits(first), nullptr, rows, classes_, /*log=*/false);
    for (int64_t row = first; row < first + rows; ++row, dx += classes_) {
      if (target(row) == ignored_) {
        std::fill_n(dx, classes_, T(0));
        continue;
      }
      const View& grad = operands_.in(3);
      T scale = weight_of(row) * grad.as<T>()[grad.sizes.empty() ? 0 : row];
      if (operands_.in(4).present) scale /= *operands_.in(4).as<T>();
      dx[target(row)] -= confidence_;
      routines<T>().shift_and_scale(dx, classes_, -smoothing_floor_, scale);
    }
  }

 private:
  [[nodiscard]] const T* logits(int64_t row) const {
    return operands_.in(0).as<T>() + row * classes_;
  }
  [[nodiscard]] int64_t target(int64_t row) const { return operands_.in(1).as<int64_t>()[row]; }

  [[nodiscard]] T weight_of(int64_t row) const {
    if (target(row) == ignored_) return 0;
    check_index(target(row), classes_);
    return operands_.in(2).present ? operands_.in(2).as<T>()[target(row)] : T(1);
  }

  const Operands& operands_;
  int64_t ignored_;
  int64_t classes_;
  /// With label smoothing, the target distribution gives `smoothing_floor_` to every class, and
  /// `confidence_` more to the true class.
  T smoothing_floor_;
  T confidence_;
};

}  // namespace

void run(const kernel::Softmax& softmax, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.empty() ? 1 : x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    if (softmax.strided) return strided_softmax<T>(softmax, operands);
    parallel_for(x.count / length, grain_for(4 * length), [&](int64_t begin, int64_t end) {
      const int64_t at = begin * length;
      softmax_rows<T>(operands.out().as<T>() + at, x.as<T>() + at,
                      softmax.backward ? operands.in(1).as<T>() + at : nullptr, end - begin, length,
                      softmax.log);
    });
  });
}

void run(const kernel::CrossEntropy& loss, const Operands& operands) {
  const View& logits = operands.in();
  visit_float(logits.dtype, [&]<class T>(T) {
    const CrossEntropyRows<T> rows(loss, operands);
    parallel_for(logits.sizes[0], grain_for(4 * logits.sizes[1]), [&](int64_t begin, int64_t end) {
      const int64_t step = rows_at_once(logits.sizes[1]);
      const Buffer<T> scratch(loss.backward ? 0 : step * logits.sizes[1]);
      for (int64_t row = begin; row < end; row += step) {
        const int64_t count = std::min(step, end - row);
        loss.backward ? rows.backward(row, count) : rows.forward(row, count, scratch.data());
      }
    });
  });
}

}  // namespace wick::cpu
