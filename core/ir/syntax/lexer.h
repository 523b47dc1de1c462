#pragma once

#include "core/ir/context.h"

/* Punctuation of one character is that character, as in expect(parser, ':'). */
typedef int TokenKind;
enum {
    TOKEN_END = 256,
    TOKEN_WORD,    /* a bare identifier, keywords and `i32` included */
    TOKEN_VALUE,   /* %name */
    TOKEN_BLOCK,   /* ^name */
    TOKEN_SYMBOL,  /* @name or @"name" */
    TOKEN_HASH,    /* #name */
    TOKEN_BANG,    /* !name */
    TOKEN_INTEGER, /* decimal or 0x, with no sign */
    TOKEN_FLOAT,
    TOKEN_STRING, /* with its quotes and escapes */
    TOKEN_ARROW,
    TOKEN_ELLIPSIS,
    TOKEN_METADATA_BEGIN, /* {-# */
    TOKEN_METADATA_END,   /* #-} */
};

typedef struct Token {
    TokenKind kind;
    Text text;
} Token;

enum {
    CHARACTER_LETTER = 1 << 0,
    CHARACTER_DIGIT = 1 << 1,
    CHARACTER_HEX = 1 << 2,
    CHARACTER_IN_WORD = 1 << 3,
    CHARACTER_IN_NAME = 1 << 4,
    CHARACTER_BLANK = 1 << 5,
    CHARACTER_SINGLE = 1 << 6, /* a token by itself, whatever follows */
};
extern const uint8_t character_classes[256];
static inline bool character_is(char character, unsigned classes) {
    return character_classes[(uint8_t)character] & classes;
}

/* Past what follows a `%`, `^`, `#` or `!`: a number, or else a word. */
static inline const char *skip_name(const char *cursor, const char *end) {
    unsigned allowed = cursor < end && character_is(*cursor, CHARACTER_DIGIT) ? CHARACTER_DIGIT : CHARACTER_IN_NAME;
    while (cursor < end && character_is(*cursor, allowed)) cursor++;
    return cursor;
}

/* The first token at or after `cursor` in the context's source; escapes on a malformed one. */
void lex_into(Context *context, const char *cursor, Token *token);
static inline Token lex_token(Context *context, const char *cursor) {
    Token token;
    lex_into(context, cursor, &token);
    return token;
}
/* The content of a string token, or the name of a symbol token, with escapes decoded. */
Text token_string_value(Context *context, Token token);
