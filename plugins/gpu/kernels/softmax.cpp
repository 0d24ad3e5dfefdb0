// Softmax, log-softmax and fused cross-entropy, forward and backward. Each row goes to a team of
// threads, which are called its lanes. An online softmax finds the row's maximum and its sum of
// exponentials in a single pass, `gather`, and a second pass, `finish`, writes the result. rows.hpp
// says how the launcher calls them.
//
// A lane works on runs of `kRun` = 4 elements, of which `count` exist (elements.hpp). The loops
// over a run are fully unrolled, so that it stays in registers. `FloatMemory` is a pointer to an
// operand of any floating dtype, which converts to and from `T`.
#include <limits>

#include "gpu/families.hpp"
#include "gpu/kernels/faults.hpp"
#include "gpu/kernels/rows.hpp"

namespace wick::gpu {
namespace {

/// The step between the elements of a run, as rows are contiguous.
constexpr int64_t kAlongRow = 1;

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
      const Run<T> run = x.load<T>(row * length + column, kAlongRow, count);
      // `load` fills a short run with copies of its first element. Those cannot change the maximum,
      // but must be left out of the sums.
      T largest = state.largest;
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) largest = run[i] > largest ? run[i] : largest;
      state.sum *= std::exp(state.largest - largest);
      state.largest = largest;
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
    return {.largest = high.largest,
            .sum = high.sum + low.sum * std::exp(low.largest - high.largest),
            .plain_sum = a.plain_sum + b.plain_sum};
  }

  /// Writes `result(x - largest, column)` for each of a lane's elements.
  template <class Result>
  WICK_DEVICE void write(int64_t row, int lane, int lanes, T largest, const Result& result) const {
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      Run<T> run = x.load<T>(row * length + column, kAlongRow, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) run[i] = result(run[i] - largest, column + i);
      y.store(row * length + column, kAlongRow, count, run);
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
    const T normalizer = log ? std::log(total.sum) : 1 / total.sum;
    this->write(row, lane, lanes, total.largest, [&](T shifted, int64_t /*column*/) {
      return log ? shifted - normalizer : std::exp(shifted) * normalizer;
    });
  }

  /// Whether this is log-softmax.
  bool log;
};

/// Softmax has dx = y * (dy - sum(dy * y)), and log-softmax has dx = dy - e^y * sum(dy). The first
/// pass finds the sum.
template <class T>
struct SoftmaxGradBody {
  using State = T;

  [[nodiscard]] WICK_DEVICE T gather(int64_t row, int lane, int lanes) const {
    T total = 0;
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      const Run<T> grads = dy.load<T>(row * length + column, kAlongRow, count);
      const Run<T> results =
          log ? repeated(T(1)) : y.load<T>(row * length + column, kAlongRow, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) total += i < count ? grads[i] * results[i] : T(0);
    });
    return total;
  }

  WICK_DEVICE static T merge(T a, T b) { return a + b; }

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, T total) const {
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      Run<T> run = dy.load<T>(row * length + column, kAlongRow, count);
      const Run<T> results = y.load<T>(row * length + column, kAlongRow, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        run[i] = log ? run[i] - std::exp(results[i]) * total : results[i] * (run[i] - total);
      }
      dx.store(row * length + column, kAlongRow, count, run);
    });
  }

  FloatMemory dx;
  FloatMemory y;
  FloatMemory dy;
  int64_t length;
  bool log;
};

