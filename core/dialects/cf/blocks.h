/* Splits and joins blocks. Long blocks cost only their shorter part, so that a series of edits stays linear. */
#pragma once

#include "core/dialects/cf/cf.h"
#include "core/ir/rewrite/rewriter.h"

/* The one edge that leads to `block`; NULL if there are more, or none. */
static inline Edge *only_predecessor(const Block *block) {
    return block->predecessors && !block->predecessors->next ? block->predecessors : NULL;
}

/* Whether it is a cf.br to a block that nothing else leads to. */
bool can_merge_across(const Operation *branch);
/* Joins the two blocks, and perhaps those before them. Any of them may be the one that remains. */
void merge_across_branch(Rewriter *rewriter, Operation *branch);
/* Moves the blocks of `region`, whose entry has no arguments, to where `op` is, and erases `op`. Each terminator with
 * the code `exit` becomes a branch to what followed `op`, passing the values of its results. */
void replace_with_blocks(Rewriter *rewriter, Operation *op, Region *region, Opcode exit);
