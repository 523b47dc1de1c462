/* Folds of integer arithmetic. A commutative op's constant has moved right by the time they are tried again. */
#include "core/dialects/arith/hooks.h"
#include "core/dialects/common/exact_integers.h"

#define LEFT operand_of(fold->op, 0)
#define RIGHT operand_of(fold->op, 1)

static ALWAYS_INLINE FoldOutcome fold_constants(Fold *fold, EvaluateHook *evaluate) {
    return fold->constants[0] || fold->constants[1] ? fold_lanes_with(fold, evaluate) : FOLD_NOTHING;
}

static FoldOutcome fold_to_pair(Fold *fold, Folded first, Folded second) {
    fold->results[0] = first;
    fold->results[1] = second;
    return FOLD_REPLACED;
}

/* If `value` is code(a, b) and `known` is one of the two, the other. */
static ALWAYS_INLINE Value *other_operand(const Value *value, Opcode code, const Value *known) {
    const Operation *op = defined_by(value, code);
    if (!op) return NULL;
    return operand_of(op, 1) == known ? operand_of(op, 0) : operand_of(op, 0) == known ? operand_of(op, 1) : NULL;
}

Value *match_complement(Context *context, const Value *value) {
    const Operation *op = defined_by(value, ARITH_XORI);
    return op && match_all_ones(context, value_constant(operand_of(op, 1))) ? operand_of(op, 0) : NULL;
}

