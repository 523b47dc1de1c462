/* Folds and canonicalization patterns. */
#include "core/dialects/spirv/hooks.h"
#include "core/dialects/ub/ub.h"
#include "core/ir/rewrite/rewriter.h"

#define LEFT operand_of(fold->op, 0)
#define RIGHT operand_of(fold->op, 1)
#define RIGHT_IS(match) match(fold->context, fold->constants[1])

Operation *spirv_materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    if (attribute_is_poison(value)) return ub_materialize_constant(builder, value, type);
    if (!spirv_any.accepts(type) || (type->extension && !type_is_extension(type, &spirv_array_type))) return NULL;
    return BUILD(builder, SPIRV_CONSTANT, .results = TYPES(type), .properties = {value});
}

static FoldOutcome fold_to_left_if(Fold *fold, bool is_identity) {
    return is_identity ? fold_to_value(fold, LEFT) : fold_lanes(fold);
}

FoldOutcome spirv_fold_sum(Fold *fold) { return fold_to_left_if(fold, RIGHT_IS(match_zero)); }

FoldOutcome spirv_fold_difference(Fold *fold) { return LEFT == RIGHT ? fold_to_integer(fold, 0) : fold_lanes(fold); }

FoldOutcome spirv_fold_quotient(Fold *fold) { return fold_to_left_if(fold, RIGHT_IS(match_one)); }

/* A mask changes nothing if it keeps every bit that can be set, which after a UConvert are the source's. */
FoldOutcome spirv_fold_bitwise_and(Fold *fold) {
    Integer mask;
    if (LEFT == RIGHT || !match_integer(fold->context, fold->constants[1], &mask))
        return fold_to_left_if(fold, LEFT == RIGHT);
    if (integer_is_zero(mask)) return fold_to_value(fold, RIGHT);
    const Operation *conversion = defined_by(LEFT, SPIRV_U_CONVERT);
    uint32_t width = conversion ? MINIMUM(operand_lane(conversion, 0)->width, mask.width) : mask.width;
    return fold_to_left_if(fold, integer_is_all_ones(integer_resize_unsigned(&fold->context->arena, mask, width)));
}

FoldOutcome spirv_fold_bitwise_or(Fold *fold) {
    if (RIGHT_IS(match_all_ones)) return fold_to_value(fold, RIGHT);
    return fold_to_left_if(fold, LEFT == RIGHT || RIGHT_IS(match_zero));
}

FoldOutcome spirv_fold_bitwise_xor(Fold *fold) {
    if (RIGHT_IS(match_zero)) return fold_to_value(fold, LEFT);
    return spirv_fold_difference(fold);
}

/* Upstream computes a shift only when the amount has the value's type. */
static EvaluationOutcome evaluate_shift_of_one_type(Evaluation *evaluation) {
    if (operand_type(evaluation->op, 0) != operand_type(evaluation->op, 1)) return EVALUATION_UNSUPPORTED;
    return evaluation->op->definition->evaluate(evaluation);
}

FoldOutcome spirv_fold_shift(Fold *fold) {
    return RIGHT_IS(match_zero) ? fold_to_value(fold, LEFT) : fold_lanes_with(fold, evaluate_shift_of_one_type);
}

/* LogicalAnd and LogicalOr, by a uniform right operand only. */
FoldOutcome spirv_fold_connective(Fold *fold) {
    Integer right;
    if (!match_integer(fold->context, fold->constants[1], &right)) return FOLD_NOTHING;
    bool is_identity = integer_is_one(right) == (fold->op->code == SPIRV_LOGICAL_AND);
    return is_identity ? fold_to_value(fold, LEFT) : fold_to_attribute(fold, fold->constants[1]);
}

FoldOutcome spirv_fold_comparison(Fold *fold) {
    Opcode code = fold->op->code;
    if (code == SPIRV_LOGICAL_NOT_EQUAL && RIGHT_IS(match_zero)) return fold_to_value(fold, LEFT);
    if (LEFT == RIGHT) return fold_to_integer(fold, integer_predicate_is_reflexive(spirv_integer_predicate(code)));
    /* Upstream passes poison on only where the result has the operands' type. */
    bool is_logical = LEFT->type == result_type(fold->op, 0);
    return (is_logical ? fold_lanes_with : fold_numbers_with)(fold, spirv_evaluate_integer_comparison);
}

FoldOutcome spirv_fold_select(Fold *fold) {
    const Attribute *const *constants = fold->constants;
    Value *if_true = operand_of(fold->op, 1), *if_false = operand_of(fold->op, 2);
    if (if_true == if_false || match_one(fold->context, constants[0])) return fold_to_value(fold, if_true);
    if (match_zero(fold->context, constants[0])) return fold_to_value(fold, if_false);
    for (size_t index = 0; index < 3; index++)
        if (!attribute_is(constants[index], ATTRIBUTE_DENSE)) return FOLD_NOTHING;
    return fold_lanes(fold);
}

FoldOutcome spirv_fold_bitcast(Fold *fold) {
    const Operation *inner = defined_by(LEFT, SPIRV_BITCAST);
    if (!inner || inner == fold->op) return FOLD_NOTHING;
    if (operand_type(inner, 0) == result_type(fold->op, 0)) return fold_to_value(fold, operand_of(inner, 0));
    operation_set_operand(fold->op, 0, operand_of(inner, 0));
    return FOLD_IN_PLACE;
}

/* Whether one path leads into the other, so that they name overlapping members. */
static bool paths_overlap(AttributeList left, AttributeList right) {
    return memcmp(left.items, right.items, MINIMUM(left.count, right.count) * sizeof *left.items) == 0;
}

