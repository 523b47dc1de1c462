#include "core/passes/general/simplify_regions.h"

#include "core/ir/analysis/control_flow.h"
#include "core/ir/analysis/effects.h"
#include "core/passes/general/merge_blocks.h"

static bool has_many_blocks(const Region *region) { return region->first != region->last; }

/* Calls `simplify` on each region of several blocks, at or inside `root`, outermost first. */
static bool for_each_graph(Rewriter *rewriter, Operation *root, bool (*simplify)(Rewriter *, Region *)) {
    bool changed = false;
    for (Operation *op = root; op; op = walk_next(op, root))
        for (size_t index = 0; index < op->region_count; index++)
            if (has_many_blocks(region_of(op, index))) changed |= simplify(rewriter, region_of(op, index));
    return changed;
}

/* Liveness. Whatever has an effect is live, and so is all that it depends on. What a branch passes is live only if the
 * argument that receives it is, which is how a dead cycle through a loop's arguments is found. */

typedef struct Liveness {
    Context *context;
    uint32_t mark;     /* in the scratch of live ops and block arguments */
    ValueList pending; /* live, with what they depend on still to be marked */
} Liveness;

static void mark_value(Liveness *liveness, Value *value) {
    uint32_t *scratch = value->is_argument ? &value->scratch : &value_definition(value)->scratch;
    if (*scratch != liveness->mark) list_push(&liveness->context->arena, &liveness->pending, value);
    *scratch = liveness->mark;
}

static void mark_operands_between(Liveness *liveness, const Operation *op, uint32_t start, uint32_t end) {
    for (uint32_t index = start; index < end; index++) mark_value(liveness, operand_of(op, index));
}

static void mark_operands(Liveness *liveness, const Operation *op) {
    uint32_t start = 0;
    for (uint32_t successor = 0; successor < op->successor_count; successor++) {
        if (!operation_is_branch(op)) { /* we cannot edit what it passes, so the block keeps all its arguments */
            ValueList arguments = successor_of(op, successor)->arguments;
            for (uint32_t index = 0; index < arguments.count; index++) mark_value(liveness, arguments.items[index]);
            continue;
        }
        Range passed = successor_operands(op, successor);
        mark_operands_between(liveness, op, start, passed.start);
        start = passed.start + passed.count;
    }
    mark_operands_between(liveness, op, start, op->operand_count);
}

static void mark_incoming(Liveness *liveness, const Value *argument) {
    for (const Edge *edge = value_block(argument)->predecessors; edge; edge = edge->next) {
        if (!operation_is_branch(edge->owner)) continue;
        uint32_t first = successor_operands(edge->owner, edge_index(edge)).start;
        mark_value(liveness, operand_of(edge->owner, first + argument->index));
    }
}

static void mark_live(Liveness *liveness, Operation *op) {
    op->scratch = liveness->mark;
    mark_operands(liveness, op);
    while (liveness->pending.count) {
        const Value *value = list_pop(&liveness->pending);
        context_step(liveness->context);
        if (value->is_argument)
            mark_incoming(liveness, value);
        else
            mark_operands(liveness, value_definition(value));
    }
}

static void erase_dead_arguments(const Liveness *liveness, const Operation *op) {
    for (size_t index = 0; index < op->region_count; index++)
        if (has_many_blocks(region_of(op, index)))
            erase_unmarked_arguments(liveness->context, region_of(op, index), liveness->mark);
}

/* As upstream, this reports no change if it only erases arguments. */
static bool erase_dead(Rewriter *rewriter, Operation *root) {
    Context *context = rewriter->context;
    Liveness liveness = {context, scratch_claim(context, SCRATCH_OF_VALUES | SCRATCH_OF_OPERATIONS)};
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        if (op->scratch != liveness.mark && !operation_is_removable(op)) mark_live(&liveness, op);
    }
    list_release(&context->arena, &liveness.pending);

    OperationList dead = {0};
    for (Operation *op = root; op;) {
        bool is_live = op == root || op->scratch == liveness.mark;
        if (is_live)
            erase_dead_arguments(&liveness, op);
        else
            list_push(&context->arena, &dead, op);
        op = is_live ? walk_next(op, root) : walk_skip(op, root);
    }
    scratch_release(context, SCRATCH_OF_VALUES | SCRATCH_OF_OPERATIONS);
    bool changed = dead.count > 0;
    while (dead.count) rewriter_erase(rewriter, list_pop(&dead));
    list_release(&context->arena, &dead);
    return changed;
}

/* Where every region is one block that defines before it uses, dead code has an unused op at its end. */
static bool may_have_dead_code(Operation *root) {
    const Block *ordered = NULL;
    for (Operation *op = root; op; op = walk_next(op, root)) {
        for (size_t index = 0; index < op->region_count; index++)
            if (has_many_blocks(region_of(op, index))) return true;
        if (op == root) continue;
        if (operation_is_dead(op)) return true;
        if (op->result_count == 0 || op->block == ordered) continue;
        if (!region_has_dominance(op->block->region)) return true;
        ordered = op->block;
    }
    return false;
}

bool simplify_regions(Rewriter *rewriter, Operation *root) {
    if (!may_have_dead_code(root)) return false;
    bool changed = for_each_graph(rewriter, root, rewriter_erase_unreachable_blocks);
    return erase_dead(rewriter, root) || changed;
}

bool simplify_regions_aggressively(Rewriter *rewriter, Operation *root) {
    bool changed = simplify_regions(rewriter, root);
    changed |= for_each_graph(rewriter, root, merge_identical_blocks);
    return for_each_graph(rewriter, root, drop_redundant_arguments) || changed;
}
