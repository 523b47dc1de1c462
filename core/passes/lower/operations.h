/* How each family of ops is lowered. Each function writes before the op and defines its results; the caller erases it.
 */
#pragma once

#include "core/passes/lower/rows.h"

/* A graphblas.fused, or an op that could stand in one. */
void lower_chain(Emitter *out, Operation *op);
/* The other ops of graphblas and sparse_tensor, and those of the tensor dialect on sparse tensors. */
void lower_sparse_operation(Emitter *out, Operation *op);
/* graphblas.reshape, slice and dense_multiply. */
void lower_on_arrays(Emitter *out, const Operation *op);
void lower_algorithm(Emitter *out, const Operation *op);
void lower_print(Emitter *out, const Operation *op);
/* The tensor dialect, constants and arithmetic on dense tensors. False if it is none of these. */
bool lower_dense_operation(Emitter *out, Operation *op);

/* Whether an op's loop may follow the columns of a CSC operand, as far as its regions can tell. */
bool may_follow_storage(const Operation *op, const Value *tensor);
/* The op's mask, or with `mask` NULL none, applied to a source with the extents of `tensor`. */
void give_mask(Emitter *out, RowSource *source, const Operation *op, Value *mask);

/* Where the row stores that column; -1 if it does not. */
Value *find_entry_place(Emitter *out, Compressed matrix, Value *row, Value *column);

/* A dense tensor. */
typedef struct FlatTensor {
    ValueList extents;
    Value *values;
} FlatTensor;
FlatTensor open_dense(Emitter *out, Value *tensor);
/* How many elements these extents hold; fails if they cannot be allocated. */
Value *element_count(Emitter *out, ValueList extents);
FlatTensor allocate_dense(Emitter *out, const Type *element, ValueList extents);
/* Takes the array. */
void define_dense(Emitter *out, Value *result, FlatTensor dense);
/* Opens a loop for each extent, and returns their counters. */
ValueList begin_indices(Emitter *out, ValueList extents);
Value *flat_position(Emitter *out, ValueList extents, ValueList indices);
/* The result's extents, of which the dynamic ones are the operands from `first` on. */
ValueList result_extents(Emitter *out, const Operation *op, uint32_t first);

/* New arrays from a list of entries in any order. `coordinates` has one for each extent and entry. Of a place that is
 * listed twice the first value counts, or it is an error. */
Compressed assemble_matrix(Emitter *out, ValueList extents, Value *coordinates, Value *values, bool allows_repeats);
