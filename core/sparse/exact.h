/* Integer results that are exact, or else refused with `integer_overflow`.
 *
 * A bound on the magnitudes is carried from the operands through each operator. One that provably cannot wrap is left
 * alone, so ordinary work runs on the usual kernels. Any other is checked, and a fold moves to i128, so that only its
 * total has to fit and the order of its terms cannot matter. */
#pragma once

#include "core/sparse/chain.h"

/* Makes a known operator checked unless operands of at most these magnitudes keep it in range. Returns a bound on the
 * magnitude of its results. */
double operator_make_exact(Operator *op, double left, double right);

/* Makes a product of integers exact without a look at its operands. If it then gives i128, pass that through
 * exact_cast. */
void product_check_terms(Product *product);

enum { EXACT_EXTRA_STEPS = 2 };

/* `product` and `steps` are the chain's own, with room for EXACT_EXTRA_STEPS more. `sink` is the monoid that will fold
 * the chain, or NULL. If this moves it to i128, pass what it gives through exact_cast. */
void chain_make_exact(const Budget *budget, Chain *chain, Product *product, Step *steps, Monoid *sink);
/* A step that refuses what does not fit. */
Step exact_cast(ValueType from, ValueType to, Place place);

/* Whether an operator may fault, so that output which cannot be taken back must wait for a first run. */
bool chain_may_fail(const Chain *chain);
