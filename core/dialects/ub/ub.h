/* Undefined behaviour: poison values, and code that cannot be reached. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"

enum {
    UB_BEFORE_FIRST = DIALECT_UB * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/ub/ub.def"
#undef OP
};

extern const Dialect ub_dialect;
extern const ExtensionDefinition ub_poison_attribute;

const Attribute *attribute_poison(Context *context);
/* `attribute` may be NULL. */
static inline bool attribute_is_poison(const Attribute *attribute) {
    return attribute_is(attribute, ATTRIBUTE_EXTENSION) && attribute->extension == &ub_poison_attribute;
}
/* A ub.poison if `value` is poison, else NULL. */
Operation *ub_materialize_constant(Builder *builder, const Attribute *value, const Type *type);
