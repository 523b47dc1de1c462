/* What the parsers of types, attributes and locations share. */
#pragma once

#include "core/ir/syntax/parser.h"
#include "core/ir/uniquer.h"

/* After an opening bracket: runs its body for each comma-separated item, and moves past `closer`. */
#define FOR_EACH_LISTED(parser, closer, where) LISTED_LOOP(parser, closer, where, LISTED_FLAG(__COUNTER__))
#define LISTED_FLAG(number) LISTED_PASTE(has_item_, number)
#define LISTED_PASTE(prefix, number) prefix##number
#define LISTED_LOOP(parser, closer, where, flag)                                                                       \
    for (bool flag = !accept_token(parser, closer); flag;                                                              \
         flag = accept_token(parser, ',') || (expect_in(parser, closer, where), false))

/* As parser_enter, also naming the place to blame if what is built passes a limit. */
static inline void parser_enter_compound(Parser *parser) {
    parser_enter(parser);
    uniquer_of(parser->context)->blamed = parser_location(parser);
}

static inline const char *source_end(const Parser *parser) {
    return parser->context->source.text.data + parser->context->source.text.length;
}

/* The value of an integer token, unless it passes INT64_MAX. */
static inline bool token_int64(Parser *parser, Text digits, int64_t *value) {
    Integer bits;
    if (!integer_read(&parser->context->arena, digits, 63, &bits)) return false;
    *value = (int64_t)bits.word;
    return true;
}

/* A number, `true` or `false` as written, before its type is known. */
typedef struct Literal {
    Token token;
    bool negative;
    bool is_element; /* of a dense attribute or array, whose errors have their own words */
} Literal;
/* Its bits as an integer, index or float type. */
Integer literal_bits(Parser *parser, Literal literal, const Type *type);
/* The bytes of a string token "0x..."; false if it is anything else. */
bool token_hex_bytes(Parser *parser, Token token, Text *bytes);

/* Each stands at its keyword. `type` is NULL if `: type` follows. */
const Attribute *parse_dense(Parser *parser, const Type *type);
const Attribute *parse_dense_resource(Parser *parser, const Type *type);
const Attribute *parse_sparse(Parser *parser, const Type *type);
const Attribute *parse_dense_array(Parser *parser, const Type *type);
const Attribute *parse_location_attribute(Parser *parser, const Type *type);

/* `!alias`, `!dialect.name<...>` or `!dialect<...>`, and the same with `#`. */
const Type *parse_named_type(Parser *parser);
const Attribute *parse_named_attribute(Parser *parser, const Type *type);

typedef struct DeferredLocation {
    Location *location;
    Text alias;
} DeferredLocation;

typedef struct ParsedAliases {
    Table definitions;
    Map distinct; /* from the number in `distinct[0]`, as an attribute */
    LIST_OF(DeferredLocation) deferred;
} ParsedAliases;

static inline ParsedAliases *parsed_aliases(Parser *parser) {
    if (!parser->aliases) parser->aliases = ARENA_NEW(&parser->context->arena, ParsedAliases);
    return parser->aliases;
}
/* The type or attribute that `name`, with its `!` or `#`, stands for; NULL if none. */
const void *find_alias(Parser *parser, Text name);
/* Stands at `{-#`. */
void parse_file_metadata(Parser *parser);
