/* Types are uniqued in their context: equal types are one pointer. */
#pragma once

#include "core/ir/definition.h"
#include "core/numbers/floating.h"

typedef enum TypeKind {
    TYPE_INTEGER,
    TYPE_INDEX,
    TYPE_FLOAT,
    TYPE_NONE,
    TYPE_COMPLEX,
    TYPE_TUPLE,
    TYPE_FUNCTION,
    TYPE_VECTOR,
    TYPE_TENSOR,
    TYPE_MEMREF,
    TYPE_EXTENSION, /* defined by a dialect that we know */
    TYPE_OPAQUE,    /* of one that we do not */
} TypeKind;

typedef enum Signedness { SIGNLESS, SIGNED, UNSIGNED } Signedness;

#define DYNAMIC INT64_MIN /* an extent, stride or offset written `?` */

/* What a type or attribute holds, itself included. The uniquer fills it in. */
typedef struct Summary {
    uint64_t size; /* roughly its printed length, with every alias expanded */
    uint16_t depth;
    bool may_have_alias;
    bool has_extension;
    bool has_resource;
    bool has_file_location;
} Summary;

struct Type {
    TypeKind kind;
    uint32_t width; /* of an integer, float or index (64) */
    Signedness signedness;
    FloatKind float_kind;

    const Type *element; /* of a vector, tensor, memref or complex */
    bool is_unranked;
    uint32_t rank;
    const int64_t *shape;
    const bool *scalable;          /* for each dimension of a vector; NULL if none is */
    const Attribute *encoding;     /* of a tensor, or NULL */
    const Attribute *layout;       /* of a memref; NULL for the identity */
    const Attribute *memory_space; /* of a memref; NULL for the default */

    TypeList inputs, results; /* of a function; a tuple's members are `inputs` */

    const ExtensionDefinition *extension;
    AttributeList parameters;
    Text dialect, body; /* of an opaque type */

    Summary summary;
};

/* The uniqued type that equals `description`, whose arrays are copied. */
const Type *type_get(Context *context, const Type *description);

const Type *type_integer(Context *context, uint32_t width); /* signless */
const Type *type_integer_with_sign(Context *context, uint32_t width, Signedness signedness);
const Type *type_boolean(Context *context);
const Type *type_index(Context *context);
const Type *type_float(Context *context, FloatKind kind);
const Type *type_function(Context *context, TypeList inputs, TypeList results);
const Type *type_tensor(Context *context, uint32_t rank, const int64_t *shape, const Type *element,
                        const Attribute *encoding);
const Type *type_vector(Context *context, uint32_t rank, const int64_t *shape, const Type *element);
const Type *type_extension(Context *context, const ExtensionDefinition *extension, AttributeList parameters);
/* The same container around `element`; `element` itself if `type` is not shaped. */
const Type *type_with_element(Context *context, const Type *type, const Type *element);
/* The same kind of container, ranked, with these extents. */
const Type *type_with_shape(Context *context, const Type *type, uint32_t rank, const int64_t *shape);

static inline bool type_is_shaped(const Type *type) {
    return type->kind == TYPE_VECTOR || type->kind == TYPE_TENSOR || type->kind == TYPE_MEMREF;
}
static inline bool type_is_ranked_tensor(const Type *type) { return type->kind == TYPE_TENSOR && !type->is_unranked; }
static inline bool type_is_signless(const Type *type) {
    return type->kind == TYPE_INTEGER && type->signedness == SIGNLESS;
}
static inline bool type_is_boolean(const Type *type) { return type_is_signless(type) && type->width == 1; }
static inline bool type_is_index(const Type *type) { return type->kind == TYPE_INDEX; }
static inline bool type_is_float(const Type *type) { return type->kind == TYPE_FLOAT; }
/* The element of a shaped type; any other type itself. */
static inline const Type *type_lane(const Type *type) { return type_is_shaped(type) ? type->element : type; }

bool type_has_static_shape(const Type *type);
/* Of a static shape; saturates at INT64_MAX. */
int64_t type_element_count(const Type *type);
/* Neither is shaped, or both are and no rank or extent that both know differs. */
bool type_shapes_are_compatible(const Type *left, const Type *right);
static inline bool extents_are_compatible(int64_t left, int64_t right) {
    return left == right || left == DYNAMIC || right == DYNAMIC;
}
/* How many of the extents before `end` are `?`. */
uint32_t type_dynamic_extent_count(const Type *type, uint32_t end);
