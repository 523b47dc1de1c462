#include <inttypes.h>

#include "core/sparse/cpu.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/elementwise/search.h"
#include "core/sparse/parallel.h"

typedef struct Complement {
    Matrix source, result; /* over plain axes */
    Element value;
} Complement;

static void write_row_starts(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Complement *complement = context;
    for (size_t row = begin; row < end; row++)
        complement->result.row_start[row] = row * complement->source.columns.extent - complement->source.row_start[row];
}

/* Cells count through the whole shape, row by row. */
static void write_cells(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Complement *complement = context;
    const Matrix *source = &complement->source, *result = &complement->result;
    Index width = source->columns.count, row = (Index)(begin / width), column = (Index)(begin % width);
    Offset entry = search_row(source, row, column), first = begin - entry, target = first;
    for (size_t cell = begin; cell < end;) {
        Index next = entry < source->row_start[row + 1] ? source->indices[entry] : width;
        Index gap = (Index)MINIMUM(next - column, end - cell), *indices = result->indices + target;
        VECTORIZE for (Index step = 0; step < gap; step++) indices[step] = column + step;
        target += gap;
        entry += next < width;
        cell += gap + (next < width);
        column = next + 1;
        if (column < width) continue;
        column = 0;
        row++;
    }
    values_fill(result->type, values_at(result->type, result->values, first), target - first, complement->value);
}

static Status check_size(Task *task, const Matrix *matrix, ValueType type) {
    uint64_t rows = matrix->rows.extent, columns = matrix->columns.extent;
    if (rows > MAX_AXIS_COUNT || columns > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE,
                         "the complement of a %" PRIu64 " x %" PRIu64 " tensor is too large: an extent is at most %u",
                         rows, columns, MAX_AXIS_COUNT);
    Offset entries = rows * columns - matrix_entries(matrix);
    size_t limit = task->budget.max_result;
    if (limit && saturating_multiply(entries, sizeof(Index) + value_size(type)) > limit)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE,
                         "the complement has %" PRIu64 " entries, which pass the limit of %zu bytes (--max-result)",
                         entries, limit);
    return STATUS_OK;
}

Status matrix_uniform_complement(Task *task, const Matrix *matrix, ValueType type, Element value, Matrix *result) {
    TRY(check_size(task, matrix, type));
    Axis rows = axis_plain(matrix->rows.extent), columns = axis_plain(matrix->columns.extent);
    uint64_t cells = rows.extent * columns.extent;
    Complement complement = {.value = value};
    TRY(matrix_create(task, type, rows, columns, cells - matrix_entries(matrix), &complement.result));
    Status status = matrix_move_to_axes(task, matrix, &rows, &columns, &complement.source);
    if (status == STATUS_OK) status = parallel_for(task, rows.extent + 1, LIGHT_GRAIN, write_row_starts, &complement);
    if (status == STATUS_OK) status = parallel_for(task, cells, LIGHT_GRAIN, write_cells, &complement);
    matrix_free(&complement.source);
    return matrix_deliver(status, &complement.result, result);
}
