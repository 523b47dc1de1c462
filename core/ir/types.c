#include "core/ir/types.h"

#include "core/ir/uniquer.h"

static Text shape_bytes(const Type *type) { return (Text){(const char *)type->shape, type->rank * sizeof(int64_t)}; }
static Text scalable_bytes(const Type *type) {
    return (Text){(const char *)type->scalable, type->scalable ? type->rank * sizeof(bool) : 0};
}

static uint64_t hash_type(const Type *type) {
    uint64_t hash = (uint64_t)type->width << 32 | type->kind << 16 | type->float_kind << 8 | type->signedness;
    hash = hash_pointer(hash, type->element);
    if (type_is_shaped(type)) {
        hash = hash_text(hash_text(hash, shape_bytes(type)), scalable_bytes(type));
        return hash_pointer(hash_pointer(hash, type->encoding ? type->encoding : type->layout), type->memory_space);
    }
    hash = hash_text(hash_text(hash, LIST_BYTES(type->inputs)), LIST_BYTES(type->results));
    hash = hash_text(hash_pointer(hash, type->extension), LIST_BYTES(type->parameters));
    return hash_text(hash_text(hash, type->dialect), type->body);
}

static bool types_match(const void *item, const void *key) {
    const Type *left = item, *right = key;
    if (left->kind != right->kind || left->element != right->element) return false;
    if (type_is_shaped(left))
        return left->is_unranked == right->is_unranked && left->encoding == right->encoding &&
               left->layout == right->layout && left->memory_space == right->memory_space &&
               text_equal(shape_bytes(left), shape_bytes(right)) &&
               text_equal(scalable_bytes(left), scalable_bytes(right));
    return left->width == right->width && left->signedness == right->signedness &&
           left->float_kind == right->float_kind && left->extension == right->extension &&
           text_equal(LIST_BYTES(left->inputs), LIST_BYTES(right->inputs)) &&
           text_equal(LIST_BYTES(left->results), LIST_BYTES(right->results)) &&
           text_equal(LIST_BYTES(left->parameters), LIST_BYTES(right->parameters)) &&
           text_equal(left->dialect, right->dialect) && text_equal(left->body, right->body);
}

static Summary summarize(Context *context, const Type *type) {
    Summary summary = summary_of_size(type->body.length + type->dialect.length + 2 * (size_t)type->rank);
    if (type->element) summary_include(&summary, &type->element->summary);
    for (uint32_t index = 0; index < type->inputs.count; index++)
        summary_include(&summary, &type->inputs.items[index]->summary);
    for (uint32_t index = 0; index < type->results.count; index++)
        summary_include(&summary, &type->results.items[index]->summary);
    summary_include_attributes(&summary, ATTRIBUTES(type->encoding, type->layout, type->memory_space));
    summary_include_attributes(&summary, type->parameters);
    summary_check(context, &summary);
    summary.has_extension |= type->extension != NULL;
    if (type_is_long_tuple(type) || extension_may_have_alias(type->extension))
        summary.may_have_alias = uniquer_of(context)->may_need_aliases = true;
    return summary;
}

static void get_in_place(Context *context, void *place) {
    *(const void **)place = type_get(context, *(const void **)place);
}

const Type *type_get(Context *context, const Type *description) {
    Table *table = &uniquer_of(context)->types;
    uint64_t hash = hash_type(description);
    Type *type = table_find(table, hash, types_match, description);
    if (type) return type;
    if (context->parent) return uniquer_adopt(context, table, hash, get_in_place, description);
    type = arena_copy(&context->arena, description, sizeof *type);
    type->summary = summarize(context, type);
    type->shape = keep_bytes(context, shape_bytes(type));
    type->scalable = keep_bytes(context, scalable_bytes(type));
    KEEP_LIST(context, type->inputs);
    KEEP_LIST(context, type->results);
    KEEP_LIST(context, type->parameters);
    type->dialect.data = keep_bytes(context, type->dialect);
    type->body.data = keep_bytes(context, type->body);
    table_insert(&context->arena, table, hash, type);
    return type;
}

