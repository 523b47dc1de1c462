/* Through zlib, since libarchive does not verify gzip's checksum. */
#define ZLIB_CONST
#include <zlib.h>

#include "core/formats/common/input.h"

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };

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
