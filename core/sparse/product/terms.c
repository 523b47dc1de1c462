/* Walks a row's terms, and turns them into batches of products for any operator. */
#include "core/sparse/product/multiplier.h"

enum { PART_TERMS = 256, COUNTED_TERM = 24 };

void count_products_ahead(const Plan *plan, Index row, Index end_row, ProductCounts *counts) {
    const Offset *row_start = plan->left.row_start;
    Index end = row + 1;
    for (Index step = COUNTED_ROWS / 2; step; step /= 2)
        if (end + step <= end_row && row_start[end + step] - row_start[row] <= COUNTED_TERMS) end += step;
    counts->first_row = row;
    counts->end_row = end;
    plan_count_rows(plan, row, end, counts->products_before);
}

/* How many of a term's columns are below `column`. A short one is counted in vectors, past its end if the matrix goes
 * on, since a search's loop would be mispredicted. */
static ALWAYS_INLINE size_t count_below(const Index *begin, size_t length, const Index *matrix_end, Index column) {
    if (length > COUNTED_TERM || matrix_end - begin < COUNTED_TERM)
        return indices_search(begin, begin + length, column) - begin;
    int32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int32_t at = 0; at < COUNTED_TERM; at++)
        count += ((int32_t)begin[at] < (int32_t)column) & (at < (int32_t)length);
    return count;
}

Status visit_terms_in_parts(Multiplier *multiplier, const RowShape *shape, TermsFunction *function, void *context) {
    const Plan *plan = multiplier->plan;
    const Index *indices = plan->right.indices, *matrix_end = indices + matrix_entries(&plan->right);
    Terms rest = terms_of_rows(plan, shape->row, shape->row + 1);
    Index keys[PART_TERMS];
    Offset bounds[2 * PART_TERMS];
    while (rest.count) {
        TRY(budget_check(plan->budget));
        Terms part = {0, rest.middles, keys, bounds, rest.factors};
        for (uint64_t products = 0; part.count < MINIMUM(rest.count, PART_TERMS) && products <= plan->tuning.split_cost;
             part.count++) {
            prefetch_term(&rest, part.count, indices, plan->right.values, value_size(plan->right.type));
            Index middle = rest.middles[part.count];
            const Index *begin = indices + rest.bounds[middle], *end = indices + rest.bounds[middle + 1];
            if (shape->is_clipped && shape->low > 0) begin += count_below(begin, end - begin, matrix_end, shape->low);
            if (shape->is_clipped && shape->high < plan->columns->count)
                end = begin + count_below(begin, end - begin, matrix_end, shape->high);
            keys[part.count] = 2 * part.count;
            bounds[2 * part.count] = begin - indices;
            bounds[2 * part.count + 1] = end - indices;
            products += end - begin;
        }
        part.key_count = part.count;
        TRY(function(multiplier, &part, context));
        rest.count -= part.count;
        rest.key_count -= part.count;
        rest.keys = rest.middles += part.count;
        rest.factors = values_at(plan->left.type, rest.factors, part.count);
    }
    return STATUS_OK;
}

/* Rows are copied this many entries at a time, past their end: one exact loop a term would be mispredicted. */
enum { COPY_WIDTH = 8, SHORT_COPY_WIDTH = 4 };

static ALWAYS_INLINE size_t gather_sized(Multiplier *multiplier, const Terms *given, TermCursor *cursor, Index *columns,
                                         size_t width, size_t size) {
    const Terms terms = *given;
    const Matrix *right = &multiplier->plan->right;
    const Index *indices = right->indices;
    const char *values = right->values;
    const Offset last_entry = matrix_entries(right);
    const bool lists_middles = operator_traits(multiplier->multiply.op) & OPERATOR_READS_MIDDLE;
    ProductBatch *batch = &multiplier->batch;
    char *factors = (char *)batch->left, *scaled = (char *)batch->right;
    size_t count = 0, term = cursor->term;
    Offset done = cursor->done;
    for (; term < terms.count; term++, done = 0) {
        prefetch_term(&terms, term, indices, values, size);
        Offset begin = terms.bounds[terms.keys[term]] + done, available = terms.bounds[terms.keys[term] + 1] - begin;
        size_t length = MINIMUM(available, BATCH_SIZE - count), at = 0;
        Element factor;
        value_copy(size, &factor, 0, terms.factors, term);
        if (LIKELY(begin + length + width <= last_entry)) {
            do {
                memcpy(columns + count + at, indices + begin + at, width * sizeof(Index));
                memcpy(scaled + (count + at) * size, values + (begin + at) * size, width * size);
                FOR_LANES(width, value_copy(size, factors + (count + at) * size, lane, &factor, 0))
            } while ((at += width) < length);
        } else {
            for (; at < length; at++) {
                columns[count + at] = indices[begin + at];
                value_copy(size, scaled, count + at, values, begin + at);
                value_copy(size, factors, count + at, &factor, 0);
            }
        }
        if (UNLIKELY(lists_middles))
            for (at = 0; at < length; at++) batch->middles[count + at] = terms.middles[term];
        count += length;
        if (length < available) {
            done += length;
            break;
        }
    }
    *cursor = (TermCursor){term, done};
    return count;
}

