/* A sparse matrix: CSR with the indices of each row strictly ascending.
 *
 * Indices are always 32-bit. An axis too long for that, or far longer than the matrix has entries, is compressed: it
 * keeps only some of its coordinates and lists them, so memory follows entries and not dimensions. A vector is 1 x n.
 * CSC is its owner's name for a stored transpose.
 *
 * A function with a `result` sets it only on success, and has reported any failure to the task. */
#pragma once

#include "core/sparse/value.h"
#include "core/support/task.h"

typedef uint32_t Index;  /* a position on an axis */
typedef uint64_t Offset; /* a position among entries */

#define MAX_EXTENT ((uint64_t)1 << 60)
#define MAX_AXIS_COUNT ((Index)INT32_MAX)
#define NO_INDEX ((Index)UINT32_MAX)

typedef struct Axis {
    uint64_t extent;       /* the logical length */
    Index count;           /* positions kept; equals `extent` unless it is compressed */
    uint64_t *coordinates; /* of each position, strictly ascending; NULL if it is the position itself */
} Axis;

/* Every array comes from memory.h, so a matrix may also be put together by hand. All zeros is safe to free. */
typedef struct Matrix {
    ValueType type;
    Axis rows, columns; /* a kept row or column may still be empty */
    Offset *row_start;  /* rows.count + 1, starting at 0 */
    Index *indices;     /* each entry's position on `columns` */
    void *values;
    unsigned borrowed; /* MatrixPart flags: the arrays that another matrix owns */
} Matrix;

typedef enum MatrixPart {
    MATRIX_ROW_COORDINATES = 1,
    MATRIX_COLUMN_COORDINATES = 2,
    MATRIX_ROW_START = 4,
    MATRIX_INDICES = 8,
    MATRIX_VALUES = 16,
    MATRIX_ALL_PARTS = 31,
} MatrixPart;

/* Needs extent <= MAX_AXIS_COUNT. */
static inline Axis axis_plain(uint64_t extent) { return (Axis){extent, (Index)extent, NULL}; }
static inline uint64_t axis_coordinate(const Axis *axis, Index position) {
    return axis->coordinates ? axis->coordinates[position] : position;
}
/* Whether an axis should be compressed: past this, an array over it would outweigh the entries several times. */
static inline bool axis_wants_compression(uint64_t extent, Offset entries) {
    return extent > MAX_AXIS_COUNT || (extent > (1 << 20) && extent / 8 > entries);
}
/* NO_INDEX if the coordinate is not kept. */
Index axis_find(const Axis *axis, uint64_t coordinate);
bool axis_equal(const Axis *left, const Axis *right);
/* The coordinates that either keeps; extents must agree. Free result->coordinates with memory_free. */
Status axis_union(Task *task, const Axis *left, const Axis *right, Axis *result);

static inline Offset matrix_entries(const Matrix *matrix) { return matrix->row_start[matrix->rows.count]; }
static inline Offset matrix_row_length(const Matrix *matrix, Index row) {
    return matrix->row_start[row + 1] - matrix->row_start[row];
}
/* The same arrays, not owned: freeing it does nothing. */
static inline Matrix matrix_borrow(const Matrix *matrix) {
    Matrix view = *matrix;
    view.borrowed = MATRIX_ALL_PARTS;
    return view;
}
size_t matrix_bytes(const Matrix *matrix);
/* The row that holds an entry. */
Index matrix_row_of(const Matrix *matrix, Offset entry);

/* Copies the axes' coordinates, zeroes row_start, and leaves room for `capacity` entries. */
Status matrix_create(Task *task, ValueType type, Axis rows, Axis columns, Offset capacity, Matrix *result);
/* No entries, and any extents up to MAX_EXTENT. */
Status matrix_create_empty(Task *task, ValueType type, uint64_t row_extent, uint64_t column_extent, Matrix *result);
/* Grows or shrinks `indices` and `values`. */
Status matrix_set_capacity(Task *task, Matrix *matrix, Offset capacity);
void matrix_free(Matrix *matrix);
/* Ends a function that builds `matrix`: moves it to `result` on success, and frees it otherwise. */
static inline Status matrix_deliver(Status status, Matrix *matrix, Matrix *result) {
    if (status == STATUS_OK)
        *result = *matrix;
    else
        matrix_free(matrix);
    return status;
}
Status matrix_copy(Task *task, const Matrix *matrix, Matrix *result);
/* Copies whichever arrays are borrowed. On failure the matrix is still valid. */
Status matrix_own(Task *task, Matrix *matrix);
/* memory_transfer for the arrays that it owns. After a refusal some may have moved. */
bool matrix_transfer(const Matrix *matrix, Budget *budget);

/* STATUS_INVALID, naming the fault, unless all of the above holds and there are at most `capacity` entries. */
Status matrix_validate(Task *task, const Matrix *matrix, Offset capacity, Place place);

/* The result borrows the structure, and the values too if the type is the same; see matrix_own. A value that a
 * checked conversion refuses is STATUS_INVALID, at `place`. The error ends in `advice`, which may be NULL, and the
 * name of a type that holds the value. */
Status matrix_convert(Task *task, const Matrix *matrix, ValueType type, Conversion conversion, Place place,
                      const char *advice, Matrix *result);

Status matrix_transpose(Task *task, const Matrix *matrix, Matrix *result);

/* The same matrix over other axes of the same extents, less the entries whose coordinates they do not keep. The result
 * borrows the axes' coordinates and every array that did not change. */
Status matrix_move_to_axes(Task *task, const Matrix *matrix, const Axis *rows, const Axis *columns, Matrix *result);
/* The same matrix with only the columns that hold entries. It borrows all but its indices and column coordinates. */
Status matrix_compact_columns(Task *task, const Matrix *matrix, Matrix *result);
/* Two matrices of one shape over common axes, so that positions compare. Free, for plain axes. The results borrow from
 * the operands and from each other: free both, and use neither after. */
Status matrix_align(Task *task, const Matrix *left, const Matrix *right, Matrix *aligned_left, Matrix *aligned_right);
