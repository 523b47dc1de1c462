#include "core/dialects/cf/conditions.h"

#include "core/dialects/arith/arith.h"

/* With more uses than this we may search the blocks instead, so that N branches on one condition do not cost N * N. */
enum { FEW_USES = 64 };

typedef struct Assumption {
    Rewriter *rewriter;
    Block *blocks[2]; /* by truth, as are the constants */
    Value *constants[2];
    bool nested;
} Assumption;

static void assume_at(Assumption *assumption, Use *use, bool truth) {
    if (!assumption->constants[truth])
        assumption->constants[truth] = build_boolean_constant(assumption->rewriter, truth);
    rewriter_set_operand(assumption->rewriter, use->owner, use_index(use), assumption->constants[truth]);
}

static const Operation *next_within(const Assumption *assumption, const Operation *op, const Block *block) {
    const Operation *next = assumption->nested ? walk_next(op, block_owner(block)) : op->next;
    return next && assumption->nested && !region_find_ancestor(block->region, next) ? NULL : next;
}

/* Costs only the smaller of the two counts. */
static bool has_fewer_uses_than_ops(const Assumption *assumption, const Value *condition) {
    const Use *use = condition->uses;
    for (size_t count = 0; use && count < FEW_USES; count++) use = use->next;
    for (size_t truth = 0; truth < 2; truth++) {
        const Block *block = assumption->blocks[truth];
        for (const Operation *op = block ? block->first : NULL; use && op; op = next_within(assumption, op, block))
            use = use->next;
    }
    return !use;
}

static void search_uses(Assumption *assumption, const Value *condition) {
    for (Use *use = condition->uses, *next; use; use = next) {
        next = use->next;
        const Block *block = use->owner->block;
        while (block && block != assumption->blocks[true] && block != assumption->blocks[false])
            block = assumption->nested && block_owner(block) ? block_owner(block)->block : NULL;
        if (block) assume_at(assumption, use, block == assumption->blocks[true]);
    }
}

static void search_block(Assumption *assumption, const Value *condition, bool truth) {
    const Block *block = assumption->blocks[truth];
    for (const Operation *op = block ? block->first : NULL; op; op = next_within(assumption, op, block))
        for (uint32_t index = 0; index < op->operand_count; index++)
            if (operand_of(op, index) == condition) assume_at(assumption, &op->operands[index], truth);
}

bool assume_condition(Rewriter *rewriter, Value *condition, Block *if_true, Block *if_false, bool nested) {
    Assumption assumption = {rewriter, {if_false, if_true}, .nested = nested};
    if (has_fewer_uses_than_ops(&assumption, condition)) {
        search_uses(&assumption, condition);
    } else {
        search_block(&assumption, condition, false);
        search_block(&assumption, condition, true);
    }
    return assumption.constants[false] || assumption.constants[true];
}
