#include "core/passes/general/merge_blocks.h"

#include <stdlib.h>

#include "core/dialects/cf/cf.h"
#include "core/ir/analysis/control_flow.h"

static void pass_to_kept(Context *context, const Operation *branch, uint32_t successor, ValueList *operands,
                         const void *kept) {
    Range passed = successor_operands(branch, successor);
    for (uint32_t index = 0; index < passed.count; index++)
        if (argument_of(successor_of(branch, successor), index)->scratch == *(const uint32_t *)kept)
            list_push(&context->arena, operands, operand_of(branch, passed.start + index));
}

static void erase_unmarked_in(Context *context, Block *block, uint32_t kept) {
    uint32_t count = block->arguments.count;
    if (count == 0) return;
    bool *erased = arena_borrow(&context->arena, count);
    for (uint32_t index = 0; index < count; index++) erased[index] = argument_of(block, index)->scratch != kept;
    block_erase_arguments(block, erased);
    arena_give_back(&context->arena, erased, count);
}

static bool has_unmarked_argument(const Region *region, uint32_t kept) {
    for (const Block *block = region->first->next; block; block = block_next(block))
        for (uint32_t index = 0; index < block->arguments.count; index++)
            if (argument_of(block, index)->scratch != kept) return true;
    return false;
}

bool erase_unmarked_arguments(Context *context, const Region *region, uint32_t kept) {
    if (!has_unmarked_argument(region, kept)) return false;
    FOR_EACH_BLOCK (block, region)
        if (operation_is_branch(block->last)) edit_passed_operands(context, block->last, pass_to_kept, &kept);
    for (Block *block = region->first->next; block; block = block_next(block)) erase_unmarked_in(context, block, kept);
    return true;
}

static bool is_entered_by_branches(const Block *block) {
    for (const Edge *edge = block->predecessors; edge; edge = edge->next)
        if (!operation_is_branch(edge->owner)) return false;
    return true;
}

/* NULL if the predecessors disagree. */
static Value *common_incoming(const Block *block, uint32_t index) {
    Value *common = NULL;
    for (const Edge *edge = block->predecessors; edge; edge = edge->next) {
        Value *value = operand_of(edge->owner, successor_operands(edge->owner, edge_index(edge)).start + index);
        if (common && value != common) return NULL;
        common = value;
    }
    return common;
}

bool drop_redundant_arguments(Rewriter *rewriter, Region *region) {
    uint32_t kept = scratch_claim(rewriter->context, SCRATCH_OF_VALUES);
    FOR_EACH_BLOCK (block, region) {
        bool is_known = is_entered_by_branches(block);
        context_step(rewriter->context);
        for (uint32_t index = 0; index < block->arguments.count; index++) {
            Value *common = is_known ? common_incoming(block, index) : NULL;
            if (common)
                rewriter_replace_uses(rewriter, argument_of(block, index), common);
            else
                argument_of(block, index)->scratch = kept;
        }
    }
    bool changed = erase_unmarked_arguments(rewriter->context, region, kept);
    scratch_release(rewriter->context, SCRATCH_OF_VALUES);
    return changed;
}

/* The shape of a block is all of it but its locations and which outside values it uses. */

typedef LIST_OF(uintptr_t) BlockShape;

/* Blocks of one shape, in the order of the text. The first is the one that stays. */
typedef struct Cluster {
    BlockShape shape;
    BlockList blocks;
} Cluster;

static bool is_used_outside(const Value *value, const Block *block) {
    FOR_EACH_USE (use, value)
        if (use->owner->block != block) return true;
    return false;
}

#define ADD_TO_SHAPE(part) list_push(&context->arena, shape, (uintptr_t)(part))

/* Numbers the value by its place in the shape. Returns false if it keeps its block from being merged. */
static bool add_definition(Context *context, BlockShape *shape, Value *value) {
    ADD_TO_SHAPE(value->type);
    value->scratch = shape->count;
    return !is_used_outside(value, value_block(value));
}

static bool add_operation(Context *context, BlockShape *shape, const Operation *op) {
    for (size_t index = 0; index < op->region_count; index++)
        if (body_of(op, index)) return false;
    ADD_TO_SHAPE(op->definition);
    ADD_TO_SHAPE(op->attributes);
    ADD_TO_SHAPE(op->operand_count);
    ADD_TO_SHAPE(op->result_count);
    ADD_TO_SHAPE(op->region_count);
    for (size_t index = 0; index < op->property_count; index++) ADD_TO_SHAPE(property_of(op, index));
    for (size_t index = 0; index < op->successor_count; index++) ADD_TO_SHAPE(successor_of(op, index));
    for (size_t index = 0; index < op->operand_count; index++) {
        const Value *value = operand_of(op, index);
        ADD_TO_SHAPE(value_block(value) == op->block ? value->scratch : (uintptr_t)value->type);
    }
    for (size_t index = 0; index < op->result_count; index++)
        if (!add_definition(context, shape, result_of(op, index))) return false;
    return true;
}

