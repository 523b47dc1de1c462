/* Folds and patterns of cmpi, cmpf and select. */
#include <math.h>

#include "core/dialects/arith/hooks.h"
#include "core/dialects/ub/ub.h"

/* For a boolean b, each of b != 0, b == 1 and ext(b) != 0 is b. */
static Value *tested_boolean(const Fold *fold) {
    IntegerPredicate predicate = cmpi_predicate(fold->op);
    Value *tested = operand_of(fold->op, 0);
    if (predicate == CMPI_NE && match_zero(fold->context, fold->constants[1])) {
        const Operation *extension = defined_by_extension(tested);
        if (extension) tested = operand_of(extension, 0);
    } else if (predicate != CMPI_EQ || !match_one(fold->context, fold->constants[1])) {
        return NULL;
    }
    return type_is_boolean(type_lane(tested->type)) ? tested : NULL;
}

FoldOutcome arith_fold_cmpi(Fold *fold) {
    Operation *op = fold->op;
    Value *left = operand_of(op, 0), *right = operand_of(op, 1);
    if (left == right) return fold_to_integer(fold, integer_predicate_is_reflexive(cmpi_predicate(op)));
    if (fold_to_value(fold, tested_boolean(fold))) return FOLD_REPLACED;
    if (!fold->constants[0]) return FOLD_NOTHING;
    if (fold->constants[1]) return fold_numbers_with(fold, arith_evaluate_cmpi);
    /* The constant moves right. */
    properties_of(op)[0] = attribute_i64(fold->context, integer_predicate_swapped(cmpi_predicate(op)));
    operation_set_operand(op, 0, right);
    operation_set_operand(op, 1, left);
    return FOLD_IN_PLACE;
}

/* Scalars only. One NaN decides it. */
FoldOutcome arith_fold_cmpf(Fold *fold) {
    size_t known = 0;
    for (size_t side = 0; side < 2; side++) {
        const Attribute *constant = fold->constants[side];
        if (!attribute_is(constant, ATTRIBUTE_FLOAT)) continue;
        if (float_is_nan(constant->type->float_kind, constant->bits))
            return fold_to_integer(fold, float_predicate_holds(cmpf_predicate(fold->op), FLOAT_UNORDERED));
        known++;
    }
    return known == 2 ? fold_lanes(fold) : FOLD_NOTHING;
}

/* xori(cmpi(p, x, y), true) -> cmpi(not p, x, y) */
bool arith_invert_comparison(Rewriter *rewriter, Operation *op) {
    const Operation *comparison = operand_defined_by(op, 0, ARITH_CMPI);
    if (!comparison || value_constant(operand_of(op, 1)) != attribute_boolean(rewriter->context, true)) return false;
    rewriter_fuse_location(rewriter, comparison);
    IntegerPredicate inverse = integer_predicate_inverse(cmpi_predicate(comparison));
    return rewriter_replace(rewriter, op,
                            build_cmpi(rewriter, inverse, operand_of(comparison, 0), operand_of(comparison, 1)));
}

/* ext(x) == ext(y) -> x == y, and likewise != */
bool arith_narrow_equality(Rewriter *rewriter, Operation *op) {
    Value *left, *right;
    return cmpi_predicate(op) <= CMPI_NE && match_extended_pair(rewriter, op, &left, &right) &&
           rewriter_replace(rewriter, op, build_cmpi(rewriter, cmpi_predicate(op), left, right));
}

/* cmpf(p, sitofp(x) or uitofp(x), bound) */
typedef struct ConvertedComparison {
    Value *integer;
    bool is_signed;
    FloatKind kind;
    Integer bound;
    bool if_less, if_equal, if_greater;
} ConvertedComparison;

