/* Left folds of values with a monoid: over one run, over each of many, or into scattered accumulators. */
#pragma once

#include "core/sparse/matrix.h"
#include "core/sparse/operator.h"

/* One thread's use of a monoid. All zeros is safe to free. A failure is STATUS_INVALID, with the evaluator's fault. */
typedef struct Folder {
    const Monoid *monoid;
    const struct FoldLoops *loops; /* NULL unless the operator is one of the known monoids' */
    struct FoldScratch *scratch;   /* otherwise */
    Evaluator evaluator;
    Budget *budget;
} Folder;

Status folder_start(Folder *folder, Budget *budget, const Monoid *monoid);
void folder_free(Folder *folder);

/* Continues from what `accumulator` holds. */
Status fold_values(Folder *folder, Element *accumulator, const void *values, size_t count);
/* results[i] is the fold of the values from starts[i] to starts[i + 1], from the identity. */
Status fold_runs(Folder *folder, const Offset *starts, size_t run_count, const void *values, void *results);
/* Folds each value, in order, into accumulators[slots[i]]. */
Status fold_scattered(Folder *folder, void *accumulators, const Index *slots, const void *values, size_t count);

/* Gives every NaN the same bits. Which of two NaNs an instruction keeps depends on the order of its operands, which
 * the compiler is free to swap from one loop to the next. Returns whether there was one. */
bool values_canonicalize(const Budget *budget, ValueType type, void *values, size_t count);
