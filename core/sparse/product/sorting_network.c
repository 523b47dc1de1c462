#include "core/sparse/product/sorting_network.h"

#include "core/sparse/cpu.h"

#if HAS_AVX2_PATH
#include <immintrin.h>

/* Every merge first compares a run with the mirror image of the next, so all comparisons point the same way, and
 * vectors of padding past the end never need to be touched. */
typedef __m256i KeyVector;
enum { LANES = 8, REGISTER_VECTORS = 8 };
#define INLINE_AVX2 TARGET_AVX2 static ALWAYS_INLINE

/* Each lane meets its partner in `swapped`; those in the mask keep the larger. */
#define EXCHANGE_LANES(keys, swapped, mask)                                                                            \
    _mm256_blend_epi32(_mm256_min_epu32(keys, swapped), _mm256_max_epu32(keys, swapped), mask)

INLINE_AVX2 KeyVector mirror(KeyVector keys) {
    return _mm256_permutevar8x32_epi32(keys, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}
INLINE_AVX2 KeyVector order_pairs(KeyVector keys) {
    return EXCHANGE_LANES(keys, _mm256_shuffle_epi32(keys, 0xb1), 0xaa);
}
INLINE_AVX2 KeyVector settle_halves(KeyVector keys) {
    return order_pairs(EXCHANGE_LANES(keys, _mm256_shuffle_epi32(keys, 0x4e), 0xcc));
}
/* Sorts a bitonic vector. */
INLINE_AVX2 KeyVector settle_lanes(KeyVector keys) {
    return settle_halves(EXCHANGE_LANES(keys, _mm256_permute2x128_si256(keys, keys, 1), 0xf0));
}

INLINE_AVX2 KeyVector sort_lanes(KeyVector keys) {
    keys = order_pairs(keys);
    keys = order_pairs(EXCHANGE_LANES(keys, _mm256_shuffle_epi32(keys, 0x1b), 0xcc));
    return settle_halves(EXCHANGE_LANES(keys, mirror(keys), 0xf0));
}

INLINE_AVX2 void exchange(KeyVector *low, KeyVector *high) {
    KeyVector smaller = _mm256_min_epu32(*low, *high);
    *high = _mm256_max_epu32(*low, *high);
    *low = smaller;
}

/* The larger keys stay mirrored within their vector: each lane is still bitonic across vectors, and so is each vector
 * once those are ordered. */
INLINE_AVX2 void exchange_mirrored(KeyVector *low, KeyVector *high) {
    *high = mirror(*high);
    exchange(low, high);
}

/* Sorts each bitonic run of `run` vectors among `count`. */
INLINE_AVX2 void settle_registers(KeyVector *vectors, size_t count, size_t run) {
    UNROLL(3)
    for (size_t distance = REGISTER_VECTORS / 2; distance; distance /= 2) UNROLL(8)
    for (size_t at = 0; at < count; at++)
        if (distance < run && !(at & distance)) exchange(&vectors[at], &vectors[at + distance]);
    UNROLL(8) for (size_t at = 0; at < count; at++) vectors[at] = settle_lanes(vectors[at]);
}

typedef struct KeySource {
    const Index *columns;
    KeyVector count, low;
    __m128i dropped_bits;
} KeySource;

INLINE_AVX2 KeyVector make_keys(const KeySource *source, size_t first) {
    KeyVector positions = _mm256_add_epi32(_mm256_set1_epi32((int)first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    KeyVector columns = _mm256_sub_epi32(_mm256_loadu_si256((const KeyVector *)(source->columns + first)), source->low);
    KeyVector keys =
        _mm256_or_si256(_mm256_slli_epi32(_mm256_srl_epi32(columns, source->dropped_bits), NETWORK_BITS), positions);
    return _mm256_or_si256(keys, _mm256_cmpgt_epi32(positions, source->count)); /* padding sorts last */
}

INLINE_AVX2 void sort_registers(const KeySource *source, size_t first, size_t count, KeyVector *sorted) {
    KeyVector vectors[REGISTER_VECTORS];
    UNROLL(8) for (size_t at = 0; at < count; at++) vectors[at] = sort_lanes(make_keys(source, (first + at) * LANES));
    UNROLL(3) for (size_t run = 1; run < REGISTER_VECTORS; run *= 2) {
        if (run >= count) continue;
        UNROLL(8)
        for (size_t at = 0; at < count; at++)
            /* The remainder changes nothing, but shows gcc 14 that the index is in bounds. */
            if (!(at & run)) exchange_mirrored(&vectors[at], &vectors[(at ^ (2 * run - 1)) % REGISTER_VECTORS]);
        settle_registers(vectors, count, run);
    }
    UNROLL(8) for (size_t at = 0; at < count; at++) _mm256_storeu_si256(sorted + first + at, vectors[at]);
}

/* `count` is a multiple of REGISTER_VECTORS, and each such group is sorted. */
TARGET_AVX2 static void merge_groups(KeyVector *vectors, size_t count) {
    for (size_t run = REGISTER_VECTORS; run < count; run *= 2) {
        for (size_t at = run; at < count; at++)
            if (at & run) exchange_mirrored(&vectors[at ^ (2 * run - 1)], &vectors[at]);
        for (size_t distance = run / 2; distance >= REGISTER_VECTORS; distance /= 2)
            for (size_t at = distance; at < count; at++)
                if (at & distance) exchange(&vectors[at - distance], &vectors[at]);
        for (size_t at = 0; at < count; at += REGISTER_VECTORS)
            settle_registers(vectors + at, REGISTER_VECTORS, REGISTER_VECTORS);
    }
}

TARGET_AVX2 void network_sort(const Index *columns, size_t count, Index low, unsigned dropped_bits,
                              uint32_t keys[NETWORK_SIZE]) {
    KeySource source = {columns, _mm256_set1_epi32((int)count - 1), _mm256_set1_epi32((int)low),
                        _mm_cvtsi32_si128((int)dropped_bits)};
    KeyVector *sorted = (KeyVector *)keys;
    if (count <= LANES) {
        sort_registers(&source, 0, 1, sorted);
    } else if (count <= 2 * LANES) {
        sort_registers(&source, 0, 2, sorted);
    } else if (count <= 4 * LANES) {
        sort_registers(&source, 0, 4, sorted);
    } else {
        size_t done = 0;
        for (; done * LANES < count; done += REGISTER_VECTORS) sort_registers(&source, done, REGISTER_VECTORS, sorted);
        merge_groups(sorted, done);
    }
}
#endif
