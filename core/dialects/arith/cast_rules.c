/* Folds and patterns of casts. */
#include "core/dialects/arith/hooks.h"
#include "core/dialects/common/exact_integers.h"

static FoldOutcome skip_inner_cast(Fold *fold, const Operation *inner) {
    operation_set_operand(fold->op, 0, operand_of(inner, 0));
    return FOLD_IN_PLACE;
}

/* Replaces `op` by one cast of what `inner` was applied to. */
static bool cast_directly(Rewriter *rewriter, Operation *op, Opcode code, const Operation *inner) {
    rewriter_fuse_location(rewriter, inner);
    return rewriter_replace(rewriter, op,
                            build_value(rewriter, code, result_type(op, 0), VALUES(operand_of(inner, 0))));
}

/* A truncation of an extension is the original value, or a truncation of it; FOLD_NOTHING if it is still wider. */
static FoldOutcome truncate_extension(Fold *fold, const Operation *extension) {
    if (operand_lane(extension, 0)->width > result_lane(fold->op)->width) return skip_inner_cast(fold, extension);
    if (operand_lane(extension, 0) != result_lane(fold->op)) return FOLD_NOTHING;
    return fold_to_value(fold, operand_of(extension, 0));
}

FoldOutcome arith_fold_integer_extension(Fold *fold) {
    const Operation *inner = operand_defined_by(fold->op, 0, fold->op->code);
    return inner ? skip_inner_cast(fold, inner) : fold_lanes(fold);
}

/* With exact integers a truncation checks its operand, so it keeps that one. */
FoldOutcome arith_fold_trunci(Fold *fold) {
    const Operation *extension = defined_by_extension(operand_of(fold->op, 0));
    const Operation *inner = operand_defined_by(fold->op, 0, ARITH_TRUNCI);
    if ((!extension && !inner) || operation_wants_exact_integers(fold->op))
        return fold_lanes_with(fold, arith_evaluate_without_flags);
    if (extension) return truncate_extension(fold, extension);
    /* The outer flags say nothing of the bits that the inner truncation dropped. */
    properties_of(fold->op)[0] =
        arith_overflow_attribute(fold->context, arith_overflow_flags(fold->op) & arith_overflow_flags(inner));
    return skip_inner_cast(fold, inner);
}

/* A conversion between floats folds only if it loses nothing and signals nothing. */
static EvaluationOutcome evaluate_exact_conversion(Evaluation *evaluation) {
    FloatKind from = operand_lane(evaluation->op, 0)->float_kind, to = result_lane(evaluation->op)->float_kind;
    Integer value = evaluation->operands[0];
    bool exact;
    evaluation->results[0] = float_convert(evaluation->arena, from, value, to, ROUND_NEAREST_EVEN, &exact);
    return exact && !float_is_signaling(evaluation->arena, from, value) ? EVALUATION_DEFINED : EVALUATION_UNSUPPORTED;
}

/* extf(truncf(x)) is x only if both allow contraction, since the rounding is lost. */
FoldOutcome arith_fold_extf(Fold *fold) {
    const Operation *inner = operand_defined_by(fold->op, 0, ARITH_TRUNCF);
    if (inner && operand_type(inner, 0) == result_type(fold->op, 0) && has_fastmath(inner, FASTMATH_CONTRACT) &&
        has_fastmath(fold->op, FASTMATH_CONTRACT))
        return fold_to_value(fold, operand_of(inner, 0));
    return fold_lanes_with(fold, evaluate_exact_conversion);
}

/* More bits need not mean more range: f8E8M0FNU does not fit in f16, and the FNUZ types have no -0. */
static bool extension_is_lossless(Arena *arena, const Operation *extension) {
    FloatKind from = operand_lane(extension, 0)->float_kind, to = result_lane(extension)->float_kind;
    return float_precision(from) <= float_precision(to) && float_minimum_exponent(from) >= float_minimum_exponent(to) &&
           float_maximum_exponent(from) <= float_maximum_exponent(to) &&
           float_is_negative(to, float_from_double(arena, to, -0.0));
}

FoldOutcome arith_fold_truncf(Fold *fold) {
    const Operation *extension = operand_defined_by(fold->op, 0, ARITH_EXTF);
    if (extension && extension_is_lossless(&fold->context->arena, extension))
        return truncate_extension(fold, extension);
    return fold_lanes_with(fold, evaluate_exact_conversion);
}

