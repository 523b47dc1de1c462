#include "core/ir/syntax/lexer.h"

enum { ALPHABETIC = CHARACTER_LETTER | CHARACTER_IN_WORD | CHARACTER_IN_NAME };

const uint8_t character_classes[256] = {
    ['a' ... 'f'] = ALPHABETIC | CHARACTER_HEX,
    ['g' ... 'z'] = ALPHABETIC,
    ['A' ... 'F'] = ALPHABETIC | CHARACTER_HEX,
    ['G' ... 'Z'] = ALPHABETIC,
    ['_'] = ALPHABETIC,
    ['0' ... '9'] = CHARACTER_DIGIT | CHARACTER_HEX | CHARACTER_IN_WORD | CHARACTER_IN_NAME,
    ['$'] = CHARACTER_IN_WORD | CHARACTER_IN_NAME,
    ['.'] = CHARACTER_IN_WORD | CHARACTER_IN_NAME,
    ['-'] = CHARACTER_IN_NAME,
    [' '] = CHARACTER_BLANK,
    ['\t'] = CHARACTER_BLANK,
    ['\n'] = CHARACTER_BLANK,
    ['\r'] = CHARACTER_BLANK,
    [0] = CHARACTER_BLANK,
    [':'] = CHARACTER_SINGLE,
    [','] = CHARACTER_SINGLE,
    ['('] = CHARACTER_SINGLE,
    [')'] = CHARACTER_SINGLE,
    ['}'] = CHARACTER_SINGLE,
    ['['] = CHARACTER_SINGLE,
    [']'] = CHARACTER_SINGLE,
    ['<'] = CHARACTER_SINGLE,
    ['>'] = CHARACTER_SINGLE,
    ['='] = CHARACTER_SINGLE,
    ['+'] = CHARACTER_SINGLE,
    ['*'] = CHARACTER_SINGLE,
    ['?'] = CHARACTER_SINGLE,
    ['|'] = CHARACTER_SINGLE,
};

typedef struct TokenScanner {
    Context *context;
    const char *start, *end; /* of the token, and of the source */
} TokenScanner;

static inline bool is_at(const TokenScanner *scanner, const char *cursor, unsigned wanted) {
    return cursor < scanner->end && character_is(*cursor, wanted);
}
static inline char character_at(const TokenScanner *scanner, const char *cursor) {
    return cursor < scanner->end ? *cursor : '\0';
}
static inline const char *skip(const TokenScanner *scanner, const char *cursor, unsigned wanted) {
    while (is_at(scanner, cursor, wanted)) cursor++;
    return cursor;
}
static inline Token token_until(const TokenScanner *scanner, TokenKind kind, const char *end) {
    return (Token){kind, text_between(scanner->start, end)};
}
static bool starts_with(const TokenScanner *scanner, const char *prefix) {
    return text_starts_with(text_between(scanner->start, scanner->end), prefix);
}

static _Noreturn void fail(const TokenScanner *scanner, const char *position, const char *message) {
    Context *context = scanner->context;
    context_fail(context, STATUS_INVALID, location_at_offset((size_t)(position - context->source.text.data)), "%s",
                 message);
}

/* `cursor` is just past the opening quote; returns what follows the closing one. */
static const char *skip_string(const TokenScanner *scanner, const char *cursor) {
    while (true) {
        if (cursor == scanner->end || *cursor == '\n' || *cursor == '\v' || *cursor == '\f')
            fail(scanner, cursor, "expected '\"' in string literal");
        char character = *cursor++;
        if (character == '"') return cursor;
        if (character != '\\') continue;
        char escaped = character_at(scanner, cursor);
        if (escaped == '"' || escaped == '\\' || escaped == 'n' || escaped == 't')
            cursor++;
        else if (is_at(scanner, cursor, CHARACTER_HEX) && is_at(scanner, cursor + 1, CHARACTER_HEX))
            cursor += 2;
        else
            fail(scanner, cursor - 1, "unknown escape in string literal");
    }
}

static Token lex_number(const TokenScanner *scanner) {
    const char *cursor = scanner->start;
    if (*cursor == '0' && character_at(scanner, cursor + 1) == 'x' && is_at(scanner, cursor + 2, CHARACTER_HEX))
        return token_until(scanner, TOKEN_INTEGER, skip(scanner, cursor + 2, CHARACTER_HEX));
    cursor = skip(scanner, cursor, CHARACTER_DIGIT);
    if (character_at(scanner, cursor) != '.') return token_until(scanner, TOKEN_INTEGER, cursor);
    cursor = skip(scanner, cursor + 1, CHARACTER_DIGIT);
    if ((character_at(scanner, cursor) | 0x20) == 'e') {
        char sign = character_at(scanner, cursor + 1);
        const char *digits = cursor + 1 + (sign == '+' || sign == '-');
        if (is_at(scanner, digits, CHARACTER_DIGIT)) cursor = skip(scanner, digits, CHARACTER_DIGIT);
    }
    return token_until(scanner, TOKEN_FLOAT, cursor);
}

