/* The arithmetic of the known operators on one value, as the dialect defines it. With a constant kind each function
 * inlines to that one operator, which is how every loop over values is written once. */
#pragma once

#include <complex.h>
#include <math.h>

#include "core/numbers/elementary.h"
#include "core/sparse/operator.h"

/* ROW(enumerator, name, C type) for the types that operators take. */
#define INTEGER_TYPES(ROW) ROW(VALUE_I8, i8, int8_t) ROW(VALUE_I32, i32, int32_t) ROW(VALUE_I64, i64, int64_t)
#define REAL_TYPES(ROW) INTEGER_TYPES(ROW) ROW(VALUE_F32, f32, float) ROW(VALUE_F64, f64, double)
#define ARITHMETIC_TYPES(ROW) REAL_TYPES(ROW) ROW(VALUE_C128, c128, Complex)

/* The cases that read the same for integers and floats. A tie or a NaN gives min and max their right operand. */
#define ORDERED_CASES                                                                                                  \
    case OPERATOR_MIN: return left < right ? left : right;                                                             \
    case OPERATOR_MAX: return left > right ? left : right;                                                             \
    case OPERATOR_ANY:                                                                                                 \
    case OPERATOR_SECOND: return right;                                                                                \
    case OPERATOR_PAIR: return 1;                                                                                      \
    default:                                                                                                           \
        return left

#define DEFINE_COMPARE(name, Native)                                                                                   \
    static ALWAYS_INLINE bool compare_##name(OperatorKind kind, Native left, Native right) {                           \
        switch (kind) {                                                                                                \
        case OPERATOR_EQ: return left == right;                                                                        \
        case OPERATOR_NE: return (left < right) | (left > right); /* false for NaN */                                  \
        case OPERATOR_UNE: return left != right;                                                                       \
        case OPERATOR_LT: return left < right;                                                                         \
        case OPERATOR_LE: return left <= right;                                                                        \
        case OPERATOR_GT: return left > right;                                                                         \
        case OPERATOR_GE: return left >= right;                                                                        \
        case OPERATOR_INFINITE: return fabs((double)left) == INFINITY;                                                 \
        default: return !(fabs((double)left) < INFINITY); /* isinf is true for NaN */                                  \
        }                                                                                                              \
    }

/* Integers wrap. The caller has ruled out a division that traps. */
#define DEFINE_INTEGER_ARITHMETIC(name, Native, Unsigned)                                                              \
    DEFINE_COMPARE(name, Native)                                                                                       \
    static ALWAYS_INLINE Native compute_##name(OperatorKind kind, Native left, Native right) {                         \
        switch (kind) {                                                                                                \
        case OPERATOR_ABS: return left < 0 ? (Native)(0 - (Unsigned)left) : left;                                      \
        case OPERATOR_AINV: return (Native)(0 - (Unsigned)left);                                                       \
        case OPERATOR_MINV: return left == 1 || left == -1 ? left : 0;                                                 \
        case OPERATOR_PLUS: return (Native)((Unsigned)left + (Unsigned)right);                                         \
        case OPERATOR_MINUS: return (Native)((Unsigned)left - (Unsigned)right);                                        \
        case OPERATOR_TIMES: return (Native)((Unsigned)left * (Unsigned)right);                                        \
        case OPERATOR_DIV: return (Native)(left / right);                                                              \
        case OPERATOR_RDIV: return (Native)(right / left);                                                             \
        case OPERATOR_LAND: return (left != 0) & (right != 0);                                                         \
        case OPERATOR_LOR: return (left != 0) | (right != 0); ORDERED_CASES;                                           \
        }                                                                                                              \
    }

