/* A counting sort by column. Each part of the entries has counters of its own, so parts need no locks and rows stay in
 * order. */
#include "core/sparse/matrix.h"
#include "core/sparse/parallel.h"

typedef struct Transposition {
    Budget *budget;
    const Matrix *source;
    Matrix *target;
    size_t part_count;
    Index *cursors; /* for each part and column: a count, then a position within the target's row */
} Transposition;

/* Stores land all over the target; this many entries ahead hides a miss to memory. */
enum { PREFETCH_DISTANCE = 16 };

static Offset part_start(const Transposition *work, size_t part) {
    return matrix_entries(work->source) * part / work->part_count;
}

static void count_part(void *context, size_t part, UNUSED size_t next_part, UNUSED int worker) {
    const Transposition *work = context;
    Index *counts = work->cursors + part * work->source->columns.count;
    const Index *indices = work->source->indices;
    for (Offset entry = part_start(work, part), end = part_start(work, part + 1); entry < end; entry++) {
        if (UNLIKELY(entry % LIGHT_GRAIN == 0) && budget_check(work->budget) != STATUS_OK) return;
        counts[indices[entry]]++;
    }
}

static void place_rows(const Transposition *work) {
    size_t width = work->source->columns.count;
    Offset total = 0;
    for (size_t column = 0; column < width; column++) {
        Index length = 0;
        for (size_t part = 0; part < work->part_count; part++) {
            Index count = work->cursors[part * width + column];
            work->cursors[part * width + column] = length;
            length += count;
        }
        work->target->row_start[column + 1] = total += length;
    }
}

static ALWAYS_INLINE void move_part_sized(const Transposition *work, size_t part, size_t size) {
    const Matrix source = *work->source, target = *work->target;
    Index *cursors = work->cursors + part * source.columns.count;
    Offset entry = part_start(work, part), end = part_start(work, part + 1);
    for (Index row = matrix_row_of(&source, entry); entry < end; entry++) {
        if (UNLIKELY(entry % LIGHT_GRAIN == 0) && budget_check(work->budget) != STATUS_OK) return;
        while (entry >= source.row_start[row + 1]) row++;
        Index ahead = source.indices[MINIMUM(entry + PREFETCH_DISTANCE, end - 1)], column = source.indices[entry];
        Offset expected = target.row_start[ahead] + cursors[ahead];
        __builtin_prefetch(target.indices + expected, 1);
        __builtin_prefetch((char *)target.values + expected * size, 1);
        Offset place = target.row_start[column] + cursors[column]++;
        target.indices[place] = row;
        value_copy(size, target.values, place, source.values, entry);
    }
}

static void move_part(void *context, size_t part, UNUSED size_t next_part, UNUSED int worker) {
    const Transposition *work = context;
    size_t size = value_size(work->source->type);
    if (size == sizeof(double))
        move_part_sized(work, part, sizeof(double));
    else
        move_part_sized(work, part, size);
}

static Status sort_by_column(Task *task, const Matrix *source, Matrix *target) {
    Offset entries = matrix_entries(source);
    /* The counters stay smaller than the indices, and a part is worth waking a thread for. */
    size_t affordable = MAXIMUM(entries / MAXIMUM(source->columns.count, LIGHT_GRAIN), 1);
    Transposition work = {&task->budget, source, target, MINIMUM(affordable, (size_t)budget_threads(&task->budget))};
    work.cursors = memory_allocate_zeroed(&task->budget, work.part_count * source->columns.count, sizeof(Index));
    if (!work.cursors && work.part_count > 1) { /* a single part needs fewer counters */
        work.part_count = 1;
        work.cursors = memory_allocate_zeroed(&task->budget, source->columns.count, sizeof(Index));
    }
    if (!work.cursors) return task_fail_memory(task);
    Status status = parallel_for(task, work.part_count, 1, count_part, &work);
    if (status == STATUS_OK) status = task_check(task);
    if (status == STATUS_OK) place_rows(&work);
    if (status == STATUS_OK) status = parallel_for(task, work.part_count, 1, move_part, &work);
    if (status == STATUS_OK) status = task_check(task);
    memory_free(work.cursors);
    return status;
}

/* One row or one column: the values keep their order. */
static Status turn_vector(Task *task, const Matrix *source, Matrix *target) {
    Offset entries = matrix_entries(source);
    if (source->rows.count == 1) {
        memset(target->indices, 0, entries * sizeof(Index));
        if (entries == source->columns.count) { /* a full vector, whose steps need not wait for each other */
            for (Offset column = 1; column <= entries; column++) target->row_start[column] = column;
        } else {
            for (Offset entry = 0; entry < entries; entry++) target->row_start[source->indices[entry] + 1] = 1;
            for (Offset column = 1, total = 0; column <= source->columns.count; column++)
                target->row_start[column] = total += target->row_start[column];
        }
    } else {
        for (Index row = 0; source->row_start[row] < entries; row++) target->indices[source->row_start[row]] = row;
        target->row_start[1] = entries;
    }
    return parallel_copy(task, target->values, source->values, entries * value_size(source->type));
}

Status matrix_transpose(Task *task, const Matrix *matrix, Matrix *result) {
    Offset entries = matrix_entries(matrix);
    Matrix source = matrix_borrow(matrix), target = {0};
    if (axis_wants_compression(matrix->columns.count, entries)) TRY(matrix_compact_columns(task, matrix, &source));
    Status status = matrix_create(task, source.type, source.columns, source.rows, entries, &target);
    bool is_vector = source.rows.count == 1 || source.columns.count == 1;
    if (status == STATUS_OK) status = (is_vector ? turn_vector : sort_by_column)(task, &source, &target);
    matrix_free(&source);
    return matrix_deliver(status, &target, result);
}
