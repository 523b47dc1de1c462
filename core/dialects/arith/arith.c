#include "core/dialects/arith/hooks.h"
#include "core/ir/constraints.h"

static bool is_fixed_integer_like(const Type *type) { return type_is_signless(type_value_lane(type)); }
static bool is_index_castable(const Type *type) {
    return type_is_signless(type_lane(type)) || type_is_index(type_lane(type));
}
static bool is_bit_castable(const Type *type) {
    return type_is_signless(type_lane(type)) || type_is_float(type_lane(type));
}

static const TypeConstraint fixed_integer_like = {"signless-fixed-width-integer-like", is_fixed_integer_like};
static const TypeConstraint index_castable = {"signless-integer-like or memref of signless-integer", is_index_castable};
static const TypeConstraint bit_castable = {"signless-integer-or-float-like or memref of signless-integer or float",
                                            is_bit_castable};

static const ValueDefinition integer_pair[] = {
    {"lhs", &integer_like_constraint}, {"rhs", &integer_like_constraint}, {0}};
static const ValueDefinition integer_result[] = {{"result", &integer_like_constraint}, {0}};
const ValueDefinition arith_float_operand[] = {{"operand", &float_like_constraint}, {0}};
const ValueDefinition arith_float_pair[] = {{"lhs", &float_like_constraint}, {"rhs", &float_like_constraint}, {0}};
const ValueDefinition arith_float_result[] = {{"result", &float_like_constraint}, {0}};

#define OPTIONAL_FASTMATH                                                                                              \
    { "fastmath", &arith_fastmath_property, .optional = true }

const PropertyDefinition arith_fastmath_properties[] = {ARITH_FASTMATH_PROPERTY, {0}};
static const PropertyDefinition overflow_properties[] = {
    {"overflowFlags", &arith_overflow_property, .default_value = arith_no_overflow}, {0}};
static const PropertyDefinition truncation_properties[] = {
    {"roundingmode", &arith_rounding_property, .optional = true}, OPTIONAL_FASTMATH, {0}};

#define INTEGER_PAIR(more_traits, flags_format)                                                                        \
    .operands = integer_pair, .results = integer_result,                                                               \
    .traits = TRAIT_ELEMENTWISE | TRAIT_SAME_OPERAND_AND_RESULT_TYPE | (more_traits),                                  \
    .format = "$lhs `,` $rhs" flags_format " attr-dict `:` type($result)"
#define INTEGER_BINARY(traits) INTEGER_PAIR(traits, "")
#define OVERFLOWING_BINARY(traits)                                                                                     \
    INTEGER_PAIR(TRAIT_PURE | (traits), " (`overflow` `` $overflowFlags^)?"), .properties = overflow_properties
#define EXACT_BINARY(traits)                                                                                           \
    INTEGER_PAIR(traits, " (`exact` $isExact^)?"),                                                                     \
        .properties = PROPERTIES({"isExact", &unit_property, .optional = true})
#define PROMISING .may_give_poison = arith_makes_promise
#define SHIFT .may_give_poison = arith_shift_may_give_poison
#define DIVISION (TRAIT_NO_MEMORY_EFFECT | TRAIT_MAY_FAIL)
#define UNSIGNED_DIVISOR .is_speculatable = arith_unsigned_division_is_safe
#define SIGNED_DIVISOR .is_speculatable = arith_signed_division_is_safe
#define EXTENDED_PRODUCT                                                                                               \
    .operands = integer_pair,                                                                                          \
    .results = VALUE_GROUPS({"low", &integer_like_constraint, .type_from = "lhs"},                                     \
                            {"high", &integer_like_constraint, .type_from = "lhs"}),                                   \
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_COMMUTATIVE | TRAIT_SAME_OPERAND_TYPES,                           \
    .format = "$lhs `,` $rhs attr-dict `:` type($lhs)", .name_result = name_result_by_group

#define CAST_TRAITS (TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_OPERAND_AND_RESULT_SHAPE)
#define CAST_TYPES " attr-dict `:` type($in) `to` type($out)"
#define CAST(from, to, verifier)                                                                                       \
    .operands = VALUE_GROUPS({"in", &from}), .results = VALUE_GROUPS({"out", &to}),                                    \
    .traits = CAST_TRAITS | TRAIT_CAST, .verify_types = arith_verify_tensor_extents, .verify = verifier
#define PLAIN_CAST(from, to, verifier) CAST(from, to, verifier), .format = "$in" CAST_TYPES
#define SCALING_CAST_TYPES " attr-dict `:` type($in) `,` type($scale) `to` type($out)"
#define SCALING_CAST(verifier)                                                                                         \
    .operands = VALUE_GROUPS({"in", &float_like_constraint}, {"scale", &float_like_constraint}),                       \
    .results = VALUE_GROUPS({"out", &float_like_constraint}), .traits = TRAIT_PURE | TRAIT_ELEMENTWISE,                \
    .verify_types = arith_verify_tensor_extents, .verify = verifier

#define SELECTED .type_from = "result", .rule = "all of {true_value, false_value, result} have same type"
#define COMPARISON(pair)                                                                                               \
    .operands = pair, .results = VALUE_GROUPS({"result", &boolean_like_constraint, BOOLEANS_SHAPED_AS("lhs")}),        \
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_OPERAND_TYPES

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/arith/arith.def"
#undef OP
};

const Dialect arith_dialect = {
    "arith", operations, COUNT_OF(operations),
    .attributes = (const ExtensionDefinition *const[]){&arith_overflow_extension, &arith_fastmath_extension, NULL},
    .materialize_constant = arith_materialize_constant};
