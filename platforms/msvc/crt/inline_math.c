// Maths that Microsoft's headers define inline, so that the UCRT does not export it.
#include <math.h>

// mingw-w64's classification macros call these.
#define CLASSIFIERS(type, suffix)                                                          \
  int __fpclassify##suffix(type x) {                                                       \
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x); \
  }                                                                                        \
  int __isnan##suffix(type x) { return __builtin_isnan(x); }                               \
  int __signbit##suffix(type x) { return __builtin_signbit(x); }

CLASSIFIERS(double, )
CLASSIFIERS(float, f)
CLASSIFIERS(long double, l)

float frexpf(float x, int *exponent) { return (float)frexp(x, exponent); }
float ldexpf(float x, int exponent) { return (float)ldexp(x, exponent); }
float hypotf(float x, float y) { return (float)hypot(x, y); }
