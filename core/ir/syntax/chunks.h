/* Looking at text sixteen bytes at a time. */
#pragma once

#include <string.h>

#include "core/support/compiler.h"

enum { CHUNK_LENGTH = 16 };
typedef uint8_t Chunk __attribute__((vector_size(CHUNK_LENGTH)));
typedef uint64_t ChunkWords __attribute__((vector_size(CHUNK_LENGTH)));
/* What comparing chunks gives: all ones in each byte where it holds. */
typedef char ChunkFlags __attribute__((vector_size(CHUNK_LENGTH)));

static inline Chunk chunk_load(const void *bytes) {
    Chunk chunk;
    memcpy(&chunk, bytes, sizeof chunk);
    return chunk;
}

/* CHUNK_LENGTH if none is set. */
static inline unsigned chunk_first_set(ChunkFlags flags) {
#ifdef __SSE2__
    return (unsigned)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128(flags) | 1U << CHUNK_LENGTH);
#else
    unsigned index = 0;
    while (index < CHUNK_LENGTH && !flags[index]) index++;
    return index;
#endif
}

/* With zeros after byte `last`, which is at most CHUNK_LENGTH. */
static inline Chunk chunk_through(Chunk chunk, unsigned last) {
    static const uint8_t window[2 * CHUNK_LENGTH] = {[0 ... CHUNK_LENGTH] = 0xFF};
    return chunk & chunk_load(window + CHUNK_LENGTH - last);
}
