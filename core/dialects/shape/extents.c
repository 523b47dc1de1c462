#include "core/dialects/shape/shape.h"

bool extents_of_constant(Context *context, const Attribute *constant, NumberList *extents) {
    if (!attribute_is(constant, ATTRIBUTE_DENSE)) return false;
    const Type *element = constant->type->element;
    int64_t count = type_element_count(constant->type);
    if ((!type_is_index(element) && element->kind != TYPE_INTEGER) || element->width > 64 || count > MAX_EXTENTS)
        return false;
    *extents = (NumberList){ARENA_ARRAY(&context->arena, int64_t, (size_t)count), (uint32_t)count};
    for (uint32_t index = 0; index < extents->count; index++)
        extents->items[index] = attribute_lane_int64(constant, index);
    return true;
}

bool extents_of_value(Context *context, const Value *value, NumberList *extents) {
    const Operation *shape_of = defined_by(value, SHAPE_SHAPE_OF);
    if (!shape_of) return extents_of_constant(context, value_constant(value), extents);
    const Type *type = operand_type(shape_of, 0);
    *extents = (NumberList){(int64_t *)type->shape, type->rank};
    return type_is_shaped(type) && !type->is_unranked;
}

const Attribute *extents_attribute(Context *context, NumberList extents) {
    Integer *lanes = ARENA_ARRAY(&context->arena, Integer, extents.count);
    for (uint32_t index = 0; index < extents.count; index++)
        lanes[index] = (Integer){.width = 64, .word = (uint64_t)extents.items[index]};
    return attribute_dense(context, type_extent_tensor(context, extents.count), lanes, extents.count);
}

/* An unknown extent that meets a known one above 1 must be 1 or equal to it. */
static bool broadcast_extent(int64_t left, int64_t right, int64_t *result) {
    if (left == DYNAMIC || right == DYNAMIC) {
        *result = left > 1 ? left : right > 1 ? right : DYNAMIC;
        return true;
    }
    *result = left == 1 ? right : left;
    return left == right || left == 1 || right == 1;
}

bool extents_broadcast(Context *context, NumberList left, NumberList right, NumberList *result) {
    NumberList longer = left.count > right.count ? left : right, shorter = left.count > right.count ? right : left;
    NumberList merged = {arena_copy(&context->arena, longer.items, longer.count * sizeof(int64_t)), longer.count};
    int64_t *aligned = merged.items + (longer.count - shorter.count);
    for (uint32_t index = 0; index < shorter.count; index++)
        if (!broadcast_extent(aligned[index], shorter.items[index], &aligned[index])) return false;
    *result = merged;
    return true;
}

NumberList extents_concatenate(Context *context, NumberList left, NumberList right) {
    NumberList joined = {left.items, left.count};
    for (uint32_t index = 0; index < right.count; index++) list_push(&context->arena, &joined, right.items[index]);
    return joined;
}

bool extents_split(NumberList extents, int64_t position, NumberList *head, NumberList *tail) {
    if (position < -(int64_t)extents.count || position > extents.count) return false;
    uint32_t length = (uint32_t)(position < 0 ? position + extents.count : position);
    *head = (NumberList){extents.items, length};
    *tail = (NumberList){length ? extents.items + length : extents.items, extents.count - length};
    return true;
}
