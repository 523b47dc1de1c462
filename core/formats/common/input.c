#include "core/formats/common/input.h"

#include <inttypes.h>

#include "core/sparse/parallel.h"

/* The most that is produced between polls: a few tens of milliseconds of the slowest decompressor. */
#define UNPACKING_STEP (512 * KIBIBYTE)
#define SMALLEST_FILL (64 * KIBIBYTE)

uint64_t tensor_file_length(const TensorFile *file) { return file->read ? file->length : file->content.length; }

typedef struct FileRead {
    const TensorFile *file;
    uint64_t offset;
    char *target;
    _Atomic Status status;
} FileRead;

static void read_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    FileRead *job = context;
    const TensorFile *file = job->file;
    Status status = file->read(file->context, job->offset + begin, job->target + begin, end - begin);
    if (status != STATUS_OK) job->status = status;
}

Status input_read_file(const Input *input, uint64_t offset, char *target, size_t length) {
    FileRead job = {input->file, offset, target};
    TRY(parallel_for(input->task, length, MEBIBYTE, read_range, &job));
    Status status = job.status;
    if (status == STATUS_OK) return status;
    return task_fail(input->task, status, input_place(input), "cannot read the file: %s", status_describe(status));
}

static Status produce_from_file(Input *input, char *target, size_t capacity, size_t *length) {
    *length = MINIMUM(capacity, input->file->length - input->produced);
    return input_read_file(input, input->produced, target, *length);
}

static Status add_layer(Task *task, const TensorFile *file, Input **top, size_t size) {
    Input *layer = memory_allocate_zeroed(&task->budget, 1, size);
    if (!layer) return task_fail_memory(task);
    *layer = (Input){task, file, *top, TEXT(""), .storage = {.budget = &task->budget}};
    *top = layer;
    return STATUS_OK;
}

Status input_open(Task *task, const TensorFile *file, Input **top) {
    *top = NULL;
    TRY(add_layer(task, file, top, sizeof(Input)));
    (*top)->produce = produce_from_file;
    (*top)->is_complete = !file->read;
    if (!file->read && file->content.length) (*top)->window = file->content;
    return STATUS_OK;
}

Status input_push(Input **top, size_t size) { return add_layer((*top)->task, (*top)->file, top, size); }

void input_pop(Input **top) {
    Input *layer = *top;
    *top = layer->source;
    if (layer->release) layer->release(layer);
    buffer_free(&layer->storage);
    memory_free(layer);
}

void input_close(Input **top) {
    while (*top) input_pop(top);
}

Status input_refuse_damage(Input *input, const char *container, const char *cause) {
    diagnostics_clear(&input->task->diagnostics);
    return input_refuse(input, "damaged %s: %s", container, cause);
}

/* A layer that has failed stays ended, and has nothing more to check. */
static Status produce(Input *input, char *target, size_t capacity, size_t *length) {
    *length = 0;
    Status status = task_check(input->task);
    if (status == STATUS_OK)
        status = input->produce(input, target, input->source ? MINIMUM(capacity, UNPACKING_STEP) : capacity, length);
    input->produced += *length;
    uint64_t limit = input->file->options.max_inflated ? input->file->options.max_inflated : DEFAULT_MAX_INFLATED;
    if (status == STATUS_OK && input->source && input->produced > limit)
        status = task_fail(input->task, STATUS_TOO_LARGE, input_place(input),
                           "the compressed data inflates to more than the limit of %" PRIu64 " bytes (--max-inflated)",
                           limit);
    input->is_complete = *length == 0 || status != STATUS_OK;
    if (status != STATUS_OK) input->finish = NULL;
    return status;
}

Status input_fill(Input *input, size_t wanted) {
    if (input->is_complete || input->window.length >= wanted) return STATUS_OK;
    Buffer *storage = &input->storage;
    if (input->window.length) memmove(storage->data, input->window.data, input->window.length);
    storage->length = input->window.length;
    Status status = STATUS_OK;
    while (status == STATUS_OK && !input->is_complete && storage->length < wanted) {
        /* Steps grow with what has been seen, so that a small file takes little memory. */
        size_t step = MAXIMUM(SMALLEST_FILL, MINIMUM(wanted - storage->length, input->produced)), length = 0;
        status = buffer_reserve(storage, step) ? produce(input, storage->data + storage->length, step, &length)
                                               : task_fail_memory(input->task);
        storage->length += length;
    }
    input->window = buffer_text(storage);
    return status;
}

Status input_read(Input *input, void *target, size_t wanted, size_t *length) {
    *length = MINIMUM(wanted, input->window.length);
    TRY(parallel_copy(input->task, target, input->window.data, *length));
    input_consume(input, *length);
    while (*length < wanted && !input->is_complete) {
        size_t more;
        TRY(produce(input, (char *)target + *length, wanted - *length, &more));
        *length += more;
    }
    return STATUS_OK;
}

Status input_finish(Input *top) {
    for (Input *layer = top; layer->source; layer = layer->source) {
        while (!layer->is_complete) {
            input_consume(layer, layer->window.length);
            TRY(input_fill(layer, INPUT_BLOCK));
        }
        Status (*finish)(Input *) = layer->finish;
        layer->finish = NULL;
        if (finish) TRY(finish(layer));
    }
    return STATUS_OK;
}
