/* Each library is called directly. libarchive's filters limit no decoder's memory, skip gzip's checksum, and take a
 * later stream that is cut short for the end. */
#include "core/formats/containers/compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef enum Decoded { DECODED_PART, DECODED_STREAM, DECODED_DAMAGE, DECODED_NO_MEMORY } Decoded;

typedef struct Decompressor {
    Input input;
    Compression compression;
    bool is_in_stream;
    Text packed; /* a step reads from this and writes to `target`; it leaves in `length` and `room` what is left */
    char *target;
    size_t room;
    size_t charged; /* for xz and zstd, whose headers declare a dictionary's size */
    z_stream gzip;
    bz_stream bzip2;
    lzma_stream xz;
    ZSTD_DCtx *zstd;
} Decompressor;

static void *allocate_gzip(void *budget, unsigned count, unsigned size) { return memory_allocate(budget, count, size); }
static void *allocate_bzip2(void *budget, int count, int size) { return memory_allocate(budget, count, size); }
static void release_block(UNUSED void *budget, void *block) { memory_free(block); }

static Decoded step_gzip(Decompressor *layer, Budget *budget) {
    z_stream *stream = &layer->gzip;
    if (!layer->is_in_stream) {
        inflateEnd(stream);
        *stream = (z_stream){.zalloc = allocate_gzip, .zfree = release_block, .opaque = budget};
        if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK) return DECODED_NO_MEMORY; /* 16 asks for gzip's header */
    }
    stream->next_in = (const Bytef *)layer->packed.data, stream->avail_in = layer->packed.length;
    stream->next_out = (Bytef *)layer->target, stream->avail_out = layer->room;
    int outcome = inflate(stream, Z_NO_FLUSH);
    layer->packed.length = stream->avail_in, layer->room = stream->avail_out;
    if (outcome == Z_OK || outcome == Z_BUF_ERROR) return DECODED_PART;
    return outcome == Z_STREAM_END ? DECODED_STREAM : outcome == Z_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

