#include "core/frontend/expression/syntax.h"

#include <ctype.h>

#include "core/numbers/decimal.h"

typedef enum WordKind { WORD_END, WORD_NAME, WORD_NUMBER, WORD_STRING, WORD_SIGN } WordKind;

typedef struct Word {
    WordKind kind;
    Text text;
    Number number;
} Word;

typedef struct SyntaxParser {
    Context *context;
    Text rest; /* after `word` */
    Word word;
    uint32_t open_brackets; /* a line ends a statement only outside them */
    uint32_t nesting;
} SyntaxParser;

static Location location_of(const SyntaxParser *parser, const char *place) {
    return location_at_offset((size_t)(place - parser->context->source.text.data));
}
#define FAIL_AT(parser, place, ...)                                                                                    \
    context_fail((parser)->context, STATUS_INVALID, location_of(parser, place), __VA_ARGS__)

/* ---- Words ---- */

static bool is_digit(char character) { return character >= '0' && character <= '9'; }
static bool starts_name(char character) {
    return character == '_' || ((character | 32) >= 'a' && (character | 32) <= 'z');
}

static size_t name_length(Text text) {
    size_t length = 0;
    while (length < text.length && (starts_name(text.data[length]) || (length && is_digit(text.data[length]))))
        length++;
    return length;
}

bool language_is_name(Text name) {
    return name.length && name_length(name) == name.length && !text_is(name, "None") && !text_is(name, "True") &&
           !text_is(name, "False");
}

bool language_mentions(Text expression, Text name) {
    while (expression.length) {
        size_t length = name_length(expression);
        if (text_equal((Text){expression.data, length}, name)) return true;
        expression = text_drop(expression, MAXIMUM(length, 1));
    }
    return false;
}

/* With an optional sign. A whole number that does not fit in 64 bits is none. */
static bool take_number(Text *text, Number *number) {
    Text start = *text;
    double real;
    if (!decimal_take_double(text, &real)) return false;
    Text spelled = text_between(start.data, text->data);
    *number = (Number){VALUE_F64, {.f64 = real}};
    if (text_starts_with(*text, "j") || text_starts_with(*text, "J")) {
        *text = text_drop(*text, 1);
        *number = (Number){VALUE_C128, {.c128 = {0, real}}};
        return true;
    }
    for (size_t at = 0; at < spelled.length; at++)
        if (!is_digit(spelled.data[at]) && (at || spelled.data[0] == '.' || starts_name(spelled.data[0]))) return true;
    number->type = VALUE_I64;
    return decimal_parse_signed(spelled, &number->value.i64);
}

bool number_from_text(Text text, Number *number) {
    text = text_trim(text);
    if (text_starts_with(text, "(") && text.data[text.length - 1] == ')') text = (Text){text.data + 1, text.length - 2};
    bool is_true = text_is(text, "True") || text_is(text, "true");
    *number = (Number){VALUE_I64, {.i64 = is_true}};
    if (is_true || text_is(text, "False") || text_is(text, "false")) return true;
    if (!take_number(&text, number)) return false;
    if (number->type == VALUE_C128 || (!text_starts_with(text, "+") && !text_starts_with(text, "-")))
        return !text.length;
    double real = number->type == VALUE_I64 ? (double)number->value.i64 : number->value.f64;
    if (!take_number(&text, number) || number->type != VALUE_C128) return false;
    number->value.c128.real = real;
    return text.length == 0;
}

static void skip_blanks(SyntaxParser *parser) {
    Text *rest = &parser->rest;
    for (bool is_comment = false; rest->length; *rest = text_drop(*rest, 1)) {
        char character = rest->data[0];
        is_comment = (is_comment || character == '#') && character != '\n';
        if (!is_comment && character != ' ' && character != '\t' && character != '\r' &&
            !(character == '\n' && parser->open_brackets))
            return;
    }
}

static size_t string_length(const SyntaxParser *parser, Text text) {
    for (size_t at = 1; at < text.length && text.data[at] != '\n'; at += text.data[at] == '\\' ? 2 : 1)
        if (text.data[at] == text.data[0]) return at + 1;
    FAIL_AT(parser, text.data, "this string has no closing quote");
}

static size_t sign_length(const SyntaxParser *parser, Text text) {
    static const char *const long_signs[] = {"...", "**", "//", "<=", ">=", "==", "!="};
    for (size_t index = 0; index < COUNT_OF(long_signs); index++)
        if (text_starts_with(text, long_signs[index])) return strlen(long_signs[index]);
    unsigned char character = (unsigned char)text.data[0];
    if (character && strchr("+-*/%@<>&|~()[],:;.=\n", character)) return 1;
    if (character == '^') FAIL_AT(parser, text.data, "unexpected '^'; a power is written **");
    if (character > ' ' && character < 127) FAIL_AT(parser, text.data, "unexpected '%c'", character);
    FAIL_AT(parser, text.data, "unexpected byte 0x%02X; outside strings, an expression is plain ASCII", character);
}

