#include "core/dialects/scf/syntax.h"

#include "core/dialects/scf/scf.h"
#include "core/ir/syntax/printer.h"

static void parse_optional_results(Parser *parser, OperationState *state) {
    if (accept_token(parser, TOKEN_ARROW)) parse_result_types(parser, &state->results);
}

static void parse_body(Parser *parser, OperationState *state, NamedArgumentList arguments, Opcode terminator) {
    region_ensure_terminator(parser->context, parse_region(parser, state, arguments), terminator, state->location);
}

static void add_operand(Parser *parser, OperationState *state, Reference reference, const Type *type) {
    list_push(&parser->context->arena, &state->operands, resolve_reference(parser, reference, type));
}

/* `(%argument = %initial, ...)` */
static void parse_assignments(Parser *parser, NamedArgumentList *arguments, ReferenceList *initial) {
    expect(parser, '(');
    if (accept_token(parser, ')')) return;
    do {
        list_push(&parser->context->arena, arguments, parse_argument(parser, false, false));
        expect(parser, '=');
        list_push(&parser->context->arena, initial, parse_reference(parser));
    } while (accept_token(parser, ','));
    expect(parser, ')');
}

/* Pairs the last arguments of the first region with the last operands. */
static void print_assignments(Printer *printer, const Operation *op, uint32_t count) {
    const Block *body = body_of(op, 0);
    print_character(printer, '(');
    for (uint32_t left = count; left > 0; left--) {
        print_value(printer, argument_of(body, body->arguments.count - left));
        print_string(printer, " = ");
        print_value(printer, operand_of(op, op->operand_count - left));
        if (left > 1) print_string(printer, ", ");
    }
    print_character(printer, ')');
}

static void print_parenthesized_results(Printer *printer, const Operation *op) {
    if (op->result_count == 0) return;
    print_string(printer, " -> (");
    print_types_of_results(printer, op);
    print_character(printer, ')');
}

static void print_optional_results(Printer *printer, const Operation *op) {
    if (op->result_count == 0) return;
    print_string(printer, " -> ");
    print_result_types(printer, result_types(printer->context, op));
}

static void print_body(Printer *printer, const Operation *op, size_t region, bool with_terminator) {
    print_character(printer, ' ');
    print_region(printer, region_of(op, region), with_terminator ? REGION_TERMINATORS : 0);
}

/* scf.for */

void parse_for(Parser *parser, OperationState *state) {
    Arena *arena = &parser->context->arena;
    if (accept_word(parser, "unsigned")) state->properties[0] = attribute_unit(parser->context);
    NamedArgumentList arguments = {0};
    ReferenceList operands = {0};
    list_push(arena, &arguments, parse_argument(parser, false, false));
    expect(parser, '=');
    list_push(arena, &operands, parse_reference(parser));
    expect_word(parser, "to");
    list_push(arena, &operands, parse_reference(parser));
    expect_word(parser, "step");
    list_push(arena, &operands, parse_reference(parser));
    if (accept_word(parser, "iter_args")) {
        parse_assignments(parser, &arguments, &operands);
        expect(parser, TOKEN_ARROW);
        parse_result_types(parser, &state->results);
    }
    if (arguments.count != state->results.count + 1)
        parser_custom_error(parser, state->location, "mismatch in number of loop-carried values and defined values");

    const Type *counter = accept_token(parser, ':') ? parse_type(parser) : type_index(parser->context);
    for (uint32_t index = 0; index < arguments.count; index++)
        arguments.items[index].type = index ? state->results.items[index - 1] : counter;
    parse_body(parser, state, arguments, SCF_YIELD);
    for (uint32_t index = 0; index < operands.count; index++)
        add_operand(parser, state, operands.items[index],
                    index < FOR_FIRST_INITIAL ? counter : state->results.items[index - FOR_FIRST_INITIAL]);
    parse_optional_attributes(parser, state);
    list_release(arena, &arguments);
    list_release(arena, &operands);
}

void print_for(Printer *printer, const Operation *op) {
    static const char *const before[] = {[FOR_LOWER] = " = ", [FOR_UPPER] = " to ", [FOR_STEP] = " step "};
    print_string(printer, for_is_unsigned(op) ? " unsigned " : " ");
    print_value(printer, for_induction_variable(op));
    for (size_t index = 0; index < COUNT_OF(before); index++) {
        print_string(printer, before[index]);
        print_value(printer, operand_of(op, index));
    }
    if (op->result_count) {
        print_string(printer, " iter_args");
        print_assignments(printer, op, op->result_count);
        print_parenthesized_results(printer, op);
    }
    if (!type_is_index(operand_type(op, FOR_LOWER))) {
        print_string(printer, "  : ");
        print_type(printer, operand_type(op, FOR_LOWER));
    }
    print_body(printer, op, 0, op->result_count);
    print_optional_attributes(printer, op, ~0U);
}

