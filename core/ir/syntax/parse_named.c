/* What starts with `#` or `!`: aliases, their definitions, and the types and attributes of dialects. */
#include "core/ir/schema.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/upstream.h"

typedef struct Definition {
    Text name;
    const void *value;
} Definition;

static bool definition_matches(const void *item, const void *key) {
    return text_equal(((const Definition *)item)->name, *(const Text *)key);
}

const void *find_alias(Parser *parser, Text name) {
    if (!parser->aliases) return NULL;
    const Definition *found = table_find(&parser->aliases->definitions, hash_text(0, name), definition_matches, &name);
    return found ? found->value : NULL;
}

bool parse_optional_definition(Parser *parser) {
    if (peek(parser, TOKEN_METADATA_BEGIN)) {
        parse_file_metadata(parser);
        return true;
    }
    bool is_type = peek(parser, TOKEN_BANG);
    if (!is_type && !peek(parser, TOKEN_HASH)) return false;
    const char *noun = is_type ? "type" : "attribute";
    Definition definition = {parser->token.text};
    Text name = definition.name;
    if (find_alias(parser, name))
        parser_error(parser, "redefinition of %s alias id '%.*s'", noun, TEXT_ARGUMENTS(text_drop(name, 1)));
    if (memchr(name.data, '.', name.length))
        parser_error(parser, "%s names with a '.' are reserved for dialect-defined names", noun);
    advance(parser);
    expect_in(parser, '=', is_type ? "in type alias definition" : "in attribute alias definition");
    if (is_type) {
        if (accept_word(parser, "type")) context_note_older_spelling(parser->context); /* as written until 2022 */
        definition.value = parse_type(parser);
    } else {
        definition.value = peek_word(parser, "loc") ? parse_location_attribute(parser, NULL) : parse_attribute(parser);
    }
    Arena *arena = &parser->context->arena;
    table_insert(arena, &parsed_aliases(parser)->definitions, hash_text(0, name),
                 arena_copy(arena, &definition, sizeof definition));
    return true;
}

/* The end of the `<...>` at `start`, in which brackets balance and strings and arrows are passed over. */
static const char *skip_body(Parser *parser, const char *start) {
    static const char openers[] = "<[({", closers[] = ">])}";
    Context *context = parser->context;
    LIST_OF(char) open = {0};
    const char *cursor = start, *end = source_end(parser);
    do {
        context_step(context);
        char character = cursor < end ? *cursor++ : '\0';
        const char *closer = strchr(closers, character);
        if (character == '"') {
            cursor += lex_token(context, cursor - 1).text.length - 1;
        } else if (character == '-' && cursor < end && *cursor == '>') {
            cursor++;
        } else if (closer) { /* or the end of the text */
            char opener = list_pop(&open);
            if (opener != openers[closer - closers])
                parser_error_at(parser, parser_location_of(parser, start),
                                "unbalanced '%c' character in pretty dialect name", opener);
        } else if (strchr(openers, character)) {
            list_push(&context->arena, &open, character);
        }
    } while (open.count);
    list_release(&context->arena, &open);
    return cursor;
}

/* One of `alias`, `extension` and `dialect` is set. */
typedef struct Named {
    const void *alias;
    const ExtensionDefinition *extension;
    AttributeList parameters;
    Text dialect, body;
} Named;

static const Dialect *find_dialect(Context *context, Text name) {
    if (!text_is(name, "spv")) return registry_find_dialect(context->registry, name);
    context_note_older_spelling(context); /* until 2022 */
    return registry_find_dialect(context->registry, TEXT("spirv"));
}

static const ExtensionDefinition *find_extension(const Dialect *dialect, bool is_type, Text mnemonic) {
    const ExtensionDefinition *const *extensions = is_type ? dialect->types : dialect->attributes;
    size_t prefix = strlen(dialect->name) + 1;
    for (; extensions && *extensions; extensions++)
        if (text_is(mnemonic, (*extensions)->name + prefix)) return *extensions;
    return NULL;
}

static bool is_namespace(Text name) {
    if (name.length == 0 || memchr(name.data, '-', name.length)) return false;
    return name.data[0] >= 'A'; /* a letter or `_`, not a digit or `$` */
}

