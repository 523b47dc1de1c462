#include "core/sparse/chain/worker.h"

Status worker_start(Worker *worker, const Plan *plan, const Monoid *sink_monoid) {
    const Chain *chain = plan->chain;
    *worker = (Worker){.plan = plan};
    worker->evaluators = memory_allocate_zeroed(plan->budget, chain->step_count, sizeof(Evaluator));
    if (!worker->evaluators) return STATUS_OUT_OF_MEMORY;
    for (size_t index = 0; index < chain->step_count; index++)
        if (chain->steps[index].kind != STEP_TOP &&
            !evaluator_start(&worker->evaluators[index], plan->budget, &chain->steps[index].op))
            return STATUS_OUT_OF_MEMORY;
    if (sink_monoid) TRY(folder_start(&worker->folder, plan->budget, sink_monoid));
    if (!chain->product) return STATUS_OK;
    worker->multiplier = memory_allocate_zeroed(plan->budget, 1, sizeof(Multiplier));
    return worker->multiplier ? multiplier_start(worker->multiplier, plan) : STATUS_OUT_OF_MEMORY;
}

void worker_free(Worker *worker) {
    for (size_t index = 0; worker->evaluators && index < worker->plan->chain->step_count; index++)
        evaluator_free(&worker->evaluators[index]);
    memory_free(worker->evaluators);
    if (worker->multiplier) multiplier_free(worker->multiplier);
    memory_free(worker->multiplier);
    folder_free(&worker->folder);
    scratch_free(&worker->spare);
    scratch_free(&worker->flags);
    scratch_free(&worker->keys);
}

/* Of an input that has every position, from entry `first` on. */
static void list_columns(Index width, Offset first, Offset count, Index *indices) {
    for (Offset at = 0; at < count;) {
        Index column = (Index)((first + at) % width), run = (Index)MINIMUM(width - column, count - at);
        VECTORIZE for (Index step = 0; step < run; step++) indices[at + step] = column + step;
        at += run;
    }
}

static Status copy_input(const Plan *plan, Span span, Rows *rows) {
    const Matrix *input = &plan->left;
    Offset begin = input->row_start[span.first_row], length = input->row_start[span.end_row] - begin;
    Offset end = begin + length * (span.piece + 1) / span.piece_count;
    begin += length * span.piece / span.piece_count;
    TRY(rows_begin(plan->budget, rows, input->type, span.end_row - span.first_row));
    TRY(rows_reserve(plan->budget, rows, end - begin));
    if (input->indices)
        memcpy(rows->indices.data, input->indices + begin, (end - begin) * sizeof(Index));
    else
        list_columns(input->columns.count, begin, end - begin, rows->indices.data);
    if (!input->values)
        values_fill(input->type, rows->values.data, end - begin, plan->chain->fill);
    else
        memcpy(rows->values.data, values_at(input->type, input->values, begin),
               (end - begin) * value_size(input->type));
    for (Index row = span.first_row; row < span.end_row; row++) {
        rows->entries = MINIMUM(input->row_start[row + 1], end) - begin;
        rows_end_row(rows);
    }
    return STATUS_OK;
}

static Status run_step(Worker *worker, size_t index, Index first_row, Rows *rows) {
    const Step *step = &worker->plan->chain->steps[index];
    if (step->kind == STEP_TOP) return step_top(worker, step->count, rows);
    return (step->kind == STEP_APPLY ? step_apply : step_select)(worker, &worker->evaluators[index], first_row, rows);
}

Status worker_produce(Worker *worker, Span span, Rows *rows, RowBlock *block) {
    const Plan *plan = worker->plan;
    const Chain *chain = plan->chain;
    const Matrix *input = &plan->left;
    Index row_count = span.end_row - span.first_row;
    if (!chain->product && chain->step_count == 0 && span.piece_count == 1 && input->indices) {
        *block = (RowBlock){input->type,    plan->rows,   plan->columns,
                            span.first_row, row_count,    input->row_start + span.first_row,
                            input->indices, input->values};
        return STATUS_OK;
    }
    /* All that an ordinary block can need, at once: growing by steps would copy it and fault in pages on the way. */
    rows->entries = 0;
    rows->type = chain->product ? chain->product->multiply.result_type : input->type;
    TRY(rows_reserve(plan->budget, rows, MINIMUM(plan->tuning.block_cost * 5 / 4, plan_total_cost(plan))));
    TRY(chain->product ? multiply_span(worker->multiplier, span, rows) : copy_input(plan, span, rows));
    for (size_t index = 0; index < chain->step_count; index++) {
        TRY(budget_check(plan->budget));
        TRY(run_step(worker, index, span.first_row, rows));
    }
    *block = (RowBlock){rows->type, plan->rows,        plan->columns,      span.first_row,
                        row_count,  rows_starts(rows), rows_indices(rows), rows->values.data};
    return STATUS_OK;
}

static const Evaluator *find_fault(const Worker *worker) {
    const Multiplier *multiplier = worker->multiplier;
    if (multiplier && multiplier->multiply.fault) return &multiplier->multiply;
    if (multiplier && multiplier->add.evaluator.fault) return &multiplier->add.evaluator;
    for (size_t index = 0; index < worker->plan->chain->step_count; index++)
        if (worker->evaluators[index].fault) return &worker->evaluators[index];
    return &worker->folder.evaluator;
}

Status worker_report(const Worker *worker, Task *task, Status status) {
    switch (status) {
    case STATUS_OUT_OF_MEMORY: return task_fail_memory(task);
    case STATUS_INVALID: return operator_report(task, find_fault(worker)->op, find_fault(worker)->fault);
    case STATUS_CANCELLED:
    case STATUS_REQUEUED:
    case STATUS_DEADLINE: return task_check(task);
    default: return status;
    }
}
