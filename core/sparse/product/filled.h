/* plus_times in f64 on operands so full that multiplying their absent entries too, as zeros in whole vectors, is faster
 * than finding the present ones. A zero times a finite value changes no sum, so the bits are the sparse product's. */
#pragma once

#include "core/sparse/chain.h"
#include "core/sparse/rows.h"

/* The right operand with its zeros written out. All zeros is none. */
typedef struct Filled {
    double *strips;    /* a few columns of every row, then the next few */
    uint64_t *pattern; /* for each row, a bit for each column */
    size_t strip_count, word_count;
    Index band_rows; /* how many rows are best multiplied at once: whole panels */
} Filled;

/* Leaves it as none unless that pays and every value is finite. Free it even if this fails. */
Status filled_create(Task *task, const Product *product, const Matrix *left, const Matrix *right, Filled *filled);
void filled_free(Filled *filled);

/* Appends those rows of the product. */
Status multiply_filled(Budget *budget, const Matrix *left, const Filled *right, Index first_row, Index end_row,
                       Scratch *scratch, Rows *rows);
