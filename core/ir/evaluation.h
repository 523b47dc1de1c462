/* One lane of an elementwise op, as folding and the interpreter both compute it. */
#pragma once

#include "core/ir/operation.h"
#include "core/numbers/integer.h"

/* A lane is its bits, as wide as its element type: an index has 64, and a float is its encoding. */
struct Evaluation {
    Arena *arena; /* used only for lanes wider than 64 bits */
    const Operation *op;
    const Integer *operands;
    Integer *results;
    const char *reason; /* set with any outcome but EVALUATION_DEFINED, as "division by zero" */
};

/* A unit attribute of a module, which changes what the ops inside it compute. */
#define EXACT_INTEGERS_ATTRIBUTE "graphblas.exact_integers"
