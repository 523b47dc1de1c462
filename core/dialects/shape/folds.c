#include "core/dialects/shape/hooks.h"
#include "core/dialects/ub/ub.h"

static FoldOutcome fold_to_index(Fold *fold, uint64_t value) {
    return fold_to_attribute(fold, attribute_integer(fold->context, type_index(fold->context), (int64_t)value));
}
static FoldOutcome fold_to_boolean(Fold *fold, bool value) {
    return fold_to_attribute(fold, attribute_boolean(fold->context, value));
}
static FoldOutcome fold_to_extents(Fold *fold, NumberList extents) {
    return extents.count <= MAX_EXTENTS ? fold_to_attribute(fold, extents_attribute(fold->context, extents))
                                        : FOLD_NOTHING;
}

static bool constant_size(const Fold *fold, size_t operand, int64_t *size) {
    return match_int64(operand_of(fold->op, operand), size);
}
static bool constant_extents(const Fold *fold, size_t operand, NumberList *extents) {
    return extents_of_constant(fold->context, fold->constants[operand], extents);
}

/* Sizes. */

FoldOutcome shape_fold_add(Fold *fold) {
    int64_t left = 0, right = 0;
    bool has_right = constant_size(fold, 1, &right);
    if (has_right && right == 0 && type_is_index(operand_type(fold->op, 1)) &&
        operand_type(fold->op, 0) == result_type(fold->op, 0))
        return fold_to_value(fold, operand_of(fold->op, 0));
    for (size_t operand = 0; operand < 2; operand++)
        if (attribute_is_poison(fold->constants[operand])) return fold_to_attribute(fold, fold->constants[operand]);
    return has_right && constant_size(fold, 0, &left) ? fold_to_index(fold, (uint64_t)left + (uint64_t)right)
                                                      : FOLD_NOTHING;
}

FoldOutcome shape_fold_multiply(Fold *fold) {
    int64_t left, right;
    if (!constant_size(fold, 0, &left) || !constant_size(fold, 1, &right)) return FOLD_NOTHING;
    return fold_to_index(fold, (uint64_t)left * (uint64_t)right);
}

/* Rounds down. Upstream folds a quotient between -1 and 0 to 0, against its own definition; we do not. */
FoldOutcome shape_fold_divide(Fold *fold) {
    int64_t left, right;
    if (!constant_size(fold, 0, &left) || !constant_size(fold, 1, &right) || right == 0) return FOLD_NOTHING;
    if (right == -1) return fold_to_index(fold, 0 - (uint64_t)left);
    return fold_to_index(fold, (uint64_t)(left / right - (left % right != 0 && (left < 0) != (right < 0))));
}

FoldOutcome shape_fold_same_operands(Fold *fold) {
    return operand_of(fold->op, 0) == operand_of(fold->op, 1) ? fold_to_value(fold, operand_of(fold->op, 0))
                                                              : FOLD_NOTHING;
}

FoldOutcome shape_fold_last_constant(Fold *fold) {
    return fold->op->operand_count ? fold_to_attribute(fold, fold->constants[fold->op->operand_count - 1])
                                   : FOLD_NOTHING;
}

FoldOutcome shape_fold_rank(Fold *fold) {
    NumberList extents;
    return constant_extents(fold, 0, &extents) ? fold_to_index(fold, extents.count) : FOLD_NOTHING;
}

FoldOutcome shape_fold_element_count(Fold *fold) {
    NumberList extents;
    if (!constant_extents(fold, 0, &extents)) return FOLD_NOTHING;
    uint64_t product = 1;
    for (uint32_t index = 0; index < extents.count; index++) product *= (uint64_t)extents.items[index];
    return fold_to_index(fold, product);
}

FoldOutcome shape_fold_dimension(Fold *fold) {
    const Type *type = operand_type(fold->op, 0);
    int64_t index;
    if (!constant_size(fold, 1, &index) || index < 0 || index >= type->rank || type->shape[index] == DYNAMIC)
        return FOLD_NOTHING;
    return fold_to_index(fold, (uint64_t)type->shape[index]);
}

FoldOutcome shape_fold_get_extent(Fold *fold) {
    NumberList extents;
    int64_t index;
    if (!constant_size(fold, 1, &index) || !constant_extents(fold, 0, &extents) || index < 0 || index >= extents.count)
        return FOLD_NOTHING;
    return fold_to_index(fold, (uint64_t)extents.items[index]);
}

/* Shapes. */

