/* Functions and calls. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    FUNC_BEFORE_FIRST = DIALECT_FUNC * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/func/func.def"
#undef OP
};

extern const Dialect func_dialect;

/* The properties of func.func and of func.call. */
enum {
    FUNCTION_NAME,
    FUNCTION_TYPE,
    FUNCTION_VISIBILITY,
    FUNCTION_ARGUMENT_ATTRIBUTES,
    FUNCTION_RESULT_ATTRIBUTES,
    FUNCTION_NO_INLINE,
};
enum { CALL_CALLEE, CALL_ARGUMENT_ATTRIBUTES, CALL_RESULT_ATTRIBUTES, CALL_NO_INLINE };

static inline Text function_name(const Operation *function) { return property_of(function, FUNCTION_NAME)->text; }
static inline const Type *function_type(const Operation *function) {
    return property_of(function, FUNCTION_TYPE)->held_type;
}
/* NULL for a declaration. */
static inline Block *function_entry(const Operation *function) { return body_of(function, 0); }
/* A symbol reference, for symbol_resolve. */
static inline const Attribute *call_callee(const Operation *call) { return property_of(call, CALL_CALLEE); }

/* A public function with an empty entry block, into which the builder moves. */
Operation *build_function(Builder *builder, Text name, TypeList inputs, TypeList results);