/* tan, asin, acos and hypot are the dialect's expansions, not libm's functions, so that a pass changes no bit. */
#define DEFINE_FLOAT_ARITHMETIC(name, Native, suffix)                                                                  \
    DEFINE_COMPARE(name, Native)                                                                                       \
    static ALWAYS_INLINE Native compute_##name(OperatorKind kind, Native left, Native right) {                         \
        switch (kind) {                                                                                                \
        case OPERATOR_ABS: return fabs##suffix(left);                                                                  \
        case OPERATOR_AINV: return -left;                                                                              \
        case OPERATOR_MINV: return 1 / left;                                                                           \
        case OPERATOR_SQRT: return sqrt##suffix(left);                                                                 \
        case OPERATOR_EXP: return elementary_exp##suffix(left);                                                        \
        case OPERATOR_LOG: return elementary_log##suffix(left);                                                        \
        case OPERATOR_SIN: return elementary_sin##suffix(left);                                                        \
        case OPERATOR_COS: return elementary_cos##suffix(left);                                                        \
        case OPERATOR_TAN: return elementary_sin##suffix(left) / elementary_cos##suffix(left);                         \
        case OPERATOR_ASIN: return elementary_atan2##suffix(left, sqrt##suffix(1 - left * left));                      \
        case OPERATOR_ACOS: return elementary_atan2##suffix(sqrt##suffix(1 - left * left), left);                      \
        case OPERATOR_PLUS: return left + right;                                                                       \
        case OPERATOR_MINUS: return left - right;                                                                      \
        case OPERATOR_TIMES: return left * right;                                                                      \
        case OPERATOR_DIV: return left / right;                                                                        \
        case OPERATOR_RDIV: return right / left;                                                                       \
        case OPERATOR_FMIN:                                                                                            \
        case OPERATOR_FMAX: /* in this form a branch depends only on NaNs, and a loop vectorizes */                    \
            right = isnan(right) ? left : right;                                                                       \
            return kind == OPERATOR_FMIN ? (left < right ? left : right) : (left > right ? left : right);              \
        case OPERATOR_POW: return elementary_pow##suffix(left, right);                                                 \
        case OPERATOR_ATAN2: return elementary_atan2##suffix(left, right);                                             \
        case OPERATOR_MODULUS: return (Native)hypot((double)left, (double)right);                                      \
        case OPERATOR_HYPOT: return sqrt##suffix(left * left + right * right); ORDERED_CASES;                          \
        }                                                                                                              \
    }

DEFINE_INTEGER_ARITHMETIC(i8, int8_t, uint32_t)
DEFINE_INTEGER_ARITHMETIC(i32, int32_t, uint32_t)
DEFINE_INTEGER_ARITHMETIC(i64, int64_t, uint64_t)
DEFINE_INTEGER_ARITHMETIC(wrapping_i128, Int128, unsigned __int128)
DEFINE_FLOAT_ARITHMETIC(f32, float, f)
DEFINE_FLOAT_ARITHMETIC(f64, double, )

/* A product never wraps in i128. Once it is past 64 bits only its size matters, until a zero or a sign comes. */
static ALWAYS_INLINE Int128 compute_i128(OperatorKind kind, Int128 left, Int128 right) {
    bool is_large = kind == OPERATOR_TIMES && (left != (int64_t)left || right != (int64_t)right) &&
                    (left < -1 || left > 1) && (right < -1 || right > 1);
    return is_large ? (Int128)1 << 126 : compute_wrapping_i128(kind, left, right);
}
#define compare_i128 compare_wrapping_i128

/* Complex numbers have only eq and ne. */
static ALWAYS_INLINE bool compare_c128(OperatorKind kind, Complex left, Complex right) {
    return (left.real == right.real && left.imaginary == right.imaginary) == (kind == OPERATOR_EQ);
}

static ALWAYS_INLINE double complex to_native_complex(Complex number) {
    return (union {
               Complex ours;
               double complex native;
           }){number}
        .native;
}
static ALWAYS_INLINE Complex from_native_complex(double complex number) {
    return (Complex){creal(number), cimag(number)};
}

static ALWAYS_INLINE Complex compute_c128(OperatorKind kind, Complex left, Complex right) {
    double complex native_left = to_native_complex(left), native_right = to_native_complex(right);
    switch (kind) {
    case OPERATOR_ABS: return (Complex){cabs(native_left), 0};
    case OPERATOR_AINV: return (Complex){-left.real, -left.imaginary};
    case OPERATOR_MINV: return from_native_complex(1 / native_left);
    case OPERATOR_SQRT: return from_native_complex(csqrt(native_left));
    case OPERATOR_EXP: return from_native_complex(elementary_cexp(native_left));
    case OPERATOR_LOG: return from_native_complex(elementary_clog(native_left));
    case OPERATOR_SIN: return from_native_complex(elementary_csin(native_left));
    case OPERATOR_COS: return from_native_complex(elementary_ccos(native_left));
    case OPERATOR_TAN: return from_native_complex(elementary_ctan(native_left));
    case OPERATOR_PLUS: return (Complex){left.real + right.real, left.imaginary + right.imaginary};
    case OPERATOR_MINUS: return (Complex){left.real - right.real, left.imaginary - right.imaginary};
    case OPERATOR_TIMES: /* the textbook formula, as in scipy; C's own recovers infinities, slowly */
        return (Complex){left.real * right.real - left.imaginary * right.imaginary,
                         left.real * right.imaginary + left.imaginary * right.real};
    case OPERATOR_DIV: return from_native_complex(native_left / native_right);
    case OPERATOR_RDIV: return from_native_complex(native_right / native_left);
    case OPERATOR_POW: return from_native_complex(elementary_cpow(native_left, native_right));
    case OPERATOR_ANY:
    case OPERATOR_SECOND: return right;
    case OPERATOR_PAIR: return (Complex){1, 0};
    default: return left;
    }
}
