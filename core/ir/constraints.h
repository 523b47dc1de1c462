/* The constraints that several dialects share. */
#pragma once

#include "core/ir/definition.h"

extern const TypeConstraint index_constraint, boolean_constraint, signless_integer_constraint,
    signless_integer_or_index_constraint;

extern const AttributeConstraint unit_property, boolean_property, i64_property, string_property, array_property,
    typed_property, i32_array_property, i64_array_property;
/* A string that a format prints as `@name`; a reference with no nesting. */
extern const AttributeConstraint symbol_name_property, flat_symbol_property;
