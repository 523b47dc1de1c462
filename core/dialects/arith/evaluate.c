/* When a flag's promise is broken the outcome is poison, but the plain result is stored all the same: upstream folds
 * to it. */
#include "core/dialects/arith/hooks.h"

#define ARENA (evaluation->arena)
#define LEFT (evaluation->operands[0])
#define RIGHT (evaluation->operands[1])

typedef Integer IntegerOperator(Arena *arena, Integer left, Integer right);
typedef Integer Resize(Arena *arena, Integer value, uint32_t width);

EvaluationOutcome arith_evaluate_without_flags(Evaluation *evaluation) {
    EvaluationOutcome outcome = evaluation->op->definition->evaluate(evaluation);
    return outcome == EVALUATION_POISON ? EVALUATION_DEFINED : outcome;
}

/* Integers. */

/* The overflow flags, or the mark `exact`; NULL if there is none. */
static const Attribute *promise(const Evaluation *evaluation) {
    return evaluation->op->property_count ? property_of(evaluation->op, 0) : NULL;
}

static EvaluationOutcome check_overflow(Evaluation *evaluation, Integer result,
                                        bool (*overflows)(const Evaluation *, bool is_signed)) {
    evaluation->results[0] = result;
    unsigned flags = flags_of(promise(evaluation));
    if (flags & OVERFLOW_NSW && overflows(evaluation, true))
        return not_evaluated(evaluation, EVALUATION_POISON, "signed overflow under nsw");
    if (flags & OVERFLOW_NUW && overflows(evaluation, false))
        return not_evaluated(evaluation, EVALUATION_POISON, "unsigned overflow under nuw");
    return EVALUATION_DEFINED;
}

static Resize *resizer(bool is_signed) { return is_signed ? integer_resize_signed : integer_resize_unsigned; }

static Integer full_product(const Evaluation *evaluation, bool is_signed) {
    Resize *resize = resizer(is_signed);
    return integer_multiply(ARENA, resize(ARENA, LEFT, 2 * LEFT.width), resize(ARENA, RIGHT, 2 * LEFT.width));
}

static bool sum_overflows(const Evaluation *evaluation, bool is_signed) {
    Integer sum = evaluation->results[0];
    if (!is_signed) return integer_compare_unsigned(sum, LEFT) < 0;
    return integer_is_negative(RIGHT) != (integer_compare_signed(sum, LEFT) < 0);
}

static bool difference_overflows(const Evaluation *evaluation, bool is_signed) {
    if (!is_signed) return integer_compare_unsigned(LEFT, RIGHT) < 0;
    return integer_is_negative(RIGHT) != (integer_compare_signed(evaluation->results[0], LEFT) > 0);
}

static bool product_overflows(const Evaluation *evaluation, bool is_signed) {
    if (LEFT.width <= 64) { /* without the arena, which a long loop would fill */
        Integer product = evaluation->results[0];
        return is_signed ? (__int128)integer_signed(LEFT) * integer_signed(RIGHT) != integer_signed(product)
                         : (unsigned __int128)LEFT.word * RIGHT.word != product.word;
    }
    Integer product = full_product(evaluation, is_signed);
    return !integer_equal(product, resizer(is_signed)(ARENA, evaluation->results[0], product.width));
}

static bool shift_overflows(const Evaluation *evaluation, bool is_signed) {
    Integer back = (is_signed ? integer_shift_right_signed
                              : integer_shift_right_unsigned)(ARENA, evaluation->results[0], integer_unsigned(RIGHT));
    return !integer_equal(back, LEFT);
}

static bool truncation_overflows(const Evaluation *evaluation, bool is_signed) {
    return !integer_equal(resizer(is_signed)(ARENA, evaluation->results[0], LEFT.width), LEFT);
}

EvaluationOutcome arith_evaluate_addui_extended(Evaluation *evaluation) {
    evaluation->results[0] = integer_add(ARENA, LEFT, RIGHT);
    evaluation->results[1] = (Integer){.width = 1, .word = sum_overflows(evaluation, false)};
    return EVALUATION_DEFINED;
}