/* Of the shaped constants upstream reinterprets only dense ones, so not poison. */
FoldOutcome arith_fold_bitcast(Fold *fold) {
    bool folds = !type_is_shaped(result_type(fold->op, 0)) || attribute_is(fold->constants[0], ATTRIBUTE_DENSE);
    return folds ? fold_lanes(fold) : FOLD_NOTHING;
}

/* extsi(extui(x)) -> extui(x); index_cast(extsi(x)) -> index_cast(x); index_castui(extui(x)) -> index_castui(x) */
bool arith_absorb_extension(Rewriter *rewriter, Operation *op) {
    const Operation *inner = operand_defined_by(op, 0, op->code == ARITH_INDEX_CAST ? ARITH_EXTSI : ARITH_EXTUI);
    return inner && cast_directly(rewriter, op, op->code == ARITH_EXTSI ? ARITH_EXTUI : op->code, inner);
}

/* trunci(ext(x)) -> ext(x), when the result is still wider than x. */
bool arith_shorten_extension(Rewriter *rewriter, Operation *op) {
    const Operation *inner = defined_by_extension(operand_of(op, 0));
    return inner && operand_lane(inner, 0)->width < result_lane(op)->width &&
           cast_directly(rewriter, op, inner->code, inner);
}

/* trunci(shrsi(x, c)) -> trunci(shrui(x, c)), when the truncation drops exactly the bits that were shifted in.
 * A negative x is positive after the new shift, so nsw goes, and an exact truncation would fail. */
bool arith_truncate_high_half(Rewriter *rewriter, Operation *op) {
    const Operation *shift = operand_defined_by(op, 0, ARITH_SHRSI);
    const Attribute *constant = shift ? value_constant(operand_of(shift, 1)) : NULL;
    Integer amount;
    if (!match_integer(rewriter->context, constant, &amount) ||
        integer_unsigned_saturated(amount) != amount.width - result_lane(op)->width ||
        operation_wants_exact_integers(op))
        return false;
    fuse_with_constant(rewriter, shift, 1);
    Value *copy = build_constant(rewriter, constant);
    Operation *logical = BUILD(rewriter, ARITH_SHRUI, .operands = VALUES(operand_of(shift, 0), copy),
                               .results = TYPES(copy->type), .properties = {property_of(shift, 0)});
    const Attribute *flags = arith_overflow_attribute(rewriter->context, arith_overflow_flags(op) & OVERFLOW_NUW);
    Operation *truncation = BUILD(rewriter, ARITH_TRUNCI, .operands = VALUES(result_of(logical, 0)),
                                  .results = TYPES(result_type(op, 0)), .properties = {flags});
    return rewriter_replace_with_operation(rewriter, op, truncation);
}

/* truncf(sitofp(x)) -> sitofp(x), and likewise uitofp, if the first is exact: two roundings are not one. */
bool arith_truncate_conversion(Rewriter *rewriter, Operation *op) {
    const Operation *inner = value_definition(operand_of(op, 0));
    if (!inner || (inner->code != ARITH_SITOFP && inner->code != ARITH_UITOFP) || property_of(op, 0)) return false;
    FloatKind kind = result_lane(inner)->float_kind;
    uint32_t width = operand_lane(inner, 0)->width;
    bool is_exact = width - (inner->code == ARITH_SITOFP) <= float_precision(kind) &&
                    (int)width - 1 <= float_maximum_exponent(kind) && kind != FLOAT_F8E8M0FNU; /* which has no zero */
    return is_exact && cast_directly(rewriter, op, inner->code, inner);
}

/* A cast to or from index and back is the value, if the type between is wide enough to hold it. */
bool arith_cancel_index_casts(Rewriter *rewriter, Operation *op) {
    const Operation *inner = operand_defined_by(op, 0, op->code);
    return inner && operand_type(inner, 0) == result_type(op, 0) &&
           result_lane(inner)->width >= result_lane(op)->width && rewriter_replace(rewriter, op, operand_of(inner, 0));
}

bool arith_merge_bitcasts(Rewriter *rewriter, Operation *op) {
    const Operation *inner = operand_defined_by(op, 0, ARITH_BITCAST);
    return inner && cast_directly(rewriter, op, ARITH_BITCAST, inner);
}
