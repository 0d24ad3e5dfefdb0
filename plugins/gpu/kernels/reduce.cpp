// Sum, max and min along one axis, with argmax and argmin. This file defines the reducers, and
// reduction.hpp runs them as parallel tree reductions.
#include "gpu/families.hpp"
#include "gpu/kernels/reduction.hpp"
#include "gpu/kernels/walk.hpp"

namespace wick::gpu {
namespace {

using kernel::Reduce;

/// Locates the elements that each output reduces. The walk's operands are x, the values and the
/// indices.
struct Lines {
  [[nodiscard]] WICK_DEVICE Walk::Offsets line(int64_t output) const {
    return walk.at(output).offsets;
  }

  template <class T>
  [[nodiscard]] WICK_DEVICE Run<T> load(const Walk::Offsets& line, int64_t at, int count) const {
    return x.load<T>(line[0] + at * step, step, count);
  }

  Walk walk;
  Memory x;
  int64_t step;
  Memory values;
};

template <class T>
struct Sum : Lines {
  using State = Wide<T>;

  WICK_DEVICE void add(State& total, const Walk::Offsets& line, int64_t at, int count) const {
    const Run<T> run = load<T>(line, at, count);
    T sum = run[0];
    WICK_UNROLL(4)
    for (int i = 1; i < kRun<T>; ++i) sum = formulas::Add::apply(sum, i < count ? run[i] : T(0));
    total = merge(total, sum);
  }

  WICK_DEVICE static State merge(const State& a, const State& b) {
    return formulas::Add::apply(a, b);
  }

  WICK_DEVICE void finish(int64_t /*output*/, const Walk::Offsets& line, State total) const {
    if (divisor != 1) total = total / convert<State>(divisor);
    values.set(line[1], total);
  }

  int64_t divisor;
};

template <class T, bool Largest>
struct Extreme : Lines {
  struct State {
    T value = 0;
    int64_t index = -1;
  };

  WICK_DEVICE void add(State& best, const Walk::Offsets& line, int64_t at, int count) const {
    const Run<T> run = load<T>(line, at, count);
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      if (i < count) best = merge(best, {run[i], at + i});
    }
  }

  // A tie goes to the lower index. NaN beats every number, and the first NaN is kept.
  WICK_DEVICE static State merge(const State& a, const State& b) {
    if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
    const State first = a.index < b.index ? a : b;
    const State second = a.index < b.index ? b : a;
    const bool holds = formulas::is_nan(first.value) ||
                       (Largest ? second.value <= first.value : second.value >= first.value);
    return holds ? first : second;
  }

  WICK_DEVICE void finish(int64_t /*output*/, const Walk::Offsets& line, const State& best) const {
    if (values.present()) values.set(line[1], best.value);
    if (indices != nullptr) indices[line[2]] = best.index;
  }

  int64_t* indices;
};

}  // namespace

void run(Queue& queue, const Reduce& reduction, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes[reduction.axis];
  const int64_t step = x.strides[reduction.axis];
  const kernel::LoopPlan plan(x.sizes, std::array{&x, &operands.out(0), &operands.out(1)},
                              reduction.axis);
  const bool along_memory = plan[0].size == 1 || step <= plan[0].strides[0];
  Walk::cover(plan, 1, [&](const Walk& walk) {
    const Lines lines{walk, x, step, operands.out(0)};
    if (reduction.kind == Reduce::Kind::Sum) {
      visit_number(x.dtype, [&]<class T>(T) {
        reduce<T>(queue, Sum<T>{lines, reduction.divisor}, walk.threads(), length, along_memory);
      });
      return;
    }
    auto* indices = operands.out(1).as<int64_t>();
    visit_real(x.dtype, [&]<class T>(T) {
      if (reduction.kind == Reduce::Kind::Max) {
        reduce<T>(queue, Extreme<T, true>{lines, indices}, walk.threads(), length, along_memory);
      } else {
        reduce<T>(queue, Extreme<T, false>{lines, indices}, walk.threads(), length, along_memory);
      }
    });
  });
}

}  // namespace wick::gpu
