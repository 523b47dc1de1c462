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
