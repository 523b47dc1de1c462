/* The ops that the greedy driver has still to look at, last in first out. Private to builder, rewriter and driver. */
#pragma once

#include "core/ir/rewrite/rewriter.h"

typedef struct Worklist {
    Context *context;
    const Operation *root;
    const GreedyOptions *options;
    OperationList stack;
    uint32_t mark; /* the worklist_mark of the ops on the stack */
} Worklist;

/* Leaves it empty. Its ops keep a mark that nothing looks for again, so there is nothing to clean. */
static inline void worklist_clear(Worklist *worklist) {
    worklist->stack.count = 0;
    worklist->mark = context_new_mark(worklist->context);
}

/* Adds just `op`, which lies inside the root. */
static inline void worklist_push(Worklist *worklist, Operation *op) {
    if (op->worklist_mark == worklist->mark) return;
    /* Nothing canonicalizes a function itself, and it would come up again after every change inside it. */
    if (op->region_count && has_trait(op, TRAIT_ISOLATED) && !op->definition->patterns && !worklist->options->patterns)
        return;
    list_push(&worklist->context->arena, &worklist->stack, op);
    op->worklist_mark = worklist->mark;
}

void worklist_add_nested(Worklist *worklist, Operation *op);
/* Adds `op` and the ops around it, if it lies inside the root. `worklist` may be NULL. */
static inline void worklist_add(Worklist *worklist, Operation *op) {
    if (!worklist || op->erased) return;
    if (operation_parent(op) == worklist->root)
        worklist_push(worklist, op);
    else
        worklist_add_nested(worklist, op);
}

/* As `op` is about to be erased: the ops that feed it may become dead, or left with one user. */
void worklist_note_erasure(Worklist *worklist, Operation *op);

/* NULL when it is empty. */
static inline Operation *worklist_pop(Worklist *worklist) {
    enum { FETCHED_AHEAD = 12 };
    while (worklist->stack.count) {
        Operation *op = list_pop(&worklist->stack);
        if (worklist->stack.count >= FETCHED_AHEAD)
            prefetch_lines(worklist->stack.items[worklist->stack.count - FETCHED_AHEAD], 0, LINES_AN_OP);
        op->worklist_mark = 0;
        if (!op->erased && op->block) return op;
    }
    return NULL;
}

void worklist_reverse(Worklist *worklist);
