/* The `{-# ... #-}` section of a file. */
#include "core/ir/syntax/parse_builtin.h"

static Token parse_key(Parser *parser, const char *what, bool may_be_quoted) {
    if (!peek(parser, TOKEN_WORD) && !(may_be_quoted && peek(parser, TOKEN_STRING)))
        parser_error(parser, "expected identifier key %s", what);
    Token key = advance(parser);
    expect(parser, ':');
    if (key.kind == TOKEN_STRING) key.text = token_string_value(parser->context, key);
    return key;
}

/* A blob starts with its alignment, in four bytes. */
static const Attribute *parse_blob(Parser *parser, Text key) {
    Text bytes;
    uint32_t alignment;
    if (!token_hex_bytes(parser, parser->token, &bytes))
        parser_error(parser, "expected hex string blob for key '%.*s'", TEXT_ARGUMENTS(key));
    if (bytes.length < sizeof alignment)
        parser_error(parser, "expected hex string blob for key '%.*s' to encode alignment in first 4 bytes",
                     TEXT_ARGUMENTS(key));
    memcpy(&alignment, bytes.data, sizeof alignment);
    if (alignment & (alignment - 1))
        parser_error(parser,
                     "expected hex string blob for key '%.*s' to encode alignment in first 4 bytes, but got "
                     "non-power-of-2 value: %u",
                     TEXT_ARGUMENTS(key), alignment);
    advance(parser);
    return attribute_get(parser->context,
                         &(Attribute){ATTRIBUTE_DENSE_ARRAY, .text = bytes,
                                      .held_type = type_integer(parser->context, 8), .count = bytes.length});
}

static void parse_dialect_resource(Parser *parser, UNUSED Text group) {
    Context *context = parser->context;
    Text key = parse_key(parser, "for 'resource' entry", true).text;
    map_put(&context->arena, &uniquer_of(context)->blobs, attribute_string_of(context, key), parse_blob(parser, key));
}

static void parse_external_resource(Parser *parser, Text group) {
    Context *context = parser->context;
    ExternalResource resource = {group, parse_key(parser, "for 'external_resources' entry", true).text};
    if (text_starts_with(parser->token.text, "\"0x"))
        resource.value = parse_blob(parser, resource.key);
    else if (peek(parser, TOKEN_STRING))
        resource.value = attribute_string_of(context, token_string_value(context, advance(parser)));
    else if (peek_word(parser, "true") || peek_word(parser, "false"))
        resource.value = parse_attribute(parser);
    else
        parser_error(parser, "expected string value for key '%.*s'", TEXT_ARGUMENTS(resource.key));
    Uniquer *uniquer = uniquer_of(context);
    list_push(&context->arena, &uniquer->external_resources, resource);
}

static void parse_section(Parser *parser) {
    Location location = parser_location(parser);
    Text section = parse_key(parser, "in file metadata dictionary", false).text;
    bool is_external = text_is(section, "external_resources");
    if (!is_external && !text_is(section, "dialect_resources"))
        parser_error_at(parser, location, "unknown key '%.*s' in file metadata dictionary", TEXT_ARGUMENTS(section));
    expect(parser, '{');
    FOR_EACH_LISTED (parser, '}', "or ',' after resources") {
        location = parser_location(parser);
        Text group = parse_key(parser, "for 'resource' entry", false).text;
        expect(parser, '{');
        if (!is_external && !text_is(group, "builtin"))
            parser_error_at(parser, location, "dialect '%.*s' is unknown, or has no resources", TEXT_ARGUMENTS(group));
        FOR_EACH_LISTED (parser, '}', "or ',' after a resource")
            (is_external ? parse_external_resource : parse_dialect_resource)(parser, group);
    }
}

void parse_file_metadata(Parser *parser) {
    advance(parser);
    FOR_EACH_LISTED (parser, TOKEN_METADATA_END, "or ',' in file metadata") parse_section(parser);
}
