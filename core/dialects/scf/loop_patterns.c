/* The patterns of the counted loops, scf.for and scf.parallel. */
#include "core/dialects/arith/arith.h"
#include "core/dialects/scf/patterns.h"
#include "core/dialects/tensor/hooks.h"
#include "core/ir/schema.h"

typedef enum Trips { TRIPS_UNKNOWN, TRIPS_NONE, TRIPS_ONE, TRIPS_MANY } Trips;

/* C, if upper is addi(lower, C) and that cannot wrap; else NULL. */
static const Attribute *constant_offset(const Value *lower, const Value *upper, bool is_unsigned) {
    const Operation *sum = defined_by(upper, ARITH_ADDI);
    if (!sum || operand_of(sum, 0) != lower) return NULL;
    bool exact = arith_overflow_flags(sum) & (is_unsigned ? OVERFLOW_NUW : OVERFLOW_NSW);
    return exact ? integer_constant(operand_of(sum, 1)) : NULL;
}

static bool is_positive(Integer value, bool is_unsigned) {
    return !integer_is_zero(value) && (is_unsigned || !integer_is_negative(value));
}

/* A loop whose step is not positive is undefined, and is taken not to run. */
static Trips count_trips(Context *context, const Value *lower, const Value *upper, const Value *step,
                         bool is_unsigned) {
    const Attribute *stride = integer_constant(step), *from = integer_constant(lower), *to = integer_constant(upper);
    if (lower == upper || (stride && !is_positive(stride->bits, is_unsigned))) return TRIPS_NONE;
    Integer distance; /* unsigned, as it may pass the signed maximum */
    if (from && to) {
        if ((is_unsigned ? integer_compare_unsigned : integer_compare_signed)(to->bits, from->bits) <= 0)
            return TRIPS_NONE;
        distance = integer_subtract(&context->arena, to->bits, from->bits);
    } else {
        const Attribute *offset = from ? NULL : constant_offset(lower, upper, is_unsigned);
        if (!offset) return TRIPS_UNKNOWN;
        if (!is_positive(offset->bits, is_unsigned)) return TRIPS_NONE;
        distance = offset->bits;
    }
    if (!stride) return TRIPS_UNKNOWN;
    return integer_compare_unsigned(distance, stride->bits) <= 0 ? TRIPS_ONE : TRIPS_MANY;
}

/* scf.for */

static ValueList initial_values(Context *context, const Operation *op) {
    return operand_list(context, op, (Range){op->operand_count - op->result_count, op->result_count});
}

static bool only_yields_outside_values(const Block *body) {
    if (!is_only_terminator(body)) return false;
    for (uint32_t index = 0; index < body->last->operand_count; index++)
        if (value_block(operand_of(body->last, index)) == body) return false;
    return true;
}

/* A loop that runs never or once, or that runs and does nothing. */
static bool remove_trivial_loop(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    Block *body = body_of(op, 0);
    Value *lower = operand_of(op, FOR_LOWER);
    switch (count_trips(context, lower, operand_of(op, FOR_UPPER), operand_of(op, FOR_STEP), for_is_unsigned(op))) {
    case TRIPS_NONE: return rewriter_replace_all(rewriter, op, initial_values(context, op));
    case TRIPS_ONE: {
        ValueList arguments = VALUES(lower);
        append_values(context, &arguments, initial_values(context, op));
        return replace_with_block(rewriter, op, body, arguments);
    }
    case TRIPS_MANY:
        return only_yields_outside_values(body) && rewriter_replace_all(rewriter, op, yielded_values(context, body));
    default: return false;
    }
}

static Value *build_cast(Rewriter *rewriter, Value *value, const Type *type) {
    return build_value(rewriter, TENSOR_CAST, type, VALUES(value));
}

