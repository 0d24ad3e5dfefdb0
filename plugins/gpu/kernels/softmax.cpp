// A team for each row. It finds the maximum and the sum in one pass, and writes in a second, which
// reads from the cache.
#include <limits>

#include "gpu/families.hpp"
#include "gpu/kernels/reduction.hpp"

namespace wick::gpu {
namespace {

template <class T>
struct SoftmaxBody {
  struct State {
    T largest = std::numeric_limits<T>::lowest();
    /// Of e^(x - largest).
    T sum = 0;
  };

  [[nodiscard]] WICK_DEVICE State gather(int64_t row, int lane, int lanes) const {
    State state;
    for (int64_t at = lane * kRun<T>; at < length; at += lanes * kRun<T>) {
      const int count = run_length<T>(length - at);
      const Run<T> run = x.load<T>(row * length + at, 1, count);
      T largest = state.largest;
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) largest = run[i] > largest ? run[i] : largest;
      T sum = 0;
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) sum += i < count ? std::exp(run[i] - largest) : T(0);
      state = {largest, state.sum * std::exp(state.largest - largest) + sum};
    }
    return state;
  }

  WICK_DEVICE static State merge(const State& a, const State& b) {
    const State high = a.largest > b.largest ? a : b;
    const State low = a.largest > b.largest ? b : a;
    return {high.largest, high.sum + low.sum * std::exp(low.largest - high.largest)};
  }

  // A row of nothing but -inf has the sum 0, and so gives NaN in both forms.
  WICK_DEVICE void finish(int64_t row, int lane, int lanes, const State& total) const {
    const T term = log ? std::log(total.sum) : 1 / total.sum;
    for (int64_t at = lane * kRun<T>; at < length; at += lanes * kRun<T>) {
      const int count = run_length<T>(length - at);
      Run<T> run = x.load<T>(row * length + at, 1, count);
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) {
        const T shifted = run[i] - total.largest;
        run[i] = log ? shifted - term : std::exp(shifted) * term;
      }
      y.store(row * length + at, 1, count, run);
    }
  }

  FloatMemory y;
  FloatMemory x;
  int64_t length;
  bool log;
};

}  // namespace

void run(Queue& queue, const kernel::Softmax& softmax, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.empty() ? 1 : x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    launch_teams(queue, x.count / length, lanes_for(ceil_div(length, kRun<T>)),
                 SoftmaxBody<T>{operands.out(), x, length, softmax.log});
  });
}

}  // namespace wick::gpu