/* Whether the conversion could round an integer onto or across the bound. */
static bool rounding_matters(Arena *arena, const ConvertedComparison *comparison) {
    FloatKind kind = comparison->kind;
    int width = (int)comparison->integer->type->width, precision = (int)float_precision(kind);
    int value_bits = width - comparison->is_signed;
    /* A type with no infinity turns a large integer into NaN or its largest number, and f8E8M0FNU has no sign. */
    bool has_infinity = float_is_infinite(kind, float_from_double(arena, kind, INFINITY));
    if (kind == FLOAT_F8E8M0FNU || (!has_infinity && float_maximum_exponent(kind) < value_bits)) return true;
    if (width <= precision || float_is_zero(kind, comparison->bound)) return false;
    if (float_is_infinite(kind, comparison->bound)) return float_maximum_exponent(kind) < value_bits;
    Integer bound = float_convert(arena, kind, comparison->bound, FLOAT_F64, ROUND_TOWARD_ZERO, NULL);
    int exponent = ilogb(float_to_double(FLOAT_F64, bound));
    return precision <= exponent && exponent <= value_bits;
}

static FloatOrder order_against_bound(Arena *arena, const ConvertedComparison *comparison, Integer integer) {
    Integer converted = float_from_integer(arena, comparison->kind, integer, comparison->is_signed, NULL);
    return float_compare(comparison->kind, converted, comparison->bound);
}

/* NULL if the bound has no integer part in the type. */
static Value *build_integer_comparison(Rewriter *rewriter, ConvertedComparison comparison) {
    Arena *arena = &rewriter->context->arena;
    const Type *type = comparison.integer->type;
    bool is_signed = comparison.is_signed;
    Integer largest = (is_signed ? integer_signed_maximum : integer_all_ones)(arena, type->width), whole;
    if (order_against_bound(arena, &comparison, largest) == FLOAT_LESS)
        return build_boolean_constant(rewriter, comparison.if_less);
    if (order_against_bound(arena, &comparison, integer_not(arena, largest)) == FLOAT_GREATER)
        return build_boolean_constant(rewriter, comparison.if_greater);
    if (!float_to_integer(arena, comparison.kind, comparison.bound, type->width, is_signed, &whole)) return NULL;
    /* Against 4.5 the integer 4 is less, and against -4.5 the integer -4 is greater. */
    FloatOrder order = order_against_bound(arena, &comparison, whole);
    if (order != FLOAT_EQUAL) comparison.if_equal = order == FLOAT_LESS ? comparison.if_less : comparison.if_greater;
    if (comparison.if_less == comparison.if_equal && comparison.if_equal == comparison.if_greater)
        return build_boolean_constant(rewriter, comparison.if_equal);
    IntegerPredicate predicate =
        integer_predicate_for(comparison.if_less, comparison.if_equal, comparison.if_greater, is_signed);
    Value *bound = build_constant(rewriter, attribute_scalar(rewriter->context, type, whole));
    return build_cmpi(rewriter, predicate, comparison.integer, bound);
}

/* A converted integer against a float constant is compared as an integer, where that gives the same answer. */
bool arith_compare_as_integers(Rewriter *rewriter, Operation *op) {
    const Attribute *bound = value_constant(operand_of(op, 1));
    const Operation *conversion = value_definition(operand_of(op, 0));
    if (!attribute_is(bound, ATTRIBUTE_FLOAT) || !conversion ||
        (conversion->code != ARITH_SITOFP && conversion->code != ARITH_UITOFP))
        return false;
    FloatPredicate predicate = cmpf_predicate(op);
    ConvertedComparison comparison = {.integer = operand_of(conversion, 0),
                                      .is_signed = conversion->code == ARITH_SITOFP,
                                      .kind = bound->type->float_kind,
                                      .bound = bound->bits,
                                      .if_less = float_predicate_holds(predicate, FLOAT_LESS),
                                      .if_equal = float_predicate_holds(predicate, FLOAT_EQUAL),
                                      .if_greater = float_predicate_holds(predicate, FLOAT_GREATER)};
    if (float_is_nan(comparison.kind, bound->bits) || rounding_matters(&rewriter->context->arena, &comparison))
        return false;
    Value *result = predicate == CMPF_ORD || predicate == CMPF_UNO
                        ? build_boolean_constant(rewriter, predicate == CMPF_ORD)
                        : build_integer_comparison(rewriter, comparison);
    return result && rewriter_replace(rewriter, op, result);
}

