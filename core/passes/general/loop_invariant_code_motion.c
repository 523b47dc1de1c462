#include "core/dialects/scf/scf.h"
#include "core/ir/analysis/effects.h"
#include "core/passes/mutable_tensors.h"
#include "core/passes/passes.h"

static bool is_loop(const Operation *op) {
    return op->code == SCF_FOR || op->code == SCF_PARALLEL || op->code == SCF_WHILE;
}

/* Any value that `op` can see is its own, from its block, or from outside the loop. */
static bool is_invariant(Context *context, const Operation *op) {
    for (const Operation *inner = op; inner; inner = walk_next(inner, op)) {
        context_step(context);
        for (uint32_t index = 0; index < inner->operand_count; index++)
            if (value_block(operand_of(inner, index)) == op->block) return false;
    }
    return true;
}

/* The loop may not run at all, so the op must be safe to run anyway. */
static bool may_hoist(Context *context, const Operation *op) {
    return !has_trait(op, TRAIT_TERMINATOR) && is_invariant(context, op) && operation_effects(op) == 0 &&
           operation_is_speculatable(op) && !operation_is_pinned(context, op);
}

/* Inner loops come first, and definitions before their uses, so one pass moves every op as far as it can go. */
static void hoist_invariants(Context *context, Operation *root, UNUSED const Pass *pass) {
    for (Operation *loop = walk_first_post_order(root); loop; loop = walk_next_post_order(loop, root))
        for (size_t region = 0; region < loop->region_count && is_loop(loop); region++)
            FOR_EACH_OPERATION_SAFELY (op, body_of(loop, region))
                if (may_hoist(context, op)) operation_insert(op, loop->block, loop);
}

const PassDefinition loop_invariant_code_motion_pass = {
    .name = "loop-invariant-code-motion",
    .title = "LoopInvariantCodeMotion",
    .summary = "Move out of each loop the ops that give the same result on every iteration",
    .run = hoist_invariants,
    .is_local = true};
