#include "core/execute/arithmetic.h"

#include "core/dialects/common/exact_integers.h"
#include "core/dialects/complex/complex.h"
#include "core/execute/objects.h"
#include "core/sparse/arithmetic.h"

bool operation_is_arithmetic(const Operation *op) {
    return op->definition->evaluate || (opcode_dialect(op->code) == DIALECT_COMPLEX && op->code != COMPLEX_CONSTANT);
}

/* The kernels' arithmetic, so that a region and the operator that it spells agree. */
static Complex compute_complex(Opcode code, Complex left, Complex right) {
    static const struct {
        Opcode code;
        OperatorKind kind;
    } operators[] = {{COMPLEX_ADD, OPERATOR_PLUS}, {COMPLEX_SUB, OPERATOR_MINUS}, {COMPLEX_MUL, OPERATOR_TIMES},
                     {COMPLEX_DIV, OPERATOR_DIV},  {COMPLEX_POW, OPERATOR_POW},   {COMPLEX_ABS, OPERATOR_ABS},
                     {COMPLEX_NEG, OPERATOR_AINV}, {COMPLEX_EXP, OPERATOR_EXP},   {COMPLEX_LOG, OPERATOR_LOG},
                     {COMPLEX_SIN, OPERATOR_SIN},  {COMPLEX_COS, OPERATOR_COS},   {COMPLEX_SQRT, OPERATOR_SQRT}};
    for (size_t index = 0; index < COUNT_OF(operators); index++)
        if (operators[index].code == code) return compute_c128(operators[index].kind, left, right);
    switch (code) {
    case COMPLEX_CONJ: return (Complex){left.real, -left.imaginary};
    case COMPLEX_IM: return (Complex){left.imaginary, 0};
    default: return left;
    }
}

static EvaluationOutcome evaluate_complex(Evaluation *evaluation) {
    const Operation *op = evaluation->op;
    FloatKind kind = type_part(operand_type(op, 0))->float_kind;
    if (kind != FLOAT_F64 && kind != FLOAT_F32) {
        evaluation->reason = "complex numbers must have f32 or f64 parts";
        return EVALUATION_UNSUPPORTED;
    }
    double parts[MAX_OPERAND_LANES] = {0};
    for (uint32_t lane = 0; lane < op->operand_count * type_part_count(operand_type(op, 0)); lane++)
        parts[lane] = float_to_double(kind, evaluation->operands[lane]);
    if (op->code == COMPLEX_EQ || op->code == COMPLEX_NEQ) {
        bool equal = parts[0] == parts[2] && parts[1] == parts[3];
        evaluation->results[0] = (Integer){1, {equal == (op->code == COMPLEX_EQ)}};
        return EVALUATION_DEFINED;
    }
    Complex result = compute_complex(op->code, (Complex){parts[0], parts[1]}, (Complex){parts[2], parts[3]});
    evaluation->results[0] = float_from_double(evaluation->arena, kind, result.real);
    evaluation->results[1] = float_from_double(evaluation->arena, kind, result.imaginary);
    return EVALUATION_DEFINED;
}

EvaluationOutcome evaluate_lanes(Evaluation *evaluation, bool is_exact) {
    const OperationDefinition *definition = evaluation->op->definition;
    EvaluationOutcome outcome = definition->evaluate ? definition->evaluate(evaluation) : evaluate_complex(evaluation);
    if (!is_exact) return outcome;
    if (evaluation_is_fraction(evaluation))
        evaluation->reason =
            "a negative power of an integer is no integer; make the base a float, as in (1.0 * A) ** p";
    else if (outcome == EVALUATION_DEFINED && evaluation_wrapped(evaluation))
        evaluation->reason = integer_overflow;
    else
        return outcome;
    return EVALUATION_UNDEFINED;
}
