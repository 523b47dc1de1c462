#include "core/dialects/arith/arith.h"
#include "core/dialects/tensor/hooks.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/rewrite/rewriter.h"

/* Whether casting through `middle` asserts a rank or an extent that neither end has. */
static bool adds_knowledge(const Type *source, const Type *middle, const Type *result) {
    if (source->is_unranked && result->is_unranked) return !middle->is_unranked;
    for (uint32_t dimension = 0; dimension < middle->rank; dimension++) {
        int64_t extent = middle->shape[dimension];
        if (!extent_refines(source->is_unranked ? DYNAMIC : source->shape[dimension], extent) &&
            !extent_refines(result->is_unranked ? DYNAMIC : result->shape[dimension], extent))
            return true;
    }
    return false;
}

static Value *build_cast(Rewriter *rewriter, Value *value, const Type *type) {
    return build_value(rewriter, TENSOR_CAST, type, VALUES(value));
}

/* cast(cast(x)) -> cast(x), unless that drops a check or would not verify. */
bool tensor_merge_casts(Rewriter *rewriter, Operation *op) {
    const Operation *first = defined_by(operand_of(op, 0), TENSOR_CAST);
    if (!first) return false;
    const Type *source = operand_type(first, 0), *result = result_type(op, 0);
    if (!type_shapes_are_compatible(source, result) || adds_knowledge(source, operand_type(op, 0), result))
        return false;
    return rewriter_replace(rewriter, op, build_cast(rewriter, operand_of(first, 0), result));
}

/* cast(empty(n, m)) -> empty(m), when the cast only adds extents. */
bool tensor_cast_of_empty(Rewriter *rewriter, Operation *op) {
    const Operation *empty = defined_by(operand_of(op, 0), TENSOR_EMPTY);
    const Type *type = result_type(op, 0);
    if (!empty || !tensor_type_refines(type, operand_type(op, 0))) return false;
    ValueList extents = {0};
    for (uint32_t dimension = 0, next = 0; dimension < type->rank; dimension++) {
        if (type->shape[dimension] == DYNAMIC) list_push(&rewriter->context->arena, &extents, operand_of(empty, next));
        next += operand_type(op, 0)->shape[dimension] == DYNAMIC;
    }
    return rewriter_replace(rewriter, op, build_value(rewriter, TENSOR_EMPTY, type, extents));
}

/* empty(4) : tensor<?> -> cast(empty() : tensor<4>), and the same for generate. */
bool tensor_absorb_constant_extents(Rewriter *rewriter, Operation *op) {
    ValueList remaining = {0};
    const Type *type = type_with_constant_extents(rewriter->context, op, &remaining);
    if (!type) return false;
    Operation *refined = BUILD(rewriter, op->code, .operands = remaining, .results = TYPES(type));
    if (op->region_count) region_move_blocks(region_of(op, 0), region_of(refined, 0), NULL);
    return rewriter_replace(rewriter, op, build_cast(rewriter, result_of(refined, 0), result_type(op, 0)));
}

/* dim(cast(x)) -> dim(x), and dim(insert(_, x)) -> dim(x). A tensor of rank 0 cannot be asked. */
bool tensor_dim_of_same_shape(Rewriter *rewriter, Operation *op) {
    const Operation *source = value_definition(operand_of(op, 0));
    if (source && (source->code == TENSOR_INSERT || source->code == TENSOR_INSERT_SLICE)) {
        rewriter_set_operand(rewriter, op, 0, operand_of(source, 1));
        return true;
    }
    if (!source || source->code != TENSOR_CAST ||
        (!operand_type(source, 0)->is_unranked && operand_type(source, 0)->rank == 0))
        return false;
    return rewriter_replace(
        rewriter, op,
        build_value(rewriter, TENSOR_DIM, result_type(op, 0), VALUES(operand_of(source, 0), operand_of(op, 1))));
}

