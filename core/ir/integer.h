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

/* Truncated or extended to `width`. */
Integer integer_from_signed(Arena *arena, uint32_t width, int64_t value);
Integer integer_from_unsigned(Arena *arena, uint32_t width, uint64_t value);
Integer integer_all_ones(Arena *arena, uint32_t width);
Integer integer_signed_minimum(Arena *arena, uint32_t width);
Integer integer_signed_maximum(Arena *arena, uint32_t width);
Integer integer_resize_signed(Arena *arena, Integer value, uint32_t width);
Integer integer_resize_unsigned(Arena *arena, Integer value, uint32_t width);

/* The low 64 bits, extended from the width. */
int64_t integer_signed(Integer value);
uint64_t integer_unsigned(Integer value);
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

void integer_print(Arena *arena, Integer value, bool is_signed, Buffer *output);
