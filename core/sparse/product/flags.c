#include "core/sparse/product/flags.h"

#include "core/sparse/cpu.h"

#if HAS_AVX2_PATH
#include <immintrin.h>
#endif

typedef uint64_t ReadGroup(const uint8_t *flags);
typedef void ListBits(uint64_t bits, Index base, Index *positions);

static ALWAYS_INLINE uint64_t read_group_portable(const uint8_t *flags) {
    uint64_t bits = 0;
    UNROLL(8) for (unsigned part = 0; part < 8; part++) {
        uint64_t bytes;
        memcpy(&bytes, flags + 8 * part, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        bytes = __builtin_bswap64(bytes);
#endif
        /* The multiplication moves the top bit of byte i to bit i of the top byte. */
        bits |= ((bytes & 0x8080808080808080) * 0x0002040810204081 >> 56) << 8 * part;
    }
    return bits;
}

/* Four at a time, writing past the end: a loop of exactly the right length would be mispredicted on most groups. */
static ALWAYS_INLINE void list_few_bits(uint64_t bits, Index base, Index *positions) {
    do {
        UNROLL(4) for (int repeat = 0; repeat < 4; repeat++) {
            *positions++ = base + __builtin_ctzll(bits | (uint64_t)1 << 63);
            bits &= bits - 1;
        }
    } while (bits);
}

/* Groups are read a run at a time, so that the empty ones drop out with no branch. */
enum { RUN_GROUPS = 256 };

/* The groups of a run that have any flag set. */
typedef struct Words {
    uint64_t bits[RUN_GROUPS];
    Index starts[RUN_GROUPS];
} Words;

static ALWAYS_INLINE void read_groups(size_t width, size_t first, ReadGroup *read_group, const uint8_t *flags,
                                      const Index *groups, Words *words, size_t *word_count) {
    uint64_t bits[GROUP_WIDTH];
    Index starts[GROUP_WIDTH];
    FOR_LANES(width, starts[lane] = (groups ? groups[first + lane] : (Index)(first + lane)) * FLAG_GROUP)
    FOR_LANES(width, bits[lane] = read_group(flags + starts[lane]))
    LOADS_COME_FIRST();
    FOR_LANES(width, words->bits[*word_count] = bits[lane]; words->starts[*word_count] = starts[lane];
              *word_count += bits[lane] != 0)
}

static ALWAYS_INLINE size_t list_flags(ReadGroup *read_group, ListBits *list_many_bits, FlagScan scan,
                                       const Index *groups, Index *positions) {
    Index *next = positions;
    for (size_t first = 0; first < scan.group_count; first += RUN_GROUPS) {
        Words words;
        size_t word_count = 0, bit_count = 0;
        IN_GROUPS(first, MINIMUM(scan.group_count, first + RUN_GROUPS), read_groups, read_group, scan.flags, groups,
                  &words, &word_count);
        for (size_t word = 0; word < word_count; word++) bit_count += __builtin_popcountll(words.bits[word]);
        bool are_few = bit_count <= 3 * word_count; /* most groups then take one round of list_few_bits */
        for (size_t word = 0; word < word_count; word++) {
            uint64_t bits = words.bits[word];
            Index start = words.starts[word];
            if (are_few)
                list_few_bits(bits, scan.base + start, next);
            else
                list_many_bits(bits, scan.base + start, next);
            if (scan.clears) memset(scan.flags + start, 0, FLAG_GROUP);
            next += __builtin_popcountll(bits);
        }
    }
    return next - positions;
}

#if HAS_AVX2_PATH
/* For each byte, the numbers of its set bits, a byte each from the lowest. */
#define BITS_BELOW(byte, bit) __builtin_popcount((byte) & ((1 << (bit)) - 1))
#define PLACE_BIT(byte, bit) ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * BITS_BELOW(byte, bit))
#define LIST_1(byte)                                                                                                   \
    (PLACE_BIT(byte, 1) | PLACE_BIT(byte, 2) | PLACE_BIT(byte, 3) | PLACE_BIT(byte, 4) | PLACE_BIT(byte, 5) |          \
     PLACE_BIT(byte, 6) | PLACE_BIT(byte, 7))
#define LIST_4(byte) LIST_1(byte), LIST_1((byte) + 1), LIST_1((byte) + 2), LIST_1((byte) + 3)
#define LIST_16(byte) LIST_4(byte), LIST_4((byte) + 4), LIST_4((byte) + 8), LIST_4((byte) + 12)
#define LIST_64(byte) LIST_16(byte), LIST_16((byte) + 16), LIST_16((byte) + 32), LIST_16((byte) + 48)
static const uint64_t bit_lists[256] = {LIST_64(0), LIST_64(64), LIST_64(128), LIST_64(192)};

TARGET_AVX2 static ALWAYS_INLINE uint64_t read_group_avx2(const uint8_t *flags) {
    uint32_t low = _mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags));
    uint32_t high = _mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)flags + 1));
    return (uint64_t)high << 32 | low;
}

TARGET_AVX2 static ALWAYS_INLINE void list_many_bits_avx2(uint64_t bits, Index base, Index *positions) {
    __m256i bases = _mm256_set1_epi32((int)base), lists[8];
    FOR_LANES(8, lists[lane] =
                     _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&bit_lists[(uint8_t)(bits >> 8 * lane)])))
    LOADS_COME_FIRST();
    UNROLL(8) for (unsigned part = 0; part < 8; part++) {
        _mm256_storeu_si256((__m256i *)positions, _mm256_add_epi32(lists[part], bases));
        positions += __builtin_popcount((uint8_t)(bits >> 8 * part));
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
    }
}

TARGET_AVX2 static size_t list_flags_avx2(const FlagScan *scan, Index *positions) {
    return scan->groups ? list_flags(read_group_avx2, list_many_bits_avx2, *scan, scan->groups, positions)
                        : list_flags(read_group_avx2, list_many_bits_avx2, *scan, NULL, positions);
}
#endif

size_t flags_list(UNUSED bool use_avx2, const FlagScan *scan, Index *positions) {
#if HAS_AVX2_PATH
    if (use_avx2) return list_flags_avx2(scan, positions);
#endif
    return list_flags(read_group_portable, list_few_bits, *scan, scan->groups, positions);
}
