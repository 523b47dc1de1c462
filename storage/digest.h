/* SHA-256, for content keys and tokens, and a quicker digest for uploads. */
#pragma once

#include "core/support/text.h"

enum { DIGEST_SIZE = 32, DIGEST_TEXT_SIZE = 2 * DIGEST_SIZE + 1 };

typedef struct Digest {
    unsigned char bytes[DIGEST_SIZE];
} Digest;

/* All zeros has hashed nothing. A failure is remembered until hasher_finish. */
typedef struct Hasher {
    struct evp_md_ctx_st *context;
    bool failed;
} Hasher;

void hasher_add(Hasher *hasher, Text bytes);
/* Frees the hasher. False if libcrypto ran out of memory. */
bool hasher_finish(Hasher *hasher, Digest *digest);
void hasher_free(Hasher *hasher);

/* For content of any length, where the digest never leaves the daemon but within another. Past the first MiB it is
 * Poly1305, which is six times as fast as SHA-256. Whoever does not know the secret cannot make two contents agree,
 * but for a chance of 2^-77 at a GiB. Start with {.secret = ...}, which must outlive it. */
typedef struct KeyedHasher {
    const Digest *secret;
    Hasher start;
    struct evp_mac_ctx_st *rest;
    uint64_t length;
} KeyedHasher;

void keyed_hasher_add(KeyedHasher *hasher, Text bytes);
/* As hasher_finish. */
bool keyed_hasher_finish(KeyedHasher *hasher, Digest *digest);
void keyed_hasher_free(KeyedHasher *hasher);

bool digest_of(Text bytes, Digest *digest);
static inline Text digest_bytes(const Digest *digest) { return (Text){(const char *)digest->bytes, DIGEST_SIZE}; }
static inline bool digest_equal(const Digest *left, const Digest *right) {
    return memcmp(left->bytes, right->bytes, DIGEST_SIZE) == 0;
}

/* Writes 2 * count digits and a NUL. */
void hexadecimal_write(const unsigned char *bytes, size_t count, char *text);
/* Exactly 2 * count lower-case digits. */
bool hexadecimal_read(Text text, unsigned char *bytes, size_t count);
