/* One thread of a chain: it turns a span into a block of rows that has been through every step. */
#pragma once

#include "core/sparse/product/choice.h"

typedef struct Worker {
    const Plan *plan;
    Multiplier *multiplier; /* with a product */
    Evaluator *evaluators;  /* for each step */
    Folder folder;          /* for the sink, if it folds */
    Scratch spare, flags, keys;
} Worker;

/* Free it even if this fails. */
Status worker_start(Worker *worker, const Plan *plan, const Monoid *sink_monoid);
void worker_free(Worker *worker);

/* The block lies in `rows`, or in the input itself if no step changes it. */
Status worker_produce(Worker *worker, Span span, Rows *rows, RowBlock *block);

/* Adds the error for a status that this worker returned. */
Status worker_report(const Worker *worker, Task *task, Status status);

/* steps.c and top.c; each rewrites the rows in place. */
Status step_apply(Worker *worker, Evaluator *evaluator, Index first_row, Rows *rows);
Status step_select(Worker *worker, Evaluator *evaluator, Index first_row, Rows *rows);
Status step_top(Worker *worker, uint64_t count, Rows *rows);