/* False for a block that cannot be merged: it has regions, or a value that another block uses. */
static bool describe_block(Context *context, const Block *block, BlockShape *shape) {
    ADD_TO_SHAPE(block->arguments.count);
    for (uint32_t index = 0; index < block->arguments.count; index++)
        if (!add_definition(context, shape, argument_of(block, index))) return false;
    FOR_EACH_OPERATION (op, block) {
        context_step(context);
        if (!add_operation(context, shape, op)) return false;
    }
    return true;
}

static bool has_shape(const void *cluster, const void *key) {
    const BlockShape *left = &((const Cluster *)cluster)->shape, *right = key;
    return left->count == right->count && memcmp(left->items, right->items, left->count * sizeof *left->items) == 0;
}

/* Merging a cluster. An operand that differs among its blocks is a column: the value in each of them. */

typedef struct Column {
    ValueList values;
    Value *argument;
} Column;
typedef LIST_OF(Column *) ColumnList;

static bool has_values(const void *column, const void *key) {
    const ValueList *values = key;
    return memcmp(((const Column *)column)->values.items, values->items, values->count * sizeof(Value *)) == 0;
}

typedef struct BlockMerge {
    Context *context;
    Block *leader;
    Table distinct;
    ColumnList columns;
    Map members; /* from a block to its place in a column, plus one */
} BlockMerge;

/* The leader's argument for these values, which equal columns share. */
static Value *argument_for(BlockMerge *merge, ValueList values) {
    Arena *arena = &merge->context->arena;
    uint64_t hash = hash_bytes(0, values.items, values.count * sizeof(Value *));
    Column *column = table_find(&merge->distinct, hash, has_values, &values);
    if (column) return column->argument;
    column = ARENA_NEW(arena, Column);
    column->values = values;
    column->argument =
        block_add_argument(merge->context, merge->leader, values.items[0]->type, value_location(values.items[0]));
    table_insert(arena, &merge->distinct, hash, column);
    list_push(arena, &merge->columns, column);
    return column->argument;
}

/* `ops` has the op at one place in each block. */
static bool operand_differs(OperationList ops, uint32_t index) {
    if (value_block(operand_of(ops.items[0], index)) == ops.items[0]->block) return false;
    for (uint32_t member = 1; member < ops.count; member++)
        if (operand_of(ops.items[member], index) != operand_of(ops.items[0], index)) return true;
    return false;
}

/* Turns the leader's differing operands into arguments. Fails, before any change, if it must but may not. */
static bool take_differences_as_arguments(BlockMerge *merge, BlockList blocks) {
    Arena *arena = &merge->context->arena;
    OperationList ops = {0};
    bool may_add_arguments = true;
    for (uint32_t member = 0; member < blocks.count; member++) {
        list_push(arena, &ops, blocks.items[member]->first);
        may_add_arguments = may_add_arguments && is_entered_by_branches(blocks.items[member]);
    }
    while (ops.items[0]) {
        for (uint32_t index = 0; index < ops.items[0]->operand_count; index++) {
            if (!operand_differs(ops, index)) continue;
            if (!may_add_arguments) return false;
            ValueList values = {0};
            for (uint32_t member = 0; member < ops.count; member++)
                list_push(arena, &values, operand_of(ops.items[member], index));
            operation_set_operand(ops.items[0], index, argument_for(merge, values));
        }
        for (uint32_t member = 0; member < ops.count; member++) ops.items[member] = ops.items[member]->next;
    }
    list_release(arena, &ops);
    return true;
}

static void pass_column(Context *context, const Operation *branch, uint32_t successor, ValueList *operands,
                        const void *user) {
    const BlockMerge *merge = user;
    Range passed = successor_operands(branch, successor);
    for (uint32_t index = 0; index < passed.count; index++)
        list_push(&context->arena, operands, operand_of(branch, passed.start + index));
    uintptr_t member = (uintptr_t)map_get(&merge->members, successor_of(branch, successor));
    for (uint32_t index = 0; member && index < merge->columns.count; index++)
        list_push(&context->arena, operands, merge->columns.items[index]->values.items[member - 1]);
}