static void advance(SyntaxParser *parser) {
    skip_blanks(parser);
    Text rest = parser->rest, after = rest;
    Word *word = &parser->word;
    size_t length = 0;
    if (rest.length == 0) {
        word->kind = WORD_END;
    } else if (is_digit(rest.data[0]) || (rest.data[0] == '.' && rest.length > 1 && is_digit(rest.data[1]))) {
        word->kind = WORD_NUMBER;
        if (!take_number(&after, &word->number))
            FAIL_AT(parser, rest.data, "this number is too large; whole ones have 64 bits, and 1e30 is a float");
        if (name_length(after)) FAIL_AT(parser, after.data, "a number cannot run into a name; a product is written *");
        length = rest.length - after.length;
    } else if (rest.data[0] == '"' || rest.data[0] == '\'') {
        word->kind = WORD_STRING;
        length = string_length(parser, rest);
    } else {
        word->kind = name_length(rest) ? WORD_NAME : WORD_SIGN;
        length = word->kind == WORD_NAME ? name_length(rest) : sign_length(parser, rest);
    }
    word->text = (Text){rest.data, length};
    parser->rest = text_drop(rest, length);
    context_step(parser->context);
}

static uint32_t take_hexadecimal(const SyntaxParser *parser, Text *text, size_t count) {
    uint32_t code = 0;
    for (size_t at = 0; at < count; at++) {
        if (at == text->length || !isxdigit((unsigned char)text->data[at]))
            FAIL_AT(parser, text->data, "expected %zu hexadecimal digits", count);
        code =
            code * 16 + (uint32_t)(is_digit(text->data[at]) ? text->data[at] - '0' : (text->data[at] | 32) - 'a' + 10);
    }
    *text = text_drop(*text, count);
    return code;
}

/* After a backslash. Both Python's escapes and JSON's are read, so two surrogates are one character. */
static uint32_t take_escape(const SyntaxParser *parser, Text *text) {
    static const char letters[] = "\\'\"/bfnrt", meanings[] = "\\'\"/\b\f\n\r\t";
    const char *place = text->data, *known = *place ? strchr(letters, *place) : NULL;
    *text = text_drop(*text, 1);
    if (known) return (uint32_t)meanings[known - letters];
    if (*place != 'x' && *place != 'u' && *place != 'U')
        FAIL_AT(parser, place - 1, "unknown escape; a backslash is written \\\\");
    uint32_t code = take_hexadecimal(parser, text, *place == 'x' ? 2 : *place == 'u' ? 4 : 8);
    if (code >> 10 == 0xD800 >> 10 && text_starts_with(*text, "\\u")) {
        *text = text_drop(*text, 2);
        uint32_t low = take_hexadecimal(parser, text, 4);
        if (low >> 10 == 0xDC00 >> 10) code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    if (code > 0x10FFFF || code >> 11 == 0xD800 >> 11) FAIL_AT(parser, place - 1, "this escape is no character");
    return code;
}

static Text string_value(const SyntaxParser *parser, Text quoted) {
    char *start = arena_allocate(&parser->context->arena, quoted.length), *end = start;
    for (Text rest = {quoted.data + 1, quoted.length - 2}; rest.length;) {
        char character = rest.data[0];
        rest = text_drop(rest, 1);
        if (character != '\\') {
            *end++ = character;
            continue;
        }
        uint32_t code = take_escape(parser, &rest);
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)((more ? 0xFF80 >> more : 0) | code >> 6 * more);
        while (more--) *end++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    }
    return text_between(start, end);
}

/* ---- Grammar ---- */

static bool at_sign(const SyntaxParser *parser, const char *sign) {
    return parser->word.kind == WORD_SIGN && text_is(parser->word.text, sign);
}

static bool accept_sign(SyntaxParser *parser, const char *sign) {
    if (!at_sign(parser, sign)) return false;
    parser->open_brackets += (*sign == '(' || *sign == '[') - (*sign == ')' || *sign == ']');
    advance(parser);
    return true;
}

