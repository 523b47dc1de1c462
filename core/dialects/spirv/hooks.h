/* What the rows of spirv.def refer to, by the file that defines it. */
#pragma once

#include "core/dialects/arith/hooks.h"
#include "core/dialects/spirv/spirv.h"
#include "core/dialects/spirv/types.h"

/* syntax.c */
extern const ExtensionDefinition spirv_packed_format_attribute;
extern const AttributeConstraint spirv_packed_format_property, spirv_positions_property;
void spirv_parse_constant(Parser *parser, OperationState *state);
void spirv_parse_extended(Parser *parser, OperationState *state);
void spirv_parse_indexed(Parser *parser, OperationState *state);
void spirv_print_constant(Printer *printer, const Operation *op);
void spirv_print_extended(Printer *printer, const Operation *op);
void spirv_print_indexed(Printer *printer, const Operation *op);
const char *spirv_name_constant(Context *context, const Operation *op, uint32_t index);

/* verify.c */
VerifyHook spirv_verify_constant, spirv_verify_return, spirv_verify_extended, spirv_verify_dot,
    spirv_verify_integer_dot, spirv_verify_scaled_vector, spirv_verify_scaled_matrix, spirv_verify_matrix_product,
    spirv_verify_transpose, spirv_verify_select, spirv_verify_conversion, spirv_verify_resize, spirv_verify_bitcast,
    spirv_verify_address, spirv_verify_generic_cast, spirv_verify_construct, spirv_verify_indexed, spirv_verify_shuffle;

/* evaluate.c */
EvaluateHook spirv_evaluate_signed_remainder, spirv_evaluate_signed_modulo, spirv_evaluate_negate, spirv_evaluate_carry,
    spirv_evaluate_float_modulo, spirv_evaluate_not, spirv_evaluate_bit_count, spirv_evaluate_bit_reverse,
    spirv_evaluate_field_insert, spirv_evaluate_field_extract, spirv_evaluate_integer_comparison,
    spirv_evaluate_float_comparison, spirv_evaluate_classification, spirv_evaluate_bitcast;
IntegerPredicate spirv_integer_predicate(Opcode code);

/* rules.c */
FoldHook spirv_fold_sum, spirv_fold_difference, spirv_fold_quotient, spirv_fold_bitwise_and, spirv_fold_bitwise_or,
    spirv_fold_bitwise_xor, spirv_fold_shift, spirv_fold_connective, spirv_fold_comparison, spirv_fold_select,
    spirv_fold_bitcast, spirv_fold_extract;
PatternHook spirv_split_extended, spirv_invert_equality;
Operation *spirv_materialize_constant(Builder *builder, const Attribute *value, const Type *type);
