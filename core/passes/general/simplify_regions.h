/* The control-flow cleanup that canonicalize runs after each iteration. Each returns whether it changed anything. */
#pragma once

#include "core/ir/rewrite/rewriter.h"

/* Erases unreachable blocks, and the ops and block arguments that nothing with an effect depends on. */
bool simplify_regions(Rewriter *rewriter, Operation *root);
/* Also merges identical blocks, and drops arguments to which every predecessor passes the same value. */
bool simplify_regions_aggressively(Rewriter *rewriter, Operation *root);