_Noreturn static void fail_expecting(const SyntaxParser *parser, const char *wanted) {
    Text found = parser->word.text;
    if (parser->word.kind == WORD_END || at_sign(parser, "\n"))
        FAIL_AT(parser, found.data, "expected %s, but the %s ends", wanted, found.length ? "line" : "expression");
    bool is_logic = text_is(found, "and") || text_is(found, "or");
    FAIL_AT(parser, found.data, "expected %s, but found '%.*s'%s", wanted, QUOTED_NAME(found),
            is_logic ? "; comparisons are joined as in (a > 1) & (a < 3)" : "");
}

/* At the present word. */
static Syntax *start_syntax(const SyntaxParser *parser, SyntaxKind kind) {
    Syntax *syntax = ARENA_NEW(&parser->context->arena, Syntax);
    *syntax = (Syntax){kind, 1, location_of(parser, parser->word.text.data), parser->word.text};
    return syntax;
}

static Syntax *add_part(const SyntaxParser *parser, Syntax *syntax, Syntax *part) {
    list_push(&parser->context->arena, &syntax->parts, part);
    if (part) syntax->depth = MAXIMUM(syntax->depth, part->depth + 1);
    if (syntax->depth > MAX_EXPRESSION_DEPTH)
        context_fail(parser->context, STATUS_TOO_LARGE, syntax->location, TOO_DEEP_MESSAGE, MAX_EXPRESSION_DEPTH);
    return syntax;
}

static Syntax *parse_expression(SyntaxParser *parser);
static Syntax *parse_unary(SyntaxParser *parser);

static Syntax *parse_binding_or_expression(SyntaxParser *parser) {
    Syntax *left = parse_expression(parser);
    if (!at_sign(parser, "=")) return left;
    if (left->kind != SYNTAX_NAME || !language_is_name(left->text))
        FAIL_AT(parser, parser->word.text.data, "only a name can be given a value; a comparison is written ==");
    advance(parser);
    left->kind = SYNTAX_BINDING;
    return add_part(parser, left, parse_expression(parser));
}

static Syntax *parse_slice_part(SyntaxParser *parser) {
    return at_sign(parser, ":") || at_sign(parser, ",") || at_sign(parser, "]") ? NULL : parse_expression(parser);
}

static Syntax *parse_index(SyntaxParser *parser) {
    Syntax *start = at_sign(parser, ":") ? NULL : parse_expression(parser);
    if (!at_sign(parser, ":")) return start;
    Syntax *slice = add_part(parser, start_syntax(parser, SYNTAX_SLICE), start);
    for (int part = 0; part < 2; part++)
        add_part(parser, slice, accept_sign(parser, ":") ? parse_slice_part(parser) : NULL);
    return slice;
}

/* Up to and past the closing bracket. Returns whether there was a comma. */
static bool parse_items(SyntaxParser *parser, Syntax *owner, Syntax *(*parse_item)(SyntaxParser *), const char *close) {
    bool has_comma = false;
    while (!accept_sign(parser, close)) {
        add_part(parser, owner, parse_item(parser));
        if (!at_sign(parser, close) && !at_sign(parser, ","))
            fail_expecting(parser, *close == ')' ? "',' or ')'" : "',' or ']'");
        has_comma |= accept_sign(parser, ",");
    }
    return has_comma;
}

static Syntax *parse_atom(SyntaxParser *parser) {
    Word word = parser->word;
    Syntax *atom = start_syntax(parser, SYNTAX_LIST);
    if (accept_sign(parser, "[")) return parse_items(parser, atom, parse_expression, "]"), atom;
    if (accept_sign(parser, "(")) {
        atom->kind = SYNTAX_TUPLE;
        return parse_items(parser, atom, parse_expression, ")") || !atom->parts.count ? atom : atom->parts.items[0];
    }
    if (word.kind == WORD_END || (word.kind == WORD_SIGN && !at_sign(parser, "..."))) fail_expecting(parser, "a value");
    atom->kind = word.kind == WORD_NUMBER   ? SYNTAX_NUMBER
                 : word.kind == WORD_STRING ? SYNTAX_STRING
                 : word.kind == WORD_NAME   ? SYNTAX_NAME
                                            : SYNTAX_ELLIPSIS;
    atom->number = word.number;
    if (word.kind == WORD_STRING) atom->text = string_value(parser, word.text);
    advance(parser);
    return atom;
}

