#include "core/dialects/math/math.h"

#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/evaluate.h"
#include "core/dialects/arith/families.h"
#include "core/numbers/elementary.h"

#define ARENA (evaluation->arena)
#define OPERAND (evaluation->operands[0])
#define KIND (operand_lane(evaluation->op, 0)->float_kind)

#define DEFINE_EVALUATE(name, ...)                                                                                     \
    static EvaluationOutcome evaluate_##name(Evaluation *evaluation) { return __VA_ARGS__; }

/* Integers. */

static EvaluationOutcome evaluated_count(Evaluation *evaluation, uint32_t count) {
    return evaluated(evaluation, integer_from_unsigned(ARENA, OPERAND.width, count));
}

DEFINE_EVALUATE(absi, evaluated(evaluation, integer_is_negative(OPERAND) ? integer_negate(ARENA, OPERAND) : OPERAND))
DEFINE_EVALUATE(ctlz, evaluated_count(evaluation, integer_leading_zeros(OPERAND)))
DEFINE_EVALUATE(cttz, evaluated_count(evaluation, integer_trailing_zeros(OPERAND)))
DEFINE_EVALUATE(ctpop, evaluated_count(evaluation, integer_population(OPERAND)))

/* A power takes a product for each bit, which past this width is too long to go without a poll. */
enum { MAX_POWER_WIDTH = 4096 };

static EvaluationOutcome evaluate_ipowi(Evaluation *evaluation) {
    Integer base = OPERAND, power = evaluation->operands[1];
    if (base.width > MAX_POWER_WIDTH)
        return not_evaluated(evaluation, EVALUATION_UNSUPPORTED, "a power of an integer wider than 4096 bits");
    if (integer_is_negative(power)) {
        if (integer_is_zero(base)) return not_evaluated(evaluation, EVALUATION_UNDEFINED, "division by zero");
        /* The reciprocal truncates to zero; 1 and -1 are their own. */
        if (!integer_is_one(base) && !integer_is_all_ones(base)) return evaluated_count(evaluation, 0);
    }
    Integer result = integer_from_unsigned(ARENA, base.width, 1);
    for (uint32_t bit = power.width - integer_leading_zeros(power); bit-- > 0;) {
        result = integer_multiply(ARENA, result, result);
        if (integer_bit(power, bit)) result = integer_multiply(ARENA, result, base);
    }
    return evaluated(evaluation, result);
}

static bool power_is_natural(const Operation *op) {
    const Attribute *power = value_constant(operand_of(op, 1));
    return attribute_is(power, ATTRIBUTE_INTEGER) && !integer_is_negative(power->bits);
}

/* Floats, exactly, in every type. */

static EvaluationOutcome evaluated_with_sign(Evaluation *evaluation, bool negative) {
    bool flips = float_is_negative(KIND, OPERAND) != negative;
    return evaluated(evaluation, flips ? float_negate(ARENA, KIND, OPERAND) : OPERAND);
}

static EvaluationOutcome evaluated_integral(Evaluation *evaluation, Rounding rounding) {
    return evaluated(evaluation, float_round_to_integral(ARENA, KIND, OPERAND, rounding));
}

static EvaluationOutcome evaluate_clampf(Evaluation *evaluation) {
    Integer low = evaluation->operands[1], high = evaluation->operands[2];
    if (float_compare(KIND, low, high) == FLOAT_GREATER)
        return not_evaluated(evaluation, EVALUATION_POISON, "a clamp whose minimum is above its maximum");
    Integer capped = float_extremum(ARENA, KIND, OPERAND, high, false, false);
    return evaluated(evaluation, float_extremum(ARENA, KIND, capped, low, true, false));
}

DEFINE_EVALUATE(absf, evaluated_with_sign(evaluation, false))
DEFINE_EVALUATE(copysign, evaluated_with_sign(evaluation, float_is_negative(KIND, evaluation->operands[1])))
DEFINE_EVALUATE(ceil, evaluated_integral(evaluation, ROUND_UP))
DEFINE_EVALUATE(floor, evaluated_integral(evaluation, ROUND_DOWN))
DEFINE_EVALUATE(round, evaluated_integral(evaluation, ROUND_NEAREST_AWAY))
DEFINE_EVALUATE(roundeven, evaluated_integral(evaluation, ROUND_NEAREST_EVEN))
DEFINE_EVALUATE(trunc, evaluated_integral(evaluation, ROUND_TOWARD_ZERO))
DEFINE_EVALUATE(isfinite,
                evaluated_boolean(evaluation, !float_is_nan(KIND, OPERAND) && !float_is_infinite(KIND, OPERAND)))
DEFINE_EVALUATE(isinf, evaluated_boolean(evaluation, float_is_infinite(KIND, OPERAND)))
DEFINE_EVALUATE(isnan, evaluated_boolean(evaluation, float_is_nan(KIND, OPERAND)))
DEFINE_EVALUATE(isnormal, evaluated_boolean(evaluation, float_is_normal(KIND, OPERAND)))

/* Floats through library functions: f64 as double, and f32 and narrower types as float. */

