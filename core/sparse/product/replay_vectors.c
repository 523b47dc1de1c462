/* Replay with a run of slots for each vector of the row's entries, whose sums stay in a register. A slot is then as
 * many consecutive entries of its term as fall in that vector, and its place says in which lanes. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/replay.h"

/* The last vector overlaps the one before it, so that it ends with the row. */
static size_t vector_count(size_t entry_count) { return (entry_count + PATTERN_VECTOR - 1) / PATTERN_VECTOR; }
static size_t vector_start(size_t entry_count, size_t vector) {
    return MINIMUM(vector * PATTERN_VECTOR, entry_count - PATTERN_VECTOR);
}

/* Moves consecutive values to the lanes that are present: the n-th such lane takes the n-th value. The permutation
 * works on 32-bit halves. */
typedef struct LaneSpread {
    _Alignas(32) uint32_t halves[2 * PATTERN_VECTOR];
    uint64_t mask[PATTERN_VECTOR];
} LaneSpread;

#define PRESENT(bits, lane) ((bits) >> (lane)&1)
#define HALVES(bits, lane, before) 2 * (before)*PRESENT(bits, lane), 2 * (before)*PRESENT(bits, lane) + 1
#define SPREAD(bits)                                                                                                   \
    {                                                                                                                  \
        {HALVES(bits, 0, 0), HALVES(bits, 1, PRESENT(bits, 0)), HALVES(bits, 2, PRESENT(bits, 0) + PRESENT(bits, 1)),  \
         HALVES(bits, 3, PRESENT(bits, 0) + PRESENT(bits, 1) + PRESENT(bits, 2))},                                     \
            LANE_MASK(bits)                                                                                            \
    }
#define FOUR_SPREADS(bits) SPREAD(bits), SPREAD((bits) + 1), SPREAD((bits) + 2), SPREAD((bits) + 3)

static bool starts_slot(const ProductSlot *listed, size_t index) {
    return listed[index].entry == 0 || listed[index].place / PATTERN_VECTOR != listed[index - 1].place / PATTERN_VECTOR;
}

/* A counting sort, which keeps each vector's terms in order. A place becomes the offset of its LaneSpread. */
void arrange_in_vectors(Recording *recording, const ProductSlot *listed) {
    Index *boundaries = recording->boundaries;
    for (size_t index = 0; index < recording->products; index++)
        boundaries[listed[index].place / PATTERN_VECTOR] += starts_slot(listed, index);
    for (size_t vector = 0; vector < vector_count(recording->entry_count); vector++)
        boundaries[vector + 1] += boundaries[vector];
    for (size_t index = recording->products, place = 0; index--;) {
        ProductSlot product = listed[index];
        size_t vector = product.place / PATTERN_VECTOR;
        place += sizeof(LaneSpread) << (product.place - vector_start(recording->entry_count, vector));
        if (!starts_slot(listed, index)) continue;
        recording->slots[--boundaries[vector]] = (ProductSlot){product.term, product.entry, (uint16_t)place};
        place = 0;
    }
}

#if HAS_AVX2_PATH
#include <immintrin.h>

static const LaneSpread spreads[1 << PATTERN_VECTOR] = {FOUR_SPREADS(0), FOUR_SPREADS(4), FOUR_SPREADS(8),
                                                        FOUR_SPREADS(12)};

/* plus_times. An absent lane adds +0, which changes no sum that started there. */
TARGET_AVX2 static ALWAYS_INLINE __m256d add_slot(ValueType type, __m256d sums, const uint64_t *factor,
                                                  WordLanes values, __m256d mask) {
    __m256d factors = _mm256_broadcast_sd((const double *)factor);
    if (type == VALUE_I64) return (__m256d)((WordLanes)sums + ((WordLanes)factors * values & (WordLanes)mask));
    return sums + _mm256_and_pd(factors * (__m256d)values, mask);
}

/* Keeps a pointer in a register. The compiler would otherwise compute it again from its parts in the inner loop. */
#define KEEP_WHOLE(pointer) __asm__("" : "+r"(pointer))

