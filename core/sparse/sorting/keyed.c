#include "core/sparse/sorting/keyed.h"

#include "core/sparse/parallel.h"

enum { DIGIT_BITS = 8, DIGIT_COUNT = 1 << DIGIT_BITS };

static bool should_stop(Budget *budget, size_t index) {
    return UNLIKELY(index % LIGHT_GRAIN == LIGHT_GRAIN - 1) && budget_check(budget) != STATUS_OK;
}

static bool radix_pass(Budget *budget, const Keyed *source, Keyed *target, size_t count, int shift) {
    size_t starts[DIGIT_COUNT + 1] = {0};
    for (size_t index = 0; index < count; index++) {
        if (should_stop(budget, index)) return false;
        starts[(source[index].key >> shift) % DIGIT_COUNT + 1]++;
    }
    for (int digit = 0; digit < DIGIT_COUNT; digit++) starts[digit + 1] += starts[digit];
    for (size_t index = 0; index < count; index++) {
        if (should_stop(budget, index)) return false;
        target[starts[(source[index].key >> shift) % DIGIT_COUNT]++] = source[index];
    }
    return true;
}

Keyed *keyed_sort(Budget *budget, Keyed *items, Keyed *spare, size_t count) {
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t index = 1; index < count; index++) {
        if (should_stop(budget, index)) return NULL;
        varying |= items[index].key ^ items[0].key;
        is_sorted &= items[index - 1].key <= items[index].key;
    }
    while (varying && !is_sorted) {
        int shift = __builtin_ctzll(varying);
        if (!radix_pass(budget, items, spare, count, shift)) return NULL;
        varying &= ~((uint64_t)(DIGIT_COUNT - 1) << shift);
        Keyed *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
