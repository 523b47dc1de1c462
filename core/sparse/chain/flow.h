/* Runs a plan on its threads. Blocks are computed in any order and reach the sink in row order. */
#pragma once

#include "core/sparse/chain/worker.h"

/* A block on its way to the sink, with room for the sink's notes on it. */
typedef struct PendingBlock {
    Span span;
    RowBlock block;
    Rows rows;
    Buffer bytes;          /* for the sink to use; empty at first */
    Offset entries_before; /* in earlier blocks; set for the commit */
    Offset result_count;   /* for the sink to use */
} PendingBlock;

static inline bool pending_ends_row(const PendingBlock *pending) {
    return pending->span.piece + 1 == pending->span.piece_count;
}

/* Each block takes the three stages in turn; the first and last are optional. */
typedef struct Sink {
    void *context;
    const Monoid *monoid; /* for each worker's folder; optional */
    bool takes_pieces;    /* a long row may come as several blocks */
    bool heeds_max_result;
    /* In parallel, on the thread that computed the block. */
    Status (*prepare)(void *context, Worker *worker, PendingBlock *pending);
    /* One block at a time, in order, on any thread. After a STATUS_OUT_OF_MEMORY that is not `own_failure`, the
     * same rows may come again. */
    Status (*commit)(void *context, Worker *worker, PendingBlock *pending);
    /* In parallel again, on the thread whose cache holds the block. */
    void (*finish)(void *context, const PendingBlock *pending);
    /* Optional. If the chain fails and this holds a failure, that is returned as it is, with no diagnostic. */
    const Status *own_failure;
} Sink;

/* If the budget refuses memory, this frees what it holds and goes on from the last committed block, for as long as
 * plan_economize finds something to give up. */
Status flow_run(Task *task, const Plan *plan, const Sink *sink);
