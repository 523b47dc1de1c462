/* Each pattern removes an op, an operand, a result or an unknown length, so together they end. */
#include <stdlib.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/shape/hooks.h"
#include "core/dialects/tensor/tensor.h"

static bool has_unknown_length(const Type *type) { return type_is_extent_tensor(type) && type->shape[0] == DYNAMIC; }

static Value *build_extents(Rewriter *rewriter, NumberList extents, const Type *type) {
    const Attribute *value = extents_attribute(rewriter->context, extents);
    return result_of(
        BUILD(rewriter, SHAPE_CONST_SHAPE, .results = TYPES(type ? type : value->type), .properties = {value}), 0);
}

static bool replace_converted(Rewriter *rewriter, Operation *op, Value *value) {
    const Type *type = result_type(op, 0);
    if (value->type != type)
        value =
            build_value(rewriter, type_is_shape(type) ? SHAPE_FROM_EXTENT_TENSOR : TENSOR_CAST, type, VALUES(value));
    return rewriter_replace(rewriter, op, value);
}

static bool rebuild(Rewriter *rewriter, Operation *op, Opcode code, ValueList operands) {
    return rewriter_replace(rewriter, op, build_value(rewriter, code, result_type(op, 0), operands));
}

/* If `operands` are fewer. Unlike `rebuild`, it keeps the op's attributes. A constraint left with one shape folds next.
 */
static bool narrow_operands(Rewriter *rewriter, Operation *op, ValueList operands) {
    bool is_narrower = operands.count < op->operand_count;
    if (is_narrower)
        rewriter_replace_with_operation(
            rewriter, op,
            BUILD(rewriter, op->code, .operands = operands, .results = TYPES(result_type(op, 0)),
                  .properties = {op->property_count ? property_of(op, 0) : NULL}, .attributes = op->attributes));
    list_release(&rewriter->context->arena, &operands);
    return is_narrower;
}

static ValueList distinct_operands(Context *context, const Operation *op) {
    ValueList distinct = {0};
    Map seen = {0};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *operand = operand_of(op, index);
        if (!map_get(&seen, operand)) list_push(&context->arena, &distinct, operand);
        map_put(&context->arena, &seen, operand, operand);
    }
    map_release(&context->arena, &seen);
    return distinct;
}

static void append_operands(Context *context, ValueList *values, const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++)
        list_push(&context->arena, values, operand_of(op, index));
}

static uint32_t count_defined_by(const Operation *op, Opcode code) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < op->operand_count; index++)
        count += defined_by(operand_of(op, index), code) != NULL;
    return count;
}

/* Broadcasting. */

bool shape_give_broadcast_a_length(Rewriter *rewriter, Operation *op) {
    if (!has_unknown_length(result_type(op, 0))) return false;
    int64_t length = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (has_unknown_length(operand_type(op, index))) return false;
        length = MAXIMUM(length, operand_type(op, index)->shape[0]);
    }
    const Type *type = type_extent_tensor(rewriter->context, length);
    return replace_converted(
        rewriter, op,
        build_value(rewriter, SHAPE_BROADCAST, type, operand_list(rewriter->context, op, all_operands(op))));
}

bool shape_merge_constant_operands(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    if (count_defined_by(op, SHAPE_CONST_SHAPE) < 2) return false;
    NumberList merged = {0}, next;
    ValueList operands = {0};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *operand = operand_of(op, index);
        if (!defined_by(operand, SHAPE_CONST_SHAPE) || !extents_of_value(context, operand, &next) ||
            !extents_broadcast(context, merged, next, &merged))
            list_push(&context->arena, &operands, operand);
    }
    if (op->operand_count - operands.count < 2) return false;
    list_push(&context->arena, &operands, build_extents(rewriter, merged, NULL));
    return rebuild(rewriter, op, SHAPE_BROADCAST, operands);
}

bool shape_forward_single_operand(Rewriter *rewriter, Operation *op) {
    if (op->operand_count != 1) return false;
    const Type *type = result_type(op, 0);
    return (type_is_shape(type) || type_shapes_are_compatible(type, operand_type(op, 0))) &&
           replace_converted(rewriter, op, operand_of(op, 0));
}

/* A cast to an unknown length only loses information. */
bool shape_skip_operand_casts(Rewriter *rewriter, Operation *op) {
    if (count_defined_by(op, TENSOR_CAST) == 0) return false;
    ValueList operands = operand_list(rewriter->context, op, all_operands(op));
    bool changed = false;
    for (uint32_t index = 0; index < operands.count; index++) {
        const Operation *cast = defined_by(operands.items[index], TENSOR_CAST);
        if (!cast || !has_unknown_length(result_type(cast, 0)) || !type_is_extent_tensor(operand_type(cast, 0)))
            continue;
        operands.items[index] = operand_of(cast, 0);
        changed = true;
    }
    return changed && rebuild(rewriter, op, op->code, operands);
}

