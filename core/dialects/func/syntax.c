#include "core/dialects/func/syntax.h"

#include "core/dialects/func/func.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

/* The inputs or the results of a signature. A missing dictionary is NULL. */
typedef struct SignatureSide {
    TypeList types;
    AttributeList dictionaries;
} SignatureSide;

static void add_to_side(Parser *parser, SignatureSide *side, const Type *type, const Attribute *dictionary) {
    list_push(&parser->context->arena, &side->types, type);
    list_push(&parser->context->arena, &side->dictionaries, dictionary);
}

static void parse_type_with_attributes(Parser *parser, SignatureSide *side) {
    const Type *type = parse_type(parser);
    add_to_side(parser, side, type, peek(parser, '{') ? parse_dictionary(parser) : NULL);
}

/* Either every input has a name or none has. */
static NamedArgumentList parse_inputs(Parser *parser, SignatureSide *inputs) {
    NamedArgumentList arguments = {0};
    expect(parser, '(');
    if (accept_token(parser, ')')) return arguments;
    do {
        if (peek(parser, TOKEN_VALUE)) {
            if (arguments.count != inputs->types.count)
                parser_custom_error(parser, parser_location(parser), "expected type instead of SSA identifier");
            NamedArgument argument = parse_argument(parser, true, true);
            list_push(&parser->context->arena, &arguments, argument);
            add_to_side(parser, inputs, argument.type, argument.attributes);
        } else {
            if (arguments.count) parser_custom_error(parser, parser_location(parser), "expected SSA identifier");
            parse_type_with_attributes(parser, inputs);
            parse_optional_location(parser, ARENA_NEW(&parser->context->arena, Location));
        }
    } while (accept_token(parser, ','));
    expect(parser, ')');
    return arguments;
}

static void parse_results(Parser *parser, SignatureSide *results) {
    if (!accept_token(parser, '(')) {
        add_to_side(parser, results, parse_type(parser), NULL);
    } else if (!accept_token(parser, ')')) {
        do parse_type_with_attributes(parser, results);
        while (accept_token(parser, ','));
        expect(parser, ')');
    }
}

/* The array of a side's dictionaries; NULL when all are empty. */
static const Attribute *side_attributes(Context *context, SignatureSide side) {
    size_t entries = 0;
    for (uint32_t index = 0; index < side.dictionaries.count; index++)
        entries += dictionary_count(side.dictionaries.items[index]);
    if (entries == 0) return NULL;
    for (uint32_t index = 0; index < side.dictionaries.count; index++)
        if (!side.dictionaries.items[index])
            side.dictionaries.items[index] = attribute_dictionary(context, (AttributeList){0});
    return attribute_array(context, side.dictionaries);
}

static void set_signature(Context *context, OperationState *state, SignatureSide inputs, SignatureSide results) {
    state->properties[FUNCTION_TYPE] = attribute_type(context, type_function(context, inputs.types, results.types));
    const Attribute *of_inputs = side_attributes(context, inputs), *of_results = side_attributes(context, results);
    if (of_inputs) state->properties[FUNCTION_ARGUMENT_ATTRIBUTES] = of_inputs;
    if (of_results) state->properties[FUNCTION_RESULT_ATTRIBUTES] = of_results;
}

/* The dictionary may not repeat what the signature says. */
static void parse_function_attributes(Parser *parser, OperationState *state) {
    static const char *const inferred[] = {
        [FUNCTION_NAME] = "sym_name", [FUNCTION_TYPE] = "function_type", [FUNCTION_VISIBILITY] = "sym_visibility"};
    Location location = parser_location(parser);
    parse_optional_attributes_with_keyword(parser, state);
    for (size_t index = 0; index < COUNT_OF(inferred); index++)
        if (state->properties[index])
            parser_custom_error(parser, location,
                                "'%s' is an inferred attribute and should not be specified in the explicit attribute "
                                "dictionary",
                                inferred[index]);
}

void parse_function(Parser *parser, OperationState *state) {
    const Attribute *visibility = NULL;
    if (peek_word(parser, "public") || peek_word(parser, "private") || peek_word(parser, "nested"))
        visibility = attribute_string_of(parser->context, advance(parser).text);
    const Attribute *name = parse_symbol_name(parser);
    SignatureSide inputs = {0}, results = {0};
    NamedArgumentList arguments = parse_inputs(parser, &inputs);
    if (accept_token(parser, TOKEN_ARROW)) parse_results(parser, &results);
    parse_function_attributes(parser, state);
    state->properties[FUNCTION_NAME] = name;
    state->properties[FUNCTION_VISIBILITY] = visibility;
    set_signature(parser->context, state, inputs, results);

    Location body = parser_location(parser);
    if (peek(parser, '{') && !parse_region(parser, state, arguments)->first)
        parser_custom_error(parser, body, "expected non-empty function body");
}

/* NULL in place of an empty one. */
static const Attribute *dictionary_at(const Attribute *array, size_t index) {
    return array && dictionary_count(array->items.items[index]) ? array->items.items[index] : NULL;
}

static void print_side(Printer *printer, TypeList types, const Attribute *dictionaries, const Block *entry) {
    print_character(printer, '(');
    for (uint32_t index = 0; index < types.count; index++) {
        const Attribute *dictionary = dictionary_at(dictionaries, index);
        if (index) print_string(printer, ", ");
        if (entry) {
            print_argument(printer, argument_of(entry, index), dictionary);
            continue;
        }
        print_type(printer, types.items[index]);
        if (!dictionary) continue;
        print_character(printer, ' ');
        print_attribute(printer, dictionary);
    }
    print_character(printer, ')');
}

void print_function(Printer *printer, const Operation *op) {
    const Attribute *visibility = property_of(op, FUNCTION_VISIBILITY);
    const Attribute *result_attributes = property_of(op, FUNCTION_RESULT_ATTRIBUTES);
    const Type *type = function_type(op);
    print_character(printer, ' ');
    if (visibility) {
        print_text(printer, visibility->text);
        print_character(printer, ' ');
    }
    print_symbol_name(printer, function_name(op));
    print_side(printer, type->inputs, property_of(op, FUNCTION_ARGUMENT_ATTRIBUTES), function_entry(op));
    if (type->results.count) {
        print_string(printer, " -> ");
        if (type->results.count == 1 && !dictionary_at(result_attributes, 0))
            print_result_types(printer, type->results);
        else
            print_side(printer, type->results, result_attributes, NULL);
    }
    print_optional_attributes_with_keyword(printer, op, ~(1U << FUNCTION_NO_INLINE));
    if (!function_entry(op)) return;
    print_character(printer, ' ');
    print_region(printer, region_of(op, 0), REGION_TERMINATORS);
}
