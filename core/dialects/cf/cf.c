#include "core/dialects/cf/cf.h"

#include "core/dialects/cf/patterns.h"
#include "core/ir/analysis/control_flow.h"
#include "core/ir/constraints.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static const Attribute *i32_array(Context *context, NumberList values) {
    return attribute_dense_array(context, type_integer(context, 32), values.items, values.count);
}
#define NUMBERS(...) LIST_LITERAL(NumberList, int64_t, __VA_ARGS__)

static void add_destination(Context *context, OperationState *state, Destination destination) {
    list_push(&context->arena, &state->successors, destination.block);
    append_values(context, &state->operands, destination.operands);
}

static Destination parse_destination(Parser *parser) {
    Destination destination = {0};
    destination.block = parse_successor_with_operands(parser, &destination.operands);
    return destination;
}

Destination successor_destination(Context *context, const Operation *op, uint32_t successor) {
    return (Destination){successor_of(op, successor), operand_list(context, op, successor_operands(op, successor))};
}

/* cf.br */

static size_t branch_group(UNUSED uint32_t successor) { return 0; }

Operation *build_branch(Builder *builder, Destination destination) {
    return BUILD(builder, CF_BR, .operands = destination.operands, .successors = BLOCKS(destination.block));
}

static void parse_branch(Parser *parser, OperationState *state) {
    add_destination(parser->context, state, parse_destination(parser));
    parse_optional_attributes(parser, state);
}

static void print_branch(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_successor_with_operands(printer, op, 0);
    print_optional_attributes(printer, op, 0);
}

/* cf.cond_br */

static size_t conditional_branch_group(uint32_t successor) { return successor + 1; }

static void describe_conditional_branch(Context *context, OperationState *state, Value *condition, Destination if_true,
                                        Destination if_false) {
    list_push(&context->arena, &state->operands, condition);
    add_destination(context, state, if_true);
    add_destination(context, state, if_false);
    state->properties[0] = i32_array(context, NUMBERS(1, if_true.operands.count, if_false.operands.count));
}

Operation *build_conditional_branch(Builder *builder, Value *condition, Destination if_true, Destination if_false,
                                    const Attribute *weights) {
    OperationState state = {.code = CF_COND_BR, .properties = {NULL, weights}};
    describe_conditional_branch(builder->context, &state, condition, if_true, if_false);
    return builder_create(builder, &state);
}

static const Attribute *parse_weights(Parser *parser) {
    NumberList weights = {0};
    expect(parser, '(');
    expect(parser, '[');
    while (weights.count ? accept_token(parser, ',') : !peek(parser, ']')) {
        Location location = parser_location(parser);
        int64_t weight = parse_int64(parser);
        if (weight != (int32_t)weight) parser_error_at(parser, location, "integer value too large");
        list_push(&parser->context->arena, &weights, weight);
    }
    expect(parser, ']');
    expect(parser, ')');
    return i32_array(parser->context, weights);
}

static void parse_conditional_branch(Parser *parser, OperationState *state) {
    Value *condition = resolve_reference(parser, parse_reference(parser), type_boolean(parser->context));
    if (accept_word(parser, "weights")) state->properties[1] = parse_weights(parser);
    expect(parser, ',');
    Destination if_true = parse_destination(parser);
    expect(parser, ',');
    describe_conditional_branch(parser->context, state, condition, if_true, parse_destination(parser));
    parse_optional_attributes(parser, state);
}

static void print_conditional_branch(Printer *printer, const Operation *op) {
    const Attribute *weights = branch_weights(op);
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    if (weights) {
        print_string(printer, " weights([");
        for (size_t index = 0; index < weights->count; index++) {
            if (index) print_string(printer, ", ");
            print_int64(printer, attribute_lane_int64(weights, index));
        }
        print_string(printer, "])");
    }
    for (uint32_t successor = 0; successor < 2; successor++) {
        print_string(printer, ", ");
        print_successor_with_operands(printer, op, successor);
    }
    print_optional_attributes(printer, op, ~0U);
}

static void verify_conditional_branch(Context *context, const Operation *op) {
    const Attribute *weights = branch_weights(op);
    if (!weights || weights->count == 0) return;
    if (weights->count != 2)
        operation_plain_error(context, op, "expects number of branch weights to match number of successors: %zu vs 2",
                              weights->count);
    if (attribute_lane_int64(weights, 0) == 0 && attribute_lane_int64(weights, 1) == 0)
        operation_plain_error(context, op, "branch weights cannot all be zero");
}

