/* The dense method: sums go into an array over the row's columns, and flags give those columns back in order. */
#include "core/sparse/product/multiplier.h"

typedef struct DenseRow {
    DenseTarget target;
    Marking marking;
    Index row;
    bool has_long_terms;
} DenseRow;

static Status scatter_in_batches(Multiplier *multiplier, const Terms *terms, const DenseRow *dense) {
    ProductBatch *batch = &multiplier->batch;
    const DenseTarget target = dense->target;
    for (TermCursor cursor = {0}; cursor.term < terms->count;) {
        size_t count;
        TRY(next_products(multiplier, terms, dense->row, &cursor, batch->columns, batch->results, &count));
        IN_GROUPS(0, count, mark_listed, batch->columns, dense->marking, target);
        TRY(fold_scattered(&multiplier->add, target.sums, batch->columns, batch->results, count));
    }
    return STATUS_OK;
}

static ALWAYS_INLINE Status scatter_terms(Multiplier *multiplier, const Terms *terms, void *context) {
    const DenseRow *dense = context;
    if (dense->has_long_terms) return scatter_long_terms(multiplier, terms, dense->marking, &dense->target);
    if (!multiplier->inlined) return scatter_in_batches(multiplier, terms, dense);
    multiplier->inlined->scatter[dense->marking](terms, &multiplier->plan->right, &dense->target);
    return STATUS_OK;
}

static ALWAYS_INLINE void take_sums(size_t width, size_t first, void *sums, const Index *listed, Element identity,
                                    void *values, size_t size) {
    size_t columns[GROUP_WIDTH];
    load_group(width, listed + first, columns);
    FOR_LANES(width, value_copy(size, values, first + lane, sums, columns[lane]))
    FOR_LANES(width, value_copy(size, sums, columns[lane], &identity, 0))
}

static Status multiply_window(Multiplier *multiplier, const RowShape *shape, Marking marking, Rows *rows) {
    DenseRow row = {.marking = marking, .row = shape->row};
    row.has_long_terms = !multiplier->inlined && has_long_terms(multiplier, shape);
    TRY(accumulator_cover(multiplier, &multiplier->dense, shape, 1, &row.target));
    TRY(rows_reserve(multiplier->budget, rows, MINIMUM(shape->products, shape->high - shape->low)));
    TRY(visit_terms(multiplier, shape, scatter_terms, &row));
    Index *columns = rows_next_indices(rows);
    size_t count = accumulator_list(multiplier, &multiplier->dense, shape, marking, true, columns);
    void *sums = row.target.sums, *values = rows_next_values(rows);
    Element identity = multiplier->add.monoid->identity;
    WITH_VALUE_SIZE(rows->type, IN_GROUPS(0, count, take_sums, sums, columns, identity, values, size))
    rows->entries += count;
    return STATUS_OK;
}

/* A row too wide for one accumulator goes a window of columns at a time. Each window searches every term, so there are
 * no more of them than a term has products. */
Status multiply_dense(Multiplier *multiplier, const RowShape *shape, Rows *rows) {
    const Plan *plan = multiplier->plan;
    uint64_t width = shape->high - shape->low;
    if (LIKELY(width <= plan->dense_limit)) return multiply_window(multiplier, shape, marking_for(shape), rows);
    uint64_t count =
        MINIMUM(width / plan->tuning.dense_width, shape->products / matrix_row_length(&plan->left, shape->row) / 8);
    count = MAXIMUM(count, width / plan->dense_limit) + 1;
    for (uint64_t window = 0; window < count; window++) {
        RowShape part = {shape->row, shape->low + width * window / count, shape->low + width * (window + 1) / count,
                         true, shape->products};
        TRY(multiply_window(multiplier, &part, marking_for(shape), rows));
    }
    return STATUS_OK;
}
