#include "storage/result.h"

#include <libdeflate.h>

#define COPY_BLOCK (256 * KIBIBYTE)
/* A smaller tensor is copied in no time, and its text is short enough to keep. */
#define LEAST_LENT MEBIBYTE
#define LEAST_REPEATED (4 * MEBIBYTE)
/* A tensor's file may take this much memory, or an eighth of what the tensor does. */
#define LEAST_BODY_LIMIT (16 * MEBIBYTE)
#define RECORD_MAGIC "sinterR1"

/* A record is the body, the headers and then this, so that a file's first bytes can be served as they lie. */
typedef struct Trailer {
    char magic[8];
    uint64_t body_length, headers_length;
    char timing[TIMING_SIZE];
    uint32_t status;
    uint32_t checksum; /* CRC-32 of every byte before it */
} Trailer;

Result *result_create(Spool *spool) {
    Result *result = memory_allocate(&spool->reserve, 1, sizeof *result);
    if (!result) return NULL;
    *result = (Result){.references = 1, .status = 200, .headers.budget = &spool->reserve};
    body_start(&result->body, spool);
    return result;
}

Result *result_retain(Result *result) {
    result->references++;
    return result;
}

static size_t array_bytes(const Tensor *tensor) {
    if (tensor_has_matrix(tensor)) return matrix_bytes(&tensor->matrix);
    size_t coordinates = tensor_is_dense(tensor) ? 0 : (size_t)tensor->shape.order * sizeof(uint64_t);
    return tensor_entries(tensor) * (coordinates + value_size(tensor_type(tensor)));
}

static bool transfer_arrays(const Tensor *tensor, Budget *budget) {
    return tensor_is_dense(tensor) ? memory_transfer(tensor->dense.values, budget)
                                   : matrix_transfer(&tensor->matrix, budget);
}

/* The next product looks for spare pages in its own pool, and not in the spool's. */
static void free_tensor(Result *result) {
    Budget passing = {.pool = result->home};
    if (passing.pool->used + array_bytes(&result->tensor) <= passing.pool->limit)
        transfer_arrays(&result->tensor, &passing);
    tensor_free(&result->tensor);
}

void result_release(Result *result) {
    if (!result || --result->references > 0) return;
    body_free(&result->body);
    if (result->home) free_tensor(result);
    buffer_free(&result->headers);
    memory_free(result);
}

bool result_is_large(Result *result) {
    BodyFacts facts = body_facts(&result->body);
    return facts.has_file || facts.memory > MEBIBYTE || result->home;
}

void result_add_header(Result *result, const char *name, Text value) {
    if (result->body.length > 0) return;
    Buffer *headers = &result->headers;
    buffer_append(headers, name, strlen(name) + 1);
    for (size_t index = 0; index < value.length; index++) {
        unsigned char byte = (unsigned char)value.data[index];
        if (byte >= ' ' && byte <= '~')
            buffer_append_character(headers, (char)byte);
        else
            buffer_format(headers, "\\x%02X", byte);
    }
    buffer_append_character(headers, '\0');
}

bool result_next_header(const Result *result, size_t *position, const char **name, const char **value) {
    Text rest = text_drop(buffer_text(&result->headers), *position);
    const char *name_end = memchr(rest.data, '\0', rest.length);
    if (!name_end || rest.data[rest.length - 1] != '\0' || name_end == rest.data + rest.length - 1) return false;
    *name = rest.data;
    *value = name_end + 1;
    *position += (size_t)(*value - *name) + strlen(*value) + 1;
    return true;
}

/* ---- Tensors ---- */

static bool owns_its_arrays(const Tensor *tensor) {
    return tensor_is_dense(tensor) ? !tensor->dense.is_borrowed : tensor_has_matrix(tensor) && !tensor->matrix.borrowed;
}

