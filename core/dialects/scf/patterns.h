/* scf's canonicalization, and the edits that its patterns share. */
#pragma once

#include "core/dialects/cf/conditions.h"
#include "core/dialects/scf/scf.h"
#include "core/ir/rewrite/rewriter.h"

extern const Pattern for_patterns[], parallel_patterns[], if_patterns[], while_patterns[], execute_region_patterns[],
    index_switch_patterns[];
FoldOutcome fold_if(Fold *fold);

/* For any op whose terminators forward values to its results and block arguments: see forwarding.c. */
bool use_only_forwarded_value(Rewriter *rewriter, Operation *op);
bool use_first_of_equal_slots(Rewriter *rewriter, Operation *op);
bool remove_unused_slots(Rewriter *rewriter, Operation *op);
#define FORWARDING_PATTERNS                                                                                            \
    {use_only_forwarded_value}, {use_first_of_equal_slots}, { remove_unused_slots }

static inline bool is_constant_one(const Value *value) {
    return integer_constant(value) && integer_is_one(value_constant(value)->bits);
}
static inline bool is_only_terminator(const Block *block) { return block->first == block->last; }

ValueList yielded_values(Context *context, const Block *block);
/* Puts a new scf.yield in place of the block's terminator. */
void replace_yield(Rewriter *rewriter, Block *block, ValueList values);
/* Runs one of the op's blocks in its place, once. Does nothing, and returns false, unless it ends in scf.yield. */
bool replace_with_block(Rewriter *rewriter, Operation *op, Block *block, ValueList arguments);
/* Builds an op like `op` with other results, and moves the regions of `op` into it. */
Operation *rebuild_with_results(Rewriter *rewriter, Operation *op, TypeList results);
