/* Axes, and moving a matrix from one pair of them to another. */
#include "core/sparse/matrix.h"
#include "core/sparse/parallel.h"
#include "core/sparse/sorting/radix_sort.h"

Index axis_find(const Axis *axis, uint64_t coordinate) {
    if (!axis->coordinates) return coordinate < axis->count ? (Index)coordinate : NO_INDEX;
    if (axis->count == 0) return NO_INDEX;
    Index low = 0;
    for (Index span = axis->count; span > 1; span -= span / 2)
        low += axis->coordinates[low + span / 2] <= coordinate ? span / 2 : 0;
    return axis->coordinates[low] == coordinate ? low : NO_INDEX;
}

bool axis_equal(const Axis *left, const Axis *right) {
    if (left->extent != right->extent || left->count != right->count) return false;
    if (left->count == left->extent || left->coordinates == right->coordinates) return true;
    return memcmp(left->coordinates, right->coordinates, left->count * sizeof *left->coordinates) == 0;
}

Status axis_union(Task *task, const Axis *left, const Axis *right, Axis *result) {
    if (!left->coordinates || !right->coordinates) {
        *result = axis_plain(left->extent);
        return STATUS_OK;
    }
    uint64_t *coordinates = memory_allocate(&task->budget, (size_t)left->count + right->count, sizeof *coordinates);
    if (!coordinates) return task_fail_memory(task);
    size_t count = 0;
    for (Index in_left = 0, in_right = 0; in_left < left->count || in_right < right->count; count++) {
        uint64_t from_left = in_left < left->count ? left->coordinates[in_left] : UINT64_MAX;
        uint64_t from_right = in_right < right->count ? right->coordinates[in_right] : UINT64_MAX;
        coordinates[count] = MINIMUM(from_left, from_right);
        in_left += from_left <= from_right;
        in_right += from_right <= from_left;
    }
    if (count > MAX_AXIS_COUNT) {
        memory_free(coordinates);
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "more than %u rows or columns hold entries", MAX_AXIS_COUNT);
    }
    *result = (Axis){left->extent, (Index)count, coordinates};
    return STATUS_OK;
}

/* axis_find for ascending coordinates: `cursor` starts at 0 and only moves forward. */
static Index axis_find_next(const Axis *axis, uint64_t coordinate, Index *cursor) {
    if (!axis->coordinates) return (Index)coordinate;
    while (*cursor < axis->count && axis->coordinates[*cursor] < coordinate) ++*cursor;
    return *cursor < axis->count && axis->coordinates[*cursor] == coordinate ? *cursor : NO_INDEX;
}

typedef struct Renumbering {
    const Matrix *source;
    const Axis *columns;
    const Index *table; /* the new position of each old one; NULL to search for each entry */
    Index *indices;
    atomic_bool drops;
} Renumbering;

static void renumber_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    Renumbering *work = context;
    bool drops = false;
    for (size_t entry = begin; entry < end; entry++) {
        Index old = work->source->indices[entry];
        work->indices[entry] =
            work->table ? work->table[old] : axis_find(work->columns, axis_coordinate(&work->source->columns, old));
        drops |= work->indices[entry] == NO_INDEX;
    }
    if (drops) work->drops = true;
}

/* Gives `target` indices of its own on its columns, with NO_INDEX for an entry that they do not keep. */
static Status renumber_columns(Task *task, const Matrix *source, Matrix *target, bool *drops) {
    Offset entries = matrix_entries(source);
    target->indices = memory_allocate(&task->budget, entries, sizeof(Index));
    target->borrowed &= ~MATRIX_INDICES;
    if (!target->indices) return task_fail_memory(task);
    Index *table = NULL;
    if (source->columns.count / 8 <= entries) { /* a table costs less than a search for each entry */
        table = memory_allocate(&task->budget, source->columns.count, sizeof *table);
        if (!table) return task_fail_memory(task);
        for (Index position = 0, cursor = 0; position < source->columns.count; position++)
            table[position] = axis_find_next(&target->columns, axis_coordinate(&source->columns, position), &cursor);
    }
    Renumbering work = {source, &target->columns, table, target->indices};
    Status status = parallel_for(task, entries, LIGHT_GRAIN, renumber_range, &work);
    memory_free(table);
    *drops = work.drops;
    return status;
}

/* Row starts on the target's rows, valid if no entry is dropped. */
static Status renumber_rows(Task *task, const Matrix *source, Matrix *target, bool *drops) {
    Offset *row_start = memory_allocate(&task->budget, (size_t)target->rows.count + 1, sizeof *row_start);
    if (!row_start) return task_fail_memory(task);
    target->row_start = row_start;
    target->borrowed &= ~MATRIX_ROW_START;
    row_start[0] = 0;
    for (Index row = 0, cursor = 0; row < target->rows.count; row++) {
        Index old = axis_find_next(&source->rows, axis_coordinate(&target->rows, row), &cursor);
        row_start[row + 1] = row_start[row] + (old == NO_INDEX ? 0 : matrix_row_length(source, old));
    }
    *drops |= matrix_entries(target) != matrix_entries(source);
    return task_check(task);
}

