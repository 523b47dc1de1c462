/* The ops that the greedy driver has still to look at, last in first out. Private to builder, rewriter and driver. */
#pragma once

#include "core/ir/rewriter.h"

typedef struct Worklist {
    Context *context;
    const Operation *root;
    const GreedyOptions *options;
    OperationList stack; /* an op's worklist_position is its index here plus one, or 0 */
} Worklist;

/* Adds `op` and the ops around it, if it lies inside the root. `worklist` may be NULL. */
void worklist_add(Worklist *worklist, Operation *op);
/* As `op` is about to be erased: the ops that feed it may become dead, or left with one user. */
void worklist_note_erasure(Worklist *worklist, Operation *op);
/* NULL when it is empty. */
Operation *worklist_pop(Worklist *worklist);
void worklist_reverse(Worklist *worklist);
