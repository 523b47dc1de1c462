/* The records are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "core/formats/containers/zip_write.h"

#include <libdeflate.h>
#include <zlib.h>

#include "core/sparse/parallel.h"

enum { ZIP64_VERSION = 45, MADE_ON_UNIX = 3 << 8, HAS_DESCRIPTOR = 8, STORED = 0, ZIP64_EXTRA = 1 };
/* 1 January 1980, so that the bytes depend on the content alone. */
enum { EARLIEST_DATE = 1 << 5 | 1, REGULAR_FILE_MODE = 0100644 };
#define SEE_ZIP64 UINT32_MAX

typedef struct ZipRecord {
    char bytes[128 + MAX_ZIP_NAME];
    size_t length;
} ZipRecord;

static void put(ZipRecord *record, size_t size, uint64_t value) {
    for (; size > 0; size--, value >>= 8) record->bytes[record->length++] = (char)(value & 0xFF);
}

static void put_string(ZipRecord *record, const char *string) {
    while (*string) record->bytes[record->length++] = *string++;
}

static Status emit(ZipWriter *zip, const void *data, size_t length) {
    TRY(budget_check(&zip->task->budget));
    zip->length += length;
    return output_write(zip->output, data, length);
}

/* The fields that a member's header and its entry in the directory share. */
static void put_description(ZipRecord *record, const ZipMember *member, size_t extra_length) {
    put(record, 2, ZIP64_VERSION);
    put(record, 2, HAS_DESCRIPTOR);
    put(record, 2, STORED);
    put(record, 2, 0); /* the time of day */
    put(record, 2, EARLIEST_DATE);
    put(record, 4, member->checksum);
    put(record, 4, SEE_ZIP64); /* the size, packed and unpacked */
    put(record, 4, SEE_ZIP64);
    put(record, 2, strlen(member->name));
    put(record, 2, 4 + extra_length);
}

static void put_name_and_sizes(ZipRecord *record, const ZipMember *member, size_t extra_length) {
    put_string(record, member->name);
    put(record, 2, ZIP64_EXTRA);
    put(record, 2, extra_length);
    put(record, 8, member->size);
    put(record, 8, member->size);
}

static Status end_member(ZipWriter *zip) {
    if (zip->count == 0) return STATUS_OK;
    const ZipMember *member = &zip->members[zip->count - 1];
    ZipRecord record = {0};
    put_string(&record, "PK\7\10");
    put(&record, 4, member->checksum);
    put(&record, 8, member->size);
    put(&record, 8, member->size);
    return emit(zip, record.bytes, record.length);
}

Status zip_begin_member(ZipWriter *zip, const char *name, uint64_t size) {
    if (zip->count == MAX_ZIP_MEMBERS || strlen(name) > MAX_ZIP_NAME) return STATUS_INTERNAL;
    TRY(end_member(zip));
    ZipMember *member = &zip->members[zip->count++];
    *member = (ZipMember){name, zip->length, size};
    ZipRecord record = {0};
    put_string(&record, "PK\3\4");
    put_description(&record, member, 16);
    put_name_and_sizes(&record, member, 16);
    return emit(zip, record.bytes, record.length);
}

Status zip_append(ZipWriter *zip, Text bytes) {
    uint32_t *checksum = &zip->members[zip->count - 1].checksum;
    for (size_t done = 0; done < bytes.length; done += OUTPUT_PIECE) {
        size_t length = MINIMUM(bytes.length - done, OUTPUT_PIECE);
        *checksum = libdeflate_crc32(*checksum, bytes.data + done, length);
        TRY(emit(zip, bytes.data + done, length));
    }
    return STATUS_OK;
}

enum { PIECES_A_ROUND = 32 };

typedef struct ChecksumRound {
    Text bytes;
    uint32_t checksums[PIECES_A_ROUND];
} ChecksumRound;

static void sum_pieces(void *context, size_t begin, size_t end, UNUSED int worker) {
    ChecksumRound *round = context;
    for (; begin < end; begin += OUTPUT_PIECE)
        round->checksums[begin / OUTPUT_PIECE] =
            libdeflate_crc32(0, round->bytes.data + begin, MINIMUM(end - begin, OUTPUT_PIECE));
}

Status zip_append_in_parallel(ZipWriter *zip, Text bytes) {
    uint32_t *checksum = &zip->members[zip->count - 1].checksum;
    Text rest = bytes;
    while (rest.length > OUTPUT_PIECE) {
        ChecksumRound round = {{rest.data, MINIMUM(rest.length, PIECES_A_ROUND * OUTPUT_PIECE)}};
        TRY(parallel_for(zip->task, round.bytes.length, OUTPUT_PIECE, sum_pieces, &round));
        for (size_t done = 0; done < round.bytes.length; done += OUTPUT_PIECE) {
            size_t length = MINIMUM(round.bytes.length - done, OUTPUT_PIECE);
            *checksum = (uint32_t)crc32_combine(*checksum, round.checksums[done / OUTPUT_PIECE], (z_off_t)length);
            TRY(emit(zip, rest.data + done, length));
        }
        rest = text_drop(rest, round.bytes.length);
        zip->task->budget.progress = 1 - (double)rest.length / (double)bytes.length;
    }
    return zip_append(zip, rest);
}

static Status list_member(ZipWriter *zip, const ZipMember *member) {
    ZipRecord record = {0};
    put_string(&record, "PK\1\2");
    put(&record, 2, MADE_ON_UNIX | ZIP64_VERSION);
    put_description(&record, member, 24);
    put(&record, 6, 0); /* no comment, the first disk, no internal attributes */
    put(&record, 4, (uint64_t)REGULAR_FILE_MODE << 16);
    put(&record, 4, SEE_ZIP64); /* the offset */
    put_name_and_sizes(&record, member, 24);
    put(&record, 8, member->offset);
    return emit(zip, record.bytes, record.length);
}

Status zip_finish(ZipWriter *zip) {
    TRY(end_member(zip));
    uint64_t directory = zip->length;
    for (size_t index = 0; index < zip->count; index++) TRY(list_member(zip, &zip->members[index]));
    ZipRecord record = {0};
    put_string(&record, "PK\6\6");
    put(&record, 8, 44); /* the length of the rest of this record */
    put(&record, 2, MADE_ON_UNIX | ZIP64_VERSION);
    put(&record, 2, ZIP64_VERSION);
    put(&record, 8, 0); /* this disk, and the directory's */
    put(&record, 8, zip->count);
    put(&record, 8, zip->count);
    put(&record, 8, zip->length - directory);
    put(&record, 8, directory);

    put_string(&record, "PK\6\7");
    put(&record, 4, 0);
    put(&record, 8, zip->length); /* where the record above starts */
    put(&record, 4, 1);           /* disks */

    put_string(&record, "PK\5\6");
    put(&record, 4, 0);
    put(&record, 2, zip->count);
    put(&record, 2, zip->count);
    put(&record, 4, zip->length - directory);
    put(&record, 4, MINIMUM(directory, SEE_ZIP64));
    put(&record, 2, 0); /* no comment */
    return emit(zip, record.bytes, record.length);
}
