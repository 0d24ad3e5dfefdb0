// These replace two functions of the C library that overflow too soon: MinGW's lgamma does for
// subnormal numbers, and under Wine, exp2 does at 994. Their long double forms do not.
#include <cmath>

extern "C" long double lgammal_r(long double x, int* sign) __asm__("__lgammal_r");

extern "C" double lgamma_r(double x, int* sign) { return static_cast<double>(lgammal_r(x, sign)); }
extern "C" double exp2(double x) { return static_cast<double>(exp2l(x)); }
