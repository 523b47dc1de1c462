#include "core/numbers/floating.h"

#include <math.h>

#include "core/numbers/float_format.h"

static const Unpacked quiet_nan = {CLASS_NAN};

static Unpacked unpack(FloatKind kind, Integer value) { return float_unpack(kind, float_encoding(value)); }

static Integer from_encoding(Arena *arena, FloatKind kind, DoubleWord encoding) {
    uint32_t width = float_width(kind);
    if (width <= 64) return integer_narrow(width, (uint64_t)encoding);
    return integer_from_bytes(arena, width, &encoding, sizeof encoding);
}

static Integer pack(Arena *arena, FloatKind kind, Unpacked value) {
    return from_encoding(arena, kind, float_pack(kind, value, ROUND_NEAREST_EVEN, NULL));
}

bool float_is_nan(FloatKind kind, Integer value) { return unpack(kind, value).class == CLASS_NAN; }
bool float_is_infinite(FloatKind kind, Integer value) { return unpack(kind, value).class == CLASS_INFINITE; }
bool float_is_zero(FloatKind kind, Integer value) { return unpack(kind, value).class == CLASS_ZERO; }
bool float_is_negative(FloatKind kind, Integer value) { return unpack(kind, value).negative; }

/* Of normalized values that are not NaN. */
static bool is_smaller_in_magnitude(Unpacked left, Unpacked right) {
    if (left.class != CLASS_FINITE || right.class != CLASS_FINITE) return left.class < right.class;
    return left.exponent != right.exponent ? left.exponent < right.exponent : left.significand < right.significand;
}

FloatOrder float_compare(FloatKind kind, Integer left, Integer right) {
    Unpacked first = float_normalize(unpack(kind, left)), second = float_normalize(unpack(kind, right));
    if (first.class == CLASS_NAN || second.class == CLASS_NAN) return FLOAT_UNORDERED;
    if (first.class == CLASS_ZERO && second.class == CLASS_ZERO) return FLOAT_EQUAL;
    if (first.negative != second.negative || is_smaller_in_magnitude(second, first))
        return first.negative ? FLOAT_LESS : FLOAT_GREATER;
    if (is_smaller_in_magnitude(first, second)) return first.negative ? FLOAT_GREATER : FLOAT_LESS;
    return FLOAT_EQUAL;
}

typedef union {
    double value;
    uint64_t bits;
} Binary64;
typedef union {
    float value;
    uint32_t bits;
} Binary32;

double float_to_double(FloatKind kind, Integer value) {
    if (kind == FLOAT_F64) return (Binary64){.bits = value.word}.value;
    if (kind == FLOAT_F32) return (Binary32){.bits = (uint32_t)value.word}.value;
    return (Binary64){.bits = (uint64_t)float_pack(FLOAT_F64, unpack(kind, value), ROUND_NEAREST_EVEN, NULL)}.value;
}

Integer float_from_double(Arena *arena, FloatKind kind, double value) {
    if (kind == FLOAT_F64) return integer_narrow(64, (Binary64){value}.bits);
    if (kind == FLOAT_F32) return integer_narrow(32, (Binary32){(float)value}.bits);
    return pack(arena, kind, float_unpack(FLOAT_F64, (Binary64){value}.bits));
}

Integer float_convert(Arena *arena, FloatKind from, Integer value, FloatKind to, Rounding rounding, bool *exact) {
    return from_encoding(arena, to, float_pack(to, unpack(from, value), rounding, exact));
}

Integer float_from_integer(Arena *arena, FloatKind kind, Integer value, bool is_signed, bool *exact) {
    bool negative = is_signed && integer_is_negative(value);
    if (negative) value = integer_negate(arena, value);
    Unpacked number = float_from_words(integer_words(&value), integer_word_count(value.width), 0, false);
    number.negative = negative;
    return from_encoding(arena, kind, float_pack(kind, number, ROUND_NEAREST_EVEN, exact));
}

bool float_to_integer(Arena *arena, FloatKind kind, Integer value, uint32_t width, bool is_signed, Integer *result) {
    Unpacked whole = float_round_unpacked(unpack(kind, value), ROUND_TOWARD_ZERO);
    if (whole.class == CLASS_ZERO) {
        *result = integer_from_unsigned(arena, width, 0);
        return true;
    }
    if (whole.class != CLASS_FINITE || (whole.negative && !is_signed)) return false;
    if (float_normalize(whole).exponent + UNPACKED_BITS > (int)width) return false;
    Integer size = integer_from_bytes(arena, width, &whole.significand, sizeof whole.significand);
    size = integer_shift_left(arena, size, (uint64_t)whole.exponent);
    *result = whole.negative ? integer_negate(arena, size) : size;
    return !is_signed || integer_is_negative(*result) == whole.negative;
}

Integer float_negate(Arena *arena, FloatKind kind, Integer value) {
    Integer flipped = from_encoding(arena, kind, float_encoding(value) ^ (DoubleWord)1 << (value.width - 1));
    /* Some formats have no sign, or spend their negative zero on NaN. */
    Unpacked before = unpack(kind, value), after = unpack(kind, flipped);
    return before.class == after.class && before.negative != after.negative ? flipped : value;
}