/* For a type or attribute that `dialect` does not define. */
static void check_passes_through(Parser *parser, Location location, const Dialect *dialect, bool is_type,
                                 Text mnemonic) {
    const char *noun = is_type ? "type" : "attribute";
    const char *const *others = is_type ? dialect->other_types : dialect->other_attributes;
    if (!others && !(is_type ? dialect->types : dialect->attributes))
        parser_error_at(parser, location, "dialect '%s' provides no %s parsing hook", dialect->name, noun);
    for (; others && *others; others++)
        if ((**others == '*' && is_namespace(mnemonic)) || text_is(mnemonic, *others)) return;
    parser_error_at(parser, location, "unknown %s `%.*s` in dialect `%s`", noun, TEXT_ARGUMENTS(mnemonic),
                    dialect->name);
}

static Named parse_named(Parser *parser) {
    Context *context = parser->context;
    Token token = parser->token;
    bool is_type = token.kind == TOKEN_BANG;
    const char *end = token.text.data + token.text.length, *noun = is_type ? "type" : "attribute";
    bool has_body = end < source_end(parser) && *end == '<';
    Text mnemonic = text_drop(token.text, 1), dialect_name = text_split(&mnemonic, '.');
    bool has_dot = dialect_name.length + 1 < token.text.length;
    Location location = parser_location(parser);
    if (!has_dot && !has_body) {
        const void *alias = find_alias(parser, advance(parser).text);
        if (!alias) parser_error_at(parser, location, "undefined symbol alias id '%.*s'", TEXT_ARGUMENTS(dialect_name));
        return (Named){alias};
    }

    const Dialect *dialect = find_dialect(context, dialect_name);
    if (dialect && !has_dot) mnemonic = lex_token(context, end + 1).text;
    Named named = {.extension = dialect ? find_extension(dialect, is_type, mnemonic) : NULL};
    if (named.extension) {
        parser_seek(parser, mnemonic.data + mnemonic.length);
        if (named.extension->parse) named.parameters = named.extension->parse(parser);
        if (!has_dot) expect(parser, '>');
        return named;
    }
    const char *body_end = has_body ? skip_body(parser, end) : end;
    if (dialect) check_passes_through(parser, location, dialect, is_type, mnemonic);
    if (!is_namespace(dialect_name))
        parser_error_at(parser, location, "invalid dialect namespace '%.*s'", TEXT_ARGUMENTS(dialect_name));
    const char *upstream = upstream_find(UPSTREAM_DIALECTS, dialect ? text_from(dialect->name) : dialect_name);
    Gap gap = {GAP_UNKNOWN_DIALECT, "", .is_fatal = !dialect && !context->allow_unregistered};
    if (upstream) gap = (Gap){is_type ? GAP_TYPE : GAP_ATTRIBUTE, upstream, gap.is_fatal};
    const char *advice = upstream || gap.is_fatal ? context_note_gap(context, gap) : "";
    if (gap.is_fatal)
        parser_error_at(
            parser, location,
            "%s `%.*s` is of an unregistered dialect; with --allow-unregistered-dialect it would pass through%s", noun,
            TEXT_ARGUMENTS(token.text), advice);
    named.dialect = dialect_name;
    named.body = text_between(dialect_name.data + dialect_name.length + 1, has_dot ? body_end : body_end - 1);
    parser_seek(parser, body_end);
    return named;
}

const Type *parse_named_type(Parser *parser) {
    Named named = parse_named(parser);
    if (named.alias) return named.alias;
    if (named.extension) return type_extension(parser->context, named.extension, named.parameters);
    return type_get(parser->context, &(Type){TYPE_OPAQUE, .dialect = named.dialect, .body = named.body});
}

const Attribute *parse_named_attribute(Parser *parser, const Type *type) {
    Context *context = parser->context;
    Named named = parse_named(parser);
    if (named.alias) return named.alias;
    if (!type && accept_token(parser, ':')) type = parse_type(parser);
    if (named.extension) return attribute_extension(context, named.extension, named.parameters);
    if (type && type->kind == TYPE_NONE) type = NULL;
    return attribute_get(context, &(Attribute){ATTRIBUTE_OPAQUE, type, .text = named.body,
                                               .items = ATTRIBUTES(attribute_string_of(context, named.dialect))});
}
