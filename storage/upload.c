#include "storage/upload.h"

#include "core/formats/containers/archive.h"
#include "core/formats/numpy/npy.h"

static void hash_pending(Upload *upload) {
    keyed_hasher_add(&upload->hasher, text_drop(buffer_text(&upload->pending), upload->hashed - upload->file_length));
    upload->hashed = upload_length(upload);
}

static Status return_to_memory(Upload *upload, Status cause) {
    Buffer *pending = &upload->pending;
    upload->stays_in_memory = true;
    if (upload->file_length > 0) {
        if (!buffer_reserve(pending, upload->file_length)) return cause;
        memmove(pending->data + upload->file_length, pending->data, pending->length);
        pending->length += upload->file_length;
        TRY(disk_read(upload->spool->disk, upload->file, 0, pending->data, upload->file_length));
    }
    disk_close(upload->file);
    upload->file = -1;
    upload->file_length = 0;
    return STATUS_OK;
}

static Status append_to_file(Upload *upload, const Buffer *bytes) {
    if (upload->file < 0) TRY(spool_create_file(upload->spool, &upload->file));
    return disk_write_at(upload->spool->disk, upload->file, upload->file_length, bytes->data, bytes->length);
}

static void swap_buffers(Upload *upload) {
    Buffer pending = upload->pending;
    upload->pending = upload->outgoing;
    upload->outgoing = pending;
}

/* Hashing bytes that are still in the processor's cache is quicker than handing them to another thread. */
void upload_append(Upload *upload, Text bytes) {
    buffer_append_text(&upload->pending, bytes);
    if (upload->is_held) hash_pending(upload);
}

void upload_try_holding(Upload *upload, uint64_t most) {
    Buffer *pending = &upload->pending;
    Text start = buffer_text(pending);
    if (upload->hashed > 0 || most < start.length || !(text_starts_with(start, NPY_MAGIC) || is_tar_of_arrays(start)) ||
        !spool_has_room(upload->spool, most + upload->spool->pool.limit / 4))
        return;
    char *data = memory_resize(pending->budget, pending->data, most + 1, 1);
    if (!data) return;
    pending->data = data;
    pending->capacity = most + 1;
    upload->is_held = true;
    hash_pending(upload);
}

bool upload_begin_relay(Upload *upload) {
    if (upload->stays_in_memory || upload->relay_failed) return false;
    swap_buffers(upload);
    upload->hashed += upload->outgoing.length;
    return true;
}

Status upload_relay(Upload *upload) {
    keyed_hasher_add(&upload->hasher, buffer_text(&upload->outgoing));
    return append_to_file(upload, &upload->outgoing);
}

void upload_end_relay(Upload *upload, Status relayed) {
    upload->relay_failed = relayed != STATUS_OK;
    if (upload->relay_failed) {
        buffer_append_text(&upload->outgoing, buffer_text(&upload->pending));
        swap_buffers(upload);
    } else {
        upload->file_length += upload->outgoing.length;
    }
    upload->outgoing.length = 0;
}

Status upload_flush(Upload *upload) {
    buffer_free(&upload->outgoing);
    if (upload->pending.failed) return STATUS_OUT_OF_MEMORY;
    hash_pending(upload);
    if (upload->stays_in_memory) return STATUS_OK;
    Status status = append_to_file(upload, &upload->pending);
    if (status != STATUS_OK) return return_to_memory(upload, status);
    upload->file_length += upload->pending.length;
    upload->pending.length = 0;
    return STATUS_OK;
}

Status upload_finish(Upload *upload) {
    if (upload->file >= 0 || upload->relay_failed) TRY(upload_flush(upload));
    if (upload->file >= 0) buffer_free(&upload->pending);
    hash_pending(upload);
    return keyed_hasher_finish(&upload->hasher, &upload->digest) ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}

void upload_free(Upload *upload) {
    buffer_free(&upload->outgoing);
    buffer_free(&upload->pending);
    keyed_hasher_free(&upload->hasher);
    disk_close(upload->file);
    upload->file = -1;
}

Status upload_read(void *context, uint64_t offset, void *data, size_t length) {
    const Upload *upload = context;
    return disk_read(upload->spool->disk, upload->file, offset, data, length);
}

void upload_peek(const Upload *upload, char *start, size_t size) {
    size_t count = MINIMUM(size - 1, upload->file < 0 ? upload->pending.length : upload->file_length);
    if (upload->file < 0)
        memcpy(start, buffer_text(&upload->pending).data, count);
    else if (disk_read(upload->spool->disk, upload->file, 0, start, count) != STATUS_OK)
        count = 0;
    start[count] = '\0';
}

Status upload_text(const Upload *upload, Task *task, Buffer *scratch, Text *content) {
    if (upload->file < 0) {
        *content = buffer_text(&upload->pending);
        return STATUS_OK;
    }
    if (!buffer_reserve(scratch, upload->file_length)) return task_fail_memory(task);
    while (scratch->length < upload->file_length) {
        size_t count = MINIMUM(upload->file_length - scratch->length, 16 * MEBIBYTE);
        TRY(task_check(task));
        Status status =
            disk_read(upload->spool->disk, upload->file, scratch->length, scratch->data + scratch->length, count);
        if (status != STATUS_OK) return fail_on_disk(task, status, "read the spooled upload");
        scratch->length += count;
    }
    *content = (Text){buffer_string(scratch), scratch->length};
    return STATUS_OK;
}
