/* What moves entries without changing them. */
#pragma once

#include "core/sparse/tensor.h"

/* Row p of a result is row list[p] of its operand, or with no list row start + p * step. A row that the operand does
 * not have is empty. */
typedef struct RowSelection {
    uint64_t count;
    const int64_t *list;
    int64_t start, step; /* the step is not 0 */
} RowSelection;

/* The time follows the rows that are taken. */
Status matrix_take_rows(Task *task, const Matrix *matrix, RowSelection selection, Matrix *result);

/* The same shape, with only the entries from `first_row` up to `end_row`. It borrows them. */
Status matrix_band(Task *task, const Matrix *matrix, uint64_t first_row, uint64_t end_row, Matrix *result);
/* Joins one or more matrices of one shape, each of whose entries lie below those of the one before. It frees each as
 * soon as it has been copied. */
Status matrix_join_bands(Task *task, Matrix *bands, size_t count, Matrix *result);

/* A sparse tensor's entries in the same order, in another shape with as many elements. */
Status tensor_reshape(Task *task, const Tensor *tensor, const Shape *shape, Tensor *result);

/* values[i] becomes the entry at (rows[i], columns[i]), or 0. Fastest if the places ascend. */
void matrix_look_up(const Matrix *matrix, const uint64_t *rows, const uint64_t *columns, size_t count, void *values);