/* scf.if */

void parse_if(Parser *parser, OperationState *state) {
    add_operand(parser, state, parse_reference(parser), type_boolean(parser->context));
    parse_optional_results(parser, state);
    parse_body(parser, state, NO_ARGUMENTS, SCF_YIELD);
    if (accept_word(parser, "else")) parse_body(parser, state, NO_ARGUMENTS, SCF_YIELD);
    parse_optional_attributes(parser, state);
}

void print_if(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_parenthesized_results(printer, op);
    print_body(printer, op, IF_THEN, op->result_count);
    if (body_of(op, IF_ELSE)) {
        print_string(printer, " else");
        print_body(printer, op, IF_ELSE, op->result_count);
    }
    print_optional_attributes(printer, op, 0);
}

/* scf.while */

void parse_while(Parser *parser, OperationState *state) {
    NamedArgumentList arguments = {0};
    ReferenceList initial = {0};
    if (peek(parser, '(')) parse_assignments(parser, &arguments, &initial);
    Location location = parser_location(parser);
    expect(parser, ':');
    const Type *type = parse_whole_function_type(parser);
    if (type->inputs.count != initial.count)
        parser_custom_error(parser, location, "expected as many input types as operands (expected %u got %u)",
                            initial.count, type->inputs.count);
    state->results = (TypeList){type->results.items, type->results.count};
    resolve_references(parser, initial, type->inputs, &state->operands);
    for (uint32_t index = 0; index < arguments.count; index++) arguments.items[index].type = type->inputs.items[index];
    parse_region(parser, state, arguments);
    expect_word(parser, "do");
    parse_region(parser, state, NO_ARGUMENTS);
    parse_optional_attributes_with_keyword(parser, state);
}

void print_while(Printer *printer, const Operation *op) {
    if (op->operand_count) {
        print_character(printer, ' ');
        print_assignments(printer, op, op->operand_count);
    }
    print_string(printer, " : ");
    print_functional_type(printer, op);
    print_body(printer, op, WHILE_BEFORE, true);
    print_string(printer, " do ");
    print_region(printer, region_of(op, WHILE_AFTER), REGION_WHOLE);
    print_optional_attributes_with_keyword(printer, op, 0);
}

/* scf.execute_region */

void parse_execute_region(Parser *parser, OperationState *state) {
    parse_optional_results(parser, state);
    if (accept_word(parser, "no_inline")) state->properties[0] = attribute_unit(parser->context);
    parse_region(parser, state, NO_ARGUMENTS);
    parse_optional_attributes(parser, state);
}

void print_execute_region(Printer *printer, const Operation *op) {
    print_optional_results(printer, op);
    if (property_of(op, 0)) print_string(printer, " no_inline");
    print_body(printer, op, 0, true);
    print_optional_attributes(printer, op, ~0U);
}

/* scf.index_switch */

void parse_index_switch(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    add_operand(parser, state, parse_reference(parser), type_index(context));
    parse_optional_attributes(parser, state);
    if (accept_token(parser, TOKEN_ARROW)) parse_types(parser, &state->results);
    NumberList cases = {0};
    while (accept_word(parser, "case")) {
        list_push(&context->arena, &cases, parse_int64(parser));
        parse_region(parser, state, NO_ARGUMENTS);
    }
    state->properties[0] = attribute_dense_array(context, type_integer(context, 64), cases.items, cases.count);
    expect_word(parser, "default");
    parse_body(parser, state, NO_ARGUMENTS, SCF_YIELD);

    Region *by_default = list_last(&state->regions);
    memmove(state->regions.items + 1, state->regions.items, cases.count * sizeof(Region *));
    state->regions.items[0] = by_default;
}

void print_index_switch(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_optional_attributes(printer, op, ~0U);
    if (op->result_count) print_string(printer, " -> ");
    print_types_of_results(printer, op);
    print_character(printer, ' ');
    for (size_t region = 1; region < op->region_count; region++) {
        print_newline(printer);
        print_string(printer, "case ");
        print_int64(printer, attribute_lane_int64(property_of(op, 0), region - 1));
        print_body(printer, op, region, true);
    }
    print_newline(printer);
    print_string(printer, "default");
    print_body(printer, op, 0, op->result_count || terminator_of(op, 0)->attributes);
}

/* scf.parallel and scf.reduce */

static ReferenceList parse_tuple(Parser *parser) {
    ReferenceList references = {0};
    expect(parser, '(');
    parse_references(parser, &references);
    expect(parser, ')');
    return references;
}

