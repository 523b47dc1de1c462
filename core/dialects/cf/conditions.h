/* What a branch tells of its condition. */
#pragma once

#include "core/ir/attributes.h"
#include "core/ir/rewrite/rewriter.h"

/* The integer that `value` always is, else NULL. */
static inline const Attribute *integer_constant(const Value *value) {
    const Attribute *constant = value_constant(value);
    return attribute_is(constant, ATTRIBUTE_INTEGER) ? constant : NULL;
}

/* Uses constants, built at the rewriter, for `condition` in the ops of the two blocks, either of which may be NULL;
 * with `nested`, in the ops inside those too. Returns whether there was such a use. */
bool assume_condition(Rewriter *rewriter, Value *condition, Block *if_true, Block *if_false, bool nested);
