/* A chain's operands made ready, and its work cut into spans of about equal cost. */
#pragma once

#include "core/sparse/chain.h"
#include "core/sparse/plan/tuning.h"

/* Rows from `first_row` to `end_row`, or one of the `piece_count` column ranges of a single very long row. */
typedef struct Span {
    Index first_row, end_row;
    Index piece, piece_count;
} Span;

/* What a chain has given up after running short of memory. Each level includes the one before. */
typedef enum Economy {
    ECONOMY_NONE,
    ECONOMY_NO_PREPARATION, /* no method that keeps its own form of an operand */
    ECONOMY_SMALL_SCRATCH,  /* the smallest accumulators, and no blocks held in advance */
} Economy;

/* A copy shares the operands, and is not freed. */
typedef struct Plan {
    const Chain *chain;
    Budget *budget;
    Tuning tuning;
    /* No longer transposed, and on common axes: left's columns are right's rows, and the mask has the result's. Without
     * a product, `left` is the input. */
    Matrix left, right, mask;
    Matrix intermediates[3]; /* what those borrow from */
    const Axis *rows, *columns;

    Offset longest_right_row; /* or a bound on it */
    Offset right_row_length;  /* if all have the same; otherwise 0 */
    bool right_ascends;       /* no entry lies left of one in an earlier row: a diagonal, a single column */
    bool right_is_diagonal;   /* one entry a row, each further right than the last */
    uint64_t *cost_before;    /* for each row, or NULL if every entry of `left` can be taken to cost `entry_cost` */
    uint64_t entry_cost;
    int thread_count;
    bool is_serial;      /* an operator has effects */
    size_t thread_bytes; /* what a thread may take for its accumulators, and again for blocks that wait their turn */
    Index dense_limit;   /* the widest accumulator that a thread may keep */
    Economy economy;

    /* Set by methods_choose, in a copy of the plan. */
    unsigned methods; /* a bit for each one that is tried */
    void *prepared;   /* one method's own form of `right`, in a single block; or NULL */
    Index band_rows;  /* if not 0, every block is a multiple of this many rows, whatever they cost */
} Plan;

/* Blocks are a multiple of this many rows where that is cheap, so that methods can take rows in groups. */
enum { ROW_GROUP = 4 };

typedef struct PlanOptions {
    const Monoid *sink_monoid; /* optional */
    bool compact_columns;      /* the sink keeps an array over the columns */
} PlanOptions;

/* Free the plan even if this fails. */
Status plan_create(Task *task, const Chain *chain, PlanOptions options, Plan *plan);
void plan_free(Plan *plan);
/* After a refused allocation: gives up one more thing that is there only for speed, and in the end half of the threads
 * at a time. False if nothing is left to give up, or the refusal came from the system and not from the budget. */
bool plan_economize(Plan *plan);

static inline uint64_t plan_cost_before(const Plan *plan, Index row) {
    return plan->cost_before ? plan->cost_before[row] : plan->left.row_start[row] * plan->entry_cost + row;
}
static inline uint64_t plan_total_cost(const Plan *plan) { return plan_cost_before(plan, plan->rows->count); }
static inline uint64_t plan_span_cost(const Plan *plan, Span span) {
    return plan_cost_before(plan, span.end_row) - plan_cost_before(plan, span.first_row);
}
/* The last row, from `first` on, with at most `cost` before it; one past the end if the total is no more. */
Index plan_row_at_cost(const Plan *plan, Index first, uint64_t cost);
/* How many pieces a row is worth cutting into; usually 1. */
Index plan_piece_count(const Plan *plan, Index row);
/* The span after `previous`; all zeros comes before the first. False at the end. */
bool plan_next_span(const Plan *plan, Span previous, bool may_split, Span *next);
/* The share of the cost that is done once the span is. */
double plan_progress(const Plan *plan, Span span);

/* before[i] is the number of products from `first_row` up to `first_row + i`, which goes as far as `end_row`. */
void plan_count_rows(const Plan *plan, Index first_row, Index end_row, uint64_t *before);
Status plan_count_products(Task *task, const Plan *plan, uint64_t *products);
/* The chain cannot give more entries. */
uint64_t plan_entry_bound(const Plan *plan);
/* Of the result as a matrix. */
size_t plan_result_bytes(const Plan *plan, uint64_t entries);
