#include "core/ir/operation.h"

#include "core/ir/attributes.h"
#include "core/ir/schema.h"

/* Uses and edges. */

/* Keeps the use's place among those of its value. */
static void use_relocate(Use *from, Use *to) {
    *to = *from;
    *to->link = to;
    if (to->next) to->next->link = &to->next;
}

void value_replace_uses(Value *from, Value *to) {
    while (from != to && from->uses) use_set(from->uses, to);
}

Location value_location(const Value *value) {
    return value->is_argument ? ((const BlockArgument *)value)->location : value_definition(value)->location;
}

void operation_set_successor(Operation *op, size_t index, Block *target) {
    Edge *edge = edge_of(op, index);
    if (edge->target) {
        *edge->link = edge->next;
        if (edge->next) edge->next->link = edge->link;
    }
    *edge = (Edge){.target = target, .owner = op};
    if (!target) return;
    edge->next = target->predecessors;
    edge->link = &target->predecessors;
    if (edge->next) edge->next->link = &edge->next;
    target->predecessors = edge;
}

/* Making and erasing. */

Operation *operation_create(Context *context, const OperationState *state) {
    Opcode code = state->definition ? state->definition->code : state->code;
    const Schema *schema = code == OPCODE_UNREGISTERED ? NULL : schema_of(context, code);
    const OperationDefinition *definition = schema ? schema->definition : state->definition;
    size_t property_count = schema ? schema->property_count : 1;
    size_t region_count = MAXIMUM((int64_t)state->regions.count, definition->regions);
    if (region_count > UINT16_MAX)
        context_fail(context, STATUS_TOO_LARGE, state->location, "an op may have at most %d regions", UINT16_MAX);

    size_t operands_offset = sizeof(Operation) + state->results.count * sizeof(Value) +
                             property_count * sizeof(Attribute *) + region_count * sizeof(Region) +
                             state->successors.count * sizeof(Edge);
    Operation *op = arena_allocate(&context->arena, operands_offset + state->operands.count * sizeof(Use));
    *op = (Operation){.definition = definition,
                      .operands = (Use *)((char *)op + operands_offset),
                      .attributes = dictionary_count(state->attributes) ? state->attributes : NULL,
                      .location = state->location,
                      .operand_count = state->operands.count,
                      .result_count = state->results.count,
                      .successor_count = state->successors.count,
                      .code = code,
                      .region_count = (uint16_t)region_count,
                      .property_count = (uint8_t)property_count};
    for (uint32_t index = 0; index < op->result_count; index++)
        op->results[index] = (Value){.type = state->results.items[index], .owner = op, .index = index};
    for (size_t index = 0; index < property_count; index++)
        properties_of(op)[index] = state->properties[index] || !schema || definition->properties[index].may_stay_absent
                                       ? state->properties[index]
                                       : schema->defaults[index];
    for (size_t index = 0; index < region_count; index++) {
        *region_of(op, index) = (Region){.owner = op};
        if (index < state->regions.count && state->regions.items[index])
            region_move_blocks(state->regions.items[index], region_of(op, index), NULL);
    }
    for (uint32_t index = 0; index < op->successor_count; index++) {
        edge_of(op, index)->target = NULL;
        operation_set_successor(op, index, state->successors.items[index]);
    }
    for (uint32_t index = 0; index < op->operand_count; index++) {
        op->operands[index] = (Use){.owner = op};
        if (state->operands.items[index]) use_link(&op->operands[index], state->operands.items[index]);
    }
    return op;
}

Operation *module_create(Context *context, Block *body) {
    Operation *module = operation_create(
        context, &(OperationState){.code = context->registry->module_code, .location = location_of_whole_source()});
    block_insert(body, region_of(module, 0), NULL);
    return module;
}

OperationImage operation_take_image(Context *context, const Operation *op) {
    size_t size = (size_t)((const char *)(properties_of(op) + op->property_count) - (const char *)op);
    Operation *copy = memcpy(arena_allocate_zeroed(&context->arena, 1, operation_image_room(size)), op, size);
    copy->previous = copy->next = NULL;
    copy->block = NULL;
    for (uint32_t index = 0; index < copy->result_count; index++) copy->results[index].uses = NULL;
    return (OperationImage){copy, size};
}

static inline void drop_references(Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) use_unlink(&op->operands[index]);
    for (uint32_t index = 0; index < op->successor_count; index++) operation_set_successor(op, index, NULL);
    op->erased = true;
}

static NEVER_INLINE void drop_far_references(Operation *op) {
    FOR_EACH_NESTED (nested, op) drop_references(nested);
    drop_references(op);
}

void operation_erase(Operation *op) {
    if (op->region_count || op->successor_count)
        drop_far_references(op);
    else
        drop_references(op);
    operation_detach(op);
}

/* Order within a block. */

static void assign_order(Operation *op) {
    uint64_t low = op->previous ? op->previous->order : 0;
    uint64_t high = op->next ? op->next->order : MINIMUM(low + 2 * ORDER_GAP, UINT32_MAX);
    op->order = (uint32_t)((low + high) / 2);
    if (op->order <= low) op->block->order_is_valid = false;
}

void block_number_operations(Block *block) {
    uint32_t order = 0;
    FOR_EACH_OPERATION (op, block) op->order = order += ORDER_GAP;
    block->order_is_valid = true;
}

void operation_detach(Operation *op) {
    if (!op->block) return;
    *(op->previous ? &op->previous->next : &op->block->first) = op->next;
    *(op->next ? &op->next->previous : &op->block->last) = op->previous;
    op->previous = op->next = NULL;
    op->block = NULL;
}

