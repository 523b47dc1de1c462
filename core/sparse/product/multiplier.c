/* Measures each row and picks its method. */
#include "core/sparse/product/multiplier.h"

#include "core/sparse/cpu.h"
#include "core/sparse/product/narrow.h"
#include "core/sparse/product/sorting_network.h"

Status multiplier_start(Multiplier *multiplier, const Plan *plan) {
    const Product *product = plan->chain->product;
    multiplier->plan = plan;
    multiplier->budget = plan->budget;
    multiplier->use_avx2 = cpu_use_avx2(plan->budget);
    multiplier->inlined = plan->tuning.generic ? NULL : specialised_loops(product);
    multiplier->only_counts = !plan->tuning.generic && product_only_counts(product);
    multiplier->excludes_early = product->mask.matrix && product->mask_complement &&
                                 (operator_may_fail(&product->multiply) || operator_may_fail(&product->add.combine));
    bool tries_narrow = multiplier->inlined && plan->tuning.method == ROW_METHOD_MEASURED;
    multiplier->narrow_pace.next_try = tries_narrow ? 0 : NO_INDEX;
    panels_start(multiplier);
    recipes_start(multiplier);
    if (!evaluator_start(&multiplier->multiply, plan->budget, &product->multiply)) return STATUS_OUT_OF_MEMORY;
    return folder_start(&multiplier->add, plan->budget, &product->add);
}

void multiplier_free(Multiplier *multiplier) {
    Panels *panels = &multiplier->panels;
    SortRun *run = &multiplier->run;
    accumulator_free(&multiplier->dense);
    accumulator_free(&panels->accumulator);
    recipes_free(&multiplier->recipes);
    Scratch *arrays[] = {&panels->terms, &panels->columns, &panels->cells, &run->columns,
                         &run->values,   &run->slots,      &run->keys,     &multiplier->column_table};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) scratch_free(arrays[index]);
    evaluator_free(&multiplier->multiply);
    folder_free(&multiplier->add);
}

enum {
    /* Two vectors are sorted in less time than a dense row takes to set up and scan. */
    ALWAYS_SORTED = 16,

    /* Sorting takes 32 bytes a product and a dense row 9 a column, so past this the sort is the smaller. */
    COLUMNS_PER_PRODUCT = 4,
    /* How many products back the overlap of recent rows is remembered. */
    RECENT_PRODUCTS = 1 << 13,
};

static void count_ahead(const Plan *plan, Index row, Index end_row, Counts *counts) {
    const Offset *row_start = plan->left.row_start;
    Index end = row + 1;
    for (Index step = COUNTED_ROWS / 2; step; step /= 2)
        if (end + step <= end_row && row_start[end + step] - row_start[row] <= COUNTED_TERMS) end += step;
    counts->first_row = row;
    counts->end_row = end;
    plan_count_rows(plan, row, end, counts->products_before);
}

static ALWAYS_INLINE uint64_t count_products(Multiplier *multiplier, Span span, Index row) {
    Counts *counts = &multiplier->counts;
    if (row >= counts->end_row || row < counts->first_row) count_ahead(multiplier->plan, row, span.end_row, counts);
    const uint64_t *before = counts->products_before + (row - counts->first_row);
    return before[1] - before[0];
}

/* Narrows the shape to the first and last column that its terms reach, which also starts loading them. */
static void measure_columns(const Plan *plan, RowShape *shape) {
    const Matrix *left = &plan->left, *right = &plan->right;
    Index low = NO_INDEX, last = 0;
    for (Offset entry = left->row_start[shape->row]; entry < left->row_start[shape->row + 1]; entry++) {
        Offset begin = right->row_start[left->indices[entry]], end = right->row_start[left->indices[entry] + 1];
        if (begin == end) continue;
        low = MINIMUM(low, right->indices[begin]);
        last = MAXIMUM(last, right->indices[end - 1]);
    }
    shape->low = low;
    shape->high = last + 1;
}

/* Whether products have lately been meeting in the same columns. A sort pays for each of them, a dense row mostly for
 * each entry. */
static bool rows_overlap(const Multiplier *multiplier) {
    return 2 * multiplier->recent_products > 3 * multiplier->recent_entries;
}

static void remember(Multiplier *multiplier, uint64_t products, Offset entries) {
    if (multiplier->recent_products > RECENT_PRODUCTS) {
        multiplier->recent_products /= 2;
        multiplier->recent_entries /= 2;
    }
    multiplier->recent_products += products;
    multiplier->recent_entries += entries;
}

