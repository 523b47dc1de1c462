#include "core/sparse/elementwise/rearrange.h"

#include "core/sparse/assemble.h"
#include "core/sparse/elementwise/search.h"
#include "core/sparse/parallel.h"

/* The first position whose coordinate is at least this. */
static Index position_from(const Axis *axis, uint64_t coordinate) {
    if (!axis->coordinates) return (Index)MINIMUM(coordinate, axis->count);
    Index low = 0, high = axis->count;
    while (low < high) {
        Index middle = low + (high - low) / 2;
        if (axis->coordinates[middle] < coordinate)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- Taking rows ---- */

/* The rows of the result that have entries. */
typedef struct TakenRows {
    const Matrix *source;
    Matrix result;
    uint64_t *coordinates; /* in the result */
    Index *sources;        /* positions in the source */
    size_t count;
    Offset entries;
} TakenRows;

static void take_row(TakenRows *taken, uint64_t coordinate, Index source) {
    if (source == NO_INDEX || matrix_row_length(taken->source, source) == 0) return;
    taken->coordinates[taken->count] = coordinate;
    taken->sources[taken->count++] = source;
    taken->entries += matrix_row_length(taken->source, source);
}

static Status find_rows(Task *task, RowSelection selection, TakenRows *taken) {
    const Axis *rows = &taken->source->rows;
    /* A range may be far longer than the rows that are kept; then those are tried instead. */
    bool walks_source = !selection.list && selection.count > rows->count;
    size_t tries = walks_source ? rows->count : selection.count;
    if (tries > MAX_AXIS_COUNT) return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "too many rows are taken");
    taken->coordinates = memory_allocate(&task->budget, tries, sizeof *taken->coordinates);
    taken->sources = memory_allocate(&task->budget, tries, sizeof *taken->sources);
    if (!taken->coordinates || !taken->sources) return task_fail_memory(task);
    for (size_t at = 0; at < tries; at++) {
        if (at % LIGHT_GRAIN == 0) TRY(task_check(task));
        if (walks_source) {
            Index source = (Index)(selection.step > 0 ? at : tries - 1 - at);
            __int128 distance = (__int128)axis_coordinate(rows, source) - selection.start;
            __int128 place = distance / selection.step;
            if (place * selection.step == distance && place >= 0 && place < selection.count)
                take_row(taken, (uint64_t)place, source);
        } else {
            __int128 row = selection.list ? selection.list[at] : selection.start + (__int128)at * selection.step;
            if (row >= 0 && row < rows->extent) take_row(taken, at, axis_find(rows, (uint64_t)row));
        }
    }
    return STATUS_OK;
}

static Index taken_position(const TakenRows *taken, size_t at) {
    return (Index)(taken->result.rows.coordinates ? at : taken->coordinates[at]);
}

static void copy_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const TakenRows *taken = context;
    const Matrix *source = taken->source, *result = &taken->result;
    for (size_t at = begin; at < end; at++) {
        Offset from = source->row_start[taken->sources[at]], length = matrix_row_length(source, taken->sources[at]);
        Offset to = result->row_start[taken_position(taken, at)];
        memcpy(result->indices + to, source->indices + from, length * sizeof(Index));
        memcpy(values_at(source->type, result->values, to), values_at(source->type, source->values, from),
               length * value_size(source->type));
    }
}

/* From each row's length, held where its end will be. */
static void sum_lengths(Matrix *matrix) {
    for (Index row = 0; row < matrix->rows.count; row++) matrix->row_start[row + 1] += matrix->row_start[row];
}

static Status gather_rows(Task *task, uint64_t extent, TakenRows *taken) {
    const Matrix *source = taken->source;
    Axis rows = axis_wants_compression(extent, taken->entries) ? (Axis){extent, (Index)taken->count, taken->coordinates}
                                                               : axis_plain(extent);
    TRY(matrix_create(task, source->type, rows, source->columns, taken->entries, &taken->result));
    for (size_t at = 0; at < taken->count; at++)
        taken->result.row_start[taken_position(taken, at) + 1] = matrix_row_length(source, taken->sources[at]);
    sum_lengths(&taken->result);
    return parallel_for(task, taken->count, LIGHT_GRAIN * taken->count / (taken->entries + 1) + 1, copy_rows, taken);
}

