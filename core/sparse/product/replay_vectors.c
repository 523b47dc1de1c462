/* A recipe with a group for each vector of the row's entries, whose sums stay in a register. An ingredient is then as
 * many consecutive entries of its term as fall in that vector, and its place says in which lanes. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/replay.h"

/* The last vector overlaps the one before it, so that it ends with the row. */
static size_t vector_count(size_t entry_count) { return (entry_count + PATTERN_VECTOR - 1) / PATTERN_VECTOR; }
static size_t vector_start(size_t entry_count, size_t vector) {
    return MINIMUM(vector * PATTERN_VECTOR, entry_count - PATTERN_VECTOR);
}

/* Lane l takes the value that as many lanes before it are present, as two 32-bit halves. */
typedef struct Spread {
    _Alignas(32) uint32_t halves[2 * PATTERN_VECTOR];
    uint64_t mask[PATTERN_VECTOR];
} Spread;

#define PRESENT(bits, lane) ((bits) >> (lane)&1)
#define HALVES(bits, lane, before) 2 * (before)*PRESENT(bits, lane), 2 * (before)*PRESENT(bits, lane) + 1
#define SPREAD(bits)                                                                                                   \
    {                                                                                                                  \
        {HALVES(bits, 0, 0), HALVES(bits, 1, PRESENT(bits, 0)), HALVES(bits, 2, PRESENT(bits, 0) + PRESENT(bits, 1)),  \
         HALVES(bits, 3, PRESENT(bits, 0) + PRESENT(bits, 1) + PRESENT(bits, 2))},                                     \
            LANE_MASK(bits)                                                                                            \
    }
#define FOUR_SPREADS(bits) SPREAD(bits), SPREAD((bits) + 1), SPREAD((bits) + 2), SPREAD((bits) + 3)

static bool starts_ingredient(const Ingredient *listed, size_t index) {
    return listed[index].entry == 0 || listed[index].place / PATTERN_VECTOR != listed[index - 1].place / PATTERN_VECTOR;
}

/* A counting sort, which keeps each vector's terms in order. A place becomes the offset of its Spread. */
void arrange_in_vectors(Recipe *recipe, const Ingredient *listed) {
    Index *boundaries = recipe->boundaries;
    for (size_t index = 0; index < recipe->products; index++)
        boundaries[listed[index].place / PATTERN_VECTOR] += starts_ingredient(listed, index);
    for (size_t vector = 0; vector < vector_count(recipe->entry_count); vector++)
        boundaries[vector + 1] += boundaries[vector];
    for (size_t index = recipe->products, place = 0; index--;) {
        Ingredient product = listed[index];
        size_t vector = product.place / PATTERN_VECTOR;
        place += sizeof(Spread) << (product.place - vector_start(recipe->entry_count, vector));
        if (!starts_ingredient(listed, index)) continue;
        recipe->ingredients[--boundaries[vector]] = (Ingredient){product.term, product.entry, (uint16_t)place};
        place = 0;
    }
}

#if HAS_AVX2_PATH
#include <immintrin.h>

static const Spread spreads[1 << PATTERN_VECTOR] = {FOUR_SPREADS(0), FOUR_SPREADS(4), FOUR_SPREADS(8),
                                                    FOUR_SPREADS(12)};

/* plus_times. An absent lane adds +0, which changes no sum that started there. */
TARGET_AVX2 static ALWAYS_INLINE __m256d add_ingredient(ValueType type, __m256d sums, const uint64_t *factor,
                                                        Lanes values, __m256d mask) {
    __m256d factors = _mm256_broadcast_sd((const double *)factor);
    if (type == VALUE_I64) return (__m256d)((Lanes)sums + ((Lanes)factors * values & (Lanes)mask));
    return sums + _mm256_and_pd(factors * (__m256d)values, mask);
}

/* Or the compiler takes the sum apart again, and adds it up on every round. */
#define KEEP_WHOLE(pointer) __asm__("" : "+r"(pointer))