static ALWAYS_INLINE RowMethod choose_method(const Multiplier *multiplier, RowShape *shape) {
    const Plan *plan = multiplier->plan;
    uint64_t products = shape->products, width = shape->high - shape->low;
    if (plan->tuning.method != ROW_METHOD_MEASURED && plan->tuning.method < ROW_METHOD_PANEL)
        return products && width <= plan->dense_limit ? plan->tuning.method : ROW_METHOD_SORT;
    if (products <= ALWAYS_SORTED || (row_comes_sorted(plan, shape->row) && products <= plan->tuning.split_cost))
        return ROW_METHOD_SORT;
    bool is_narrow = width <= FLAGS_PER_PRODUCT * products && width <= plan->tuning.dense_width;
    if (!is_narrow && products <= NETWORK_SIZE && multiplier->use_avx2 && !rows_overlap(multiplier))
        return ROW_METHOD_SORT;
    if (!is_narrow && !shape->is_clipped) measure_columns(plan, shape);
    width = shape->high - shape->low;
    if (width > plan->tuning.dense_width && width > COLUMNS_PER_PRODUCT * products &&
        !(width <= plan->dense_limit && rows_overlap(multiplier)))
        return ROW_METHOD_SORT;
    return width <= FLAGS_PER_PRODUCT * products ? ROW_METHOD_DENSE : ROW_METHOD_SUMMARY;
}

static Status finish_run(Multiplier *multiplier, Rows *rows) {
    if (multiplier->run.row_count == 0) return STATUS_OK;
    uint64_t products = multiplier->run.products;
    Offset before = rows->entries;
    TRY(multiply_sorted_run(multiplier, rows));
    remember(multiplier, products, rows->entries - before);
    return STATUS_OK;
}

/* A row too wide for one accumulator goes a window of columns at a time. Each window searches every term, so there are
 * no more of them than a term has products. */
static Status multiply_in_windows(Multiplier *multiplier, const RowShape *shape, Marking marking, Rows *rows) {
    const Plan *plan = multiplier->plan;
    uint64_t width = shape->high - shape->low;
    uint64_t count =
        MINIMUM(width / plan->tuning.dense_width, shape->products / matrix_row_length(&plan->left, shape->row) / 8);
    count = MAXIMUM(count, width / plan->dense_limit) + 1;
    for (uint64_t window = 0; window < count; window++) {
        RowShape part = {shape->row, shape->low + width * window / count, shape->low + width * (window + 1) / count,
                         true, shape->products};
        TRY(multiply_dense(multiplier, &part, marking, rows));
    }
    return STATUS_OK;
}

static Status multiply_alone(Multiplier *multiplier, const RowShape *shape, RowMethod method, Rows *rows) {
    Offset before = rows->entries;
    Marking marking = method == ROW_METHOD_SUMMARY ? MARK_SUMMARY : MARK_FLAGS;
    if (method == ROW_METHOD_SORT)
        TRY(multiply_sorted_row(multiplier, shape, rows));
    else if (shape->high - shape->low > multiplier->plan->dense_limit)
        TRY(multiply_in_windows(multiplier, shape, marking, rows));
    else
        TRY(multiply_dense(multiplier, shape, marking, rows));
    rows_end_row(rows);
    remember(multiplier, shape->products, rows->entries - before);
    return STATUS_OK;
}

static ALWAYS_INLINE RowShape shape_of(Multiplier *multiplier, Span span, Index row) {
    uint64_t columns = multiplier->plan->columns->count, products = count_products(multiplier, span, row);
    if (LIKELY(span.piece_count == 1)) return (RowShape){row, 0, (Index)columns, false, products};
    return (RowShape){row, columns * span.piece / span.piece_count, columns * (span.piece + 1) / span.piece_count, true,
                      products};
}

/* Adds the rows that follow the run's last while they are counted already and too short to need a choice; returns the
 * row after them. With mostly empty rows, this loop is the whole product. */