void operation_insert(Operation *op, Block *block, Operation *before) {
    if (op == before) return;
    operation_detach(op);
    op->block = block;
    op->next = before;
    op->previous = before ? before->previous : block->last;
    *(op->previous ? &op->previous->next : &block->first) = op;
    *(before ? &before->previous : &block->last) = op;
    if (!op->previous && !op->next) block->order_is_valid = true;
    if (block->order_is_valid) assign_order(op);
}

/* Operands. */

void operation_splice_operands(Context *context, Operation *op, Range range, ValueList values) {
    uint32_t tail = range.start + range.count, count = op->operand_count - range.count + values.count;
    Use *old = op->operands;
    if (count > op->operand_count) op->operands = ARENA_ARRAY(&context->arena, Use, count);
    for (uint32_t index = range.start; index < tail; index++) use_unlink(&old[index]);
    for (uint32_t index = 0; old != op->operands && index < range.start; index++)
        use_relocate(&old[index], &op->operands[index]);
    for (uint32_t index = tail; count != op->operand_count && index < op->operand_count; index++)
        use_relocate(&old[index], &op->operands[index - range.count + values.count]);
    op->operand_count = count;
    for (uint32_t index = 0; index < values.count; index++) {
        op->operands[range.start + index].owner = op;
        use_link(&op->operands[range.start + index], values.items[index]);
    }
}

void operation_splice_group(Context *context, Operation *op, size_t group, Range range, ValueList values) {
    const Schema *schema = schema_of(context, op->code);
    Range whole = operand_group(op, group);
    if (schema->segment_property >= 0) {
        int64_t sizes[MAX_GROUPS];
        for (size_t index = 0; index < schema->group_count[PART_OPERAND]; index++)
            sizes[index] = operand_group(op, index).count;
        sizes[group] += (int64_t)values.count - range.count;
        properties_of(op)[schema->segment_property] =
            attribute_dense_array(context, type_integer(context, 32), sizes, schema->group_count[PART_OPERAND]);
    }
    operation_splice_operands(context, op, (Range){whole.start + range.start, range.count}, values);
}

/* With no segment sizes, the groups that vary share equally what the fixed ones leave. */
static Range share_equally(const ValueDefinition *groups, size_t group, uint32_t total) {
    uint32_t fixed = 0, varying = 0, varying_before = 0;
    for (size_t index = 0; groups[index].name; index++) {
        bool varies = groups[index].arity != ARITY_ONE;
        fixed += !varies;
        varying += varies;
        varying_before += varies && index < group;
    }
    uint32_t share = varying && total > fixed ? (total - fixed) / varying : 0;
    return (Range){(uint32_t)group - varying_before + varying_before * share,
                   groups[group].arity == ARITY_ONE ? 1 : share};
}

static const Attribute *segment_sizes(const Operation *op) {
    for (size_t index = op->property_count; index-- > 0;) {
        const Attribute *property = property_of(op, index);
        if (attribute_is(property, ATTRIBUTE_DENSE_ARRAY) &&
            strcmp(op->definition->properties[index].name, SEGMENT_SIZES_NAME) == 0)
            return property;
    }
    return NULL;
}

Range operand_group(const Operation *op, size_t group) {
    const Attribute *sizes = segment_sizes(op);
    if (!sizes) return share_equally(op->definition->operands, group, op->operand_count);
    Range range = {0};
    for (size_t index = 0; index <= group; index++)
        range = (Range){range.start + range.count, (uint32_t)attribute_lane_int64(sizes, index)};
    return range;
}

Range result_group(const Operation *op, size_t group) {
    return share_equally(op->definition->results, group, op->result_count);
}

ValueList operand_list(Context *context, const Operation *op, Range range) {
    ValueList list = {arena_allocate(&context->arena, range.count * sizeof(Value *)), range.count};
    for (uint32_t index = 0; index < range.count; index++) list.items[index] = operand_of(op, range.start + index);
    return list;
}

ValueList result_list(Context *context, const Operation *op) {
    ValueList list = {arena_allocate(&context->arena, op->result_count * sizeof(Value *)), op->result_count};
    for (uint32_t index = 0; index < list.count; index++) list.items[index] = result_of(op, index);
    return list;
}

TypeList result_types(Context *context, const Operation *op) {
    TypeList list = {arena_allocate(&context->arena, op->result_count * sizeof(Type *)), op->result_count};
    for (uint32_t index = 0; index < list.count; index++) list.items[index] = result_type(op, index);
    return list;
}

TypeList value_types(Context *context, ValueList values) {
    TypeList list = {arena_allocate(&context->arena, values.count * sizeof(Type *)), values.count};
    for (uint32_t index = 0; index < list.count; index++) list.items[index] = values.items[index]->type;
    return list;
}

/* Attributes by name. */

const Attribute *operation_attribute(const Operation *op, const char *name) {
    int index = definition_find_property(op->definition, text_from(name));
    if (index >= 0) return property_of(op, (size_t)index);
    return op->attributes ? dictionary_find(op->attributes, text_from(name)) : NULL;
}

void operation_set_attribute(Context *context, Operation *op, const char *name, const Attribute *value) {
    int index = definition_find_property(op->definition, text_from(name));
    if (index >= 0)
        properties_of(op)[index] = value;
    else
        op->attributes = dictionary_with(context, op->attributes, text_from(name), value);
}
