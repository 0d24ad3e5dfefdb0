// Softmax, log-softmax, and fused cross-entropy with class weights and label smoothing, forward and
// backward. Each row goes to a team of threads (rows.hpp). An online softmax finds the row's
// maximum and its sum of exponentials in a single pass, and a second pass writes the result.
#include <limits>

#include "gpu/families.hpp"
#include "gpu/kernels/faults.hpp"
#include "gpu/kernels/rows.hpp"

namespace wick::gpu {
namespace {

/// The first pass, which softmax and cross-entropy share. The sum is rescaled as the maximum grows.
template <class T>
struct OnlineSoftmax {
  struct State {
    T largest = std::numeric_limits<T>::lowest();
    /// The sum of e^(x - largest).
    T sum = 0;
    /// The sum of x itself, which label smoothing needs.
    T plain_sum = 0;
  };

  [[nodiscard]] WICK_DEVICE State gather(int64_t row, int lane, int lanes) const {
    State state;
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      const Run<T> run = x.load<T>(row * length + column, 1, count);
      T largest = state.largest;
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) largest = run[i] > largest ? run[i] : largest;
      state = {largest, state.sum * std::exp(state.largest - largest), state.plain_sum};
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        state.sum += i < count ? std::exp(run[i] - largest) : T(0);
        state.plain_sum += i < count ? run[i] : T(0);
      }
    });
    return state;
  }

  WICK_DEVICE static State merge(const State& a, const State& b) {
    const State high = a.largest > b.largest ? a : b;
    const State low = a.largest > b.largest ? b : a;
    return {high.largest, high.sum + low.sum * std::exp(low.largest - high.largest),
            a.plain_sum + b.plain_sum};
  }

  /// Writes `result(x - largest, column)` for each of a lane's elements.
  template <class Result>
  WICK_DEVICE void write(int64_t row, int lane, int lanes, T largest, const Result& result) const {
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      Run<T> run = x.load<T>(row * length + column, 1, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) run[i] = result(run[i] - largest, column + i);
      y.store(row * length + column, 1, count, run);
    });
  }

  FloatMemory y;
  FloatMemory x;
  int64_t length;
};

template <class T>
struct SoftmaxBody : OnlineSoftmax<T> {
  // A row that holds only -inf has a sum of 0, so both softmax and log-softmax give NaN.
  WICK_DEVICE void finish(int64_t row, int lane, int lanes,
                          const typename OnlineSoftmax<T>::State& total) const {
    const T term = log ? std::log(total.sum) : 1 / total.sum;
    this->write(row, lane, lanes, total.largest, [&](T shifted, int64_t /*column*/) {
      return log ? shifted - term : std::exp(shifted) * term;
    });
  }

  bool log;
};

template <class T>
struct SoftmaxGradBody {
  using State = T;

  [[nodiscard]] WICK_DEVICE T gather(int64_t row, int lane, int lanes) const {
    T total = 0;
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      const Run<T> grads = dy.load<T>(row * length + column, 1, count);
      const Run<T> results = log ? repeated(T(1)) : y.load<T>(row * length + column, 1, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) total += i < count ? grads[i] * results[i] : T(0);
    });
    return total;
  }

  WICK_DEVICE static T merge(T a, T b) { return a + b; }

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, T total) const {
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      Run<T> run = dy.load<T>(row * length + column, 1, count);
      const Run<T> results = y.load<T>(row * length + column, 1, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        run[i] = log ? run[i] - std::exp(results[i]) * total : results[i] * (run[i] - total);
      }
      dx.store(row * length + column, 1, count, run);
    });
  }

  FloatMemory dx;
  FloatMemory y;
  FloatMemory dy;
  int64_t length;
  bool log;
};

/// Writes a row's loss or, if `grad` is present, the gradient of its logits.
template <class T>
struct CrossEntropyBody : OnlineSoftmax<T> {
  using State = typename OnlineSoftmax<T>::State;

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, const State& total) const {
    const int64_t target = targets[row];
    const bool counts = target != ignored && check_index(faults, target, this->length);
    T share = counts ? 1 : 0;
    if (counts && weight.present()) share = weight.get<T>(target);
    if (grad.present()) {
      T scale = share * grad.get<T>(row * grad_step);
      if (divisor.present()) scale /= divisor.get<T>(0);
      const T inverse = 1 / total.sum;
      this->write(row, lane, lanes, total.largest, [&](T shifted, int64_t column) {
        const T excess =
            std::exp(shifted) * inverse - (column == target ? confidence : T(0)) - smoothing_floor;
        return counts ? excess * scale : T(0);
      });
    } else if (lane == 0) {
      this->y.set(row, counts ? share * loss(row, target, total) : T(0));
      if (shares.present()) shares.set(row, share);
    }
  }

  [[nodiscard]] WICK_DEVICE T loss(int64_t row, int64_t target, const State& total) const {
    const T log_sum = std::log(total.sum);
    const T chosen = this->x.template get<T>(row * this->length + target) - total.largest - log_sum;
    const T all = total.plain_sum - static_cast<T>(this->length) * (total.largest + log_sum);
    return -confidence * chosen - (smoothing_floor > 0 ? smoothing_floor * all : T(0));
  }

  FloatMemory shares;
  const int64_t* targets;
  FloatMemory weight;
  FloatMemory grad;
  int64_t grad_step;
  FloatMemory divisor;
  int64_t ignored;
  /// With label smoothing, the target distribution gives `smoothing_floor` to every class, and
  /// `confidence` more to the true class.
  T smoothing_floor;
  T confidence;
  Faults faults;
};

}  // namespace

void run(Queue& queue, const kernel::Softmax& softmax, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.empty() ? 1 : x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    if (softmax.backward) {
      launch_rows<T>(queue, x,
                     SoftmaxGradBody<T>{operands.out(), x, operands.in(1), length, softmax.log});
    } else {
      launch_rows<T>(queue, x, SoftmaxBody<T>{{operands.out(), x, length}, softmax.log});
    }
  });
}

void run(Queue& queue, const kernel::CrossEntropy& loss, const Operands& operands) {
  const View& x = operands.in();
  const View& grad = operands.in(3);
  visit_float(x.dtype, [&]<class T>(T) {
    launch_rows<T>(
        queue, x,
        CrossEntropyBody<T>{{operands.out(), x, x.sizes[1]},
                            operands.out(1),
                            operands.in(1).as<int64_t>(),
                            operands.in(2),
                            grad,
                            grad.sizes.empty() ? 0 : 1,
                            operands.in(4),
                            loss.ignore_index,
                            static_cast<T>(loss.smoothing / static_cast<double>(x.sizes[1])),
                            static_cast<T>(1 - loss.smoothing),
                            queue.faults()});
  });
}

}  // namespace wick::gpu