/// Writes a row's loss to `y` or, if `grad` is present, the gradient of its logits.
///
/// It takes class weights or label smoothing, but never both: ops/cross_entropy.cpp composes that
/// case from other ops. So a row's whole loss is scaled by its target's weight.
template <class T>
struct CrossEntropyBody : OnlineSoftmax<T> {
  using State = typename OnlineSoftmax<T>::State;

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, const State& total) const {
    const int64_t target = targets[row];
    const bool has_target = target != ignore_index && check_index(faults, target, this->length);
    T row_weight = has_target ? 1 : 0;
    if (has_target && class_weights.present()) row_weight = class_weights.get<T>(target);
    if (grad.present()) {
      T scale = row_weight * grad.get<T>(row * grad_stride);
      if (divisor.present()) scale /= divisor.get<T>(0);
      const T inverse_sum = 1 / total.sum;
      this->write(row, lane, lanes, total.largest, [&](T shifted, int64_t column) {
        // This is the predicted probability minus that of the target distribution.
        const T difference = std::exp(shifted) * inverse_sum -
                             (column == target ? confidence : T(0)) - smoothing_floor;
        return has_target ? difference * scale : T(0);
      });
    } else if (lane == 0) {
      this->y.set(row, has_target ? row_weight * loss(row, target, total) : T(0));
      if (row_weights.present()) row_weights.set(row, row_weight);
    }
  }

  [[nodiscard]] WICK_DEVICE T loss(int64_t row, int64_t target, const State& total) const {
    const T log_sum = std::log(total.sum);
    // These are the target's log-probability, and the sum of those of all classes.
    const T target_log_p =
        this->x.template get<T>(row * this->length + target) - total.largest - log_sum;
    const T sum_log_p = total.plain_sum - static_cast<T>(this->length) * (total.largest + log_sum);
    return -confidence * target_log_p - (smoothing_floor > 0 ? smoothing_floor * sum_log_p : T(0));
  }

  /// An optional output: each row's class weight, or 0 if it is ignored. A mean divides by their
  /// sum.
  FloatMemory row_weights = {};
  const int64_t* targets = nullptr;
  FloatMemory class_weights = {};
  /// The incoming gradient. Its stride is 1 if each row has its own, and 0 if all share one.
  FloatMemory grad = {};
  int64_t grad_stride = 0;
  /// For the gradient of a mean, the sum of forward's `row_weights`.
  FloatMemory divisor = {};
  int64_t ignore_index = 0;
  /// With label smoothing, the target distribution gives `smoothing_floor` to every class, and
  /// `confidence` more to the true class.
  T smoothing_floor = 0;
  T confidence = 1;
  Faults faults = {};
};

}  // namespace

// The operands are y <- x, or backward dx <- y, dy.
void run(Queue& queue, const kernel::Softmax& softmax, const Operands& operands) {
  const View& input = operands.in();
  const int64_t length = input.sizes.empty() ? 1 : input.sizes.back();
  visit_float(input.dtype, [&]<class T>(T) {
    if (softmax.backward) {
      launch_rows<T>(queue, input,
                     SoftmaxGradBody<T>{.dx = operands.out(),
                                        .y = input,
                                        .dy = operands.in(1),
                                        .length = length,
                                        .log = softmax.log});
    } else {
      launch_rows<T>(
          queue, input,
          SoftmaxBody<T>{{.y = operands.out(), .x = input, .length = length}, softmax.log});
    }
  });
}

// The operands are losses, row_weights? <- logits, targets, class_weights?, or backward
// dlogits <- logits, targets, class_weights?, grad, divisor?.
void run(Queue& queue, const kernel::CrossEntropy& loss, const Operands& operands) {
  const View& logits = operands.in(0);
  const View& grad = operands.in(3);
  const int64_t classes = logits.sizes[1];
  visit_float(logits.dtype, [&]<class T>(T) {
    CrossEntropyBody<T> body{{.y = operands.out(0), .x = logits, .length = classes}};
    body.row_weights = operands.out(1);
    body.targets = operands.in(1).as<int64_t>();
    body.class_weights = operands.in(2);
    body.grad = grad;
    body.grad_stride = grad.sizes.empty() ? 0 : 1;
    body.divisor = operands.in(4);
    body.ignore_index = loss.ignore_index;
    body.smoothing_floor = static_cast<T>(loss.smoothing / static_cast<double>(classes));
    body.confidence = static_cast<T>(1 - loss.smoothing);
    body.faults = queue.faults();
    launch_rows<T>(queue, logits, body);
  });
}

}  // namespace wick::gpu
