/* The one loop nest of every op that computes a sparse result. It goes in rounds:
 *
 *   1. Deal the next rows into blocks of similar work, and make room for the most entries that they could give.
 *   2. scf.parallel over the blocks. For each row a source gives its entries in ascending order, the op's own code
 *      changes or drops each, and what is left is appended.
 *   3. Close the gaps between the blocks. The entries stay as the result, or are folded in order and forgotten.
 *
 * So nothing is allocated in parallel, no result depends on the number of threads, and memory holds only the result. */
#pragma once

#include "core/passes/lower/scalars.h"
#include "core/passes/lower/tensors.h"

typedef struct RowEntry {
    Value *row, *column, *value;
} RowEntry;

typedef struct RowEstimate {
    Value *entries; /* at most */
    Value *work;
} RowEstimate;

/* Which of a row's columns have a sum: a bit for each, under levels with a bit for each word below that is not zero. */
enum { BITMAP_LEVELS = 3 };

typedef struct RowSource {
    const Operation *op;
    const Type *element;
    Value *row_count, *column_count;
    Value *longest;             /* no row has more entries */
    Value *blocks;              /* how many run at once */
    bool in_order;              /* regions have effects */
    bool by_columns, is_vector; /* how its rows and columns look to a region */

    RowEstimate (*estimate)(Emitter *out, const struct RowSource *source, Value *row);
    /* Opens scopes in which each entry of the row is at hand in turn. */
    RowEntry (*begin)(Emitter *out, const struct RowSource *source, Value *row);

    /* For those two. */
    Compressed left, right, mask; /* with no mask, its arrays are NULL */
    bool complements_mask;
    Summation sum;
    Compressed words; /* see write_words */
    Value *sums, *is_masked, *bitmap[BITMAP_LEVELS], *top_words;
    Value *dense; /* a dense tensor's values, the one value of every entry, or a slice's list */
    bool skips_zeros;
} RowSource;

/* For the loop of `op`. The caller fills in the rest. */
RowSource source_for(Emitter *out, const Operation *op, const Type *element, Value *row_count, Value *column_count);
/* A region's row and column. */
ValueList entry_place(Emitter *out, const RowSource *source, RowEntry entry);

RowSource source_of_matrix(Emitter *out, const Operation *op, Compressed matrix);
/* Of union, intersect or update. For any other op, the entries of either, with the left one's value first. */
RowSource source_of_merge(Emitter *out, const Operation *op, Compressed left, Compressed right);
/* The rows that a graphblas.slice names. */
RowSource source_of_slice(Emitter *out, const Operation *op, Compressed matrix);
/* `value` wherever the matrix has no entry. */
RowSource source_of_complement(Emitter *out, const Operation *op, Compressed matrix, Value *value);
/* Every position of an array that holds the rows in turn, or of a scalar. */
RowSource source_of_dense(Emitter *out, const Operation *op, Value *dense, ValueList extents);
/* The mask may be absent. */
RowSource source_of_product(Emitter *out, const Operation *multiply, Compressed left, Compressed right, Compressed mask,
                            bool has_one_column);

typedef struct RowNest {
    const RowSource *source;
    Value *row;
    uint32_t outer_depth, row_depth; /* how many scopes are open around the loop, and within a row */
    Value *positions, *first_rows, *starts;
    Variable *coordinates, *values, *used, *next_row, *at;
} RowNest;

/* Leaves the emitter at the start of a row. `limit`, if not NULL, is the most entries that a row will append. */
RowNest begin_rows(Emitter *out, const RowSource *source, const Type *element, Value *limit);
/* Closes the source's scopes, for code that follows a row's last entry. */
static inline void end_entries(Emitter *out, const RowNest *loop) { end_to(out, loop->row_depth); }
void append_entry(Emitter *out, const RowNest *loop, Value *column, Value *value);
/* Ends the loop in one of three ways. The first gives new arrays. */
Compressed end_rows_as_matrix(Emitter *out, RowNest *loop);
/* The same where each row has appended its own number, or nothing. */
Compressed end_rows_as_vector(Emitter *out, RowNest *loop);
/* Opens scopes in which each appended entry is at hand, in order and on one thread. Close with end_folding. */
RowEntry begin_folding(Emitter *out, RowNest *loop);
void end_folding(Emitter *out, RowNest *loop);

/* All that the source gives. */
Compressed matrix_from_source(Emitter *out, const RowSource *source);