bool shape_drop_repeated_operands(Rewriter *rewriter, Operation *op) {
    return narrow_operands(rewriter, op, distinct_operands(rewriter->context, op));
}

static bool is_empty_shape(const Value *value) {
    if (type_is_extent_tensor(value->type)) return value->type->shape[0] == 0;
    return defined_by(value, SHAPE_CONST_SHAPE) && type_element_count(value_constant(value)->type) == 0;
}

bool shape_drop_empty_operands(Rewriter *rewriter, Operation *op) {
    ValueList operands = {0};
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (!is_empty_shape(operand_of(op, index)))
            list_push(&rewriter->context->arena, &operands, operand_of(op, index));
    if (operands.count) return narrow_operands(rewriter, op, operands);
    const Type *type = result_type(op, 0);
    if (!type_is_shape(type) && type != type_extent_tensor(rewriter->context, 0)) return false;
    return rewriter_replace(rewriter, op, build_extents(rewriter, (NumberList){0}, type));
}

/* Sizes and the shapes of values. */

bool shape_rank_of_ranked(Rewriter *rewriter, Operation *op) {
    const Operation *shape_of = defined_by(operand_of(op, 0), SHAPE_SHAPE_OF);
    if (!shape_of || !type_is_ranked_tensor(operand_type(shape_of, 0))) return false;
    const Attribute *rank =
        attribute_integer(rewriter->context, type_index(rewriter->context), operand_type(shape_of, 0)->rank);
    return rewriter_replace_with_operation(rewriter, op,
                                           shape_dialect.materialize_constant(rewriter, rank, result_type(op, 0)));
}

bool shape_undo_conversion(Rewriter *rewriter, Operation *op) {
    const Operation *inverse =
        defined_by(operand_of(op, 0), op->code == SHAPE_INDEX_TO_SIZE ? SHAPE_SIZE_TO_INDEX : SHAPE_INDEX_TO_SIZE);
    return inverse && operand_type(inverse, 0) == result_type(op, 0) &&
           rewriter_replace(rewriter, op, operand_of(inverse, 0));
}

bool shape_of_static(Rewriter *rewriter, Operation *op) {
    const Type *input = operand_type(op, 0), *type = result_type(op, 0);
    if (!type_is_shaped(input) || !type_has_static_shape(input) || input->rank > MAX_EXTENTS) return false;
    NumberList extents = {(int64_t *)input->shape, input->rank};
    return replace_converted(rewriter, op, build_extents(rewriter, extents, type_is_shape(type) ? type : NULL));
}

static bool cast_of_constant(Rewriter *rewriter, Operation *op) {
    const Operation *constant = defined_by(operand_of(op, 0), SHAPE_CONST_SHAPE);
    if (!constant || result_type(op, 0) != property_of(constant, 0)->type) return false;
    return rewriter_replace_with_operation(
        rewriter, op, shape_dialect.materialize_constant(rewriter, property_of(constant, 0), result_type(op, 0)));
}

static bool cast_of_shape_of(Rewriter *rewriter, Operation *op) {
    const Operation *shape_of = defined_by(operand_of(op, 0), SHAPE_SHAPE_OF);
    const Type *type = result_type(op, 0);
    if (!shape_of || !type_is_extent_tensor(type)) return false;
    const Type *input = operand_type(shape_of, 0);
    if (!type_is_ranked_tensor(input) || !extents_are_compatible(type->shape[0], input->rank)) return false;
    return rebuild(rewriter, op, SHAPE_SHAPE_OF, VALUES(operand_of(shape_of, 0)));
}

static bool extract_from_shape_of(Rewriter *rewriter, Operation *op) {
    const Operation *shape_of = defined_by(operand_of(op, 0), SHAPE_SHAPE_OF);
    if (!shape_of) return false;
    const Type *input = operand_type(shape_of, 0);
    if (input->kind != TYPE_TENSOR || (!input->is_unranked && input->rank == 0)) return false;
    rewriter_fuse_location(rewriter, shape_of);
    return rebuild(rewriter, op, TENSOR_DIM, VALUES(operand_of(shape_of, 0), operand_of(op, 1)));
}

const RootedPattern shape_patterns_on_tensors[] = {
    {TENSOR_CAST, cast_of_constant}, {TENSOR_CAST, cast_of_shape_of}, {TENSOR_EXTRACT, extract_from_shape_of}, {0}};