FoldOutcome shape_fold_from_extents(Fold *fold) {
    for (uint32_t index = 0; index < fold->op->operand_count; index++)
        if (!attribute_is(fold->constants[index], ATTRIBUTE_INTEGER)) return FOLD_NOTHING;
    NumberList extents = {0};
    for (uint32_t index = 0; index < fold->op->operand_count; index++)
        list_push(&fold->context->arena, &extents, attribute_int64(fold->constants[index]));
    return fold_to_extents(fold, extents);
}

FoldOutcome shape_fold_to_extent_tensor(Fold *fold) {
    NumberList extents;
    return constant_extents(fold, 0, &extents) ? fold_to_extents(fold, extents) : FOLD_NOTHING;
}

FoldOutcome shape_fold_broadcast(Fold *fold) {
    const Operation *op = fold->op;
    if (op->operand_count == 0) return FOLD_NOTHING;
    if (op->operand_count == 1)
        return operand_type(op, 0) == result_type(op, 0) ? fold_to_value(fold, operand_of(op, 0)) : FOLD_NOTHING;
    NumberList result = {0}, next;
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (!constant_extents(fold, index, &next) || !extents_broadcast(fold->context, result, next, &result))
            return FOLD_NOTHING;
    return fold_to_extents(fold, result);
}

FoldOutcome shape_fold_concatenate(Fold *fold) {
    NumberList left, right;
    if (!constant_extents(fold, 0, &left) || !constant_extents(fold, 1, &right)) return FOLD_NOTHING;
    return fold_to_extents(fold, extents_concatenate(fold->context, left, right));
}

FoldOutcome shape_fold_split(Fold *fold) {
    NumberList extents, parts[2];
    int64_t position;
    if (!constant_size(fold, 1, &position) || !constant_extents(fold, 0, &extents) ||
        !extents_split(extents, position, &parts[0], &parts[1]))
        return FOLD_NOTHING;
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        fold->results[index].attribute = extents_attribute(fold->context, parts[index]);
    return FOLD_REPLACED;
}

/* Questions and constraints. */

/* False if any operand is not a constant shape. */
static bool compare_constants(const Fold *fold, bool *are_equal) {
    *are_equal = true;
    for (uint32_t index = 0; index < fold->op->operand_count; index++) {
        if (!attribute_is(fold->constants[index], ATTRIBUTE_DENSE)) return false;
        *are_equal &= fold->constants[index] == fold->constants[0];
    }
    return true;
}

FoldOutcome shape_fold_equal(Fold *fold) {
    bool are_equal;
    return compare_constants(fold, &are_equal) ? fold_to_boolean(fold, are_equal) : FOLD_NOTHING;
}

/* A constraint that fails stays, to fail when it runs. */
FoldOutcome shape_fold_must_equal(Fold *fold) {
    bool are_equal;
    return compare_constants(fold, &are_equal) && are_equal ? fold_to_boolean(fold, true) : FOLD_NOTHING;
}

FoldOutcome shape_fold_is_broadcastable(Fold *fold) {
    return fold->op->operand_count < 2 ? fold_to_boolean(fold, true) : FOLD_NOTHING;
}

/* An unknown extent is safe only beside ones. */
static bool surely_broadcast(NumberList left, NumberList right) {
    for (uint32_t back = 1; back <= MINIMUM(left.count, right.count); back++) {
        int64_t first = left.items[left.count - back], second = right.items[right.count - back];
        if (first != 1 && second != 1 && (first != second || first == DYNAMIC)) return false;
    }
    return true;
}

FoldOutcome shape_fold_must_broadcast(Fold *fold) {
    const Operation *op = fold->op;
    NumberList merged = {0}, next;
    uint32_t non_scalars = 0;
    for (uint32_t index = 0; index < op->operand_count; index++)
        non_scalars += !constant_extents(fold, index, &next) || next.count;
    for (uint32_t index = 0; non_scalars > 1 && index < op->operand_count; index++)
        if (!extents_of_value(fold->context, operand_of(op, index), &next) || !surely_broadcast(merged, next) ||
            !extents_broadcast(fold->context, merged, next, &merged))
            return FOLD_NOTHING;
    return fold_to_boolean(fold, true);
}

/* Constants are last, since the op is commutative: each that passes is dropped, and one that fails decides. */
FoldOutcome shape_fold_assuming_all(Fold *fold) {
    uint32_t count = fold->op->operand_count, kept = count;
    for (; kept > 0 && attribute_is(fold->constants[kept - 1], ATTRIBUTE_INTEGER); kept--)
        if (integer_is_zero(fold->constants[kept - 1]->bits)) return fold_to_boolean(fold, false);
    if (kept == 0) return fold_to_boolean(fold, true);
    if (kept == count) return FOLD_NOTHING;
    operation_splice_operands(fold->context, fold->op, (Range){kept, count - kept}, NO_VALUES);
    return FOLD_IN_PLACE;
}
