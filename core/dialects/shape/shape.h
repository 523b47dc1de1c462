/* Shapes as values: their arithmetic, and constraints on them. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/rewrite/rewriter.h"

enum {
    SHAPE_BEFORE_FIRST = DIALECT_SHAPE * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/shape/shape.def"
#undef OP
};

extern const Dialect shape_dialect;
extern const ExtensionDefinition shape_type, size_type, witness_type, value_shape_type;

/* Canonicalization of tensor ops that shape ops feed. */
extern const RootedPattern shape_patterns_on_tensors[];

static inline bool type_is_shape(const Type *type) { return type->extension == &shape_type; }
static inline bool type_is_size(const Type *type) { return type->extension == &size_type; }
static inline bool type_is_extent_tensor(const Type *type) {
    return type_is_ranked_tensor(type) && type->rank == 1 && type_is_index(type->element);
}
const Type *type_extent_tensor(Context *context, int64_t length);
const Type *type_shape(Context *context);

/* Lists of extents, in which DYNAMIC is one that is not known. */

enum { MAX_EXTENTS = 1 << 16 }; /* longer constants are not computed with; a splat could claim billions */

/* False unless `constant` is a dense list of integers. */
bool extents_of_constant(Context *context, const Attribute *constant, NumberList *extents);
/* Of a constant, or of the shape of a ranked value. */
bool extents_of_value(Context *context, const Value *value, NumberList *extents);
const Attribute *extents_attribute(Context *context, NumberList extents);
/* False if they cannot broadcast, whatever the unknown extents are. */
bool extents_broadcast(Context *context, NumberList left, NumberList right, NumberList *result);
NumberList extents_concatenate(Context *context, NumberList left, NumberList right);
/* A negative position counts from the end. False if it is out of range. */
bool extents_split(NumberList extents, int64_t position, NumberList *head, NumberList *tail);