/* x + 0, (x - y) + y and y + (x - y) are x. */
FoldOutcome arith_fold_addi(Fold *fold) {
    if (match_zero(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    for (size_t side = 0; side < 2; side++) {
        const Operation *difference = operand_defined_by(fold->op, side, ARITH_SUBI);
        if (difference && operand_of(difference, 1) == operand_of(fold->op, !side))
            return fold_to_value(fold, operand_of(difference, 0));
    }
    return fold_constants(fold, arith_evaluate_without_flags);
}

/* x - x is 0; x - 0, (x + y) - y and (y + x) - y are x. */
FoldOutcome arith_fold_subi(Fold *fold) {
    if (LEFT == RIGHT && fold_to_integer(fold, 0)) return FOLD_REPLACED;
    if (match_zero(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    if (fold_to_value(fold, other_operand(LEFT, ARITH_ADDI, RIGHT))) return FOLD_REPLACED;
    return fold_constants(fold, arith_evaluate_without_flags);
}

FoldOutcome arith_fold_muli(Fold *fold) {
    if (match_zero(fold->context, fold->constants[1])) return fold_to_value(fold, RIGHT);
    if (match_one(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    return fold_constants(fold, arith_evaluate_without_flags);
}

FoldOutcome arith_fold_addui_extended(Fold *fold) {
    if (!match_zero(fold->context, fold->constants[1])) return fold_lanes(fold);
    const Attribute *no_overflow = constant_integer(fold->context, result_type(fold->op, 1), 0);
    return fold_to_pair(fold, (Folded){.value = LEFT}, (Folded){.attribute = no_overflow});
}

FoldOutcome arith_fold_extended_product(Fold *fold) {
    Folded factor = {.attribute = fold->constants[1]};
    if (match_zero(fold->context, factor.attribute)) return fold_to_pair(fold, factor, factor);
    if (fold->op->code == ARITH_MULSI_EXTENDED || !match_one(fold->context, factor.attribute)) return fold_lanes(fold);
    const Attribute *zero = constant_integer(fold->context, RIGHT->type, 0);
    return fold_to_pair(fold, (Folded){.value = LEFT}, (Folded){.attribute = zero});
}

/* Upstream leaves a ceiling division alone when it would have to negate the least integer. */
static EvaluationOutcome evaluate_foldable_ceildivsi(Evaluation *evaluation) {
    const Integer *operands = evaluation->operands;
    bool has_minimum = integer_is_signed_minimum(operands[0]) || integer_is_signed_minimum(operands[1]);
    return has_minimum && !integer_is_zero(operands[0]) ? EVALUATION_UNSUPPORTED : arith_evaluate_ceildivsi(evaluation);
}

/* Of a shift or a floor division, upstream checks only the last lane. The others may hold anything, being poison or
 * undefined, so we fold them to what it does. */
static bool match_last_lane(const Fold *fold, size_t operand, Integer *lane) {
    const Attribute *constant = fold->constants[operand];
    if (!constant_has_lanes(constant) || constant_lane_count(constant) == 0) return false;
    *lane = attribute_lane(fold->context, constant, constant_lane_count(constant) - 1);
    return true;
}

static EvaluationOutcome evaluate_total_floordivsi(Evaluation *evaluation) {
    if (arith_evaluate_floordivsi(evaluation) == EVALUATION_DEFINED) return EVALUATION_DEFINED;
    return evaluated(evaluation, evaluation->operands[0]);
}

static FoldOutcome fold_floordivsi(Fold *fold) {
    Integer last[2], quotient;
    Evaluation evaluation = {.arena = &fold->context->arena, .op = fold->op, .operands = last, .results = &quotient};
    bool ends_well = match_last_lane(fold, 0, &last[0]) && match_last_lane(fold, 1, &last[1]) &&
                     arith_evaluate_floordivsi(&evaluation) == EVALUATION_DEFINED &&
                     !operation_wants_exact_integers(fold->op);
    return fold_constants(fold, ends_well ? evaluate_total_floordivsi : arith_evaluate_floordivsi);
}

/* x / 1 is x. So is (x * y) / y, when the product promises not to overflow in the division's signedness. */
FoldOutcome arith_fold_quotient(Fold *fold) {
    Opcode code = fold->op->code;
    if (match_one(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    if (code == ARITH_FLOORDIVSI) return fold_floordivsi(fold);
    unsigned promise = code == ARITH_DIVUI ? OVERFLOW_NUW : code == ARITH_DIVSI ? OVERFLOW_NSW : OVERFLOW_NONE;
    Value *factor = other_operand(LEFT, ARITH_MULI, RIGHT);
    if (factor && arith_overflow_flags(value_definition(LEFT)) & promise) return fold_to_value(fold, factor);
    return fold_constants(fold, code == ARITH_CEILDIVSI ? evaluate_foldable_ceildivsi : arith_evaluate_without_flags);
}

FoldOutcome arith_fold_remainder(Fold *fold) {
    return match_one(fold->context, fold->constants[1]) ? fold_to_integer(fold, 0) : fold_lanes(fold);
}

/* Whether the divisor is constant and `holds` in every lane. Without a Context, lanes past 64 bits cannot be read. */
static bool every_divisor(const Operation *op, bool (*holds)(Integer divisor)) {
    const Attribute *constant = value_constant(operand_of(op, 1));
    if (attribute_is(constant, ATTRIBUTE_INTEGER)) return holds(constant->bits);
    if (!attribute_is(constant, ATTRIBUTE_DENSE) || constant->type->element->width > 64) return false;
    for (size_t lane = 0; lane < constant->count; lane++)
        if (!holds((Integer){.width = 64, .word = (uint64_t)attribute_lane_int64(constant, lane)})) return false;
    return true;
}

static bool is_nonzero(Integer value) { return !integer_is_zero(value); }
static bool is_positive(Integer value) { return is_nonzero(value) && !integer_is_negative(value); }
static bool is_below_minus_one(Integer value) { return integer_is_negative(value) && !integer_is_all_ones(value); }

bool arith_unsigned_division_is_safe(const Operation *op) { return every_divisor(op, is_nonzero); }

bool arith_makes_promise(const Operation *op) {
    const Attribute *promise = op->property_count ? property_of(op, 0) : NULL;
    return promise && (promise->kind == ATTRIBUTE_UNIT || flags_of(promise));
}

bool arith_shift_may_give_poison(const Operation *op) {
    const Attribute *amount = value_constant(operand_of(op, 1));
    return arith_makes_promise(op) || !attribute_is(amount, ATTRIBUTE_INTEGER) ||
           integer_unsigned_saturated(amount->bits) >= result_lane(op)->width;
}

/* Upstream goes by the range of the lanes, so mixed signs count as unsafe. */
bool arith_signed_division_is_safe(const Operation *op) {
    return every_divisor(op, is_positive) || every_divisor(op, is_below_minus_one);
}

/* Beyond the constants: x & ~x is 0, and x & (x & y) is x & y. */
FoldOutcome arith_fold_andi(Fold *fold) {
    Context *context = fold->context;
    if (match_zero(context, fold->constants[1])) return fold_to_value(fold, RIGHT);
    if (match_all_ones(context, fold->constants[1])) return fold_to_value(fold, LEFT);
    if (match_complement(context, RIGHT) == LEFT || match_complement(context, LEFT) == RIGHT)
        return fold_to_integer(fold, 0);
    if (other_operand(LEFT, ARITH_ANDI, RIGHT)) return fold_to_value(fold, LEFT);
    if (other_operand(RIGHT, ARITH_ANDI, LEFT)) return fold_to_value(fold, RIGHT);
    return fold_constants(fold, arith_evaluate_andi);
}

/* Beyond the constants: x | ~x is the -1 that made the complement. */
FoldOutcome arith_fold_ori(Fold *fold) {
    Context *context = fold->context;
    if (match_zero(context, fold->constants[1])) return fold_to_value(fold, LEFT);
    if (match_all_ones(context, fold->constants[1])) return fold_to_attribute(fold, fold->constants[1]);
    if (match_complement(context, RIGHT) == LEFT) return fold_to_value(fold, operand_of(value_definition(RIGHT), 1));
    if (match_complement(context, LEFT) == RIGHT) return fold_to_value(fold, operand_of(value_definition(LEFT), 1));
    return fold_constants(fold, arith_evaluate_ori);
}

/* x ^ x is 0; x ^ 0 and (x ^ y) ^ y, in any order, are x. */
FoldOutcome arith_fold_xori(Fold *fold) {
    if (match_zero(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    if (LEFT == RIGHT) return fold_to_integer(fold, 0);
    if (fold_to_value(fold, other_operand(LEFT, ARITH_XORI, RIGHT))) return FOLD_REPLACED;
    if (fold_to_value(fold, other_operand(RIGHT, ARITH_XORI, LEFT))) return FOLD_REPLACED;
    return fold_constants(fold, arith_evaluate_xori);
}

FoldOutcome arith_fold_shift(Fold *fold) {
    if (match_zero(fold->context, fold->constants[1])) return fold_to_value(fold, LEFT);
    Integer amount;
    if (!match_last_lane(fold, 1, &amount) || integer_unsigned_saturated(amount) >= amount.width) return FOLD_NOTHING;
    return fold_numbers_with(fold, arith_evaluate_without_flags);
}

/* A bound of the type's range either always wins or never does. */
FoldOutcome arith_fold_integer_extremum(Fold *fold) {
    Opcode code = fold->op->code;
    Integer bound;
    if (LEFT == RIGHT) return fold_to_value(fold, RIGHT);
    if (match_integer(fold->context, fold->constants[1], &bound)) {
        bool is_signed = code == ARITH_MAXSI || code == ARITH_MINSI;
        bool largest = code == ARITH_MAXSI || code == ARITH_MAXUI;
        bool is_top = is_signed ? integer_is_signed_maximum(bound) : integer_is_all_ones(bound);
        bool is_bottom = is_signed ? integer_is_signed_minimum(bound) : integer_is_zero(bound);
        if (largest ? is_top : is_bottom) return fold_to_value(fold, RIGHT);
        if (is_top || is_bottom) return fold_to_value(fold, LEFT);
    }
    return fold_lanes(fold);
}
