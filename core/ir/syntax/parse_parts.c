/* The parts of an op that custom forms share: operands, arguments, successors and attributes. */
#include "core/ir/attributes.h"
#include "core/ir/schema.h"
#include "core/ir/syntax/line_cache.h"
#include "core/numbers/decimal.h"

uint32_t parse_result_number(Parser *parser) {
    uint64_t number;
    if (!decimal_parse(text_drop(parser->token.text, 1), UINT32_MAX, &number))
        parser_error(parser, "invalid SSA value result number");
    advance(parser);
    return (uint32_t)number;
}

void parse_references(Parser *parser, ReferenceList *references) {
    if (!peek(parser, TOKEN_VALUE)) return;
    do list_push(&parser->context->arena, references, parse_reference(parser));
    while (accept_token(parser, ','));
}

Value *resolve_reference(Parser *parser, Reference reference, const Type *type) {
    Value *value = scope_use_value(parser, hashed_name(reference.name), reference.number, type);
    line_cache_note_operand(parser->line_cache, reference, value);
    return value;
}

void resolve_references(Parser *parser, ReferenceList references, TypeList types, ValueList *values) {
    if (references.count != types.count)
        parser_custom_error(
            parser, parser_location_of(parser, references.count ? references.items[0].name.data : parser->previous_end),
            "number of operands and types do not match: got %u operands and %u types", references.count, types.count);
    for (uint32_t index = 0; index < references.count; index++)
        list_push(&parser->context->arena, values,
                  resolve_reference(parser, references.items[index], types.items[index]));
}

void resolve_references_as(Parser *parser, ReferenceList references, const Type *type, ValueList *values) {
    for (uint32_t index = 0; index < references.count; index++)
        list_push(&parser->context->arena, values, resolve_reference(parser, references.items[index], type));
}

NamedArgument parse_argument(Parser *parser, bool with_type, bool with_attributes) {
    NamedArgument argument = {{expect(parser, TOKEN_VALUE).text}};
    if (peek(parser, TOKEN_HASH)) parser_error(parser, "result number not allowed in argument list");
    if (with_type) {
        expect(parser, ':');
        argument.type = parse_type(parser);
    }
    if (with_attributes && peek(parser, '{')) argument.attributes = parse_dictionary(parser);
    if (peek_word(parser, "loc")) { /* read again once the argument exists */
        argument.location_text = parser->token.text.data;
        parse_optional_location(parser, ARENA_NEW(&parser->context->arena, Location));
    }
    return argument;
}

Block *parse_successor(Parser *parser) { return scope_use_block(parser, expect(parser, TOKEN_BLOCK).text); }

Block *parse_successor_with_operands(Parser *parser, ValueList *operands) {
    Block *block = parse_successor(parser);
    if (!accept_token(parser, '(')) return block;
    ReferenceList references = {0};
    TypeList types = {0};
    parse_references(parser, &references);
    expect(parser, ':');
    parse_types(parser, &types);
    resolve_references(parser, references, types, operands);
    expect(parser, ')');
    list_release(&parser->context->arena, &references);
    list_release(&parser->context->arena, &types);
    return block;
}

void parse_optional_attributes(Parser *parser, OperationState *state) {
    if (!peek(parser, '{')) return;
    Context *context = parser->context;
    const Attribute *dictionary = parse_dictionary(parser);
    const OperationDefinition *definition =
        state->definition ? state->definition : schema_of(context, state->code)->definition;
    AttributeList others = {0};
    if (state->attributes) others = (AttributeList){state->attributes->items.items, state->attributes->items.count};
    for (size_t index = 0; index < dictionary_count(dictionary); index++) {
        Text name = dictionary_name(dictionary, index);
        int property = definition_find_property(definition, name);
        if (property < 0 && dictionary_find(state->attributes, name))
            parser_error_at(parser, state->location, "attribute '%.*s' occurs more than once in the attribute list",
                            TEXT_ARGUMENTS(name));
        if (property >= 0) {
            state->properties[property] = dictionary_value(dictionary, index);
            continue;
        }
        list_push(&context->arena, &others, dictionary->items.items[2 * index]);
        list_push(&context->arena, &others, dictionary_value(dictionary, index));
    }
    state->attributes = others.count ? attribute_dictionary(context, others) : NULL;
    list_release(&context->arena, &others);
}

void parse_optional_attributes_with_keyword(Parser *parser, OperationState *state) {
    if (!accept_word(parser, "attributes")) return;
    if (!peek(parser, '{')) parser_missing(parser, "expected '{' in attribute dictionary");
    parse_optional_attributes(parser, state);
}
