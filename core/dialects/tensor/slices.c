/* insert_slice and expand_shape, whose lists mix numbers and operands. */
#include "core/dialects/tensor/hooks.h"
#include "core/ir/syntax/parse_builtin.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

/* `[%a, 4]`, as an array with DYNAMIC in place of each operand. */
static const Attribute *parse_mixed_list(Parser *parser, ReferenceList *operands) {
    Context *context = parser->context;
    NumberList numbers = {0};
    expect(parser, '[');
    FOR_EACH_LISTED (parser, ']', "after a list of SSA values and integers") {
        bool is_operand = peek(parser, TOKEN_VALUE);
        if (is_operand) list_push(&context->arena, operands, parse_reference(parser));
        list_push(&context->arena, &numbers, is_operand ? DYNAMIC : parse_int64(parser));
    }
    return attribute_dense_array(context, type_integer(context, 64), numbers.items, numbers.count);
}

static void print_mixed_list(Printer *printer, const Operation *op, const Attribute *numbers, uint32_t next_operand) {
    print_character(printer, '[');
    for (size_t index = 0; index < numbers->count; index++) {
        if (index) print_string(printer, ", ");
        int64_t number = attribute_lane_int64(numbers, index);
        if (number == DYNAMIC)
            print_value(printer, operand_of(op, next_operand++));
        else
            print_int64(printer, number);
    }
    print_character(printer, ']');
}

static void verify_mixed_list(Context *context, const Operation *op, const char *what, const Attribute *numbers,
                              uint32_t operand_count, uint32_t rank) {
    if (numbers->count != rank)
        operation_plain_error(context, op, "expected %u %s values, got %zu", rank, what, numbers->count);
    uint32_t dynamic_count = 0;
    for (size_t index = 0; index < rank; index++) dynamic_count += attribute_lane_int64(numbers, index) == DYNAMIC;
    if (dynamic_count != operand_count)
        operation_plain_error(context, op, "expected %u dynamic %s values", dynamic_count, what);
}

/* `attr-dict : type into type`. The second type is the result's. */
static const Type *parse_types_into(Parser *parser, OperationState *state) {
    parse_optional_attributes(parser, state);
    expect(parser, ':');
    const Type *source = parse_type(parser);
    expect_word(parser, "into");
    list_push(&parser->context->arena, &state->results, parse_type(parser));
    return source;
}

static void print_types_into(Printer *printer, const Operation *op) {
    print_optional_attributes(printer, op, ~0U);
    print_string(printer, " : ");
    print_type(printer, operand_type(op, 0));
    print_string(printer, " into ");
    print_type(printer, result_type(op, 0));
}

void tensor_parse_insert_slice(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    Reference source = parse_reference(parser);
    expect_word(parser, "into");
    Reference destination = parse_reference(parser);
    ReferenceList indices = {0};
    int64_t segments[SLICE_STRIDES + 1] = {1, 1};
    for (size_t group = SLICE_OFFSETS; group <= SLICE_STRIDES; group++) {
        uint32_t before = indices.count;
        state->properties[group - 1] = parse_mixed_list(parser, &indices);
        segments[group] = indices.count - before;
    }
    state->properties[0] = attribute_dense_array(context, type_integer(context, 32), segments, COUNT_OF(segments));
    const Type *source_type = parse_types_into(parser, state);
    list_push(&context->arena, &state->operands, resolve_reference(parser, source, source_type));
    list_push(&context->arena, &state->operands, resolve_reference(parser, destination, state->results.items[0]));
    resolve_references_as(parser, indices, type_index(context), &state->operands);
}

void tensor_print_insert_slice(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, SLICE_SOURCE));
    print_string(printer, " into ");
    print_value(printer, operand_of(op, SLICE_DESTINATION));
    for (size_t group = SLICE_OFFSETS; group <= SLICE_STRIDES; group++) {
        if (group != SLICE_OFFSETS) print_character(printer, ' ');
        print_mixed_list(printer, op, slice_numbers(op, group), operand_group(op, group).start);
    }
    print_types_into(printer, op);
}

static void verify_slice_bounds(Context *context, const Operation *op, uint32_t dimension) {
    int64_t offset = attribute_lane_int64(slice_numbers(op, SLICE_OFFSETS), dimension);
    int64_t size = attribute_lane_int64(slice_numbers(op, SLICE_SIZES), dimension);
    int64_t stride = attribute_lane_int64(slice_numbers(op, SLICE_STRIDES), dimension);
    int64_t extent = result_type(op, 0)->shape[dimension];
    if ((offset < 0 && offset != DYNAMIC) || (size < 0 && size != DYNAMIC))
        operation_plain_error(context, op, "expected offsets and sizes to be non-negative");
    if (extent == DYNAMIC || offset == DYNAMIC) return;
    if (offset >= extent)
        operation_plain_error(context, op, "offset %u is out-of-bounds: %lld >= %lld", dimension, (long long)offset,
                              (long long)extent);
    if (size != DYNAMIC && stride != DYNAMIC && offset + (__int128)(size - 1) * stride >= extent)
        operation_plain_error(context, op, "slice along dimension %u runs out-of-bounds", dimension);
}

