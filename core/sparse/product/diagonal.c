/* Scaling by a diagonal matrix. No two products meet and their order is kept, so a whole span is one pass with the
 * structure of `left`. */
#include "core/sparse/product/multiplier.h"

Status multiply_by_diagonal(Multiplier *multiplier, Span span, Rows *rows) {
    const Offset *starts = multiplier->plan->left.row_start + span.first_row;
    Terms terms = terms_of_rows(multiplier->plan, span.first_row, span.end_row);
    Scratch *identities = &multiplier->values;
    TRY(rows_reserve(multiplier->budget, rows, terms.count));
    TRY(scratch_reserve(multiplier->budget, identities, BATCH_SIZE, value_size(rows->type)));
    values_fill(rows->type, identities->data, BATCH_SIZE, multiplier->add.monoid->identity);
    for (TermCursor cursor = {0}; cursor.term < terms.count;) {
        void *products = multiplier->batch.results;
        size_t count;
        TRY(next_products(multiplier, &terms, span.first_row, &cursor, rows_next_indices(rows), products, &count));
        Batch sums = {count, identities->data, products, .result = rows_next_values(rows)};
        if (!evaluator_run(&multiplier->add.evaluator, &sums)) return STATUS_INVALID;
        rows->entries += count;
    }
    rows->count = span.end_row - span.first_row;
    for (Index row = 1; row <= rows->count; row++) rows_starts(rows)[row] = starts[row] - starts[0];
    return STATUS_OK;
}