TARGET_AVX2 static ALWAYS_INLINE Lanes spread_values(const uint64_t *values, __m256i halves) {
    return (Lanes)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)values), halves);
}

/* The first three arguments are constants. */
TARGET_AVX2 static ALWAYS_INLINE void cook_rows(ValueType type, size_t count, bool are_twins, const Recipe *recipe,
                                                const Offset *terms, const Offset *entries, const Kitchen *kitchen) {
    const uint64_t *factors[ROWS_AT_ONCE], *right_values = kitchen->right_values;
    const Offset *begins[ROWS_AT_ONCE];
    FOR_LANES(count, factors[lane] = (const uint64_t *)kitchen->factors + terms[lane];
              begins[lane] = kitchen->begins + terms[are_twins ? 0 : lane])
    FOR_LANES(count, KEEP_WHOLE(factors[lane]); if (lane == 0 || !are_twins) KEEP_WHOLE(begins[lane]))
    /* Backwards, since the last vector writes zeros where it overlaps. */
    for (size_t vector = vector_count(recipe->entry_count); vector--;) {
        __m256d sums[ROWS_AT_ONCE] = {0};
        const Ingredient *next = recipe->ingredients + recipe->boundaries[vector],
                         *end = recipe->ingredients + recipe->boundaries[vector + 1];
        do {
            const Spread *spread = (const Spread *)((const char *)spreads + next->place);
            const __m256i halves = _mm256_load_si256((const __m256i *)spread->halves);
            const __m256d mask = _mm256_load_pd((const double *)spread->mask);
            const uint64_t *values = right_values + next->entry;
            KEEP_WHOLE(values);
            const size_t term = next->term;
            const uint64_t *first = values + begins[0][term];
            KEEP_WHOLE(first);
            __builtin_prefetch(first + PREFETCH_ENTRIES);
            const Lanes shared = spread_values(first, halves);
            FOR_LANES(count,
                      sums[lane] = add_ingredient(
                          type, sums[lane], factors[lane] + term,
                          lane == 0 || are_twins ? shared : spread_values(values + begins[lane][term], halves), mask))
        } while (++next < end);
        uint64_t *target = (uint64_t *)kitchen->sums + vector_start(recipe->entry_count, vector);
        FOR_LANES(count, *(Lanes *)(target + entries[lane]) = (Lanes)sums[lane])
    }
}

TARGET_AVX2 static ALWAYS_INLINE void cook_typed(ValueType type, const Recipe *recipe, const Party *rows,
                                                 const Kitchen *kitchen) {
    const size_t count = rows->count;
    const Offset *terms = rows->terms, *entries = rows->entries;
    if (rows->are_twins) {
        if (count == 2) cook_rows(type, 2, true, recipe, terms, entries, kitchen);
        if (count == 3) cook_rows(type, 3, true, recipe, terms, entries, kitchen);
        if (count == ROWS_AT_ONCE) cook_rows(type, ROWS_AT_ONCE, true, recipe, terms, entries, kitchen);
        return;
    }
    if (count == ROWS_AT_ONCE) cook_rows(type, ROWS_AT_ONCE, false, recipe, terms, entries, kitchen);
    if (count & 2) cook_rows(type, 2, false, recipe, terms, entries, kitchen);
    if (count & 1) cook_rows(type, 1, false, recipe, terms + count - 1, entries + count - 1, kitchen);
}

TARGET_AVX2 void cook_in_vectors(ValueType type, const Recipe *recipe, const Party *rows, const Kitchen *kitchen) {
    if (type == VALUE_F64)
        cook_typed(VALUE_F64, recipe, rows, kitchen);
    else
        cook_typed(VALUE_I64, recipe, rows, kitchen);
}
#else
void cook_in_vectors(UNUSED ValueType type, UNUSED const Recipe *recipe, UNUSED const Party *rows,
                     UNUSED const Kitchen *kitchen) {}
#endif
