/* Entries in any order become a sorted tensor, on all the task's cores. */
#pragma once

#include "core/sparse/tensor.h"

/* What entries at one position become. They are taken in the order listed. */
#define DUPLICATE_POLICIES(ROW)                                                                                        \
    ROW(DUPLICATES_SUM, "sum", "summed")                                                                               \
    ROW(DUPLICATES_MIN, "min", "reduced to the smallest")                                                              \
    ROW(DUPLICATES_MAX, "max", "reduced to the largest")                                                               \
    ROW(DUPLICATES_FIRST, "first", "reduced to the first")                                                             \
    ROW(DUPLICATES_LAST, "last", "reduced to the last")                                                                \
    ROW(DUPLICATES_ERROR, "error", "refused")

#define DUPLICATES_ENUMERATOR(enumerator, name, outcome) enumerator,
typedef enum Duplicates { DUPLICATE_POLICIES(DUPLICATES_ENUMERATOR) } Duplicates;
#undef DUPLICATES_ENUMERATOR

/* All zeros sums duplicates and refuses a sum that leaves its integer type. */
typedef struct AssembleOptions {
    Duplicates duplicates;
    bool is_boolean;  /* a sum is a logical or */
    bool may_widen;   /* the tensor becomes i64 or f64 if a sum needs it */
    bool drops_zeros; /* only for merge_duplicates */

    Place place;
    const char *prefix;   /* before the name of an option in messages; may be NULL */
    int index_base;       /* added to coordinates in messages */
    const Labels *labels; /* optional: those of each mode, for messages */
    /* Optional: a better place for an error, that of listing number `occurrence` (from 1) of these coordinates. */
    Place (*locate)(void *context, const uint64_t *coordinates, Offset occurrence);
    void *context;
} AssembleOptions;

/* Each frees or takes over its input, even on failure. Coordinates must lie within the shape. Duplicates that were
 * merged get a remark. */
Status assemble_tensor(Task *task, EntryList *list, const AssembleOptions *options, Tensor *result);
/* For a matrix that is valid but for the order and repetition of indices within rows. Even borrowed arrays are sorted
 * in place, stably and a whole row or none, so they hold the same matrix however this ends. */
Status assemble_rows(Task *task, Matrix *unsorted, const AssembleOptions *options, Tensor *result);
