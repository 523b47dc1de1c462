/* What works position by position and is no chain. Operands have one shape and, but for masks, one type. Each
 * function uses all the task's cores on large input, and gives a result that owns its arrays. */
#pragma once

#include "core/sparse/assemble.h"
#include "core/sparse/operator.h"

/* Only structure counts. With no matrix, every position is let through. */
typedef struct Mask {
    const Matrix *matrix;
    bool complement;
} Mask;
#define NO_MASK ((Mask){0})

/* An entry in just one operand is copied without calling `combine`, which must keep the type. */
Status matrix_union(Task *task, const Matrix *left, const Matrix *right, Mask mask, const Operator *combine,
                    Matrix *result);
Status matrix_intersect(Task *task, const Matrix *left, const Matrix *right, Mask mask, const Operator *combine,
                        Matrix *result);
Status matrix_select_mask(Task *task, const Matrix *matrix, Mask mask, Matrix *result);
/* What `output` becomes. Inside the mask that is `input`, or with an accumulator their union; outside, it stays as it
 * is unless `replace` deletes it. */
Status matrix_update(Task *task, const Matrix *output, const Matrix *input, Mask mask, const Operator *accumulate,
                     bool replace, Matrix *result);

/* `value` wherever the matrix has no entry. */
Status matrix_uniform_complement(Task *task, const Matrix *matrix, ValueType type, Element value, Matrix *result);
/* Shapes may differ. NaN differs from itself, and 0.0 equals -0.0. */
Status matrix_equal(Task *task, const Matrix *left, const Matrix *right, bool *equal);
Status matrix_from_diagonal(Task *task, const Matrix *vector, Matrix *result);
/* Of a square matrix, as a vector. */
Status matrix_diagonal(Task *task, const Matrix *matrix, Matrix *result);
/* Whether there is an entry at these coordinates, and which. */
bool matrix_find_entry(const Matrix *matrix, uint64_t row, uint64_t column, Offset *entry);

/* Entries in any order, with shape.order coordinates each, one entry after another. Order 1 is a vector. */
typedef struct CoordinateList {
    Shape shape;
    ValueType type;
    Offset count;
    const uint64_t *coordinates;
    const void *values;
} CoordinateList;

/* A coordinate out of range is STATUS_INVALID. */
Status matrix_from_coordinates(Task *task, const CoordinateList *list, Duplicates duplicates, Matrix *result);
/* Writes `order` coordinates for each entry: the row and the column, or just the column. */
Status matrix_list_coordinates(Task *task, const Matrix *matrix, int order, uint64_t *coordinates);
