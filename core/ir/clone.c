/* Deep copies. Operands are set last, since a use may come before its definition. */
#include "core/ir/operation.h"

typedef struct Cloner {
    Context *context;
    Map *mapping;
    OperationList pairs; /* each original, then its copy */
} Cloner;

static void *mapped(const Cloner *cloner, void *original) {
    void *copy = map_get(cloner->mapping, original);
    return copy ? copy : original;
}

static void copy_region(Cloner *cloner, const Region *from, Region *to);

/* With no operands set, and empty regions. */
static Operation *copy_shell(Context *context, const Operation *op, BlockList successors) {
    Arena *arena = &context->arena;
    context_step(context);
    OperationState state = {
        .definition = op->definition, .location = op->location, .attributes = op->attributes, .successors = successors};
    for (size_t index = 0; index < op->property_count; index++) state.properties[index] = property_of(op, index);
    for (uint32_t index = 0; index < op->operand_count; index++) list_push(arena, &state.operands, NULL);
    for (uint32_t index = 0; index < op->region_count; index++) list_push(arena, &state.regions, NULL);
    for (uint32_t index = 0; index < op->result_count; index++)
        list_push(arena, &state.results, result_type(op, index));
    Operation *copy = operation_create(context, &state);
    list_release(arena, &state.operands);
    list_release(arena, &state.regions);
    list_release(arena, &state.results);
    return copy;
}

Operation *operation_outline(Context *context, const Operation *op) {
    Operation *copy = copy_shell(context, op, (BlockList){0});
    BlockArgument *stand_ins = ARENA_ARRAY(&context->arena, BlockArgument, op->operand_count);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        stand_ins[index].value = (Value){.type = operand_type(op, index), .is_argument = true};
        operation_set_operand(copy, index, &stand_ins[index].value);
    }
    return copy;
}

static Operation *copy_operation(Cloner *cloner, const Operation *op) {
    Arena *arena = &cloner->context->arena;
    BlockList successors = {0};
    for (uint32_t index = 0; index < op->successor_count; index++)
        list_push(arena, &successors, mapped(cloner, successor_of(op, index)));
    Operation *copy = copy_shell(cloner->context, op, successors);
    list_release(arena, &successors);

    list_push(arena, &cloner->pairs, (Operation *)op);
    list_push(arena, &cloner->pairs, copy);
    for (uint32_t index = 0; index < op->result_count; index++)
        map_put(arena, cloner->mapping, result_of(op, index), result_of(copy, index));
    for (uint32_t index = 0; index < op->region_count; index++)
        copy_region(cloner, region_of(op, index), region_of(copy, index));
    return copy;
}

/* An argument that is mapped already gets no copy: that is how a caller substitutes it. */
static void copy_region(Cloner *cloner, const Region *from, Region *to) {
    Context *context = cloner->context;
    FOR_EACH_BLOCK (block, from) {
        Block *copy = block_create(context, NO_TYPES, UNKNOWN_LOCATION);
        block_insert(copy, to, NULL);
        map_put(&context->arena, cloner->mapping, block, copy);
        for (uint32_t index = 0; index < block->arguments.count; index++) {
            Value *argument = argument_of(block, index);
            if (map_get(cloner->mapping, argument)) continue;
            Value *added = block_add_argument(context, copy, argument->type, value_location(argument));
            map_put(&context->arena, cloner->mapping, argument, added);
        }
    }
    Block *copy = to->first;
    FOR_EACH_BLOCK (block, from) {
        FOR_EACH_OPERATION (op, block) operation_insert(copy_operation(cloner, op), copy, NULL);
        copy = copy->next;
    }
}

static void connect_operands(Cloner *cloner) {
    for (uint32_t pair = 0; pair < cloner->pairs.count; pair += 2) {
        Operation *op = cloner->pairs.items[pair], *copy = cloner->pairs.items[pair + 1];
        for (uint32_t index = 0; index < op->operand_count; index++)
            operation_set_operand(copy, index, mapped(cloner, operand_of(op, index)));
    }
    list_release(&cloner->context->arena, &cloner->pairs);
}

Operation *operation_clone(Context *context, const Operation *op, Map *mapping) {
    Cloner cloner = {context, mapping};
    Operation *copy = copy_operation(&cloner, op);
    connect_operands(&cloner);
    return copy;
}