static EvaluationOutcome evaluate_extended_product(Evaluation *evaluation, bool is_signed) {
    uint32_t width = LEFT.width;
    if (width <= 64) {
        unsigned __int128 product = is_signed
                                        ? (unsigned __int128)((__int128)integer_signed(LEFT) * integer_signed(RIGHT))
                                        : (unsigned __int128)LEFT.word * RIGHT.word;
        evaluation->results[1] = integer_from_unsigned(ARENA, width, (uint64_t)(product >> width));
    } else {
        Integer high = integer_shift_right_unsigned(ARENA, full_product(evaluation, is_signed), width);
        evaluation->results[1] = integer_resize_unsigned(ARENA, high, width);
    }
    return evaluated(evaluation, integer_multiply(ARENA, LEFT, RIGHT));
}

static EvaluationOutcome divide_with(Evaluation *evaluation, IntegerOperator *divide) {
    if (integer_is_zero(RIGHT)) return not_evaluated(evaluation, EVALUATION_UNDEFINED, "division by zero");
    if (divide == integer_divide_signed && integer_is_signed_minimum(LEFT) && integer_is_all_ones(RIGHT))
        return not_evaluated(evaluation, EVALUATION_UNDEFINED, "signed division overflow");
    return evaluated(evaluation, divide(ARENA, LEFT, RIGHT));
}

static bool quotient_is_exact(const Evaluation *evaluation) {
    return integer_equal(integer_multiply(ARENA, evaluation->results[0], RIGHT), LEFT);
}

static EvaluationOutcome divide_toward_zero(Evaluation *evaluation, IntegerOperator *divide) {
    EvaluationOutcome outcome = divide_with(evaluation, divide);
    if (outcome == EVALUATION_DEFINED && promise(evaluation) && !quotient_is_exact(evaluation))
        return not_evaluated(evaluation, EVALUATION_POISON, "a remainder under exact");
    return outcome;
}

/* `step` is what takes an inexact quotient that was rounded toward zero to the one that is wanted. */
static EvaluationOutcome divide_and_step(Evaluation *evaluation, IntegerOperator *divide, int step) {
    EvaluationOutcome outcome = divide_with(evaluation, divide);
    if (outcome != EVALUATION_DEFINED || quotient_is_exact(evaluation)) return outcome;
    return evaluated(evaluation,
                     integer_add(ARENA, evaluation->results[0], integer_from_signed(ARENA, LEFT.width, step)));
}

static bool signs_differ(const Evaluation *evaluation) {
    return integer_is_negative(LEFT) != integer_is_negative(RIGHT);
}

static EvaluationOutcome shift_too_far(Evaluation *evaluation) {
    return not_evaluated(evaluation, EVALUATION_POISON, "shift by the width or more");
}

EvaluationOutcome arith_evaluate_shli(Evaluation *evaluation) {
    uint64_t amount = integer_unsigned_saturated(RIGHT);
    evaluation->results[0] = integer_shift_left(ARENA, LEFT, amount);
    return amount < LEFT.width ? check_overflow(evaluation, evaluation->results[0], shift_overflows)
                               : shift_too_far(evaluation);
}

static EvaluationOutcome shift_right(Evaluation *evaluation, Integer (*shift)(Arena *, Integer, uint64_t)) {
    uint64_t amount = integer_unsigned_saturated(RIGHT);
    evaluation->results[0] = shift(ARENA, LEFT, amount);
    if (amount >= LEFT.width) return shift_too_far(evaluation);
    if (promise(evaluation) && integer_trailing_zeros(LEFT) < amount)
        return not_evaluated(evaluation, EVALUATION_POISON, "bits shifted out under exact");
    return EVALUATION_DEFINED;
}

#define DEFINE_EVALUATE(name, ...)                                                                                     \
    EvaluationOutcome arith_evaluate_##name(Evaluation *evaluation) { return __VA_ARGS__; }

