/* Through zlib, since libarchive does not verify gzip's checksum. */
#include "core/formats/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/formats/input.h"

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, DEFAULT_MEMORY_LEVEL = 8 };

static void *allocate(void *budget, unsigned count, unsigned size) { return memory_allocate(budget, count, size); }
static void release(UNUSED void *budget, void *block) { memory_free(block); }

static z_stream stream_for(Task *task) {
    return (z_stream){.zalloc = allocate, .zfree = release, .opaque = &task->budget};
}

typedef struct GzipInput {
    Input input;
    z_stream stream;
    bool is_between_members;
} GzipInput;

static Status produce_inflated(Input *input, char *target, size_t capacity, size_t *length) {
    GzipInput *gzip = (GzipInput *)input;
    Input *source = input->source;
    z_stream *stream = &gzip->stream;
    while (*length == 0) {
        TRY(task_check(input->task));
        if (source->window.length == 0) TRY(input_fill(source, INPUT_BLOCK));
        if (source->window.length == 0)
            return gzip->is_between_members ? STATUS_OK
                                            : input_refuse_damage(input, "compression", "the gzip data is cut short");
        size_t offered = MINIMUM(source->window.length, INPUT_BLOCK), padding = 0;
        /* Tape blocking pads with zeros, and gzip itself lets that pass. */
        while (gzip->is_between_members && padding < offered && source->window.data[padding] == '\0') padding++;
        input_consume(source, padding);
        if (padding) continue;

        stream->next_in = (const Bytef *)source->window.data;
        stream->avail_in = (uInt)offered;
        stream->next_out = (Bytef *)target;
        stream->avail_out = (uInt)capacity;
        int outcome = inflate(stream, Z_NO_FLUSH);
        input_consume(source, offered - stream->avail_in);
        *length = capacity - stream->avail_out;
        if (outcome == Z_MEM_ERROR) return task_fail_memory(input->task);
        if (outcome != Z_OK && outcome != Z_STREAM_END)
            return input_refuse_damage(input, "compression", stream->msg ? stream->msg : "not gzip data");
        gzip->is_between_members = outcome == Z_STREAM_END;
        if (gzip->is_between_members) inflateReset(stream);
    }
    return STATUS_OK;
}

static void release_inflater(Input *input) { inflateEnd(&((GzipInput *)input)->stream); }

Status input_push_gzip(Input **top) {
    TRY(input_push(top, sizeof(GzipInput)));
    GzipInput *gzip = (GzipInput *)*top;
    gzip->stream = stream_for(gzip->input.task);
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK) return task_fail_memory(gzip->input.task);
    gzip->input.produce = produce_inflated;
    gzip->input.release = release_inflater;
    return STATUS_OK;
}

static Status copy_out(Input *input, Output target) {
    while (!input->is_complete) {
        TRY(input_fill(input, INPUT_BLOCK));
        TRY(output_write(target, input->window.data, input->window.length));
        input_consume(input, input->window.length);
    }
    return STATUS_OK;
}

Status gzip_inflate(Task *task, Text compressed, uint64_t limit, Output target) {
    TensorFile file = {.content = compressed, .options.max_inflated = limit};
    Input *input;
    Status status = input_open(task, &file, &input);
    if (status == STATUS_OK) status = input_push_gzip(&input);
    if (status == STATUS_OK) status = copy_out(input, target);
    input_close(&input);
    return status;
}

struct GzipWriter {
    z_stream stream;
    Output target;
    Bytef block[64 * KIBIBYTE];
};

Status gzip_writer_create(Task *task, Output target, GzipWriter **result) {
    GzipWriter *writer = memory_allocate(&task->budget, 1, sizeof *writer);
    if (!writer) return task_fail_memory(task);
    writer->stream = stream_for(task);
    writer->target = target;
    /* The fastest level is already slower than formatting the text. */
    if (deflateInit2(&writer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, DEFAULT_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        memory_free(writer);
        return task_fail_memory(task);
    }
    *result = writer;
    return STATUS_OK;
}

static Status compress_piece(GzipWriter *writer, const void *data, size_t length, int flush) {
    z_stream *stream = &writer->stream;
    stream->next_in = data;
    stream->avail_in = (uInt)length;
    do {
        stream->next_out = writer->block;
        stream->avail_out = sizeof writer->block;
        if (deflate(stream, flush) == Z_STREAM_ERROR) return STATUS_INTERNAL;
        TRY(output_write(writer->target, writer->block, sizeof writer->block - stream->avail_out));
    } while (stream->avail_out == 0);
    return STATUS_OK;
}

static Status write_compressed(void *writer, const void *data, size_t length) {
    return compress_piece(writer, data, length, Z_NO_FLUSH);
}

Output gzip_writer_output(GzipWriter *writer) { return (Output){write_compressed, writer}; }

Status gzip_writer_finish(GzipWriter *writer) { return compress_piece(writer, "", 0, Z_FINISH); }

void gzip_writer_free(GzipWriter *writer) {
    if (writer) deflateEnd(&writer->stream);
    memory_free(writer);
}
