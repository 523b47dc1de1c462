/* Matrix times vector. With one column there is nothing to sort or scatter: each row is a fold of its products. */
#include "core/sparse/product/multiplier.h"

static ALWAYS_INLINE void gather_full(const Terms *terms, const void *values, void *scaled, size_t size) {
    const Index *middles = terms->middles;
    for (size_t term = 0, count = terms->count; term < count; term++)
        value_copy(size, scaled, term, values, middles[term]);
}

static ALWAYS_INLINE void find_present(size_t width, size_t first, const Index *middles, const Offset *bounds,
                                       Index *found, Index *before, size_t *count) {
    size_t lengths[GROUP_WIDTH];
    FOR_LANES(width, lengths[lane] = bounds[middles[first + lane] + 1] - bounds[middles[first + lane]])
    LOADS_COME_FIRST();
    FOR_LANES(width, before[first + lane] = (Index)*count; found[*count] = (Index)(first + lane);
              *count += lengths[lane])
}

static ALWAYS_INLINE void gather_found(Terms terms, const Index *found, size_t count, const void *values, void *factors,
                                       void *scaled, size_t size) {
    for (size_t at = 0; at < count; at++) {
        value_copy(size, factors, at, terms.factors, found[at]);
        value_copy(size, scaled, at, values, terms.bounds[terms.middles[found[at]]]);
    }
}

/* Lists the operands of the span's products, and in `starts` where each row's begin. */
static Status pair_up(Multiplier *multiplier, Span span, Offset *starts, Batch *batch) {
    const Plan *plan = multiplier->plan;
    const Matrix *right = &plan->right;
    Terms terms = terms_of_rows(plan, span.first_row, span.end_row);
    const Offset *row_start = plan->left.row_start + span.first_row;
    Index row_count = span.end_row - span.first_row;
    TRY(scratch_reserve(plan->budget, &multiplier->keys, 2 * terms.count, value_size(right->type)));
    void *scaled = multiplier->keys.data, *factors = values_at(right->type, scaled, terms.count);
    if (matrix_entries(right) == right->rows.count) {
        WITH_VALUE_SIZE(right->type, gather_full(&terms, right->values, scaled, size))
        for (Index row = 0; row <= row_count; row++) starts[row] = row_start[row] - row_start[0];
        *batch = (Batch){terms.count, terms.factors, scaled};
        return STATUS_OK;
    }
    TRY(scratch_reserve(plan->budget, &multiplier->slots, 2 * terms.count, sizeof(Index)));
    Index *found = multiplier->slots.data, *before = found + terms.count + 1;
    size_t count = 0;
    IN_GROUPS(0, terms.count, find_present, terms.middles, terms.bounds, found, before, &count);
    before[terms.count] = (Index)count;
    for (Index row = 0; row <= row_count; row++) starts[row] = before[row_start[row] - row_start[0]];
    WITH_VALUE_SIZE(right->type, gather_found(terms, found, count, right->values, factors, scaled, size))
    *batch = (Batch){count, factors, scaled};
    return STATUS_OK;
}

static ALWAYS_INLINE void drop_empty_rows(Rows *rows, size_t size) {
    Offset *starts = rows_starts(rows), kept = 0, previous = 0;
    void *values = rows->values.data;
    for (Index row = 0, count = rows->count; row < count; row++) {
        value_move(size, values, kept, row);
        kept += starts[row + 1] > previous;
        previous = starts[row + 1];
        starts[row + 1] = kept;
    }
    rows->entries = kept;
}

static Status fold_in_batches(Multiplier *multiplier, Span span, Rows *rows) {
    Scratch *products = &multiplier->values;
    Batch batch;
    TRY(pair_up(multiplier, span, rows_starts(rows), &batch));
    TRY(scratch_reserve(multiplier->budget, products, batch.count, value_size(rows->type)));
    batch.result = products->data;
    if (!evaluator_run(&multiplier->multiply, &batch)) return STATUS_INVALID;
    return fold_runs(&multiplier->add, rows_starts(rows), rows->count, products->data, rows->values.data);
}

Status multiply_by_column(Multiplier *multiplier, Span span, Rows *rows) {
    const Plan *plan = multiplier->plan;
    rows->count = span.end_row - span.first_row;
    TRY(rows_reserve(multiplier->budget, rows, rows->count));
    if (multiplier->inlined && matrix_entries(&plan->right) == plan->right.rows.count) {
        const Offset *row_start = plan->left.row_start + span.first_row;
        for (Index row = 0; row <= rows->count; row++) rows_starts(rows)[row] = row_start[row] - row_start[0];
        multiplier->inlined->column(plan, span, multiplier->add.monoid->identity, rows->values.data);
    } else {
        TRY(fold_in_batches(multiplier, span, rows));
    }
    if (has_empty_row(rows_starts(rows), rows->count))
        WITH_VALUE_SIZE(rows->type, drop_empty_rows(rows, size))
    else
        for (rows->entries = 0; rows->entries < rows->count; rows->entries++)
            rows_starts(rows)[rows->entries + 1] = rows->entries + 1;
    memset(rows->indices.data, 0, rows->entries * sizeof(Index));
    return STATUS_OK;
}
