// Layer norm and RMS norm, forward and backward, with a team of threads for each row (rows.hpp).
// The mean and the variance come from one pass, by the parallel form of Welford's algorithm. The
// gradients of the weight and the bias are a separate reduction down the columns.
//
// A team's threads are called its lanes. Each accumulates its part of the row in `gather`, in runs
// of up to four elements, and writes its part in `finish`. `FloatMemory` points to an operand of
// any floating dtype, and converts it.
#include "gpu/families.hpp"
#include "gpu/kernels/rows.hpp"

namespace wick::gpu {
namespace {

/// Loads a run of a weight or a bias, or repeats `absent` if there is none.
template <class T>
WICK_DEVICE Run<T> load_or(const FloatMemory& memory, T absent, int64_t column, int count) {
  return memory.present() ? memory.load<T>(column, 1, count) : repeated(absent);
}

template <class T>
struct NormBody {
  /// Welford's state. Two states merge through the difference of their means, so no large sums
  /// cancel.
  struct State {
    T count = 0;
    T mean = 0;
    /// The sum of squared distances from the mean.
    T squares = 0;
  };

  [[nodiscard]] WICK_DEVICE State gather(int64_t row, int lane, int lanes) const {
    State state;
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      const Run<T> run = x.load<T>(row * length + column, 1, count);
      State part{static_cast<T>(count)};
      // A short run is padded with its first element, so the padding adds 0 here.
      WICK_UNROLL(4)
      for (int i = 1; i < kRun<T>; ++i) part.mean += run[i] - run[0];
      part.mean = centred ? run[0] + part.mean / part.count : T(0);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        part.squares += i < count ? (run[i] - part.mean) * (run[i] - part.mean) : T(0);
      }
      state = merge(state, part);
    });
    return state;
  }

  WICK_DEVICE static State merge(const State& a, const State& b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const T distance = b.mean - a.mean;
    const T share = b.count / (a.count + b.count);
    return {a.count + b.count, a.mean + distance * share,
            a.squares + b.squares + distance * distance * a.count * share};
  }

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, const State& total) const {
    const T invstd = 1 / std::sqrt(total.squares / static_cast<T>(length) + eps);
    if (lane == 0 && means != nullptr) {
      means[row] = total.mean;
      invstds[row] = invstd;
    }
    for_each_run<T>(length, lane, lanes, [&](int64_t column, int count) {
      Run<T> run = x.load<T>(row * length + column, 1, count);
      const Run<T> scales = load_or(weight, T(1), column, count);
      const Run<T> shifts = load_or(bias, T(0), column, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i)
        run[i] = (run[i] - total.mean) * invstd * scales[i] + shifts[i];
      y.store(row * length + column, 1, count, run);
    });
  }

  FloatMemory y;
  T* means;
  T* invstds;
  FloatMemory x;
  FloatMemory weight;
  FloatMemory bias;
  int64_t length;
  T eps;
  /// False for RMS norm, which subtracts no mean.
  bool centred;
};

/// The operands of both backward kernels, and the two sums that each takes: of a gradient, and of
/// its product with the normalised input, x̂.
template <class T, class Sum>
struct LayerNormGradientSums {
  struct State {
    Sum grad_sum = 0;
    Sum grad_dot_x_hat = 0;
  };

  WICK_DEVICE static State merge(const State& a, const State& b) {
    return {a.grad_sum + b.grad_sum, a.grad_dot_x_hat + b.grad_dot_x_hat};
  }

  [[nodiscard]] WICK_DEVICE T x_hat(T value, int64_t row) const {
    return (value - means[row]) * invstds[row];
  }

  FloatMemory x;
  const T* means;
  const T* invstds;
  FloatMemory dy;
  int64_t length;
};

template <class T>
struct LayerNormInputGradBody : LayerNormGradientSums<T, T> {
  using State = typename LayerNormGradientSums<T, T>::State;

  /// Calls `body(column, count, x_hats, weighted gradients)` for each of a lane's runs.
  template <class Body>
  WICK_DEVICE void for_each_term(int64_t row, int lane, int lanes, const Body& body) const {
    for_each_run<T>(this->length, lane, lanes, [&](int64_t column, int count) {
      Run<T> x_hats = this->x.template load<T>(row * this->length + column, 1, count);
      Run<T> grads = this->dy.template load<T>(row * this->length + column, 1, count);
      const Run<T> scales = load_or(weight, T(1), column, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        x_hats[i] = this->x_hat(x_hats[i], row);
        grads[i] = i < count ? grads[i] * scales[i] : T(0);
      }
      body(column, count, x_hats, grads);
    });
  }

