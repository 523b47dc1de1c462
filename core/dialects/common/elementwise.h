/* What the dialects of elementwise ops share: type constraints, constant matchers, and folding lane by lane. */
#pragma once

#include "core/ir/attributes.h"
#include "core/ir/evaluation.h"

/* So that hooks can be declared in lists. */
typedef EvaluationOutcome EvaluateHook(Evaluation *evaluation);
typedef FoldOutcome FoldHook(Fold *fold);
typedef bool PatternHook(Builder *rewriter, Operation *op);
typedef void VerifyHook(Context *context, const Operation *op);

/* The element of a vector or tensor; any other type, a memref included, itself. */
static inline const Type *type_value_lane(const Type *type) {
    return type->kind == TYPE_VECTOR || type->kind == TYPE_TENSOR ? type->element : type;
}
/* i1 in the shape of `type`. */
const Type *type_boolean_like(Context *context, const Type *type);
/* For rows: a result of that type. */
#define BOOLEANS_SHAPED_AS(source)                                                                                     \
    .type_from = source, .derive = type_boolean_like,                                                                  \
    .rule = "result type has i1 element type and same shape as operands"
/* Whether a constant can have this type: a scalar, or a static shape. */
static inline bool type_holds_constant(const Type *type) {
    return !type_is_shaped(type) || type_has_static_shape(type);
}

/* A scalar, or a vector or tensor of such. Integers are signless, and include index. */
extern const TypeConstraint integer_like_constraint, float_like_constraint, boolean_like_constraint;

/* Names each result after its group, as "low" and "high". */
const char *name_result_by_group(Context *context, const Operation *op, uint32_t index);

/* Matchers. Each takes a scalar or a splat, and `constant` may be NULL, as value_constant gives for other values. */

bool match_splat(Context *context, const Attribute *constant, TypeKind lane_kind, Integer *bits);

static inline bool match_integer(Context *context, const Attribute *constant, Integer *bits) {
    if (!constant) return false;
    if (constant->kind != ATTRIBUTE_INTEGER) return match_splat(context, constant, TYPE_INTEGER, bits);
    *bits = constant->bits;
    return true;
}
static inline bool match_float(Context *context, const Attribute *constant, Integer *bits) {
    if (!constant) return false;
    if (constant->kind != ATTRIBUTE_FLOAT) return match_splat(context, constant, TYPE_FLOAT, bits);
    *bits = constant->bits;
    return true;
}
static inline bool match_zero(Context *context, const Attribute *constant) {
    Integer bits;
    return match_integer(context, constant, &bits) && integer_is_zero(bits);
}
static inline bool match_one(Context *context, const Attribute *constant) {
    Integer bits;
    return match_integer(context, constant, &bits) && integer_is_one(bits);
}
static inline bool match_all_ones(Context *context, const Attribute *constant) {
    Integer bits;
    return match_integer(context, constant, &bits) && integer_is_all_ones(bits);
}
/* A scalar integer or index constant, sign-extended. */
static inline bool match_int64(const Value *value, int64_t *number) {
    const Attribute *constant = value_constant(value);
    if (!attribute_is(constant, ATTRIBUTE_INTEGER)) return false;
    *number = attribute_int64(constant);
    return true;
}

/* Whether attribute_lane can read it: a scalar number, or a dense constant. */
static inline bool constant_has_lanes(const Attribute *constant) {
    return constant && (constant->kind == ATTRIBUTE_INTEGER || constant->kind == ATTRIBUTE_FLOAT ||
                        constant->kind == ATTRIBUTE_DENSE);
}
/* How many lanes it stores: one for a scalar or a splat. */
static inline size_t constant_lane_count(const Attribute *constant) {
    return constant->kind == ATTRIBUTE_DENSE ? constant->count : 1;
}
/* An integer, or a splat of it; NULL if no constant can have the type. */
const Attribute *constant_integer(Context *context, const Type *type, int64_t value);

/* Folding. */

enum { MAX_LANE_OPERANDS = 4, MAX_LANE_RESULTS = 2 };

/* Applies `evaluate` to each lane of `constants`, one for each operand of `op`, and stores a constant for each of
 * `types`. Splats stay splats. False if an operand has no lanes, or if any lane is not defined. */
bool evaluate_constants(Context *context, const Operation *op, EvaluateHook *evaluate,
                        const Attribute *const *constants, TypeList types, const Attribute **results);

/* To that integer in the result's type, or a splat of it. */
static inline FoldOutcome fold_to_integer(Fold *fold, int64_t value) {
    const Type *type = result_type(fold->op, 0);
    return type->extension ? FOLD_NOTHING : fold_to_attribute(fold, constant_integer(fold->context, type, value));
}
/* Folds an op whose operands are all constant numbers. */
FoldOutcome fold_numbers_with(Fold *fold, EvaluateHook *evaluate);
/* The same, and a poison operand makes every result poison. */
FoldOutcome fold_lanes_with(Fold *fold, EvaluateHook *evaluate);
/* The same through the op's own `evaluate`. */
FoldOutcome fold_lanes(Fold *fold);
/* The fold of every op with TRAIT_CONSTANT. */
FoldOutcome fold_constant_operation(Fold *fold);

/* For `evaluate` hooks. */

static inline EvaluationOutcome evaluated(Evaluation *evaluation, Integer result) {
    evaluation->results[0] = result;
    return EVALUATION_DEFINED;
}
static inline EvaluationOutcome evaluated_boolean(Evaluation *evaluation, bool result) {
    return evaluated(evaluation, (Integer){.width = 1, .word = result});
}
static inline EvaluationOutcome not_evaluated(Evaluation *evaluation, EvaluationOutcome outcome, const char *reason) {
    evaluation->reason = reason;
    return outcome;
}
static inline const Type *operand_lane(const Operation *op, size_t index) { return type_lane(operand_type(op, index)); }
static inline const Type *result_lane(const Operation *op) { return type_lane(result_type(op, 0)); }