static NEVER_INLINE const Type *get_scalar(Context *context, TypeKind kind, uint32_t width, Signedness signedness,
                                           FloatKind float_kind) {
    return type_get(context, &(Type){kind, width, signedness, float_kind});
}

const Type *type_integer_with_sign(Context *context, uint32_t width, Signedness signedness) {
    return signedness == SIGNLESS ? type_integer(context, width)
                                  : get_scalar(context, TYPE_INTEGER, width, signedness, 0);
}

const Type *type_integer(Context *context, uint32_t width) {
    if (width == 0 || width > 128 || (width & (width - 1)))
        return get_scalar(context, TYPE_INTEGER, width, SIGNLESS, 0);
    const Type **known = &uniquer_of(context)->signless[__builtin_ctz(width)];
    if (!*known) *known = get_scalar(context, TYPE_INTEGER, width, SIGNLESS, 0);
    return *known;
}

const Type *type_boolean(Context *context) { return type_integer(context, 1); }

const Type *type_index(Context *context) {
    const Type **known = &uniquer_of(context)->index;
    if (!*known) *known = get_scalar(context, TYPE_INDEX, 64, SIGNLESS, 0);
    return *known;
}

const Type *type_float(Context *context, FloatKind kind) {
    const Type **known = &uniquer_of(context)->floats[kind];
    if (!*known) *known = get_scalar(context, TYPE_FLOAT, float_width(kind), SIGNLESS, kind);
    return *known;
}

const Type *type_function(Context *context, TypeList inputs, TypeList results) {
    return type_get(context, &(Type){TYPE_FUNCTION, .inputs = inputs, .results = results});
}

const Type *type_tensor(Context *context, uint32_t rank, const int64_t *shape, const Type *element,
                        const Attribute *encoding) {
    return type_get(context,
                    &(Type){TYPE_TENSOR, .element = element, .rank = rank, .shape = shape, .encoding = encoding});
}

const Type *type_vector(Context *context, uint32_t rank, const int64_t *shape, const Type *element) {
    return type_get(context, &(Type){TYPE_VECTOR, .element = element, .rank = rank, .shape = shape});
}

const Type *type_extension(Context *context, const ExtensionDefinition *extension, AttributeList parameters) {
    return type_get(context, &(Type){TYPE_EXTENSION, .extension = extension, .parameters = parameters});
}

const Type *type_with_element(Context *context, const Type *type, const Type *element) {
    if (!type_is_shaped(type)) return element;
    if (type->element == element) return type;
    Type description = *type;
    description.element = element;
    return type_get(context, &description);
}

const Type *type_with_shape(Context *context, const Type *type, uint32_t rank, const int64_t *shape) {
    Type description = *type;
    if (rank != type->rank) {
        description.scalable = NULL;
        description.layout = NULL;
    }
    description.is_unranked = false;
    description.rank = rank;
    description.shape = shape;
    return type_get(context, &description);
}

uint32_t type_dynamic_extent_count(const Type *type, uint32_t end) {
    uint32_t count = 0;
    for (uint32_t dimension = 0; dimension < end; dimension++) count += type->shape[dimension] == DYNAMIC;
    return count;
}

bool type_has_static_shape(const Type *type) {
    return type_is_shaped(type) && !type->is_unranked && type_dynamic_extent_count(type, type->rank) == 0;
}

int64_t type_element_count(const Type *type) {
    int64_t count = 1;
    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        if (__builtin_mul_overflow(count, type->shape[dimension], &count)) count = INT64_MAX;
    return count;
}

bool type_shapes_are_compatible(const Type *left, const Type *right) {
    if (!type_is_shaped(left) || !type_is_shaped(right)) return type_is_shaped(left) == type_is_shaped(right);
    if (left->is_unranked || right->is_unranked) return true;
    if (left->rank != right->rank) return false;
    for (uint32_t dimension = 0; dimension < left->rank; dimension++)
        if (!extents_are_compatible(left->shape[dimension], right->shape[dimension])) return false;
    return true;
}