/* Rebuilds `target` from the entries that both of its axes keep. */
static Status drop_entries(Task *task, const Matrix *source, Matrix *target) {
    Matrix kept = {.type = target->type, .rows = target->rows, .columns = target->columns};
    kept.borrowed = MATRIX_ROW_COORDINATES | MATRIX_COLUMN_COORDINATES;
    kept.row_start = memory_allocate_zeroed(&task->budget, (size_t)kept.rows.count + 1, sizeof(Offset));
    Status status =
        kept.row_start ? matrix_set_capacity(task, &kept, matrix_entries(target) + 1) : task_fail_memory(task);
    Offset count = 0;
    size_t size = value_size(kept.type);
    for (Index row = 0, cursor = 0; status == STATUS_OK && row < kept.rows.count; row++) {
        Index old = axis_find_next(&source->rows, axis_coordinate(&kept.rows, row), &cursor);
        Offset begin = old == NO_INDEX ? 0 : source->row_start[old],
               end = old == NO_INDEX ? 0 : source->row_start[old + 1];
        for (Offset entry = begin; entry < end; entry++) {
            kept.indices[count] = target->indices[entry];
            value_copy(size, kept.values, count, source->values, entry);
            count += target->indices[entry] != NO_INDEX;
        }
        kept.row_start[row + 1] = count;
        if (row % 1024 == 0) status = task_check(task);
    }
    matrix_free(target);
    *target = kept;
    return status;
}

Status matrix_move_to_axes(Task *task, const Matrix *matrix, const Axis *rows, const Axis *columns, Matrix *result) {
    Matrix moved = matrix_borrow(matrix);
    moved.rows = *rows;
    moved.columns = *columns;
    bool drops = false;
    Status status = axis_equal(&matrix->columns, columns) ? STATUS_OK : renumber_columns(task, matrix, &moved, &drops);
    if (status == STATUS_OK && !axis_equal(&matrix->rows, rows)) status = renumber_rows(task, matrix, &moved, &drops);
    if (status == STATUS_OK && drops) status = drop_entries(task, matrix, &moved);
    return matrix_deliver(status, &moved, result);
}

Status matrix_align(Task *task, const Matrix *left, const Matrix *right, Matrix *aligned_left, Matrix *aligned_right) {
    Axis rows = {0}, columns = {0};
    Matrix moved = {0};
    Status status = axis_union(task, &left->rows, &right->rows, &rows);
    if (status == STATUS_OK) status = axis_union(task, &left->columns, &right->columns, &columns);
    if (status == STATUS_OK) status = matrix_move_to_axes(task, left, &rows, &columns, &moved);
    moved.rows = rows;
    moved.columns = columns;
    moved.borrowed &= ~(MATRIX_ROW_COORDINATES | MATRIX_COLUMN_COORDINATES);
    if (status == STATUS_OK) status = matrix_move_to_axes(task, right, &rows, &columns, aligned_right);
    return matrix_deliver(status, &moved, aligned_left);
}

/* Sorts the entries by column, so the time follows their number and not the length of the axis. */
static Status rank_columns(Task *task, const Matrix *matrix, uint64_t *keys, Matrix *compact) {
    Offset entries = matrix_entries(matrix);
    for (Offset entry = 0; entry < entries; entry++) keys[entry] = sort_key(matrix->indices[entry], (Index)entry);
    const uint64_t *sorted = radix_sort(&task->budget, keys, keys + entries, entries, matrix->columns.count);
    TRY(task_check(task));
    Index count = 0;
    for (Offset at = 0; at < entries; at++) {
        Index column = sort_key_column(sorted[at]);
        if (at == 0 || column != sort_key_column(sorted[at - 1]))
            compact->columns.coordinates[count++] = axis_coordinate(&matrix->columns, column);
        compact->indices[sort_key_position(sorted[at])] = count - 1;
    }
    compact->columns.count = count;
    return STATUS_OK;
}

Status matrix_compact_columns(Task *task, const Matrix *matrix, Matrix *result) {
    Offset entries = matrix_entries(matrix);
    Matrix compact = matrix_borrow(matrix);
    if (entries > MAX_AXIS_COUNT) return matrix_deliver(STATUS_OK, &compact, result); /* more entries than columns */
    compact.borrowed &= ~(MATRIX_INDICES | MATRIX_COLUMN_COORDINATES);
    compact.indices = memory_allocate(&task->budget, entries, sizeof(Index));
    compact.columns.coordinates =
        memory_allocate(&task->budget, MINIMUM(entries, matrix->columns.count), sizeof(uint64_t));
    uint64_t *keys = memory_allocate(&task->budget, 2 * entries, sizeof *keys);
    Status status = compact.indices && compact.columns.coordinates && keys ? rank_columns(task, matrix, keys, &compact)
                                                                           : task_fail_memory(task);
    memory_free(keys);
    return matrix_deliver(status, &compact, result);
}
