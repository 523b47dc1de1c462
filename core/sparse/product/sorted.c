/* The sorting method: list the products, rank their columns, and fold each product into the entry of its rank. Only the
 * columns move, and the fold meets the products in their first order, so k ascends whatever the sort does with ties.
 * Time and memory follow the products alone, however wide the row. */
#include "core/sparse/product/multiplier.h"
#include "core/sparse/product/sorting_network.h"
#include "core/sparse/sorting/radix_sort.h"

/* One row's products on their way to entries. */
typedef struct Ranking {
    const Index *columns;
    size_t count;
    Index *slots;   /* for each product, its entry */
    Index *indices; /* for each entry, its column */
    Index entries;  /* so far, over all rows of the run */
} Ranking;

/* Takes the products in ascending order of column. `previous` starts as NO_INDEX. */
static ALWAYS_INLINE void rank_next(Ranking *ranking, Index *previous, Index column, size_t position) {
    ranking->entries += column != *previous;
    ranking->indices[ranking->entries - 1] = *previous = column;
    ranking->slots[position] = ranking->entries - 1;
}

static ALWAYS_INLINE void rank_in_place(size_t width, size_t first, Ranking *ranking, Index *previous) {
    size_t columns[GROUP_WIDTH];
    load_group(width, ranking->columns + first, columns);
    FOR_LANES(width, rank_next(ranking, previous, (Index)columns[lane], first + lane))
}

