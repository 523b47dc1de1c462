/* Blocks and regions. */
#include "core/ir/operation.h"

Region *region_create(Context *context) { return ARENA_NEW(&context->arena, Region); }

Block *block_create(Context *context, TypeList argument_types, Location location) {
    Block *block = ARENA_NEW(&context->arena, Block);
    for (uint32_t index = 0; index < argument_types.count; index++)
        block_add_argument(context, block, argument_types.items[index], location);
    return block;
}

Value *block_add_argument(Context *context, Block *block, const Type *type, Location location) {
    BlockArgument *argument = arena_allocate(&context->arena, sizeof *argument);
    *argument =
        (BlockArgument){{.type = type, .owner = block, .index = block->arguments.count, .is_argument = true}, location};
    list_push(&context->arena, &block->arguments, &argument->value);
    return &argument->value;
}

void block_erase_arguments(Block *block, const bool *erased) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < block->arguments.count; index++) {
        if (erased[index]) continue;
        block->arguments.items[kept] = block->arguments.items[index];
        block->arguments.items[kept]->index = kept;
        kept++;
    }
    block->arguments.count = kept;
}

void block_detach(Block *block) {
    if (!block->region) return;
    *(block->previous ? &block->previous->next : &block->region->first) = block->next;
    *(block->next ? &block->next->previous : &block->region->last) = block->previous;
    block->previous = block->next = NULL;
    block->region = NULL;
}

void block_insert(Block *block, Region *region, Block *before) {
    if (block == before) return;
    block_detach(block);
    block->region = region;
    block->next = before;
    block->previous = before ? before->previous : region->last;
    *(block->previous ? &block->previous->next : &region->first) = block;
    *(before ? &before->previous : &region->last) = block;
}

void region_move_blocks(Region *from, Region *to, Block *before) {
    while (from != to && from->first) block_insert(from->first, to, before);
}