/* Carries `precise` in place of value `index`, with casts wherever the old type is expected. */
static bool carry_as(Rewriter *rewriter, Operation *op, uint32_t index, Value *precise) {
    Context *context = rewriter->context;
    const Type *vague = result_type(op, index);
    TypeList types = result_types(context, op);
    types.items[index] = precise->type;
    Operation *loop = rebuild_with_results(rewriter, op, types);
    operation_set_operand(loop, FOR_FIRST_INITIAL + index, precise);
    Block *old = body_of(loop, 0);
    types = value_types(context, old->arguments);
    types.items[index + 1] = precise->type;

    Block *body = builder_add_block(rewriter, region_of(loop, 0), types);
    ValueList values = {0};
    append_values(context, &values, body->arguments);
    values.items[index + 1] = build_cast(rewriter, values.items[index + 1], vague);
    rewriter_inline_block(rewriter, old, body, NULL, values);
    builder_move_before(rewriter, body->last);
    values = yielded_values(context, body);
    values.items[index] = build_cast(rewriter, values.items[index], precise->type);
    replace_yield(rewriter, body, values);
    body->last->location = op->location;

    builder_move_after(rewriter, loop);
    values = result_list(context, loop);
    values.items[index] = build_cast(rewriter, values.items[index], vague);
    return rewriter_replace_all(rewriter, op, values);
}

/* An operand that has the same extents as the op's one result when it runs; NULL if its row promises none. */
static const Value *operand_of_same_shape(Context *context, const Operation *op) {
    if (!op || op->result_count != 1 || op->operand_count == 0 || op->code == OPCODE_UNREGISTERED) return NULL;
    if (has_trait(op, TRAIT_CAST | TRAIT_ELEMENTWISE))
        return operand_type(op, 0)->kind == TYPE_TENSOR ? operand_of(op, 0) : NULL;
    Part source = schema_of(context, op->code)->type_source[PART_RESULT][0];
    bool is_tied = source.kind == PART_OPERAND && !op->definition->results[0].derive;
    return is_tied ? operand_of(op, operand_group(op, source.index).start) : NULL;
}

/* Whether the body yields a tensor with the extents of the one that it was given, or of type `precise`. */
static bool keeps_shape(Context *context, const Operation *op, uint32_t index, const Type *precise) {
    enum { MAX_OPERATIONS_FOLLOWED = 64 };
    const Value *value = operand_of(terminator_of(op, 0), index);
    for (size_t count = 0; value && count < MAX_OPERATIONS_FOLLOWED; count++) {
        if (value == for_carried(op, index) || value == for_initial(op, index) || value->type == precise) return true;
        value = operand_of_same_shape(context, value_definition(value));
    }
    return false;
}

/* A tensor that is cast to a vaguer shape to enter the loop keeps its own, unless a trip could change its extents. */
static bool carry_uncast_tensor(Rewriter *rewriter, Operation *op) {
    for (uint32_t index = 0; index < op->result_count; index++) {
        Value *precise = before_vague_cast(for_initial(op, index));
        if (precise && precise->type != result_type(op, index) && value_has_one_use(result_of(op, index)) &&
            keeps_shape(rewriter->context, op, index, precise->type))
            return carry_as(rewriter, op, index, precise);
    }
    return false;
}

const Pattern for_patterns[] = {{remove_trivial_loop}, {carry_uncast_tensor}, FORWARDING_PATTERNS, {0}};

/* scf.parallel */

static Trips count_dimension(Context *context, const Operation *op, uint32_t dimension) {
    return count_trips(context, parallel_operand(op, PARALLEL_LOWER, dimension),
                       parallel_operand(op, PARALLEL_UPPER, dimension), parallel_operand(op, PARALLEL_STEP, dimension),
                       false);
}

/* The dimensions of a loop in the making, by ParallelGroup, and the variables that they take over from. */
typedef struct Dimensions {
    ValueList bounds[PARALLEL_INITIAL], variables;
} Dimensions;

static void add_dimension(Context *context, Dimensions *dimensions, const Operation *op, uint32_t dimension) {
    for (ParallelGroup group = 0; group < PARALLEL_INITIAL; group++)
        list_push(&context->arena, &dimensions->bounds[group], parallel_operand(op, group, dimension));
    list_push(&context->arena, &dimensions->variables, argument_of(body_of(op, 0), dimension));
}

static void clone_all_but_terminator(Rewriter *rewriter, const Block *block, Map *mapping) {
    for (const Operation *op = block->first; op != block->last; op = op->next) builder_clone(rewriter, op, mapping);
}

static Value *mapped(const Map *mapping, Value *value) {
    Value *found = map_get(mapping, value);
    return found ? found : value;
}

