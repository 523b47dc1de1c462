/* Edits that tell the worklist what to look at again. They work on a plain builder too. */
#pragma once

#include "core/ir/builder.h"
#include "core/ir/types.h"

typedef Builder Rewriter;

/* These return true, so that a pattern can end in `return rewriter_replace(...)`. */
bool rewriter_replace(Rewriter *rewriter, Operation *op, Value *value);
bool rewriter_replace_all(Rewriter *rewriter, Operation *op, ValueList values);
bool rewriter_replace_with_operation(Rewriter *rewriter, Operation *op, Operation *replacement);
bool rewriter_erase(Rewriter *rewriter, Operation *op);
/* After editing `op` directly. */
bool rewriter_modified(Rewriter *rewriter, Operation *op);

/* What is built next stands for `matched` as well, and gains its location. */
void rewriter_fuse_location(Rewriter *rewriter, const Operation *matched);

void rewriter_set_operand(Rewriter *rewriter, Operation *op, size_t index, Value *value);
void rewriter_replace_uses(Rewriter *rewriter, Value *from, Value *to);
/* Before `before`, or to the end of `block` if that is NULL. */
void rewriter_move(Rewriter *rewriter, Operation *op, Block *block, Operation *before);
/* Moves the ops of `source` there, with `arguments` for its arguments, and erases it. */
void rewriter_inline_block(Rewriter *rewriter, Block *source, Block *block, Operation *before, ValueList arguments);
void rewriter_erase_block(Rewriter *rewriter, Block *block);
/* Not those of the regions inside it. Returns whether there were any. */
bool rewriter_erase_unreachable_blocks(Rewriter *rewriter, Region *region);

/* Whether a value of this type is a handle to something that an op may change, whatever the traits of its users say. */
static inline bool type_is_mutable(const Context *context, const Type *type) {
    return !context->sparse_tensors_are_values && type->kind == TYPE_TENSOR && type->encoding;
}
/* A mutable constant makes a new object each time it runs, so it is not merged, moved or folded into its users. */
static inline bool is_shareable_constant(const Context *context, const Operation *op) {
    return has_trait(op, TRAIT_CONSTANT) && !type_is_mutable(context, result_type(op, 0));
}

/* Folds once, by the op's hook and then its traits, and replaces it if that is the outcome. */
FoldOutcome rewriter_fold(Rewriter *rewriter, Operation *op);

typedef struct RootedPattern {
    Opcode root;
    bool (*apply)(Rewriter *rewriter, Operation *op);
} RootedPattern;

/* Besides the patterns, the driver erases dead ops, folds, and hoists and merges constants. */
typedef struct GreedyOptions {
    bool canonicalize;             /* apply each op's own patterns */
    const RootedPattern *patterns; /* these come first; ends in a root of 0 */
    bool bottom_up;                /* start from the last op */
    bool no_folding;               /* only the patterns, and erasing what they leave dead */
    bool only_constants;           /* hoist and merge them, and visit no other op */
    int64_t max_iterations;        /* 0 for the usual 10; negative for no limit */
    int64_t max_rewrites;          /* in one iteration; 0 for no limit */
    /* Run on the root after each iteration; returns whether it changed anything. */
    bool (*simplify_regions)(Rewriter *rewriter, Operation *root);
    void *user; /* see rewriter_user */
} GreedyOptions;

/* Rewrites all that is inside `root` until nothing changes. Returns whether it got there within the limits. */
bool rewrite_greedily(Context *context, Operation *root, const GreedyOptions *options);
void *rewriter_user(const Rewriter *rewriter);
