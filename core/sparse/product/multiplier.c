/* Hands the rows of a span to the methods that choice.c has chosen. */
#include "core/sparse/product/choice.h"

Status multiplier_start(Multiplier *multiplier, const Plan *plan) {
    const Product *product = plan->chain->product;
    multiplier->plan = plan;
    multiplier->budget = plan->budget;
    multiplier->use_avx2 = cpu_use_avx2(plan->budget);
    multiplier->inlined = specialised_loops(plan);
    multiplier->excludes_early = product_excludes_early(product);
    for (size_t index = 0; index < product_method_count; index++)
        if (product_methods[index].try_rows) multiplier->tried_methods |= plan->methods & 1U << index;
    if (!evaluator_start(&multiplier->multiply, plan->budget, &product->multiply)) return STATUS_OUT_OF_MEMORY;
    return folder_start(&multiplier->add, plan->budget, &product->add);
}

void multiplier_free(Multiplier *multiplier) {
    for (size_t index = 0; index < product_method_count; index++)
        if (product_methods[index].free_state) product_methods[index].free_state(multiplier);
    accumulator_free(&multiplier->dense);
    memory_free(multiplier->column_table);
    Scratch *arrays[] = {&multiplier->columns, &multiplier->values, &multiplier->slots, &multiplier->keys};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) scratch_free(arrays[index]);
    evaluator_free(&multiplier->multiply);
    folder_free(&multiplier->add);
}

const Method *multiplier_main_method(const Multiplier *multiplier) {
    size_t best = __builtin_ctz(multiplier->plan->methods);
    for (size_t index = best; index < product_method_count; index++)
        if (multiplier->uses[index].entries > multiplier->uses[best].entries) best = index;
    return &product_methods[best];
}

/* ---- Single rows ---- */

static void note_row_work(Multiplier *multiplier, const Method *method, uint64_t products, Offset entries) {
    enum { RECENT_PRODUCTS = 1 << 13 }; /* how far back the overlap of rows is remembered */
    if (multiplier->recent_products > RECENT_PRODUCTS) {
        multiplier->recent_products /= 2;
        multiplier->recent_entries /= 2;
    }
    multiplier->recent_products += products;
    multiplier->recent_entries += entries;
    multiplier->uses[method - product_methods].entries += entries;
}

static Status finish_run(Multiplier *multiplier, Rows *rows) {
    if (multiplier->run.row_count == 0) return STATUS_OK;
    uint64_t products = multiplier->run.products;
    Offset before = rows->entries;
    TRY(multiply_sorted_run(multiplier, rows));
    note_row_work(multiplier, multiplier->run.method, products, rows->entries - before);
    return STATUS_OK;
}

static ALWAYS_INLINE Status multiply_alone(Multiplier *multiplier, const Method *method, const RowShape *shape,
                                           Rows *rows) {
    Offset before = rows->entries;
    TRY(method->multiply_row(multiplier, shape, rows));
    rows_end_row(rows);
    note_row_work(multiplier, method, shape->products, rows->entries - before);
    return STATUS_OK;
}

/* Adds the rows that follow the run's last while they are counted already and too short to need a choice; returns the
 * row after them. With mostly empty rows, this loop is the whole product. */
static Index extend_run(Multiplier *multiplier, Index end_row) {
    SortRun *run = &multiplier->run;
    const ProductCounts *counts = &multiplier->counts;
    Index row = run->first_row + run->row_count,
          end = MINIMUM(MINIMUM(counts->end_row, multiplier->next_try), MINIMUM(end_row, run->first_row + RUN_ROWS));
    const uint64_t *first = counts->products_before + (row - counts->first_row), *before = first;
    for (Index *length = run->lengths + run->row_count; row < end && before[1] - before[0] <= ALWAYS_SORTED;
         row++, before++)
        *length++ = (Index)(before[1] - before[0]);
    run->row_count = row - run->first_row;
    run->products += *before - *first;
    return row;
}

static bool joins_run(const Multiplier *multiplier, const RowShape *shape) {
    /* Scaling one term takes no ranks, which outweighs a batch of its own once it is a few vectors long. */
    uint64_t most_products = matrix_row_length(&multiplier->plan->left, shape->row) == 1 ? 4 * LONG_TERM : RUN_PRODUCTS;
    return shape->products <= most_products && !shape->is_clipped && !multiplier->excludes_early &&
           !(operator_traits(multiplier->multiply.op) & OPERATOR_READS_ROW);
}

/* Computes one or more rows from `row` on, or adds them to the run, and moves `row` past them. */
static ALWAYS_INLINE Status take_rows(Multiplier *multiplier, Span span, Index *row, Rows *rows) {
    SortRun *run = &multiplier->run;
    RowShape shape = shape_of(multiplier, span, (*row)++);
    const Method *method = method_for_row(multiplier, &shape);
    if (method->multiply_row != multiply_sorted || !joins_run(multiplier, &shape)) {
        TRY(finish_run(multiplier, rows));
        return multiply_alone(multiplier, method, &shape, rows);
    }
    if (run->row_count == 0) run->first_row = shape.row;
    run->method = method;
    run->lengths[run->row_count++] = (Index)shape.products;
    run->products += shape.products;
    *row = extend_run(multiplier, span.end_row);
    return run->row_count == RUN_ROWS || run->products >= RUN_PRODUCTS ? finish_run(multiplier, rows) : STATUS_OK;
}

