#include "core/ir/rewrite/rewriter.h"

#include "core/ir/analysis/control_flow.h"
#include "core/ir/attributes.h"
#include "core/ir/worklist.h"

void *rewriter_user(const Rewriter *rewriter) { return rewriter->worklist ? rewriter->worklist->options->user : NULL; }

bool rewriter_modified(Rewriter *rewriter, Operation *op) {
    worklist_add(rewriter->worklist, op);
    return true;
}

void rewriter_fuse_location(Rewriter *rewriter, const Operation *matched) {
    enum { MAX_FUSED_PARTS = 64 }; /* along a chain of rewrites, each would copy all the parts before it */
    Context *context = rewriter->context;
    if (!context->prints_locations || location_attribute(context, matched->location)->items.count > MAX_FUSED_PARTS)
        return;
    rewriter->location = location_fused(context, (Location[]){rewriter->location, matched->location}, 2);
}

void rewriter_set_operand(Rewriter *rewriter, Operation *op, size_t index, Value *value) {
    operation_set_operand(op, index, value);
    rewriter_modified(rewriter, op);
}

void rewriter_replace_uses(Rewriter *rewriter, Value *from, Value *to) {
    while (from != to && from->uses) {
        Use *use = from->uses;
        use_set(use, to);
        rewriter_modified(rewriter, use->owner);
    }
}

/* Users go before what they use, so that each erasure sees how many users are left. */
static void erase_contents(Rewriter *rewriter, Block *block) {
    while (block->last) rewriter_erase(rewriter, block->last);
}

static NEVER_INLINE void erase_regions(Rewriter *rewriter, Operation *op) {
    for (size_t index = op->region_count; index-- > 0;)
        for (Block *block = region_of(op, index)->last; block; block = block->previous) erase_contents(rewriter, block);
}

bool rewriter_erase(Rewriter *rewriter, Operation *op) {
    if (rewriter->before == op) rewriter->before = op->next;
    if (rewriter->worklist) {
        if (op->region_count) erase_regions(rewriter, op);
        worklist_note_erasure(rewriter->worklist, op);
    }
    operation_erase(op);
    return true;
}

void rewriter_erase_block(Rewriter *rewriter, Block *block) {
    erase_contents(rewriter, block);
    block_detach(block);
}

bool rewriter_erase_unreachable_blocks(Rewriter *rewriter, Region *region) {
    if (!region->first || !region->first->next || region->owner->erased) return false;
    BlockList unreachable = region_unreachable_blocks(rewriter->context, region);
    bool changed = unreachable.count > 0;
    for (uint32_t index = 0; index < unreachable.count; index++)
        rewriter_erase_block(rewriter, unreachable.items[index]);
    list_release(&rewriter->context->arena, &unreachable);
    return changed;
}

bool rewriter_replace(Rewriter *rewriter, Operation *op, Value *value) {
    return rewriter_replace_all(rewriter, op, VALUES(value));
}

bool rewriter_replace_all(Rewriter *rewriter, Operation *op, ValueList values) {
    for (uint32_t index = 0; index < op->result_count; index++)
        rewriter_replace_uses(rewriter, result_of(op, index), values.items[index]);
    return rewriter_erase(rewriter, op);
}

bool rewriter_replace_with_operation(Rewriter *rewriter, Operation *op, Operation *replacement) {
    for (uint32_t index = 0; index < op->result_count; index++)
        rewriter_replace_uses(rewriter, result_of(op, index), result_of(replacement, index));
    return rewriter_erase(rewriter, op);
}

void rewriter_move(Rewriter *rewriter, Operation *op, Block *block, Operation *before) {
    if (rewriter->before == op && op != before) rewriter->before = op->next;
    operation_insert(op, block, before);
    rewriter_modified(rewriter, op);
}

void rewriter_inline_block(Rewriter *rewriter, Block *source, Block *block, Operation *before, ValueList arguments) {
    for (uint32_t index = 0; index < arguments.count; index++)
        rewriter_replace_uses(rewriter, argument_of(source, index), arguments.items[index]);
    Operation *insertion_point = rewriter->before;
    while (source->first) rewriter_move(rewriter, source->first, block, before);
    rewriter->before = insertion_point;
    if (rewriter->block == source) {
        rewriter->block = block;
        if (!insertion_point) rewriter->before = before;
    }
    block_detach(source);
}
