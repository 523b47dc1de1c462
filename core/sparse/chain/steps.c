/* Apply and select, over a block of rows. */
#include "core/sparse/chain/worker.h"

/* An operator may be slow and a row enormous. */
enum { POLL_ENTRIES = 64 * BATCH_SIZE };

/* `row` holds entry `first` or comes before it, and is left at the row of the last. */
static void list_rows(const Axis *axis, Index first_row, const Offset *starts, Index *row, Offset first, size_t count,
                      uint64_t *coordinates) {
    for (size_t at = 0; at < count;) {
        while (starts[*row + 1] <= first + at) ++*row;
        uint64_t coordinate = axis_coordinate(axis, first_row + *row);
        for (size_t end = MINIMUM(count, starts[*row + 1] - first); at < end; at++) coordinates[at] = coordinate;
    }
}

static Status evaluate_entries(const Plan *plan, Evaluator *evaluator, Index first_row, const Rows *rows,
                               void *results) {
    unsigned traits = operator_traits(evaluator->op);
    uint64_t row_coordinates[BATCH_SIZE], column_coordinates[BATCH_SIZE];
    Index row = 0;
    for (Offset first = 0; first < rows->entries; first += BATCH_SIZE) {
        if (first && first % POLL_ENTRIES == 0) TRY(budget_check(plan->budget));
        size_t count = MINIMUM(rows->entries - first, BATCH_SIZE);
        if (traits & OPERATOR_READS_ROW)
            list_rows(plan->rows, first_row, rows_starts(rows), &row, first, count, row_coordinates);
        if (traits & OPERATOR_READS_COLUMN)
            for (size_t at = 0; at < count; at++)
                column_coordinates[at] = axis_coordinate(plan->columns, rows_indices(rows)[first + at]);
        Batch batch = {.count = count,
                       .left = values_at(rows->type, rows->values.data, first),
                       .rows = row_coordinates,
                       .columns = column_coordinates,
                       .result = values_at(evaluator->op->result_type, results, first)};
        if (!evaluator_run(evaluator, &batch)) return STATUS_INVALID;
    }
    return STATUS_OK;
}

Status step_apply(Worker *worker, Evaluator *evaluator, Index first_row, Rows *rows) {
    ValueType type = evaluator->op->result_type;
    if (type == rows->type) return evaluate_entries(worker->plan, evaluator, first_row, rows, rows->values.data);
    TRY(scratch_reserve(worker->plan->budget, &worker->spare, rows->entries, value_size(type)));
    TRY(evaluate_entries(worker->plan, evaluator, first_row, rows, worker->spare.data));
    Scratch results = worker->spare;
    worker->spare = rows->values;
    rows->values = results;
    rows->type = type;
    return STATUS_OK;
}

/* Moves the chosen entries to the front, and notes for each entry how many were kept before it. */
static ALWAYS_INLINE void keep_chosen(size_t width, size_t first, const int8_t *truths, Index *indices, void *values,
                                      Index *kept_before, size_t *kept, size_t size) {
    bool is_chosen[GROUP_WIDTH];
    FOR_LANES(width, is_chosen[lane] = truths[first + lane] != 0)
    LOADS_COME_FIRST();
    FOR_LANES(width, value_move(size, values, *kept, first + lane); indices[*kept] = indices[first + lane];
              kept_before[first + lane] = (Index)*kept; *kept += is_chosen[lane])
}

Status step_select(Worker *worker, Evaluator *evaluator, Index first_row, Rows *rows) {
    TRY(scratch_reserve(worker->plan->budget, &worker->flags, rows->entries, 1));
    TRY(evaluate_entries(worker->plan, evaluator, first_row, rows, worker->flags.data));
    const int8_t *truths = worker->flags.data;
    if (!memchr(truths, 0, rows->entries)) return STATUS_OK;
    TRY(scratch_reserve(worker->plan->budget, &worker->keys, rows->entries + 1, sizeof(Index)));
    Index *kept_before = worker->keys.data, *indices = rows_indices(rows);
    void *values = rows->values.data;
    size_t kept = 0;
    WITH_VALUE_SIZE(rows->type,
                    IN_GROUPS(0, rows->entries, keep_chosen, truths, indices, values, kept_before, &kept, size))
    kept_before[rows->entries] = (Index)kept;
    for (Index row = 1; row <= rows->count; row++) rows_starts(rows)[row] = kept_before[rows_starts(rows)[row]];
    rows->entries = kept;
    return STATUS_OK;
}
