/* A matrix is grouped by row with a counting sort, and then only the rows that need it are sorted. Both steps are
 * stable, so duplicates meet in the order listed. A list that is already in order is taken over without a copy. */
#include "core/sparse/assemble.h"

#include "core/sparse/duplicates.h"
#include "core/sparse/parallel.h"
#include "core/sparse/sorting/keyed.h"

/* ---- Sorting within rows ---- */

typedef struct RowSort {
    Budget *budget;
    Matrix *matrix;
    atomic_bool has_duplicates, lacks_memory;
} RowSort;

typedef int32_t Lanes __attribute__((vector_size(16)));
enum { LANE_COUNT = sizeof(Lanes) / sizeof(int32_t), SHORT_ROW = 64 };

/* Each entry's place is the number that precede it. For a short row, counting them beats mispredicted branches. */
static void rank_short_row(const Index *indices, Offset begin, size_t length, Keyed *sorted) {
    Lanes columns[SHORT_ROW / LANE_COUNT + 1];
    columns[length / LANE_COUNT] = (Lanes){0} + INT32_MAX;
    memcpy(columns, indices, length * sizeof *indices);
    int32_t ranks[SHORT_ROW];
    for (size_t entry = 0; entry < length; entry++) {
        Lanes smaller = {0};
        for (size_t group = 0; group * LANE_COUNT < length; group++)
            smaller -= columns[group] < (int32_t)indices[entry];
        ranks[entry] = smaller[0] + smaller[1] + smaller[2] + smaller[3];
    }
    /* Duplicates share a rank, and take the free places from there on. */
    uint64_t free_places = UINT64_MAX;
    for (size_t entry = 0; entry < length; entry++) {
        ranks[entry] += __builtin_ctzll(free_places >> ranks[entry]);
        free_places ^= (uint64_t)1 << ranks[entry];
    }
    for (size_t entry = 0; entry < length; entry++) sorted[ranks[entry]] = (Keyed){indices[entry], begin + entry};
}

/* `scratch` holds twice the row's length. */
static void sort_row(RowSort *sort, Offset begin, size_t length, Keyed *scratch) {
    Matrix *matrix = sort->matrix;
    Index *indices = matrix->indices + begin;
    const Keyed *sorted = scratch;
    if (length <= SHORT_ROW) {
        rank_short_row(indices, begin, length, scratch);
    } else {
        for (size_t entry = 0; entry < length; entry++) scratch[entry] = (Keyed){indices[entry], begin + entry};
        sorted = keyed_sort(sort->budget, scratch, scratch + length, length);
        if (!sorted) return;
    }
    _Static_assert(sizeof(Keyed) >= sizeof(Element), "the idle half of the scratch holds the row's values");
    void *values = sorted == scratch ? scratch + length : scratch;
    size_t size = value_size(matrix->type);
    bool has_duplicates = false;
    for (size_t entry = 0; entry < length; entry++) {
        indices[entry] = (Index)sorted[entry].key;
        has_duplicates |= entry > 0 && indices[entry] == indices[entry - 1];
        value_copy(size, values, entry, matrix->values, sorted[entry].entry);
    }
    memcpy(values_at(matrix->type, matrix->values, begin), values, length * size);
    if (has_duplicates) sort->has_duplicates = true;
}

static bool is_ascending(const Index *indices, size_t length) {
    bool ascends = true;
    for (size_t entry = 1; entry < length; entry++) ascends &= indices[entry - 1] < indices[entry];
    return ascends;
}

/* The rows that start within a range of entries. */
static void sort_rows_in_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    RowSort *sort = context;
    const Matrix *matrix = sort->matrix;
    Keyed *scratch = NULL;
    size_t capacity = 0;
    Index row = matrix_row_of(matrix, begin);
    for (row += matrix->row_start[row] < begin; matrix->row_start[row] < end; row++) {
        size_t length = matrix_row_length(matrix, row);
        if (is_ascending(matrix->indices + matrix->row_start[row], length)) continue;
        if (length > capacity) {
            memory_free(scratch);
            capacity = length + MINIMUM(length, LIGHT_GRAIN);
            scratch = memory_allocate(sort->budget, 2 * capacity, sizeof *scratch);
            if (!scratch) {
                sort->lacks_memory = true;
                return;
            }
        }
        sort_row(sort, matrix->row_start[row], length, scratch);
    }
    memory_free(scratch);
}

static Status sort_rows(Task *task, Tensor *tensor, const AssembleOptions *options) {
    Matrix *matrix = &tensor->matrix;
    RowSort sort = {&task->budget, matrix};
    TRY(parallel_for(task, matrix_entries(matrix), LIGHT_GRAIN, sort_rows_in_range, &sort));
    TRY(task_check(task));
    if (sort.lacks_memory) return task_fail_memory(task);
    if (!sort.has_duplicates) return STATUS_OK;
    TRY(matrix_own(task, matrix));
    return merge_duplicates(task, tensor, options);
}

