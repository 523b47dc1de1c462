#include "core/formats/containers/history.h"

#include <zlib.h>

/* ---- zstd: RFC 8878, section 3.1.1.1 ---- */

enum { ZSTD_VERSION_BYTE = 0x28, ZSTD_OLDEST_VERSION_BYTE = 0x1E, ZSTD_SINGLE_SEGMENT = 0x20, ZSTD_HEADER_LENGTH = 6 };

static uint64_t frame_history(const unsigned char *header) {
    if (header[0] < ZSTD_OLDEST_VERSION_BYTE || header[0] > ZSTD_VERSION_BYTE) return 0;
    if (header[0] != ZSTD_VERSION_BYTE || (header[4] & ZSTD_SINGLE_SEGMENT)) return LARGEST_ZSTD_HISTORY;
    return MINIMUM((uint64_t)(8 + (header[5] & 7)) << (7 + (header[5] >> 3)), LARGEST_ZSTD_HISTORY);
}

uint64_t zstd_history(Text bytes, size_t count) {
    uint64_t most = 0;
    for (size_t start = 0; start < count && start + ZSTD_HEADER_LENGTH <= bytes.length; start++)
        if (memcmp(bytes.data + start + 1, "\xB5\x2F\xFD", 3) == 0)
            most = MAXIMUM(most, frame_history((const unsigned char *)bytes.data + start));
    return most;
}

/* ---- xz: the .xz file format, sections 3.1 and 5.3.1 ---- */

/* Two sizes and three other filters can come before LZMA2's, whose one property is the dictionary's size. */
enum { XZ_RESERVED_FLAGS = 0x3C, XZ_LZMA2 = 0x21, XZ_LATEST_LZMA2 = 40, XZ_LARGEST_DICTIONARY = 40 };

static uint64_t block_history(const unsigned char *header, size_t available) {
    size_t length = 4 * (size_t)header[0]; /* without the checksum */
    if (length + 4 > available || (header[1] & XZ_RESERVED_FLAGS)) return 0;
    uint64_t most = 0;
    for (size_t at = 2; at + 3 <= length && at <= XZ_LATEST_LZMA2; at++)
        if (header[at] == XZ_LZMA2 && header[at + 1] == 1 && header[at + 2] <= XZ_LARGEST_DICTIONARY)
            most = MAXIMUM(most, (uint64_t)(2 + (header[at + 2] & 1)) << (header[at + 2] / 2 + 11));
    if (most == 0) return 0;
    uLong checksum = 0;
    for (size_t at = length + 4; at > length; at--) checksum = checksum << 8 | header[at - 1];
    return crc32_z(0, header, length) == checksum ? most : 0;
}

uint64_t xz_history(Text bytes, size_t count) {
    uint64_t most = 0;
    for (size_t start = 0; start < count; start += 4)
        most = MAXIMUM(most, block_history((const unsigned char *)bytes.data + start, bytes.length - start));
    return most;
}
