/* On a grid or a band, nearly every row has the structure of an earlier one, moved sideways. The first two rows of each
 * structure are computed by another method, and the second is recorded: which products go into which entries. Later
 * ones replay the recording, and never read a column of B, set a flag or sort. */
#pragma once

#include "core/sparse/product/multiplier.h"
#include "core/sparse/product/patterns.h"

enum {
    ROWS_AT_ONCE = 4, /* of one recording: they share its decoding, and their additions overlap in time */
    /* Both operands are read in streams, but out of order within a few rows, so the hardware does not prefetch them. */
    PREFETCH_ENTRIES = 256,
};

/* One product: a term, an entry of that term's row of B, and the place in the result's row that it is added to. */
typedef struct ProductSlot {
    uint16_t term, entry, place;
} ProductSlot;

/* Rows with the same recording that are computed together. */
typedef struct RowGroup {
    size_t count;
    bool share_terms; /* they scale the very same rows of B, as the unknowns of a mesh's node do, and share each load */
    Offset terms[ROWS_AT_ONCE], entries[ROWS_AT_ONCE]; /* each row's first term, and its first entry in the result */
} RowGroup;

/* Columns are relative to the row's base, which is the first column of its first term. */
typedef struct Recording {
    uint64_t hash;
    Index term_count, entry_count, products;
    PatternKey *keys; /* of each term's row of B */
    Index *columns;
    /* The slots come in runs, each from one boundary to the next. The two files below arrange them differently. */
    Index *boundaries;
    ProductSlot *slots;
    uint16_t *lengths;           /* of the terms; only for rounds */
    struct Recording *successor; /* the one that the next row used last time, which is tried first */
    RowGroup waiting;            /* rows that have their columns, but not yet their values */
} Recording;

/* The values of a batch of rows. Term numbers are relative to the first term of these rows. */
typedef struct ReplayArrays {
    const void *factors, *right_values;
    const Offset *begins; /* of each term, in `right_values` */
    void *sums;
} ReplayArrays;

/* Each file arranges a new recording from its products, listed by term, and computes a group's values. */

/* replay_vectors.c: plus_times in f64 or i64, with AVX2. */
void arrange_in_vectors(Recording *recording, const ProductSlot *listed);
void replay_in_vectors(ValueType type, const Recording *recording, const RowGroup *rows, const ReplayArrays *arrays);

/* replay_rounds.c: any other semiring. `scratch` has an Index for each entry. */
void arrange_in_rounds(Recording *recording, const ProductSlot *listed, Index *scratch);
/* How many values multiplier->values must hold for replay_in_rounds. */
size_t room_for_rounds(const Recording *recording);
/* Computes the recording's waiting rows. False on an operator's fault. */
bool replay_in_rounds(Multiplier *multiplier, const Recording *recording, const ReplayArrays *arrays);