/* NULL if the member is no attribute of its own, as a row of dense elements. */
static const Attribute *constant_member(Context *context, const Attribute *constant, const Type *type,
                                        AttributeList path) {
    size_t lane = 0;
    for (uint32_t depth = 0; constant && depth < path.count; depth++) {
        size_t index = (size_t)attribute_int64(path.items[depth]);
        if (constant->kind == ATTRIBUTE_ARRAY) {
            constant = index < constant->items.count ? constant->items.items[index] : NULL;
        } else if (constant->kind == ATTRIBUTE_DENSE) {
            lane = lane * (size_t)spirv_member_count(type) + index;
            if (spirv_member_type(type, index) == constant->type->element)
                return attribute_scalar(context, constant->type->element, attribute_lane(context, constant, lane));
            if (depth + 1 == path.count) return NULL;
        } else {
            return NULL;
        }
        type = spirv_member_type(type, index);
    }
    return constant;
}

/* Keeps many extractions from one long chain of insertions linear. */
enum { MAX_INSERTIONS_SEARCHED = 1024 };

FoldOutcome spirv_fold_extract(Fold *fold) {
    const Attribute *path = property_of(fold->op, 0);
    const Value *composite = LEFT;
    for (int searched = 0; searched < MAX_INSERTIONS_SEARCHED; searched++) {
        const Operation *insertion = defined_by(composite, SPIRV_COMPOSITE_INSERT);
        if (!insertion) break;
        if (property_of(insertion, 0) == path) return fold_to_value(fold, operand_of(insertion, 0));
        if (paths_overlap(property_of(insertion, 0)->items, path->items)) return FOLD_NOTHING;
        composite = operand_of(insertion, 1);
    }
    const Operation *construction = defined_by(composite, SPIRV_COMPOSITE_CONSTRUCT);
    if (construction && path->items.count == 1 && construction->operand_count == spirv_member_count(composite->type))
        return fold_to_value(fold, operand_of(construction, (size_t)attribute_int64(path->items.items[0])));
    return fold_to_attribute(fold, constant_member(fold->context, fold->constants[0], LEFT->type, path->items));
}

static Value *build_own_constant(Rewriter *rewriter, const Attribute *value) {
    return result_of(spirv_materialize_constant(rewriter, value, value->type), 0);
}

/* The pair when the right operand is 0, or 1 in an unsigned product; NULL otherwise. */
static Value *build_trivial_pair(Rewriter *rewriter, const Operation *op) {
    Context *context = rewriter->context;
    Value *left = operand_of(op, 0), *right = operand_of(op, 1);
    bool by_zero = match_zero(context, value_constant(right)), adds = op->code == SPIRV_I_ADD_CARRY;
    if (!by_zero && !(op->code == SPIRV_U_MUL_EXTENDED && match_one(context, value_constant(right)))) return NULL;
    Value *second = adds ? right : build_own_constant(rewriter, constant_integer(context, left->type, 0));
    Value *first = by_zero && !adds ? second : left;
    return build_value(rewriter, SPIRV_COMPOSITE_CONSTRUCT, result_type(op, 0), VALUES(first, second));
}

/* A struct cannot be a constant, so the two halves are inserted in an undefined one. */
static Value *build_constant_pair(Rewriter *rewriter, const Operation *op) {
    Context *context = rewriter->context;
    const Attribute *constants[] = {value_constant(operand_of(op, 0)), value_constant(operand_of(op, 1))}, *halves[2];
    const Type *half = operand_type(op, 0), *type = result_type(op, 0);
    EvaluateHook *evaluate = op->code == SPIRV_I_ADD_CARRY      ? spirv_evaluate_carry
                             : op->code == SPIRV_S_MUL_EXTENDED ? arith_evaluate_mulsi_extended
                                                                : arith_evaluate_mului_extended;
    if (!evaluate_constants(context, op, evaluate, constants, TYPES(half, half), halves)) return NULL;
    Value *members[2];
    for (size_t index = 0; index < 2; index++) members[index] = build_own_constant(rewriter, halves[index]);
    Value *pair = build_value(rewriter, SPIRV_UNDEF, type, NO_VALUES);
    for (int index = 0; index < 2; index++) {
        const Attribute *position = attribute_integer(context, type_integer(context, 32), index);
        Operation *insertion =
            BUILD(rewriter, SPIRV_COMPOSITE_INSERT, .operands = VALUES(members[index], pair), .results = TYPES(type),
                  .properties = {attribute_array(context, (AttributeList){&position, 1})});
        pair = result_of(insertion, 0);
    }
    return pair;
}

/* An extended sum or product whose halves are known is a struct of them. */
bool spirv_split_extended(Rewriter *rewriter, Operation *op) {
    Value *pair = build_trivial_pair(rewriter, op);
    if (!pair) pair = build_constant_pair(rewriter, op);
    return pair && rewriter_replace(rewriter, op, pair);
}

/* not (x == y) -> x != y, and the reverse. */
bool spirv_invert_equality(Rewriter *rewriter, Operation *op) {
    static const Opcode opposites[] = {SPIRV_I_EQUAL, SPIRV_I_NOT_EQUAL, SPIRV_LOGICAL_EQUAL, SPIRV_LOGICAL_NOT_EQUAL};
    for (size_t index = 0; index < COUNT_OF(opposites); index++) {
        const Operation *test = defined_by(operand_of(op, 0), opposites[index]);
        if (!test) continue;
        rewriter_fuse_location(rewriter, test);
        return rewriter_replace(rewriter, op,
                                build_value(rewriter, opposites[index ^ 1], result_type(op, 0),
                                            VALUES(operand_of(test, 0), operand_of(test, 1))));
    }
    return false;
}