/* Constraints. */

bool shape_constrain_one_value(Rewriter *rewriter, Operation *op) {
    for (uint32_t index = 1; index < op->operand_count; index++)
        if (operand_of(op, index) != operand_of(op, 0)) return false;
    const Attribute *passing = attribute_boolean(rewriter->context, true);
    return rewriter_replace_with_operation(rewriter, op,
                                           shape_dialect.materialize_constant(rewriter, passing, result_type(op, 0)));
}

/* The kind of constraint that all its witnesses are, apart from nested conjunctions, if a pattern below needs just
 * that; otherwise SHAPE_ASSUMING_ALL. */
static Opcode common_constraint(const Operation *op) {
    uint32_t own = op->operand_count - count_defined_by(op, SHAPE_ASSUMING_ALL);
    return count_defined_by(op, SHAPE_CSTR_BROADCASTABLE) == own ? SHAPE_CSTR_BROADCASTABLE
           : count_defined_by(op, SHAPE_CSTR_EQ) == own          ? SHAPE_CSTR_EQ
                                                                 : SHAPE_ASSUMING_ALL;
}

static const Operation *first_conjunction(const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Operation *inner = defined_by(operand_of(op, index), SHAPE_ASSUMING_ALL);
        if (inner) return inner;
    }
    return NULL;
}

/* Flattening each link of a chain would copy all that came before, so in a long one the last link does it for all. A
 * link that ends a chain of one kind of constraint does not wait, since that may simplify further. */
static bool leaves_flattening_to_user(Context *context, const Operation *op) {
    enum { SHORT_CHAIN = 32 };
    const Value *result = result_of(op, 0);
    if (!value_has_one_use(result) || result->uses->owner->code != SHAPE_ASSUMING_ALL) return false;
    const Operation *link = first_conjunction(op);
    if (link->operand_count <= SHORT_CHAIN && !first_conjunction(link)) return false;
    Opcode kind = common_constraint(op);
    if (kind == SHAPE_ASSUMING_ALL || result->uses->owner->operand_count > SHORT_CHAIN ||
        kind == common_constraint(result->uses->owner))
        return true;
    for (; link && common_constraint(link) == kind; link = first_conjunction(link)) {
        context_step(context);
        if (!value_has_one_use(result_of(link, 0))) return false; /* it has been flattened, or is in a cycle */
    }
    return link != NULL;
}

static void push_operands_reversed(Context *context, ValueList *values, const Operation *op) {
    for (uint32_t index = op->operand_count; index--;) list_push(&context->arena, values, operand_of(op, index));
}

bool shape_flatten_witnesses(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    if (!first_conjunction(op) || leaves_flattening_to_user(context, op)) return false;
    ValueList witnesses = {0}, pending = {0};
    push_operands_reversed(context, &pending, op);
    while (pending.count) {
        context_step(context);
        Value *witness = list_pop(&pending);
        const Operation *inner = defined_by(witness, SHAPE_ASSUMING_ALL);
        /* Going on through shared links could take exponential time. */
        if (inner && inner != op && value_has_one_use(witness))
            push_operands_reversed(context, &pending, inner);
        else if (inner)
            append_operands(context, &witnesses, inner);
        else
            list_push(&context->arena, &witnesses, witness);
    }
    list_release(&context->arena, &pending);
    return witnesses.count != op->operand_count && rebuild(rewriter, op, SHAPE_ASSUMING_ALL, witnesses);
}

bool shape_forward_single_witness(Rewriter *rewriter, Operation *op) {
    return op->operand_count == 1 && rewriter_replace(rewriter, op, operand_of(op, 0));
}

static bool has_operand(const Operation *op, const Value *value) {
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (operand_of(op, index) == value) return true;
    return false;
}

static bool implies(Context *context, const Value *stronger, const Value *weaker) {
    const Operation *constraint = value_definition(weaker);
    for (uint32_t index = 0; index < constraint->operand_count; index++) {
        context_step(context);
        if (!has_operand(value_definition(stronger), operand_of(constraint, index))) return false;
    }
    return true;
}

typedef struct PlacedConstraint {
    Value *witness;
    uint32_t place;
} PlacedConstraint;

static int longest_first(const void *left_pointer, const void *right_pointer) {
    const PlacedConstraint *left = left_pointer, *right = right_pointer;
    uint32_t of_left = value_definition(left->witness)->operand_count,
             of_right = value_definition(right->witness)->operand_count;
    return (of_left != of_right ? of_left > of_right : left->place < right->place) ? -1 : 1;
}

