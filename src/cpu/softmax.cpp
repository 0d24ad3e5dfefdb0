// Softmax, log-softmax and fused cross-entropy, forward and backward. Threads split the rows, and
// each row takes all its passes while it is in the cache. simd/softmax-inl.hpp has the arithmetic.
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

template <class T>
class CrossEntropyRows {
 public:
  CrossEntropyRows(const kernel::CrossEntropy& loss, const Operands& operands)
      : operands_(operands),
        ignored_(loss.ignore_index),
        classes_(operands.in().sizes[1]),
        smoothing_floor_(static_cast<T>(loss.smoothing / static_cast<double>(classes_))),
        confidence_(static_cast<T>(1 - loss.smoothing)) {}

  void forward(int64_t row, T* scratch) const {
    T loss = 0;
    const T weight = weight_of(row);
    if (target(row) != ignored_) {
      routines<T>().softmax(scratch, logits(row), classes_, /*log=*/true);
      loss = -confidence_ * scratch[target(row)];
      if (smoothing_floor_ > 0) loss -= smoothing_floor_ * routines<T>().sum(scratch, classes_);
    }
    operands_.out(0).as<T>()[row] = loss * weight;
    if (operands_.out(1).present) operands_.out(1).as<T>()[row] = weight;
  }

  void backward(int64_t row) const {
    T* dx = operands_.out().as<T>() + row * classes_;
    if (target(row) == ignored_) {
      std::fill_n(dx, classes_, T(0));
      return;
    }
    const View& grad = operands_.in(3);
    T scale = weight_of(row) * grad.as<T>()[grad.sizes.empty() ? 0 : row];
    if (operands_.in(4).present) scale /= *operands_.in(4).as<T>();
    routines<T>().softmax(dx, logits(row), classes_, /*log=*/false);
    dx[target(row)] -= confidence_;
    routines<T>().shift_and_scale(dx, classes_, -smoothing_floor_, scale);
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
    parallel_for(x.count / length, grain_for(4 * length), [&](int64_t begin, int64_t end) {
      for (int64_t at = begin * length; at < end * length; at += length) {
        T* result = operands.out().as<T>() + at;
        if (softmax.backward) {
          routines<T>().softmax_grad(result, x.as<T>() + at, operands.in(1).as<T>() + at, length,
                                     softmax.log);
        } else {
          routines<T>().softmax(result, x.as<T>() + at, length, softmax.log);
        }
      }
    });
  });
}

void run(const kernel::CrossEntropy& loss, const Operands& operands) {
  const View& logits = operands.in();
  visit_float(logits.dtype, [&]<class T>(T) {
    const CrossEntropyRows<T> rows(loss, operands);
    parallel_for(logits.sizes[0], grain_for(4 * logits.sizes[1]), [&](int64_t begin, int64_t end) {
      const Buffer<T> scratch(loss.backward ? 0 : logits.sizes[1]);
      for (int64_t row = begin; row < end; ++row) {
        loss.backward ? rows.backward(row) : rows.forward(row, scratch.data());
      }
    });
  });
}

}  // namespace wick::cpu
