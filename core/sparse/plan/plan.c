#include "core/sparse/plan/plan.h"

#include <inttypes.h>

#include "core/sparse/memo.h"
#include "core/sparse/parallel.h"

ValueType chain_type(const Chain *chain) {
    ValueType type = chain->product ? chain->product->multiply.result_type : chain->input.matrix->type;
    for (size_t index = 0; index < chain->step_count; index++)
        if (chain->steps[index].kind == STEP_APPLY) type = chain->steps[index].op.result_type;
    return type;
}

static uint64_t height(Operand operand) {
    return (operand.transposed ? operand.matrix->columns : operand.matrix->rows).extent;
}
static uint64_t width(Operand operand) {
    return (operand.transposed ? operand.matrix->rows : operand.matrix->columns).extent;
}

#define SHAPE "%" PRIu64 "x%" PRIu64

static Status check_product(Task *task, const Product *product, Place place) {
    Operand left = product->left, right = product->right, mask = product->mask;
    if (width(left) != height(right))
        return task_fail(task, STATUS_INVALID, place,
                         "cannot multiply " SHAPE " by " SHAPE ": the inner dimensions differ", height(left),
                         width(left), height(right), width(right));
    if (mask.matrix && (height(mask) != height(left) || width(mask) != width(right)))
        return task_fail(task, STATUS_INVALID, place, "the mask is " SHAPE ", but the product is " SHAPE, height(mask),
                         width(mask), height(left), width(right));
    const Operator *multiply = &product->multiply;
    if (left.matrix->type != multiply->type || right.matrix->type != multiply->type ||
        product->add.combine.type != multiply->result_type)
        return task_fail(task, STATUS_INTERNAL, place, "a product's operands and operators differ in type");
    return STATUS_OK;
}

static Status check_steps(Task *task, const Chain *chain) {
    for (Chain before = *chain; before.step_count--;) {
        const Step *step = &chain->steps[before.step_count];
        if (step->kind == STEP_TOP && chain_type(&before) == VALUE_C128)
            return task_fail(task, STATUS_INVALID, chain->place, "complex values have no order, so no largest");
        if (step->kind != STEP_TOP && step->op.type != chain_type(&before))
            return task_fail(task, STATUS_INTERNAL, chain->place, "a step does not take the type that reaches it");
    }
    return STATUS_OK;
}

static Status orient(Task *task, Operand operand, Matrix *result) {
    if (operand.transposed) return matrix_memo_transpose(task, operand.matrix, result);
    *result = matrix_borrow(operand.matrix);
    return STATUS_OK;
}

/* As orient, for the operand that gives the result its columns. */
static Status orient_last(Task *task, Plan *plan, Operand operand, bool compact_columns, Matrix *result) {
    Matrix *oriented = &plan->intermediates[0];
    TRY(orient(task, operand, oriented));
    plan->columns = &result->columns;
    if (compact_columns && axis_wants_compression(oriented->columns.count, matrix_entries(oriented)))
        return matrix_compact_columns(task, oriented, result);
    *result = matrix_borrow(oriented);
    return STATUS_OK;
}

static Status prepare_product(Task *task, Plan *plan, const Product *product, bool compact_columns) {
    TRY(check_product(task, product, plan->chain->place));
    TRY(orient_last(task, plan, product->right, compact_columns, &plan->right));
    Matrix *left = &plan->intermediates[1], *mask = &plan->intermediates[2];
    TRY(orient(task, product->left, left));
    TRY(matrix_move_to_axes(task, left, &left->rows, &plan->right.rows, &plan->left));
    if (!product->mask.matrix) return STATUS_OK;
    TRY(orient(task, product->mask, mask));
    return matrix_move_to_axes(task, mask, plan->rows, plan->columns, &plan->mask);
}

/* One loop over the terms and one over the rows, since a loop for each short row would be mispredicted. */
enum { COUNTED_AT_ONCE = 1024 };

