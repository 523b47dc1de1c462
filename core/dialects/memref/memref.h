/* Buffers: making, freeing, reading and writing them. Part of upstream's dialect. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    MEMREF_BEFORE_FIRST = DIALECT_MEMREF * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/memref/memref.def"
#undef OP
};

extern const Dialect memref_dialect;

/* The properties of memref.global. Its initial value is elements, a unit if it is uninitialized, or absent. */
enum { GLOBAL_NAME, GLOBAL_VISIBILITY, GLOBAL_TYPE, GLOBAL_INITIAL_VALUE, GLOBAL_CONSTANT };

/* A memref.alloc or memref.alloca, given its dynamic extents. */
Value *build_allocation(Builder *builder, Opcode code, const Type *type, ValueList extents);
/* A private one. `name` is a string attribute. */
Operation *build_constant_global(Builder *builder, const Attribute *name, const Type *type, const Attribute *elements);
Value *build_global_address(Builder *builder, const Operation *global);
/* Of data that is about to be read. */
void build_prefetch(Builder *builder, Value *memref, Value *index);
