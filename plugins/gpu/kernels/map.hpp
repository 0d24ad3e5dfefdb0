// What the general elementwise kernel, in map.cpp, shares with the fast paths in dense_map.cpp.
#pragma once

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/loop_plan.hpp"

namespace wick::gpu {

constexpr kernel::Formula kIdentity = kernel::Formula::Count;
constexpr int kInputs = kernel::kMaxFormulaTensors;

template <class T>
using Inputs = std::array<Run<T>, kInputs>;

/// Applies the formula `F` to a run of each input, and leaves the result in the first. `number`
/// is a fourth input.
template <class F, int Count, class T>
WICK_DEVICE void apply(Inputs<T>& x, [[maybe_unused]] T number = T(0)) {
  if constexpr (formulas::kTakes<F, T, Count>) {
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      if constexpr (Count == 1) x[0][i] = F::apply(x[0][i]);
      if constexpr (Count == 2) x[0][i] = F::apply(x[0][i], x[1][i]);
      if constexpr (Count == 3) x[0][i] = F::apply(x[0][i], x[1][i], x[2][i]);
      if constexpr (Count == 4) x[0][i] = F::apply(x[0][i], x[1][i], x[2][i], number);
    }
  }
}

/// Launches a specialised float32 kernel for a common formula or a copy. Returns false, with
/// nothing queued, if there is none for these operands.
bool try_dense_map(Queue& queue, kernel::Formula formula, const kernel::LoopPlan& plan,
                   const Operands& operands);

}  // namespace wick::gpu
