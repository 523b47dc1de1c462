/* The entries to be written, from memory or from a chain: formatted in parallel, and delivered in order. */
#pragma once

#include "core/formats/common/file.h"
#include "core/formats/common/output.h"
#include "core/sparse/chain.h"

typedef struct Contents {
    Shape shape;
    ValueType type;
    const Tensor *tensor; /* or else */
    const Chain *chain;
    const Labels *labels; /* of each mode; may be NULL */
} Contents;

/* The entries from `begin` to `end`: of `rows`, from its first row on, or else of `list`. */
typedef struct Run {
    const RowBlock *rows;
    const EntryList *list;
    Offset begin, end;
} Run;

/* Both run on worker threads: `format` for several runs at once, `deliver` for one at a time. */
typedef struct RunWriter {
    void *context;
    void (*format)(const void *context, const Run *run, Buffer *bytes);
    Status (*deliver)(void *context, Text bytes);
} RunWriter;

/* For a chain, `expected` is the count that an earlier pass gave, if any; another count is an error. */
#define UNCOUNTED UINT64_MAX
Status write_runs(Task *task, const Contents *contents, Offset expected, const RunWriter *writer);

/* A first pass, which shows each block to `visit` and heeds max_result. */
Status visit_chain_blocks(Task *task, const Chain *chain,
                          Status (*visit)(void *context, const RowBlock *block, Text none), void *context);
