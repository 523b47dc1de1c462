/* Writes a zip64 of stored members, in one pass. Unlike libarchive's writer it passes their bytes on as they lie, and
 * takes their checksums on all cores. */
#pragma once

#include "core/formats/common/output.h"

typedef struct ZipMember {
    const char *name; /* borrowed */
    uint64_t offset, size;
    uint32_t checksum;
} ZipMember;

enum { MAX_ZIP_MEMBERS = 8, MAX_ZIP_NAME = 32 };

/* Set the first two, and leave the rest zero. There is nothing to free. */
typedef struct ZipWriter {
    Task *task;
    Output output;
    uint64_t length;
    ZipMember members[MAX_ZIP_MEMBERS];
    size_t count;
} ZipWriter;

/* Ends the member before. Exactly `size` bytes must follow. */
Status zip_begin_member(ZipWriter *zip, const char *name, uint64_t size);
/* On the calling thread alone, which may be any of the task's. */
Status zip_append(ZipWriter *zip, Text bytes);
Status zip_append_in_parallel(ZipWriter *zip, Text bytes);
/* Writes the directory, without which no reader takes the zip for whole. */
Status zip_finish(ZipWriter *zip);
