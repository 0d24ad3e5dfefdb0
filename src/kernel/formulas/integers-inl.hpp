// Logic, bitwise operations, shifts, and Euclid's greatest common divisor.

WICK_FORMULA(And, Integer, (T a, T b), int{a != 0} & int{b != 0});
WICK_FORMULA(Or, Integer, (T a, T b), (a | b) != 0);
WICK_FORMULA(Xor, Integer, (T a, T b), (a != 0) != (b != 0));

WICK_FORMULA(BitAnd, Integer, (T a, T b), wrapping(a) & wrapping(b));
WICK_FORMULA(BitOr, Integer, (T a, T b), wrapping(a) | wrapping(b));
WICK_FORMULA(BitXor, Integer, (T a, T b), wrapping(a) ^ wrapping(b));
// A negative shift acts like one of 64 or more. A narrower dtype loses its high bits when stored.
WICK_FORMULA(ShiftLeft, Integer, (T a, T b),
             (wrapping(a) << (wrapping(b) & 63U)) & -std::uint64_t{wrapping(b) < 64});
WICK_FORMULA(ShiftRight, Integer, (T a, T b), a >> (wrapping(b) < 64 ? b : 63));

// An index that is out of range stays as it is, for the kernel that uses it to report.
WICK_FORMULA(WrapIndex, Integer, (T index, T size),
             index + (size & -(T{index < 0} & T{index >= -size})));

struct Gcd {
  template <Integer T>
  WICK_FORMULA_FUNCTION static T apply(T first, T second) {
    auto a = wrapping(magnitude(first));
    for (auto b = wrapping(magnitude(second)); b != 0;) {
      const auto rest = a % b;
      a = b;
      b = rest;
    }
    return static_cast<T>(a);
  }
};
