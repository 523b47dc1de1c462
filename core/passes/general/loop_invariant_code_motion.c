#include "core/dialects/common/elementwise.h"
#include "core/dialects/common/exact_integers.h"
#include "core/ir/analysis/effects.h"
#include "core/passes/mutable_tensors.h"
#include "core/passes/passes.h"

/* Bounds that are not negative compare alike as signed and as unsigned numbers. */
static bool is_certain_to_enter(const Operation *loop, size_t region) {
    if (!loop->definition->has_bounds) return region == 0;
    Range lower = operand_group(loop, 0), upper = operand_group(loop, 1);
    for (uint32_t index = 0; index < lower.count; index++) {
        int64_t from, to;
        if (!match_int64(operand_of(loop, lower.start + index), &from) ||
            !match_int64(operand_of(loop, upper.start + index), &to) || from < 0 || from >= to ||
            operand_type(loop, 0)->width > 64)
            return false;
    }
    return true;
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

static void hoist_from_region(Context *context, Operation *loop, size_t region) {
    bool is_reached = is_certain_to_enter(loop, region);
    bool may_overflow = operation_wants_exact_integers(loop);
    FOR_EACH_OPERATION_SAFELY (op, body_of(loop, region)) {
        if (!has_trait(op, TRAIT_TERMINATOR) && is_invariant(context, op) && operation_effects(op) == 0 &&
            (is_reached ? operation_may_run_earlier(op) : !may_overflow && operation_is_speculatable(op)) &&
            !operation_is_pinned(context, op))
            operation_insert(op, loop->block, loop);
        else if (op->region_count || operation_effects(op) & TRAIT_WRITES)
            is_reached = false; /* it may be an assertion, or never end */
    }
}

/* Inner loops come first, and definitions before their uses, so one pass moves every op as far as it can go. */
static void hoist_invariants(Context *context, Operation *root, UNUSED const Pass *pass) {
    for (Operation *loop = walk_first_post_order(root); loop; loop = walk_next_post_order(loop, root))
        for (size_t region = 0; region < loop->region_count && has_trait(loop, TRAIT_LOOP); region++)
            hoist_from_region(context, loop, region);
}

const PassDefinition loop_invariant_code_motion_pass = {
    .name = "loop-invariant-code-motion",
    .title = "LoopInvariantCodeMotion",
    .summary = "Move out of each loop the ops that give the same result on every iteration",
    .run = hoist_invariants,
    .is_local = true};
