/* A mark is a byte that is 0 or 1. Arrays of them are read in whole groups, so they end in zeros up to a multiple. */
#pragma once

#include "core/sparse/cpu.h"
#include "core/sparse/matrix.h"

enum { MARK_GROUP = 64 };

static inline size_t mark_groups(size_t count) { return (count + MARK_GROUP - 1) / MARK_GROUP; }

/* A bit for each mark of a group. */
static ALWAYS_INLINE uint64_t marks_to_bits(const uint8_t *marks) {
    uint64_t words[MARK_GROUP / 8], bits = 0;
    memcpy(words, marks, sizeof words);
    FOR_LANES(MARK_GROUP / 8, bits |= words[lane] * 0x0102040810204080 >> 56 << 8 * lane)
    return bits;
}

/* Writes `first + i` for each i that is marked, and returns how many there are. */
static inline size_t marks_list(const uint8_t *marks, size_t count, Index first, Index *places) {
    size_t found = 0;
    for (Index at = 0; at < count; at += MARK_GROUP) {
        uint64_t bits = marks_to_bits(marks + at);
        if (bits == UINT64_MAX) {
            VECTORIZE for (Index step = 0; step < MARK_GROUP; step++) places[found + step] = first + at + step;
            found += MARK_GROUP;
        } else {
            for (; bits; bits &= bits - 1) places[found++] = first + at + (Index)__builtin_ctzll(bits);
        }
    }
    return found;
}