Status matrix_take_rows(Task *task, const Matrix *matrix, RowSelection selection, Matrix *result) {
    TakenRows taken = {matrix};
    Status status = find_rows(task, selection, &taken);
    if (status == STATUS_OK) status = gather_rows(task, selection.count, &taken);
    memory_free(taken.coordinates);
    memory_free(taken.sources);
    return matrix_deliver(status, &taken.result, result);
}

/* ---- Bands ---- */

Status matrix_band(Task *task, const Matrix *matrix, uint64_t first_row, uint64_t end_row, Matrix *result) {
    Index first = position_from(&matrix->rows, first_row), count = position_from(&matrix->rows, end_row) - first;
    Matrix band = matrix_borrow(matrix);
    band.borrowed &= ~(MATRIX_ROW_COORDINATES | MATRIX_ROW_START);
    band.rows = (Axis){matrix->rows.extent, count, memory_allocate(&task->budget, count, sizeof(uint64_t))};
    band.row_start = memory_allocate(&task->budget, (size_t)count + 1, sizeof(Offset));
    if (!band.rows.coordinates || !band.row_start) return matrix_deliver(task_fail_memory(task), &band, result);
    Offset before = matrix->row_start[first];
    for (Index row = 0; row < count; row++) band.rows.coordinates[row] = axis_coordinate(&matrix->rows, first + row);
    for (Index row = 0; row <= count; row++) band.row_start[row] = matrix->row_start[first + row] - before;
    band.indices += before;
    band.values = values_at(band.type, band.values, before);
    return matrix_deliver(STATUS_OK, &band, result);
}

/* The columns that any band keeps. Halving keeps the time near linear when all differ. */
static Status joint_columns(Task *task, const Matrix *bands, size_t count, Axis *result) {
    if (count == 1) return axis_union(task, &bands->columns, &bands->columns, result);
    Axis early = {0}, late = {0};
    Status status = joint_columns(task, bands, count / 2, &early);
    if (status == STATUS_OK) status = joint_columns(task, bands + count / 2, count - count / 2, &late);
    if (status == STATUS_OK) status = axis_union(task, &early, &late, result);
    memory_free(early.coordinates);
    memory_free(late.coordinates);
    return status;
}

typedef struct Joining {
    Matrix result;
    Offset entries;
    Index rows; /* that have entries */
} Joining;

/* The room for entries grows band by band, so that the bands and the result are never both whole. */
static Status append_band(Task *task, const Matrix *band, Joining *joining) {
    Matrix *result = &joining->result, moved;
    Offset entries = matrix_entries(band);
    TRY(matrix_set_capacity(task, result, joining->entries + entries));
    for (Index row = 0; row < band->rows.count; row++) {
        if (matrix_row_length(band, row) == 0) continue;
        uint64_t coordinate = axis_coordinate(&band->rows, row);
        if (result->rows.coordinates) result->rows.coordinates[joining->rows] = coordinate;
        result->row_start[(result->rows.coordinates ? joining->rows : coordinate) + 1] = matrix_row_length(band, row);
        joining->rows++;
    }
    TRY(matrix_move_to_axes(task, band, &band->rows, &result->columns, &moved));
    Status status = parallel_copy(task, result->indices + joining->entries, moved.indices, entries * sizeof(Index));
    if (status == STATUS_OK)
        status = parallel_copy(task, values_at(band->type, result->values, joining->entries), moved.values,
                               entries * value_size(band->type));
    joining->entries += entries;
    matrix_free(&moved);
    return status;
}