static Status deliver(Status status, Tensor *tensor, Tensor *result) {
    if (status == STATUS_OK)
        *result = *tensor;
    else
        tensor_free(tensor);
    return status;
}

Status assemble_rows(Task *task, Matrix *unsorted, const AssembleOptions *options, Tensor *result) {
    Tensor tensor = tensor_from_matrix(*unsorted);
    *unsorted = (Matrix){0};
    return deliver(sort_rows(task, &tensor, options), &tensor, result);
}

/* ---- Sorting whole lists, by one mode at a time ---- */

typedef struct ListSort {
    Task *task;
    EntryList *list;
    Keyed *block;  /* twice the list's length */
    Keyed *sorted; /* one half of the block */
    int mode;
    void *target;
} ListSort;

static void number_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ListSort *sort = context;
    for (Offset entry = begin; entry < end; entry++) sort->sorted[entry].entry = entry;
}

static void load_keys(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ListSort *sort = context;
    for (Keyed *item = sort->sorted + begin; item < sort->sorted + end; item++)
        item->key = entry_list_coordinate(sort->list, sort->mode, item->entry);
}

/* Orders the entries by the modes from `first_mode` to `last_mode`. The caller frees sort->block. */
static Status sort_by_modes(ListSort *sort, int first_mode, int last_mode) {
    Task *task = sort->task;
    Offset count = sort->list->count;
    sort->sorted = sort->block = memory_allocate(&task->budget, 2 * count, sizeof(Keyed));
    if (!sort->block) return task_fail_memory(task);
    TRY(parallel_for(task, count, LIGHT_GRAIN, number_range, sort));
    for (sort->mode = last_mode; sort->mode >= first_mode; sort->mode--) {
        TRY(parallel_for(task, count, LIGHT_GRAIN, load_keys, sort));
        Keyed *spare = sort->sorted == sort->block ? sort->block + count : sort->block;
        sort->sorted = keyed_sort(&task->budget, sort->sorted, spare, count);
        if (!sort->sorted) return task_check(task);
    }
    return STATUS_OK;
}

static void gather_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ListSort *sort = context;
    size_t size;
    const void *source = *entry_list_array(sort->list, sort->mode, &size);
    for (Offset entry = begin; entry < end; entry++)
        value_copy(size, sort->target, entry, source, sort->sorted[entry].entry);
}

static Status gather_arrays(ListSort *sort) {
    for (sort->mode = 0; sort->mode <= sort->list->shape.order; sort->mode++) {
        size_t size;
        void **array = entry_list_array(sort->list, sort->mode, &size);
        sort->target = memory_allocate(&sort->task->budget, sort->list->count, size);
        if (!sort->target) return task_fail_memory(sort->task);
        Status status = parallel_for(sort->task, sort->list->count, LIGHT_GRAIN, gather_range, sort);
        memory_free(*array);
        *array = sort->target;
        TRY(status);
    }
    return STATUS_OK;
}

typedef struct OrderCheck {
    const EntryList *list;
    atomic_bool is_unsorted;
} OrderCheck;

static void check_list_order(void *context, size_t begin, size_t end, UNUSED int worker) {
    OrderCheck *check = context;
    const EntryList *list = check->list;
    for (Offset entry = MAXIMUM(begin, 1); entry < end && !check->is_unsorted; entry++)
        for (int mode = 0; mode < list->shape.order; mode++) {
            uint64_t before = entry_list_coordinate(list, mode, entry - 1);
            uint64_t after = entry_list_coordinate(list, mode, entry);
            if (before > after) check->is_unsorted = true;
            if (before != after) break;
        }
}

static Status assemble_list(Task *task, Tensor *tensor, const AssembleOptions *options) {
    EntryList *list = &tensor->list;
    OrderCheck check = {list};
    TRY(parallel_for(task, list->count, LIGHT_GRAIN, check_list_order, &check));
    if (check.is_unsorted) {
        ListSort sort = {task, list};
        Status status = sort_by_modes(&sort, 0, list->shape.order - 1);
        if (status == STATUS_OK) status = gather_arrays(&sort);
        memory_free(sort.block);
        TRY(status);
    }
    return merge_duplicates(task, tensor, options);
}

/* ---- From coordinates to positions on an axis ---- */