void plan_count_rows(const Plan *plan, Index first_row, Index end_row, uint64_t *before) {
    const Offset *row_start = plan->left.row_start + first_row, *bounds = plan->right.row_start;
    size_t row_count = end_row - first_row, row = 0;
    for (; plan->right_row_length && row <= row_count; row++)
        before[row] = (row_start[row] - row_start[0]) * plan->right_row_length;
    uint64_t running[COUNTED_AT_ONCE + 1], total = 0;
    for (Offset first = row_start[0]; row <= row_count; first += COUNTED_AT_ONCE) {
        const Index *middles = plan->left.indices + first;
        size_t count = MINIMUM(row_start[row_count] - first, COUNTED_AT_ONCE);
        running[0] = total;
        for (size_t at = 0; at < count; at++) running[at + 1] = total += bounds[middles[at] + 1] - bounds[middles[at]];
        for (; row <= row_count && row_start[row] <= first + count; row++)
            before[row] = running[row_start[row] - first];
    }
}

/* Leaves each row's own cost where the sum up to its end will be. */
static void cost_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Plan *plan = context;
    uint64_t before[COUNTED_AT_ONCE + 1];
    for (size_t first = begin; first < end; first += COUNTED_AT_ONCE) {
        size_t count = MINIMUM(end - first, COUNTED_AT_ONCE);
        plan_count_rows(plan, first, first + count, before);
        for (size_t row = 0; row < count; row++)
            plan->cost_before[first + row + 1] =
                before[row + 1] - before[row] + matrix_row_length(&plan->left, first + row) + 1;
    }
}

/* A number that several threads work out together. */
typedef struct Measurement {
    const Plan *plan;
    _Atomic uint64_t value;
} Measurement;

static void find_longest(void *context, size_t begin, size_t end, UNUSED int worker) {
    Measurement *search = context;
    Offset longest = 0, known = search->value;
    for (size_t row = begin; row < end; row++) longest = MAXIMUM(longest, matrix_row_length(&search->plan->right, row));
    while (longest > known && !atomic_compare_exchange_weak(&search->value, &known, longest)) continue;
}

/* Whether each index, through all the rows, is at least `step` more than the one before. */
static bool indices_ascend(const Matrix *matrix, Index step) {
    for (Offset entry = 1, end = matrix_entries(matrix); entry < end; entry++)
        if (matrix->indices[entry - 1] + step > matrix->indices[entry]) return false;
    return true;
}

/* Finds what the methods need to know of `right`. Skipped if `left` is so much smaller that a pass over `right` would
 * show in the time. */
static Status measure_right(Task *task, Plan *plan) {
    const Matrix *right = &plan->right;
    plan->longest_right_row = plan->columns->count;
    if (right->rows.count / 4 > matrix_entries(&plan->left) + plan->rows->count) return STATUS_OK;
    Measurement longest = {plan, 0};
    TRY(parallel_for(task, right->rows.count, 4 * LIGHT_GRAIN, find_longest, &longest));
    plan->longest_right_row = longest.value;
    if (longest.value * right->rows.count == matrix_entries(right)) plan->right_row_length = longest.value;
    plan->right_ascends = matrix_entries(right) / 4 <= matrix_entries(&plan->left) && indices_ascend(right, 0);
    plan->right_is_diagonal = plan->right_ascends && plan->right_row_length == 1 && indices_ascend(right, 1);
    return STATUS_OK;
}

/* If no row of `right` is this many times longer than their mean, or all are short, the mean stands in for each, which
 * saves a pass of scattered reads over `left`. */
enum { EVEN_ROW_SPREAD = 4, SHORT_ROW = 32 };

static Status measure_product(Task *task, Plan *plan) {
    Index rows = plan->rows->count;
    Offset entries = matrix_entries(&plan->left),
           mean = matrix_entries(&plan->right) / MAXIMUM(plan->right.rows.count, 1) + 1;
    plan->entry_cost = mean + 1;
    TRY(measure_right(task, plan));
    if (plan->longest_right_row <= MAXIMUM(EVEN_ROW_SPREAD * mean, SHORT_ROW)) return STATUS_OK;
    plan->cost_before = memory_allocate(&task->budget, (size_t)rows + 1, sizeof *plan->cost_before);
    if (!plan->cost_before) return task_fail_memory(task);
    TRY(parallel_for(task, rows, (uint64_t)LIGHT_GRAIN * rows / (entries + rows + 1) + 1, cost_rows, plan));
    plan->cost_before[0] = 0;
    for (Index row = 0; row < rows; row++) plan->cost_before[row + 1] += plan->cost_before[row];
    return STATUS_OK;
}

