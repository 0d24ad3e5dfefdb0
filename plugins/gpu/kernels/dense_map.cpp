// Fast paths for elementwise ops on contiguous, aligned float32: one kernel for each common
// formula, with 16-byte loads and no switch on formula or dtype. On a small tensor, the general
// kernel in map.cpp spends its time fetching instructions across its branches.
#include "gpu/kernels/map.hpp"
#include "gpu/staging.hpp"

namespace wick::gpu {
namespace {

using kernel::Formula;
using kernel::LoopPlan;

constexpr int kFloats = kRun<float>;

struct alignas(16) Floats {
  Run<float> run;
};

/// Stands for the formula of a copy.
struct Same {};

template <class F, int Count>
struct DenseBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    Inputs<float> values;
    WICK_UNROLL(3)
    for (int i = 0; i < Count; ++i)
      values[i] = x[i] != nullptr ? Floats(x[i][thread]).run : repeated(numbers[i]);
    if constexpr (!std::same_as<F, Same>) apply<F, Count, float>(values);
    y[thread] = {values[0]};
  }

  Floats* y;
  std::array<const Floats*, Count> x = {};
  std::array<float, Count> numbers = {};
};

template <class F, int Count>
bool map_densely(Queue& queue, const Operands& operands) {
  if constexpr (std::same_as<F, Same> || formulas::kTakes<F, float, Count>) {
    DenseBody<F, Count> body{operands.out().as<Floats>()};
    for (int i = 0; i < Count; ++i) {
      const View& input = operands.in(i);
      if (input.on_host) {
        body.numbers[i] = scalar_as<float>(number_in(input));
      } else {
        body.x[i] = input.as<Floats>();
      }
    }
    launch(queue, operands.out().count / kFloats, body);
    return true;
  } else {
    return false;
  }
}

/// A copy into dense memory, from three nested loops of any strides.
struct PackBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    Floats packed;
    WICK_UNROLL(4)
    for (int i = 0; i < kFloats; ++i) {
      const std::uint32_t at = static_cast<std::uint32_t>(thread) * kFloats + i;
      const std::uint32_t line = at / sizes[0];
      const std::uint32_t plane = line / sizes[1];
      packed.run[i] = x[(at - line * sizes[0]) * strides[0] +
                        (line - plane * sizes[1]) * strides[1] + plane * strides[2]];
    }
    y[thread] = packed;
  }

  Floats* y;
  const float* x;
  std::array<std::uint32_t, 2> sizes;
  std::array<int64_t, 3> strides;
};

/// Copies a strided tensor whose innermost rows are short, as a filter's are. The general kernel's
/// runs end with each row, so it could not use 16-byte stores.
bool pack_short_rows(Queue& queue, const LoopPlan& plan, const View& y, const View& x) {
  constexpr int64_t kLongestRow = 16;
  const bool planes = plan.depth() == 3;
  const bool dense = plan[0].strides[0] == 1 && plan[1].strides[0] == plan[0].size &&
                     (!planes || plan[2].strides[0] == plan[0].size * plan[1].size);
  if (!dense || plan.depth() > 3 || plan[0].size > kLongestRow || y.count > INT32_MAX ||
      x.on_host || x.dtype != DType::Float32) {
    return false;
  }
  launch(
      queue, y.count / kFloats,
      PackBody{y.as<Floats>(),
               x.as<float>(),
               {static_cast<std::uint32_t>(plan[0].size), static_cast<std::uint32_t>(plan[1].size)},
               {plan[0].strides[1], plan[1].strides[1], planes ? plan[2].strides[1] : 0}});
  return true;
}

bool has_whole_runs(const View& x) {
  return x.dtype == DType::Float32 && alignment_of(x.data, alignof(Floats)) == alignof(Floats);
}

}  // namespace

bool try_dense_map(Queue& queue, Formula formula, const LoopPlan& plan, const Operands& operands) {
  const View& y = operands.out();
  if (!has_whole_runs(y) || y.count % kFloats != 0) return false;
  if (plan[1].size > 1)
    return formula == kIdentity && pack_short_rows(queue, plan, y, operands.in());
  if (plan[0].strides[0] != 1) return false;
  for (int i = 0; i < kInputs; ++i) {
    const View& x = operands.in(i);
    if (x.present && !x.on_host && (!has_whole_runs(x) || plan[0].strides[i + 1] != 1))
      return false;
  }
#define WICK_CASE(name, inputs) \
  case Formula::name: return map_densely<formulas::name, inputs>(queue, operands);
  switch (formula) {
    WICK_COMMON_FORMULAS(WICK_CASE)
    default: return formula == kIdentity && map_densely<Same, 1>(queue, operands);
  }
#undef WICK_CASE
}

}  // namespace wick::gpu
