#include "core/sparse/dense/simplify.h"

#include <inttypes.h>

#include "core/sparse/chain.h"

Status matrix_drop_zeros(Task *task, Matrix *matrix) {
    bool keeps_nan = value_kind(matrix->type) == VALUE_KIND_FLOAT;
    Step nonzero = {STEP_SELECT, operator_known(keeps_nan ? OPERATOR_UNE : OPERATOR_NE, matrix->type)};
    nonzero.op.thunk_side = THUNK_RIGHT;
    nonzero.op.thunk = element_from_integer(matrix->type, 0);
    Matrix kept;
    TRY(chain_to_matrix(task, &(Chain){.input = {matrix}, .steps = &nonzero, .step_count = 1}, &kept));
    matrix_free(matrix);
    *matrix = kept;
    return STATUS_OK;
}

Status matrix_expand_axes(Task *task, Matrix *matrix, Place place) {
    if (!matrix->rows.coordinates && !matrix->columns.coordinates) return STATUS_OK;
    uint64_t longest = MAXIMUM(matrix->rows.extent, matrix->columns.extent);
    if (longest > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, place, "a dense axis would be %" PRIu64 " long; the limit is %u",
                         longest, MAX_AXIS_COUNT);
    Axis rows = axis_plain(matrix->rows.extent), columns = axis_plain(matrix->columns.extent);
    Matrix plain;
    TRY(matrix_move_to_axes(task, matrix, &rows, &columns, &plain));
    unsigned handed_over = plain.borrowed & ~matrix->borrowed & (MATRIX_ROW_START | MATRIX_INDICES | MATRIX_VALUES);
    plain.borrowed &= ~handed_over;
    matrix->borrowed |= handed_over;
    matrix_free(matrix);
    *matrix = plain;
    return STATUS_OK;
}

Status dense_result_allocate(Task *task, ValueType type, uint64_t rows, uint64_t columns, Place place, void **result) {
    size_t count = saturating_multiply(rows, columns), limit = task->budget.max_result;
    if (!limit) limit = PTRDIFF_MAX / 2;
    if (saturating_multiply(count, value_size(type)) > limit)
        return task_fail(task, STATUS_TOO_LARGE, place,
                         "a dense result of %" PRIu64 " x %" PRIu64 " values would pass the limit of %zu bytes", rows,
                         columns, limit);
    *result = memory_allocate(&task->budget, count, value_size(type));
    return *result ? STATUS_OK : task_fail_memory(task);
}
