#include "core/dialects/shape/hooks.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

void shape_parse_constant(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    NumberList extents = {0};
    parse_optional_attributes(parser, state);
    expect(parser, '[');
    if (!peek(parser, ']')) {
        do {
            list_push(&context->arena, &extents, parse_int64(parser));
            if (accept_token(parser, ':')) parse_type(parser); /* each is an integer attribute, so it may have one */
        } while (accept_token(parser, ','));
    }
    expect(parser, ']');
    state->properties[0] = extents_attribute(context, extents);
    /* In 2020 it had no type. */
    if (!peek(parser, ':')) context_note_older_spelling(context);
    list_push(&context->arena, &state->results, accept_token(parser, ':') ? parse_type(parser) : type_shape(context));
}

void shape_print_constant(Printer *printer, const Operation *op) {
    const Attribute *extents = property_of(op, 0);
    print_character(printer, ' ');
    print_optional_attributes(printer, op, 1);
    print_character(printer, '[');
    for (int64_t index = 0; index < type_element_count(extents->type); index++) {
        if (index) print_string(printer, ", ");
        print_int64(printer, attribute_lane_int64(extents, (size_t)index));
    }
    print_string(printer, "] : ");
    print_type(printer, result_type(op, 0));
}

void shape_parse_reduce(Parser *parser, OperationState *state) {
    ReferenceList references = {0};
    expect(parser, '(');
    list_push(&parser->context->arena, &references, parse_reference(parser));
    if (accept_token(parser, ',')) parse_references(parser, &references);
    expect(parser, ')');
    expect(parser, ':');
    resolve_references_as(parser, (ReferenceList){references.items, 1}, parse_type(parser), &state->operands);
    if (accept_token(parser, TOKEN_ARROW)) parse_result_types(parser, &state->results);
    resolve_references(parser, (ReferenceList){references.items + 1, references.count - 1}, state->results,
                       &state->operands);
    parse_region(parser, state, NO_ARGUMENTS);
    parse_optional_attributes(parser, state);
}

void shape_print_reduce(Printer *printer, const Operation *op) {
    print_character(printer, '(');
    print_value(printer, operand_of(op, 0));
    print_string(printer, ", ");
    print_operands(printer, op, operand_group(op, 1));
    print_string(printer, ") : ");
    print_type(printer, operand_type(op, 0));
    if (op->result_count) {
        print_string(printer, " -> ");
        print_result_types(printer, result_types(printer->context, op));
    }
    print_character(printer, ' ');
    print_region(printer, region_of(op, 0), REGION_WHOLE);
    print_optional_attributes(printer, op, 0);
}

void shape_parse_assuming(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    const Type *witness = type_extension(context, &witness_type, (AttributeList){0});
    list_push(&context->arena, &state->operands, resolve_reference(parser, parse_reference(parser), witness));
    if (accept_token(parser, TOKEN_ARROW)) parse_result_types(parser, &state->results);
    region_ensure_terminator(context, parse_region(parser, state, NO_ARGUMENTS), SHAPE_ASSUMING_YIELD, state->location);
    parse_optional_attributes(parser, state);
}

void shape_print_assuming(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    if (op->result_count) {
        print_string(printer, " -> (");
        print_types_of_results(printer, op);
        print_character(printer, ')');
    }
    print_character(printer, ' ');
    print_region(printer, region_of(op, 0), op->result_count ? REGION_TERMINATORS : 0);
    print_optional_attributes(printer, op, 0);
}

const char *shape_name_size(Context *context, const Operation *op, uint32_t index UNUSED) {
    return arena_format(&context->arena, "c%lld", (long long)attribute_int64(property_of(op, 0)));
}
