/* What the owner of a long-lived matrix keeps about it from one call to the next: its other forms and its properties.
 */
#pragma once

#include "core/sparse/matrix.h"

/* The two numbers pass over NaNs. Of complex values, only `has_zero` is known. */
typedef struct ValueRange {
    double least, greatest;
    bool has_zero, has_nan;
} ValueRange;

/* Start with {.budget = ...}, and end with matrix_memo_clear. It fills as calls need its parts, and several may use it
 * at once; no lock is taken. The matrix must not change meanwhile. */
typedef struct MatrixMemo {
    Budget *budget;                   /* charged for what is kept; what it refuses is not kept */
    Matrix *_Atomic transpose;        /* it borrows from the matrix whichever arrays are the same in both */
    atomic_bool was_transpose_wanted; /* by a call that could do without; see matrix_memo_repays_transpose */
    ValueRange *_Atomic range;
    struct KeptConversion *_Atomic conversions[VALUE_TYPE_COUNT]; /* each with a memo of its own */
} MatrixMemo;

/* Nothing may be using it. It can be used again afterwards. */
void matrix_memo_clear(MatrixMemo *memo);

/* The owner lists these in the budget of each task that reads its matrices. */
typedef struct MatrixLoan {
    const Matrix *matrix;
    MatrixMemo *memo;
    struct MatrixLoan *next;
} MatrixLoan;

/* The memo of the lent matrix that has these very arrays, or NULL. */
MatrixMemo *matrix_memo_find(const Task *task, const Matrix *matrix);

/* For a call that would gain from a transpose, but less than it costs: true if one is kept, or will be and an earlier
 * call has asked too. So a matrix that is used once never pays for it. */
bool matrix_memo_repays_transpose(const Task *task, const Matrix *matrix);

/* These work on any matrix, and use its memo if it has one. Free a matrix that they give with matrix_free: it borrows
 * what the memo keeps, and a transpose also whichever of the matrix's arrays it would repeat. */
Status matrix_memo_transpose(Task *task, const Matrix *matrix, Matrix *result);
/* As matrix_convert with CONVERSION_CHECKED. */
Status matrix_memo_convert(Task *task, const Matrix *matrix, ValueType type, Place place, const char *advice,
                           Matrix *result);
Status matrix_memo_range(Task *task, const Matrix *matrix, ValueRange *result);
Status values_range(Task *task, ValueType type, const void *values, size_t count, ValueRange *result);
