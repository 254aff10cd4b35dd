// long double is double in Microsoft's ABI. mingw-w64's versions of these assume 80 bits and must not be linked.
#include <math.h>
#include <stdlib.h>
#include <wchar.h>

#define UNARY(name) long double name##l(long double x) { return name(x); }
#define BINARY(name) long double name##l(long double x, long double y) { return name(x, y); }
#define TO_INTEGER(type, name) type name##l(long double x) { return name(x); }
#define WITH(type, name) long double name##l(long double x, type y) { return name(x, y); }

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil)
UNARY(cos) UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(fabs)
UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(nearbyint)
UNARY(rint) UNARY(round) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot)
BINARY(nextafter) BINARY(pow) BINARY(remainder)
TO_INTEGER(int, ilogb) TO_INTEGER(long, lrint) TO_INTEGER(long, lround)
TO_INTEGER(long long, llrint) TO_INTEGER(long long, llround)
WITH(int, ldexp) WITH(int, scalbn) WITH(long, scalbln) WITH(int *, frexp)

long double fmal(long double x, long double y, long double z) { return fma(x, y, z); }
long double nanl(const char *payload) { return nan(payload); }
long double remquol(long double x, long double y, int *quotient) { return remquo(x, y, quotient); }
long double strtold(const char *text, char **end) { return strtod(text, end); }
long double wcstold(const wchar_t *text, wchar_t **end) { return wcstod(text, end); }
long double nexttowardl(long double x, long double y) { return nextafter(x, y); }
double nexttoward(double x, long double y) { return nextafter(x, y); }

float nexttowardf(float x, long double y) {
  return x == y || __builtin_isnan(y) ? (float)y : nextafterf(x, y > x ? INFINITY : -INFINITY);
}

long double modfl(long double x, long double *whole) {
  double part;
  double fraction = modf(x, &part);
  *whole = part;
  return fraction;
}
