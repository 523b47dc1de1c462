/* Structured control flow. Every region but scf.execute_region's is one block, whose last op is its terminator. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    SCF_BEFORE_FIRST = DIALECT_SCF * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/scf/scf.def"
#undef OP
};

extern const Dialect scf_dialect;

static inline Operation *terminator_of(const Operation *op, size_t region) { return body_of(op, region)->last; }

/* scf.for's operands. Its body takes the induction variable and then the carried values. */
enum { FOR_LOWER, FOR_UPPER, FOR_STEP, FOR_FIRST_INITIAL };
static inline bool for_is_unsigned(const Operation *op) { return property_of(op, 0) != NULL; }
static inline Value *for_induction_variable(const Operation *op) { return argument_of(body_of(op, 0), 0); }
static inline Value *for_carried(const Operation *op, size_t index) { return argument_of(body_of(op, 0), index + 1); }
static inline Value *for_initial(const Operation *op, size_t index) {
    return operand_of(op, FOR_FIRST_INITIAL + index);
}

/* scf.if's regions; the second may have no block. */
enum { IF_THEN, IF_ELSE };

/* scf.while's regions. The first ends in scf.condition: the condition, then what goes on to the second or out. */
enum { WHILE_BEFORE, WHILE_AFTER };

/* scf.index_switch's region 0 is the default, and region i + 1 is case i. Returns the one that runs. */
size_t index_switch_region_for(const Operation *op, int64_t value);

/* scf.parallel's operand groups. Its body ends in scf.reduce, whose region i combines operand i into result i. */
typedef enum ParallelGroup { PARALLEL_LOWER, PARALLEL_UPPER, PARALLEL_STEP, PARALLEL_INITIAL } ParallelGroup;
static inline uint32_t parallel_dimensions(const Operation *op) { return operand_group(op, PARALLEL_LOWER).count; }
static inline Value *parallel_operand(const Operation *op, ParallelGroup group, size_t index) {
    return operand_of(op, operand_group(op, group).start + index);
}
const Attribute *parallel_segment_sizes(Context *context, uint32_t dimensions, uint32_t results);

/* Builders. Each leaves the builder where it was, and makes blocks that have their arguments and no ops. */

/* The result types are those of `initial`. End the body with build_reduce. */
Operation *build_parallel(Builder *builder, ValueList lower, ValueList upper, ValueList steps, ValueList initial);
/* One region for each value, whose block takes two of its type. End each with SCF_REDUCE_RETURN. */
Operation *build_reduce(Builder *builder, ValueList values);