/* The operations below take normalized values that are not NaN. */

static Unpacked add(Unpacked large, Unpacked small) {
    if (is_smaller_in_magnitude(large, small)) return add(small, large);
    bool opposed = large.negative != small.negative;
    if (opposed && !is_smaller_in_magnitude(small, large))
        return large.class == CLASS_INFINITE ? quiet_nan : (Unpacked){CLASS_ZERO};
    if (large.class != CLASS_FINITE || small.class != CLASS_FINITE) return large;
    int gap = MINIMUM(large.exponent - small.exponent, UNPACKED_BITS);
    DoubleWord aligned = small.significand >> gap;
    aligned |= aligned << gap != small.significand;
    large.significand = opposed ? large.significand - aligned : large.significand + aligned;
    return large;
}

static Unpacked subtract(Unpacked left, Unpacked right) {
    right.negative = !right.negative;
    return add(left, right);
}

static Unpacked multiply(Unpacked left, Unpacked right) {
    Unpacked product = {left.class == CLASS_FINITE ? right.class : left.class};
    if (right.class != CLASS_FINITE && right.class != product.class) return quiet_nan;
    if (product.class == CLASS_FINITE) {
        uint64_t words[4] = {0};
        for (int row = 0; row < 2; row++) {
            for (int column = 0; column < 2; column++) {
                DoubleWord part =
                    (DoubleWord)(uint64_t)(left.significand >> 64 * row) * (uint64_t)(right.significand >> 64 * column);
                part += (DoubleWord)words[row + column] + words[row + 2];
                words[row + column] = (uint64_t)part;
                words[row + 2] = (uint64_t)(part >> 64);
            }
        }
        product = float_from_words(words, COUNT_OF(words), left.exponent + right.exponent, false);
    }
    product.negative = left.negative != right.negative;
    return product;
}

/* Long division in binary, for `steps` places after the first. Returns the quotient's low bits. */
static DoubleWord divide_bits(DoubleWord *rest, DoubleWord divisor, int steps) {
    for (DoubleWord quotient = 0;; *rest <<= 1) {
        bool fits = *rest >= divisor;
        if (fits) *rest -= divisor;
        quotient = quotient << 1 | fits;
        if (steps-- == 0) return quotient;
    }
}

static Unpacked divide(Unpacked left, Unpacked right) {
    bool negative = left.negative != right.negative;
    if (left.class != right.class) return (Unpacked){left.class < right.class ? CLASS_ZERO : CLASS_INFINITE, negative};
    if (left.class != CLASS_FINITE) return quiet_nan;
    DoubleWord quotient = divide_bits(&left.significand, right.significand, UNPACKED_BITS);
    return (Unpacked){CLASS_FINITE, negative, left.exponent - right.exponent - UNPACKED_BITS,
                      quotient | (left.significand != 0)};
}

static Unpacked modulo(Unpacked left, Unpacked right) {
    if (left.class == CLASS_INFINITE || right.class == CLASS_ZERO) return quiet_nan;
    if (is_smaller_in_magnitude(left, right)) return left;
    divide_bits(&left.significand, right.significand, left.exponent - right.exponent);
    return (Unpacked){left.significand ? CLASS_FINITE : CLASS_ZERO, left.negative, right.exponent, left.significand};
}

/* A NaN operand comes through, quieted; the first if both are. */
static Integer compute(Arena *arena, FloatKind kind, Unpacked (*operation)(Unpacked, Unpacked), Integer left,
                       Integer right) {
    Unpacked first = float_normalize(unpack(kind, left)), second = float_normalize(unpack(kind, right));
    if (first.class == CLASS_NAN) return pack(arena, kind, first);
    return pack(arena, kind, second.class == CLASS_NAN ? second : operation(first, second));
}

/* The processor does f64, and f32 too, as rounding through f64 changes none of these four. Its NaNs vary by maker. */
#define DEFINE_ARITHMETIC(operation, operator)                                                                         \
    Integer float_##operation(Arena *arena, FloatKind kind, Integer left, Integer right) {                             \
        if (kind == FLOAT_F64 || kind == FLOAT_F32) {                                                                  \
            double result = float_to_double(kind, left) operator float_to_double(kind, right);                         \
            if (!isnan(result)) return float_from_double(arena, kind, result);                                         \
        }                                                                                                              \
        return compute(arena, kind, operation, left, right);                                                           \
    }
DEFINE_ARITHMETIC(add, +)
DEFINE_ARITHMETIC(subtract, -)
DEFINE_ARITHMETIC(multiply, *)
DEFINE_ARITHMETIC(divide, /)

Integer float_modulo(Arena *arena, FloatKind kind, Integer left, Integer right) {
    return compute(arena, kind, modulo, left, right);
}

Integer float_round_to_integral(Arena *arena, FloatKind kind, Integer value, Rounding rounding) {
    return pack(arena, kind, float_round_unpacked(unpack(kind, value), rounding));
}
