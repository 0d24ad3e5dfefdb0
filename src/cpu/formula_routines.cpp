// Builds a scalar loop for every elementwise formula and working type. A vector routine from simd/
// takes its place where there is one.
#include "cpu/formula_routines.hpp"

#include <utility>

#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {
namespace {

template <class Formula, class T, std::size_t... Input>
constexpr MapRoutine scalar_routine(std::index_sequence<Input...> /*inputs*/) {
  if constexpr (requires(const T* x) { Formula::apply(x[Input]...); }) {
    return [](void* results, const void* const* inputs, int64_t count, Residence /*residence*/) {
      T* y = static_cast<T*>(results);
      const std::array x{static_cast<const T*>(inputs[Input])...};
      for (int64_t i = 0; i < count; ++i) y[i] = Formula::apply(x[Input][i]...);
    };
  } else {
    return nullptr;
  }
}

#define WICK_ROUTINE(name, inputs) \
  scalar_routine<kernel::formulas::name, T>(std::make_index_sequence<inputs>()),
template <class T>
constexpr MapRoutines kScalarRoutines{WICK_FORMULAS(WICK_ROUTINE)};
#undef WICK_ROUTINE

}  // namespace

template <class T>
MapRoutine formula_routine(kernel::Formula formula) {
  const auto index = static_cast<std::size_t>(formula);
  if constexpr (std::floating_point<T>) {
    static const MapRoutines* const kVectors = vector_formula_routines<T>();
    if (kVectors != nullptr && (*kVectors)[index] != nullptr) return (*kVectors)[index];
  } else if constexpr (std::same_as<T, int64_t>) {
    if (const MapRoutine direct = direct_routine(formula, DType::Int64, DType::Int64))
      return direct;
  }
  return kScalarRoutines<T>[index];
}

template MapRoutine formula_routine<int64_t>(kernel::Formula);
template MapRoutine formula_routine<float>(kernel::Formula);
template MapRoutine formula_routine<double>(kernel::Formula);
template MapRoutine formula_routine<Complex>(kernel::Formula);

}  // namespace wick::cpu
