#include "core/numbers/float_format.h"

/* How a format spends its spare encodings. */
typedef enum Specials {
    SPECIALS_IEEE,
    SPECIALS_NAN_IS_ALL_ONES,      /* and no infinity */
    SPECIALS_NAN_IS_NEGATIVE_ZERO, /* and no infinity */
    SPECIALS_NONE,
} Specials;

typedef struct FloatFormat {
    const char *name;
    int width, precision, min_exponent;
    Specials specials;
    bool stores_leading_bit;
    bool is_exponent_only; /* no sign, zero or subnormals */
} FloatFormat;

static const FloatFormat formats[FLOAT_KIND_COUNT] = {
    [FLOAT_F64] = {"f64", 64, 53, -1022},
    [FLOAT_F32] = {"f32", 32, 24, -126},
    [FLOAT_F16] = {"f16", 16, 11, -14},
    [FLOAT_BF16] = {"bf16", 16, 8, -126},
    [FLOAT_TF32] = {"tf32", 19, 11, -126},
    [FLOAT_F80] = {"f80", 80, 64, -16382, .stores_leading_bit = true},
    [FLOAT_F128] = {"f128", 128, 113, -16382},
    [FLOAT_F8E5M2] = {"f8E5M2", 8, 3, -14},
    [FLOAT_F8E4M3] = {"f8E4M3", 8, 4, -6},
    [FLOAT_F8E4M3FN] = {"f8E4M3FN", 8, 4, -6, SPECIALS_NAN_IS_ALL_ONES},
    [FLOAT_F8E5M2FNUZ] = {"f8E5M2FNUZ", 8, 3, -15, SPECIALS_NAN_IS_NEGATIVE_ZERO},
    [FLOAT_F8E4M3FNUZ] = {"f8E4M3FNUZ", 8, 4, -7, SPECIALS_NAN_IS_NEGATIVE_ZERO},
    [FLOAT_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", 8, 4, -10, SPECIALS_NAN_IS_NEGATIVE_ZERO},
    [FLOAT_F8E3M4] = {"f8E3M4", 8, 5, -2},
    [FLOAT_F8E8M0FNU] = {"f8E8M0FNU", 8, 1, -127, SPECIALS_NAN_IS_ALL_ONES, .is_exponent_only = true},
    [FLOAT_F6E2M3FN] = {"f6E2M3FN", 6, 4, 0, SPECIALS_NONE},
    [FLOAT_F6E3M2FN] = {"f6E3M2FN", 6, 3, -2, SPECIALS_NONE},
    [FLOAT_F4E2M1FN] = {"f4E2M1FN", 4, 2, 0, SPECIALS_NONE},
};

const char *float_name(FloatKind kind) { return formats[kind].name; }
uint32_t float_width(FloatKind kind) { return (uint32_t)formats[kind].width; }
uint32_t float_precision(FloatKind kind) { return (uint32_t)formats[kind].precision; }

static DoubleWord bit(int position) { return (DoubleWord)1 << position; }

static int bit_length(DoubleWord value) {
    return (int)words_bit_length((uint64_t[]){(uint64_t)value, (uint64_t)(value >> 64)}, 2);
}

/* A magnitude is the exponent field and the fraction, without sign or leading bit. Magnitudes order as values do. */
static int magnitude_bits(const FloatFormat *format) {
    return format->width - !format->is_exponent_only - format->stores_leading_bit;
}

static DoubleWord largest_magnitude(const FloatFormat *format) {
    DoubleWord all_ones = bit(magnitude_bits(format)) - 1;
    if (format->specials == SPECIALS_IEEE) return all_ones - bit(format->precision - 1);
    return all_ones - (format->specials == SPECIALS_NAN_IS_ALL_ONES);
}

static DoubleWord encode(const FloatFormat *format, bool negative, DoubleWord magnitude) {
    if (format->stores_leading_bit) {
        DoubleWord leading = bit(format->precision - 1), field = magnitude >> (format->precision - 1);
        magnitude = field << format->precision | (field ? leading : 0) | (magnitude & (leading - 1));
    }
    return negative && !format->is_exponent_only ? magnitude | bit(format->width - 1) : magnitude;
}

Unpacked float_unpack(FloatKind kind, DoubleWord encoding) {
    const FloatFormat *format = &formats[kind];
    int fraction_bits = format->precision - 1;
    Unpacked value = {CLASS_NAN, !format->is_exponent_only && encoding >> (format->width - 1), 0, bit(127)};
    if (value.negative) encoding -= bit(format->width - 1);
    DoubleWord fraction = encoding & (bit(fraction_bits) - 1);
    int field = (int)(encoding >> (fraction_bits + format->stores_leading_bit));
    DoubleWord magnitude = (DoubleWord)field << fraction_bits | fraction;
    bool leading = format->stores_leading_bit ? encoding >> fraction_bits & 1 : field || format->is_exponent_only;

    if (magnitude > largest_magnitude(format) || (field && !leading)) {
        if (format->specials != SPECIALS_IEEE) return value;
        if (fraction)
            value.significand = fraction << (128 - fraction_bits);
        else if (leading)
            value.class = CLASS_INFINITE;
        return value;
    }
    if (format->specials == SPECIALS_NAN_IS_NEGATIVE_ZERO && value.negative && magnitude == 0) return value;
    value.significand = leading ? fraction | bit(fraction_bits) : fraction;
    value.exponent = format->min_exponent - fraction_bits + (format->is_exponent_only ? field : MAXIMUM(field - 1, 0));
    value.class = value.significand ? CLASS_FINITE : CLASS_ZERO;
    return value;
}

bool float_is_normal(FloatKind kind, Integer value) {
    Unpacked unpacked = float_unpack(kind, float_encoding(value));
    return unpacked.class == CLASS_FINITE && bit_length(unpacked.significand) == formats[kind].precision;
}

/* Whether cutting a number short, and dropping `lost` (a fraction of 2^128), must step away from zero. */
static bool rounds_away(Rounding rounding, bool negative, bool is_odd, DoubleWord lost) {
    switch (rounding) {
    case ROUND_NEAREST_EVEN: return lost > bit(127) || (lost == bit(127) && is_odd);
    case ROUND_NEAREST_AWAY: return lost >= bit(127);
    case ROUND_DOWN: return lost && negative;
    case ROUND_UP: return lost && !negative;
    default: return false;
    }
}

/* The significand that `value` has at `exponent`, which must leave it room. */
static DoubleWord round_at(Unpacked value, int exponent, Rounding rounding, bool *exact) {
    int cut = exponent - value.exponent;
    *exact = true;
    if (cut <= 0) return value.significand << -cut;
    DoubleWord kept = cut < 128 ? value.significand >> cut : 0,
               lost = cut <= 128 ? value.significand << (128 - cut) : 1;
    *exact = lost == 0;
    return kept + rounds_away(rounding, value.negative, kept & 1, lost);
}

/* A format with no infinity gives its NaN, and one with no NaN its largest value. */
static DoubleWord pack_special(const FloatFormat *format, Unpacked value, bool *exact) {
    DoubleWord largest = largest_magnitude(format);
    *exact = value.class == CLASS_NAN ? format->specials != SPECIALS_NONE : format->specials == SPECIALS_IEEE;
    if (format->specials == SPECIALS_NONE) return encode(format, value.negative, largest);
    if (format->specials == SPECIALS_NAN_IS_NEGATIVE_ZERO) return encode(format, true, 0);
    if (value.class == CLASS_INFINITE) return encode(format, value.negative, largest + 1);
    int fraction_bits = format->specials == SPECIALS_IEEE ? format->precision - 1 : 0;
    DoubleWord payload = fraction_bits ? (value.significand | bit(127)) >> (128 - fraction_bits) : 0;
    *exact = fraction_bits && value.significand << fraction_bits == 0;
    return encode(format, value.negative, largest + 1 + payload);
}

static DoubleWord pack_zero(const FloatFormat *format, bool negative, bool *exact) {
    bool loses_sign = negative && format->specials == SPECIALS_NAN_IS_NEGATIVE_ZERO;
    *exact = *exact && !loses_sign && !format->is_exponent_only;
    return encode(format, negative && !loses_sign, 0);
}

DoubleWord float_pack(FloatKind kind, Unpacked value, Rounding rounding, bool *exact) {
    const FloatFormat *format = &formats[kind];
    bool ignored;
    if (!exact) exact = &ignored;
    *exact = true;
    if (value.class == CLASS_ZERO) return pack_zero(format, value.negative, exact);
    if (value.class != CLASS_FINITE) return pack_special(format, value, exact);

    int fraction_bits = format->precision - 1;
    int top = MAXIMUM(value.exponent + bit_length(value.significand) - 1, format->min_exponent);
    DoubleWord significand = round_at(value, top - fraction_bits, rounding, exact);
    if (significand == 0) return pack_zero(format, value.negative, exact);
    /* Adding the significand carries its leading bit, and any overflow from rounding, into the exponent field. */
    DoubleWord steps = (DoubleWord)(top - format->min_exponent), largest = largest_magnitude(format);
    DoubleWord magnitude = (steps << fraction_bits) + significand - format->is_exponent_only;
    if (value.negative && format->is_exponent_only) *exact = false;
    if (steps <= largest >> fraction_bits && magnitude <= largest) return encode(format, value.negative, magnitude);

    value.class = CLASS_INFINITE;
    DoubleWord overflowed = rounds_away(rounding, value.negative, true, bit(127))
                                ? pack_special(format, value, exact)
                                : encode(format, value.negative, largest);
    *exact = false;
    return overflowed;
}

Unpacked float_round_unpacked(Unpacked value, Rounding rounding) {
    if (value.class != CLASS_FINITE || value.exponent >= 0) return value;
    bool exact;
    DoubleWord whole = round_at(value, 0, rounding, &exact);
    return (Unpacked){whole ? CLASS_FINITE : CLASS_ZERO, value.negative, 0, whole};
}

Unpacked float_from_words(const uint64_t *words, size_t count, int exponent, bool has_more) {
    int64_t length = (int64_t)words_bit_length(words, count), cut = length - UNPACKED_BITS;
    if (length == 0) return (Unpacked){CLASS_ZERO};
    for (int64_t position = cut - 64; position > -64 && !has_more; position -= 64)
        has_more = words_window(words, count, position) != 0;
    DoubleWord top = (DoubleWord)words_window(words, count, cut + 64) << 64 | words_window(words, count, cut);
    return (Unpacked){CLASS_FINITE, false, exponent + (int)cut, top | has_more};
}

Unpacked float_normalize(Unpacked value) {
    if (value.class != CLASS_FINITE) return value;
    int shift = UNPACKED_BITS - bit_length(value.significand);
    return (Unpacked){CLASS_FINITE, value.negative, value.exponent - shift, value.significand << shift};
}

int float_minimum_exponent(FloatKind kind) { return formats[kind].min_exponent; }

int float_maximum_exponent(FloatKind kind) {
    const FloatFormat *format = &formats[kind];
    return float_unpack(kind, encode(format, false, largest_magnitude(format))).exponent + format->precision - 1;
}
