#include "core/dialects/common/remainders.h"
#include "core/dialects/spirv/hooks.h"

static const Type *element_of(UNUSED Context *context, const Type *vector) { return vector->element; }

#define COMPONENT(name)                                                                                                \
    { name, .type_from = "vector", .derive = element_of, .rule = "type of '" name "' matches element type of 'vector'" }
#define OPERAND(constraint) .operands = VALUE_GROUPS({"operand", &constraint})
#define PAIR(first, second) .operands = VALUE_GROUPS({"operand1", &first}, {"operand2", &second})
#define RESULT(constraint) .results = VALUE_GROUPS({"result", &constraint})
#define RESULT_LIKE(constraint, source) .results = VALUE_GROUPS({"result", &constraint, .type_from = source})

#define LANEWISE (TRAIT_PURE | TRAIT_ELEMENTWISE)
#define SAME_TYPE_FORMAT "operands attr-dict `:` type($result)"
#define PAIR_TYPES_FORMAT "$operand1 `,` $operand2 attr-dict `:` type($operand1) `,` type($operand2)"
#define TRAILING_ATTRIBUTES_FORMAT "$operand `:` type($operand) attr-dict"
#define DYNAMIC_INDEX_FORMAT "$vector `[` $index `]` attr-dict `:` type($vector) `,` type($index)"

#define UNARY(constraint, more_traits)                                                                                 \
    OPERAND(constraint), RESULT(constraint), .traits = LANEWISE | TRAIT_SAME_OPERAND_AND_RESULT_TYPE | (more_traits)
#define BIT_UNARY(traits) UNARY(spirv_integers, traits), .format = TRAILING_ATTRIBUTES_FORMAT
#define BINARY(constraint, more_traits)                                                                                \
    PAIR(constraint, constraint), RESULT(constraint),                                                                  \
        .traits = LANEWISE | TRAIT_SAME_OPERAND_AND_RESULT_TYPE | (more_traits), .format = SAME_TYPE_FORMAT
#define EXTENDED(more_traits)                                                                                          \
    PAIR(spirv_integers, spirv_integers), RESULT(spirv_composite),                                                     \
        .traits = TRAIT_PURE | (more_traits), .parse = spirv_parse_extended, .print = spirv_print_extended,            \
        .verify = spirv_verify_extended

#define INTEGER_DOT_OF(more_traits, operand_format)                                                                    \
    RESULT(spirv_integer_scalar),                                                                                      \
        .properties = PROPERTIES({"format", &spirv_packed_format_property, .optional = true}),                         \
        .traits = TRAIT_PURE | (more_traits), .verify = spirv_verify_integer_dot,                                      \
        .format = operand_format " (`,` $format^)? attr-dict `:` type($vector1) `->` type($result)"
#define DOT_FACTORS                                                                                                    \
    {"vector1", &spirv_integers}, { "vector2", &spirv_integers, .type_from = "vector1" }
#define INTEGER_DOT(traits) .operands = VALUE_GROUPS(DOT_FACTORS), INTEGER_DOT_OF(traits, "$vector1 `,` $vector2")
#define ACCUMULATING_DOT                                                                                               \
    .operands = VALUE_GROUPS(DOT_FACTORS, {"accumulator", &spirv_integer_scalar, .type_from = "result"}),              \
    INTEGER_DOT_OF(0, "$vector1 `,` $vector2 `,` $accumulator")

#define MATRIX_PRODUCT(left, right, product)                                                                           \
    PAIR(left, right), RESULT(product), .traits = TRAIT_PURE, .verify = spirv_verify_matrix_product,                   \
                                        .format = PAIR_TYPES_FORMAT " `->` type($result)"

#define SHIFT                                                                                                          \
    PAIR(spirv_integers, spirv_integers), RESULT_LIKE(spirv_integers, "operand1"),                                     \
        .traits = LANEWISE | TRAIT_SAME_OPERAND_AND_RESULT_SHAPE, .format = PAIR_TYPES_FORMAT,                         \
        .fold = spirv_fold_shift, .may_give_poison = arith_shift_may_give_poison
#define FIELD_PLACE                                                                                                    \
    {"offset", &spirv_integer_scalar}, { "count", &spirv_integer_scalar }
#define BIT_FIELD(value_format, ...)                                                                                   \
    .operands = VALUE_GROUPS(__VA_ARGS__, FIELD_PLACE), RESULT_LIKE(spirv_integers, "base"), .traits = LANEWISE,       \
    .may_give_poison = always,                                                                                         \
    .format = value_format " `,` $offset `,` $count attr-dict `:` type($base) `,` type($offset) `,` type($count)"

#define BOOLEANS_LIKE(source)                                                                                          \
    .results = VALUE_GROUPS({"result", &spirv_booleans, .type_from = source, .derive = type_boolean_like,              \
                             .rule = "type of result to correspond to the `i1` equivalent of the operand"})
#define TEST(constraint, more_traits)                                                                                  \
    OPERAND(constraint), BOOLEANS_LIKE("operand"), .traits = LANEWISE | (more_traits),                                 \
                                                   .format = TRAILING_ATTRIBUTES_FORMAT
#define TEST_OF_PAIR(constraint, more_traits)                                                                          \
    PAIR(constraint, constraint), BOOLEANS_LIKE("operand1"),                                                           \
        .traits = LANEWISE | TRAIT_SAME_OPERAND_TYPES | (more_traits),                                                 \
        .format = "$operand1 `,` $operand2 `:` type($operand1) attr-dict"
#define INTEGER_COMPARISON(constraint, traits)                                                                         \
    TEST_OF_PAIR(constraint, traits), .evaluate = spirv_evaluate_integer_comparison, .fold = spirv_fold_comparison
#define FLOAT_COMPARISON(traits) TEST_OF_PAIR(spirv_floats, traits), .evaluate = spirv_evaluate_float_comparison

#define IMPURE_CAST(from, to, verifier)                                                                                \
    OPERAND(from), RESULT(to), .format = "$operand attr-dict `:` type($operand) `to` type($result)", .verify = verifier
#define CAST(from, to, verifier) IMPURE_CAST(from, to, verifier), .traits = TRAIT_PURE
#define INDEXED                                                                                                        \
    .properties = PROPERTIES({"indices", &spirv_positions_property}), .traits = TRAIT_PURE,                            \
    .parse = spirv_parse_indexed, .print = spirv_print_indexed, .verify = spirv_verify_indexed

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/spirv/spirv.def"
#undef OP
};

static const ExtensionDefinition *const types[] = {&spirv_array_type,
                                                   &spirv_runtime_array_type,
                                                   &spirv_pointer_type,
                                                   &spirv_matrix_type,
                                                   &spirv_struct_type,
                                                   &spirv_cooperative_matrix_type,
                                                   NULL};

const Dialect spirv_dialect = {"spirv",
                               operations,
                               COUNT_OF(operations),
                               .types = types,
                               .attributes = (const ExtensionDefinition *const[]){&spirv_packed_format_attribute, NULL},
                               .materialize_constant = spirv_materialize_constant,
                               .is_partial = true,
                               .other_types = NAMES("image", "sampled_image", "arm.tensor"),
                               .other_attributes = NAMES("*")};