static Status compress_positions(ListSort *sort, int mode, Axis *axis, Index *positions) {
    Task *task = sort->task;
    Offset count = sort->list->count;
    TRY(sort_by_modes(sort, mode, mode));
    axis->coordinates = memory_allocate(&task->budget, count, sizeof *axis->coordinates);
    if (!axis->coordinates) return task_fail_memory(task);
    for (Offset index = 0; index < count; index++) {
        if (index % LIGHT_GRAIN == 0) TRY(task_check(task));
        Keyed item = sort->sorted[index];
        if (index == 0 || item.key != axis->coordinates[axis->count - 1]) {
            if (axis->count == MAX_AXIS_COUNT)
                return task_fail(task, STATUS_TOO_LARGE, NO_PLACE,
                                 "at most %u rows or columns of a matrix can hold entries", MAX_AXIS_COUNT);
            axis->coordinates[axis->count++] = item.key;
        }
        positions[item.entry] = axis->count - 1;
    }
    uint64_t *coordinates = memory_resize(&task->budget, axis->coordinates, axis->count, sizeof *coordinates);
    if (!coordinates) return task_fail_memory(task);
    axis->coordinates = coordinates;
    return STATUS_OK;
}

static void narrow_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ListSort *sort = context;
    const uint64_t *coordinates = sort->list->coordinates[sort->mode];
    for (Offset entry = begin; entry < end; entry++) ((Index *)sort->target)[entry] = (Index)coordinates[entry];
}

/* Takes one mode's coordinates out of the list. The caller frees *positions and the axis, even on failure. */
static Status take_positions(Task *task, EntryList *list, int mode, Axis *axis, Index **positions) {
    uint64_t extent = list->shape.sizes[mode];
    bool is_compressed = axis_wants_compression(extent, list->count);
    *axis = is_compressed ? (Axis){.extent = extent} : axis_plain(extent);
    Status status = STATUS_OK;
    if (is_compressed || list->is_wide) {
        *positions = memory_allocate(&task->budget, list->count, sizeof(Index));
        if (!*positions) return task_fail_memory(task);
        ListSort sort = {task, list, .mode = mode, .target = *positions};
        status = is_compressed ? compress_positions(&sort, mode, axis, *positions)
                               : parallel_for(task, list->count, LIGHT_GRAIN, narrow_range, &sort);
        memory_free(sort.block);
        memory_free(list->coordinates[mode]);
    } else {
        *positions = list->coordinates[mode];
    }
    list->coordinates[mode] = NULL;
    return status;
}

/* ---- Grouping by row ---- */

typedef struct RowGrouping {
    Budget *budget;
    Matrix *matrix; /* its indices and values are in the order listed */
    const Index *rows;
    Offset count;
    atomic_bool is_unsorted;

    size_t part_count; /* each part is a run of entries, with a cursor for every row */
    Offset *cursors;
    Index *indices;
    void *values;
} RowGrouping;

static void check_row_order(void *context, size_t begin, size_t end, UNUSED int worker) {
    RowGrouping *grouping = context;
    if (grouping->is_unsorted) return;
    bool falls = false;
    for (Offset entry = MAXIMUM(begin, 1); entry < end; entry++)
        falls |= grouping->rows[entry - 1] > grouping->rows[entry];
    if (falls) grouping->is_unsorted = true;
}

/* Covers one more than the entries: the last closes the remaining rows. */
static void mark_row_starts(void *context, size_t begin, size_t end, UNUSED int worker) {
    const RowGrouping *grouping = context;
    Index next_row = begin ? grouping->rows[begin - 1] + 1 : 0;
    for (Offset entry = begin; entry < end; entry++) {
        Index row = entry < grouping->count ? grouping->rows[entry] : grouping->matrix->rows.count;
        while (next_row <= row) grouping->matrix->row_start[next_row++] = entry;
    }
}

/* A batch's cache misses overlap. */
enum { SCATTER_BATCH = 128 };

/* Counts a part's entries by row or, once there is somewhere to put them, moves them. */
static void distribute_part(void *context, size_t part, UNUSED size_t part_end, UNUSED int worker) {
    const RowGrouping *grouping = context;
    const Matrix *matrix = grouping->matrix;
    const Index *rows = grouping->rows;
    Offset *cursors = grouping->cursors + part * matrix->rows.count;
    Offset begin = grouping->count * part / grouping->part_count;
    Offset end = grouping->count * (part + 1) / grouping->part_count;
    size_t size = value_size(matrix->type);
    for (size_t round = 0; begin < end; begin += SCATTER_BATCH, round++) {
        if (round % (LIGHT_GRAIN / SCATTER_BATCH) == 0 && budget_check(grouping->budget) != STATUS_OK) return;
        size_t count = MINIMUM(end - begin, SCATTER_BATCH);
        Offset targets[SCATTER_BATCH];
        for (size_t index = 0; index < count; index++) __builtin_prefetch(&cursors[rows[begin + index]], 1);
        for (size_t index = 0; index < count; index++) targets[index] = cursors[rows[begin + index]]++;
        if (!grouping->values) continue;
        for (size_t index = 0; index < count; index++) {
            __builtin_prefetch(grouping->indices + targets[index], 1);
            __builtin_prefetch((char *)grouping->values + targets[index] * size, 1);
        }
        for (size_t index = 0; index < count; index++) {
            grouping->indices[targets[index]] = matrix->indices[begin + index];
            value_copy(size, grouping->values, targets[index], matrix->values, begin + index);
        }
    }
}

