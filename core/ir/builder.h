/* Makes ops at an insertion point. A builder that has a worklist is a rewriter: see rewriter.h. */
#pragma once

#include "core/ir/operation.h"

struct Builder {
    Context *context;
    Block *block;
    Operation *before; /* NULL for the end of the block */
    Location location; /* of what is built, unless its state has one */
    struct Worklist *worklist;
};

static inline void builder_move_before(Builder *builder, Operation *op) {
    builder->block = op->block;
    builder->before = op;
}
static inline void builder_move_after(Builder *builder, Operation *op) {
    builder->block = op->block;
    builder->before = op->next;
}
static inline void builder_move_to_end(Builder *builder, Block *block) {
    builder->block = block;
    builder->before = NULL;
}

/* Inserts a detached op; with no block it stays detached. */
Operation *builder_insert(Builder *builder, Operation *op);
Operation *builder_create(Builder *builder, const OperationState *state);
/* As BUILD(builder, ARITH_ADDI, .operands = VALUES(left, right), .results = TYPES(type)). */
#define BUILD(builder, ...) builder_create(builder, &(OperationState){.code = __VA_ARGS__})
/* For the common op with one result and default properties. */
Value *build_value(Builder *builder, Opcode code, const Type *type, ValueList operands);
Operation *builder_clone(Builder *builder, const Operation *op, Map *mapping);
/* Appends a block to `region` and moves the builder into it. */
Block *builder_add_block(Builder *builder, Region *region, TypeList argument_types);
/* Gives `region` a block if it has none, and ends that with an empty `terminator` if it ends in no terminator. */
void region_ensure_terminator(Context *context, Region *region, Opcode terminator, Location location);
