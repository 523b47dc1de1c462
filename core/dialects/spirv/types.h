/* SPIR-V's own types, and the builtin ones that it accepts. */
#pragma once

#include "core/ir/attributes.h"

/* Parameter 0 of each is its element, column or pointee type, except for a struct. */
extern const ExtensionDefinition spirv_array_type, spirv_runtime_array_type, spirv_pointer_type, spirv_matrix_type,
    spirv_cooperative_matrix_type, spirv_struct_type;

static inline bool type_is_extension(const Type *type, const ExtensionDefinition *extension) {
    return type->extension == extension;
}

/* How many members a composite has; DYNAMIC for a runtime array or a cooperative matrix. */
int64_t spirv_member_count(const Type *composite);
const Type *spirv_member_type(const Type *composite, size_t index);
/* The type that `indices` select in `composite`. NULL if there is none, and then *fault says why. */
const Type *spirv_type_at(Context *context, const Type *composite, const Attribute *indices, const char **fault);
/* The element of a vector or a matrix of either kind; any other type itself. */
const Type *spirv_scalar_type(const Type *type);
static inline const Type *spirv_pointee(const Type *pointer) { return pointer->parameters.items[0]->held_type; }
static inline Text spirv_storage_class(const Type *pointer) { return pointer->parameters.items[1]->text; }

/* A plural takes a scalar or a vector; an "operand" takes a cooperative matrix too. */
extern const TypeConstraint spirv_any, spirv_composite, spirv_vector, spirv_matrix, spirv_any_matrix, spirv_pointer,
    spirv_selectable, spirv_plain_float, spirv_short_float_vector, spirv_booleans, spirv_integer_scalar, spirv_integers,
    spirv_integer_operand, spirv_float_scalar, spirv_float_vector, spirv_floats, spirv_float_operand,
    spirv_convertible_floats, spirv_f32_lanes, spirv_i16_lanes;
