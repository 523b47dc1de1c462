/* Runs a plan on its threads. Blocks are computed in any order and reach the sink in row order. */
#pragma once

#include "core/sparse/chain/worker.h"

/* A block on its way to the sink, with room for the sink's notes on it. */
typedef struct Parcel {
    Span span;
    RowBlock block;
    Rows rows;
    Buffer bytes;    /* the sink's; empty at first */
    Offset position; /* the sink's */
} Parcel;

static inline bool parcel_ends_row(const Parcel *parcel) { return parcel->span.piece + 1 == parcel->span.piece_count; }

/* Each block takes the three stages in turn; the first and last are optional. */
typedef struct Sink {
    void *context;
    const Monoid *monoid; /* for each worker's folder; optional */
    bool takes_pieces;    /* a long row may come as several blocks */
    /* In parallel, on the thread that computed the block. */
    Status (*prepare)(void *context, Worker *worker, Parcel *parcel);
    /* One block at a time, in order, on any thread. */
    Status (*commit)(void *context, Worker *worker, Parcel *parcel);
    /* In parallel again, on the thread whose cache holds the block. */
    void (*finish)(void *context, const Parcel *parcel);
    /* Words a failure of the sink's own, or returns STATUS_OK to leave it to the worker. Optional. */
    Status (*report)(void *context, Task *task);
} Sink;

Status flow_run(Task *task, const Plan *plan, const Sink *sink);
