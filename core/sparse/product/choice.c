#include "core/sparse/product/choice.h"

#include "core/sparse/product/patterns.h"
#include "core/sparse/product/sorting_network.h"

/* ---- What a method can compute ---- */

static const Product *product_of(const Plan *plan) { return plan->chain->product; }

/* Whether products can be computed in any order and more than once, from values alone and within one type. */
static bool multiplies_values_alone(const Plan *plan) {
    const Operator *multiply = &product_of(plan)->multiply;
    return multiply->type == multiply->result_type && !operator_reads_coordinates(multiply) && !plan->is_serial;
}

static bool has_mask(const Plan *plan) { return product_of(plan)->mask.matrix && !product_of(plan)->mask_complement; }

static bool is_plus_times_f64(const Plan *plan) {
    return plan_inlines_plus_times(plan) && plan->right.type == VALUE_F64 && matrix_entries(&plan->right) > 0;
}

static bool has_diagonal_right(const Plan *plan) {
    return plan->right_is_diagonal && !operator_reads_coordinates(&product_of(plan)->multiply) &&
           !product_excludes_early(product_of(plan));
}

static bool has_one_column(const Plan *plan) {
    return plan->columns->count == 1 && matrix_entries(&plan->right) > 0 &&
           !operator_reads_coordinates(&product_of(plan)->multiply) && !product_excludes_early(product_of(plan));
}

/* A recording is made from a whole row, so no product may have been left out of it. */
static bool can_replay(const Plan *plan) {
    return multiplies_values_alone(plan) && !product_excludes_early(product_of(plan));
}

static bool has_inlined_loops(const Plan *plan) { return specialised_loops(plan) != NULL; }

static bool has_eight_byte_values(const Plan *plan) {
    return multiplies_values_alone(plan) && value_size(plan->right.type) == sizeof(uint64_t);
}

static bool has_whole_rows(UNUSED const Plan *plan, Span span) { return span.piece_count == 1; }

/* For a method that does not poll the budget. */
static bool is_short(const Plan *plan, Span span) {
    return span.piece_count == 1 && plan_span_cost(plan, span) <= plan->tuning.split_cost;
}

/* ---- When it is the fastest ---- */

static bool operands_are_full(const Plan *plan) {
    enum {
        LEAST_ROWS = 32, /* fewer do not repay a pass over `right` */
        MOST_GROWTH = 4, /* values in the filled copy for each entry of `right` */
        MOST_WASTE =
            14,         /* a product costs about 20 times as much scattered as in a vector; the rest pays for filling */
        POOL_SHARE = 8, /* the copy leaves the rest of the memory to other work */
    };
    const Matrix *left = &plan->left, *right = &plan->right;
    const MemoryPool *pool = plan->budget->pool;
    double middles = right->rows.count, values = middles * (double)filled_width(right->columns.count);
    double growth = values / (double)matrix_entries(right);
    return left->rows.count >= LEAST_ROWS && growth <= MOST_GROWTH &&
           growth * middles * left->rows.count <= MOST_WASTE * (double)matrix_entries(left) &&
           (!pool || values * sizeof(double) <= (double)pool->limit / POOL_SHARE);
}

static bool rows_repeat(const Plan *plan) {
    enum {
        LEAST_COST = 1 << 19,        /* the sample takes about a twentieth of this */
        LEAST_REUSE = 2,             /* of each row of `right`, to repay the pass that finds their patterns */
        LEAST_BATCHED_ROW_COST = 20, /* operators that are not inlined are called for every few rows */
    };
    const Matrix *left = &plan->left, *right = &plan->right;
    uint64_t cost = plan_total_cost(plan);
    return !plan->right_ascends && cost >= LEAST_COST &&
           matrix_entries(left) >= (Offset)LEAST_REUSE * MAXIMUM(left->rows.count, right->rows.count) &&
           (replay_uses_vectors(plan) || cost / LEAST_BATCHED_ROW_COST >= left->rows.count) &&
           product_rows_repeat(left, right);
}

static bool terms_repay_panels(const Plan *plan) {
    enum { LEAST_BATCHED_LENGTH = 8 }; /* operators that are not inlined are called for every term */
    return plan->economy < ECONOMY_SMALL_SCRATCH &&
           (plan_inlines_plus_times(plan) ||
            matrix_entries(&plan->right) >= (Offset)LEAST_BATCHED_LENGTH * plan->right.rows.count);
}

