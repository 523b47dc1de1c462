#include "core/ir/worklist.h"

void worklist_add_nested(Worklist *worklist, Operation *op) {
    if (!operation_is_within(op, worklist->root)) return;
    for (; op != worklist->root; op = operation_parent(op)) worklist_push(worklist, op);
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
    prefetch_lines(op, -PREFETCH_DISTANCE, LINES_AN_OP); /* dead code dies from its end */
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *operand = operand_of(op, index);
        if (operand && !operand->is_argument && !has_two_other_users(operand, op))
            worklist_add(worklist, value_definition(operand));
    }
}

void worklist_reverse(Worklist *worklist) {
    Operation **items = worklist->stack.items;
    for (uint32_t low = 0, high = worklist->stack.count; low + 1 < high; low++, high--) {
        Operation *first = items[low];
        items[low] = items[high - 1];
        items[high - 1] = first;
    }
}