  [[nodiscard]] WICK_DEVICE State gather(int64_t row, int lane, int lanes) const {
    State state;
    for_each_term(
        row, lane, lanes,
        [&](int64_t /*column*/, int /*count*/, const Run<T>& x_hats, const Run<T>& grads) {
          WICK_UNROLL(4)
          for (int i = 0; i < kRun<T>; ++i)
            state = this->merge(state, {grads[i], grads[i] * x_hats[i]});
        });
    return state;
  }

  WICK_DEVICE void finish(int64_t row, int lane, int lanes, const State& total) const {
    const T offset = centred ? total.grad_sum / static_cast<T>(this->length) : T(0);
    const T slope = total.grad_dot_x_hat / static_cast<T>(this->length);
    for_each_term(row, lane, lanes,
                  [&](int64_t column, int count, const Run<T>& x_hats, Run<T> grads) {
                    WICK_UNROLL(4)
                    for (int i = 0; i < kRun<T>; ++i)
                      grads[i] = (grads[i] - offset - x_hats[i] * slope) * this->invstds[row];
                    dx.store(row * this->length + column, 1, count, grads);
                  });
  }

  FloatMemory dx;
  FloatMemory weight;
  bool centred;
};

/// A reducer that sums down each column, to give dweight and dbias.
template <class T>
struct ParameterGrads : LayerNormGradientSums<T, Wide<T>> {
  using State = typename LayerNormGradientSums<T, Wide<T>>::State;

  /// Tells `reduce` where the elements of one output start.
  [[nodiscard]] WICK_DEVICE int64_t line(int64_t column) const { return column; }

  WICK_DEVICE void add(State& state, int64_t column, int64_t first, int count) const {
    const int64_t at = first * this->length + column;
    const Run<T> values = this->x.template load<T>(at, this->length, count);
    const Run<T> grads = this->dy.template load<T>(at, this->length, count);
    T grad_sum = 0;
    T grad_dot_x_hat = 0;
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      grad_sum += i < count ? grads[i] : T(0);
      grad_dot_x_hat += i < count ? grads[i] * this->x_hat(values[i], first + i) : T(0);
    }
    state = this->merge(state, {grad_sum, grad_dot_x_hat});
  }

  WICK_DEVICE void finish(int64_t column, int64_t /*line*/, const State& total) const {
    dweight.set(column, static_cast<T>(total.grad_dot_x_hat));
    dbias.set(column, static_cast<T>(total.grad_sum));
  }

  FloatMemory dweight;
  FloatMemory dbias;
};

}  // namespace

void run(Queue& queue, const kernel::LayerNorm& norm, const Operands& operands) {
  const View& x = operands.in();
  visit_float(x.dtype, [&]<class T>(T) {
    launch_rows<T>(queue, x,
                   NormBody<T>{.y = operands.out(0),
                               .means = operands.out(1).as<T>(),
                               .invstds = operands.out(2).as<T>(),
                               .x = x,
                               .weight = operands.in(1),
                               .bias = operands.in(2),
                               .length = x.sizes.back(),
                               .eps = static_cast<T>(norm.eps),
                               .centred = norm.centred});
  });
}

// The operands are dx, dweight?, dbias? <- x, weight?, mean, invstd, dy.
void run(Queue& queue, const kernel::LayerNormGrad& norm, const Operands& operands) {
  const View& x = operands.in();
  const View& dy = operands.in(4);
  const int64_t length = x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    const T* means = operands.in(2).as<T>();
    const T* invstds = operands.in(3).as<T>();
    launch_rows<T>(
        queue, x,
        LayerNormInputGradBody<T>{
            {x, means, invstds, dy, length}, operands.out(), operands.in(1), norm.centred});
    if (!operands.out(1).present) return;
    // The reduced axis is strided, so neighbouring threads take neighbouring columns.
    reduce<T>(queue,
              ParameterGrads<T>{{x, means, invstds, dy, length}, operands.out(1), operands.out(2)},
              length, x.count / length, /*along_memory=*/false);
  });
}

}  // namespace wick::gpu
