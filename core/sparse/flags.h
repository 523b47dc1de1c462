/* A byte for each position, turned into the sorted list of the positions that are set.
 *
 * Bytes and not bits: setting one is a plain store, where a bit would wait for the last store to the same word. */
#pragma once

#include "core/sparse/matrix.h"

enum { FLAG_SET = 0xff, FLAG_GROUP = 64 };

static inline size_t flag_group_count(size_t positions) { return (positions + FLAG_GROUP - 1) / FLAG_GROUP; }

/* Lists `base` + each set position, and clears it. It looks at the given groups, or at the first `group_count` if
 * `groups` is NULL. `positions` needs the slack of a Scratch. */
size_t flags_drain(bool use_avx2, uint8_t *flags, const Index *groups, size_t group_count, Index base,
                   Index *positions);
