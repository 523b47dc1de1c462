/* Recursive descent. `accept` and `_optional` functions look at the current token; all others fail by escaping. */
#pragma once

#include "core/ir/operation.h"
#include "core/ir/syntax/lexer.h"

struct Parser {
    Context *context;
    Token token;
    const char *previous_end; /* of the token before */
    uint32_t depth;
    const OperationDefinition *custom_operation; /* whose custom form is being read, for messages */
    const char *default_dialect;
    OperationList upgradable;  /* the ops in generic form or with regions */
    struct NameScopes *scopes; /* values and blocks */
    struct LineCache *line_cache;
    struct ParsedAliases *aliases; /* attribute, type and location aliases; made on first use */
    struct Handover *handover;     /* see parse_module_around; NULL once it has happened */
};

/* Reads the context's source as a module, upgraded but not verified. */
Operation *parse_module(Context *context);

/* Reads ops from the parser's token on, without moving it, and returns where they end. */
typedef const char *ReadBatches(const Parser *parser, void *user);
/* In a tentative context: as parse_module, but `read` is left every op of the module, which stays empty. */
Operation *parse_module_around(Context *context, ReadBatches *read, void *user);
/* In a child context, for ReadBatches: a module of the ops from `start` on. They stop at *stop or beyond, or where no
 * op follows; *stop may be NULL, and is set to the token after them. */
Operation *parse_batch(Context *context, const Parser *outer, const char *start, const char **stop);

/* Tokens. */

/* Moves to the token at or after `cursor`: for taking `4x8xf32` apart, and for looking ahead. */
static inline void parser_seek(Parser *parser, const char *cursor) {
    parser->previous_end = cursor;
    lex_into(parser->context, cursor, &parser->token);
}
/* Returns the token that it moves past. */
static inline Token advance(Parser *parser) {
    Token token = {parser->token.kind, {parser->token.text.data, parser->token.text.length}};
    parser_seek(parser, token.text.data + token.text.length);
    return token;
}
static inline bool peek(const Parser *parser, TokenKind kind) { return parser->token.kind == kind; }
static inline bool peek_word(const Parser *parser, const char *word) {
    return peek(parser, TOKEN_WORD) && text_is(parser->token.text, word);
}
static inline bool accept_token(Parser *parser, TokenKind kind) {
    return peek(parser, kind) && (advance(parser), true);
}
static inline bool accept_word(Parser *parser, const char *word) {
    return peek_word(parser, word) && (advance(parser), true);
}
/* Fails with "expected ':' <context>". */
_Noreturn void fail_expecting(Parser *parser, TokenKind kind, const char *context);
static inline Token expect_in(Parser *parser, TokenKind kind, const char *context) {
    if (UNLIKELY(!peek(parser, kind))) fail_expecting(parser, kind, context);
    return advance(parser);
}
static inline Token expect(Parser *parser, TokenKind kind) { return expect_in(parser, kind, ""); }
void expect_word(Parser *parser, const char *word);
/* A signed integer that fits in 64 bits. */
int64_t parse_int64(Parser *parser);
/* The index in `words`, which ends in NULL, of a bare or quoted word; `what` names the choice in the error. */
size_t parse_choice(Parser *parser, const char *const *words, const char *what);
/* The same for a word inside a type or attribute, which fails with "unknown <what>: <word>". */
size_t parse_keyword(Parser *parser, const char *const *words, const char *what);

static inline Location parser_location_of(const Parser *parser, const char *position) {
    return location_at_offset((size_t)(position - parser->context->source.text.data));
}
static inline Location parser_location(const Parser *parser) {
    return parser_location_of(parser, parser->token.text.data);
}
/* At the current token. */
_Noreturn void parser_error(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void parser_error_at(Parser *parser, Location location, const char *format, ...) PRINTF_LIKE(3, 4);
/* For a fault in an op's own syntax: the message starts with "custom op 'name'", if one is being read. */
_Noreturn void parser_custom_error(Parser *parser, Location location, const char *format, ...) PRINTF_LIKE(3, 4);
/* For something missing: just after the token before, which may be on an earlier line. */
_Noreturn void parser_missing(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);
/* Around every recursive call; refuses past MAX_NESTING. */
void parser_enter(Parser *parser);
static inline void parser_leave(Parser *parser) { parser->depth--; }

/* Types, attributes and locations. */

const Type *parse_type(Parser *parser);
const Type *parse_type_of_kind(Parser *parser, WrittenKind kind);
const Type *parse_whole_function_type(Parser *parser);
bool peek_type(const Parser *parser);
/* One or more, with commas between. */
void parse_types(Parser *parser, TypeList *types);
/* What follows an arrow: one type, or any number in parentheses. */
void parse_result_types(Parser *parser, TypeList *types);
const Attribute *parse_attribute(Parser *parser);
/* A number, string or elements attribute takes `type` and has no `: type` of its own. */
const Attribute *parse_attribute_of_type(Parser *parser, const Type *type);
bool peek_attribute(const Parser *parser);
const Attribute *parse_dictionary(Parser *parser);
/* `@name`, as a string attribute. */
const Attribute *parse_symbol_name(Parser *parser);
/* If `loc(...)` follows, stores it in *location: at once, or in parse_finish_aliases if it names a later alias. */
void parse_optional_location(Parser *parser, Location *location);
/* At the top level: `#name = ...`, `!name = ...` or `{-# ... #-}`. Returns false if none is next. */
bool parse_optional_definition(Parser *parser);
void parse_finish_aliases(Parser *parser);

/* The parts of an op. */

/* `%name` or `%name#2`, before its type is known. */
typedef struct Reference {
    Text name;
    uint32_t number;
} Reference;
typedef LIST_OF(Reference) ReferenceList;

uint32_t parse_result_number(Parser *parser);
static inline Reference parse_reference(Parser *parser) {
    Text name = expect(parser, TOKEN_VALUE).text;
    return (Reference){name, peek(parser, TOKEN_HASH) ? parse_result_number(parser) : 0};
}
/* Zero or more, with commas between. */
void parse_references(Parser *parser, ReferenceList *references);
Value *resolve_reference(Parser *parser, Reference reference, const Type *type);
/* Fails unless there is one type for each. */
void resolve_references(Parser *parser, ReferenceList references, TypeList types, ValueList *values);
void resolve_references_as(Parser *parser, ReferenceList references, const Type *type, ValueList *values);

/* An entry block's argument that the op's own syntax names. */
typedef struct NamedArgument {
    Reference reference;
    const Type *type;
    const Attribute *attributes; /* a dictionary, or NULL */
    const char *location_text;   /* where its `loc(...)` stands, or NULL */
} NamedArgument;
typedef LIST_OF(NamedArgument) NamedArgumentList;
#define NO_ARGUMENTS ((NamedArgumentList){0})

/* `%name`, then `: type` and `{attributes}` where allowed, then any `loc(...)`. */
NamedArgument parse_argument(Parser *parser, bool with_type, bool with_attributes);
/* Reads `{ ... }` and appends it to the state's regions. */
Region *parse_region(Parser *parser, OperationState *state, NamedArgumentList arguments);
Block *parse_successor(Parser *parser);
/* `^name` or `^name(%a, %b : types)`. */
Block *parse_successor_with_operands(Parser *parser, ValueList *operands);
/* Each sorts the entries into the state's properties and other attributes. */
void parse_optional_attributes(Parser *parser, OperationState *state);
void parse_optional_attributes_with_keyword(Parser *parser, OperationState *state);
