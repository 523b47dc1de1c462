/* Which method computes which rows of a product. All methods give the same bits, so the choice is one of speed. */
#pragma once

#include "core/sparse/product/multiplier.h"

typedef struct Method {
    const char *name, *reason; /* for users */

    /* Asked once for each product. NULL means always. */
    bool (*can_compute)(const Plan *plan);
    bool (*is_worthwhile)(const Plan *plan);
    /* Optional. Sets plan->prepared, or leaves it NULL to be passed over, as when its memory is refused. */
    Status (*prepare)(Task *task, Plan *plan);

    /* A method has one of the three hooks below. */

    /* Computes the whole of any span for which `takes_span` holds or is NULL. */
    Status (*multiply_span)(Multiplier *multiplier, Span span, Rows *rows);
    bool (*takes_span)(const Plan *plan, Span span);

    /* Computes and ends as many rows from `row` on as suit it, perhaps none. It is tried less often while it takes
     * fewer than `least_rows`. If it meets an operator's fault, its rows are discarded and it is not tried again. */
    Status (*try_rows)(Multiplier *multiplier, Index row, Index end_row, Rows *rows);
    Index least_rows;
    /* Optional. Is shown the columns of a row that it did not take, and says whether it will take more such rows. */
    bool (*learn)(Multiplier *multiplier, const RowShape *shape, const Index *columns, size_t entry_count);

    /* Appends the entries of any one row; see method_for_row. */
    Status (*multiply_row)(Multiplier *multiplier, const RowShape *shape, Rows *rows);

    void (*free_state)(Multiplier *multiplier); /* optional */
} Method;

/* In order of preference. Those that compute single rows come last. */
extern const Method product_methods[];
extern const size_t product_method_count;

/* Sets the plan's last fields. The caller frees plan->prepared, even on failure. Does nothing without a product. */
Status methods_choose(Task *task, Plan *plan);

/* Two vectors of products are sorted in less time than a dense row takes to set up and scan. */
enum { ALWAYS_SORTED = 16 };
/* For a row that no other method took. It may narrow the shape's columns. */
const Method *method_for_row(const Multiplier *multiplier, RowShape *shape);
