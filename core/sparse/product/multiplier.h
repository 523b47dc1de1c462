/* One thread's share of a product, row by row (Gustavson): row i is the sum, over the entries A[i,k] by ascending k, of
 * A[i,k] times row k of B. Each such scaled row is a "term". The methods differ only in how they collect the sums. */
#pragma once

#include "core/sparse/fold.h"
#include "core/sparse/plan/plan.h"
#include "core/sparse/product/flags.h"
#include "core/sparse/rows.h"

/* Term t scales the entries of `right` from bounds[keys[t]] to bounds[keys[t] + 1] by factors[t]. Unless the terms
 * were clipped to some columns, `bounds` is right's row_start and `keys` is `middles`. */
typedef struct Terms {
    size_t count;
    const Index *middles, *keys;
    const Offset *bounds;
    const void *factors;
    size_t key_count; /* at least `count`: later keys are for prefetching */
} Terms;

/* What is known of a row, or of the part of it within some columns, before it is computed. */
typedef struct RowShape {
    Index row;
    Index low, high; /* its entries lie in [low, high) */
    bool is_clipped; /* its terms may reach other columns too, and those products are to be left out */
    uint64_t products;
} RowShape;

/* What a dense scatter records besides the sums: a flag for each column, or also one for every 64 columns, so that
 * the scan skips the empty parts. */
typedef enum Marking { MARK_FLAGS, MARK_SUMMARY, MARKING_COUNT } Marking;
/* Scanning this many flags costs what a product's second store, to the summary, would. */
enum { FLAGS_PER_PRODUCT = 16 };
static inline Marking marking_for(const RowShape *shape) {
    return shape->high - shape->low <= FLAGS_PER_PRODUCT * shape->products ? MARK_FLAGS : MARK_SUMMARY;
}

/* An accumulator's arrays, offset so that a column number indexes them. */
typedef struct DenseTarget {
    void *sums;
    uint8_t *flags, *summary;
} DenseTarget;

static ALWAYS_INLINE void mark_group(size_t width, const size_t *columns, Marking marking, DenseTarget target) {
    FOR_LANES(width, target.flags[columns[lane]] = FLAG_SET)
    if (marking == MARK_SUMMARY) FOR_LANES(width, target.summary[columns[lane] / FLAG_GROUP] = FLAG_SET)
}

static ALWAYS_INLINE void mark_listed(size_t width, size_t first, const Index *listed, Marking marking,
                                      DenseTarget target) {
    size_t columns[GROUP_WIDTH];
    load_group(width, listed + first, columns);
    mark_group(width, columns, marking, target);
}

typedef void Scatter(const Terms *terms, const Matrix *right, const DenseTarget *target);

typedef struct InlinedLoops {
    Scatter *scatter[MARKING_COUNT];
    void (*narrow)(const Plan *plan, Index row, Index end_row, Element identity, Rows *rows);
    /* For a right operand of one full column: a sum for each row, an empty one's too. */
    void (*column)(const Plan *plan, Span span, Element identity, void *sums);
} InlinedLoops;

/* Between rows every sum is the identity and every flag is clear. */
typedef struct Accumulator {
    Scratch storage, flags, summary, groups;
    void *sums; /* in `storage` */
    size_t width;
} Accumulator;

/* One thread's record of a method in the table of choice.c. */
enum { MOST_METHODS = 16 };
typedef struct MethodUse {
    /* In rows; a next try of NO_INDEX is never. After each try in vain the pause doubles, so that trying costs 1%. */
    Index next_try, pause;
    uint64_t entries; /* that it has computed */
} MethodUse;

/* The product counts of the next rows. Counting many at once lets their loads overlap. */
enum { COUNTED_ROWS = 256, COUNTED_TERMS = 1024 };
typedef struct ProductCounts {
    Index first_row, end_row;
    uint64_t products_before[COUNTED_ROWS + 1];
} ProductCounts;

