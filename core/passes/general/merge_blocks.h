/* Simplifications of blocks and their arguments. Those that return a bool say whether they changed anything. */
#pragma once

#include "core/ir/rewrite/rewriter.h"

/* Blocks that differ only in the outside values that they use become one, which takes those as arguments. */
bool merge_identical_blocks(Rewriter *rewriter, Region *region);
/* An argument to which every predecessor passes the same value is that value. */
bool drop_redundant_arguments(Rewriter *rewriter, Region *region);
/* Erases the arguments whose scratch is not `kept`, but for the entry block's, and what each branch passes to them. */
bool erase_unmarked_arguments(Context *context, const Region *region, uint32_t kept);