static Index extend_run(Multiplier *multiplier, Index end_row) {
    SortRun *run = &multiplier->run;
    const Counts *counts = &multiplier->counts;
    Index row = run->first_row + run->row_count,
          end = MINIMUM(MINIMUM(counts->end_row, multiplier->panels.pace.next_try),
                        MINIMUM(end_row, run->first_row + RUN_ROWS));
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

/* Takes one or more rows from `row` on, and moves it past them. */
static ALWAYS_INLINE Status take_rows(Multiplier *multiplier, Span span, Index *row, Rows *rows) {
    SortRun *run = &multiplier->run;
    RowShape shape = shape_of(multiplier, span, (*row)++);
    RowMethod method = choose_method(multiplier, &shape);
    if (method != ROW_METHOD_SORT || !joins_run(multiplier, &shape)) {
        TRY(finish_run(multiplier, rows));
        return multiply_alone(multiplier, &shape, method, rows);
    }
    if (run->row_count == 0) run->first_row = shape.row;
    run->lengths[run->row_count++] = (Index)shape.products;
    run->products += shape.products;
    *row = extend_run(multiplier, span.end_row);
    return run->row_count == RUN_ROWS || run->products >= RUN_PRODUCTS ? finish_run(multiplier, rows) : STATUS_OK;
}

enum { WORTHWHILE_NARROW_ROWS = 8 };

static Status take_narrow_rows(Multiplier *multiplier, Span span, Index *row, Rows *rows) {
    TRY(finish_run(multiplier, rows));
    TRY(rows_reserve(multiplier->budget, rows, NARROW_ROWS * NARROW_PRODUCTS));
    Index first = *row, end = MINIMUM(span.end_row, first + NARROW_ROWS);
    *row = multiplier->inlined->narrow(multiplier->plan, first, end, multiplier->add.monoid->identity, rows);
    pace_after(&multiplier->narrow_pace, *row, *row == end || *row - first >= WORTHWHILE_NARROW_ROWS);
    return STATUS_OK;
}

static Status take_rows_by_recipe(Multiplier *multiplier, Span span, Index *row, Rows *rows) {
    TRY(finish_run(multiplier, rows));
    Index first = *row;
    TRY(follow_recipes(multiplier, row, span.end_row, rows));
    if (*row > first) {
        pace_after(&multiplier->recipes.pace, *row, true);
        return STATUS_OK;
    }
    RowShape shape = shape_of(multiplier, span, (*row)++);
    Offset before = rows->entries;
    TRY(multiply_alone(multiplier, &shape, choose_method(multiplier, &shape), rows));
    if (recipe_is_worth_learning(multiplier, &shape, rows->entries - before))
        return learn_recipe(multiplier, &shape, rows_indices(rows) + before, rows->entries - before);
    pace_after(&multiplier->recipes.pace, first, false);
    return STATUS_OK;
}

static Status multiply_unmasked(Multiplier *multiplier, Span span, Rows *rows) {
    for (Index row = span.first_row; row < span.end_row;) {
        if (row >= multiplier->recipes.pace.next_try && span.piece_count == 1) {
            TRY(take_rows_by_recipe(multiplier, span, &row, rows));
            continue;
        }
        if (row >= multiplier->narrow_pace.next_try && span.piece_count == 1) {
            TRY(take_narrow_rows(multiplier, span, &row, rows));
            continue;
        }
        if (row >= multiplier->panels.pace.next_try && span.end_row - row >= PANEL_ROWS) {
            TRY(finish_run(multiplier, rows));
            TRY(multiply_panel(multiplier, row, rows));
        }
        if (span.first_row + rows->count > row)
            row += PANEL_ROWS;
        else
            TRY(take_rows(multiplier, span, &row, rows));
    }
    return finish_run(multiplier, rows);
}

static Status multiply_under_mask(Multiplier *multiplier, Span span, Rows *rows) {
    for (Index row = span.first_row; row < span.end_row; row++) {
        if (matrix_row_length(&multiplier->plan->mask, row)) {
            RowShape shape = shape_of(multiplier, span, row);
            if (shape.products) TRY(multiply_masked(multiplier, &shape, rows));
        }
        rows_end_row(rows);
    }
    return STATUS_OK;
}

Status multiply_span(Multiplier *multiplier, Span span, Rows *rows) {
    const Plan *plan = multiplier->plan;
    const Product *product = plan->chain->product;
    TRY(rows_begin(plan->budget, rows, product->multiply.result_type, span.end_row - span.first_row));
    if (product->mask.matrix && !product->mask_complement)
        TRY(multiply_under_mask(multiplier, span, rows));
    else if (plan->filled_right.strips && span.piece_count == 1)
        TRY(multiply_filled(plan->budget, &plan->left, &plan->filled_right, span.first_row, span.end_row,
                            &multiplier->run.values, rows));
    else if (plan->right_is_diagonal && multiplies_in_place(multiplier) &&
             plan_span_cost(plan, span) <= plan->tuning.split_cost && span.piece_count == 1)
        TRY(multiply_by_diagonal(multiplier, span, rows));
    else if (product_has_one_column(plan) && !multiplier->excludes_early &&
             plan_span_cost(plan, span) <= plan->tuning.split_cost)
        TRY(multiply_by_column(multiplier, span, rows));
    else
        TRY(multiply_unmasked(multiplier, span, rows));
    if (product->mask.matrix && product->mask_complement) remove_masked(&plan->mask, span.first_row, rows);
    values_canonicalize(plan->budget, rows->type, rows->values.data, rows->entries);
    return STATUS_OK;
}
