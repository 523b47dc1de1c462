/* The rows of B by their pattern: their columns, counted from the first. A grid has a few dozen, however large it is.
 */
#pragma once

#include "core/sparse/matrix.h"
#include "core/support/task.h"

/* A row's key is its pattern's number and, below it, its first column. The bits between them are clear, so two keys
 * less any two columns are equal only if the patterns are and the rows lie alike to those columns. */
typedef uint64_t PatternKey;
enum { PATTERN_SHIFT = 40, PATTERN_COUNT = 1 << 12 };

/* A row has no pattern number if its pattern is rare or the patterns are too many, or if a vector of its values would
 * pass the end of the matrix. */
static inline bool key_has_pattern(PatternKey key) { return key >> PATTERN_SHIFT < PATTERN_COUNT; }
enum { PATTERN_VECTOR = 4 };

/* A lossy set of the hashes seen lately. All zeros is empty. */
typedef struct RecentHashes {
    uint32_t slots[1024];
} RecentHashes;

static inline bool seen_before(RecentHashes *recent, uint64_t hash) {
    uint32_t *slot = &recent->slots[hash % COUNT_OF(recent->slots)], before = *slot;
    *slot = (uint32_t)(hash >> 32) | 1;
    return *slot == before;
}

/* A row with more terms than this is never replayed. */
enum { MOST_RECORDED_TERMS = 512 };

/* Whether most of a sample of the product's rows have the structure of another, moved sideways. Their rows of `left`
 * must too, or else `right` would be read all over and not in streams. */
bool product_rows_repeat(const Matrix *left, const Matrix *right);

/* Writes a key for each row. */
Status pattern_keys_fill(Task *task, const Matrix *matrix, PatternKey *keys);
