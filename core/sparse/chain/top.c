/* The largest entries of each row.
 *
 * A heap mispredicts on every entry that it takes in, so a long row is sifted first, with no branches: its entries are
 * dealt into lanes, and the k-th largest of the lanes' maxima is a floor that k entries reach and few more do. Sifting
 * compares values rounded to floats, eight to a vector; rounding keeps order, so it loses no winner. */
#include <math.h>

#include "core/sparse/arithmetic.h"
#include "core/sparse/chain/worker.h"
#include "core/sparse/cpu.h"
#include "core/sparse/product/flags.h"

enum {
    LANES = 32,        /* with k = 10, about 12 entries reach the floor */
    MOST_SIFTED = 24,  /* a larger k leaves the floor too low to be worth finding */
    MOST_COUNTED = 32, /* up to here, comparing all pairs in vectors beats the heap */
};

/* Integers in the order of the values: -0 ties with 0, and NaN is below all. */
static ALWAYS_INLINE int64_t float_key(double number) {
    double unsigned_zero = number + 0.0;
    int64_t bits;
    memcpy(&bits, &unsigned_zero, sizeof bits);
    return isnan(number) ? INT64_MIN : bits < 0 ? bits ^ INT64_MAX : bits;
}

static ALWAYS_INLINE int64_t exact_key(ValueType type, const void *values, size_t index) {
    switch (type) {
    case VALUE_I8: return ((const int8_t *)values)[index];
    case VALUE_I32: return ((const int32_t *)values)[index];
    case VALUE_I64: return ((const int64_t *)values)[index];
    case VALUE_F32: return float_key(((const float *)values)[index]);
    default: return float_key(((const double *)values)[index]);
    }
}

static ALWAYS_INLINE void round_values(ValueType type, const void *values, size_t count, float *rounded) {
#define ROUND_TYPE(enumerator, name, Native)                                                                           \
    if (type == enumerator)                                                                                            \
        VECTORIZE for (size_t at = 0; at < count; at++) rounded[at] = (float)((const Native *)values)[at];
    REAL_TYPES(ROUND_TYPE)
#undef ROUND_TYPE
}

typedef float Floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t Tallies __attribute__((vector_size(32), aligned(4), may_alias));
enum { FLOATS = sizeof(Floats) / sizeof(float) };

/* For each value in the first `vectors` vectors, how many of the first `length` are larger. */
static ALWAYS_INLINE void count_larger(size_t vectors, const float *values, size_t length, int32_t *larger) {
    Tallies tallies[LANES / FLOATS] = {0};
    for (size_t other = 0; other < length; other++)
        FOR_LANES(vectors, tallies[lane] -= ((const Floats *)values)[lane] < values[other])
    FOR_LANES(vectors, ((Tallies *)larger)[lane] = tallies[lane])
}

/* Of a row padded to whole lanes. A NaN is never a maximum. */
static ALWAYS_INLINE float find_floor(const float *rounded, size_t length, size_t count) {
    float maxima[LANES], floor = INFINITY;
    int32_t larger[LANES];
    VECTORIZE for (size_t lane = 0; lane < LANES; lane++) maxima[lane] = -INFINITY;
    for (size_t first = 0; first < length; first += LANES)
        VECTORIZE for (size_t lane = 0; lane < LANES; lane++) maxima[lane] =
            rounded[first + lane] > maxima[lane] ? rounded[first + lane] : maxima[lane];
    count_larger(LANES / FLOATS, maxima, LANES, larger);
#pragma omp simd reduction(min : floor)
    for (size_t lane = 0; lane < LANES; lane++) {
        float candidate = larger[lane] < (int32_t)count ? maxima[lane] : INFINITY;
        floor = candidate < floor ? candidate : floor;
    }
    return floor;
}

/* Of at most LANES candidates, keeps those that fewer than `count` exceed when rounded: the winners, and any ties. None
 * of `rounded` is a NaN. */
static ALWAYS_INLINE size_t drop_outranked(const float *rounded, Index *candidates, size_t length, size_t count) {
    int32_t larger[LANES];
    if (length <= LANES / 2)
        count_larger(LANES / FLOATS / 2, rounded, length, larger);
    else
        count_larger(LANES / FLOATS, rounded, length, larger);
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        candidates[kept] = candidates[at];
        kept += larger[at] < (int32_t)count;
    }
    return kept;
}

/* For when many tie at the floor. Past the first `count` candidates, one can win only by beating the weakest of them.
 */
static ALWAYS_INLINE void drop_late_ties(ValueType type, const void *values, size_t length, size_t count,
                                         const Index *candidates, uint8_t *flags) {
    size_t weakest = candidates[0], first = candidates[count];
    for (size_t at = 1; at < count; at++)
        if (exact_key(type, values, candidates[at]) < exact_key(type, values, weakest)) weakest = candidates[at];
#define DROP_TYPE(enumerator, name, Native)                                                                            \
    if (type == enumerator) {                                                                                          \
        const Native *typed = values, bar = typed[weakest];                                                            \
        VECTORIZE for (size_t at = first; at < length; at++) flags[at] &= typed[at] > bar ? FLAG_SET : 0;              \
    }
    REAL_TYPES(DROP_TYPE)
#undef DROP_TYPE
}

