/* What a branch tells of its condition. */
#pragma once

#include "core/ir/rewrite/rewriter.h"

/* Uses constants, built at the rewriter, for `condition` in the ops of the two blocks, either of which may be NULL;
 * with `nested`, in the ops inside those too. Returns whether there was such a use. */
bool assume_condition(Rewriter *rewriter, Value *condition, Block *if_true, Block *if_false, bool nested);
