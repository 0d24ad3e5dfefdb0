// The elementwise formulas, for single numbers. Each maps values of one type to that type, with 1
// and 0 for true and false. The types are int64, float, double and complex; a formula supports
// those that its constraint admits.
//
// The definitions in formulas/ are compiled a second time for vectors of floats, by
// cpu/simd/formulas.cpp. So they choose with `where`, and call only what scalar_math.hpp offers.
#pragma once

#include "kernel/formula.hpp"
#include "kernel/incomplete_gamma.hpp"
#include "kernel/scalar_math.hpp"

#define WICK_FORMULA(name, Domain, parameters, expression) \
  struct name {                                            \
    template <Domain T>                                    \
    WICK_FORMULA_FUNCTION static T apply parameters {      \
      return static_cast<T>(expression);                   \
    }                                                      \
  }

#ifdef __CUDACC__
#define WICK_FORMULA_FUNCTION WICK_HOST_DEVICE inline
#else
#define WICK_FORMULA_FUNCTION __attribute__((always_inline)) inline
#endif

namespace wick::kernel::formulas {

#include "kernel/formulas/all-inl.hpp"

/// Whether the formula `F` supports `T`.
template <class F, class T, int Inputs>
constexpr bool kTakes = (Inputs == 1 && requires(T x) { F::apply(x); }) ||
                        (Inputs == 2 && requires(T x) { F::apply(x, x); }) ||
                        (Inputs == 3 && requires(T x) { F::apply(x, x, x); }) ||
                        (Inputs == 4 && requires(T x) { F::apply(x, x, x, x); });

}  // namespace wick::kernel::formulas
