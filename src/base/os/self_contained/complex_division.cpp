// The compiler calls these to divide complex numbers. They replace zig's, whose scaling takes zero
// for a subnormal number, so that zero over a tiny number is not zero. The divisor is brought near
// 1, and infinities follow Annex G of the C standard.
#include <cmath>
#include <limits>

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpedantic"

namespace {

template <class T>
T times_power_of_two(T x, int exponent) {
  return x == 0 ? x : std::scalbn(x, exponent);
}

/// ±1 for an infinity, and otherwise ±0.
template <class T>
T direction_of(T x) {
  return std::copysign(T(std::isinf(x) ? 1 : 0), x);
}

/// (a + bi) / (c + di).
template <class Complex, class T>
Complex complex_quotient(T a, T b, T c, T d) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const T larger = std::fmax(std::abs(c), std::abs(d));
  const int exponent = std::isfinite(larger) && larger > 0 ? -std::ilogb(larger) : 0;
  c = times_power_of_two(c, exponent);
  d = times_power_of_two(d, exponent);
  const T squares = c * c + d * d;
  const T real = times_power_of_two((a * c + b * d) / squares, exponent);
  const T imaginary = times_power_of_two((b * c - a * d) / squares, exponent);
  if (!std::isnan(real) || !std::isnan(imaginary)) return {real, imaginary};
  if (squares == 0) return {std::copysign(kInfinity, c) * a, std::copysign(kInfinity, c) * b};
  if ((std::isinf(a) || std::isinf(b)) && std::isfinite(squares)) {
    a = direction_of(a);
    b = direction_of(b);
    return {kInfinity * (a * c + b * d), kInfinity * (b * c - a * d)};
  }
  if (!std::isinf(larger) || !std::isfinite(a) || !std::isfinite(b)) return {real, imaginary};
  c = direction_of(c);
  d = direction_of(d);
  return {0 * (a * c + b * d), 0 * (b * c - a * d)};
}

}  // namespace

extern "C" __complex__ double __divdc3(double a, double b, double c, double d) {
  return complex_quotient<__complex__ double>(a, b, c, d);
}
extern "C" __complex__ float __divsc3(float a, float b, float c, float d) {
  return complex_quotient<__complex__ float>(a, b, c, d);
}

#pragma clang diagnostic pop
