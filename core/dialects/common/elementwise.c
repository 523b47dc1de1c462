#include "core/dialects/common/elementwise.h"

#include "core/dialects/common/exact_integers.h"
#include "core/dialects/ub/ub.h"

const Type *type_boolean_like(Context *context, const Type *type) {
    return type_with_element(context, type, type_boolean(context));
}

static bool is_integer_like(const Type *type) {
    const Type *lane = type_value_lane(type);
    return type_is_signless(lane) || type_is_index(lane);
}
static bool is_float_like(const Type *type) { return type_is_float(type_value_lane(type)); }
static bool is_boolean_like(const Type *type) { return type_is_boolean(type_value_lane(type)); }

const TypeConstraint integer_like_constraint = {"signless-integer-like", is_integer_like};
const TypeConstraint float_like_constraint = {"floating-point-like", is_float_like};
const TypeConstraint boolean_like_constraint = {"bool-like", is_boolean_like};

const char *name_result_by_group(UNUSED Context *context, const Operation *op, uint32_t index) {
    return op->definition->results[index].name;
}

bool match_splat(Context *context, const Attribute *constant, TypeKind lane_kind, Integer *bits) {
    if (constant->kind != ATTRIBUTE_DENSE || !constant->is_splat) return false;
    const Type *lane = constant->type->element;
    if ((type_is_index(lane) ? TYPE_INTEGER : lane->kind) != lane_kind) return false;
    *bits = attribute_lane(context, constant, 0);
    return true;
}

const Attribute *constant_integer(Context *context, const Type *type, int64_t value) {
    if (!type_holds_constant(type)) return NULL;
    return attribute_splat(context, type, integer_from_signed(&context->arena, type_lane(type)->width, value));
}

/* A few bytes of sparse constant can describe any number of lanes, so a larger one is left unfolded. */
enum { MAX_EXPANDED_LANES = 1 << 16 };

static const Attribute *expand_sparse(Context *context, const Attribute *sparse) {
    const Type *type = sparse->type;
    const Attribute *indices = sparse->items.items[0], *values = sparse->items.items[1];
    int64_t count = type_element_count(type);
    if (values->kind != ATTRIBUTE_DENSE || count > MAX_EXPANDED_LANES) return NULL;
    size_t bytes = (size_t)count * sizeof(Integer);
    Integer *lanes = arena_borrow(&context->arena, bytes);
    Integer zero = integer_from_unsigned(&context->arena, type->element->width, 0);
    for (int64_t lane = 0; lane < count; lane++) lanes[lane] = zero;
    /* Backwards, since the first entry for a position counts. */
    for (int64_t entry = indices->is_splat ? 1 : indices->type->shape[0]; count && entry-- > 0;) {
        int64_t lane = 0;
        for (uint32_t axis = 0; axis < type->rank; axis++)
            lane = lane * type->shape[axis] + attribute_lane_int64(indices, (size_t)entry * type->rank + axis);
        lanes[lane] = attribute_lane(context, values, (size_t)entry);
    }
    const Attribute *dense = attribute_dense(context, type, lanes, (size_t)count);
    arena_give_back(&context->arena, lanes, bytes);
    return dense;
}

/* Fills lanes[result * count + lane]. */
static bool evaluate_each_lane(Context *context, const Operation *op, EvaluateHook *evaluate,
                               const Attribute *const *constants, size_t result_count, size_t count, Integer *lanes) {
    Integer operands[MAX_LANE_OPERANDS], results[MAX_LANE_RESULTS];
    Evaluation evaluation = {.arena = &context->arena, .op = op, .operands = operands, .results = results};
    for (size_t lane = 0; lane < count; lane++) {
        context_step(context);
        for (uint32_t index = 0; index < op->operand_count; index++)
            operands[index] = constants[index]->kind == ATTRIBUTE_DENSE
                                  ? attribute_lane(context, constants[index], lane)
                                  : constants[index]->bits;
        if (evaluate(&evaluation) != EVALUATION_DEFINED) return false;
        if (evaluation_wrapped(&evaluation) && operation_wants_exact_integers(op)) return false; /* it must fail */
        for (size_t index = 0; index < result_count; index++) lanes[index * count + lane] = results[index];
    }
    return true;
}

bool evaluate_constants(Context *context, const Operation *op, EvaluateHook *evaluate,
                        const Attribute *const *constants, TypeList types, const Attribute **results) {
    size_t count = 1;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (!constant_has_lanes(constants[index])) return false;
        if (constant_lane_count(constants[index]) != 1) count = constant_lane_count(constants[index]);
    }
    if (!type_holds_constant(types.items[0])) return false;
    if (count == 1) {
        Integer lanes[MAX_LANE_RESULTS];
        if (!evaluate_each_lane(context, op, evaluate, constants, types.count, 1, lanes)) return false;
        for (uint32_t index = 0; index < types.count; index++)
            results[index] = attribute_splat(context, types.items[index], lanes[index]);
        return true;
    }
    size_t bytes = saturating_multiply(count, types.count * sizeof(Integer));
    Integer *lanes = arena_borrow(&context->arena, bytes);
    bool defined = evaluate_each_lane(context, op, evaluate, constants, types.count, count, lanes);
    for (uint32_t index = 0; defined && index < types.count; index++)
        results[index] = attribute_dense(context, types.items[index], lanes + index * count, count);
    arena_give_back(&context->arena, lanes, bytes);
    return defined;
}

FoldOutcome fold_numbers_with(Fold *fold, EvaluateHook *evaluate) {
    const Operation *op = fold->op;
    const Attribute *constants[MAX_LANE_OPERANDS], *results[MAX_LANE_RESULTS];
    const Type *types[MAX_LANE_RESULTS] = {result_type(op, 0), result_type(op, op->result_count - 1)};
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Attribute *constant = fold->constants[index];
        if (!constant) return FOLD_NOTHING;
        constants[index] = constant->kind == ATTRIBUTE_SPARSE ? expand_sparse(fold->context, constant) : constant;
    }
    if (!evaluate_constants(fold->context, op, evaluate, constants, (TypeList){types, op->result_count}, results))
        return FOLD_NOTHING;
    for (uint32_t index = 0; index < op->result_count; index++)
        fold->results[index] = (Folded){.attribute = results[index]};
    return FOLD_REPLACED;
}

FoldOutcome fold_lanes_with(Fold *fold, EvaluateHook *evaluate) {

    for (uint32_t index = 0; index < fold->op->operand_count; index++) {
        const Attribute *constant = fold->constants[index];

        if (LIKELY(!attribute_is_poison(constant))) continue;
        for (uint32_t result = 0; result < fold->op->result_count; result++)
            fold->results[result] = (Folded){.attribute = constant};
        return FOLD_REPLACED;
    }
    return fold_numbers_with(fold, evaluate);
}

FoldOutcome fold_lanes(Fold *fold) { return fold_lanes_with(fold, fold->op->definition->evaluate); }

FoldOutcome fold_constant_operation(Fold *fold) { return fold_to_attribute(fold, property_of(fold->op, 0)); }
