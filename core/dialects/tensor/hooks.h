/* What the rows of tensor.def refer to. */
#pragma once

#include "core/dialects/common/elementwise.h"
#include "core/dialects/common/shaped.h"
#include "core/dialects/tensor/tensor.h"

FoldHook tensor_fold_dim, tensor_fold_rank, tensor_fold_extract, tensor_fold_insert, tensor_fold_from_elements,
    tensor_fold_splat;

PatternHook tensor_merge_casts, tensor_cast_of_empty, tensor_dim_of_same_shape, tensor_dim_of_empty,
    tensor_absorb_constant_extents, tensor_extract_of_cast, tensor_extract_of_index_cast, tensor_extract_of_generate,
    tensor_insert_into_cast;

void tensor_parse_insert_slice(Parser *parser, OperationState *state);
void tensor_print_insert_slice(Printer *printer, const Operation *op);
void tensor_parse_expand_shape(Parser *parser, OperationState *state);
void tensor_print_expand_shape(Printer *printer, const Operation *op);
VerifyHook tensor_verify_insert_slice, tensor_verify_expand_shape;

static inline bool tensor_type_refines(const Type *precise, const Type *vague) {
    return precise->encoding == vague->encoding && shape_refines(precise, vague);
}
/* What `value` is a cast of, if that cast only forgets extents; otherwise NULL. */
static inline Value *before_vague_cast(const Value *value) {
    const Operation *cast = defined_by(value, TENSOR_CAST);
    return cast && tensor_type_refines(operand_type(cast, 0), value->type) ? operand_of(cast, 0) : NULL;
}
