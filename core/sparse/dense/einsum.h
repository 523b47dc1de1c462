/* Sums of products over named indices, on sparse and dense tensors of any order. */
#pragma once

#include "core/sparse/tensor.h"

enum { MAX_EINSUM_OPERANDS = 16 };

/* `subscripts` has an ASCII letter for each mode; one that repeats takes a diagonal. */
typedef struct EinsumOperand {
    const char *subscripts;
    const Tensor *tensor;
} EinsumOperand;

typedef struct Einsum {
    const EinsumOperand *operands; /* all of one type, which is also the result's: i64, f32, f64 or c128 */
    size_t operand_count;
    const char *output; /* distinct letters of the operands; with none, the result is a dense vector of one value */
    bool is_dense;      /* the form of the result; a sparse one may store zeros */
    Place place;
} Einsum;

/* A sparse operand's stored zero is no entry. Integers are exact or refused. The order of the sums follows from the
 * operands' sizes and forms alone. */
Status einsum_compute(Task *task, const Einsum *einsum, Tensor *result);