/* Consecutive rows that wait to be sorted together, so that short ones share their batches. */
enum { RUN_ROWS = 256, RUN_PRODUCTS = 1024 };
typedef struct SortRun {
    Index first_row, row_count;
    size_t products;
    Index lengths[RUN_ROWS];
    const struct Method *method;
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
    const InlinedLoops *inlined; /* NULL unless the semiring is specialised */
    bool excludes_early;         /* see product_excludes_early */
    MethodUse uses[MOST_METHODS];
    unsigned tried_methods;                   /* a bit for each chosen method that has `try_rows` */
    Index next_try;                           /* the earliest of theirs */
    uint64_t recent_products, recent_entries; /* of the last sorted and dense rows */
    ProductCounts counts;

    /* Any method may use these, until it returns. They never shrink. */
    Scratch columns, values, slots, keys;
    ProductBatch batch;

    /* What single methods keep from row to row. */
    Accumulator dense;
    SortRun run;
    Index *column_table;
    struct Panels *panels;
    struct Replay *replay;
} Multiplier;

/* Needs zeroed memory, and a plan that has been through methods_choose. Free it even if this fails. */
Status multiplier_start(Multiplier *multiplier, const Plan *plan);
void multiplier_free(Multiplier *multiplier);
Status multiply_span(Multiplier *multiplier, Span span, Rows *rows);
/* The one that has computed the most entries so far, or else the first chosen. */
const struct Method *multiplier_main_method(const Multiplier *multiplier);

/* A complemented mask is applied to finished rows, unless an operator could fail on a product that does not count. */
static inline bool product_excludes_early(const Product *product) {
    return product->mask.matrix && product->mask_complement &&
           (operator_may_fail(&product->multiply) || operator_may_fail(&product->add.combine));
}

static inline bool plan_inlines_plus_times(const Plan *plan) {
    return !plan->tuning.generic && product_is_plus_times(plan->chain->product);
}

/* Whether a row's products are listed in order of column. */
static inline bool row_comes_sorted(const Plan *plan, Index row) {
    return plan->right_ascends || matrix_row_length(&plan->left, row) == 1;
}

/* semiring.c; NULL for a semiring that is not inlined. */
const InlinedLoops *specialised_loops(const Plan *plan);

/* long_terms.c */
bool has_long_terms(const Multiplier *multiplier, const RowShape *shape);
Status scatter_long_terms(Multiplier *multiplier, const Terms *terms, Marking marking, const DenseTarget *target);

/* terms.c */

void count_products_ahead(const Plan *plan, Index row, Index end_row, ProductCounts *counts);

/* Of a row of the span, or of the span's piece of it. */
static ALWAYS_INLINE RowShape shape_of(Multiplier *multiplier, Span span, Index row) {
    ProductCounts *counts = &multiplier->counts;
    if (row >= counts->end_row || row < counts->first_row)
        count_products_ahead(multiplier->plan, row, span.end_row, counts);
    const uint64_t *before = counts->products_before + (row - counts->first_row);
    uint64_t columns = multiplier->plan->columns->count, products = before[1] - before[0];
    if (LIKELY(span.piece_count == 1)) return (RowShape){row, 0, (Index)columns, false, products};
    return (RowShape){row, columns * span.piece / span.piece_count, columns * (span.piece + 1) / span.piece_count, true,
                      products};
}

static inline Terms terms_of_rows(const Plan *plan, Index first_row, Index end_row) {
    const Matrix *left = &plan->left;
    Offset begin = left->row_start[first_row];
    return (Terms){left->row_start[end_row] - begin,
                   left->indices + begin,
                   left->indices + begin,
                   plan->right.row_start,
                   values_at(left->type, left->values, begin),
                   matrix_entries(left) - begin};
}

/* Prefetching this many terms ahead gives a load about as long as a miss to memory takes. */
enum { PREFETCH_TERMS = 12, CACHE_LINE = 64, PREFETCH_LINES = 4 };