DEFINE_EVALUATE(addi, check_overflow(evaluation, integer_add(ARENA, LEFT, RIGHT), sum_overflows))
DEFINE_EVALUATE(subi, check_overflow(evaluation, integer_subtract(ARENA, LEFT, RIGHT), difference_overflows))
DEFINE_EVALUATE(muli, check_overflow(evaluation, integer_multiply(ARENA, LEFT, RIGHT), product_overflows))
DEFINE_EVALUATE(mulsi_extended, evaluate_extended_product(evaluation, true))
DEFINE_EVALUATE(mului_extended, evaluate_extended_product(evaluation, false))
DEFINE_EVALUATE(divui, divide_toward_zero(evaluation, integer_divide_unsigned))
DEFINE_EVALUATE(divsi, divide_toward_zero(evaluation, integer_divide_signed))
DEFINE_EVALUATE(ceildivui, divide_and_step(evaluation, integer_divide_unsigned, 1))
DEFINE_EVALUATE(ceildivsi, divide_and_step(evaluation, integer_divide_signed, signs_differ(evaluation) ? 0 : 1))
DEFINE_EVALUATE(floordivsi, divide_and_step(evaluation, integer_divide_signed, signs_differ(evaluation) ? -1 : 0))
DEFINE_EVALUATE(remui, divide_with(evaluation, integer_remainder_unsigned))
DEFINE_EVALUATE(remsi, divide_with(evaluation, integer_remainder_signed))
DEFINE_EVALUATE(andi, evaluated(evaluation, integer_and(ARENA, LEFT, RIGHT)))
DEFINE_EVALUATE(ori, evaluated(evaluation, integer_or(ARENA, LEFT, RIGHT)))
DEFINE_EVALUATE(xori, evaluated(evaluation, integer_xor(ARENA, LEFT, RIGHT)))
DEFINE_EVALUATE(shrui, shift_right(evaluation, integer_shift_right_unsigned))
DEFINE_EVALUATE(shrsi, shift_right(evaluation, integer_shift_right_signed))
DEFINE_EVALUATE(maxsi, evaluated(evaluation, integer_compare_signed(LEFT, RIGHT) > 0 ? LEFT : RIGHT))
DEFINE_EVALUATE(maxui, evaluated(evaluation, integer_compare_unsigned(LEFT, RIGHT) > 0 ? LEFT : RIGHT))
DEFINE_EVALUATE(minsi, evaluated(evaluation, integer_compare_signed(LEFT, RIGHT) < 0 ? LEFT : RIGHT))
DEFINE_EVALUATE(minui, evaluated(evaluation, integer_compare_unsigned(LEFT, RIGHT) < 0 ? LEFT : RIGHT))

/* Floats. */

#define KIND (operand_lane(evaluation->op, 0)->float_kind)
#define RESULT_LANE (result_lane(evaluation->op))

static bool any_is(const Evaluation *evaluation, bool (*is)(FloatKind, Integer)) {
    return is(KIND, LEFT) || is(KIND, RIGHT) || is(KIND, evaluation->results[0]);
}

static EvaluationOutcome float_result(Evaluation *evaluation, Integer result) {
    evaluation->results[0] = result;
    if (has_fastmath(evaluation->op, FASTMATH_NNAN) && any_is(evaluation, float_is_nan))
        return not_evaluated(evaluation, EVALUATION_POISON, "a NaN under nnan");
    if (has_fastmath(evaluation->op, FASTMATH_NINF) && any_is(evaluation, float_is_infinite))
        return not_evaluated(evaluation, EVALUATION_POISON, "an infinity under ninf");
    return EVALUATION_DEFINED;
}

/* Any arithmetic makes a NaN quiet. */
static Integer quieted(Arena *arena, FloatKind kind, Integer nan) { return float_add(arena, kind, nan, nan); }

bool float_is_signaling(Arena *arena, FloatKind kind, Integer value) {
    return float_is_nan(kind, value) && !integer_equal(quieted(arena, kind, value), value);
}

Integer float_extremum(Arena *arena, FloatKind kind, Integer left, Integer right, bool largest, bool skips_nan) {
    FloatOrder order = float_compare(kind, left, right);
    if (order == FLOAT_UNORDERED) {
        bool left_is_nan = float_is_nan(kind, left);
        /* A signaling NaN is skipped too, or folding x * 1 to x would change a later result. */
        if (skips_nan) return left_is_nan ? right : left;
        return quieted(arena, kind, left_is_nan ? left : right);
    }
    bool left_is_less = order == FLOAT_EQUAL ? float_is_negative(kind, left) : order == FLOAT_LESS;
    return left_is_less == largest ? right : left;
}

EvaluationOutcome arith_evaluate_float_extremum(Evaluation *evaluation) {
    Opcode code = evaluation->op->code;
    bool largest = code == ARITH_MAXIMUMF || code == ARITH_MAXNUMF;
    bool skips_nan = code == ARITH_MAXNUMF || code == ARITH_MINNUMF;
    return float_result(evaluation, float_extremum(ARENA, KIND, LEFT, RIGHT, largest, skips_nan));
}

