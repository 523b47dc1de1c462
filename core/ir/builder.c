#include "core/ir/builder.h"

#include "core/ir/worklist.h"

Operation *builder_insert(Builder *builder, Operation *op) {
    if (!builder->block) return op;
    operation_insert(op, builder->block, builder->before);
    worklist_add(builder->worklist, op);
    return op;
}

Operation *builder_create(Builder *builder, const OperationState *state) {
    Operation *op = operation_create(builder->context, state);
    if (!op->location.bits) op->location = builder->location;
    return builder_insert(builder, op);
}

Value *build_value(Builder *builder, Opcode code, const Type *type, ValueList operands) {
    return result_of(BUILD(builder, code, .operands = operands, .results = TYPES(type)), 0);
}

Operation *builder_clone(Builder *builder, const Operation *op, Map *mapping) {
    Operation *copy = builder_insert(builder, operation_clone(builder->context, op, mapping));
    if (builder->worklist)
        FOR_EACH_NESTED (nested, copy) worklist_add(builder->worklist, nested);
    return copy;
}

Block *builder_add_block(Builder *builder, Region *region, TypeList argument_types) {
    Block *block = block_create(builder->context, argument_types, builder->location);
    block_insert(block, region, NULL);
    builder_move_to_end(builder, block);
    return block;
}

void region_ensure_terminator(Context *context, Region *region, Opcode terminator, Location location) {
    Builder builder = {.context = context, .block = region->last, .location = location};
    if (!region->last) builder_add_block(&builder, region, NO_TYPES);
    if (!region->last->last || !has_trait(region->last->last, TRAIT_TERMINATOR)) BUILD(&builder, terminator);
}
