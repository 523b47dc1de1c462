/* Folds and patterns of floating-point arithmetic. These look true and are not: x + 0 = x (for -0), x - x = 0 and
 * x * 0 = 0 (for NaN and infinities). */
#include "core/dialects/arith/hooks.h"

#define KIND (result_lane(fold->op)->float_kind)

static FoldOutcome fold_to_left_if(Fold *fold, bool is_identity) {
    if (is_identity) return fold_to_value(fold, operand_of(fold->op, 0));
    return fold_lanes_with(fold, arith_evaluate_without_flags);
}

FoldOutcome arith_fold_negf(Fold *fold) {
    const Operation *inner = operand_defined_by(fold->op, 0, ARITH_NEGF);
    return inner ? fold_to_value(fold, operand_of(inner, 0)) : fold_lanes(fold);
}

/* x + -0 and x - +0 are x. */
FoldOutcome arith_fold_float_sum(Fold *fold) {
    Integer right;
    return fold_to_left_if(fold, match_float(fold->context, fold->constants[1], &right) && float_is_zero(KIND, right) &&
                                     float_is_negative(KIND, right) == (fold->op->code == ARITH_ADDF));
}

/* x * 1 and x / 1 are x; x * 0 is 0 under nnan and nsz. */
FoldOutcome arith_fold_float_product(Fold *fold) {
    Integer right;
    if (!match_float(fold->context, fold->constants[1], &right)) return fold_to_left_if(fold, false);
    if (fold->op->code == ARITH_MULF && float_is_zero(KIND, right) &&
        has_fastmath(fold->op, FASTMATH_NNAN | FASTMATH_NSZ))
        return fold_to_value(fold, operand_of(fold->op, 1));
    return fold_to_left_if(fold, integer_equal(right, float_from_double(&fold->context->arena, KIND, 1)));
}

FoldOutcome arith_fold_remf(Fold *fold) { return fold_to_left_if(fold, false); }

/* The identity of maximumf is -inf, that of minimumf is +inf, and that of maxnumf and minnumf is NaN. */
FoldOutcome arith_fold_float_extremum(Fold *fold) {
    Opcode code = fold->op->code;
    Integer right;
    if (!match_float(fold->context, fold->constants[1], &right) || operand_of(fold->op, 0) == operand_of(fold->op, 1))
        return fold_to_left_if(fold, operand_of(fold->op, 0) == operand_of(fold->op, 1));
    if (code == ARITH_MAXNUMF || code == ARITH_MINNUMF) return fold_to_left_if(fold, float_is_nan(KIND, right));
    return fold_to_left_if(fold, float_is_infinite(KIND, right) &&
                                     float_is_negative(KIND, right) == (code == ARITH_MAXIMUMF));
}

/* -x * -y -> x * y, and likewise a quotient. */
bool arith_cancel_negations(Rewriter *rewriter, Operation *op) {
    const Operation *left = operand_defined_by(op, 0, ARITH_NEGF), *right = operand_defined_by(op, 1, ARITH_NEGF);
    if (!left || !right) return false;
    rewriter_fuse_location(rewriter, left);
    rewriter_fuse_location(rewriter, right);
    Operation *plain = BUILD(rewriter, op->code, .operands = VALUES(operand_of(left, 0), operand_of(right, 0)),
                             .results = TYPES(result_type(op, 0)), .properties = {property_of(op, 0)});
    return rewriter_replace_with_operation(rewriter, op, plain);
}
