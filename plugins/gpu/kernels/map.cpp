// The general elementwise kernel, for any strides, broadcasting and dtypes. It also serves for
// copies and for unfused GEMM epilogues. It switches on the formula at run time, and all threads
// take the same branch. The rarely used formulas are compiled into a second kernel, so that their
// register use does not lower the occupancy of the common ones. dense_map.cpp has the fast paths.
#include "gpu/kernels/map.hpp"

#include "gpu/kernels/faults.hpp"
#include "gpu/kernels/walk.hpp"
#include "gpu/staging.hpp"
#include "kernel/formulas.hpp"

namespace wick::gpu {
namespace {

using kernel::Formula;

template <class T, bool Rare>
struct MapBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    const Walk::Place place = walk.at(thread);
    Inputs<T> values;
    WICK_UNROLL(3)
    for (int i = 0; i < kInputs; ++i) {
      values[i] = x[i].present()
                      ? x[i].template load<T>(place.offsets[i + 1], walk.step(i + 1), place.count)
                      : repeated(numbers[i]);
    }
    if (sums) {
      WICK_UNROLL(4)
      for (int i = 0; i < kRun<T>; ++i) values[0][i] = values[0][i] + values[1][i] + values[2][i];
    }
    if constexpr (formulas::Integer<T>) check_divisors(values[1]);
#define WICK_CASE(name, inputs) \
  case Formula::name: apply<formulas::name, inputs, T>(values, numbers[kInputs]); break;
    if constexpr (Rare) {
      switch (formula) {
        WICK_RARE_FORMULAS(WICK_CASE)
        default: break;
      }
    } else {
      switch (formula) {
        WICK_COMMON_FORMULAS(WICK_CASE)
        default: break;
      }
    }
#undef WICK_CASE
    y.store(place.offsets[0], walk.step(0), place.count, values[0]);
  }

  WICK_DEVICE void check_divisors(const Run<T>& divisors) const {
    if (formula != (Rare ? Formula::TruncDivide : Formula::FloorDivide) &&
        formula != (Rare ? Formula::Fmod : Formula::Remainder)) {
      return;
    }
    if (divisors[0] == 0 || divisors[1] == 0 || divisors[2] == 0 || divisors[3] == 0) {
      report(faults, Fault::Kind::DivisionByZero);
    }
  }

  Walk walk;
  Formula formula;
  /// If set, the three inputs are added first, and the formula is applied to their sum.
  bool sums;
  Faults faults;
  Memory y;
  std::array<Memory, kInputs> x = {};
  /// The values of the inputs that are scalars on the host.
  std::array<T, kernel::kMaxFormulaInputs> numbers = {};
};

template <bool Rare = false>
void launch_map(Queue& queue, Formula formula, bool sums, DType dtype, const Operands& operands) {
  const View& y = operands.out();
  const std::array views{&y, &operands.in(0), &operands.in(1), &operands.in(2)};
  const kernel::LoopPlan plan(y.sizes, views);
  if (!Rare && !sums && dtype == DType::Float32 && try_dense_map(queue, formula, plan, operands))
    return;
  visit_number(dtype, [&]<class T>(T) {
    Walk::cover(plan, kRun<T>, [&](const Walk& walk) {
      MapBody<T, Rare> body{walk, formula, sums, queue.faults(), y};
      for (int i = 0; i < kernel::kMaxFormulaInputs; ++i) {
        const View& input = operands.in(i);
        if (input.on_host) {
          body.numbers[i] = scalar_as<T>(number_in(input));
        } else if (i < kInputs) {
          body.x[i] = input;
        }
      }
      launch(queue, walk.threads(), body);
    });
  });
}

}  // namespace

void run(Queue& queue, const kernel::Map& map, const Operands& operands) {
  (map.formula >= kernel::kFirstRareFormula
       ? launch_map<true>
       : launch_map<false>)(queue, map.formula, /*sums=*/false, map.dtype, operands);
}

void run(Queue& queue, const kernel::Copy& /*copy*/, const Operands& operands) {
  // As an int64, a large uint64 would be negative.
  const bool via_double = operands.in().dtype == DType::UInt64 && is_inexact(operands.out().dtype);
  launch_map(queue, kIdentity, /*sums=*/false, via_double ? DType::Float64 : operands.in().dtype,
             operands);
}

void run_epilogue(Queue& queue, const View& y, const View& sums, const View& bias,
                  const View& residual, kernel::Epilogue activation) {
  const bool adds = bias.present || residual.present;
  if (!adds && !activation && sums.data == y.data) return;
  const std::array inputs{sums, bias, residual};
  launch_map(queue, activation.value_or(kIdentity), adds, y.dtype, {{&y, 1}, inputs});
}

}  // namespace wick::gpu