void tensor_verify_insert_slice(Context *context, const Operation *op) {
    static const char *const nouns[] = {[SLICE_OFFSETS] = "offset", [SLICE_SIZES] = "size", [SLICE_STRIDES] = "stride"};
    const Type *source = operand_type(op, SLICE_SOURCE), *result = result_type(op, 0);
    for (size_t group = SLICE_OFFSETS; group <= SLICE_STRIDES; group++)
        verify_mixed_list(context, op, nouns[group], slice_numbers(op, group), operand_group(op, group).count,
                          result->rank);
    /* The source has the slice's shape, less any extents of 1. */
    uint32_t matched = 0;
    bool fits = source->element == result->element;
    for (uint32_t dimension = 0; dimension < result->rank; dimension++) {
        int64_t size = attribute_lane_int64(slice_numbers(op, SLICE_SIZES), dimension);
        if (matched < source->rank && source->shape[matched] == size)
            matched++;
        else
            fits &= size == 1;
        verify_slice_bounds(context, op, dimension);
    }
    if (!fits || matched != source->rank)
        operation_plain_error(context, op, "expected type '%s' to be that of the slice, or a rank-reduced version",
                              type_string(context, source));
}

static bool is_reassociation(const Attribute *groups, const Type *source, const Type *result) {
    if (groups->kind != ATTRIBUTE_ARRAY || groups->items.count != source->rank) return false;
    int64_t next = 0;
    for (uint32_t index = 0; index < source->rank; index++) {
        const Attribute *group = groups->items.items[index];
        if (group->kind != ATTRIBUTE_ARRAY || group->items.count == 0) return false;
        for (uint32_t member = 0; member < group->items.count; member++)
            if (group->items.items[member]->kind != ATTRIBUTE_INTEGER ||
                attribute_int64(group->items.items[member]) != next++)
                return false;
    }
    return source->rank == 0 || next == result->rank;
}

void tensor_parse_expand_shape(Parser *parser, OperationState *state) {
    Context *context = parser->context;
    Reference source = parse_reference(parser);
    state->properties[EXPAND_REASSOCIATION] = parse_attribute(parser);
    ReferenceList extents = {0};
    const Attribute *shape = accept_word(parser, "output_shape") ? parse_mixed_list(parser, &extents) : NULL;
    const Type *source_type = parse_types_into(parser, state), *result = state->results.items[0];
    /* Until 2024 there was no output_shape. */
    if (!shape) context_note_older_spelling(context);
    if (!shape) shape = attribute_dense_array(context, type_integer(context, 64), result->shape, result->rank);
    state->properties[EXPAND_OUTPUT_SHAPE] = shape;
    list_push(&context->arena, &state->operands, resolve_reference(parser, source, source_type));
    resolve_references_as(parser, extents, type_index(context), &state->operands);
}

void tensor_print_expand_shape(Printer *printer, const Operation *op) {
    print_character(printer, ' ');
    print_value(printer, operand_of(op, 0));
    print_character(printer, ' ');
    print_attribute(printer, property_of(op, EXPAND_REASSOCIATION));
    if (!expand_infers_extents(op) && !(printer->options.syntax_2022 && op->operand_count == 1)) {
        print_string(printer, " output_shape ");
        print_mixed_list(printer, op, property_of(op, EXPAND_OUTPUT_SHAPE), 1);
    }
    print_types_into(printer, op);
}

/* Result dimensions `group` together hold `extent` elements. */
static void verify_expanded_group(Context *context, const Operation *op, Range group, int64_t extent) {
    const Type *result = result_type(op, 0);
    Type part = {TYPE_TENSOR, .rank = group.count, .shape = result->shape + group.start};
    uint32_t unknown = type_dynamic_extent_count(&part, part.rank);
    if (extent != (unknown ? DYNAMIC : type_element_count(&part)))
        operation_error(context, op,
                        "expected dimensions %u to %u of the result to multiply to their extent in the source",
                        group.start, group.start + group.count - 1);
    if (unknown > 1 && op->operand_count == 1)
        operation_error(context, op, "needs an output_shape to split one extent into several unknown ones");
}

void tensor_verify_expand_shape(Context *context, const Operation *op) {
    const Type *source = operand_type(op, 0), *result = result_type(op, 0);
    const Attribute *groups = property_of(op, EXPAND_REASSOCIATION), *shape = property_of(op, EXPAND_OUTPUT_SHAPE);
    /* Only a program of 2022 may leave its unknown extents to be inferred. */
    bool is_inferred = context->saw_2022_encoding && expand_infers_extents(op);
    verify_mixed_list(context, op, "output_shape", shape,
                      is_inferred ? type_dynamic_extent_count(result, result->rank) : op->operand_count - 1,
                      result->rank);
    if (source->element != result->element)
        operation_error(context, op, "expected the source and the result to have one element type");
    if (!is_reassociation(groups, source, result))
        operation_error(context, op,
                        "expected a reassociation that lists the result's dimensions in order, in a group for each of "
                        "the source's");
    if (source->rank == 0) verify_expanded_group(context, op, (Range){0, result->rank}, 1);
    for (uint32_t dimension = 0, start = 0; dimension < source->rank; dimension++) {
        uint32_t count = groups->items.items[dimension]->items.count;
        verify_expanded_group(context, op, (Range){start, count}, source->shape[dimension]);
        start += count;
    }
}
