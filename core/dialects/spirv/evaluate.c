/* The lanes that no op of arith computes. A SPIR-V lane has at most 64 bits. */
#include "core/dialects/spirv/hooks.h"

#define ARENA (evaluation->arena)
#define LEFT (evaluation->operands[0])
#define RIGHT (evaluation->operands[1])
#define KIND (operand_lane(evaluation->op, 0)->float_kind)

static EvaluationOutcome evaluated_word(Evaluation *evaluation, uint64_t word) {
    return evaluated(evaluation, integer_from_unsigned(ARENA, LEFT.width, word));
}

/* Unlike arith's, it is undefined wherever the quotient is. */
EvaluationOutcome spirv_evaluate_signed_remainder(Evaluation *evaluation) {
    EvaluationOutcome outcome = arith_evaluate_divsi(evaluation);
    return outcome == EVALUATION_DEFINED ? arith_evaluate_remsi(evaluation) : outcome;
}

/* A modulo has the sign of the divisor, and a remainder that of the dividend. */
EvaluationOutcome spirv_evaluate_signed_modulo(Evaluation *evaluation) {
    EvaluationOutcome outcome = spirv_evaluate_signed_remainder(evaluation);
    if (outcome != EVALUATION_DEFINED) return outcome;
    Integer remainder = evaluation->results[0];
    if (integer_is_zero(remainder) || integer_is_negative(remainder) == integer_is_negative(RIGHT)) return outcome;
    return evaluated(evaluation, integer_add(ARENA, remainder, RIGHT));
}

EvaluationOutcome spirv_evaluate_float_modulo(Evaluation *evaluation) {
    Integer remainder = float_modulo(ARENA, KIND, LEFT, RIGHT);
    bool stays = float_is_zero(KIND, remainder) || float_is_negative(KIND, remainder) == float_is_negative(KIND, RIGHT);
    return evaluated(evaluation, stays ? remainder : float_add(ARENA, KIND, remainder, RIGHT));
}

EvaluationOutcome spirv_evaluate_carry(Evaluation *evaluation) {
    EvaluationOutcome outcome = arith_evaluate_addui_extended(evaluation);
    evaluation->results[1].width = LEFT.width;
    return outcome;
}

EvaluationOutcome spirv_evaluate_negate(Evaluation *evaluation) { return evaluated_word(evaluation, -LEFT.word); }

EvaluationOutcome spirv_evaluate_not(Evaluation *evaluation) { return evaluated_word(evaluation, ~LEFT.word); }

EvaluationOutcome spirv_evaluate_bit_count(Evaluation *evaluation) {
    return evaluated_word(evaluation, integer_population(LEFT));
}

EvaluationOutcome spirv_evaluate_bit_reverse(Evaluation *evaluation) {
    uint64_t reversed = 0;
    for (uint32_t bit = 0; bit < LEFT.width; bit++) reversed = reversed << 1 | (LEFT.word >> bit & 1);
    return evaluated_word(evaluation, reversed);
}

/* The last two operands are a field's offset and its count of bits. */
static EvaluationOutcome find_field(Evaluation *evaluation, uint32_t *offset, uint32_t *count) {
    const Integer *field = evaluation->operands + evaluation->op->operand_count - 2;
    if (field[0].word > LEFT.width || field[1].word > LEFT.width - field[0].word)
        return not_evaluated(evaluation, EVALUATION_POISON, "a bit field past the width");
    *count = (uint32_t)field[1].word;
    *offset = *count ? (uint32_t)field[0].word : 0;
    return EVALUATION_DEFINED;
}

EvaluationOutcome spirv_evaluate_field_insert(Evaluation *evaluation) {
    uint32_t offset, count;
    if (find_field(evaluation, &offset, &count) != EVALUATION_DEFINED) return EVALUATION_POISON;
    uint64_t mask = integer_all_ones(ARENA, count).word << offset;
    return evaluated_word(evaluation, (LEFT.word & ~mask) | (RIGHT.word << offset & mask));
}

