// Elementwise formulas on integers: bitwise operations, shifts, and Euclid's greatest common
// divisor. formulas.hpp gives the rules for a formula.
#pragma once

#include "kernel/formulas.hpp"

namespace wick::kernel::formulas {

WICK_FORMULA(BitAnd, Integer, (T a, T b), wrapping(a) & wrapping(b));
WICK_FORMULA(BitOr, Integer, (T a, T b), wrapping(a) | wrapping(b));
WICK_FORMULA(BitXor, Integer, (T a, T b), wrapping(a) ^ wrapping(b));
// A negative shift acts like one of 64 or more. A narrower dtype loses its high bits when stored.
WICK_FORMULA(ShiftLeft, Integer, (T a, T b), wrapping(b) < 64 ? wrapping(a) << wrapping(b) : 0);
WICK_FORMULA(ShiftRight, Integer, (T a, T b), a >> (wrapping(b) < 64 ? b : 63));

struct Gcd {
  template <Integer T>
  WICK_HOST_DEVICE static T apply(T first, T second) {
    auto a = wrapping(Abs::apply(first));
    for (auto b = wrapping(Abs::apply(second)); b != 0;) {
      const auto rest = a % b;
      a = b;
      b = rest;
    }
    return static_cast<T>(a);
  }
};

}  // namespace wick::kernel::formulas
