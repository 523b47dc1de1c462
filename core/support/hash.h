/* Fast hashes for tables in memory. Not for content keys. */
#pragma once

#include <string.h>

#include "core/support/compiler.h"

static inline uint64_t hash_combine(uint64_t hash, uint64_t word) {
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer) {
    return hash_combine(hash, (uintptr_t)pointer);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t length) {
    const unsigned char *bytes = data;
    uint64_t word;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_combine(hash, word);
    }
    for (word = 1; length > 0; length--) word = word << 8 | bytes[length - 1];
    return hash_combine(hash, word);
}
