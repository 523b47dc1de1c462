/* Tensors and their files. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/library/context.h"
#include "core/formats/read.h"
#include "core/formats/write.h"

_Static_assert(SINTER_MAX_ORDER == MAX_ORDER, "the public structures are frozen");

static Status fail_file(Task *task, const char *verb, const char *path) {
    char reason[128];
    return task_fail(task, STATUS_IO, NO_PLACE, "cannot %s '%s': %s", verb, path,
                     strerror_r(errno, reason, sizeof reason));
}

SinterHeader header_of(const Shape *shape, bool has_sizes, int64_t entries, ValueType type) {
    SinterHeader header = {shape->order, .entries = entries, .type = value_type_name(type)};
    for (int mode = 0; mode < shape->order; mode++) header.sizes[mode] = has_sizes ? (int64_t)shape->sizes[mode] : -1;
    return header;
}

static void set_value(SinterElement *element, ValueType type, const void *value) {
    Complex number;
    values_convert(CONVERSION_WRAPPING, type, value, VALUE_C128, &number, 1);
    values_convert(CONVERSION_WRAPPING, type, value, VALUE_I64, &element->integer, 1);
    element->real = number.real;
    element->imaginary = number.imaginary;
}

/* ---- Reading ---- */

struct SinterReader {
    SinterContext *context;
    int descriptor;
    TensorFile file;
    TensorReader *elements;
    ValueType type;
    SinterStatus ending; /* SINTER_OK until there is one */
    char texts[];        /* the path and the member's name, which `file` points to */
};

static Status read_at(void *context, uint64_t offset, void *data, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(*(const int *)context, (char *)data + done, length - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR)) return STATUS_IO;
        done += (size_t)MAXIMUM(count, 0);
    }
    return STATUS_OK;
}

/* Close *opened whatever the status. */
static Status open_file(SinterContext *context, const char *path, const char *const *options, SinterReader **opened) {
    Task *task = &context->task;
    ReadOptions how = {0};
    *opened = NULL;
    TRY(read_file_options(task, options, &how));
    SinterReader *reader =
        memory_allocate_zeroed(&task->budget, 1, sizeof *reader + strlen(path) + how.member.length + 1);
    if (!reader) return task_fail_memory(task);
    *opened = reader;
    char *member = stpcpy(reader->texts, path);
    if (how.member.length) how.member.data = memcpy(member, how.member.data, how.member.length);
    reader->context = context;
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &facts) != 0) return fail_file(task, "open", path);
    if (!S_ISREG(facts.st_mode)) return task_fail(task, STATUS_IO, NO_PLACE, "'%s' is not a regular file", path);
    Text name = text_between(reader->texts, member);
    reader->file = (TensorFile){.read = read_at, &reader->descriptor, (uint64_t)facts.st_size, name, name, how};
    return STATUS_OK;
}

void sinter_reader_close(SinterReader *reader) {
    if (!reader) return;
    if (reader->elements) tensor_reader_close(reader->elements);
    if (reader->descriptor >= 0) close(reader->descriptor);
    memory_free(reader);
}

SinterStatus sinter_tensor_read(SinterContext *context, const char *path, const char *const *options,
                                SinterTensor **tensor) {
    Task *task = call_begin(context);
    SinterReader *reader;
    Tensor content = {0};
    *tensor = NULL;
    Status status = open_file(context, path, options, &reader);
    if (status == STATUS_OK) status = tensor_read(task, &reader->file, &content, NULL);
    if (status == STATUS_OK) status = tensor_publish(task, content, tensor);
    sinter_reader_close(reader);
    return call_end(context, status);
}

SinterStatus sinter_tensor_parse(SinterContext *context, const void *content, size_t length, const char *name,
                                 const char *const *options, SinterTensor **tensor) {
    Task *task = call_begin(context);
    TensorFile file = {.content = {length ? content : "", length}, .operand = text_from(name), text_from(name)};
    Tensor parsed = {0};
    *tensor = NULL;
    Status status = read_file_options(task, options, &file.options);
    if (status == STATUS_OK) status = tensor_read(task, &file, &parsed, NULL);
    if (status == STATUS_OK) status = tensor_publish(task, parsed, tensor);
    return call_end(context, status);
}

SinterStatus sinter_reader_open(SinterContext *context, const char *path, const char *const *options,
                                SinterReader **reader, SinterHeader *header) {
    Task *task = call_begin(context);
    TensorReader *elements;
    TensorHeader found;
    Status status = open_file(context, path, options, reader);
    if (status == STATUS_OK) status = tensor_reader_open(task, &(*reader)->file, &elements, &found);
    if (status == STATUS_OK) {
        (*reader)->elements = elements;
        (*reader)->type = found.type;
        *header = header_of(&found.shape, found.has_sizes, found.has_count ? (int64_t)found.count : -1, found.type);
    } else {
        sinter_reader_close(*reader);
        *reader = NULL;
    }
    return call_end(context, status);
}