static bool has_effects(const Operator *op) { return op->kind == OPERATOR_CUSTOM && op->custom.is_serial; }

static bool chain_has_effects(const Chain *chain) {
    for (size_t index = 0; index < chain->step_count; index++)
        if (chain->steps[index].kind != STEP_TOP && has_effects(&chain->steps[index].op)) return true;
    return chain->product && (has_effects(&chain->product->multiply) || has_effects(&chain->product->add.combine));
}

/* Accumulators may grow with the operands, to a quarter of their size over all threads. A small pool shrinks them, and
 * the backlog of blocks, so that many threads cannot fail what one would finish. */
static void share_memory(Plan *plan) {
    const MemoryPool *pool = plan->budget->pool;
    plan->thread_bytes = pool ? pool->limit / 8 / plan->thread_count : SIZE_MAX;
    if (plan->economy == ECONOMY_SMALL_SCRATCH) plan->thread_bytes = 0;
    if (!plan->chain->product) return;
    size_t column_bytes = value_size(plan->chain->product->multiply.result_type) + 1;
    size_t by_operands =
        (matrix_bytes(&plan->left) + matrix_bytes(&plan->right)) / 4 / plan->thread_count / column_bytes;
    size_t most = MINIMUM(MAXIMUM(plan->thread_bytes / column_bytes, plan->tuning.block_cost), MAX_AXIS_COUNT);
    plan->tuning.dense_width = MINIMUM(plan->tuning.dense_width, most);
    plan->dense_limit = MAXIMUM(MINIMUM(by_operands, most), plan->tuning.dense_width);
}

Status plan_create(Task *task, const Chain *chain, PlanOptions options, Plan *plan) {
    *plan = (Plan){.chain = chain,
                   .budget = &task->budget,
                   .tuning = chain->tuning ? *chain->tuning : DEFAULT_TUNING,
                   .entry_cost = 1};
    plan->rows = &plan->left.rows;
    TRY(task_check(task));
    TRY(check_steps(task, chain));
    plan->is_serial = chain_has_effects(chain) || (options.sink_monoid && has_effects(&options.sink_monoid->combine));
    if (chain->product) {
        TRY(prepare_product(task, plan, chain->product, options.compact_columns));
        TRY(measure_product(task, plan));
    } else {
        TRY(orient_last(task, plan, chain->input, options.compact_columns, &plan->left));
    }
    uint64_t worthwhile = plan->is_serial ? 1 : plan_total_cost(plan) / plan->tuning.thread_cost + 1;
    plan->thread_count = (int)MINIMUM(worthwhile, (uint64_t)budget_threads(&task->budget));
    share_memory(plan);
    return STATUS_OK;
}

void plan_free(Plan *plan) {
    matrix_free(&plan->left);
    matrix_free(&plan->right);
    matrix_free(&plan->mask);
    for (size_t index = 0; index < COUNT_OF(plan->intermediates); index++) matrix_free(&plan->intermediates[index]);
    memory_free(plan->cost_before);
}

bool plan_economize(Plan *plan) {
    /* An operator with effects must not see an entry twice. */
    if (plan->is_serial || plan->budget->memory_failure == STATUS_OUT_OF_MEMORY) return false;
    if (plan->economy < ECONOMY_SMALL_SCRATCH)
        plan->economy++;
    else if (plan->thread_count > 1)
        plan->thread_count /= 2;
    else
        return false;
    share_memory(plan);
    return true;
}

Index plan_row_at_cost(const Plan *plan, Index first, uint64_t cost) {
    uint64_t row = first, step = 1;
    for (; row + step <= plan->rows->count && plan_cost_before(plan, row + step) <= cost; step *= 2) row += step;
    while (step /= 2)
        if (row + step <= plan->rows->count && plan_cost_before(plan, row + step) <= cost) row += step;
    return (Index)row;
}

/* Every piece of a product searches each of the row's right rows for its columns, at about the cost of this many
 * products. */
enum { SEARCH_COST = 32 };

