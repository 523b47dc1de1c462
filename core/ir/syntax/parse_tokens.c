/* Expecting tokens, and the errors when they are not there. */
#include <stdio.h>

#include "core/ir/syntax/parser.h"
#include "core/numbers/integer.h"

static _Noreturn void fail_at(Parser *parser, Location location, const char *format, va_list arguments) {
    context_report_list(parser->context, SEVERITY_ERROR, location, format, arguments);
    context_escape(parser->context, STATUS_INVALID);
}

void parser_error_at(Parser *parser, Location location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_at(parser, location, format, arguments);
}

void parser_custom_error(Parser *parser, Location location, const char *format, ...) {
    char message[MAX_DIAGNOSTIC_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!parser->custom_operation) parser_error_at(parser, location, "%s", message);
    parser_error_at(parser, location, "custom op '%s' %s", parser->custom_operation->name, message);
}

/* The end of the source is reported on its last character, which has a line to show. */
static Location current_location(const Parser *parser) {
    size_t offset = location_offset(parser_location(parser));
    return location_at_offset(peek(parser, TOKEN_END) && offset ? offset - 1 : offset);
}

void parser_error(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_at(parser, current_location(parser), format, arguments);
}

void parser_missing(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool is_first_token = parser->previous_end == parser->context->source.text.data;
    fail_at(parser, is_first_token ? current_location(parser) : parser_location_of(parser, parser->previous_end),
            format, arguments);
}

void parser_enter(Parser *parser) {
    if (++parser->depth > MAX_NESTING)
        context_fail(parser->context, STATUS_INVALID, current_location(parser),
                     "nesting is deeper than the limit of %d levels", MAX_NESTING);
}

void fail_expecting(Parser *parser, TokenKind kind, const char *context) {
    static const char *const names[] = {
        [0] = "the end of the input",
        [TOKEN_WORD - TOKEN_END] = "a keyword",
        [TOKEN_VALUE - TOKEN_END] = "SSA operand",
        [TOKEN_BLOCK - TOKEN_END] = "block name",
        [TOKEN_SYMBOL - TOKEN_END] = "a symbol name",
        [TOKEN_HASH - TOKEN_END] = "'#' and a name",
        [TOKEN_BANG - TOKEN_END] = "'!' and a name",
        [TOKEN_INTEGER - TOKEN_END] = "integer value",
        [TOKEN_FLOAT - TOKEN_END] = "a float",
        [TOKEN_STRING - TOKEN_END] = "string",
        [TOKEN_ARROW - TOKEN_END] = "'->'",
        [TOKEN_ELLIPSIS - TOKEN_END] = "'...'",
        [TOKEN_METADATA_BEGIN - TOKEN_END] = "'{-#'",
        [TOKEN_METADATA_END - TOKEN_END] = "'#-}'",
    };
    char quoted[] = {'\'', (char)kind, '\'', '\0'};
    parser_missing(parser, "expected %s%s%s", kind < TOKEN_END ? quoted : names[kind - TOKEN_END], *context ? " " : "",
                   context);
}

void expect_word(Parser *parser, const char *word) {
    if (!accept_word(parser, word)) parser_custom_error(parser, current_location(parser), "expected '%s'", word);
}

int64_t parse_int64(Parser *parser) {
    Location location = current_location(parser);
    bool is_negative = accept_token(parser, '-');
    if (!peek(parser, TOKEN_INTEGER)) parser_custom_error(parser, current_location(parser), "expected integer value");
    Integer magnitude;
    if (!integer_read(&parser->context->arena, advance(parser).text, 64, &magnitude) ||
        magnitude.word > (uint64_t)INT64_MAX + is_negative)
        parser_error_at(parser, location, "integer value too large");
    return (int64_t)(is_negative ? 0 - magnitude.word : magnitude.word);
}

static bool accept_choice(Parser *parser, const char *const *words, size_t *index) {
    Text word = peek(parser, TOKEN_STRING) ? token_string_value(parser->context, parser->token) : parser->token.text;
    for (*index = 0; words[*index]; ++*index) {
        if (!*words[*index] || !text_is(word, words[*index])) continue;
        advance(parser);
        return true;
    }
    return false;
}

static const char *list_choices(Parser *parser, const char *const *words) {
    const char *choices = "";
    for (; *words; words++)
        if (**words) choices = arena_format(&parser->context->arena, "%s%s%s", choices, *choices ? ", " : "", *words);
    return choices;
}

size_t parse_choice(Parser *parser, const char *const *words, const char *what) {
    size_t index;
    if (accept_choice(parser, words, &index)) return index;
    parser_custom_error(
        parser, current_location(parser),
        "expected string or keyword containing one of the following enum values for attribute '%s' [%s]", what,
        list_choices(parser, words));
}

size_t parse_keyword(Parser *parser, const char *const *words, const char *what) {
    size_t index;
    if (accept_choice(parser, words, &index)) return index;
    parser_error(parser, "unknown %s: %.*s; expected one of %s", what, TEXT_ARGUMENTS(parser->token.text),
                 list_choices(parser, words));
}
