/* exp, sin and the like, with the same bits on every CPU. Folding, the interpreter and the kernels all call these.
 * glibc picks one of several versions of each function as the program starts, and they differ in the last bit. sqrt,
 * fma, fmod, cabs and csqrt need no version here: glibc's give one result everywhere. */
#pragma once

/* Each has an elementary_NAME on doubles, and an elementary_NAMEf on floats. */
/* clang-format off */
#define ELEMENTARY_FUNCTIONS(ROW)                                                                                      \
    ROW(exp) ROW(exp2) ROW(expm1) ROW(log) ROW(log2) ROW(log10) ROW(log1p) ROW(cbrt) ROW(erf) ROW(erfc)                \
    ROW(sin) ROW(cos) ROW(tan) ROW(asin) ROW(acos) ROW(atan)                                                           \
    ROW(sinh) ROW(cosh) ROW(tanh) ROW(asinh) ROW(acosh) ROW(atanh)
/* clang-format on */

#define DECLARE_ELEMENTARY(name)                                                                                       \
    double elementary_##name(double value);                                                                            \
    float elementary_##name##f(float value);
ELEMENTARY_FUNCTIONS(DECLARE_ELEMENTARY)

double elementary_pow(double base, double power), elementary_atan2(double y, double x);
float elementary_powf(float base, float power), elementary_atan2f(float y, float x);

typedef double _Complex ComplexFunction(double _Complex z);
ComplexFunction elementary_cexp, elementary_clog, elementary_csin, elementary_ccos, elementary_ctan;
double _Complex elementary_cpow(double _Complex base, double _Complex power);
