#include "core/sparse/keyed.h"

#include "core/sparse/parallel.h"

/* Up to here, inserting costs less than clearing and summing a radix pass's counters. */
enum { INSERTION_LIMIT = 48, DIGIT_BITS = 8, DIGIT_COUNT = 1 << DIGIT_BITS };

static void insertion_sort(Keyed *items, size_t count) {
    for (size_t next = 1; next < count; next++) {
        Keyed item = items[next];
        size_t slot = next;
        for (; slot > 0 && items[slot - 1].key > item.key; slot--) items[slot] = items[slot - 1];
        items[slot] = item;
    }
}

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
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count);
        return items;
    }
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
