/* Growing arrays that a thread reuses from block to block.
 *
 * Code that runs on the kernel's threads adds no diagnostics. It returns STATUS_OUT_OF_MEMORY for any refused
 * allocation and STATUS_INVALID for an operator's fault, and flow.c words the error afterwards. */
#pragma once

#include "core/sparse/cpu.h"
#include "core/sparse/matrix.h"

/* Vector code may read and write this many bytes past what was reserved. */
enum { SCRATCH_SLACK = 256 };

/* All zeros is empty. */
typedef struct Scratch {
    void *data;
    size_t capacity;
} Scratch;

Status scratch_grow(Budget *budget, Scratch *scratch, size_t bytes);
void scratch_free(Scratch *scratch);
/* Keeps the content. */
static inline Status scratch_reserve(Budget *budget, Scratch *scratch, size_t count, size_t size) {
    return LIKELY(count * size < scratch->capacity) ? STATUS_OK : scratch_grow(budget, scratch, count * size);
}

/* Rows under construction; their starts count from 0. */
typedef struct Rows {
    Scratch starts, indices, values;
    ValueType type;
    Index count;
    Offset entries;
} Rows;

static inline Offset *rows_starts(const Rows *rows) { return rows->starts.data; }
static inline Index *rows_indices(const Rows *rows) { return rows->indices.data; }
static inline Index *rows_next_indices(const Rows *rows) { return rows_indices(rows) + rows->entries; }
static inline void *rows_next_values(const Rows *rows) {
    return values_at(rows->type, rows->values.data, rows->entries);
}
static inline size_t rows_footprint(const Rows *rows) { return rows->indices.capacity + rows->values.capacity; }

/* Empties them, with room for the starts of `row_count`. */
Status rows_begin(Budget *budget, Rows *rows, ValueType type, Index row_count);
static inline Status rows_reserve(Budget *budget, Rows *rows, size_t more_entries) {
    TRY(scratch_reserve(budget, &rows->indices, rows->entries + more_entries, sizeof(Index)));
    return scratch_reserve(budget, &rows->values, rows->entries + more_entries, value_size(rows->type));
}
static inline void rows_end_row(Rows *rows) { rows_starts(rows)[++rows->count] = rows->entries; }
void rows_free(Rows *rows);

static inline bool has_empty_row(const Offset *starts, size_t row_count) {
    bool has_empty = false;
    for (size_t row = 0; row < row_count; row++) has_empty |= starts[row] == starts[row + 1];
    return has_empty;
}

/* The first place in [begin, end) whose index is at least `column`. No branch depends on the data. */
static inline const Index *indices_search(const Index *begin, const Index *end, Index column) {
    size_t span = end - begin;
    for (; span > 1; span -= span / 2) begin += begin[span / 2 - 1] < column ? span / 2 : 0;
    return begin + (span && *begin < column);
}

/* The first half of a step of IN_GROUPS. */
static ALWAYS_INLINE void load_group(size_t width, const Index *indices, size_t loaded[GROUP_WIDTH]) {
    FOR_LANES(width, loaded[lane] = indices[lane])
    LOADS_COME_FIRST();
}

/* As value_copy, within one array; the two places may be the same. */
static ALWAYS_INLINE void value_move(size_t size, void *values, size_t to, size_t from) {
    Element value;
    value_copy(size, &value, 0, values, from);
    value_copy(size, values, to, &value, 0);
}

/* Runs `call`, with `size` a constant for the width of `type`. */
// clang-format off
#define WITH_VALUE_SIZE(type, call)                                                                                    \
    switch (value_size(type)) {                                                                                        \
    case 1: { const size_t size = 1; call; break; }                                                                    \
    case 4: { const size_t size = 4; call; break; }                                                                    \
    case 8: { const size_t size = 8; call; break; }                                                                    \
    default: { const size_t size = 16; call; break; }                                                                  \
    }
// clang-format on