static Decoded step_bzip2(Decompressor *layer, Budget *budget) {
    bz_stream *stream = &layer->bzip2;
    if (!layer->is_in_stream) {
        BZ2_bzDecompressEnd(stream);
        *stream = (bz_stream){.bzalloc = allocate_bzip2, .bzfree = release_block, .opaque = budget};
        if (BZ2_bzDecompressInit(stream, 0, false) != BZ_OK) return DECODED_NO_MEMORY;
    }
    stream->next_in = (char *)layer->packed.data, stream->avail_in = layer->packed.length;
    stream->next_out = layer->target, stream->avail_out = layer->room;
    int outcome = BZ2_bzDecompress(stream);
    layer->packed.length = stream->avail_in, layer->room = stream->avail_out;
    if (outcome == BZ_OK) return DECODED_PART;
    return outcome == BZ_STREAM_END ? DECODED_STREAM : outcome == BZ_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

static bool charge(Decompressor *layer, Budget *budget, size_t held) {
    if (held > layer->charged && !budget_charge(budget, held - layer->charged)) return false;
    layer->charged = MAXIMUM(layer->charged, held);
    return true;
}

/* liblzma stops at a header that needs more than its limit, and goes on once the limit is raised. */
static Decoded step_xz(Decompressor *layer, Budget *budget) {
    lzma_stream *stream = &layer->xz;
    if (!layer->is_in_stream && lzma_stream_decoder(stream, layer->charged, 0) != LZMA_OK) return DECODED_NO_MEMORY;
    stream->next_in = (const uint8_t *)layer->packed.data, stream->avail_in = layer->packed.length;
    stream->next_out = (uint8_t *)layer->target, stream->avail_out = layer->room;
    lzma_ret outcome = lzma_code(stream, LZMA_RUN);
    while (outcome == LZMA_MEMLIMIT_ERROR) {
        if (!charge(layer, budget, lzma_memusage(stream)) || lzma_memlimit_set(stream, layer->charged) != LZMA_OK)
            return DECODED_NO_MEMORY;
        outcome = lzma_code(stream, LZMA_RUN);
    }
    layer->packed.length = stream->avail_in, layer->room = stream->avail_out;
    if (outcome == LZMA_OK || outcome == LZMA_BUF_ERROR) return DECODED_PART;
    return outcome == LZMA_STREAM_END ? DECODED_STREAM : outcome == LZMA_MEM_ERROR ? DECODED_NO_MEMORY : DECODED_DAMAGE;
}

/* libzstd refuses a window past its limit. A smaller one is charged after the step that reserves it, which has used
 * only the first pages. */
static Decoded step_zstd(Decompressor *layer, Budget *budget) {
    ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    int limit = budget->pool ? 63 - __builtin_clzll(budget->pool->limit | 1) : bounds.upperBound;
    if (!layer->zstd) {
        if (!(layer->zstd = ZSTD_createDCtx())) return DECODED_NO_MEMORY;
        ZSTD_DCtx_setParameter(layer->zstd, ZSTD_d_windowLogMax, MINIMUM(limit, bounds.upperBound));
    }
    ZSTD_inBuffer source = {layer->packed.data, layer->packed.length};
    ZSTD_outBuffer target = {layer->target, layer->room};
    size_t outcome = ZSTD_decompressStream(layer->zstd, &target, &source);
    layer->packed.length -= source.pos, layer->room -= target.pos;
    ZSTD_ErrorCode error = ZSTD_getErrorCode(outcome);
    if (error == ZSTD_error_frameParameter_windowTooLarge && limit < bounds.upperBound) {
        budget->memory_failure = STATUS_TOO_LARGE;
        return DECODED_NO_MEMORY;
    }
    if (error == ZSTD_error_memory_allocation || !charge(layer, budget, ZSTD_sizeof_DCtx(layer->zstd)))
        return DECODED_NO_MEMORY;
    return error ? DECODED_DAMAGE : outcome == 0 ? DECODED_STREAM : DECODED_PART;
}

static const struct {
    Decoded (*step)(Decompressor *layer, Budget *budget);
    const char *damage, *cut;
} codecs[] = {
#define CODEC(name)                                                                                                    \
    { step_##name, "the " #name " data is malformed or fails its checksum", "the " #name " data is cut short" }
    [COMPRESSION_GZIP] = CODEC(gzip),
    [COMPRESSION_BZIP2] = CODEC(bzip2),
    [COMPRESSION_XZ] = CODEC(xz),
    [COMPRESSION_ZSTD] = CODEC(zstd),
#undef CODEC
};

static Status produce_decompressed(Input *input, char *target, size_t capacity, size_t *length) {
    Decompressor *layer = (Decompressor *)input;
    Input *source = input->source;
    while (*length == 0) {
        TRY(task_check(input->task));
        if (source->window.length == 0) TRY(input_fill(source, INPUT_BLOCK));
        size_t offered = MINIMUM(source->window.length, INPUT_BLOCK), padding = 0;
        if (offered == 0 && !layer->is_in_stream) return STATUS_OK;
        /* Zeros may follow a stream: xz allows them, and so does gzip for tapes. */
        while (!layer->is_in_stream && padding < offered && source->window.data[padding] == '\0') padding++;
        input_consume(source, padding);
        if (padding) continue;

        layer->packed = (Text){source->window.data, offered}, layer->target = target, layer->room = capacity;
        Decoded decoded = codecs[layer->compression].step(layer, &input->task->budget);
        input_consume(source, offered - layer->packed.length);
        *length = capacity - layer->room;
        layer->is_in_stream = decoded != DECODED_STREAM;
        if (decoded == DECODED_NO_MEMORY) return task_fail_memory(input->task);
        if (decoded == DECODED_DAMAGE)
            return input_refuse_damage(input, "compression", codecs[layer->compression].damage);
        if (layer->is_in_stream && offered == 0 && *length == 0)
            return input_refuse_damage(input, "compression", codecs[layer->compression].cut);
    }
    return STATUS_OK;
}

/* Each library accepts a stream that is all zeros. */
static void release_decompressor(Input *input) {
    Decompressor *layer = (Decompressor *)input;
    inflateEnd(&layer->gzip);
    BZ2_bzDecompressEnd(&layer->bzip2);
    lzma_end(&layer->xz);
    ZSTD_freeDCtx(layer->zstd);
    budget_refund(&input->task->budget, layer->charged);
}

Status input_push_compression(Input **top, Compression compression) {
    TRY(input_push(top, sizeof(Decompressor)));
    ((Decompressor *)*top)->compression = compression;
    (*top)->produce = produce_decompressed;
    (*top)->release = release_decompressor;
    return STATUS_OK;
}