static Status distribute(Task *task, RowGrouping *grouping) {
    TRY(parallel_for(task, grouping->part_count, 1, distribute_part, grouping));
    return task_check(task);
}

static Status counting_sort(Task *task, RowGrouping *grouping) {
    Matrix *matrix = grouping->matrix;
    Index row_count = matrix->rows.count;
    /* No more parts than keep the cursors smaller than the entries. */
    Offset worthwhile = grouping->count / MAXIMUM(row_count, LIGHT_GRAIN);
    grouping->part_count = MAXIMUM(1, MINIMUM(worthwhile, (Offset)budget_threads(&task->budget)));
    grouping->cursors = memory_allocate_zeroed(&task->budget, grouping->part_count * row_count, sizeof(Offset));
    if (!grouping->cursors) return task_fail_memory(task);
    TRY(distribute(task, grouping));

    Offset total = 0;
    for (Index row = 0; row < row_count; row++) {
        if (row % LIGHT_GRAIN == 0) TRY(task_check(task));
        matrix->row_start[row] = total;
        for (size_t part = 0; part < grouping->part_count; part++) {
            Offset *cursor = &grouping->cursors[part * row_count + row], length = *cursor;
            *cursor = total;
            total += length;
        }
    }
    matrix->row_start[row_count] = total;

    grouping->indices = memory_allocate(&task->budget, total, sizeof(Index));
    if (grouping->indices) grouping->values = memory_allocate(&task->budget, total, value_size(matrix->type));
    if (!grouping->values) return task_fail_memory(task);
    TRY(distribute(task, grouping));
    Matrix listed = *matrix;
    matrix->indices = grouping->indices;
    matrix->values = grouping->values;
    grouping->indices = listed.indices;
    grouping->values = listed.values;
    return STATUS_OK;
}

/* `rows` is NULL for a vector. */
static Status group_by_row(Task *task, Matrix *matrix, const Index *rows, Offset count) {
    matrix->row_start = memory_allocate(&task->budget, (size_t)matrix->rows.count + 1, sizeof(Offset));
    if (!matrix->row_start) return task_fail_memory(task);
    if (!rows) {
        matrix->row_start[0] = 0;
        matrix->row_start[1] = count;
        return STATUS_OK;
    }
    RowGrouping grouping = {&task->budget, matrix, rows, count};
    TRY(parallel_for(task, count, LIGHT_GRAIN, check_row_order, &grouping));
    if (!grouping.is_unsorted) return parallel_for(task, count + 1, LIGHT_GRAIN, mark_row_starts, &grouping);
    Status status = counting_sort(task, &grouping);
    memory_free(grouping.cursors);
    memory_free(grouping.indices);
    memory_free(grouping.values);
    return status;
}

static Status assemble_matrix(Task *task, Tensor *tensor, const AssembleOptions *options) {
    EntryList *list = &tensor->list;
    Matrix *matrix = &tensor->matrix;
    int order = list->shape.order;
    *matrix = (Matrix){.type = list->type, .rows = axis_plain(1), .values = list->values};
    list->values = NULL;
    Index *rows = NULL;
    Status status = take_positions(task, list, order - 1, &matrix->columns, &matrix->indices);
    if (status == STATUS_OK && order == 2) status = take_positions(task, list, 0, &matrix->rows, &rows);
    if (status == STATUS_OK) status = group_by_row(task, matrix, rows, list->count);
    memory_free(rows);
    return status == STATUS_OK ? sort_rows(task, tensor, options) : status;
}

Status assemble_tensor(Task *task, EntryList *list, const AssembleOptions *options, Tensor *result) {
    Tensor tensor = {.shape = list->shape, .list = *list};
    *list = (EntryList){0};
    Status status = entry_list_set_capacity(task, &tensor.list, tensor.list.count);
    if (status == STATUS_OK)
        status = tensor_has_matrix(&tensor) ? assemble_matrix(task, &tensor, options)
                                            : assemble_list(task, &tensor, options);
    if (tensor_has_matrix(&tensor)) entry_list_free(&tensor.list);
    return deliver(status, &tensor, result);
}
