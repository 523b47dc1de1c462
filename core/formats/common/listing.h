/* The formats that are parsed whole. */
#pragma once

#include "core/formats/common/options.h"

/* What a file lists, before assembly. The caller frees both parts, even on failure. */
typedef struct Listing {
    EntryList list; /* in the file's order of modes */
    /* Instead of the list, when it has `row_start`: compressed rows that need no permutation. */
    Matrix rows;
    bool are_rows_sorted;
    AssembleOptions assembly;
} Listing;

/* *top is the unopened zip. */
Status npz_read(Input **top, Listing *listing);
Status json_read(Input *input, Listing *listing);