void result_take_tensor(Result *result, Budget *from, Tensor *tensor, Format format) {
    Body *body = &result->body;
    size_t bytes = array_bytes(tensor);
    body->most_memory = MAXIMUM(LEAST_BODY_LIMIT, bytes / 8);
    bool is_dense = tensor_is_dense(tensor);
    bool lends =
        bytes >= LEAST_LENT && (is_dense ? format == FORMAT_NPY : format == FORMAT_NPZ || format == FORMAT_NUMPY);
    bool repeats = bytes >= LEAST_REPEATED && !is_dense &&
                   (format == FORMAT_MTX || format == FORMAT_TNS || format == FORMAT_TNS_PLAIN || format == FORMAT_CSV);
    if (!(lends || repeats) || result->home || body->length > 0 || !from->pool || !owns_its_arrays(tensor) ||
        tensor_has_labels(tensor) || !spool_has_room(body->spool, bytes) ||
        !transfer_arrays(tensor, &body->spool->budget))
        return;
    result->tensor = *tensor;
    result->home = from->pool;
    *tensor = tensor_borrow(&result->tensor);
    if (repeats) {
        result->repeatable = format;
        body_let_pass(body);
        return;
    }
    body->lent[0] = (Text){tensor_values(tensor), tensor_entries(tensor) * value_size(tensor_type(tensor))};
    if (!is_dense) body->lent[1] = (Text){(const char *)tensor->matrix.indices, tensor_entries(tensor) * sizeof(Index)};
    body->ends_soon = true;
}

typedef struct BodyOutput {
    Body *body;
    Budget *waiting;
} BodyOutput;

static Status write_to_body(void *context, const void *data, size_t length) {
    const BodyOutput *output = context;
    return body_write(output->body, output->waiting, data, length);
}

Status result_repeat(Task *task, const Result *original, Result *result) {
    if (result->body.length == 0) {
        buffer_append_text(&result->headers, buffer_text(&original->headers));
        memcpy(result->timing, original->timing, TIMING_SIZE);
    }
    if (result->headers.failed) return STATUS_OUT_OF_MEMORY;
    result->body.most_memory = LEAST_BODY_LIMIT;
    BodyOutput output = {&result->body, &task->budget};
    return tensor_write(task, &original->tensor, original->repeatable, (Output){write_to_body, &output});
}

/* ---- Records ---- */

typedef struct Checksummed {
    Output target; /* optional */
    uint32_t checksum;
} Checksummed;

static Status write_checksummed(void *context, const void *data, size_t length) {
    Checksummed *stream = context;
    if (length == 0) return STATUS_OK;
    stream->checksum = libdeflate_crc32(stream->checksum, data, length);
    return stream->target.write ? output_write(stream->target, data, length) : STATUS_OK;
}

static Status write_body(Body *body, Checksummed *stream) {
    size_t capacity = MINIMUM(COPY_BLOCK, body->length), count;
    char *block = memory_allocate(&body->spool->reserve, capacity, 1);
    if (!block) return STATUS_OUT_OF_MEMORY;
    BodyReader reader = {0};
    Status status = STATUS_OK;
    while (status == STATUS_OK && reader.offset < body->length) {
        bool read = body_read(body, &reader, block, capacity, true, &count) == BODY_READ_SOME;
        status = read ? write_checksummed(stream, block, count) : STATUS_IO;
    }
    memory_free(block);
    return status;
}

static Status write_body_again(const Result *result, Checksummed *stream) {
    Task task = {.budget.pool = &result->body.spool->pool};
    Status status = tensor_write(&task, &result->tensor, result->repeatable, (Output){write_checksummed, stream});
    diagnostics_clear(&task.diagnostics);
    return status;
}

static Status write_record(Result *result, Checksummed *stream) {
    Trailer trailer = {RECORD_MAGIC, result->body.length, result->headers.length, .status = result->status};
    memcpy(trailer.timing, result->timing, TIMING_SIZE);
    TRY(body_facts(&result->body).is_whole ? write_body(&result->body, stream) : write_body_again(result, stream));
    TRY(write_checksummed(stream, result->headers.data, result->headers.length));
    return write_checksummed(stream, &trailer, offsetof(Trailer, checksum));
}

Status result_write_record(Result *result, Output output) {
    Checksummed stream = {output};
    TRY(write_record(result, &stream));
    return output_write(output, &stream.checksum, sizeof stream.checksum);
}

uint64_t result_record_size(Result *result) {
    return body_facts(&result->body).length + result->headers.length + sizeof(Trailer);
}

static bool describes(const Trailer *trailer, uint64_t record_length) {
    uint64_t content = record_length - sizeof *trailer;
    return memcmp(trailer->magic, RECORD_MAGIC, sizeof trailer->magic) == 0 && trailer->body_length <= content &&
           trailer->headers_length == content - trailer->body_length && trailer->headers_length < MEBIBYTE;
}

