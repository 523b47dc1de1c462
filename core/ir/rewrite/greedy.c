/* The greedy driver. The order in which it visits ops and places constants shows in the output, so it is upstream's. */
#include "core/ir/analysis/effects.h"
#include "core/ir/worklist.h"

enum {
    USUAL_ITERATIONS = 10,
    /* Patterns can chase each other for ever round a cycle of uses, which graph regions allow. */
    CHANGES_PER_OPERATION = 256,
    SPARE_CHANGES = 100000,
};

typedef struct Driver {
    Rewriter rewriter;
    Worklist worklist;
    Table constants;      /* the ops that this iteration has hoisted */
    uint32_t hoist_mark;  /* in their `scratch` */
    RegionList branching; /* the regions of several blocks that this iteration has met */
    bool ran_away;
} Driver;

/* The entry block of the nearest region that a constant may not leave. */
static Block *constant_home(const Driver *driver, const Operation *op) {
    while (true) {
        const Operation *parent = operation_parent(op);
        if (parent == driver->worklist.root || has_trait(parent, TRAIT_ISOLATED | TRAIT_UNREGISTERED))
            return op->block->region->first;
        op = parent;
    }
}

typedef struct ConstantKey {
    const Operation *op;
    const Block *home;
} ConstantKey;

static bool is_same_constant(const void *item, const void *key) {
    const Operation *known = item, *op = ((const ConstantKey *)key)->op;
    return known->block == ((const ConstantKey *)key)->home && known->code == op->code &&
           property_of(known, 0) == property_of(op, 0) && result_type(known, 0) == result_type(op, 0);
}

/* Merges the constant with an equal one, or else hoists it. Returns whether it is still there. */
static bool place_constant(Driver *driver, Operation *op) {
    Block *home = constant_home(driver, op);
    uint64_t hash = hash_pointer(hash_pointer((uintptr_t)home, property_of(op, 0)), result_type(op, 0));
    Operation *known = table_find(&driver->constants, hash, is_same_constant, &(ConstantKey){op, home});
    if (known) {
        rewriter_replace_with_operation(&driver->rewriter, op, known);
        known->location = UNKNOWN_LOCATION;
        return false;
    }
    if (op->block != home || (op->previous && op->previous->scratch != driver->hoist_mark)) {
        if (op->block != home) op->location = UNKNOWN_LOCATION;
        operation_insert(op, home, home->first);
    }
    op->scratch = driver->hoist_mark;
    table_insert(&driver->rewriter.context->arena, &driver->constants, hash, op);
    return true;
}

static void seed_worklist(Driver *driver) {
    Context *context = driver->rewriter.context;
    const GreedyOptions *options = driver->worklist.options;
    const Operation *root = driver->worklist.root;
    worklist_clear(&driver->worklist);
    driver->hoist_mark = scratch_claim(context, SCRATCH_OF_OPERATIONS);
    for (Operation *op = options->bottom_up ? walk_first_post_order(root) : walk_next(root, root), *next; op;
         op = next) {
        next = options->bottom_up ? walk_next_post_order(op, root) : walk_next(op, root);
        context_step(context);
        if (UNLIKELY(!op->previous) && !op->block->previous && op->block->next)
            list_push(&context->arena, &driver->branching, op->block->region);
        if (options->no_folding || !is_shareable_constant(context, op) || place_constant(driver, op))
            worklist_add(&driver->worklist, op);
    }
    scratch_release(context, SCRATCH_OF_OPERATIONS);
    table_release(&context->arena, &driver->constants);
    if (!options->bottom_up) worklist_reverse(&driver->worklist);
}

/* Dead blocks may hold cycles of uses, which patterns are not written for. */
static bool erase_dead_blocks(Driver *driver) {
    bool changed = false;
    for (uint32_t index = 0; index < driver->branching.count; index++)
        changed |= rewriter_erase_unreachable_blocks(&driver->rewriter, driver->branching.items[index]);
    list_release(&driver->rewriter.context->arena, &driver->branching);
    return changed;
}

static bool try_pattern(Rewriter *rewriter, bool (*apply)(Rewriter *, Operation *), Operation *op) {
    builder_move_before(rewriter, op);
    rewriter->location = op->location;
    return apply(rewriter, op);
}

static bool apply_patterns(Driver *driver, Operation *op) {
    const GreedyOptions *options = driver->worklist.options;
    for (const RootedPattern *pattern = options->patterns; pattern && pattern->root; pattern++)
        if (pattern->root == op->code && try_pattern(&driver->rewriter, pattern->apply, op)) return true;
    if (options->canonicalize)
        for (const Pattern *pattern = op->definition->patterns; pattern && pattern->apply; pattern++)
            if (try_pattern(&driver->rewriter, pattern->apply, op)) return true;
    return false;
}

/* Returns whether anything changed. */
static bool drain_worklist(Driver *driver) {
    const GreedyOptions *options = driver->worklist.options;
    Rewriter *rewriter = &driver->rewriter;
    uint64_t changes = 0, most_changes = (uint64_t)driver->worklist.stack.count * CHANGES_PER_OPERATION + SPARE_CHANGES;
    int64_t rewrites = 0;
    for (Operation *op; !driver->ran_away && (op = worklist_pop(&driver->worklist));) {
        context_step(rewriter->context);
        if (operation_is_dead(op)) {
            rewriter_erase(rewriter, op);
        } else if (options->no_folding || rewriter_fold(rewriter, op) == FOLD_NOTHING) {
            if (!apply_patterns(driver, op)) continue;
            if (++rewrites == options->max_rewrites) return true;
        }
        driver->ran_away = ++changes > most_changes;
    }
    return changes > 0;
}

bool rewrite_greedily(Context *context, Operation *root, const GreedyOptions *options) {
    Driver driver = {.rewriter = {.context = context, .worklist = &driver.worklist},
                     .worklist = {context, root, options}};
    int64_t iterations_left = options->max_iterations ? options->max_iterations : USUAL_ITERATIONS;
    bool changed = true;
    for (; changed && !driver.ran_away && iterations_left != 0; iterations_left--) {
        seed_worklist(&driver);
        changed = erase_dead_blocks(&driver);
        if (!options->only_constants) changed |= drain_worklist(&driver);
        if (options->simplify_regions) changed |= options->simplify_regions(&driver.rewriter, root);
    }
    list_release(&context->arena, &driver.worklist.stack);
    return !changed;
}
