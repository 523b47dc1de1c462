/* The values of constant ops, which a region may use wherever they stand. */
#pragma once

#include "core/execute/sparse.h"

Datum constant_datum(Machine *machine, const Operation *op);
/* Poison of the type of the op's result. */
Datum poison_result(Machine *machine, const Operation *op);
const Operation *datum_function(Machine *machine, Datum datum);
/* A value that an op's region uses: a constant, or one defined before the op. */
Datum captured_datum(Machine *machine, const Value *value);
static inline Sparse *value_sparse(Machine *machine, const Value *value) {
    return datum_sparse(machine, captured_datum(machine, value));
}

static inline Sparse *operand_sparse(Machine *machine, const Operation *op, size_t index) {
    return value_sparse(machine, operand_of(op, index));
}
