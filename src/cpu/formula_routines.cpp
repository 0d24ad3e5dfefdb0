// Builds a scalar loop for every elementwise formula and working type, for the compiler to
// vectorise. A routine from simd/map-inl.hpp takes its place where there is one.
#include "cpu/formula_routines.hpp"

#include <utility>

#include "cpu/working_type.hpp"
#include "kernel/activation_formulas.hpp"
#include "kernel/integer_formulas.hpp"
#include "kernel/math_formulas.hpp"

namespace wick::cpu {
namespace {

template <class Formula, class T, std::size_t... Input>
constexpr MapRoutine<T> scalar_routine(std::index_sequence<Input...> /*inputs*/) {
  if constexpr (requires(const T* x) { Formula::apply(x[Input]...); }) {
    return [](T* y, const T* const* inputs, int64_t count) {
      const std::array x{inputs[Input]...};
      for (int64_t i = 0; i < count; ++i) y[i] = Formula::apply(x[Input][i]...);
    };
  } else {
    return nullptr;
  }
}

#define WICK_ROUTINE(name, inputs) \
  scalar_routine<kernel::formulas::name, T>(std::make_index_sequence<inputs>()),
template <class T>
constexpr MapRoutines<T> kScalarRoutines{WICK_FORMULAS(WICK_ROUTINE)};
#undef WICK_ROUTINE

}  // namespace

template <class T>
MapRoutine<T> formula_routine(kernel::Formula formula) {
  const auto index = static_cast<std::size_t>(formula);
  if constexpr (std::floating_point<T>) {
    if (const MapRoutine<T> vector = routines<T>().map[index]) return vector;
  }
  return kScalarRoutines<T>[index];
}

template MapRoutine<int64_t> formula_routine(kernel::Formula);
template MapRoutine<float> formula_routine(kernel::Formula);
template MapRoutine<double> formula_routine(kernel::Formula);
template MapRoutine<Complex> formula_routine(kernel::Formula);

}  // namespace wick::cpu