static void insertion_sort(uint64_t *keys, size_t count) {
    for (size_t sorted = 1; sorted < count; sorted++) {
        uint64_t key = keys[sorted];
        size_t at = sorted;
        for (; at && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static ALWAYS_INLINE void rank_keys(Ranking *ranking, const uint64_t *keys, Index low) {
    Index previous = NO_INDEX;
    for (size_t at = 0; at < ranking->count; at++)
        rank_next(ranking, &previous, sort_key_column(keys[at]) + low, sort_key_position(keys[at]));
}

static void find_range(const Index *columns, size_t count, Index *low, Index *width) {
    Index smallest = NO_INDEX, largest = 0;
    for (size_t at = 0; at < count; at++) {
        smallest = MINIMUM(smallest, columns[at]);
        largest = MAXIMUM(largest, columns[at]);
    }
    *low = smallest;
    *width = largest - smallest + 1;
}

#if HAS_AVX2_PATH
enum { KEY_COLUMN_BITS = 32 - NETWORK_BITS };

static ALWAYS_INLINE void rank_group(size_t width, size_t first, Ranking *ranking, Index *previous,
                                     const uint32_t *sorted, Index low) {
    size_t keys[GROUP_WIDTH];
    load_group(width, sorted + first, keys);
    FOR_LANES(width, rank_next(ranking, previous, (Index)(keys[lane] >> NETWORK_BITS) + low, keys[lane] % NETWORK_SIZE))
}

static ALWAYS_INLINE void rank_with_network(Ranking *ranking, Index column_count) {
    _Alignas(32) uint32_t keys[NETWORK_SIZE];
    Index low = 0, width = column_count, previous = NO_INDEX;
    if (width >> KEY_COLUMN_BITS) find_range(ranking->columns, ranking->count, &low, &width);
    unsigned dropped_bits = width >> KEY_COLUMN_BITS ? 32 - __builtin_clz(width) - KEY_COLUMN_BITS : 0;
    network_sort(ranking->columns, ranking->count, low, dropped_bits, keys);
    if (dropped_bits == 0) {
        IN_GROUPS(0, ranking->count, rank_group, ranking, &previous, keys, low);
        return;
    }
    uint64_t whole_keys[NETWORK_SIZE]; /* out of order only among columns that differ in the dropped bits alone */
    for (size_t at = 0; at < ranking->count; at++)
        whole_keys[at] = sort_key(ranking->columns[keys[at] % NETWORK_SIZE], keys[at] % NETWORK_SIZE);
    insertion_sort(whole_keys, ranking->count);
    rank_keys(ranking, whole_keys, 0);
}
#endif

/* Below this, an insertion sort's moves cost less than a radix sort's counters. */
enum { INSERTION_SORT_SIZE = 24 };

static Status rank_with_radix(Multiplier *multiplier, Ranking *given) {
    Ranking ranking = *given;
    TRY(scratch_reserve(multiplier->budget, &multiplier->keys, 2 * ranking.count, sizeof(uint64_t)));
    uint64_t *keys = multiplier->keys.data;
    Index low, width;
    find_range(ranking.columns, ranking.count, &low, &width);
    for (size_t at = 0; at < ranking.count; at++) keys[at] = sort_key(ranking.columns[at] - low, (Index)at);
    if (ranking.count <= INSERTION_SORT_SIZE)
        insertion_sort(keys, ranking.count);
    else
        keys = radix_sort(multiplier->budget, keys, keys + ranking.count, ranking.count, width);
    if (ranking.count > RUN_PRODUCTS) TRY(budget_check(multiplier->budget));
    rank_keys(&ranking, keys, low);
    given->entries = ranking.entries;
    return STATUS_OK;
}

static ALWAYS_INLINE Status rank_row(Multiplier *multiplier, Ranking *ranking, bool comes_sorted) {
    if (comes_sorted || ranking->count <= 1) {
        Index previous = NO_INDEX;
        IN_GROUPS(0, ranking->count, rank_in_place, ranking, &previous);
        return STATUS_OK;
    }
#if HAS_AVX2_PATH
    if (multiplier->use_avx2 && ranking->count <= NETWORK_SIZE) {
        rank_with_network(ranking, multiplier->plan->columns->count);
        return STATUS_OK;
    }
#endif
    Ranking escaping = *ranking; /* so that the caller's can stay in registers */
    TRY(rank_with_radix(multiplier, &escaping));
    ranking->entries = escaping.entries;
    return STATUS_OK;
}

/* Appends to the run's list of products; `context` points to the row. */
static Status list_products(Multiplier *multiplier, const Terms *terms, void *context) {
    SortRun *run = &multiplier->run;
    ValueType type = multiplier->multiply.op->result_type;
    for (TermCursor cursor = {0}; cursor.term < terms->count;) {
        size_t count;
        TRY(scratch_reserve(multiplier->budget, &multiplier->columns, run->products + BATCH_SIZE, sizeof(Index)));
        TRY(scratch_reserve(multiplier->budget, &multiplier->values, run->products + BATCH_SIZE, value_size(type)));
        TRY(next_products(multiplier, terms, *(const Index *)context, &cursor,
                          (Index *)multiplier->columns.data + run->products,
                          values_at(type, multiplier->values.data, run->products), &count));
        run->products += count;
    }
    return STATUS_OK;
}

static Status begin_ranking(Multiplier *multiplier, Rows *rows, Ranking *ranking) {
    SortRun *run = &multiplier->run;
    TRY(scratch_reserve(multiplier->budget, &multiplier->slots, run->products, sizeof(Index)));
    TRY(rows_reserve(multiplier->budget, rows, run->products));
    *ranking = (Ranking){multiplier->columns.data, run->products, multiplier->slots.data, rows_next_indices(rows), 0};
    return STATUS_OK;
}

static Status fold_products(Multiplier *multiplier, Index entries, Rows *rows) {
    SortRun *run = &multiplier->run;
    void *sums = rows_next_values(rows);
    size_t products = run->products;
    values_fill(rows->type, sums, entries, multiplier->add.monoid->identity);
    rows->entries += entries;
    run->products = run->row_count = 0;
    return fold_scattered(&multiplier->add, sums, multiplier->slots.data, multiplier->values.data, products);
}

Status multiply_sorted_run(Multiplier *multiplier, Rows *rows) {
    SortRun *run = &multiplier->run;
    Terms terms = terms_of_rows(multiplier->plan, run->first_row, run->first_row + run->row_count);
    run->products = 0;
    TRY(list_products(multiplier, &terms, &run->first_row));
    Ranking first;
    TRY(begin_ranking(multiplier, rows, &first));
    Ranking ranking = first;
    Offset *ends = rows_starts(rows) + rows->count + 1;
    for (Index row = 0; row < run->row_count; row++) {
        ranking.count = run->lengths[row];
        if (ranking.count) {
            TRY(rank_row(multiplier, &ranking, row_comes_sorted(multiplier->plan, run->first_row + row)));
            ranking.columns += ranking.count;
            ranking.slots += ranking.count;
        }
        ends[row] = rows->entries + ranking.entries;
    }
    rows->count += run->row_count;
    return fold_products(multiplier, ranking.entries, rows);
}

/* A row of one term is that row of `right`, scaled; `context` points to the rows. */
static Status scale_term(Multiplier *multiplier, const Terms *terms, void *context) {
    Rows *rows = context;
    ProductBatch *batch = &multiplier->batch;
    Offset begin = terms->bounds[terms->keys[0]], end = terms->bounds[terms->keys[0] + 1];
    TRY(rows_reserve(multiplier->budget, rows, end - begin));
    memcpy(rows_next_indices(rows), multiplier->plan->right.indices + begin, (end - begin) * sizeof(Index));
    const Matrix *right = &multiplier->plan->right;
    size_t longest = MINIMUM(end - begin, BATCH_SIZE);
    values_fill(right->type, batch->left, longest, element_load(right->type, terms->factors, 0));
    values_fill(rows->type, batch->right, longest, multiplier->add.monoid->identity);
    for (size_t count; begin < end; begin += count, rows->entries += count) {
        count = MINIMUM(end - begin, BATCH_SIZE);
        Batch products = {count, batch->left, values_at(right->type, right->values, begin), .result = batch->results};
        Batch sums = {count, batch->right, batch->results, .result = rows_next_values(rows)};
        if (!evaluator_run(&multiplier->multiply, &products) || !evaluator_run(&multiplier->add.evaluator, &sums))
            return STATUS_INVALID;
    }
    return STATUS_OK;
}

Status multiply_sorted(Multiplier *multiplier, const RowShape *shape, Rows *rows) {
    Index row = shape->row;
    if (matrix_row_length(&multiplier->plan->left, row) == 1 && multiplies_in_place(multiplier))
        return visit_terms(multiplier, shape, scale_term, rows);
    TRY(visit_terms(multiplier, shape, list_products, &row));
    Ranking ranking;
    TRY(begin_ranking(multiplier, rows, &ranking));
    TRY(rank_row(multiplier, &ranking, row_comes_sorted(multiplier->plan, row)));
    return fold_products(multiplier, ranking.entries, rows);
}
