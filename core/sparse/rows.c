#include "core/sparse/rows.h"

Status scratch_grow(Budget *budget, Scratch *scratch, size_t bytes) {
    size_t capacity = MAXIMUM(bytes + 1, scratch->capacity + scratch->capacity / 2);
    void *data = memory_resize(budget, scratch->data, capacity + SCRATCH_SLACK, 1);
    if (!data) return STATUS_OUT_OF_MEMORY;
    *scratch = (Scratch){data, capacity};
    return STATUS_OK;
}

void scratch_free(Scratch *scratch) {
    memory_free(scratch->data);
    *scratch = (Scratch){0};
}

Status rows_begin(Budget *budget, Rows *rows, ValueType type, Index row_count) {
    TRY(scratch_reserve(budget, &rows->starts, (size_t)row_count + 1, sizeof(Offset)));
    rows->type = type;
    rows->count = 0;
    rows->entries = rows_starts(rows)[0] = 0;
    return rows_reserve(budget, rows, 0);
}

void rows_free(Rows *rows) {
    scratch_free(&rows->starts);
    scratch_free(&rows->indices);
    scratch_free(&rows->values);
}
