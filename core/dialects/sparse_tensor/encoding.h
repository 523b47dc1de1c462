/* #sparse_tensor.encoding: how a tensor's dimensions map to levels of storage, and what each level keeps.
 * Today's `map = ...` and the `dimLevelType = ...` of 2022 read into this one attribute. */
#pragma once

#include "core/ir/affine.h"

extern const ExtensionDefinition sparse_encoding, sparse_slice;

typedef enum LevelFormat {
    LEVEL_DENSE,
    LEVEL_COMPRESSED,
    LEVEL_SINGLETON,
    LEVEL_LOOSE_COMPRESSED,
    LEVEL_BATCH,
    LEVEL_STRUCTURED,
} LevelFormat;

enum { LEVEL_NONUNIQUE = 1, LEVEL_NONORDERED = 2, LEVEL_SOA = 4 };

typedef struct Level {
    uint8_t format; /* a LevelFormat */
    uint8_t properties;
    uint8_t kept, block; /* of structured[kept, block] */
} Level;

/* An encoding's parameters, taken apart. */
typedef struct Encoding {
    const Level *levels;
    uint32_t level_count;
    const Attribute *map; /* from dimensions to levels */
    /* False for a matrix or more that was written in 2022 with no dimOrdering; true for a vector only if it had one. */
    bool has_ordering;
    int64_t position_width, coordinate_width;         /* pointerBitWidth and indexBitWidth; 0 for the default */
    const Attribute *explicit_value, *implicit_value; /* may be NULL */
    const Attribute *slices;                          /* an array with one for each dimension, or NULL */
} Encoding;

Encoding encoding_from_parameters(AttributeList parameters);
AttributeList encoding_parameters(Context *context, const Encoding *encoding);

static inline bool type_is_sparse(const Type *type) {
    return type->encoding && type->encoding->extension == &sparse_encoding;
}
/* Of a sparse type. */
static inline Encoding type_encoding(const Type *type) { return encoding_from_parameters(type->encoding->items); }

/* The three storage schemes of the graphblas dialect. */
typedef enum SparseLayout { SPARSE_OTHER, SPARSE_CSR, SPARSE_CSC, SPARSE_VECTOR } SparseLayout;

/* By the levels and the map alone, whatever the widths. */
SparseLayout encoding_layout(const Encoding *encoding);
/* The same, but only for exactly #CSR64, #CSC64 and #CV64. */
SparseLayout encoding_standard_layout(const Encoding *encoding);
/* As encoding_layout; SPARSE_OTHER for a type that is not sparse. */
SparseLayout type_sparse_layout(const Type *type);
/* #CSR64, #CSC64 or #CV64. */
const Attribute *attribute_standard_encoding(Context *context, SparseLayout layout);

/* Why an encoding in today's spelling is not valid, or why any does not suit `tensor`; NULL if all is well. */
const char *encoding_fault(Context *context, const Encoding *encoding);
const char *encoding_fault_for_tensor(Context *context, AttributeList parameters, const Type *tensor);