/* Replaces `op` with a loop over `dimensions` that runs a copy of `body`. */
static bool replace_with_parallel(Rewriter *rewriter, Operation *op, const Dimensions *dimensions, const Block *body,
                                  Map *mapping) {
    const ValueList *bounds = dimensions->bounds;
    Operation *loop = build_parallel(rewriter, bounds[PARALLEL_LOWER], bounds[PARALLEL_UPPER], bounds[PARALLEL_STEP],
                                     initial_values(rewriter->context, op));
    for (uint32_t index = 0; index < dimensions->variables.count; index++)
        map_put(&rewriter->context->arena, mapping, dimensions->variables.items[index],
                argument_of(body_of(loop, 0), index));
    builder_move_to_end(rewriter, body_of(loop, 0));
    FOR_EACH_OPERATION (inner, body) builder_clone(rewriter, inner, mapping);
    if (body != body_of(op, 0)) terminator_of(loop, 0)->location = op->location;
    map_release(&rewriter->context->arena, mapping);
    return rewriter_replace_with_operation(rewriter, op, loop);
}

static bool replace_with_only_iteration(Rewriter *rewriter, Operation *op, Map *mapping) {
    Arena *arena = &rewriter->context->arena;
    const Operation *reduce = terminator_of(op, 0);
    ValueList results = {0};
    clone_all_but_terminator(rewriter, body_of(op, 0), mapping);
    for (uint32_t index = 0; index < op->result_count; index++) {
        const Block *reduction = body_of(reduce, index);
        map_put(arena, mapping, argument_of(reduction, 0), parallel_operand(op, PARALLEL_INITIAL, index));
        map_put(arena, mapping, argument_of(reduction, 1), mapped(mapping, operand_of(reduce, index)));
        clone_all_but_terminator(rewriter, reduction, mapping);
        list_push(arena, &results, mapped(mapping, operand_of(reduction->last, 0)));
    }
    map_release(arena, mapping);
    return rewriter_replace_all(rewriter, op, results);
}

/* A dimension that runs never ends the loop; one that runs once is its lower bound. */
static bool remove_trivial_dimensions(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    bool any_single = false;
    for (uint32_t dimension = 0; dimension < parallel_dimensions(op); dimension++) {
        Trips trips = count_dimension(context, op, dimension);
        if (trips == TRIPS_NONE) return rewriter_replace_all(rewriter, op, initial_values(context, op));
        any_single |= trips == TRIPS_ONE;
    }
    if (!any_single) return false;

    Dimensions kept = {0};
    Map mapping = {0};
    for (uint32_t dimension = 0; dimension < parallel_dimensions(op); dimension++) {
        if (count_dimension(context, op, dimension) == TRIPS_ONE)
            map_put(&context->arena, &mapping, argument_of(body_of(op, 0), dimension),
                    parallel_operand(op, PARALLEL_LOWER, dimension));
        else
            add_dimension(context, &kept, op, dimension);
    }
    return kept.variables.count ? replace_with_parallel(rewriter, op, &kept, body_of(op, 0), &mapping)
                                : replace_with_only_iteration(rewriter, op, &mapping);
}

/* Legal when neither loop reduces, and the inner bounds do not depend on the outer variables. */
static bool merge_with_nested(Rewriter *rewriter, Operation *op) {
    const Block *body = body_of(op, 0);
    const Operation *inner = body->first;
    if (inner->code != SCF_PARALLEL || inner->next != body->last || op->result_count || inner->result_count)
        return false;
    for (uint32_t index = 0; index < inner->operand_count; index++)
        if (value_block(operand_of(inner, index)) == body) return false;

    Dimensions all = {0};
    for (uint32_t dimension = 0; dimension < parallel_dimensions(op); dimension++)
        add_dimension(rewriter->context, &all, op, dimension);
    for (uint32_t dimension = 0; dimension < parallel_dimensions(inner); dimension++)
        add_dimension(rewriter->context, &all, inner, dimension);
    return replace_with_parallel(rewriter, op, &all, body_of(inner, 0), &(Map){0});
}

const Pattern parallel_patterns[] = {{remove_trivial_dimensions}, {merge_with_nested}, {0}};