static Syntax *parse_postfix(SyntaxParser *parser) {
    for (Syntax *left = parse_atom(parser);;) {
        if (accept_sign(parser, ".")) {
            if (parser->word.kind != WORD_NAME) fail_expecting(parser, "a name such as T");
            left = add_part(parser, start_syntax(parser, SYNTAX_ATTRIBUTE), left);
            advance(parser);
        } else if (at_sign(parser, "(")) {
            if (left->kind != SYNTAX_NAME && left->kind != SYNTAX_ATTRIBUTE)
                FAIL_AT(parser, parser->word.text.data, "only a function can be called; a product is written * or @");
            accept_sign(parser, "(");
            left->kind = SYNTAX_CALL;
            parse_items(parser, left, parse_binding_or_expression, ")");
        } else if (at_sign(parser, "[")) {
            left = add_part(parser, start_syntax(parser, SYNTAX_INDEX), left);
            accept_sign(parser, "[");
            if (at_sign(parser, "]")) fail_expecting(parser, "an index");
            parse_items(parser, left, parse_index, "]");
        } else {
            return left;
        }
    }
}

static Syntax *parse_power(SyntaxParser *parser) {
    Syntax *base = parse_postfix(parser);
    if (!at_sign(parser, "**")) return base;
    Syntax *power = add_part(parser, start_syntax(parser, SYNTAX_BINARY), base);
    advance(parser);
    return add_part(parser, power, parse_unary(parser));
}

/* All recursion passes through here. */
static Syntax *parse_unary(SyntaxParser *parser) {
    if (parser->nesting++ == MAX_EXPRESSION_NESTING)
        context_fail(parser->context, STATUS_TOO_LARGE, location_of(parser, parser->word.text.data),
                     "brackets and signs nest more than %d deep; name the parts, as in p = A @ B; top(p, 3)",
                     MAX_EXPRESSION_NESTING);
    Syntax *syntax;
    if (at_sign(parser, "-") || at_sign(parser, "+") || at_sign(parser, "~")) {
        syntax = start_syntax(parser, SYNTAX_UNARY);
        advance(parser);
        add_part(parser, syntax, parse_unary(parser));
    } else {
        syntax = parse_power(parser);
    }
    parser->nesting--;
    return syntax;
}

enum { COMPARISON = 1 };

/* 0 if the present word is no binary operator. */
static int precedence(const SyntaxParser *parser) {
    static const char *const levels[][7] = {
        {"<", "<=", ">", ">=", "==", "!="}, {"|"}, {"&"}, {"+", "-"}, {"*", "@", "/", "//", "%"}};
    for (size_t level = 0; level < COUNT_OF(levels); level++)
        for (const char *const *sign = levels[level]; *sign; sign++)
            if (at_sign(parser, *sign)) return COMPARISON + (int)level;
    return 0;
}

static Syntax *parse_binary(SyntaxParser *parser, int least) {
    Syntax *left = parse_unary(parser);
    for (int level; (level = precedence(parser)) >= least;) {
        left = add_part(parser, start_syntax(parser, SYNTAX_BINARY), left);
        advance(parser);
        add_part(parser, left, parse_binary(parser, level + 1));
        if (level == COMPARISON && precedence(parser) == COMPARISON)
            FAIL_AT(parser, parser->word.text.data,
                    "comparisons do not chain; write (1 < a) & (a < 3), with the brackets");
    }
    return left;
}

static Syntax *parse_expression(SyntaxParser *parser) { return parse_binary(parser, COMPARISON); }

const Syntax *syntax_parse(Context *context) {
    Text text = context->source.text;
    if (text.length > MAX_EXPRESSION_LENGTH)
        context_fail(context, STATUS_TOO_LARGE, UNKNOWN_LOCATION,
                     "the expression is longer than %d bytes; give a long list of indices as an operand",
                     MAX_EXPRESSION_LENGTH);
    SyntaxParser parser = {context, text_drop(text, text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0)};
    advance(&parser);
    Syntax *program = start_syntax(&parser, SYNTAX_PROGRAM);
    for (bool may_start = true; parser.word.kind != WORD_END;) {
        if (accept_sign(&parser, ";") || accept_sign(&parser, "\n")) {
            may_start = true;
            continue;
        }
        if (!may_start) fail_expecting(&parser, "an operator");
        const Syntax *last = program->parts.count ? list_last(&program->parts) : NULL;
        if (last && last->kind != SYNTAX_BINDING)
            context_fail(context, STATUS_INVALID, last->location,
                         "this value is not used: only the last statement is the result. To go on over several lines, "
                         "put brackets around them");
        add_part(&parser, program, parse_binding_or_expression(&parser));
        may_start = false;
    }
    if (!program->parts.count) fail_expecting(&parser, "a value");
    const Syntax *result = list_last(&program->parts);
    if (result->kind == SYNTAX_BINDING)
        context_fail(
            context, STATUS_INVALID, result->location,
            "the last statement is the result, so it takes no name. If more was meant to follow: curl's -F cuts "
            "a value at ';', and --form-string does not");
    return program;
}