DEFINE_EVALUATE(negf, evaluated(evaluation, float_negate(ARENA, KIND, LEFT)))
DEFINE_EVALUATE(addf, float_result(evaluation, float_add(ARENA, KIND, LEFT, RIGHT)))
DEFINE_EVALUATE(subf, float_result(evaluation, float_subtract(ARENA, KIND, LEFT, RIGHT)))
DEFINE_EVALUATE(mulf, float_result(evaluation, float_multiply(ARENA, KIND, LEFT, RIGHT)))
DEFINE_EVALUATE(divf, float_result(evaluation, float_divide(ARENA, KIND, LEFT, RIGHT)))
DEFINE_EVALUATE(remf, float_result(evaluation, float_modulo(ARENA, KIND, LEFT, RIGHT)))

/* Casts. */

static Integer to_result_float(const Evaluation *evaluation, Integer value) {
    const Operation *op = evaluation->op;
    bool rounds = (op->code == ARITH_TRUNCF || op->code == ARITH_SCALING_TRUNCF) && property_of(op, 0);
    Rounding rounding = rounds ? (Rounding)property_of(op, 0)->bits.word : ROUND_NEAREST_EVEN;
    return float_convert(ARENA, KIND, value, RESULT_LANE->float_kind, rounding, NULL);
}

/* Only the scale's exponent counts. */
static Integer scale_as(const Evaluation *evaluation, FloatKind kind) {
    FloatKind given = operand_lane(evaluation->op, 1)->float_kind;
    Integer magnitude = float_is_negative(given, RIGHT) ? float_negate(ARENA, given, RIGHT) : RIGHT;
    Integer exponent = float_convert(ARENA, given, magnitude, FLOAT_F8E8M0FNU, ROUND_TOWARD_ZERO, NULL);
    return float_convert(ARENA, FLOAT_F8E8M0FNU, exponent, kind, ROUND_NEAREST_EVEN, NULL);
}

EvaluationOutcome arith_evaluate_scaling_extf(Evaluation *evaluation) {
    FloatKind kind = RESULT_LANE->float_kind;
    return evaluated(evaluation,
                     float_multiply(ARENA, kind, to_result_float(evaluation, LEFT), scale_as(evaluation, kind)));
}

EvaluationOutcome arith_evaluate_scaling_truncf(Evaluation *evaluation) {
    Integer scaled = float_divide(ARENA, KIND, LEFT, scale_as(evaluation, KIND));
    return evaluated(evaluation, to_result_float(evaluation, scaled));
}

static EvaluationOutcome integer_to_float(Evaluation *evaluation, bool is_signed) {
    return evaluated(evaluation, float_from_integer(ARENA, RESULT_LANE->float_kind, LEFT, is_signed, NULL));
}

static EvaluationOutcome float_to_result_integer(Evaluation *evaluation, bool is_signed) {
    if (float_to_integer(ARENA, KIND, LEFT, RESULT_LANE->width, is_signed, evaluation->results))
        return EVALUATION_DEFINED;
    return not_evaluated(evaluation, EVALUATION_POISON, "a float that the integer type cannot hold");
}

DEFINE_EVALUATE(trunci, check_overflow(evaluation, integer_resize_unsigned(ARENA, LEFT, RESULT_LANE->width),
                                       truncation_overflows))
DEFINE_EVALUATE(unsigned_resize, evaluated(evaluation, integer_resize_unsigned(ARENA, LEFT, RESULT_LANE->width)))
DEFINE_EVALUATE(signed_resize, evaluated(evaluation, integer_resize_signed(ARENA, LEFT, RESULT_LANE->width)))
DEFINE_EVALUATE(float_resize, evaluated(evaluation, to_result_float(evaluation, LEFT)))
DEFINE_EVALUATE(uitofp, integer_to_float(evaluation, false))
DEFINE_EVALUATE(sitofp, integer_to_float(evaluation, true))
DEFINE_EVALUATE(fptoui, float_to_result_integer(evaluation, false))
DEFINE_EVALUATE(fptosi, float_to_result_integer(evaluation, true))

/* Comparisons. */

DEFINE_EVALUATE(cmpi,
                evaluated_boolean(evaluation, integer_predicate_holds(cmpi_predicate(evaluation->op), LEFT, RIGHT)))
DEFINE_EVALUATE(cmpf, evaluated_boolean(evaluation, float_predicate_holds(cmpf_predicate(evaluation->op),
                                                                          float_compare(KIND, LEFT, RIGHT))))
DEFINE_EVALUATE(select, evaluated(evaluation, evaluation->operands[LEFT.word ? 1 : 2]))