/* `holders` lists, for each shape, the constraints that have it. Only those of its rarest shape need be tried. */
static bool is_implied(Context *context, const Map *holders, const Value *witness) {
    const Operation *constraint = value_definition(witness);
    const ValueList *fewest = NULL;
    for (uint32_t index = 0; index < constraint->operand_count; index++) {
        const ValueList *list = map_get(holders, operand_of(constraint, index));
        if (!list) return false;
        if (!fewest || list->count < fewest->count) fewest = list;
    }
    for (uint32_t index = 0; fewest && index < fewest->count; index++)
        if (implies(context, fewest->items[index], witness)) return true;
    return false;
}

/* If some shapes broadcast together, so do any few of them. What is kept goes longest first. */
bool shape_drop_implied_broadcasts(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    if (count_defined_by(op, SHAPE_CSTR_BROADCASTABLE) != op->operand_count) return false;
    ValueList distinct = distinct_operands(context, op), kept = {0};
    PlacedConstraint *sorted = ARENA_ARRAY(&context->arena, PlacedConstraint, distinct.count);
    for (uint32_t index = 0; index < distinct.count; index++)
        sorted[index] = (PlacedConstraint){distinct.items[index], index};
    qsort(sorted, distinct.count, sizeof *sorted, longest_first);
    Map holders = {0};
    for (const PlacedConstraint *next = sorted; next < sorted + distinct.count; next++) {
        if (is_implied(context, &holders, next->witness)) continue;
        list_push(&context->arena, &kept, next->witness);
        const Operation *constraint = value_definition(next->witness);
        for (uint32_t index = 0; index < constraint->operand_count; index++) {
            ValueList *list = map_get(&holders, operand_of(constraint, index));
            if (!list)
                map_put(&context->arena, &holders, operand_of(constraint, index),
                        list = ARENA_NEW(&context->arena, ValueList));
            list_push(&context->arena, list, next->witness);
        }
    }
    map_release(&context->arena, &holders);
    return kept.count < distinct.count && rebuild(rewriter, op, SHAPE_ASSUMING_ALL, kept);
}

/* Equalities that each share a shape with those before them make one. */
bool shape_join_equalities(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    if (count_defined_by(op, SHAPE_CSTR_EQ) != op->operand_count) return false;
    ValueList shapes = {0};
    Map seen = {0};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Operation *equality = value_definition(operand_of(op, index));
        bool is_linked = shapes.count == 0 || equality->operand_count == 0;
        for (uint32_t shape = 0; shape < equality->operand_count; shape++)
            is_linked |= map_get(&seen, operand_of(equality, shape)) != NULL;
        if (!is_linked) return false;
        for (uint32_t shape = 0; shape < equality->operand_count; shape++)
            map_put(&context->arena, &seen, operand_of(equality, shape), op);
        append_operands(context, &shapes, equality);
    }
    return rebuild(rewriter, op, SHAPE_CSTR_EQ, shapes);
}

bool shape_drop_unused_results(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    Operation *yield = body_of(op, 0)->last;
    ValueList yielded = {0};
    for (uint32_t index = 0; index < op->result_count; index++)
        if (op->results[index].uses) list_push(&context->arena, &yielded, operand_of(yield, index));
    if (yielded.count == op->result_count) {
        list_release(&context->arena, &yielded);
        return false;
    }
    builder_move_before(rewriter, yield);
    BUILD(rewriter, SHAPE_ASSUMING_YIELD, .operands = yielded, .location = yield->location);
    rewriter_erase(rewriter, yield);
    builder_move_before(rewriter, op);
    Operation *narrower = BUILD(rewriter, SHAPE_ASSUMING, .operands = VALUES(operand_of(op, 0)),
                                .results = value_types(context, yielded));
    region_move_blocks(region_of(op, 0), region_of(narrower, 0), NULL);
    for (uint32_t index = 0, next = 0; index < op->result_count; index++)
        if (op->results[index].uses) rewriter_replace_uses(rewriter, result_of(op, index), result_of(narrower, next++));
    return rewriter_erase(rewriter, op);
}

/* Under a witness that fails, what the region does is undefined, so that is inlined too. */
bool shape_inline_assumed(Rewriter *rewriter, Operation *op) {
    if (!defined_by(operand_of(op, 0), SHAPE_CONST_WITNESS)) return false;
    Operation *yield = body_of(op, 0)->last;
    rewriter_inline_block(rewriter, body_of(op, 0), op->block, op, NO_VALUES);
    rewriter_replace_all(rewriter, op, operand_list(rewriter->context, yield, all_operands(yield)));
    return rewriter_erase(rewriter, yield);
}
