// These replace two functions of the C library that overflow too soon: MinGW's lgamma does for
// subnormal numbers, and under Wine, exp2 does at 994. Their long double forms do not.
#include <cmath>

extern "C" double lgamma(double x) { return static_cast<double>(lgammal(x)); }
extern "C" double exp2(double x) { return static_cast<double>(exp2l(x)); }
