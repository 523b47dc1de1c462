/* Making tensors, and reading their elements and shapes. Part of upstream's dialect. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    TENSOR_BEFORE_FIRST = DIALECT_TENSOR * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/tensor/tensor.def"
#undef OP
};

extern const Dialect tensor_dialect;

/* The operand groups of insert_slice. Each of the last three has a property too, in order from 1: an array with a
 * number for each dimension, or DYNAMIC where the group's next operand gives it. */
enum { SLICE_SOURCE, SLICE_DESTINATION, SLICE_OFFSETS, SLICE_SIZES, SLICE_STRIDES };
static inline const Attribute *slice_numbers(const Operation *op, size_t group) { return property_of(op, group - 1); }
/* The properties of expand_shape. Its output shape is such an array as well, filled in by the operands after the first.
 */
enum { EXPAND_REASSOCIATION, EXPAND_OUTPUT_SHAPE };
/* Whether it was written as in 2022, with no operands for its `?`: each follows from the source's extent. */
static inline bool expand_infers_extents(const Operation *op) {
    return op->operand_count == 1 && !type_has_static_shape(result_type(op, 0));
}
