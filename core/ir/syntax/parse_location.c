#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"

static const Attribute *parse_location(Parser *parser);

static int64_t parse_position(Parser *parser, const char *what) {
    int64_t number;
    if (!peek(parser, TOKEN_INTEGER) || !token_int64(parser, parser->token.text, &number) || number > UINT32_MAX)
        parser_missing(parser, "expected integer %s number in FileLineColRange", what);
    advance(parser);
    return number;
}

/* After `"file":` comes `line`, `line:column`, `line:column to :column` or `line:column to line:column`. */
static const Attribute *parse_file_position(Parser *parser, Text file) {
    int64_t numbers[4] = {parse_position(parser, "line")};
    if (accept_token(parser, ':'))
        numbers[1] = parse_position(parser, "column");
    else
        return attribute_file_location(parser->context, file, numbers, 2);
    if (!accept_word(parser, "to")) return attribute_file_location(parser->context, file, numbers, 2);
    numbers[2] = peek(parser, TOKEN_INTEGER) ? parse_position(parser, "line") : numbers[0];
    if (!accept_token(parser, ':'))
        parser_missing(parser, "expected either integer or `:` post `to` in FileLineColRange");
    numbers[3] = parse_position(parser, "column");
    return attribute_file_location(parser->context, file, numbers, 4);
}

static const Attribute *parse_name_or_file(Parser *parser) {
    Context *context = parser->context;
    Text name = token_string_value(context, advance(parser));
    if (accept_token(parser, ':')) return parse_file_position(parser, name);
    const Attribute *child = location_attribute(context, UNKNOWN_LOCATION);
    if (accept_token(parser, '(')) {
        child = parse_location(parser);
        expect_in(parser, ')', "after child location of NameLoc");
    }
    return attribute_get(
        context, &(Attribute){ATTRIBUTE_NAME_LOCATION, .items = ATTRIBUTES(attribute_string_of(context, name), child)});
}

static const Attribute *parse_call_site(Parser *parser) {
    expect_in(parser, '(', "in callsite location");
    const Attribute *callee = parse_location(parser);
    if (!accept_word(parser, "at")) parser_missing(parser, "expected 'at' in callsite location");
    const Attribute *caller = parse_location(parser);
    expect_in(parser, ')', "in callsite location");
    return attribute_get(parser->context,
                         &(Attribute){ATTRIBUTE_CALL_SITE_LOCATION, .items = ATTRIBUTES(callee, caller)});
}

static const Attribute *parse_fused(Parser *parser) {
    const Attribute *metadata = NULL;
    if (accept_token(parser, '<')) {
        metadata = parse_attribute(parser);
        expect_in(parser, '>', "after fused location metadata");
    }
    AttributeList parts = {0};
    expect_in(parser, '[', "in fused location");
    FOR_EACH_LISTED (parser, ']', "in fused location")
        list_push(&parser->context->arena, &parts, parse_location(parser));
    const Attribute *fused = attribute_fused_location(parser->context, parts, metadata);
    list_release(&parser->context->arena, &parts);
    return fused;
}

static const Attribute *parse_location(Parser *parser) {
    const Attribute *location;
    parser_enter_compound(parser);
    if (peek(parser, TOKEN_HASH))
        location = parse_named_attribute(parser, NULL);
    else if (peek(parser, TOKEN_STRING))
        location = parse_name_or_file(parser);
    else if (accept_word(parser, "callsite"))
        location = parse_call_site(parser);
    else if (accept_word(parser, "fused"))
        location = parse_fused(parser);
    else if (accept_word(parser, "unknown"))
        location = location_attribute(parser->context, UNKNOWN_LOCATION);
    else
        parser_missing(parser, "expected location instance");
    if (!attribute_is_location(location))
        parser_error(parser, "expected location attribute, but got %s", attribute_string(parser->context, location));
    parser_leave(parser);
    return location;
}

const Attribute *parse_location_attribute(Parser *parser, UNUSED const Type *type) {
    advance(parser);
    expect_in(parser, '(', "in inline location");
    const Attribute *location = parse_location(parser);
    expect_in(parser, ')', "in inline location");
    return location;
}

void parse_optional_location(Parser *parser, Location *location) {
    if (!accept_word(parser, "loc")) return;
    expect_in(parser, '(', "in location");
    Text name = parser->token.text;
    if (peek(parser, TOKEN_HASH) && !memchr(name.data, '.', name.length) && !find_alias(parser, name)) {
        ParsedAliases *aliases = parsed_aliases(parser);
        list_push(&parser->context->arena, &aliases->deferred, (DeferredLocation){location, advance(parser).text});
    } else {
        *location = location_from_attribute(parse_location(parser));
    }
    expect_in(parser, ')', "in location");
}

void parse_finish_aliases(Parser *parser) {
    for (uint32_t index = 0; parser->aliases && index < parser->aliases->deferred.count; index++) {
        DeferredLocation use = parser->aliases->deferred.items[index];
        const Attribute *location = find_alias(parser, use.alias);
        Location place = parser_location_of(parser, use.alias.data);
        if (!location) parser_error_at(parser, place, "operation location alias was never defined");
        if (!attribute_is_location(location))
            parser_error_at(parser, place, "expected location, but found '%s'",
                            attribute_string(parser->context, location));
        *use.location = location_from_attribute(location);
    }
    uniquer_of(parser->context)->blamed = UNKNOWN_LOCATION;
}
