/* The rows of B by their pattern: their columns, counted from the first. A grid has a few dozen, however large it is.
 */
#pragma once

#include "core/sparse/matrix.h"
#include "core/support/task.h"

/* A row's key is its pattern's number and, below it, its first column. The bits between them are clear, so two keys
 * less any two columns are equal only if the patterns are and the rows lie alike to those columns. */
typedef uint64_t PatternKey;
enum { PATTERN_SHIFT = 40, PATTERN_COUNT = 1 << 12 };

/* A row has none if its own is rare or the patterns are too many, or if a vector of its values would pass the end of
 * the matrix. */
static inline bool key_has_pattern(PatternKey key) { return key >> PATTERN_SHIFT < PATTERN_COUNT; }
enum { PATTERN_VECTOR = 4 };

/* Recent hashes, roughly. All zeros has seen none. */
typedef struct Sightings {
    uint32_t slots[1024];
} Sightings;

static inline bool seen_before(Sightings *sightings, uint64_t hash) {
    uint32_t *slot = &sightings->slots[hash % COUNT_OF(sightings->slots)], before = *slot;
    *slot = (uint32_t)(hash >> 32) | 1;
    return *slot == before;
}

/* Whether most of a sample of the product's rows have the structure of another, moved sideways. Their rows of `left`
 * must too, or else `right` would be read all over and not in streams. */
bool product_rows_repeat(const Matrix *left, const Matrix *right, Offset most_terms);

/* A key for each row. The caller frees them, even on failure. */
Status pattern_keys_create(Task *task, const Matrix *matrix, PatternKey **keys);
