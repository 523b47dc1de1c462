/* Well-formed UTF-8, as RFC 3629 defines it in section 4. */
#pragma once

#include "core/support/text.h"

/* The length of the well-formed multi-byte character at `at`, or 0. */
static inline size_t utf8_multibyte_length(const unsigned char *at, const unsigned char *end) {
    size_t length = at[0] < 0xC2 ? 0 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : at[0] < 0xF5 ? 4 : 0;
    if (length == 0 || length > (size_t)(end - at)) return 0;
    unsigned lowest = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    unsigned highest = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
    if (at[1] < lowest || at[1] > highest) return 0;
    for (size_t index = 2; index < length; index++)
        if ((at[index] & 0xC0) != 0x80) return 0;
    return length;
}

/* Whether it is well-formed and has no NUL. */
static inline bool utf8_is_text(Text text) {
    const unsigned char *at = (const unsigned char *)text.data, *end = at + text.length;
    for (size_t length; at < end; at += length)
        if (!(length = *at < 0x80 ? *at != 0 : utf8_multibyte_length(at, end))) return false;
    return true;
}