Index plan_piece_count(const Plan *plan, Index row) {
    uint64_t cost = plan_cost_before(plan, row + 1) - plan_cost_before(plan, row);
    /* Steps copy a row whether it is in pieces or not, so a long vector might as well stay in cache. */
    bool is_copied = !plan->chain->product && plan->chain->step_count;
    if (cost <= (is_copied ? 2 * plan->tuning.block_cost : plan->tuning.split_cost)) return 1;
    if (!plan->chain->product) return (Index)(cost / plan->tuning.block_cost + 1);
    /* Pieces narrow enough for the second-level cache, if the searches allow; else one for each thread that would idle.
     */
    uint64_t cheap = cost / (matrix_row_length(&plan->left, row) * SEARCH_COST + plan->tuning.block_cost);
    uint64_t narrow = (uint64_t)plan->columns->count * 16 / plan->tuning.dense_width;
    uint64_t shared = (uint64_t)((double)cost / (double)plan_total_cost(plan) * plan->thread_count + 0.75);
    return (Index)MAXIMUM(MAXIMUM(MINIMUM(cheap, narrow), shared), 1);
}

/* A block is stretched to a whole number of row groups if its entries still fit in cache and its time stays short. */
static Index round_to_groups(const Plan *plan, Index first, Index end) {
    Index unit = plan->band_rows ? plan->band_rows : ROW_GROUP;
    Span rounded = {first, MINIMUM(first + (MAXIMUM(end - first, 1) + unit - 1) / unit * unit, plan->rows->count)};
    uint64_t cost = plan_span_cost(plan, rounded), block_cost = plan->tuning.block_cost;
    bool is_narrow = plan->columns->count <= block_cost / 2 && cost <= 16 * plan->tuning.split_cost &&
                     cost <= plan_total_cost(plan) / 4 / plan->thread_count;
    return cost <= ROW_GROUP * block_cost || is_narrow || plan->band_rows ? rounded.end_row : end;
}

bool plan_next_span(const Plan *plan, Span previous, bool may_split, Span *next) {
    *next = previous;
    if (++next->piece < previous.piece_count) return true;
    Index first = previous.end_row;
    if (first == plan->rows->count) return false;
    Index end = plan_row_at_cost(plan, first, plan_cost_before(plan, first) + plan->tuning.block_cost);
    if (plan->chain->product) end = round_to_groups(plan, first, end);
    *next = end > first ? (Span){first, end, 0, 1}
                        : (Span){first, first + 1, 0, may_split ? plan_piece_count(plan, first) : 1};
    return true;
}

double plan_progress(const Plan *plan, Span span) {
    double before = (double)plan_cost_before(plan, span.first_row),
           after = (double)plan_cost_before(plan, span.end_row);
    return (before + (after - before) * (span.piece + 1) / span.piece_count) / (double)plan_total_cost(plan);
}

static void count_products(void *context, size_t begin, size_t end, UNUSED int worker) {
    Measurement *count = context;
    const Plan *plan = count->plan;
    uint64_t products = 0;
    for (Offset entry = begin; entry < end; entry++)
        products += matrix_row_length(&plan->right, plan->left.indices[entry]);
    count->value += products;
}

Status plan_count_products(Task *task, const Plan *plan, uint64_t *products) {
    Measurement count = {plan, 0};
    if (plan->chain->product) TRY(parallel_for(task, matrix_entries(&plan->left), LIGHT_GRAIN, count_products, &count));
    *products = count.value;
    return STATUS_OK;
}

uint64_t plan_entry_bound(const Plan *plan) {
    const Chain *chain = plan->chain;
    uint64_t bound = matrix_entries(&plan->left), longest_row = plan->columns->count;
    if (chain->product)
        bound = plan->cost_before ? plan_total_cost(plan) - bound - plan->rows->count
                                  : saturating_multiply(bound, plan->longest_right_row);
    if (plan->mask.row_start && !chain->product->mask_complement) bound = MINIMUM(bound, matrix_entries(&plan->mask));
    for (size_t index = 0; index < chain->step_count; index++)
        if (chain->steps[index].kind == STEP_TOP) longest_row = MINIMUM(longest_row, chain->steps[index].count);
    return MINIMUM(bound, longest_row * plan->rows->count);
}

size_t plan_result_bytes(const Plan *plan, uint64_t entries) {
    size_t bytes = saturating_multiply(entries, sizeof(Index) + value_size(chain_type(plan->chain)));
    return MINIMUM(bytes, SIZE_MAX / 2) + ((size_t)plan->rows->count + 1) * sizeof(Offset);
}