/* cf.switch */

enum { SWITCH_SEGMENT_SIZES, SWITCH_VALUES, SWITCH_CASE_SIZES };
enum { SWITCH_DEFAULT_OPERANDS = 1, SWITCH_CASE_OPERANDS };

static bool is_integer_type(const Type *type) { return type->kind == TYPE_INTEGER; }
static bool is_integer_elements(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_DENSE && is_integer_type(attribute->type->element);
}
static const TypeConstraint integer_constraint = {"integer", is_integer_type};
static const AttributeConstraint integer_elements_property = {"integer elements attribute", is_integer_elements};

Integer switch_case_value(Context *context, const Operation *op, uint32_t index) {
    return attribute_lane(context, property_of(op, SWITCH_VALUES), index);
}

uint32_t switch_successor_for(Context *context, const Operation *op, Integer flag) {
    for (uint32_t index = 0; index < switch_case_count(op); index++)
        if (integer_equal(switch_case_value(context, op, index), flag)) return index + 1;
    return 0;
}

static uint32_t case_size(const Operation *op, uint32_t index) {
    return (uint32_t)attribute_lane_int64(property_of(op, SWITCH_CASE_SIZES), index);
}

SwitchCaseList switch_cases(Context *context, const Operation *op) {
    SwitchCaseList cases = {0};
    for (uint32_t index = 0; index < switch_case_count(op); index++)
        list_push(&context->arena, &cases,
                  (SwitchCase){switch_case_value(context, op, index), successor_destination(context, op, index + 1)});
    return cases;
}

static void find_case_operands(const Operation *op) {
    uint32_t first = operand_group(op, SWITCH_CASE_OPERANDS).start;
    for (uint32_t index = 0; index < switch_case_count(op); first += case_size(op, index++))
        edge_of(op, index + 1)->first_operand = first;
}

static Range switch_successor_operands(const Operation *op, uint32_t successor) {
    if (successor == 0) return operand_group(op, SWITCH_DEFAULT_OPERANDS);
    if (!edge_of(op, successor)->first_operand) find_case_operands(op);
    return (Range){edge_of(op, successor)->first_operand, case_size(op, successor - 1)};
}

static void describe_switch(Context *context, OperationState *state, Value *flag, Destination by_default,
                            SwitchCaseList cases) {
    NumberList sizes = {0};
    Integer *values = ARENA_ARRAY(&context->arena, Integer, cases.count);
    list_push(&context->arena, &state->operands, flag);
    add_destination(context, state, by_default);
    uint32_t before_cases = state->operands.count;
    for (uint32_t index = 0; index < cases.count; index++) {
        add_destination(context, state, cases.items[index].destination);
        list_push(&context->arena, &sizes, cases.items[index].destination.operands.count);
        values[index] = cases.items[index].value;
    }
    state->properties[SWITCH_SEGMENT_SIZES] =
        i32_array(context, NUMBERS(1, by_default.operands.count, state->operands.count - before_cases));
    state->properties[SWITCH_CASE_SIZES] = i32_array(context, sizes);
    if (cases.count == 0) return;
    const Type *type = type_vector(context, 1, &(int64_t){cases.count}, flag->type);
    state->properties[SWITCH_VALUES] = attribute_dense(context, type, values, cases.count);
}

Operation *build_switch(Builder *builder, Value *flag, Destination by_default, SwitchCaseList cases) {
    OperationState state = {.code = CF_SWITCH};
    describe_switch(builder->context, &state, flag, by_default, cases);
    return builder_create(builder, &state);
}

static void set_switch_sizes(Context *context, Operation *op, NumberList sizes) {
    int64_t by_default = sizes.items[1];
    properties_of(op)[SWITCH_SEGMENT_SIZES] =
        i32_array(context, NUMBERS(1, by_default, op->operand_count - 1 - by_default));
    properties_of(op)[SWITCH_CASE_SIZES] = i32_array(context, (NumberList){sizes.items + 2, sizes.count - 2});
    find_case_operands(op);
}

