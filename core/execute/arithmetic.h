/* One scalar op on one set of lanes: what the interpreter and register programs share. */
#pragma once

#include "core/ir/evaluation.h"

/* A complex number is two lanes. */
enum { MAX_OPERAND_LANES = 4, MAX_RESULT_LANES = 2 };

/* Whether evaluate_lanes can compute the op. */
bool operation_is_arithmetic(const Operation *op);
/* With `is_exact`, an integer that wraps is undefined. */
EvaluationOutcome evaluate_lanes(Evaluation *evaluation, bool is_exact);
