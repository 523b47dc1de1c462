/* Branches between blocks, and dominance. */
#pragma once

#include "core/ir/operation.h"

/* Whether we know which operands go to which successor; not so for an unregistered terminator. */
static inline bool operation_is_branch(const Operation *op) {
    return op->definition->successor_group || op->definition->successor_operands;
}
Range successor_operands(const Operation *op, uint32_t successor);

/* In the order of the text. */
BlockList region_unreachable_blocks(Context *context, const Region *region);
/* Whether control may come back to `block` once it has left. True as well if that would take too long to rule out. */
bool block_may_repeat(Context *context, Block *block);
/* Whether definitions must come before their uses there. */
bool region_has_dominance(const Region *region);

typedef struct DominatorNode {
    Block *block;
    struct DominatorNode *parent, *first_child, *next_sibling;
    uint32_t enter, leave; /* a node dominates those whose interval lies within its own */
} DominatorNode;

/* Builds each region's tree on first use. Start with {.context}; stale once an edge changes. */
typedef struct Dominance {
    Context *context;
    uint32_t mark; /* the dominance_mark of the blocks whose trees it has built */
} Dominance;

/* NULL for an unreachable block. */
const DominatorNode *dominator_node(Dominance *dominance, const Block *block);
/* Both in one region. Every block dominates itself, and any unreachable one. */
bool block_dominates(Dominance *dominance, const Block *first, const Block *second);
/* Whether `user` may use `value`. */
bool value_dominates(Dominance *dominance, const Value *value, const Operation *user);