SinterStatus sinter_reader_next(SinterReader *reader, SinterElement *element) {
    if (reader->ending != SINTER_OK) return reader->ending;
    call_begin(reader->context);
    TensorElement next = {0};
    bool found;
    reader->ending = call_end(reader->context, tensor_reader_next(reader->elements, &next, &found));
    if (reader->ending == SINTER_OK && !found) reader->ending = SINTER_END;
    if (reader->ending != SINTER_OK) return reader->ending;
    memcpy(element->coordinates, next.coordinates, sizeof next.coordinates);
    set_value(element, reader->type, &next.value);
    return SINTER_OK;
}

/* ---- A tensor in memory ---- */

void sinter_tensor_header(const SinterTensor *tensor, SinterHeader *header) {
    const Tensor *content = &tensor->tensor;
    *header = header_of(&content->shape, true, (int64_t)tensor_entries(content), tensor_type(content));
}

SinterStatus sinter_tensor_element(const SinterTensor *tensor, uint64_t index, SinterElement *element) {
    const Tensor *content = &tensor->tensor;
    if (index >= tensor_entries(content)) return SINTER_END;
    *element = (SinterElement){0};
    TensorCursor cursor = tensor_cursor(content, index);
    tensor_cursor_next(&cursor, element->coordinates);
    set_value(element, tensor_type(content), values_at(tensor_type(content), tensor_values(content), index));
    return SINTER_OK;
}

SinterStatus sinter_tensor_labels(const SinterTensor *tensor, int axis, SinterLabels *labels) {
    if (axis < 0 || axis >= tensor->tensor.shape.order) return SINTER_END;
    const Labels *own = &tensor->tensor.labels[axis];
    if (!labels_exist(own)) return SINTER_END;
    *labels = (SinterLabels){own->count, own->starts, own->text};
    return SINTER_OK;
}

void sinter_tensor_free(SinterTensor *tensor) {
    if (!tensor) return;
    if (tensor->listed) entry_list_free(tensor->listed);
    memory_free(tensor->listed);
    matrix_memo_clear(&tensor->memo);
    tensor_free(&tensor->tensor);
    memory_free(tensor);
}

/* ---- Writing ---- */

typedef struct WrittenFile {
    FILE *stream;
    int error; /* errno belongs to whichever thread wrote */
} WrittenFile;

static Status write_piece(void *context, const void *data, size_t length) {
    WrittenFile *destination = context;
    if (fwrite(data, 1, length, destination->stream) == length) return STATUS_OK;
    destination->error = errno;
    return STATUS_IO;
}

/* Closes the stream. `path` is for messages. */
static Status write_stream(Task *task, const Tensor *tensor, FILE *stream, const char *path, Format format) {
    if (!stream) return fail_file(task, "open", path);
    WrittenFile destination = {stream};
    Status status = tensor_write(task, tensor, format, (Output){write_piece, &destination});
    if (fclose(stream) != 0 && !destination.error) destination.error = errno;
    errno = destination.error;
    return destination.error ? fail_file(task, "write", path) : status;
}

/* A regular file is written under another name and then renamed, so that a failure leaves what was there. */
static Status write_file(Task *task, const Tensor *tensor, const char *path, Format format) {
    struct stat old;
    char resolved[PATH_MAX], draft[PATH_MAX + 32];
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return write_stream(task, tensor, fopen(path, "we"), path, format);
    if (exists && (access(path, W_OK) != 0 || !realpath(path, resolved))) return fail_file(task, "open", path);
    const char *target = exists ? resolved : path, *slash = strrchr(target, '/');
    snprintf(draft, sizeof draft, "%.*s.sinter-%08x", slash ? (int)(slash + 1 - target) : 0, target, arc4random());
    FILE *stream = fopen(draft, "wxe");
    if (stream && exists) fchmod(fileno(stream), old.st_mode & ACCESSPERMS);
    Status status = write_stream(task, tensor, stream, path, format);
    if (status == STATUS_OK && rename(draft, target) != 0) status = fail_file(task, "write", path);
    if (status != STATUS_OK && stream) unlink(draft);
    return status;
}

/* Unlike format_by_suffix, it does not look past ".gz", since what we write is not compressed. */
static Format format_by_last_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? format_from_name(text_from(dot + 1)) : FORMAT_UNKNOWN;
}

SinterStatus sinter_tensor_write(SinterContext *context, const SinterTensor *tensor, const char *path,
                                 const char *format) {
    Task *task = call_begin(context);
    const Tensor *content = &tensor->tensor;
    Format chosen = format ? format_from_name(text_from(format)) : format_by_last_suffix(path);
    Status status =
        chosen == FORMAT_UNKNOWN
            ? task_fail(task, STATUS_MALFORMED, NO_PLACE,
                        "'%s' names no format: mtx, tns, tns-plain, npz, npy, csv or json", format ? format : path)
        : content->shape.order == 0 ? task_fail(task, STATUS_INVALID, NO_PLACE, "a scalar has no file format")
                                    : tensor_check_writable(task, &content->shape, tensor_type(content), chosen);
    return call_end(context, status == STATUS_OK ? write_file(task, content, path, chosen) : status);
}