EvaluationOutcome spirv_evaluate_field_extract(Evaluation *evaluation) {
    uint32_t offset, count;
    if (find_field(evaluation, &offset, &count) != EVALUATION_DEFINED) return EVALUATION_POISON;
    Integer field = integer_from_unsigned(ARENA, count, LEFT.word >> offset);
    bool is_signed = evaluation->op->code == SPIRV_BIT_FIELD_S_EXTRACT;
    return evaluated_word(evaluation, is_signed ? (uint64_t)integer_signed(field) : field.word);
}

#define ROW(code) [code - SPIRV_BEFORE_FIRST]
static const uint8_t predicates[] = {
    ROW(SPIRV_LOGICAL_EQUAL) = CMPI_EQ,
    ROW(SPIRV_LOGICAL_NOT_EQUAL) = CMPI_NE,
    ROW(SPIRV_I_EQUAL) = CMPI_EQ,
    ROW(SPIRV_I_NOT_EQUAL) = CMPI_NE,
    ROW(SPIRV_S_LESS_THAN) = CMPI_SLT,
    ROW(SPIRV_S_LESS_THAN_EQUAL) = CMPI_SLE,
    ROW(SPIRV_S_GREATER_THAN) = CMPI_SGT,
    ROW(SPIRV_S_GREATER_THAN_EQUAL) = CMPI_SGE,
    ROW(SPIRV_U_LESS_THAN) = CMPI_ULT,
    ROW(SPIRV_U_LESS_THAN_EQUAL) = CMPI_ULE,
    ROW(SPIRV_U_GREATER_THAN) = CMPI_UGT,
    ROW(SPIRV_U_GREATER_THAN_EQUAL) = CMPI_UGE,
    ROW(SPIRV_F_ORD_EQUAL) = CMPF_OEQ,
    ROW(SPIRV_F_ORD_NOT_EQUAL) = CMPF_ONE,
    ROW(SPIRV_F_ORD_LESS_THAN) = CMPF_OLT,
    ROW(SPIRV_F_ORD_LESS_THAN_EQUAL) = CMPF_OLE,
    ROW(SPIRV_F_ORD_GREATER_THAN) = CMPF_OGT,
    ROW(SPIRV_F_ORD_GREATER_THAN_EQUAL) = CMPF_OGE,
    ROW(SPIRV_F_UNORD_EQUAL) = CMPF_UEQ,
    ROW(SPIRV_F_UNORD_NOT_EQUAL) = CMPF_UNE,
    ROW(SPIRV_F_UNORD_LESS_THAN) = CMPF_ULT,
    ROW(SPIRV_F_UNORD_LESS_THAN_EQUAL) = CMPF_ULE,
    ROW(SPIRV_F_UNORD_GREATER_THAN) = CMPF_UGT,
    ROW(SPIRV_F_UNORD_GREATER_THAN_EQUAL) = CMPF_UGE,
    ROW(SPIRV_ORDERED) = CMPF_ORD,
    ROW(SPIRV_UNORDERED) = CMPF_UNO,
};

IntegerPredicate spirv_integer_predicate(Opcode code) { return (IntegerPredicate)predicates ROW(code); }

EvaluationOutcome spirv_evaluate_integer_comparison(Evaluation *evaluation) {
    IntegerPredicate predicate = spirv_integer_predicate(evaluation->op->code);
    return evaluated_boolean(evaluation, integer_predicate_holds(predicate, LEFT, RIGHT));
}

EvaluationOutcome spirv_evaluate_float_comparison(Evaluation *evaluation) {
    FloatPredicate predicate = (FloatPredicate)predicates ROW(evaluation->op->code);
    return evaluated_boolean(evaluation, float_predicate_holds(predicate, float_compare(KIND, LEFT, RIGHT)));
}

EvaluationOutcome spirv_evaluate_classification(Evaluation *evaluation) {
    Opcode found = float_is_nan(KIND, LEFT)        ? SPIRV_IS_NAN
                   : float_is_infinite(KIND, LEFT) ? SPIRV_IS_INF
                                                   : SPIRV_IS_FINITE;
    return evaluated_boolean(evaluation, found == evaluation->op->code);
}

EvaluationOutcome spirv_evaluate_bitcast(Evaluation *evaluation) {
    if (result_lane(evaluation->op)->width == LEFT.width) return evaluated(evaluation, LEFT);
    return not_evaluated(evaluation, EVALUATION_UNSUPPORTED, "a bitcast that regroups lanes");
}