/* select(x == y, x, y) is y, and select(x != y, x, y) is x. */
static Value *selected_by_equality(Value *condition, Value *if_true, Value *if_false) {
    const Operation *comparison = defined_by(condition, ARITH_CMPI);
    if (!comparison || cmpi_predicate(comparison) > CMPI_NE) return NULL;
    const Value *left = operand_of(comparison, 0), *right = operand_of(comparison, 1);
    if ((left != if_true || right != if_false) && (left != if_false || right != if_true)) return NULL;
    return cmpi_predicate(comparison) == CMPI_NE ? if_true : if_false;
}

/* A complex element is two lanes under one lane of the condition. */
static const Attribute *select_lanes(Context *context, const Attribute *const *constants) {
    const Type *type = constants[1]->type;
    size_t parts = type->element->kind == TYPE_COMPLEX ? 2 : 1, count = constants[0]->count * parts;
    Integer *lanes = ARENA_ARRAY(&context->arena, Integer, count);
    for (size_t lane = 0; lane < count; lane++) {
        const Attribute *chosen = constants[attribute_lane_int64(constants[0], lane / parts) ? 1 : 2];
        lanes[lane] = attribute_lane(context, chosen, chosen->is_splat ? lane % parts : lane);
    }
    return attribute_dense(context, type, lanes, count);
}

FoldOutcome arith_fold_select(Fold *fold) {
    Context *context = fold->context;
    const Attribute *const *constants = fold->constants;
    Value *condition = operand_of(fold->op, 0), *if_true = operand_of(fold->op, 1), *if_false = operand_of(fold->op, 2);
    if (if_true == if_false || match_one(context, constants[0])) return fold_to_value(fold, if_true);
    if (match_zero(context, constants[0]) || attribute_is_poison(constants[1])) return fold_to_value(fold, if_false);
    if (attribute_is_poison(constants[2])) return fold_to_value(fold, if_true);
    if (type_is_boolean(if_true->type) && match_one(context, constants[1]) && match_zero(context, constants[2]))
        return fold_to_value(fold, condition);
    if (fold_to_value(fold, selected_by_equality(condition, if_true, if_false))) return FOLD_REPLACED;
    for (size_t index = 0; index < 3; index++)
        if (!attribute_is(constants[index], ATTRIBUTE_DENSE)) return FOLD_NOTHING;
    return fold_to_attribute(fold, select_lanes(context, constants));
}

/* select(not c, x, y) -> select(c, y, x), for a scalar condition. */
bool arith_select_on_negation(Rewriter *rewriter, Operation *op) {
    Value *condition = match_complement(rewriter->context, operand_of(op, 0));
    if (!condition || !type_is_boolean(condition->type)) return false;
    fuse_with_constant(rewriter, value_definition(operand_of(op, 0)), 1);
    return rewriter_replace(rewriter, op, build_select(rewriter, condition, operand_of(op, 2), operand_of(op, 1)));
}

/* select(c, 1, 0) -> extui(c), and select(c, 0, 1) -> extui(not c), on scalar integers. */
bool arith_select_as_condition(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    const Type *type = result_type(op, 0);
    const Attribute *if_true = value_constant(operand_of(op, 1)), *if_false = value_constant(operand_of(op, 2));
    if (!type_is_signless(type)) return false;
    Value *result = operand_of(op, 0);
    if (match_zero(context, if_true) && match_one(context, if_false))
        result = build_binary(rewriter, ARITH_XORI, result, build_boolean_constant(rewriter, true));
    else if (!match_one(context, if_true) || !match_zero(context, if_false))
        return false;
    if (type->width > 1) result = build_value(rewriter, ARITH_EXTUI, type, VALUES(result));
    return rewriter_replace(rewriter, op, result);
}

/* select(c, x, select(c, y, z)) -> select(c, x, z), and likewise on the true side. */
bool arith_skip_inner_select(Rewriter *rewriter, Operation *op) {
    Value *operands[] = {operand_of(op, 0), operand_of(op, 1), operand_of(op, 2)};
    for (size_t side = 2; side > 0; side--) {
        const Operation *inner = defined_by(operands[side], ARITH_SELECT);
        if (!inner || inner == op || operand_of(inner, 0) != operands[0]) continue;
        operands[side] = operand_of(inner, side);
        rewriter_fuse_location(rewriter, inner);
        return rewriter_replace(rewriter, op, build_select(rewriter, operands[0], operands[1], operands[2]));
    }
    return false;
}