/* ---- Methods that take only the rows that suit them ---- */

static ALWAYS_INLINE Status try_method(Multiplier *multiplier, size_t index, Span span, Index row, Rows *rows) {
    enum { LONGEST_PAUSE = 1024 };
    const Method *method = &product_methods[index];
    MethodUse *use = &multiplier->uses[index];
    const Index count = rows->count;
    const Offset entries = rows->entries;
    Status status = method->try_rows(multiplier, row, span.end_row, rows);
    if (UNLIKELY(status == STATUS_INVALID)) {
        /* The fault may lie in padding, or not be the first. Single rows will meet the true ones, in order. */
        multiplier->multiply.fault = multiplier->add.evaluator.fault = NULL;
        use->next_try = NO_INDEX;
        rows->count = count;
        rows->entries = entries;
        return STATUS_OK;
    }
    TRY(status);
    use->entries += rows->entries - entries;
    if (rows->count - count >= method->least_rows) {
        use->pause = 0;
        return STATUS_OK;
    }
    if (method->learn && rows->count == count) {
        RowShape shape = shape_of(multiplier, span, row);
        TRY(multiply_alone(multiplier, method_for_row(multiplier, &shape), &shape, rows));
        if (method->learn(multiplier, &shape, rows_indices(rows) + entries, rows->entries - entries)) return STATUS_OK;
    }
    use->pause = MINIMUM(2 * use->pause + 1, LONGEST_PAUSE);
    use->next_try = row + use->pause;
    return STATUS_OK;
}

/* Offers the rows from `row` on to each method whose turn has come, until one takes some, and moves `row` past them. */
static ALWAYS_INLINE Status try_methods(Multiplier *multiplier, Span span, Index *row, Rows *rows) {
    const Index first = *row;
    Index earliest = NO_INDEX;
    for (unsigned bits = multiplier->tried_methods; bits; bits &= bits - 1) {
        const size_t index = __builtin_ctz(bits);
        const MethodUse *use = &multiplier->uses[index];
        if (first >= use->next_try && *row == first && span.end_row - first >= product_methods[index].least_rows) {
            TRY(finish_run(multiplier, rows));
            TRY(try_method(multiplier, index, span, first, rows));
            *row = span.first_row + rows->count;
        }
        earliest = MINIMUM(earliest, use->next_try);
    }
    multiplier->next_try = earliest;
    return STATUS_OK;
}

/* ---- Spans ---- */

static Status multiply_rows(Multiplier *multiplier, Span span, Rows *rows) {
    const Plan *plan = multiplier->plan;
    for (unsigned bits = plan->methods; bits; bits &= bits - 1) {
        const size_t index = __builtin_ctz(bits);
        const Method *method = &product_methods[index];
        if (!method->multiply_span || (method->takes_span && !method->takes_span(plan, span))) continue;
        TRY(method->multiply_span(multiplier, span, rows));
        multiplier->uses[index].entries += rows->entries;
        return STATUS_OK;
    }
    for (Index row = span.first_row; row < span.end_row;) {
        const Index first = row;
        if (row >= multiplier->next_try && span.piece_count == 1) TRY(try_methods(multiplier, span, &row, rows));
        if (row == first) TRY(take_rows(multiplier, span, &row, rows));
    }
    return finish_run(multiplier, rows);
}

/* Applies a complemented mask to finished rows. */
static ALWAYS_INLINE void remove_masked(const Matrix *mask, Index first_row, Rows *rows, size_t size) {
    Offset *starts = rows_starts(rows), kept = 0, entry = 0;
    Index *indices = rows_indices(rows);
    void *values = rows->values.data;
    for (Index row = 0; row < rows->count; row++) {
        const Index *masked = mask->indices + mask->row_start[first_row + row],
                    *masked_end = masked + matrix_row_length(mask, first_row + row);
        Offset end = starts[row + 1];
        bool searches = (size_t)(masked_end - masked) / 4 > end - entry;
        for (; entry < end; entry++) {
            Index column = indices[entry];
            if (searches) masked = indices_search(masked, masked_end, column);
            while (masked < masked_end && *masked < column) masked++;
            value_move(size, values, kept, entry);
            indices[kept] = column;
            kept += masked == masked_end || *masked != column;
        }
        starts[row + 1] = kept;
    }
    rows->entries = kept;
}

Status multiply_span(Multiplier *multiplier, Span span, Rows *rows) {
    const Plan *plan = multiplier->plan;
    const Product *product = plan->chain->product;
    TRY(rows_begin(plan->budget, rows, product->multiply.result_type, span.end_row - span.first_row));
    TRY(multiply_rows(multiplier, span, rows));
    if (product->mask.matrix && product->mask_complement)
        WITH_VALUE_SIZE(rows->type, remove_masked(&plan->mask, span.first_row, rows, size))
    values_canonicalize(plan->budget, rows->type, rows->values.data, rows->entries);
    return STATUS_OK;
}