/* Lists the entries that might be among the largest, in order. */
static ALWAYS_INLINE size_t sift(Worker *worker, bool use_avx2, ValueType type, const void *values, size_t length,
                                 size_t count, Index *candidates) {
    float *rounded = worker->keys.data, floor = -INFINITY;
    uint8_t *flags = worker->flags.data;
    size_t group_count = flag_group_count(length);
    if (length <= LANES) { /* in whole vectors, which the scratch has room for */
        round_values(type, values, LANES, rounded);
        VECTORIZE for (Index at = 0; at < LANES; at++) {
            rounded[at] = rounded[at] > -INFINITY ? rounded[at] : -INFINITY;
            candidates[at] = at;
        }
        return drop_outranked(rounded, candidates, length, count);
    }
    if (count <= MOST_SIFTED) {
        round_values(type, values, length, rounded);
        VECTORIZE for (size_t at = 0; at < FLAG_GROUP; at++) rounded[length + at] = -INFINITY;
        floor = find_floor(rounded, length, count);
    }
    if (floor == -INFINITY) { /* even a NaN may be needed */
        for (size_t at = 0; at < length; at++) candidates[at] = (Index)at;
        return length;
    }
    VECTORIZE for (size_t at = 0; at < group_count * FLAG_GROUP; at++) flags[at] = rounded[at] >= floor ? FLAG_SET : 0;
    FlagScan scan = {flags, NULL, group_count};
    size_t found = flags_list(use_avx2, &scan, candidates);
    if (found > LANES) {
        drop_late_ties(type, values, length, count, candidates, flags);
        return flags_list(use_avx2, &scan, candidates);
    }
    for (size_t at = 0; at < found; at++) rounded[at] = rounded[candidates[at]];
    return drop_outranked(rounded, candidates, found, count);
}

static void sink_in_heap(int64_t *heap, size_t count, size_t at, int64_t key) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= key) break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

/* The count-th largest of more than `count` keys. There is room for `count` more after them, and for a vector. */
static ALWAYS_INLINE int64_t find_cutoff(int64_t *keys, size_t length, size_t count) {
    if (length <= MOST_COUNTED) {
        int64_t cutoff = INT64_MAX;
        for (size_t first = 0; first < length; first += 16) {
            int64_t larger[16] = {0};
            for (size_t other = 0; other < length; other++)
                VECTORIZE for (size_t lane = 0; lane < 16; lane++) larger[lane] += keys[other] > keys[first + lane];
            for (size_t lane = 0; lane < MINIMUM(16, length - first); lane++) {
                int64_t candidate = larger[lane] < (int64_t)count ? keys[first + lane] : INT64_MAX;
                cutoff = MINIMUM(cutoff, candidate);
            }
        }
        return cutoff;
    }
    int64_t *heap = keys + length;
    for (size_t at = count; at--;) sink_in_heap(heap, count, at, keys[at]);
    for (size_t at = count; at < length; at++)
        if (keys[at] > heap[0]) sink_in_heap(heap, count, 0, keys[at]);
    return heap[0];
}

/* Lists the positions of the `count` largest of more than that many values, in order. */
static ALWAYS_INLINE void choose_largest(Worker *worker, bool use_avx2, ValueType type, const void *values,
                                         size_t length, size_t count, Index *chosen) {
    length = sift(worker, use_avx2, type, values, length, count, chosen);
    if (length == count) return;
    int64_t *keys = worker->keys.data;
    for (size_t at = 0; at < length; at++) keys[at] = exact_key(type, values, chosen[at]);
    int64_t cutoff = find_cutoff(keys, length, count);
    size_t ties_wanted = count, kept = 0;
    for (size_t at = 0; at < length; at++) ties_wanted -= keys[at] > cutoff;
    for (size_t at = 0; kept < count; at++) {
        bool takes_tie = (keys[at] == cutoff) & (ties_wanted != 0);
        ties_wanted -= takes_tie;
        chosen[kept] = chosen[at];
        kept += (keys[at] > cutoff) | takes_tie;
    }
}
DEFINE_FOR_BOTH_TARGETS(void, choose_largest,
                        (Worker * worker, bool use_avx2, ValueType type, const void *values, size_t length,
                         size_t count, Index *chosen),
                        choose_largest(worker, use_avx2, type, values, length, count, chosen))

static ALWAYS_INLINE void keep_chosen(const Index *chosen, size_t count, Offset from, Offset to, Index *indices,
                                      void *values, size_t size) {
    for (size_t at = 0; at < count; at++) {
        Offset entry = from + chosen[at];
        value_move(size, values, to + at, entry);
        indices[to + at] = indices[entry];
    }
}

Status step_top(Worker *worker, uint64_t count, Rows *rows) {
    Budget *budget = worker->plan->budget;
    bool use_avx2 = cpu_use_avx2(budget);
    Offset *starts = rows_starts(rows), kept = 0, begin = 0;
    Index *indices = rows_indices(rows);
    size_t bytes = value_size(rows->type);
    char *values = rows->values.data;
    for (Index row = 0; row < rows->count; row++) {
        size_t length = starts[row + 1] - begin;
        if (length <= count) {
            if (kept != begin) memmove(indices + kept, indices + begin, length * sizeof *indices);
            if (kept != begin) memmove(values + kept * bytes, values + begin * bytes, length * bytes);
            kept += length;
        } else if (count) {
            TRY(scratch_reserve(budget, &worker->keys, length + count, sizeof(int64_t)));
            TRY(scratch_reserve(budget, &worker->flags, length, 1));
            TRY(scratch_reserve(budget, &worker->spare, length, sizeof(Index)));
            Index *chosen = worker->spare.data;
            choose_largest_for(use_avx2)(worker, use_avx2, rows->type, values + begin * bytes, length, count, chosen);
            WITH_VALUE_SIZE(rows->type, keep_chosen(chosen, count, begin, kept, indices, values, size))
            kept += count;
        }
        begin += length;
        starts[row + 1] = kept;
    }
    rows->entries = kept;
    return STATUS_OK;
}
