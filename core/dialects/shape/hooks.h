/* What the rows of shape.def name. */
#pragma once

#include "core/dialects/common/elementwise.h"
#include "core/dialects/shape/shape.h"

void shape_parse_constant(Parser *parser, OperationState *state);
void shape_print_constant(Printer *printer, const Operation *op);
void shape_parse_reduce(Parser *parser, OperationState *state);
void shape_print_reduce(Printer *printer, const Operation *op);
void shape_parse_assuming(Parser *parser, OperationState *state);
void shape_print_assuming(Printer *printer, const Operation *op);
const char *shape_name_size(Context *context, const Operation *op, uint32_t index);

VerifyHook shape_verify_size_result, shape_verify_shape_result, shape_verify_constant, shape_verify_shape_of,
    shape_verify_extreme, shape_verify_meet, shape_verify_reduce, shape_verify_yield, shape_verify_assuming,
    shape_verify_assuming_all, shape_verify_broadcastable;
void shape_verify_attribute(Context *context, const Operation *op, Text name, const Attribute *value);

FoldHook shape_fold_add, shape_fold_multiply, shape_fold_divide, shape_fold_broadcast, shape_fold_equal,
    shape_fold_from_extents, shape_fold_is_broadcastable, shape_fold_rank, shape_fold_to_extent_tensor,
    shape_fold_dimension, shape_fold_get_extent, shape_fold_last_constant, shape_fold_same_operands,
    shape_fold_element_count, shape_fold_split, shape_fold_concatenate, shape_fold_assuming_all,
    shape_fold_must_broadcast, shape_fold_must_equal;

PatternHook shape_give_broadcast_a_length, shape_merge_constant_operands, shape_forward_single_operand,
    shape_skip_operand_casts, shape_drop_repeated_operands, shape_drop_empty_operands, shape_rank_of_ranked,
    shape_undo_conversion, shape_of_static, shape_flatten_witnesses, shape_forward_single_witness,
    shape_drop_implied_broadcasts, shape_join_equalities, shape_drop_unused_results, shape_inline_assumed,
    shape_constrain_one_value;
