/* Inside lowered code a tensor is a counted handle, so that every alias sees a change. It is these values, its parts:
 *
 *   header     memref<?xindex>            the count of references, then the extents
 *   structure  memref<2xmemref<?xindex>>  positions and coordinates; only if it is sparse
 *   values     memref<1xmemref<?xT>>      or, if it is dense and so never changes, memref<?xT> by rows
 *
 * Each value of the program owns one reference: see lifetimes.h. */
#pragma once

#include "core/dialects/sparse_tensor/encoding.h"
#include "core/passes/lower/emit.h"

#define LARGEST_SPARSE_EXTENT ((int64_t)1 << 60)

static inline bool type_is_tensor(const Type *type) { return type->kind == TYPE_TENSOR; }
static inline bool type_is_by_columns(const Type *type) { return type_sparse_layout(type) == SPARSE_CSC; }
/* Why tensors of this type cannot be lowered; NULL if they can. */
const char *tensor_obstacle(Context *context, const Type *type);

/* Of any other type than a tensor's, the type itself. */
TypeList part_types(Emitter *out, const Type *type);
/* May be asked for before they are defined, since blocks come in any order. A value that is no tensor is its own. */
ValueList parts_of(Emitter *out, Value *value);
void define_parts(Emitter *out, Value *value, ValueList parts);
/* The result is the same tensor. */
void define_alias(Emitter *out, Value *result, Value *tensor);
void retain(Emitter *out, ValueList parts);
void release(Emitter *out, ValueList parts);
/* Gives up a reference for arrays of the caller's own: the tensor's if it was the last, or else copies. They are the
 * call's results. */
Operation *take_arrays(Emitter *out, ValueList parts);
/* Frees the handle and not its arrays. */
void free_handle(Emitter *out, ValueList parts);

Value *extent_of(Emitter *out, ValueList parts, uint32_t dimension);
ValueList extents_of(Emitter *out, Value *tensor);
/* That the extents agree with those that the type knows. */
void require_type_extents(Emitter *out, ValueList extents, const Type *type);
void require_equal_extents(Emitter *out, ValueList first, ValueList second, const char *message);
/* With one reference. It takes the arrays: the values, after the positions and coordinates if it is sparse. */
ValueList create_handle(Emitter *out, ValueList extents, ValueList arrays);

/* A matrix by rows, with ascending columns in each. A vector is one row. The arrays have no spare room. */
typedef struct Compressed {
    Value *row_count, *column_count, *positions, *coordinates, *values;
} Compressed;

/* The tensor as it is stored, so the transpose of a CSC matrix. */
Compressed stored_arrays(Emitter *out, Value *tensor);
/* The same with no check that views have left it whole. */
Compressed raw_arrays(Emitter *out, ValueList parts, const Type *type);
/* The tensor or its transpose, until the op being lowered is done. */
Compressed open_sparse(Emitter *out, Value *tensor, bool transposed);
/* The same in new arrays. */
Compressed copy_sparse(Emitter *out, Value *tensor, bool transposed);
Compressed transpose_of(Emitter *out, Compressed matrix);
Compressed temporary_matrix(Emitter *out, Compressed matrix);
void require_well_formed(Emitter *out, Compressed matrix);
/* Takes the arrays. */
Compressed vector_from_arrays(Emitter *out, Value *size, Value *coordinates, Value *values);
/* Each takes the arrays of `matrix`, which holds the tensor or its transpose. */
void define_sparse(Emitter *out, Value *result, Compressed matrix, bool transposed);
void replace_arrays(Emitter *out, Value *tensor, Compressed matrix, bool transposed);

static inline Value *row_start(Emitter *out, Compressed matrix, Value *row) { return load(out, matrix.positions, row); }
static inline Value *row_end(Emitter *out, Compressed matrix, Value *row) {
    return load(out, matrix.positions, plus_one(out, row));
}
static inline Value *row_length(Emitter *out, Compressed matrix, Value *row) {
    return minus(out, row_end(out, matrix, row), row_start(out, matrix, row));
}
/* A loop over the places of a row's entries. */
static inline Value *begin_row(Emitter *out, Compressed matrix, Value *row) {
    return begin_for(out, row_start(out, matrix, row), row_end(out, matrix, row));
}

/* A view of a sparse tensor's array stands for the tensor: each use of it fetches the array anew. */
typedef enum ViewedArray { VIEWED_POSITIONS, VIEWED_COORDINATES, VIEWED_VALUES } ViewedArray;
typedef struct TensorView {
    const Type *tensor;
    ViewedArray array;
} TensorView;
/* NULL if the value is neither a view nor a cast of one. */
const TensorView *view_of(Emitter *out, const Value *value);
/* Whether it has parts, and owns a reference. */
static inline bool is_counted(Emitter *out, const Value *value) {
    return type_is_tensor(value->type) || view_of(out, value);
}
