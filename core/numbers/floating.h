/* The floating-point types. A value is its encoding, in an Integer of the type's width. Results round to nearest,
 * ties to even, unless a rounding is given. */
#pragma once

#include "core/numbers/integer.h"

typedef enum FloatKind {
    FLOAT_F64,
    FLOAT_F32,
    FLOAT_F16,
    FLOAT_BF16,
    FLOAT_TF32,
    FLOAT_F80,
    FLOAT_F128,
    FLOAT_F8E5M2,
    FLOAT_F8E4M3,
    FLOAT_F8E4M3FN,
    FLOAT_F8E5M2FNUZ,
    FLOAT_F8E4M3FNUZ,
    FLOAT_F8E4M3B11FNUZ,
    FLOAT_F8E3M4,
    FLOAT_F8E8M0FNU,
    FLOAT_F6E2M3FN,
    FLOAT_F6E3M2FN,
    FLOAT_F4E2M1FN,
    FLOAT_KIND_COUNT,
} FloatKind;

/* In the order of arith's rounding modes. */
typedef enum Rounding { ROUND_NEAREST_EVEN, ROUND_DOWN, ROUND_UP, ROUND_TOWARD_ZERO, ROUND_NEAREST_AWAY } Rounding;
typedef enum FloatOrder { FLOAT_LESS, FLOAT_EQUAL, FLOAT_GREATER, FLOAT_UNORDERED } FloatOrder;

const char *float_name(FloatKind kind);
uint32_t float_width(FloatKind kind);
/* Bits of the significand, the implicit one included. */
uint32_t float_precision(FloatKind kind);
/* Of normal numbers: -126 and 127 for f32. */
int float_minimum_exponent(FloatKind kind);
int float_maximum_exponent(FloatKind kind);

bool float_is_nan(FloatKind kind, Integer value);
bool float_is_infinite(FloatKind kind, Integer value);
bool float_is_zero(FloatKind kind, Integer value);
bool float_is_normal(FloatKind kind, Integer value);
bool float_is_negative(FloatKind kind, Integer value);
FloatOrder float_compare(FloatKind kind, Integer left, Integer right);

double float_to_double(FloatKind kind, Integer value);
Integer float_from_double(Arena *arena, FloatKind kind, double value);
/* `exact` may be NULL; it tells whether nothing was lost. */
Integer float_convert(Arena *arena, FloatKind from, Integer value, FloatKind to, Rounding rounding, bool *exact);
Integer float_from_integer(Arena *arena, FloatKind kind, Integer value, bool is_signed, bool *exact);
/* Toward zero. False if the value is NaN or does not fit. */
bool float_to_integer(Arena *arena, FloatKind kind, Integer value, uint32_t width, bool is_signed, Integer *result);

Integer float_negate(Arena *arena, FloatKind kind, Integer value);
Integer float_add(Arena *arena, FloatKind kind, Integer left, Integer right);
Integer float_subtract(Arena *arena, FloatKind kind, Integer left, Integer right);
Integer float_multiply(Arena *arena, FloatKind kind, Integer left, Integer right);
Integer float_divide(Arena *arena, FloatKind kind, Integer left, Integer right);
/* As C's fmod. */
Integer float_modulo(Arena *arena, FloatKind kind, Integer left, Integer right);
Integer float_round_to_integral(Arena *arena, FloatKind kind, Integer value, Rounding rounding);

/* As MLIR does: six digits if they read back the same, else all the digits, else the encoding in hexadecimal.
 * Returns whether it was hexadecimal. */
bool float_print(FloatKind kind, Integer value, Buffer *output);
