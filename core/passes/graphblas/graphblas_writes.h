/* Which ops may change a tensor, through any alias. One walk builds it, and a query is a binary search. */
#pragma once

#include "core/ir/operation.h"

/* Values that may be one object share one of these. */
typedef struct TensorAliases {
    OperationList writers; /* in the order of the text */
    bool escapes;          /* an alias of it went where we cannot follow */
} TensorAliases;

/* Keeps each op's position in its `scratch` until writes_release. Stale once an op is made or moved. */
typedef struct Writes {
    Context *context;
    Map storage_of;
    TensorAliases unknown;        /* arguments, and the results of calls and control flow */
    OperationList shared_writers; /* of the unknown storage, or of any that escapes */
    OperationList all_writers;
} Writes;

void writes_analyze(Context *context, Operation *root, Writes *writes);
/* An op after `first` and before `last`, which share a block, that may change `tensor`; NULL if there is none. */
const Operation *writer_between(const Writes *writes, const Value *tensor, const Operation *first,
                                const Operation *last);
/* The same for any tensor at all. */
const Operation *any_writer_between(const Writes *writes, const Operation *first, const Operation *last);
static inline void writes_release(Writes *writes) { scratch_release(writes->context, SCRATCH_OF_OPERATIONS); }
