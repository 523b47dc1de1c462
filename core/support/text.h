/* A borrowed run of bytes, not NUL-terminated. */
#pragma once

#include <string.h>

#include "core/support/compiler.h"

typedef struct Text {
    const char *data;
    size_t length;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})
/* The two arguments of "%.*s". */
#define TEXT_ARGUMENTS(text) (int)(text).length, (text).data

static inline Text text_from(const char *string) { return (Text){string, strlen(string)}; }
static inline Text text_between(const char *begin, const char *end) { return (Text){begin, (size_t)(end - begin)}; }
static inline Text text_drop(Text text, size_t count) { return (Text){text.data + count, text.length - count}; }

static inline bool text_equal(Text left, Text right) {
    return left.length == right.length && (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}
static inline bool text_is(Text text, const char *string) { return text_equal(text, text_from(string)); }
static inline bool text_starts_with(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && text_is((Text){text.data, length}, prefix);
}

/* Bytewise order, as strcmp. */
int text_compare(Text left, Text right);
/* Where `string` first stands in it, or NULL. */
const char *text_find(Text text, const char *string);
/* Returns what precedes the first `separator` and leaves what follows it in *rest; all of it if there is none. */
Text text_split(Text *rest, char separator);
Text text_trim(Text text);

/* Finds "did you mean" candidates: start with {.word = ...}, offer each known name, then read `nearest`. */
typedef struct Suggestion {
    Text word;
    const char *nearest; /* NULL while nothing is close enough */
    size_t distance;
} Suggestion;
void suggestion_offer(Suggestion *suggestion, const char *candidate);
