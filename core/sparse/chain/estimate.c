#include "core/sparse/chain/estimate.h"

#include <inttypes.h>
#include <math.h>

#include "core/sparse/chain/worker.h"

enum {
    EXACT_COST = 1 << 20, /* a few milliseconds: just do the work */
    /* Rows are drawn in proportion to their cost, so only their entries per cost vary: a few percent at this many. */
    MOST_SAMPLES = 512,
    LEAST_SAMPLES = 4,
    SAMPLING_COST = 1 << 25, /* a tenth of a second */
};

static Status count_span(Worker *worker, Rows *rows, Span span, double *entries) {
    RowBlock block;
    TRY(budget_check(worker->plan->budget));
    TRY(worker_produce(worker, span, rows, &block));
    *entries = (double)row_block_entries(&block);
    return STATUS_OK;
}

static Status count_all(Worker *worker, Rows *rows, double *total) {
    for (Span span = {0}; plan_next_span(worker->plan, span, false, &span);) {
        double entries;
        TRY(count_span(worker, rows, span, &entries));
        *total += entries;
    }
    return STATUS_OK;
}

static Status sample(Worker *worker, Rows *rows, double *total) {
    const Plan *plan = worker->plan;
    double total_cost = (double)plan_total_cost(plan), spent = 0, density_sum = 0;
    size_t count = 0;
    for (; count < MOST_SAMPLES && (count < LEAST_SAMPLES || spent < MINIMUM(SAMPLING_COST, total_cost / 16));
         count++) {
        /* Multiples of the golden ratio cover the range evenly however few they are, and miss a grid's period. */
        uint64_t point = (uint64_t)(fmod(0.5 + 0.6180339887498949 * (double)count, 1) * (total_cost - 1));
        Index row = plan_row_at_cost(plan, 0, point), piece_count = plan_piece_count(plan, row);
        uint64_t before = plan_cost_before(plan, row);
        double cost = (double)(plan_cost_before(plan, row + 1) - before) / piece_count, entries;
        Index piece = (Index)((double)(point - before) / cost);
        TRY(count_span(worker, rows, (Span){row, row + 1, MINIMUM(piece, piece_count - 1), piece_count}, &entries));
        density_sum += entries / cost;
        spent += cost;
    }
    *total = density_sum / (double)count * total_cost;
    return STATUS_OK;
}

/* A sample of single rows would not show the methods that take several, so this computes a whole block. */
static Status name_method(Worker *worker, Rows *rows, Estimate *estimate) {
    const Plan *plan = worker->plan;
    Span span = {.end_row = plan_row_at_cost(
                     plan, 0, plan_total_cost(plan) > plan->tuning.block_cost ? plan_total_cost(plan) / 2 : 0)};
    double entries;
    if (!plan->is_serial && plan_next_span(plan, span, true, &span)) TRY(count_span(worker, rows, span, &entries));
    const Method *method = multiplier_main_method(worker->multiplier);
    estimate->method = method->name;
    estimate->method_reason = method->reason;
    return STATUS_OK;
}

static Status run_samples(Worker *worker, const Plan *plan, bool names_method, Estimate *estimate) {
    Rows rows = {0};
    double total = 0;
    Status status = worker_start(worker, plan, NULL);
    if (status == STATUS_OK && names_method) status = name_method(worker, &rows, estimate);
    if (status == STATUS_OK && !plan->is_serial) /* a sample would have effects */
        status = (plan_total_cost(plan) <= EXACT_COST ? count_all : sample)(worker, &rows, &total);
    rows_free(&rows);
    estimate->entries = plan_entry_bound(plan);
    if (!plan->is_serial) estimate->entries = MINIMUM(estimate->entries, (uint64_t)(total + 0.5));
    return status;
}

static Status estimate_entries(Task *task, Plan plan, bool names_method, Estimate *estimate) {
    if (!names_method) plan.economy = ECONOMY_NO_PREPARATION; /* a sample would not repay it */
    for (bool is_unfinished = true; is_unfinished;) {
        Plan chosen = plan;
        Worker worker = {0};
        Status status = methods_choose(task, &chosen);
        Status sampled = status == STATUS_OK ? run_samples(&worker, &chosen, names_method, estimate) : STATUS_OK;
        is_unfinished = sampled == STATUS_OUT_OF_MEMORY && plan_economize(&plan);
        if (sampled != STATUS_OK && !is_unfinished) status = worker_report(&worker, task, sampled);
        worker_free(&worker);
        memory_free(chosen.prepared);
        TRY(status);
    }
    return STATUS_OK;
}

Status chain_estimate(Task *task, const Chain *chain, Estimate *estimate) {
    Plan plan;
    Estimate found = {0};
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) status = plan_count_products(task, &plan, &found.products);
    if (status == STATUS_OK) status = estimate_entries(task, plan, chain->product != NULL, &found);
    if (status == STATUS_OK) {
        found.row_extent = plan.rows->extent;
        found.column_extent = plan.columns->extent;
        found.bytes = plan_result_bytes(&plan, found.entries);
        *estimate = found;
    }
    plan_free(&plan);
    return status;
}

Status chain_entry_bound(Task *task, const Chain *chain, uint64_t *bound) {
    Plan plan;
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) *bound = plan_entry_bound(&plan);
    plan_free(&plan);
    return status;
}

bool plan_passes_max_result(const Plan *plan, uint64_t entries) {
    return plan->chain->product && plan->budget->max_result &&
           plan_result_bytes(plan, entries) > plan->budget->max_result;
}

Status plan_refuse_result(Task *task, const Plan *plan, uint64_t entries) {
    return task_fail(task, STATUS_TOO_LARGE, plan->chain->place,
                     "the product would have about %" PRIu64
                     " entries and take %zu bytes; the limit is %zu bytes (--max-result). "
                     "Keep only the largest of each row with then=top:K or top(..., K), or give a mask",
                     entries, plan_result_bytes(plan, entries), task->budget.max_result);
}

Status plan_check_result(Task *task, const Plan *plan) {
    if (plan->is_serial || !plan_passes_max_result(plan, plan_entry_bound(plan))) return STATUS_OK;
    Estimate estimate;
    TRY(estimate_entries(task, *plan, false, &estimate));
    return plan_passes_max_result(plan, estimate.entries) ? plan_refuse_result(task, plan, estimate.entries)
                                                          : STATUS_OK;
}

uint64_t plan_extrapolate(const Plan *plan, Span span, uint64_t entries) {
    double projected = (double)entries / plan_progress(plan, span);
    uint64_t bound = plan_entry_bound(plan);
    return projected < (double)bound ? MAXIMUM((uint64_t)projected, entries) : bound;
}
