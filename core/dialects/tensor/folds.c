#include "core/dialects/tensor/hooks.h"
#include "core/ir/rewrite/rewriter.h"

FoldOutcome tensor_fold_dim(Fold *fold) {
    uint32_t dimension;
    if (!dim_has_known_dimension(fold->op, &dimension)) return FOLD_NOTHING;
    if (fold_static_dim(fold, dimension)) return FOLD_REPLACED;
    const Operation *generate = defined_by(operand_of(fold->op, 0), TENSOR_GENERATE);
    if (generate) return fold_to_value(fold, dynamic_extent_of(generate, dimension));
    Value *precise = before_vague_cast(operand_of(fold->op, 0));
    if (!precise) return FOLD_NOTHING;
    operation_set_operand(fold->op, 0, precise);
    return FOLD_IN_PLACE;
}

FoldOutcome tensor_fold_rank(Fold *fold) {
    const Type *type = operand_type(fold->op, 0);
    return type->is_unranked ? FOLD_NOTHING : fold_to_integer(fold, type->rank);
}

/* Element `index` of a dense attribute, or with no attribute, zero. */
static const Attribute *element_constant(Context *context, const Type *element, const Attribute *dense, size_t index) {
    const Type *lane = dense_lane_type(element);
    size_t count = dense_lanes_per_element(element);
    const Attribute *parts[2];
    for (size_t part = 0; part < count; part++)
        parts[part] = attribute_scalar(context, lane,
                                       dense ? attribute_lane(context, dense, index * count + part)
                                             : integer_from_unsigned(&context->arena, lane->width, 0));
    return count == 1 ? parts[0] : attribute_array(context, (AttributeList){parts, 2});
}

/* The first value that is listed at these indices. */
static const Attribute *sparse_element(Context *context, const Attribute *sparse, const Attribute *const *indices) {
    const Attribute *table = sparse->items.items[0], *values = sparse->items.items[1];
    uint32_t rank = sparse->type->rank;
    if (values->kind != ATTRIBUTE_DENSE) return NULL;
    for (size_t entry = 0; entry < (size_t)values->type->shape[0]; entry++) {
        uint32_t same = 0;
        while (same < rank && attribute_lane_int64(table, entry * rank + same) == attribute_int64(indices[same]))
            same++;
        if (same == rank) return element_constant(context, sparse->type->element, values, entry);
        context_step(context);
    }
    return element_constant(context, sparse->type->element, NULL, 0);
}

/* The row-major position of constant indices, which may wrap unless each is within its extent. */
static uint64_t flatten(const Type *type, const Attribute *const *indices, bool *is_inside) {
    uint64_t position = 0;
    *is_inside = true;
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        uint64_t index = indices[dimension]->bits.word, extent = (uint64_t)type->shape[dimension];
        position = position * extent + index;
        *is_inside &= index < extent;
    }
    return position;
}

static FoldOutcome fold_extract_of_insert(Fold *fold) {
    const Operation *insert = defined_by(operand_of(fold->op, 0), TENSOR_INSERT);
    if (!insert) return FOLD_NOTHING;
    for (uint32_t index = 1; index < fold->op->operand_count; index++)
        if (value_constant(operand_of(insert, index + 1)) != fold->constants[index]) return FOLD_NOTHING;
    return fold_to_value(fold, operand_of(insert, 0));
}

FoldOutcome tensor_fold_extract(Fold *fold) {
    const Type *type = operand_type(fold->op, 0);
    if (type_is_mutable(fold->context, type)) return FOLD_NOTHING;
    const Attribute *tensor = fold->constants[0], *const *indices = fold->constants + 1;
    bool is_dense = attribute_is(tensor, ATTRIBUTE_DENSE), is_inside;
    if (is_dense && tensor->is_splat)
        return fold_to_attribute(fold, element_constant(fold->context, type->element, tensor, 0));
    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        if (!attribute_is(indices[dimension], ATTRIBUTE_INTEGER)) return FOLD_NOTHING;

    uint64_t position = flatten(type, indices, &is_inside);
    const Operation *listed = defined_by(operand_of(fold->op, 0), TENSOR_FROM_ELEMENTS);
    if (listed) return fold_to_value(fold, position < listed->operand_count ? operand_of(listed, position) : NULL);
    if (is_dense && is_inside)
        return fold_to_attribute(fold, element_constant(fold->context, type->element, tensor, position));
    if (attribute_is(tensor, ATTRIBUTE_SPARSE) && is_inside)
        return fold_to_attribute(fold, sparse_element(fold->context, tensor, indices));
    return fold_extract_of_insert(fold);
}

/* Inserting a splat's own value changes nothing. */
FoldOutcome tensor_fold_insert(Fold *fold) {
    const Attribute *scalar = fold->constants[0], *tensor = fold->constants[1];
    if (!scalar || !attribute_is(tensor, ATTRIBUTE_DENSE) || !tensor->is_splat) return FOLD_NOTHING;
    return fold_to_attribute(fold, element_constant(fold->context, tensor->type->element, tensor, 0) == scalar ? tensor
                                                                                                               : NULL);
}

static bool is_number(const Attribute *constant) {
    return attribute_is(constant, ATTRIBUTE_INTEGER) || attribute_is(constant, ATTRIBUTE_FLOAT);
}

FoldOutcome tensor_fold_from_elements(Fold *fold) {
    const Type *type = result_type(fold->op, 0);
    if (dense_lane_type(type->element)->kind > TYPE_FLOAT) return FOLD_NOTHING;
    for (uint32_t index = 0; index < fold->op->operand_count; index++)
        if (!is_number(fold->constants[index]) && !attribute_is(fold->constants[index], ATTRIBUTE_ARRAY))
            return FOLD_NOTHING;
    LIST_OF(Integer) lanes = {0};
    for (uint32_t index = 0; index < fold->op->operand_count; index++) {
        const Attribute *constant = fold->constants[index];
        AttributeList parts = is_number(constant) ? ATTRIBUTES(constant) : constant->items;
        for (uint32_t part = 0; part < parts.count; part++)
            list_push(&fold->context->arena, &lanes, parts.items[part]->bits);
    }
    const Attribute *dense = attribute_dense(fold->context, type, lanes.items, lanes.count);
    list_release(&fold->context->arena, &lanes);
    return fold_to_attribute(fold, dense);
}

FoldOutcome tensor_fold_splat(Fold *fold) {
    const Type *type = result_type(fold->op, 0);
    if (!is_number(fold->constants[0]) || !type_has_static_shape(type)) return FOLD_NOTHING;
    return fold_to_attribute(fold, attribute_splat(fold->context, type, fold->constants[0]->bits));
}
