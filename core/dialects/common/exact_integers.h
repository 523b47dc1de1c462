/* A module with EXACT_INTEGERS_ATTRIBUTE asks for exact integers: where a signed result would wrap, running it is an
 * error. That holds for graphblas ops and for scalar ops, but not for `index` and `i1`. */
#pragma once

#include "core/ir/evaluation.h"

/* Whether a module around the op has the attribute. */
bool operation_wants_exact_integers(const Operation *op);
/* Whether it is a scalar op whose result can wrap. */
bool operation_can_wrap(const Operation *op);
/* Whether it takes a negative power, which is refused too. */
bool evaluation_is_fraction(const Evaluation *evaluation);
/* Whether a defined result wrapped, or is such a power. */
bool evaluation_wrapped(const Evaluation *evaluation);