void edit_passed_operands(Context *context, Operation *op, PassedEdit *edit, const void *user) {
    Arena *arena = &context->arena;
    ValueList operands = {0};
    NumberList sizes = {0}; /* of the tested value, if there is one, and of what each successor is passed */
    if (op->code != CF_BR) list_push(arena, &operands, operand_of(op, 0));
    list_push(arena, &sizes, operands.count);
    for (uint32_t successor = 0; successor < op->successor_count; successor++) {
        uint32_t before = operands.count;
        edit(context, op, successor, &operands, user);
        list_push(arena, &sizes, operands.count - before);
        context_step(context);
    }
    if (operands.count != op->operand_count) {
        operation_splice_operands(context, op, all_operands(op), operands);
        if (op->code == CF_COND_BR) properties_of(op)[0] = i32_array(context, sizes);
        if (op->code == CF_SWITCH) set_switch_sizes(context, op, sizes);
    }
    list_release(arena, &operands);
    list_release(arena, &sizes);
}

/* It must fit the flag, read as signed or as unsigned. */
static Integer parse_case_value(Parser *parser, uint32_t width) {
    Arena *arena = &parser->context->arena;
    Location location = parser_location(parser);
    if (!peek(parser, TOKEN_INTEGER) && !peek(parser, '-'))
        parser_custom_error(parser, location, "expected integer value");
    Integer written = parse_attribute_of_type(parser, type_integer(parser->context, MAXIMUM(width, 64)))->bits;
    Integer value = integer_resize_signed(arena, written, width);
    if (!integer_equal(written, integer_resize_signed(arena, value, written.width)) &&
        !integer_equal(written, integer_resize_unsigned(arena, value, written.width)))
        parser_custom_error(parser, location, "case value does not fit the flag's %u bits", width);
    return value;
}

static void parse_switch(Parser *parser, OperationState *state) {
    Reference flag = parse_reference(parser);
    expect(parser, ':');
    const Type *type = parse_type_of_kind(parser, (WrittenKind){is_integer_type, "builtin.integer"});
    expect(parser, ',');
    expect(parser, '[');
    expect_word(parser, "default");
    expect(parser, ':');
    Destination by_default = parse_destination(parser);
    SwitchCaseList cases = {0};
    while (accept_token(parser, ',')) {
        Integer value = parse_case_value(parser, type->width);
        expect(parser, ':');
        list_push(&parser->context->arena, &cases, (SwitchCase){value, parse_destination(parser)});
    }
    expect(parser, ']');
    describe_switch(parser->context, state, resolve_reference(parser, flag, type), by_default, cases);
    parse_optional_attributes(parser, state);
}

static void print_switch(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_string(printer, " : ");
    print_type(printer, operand_type(op, 0));
    print_string(printer, ", [");
    print_newline(printer);
    print_string(printer, "  default: ");
    print_successor_with_operands(printer, op, 0);
    for (uint32_t index = 0; index < switch_case_count(op); index++) {
        print_character(printer, ',');
        print_newline(printer);
        print_string(printer, "  ");
        integer_print(&printer->context->arena, switch_case_value(printer->context, op, index), false, printer->output);
        print_string(printer, ": ");
        print_successor_with_operands(printer, op, index + 1);
    }
    if (switch_case_count(op)) print_newline(printer);
    print_character(printer, ']');
    print_optional_attributes(printer, op, ~0U);
}

static void verify_switch(Context *context, const Operation *op) {
    if (op->successor_count == 0) operation_error(context, op, "requires at least 1 successors but found 0");
    const Attribute *values = property_of(op, SWITCH_VALUES), *sizes = property_of(op, SWITCH_CASE_SIZES);
    if (values && values->type->element != operand_type(op, 0))
        operation_error(context, op, "'flag' type ('%s') should match case value type ('%s')",
                        type_string(context, operand_type(op, 0)), type_string(context, values->type->element));
    int64_t value_count = values ? type_element_count(values->type) : 0, total = 0;
    if (value_count != switch_case_count(op))
        operation_error(context, op, "number of case values (%lld) should match number of case destinations (%u)",
                        (long long)value_count, switch_case_count(op));
    for (size_t index = 0; index < sizes->count; index++) total += case_size(op, index);
    if (sizes->count != switch_case_count(op) || total != operand_group(op, SWITCH_CASE_OPERANDS).count)
        operation_error(context, op, "'case_operand_segments' must divide the %u case operands among the %u cases",
                        operand_group(op, SWITCH_CASE_OPERANDS).count, switch_case_count(op));
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/cf/cf.def"
#undef OP
};

const Dialect cf_dialect = {.name = "cf", .operations = operations, .operation_count = COUNT_OF(operations)};