/* ---- The table. A row of the product goes to the first chosen method that takes it. ---- */

// clang-format off
const Method product_methods[] = {
    {"masked", "only the products that land on the mask are computed",
     has_mask, .multiply_span = multiply_masked},
    {"filled", "both operands are full enough to be multiplied as dense blocks",
     is_plus_times_f64, operands_are_full, filled_prepare, .multiply_span = multiply_filled, has_whole_rows},
    {"diagonal", "the right operand only scales the left one's columns",
     has_diagonal_right, .multiply_span = multiply_by_diagonal, is_short},
    {"column", "the result has one column, so each row is a single sum",
     has_one_column, .multiply_span = multiply_by_column, is_short},
    {"replay", "most rows have the structure of an earlier one, moved sideways",
     can_replay, rows_repeat, replay_prepare, .try_rows = replay_rows, 1, replay_learn, .free_state = replay_free},
    {"narrow", "rows have few products, in columns that lie close together",
     has_inlined_loops, .try_rows = multiply_narrow, 8},
    {"panel", "neighbouring rows draw on the same rows of the right operand",
     has_eight_byte_values, terms_repay_panels, .try_rows = multiply_panel, PANEL_ROWS, .free_state = panels_free},
    {"sorted", "rows have few products, or spread them thinly over the columns",
     .multiply_row = multiply_sorted},
    {"dense", "a row's products often meet, or are many for the columns that they span",
     .multiply_row = multiply_dense},
};
// clang-format on
const size_t product_method_count = COUNT_OF(product_methods);
_Static_assert(COUNT_OF(product_methods) <= MOST_METHODS, "raise MOST_METHODS");
enum { SORTED = COUNT_OF(product_methods) - 2, DENSE };

static bool takes_everything(const Method *method) { return method->multiply_span && !method->takes_span; }

static bool is_wanted(const Method *method, const Plan *plan) {
    if (method->can_compute && !method->can_compute(plan)) return false;
    if (method->prepare && (plan->prepared || plan->economy >= ECONOMY_NO_PREPARATION)) return false;
    if (method->multiply_row || takes_everything(method)) return true;
    if (plan->tuning.method) return strcmp(plan->tuning.method, method->name) == 0;
    return !method->is_worthwhile || method->is_worthwhile(plan);
}

Status methods_choose(Task *task, Plan *plan) {
    for (size_t index = 0; product_of(plan) && index < COUNT_OF(product_methods); index++) {
        const Method *method = &product_methods[index];
        if (!is_wanted(method, plan)) continue;
        if (method->prepare) TRY(method->prepare(task, plan));
        if (!method->prepare || plan->prepared) plan->methods |= 1U << index;
        if (takes_everything(method)) break;
    }
    return STATUS_OK;
}

/* ---- Sorted or dense, for each row that is left ---- */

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

static bool is_better_sorted(const Multiplier *multiplier, RowShape *shape) {
    /* Sorting takes 32 bytes a product and a dense row 9 a column, so past this the sort is the smaller. */
    enum { COLUMNS_PER_PRODUCT = 4 };
    const Plan *plan = multiplier->plan;
    uint64_t products = shape->products, width = shape->high - shape->low;
    const char *forced = plan->tuning.method;
    if (UNLIKELY(forced) && strcmp(forced, product_methods[SORTED].name) == 0) return true;
    if (UNLIKELY(forced) && strcmp(forced, product_methods[DENSE].name) == 0)
        return products == 0 || width > plan->dense_limit;

    if (products <= ALWAYS_SORTED) return true;
    if (row_comes_sorted(plan, shape->row) && products <= plan->tuning.split_cost) return true;
    /* Scanning a flag for every column is cheap beside this many products. */
    if (width <= FLAGS_PER_PRODUCT * products && width <= plan->tuning.dense_width) return false;
    if (products <= NETWORK_SIZE && multiplier->use_avx2 && !rows_overlap(multiplier)) return true;
    if (!shape->is_clipped) measure_columns(plan, shape);
    width = shape->high - shape->low;
    return width > plan->tuning.dense_width && width > COLUMNS_PER_PRODUCT * products &&
           !(width <= plan->dense_limit && rows_overlap(multiplier));
}

const Method *method_for_row(const Multiplier *multiplier, RowShape *shape) {
    return &product_methods[is_better_sorted(multiplier, shape) ? SORTED : DENSE];
}
