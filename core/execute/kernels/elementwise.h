/* The graphblas ops that meet two tensors position by position. */
#pragma once

#include "core/execute/constants.h"

/* The entries that the mask of `op` lets through. */
Sparse *sparse_select_mask(Machine *machine, Sparse *sparse, const Operation *op);
/* A union or an intersection. */
Sparse *sparse_merge(Machine *machine, const Operation *op, bool is_union);
void sparse_update(Machine *machine, const Operation *op);
bool sparse_equal(Machine *machine, Sparse *left, Sparse *right);
