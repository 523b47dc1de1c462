/* Unsigned numbers as arrays of words, least significant first. */
#pragma once

#include "core/support/compiler.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied to and from packed bytes");

typedef unsigned __int128 DoubleWord;

/* How many are left without the leading zeros. */
static inline size_t words_trim(const uint64_t *words, size_t count) {
    while (count > 0 && words[count - 1] == 0) count--;
    return count;
}

static inline size_t words_bit_length(const uint64_t *words, size_t count) {
    count = words_trim(words, count);
    return count ? count * 64 - (size_t)__builtin_clzll(words[count - 1]) : 0;
}

/* words = words * factor + carry; returns the word that does not fit. */
static inline uint64_t words_multiply_add(uint64_t *words, size_t count, uint64_t factor, uint64_t carry) {
    for (size_t index = 0; index < count; index++) {
        DoubleWord product = (DoubleWord)words[index] * factor + carry;
        words[index] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    return carry;
}

/* In place; returns the remainder. */
static inline uint64_t words_divide(uint64_t *words, size_t count, uint64_t divisor) {
    uint64_t remainder = 0;
    while (count-- > 0) {
        uint64_t quotient = (uint64_t)(((DoubleWord)remainder << 64 | words[count]) / divisor);
        remainder = words[count] - quotient * divisor;
        words[count] = quotient;
    }
    return remainder;
}

/* The 64 bits from bit `position` up; those outside the array read as zero. */
static inline uint64_t words_window(const uint64_t *words, size_t count, int64_t position) {
    int64_t index = position >> 6;
    uint64_t low = index >= 0 && (size_t)index < count ? words[index] : 0;
    uint64_t high = index >= -1 && (size_t)(index + 1) < count ? words[index + 1] : 0;
    return (uint64_t)(((DoubleWord)high << 64 | low) >> (position & 63));
}

/* Of a hexadecimal digit; -1 for any other character. */
static inline int digit_value(char character) {
    if (character >= '0' && character <= '9') return character - '0';
    int letter = (character | 0x20) - 'a';
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}
