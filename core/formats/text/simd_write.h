/* The lines of a matrix of f64 or i64 in .mtx or .tns, written with vectors. The bytes are those of number_text.h. */
#pragma once

#include "core/numbers/number_text.h"
#include "core/sparse/chain.h"

/* Of a batch of whole numbers. A length of 0 means that it has more than eight digits, or a sign. */
typedef struct WholeTexts {
    uint64_t numbers[NUMBER_BATCH], texts[NUMBER_BATCH], lengths[NUMBER_BATCH];
} WholeTexts;

typedef struct DoubleTexts {
    const double *values;
    char first_digits[NUMBER_BATCH][8], digits[NUMBER_BATCH + 1][16]; /* the first of 17, and the rest */
    int64_t points[NUMBER_BATCH];                                     /* the first's power of ten, or else UNUSUAL */
    uint16_t nonzero_digits[NUMBER_BATCH];                            /* a bit for each of the rest */
} DoubleTexts;

typedef struct SimdBatch {
    ValueType type;
    WholeTexts columns, integers;
    DoubleTexts doubles;
} SimdBatch;

bool simd_write_applies(const Budget *budget, ValueType type);
/* Up to NUMBER_BATCH entries of the block, from `first` on. */
void simd_format(SimdBatch *batch, const RowBlock *block, Offset first, size_t count);
/* The lines of the batch's entries from `begin` to `end`, which all start with `opening`. Returns their end, and may
 * overwrite NUMBER_TEXT_ROOM bytes after it. */
char *simd_join(const SimdBatch *batch, size_t begin, size_t end, const NumberText *opening, char *at);
