/* The custom forms. Nearly all are `operands {attributes} : types to results regions`. */
#include "core/dialects/graphblas/hooks.h"
#include "core/ir/attributes.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

/* Ops whose result type is not written. */
static const Type *implied_result(Context *context, Opcode code, const Type *operand) {
    switch (code) {
    case GRAPHBLAS_SIZE:
    case GRAPHBLAS_NUM_ROWS:
    case GRAPHBLAS_NUM_COLS:
    case GRAPHBLAS_NUM_VALS: return type_index(context);
    case GRAPHBLAS_EQUAL: return type_boolean(context);
    case GRAPHBLAS_DUP: return operand;
    default: return NULL;
    }
}

static const OperationDefinition *definition_of(const Parser *parser) { return parser->custom_operation; }

/* A comma may end the list, where an optional type could have stood. */
static TypeList parse_operand_types(Parser *parser) {
    TypeList types = {0};
    do list_push(&parser->context->arena, &types, parse_type(parser));
    while (accept_token(parser, ',') && peek_type(parser));
    return types;
}

static void parse_regions(Parser *parser, OperationState *state) {
    if (definition_of(parser)->regions != ANY_NUMBER || !peek(parser, '{')) return;
    do parse_region(parser, state, NO_ARGUMENTS);
    while (accept_token(parser, ','));
}

static void parse_signature(Parser *parser, OperationState *state, bool grouped) {
    const OperationDefinition *definition = definition_of(parser);
    ReferenceList operands = {0};
    if (definition->operands) parse_references(parser, &operands);
    parse_optional_attributes(parser, state);
    if (operands.count == 0) {
        if (definition->results) parser_error(parser, "expected SSA operand");
        return;
    }
    expect(parser, ':');
    if (grouped) expect(parser, '(');
    TypeList types = parse_operand_types(parser);
    if (grouped) expect(parser, ')');
    resolve_references(parser, operands, types, &state->operands);

    const Type *implied = implied_result(parser->context, definition->code, types.items[0]);
    if (implied) {
        list_push(&parser->context->arena, &state->results, implied);
    } else if (definition->results) {
        expect_word(parser, "to");
        parse_types(parser, &state->results);
    }
    parse_regions(parser, state);
}

void graphblas_parse_plain(Parser *parser, OperationState *state) { parse_signature(parser, state, false); }
void graphblas_parse_grouped(Parser *parser, OperationState *state) { parse_signature(parser, state, true); }

static void print_regions(Printer *printer, const Operation *op) {
    for (uint32_t index = 0; index < op->region_count; index++) {
        print_string(printer, index ? ", " : " ");
        print_region(printer, region_of(op, index), REGION_WHOLE);
    }
}

static void print_signature(Printer *printer, const Operation *op, bool grouped, unsigned elided) {
    if (op->operand_count) print_character(printer, ' ');
    print_operands(printer, op, all_operands(op));
    print_optional_attributes(printer, op, elided);
    if (op->operand_count == 0) return;
    print_string(printer, grouped ? " : (" : " : ");
    print_operand_types(printer, op, all_operands(op));
    if (grouped) print_character(printer, ')');
    if (op->result_count && !implied_result(printer->context, op->code, operand_type(op, 0))) {
        print_string(printer, " to ");
        print_types_of_results(printer, op);
    }
    print_regions(printer, op);
}

void graphblas_print_plain(Printer *printer, const Operation *op) { print_signature(printer, op, false, 0); }
void graphblas_print_grouped(Printer *printer, const Operation *op) { print_signature(printer, op, true, 0); }

/* graphblas.yield KIND %value : type */

void graphblas_parse_yield(Parser *parser, OperationState *state) {
    size_t kind = parse_choice(parser, yield_kind_names, "kind");
    state->properties[0] = attribute_i64(parser->context, (int64_t)kind);
    parse_signature(parser, state, false);
}

void graphblas_print_yield(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_string(printer, yield_kind_names[attribute_int64(property_of(op, 0))]);
    print_signature(printer, op, false, 1);
}

/* graphblas.update %input -> %output(%mask) : INPUT -> OUTPUT(MASK) */

void graphblas_parse_update(Parser *parser, OperationState *state) {
    Reference operands[3];
    const Type *types[3];
    operands[0] = parse_reference(parser);
    expect(parser, TOKEN_ARROW);
    operands[1] = parse_reference(parser);
    bool masked = accept_token(parser, '(');
    if (masked) {
        operands[2] = parse_reference(parser);
        expect(parser, ')');
    }
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    types[0] = parse_type(parser);
    expect(parser, TOKEN_ARROW);
    types[1] = parse_type(parser);
    if (masked) {
        expect_in(parser, '(', "before the type of the mask");
        types[2] = parse_type(parser);
        expect(parser, ')');
    }
    uint32_t count = masked ? 3 : 2;
    resolve_references(parser, (ReferenceList){operands, count}, (TypeList){types, count}, &state->operands);
    parse_regions(parser, state);
}

typedef void OperandPrinter(Printer *printer, const Operation *op, Range range);

static void print_update_parts(Printer *printer, const Operation *op, OperandPrinter *print) {
    print(printer, op, (Range){0, 1});
    print_string(printer, " -> ");
    print(printer, op, (Range){1, 1});
    if (op->operand_count < 3) return;
    print_character(printer, '(');
    print(printer, op, (Range){2, 1});
    print_character(printer, ')');
}

void graphblas_print_update(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_update_parts(printer, op, print_operands);
    print_optional_attributes(printer, op, 0);
    print_string(printer, " : ");
    print_update_parts(printer, op, print_operand_types);
    print_regions(printer, op);
}

/* graphblas.from_coo %indices, %values[%rows, %columns] : INDICES, VALUES to OUTPUT */

void graphblas_parse_from_coo(Parser *parser, OperationState *state) {
    ReferenceList arrays = {0}, sizes = {0};
    parse_references(parser, &arrays);
    if (arrays.count != 2) parser_error(parser, "expected the indices and the values");
    expect(parser, '[');
    parse_references(parser, &sizes);
    expect(parser, ']');
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    resolve_references(parser, arrays, parse_operand_types(parser), &state->operands);
    resolve_references_as(parser, sizes, type_index(parser->context), &state->operands);
    expect_word(parser, "to");
    parse_types(parser, &state->results);
}

void graphblas_print_from_coo(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_operands(printer, op, (Range){0, 2});
    print_character(printer, '[');
    print_operands(printer, op, (Range){2, op->operand_count - 2});
    print_character(printer, ']');
    print_optional_attributes(printer, op, 0);
    print_string(printer, " : ");
    print_operand_types(printer, op, (Range){0, 2});
    print_string(printer, " to ");
    print_types_of_results(printer, op);
}