static Status join_bands(Task *task, Matrix *bands, size_t count, Joining *joining) {
    Matrix *result = &joining->result;
    uint64_t entries = 0, filled_rows = 0, extent = bands->rows.extent;
    for (const Matrix *band = bands; band < bands + count; band++) {
        entries += matrix_entries(band);
        for (Index row = 0; row < band->rows.count; row++) filled_rows += matrix_row_length(band, row) > 0;
    }
    if (filled_rows > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "more than %u rows hold entries", MAX_AXIS_COUNT);
    TRY(joint_columns(task, bands, count, &result->columns));
    bool is_compressed = axis_wants_compression(extent, entries);
    result->rows = (Axis){extent, (Index)(is_compressed ? filled_rows : extent)};
    if (is_compressed) result->rows.coordinates = memory_allocate(&task->budget, filled_rows, sizeof(uint64_t));
    result->row_start = memory_allocate_zeroed(&task->budget, (size_t)result->rows.count + 1, sizeof(Offset));
    if (!result->row_start || (is_compressed && !result->rows.coordinates)) return task_fail_memory(task);
    for (Matrix *band = bands; band < bands + count; band++) {
        TRY(append_band(task, band, joining));
        matrix_free(band);
    }
    sum_lengths(result);
    return STATUS_OK;
}

Status matrix_join_bands(Task *task, Matrix *bands, size_t count, Matrix *result) {
    Joining joining = {.result.type = bands->type};
    return matrix_deliver(join_bands(task, bands, count, &joining), &joining.result, result);
}

/* ---- Other shapes ---- */

typedef struct Reshaping {
    const Tensor *source;
    EntryList list;
} Reshaping;

static void reshape_entries(void *context, size_t begin, size_t end, UNUSED int worker) {
    Reshaping *work = context;
    const Shape *from = &work->source->shape, *to = &work->list.shape;
    TensorCursor cursor = tensor_cursor(work->source, begin);
    for (size_t entry = begin; entry < end; entry++) {
        uint64_t coordinates[MAX_ORDER];
        tensor_cursor_next(&cursor, coordinates);
        unsigned __int128 place = 0;
        for (int mode = 0; mode < from->order; mode++) place = place * from->sizes[mode] + coordinates[mode];
        for (int mode = to->order; mode--;) {
            unsigned __int128 rest = place / to->sizes[mode];
            entry_list_set_coordinate(&work->list, mode, entry, (uint64_t)(place - rest * to->sizes[mode]));
            place = rest;
        }
    }
}

Status tensor_reshape(Task *task, const Tensor *tensor, const Shape *shape, Tensor *result) {
    Reshaping work = {tensor, entry_list_start(shape, tensor_type(tensor))};
    Offset entries = tensor_entries(tensor);
    Status status = entry_list_set_capacity(task, &work.list, entries);
    if (status == STATUS_OK) status = parallel_for(task, entries, LIGHT_GRAIN, reshape_entries, &work);
    if (status == STATUS_OK)
        status = parallel_copy(task, work.list.values, tensor_values(tensor), entries * value_size(work.list.type));
    work.list.count = entries;
    if (status == STATUS_OK) return assemble_tensor(task, &work.list, &(AssembleOptions){0}, result);
    entry_list_free(&work.list);
    return status;
}

/* ---- Single entries ---- */

void matrix_look_up(const Matrix *matrix, const uint64_t *rows, const uint64_t *columns, size_t count, void *values) {
    size_t size = value_size(matrix->type);
    memset(values, 0, count * size);
    Offset entry = 0, end = 0;
    for (size_t at = 0; at < count; at++) {
        if (at == 0 || rows[at] != rows[at - 1] || columns[at] < columns[at - 1]) {
            Index row = axis_find(&matrix->rows, rows[at]);
            entry = row == NO_INDEX ? 0 : matrix->row_start[row];
            end = row == NO_INDEX ? 0 : matrix->row_start[row + 1];
        }
        Index column = axis_find(&matrix->columns, columns[at]);
        if (column == NO_INDEX) continue;
        entry = search_indices(matrix->indices, entry, end, column);
        if (entry < end && matrix->indices[entry] == column) value_copy(size, values, at, matrix->values, entry);
    }
}
