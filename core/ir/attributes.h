/* Attributes are uniqued in their context: equal attributes are one pointer. Locations are attributes too. */
#pragma once

#include "core/ir/types.h"
#include "core/support/diagnostics.h"

typedef enum AttributeKind {
    ATTRIBUTE_UNIT,
    ATTRIBUTE_INTEGER, /* `true` and `false` are those of type i1 */
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_STRING,
    ATTRIBUTE_TYPE,
    ATTRIBUTE_ARRAY,
    ATTRIBUTE_DICTIONARY,
    ATTRIBUTE_SYMBOL,      /* @outer::@inner */
    ATTRIBUTE_DENSE_ARRAY, /* array<i32: 1, 2> */
    ATTRIBUTE_DENSE,       /* of integers, indices, floats or complex numbers */
    ATTRIBUTE_DENSE_STRINGS,
    ATTRIBUTE_DENSE_RESOURCE,
    ATTRIBUTE_SPARSE,
    ATTRIBUTE_AFFINE_MAP,
    ATTRIBUTE_INTEGER_SET,
    ATTRIBUTE_STRIDED_LAYOUT,
    ATTRIBUTE_DISTINCT,
    ATTRIBUTE_EXTENSION, /* defined by a dialect that we know */
    ATTRIBUTE_OPAQUE,    /* of one that we do not */
    ATTRIBUTE_UNKNOWN_LOCATION,
    ATTRIBUTE_FILE_LOCATION,
    ATTRIBUTE_NAME_LOCATION,
    ATTRIBUTE_CALL_SITE_LOCATION,
    ATTRIBUTE_FUSED_LOCATION,
} AttributeKind;

struct Attribute {
    AttributeKind kind;
    const Type *type; /* NULL if it has none */
    Integer bits;     /* of an integer or a float */
    /* A string, with a NUL after it; an opaque attribute's body; the packed lanes of a dense attribute or array; the
     * numbers of a strided layout or file location; the expressions of an affine map or set. */
    Text text;
    /* Every attribute inside this one. An array's items; a dictionary's names (strings) and values in turn, sorted by
     * name; a symbol's names (strings), outermost first; a sparse attribute's indices and values; an extension's
     * parameters; dense strings; a resource's name; an opaque attribute's dialect; what a distinct one refers to.
     * A file location's file; a name location's name and child; a callee and its caller; a fused location's metadata
     * (or NULL) and parts. */
    AttributeList items;
    const Type *held_type; /* of a type attribute; the element type of a dense array */
    const ExtensionDefinition *extension;
    bool is_splat; /* of a dense attribute: it stores one element, however large its type */
    /* Elements stored by a dense attribute or array; terms of an affine map or set; a distinct one's identity. */
    size_t count;
    uint32_t dimension_count, symbol_count; /* of an affine map or set */
    Summary summary;
};

/* The uniqued attribute that equals `description`, whose arrays are copied. */
const Attribute *attribute_get(Context *context, const Attribute *description);

#define ATTRIBUTES(...) LIST_LITERAL(AttributeList, const Attribute *, __VA_ARGS__)

const Attribute *attribute_unit(Context *context);
const Attribute *attribute_boolean(Context *context, bool value);
/* An integer or a float, as `type` says. */
const Attribute *attribute_scalar(Context *context, const Type *type, Integer bits);
const Attribute *attribute_integer(Context *context, const Type *type, int64_t value);
const Attribute *attribute_i64(Context *context, int64_t value);
const Attribute *attribute_float(Context *context, const Type *type, double value);
const Attribute *attribute_string_of(Context *context, Text text);
const Attribute *attribute_type(Context *context, const Type *type);
const Attribute *attribute_array(Context *context, AttributeList items);
const Attribute *attribute_extension(Context *context, const ExtensionDefinition *extension, AttributeList parameters);

static inline bool attribute_is(const Attribute *attribute, AttributeKind kind) {
    return attribute && attribute->kind == kind;
}
static inline int64_t attribute_int64(const Attribute *attribute) { return integer_signed(attribute->bits); }

static inline bool attribute_is_location(const Attribute *attribute) {
    return attribute->kind >= ATTRIBUTE_UNKNOWN_LOCATION;
}
/* A strided layout's offset and then its strides; a file location's line and column, and then those of its end. */
static inline const int64_t *attribute_numbers(const Attribute *attribute) {
    return (const int64_t *)(const void *)attribute->text.data;
}
static inline size_t attribute_number_count(const Attribute *attribute) {
    return attribute->text.length / sizeof(int64_t);
}

/* Dictionaries. NULL reads as the empty one. */

/* From names and values in turn, in any order, with no name twice. */
const Attribute *attribute_dictionary(Context *context, AttributeList names_and_values);
static inline size_t dictionary_count(const Attribute *dictionary) {
    return dictionary ? dictionary->items.count / 2 : 0;
}
static inline Text dictionary_name(const Attribute *dictionary, size_t index) {
    return dictionary->items.items[2 * index]->text;
}
static inline const Attribute *dictionary_value(const Attribute *dictionary, size_t index) {
    return dictionary->items.items[2 * index + 1];
}
const Attribute *dictionary_find(const Attribute *dictionary, Text name);
/* With `name` set, or removed if `value` is NULL. Gives NULL in place of an empty dictionary. */
const Attribute *dictionary_with(Context *context, const Attribute *dictionary, Text name, const Attribute *value);

/* Dense attributes and dense arrays. A complex element is two lanes. */

static inline const Type *dense_lane_type(const Type *element) {
    return element->kind == TYPE_COMPLEX ? element->element : element;
}
static inline size_t dense_lanes_per_element(const Type *element) { return element->kind == TYPE_COMPLEX ? 2 : 1; }
static inline size_t dense_lane_bytes(const Type *lane) { return MAXIMUM(((size_t)lane->width + 7) / 8, 1); }

/* From lanes of dense_lane_bytes each, least significant byte first; equal elements give a splat. */
const Attribute *attribute_dense_packed(Context *context, const Type *type, Text bytes);
/* From string attributes, likewise. */
const Attribute *attribute_dense_strings(Context *context, const Type *type, AttributeList strings);
/* One lane for each element of `type`; equal lanes give a splat. */
const Attribute *attribute_dense(Context *context, const Type *type, const Integer *lanes, size_t count);
/* A scalar attribute, or a splat of it if `type` is shaped. */
const Attribute *attribute_splat(Context *context, const Type *type, Integer bits);
const Attribute *attribute_dense_array(Context *context, const Type *element, const int64_t *values, size_t count);
/* Lane `index` of a dense attribute or array; of a splat or a scalar, whatever the index. */
Integer attribute_lane(Context *context, const Attribute *attribute, size_t index);
/* The same for lanes of at most 64 bits, sign-extended. */
int64_t attribute_lane_int64(const Attribute *attribute, size_t index);

/* Locations. */

const Attribute *location_attribute(Context *context, Location location);
const Attribute *attribute_file_location(Context *context, Text file, const int64_t *numbers, size_t count);
/* Flattens, and drops parts that are unknown or repeated. `metadata` may be NULL. */
const Attribute *attribute_fused_location(Context *context, AttributeList parts, const Attribute *metadata);
/* Where the result would pass the limits on nesting or size, these two give their first location. */
Location location_call_site(Context *context, Location callee, Location caller);
Location location_fused(Context *context, const Location *locations, size_t count);
/* The first file position inside a location attribute; false if there is none. Leaves source_line alone. */
bool location_find_file(const Attribute *location, Place *place);
