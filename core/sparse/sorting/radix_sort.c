#include "core/sparse/sorting/radix_sort.h"

#include "core/sparse/parallel.h"

/* The counters of 11 bits fit in the first-level cache; few keys take fewer, so that clearing them does not dominate.
 */
enum { MAX_DIGIT_BITS = 11, MIN_DIGIT_BITS = 4 };

static unsigned bit_length(uint64_t number) { return number ? 64 - __builtin_clzll(number) : 0; }

uint64_t *radix_sort(Budget *budget, uint64_t *keys, uint64_t *spare, size_t count, Index limit) {
    unsigned bits = bit_length(limit ? limit - 1 : 0);
    unsigned widest = MINIMUM(MAXIMUM(bit_length(count), MIN_DIGIT_BITS), MAX_DIGIT_BITS);
    unsigned passes = (bits + widest - 1) / widest, width = passes ? (bits + passes - 1) / passes : 0;
    Index next[1 << MAX_DIGIT_BITS], digit_mask = (1U << width) - 1;
    for (unsigned shift = 32; shift < 32 + bits; shift += width) {
        memset(next, 0, sizeof *next << width);
        for (size_t at = 0; at < count; at++) next[keys[at] >> shift & digit_mask]++;
        for (Index digit = 0, total = 0; digit <= digit_mask; digit++) {
            Index occurrences = next[digit];
            next[digit] = total;
            total += occurrences;
        }
        for (size_t begin = 0; begin < count; begin += LIGHT_GRAIN) {
            if (begin && budget_check(budget) != STATUS_OK) return keys;
            for (size_t at = begin, end = MINIMUM(count, begin + LIGHT_GRAIN); at < end; at++)
                spare[next[keys[at] >> shift & digit_mask]++] = keys[at];
        }
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}
