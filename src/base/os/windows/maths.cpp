// These replace functions of the C library. Two overflow too soon: MinGW's lgamma does for
// subnormal numbers, and under Wine, exp2 does at 994. Their long double forms do not.
#include <cmath>

extern "C" long double lgammal_r(long double x, int* sign) __asm__("__lgammal_r");

extern "C" double lgamma_r(double x, int* sign) { return static_cast<double>(lgammal_r(x, sign)); }
extern "C" double exp2(double x) { return static_cast<double>(exp2l(x)); }

// zig's scalbn takes zero for a subnormal number, which spoils complex division.
extern "C" double scalbn(double x, int n) {
  return x == 0 ? x : static_cast<double>(scalbnl(x, n));
}
extern "C" float scalbnf(float x, int n) { return x == 0 ? x : static_cast<float>(scalbnl(x, n)); }
extern "C" double ldexp(double x, int n) { return scalbn(x, n); }
extern "C" float ldexpf(float x, int n) { return scalbnf(x, n); }