/* Hands the result over if it would be written again with the trailer's checksum. */
static Status deliver_verified(Status status, Result *read, const Trailer *trailer, Result **result) {
    Checksummed stream = {0};
    read->status = trailer->status;
    memcpy(read->timing, trailer->timing, TIMING_SIZE - 1);
    if (status == STATUS_OK && read->headers.failed) status = STATUS_OUT_OF_MEMORY;
    if (status == STATUS_OK) status = write_record(read, &stream);
    if (status == STATUS_OK && stream.checksum != trailer->checksum) status = STATUS_DAMAGED;
    if (status == STATUS_OK)
        *result = read;
    else
        result_release(read);
    return status;
}

Status result_from_record(Spool *spool, Text record, Result **result) {
    Trailer trailer;
    if (record.length < sizeof trailer) return STATUS_DAMAGED;
    memcpy(&trailer, record.data + record.length - sizeof trailer, sizeof trailer);
    if (!describes(&trailer, record.length)) return STATUS_DAMAGED;
    Result *read = result_create(spool);
    if (!read) return STATUS_OUT_OF_MEMORY;
    buffer_append(&read->headers, record.data + trailer.body_length, trailer.headers_length);
    Status status = body_write(&read->body, &spool->reserve, record.data, trailer.body_length);
    body_end(&read->body, BODY_COMPLETE);
    return deliver_verified(status, read, &trailer, result);
}

/* ---- Files ---- */

typedef struct FileOutput {
    Disk *disk;
    int descriptor;
    uint64_t size;
} FileOutput;

static Status write_to_file(void *context, const void *data, size_t length) {
    FileOutput *file = context;
    file->size += length;
    return disk_append(file->disk, file->descriptor, data, length);
}

Status result_save(Result *result, const char *directory, const char *name, bool durably, uint64_t *size) {
    FileOutput file = {.disk = result->body.spool->disk};
    Path temporary, path = path_join(directory, name);
    TRY(disk_create_temporary(file.disk, directory, &temporary, &file.descriptor));
    Status status = result_write_record(result, (Output){write_to_file, &file});
    if (status == STATUS_OK && durably) status = disk_sync(file.disk, file.descriptor);
    disk_close(file.descriptor);
    if (status == STATUS_OK) status = disk_rename(file.disk, temporary.text, path.text);
    if (status != STATUS_OK) {
        disk_remove(file.disk, temporary.text);
        return status;
    }
    *size = file.size;
    return durably ? disk_sync_directory(file.disk, directory) : STATUS_OK;
}

static Status open_record(Disk *disk, const char *path, int *descriptor, Trailer *trailer) {
    uint64_t size;
    TRY(disk_open(disk, path, descriptor, &size));
    Status status = size < sizeof *trailer
                        ? STATUS_DAMAGED
                        : disk_read(disk, *descriptor, size - sizeof *trailer, trailer, sizeof *trailer);
    if (status == STATUS_OK && !describes(trailer, size)) status = STATUS_DAMAGED;
    if (status != STATUS_OK) disk_close(*descriptor);
    return status;
}

Status result_load(Spool *spool, const char *path, Result **result) {
    Trailer trailer;
    int descriptor;
    TRY(open_record(spool->disk, path, &descriptor, &trailer));
    Result *read = result_create(spool);
    if (!read) {
        disk_close(descriptor);
        return STATUS_OUT_OF_MEMORY;
    }
    body_adopt_file(&read->body, descriptor, trailer.body_length);
    Status status = STATUS_OUT_OF_MEMORY;
    if (buffer_reserve(&read->headers, trailer.headers_length)) {
        read->headers.length = trailer.headers_length;
        status = disk_read(spool->disk, descriptor, trailer.body_length, read->headers.data, trailer.headers_length);
    }
    return deliver_verified(status, read, &trailer, result);
}

Status result_peek_status(Spool *spool, const char *path, unsigned *status) {
    Trailer trailer;
    int descriptor;
    TRY(open_record(spool->disk, path, &descriptor, &trailer));
    disk_close(descriptor);
    *status = trailer.status;
    return STATUS_OK;
}
