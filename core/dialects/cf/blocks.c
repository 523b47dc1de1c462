#include "core/dialects/cf/blocks.h"

/* Up to this many ops, it is always the later ones that move, which is the order in which upstream revisits them. */
enum { SHORT_RUN = 256 };

/* Whether the ops from `forward` on are many, and more than those from `backward` back. */
static bool tail_is_longer(const Operation *backward, const Operation *forward) {
    for (size_t count = 0; forward; forward = forward->next, count++) {
        if (backward)
            backward = backward->previous;
        else if (count > SHORT_RUN)
            return true;
    }
    return false;
}

/* `to` gets the arguments and predecessors of `from`, and keeps none of its own. */
static void take_entrance(Block *to, Block *from) {
    to->arguments = from->arguments;
    from->arguments = NO_VALUES;
    for (uint32_t index = 0; index < to->arguments.count; index++) argument_of(to, index)->owner = to;
    while (from->predecessors) operation_set_successor(from->predecessors->owner, edge_index(from->predecessors), to);
}

bool can_merge_across(const Operation *branch) {
    if (branch->code != CF_BR) return false;
    const Block *tail = successor_of(branch, 0);
    if (tail == branch->block || !only_predecessor(tail)) return false;
    for (uint32_t index = 0; index < branch->operand_count; index++)
        if (value_block(operand_of(branch, index)) == tail) return false; /* in an unreachable cycle */
    return true;
}

static void merge_pair(Rewriter *rewriter, Operation *branch) {
    Block *head = branch->block, *tail = successor_of(branch, 0);
    ValueList passed = operand_list(rewriter->context, branch, all_operands(branch));
    rewriter_erase(rewriter, branch);
    if (!tail_is_longer(head->last, tail->first)) {
        rewriter_inline_block(rewriter, tail, head, NULL, passed);
        return;
    }
    for (uint32_t index = 0; index < passed.count; index++)
        rewriter_replace_uses(rewriter, argument_of(tail, index), passed.items[index]);
    block_insert(tail, head->region, head);
    take_entrance(tail, head);
    rewriter_inline_block(rewriter, head, tail, tail->first, NO_VALUES);
}

/* A chain that is joined from its end would replace the same uses once for each link, so a long one is joined from its
 * start. */
void merge_across_branch(Rewriter *rewriter, Operation *branch) {
    Arena *arena = &rewriter->context->arena;
    OperationList links = LIST_LITERAL(OperationList, Operation *, branch);
    if (tail_is_longer(branch, successor_of(branch, 0)->first))
        for (const Edge *edge = only_predecessor(branch->block);
             edge && edge->owner != branch && edge->owner->code == CF_BR; edge = only_predecessor(edge->owner->block))
            list_push(arena, &links, edge->owner);
    while (links.count) {
        Operation *link = list_pop(&links);
        context_step(rewriter->context);
        if (can_merge_across(link)) merge_pair(rewriter, link);
    }
    list_release(arena, &links);
}

/* Splits the block of `op` so that `op` starts the second part, and returns the first. */
static Block *split_before(Rewriter *rewriter, Operation *op) {
    Block *block = op->block, *added = block_create(rewriter->context, NO_TYPES, op->location);
    if (tail_is_longer(op->previous, op)) {
        block_insert(added, block->region, block);
        take_entrance(added, block);
        while (block->first != op) operation_insert(block->first, added, NULL);
        return added;
    }
    block_insert(added, block->region, block->next);
    while (op->block == block) rewriter_move(rewriter, block->last, added, added->first);
    return block;
}

void replace_with_blocks(Rewriter *rewriter, Operation *op, Region *region, Opcode exit) {
    Context *context = rewriter->context;
    Builder builder = *rewriter;
    builder_move_to_end(&builder, split_before(rewriter, op));
    builder.location = op->location;
    build_branch(&builder, (Destination){region->first});
    Block *after = op->block;
    FOR_EACH_BLOCK (block, region) {
        Operation *terminator = block->last;
        if (terminator->code != exit) continue;
        builder_move_before(&builder, terminator);
        builder.location = terminator->location;
        build_branch(&builder, (Destination){after, operand_list(context, terminator, all_operands(terminator))});
        rewriter_erase(rewriter, terminator);
    }
    region_move_blocks(region, after->region, after);
    for (uint32_t index = 0; index < op->result_count; index++)
        block_add_argument(context, after, result_type(op, index), op->location);
    rewriter_replace_all(rewriter, op, after->arguments);
}
