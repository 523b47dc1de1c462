#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/elementwise/search.h"
#include "core/sparse/parallel.h"

static bool find_in_row(const Matrix *matrix, Index row, uint64_t column, Offset *entry) {
    Index index = axis_find(&matrix->columns, column);
    *entry = search_row(matrix, row, index);
    return *entry < matrix->row_start[row + 1] && matrix->indices[*entry] == index;
}

bool matrix_find_entry(const Matrix *matrix, uint64_t row, uint64_t column, Offset *entry) {
    Index position = axis_find(&matrix->rows, row);
    return position != NO_INDEX && find_in_row(matrix, position, column, entry);
}

/* The transpose of a vector has just the rows and values of its diagonal matrix; only the columns differ. */
static void spread_columns(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Matrix *matrix = context;
    for (size_t row = begin; row < end; row++)
        if (matrix_row_length(matrix, (Index)row)) matrix->indices[matrix->row_start[row]] = (Index)row;
}

Status matrix_from_diagonal(Task *task, const Matrix *vector, Matrix *result) {
    Matrix matrix;
    TRY(matrix_transpose(task, vector, &matrix));
    Status status = matrix_own(task, &matrix);
    if (status == STATUS_OK) {
        memory_free(matrix.columns.coordinates);
        matrix.columns = matrix.rows;
        matrix.borrowed = MATRIX_COLUMN_COORDINATES;
        status = matrix_own(task, &matrix);
    }
    if (status == STATUS_OK) status = parallel_for(task, matrix.rows.count, LIGHT_GRAIN, spread_columns, &matrix);
    return matrix_deliver(status, &matrix, result);
}

typedef struct Diagonal {
    const Matrix *matrix;
    Offset *starts; /* where each range of rows begins in the result */
    Matrix result;  /* has no arrays while the entries are counted */
} Diagonal;

enum { ROWS_A_RANGE = LIGHT_GRAIN / 8 };

static void gather_diagonal(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Diagonal *diagonal = context;
    const Matrix *matrix = diagonal->matrix, *result = &diagonal->result;
    Offset target = result->indices ? diagonal->starts[begin / ROWS_A_RANGE] : 0, entry;
    for (Index row = (Index)begin; row < end; row++) {
        if (!find_in_row(matrix, row, axis_coordinate(&matrix->rows, row), &entry)) continue;
        if (result->indices) {
            result->indices[target] = row;
            value_copy(value_size(matrix->type), result->values, target, matrix->values, entry);
        }
        target++;
    }
    if (!result->indices) diagonal->starts[begin / ROWS_A_RANGE + 1] = target;
}

static Status extract_diagonal(Task *task, Diagonal *diagonal, size_t ranges) {
    const Matrix *matrix = diagonal->matrix;
    TRY(parallel_for(task, matrix->rows.count, ROWS_A_RANGE, gather_diagonal, diagonal));
    for (size_t range = 0; range < ranges; range++) diagonal->starts[range + 1] += diagonal->starts[range];
    TRY(matrix_create(task, matrix->type, axis_plain(1), matrix->rows, diagonal->starts[ranges], &diagonal->result));
    diagonal->result.row_start[1] = diagonal->starts[ranges];
    return parallel_for(task, matrix->rows.count, ROWS_A_RANGE, gather_diagonal, diagonal);
}

Status matrix_diagonal(Task *task, const Matrix *matrix, Matrix *result) {
    size_t ranges = matrix->rows.count / ROWS_A_RANGE + 1;
    Diagonal diagonal = {matrix, memory_allocate_zeroed(&task->budget, ranges + 1, sizeof(Offset))};
    Status status = diagonal.starts ? extract_diagonal(task, &diagonal, ranges) : task_fail_memory(task);
    memory_free(diagonal.starts);
    return matrix_deliver(status, &diagonal.result, result);
}
