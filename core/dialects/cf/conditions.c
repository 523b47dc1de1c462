#include "core/dialects/cf/conditions.h"

#include "core/dialects/arith/arith.h"

/* Past this many uses we search the blocks instead, so that N branches on one condition do not cost N * N. */
enum { MAX_USES_TO_SEARCH = 64 };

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

static bool has_few_uses(const Value *value) {
    size_t count = 0;
    FOR_EACH_USE (use, value)
        if (++count > MAX_USES_TO_SEARCH) return false;
    return true;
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
    if (!assumption->blocks[truth]) return;
    FOR_EACH_OPERATION (outer, assumption->blocks[truth])
        for (Operation *op = outer; op; op = assumption->nested ? walk_next(op, outer) : NULL)
            for (uint32_t index = 0; index < op->operand_count; index++)
                if (operand_of(op, index) == condition) assume_at(assumption, &op->operands[index], truth);
}

bool assume_condition(Rewriter *rewriter, Value *condition, Block *if_true, Block *if_false, bool nested) {
    Assumption assumption = {rewriter, {if_false, if_true}, .nested = nested};
    if (has_few_uses(condition)) {
        search_uses(&assumption, condition);
    } else {
        search_block(&assumption, condition, false);
        search_block(&assumption, condition, true);
    }
    return assumption.constants[false] || assumption.constants[true];
}
