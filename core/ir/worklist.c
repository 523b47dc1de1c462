#include "core/ir/worklist.h"

/* A position is believed only if the stack agrees, so a worklist that was abandoned leaves nothing to clean. */
static bool contains(const Worklist *worklist, const Operation *op) {
    uint32_t index = op->worklist_position - 1;
    return index < worklist->stack.count && worklist->stack.items[index] == op;
}

static bool lies_inside_root(const Worklist *worklist, const Operation *op) {
    return op != worklist->root && operation_is_within(op, worklist->root);
}

void worklist_add(Worklist *worklist, Operation *op) {
    if (!worklist || op->erased || !lies_inside_root(worklist, op)) return;
    for (; op != worklist->root; op = operation_parent(op)) {
        if (contains(worklist, op)) continue;
        /* Nothing canonicalizes a function itself, and it would come up again after every change inside it. */
        if (has_trait(op, TRAIT_ISOLATED) && !op->definition->patterns && !worklist->options->patterns) continue;
        list_push(&worklist->context->arena, &worklist->stack, op);
        op->worklist_position = worklist->stack.count;
    }
}

static bool has_two_other_users(const Value *value, const Operation *op) {
    const Operation *other = NULL;
    size_t looked_at = 0;
    FOR_EACH_USE (use, value) {
        if (++looked_at > 256) return false; /* two users with very many operands; looking again does no harm */
        if (use->owner == op || use->owner == other) continue;
        if (other) return true;
        other = use->owner;
    }
    return false;
}

void worklist_note_erasure(Worklist *worklist, Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *operand = operand_of(op, index);
        if (operand && !operand->is_argument && !has_two_other_users(operand, op))
            worklist_add(worklist, value_definition(operand));
    }
}

Operation *worklist_pop(Worklist *worklist) {
    while (worklist->stack.count) {
        Operation *op = list_pop(&worklist->stack);
        if (!op->erased && op->block) return op;
    }
    return NULL;
}

void worklist_reverse(Worklist *worklist) {
    Operation **items = worklist->stack.items;
    for (uint32_t low = 0, high = worklist->stack.count; low + 1 < high; low++, high--) {
        Operation *first = items[low], *last = items[high - 1];
        items[low] = last;
        items[high - 1] = first;
        last->worklist_position = low + 1;
        first->worklist_position = high;
    }
}