static void pass_differences(BlockMerge *merge, BlockList blocks) {
    Context *context = merge->context;
    uint32_t edited = scratch_claim(context, SCRATCH_OF_OPERATIONS);
    for (uintptr_t member = 0; member < blocks.count; member++)
        map_put(&context->arena, &merge->members, blocks.items[member], (void *)(member + 1));
    for (uint32_t member = 0; member < blocks.count; member++)
        for (const Edge *edge = blocks.items[member]->predecessors; edge; edge = edge->next) {
            if (edge->owner->scratch != edited) edit_passed_operands(context, edge->owner, pass_column, merge);
            edge->owner->scratch = edited;
        }
    scratch_release(context, SCRATCH_OF_OPERATIONS);
    map_release(&context->arena, &merge->members);
}

static bool merge_cluster(Rewriter *rewriter, BlockList blocks) {
    BlockMerge merge = {rewriter->context, blocks.items[0]};
    if (blocks.count < 2 || !take_differences_as_arguments(&merge, blocks)) return false;
    if (merge.columns.count) pass_differences(&merge, blocks);
    for (uint32_t member = 1; member < blocks.count; member++) {
        Block *block = blocks.items[member];
        while (block->predecessors)
            operation_set_successor(block->predecessors->owner, edge_index(block->predecessors), merge.leader);
        rewriter_erase_block(rewriter, block);
    }
    table_release(&rewriter->context->arena, &merge.distinct);
    return true;
}

/* Merges among `candidates`, and returns the blocks that others were merged into. */
static BlockList merge_among(Rewriter *rewriter, BlockList candidates) {
    Arena *arena = &rewriter->context->arena;
    Table by_shape = {0};
    LIST_OF(Cluster *) clusters = {0};
    BlockShape shape = {0};
    for (uint32_t index = 0; index < candidates.count; index++) {
        shape.count = 0;
        if (!describe_block(rewriter->context, candidates.items[index], &shape)) continue;
        uint64_t hash = hash_bytes(0, shape.items, shape.count * sizeof *shape.items);
        Cluster *cluster = table_find(&by_shape, hash, has_shape, &shape);
        if (!cluster) {
            cluster = ARENA_NEW(arena, Cluster);
            *cluster = (Cluster){shape};
            shape = (BlockShape){0};
            table_insert(arena, &by_shape, hash, cluster);
            list_push(arena, &clusters, cluster);
        }
        list_push(arena, &cluster->blocks, candidates.items[index]);
    }
    BlockList leaders = {0};
    for (uint32_t index = 0; index < clusters.count; index++) {
        Cluster *cluster = clusters.items[index];
        if (merge_cluster(rewriter, cluster->blocks)) list_push(arena, &leaders, cluster->blocks.items[0]);
        list_release(arena, &cluster->shape);
        list_release(arena, &cluster->blocks);
    }
    list_release(arena, &shape);
    list_release(arena, &clusters);
    table_release(arena, &by_shape);
    return leaders;
}

static int compare_positions(const void *left, const void *right) {
    uint32_t first = (*(Block *const *)left)->scratch, second = (*(Block *const *)right)->scratch;
    return (first > second) - (first < second);
}

/* In order, once each, and without the entry block. */
static BlockList predecessors_of(Arena *arena, BlockList blocks) {
    BlockList found = {0};
    for (uint32_t index = 0; index < blocks.count; index++)
        for (const Edge *edge = blocks.items[index]->predecessors; edge; edge = edge->next)
            if (edge->owner->block->previous) list_push(arena, &found, edge->owner->block);
    if (found.count == 0) return found;
    qsort(found.items, found.count, sizeof *found.items, compare_positions);
    uint32_t distinct = 1;
    for (uint32_t index = 1; index < found.count; index++)
        if (found.items[index] != found.items[distinct - 1]) found.items[distinct++] = found.items[index];
    found.count = distinct;
    return found;
}

/* A merge can make its predecessors identical. Following only those keeps two long parallel chains linear. */
static bool merge_from_every_block(Rewriter *rewriter, Region *region) {
    Arena *arena = &rewriter->context->arena;
    BlockList candidates = {0};
    for (Block *block = region->first->next; block; block = block->next) {
        block->scratch = candidates.count;
        list_push(arena, &candidates, block);
    }
    bool changed = false;
    while (candidates.count) {
        BlockList leaders = merge_among(rewriter, candidates);
        changed |= leaders.count > 0;
        list_release(arena, &candidates);
        candidates = predecessors_of(arena, leaders);
        list_release(arena, &leaders);
    }
    return changed;
}

bool merge_identical_blocks(Rewriter *rewriter, Region *region) {
    bool changed = false;
    scratch_claim(rewriter->context, SCRATCH_OF_VALUES | SCRATCH_OF_BLOCKS);
    while (merge_from_every_block(rewriter, region)) changed = true;
    scratch_release(rewriter->context, SCRATCH_OF_VALUES | SCRATCH_OF_BLOCKS);
    return changed;
}
