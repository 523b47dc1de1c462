/* Every op that a chain can run becomes one: a fused op is a long chain, and any other a chain of one op. */
#pragma once

#include "core/execute/sparse.h"

/* The rows that the ops of a graphblas.by_rows are running on. */
typedef struct RowBand {
    const Operation *last;
    uint64_t rows, first_row, end_row;
    uint64_t limit;    /* on the entries that a chain gives to another op; one far past it abandons the band */
    uint64_t largest;  /* a bound on the most that any has given, or would */
    double share_done; /* of all the bands' work, once the running op is */
    bool is_abandoned;
    /* Whether the last op keeps what all the bands give, in one of these or in its own dense result. */
    bool is_gathered;
    Reduction total;
    Storage *totals;
} RowBand;

static inline bool band_is_whole(const RowBand *band) { return band->first_row == 0 && band->end_row == band->rows; }

/* Of its result. */
Shape from_dense_shape(Machine *machine, const Operation *op);

/* A multiply, apply, select, top-k, cast or reduction, or a fused line of them. */
void execute_chain(Machine *machine, Operation *op);
