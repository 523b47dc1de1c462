/* Reads decimal numbers, for every parameter, option and file. No locale applies, and no blanks are skipped. */
#pragma once

#include <math.h>

#include "core/numbers/number_text.h"
#include "core/support/text.h"

/* Reads the digits at `begin`, and returns their end. NULL if there are none, or their value passes 64 bits. */
static ALWAYS_INLINE const char *decimal_scan(const char *begin, const char *end, uint64_t *number) {
    const char *at = begin;
    *number = 0;
    if (LIKELY(end - begin >= 8)) { /* up to eight digits at once */
        uint64_t digits;
        memcpy(&digits, begin, sizeof digits);
        digits ^= 0x3030303030303030;
        uint64_t others = (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        if (UNLIKELY(count == 0)) return NULL;
        digits <<= 64 - 8 * count;
        digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
        digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
        *number = (uint32_t)(digits * 10000 + (digits >> 32));
        at += count;
        if (LIKELY(others)) return at;
    }
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *at - '0', number))
            return NULL;
    return at > begin ? at : NULL;
}

/* The same, taking the digits off the text. */
static inline bool decimal_take(Text *text, uint64_t *number) {
    const char *after = text->length ? decimal_scan(text->data, text->data + text->length, number) : NULL;
    if (after) *text = text_drop(*text, (size_t)(after - text->data));
    return after != NULL;
}

/* Whether the text is only digits, with a value of at most `most`. */
static inline bool decimal_parse(Text text, uint64_t most, uint64_t *number) {
    return decimal_take(&text, number) && text.length == 0 && *number <= most;
}

/* Whether the text is an optional sign and digits, with a value that fits. */
static inline bool decimal_parse_signed(Text text, int64_t *number) {
    bool is_negative = text_starts_with(text, "-");
    uint64_t magnitude;
    if (is_negative || text_starts_with(text, "+")) text = text_drop(text, 1);
    if (!decimal_parse(text, (uint64_t)INT64_MAX + is_negative, &magnitude)) return false;
    *number = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return true;
}

/* Takes a number with an optional sign off the text: 2, +.5, -1e9, inf, nan. False if it overflows a double. */
static inline bool decimal_take_double(Text *text, double *value) {
    if (text->length == 0 || text_starts_with(*text, "+-")) return false;
    const char *end = text->data + text->length;
    const char *after = number_scan_double(text->data + (*text->data == '+'), end, value);
    if (!after || (isinf(*value) && after[-1] <= '9')) return false;
    *text = text_between(after, end);
    return true;
}