static double operand_as_double(const Evaluation *evaluation, size_t index) {
    return float_to_double(KIND, evaluation->operands[index]);
}

static EvaluationOutcome evaluated_double(Evaluation *evaluation, double result) {
    if (OPERAND.width > 64)
        return not_evaluated(evaluation, EVALUATION_UNSUPPORTED, "a library function of a float wider than 64 bits");
    return evaluated(evaluation, float_from_double(ARENA, KIND, result));
}

#define ARGUMENT(index) operand_as_double(evaluation, index)
/* Calls `function`, or the one for floats, whose prototype narrows the arguments. */
#define CALL(function, ...)                                                                                            \
    evaluated_double(evaluation, KIND == FLOAT_F64 ? function(__VA_ARGS__) : function##f(__VA_ARGS__))
#define DEFINE_LIBRARY(function) DEFINE_EVALUATE(function, CALL(elementary_##function, ARGUMENT(0)))

static double reciprocal_root(double value) { return 1 / sqrt(value); }
static float reciprocal_rootf(float value) { return 1 / sqrtf(value); }

ELEMENTARY_FUNCTIONS(DEFINE_LIBRARY)
DEFINE_EVALUATE(sqrt, CALL(sqrt, ARGUMENT(0)))
DEFINE_EVALUATE(reciprocal_root, CALL(reciprocal_root, ARGUMENT(0)))
DEFINE_EVALUATE(atan2, CALL(elementary_atan2, ARGUMENT(0), ARGUMENT(1)))
DEFINE_EVALUATE(powf, CALL(elementary_pow, ARGUMENT(0), ARGUMENT(1)))
DEFINE_EVALUATE(fma, CALL(fma, ARGUMENT(0), ARGUMENT(1), ARGUMENT(2)))

static EvaluationOutcome evaluate_fpowi(Evaluation *evaluation) {
    Integer power = evaluation->operands[1];
    double base = ARGUMENT(0);
    double magnitude =
        elementary_pow(fabs(base), float_to_double(FLOAT_F64, float_from_integer(ARENA, FLOAT_F64, power, true, NULL)));
    /* The sign comes from the integer, since a double forgets whether a large one is odd. */
    return evaluated_double(evaluation, integer_trailing_zeros(power) == 0 ? copysign(magnitude, base) : magnitude);
}

static EvaluationOutcome evaluate_sincos(Evaluation *evaluation) {
    EvaluationOutcome outcome = evaluate_cos(evaluation);
    if (outcome != EVALUATION_DEFINED) return outcome;
    evaluation->results[1] = evaluation->results[0];
    return evaluate_sin(evaluation);
}

/* Folds. Upstream folds library functions only in f32 and f64, and some not outside their domain. */

static EvaluationOutcome evaluate_if(Evaluation *evaluation, bool in_domain) {
    bool folds = in_domain && (KIND == FLOAT_F32 || KIND == FLOAT_F64);
    return folds ? evaluation->op->definition->evaluate(evaluation) : EVALUATION_UNSUPPORTED;
}

#define DEFINE_FOLD(name, in_domain)                                                                                   \
    DEFINE_EVALUATE(for_##name, evaluate_if(evaluation, in_domain))                                                    \
    static FoldOutcome fold_##name(Fold *fold) { return fold_lanes_with(fold, evaluate_for_##name); }

DEFINE_FOLD(native, true)
DEFINE_FOLD(unless_negative, !float_is_negative(KIND, OPERAND))
DEFINE_FOLD(log1p, isnan(ARGUMENT(0)) ? !float_is_negative(KIND, OPERAND) : ARGUMENT(0) >= -1)

static FoldOutcome fold_classification(Fold *fold) {
    const Attribute *constant = fold->constants[0];
    bool is_uniform = constant_has_lanes(constant) && constant_lane_count(constant) == 1;
    return is_uniform ? fold_lanes(fold) : FOLD_NOTHING;
}

#define INTEGER_RESULT(more_traits)                                                                                    \
    .results = VALUE_GROUPS({"result", &integer_like_constraint}),                                                     \
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_OPERAND_AND_RESULT_TYPE | (more_traits), .fold = fold_lanes
#define INTEGER_UNARY                                                                                                  \
    .operands = VALUE_GROUPS({"operand", &integer_like_constraint}), INTEGER_RESULT(0),                                \
    .format = "$operand attr-dict `:` type($result)"
#define LIBRARY(function) ARITH_FLOAT_UNARY, .evaluate = evaluate_##function
#define CLASSIFICATION                                                                                                 \
    .operands = arith_float_operand,                                                                                   \
    .results = VALUE_GROUPS({"result", &boolean_like_constraint, BOOLEANS_SHAPED_AS("operand")}),                      \
    .properties = arith_fastmath_properties, .traits = TRAIT_PURE | TRAIT_ELEMENTWISE,                                 \
    .format = "$operand attr-dict `:` type($operand)", .fold = fold_classification

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/math/math.def"
#undef OP
};

const Dialect math_dialect = {"math", operations, COUNT_OF(operations),
                              .materialize_constant = arith_materialize_constant};
