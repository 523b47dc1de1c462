/* The forms that the dense and graph kernels start from. Each replaces `matrix`, which stays valid on failure. */
#pragma once

#include "core/sparse/matrix.h"

Status matrix_drop_zeros(Task *task, Matrix *matrix);
/* Gives every coordinate a position. An extent past MAX_AXIS_COUNT is STATUS_TOO_LARGE, at `place`. */
Status matrix_expand_axes(Task *task, Matrix *matrix, Place place);

/* Room for a dense result of rows x columns values, which max_result limits. Free it with memory_free. */
Status dense_result_allocate(Task *task, ValueType type, uint64_t rows, uint64_t columns, Place place, void **result);
/* Ends a function that fills `values`: moves them to `result` on success, and frees them otherwise. */
static inline Status dense_result_deliver(Status status, void *values, void **result) {
    if (status == STATUS_OK)
        *result = values;
    else
        memory_free(values);
    return status;
}