static Token lex_prefixed_name(const TokenScanner *scanner, TokenKind kind, const char *error) {
    const char *cursor = scanner->start + 1;
    if (!is_at(scanner, cursor, CHARACTER_IN_NAME)) fail(scanner, scanner->start, error);
    return token_until(scanner, kind, skip_name(cursor, scanner->end));
}

static Token lex_symbol(const TokenScanner *scanner) {
    const char *cursor = scanner->start + 1;
    if (character_at(scanner, cursor) == '"')
        return token_until(scanner, TOKEN_SYMBOL, skip_string(scanner, cursor + 1));
    if (!is_at(scanner, cursor, CHARACTER_LETTER))
        fail(scanner, cursor, "@ identifier expected to start with letter or '_'");
    return token_until(scanner, TOKEN_SYMBOL, skip(scanner, cursor, CHARACTER_IN_WORD));
}

static NEVER_INLINE Token lex_rare_token(Context *context, const char *start, const char *end) {
    TokenScanner scanner = {context, start, end};
    switch (*start) {
    case '"': return token_until(&scanner, TOKEN_STRING, skip_string(&scanner, start + 1));
    case '%': fail(&scanner, start, "invalid SSA name");
    case '@': return lex_symbol(&scanner);
    case '^': return lex_prefixed_name(&scanner, TOKEN_BLOCK, "invalid block name");
    case '!': return lex_prefixed_name(&scanner, TOKEN_BANG, "invalid type identifier");
    case '#':
        if (starts_with(&scanner, "#-}")) return token_until(&scanner, TOKEN_METADATA_END, start + 3);
        return lex_prefixed_name(&scanner, TOKEN_HASH, "invalid attribute name");
    case '{':
        if (starts_with(&scanner, "{-#")) return token_until(&scanner, TOKEN_METADATA_BEGIN, start + 3);
        return token_until(&scanner, '{', start + 1);
    case '-':
        if (starts_with(&scanner, "->")) return token_until(&scanner, TOKEN_ARROW, start + 2);
        return token_until(&scanner, '-', start + 1);
    case '/': return token_until(&scanner, '/', start + 1);
    case '.':
        if (starts_with(&scanner, "...")) return token_until(&scanner, TOKEN_ELLIPSIS, start + 3);
        fail(&scanner, start + 1, "expected three consecutive dots for an ellipsis");
    default: break;
    }
    if (is_at(&scanner, start, CHARACTER_DIGIT)) return lex_number(&scanner);
    if (starts_with(&scanner, "\xFF\xFE") || starts_with(&scanner, "\xFE\xFF"))
        fail(&scanner, start, "unexpected character: this looks like UTF-16; save the file as UTF-8");
    fail(&scanner, start, "unexpected character");
}

static ALWAYS_INLINE Token lex(Context *context, const char *cursor) {
    TokenScanner scanner = {context, NULL, context->source.text.data + context->source.text.length};
    while (true) {
        cursor = skip(&scanner, cursor, CHARACTER_BLANK);
        if (UNLIKELY(cursor == scanner.end)) return (Token){TOKEN_END, {cursor, 0}};
        if (LIKELY(*cursor != '/') || character_at(&scanner, cursor + 1) != '/') break;
        while (cursor < scanner.end && *cursor != '\n' && *cursor != '\r') cursor++;
    }
    scanner.start = cursor;
    unsigned found = character_classes[(uint8_t)*cursor];
    if (found & CHARACTER_SINGLE) return token_until(&scanner, *cursor, cursor + 1);
    if (found & CHARACTER_LETTER)
        return token_until(&scanner, TOKEN_WORD, skip(&scanner, cursor + 1, CHARACTER_IN_WORD));
    if (*cursor == '%' && is_at(&scanner, cursor + 1, CHARACTER_IN_NAME))
        return token_until(&scanner, TOKEN_VALUE, skip_name(cursor + 1, scanner.end));
    return lex_rare_token(context, cursor, scanner.end);
}

/* Written where it is wanted: a token copied straight after it is made waits for its stores to land. */
void lex_into(Context *context, const char *cursor, Token *token) {
    Token found = lex(context, cursor);
    token->kind = found.kind;
    token->text.data = found.text.data;
    token->text.length = found.text.length;
}

static int hex_value(char digit) { return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10; }

Text token_string_value(Context *context, Token token) {
    Text text = token.kind == TOKEN_SYMBOL ? text_drop(token.text, 1) : token.text;
    if (text.data[0] != '"') return text;
    text = (Text){text.data + 1, text.length - 2};
    if (!memchr(text.data, '\\', text.length)) return text;
    char *decoded = arena_allocate(&context->arena, text.length), *next = decoded;
    for (const char *cursor = text.data; cursor < text.data + text.length; cursor++) {
        if (*cursor != '\\') {
            *next++ = *cursor;
        } else if (character_is(*++cursor, CHARACTER_HEX)) {
            *next++ = (char)(hex_value(cursor[0]) << 4 | hex_value(cursor[1]));
            cursor++;
        } else {
            *next++ = *cursor == 'n' ? '\n' : *cursor == 't' ? '\t' : *cursor;
        }
    }
    return text_between(decoded, next);
}
