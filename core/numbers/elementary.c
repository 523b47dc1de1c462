/* The Makefile binds this file's calls to musl's static library, which has one version of each function, and hides
 * musl's names from the rest of the program. */
#include "core/numbers/elementary.h"

#include <complex.h>
#include <math.h>

/* Outside their domain, asin and acos give glibc's NaN, which has no sign, so that folds print as upstream's. */
#define asin(value) (fabs(value) > 1 ? NAN : asin(value))
#define acos(value) (fabs(value) > 1 ? NAN : acos(value))
#define asinf(value) (fabsf(value) > 1 ? NAN : asinf(value))
#define acosf(value) (fabsf(value) > 1 ? NAN : acosf(value))

#define DEFINE_ELEMENTARY(name)                                                                                        \
    double elementary_##name(double value) { return name(value); }                                                     \
    float elementary_##name##f(float value) { return name##f(value); }
ELEMENTARY_FUNCTIONS(DEFINE_ELEMENTARY)

/* The library gives 1 for a quiet NaN here but not for a signaling one, and passes do not keep the two apart. */
double elementary_pow(double base, double power) { return base == 1 || power == 0 ? 1 : pow(base, power); }
float elementary_powf(float base, float power) { return base == 1 || power == 0 ? 1 : powf(base, power); }
double elementary_atan2(double y, double x) { return atan2(y, x); }
float elementary_atan2f(float y, float x) { return atan2f(y, x); }

double complex elementary_cexp(double complex z) { return cexp(z); }
double complex elementary_csin(double complex z) { return csin(z); }
double complex elementary_ccos(double complex z) { return ccos(z); }
double complex elementary_ctan(double complex z) { return ctan(z); }
double complex elementary_cpow(double complex base, double complex power) {
    return cexp(power * elementary_clog(base));
}

/* musl's clog loses digits near the unit circle, and overflows on large numbers. */
double complex elementary_clog(double complex z) {
    double x = fabs(creal(z)), y = fabs(cimag(z)), large = x > y ? x : y, small = x > y ? y : x;
    double real = large > 0.5 && large < 2 ? log1p((large - 1) * (large + 1) + small * small) / 2
                  : large > 0x1p1000       ? log(hypot(x / 2, y / 2)) + M_LN2
                                           : log(hypot(x, y));
    double complex result = real;
    __imag__ result = carg(z);
    return result;
}
