/* What the rows of arith.def refer to, by the file that defines it. */
#pragma once

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/evaluate.h"
#include "core/dialects/arith/families.h"
#include "core/ir/rewrite/rewriter.h"

/* syntax.c */
extern const ExtensionDefinition arith_overflow_extension, arith_fastmath_extension;
extern const AttributeConstraint arith_overflow_property, arith_rounding_property, arith_integer_predicate_property,
    arith_float_predicate_property;
const Attribute *arith_no_overflow(Context *context);
const char *arith_name_constant(Context *context, const Operation *op, uint32_t index);
void arith_parse_select(Parser *parser, OperationState *state);
void arith_print_select(Printer *printer, const Operation *op);

/* verify.c */
VerifyHook arith_verify_constant, arith_verify_cast, arith_verify_widening, arith_verify_narrowing,
    arith_verify_index_cast, arith_verify_bitcast, arith_verify_select, arith_verify_condition_shape,
    arith_verify_tensor_extents, arith_verify_overflow_bit;
bool arith_constant_can_hold(const Attribute *value, const Type *type);

/* integer_folds.c */
FoldHook arith_fold_addi, arith_fold_subi, arith_fold_muli, arith_fold_addui_extended, arith_fold_extended_product,
    arith_fold_quotient, arith_fold_remainder, arith_fold_andi, arith_fold_ori, arith_fold_xori, arith_fold_shift,
    arith_fold_integer_extremum;

/* integer_patterns.c */
PatternHook arith_combine_offsets, arith_add_of_negation, arith_cancel_minuend, arith_combine_factors,
    arith_drop_unused_extension, arith_signed_product_by_one, arith_narrow_bitwise;

/* float_rules.c */
FoldHook arith_fold_negf, arith_fold_float_sum, arith_fold_float_product, arith_fold_remf, arith_fold_float_extremum;
PatternHook arith_cancel_negations;

/* cast_rules.c */
FoldHook arith_fold_integer_extension, arith_fold_trunci, arith_fold_extf, arith_fold_truncf, arith_fold_bitcast;
PatternHook arith_absorb_extension, arith_shorten_extension, arith_truncate_high_half, arith_truncate_conversion,
    arith_cancel_index_casts, arith_merge_bitcasts;

/* comparison_rules.c */
FoldHook arith_fold_cmpi, arith_fold_cmpf, arith_fold_select;
PatternHook arith_invert_comparison, arith_narrow_equality, arith_compare_as_integers, arith_select_on_negation,
    arith_skip_inner_select, arith_select_as_condition;

/* The op that defines operand `index`, if it has this code. */
static inline Operation *operand_defined_by(const Operation *op, size_t index, Opcode code) {
    return defined_by(operand_of(op, index), code);
}
/* The extui or extsi that defines `value`, else NULL. */
static inline Operation *defined_by_extension(const Value *value) {
    Operation *op = value_definition(value);
    return op && (op->code == ARITH_EXTUI || op->code == ARITH_EXTSI) ? op : NULL;
}
/* Whether both operands are extensions of one kind from one type; gives the first and the two narrow values, and
 * fuses their locations. */
const Operation *match_extended_pair(Builder *rewriter, const Operation *op, Value **left, Value **right);
/* `x` if `value` is xori(x, -1), else NULL. */
Value *match_complement(Context *context, const Value *value);
/* Where a rule meets a constant before the inner op that uses it, upstream takes the constant's location. */
static inline void fuse_with_constant(Rewriter *rewriter, const Operation *user, size_t index) {
    rewriter_fuse_location(rewriter, value_definition(operand_of(user, index)));
}
