/* Turns a role of a graphblas op, named or generic, into what the kernels run: a known operator if it is one, else a
 * register program, else the interpreter itself, one value at a time. All last until the running op ends. */
#pragma once

#include "core/dialects/graphblas/operators.h"
#include "core/execute/machine.h"

typedef struct Role {
    const Operation *op;
    YieldKind kind;
    const Type *operand, *result; /* elements; `result` is i1 for a select */
    bool position_twice;          /* a vector's position is both its row and its column */
} Role;

/* NAMED_NONE for a region that is no known operator, and for an update with no accumulator. */
NamedOperator role_name(Machine *machine, const Operation *op, YieldKind kind);
Operator role_operator(Machine *machine, Role role);
/* `kind` is YIELD_ADD or YIELD_AGG. */
Monoid role_monoid(Machine *machine, const Operation *op, YieldKind kind, const Type *element);
/* What that monoid gives for no values. Unlike the identity that it folds from, this is finite for min and max of
 * floats, and infinite for fmin and fmax. */
Element role_empty_value(Machine *machine, const Operation *op, YieldKind kind, const Type *element);
