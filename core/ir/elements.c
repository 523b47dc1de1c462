/* Dense attributes and dense arrays. */
#include <endian.h>

#include "core/ir/uniquer.h"

static size_t element_bytes(const Type *element) {
    return dense_lanes_per_element(element) * dense_lane_bytes(dense_lane_type(element));
}

/* Whether `bytes` is its first `size` bytes over and over. */
static bool repeats(Text bytes, size_t size) {
    return bytes.length >= size && memcmp(bytes.data, bytes.data + size, bytes.length - size) == 0;
}

const Attribute *attribute_dense_packed(Context *context, const Type *type, Text bytes) {
    size_t size = element_bytes(type->element);
    bool is_splat = repeats(bytes, size);
    if (is_splat) bytes.length = size;
    Attribute dense = {ATTRIBUTE_DENSE, type, .text = bytes, .is_splat = is_splat, .count = bytes.length / size};
    const Type *lane = dense_lane_type(type->element);
    if (lane->width > MAX_SIGNIFICANT_BITS)
        for (size_t index = 0; index < bytes.length / dense_lane_bytes(lane); index++)
            attribute_check_significance(context, lane, attribute_lane(context, &dense, index));
    return attribute_get(context, &dense);
}

const Attribute *attribute_dense_strings(Context *context, const Type *type, AttributeList strings) {
    bool is_splat = repeats(LIST_BYTES(strings), sizeof *strings.items);
    if (is_splat) strings.count = 1;
    return attribute_get(context, &(Attribute){ATTRIBUTE_DENSE_STRINGS, type, .items = strings, .is_splat = is_splat,
                                               .count = strings.count});
}

const Attribute *attribute_dense(Context *context, const Type *type, const Integer *lanes, size_t count) {
    size_t size = dense_lane_bytes(dense_lane_type(type->element)), total = saturating_multiply(count, size);
    char *bytes = arena_borrow(&context->arena, total);
    for (size_t index = 0; index < count; index++) memcpy(bytes + index * size, integer_words(&lanes[index]), size);
    const Attribute *dense = attribute_dense_packed(context, type, (Text){bytes, total});
    arena_give_back(&context->arena, bytes, total);
    return dense;
}

const Attribute *attribute_splat(Context *context, const Type *type, Integer bits) {
    if (!type_is_shaped(type)) return attribute_scalar(context, type, bits);
    return attribute_dense(context, type, (Integer[]){bits, bits}, dense_lanes_per_element(type->element));
}

const Attribute *attribute_dense_array(Context *context, const Type *element, const int64_t *values, size_t count) {
    size_t size = dense_lane_bytes(element), total = saturating_multiply(count, size);
    char *bytes = arena_borrow(&context->arena, total);
    for (size_t index = 0; index < count; index++) {
        Integer lane = integer_from_signed(&context->arena, element->width, values[index]);
        memcpy(bytes + index * size, integer_words(&lane), size);
    }
    const Attribute *array = attribute_get(
        context, &(Attribute){ATTRIBUTE_DENSE_ARRAY, .text = {bytes, total}, .held_type = element, .count = count});
    arena_give_back(&context->arena, bytes, total);
    return array;
}

/* `arena` is needed only for lanes of more than 64 bits. */
static Integer read_lane(Arena *arena, const Attribute *attribute, size_t index) {
    if (attribute->kind == ATTRIBUTE_INTEGER || attribute->kind == ATTRIBUTE_FLOAT) return attribute->bits;
    const Type *element = attribute->held_type ? attribute->held_type : attribute->type->element;
    const Type *lane = dense_lane_type(element);
    size_t size = dense_lane_bytes(lane);
    if (attribute->is_splat) index &= dense_lanes_per_element(element) - 1;
    uint32_t width = arena ? lane->width : MINIMUM(lane->width, 64);
    return integer_from_bytes(arena, width, attribute->text.data + index * size, size);
}

Integer attribute_lane(Context *context, const Attribute *attribute, size_t index) {
    return read_lane(&context->arena, attribute, index);
}

int64_t attribute_lane_int64(const Attribute *attribute, size_t index) {
    if (attribute->held_type && attribute->held_type->width == 32) { /* segment sizes, which are read all the time */
        uint32_t lane;
        memcpy(&lane, attribute->text.data + index * sizeof lane, sizeof lane);
        return (int32_t)le32toh(lane);
    }
    return integer_signed(read_lane(NULL, attribute, index));
}
