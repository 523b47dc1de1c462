/* Two's complement integers of any width. Values are immutable, and bits past the width are zero. Those wider than
 * 64 bits keep their words in an arena. Both operands of a binary function have one width. */
#pragma once

#include "core/support/arena.h"
#include "core/support/buffer.h"

typedef struct Integer {
    uint32_t width;
    union {
        uint64_t word;         /* up to 64 bits */
        const uint64_t *words; /* wider: least significant first */
    };
} Integer;

enum {
    MAX_INTEGER_WIDTH = (1 << 24) - 1,
    /* Multiplying, dividing and printing are quadratic in the significant bits, so no constant has more. */
    MAX_SIGNIFICANT_BITS = 1 << 16,
};

static inline bool integer_is_wide(Integer value) { return value.width > 64; }
static inline size_t integer_word_count(uint32_t width) { return width > 64 ? ((size_t)width + 63) / 64 : 1; }
static inline const uint64_t *integer_words(const Integer *value) {
    return integer_is_wide(*value) ? value->words : &value->word;
}
/* `width` is at most 64. */
static inline Integer integer_narrow(uint32_t width, uint64_t word) {
    return (Integer){width, {width < 64 ? word & (((uint64_t)1 << width) - 1) : word}};
}

/* Truncated or extended to `width`. Bytes come least significant first. */
Integer integer_from_bytes(Arena *arena, uint32_t width, const void *bytes, size_t count);
Integer integer_from_signed(Arena *arena, uint32_t width, int64_t value);
Integer integer_from_unsigned(Arena *arena, uint32_t width, uint64_t value);
Integer integer_all_ones(Arena *arena, uint32_t width);
Integer integer_signed_minimum(Arena *arena, uint32_t width);
Integer integer_signed_maximum(Arena *arena, uint32_t width);
Integer integer_resize_signed(Arena *arena, Integer value, uint32_t width);
Integer integer_resize_unsigned(Arena *arena, Integer value, uint32_t width);

/* The low 64 bits, extended from the width. */
static inline uint64_t integer_unsigned(Integer value) { return integer_words(&value)[0]; }
static inline int64_t integer_signed(Integer value) {
    unsigned unused = value.width < 64 ? (64 - value.width) & 63 : 0;
    return (int64_t)(integer_unsigned(value) << unused) >> unused;
}
/* The value, or UINT64_MAX if it is larger. */
uint64_t integer_unsigned_saturated(Integer value);

bool integer_is_zero(Integer value);
bool integer_is_one(Integer value);
bool integer_is_all_ones(Integer value);
bool integer_is_negative(Integer value);
bool integer_is_signed_minimum(Integer value);
bool integer_is_signed_maximum(Integer value);
bool integer_bit(Integer value, uint32_t position);
bool integer_equal(Integer left, Integer right);
int integer_compare_signed(Integer left, Integer right);
int integer_compare_unsigned(Integer left, Integer right);
uint32_t integer_leading_zeros(Integer value);
uint32_t integer_trailing_zeros(Integer value);
uint32_t integer_population(Integer value);
/* The narrowest width that holds the value. */
uint32_t integer_significant_bits(Integer value, bool is_signed);

/* These wrap. */
Integer integer_add(Arena *arena, Integer left, Integer right);
Integer integer_subtract(Arena *arena, Integer left, Integer right);
Integer integer_multiply(Arena *arena, Integer left, Integer right);
Integer integer_negate(Arena *arena, Integer value);
Integer integer_not(Arena *arena, Integer value);
Integer integer_and(Arena *arena, Integer left, Integer right);
Integer integer_or(Arena *arena, Integer left, Integer right);
Integer integer_xor(Arena *arena, Integer left, Integer right);
/* Any amount: bits that leave are gone. */
Integer integer_shift_left(Arena *arena, Integer value, uint64_t amount);
Integer integer_shift_right_signed(Arena *arena, Integer value, uint64_t amount);
Integer integer_shift_right_unsigned(Arena *arena, Integer value, uint64_t amount);
/* The divisor is not zero. Quotients round toward zero, and the minimum over -1 wraps. */
Integer integer_divide_signed(Arena *arena, Integer left, Integer right);
Integer integer_divide_unsigned(Arena *arena, Integer left, Integer right);
Integer integer_remainder_signed(Arena *arena, Integer left, Integer right);
Integer integer_remainder_unsigned(Arena *arena, Integer left, Integer right);

/* Decimal digits, or hexadecimal ones after 0x. False if they need more than `width` bits or MAX_SIGNIFICANT_BITS. */
bool integer_read(Arena *arena, Text digits, uint32_t width, Integer *value);
void integer_print(Arena *arena, Integer value, bool is_signed, Buffer *output);