/* dim(empty(n), 0) -> n */
bool tensor_dim_of_empty(Rewriter *rewriter, Operation *op) {
    const Operation *empty = defined_by(operand_of(op, 0), TENSOR_EMPTY);
    uint32_t dimension;
    if (!empty || !dim_has_known_dimension(op, &dimension) || operand_type(op, 0)->shape[dimension] != DYNAMIC)
        return false;
    return rewriter_replace(rewriter, op, dynamic_extent_of(empty, dimension));
}

/* The same element of another tensor. */
static Value *extract_from(Rewriter *rewriter, const Operation *extract, Value *tensor) {
    ValueList operands = operand_list(rewriter->context, extract, all_operands(extract));
    operands.items[0] = tensor;
    return build_value(rewriter, TENSOR_EXTRACT, tensor->type->element, operands);
}

/* extract(cast(x)) -> extract(x), if x is ranked. */
bool tensor_extract_of_cast(Rewriter *rewriter, Operation *op) {
    const Operation *cast = defined_by(operand_of(op, 0), TENSOR_CAST);
    if (!cast || operand_type(cast, 0)->is_unranked) return false;
    return rewriter_replace(rewriter, op, extract_from(rewriter, op, operand_of(cast, 0)));
}

/* extract(index_cast(x)) -> index_cast(extract(x)) */
bool tensor_extract_of_index_cast(Rewriter *rewriter, Operation *op) {
    const Operation *cast = defined_by(operand_of(op, 0), ARITH_INDEX_CAST);
    if (!cast || operand_type(cast, 0)->is_unranked || type_is_mutable(rewriter->context, operand_type(op, 0)))
        return false;
    Value *element = extract_from(rewriter, op, operand_of(cast, 0));
    return rewriter_replace(rewriter, op, build_value(rewriter, ARITH_INDEX_CAST, result_type(op, 0), VALUES(element)));
}

/* Whether `later` follows soon in the same block, with nothing between that could change what a load sees. */
static bool sees_same_memory(const Operation *earlier, const Operation *later) {
    enum { MAX_DISTANCE = 64 }; /* keeps the pass linear */
    const Operation *op = earlier->next;
    for (int distance = 0; op && op != later && distance < MAX_DISTANCE; distance++, op = op->next)
        if (operation_effects(op) & (TRAIT_WRITES | TRAIT_FREES)) return false;
    return op == later;
}

/* extract(generate { body }) -> body. Upstream also moves a body that loads past a store, which changes the result. */
bool tensor_extract_of_generate(Rewriter *rewriter, Operation *op) {
    const Operation *generate = defined_by(operand_of(op, 0), TENSOR_GENERATE);
    if (!generate || !operation_is_removable(generate) || operation_is_within(op, generate)) return false;
    if (type_is_mutable(rewriter->context, operand_type(op, 0))) return false;
    if ((operation_effects(generate) & TRAIT_READS) && !sees_same_memory(generate, op)) return false;
    Arena *arena = &rewriter->context->arena;
    const Block *body = body_of(generate, 0);
    Map mapping = {0};
    for (uint32_t index = 0; index < body->arguments.count; index++)
        map_put(arena, &mapping, argument_of(body, index), operand_of(op, index + 1));
    for (const Operation *step = body->first; step != body->last; step = step->next)
        builder_clone(rewriter, step, &mapping);
    Value *yielded = operand_of(body->last, 0), *copy = map_get(&mapping, yielded);
    map_release(arena, &mapping);
    return rewriter_replace(rewriter, op, copy ? copy : yielded);
}

/* insert(x, cast(t)) -> cast(insert(x, t)), when the cast only forgets extents. */
bool tensor_insert_into_cast(Rewriter *rewriter, Operation *op) {
    Value *precise = before_vague_cast(operand_of(op, 1));
    if (!precise) return false;
    ValueList operands = operand_list(rewriter->context, op, all_operands(op));
    operands.items[1] = precise;
    Operation *insert = BUILD(rewriter, TENSOR_INSERT, .operands = operands, .results = TYPES(precise->type),
                              .attributes = op->attributes);
    return rewriter_replace(rewriter, op, build_cast(rewriter, result_of(insert, 0), result_type(op, 0)));
}
