/* A byte for each position, turned into the sorted list of the positions that are set.
 *
 * Bytes and not bits: setting one is a plain store, where a bit would wait for the last store to the same word. */
#pragma once

#include "core/sparse/matrix.h"

/* A flag is 0, or has FLAG_BIT and whatever else its owner likes. */
enum { FLAG_BIT = 0x80, FLAG_SET = 0xff, FLAG_GROUP = 64 };

static inline size_t flag_group_count(size_t positions) { return (positions + FLAG_GROUP - 1) / FLAG_GROUP; }

typedef struct FlagScan {
    uint8_t *flags;
    const Index *groups; /* the ones to look at; NULL for the first `group_count` */
    size_t group_count;
    Index base; /* added to each position */
    bool clears;
} FlagScan;

/* Returns how many are set. `positions` needs the slack of a Scratch. */
size_t flags_list(bool use_avx2, const FlagScan *scan, Index *positions);
