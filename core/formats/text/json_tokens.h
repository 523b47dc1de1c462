/* Splits JSON text into tokens, for tensors and for request bodies. A token is the text as written, so that a number
 * keeps its digits, and a long one comes in pieces, so that the text need not be in memory. */
#pragma once

#include "core/support/text.h"

/* The lookahead is more than any escape or number takes. */
enum { JSON_LOOKAHEAD = 128, JSON_LONGEST_PIECE = 32 * 1024 };

typedef struct JsonCursor {
    Text window;
    /* NULL if the window has all the text. Otherwise it moves the window on as needed, and returns how many of its
     * bytes, at most JSON_LONGEST_PIECE, have JSON_LOOKAHEAD more or the end after them. */
    size_t (*fill)(struct JsonCursor *cursor);
} JsonCursor;

/* Skips blanks, and returns the next character, or -1 at the end. */
int json_peek(JsonCursor *cursor);
/* Takes that character if it is `wanted`. */
bool json_take(JsonCursor *cursor, char wanted);
/* What stands before the next blank or punctuation, such as a number or `true`. It is not checked. */
Text json_take_word(JsonCursor *cursor);
/* A piece of a string whose opening quote was taken: whole characters, still escaped. It is empty at the closing quote,
 * at the end, at a NUL, and at a \u that is malformed or stands for a NUL. */
Text json_take_characters(JsonCursor *cursor);

/* Start with all zeros. */
typedef struct JsonNesting {
    size_t depth;
    bool is_quoted, is_escaped, has_closed;
} JsonNesting;
/* A piece of a value of any kind, of which only quotes and brackets are heeded. It is empty after the value. */
Text json_take_nested(JsonCursor *cursor, JsonNesting *nesting);

/* The number in an escape: -1 unless the text starts with `count` hexadecimal digits. */
int hexadecimal_prefix(Text text, size_t count);
