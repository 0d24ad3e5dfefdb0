// Loops that take a cheap formula straight from one dtype to another, for the compiler to
// vectorise. They give the same bits as converting to the working type and back, and spare those
// two passes, which would cost more than the formula.
#include <vector>

#include "base/convert.hpp"
#include "cpu/formula_routines.hpp"
#include "cpu/simd/dispatch.hpp"
#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/direct_maps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

#ifdef __clang__
// A sanitizer's checks keep a loop from being vectorised.
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class Formula, class Stored, class T, class Result, std::size_t... Input>
static void direct_run(void* results, const void* const* inputs, int64_t count,
                       Residence /*residence*/) {
  auto* y = static_cast<InMemory<Result>*>(results);
  const std::array x{static_cast<const InMemory<Stored>*>(inputs[Input])...};
  // The result is either apart from each input or exactly that input.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (int64_t i = 0; i < count; ++i)
    y[i] = convert<Result>(Formula::apply(convert<T>(convert<Stored>(x[Input][i]))...));
}

/// The loops from inputs of `Stored`, whose working type is `T`, to results of `Result`.
template <class Stored, class T, class Result>
static DirectRoutines direct_routines_of(const auto& add_formulas) {
  DirectRoutines routines{dtype_of<Stored>(), dtype_of<Result>()};
  add_formulas([&]<class Formula, std::size_t... Input>(kernel::Formula name, Formula,
                                                        std::index_sequence<Input...>) {
    routines.by_formula[static_cast<std::size_t>(name)] =
        direct_run<Formula, Stored, T, Result, Input...>;
  });
  return routines;
}

#define WICK_ADD(name, inputs) \
  add(kernel::Formula::name, kernel::formulas::name(), std::make_index_sequence<inputs>())

static std::vector<DirectRoutines> direct_routines() {
#if WICK_HAS_VECTORS
  const auto logic = [](const auto& add) { WICK_ADD(And, 2), WICK_ADD(Or, 2), WICK_ADD(Xor, 2); };
  const auto equality = [](const auto& add) { WICK_ADD(Eq, 2), WICK_ADD(Ne, 2); };
  const auto order = [&](const auto& add) { equality(add), WICK_ADD(Lt, 2), WICK_ADD(Le, 2); };
  const auto float_tests = [&](const auto& add) {
    order(add), WICK_ADD(IsNan, 1), WICK_ADD(IsProbability, 1);
  };
  const auto ring = [](const auto& add) {
    WICK_ADD(Neg, 1), WICK_ADD(Add, 2), WICK_ADD(Sub, 2), WICK_ADD(Mul, 2);
  };
  const auto integers = [&](const auto& add) {
    ring(add), WICK_ADD(Abs, 1), WICK_ADD(Maximum, 2), WICK_ADD(Minimum, 2), WICK_ADD(Clamp, 3);
    WICK_ADD(Where, 3), WICK_ADD(WrapIndex, 2), WICK_ADD(BitAnd, 2), WICK_ADD(BitOr, 2);
    WICK_ADD(BitXor, 2), WICK_ADD(ShiftLeft, 2);
  };
  // Complex sums round alike in either precision, so only products go through the wider one.
  const auto complex_sums = [](const auto& add) { WICK_ADD(Add, 2), WICK_ADD(Sub, 2); };
  const auto complex_products = [](const auto& add) { WICK_ADD(Mul, 2), WICK_ADD(Div, 2); };
  using Complex64 = std::complex<float>;
  return {direct_routines_of<bool, int64_t, bool>(logic),
          direct_routines_of<float, float, bool>(float_tests),
          direct_routines_of<double, double, bool>(order),
          direct_routines_of<int64_t, int64_t, bool>(order),
          direct_routines_of<int64_t, int64_t, int64_t>(integers),
          direct_routines_of<std::int32_t, int64_t, std::int32_t>(ring),
          direct_routines_of<Complex64, Complex64, Complex64>(complex_sums),
          direct_routines_of<Complex64, Complex, Complex64>(complex_products),
          direct_routines_of<Complex64, Complex, bool>(equality)};
#else
  return {};
#endif
}

#undef WICK_ADD

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

MapRoutine direct_routine(kernel::Formula formula, DType inputs, DType result) {
  static const auto* const kAll = [] {
    auto* all = new std::vector(WICK_FOR_TARGET(direct_routines)());
    for (const DirectRoutines& routines : narrow_float_routines()) all->push_back(routines);
    return all;
  }();
  for (const DirectRoutines& routines : *kAll) {
    if (routines.inputs != inputs || routines.result != result) continue;
    if (const MapRoutine found = routines.by_formula[static_cast<std::size_t>(formula)])
      return found;
  }
  return nullptr;
}

}  // namespace wick::cpu

#endif
