/* Floats taken apart, so that one piece of arithmetic serves every format. */
#pragma once

#include "core/numbers/floating.h"
#include "core/numbers/words.h"

typedef enum FloatClass { CLASS_ZERO, CLASS_FINITE, CLASS_INFINITE, CLASS_NAN } FloatClass;

/* A finite value is significand * 2^exponent. A significand that was cut short has its lowest bit set, and at least
 * two more bits than the format keeps. A NaN's is its payload, with the quiet bit highest. */
typedef struct Unpacked {
    FloatClass class;
    bool negative;
    int exponent;
    DoubleWord significand;
} Unpacked;

static inline DoubleWord float_encoding(Integer value) {
    return integer_is_wide(value) ? (DoubleWord)value.words[1] << 64 | value.words[0] : value.word;
}

Unpacked float_unpack(FloatKind kind, DoubleWord encoding);
/* `exact` may be NULL. */
DoubleWord float_pack(FloatKind kind, Unpacked value, Rounding rounding, bool *exact);
/* words * 2^exponent. `has_more` says that the number goes on below its last word. */
Unpacked float_from_words(const uint64_t *words, size_t count, int exponent, bool has_more);
/* With a significand of UNPACKED_BITS, which leaves room for a carry. */
Unpacked float_normalize(Unpacked value);
enum { UNPACKED_BITS = 126 };
/* To a whole number. */
Unpacked float_round_unpacked(Unpacked value, Rounding rounding);