/* Starts loading a later term's entries, and the bounds of one twice as far. */
static ALWAYS_INLINE void prefetch_term(const Terms *terms, size_t term, const Index *indices, const char *values,
                                        size_t size) {
    if (term + 2 * PREFETCH_TERMS >= terms->key_count) return;
    __builtin_prefetch(terms->bounds + terms->keys[term + 2 * PREFETCH_TERMS]);
    const Offset *bounds = terms->bounds + terms->keys[term + PREFETCH_TERMS];
    Offset begin = bounds[0], length = MINIMUM(bounds[1] - begin, PREFETCH_LINES * CACHE_LINE / size);
    Offset last = begin + length - (length != 0);
    __builtin_prefetch(indices + begin);
    __builtin_prefetch(indices + last);
    __builtin_prefetch(values + begin * size);
    __builtin_prefetch(values + last * size);
    if (length * size <= 2 * CACHE_LINE) return;
    __builtin_prefetch(indices + begin + length / 2);
    FOR_LANES(PREFETCH_LINES - 1, __builtin_prefetch(values + begin * size + (lane + 1) * CACHE_LINE))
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
/* Below this, calling both operators for every term costs more than gathering terms into full batches. */
enum { LONG_TERM = 16 };
/* Whether a term's entries can be a batch where they lie: they need no coordinates, and none must be left out. */
static inline bool multiplies_in_place(const Multiplier *multiplier) {
    return !multiplier->excludes_early && !operator_reads_coordinates(multiplier->multiply.op);
}

/* Multiplies batch.left by batch.right. If the operator reads k, batch.middles holds its positions. */
Status multiply_batch(Multiplier *multiplier, Index row, const Index *columns, size_t count, void *products);

/* accumulator.c */

/* Places the accumulator over the shape's columns, with `lanes` sums for each. */
Status accumulator_cover(Multiplier *multiplier, Accumulator *accumulator, const RowShape *shape, size_t lanes,
                         DenseTarget *target);
/* Lists the flagged columns in order. It clears the summary, and the flags too if asked. */
size_t accumulator_list(const Multiplier *multiplier, Accumulator *accumulator, const RowShape *shape, Marking marking,
                        bool clears, Index *columns);
void accumulator_free(Accumulator *accumulator);

/* The methods, each in a file of its name. choice.h describes these hooks. */

Status multiply_masked(Multiplier *multiplier, Span span, Rows *rows);

enum { FILLED_STRIP_WIDTH = 8 };
static inline size_t filled_width(size_t columns) {
    return (columns + FILLED_STRIP_WIDTH - 1) / FILLED_STRIP_WIDTH * FILLED_STRIP_WIDTH;
}
Status filled_prepare(Task *task, Plan *plan);
Status multiply_filled(Multiplier *multiplier, Span span, Rows *rows);

Status multiply_by_diagonal(Multiplier *multiplier, Span span, Rows *rows);

Status multiply_by_column(Multiplier *multiplier, Span span, Rows *rows);

bool replay_uses_vectors(const Plan *plan);
Status replay_prepare(Task *task, Plan *plan);
Status replay_rows(Multiplier *multiplier, Index row, Index end_row, Rows *rows);
bool replay_learn(Multiplier *multiplier, const RowShape *shape, const Index *columns, size_t entry_count);
void replay_free(Multiplier *multiplier);

Status multiply_narrow(Multiplier *multiplier, Index row, Index end_row, Rows *rows);

enum { PANEL_ROWS = ROW_GROUP };
Status multiply_panel(Multiplier *multiplier, Index row, Index end_row, Rows *rows);
void panels_free(Multiplier *multiplier);

Status multiply_sorted(Multiplier *multiplier, const RowShape *shape, Rows *rows);
/* Computes and ends the rows of multiplier->run, which it empties. */
Status multiply_sorted_run(Multiplier *multiplier, Rows *rows);

Status multiply_dense(Multiplier *multiplier, const RowShape *shape, Rows *rows);