TARGET_AVX2 static ALWAYS_INLINE WordLanes spread_values(const uint64_t *values, __m256i halves) {
    return (WordLanes)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)values), halves);
}

/* The first three arguments are constants. */
TARGET_AVX2 static ALWAYS_INLINE void replay_group(ValueType type, size_t count, bool share_terms,
                                                   const Recording *recording, const Offset *terms,
                                                   const Offset *entries, const ReplayArrays *arrays) {
    const uint64_t *factors[ROWS_AT_ONCE], *right_values = arrays->right_values;
    const Offset *begins[ROWS_AT_ONCE];
    FOR_LANES(count, factors[lane] = (const uint64_t *)arrays->factors + terms[lane];
              begins[lane] = arrays->begins + terms[share_terms ? 0 : lane])
    FOR_LANES(count, KEEP_WHOLE(factors[lane]); if (lane == 0 || !share_terms) KEEP_WHOLE(begins[lane]))
    /* Backwards, since the last vector writes zeros where it overlaps. */
    for (size_t vector = vector_count(recording->entry_count); vector--;) {
        __m256d sums[ROWS_AT_ONCE] = {0};
        const ProductSlot *next = recording->slots + recording->boundaries[vector],
                          *end = recording->slots + recording->boundaries[vector + 1];
        do {
            const LaneSpread *spread = (const LaneSpread *)((const char *)spreads + next->place);
            const __m256i halves = _mm256_load_si256((const __m256i *)spread->halves);
            const __m256d mask = _mm256_load_pd((const double *)spread->mask);
            const uint64_t *values = right_values + next->entry;
            KEEP_WHOLE(values);
            const size_t term = next->term;
            const uint64_t *first = values + begins[0][term];
            KEEP_WHOLE(first);
            __builtin_prefetch(first + PREFETCH_ENTRIES);
            const WordLanes shared = spread_values(first, halves);
            FOR_LANES(count,
                      sums[lane] = add_slot(
                          type, sums[lane], factors[lane] + term,
                          lane == 0 || share_terms ? shared : spread_values(values + begins[lane][term], halves), mask))
        } while (++next < end);
        uint64_t *target = (uint64_t *)arrays->sums + vector_start(recording->entry_count, vector);
        FOR_LANES(count, *(WordLanes *)(target + entries[lane]) = (WordLanes)sums[lane])
    }
}

TARGET_AVX2 static ALWAYS_INLINE void replay_typed(ValueType type, const Recording *recording, const RowGroup *rows,
                                                   const ReplayArrays *arrays) {
    const size_t count = rows->count;
    const Offset *terms = rows->terms, *entries = rows->entries;
    if (rows->share_terms) {
        if (count == 2) replay_group(type, 2, true, recording, terms, entries, arrays);
        if (count == 3) replay_group(type, 3, true, recording, terms, entries, arrays);
        if (count == ROWS_AT_ONCE) replay_group(type, ROWS_AT_ONCE, true, recording, terms, entries, arrays);
        return;
    }
    if (count == ROWS_AT_ONCE) replay_group(type, ROWS_AT_ONCE, false, recording, terms, entries, arrays);
    if (count & 2) replay_group(type, 2, false, recording, terms, entries, arrays);
    if (count & 1) replay_group(type, 1, false, recording, terms + count - 1, entries + count - 1, arrays);
}

TARGET_AVX2 void replay_in_vectors(ValueType type, const Recording *recording, const RowGroup *rows,
                                   const ReplayArrays *arrays) {
    if (type == VALUE_F64)
        replay_typed(VALUE_F64, recording, rows, arrays);
    else
        replay_typed(VALUE_I64, recording, rows, arrays);
}
#else
void replay_in_vectors(UNUSED ValueType type, UNUSED const Recording *recording, UNUSED const RowGroup *rows,
                       UNUSED const ReplayArrays *arrays) {}
#endif
