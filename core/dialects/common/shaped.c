#include "core/dialects/common/shaped.h"

#include "core/dialects/common/elementwise.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

const TypeConstraint ranked_tensor_constraint = {"ranked tensor of any type values", type_is_ranked_tensor,
                                                 WRITTEN_AS_RANKED_TENSOR};

const Type *derive_element(UNUSED Context *context, const Type *source) {
    return type_is_shaped(source) ? source->element : NULL;
}

const Type *type_with_constant_extents(Context *context, const Operation *maker, ValueList *remaining) {
    const Type *type = result_type(maker, 0);
    NumberList shape = {0};
    uint32_t next_operand = 0;
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        int64_t extent = type->shape[dimension];
        Value *operand = extent == DYNAMIC ? operand_of(maker, next_operand++) : NULL;
        if (operand && (!match_int64(operand, &extent) || extent < 0)) {
            extent = DYNAMIC;
            list_push(&context->arena, remaining, operand);
        }
        list_push(&context->arena, &shape, extent);
    }
    const Type *refined =
        remaining->count < next_operand ? type_with_shape(context, type, shape.count, shape.items) : NULL;
    list_release(&context->arena, &shape);
    if (!refined) list_release(&context->arena, remaining);
    return refined;
}

bool dim_has_known_dimension(const Operation *op, uint32_t *dimension) {
    int64_t index;
    if (!match_int64(operand_of(op, 1), &index) || index < 0 || index >= operand_type(op, 0)->rank) return false;
    *dimension = (uint32_t)index;
    return true;
}

bool dim_is_speculatable(const Operation *op) {
    uint32_t dimension;
    return dim_has_known_dimension(op, &dimension);
}

bool cast_is_speculatable(const Operation *op) {
    return result_type(op, 0)->is_unranked || shape_refines(operand_type(op, 0), result_type(op, 0));
}

bool maker_is_speculatable(const Operation *op) { return type_has_static_shape(result_type(op, 0)); }

bool access_is_speculatable(const Operation *op) {
    uint32_t tensor = op->operand_count - 1;
    while (!type_is_shaped(operand_type(op, tensor))) tensor--;
    const Type *type = operand_type(op, tensor);
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        int64_t index;
        if (!match_int64(operand_of(op, tensor + 1 + dimension), &index) || index < 0 ||
            type->shape[dimension] == DYNAMIC || index >= type->shape[dimension])
            return false;
    }
    return true;
}

FoldOutcome fold_static_dim(Fold *fold, uint32_t dimension) {
    int64_t extent = operand_type(fold->op, 0)->shape[dimension];
    return extent == DYNAMIC ? FOLD_NOTHING : fold_to_integer(fold, extent);
}

void verify_indices_after(Context *context, const Operation *op, uint32_t container, const char *fault) {
    uint32_t rank = operand_type(op, container)->rank, count = op->operand_count - container - 1;
    if (count != rank) operation_error(context, op, "%s, expected %u but got %u", fault, rank, count);
}

void refuse_cast(Context *context, const Operation *op) {
    operation_error(context, op, "operand type '%s' and result type '%s' are cast incompatible",
                    type_string(context, operand_type(op, 0)), type_string(context, result_type(op, 0)));
}

bool shape_refines(const Type *precise, const Type *vague) {
    if (precise->is_unranked || vague->is_unranked || precise->rank != vague->rank) return false;
    for (uint32_t dimension = 0; dimension < vague->rank; dimension++)
        if (!extent_refines(precise->shape[dimension], vague->shape[dimension])) return false;
    return true;
}
