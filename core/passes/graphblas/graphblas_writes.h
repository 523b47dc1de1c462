/* Which ops may change a tensor, through any alias. One walk builds it, and a query is a binary search. */
#pragma once

#include "core/ir/operation.h"

/* Values that may be one object share a Storage. */
typedef struct Storage {
    OperationList writers; /* in the order of the text */
    bool escapes;          /* an alias of it went where we cannot follow */
} Storage;

/* Stale once an op is made or moved, or its `scratch` is overwritten. */
typedef struct Writes {
    Context *context;
    Map storage_of;
    Storage unknown;              /* arguments, and the results of calls and control flow */
    OperationList shared_writers; /* of the unknown storage, or of any that escapes */
} Writes;

void writes_analyze(Context *context, Operation *root, Writes *writes);
/* An op after `first` and before `last`, which share a block, that may change `tensor`; NULL if there is none. */
const Operation *writer_between(const Writes *writes, const Value *tensor, const Operation *first,
                                const Operation *last);
