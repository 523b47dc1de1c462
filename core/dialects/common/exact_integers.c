#include "core/dialects/common/exact_integers.h"

#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/builtin/builtin.h"
#include "core/dialects/math/math.h"
#include "core/numbers/elementary.h"

bool operation_wants_exact_integers(const Operation *op) {
    while (op && !(op->code == BUILTIN_MODULE && operation_attribute(op, EXACT_INTEGERS_ATTRIBUTE)))
        op = operation_parent(op);
    return op != NULL;
}

/* The true result, but for rounding. NaN for an op that cannot wrap. */
static double estimate_result(Opcode code, double left, double right) {
    switch (code) {
    case ARITH_ADDI: return left + right;
    case ARITH_SUBI: return left - right;
    case ARITH_MULI: return left * right;
    case ARITH_SHLI: return ldexp(left, (int)right);
    case ARITH_TRUNCI:
    case ARITH_INDEX_CAST: return left;
    case MATH_ABSI: return fabs(left);
    case MATH_IPOWI: return elementary_pow(left, right);
    default: return NAN;
    }
}

bool operation_can_wrap(const Operation *op) {
    if (isnan(estimate_result(op->code, 1, 1))) return false;
    const Type *result = type_lane(result_type(op, 0));
    return result->kind == TYPE_INTEGER && result->width > 1 && result->width <= 64 &&
           type_lane(operand_type(op, 0))->width <= 64;
}

bool evaluation_is_fraction(const Evaluation *evaluation) {
    return evaluation->op->code == MATH_IPOWI && operation_can_wrap(evaluation->op) &&
           integer_is_negative(evaluation->operands[1]);
}

/* Wrapping moves a result by at least 2^width, and rounding moves the estimate of one that fits by far less. */
bool evaluation_wrapped(const Evaluation *evaluation) {
    const Operation *op = evaluation->op;
    if (!operation_can_wrap(op)) return false;
    if (evaluation_is_fraction(evaluation)) return true;
    double estimate = estimate_result(op->code, (double)integer_signed(evaluation->operands[0]),
                                      (double)integer_signed(evaluation->operands[op->operand_count - 1]));
    Integer result = evaluation->results[0];
    return fabs(estimate - (double)integer_signed(result)) > ldexp(1, (int)result.width - 1);
}
