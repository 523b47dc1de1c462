#include "storage/digest.h"

#include <openssl/evp.h>
#include <pthread.h>

/* Looking the algorithm up costs more than hashing a small request. */
static EVP_MD *sha256;
static pthread_once_t sha256_once = PTHREAD_ONCE_INIT;
static void fetch_sha256(void) { sha256 = EVP_MD_fetch(NULL, "SHA256", NULL); }

static bool is_ready(Hasher *hasher) {
    if (!hasher->context && !hasher->failed) {
        pthread_once(&sha256_once, fetch_sha256);
        hasher->context = EVP_MD_CTX_new();
        hasher->failed = !hasher->context || !EVP_DigestInit_ex2(hasher->context, sha256, NULL);
    }
    return !hasher->failed;
}

void hasher_add(Hasher *hasher, Text bytes) {
    if (is_ready(hasher)) hasher->failed = !EVP_DigestUpdate(hasher->context, bytes.data, bytes.length);
}

bool hasher_finish(Hasher *hasher, Digest *digest) {
    bool finished = is_ready(hasher) && EVP_DigestFinal_ex(hasher->context, digest->bytes, NULL);
    hasher_free(hasher);
    return finished;
}

void hasher_free(Hasher *hasher) {
    EVP_MD_CTX_free(hasher->context);
    *hasher = (Hasher){0};
}

#define UNKEYED_LENGTH MEBIBYTE

static bool start_keyed(KeyedHasher *hasher) {
    EVP_MAC *poly1305 = EVP_MAC_fetch(NULL, "POLY1305", NULL);
    hasher->rest = poly1305 ? EVP_MAC_CTX_new(poly1305) : NULL;
    EVP_MAC_free(poly1305);
    return hasher->rest && EVP_MAC_init(hasher->rest, hasher->secret->bytes, DIGEST_SIZE, NULL);
}

void keyed_hasher_add(KeyedHasher *hasher, Text bytes) {
    size_t unkeyed = MINIMUM(bytes.length, UNKEYED_LENGTH - MINIMUM(hasher->length, UNKEYED_LENGTH));
    hasher->length += bytes.length;
    hasher_add(&hasher->start, (Text){bytes.data, unkeyed});
    if (unkeyed == bytes.length || hasher->start.failed) return;
    hasher->start.failed =
        !(hasher->rest || start_keyed(hasher)) ||
        !EVP_MAC_update(hasher->rest, (const unsigned char *)bytes.data + unkeyed, bytes.length - unkeyed);
}

/* The tag would give the secret away, so only its SHA-256 is ever seen. No shorter content has so long an input. */
bool keyed_hasher_finish(KeyedHasher *hasher, Digest *digest) {
    unsigned char tag[16];
    size_t length = 0;
    if (hasher->rest && !hasher->start.failed)
        hasher->start.failed = !EVP_MAC_final(hasher->rest, tag, &length, sizeof tag);
    hasher_add(&hasher->start, (Text){(const char *)tag, length});
    bool finished = hasher_finish(&hasher->start, digest);
    keyed_hasher_free(hasher);
    return finished;
}

void keyed_hasher_free(KeyedHasher *hasher) {
    hasher_free(&hasher->start);
    EVP_MAC_CTX_free(hasher->rest);
    *hasher = (KeyedHasher){hasher->secret};
}

bool digest_of(Text bytes, Digest *digest) {
    Hasher hasher = {0};
    hasher_add(&hasher, bytes);
    return hasher_finish(&hasher, digest);
}

static const char digits[16] = "0123456789abcdef";

void hexadecimal_write(const unsigned char *bytes, size_t count, char *text) {
    for (size_t index = 0; index < count; index++) {
        *text++ = digits[bytes[index] >> 4];
        *text++ = digits[bytes[index] & 15];
    }
    *text = '\0';
}

bool hexadecimal_read(Text text, unsigned char *bytes, size_t count) {
    if (text.length != 2 * count) return false;
    for (size_t index = 0; index < count; index++) {
        const char *high = memchr(digits, text.data[2 * index], sizeof digits);
        const char *low = memchr(digits, text.data[2 * index + 1], sizeof digits);
        if (!high || !low) return false;
        bytes[index] = (unsigned char)((high - digits) << 4 | (low - digits));
    }
    return true;
}
