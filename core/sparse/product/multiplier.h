/* One thread's share of a product, row by row (Gustavson): row i is the sum, over the entries A[i,k] by ascending k, of
 * A[i,k] times row k of B. Each such scaled row is a "term". The methods differ only in how they collect the sums. */
#pragma once

#include "core/sparse/chain/plan.h"
#include "core/sparse/fold.h"
#include "core/sparse/rows.h"

/* Term t scales the entries of `right` from bounds[keys[t]] to bounds[keys[t] + 1] by factors[t]. Unless the terms
 * were clipped to some columns, `bounds` is right's row_start and `keys` is `middles`. */
typedef struct Terms {
    size_t count;
    const Index *middles, *keys;
    const Offset *bounds;
    const void *factors;
} Terms;

/* What is known of a row, or of the part of it within some columns, before it is computed. */
typedef struct RowShape {
    Index row;
    Index low, high; /* its entries lie in [low, high) */
    bool is_clipped; /* ...because the others are to be left out */
    uint64_t products;
} RowShape;

/* What a dense scatter records besides the sums. */
typedef enum Marking { MARK_NOTHING, MARK_FLAGS, MARK_SUMMARY, MARKING_COUNT } Marking;

/* Indexed by column: the pointers are offset by the row's first. */
typedef struct DenseTarget {
    void *sums;
    uint8_t *flags, *summary;
} DenseTarget;

typedef void Scatter(const Terms *terms, const Matrix *right, const DenseTarget *target);

/* Between rows every sum is the identity and every flag is clear. */
typedef struct DenseAccumulator {
    Scratch sums, flags, summary, groups;
    size_t width;
} DenseAccumulator;

/* Consecutive rows that wait to be sorted together, so that short ones share their batches. */
enum { RUN_ROWS = 256, RUN_PRODUCTS = 1024 };
typedef struct SortRun {
    Index first_row, row_count;
    size_t products;
    Index lengths[RUN_ROWS];
    Scratch columns, values, slots, keys;
} SortRun;

/* The operands of a batch of products. Short rows are copied in whole vectors, so there is room past the end. */
enum { PRODUCT_BATCH_ROOM = BATCH_SIZE + 16 };
typedef struct ProductBatch {
    Element left[PRODUCT_BATCH_ROOM], right[PRODUCT_BATCH_ROOM], results[PRODUCT_BATCH_ROOM];
    uint64_t rows[BATCH_SIZE], coordinates[BATCH_SIZE], middles[BATCH_SIZE];
    Index columns[PRODUCT_BATCH_ROOM];
} ProductBatch;

typedef struct Multiplier {
    const Plan *plan;
    Budget *budget;
    bool use_avx2;
    Evaluator multiply;
    Folder add;
    Scatter *const *scatter; /* by Marking; NULL unless the semiring is specialised */
    bool only_counts;
    bool excludes_early; /* a complemented mask must keep products from an operator that could fail */
    uint64_t recent_products, recent_entries;
    DenseAccumulator dense;
    SortRun run;
    Scratch column_table; /* under a mask */
    ProductBatch batch;
} Multiplier;

/* Needs zeroed memory. Free it even if this fails. */
Status multiplier_start(Multiplier *multiplier, const Plan *plan);
void multiplier_free(Multiplier *multiplier);
Status multiply_span(Multiplier *multiplier, Span span, Rows *rows);

/* semiring.c */
Scatter *const *specialised_scatter(const Product *product);

/* terms.c */

static inline Terms terms_of_rows(const Plan *plan, Index first_row, Index end_row) {
    const Matrix *left = &plan->left;
    Offset begin = left->row_start[first_row];
    return (Terms){left->row_start[end_row] - begin, left->indices + begin, left->indices + begin,
                   plan->right.row_start, values_at(left->type, left->values, begin)};
}

typedef Status TermsFunction(Multiplier *multiplier, const Terms *terms, void *context);
Status visit_terms_in_parts(Multiplier *multiplier, const RowShape *shape, TermsFunction *function, void *context);

/* Passes a row's terms to `function` in order: all at once, unless they need clipping or the budget needs polling. */
static ALWAYS_INLINE Status visit_terms(Multiplier *multiplier, const RowShape *shape, TermsFunction *function,
                                        void *context) {
    if (shape->is_clipped || shape->products > multiplier->plan->tuning.split_cost)
        return visit_terms_in_parts(multiplier, shape, function, context);
    Terms terms = terms_of_rows(multiplier->plan, shape->row, shape->row + 1);
    return function(multiplier, &terms, context);
}

typedef struct TermCursor {
    size_t term;
    Offset done; /* of that term's products */
} TermCursor;

/* Computes the next batch of products and lists their columns, until cursor->term is terms->count. Both arrays need
 * the slack of a Scratch. `row` matters only to an operator that reads it, and to `excludes_early`. */
Status next_products(Multiplier *multiplier, const Terms *terms, Index row, TermCursor *cursor, Index *columns,
                     void *products, size_t *count);
/* Multiplies batch.left by batch.right. If the operator reads k, batch.middles holds its positions. */
Status multiply_batch(Multiplier *multiplier, Index row, const Index *columns, size_t count, void *products);

/* The methods. Each appends entries; only the sort ends rows itself. */

Status multiply_dense(Multiplier *multiplier, const RowShape *shape, Marking marking, Rows *rows);
/* The rows of multiplier->run, which it empties. */
Status multiply_sorted_run(Multiplier *multiplier, Rows *rows);
Status multiply_sorted_row(Multiplier *multiplier, const RowShape *shape, Rows *rows);
bool product_only_counts(const Product *product);
Status multiply_masked(Multiplier *multiplier, const RowShape *shape, Rows *rows);
/* Applies a complemented mask to finished rows. */
void remove_masked(const Matrix *mask, Index first_row, Rows *rows);
