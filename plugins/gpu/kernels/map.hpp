// What the two kinds of elementwise kernel share.
#pragma once

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/loop_plan.hpp"

namespace wick::gpu {

constexpr kernel::Formula kIdentity = kernel::Formula::Count;
constexpr int kInputs = kernel::kMaxFormulaInputs;

template <class T>
using Inputs = std::array<Run<T>, kInputs>;

/// The result takes the place of the first input.
template <class F, int Count, class T>
WICK_DEVICE void apply(Inputs<T>& x) {
  if constexpr (formulas::kTakes<F, T, Count>) {
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      if constexpr (Count == 1) x[0][i] = F::apply(x[0][i]);
      if constexpr (Count == 2) x[0][i] = F::apply(x[0][i], x[1][i]);
      if constexpr (Count == 3) x[0][i] = F::apply(x[0][i], x[1][i], x[2][i]);
    }
  }
}

/// Launches a kernel made for one common formula, or for a copy, in float32. False, with nothing
/// queued, unless the operands lie as such a kernel needs.
bool try_dense_map(Queue& queue, kernel::Formula formula, const kernel::LoopPlan& plan,
                   const Operands& operands);

}  // namespace wick::gpu