/* Every row of `right` is one entry, as in a diagonal or a permutation, so its bounds need not be read. */
static ALWAYS_INLINE size_t gather_single(Multiplier *multiplier, const Terms *terms, TermCursor *cursor,
                                          Index *columns, size_t size) {
    const Plan *plan = multiplier->plan;
    const Index *middles = terms->middles + cursor->term, *indices = plan->right.indices;
    const void *values = plan->right.values;
    ProductBatch *batch = &multiplier->batch;
    size_t count = MINIMUM(terms->count - cursor->term, BATCH_SIZE);
    memcpy(batch->left, (const char *)terms->factors + cursor->term * size, count * size);
    for (size_t at = 0; at < count; at++) value_copy(size, batch->right, at, values, middles[at]);
    if (plan->right_is_diagonal && plan->right.rows.count == plan->columns->count) /* the main one */
        memcpy(columns, middles, count * sizeof *columns);
    else
        for (size_t at = 0; at < count; at++) columns[at] = indices[middles[at]];
    if (operator_traits(multiplier->multiply.op) & OPERATOR_READS_MIDDLE)
        for (size_t at = 0; at < count; at++) batch->middles[at] = middles[at];
    cursor->term += count;
    return count;
}

static ALWAYS_INLINE size_t gather(Multiplier *multiplier, const Terms *terms, TermCursor *cursor, Index *columns) {
    const Plan *plan = multiplier->plan;
    size_t count = 0;
    if (plan->right_row_length == 1 && terms->keys == terms->middles)
        WITH_VALUE_SIZE(plan->right.type, count = gather_single(multiplier, terms, cursor, columns, size))
    else if (matrix_entries(&plan->right) <= (Offset)(SHORT_COPY_WIDTH - 1) * plan->right.rows.count)
        WITH_VALUE_SIZE(plan->right.type,
                        count = gather_sized(multiplier, terms, cursor, columns, SHORT_COPY_WIDTH, size))
    else
        WITH_VALUE_SIZE(plan->right.type, count = gather_sized(multiplier, terms, cursor, columns, COPY_WIDTH, size))
    return count;
}
DEFINE_FOR_BOTH_TARGETS(size_t, gather,
                        (Multiplier * multiplier, const Terms *terms, TermCursor *cursor, Index *columns),
                        return gather(multiplier, terms, cursor, columns))

static size_t exclude_masked(Multiplier *multiplier, Index row, Index *columns, size_t count) {
    const Matrix *mask = &multiplier->plan->mask;
    const Index *begin = mask->indices + mask->row_start[row], *end = mask->indices + mask->row_start[row + 1];
    ProductBatch *batch = &multiplier->batch;
    size_t kept = 0, size = value_size(multiplier->plan->right.type);
    for (size_t at = 0; at < count; at++) {
        const Index *found = indices_search(begin, end, columns[at]);
        if (found < end && *found == columns[at]) continue;
        if (kept != at) {
            columns[kept] = columns[at];
            batch->middles[kept] = batch->middles[at];
            value_copy(size, batch->left, kept, batch->left, at);
            value_copy(size, batch->right, kept, batch->right, at);
        }
        kept++;
    }
    return kept;
}

Status multiply_batch(Multiplier *multiplier, Index row, const Index *columns, size_t count, void *products) {
    const Plan *plan = multiplier->plan;
    ProductBatch *batch = &multiplier->batch;
    unsigned traits = operator_traits(multiplier->multiply.op);
    if (traits & OPERATOR_READS_ROW)
        values_fill(VALUE_U64, batch->rows, count, (Element){.u64 = axis_coordinate(plan->rows, row)});
    if (traits & OPERATOR_READS_COLUMN)
        for (size_t at = 0; at < count; at++) batch->coordinates[at] = axis_coordinate(plan->columns, columns[at]);
    if (traits & OPERATOR_READS_MIDDLE && plan->right.rows.coordinates)
        for (size_t at = 0; at < count; at++) batch->middles[at] = plan->right.rows.coordinates[batch->middles[at]];
    Batch operands = {count, batch->left, batch->right, batch->rows, batch->coordinates, batch->middles, products};
    return evaluator_run(&multiplier->multiply, &operands) ? STATUS_OK : STATUS_INVALID;
}

Status next_products(Multiplier *multiplier, const Terms *terms, Index row, TermCursor *cursor, Index *columns,
                     void *products, size_t *count) {
    *count = gather_for(multiplier->use_avx2)(multiplier, terms, cursor, columns);
    if (multiplier->excludes_early) *count = exclude_masked(multiplier, row, columns, *count);
    return multiply_batch(multiplier, row, columns, *count, products);
}
