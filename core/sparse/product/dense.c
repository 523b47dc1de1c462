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

/* `terms` are the row's, already clipped to the shape; or NULL. */
static ALWAYS_INLINE Status multiply_terms(Multiplier *multiplier, const RowShape *shape, Marking marking,
                                           const Terms *terms, Rows *rows) {
    DenseRow row = {.marking = marking, .row = shape->row};
    row.has_long_terms = !multiplier->inlined && has_long_terms(multiplier, shape);
    TRY(accumulator_cover(multiplier, &multiplier->dense, shape, 1, &row.target));
    TRY(rows_reserve(multiplier->budget, rows, MINIMUM(shape->products, shape->high - shape->low)));
    TRY(terms ? scatter_terms(multiplier, terms, &row) : visit_terms(multiplier, shape, scatter_terms, &row));
    Index *columns = rows_next_indices(rows);
    size_t count = accumulator_list(multiplier, &multiplier->dense, shape, marking, true, columns);
    void *sums = row.target.sums, *values = rows_next_values(rows);
    Element identity = multiplier->add.monoid->identity;
    WITH_VALUE_SIZE(rows->type, IN_GROUPS(0, count, take_sums, sums, columns, identity, values, size))
    rows->entries += count;
    return STATUS_OK;
}

static Status multiply_window(Multiplier *multiplier, const RowShape *shape, Marking marking, Rows *rows) {
    return multiply_terms(multiplier, shape, marking, NULL, rows);
}

/* A lone row, such as a query against a corpus, would spend longer on clearing and missing a wide accumulator than on
 * its products. It takes narrow windows, and each term goes on from where the last window left it. */
enum { LONE_TERMS = 256, LINE_INDICES = 16, LINES_AHEAD = 8 };

/* A sixteenth of the widest accumulator stays in the second-level cache. */
static Index lone_window(const Plan *plan) { return MAXIMUM(plan->tuning.dense_width / 16, FLAG_GROUP); }

static bool is_lone(const Plan *plan, const RowShape *shape) {
    if (plan->rows->count > 1 || shape->is_clipped || shape->products > plan->tuning.split_cost) return false;
    uint64_t terms = matrix_row_length(&plan->left, shape->row),
             windows = (shape->high - shape->low) / lone_window(plan);
    return terms <= LONE_TERMS && windows > 1 && windows * terms <= shape->products + lone_window(plan);
}

/* The first entry from `at` whose column is at least `column`. It goes a cache line at a time, and fetches the values
 * that it passes, since the term's row is seldom in any cache. */
static Offset advance_term(const Matrix *right, Offset at, Offset end, Index column) {
    size_t size = value_size(right->type);
    for (; at + LINE_INDICES <= end && right->indices[at + LINE_INDICES - 1] < column; at += LINE_INDICES) {
        __builtin_prefetch(right->indices + MINIMUM(at + LINES_AHEAD * LINE_INDICES, end));
        for (size_t byte = 0; byte < LINE_INDICES * size; byte += 64)
            __builtin_prefetch((const char *)right->values + at * size + byte);
    }
    return indices_search(right->indices + at, right->indices + MINIMUM(at + LINE_INDICES, end), column) -
           right->indices;
}

static Status multiply_lone(Multiplier *multiplier, const RowShape *shape, Rows *rows) {
    const Index window = lone_window(multiplier->plan);
    const Matrix *right = &multiplier->plan->right;
    const Terms whole = terms_of_rows(multiplier->plan, shape->row, shape->row + 1);
    Index keys[LONE_TERMS];
    Offset bounds[2 * LONE_TERMS];
    for (size_t term = 0; term < whole.count; term++) {
        keys[term] = 2 * term;
        Offset begin = bounds[2 * term + 1] = right->row_start[whole.middles[term]];
        Offset ahead = MINIMUM(right->row_start[whole.middles[term] + 1], begin + LINES_AHEAD * LINE_INDICES);
        for (; begin < ahead; begin += LINE_INDICES) __builtin_prefetch(right->indices + begin);
    }
    const Terms terms = {whole.count, whole.middles, keys, bounds, whole.factors, whole.count};
    for (Index low = shape->low; low < shape->high; low += window) {
        RowShape part = {shape->row, low, MINIMUM(low + window, shape->high), true};
        for (size_t term = 0; term < whole.count; term++) {
            Offset begin = bounds[2 * term] = bounds[2 * term + 1];
            bounds[2 * term + 1] = advance_term(right, begin, right->row_start[whole.middles[term] + 1], part.high);
            part.products += bounds[2 * term + 1] - begin;
        }
        TRY(multiply_terms(multiplier, &part, marking_for(shape), &terms, rows));
    }
    return STATUS_OK;
}

/* A row too wide for one accumulator goes a window of columns at a time. Each window searches every term, so there are
 * no more of them than a term has products. */
Status multiply_dense(Multiplier *multiplier, const RowShape *shape, Rows *rows) {
    const Plan *plan = multiplier->plan;
    uint64_t width = shape->high - shape->low;
    if (UNLIKELY(is_lone(plan, shape))) return multiply_lone(multiplier, shape, rows);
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