static void parse_bounds(Parser *parser, OperationState *state, uint32_t dimensions) {
    Location location = parser_location(parser);
    ReferenceList bounds = parse_tuple(parser);
    if (bounds.count != dimensions) parser_custom_error(parser, location, "expected %u operands", dimensions);
    resolve_references_as(parser, bounds, type_index(parser->context), &state->operands);
}

static NamedArgumentList parse_induction_variables(Parser *parser) {
    NamedArgumentList arguments = {0};
    expect(parser, '(');
    if (accept_token(parser, ')')) return arguments;
    do {
        list_push(&parser->context->arena, &arguments, parse_argument(parser, false, false));
        list_last(&arguments).type = type_index(parser->context);
    } while (accept_token(parser, ','));
    expect(parser, ')');
    return arguments;
}

ReferenceList parse_parallel_loop(Parser *parser, OperationState *state) {
    NamedArgumentList arguments = parse_induction_variables(parser);
    expect(parser, '=');
    parse_bounds(parser, state, arguments.count);
    expect_word(parser, "to");
    parse_bounds(parser, state, arguments.count);
    expect_word(parser, "step");
    parse_bounds(parser, state, arguments.count);
    ReferenceList initial = accept_word(parser, "init") ? parse_tuple(parser) : (ReferenceList){0};
    parse_optional_results(parser, state);
    parse_body(parser, state, arguments, SCF_REDUCE);
    parse_optional_attributes(parser, state);
    return initial;
}

void resolve_initial_values(Parser *parser, OperationState *state, ReferenceList initial, TypeList types) {
    if (initial.count != types.count)
        parser_custom_error(parser, state->location,
                            "number of operands and types do not match: got %u operands and %u types", initial.count,
                            types.count);
    state->properties[0] = parallel_segment_sizes(parser->context, state->operands.count / 3, initial.count);
    resolve_references(parser, initial, types, &state->operands);
}

void parse_parallel(Parser *parser, OperationState *state) {
    ReferenceList initial = parse_parallel_loop(parser, state);
    resolve_initial_values(parser, state, initial, state->results);
}

void print_parallel(Printer *printer, const Operation *op) {
    static const char *const before[] = {[PARALLEL_LOWER] = ") = (",
                                         [PARALLEL_UPPER] = ") to (",
                                         [PARALLEL_STEP] = ") step (",
                                         [PARALLEL_INITIAL] = ") init ("};
    for (uint32_t index = 0; index < parallel_dimensions(op); index++) {
        print_string(printer, index ? ", " : " (");
        print_value(printer, argument_of(body_of(op, 0), index));
    }
    for (size_t group = 0; group < COUNT_OF(before) && operand_group(op, group).count; group++) {
        print_string(printer, before[group]);
        print_operands(printer, op, operand_group(op, group));
    }
    print_character(printer, ')');
    print_optional_results(printer, op);
    print_body(printer, op, 0, true);
    print_optional_attributes(printer, op, 0);
}

/* Until MLIR 18 each reduction was an op of its own, with its type before its region or, at first, after it. */
static void parse_lone_reduction(Parser *parser, OperationState *state, Reference value) {
    bool type_comes_last = peek(parser, '{');
    if (type_comes_last) parse_region(parser, state, NO_ARGUMENTS);
    expect(parser, ':');
    add_operand(parser, state, value, parse_type(parser));
    if (!type_comes_last) parse_region(parser, state, NO_ARGUMENTS);
}

void parse_reduce(Parser *parser, OperationState *state) {
    if (accept_token(parser, '(')) {
        ReferenceList values = {0};
        TypeList types = {0};
        parse_references(parser, &values);
        if (values.count == 1 && accept_token(parser, ')')) {
            parse_lone_reduction(parser, state, values.items[0]);
            return;
        }
        expect(parser, ':');
        parse_types(parser, &types);
        expect(parser, ')');
        resolve_references(parser, values, types, &state->operands);
    }
    if (peek(parser, '{')) {
        do parse_region(parser, state, NO_ARGUMENTS);
        while (accept_token(parser, ','));
    }
    parse_optional_attributes(parser, state);
}

void print_reduce(Printer *printer, const Operation *op) {
    if (op->operand_count) {
        print_character(printer, '(');
        print_operands(printer, op, all_operands(op));
        print_string(printer, " : ");
        print_operand_types(printer, op, all_operands(op));
        print_character(printer, ')');
    }
    print_character(printer, ' ');
    for (size_t region = 0; region < op->region_count; region++) {
        if (region) print_string(printer, ", ");
        print_region(printer, region_of(op, region), REGION_WHOLE);
    }
    print_optional_attributes(printer, op, 0);
}
