/* A file appears under its id by a rename, once it is whole and synced. */
#include "storage/tensors.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/formats/common/quote.h"
#include "core/sparse/assemble.h"
#include "storage/tensor_image.h"

#define SUFFIX ".tensor"

struct TensorStore {
    Disk *disk;
    Path directory;
    uint64_t quota;
    pthread_mutex_t naming; /* held while names come or go, and while a put looks for one */
    _Atomic uint64_t tensors;
    _Atomic uint64_t bytes; /* including files still being written */
};

static bool id_from_file_name(const char *name, TensorId *id) {
    Text rest = text_from(name), stem = text_split(&rest, '.');
    if (!tensor_id_is_valid(stem) || strcmp(name + stem.length, SUFFIX) != 0) return false;
    snprintf(id->text, sizeof id->text, "%.*s", TENSOR_ID_LENGTH, name);
    return true;
}

static Path path_of(const TensorStore *store, Text id) {
    char name[TENSOR_ID_LENGTH + sizeof SUFFIX];
    snprintf(name, sizeof name, "%.*s" SUFFIX, TENSOR_ID_LENGTH, id.data);
    return path_join(store->directory.text, name);
}

/* ---- Opening the store ---- */

static Status take_stock(void *context, const char *name, uint64_t size) {
    TensorStore *store = context;
    TensorId id;
    if (id_from_file_name(name, &id)) {
        store->tensors++;
        store->bytes += size;
    }
    return STATUS_OK;
}

Status tensor_store_open(Task *task, Disk *disk, const char *directory, uint64_t quota, TensorStore **result) {
    TensorStore *store = calloc(1, sizeof *store);
    if (!store) return task_fail_memory(task);
    store->disk = disk;
    store->directory = path_join(directory, ".");
    store->quota = quota;
    pthread_mutex_init(&store->naming, NULL);
    Status status = disk_prepare_directory(disk, directory);
    if (status == STATUS_OK) status = disk_list(disk, directory, take_stock, store);
    if (status == STATUS_OK) {
        *result = store;
        return status;
    }
    task_fail(task, status, NO_PLACE, "cannot open the stored tensors in %s: %m", directory);
    tensor_store_close(store);
    return status;
}

void tensor_store_close(TensorStore *store) {
    if (store) pthread_mutex_destroy(&store->naming);
    free(store);
}

TensorStoreUsage tensor_store_usage(TensorStore *store) { return (TensorStoreUsage){store->tensors, store->bytes}; }

/* ---- Reading ---- */

typedef struct OpenTensor {
    int descriptor;
    uint64_t size;
    Image image;
} OpenTensor;

/* The caller closes the descriptor, whatever the status. */
static Status open_tensor(const TensorStore *store, Text id, OpenTensor *file) {
    *file = (OpenTensor){.descriptor = -1};
    if (!tensor_id_is_valid(id)) return STATUS_NOT_FOUND;
    TRY(disk_open(store->disk, path_of(store, id).text, &file->descriptor, &file->size));
    return image_read_header(store->disk, file->descriptor, file->size, id, &file->image);
}

/* Puts a failure of the disk or of the file into words. The budget's already are. */
static Status report(Task *task, Status status, Text id, const Image *image) {
    if (status == STATUS_NOT_FOUND)
        return task_fail(task, status, NO_PLACE, "there is no stored tensor %s", quote(id).text);
    if (status == STATUS_DAMAGED && image_is_newer(image))
        return task_fail(
            task, status, NO_PLACE,
            "the stored tensor %.*s has format version %u, from a newer sinterd; this one reads version %d",
            TEXT_ARGUMENTS(id), image->header.version, IMAGE_VERSION);
    if (status == STATUS_DAMAGED)
        return task_fail(task, status, NO_PLACE,
                         "the stored tensor %.*s is damaged: it fails its checksum; upload it again, or delete it",
                         TEXT_ARGUMENTS(id));
    if (status == STATUS_IO || status == STATUS_DISK_FULL)
        return task_fail(task, status, NO_PLACE, "the disk failed on the stored tensor %.*s: %m", TEXT_ARGUMENTS(id));
    return status;
}

Status tensor_store_describe(TensorStore *store, Task *task, Text id, TensorInfo *info) {
    OpenTensor file;
    Status status = open_tensor(store, id, &file);
    disk_close(file.descriptor);
    if (status == STATUS_OK) *info = file.image.info;
    return report(task, status, id, &file.image);
}

Status tensor_store_fill(TensorStore *store, Task *task, TensorInfo *info) {
    OpenTensor file;
    Status status = open_tensor(store, text_from(info->id.text), &file);
    disk_close(file.descriptor);
    if (status == STATUS_OK) {
        file.image.info.naming = info->naming;
        *info = file.image.info;
    }
    info->is_damaged = status == STATUS_DAMAGED || status == STATUS_NOT_FOUND;
    return info->is_damaged ? STATUS_OK : report(task, status, text_from(info->id.text), &file.image);
}

/* A file that cannot be looked at may be there. */
bool tensor_store_has(TensorStore *store, Text id) {
    return tensor_id_is_valid(id) && (access(path_of(store, id).text, F_OK) == 0 || errno != ENOENT);
}

int64_t tensor_store_date(TensorStore *store, Text id) {
    return tensor_id_is_valid(id) ? disk_date(path_of(store, id).text) : 0;
}

Status tensor_store_hold(TensorStore *store, Task *task, Text id, HeldTensor *held) {
    OpenTensor file;
    Status status = open_tensor(store, id, &file);
    if (status == STATUS_OK)
        *held = (HeldTensor){file.descriptor, file.size, file.image.info.id};
    else
        disk_close(file.descriptor);
    return report(task, status, id, &file.image);
}

Status tensor_store_load(TensorStore *store, Task *task, const HeldTensor *held, Tensor *result) {
    Image image;
    Text id = text_from(held->id.text);
    Status status = image_read_header(store->disk, held->descriptor, held->bytes, id, &image);
    if (status == STATUS_OK) status = image_read_tensor(task, store->disk, held->descriptor, &image, result);
    return report(task, status, id, &image);
}

typedef struct IdVisitor {
    Status (*visit)(void *context, Text id);
    void *context;
} IdVisitor;

static Status visit_if_tensor(void *context, const char *name, UNUSED uint64_t size) {
    const IdVisitor *visitor = context;
    TensorId id;
    return id_from_file_name(name, &id) ? visitor->visit(visitor->context, text_from(id.text)) : STATUS_OK;
}

Status tensor_store_visit(TensorStore *store, Status (*visit)(void *context, Text id), void *context) {
    return disk_list(store->disk, store->directory.text, visit_if_tensor, &(IdVisitor){visit, context});
}

/* ---- Changing ---- */

/* Under `naming`. Renames `temporary` to the id or, if that is NULL, removes the id. What bore the name leaves the
 * totals, and stays open in `old`: closing it frees its blocks, which is too slow to do under the lock. */
static Status change_name(TensorStore *store, Text id, const Path *temporary, OpenTensor *old) {
    Status status = open_tensor(store, id, old);
    if ((status == STATUS_DAMAGED && !image_is_newer(&old->image)) || (status == STATUS_NOT_FOUND && temporary))
        status = STATUS_OK;
    TRY(status);
    TRY(temporary ? disk_rename(store->disk, temporary->text, path_of(store, id).text)
                  : disk_remove(store->disk, path_of(store, id).text));
    store->tensors += (uint64_t)((temporary != NULL) - (old->descriptor >= 0));
    store->bytes -= MINIMUM(old->size, store->bytes);
    return STATUS_OK;
}

Status tensor_store_delete(TensorStore *store, Task *task, Text id, HeldTensor *removed) {
    OpenTensor old;
    pthread_mutex_lock(&store->naming);
    Status status = change_name(store, id, NULL, &old);
    pthread_mutex_unlock(&store->naming);
    if (removed)
        *removed = (HeldTensor){old.descriptor};
    else
        disk_close(old.descriptor);
    if (status == STATUS_OK) status = disk_sync_directory(store->disk, store->directory.text);
    return report(task, status, id, &old.image);
}

/* A tensor that is on its way in. */
typedef struct StagedTensor {
    Path temporary; /* empty if it needs no file, or no longer has one */
    uint64_t bytes; /* that it has added to the store's */
    bool is_new;    /* it has its name, which nothing bore before */
    OpenTensor old;
} StagedTensor;

struct Staging {
    TensorStore *store;
    const TensorInfo *infos;
    size_t count;
    StagedTensor tensors[];
};

static Status write_file(TensorStore *store, Task *task, const Image *image, const Tensor *tensor, Path *path) {
    Path temporary;
    int descriptor;
    Status status = disk_create_temporary(store->disk, store->directory.text, &temporary, &descriptor);
    if (status != STATUS_OK) return status == STATUS_NOT_FOUND ? STATUS_IO : status;
    *path = temporary;
    status = image_write(task, store->disk, descriptor, image, tensor);
    if (status == STATUS_OK) status = disk_sync(store->disk, descriptor);
    disk_close(descriptor);
    return status;
}

/* Writes it under a temporary name, unless the store has it whole or it is among those from `first` up to `info`. */
static Status stage_canonical(TensorStore *store, Task *task, const Tensor *tensor, const Diagnostics *notes,
                              const TensorInfo *first, TensorInfo *info, StagedTensor *staged) {
    Image image;
    TRY(image_describe(task, tensor, notes, &image));
    Text id = text_from(image.info.id.text);
    for (; first < info; first++)
        if (text_is(id, first->id.text)) return *info = *first, STATUS_OK;
    OpenTensor old;
    /* Without the lock this could find a name that another put is about to take back. */
    pthread_mutex_lock(&store->naming);
    Status status = open_tensor(store, id, &old);
    pthread_mutex_unlock(&store->naming);
    if (status == STATUS_OK) status = image_read_tensor(task, store->disk, old.descriptor, &old.image, NULL);
    disk_close(old.descriptor);
    *info = status == STATUS_OK ? old.image.info : image.info;

    if (status == STATUS_NOT_FOUND || (status == STATUS_DAMAGED && !image_is_newer(&old.image))) {
        staged->bytes = info->bytes;
        uint64_t used = atomic_fetch_add(&store->bytes, info->bytes);
        if (store->quota && used + info->bytes > store->quota + old.size)
            return task_fail(task, STATUS_DISK_FULL, NO_PLACE,
                             "this tensor needs %" PRIu64 " bytes, and stored tensors already take %" PRIu64
                             " of their quota of %" PRIu64 " (--max-stored); delete some",
                             info->bytes, used, store->quota);
        status = write_file(store, task, &image, tensor, &staged->temporary);
    }
    return report(task, status, id, &old.image);
}

static bool is_plain(const Axis *axis, Offset entries) {
    return !axis->coordinates && !axis_wants_compression(axis->extent, entries);
}

static Status stage(TensorStore *store, Task *task, const Tensor *tensor, const Diagnostics *notes,
                    const TensorInfo *first, TensorInfo *info, StagedTensor *staged) {
    const Matrix *matrix = &tensor->matrix;
    Offset entries = tensor_entries(tensor);
    if (is_plain(&matrix->rows, entries) && is_plain(&matrix->columns, entries))
        return stage_canonical(store, task, tensor, notes, first, info, staged);
    /* Which coordinates an axis keeps depends on how the matrix was made, and the id must not. */
    EntryList list;
    Tensor canonical;
    TRY(tensor_list_entries(task, tensor, &list));
    TRY(assemble_tensor(task, &list, &(AssembleOptions){0}, &canonical));
    canonical.inferred_modes = tensor->inferred_modes;
    for (int mode = 0; mode < tensor->shape.order; mode++)
        canonical.labels[mode] = labels_borrow(&tensor->labels[mode]);
    Status status = stage_canonical(store, task, &canonical, notes, first, info, staged);
    tensor_free(&canonical);
    return status;
}

/* Under `naming`. */
static Status name_all(TensorStore *store, Task *task, StagedTensor *all, const TensorInfo *infos, size_t count) {
    for (size_t index = 0; index < count; index++) {
        StagedTensor *staged = &all[index];
        Text id = text_from(infos[index].id.text);
        if (!*staged->temporary.text && !tensor_store_has(store, id)) return STATUS_ABANDONED;
        if (!*staged->temporary.text) continue;
        TRY(report(task, change_name(store, id, &staged->temporary, &staged->old), id, &staged->old.image));
        *staged->temporary.text = '\0';
        staged->bytes = 0;
        staged->is_new = staged->old.descriptor < 0;
    }
    /* Also when all were there, since a crash may have kept whoever put them there from getting this far. */
    return report(task, disk_sync_directory(store->disk, store->directory.text), text_from(infos->id.text),
                  &all->old.image);
}

Status tensor_store_stage(TensorStore *store, Task *task, const Tensor *tensors, size_t count, const Diagnostics *notes,
                          TensorInfo *infos, Staging **result) {
    Staging *staging = memory_allocate(&task->budget, 1, sizeof *staging + count * sizeof(StagedTensor));
    if (!staging) return task_fail_memory(task);
    *staging = (Staging){store, infos};
    Status status = STATUS_OK;
    for (size_t index = 0; index < count && status == STATUS_OK; index++) {
        StagedTensor *staged = &staging->tensors[staging->count++];
        *staged = (StagedTensor){.old.descriptor = -1};
        status = stage(store, task, &tensors[index], notes, infos, &infos[index], staged);
    }
    if (status == STATUS_OK)
        *result = staging;
    else
        staging_free(staging);
    return status;
}

Status staging_publish(Staging *staging, Task *task) {
    TensorStore *store = staging->store;
    StagedTensor *all = staging->tensors;
    if (staging->count == 0) return STATUS_OK;
    pthread_mutex_lock(&store->naming);
    Status status = name_all(store, task, all, staging->infos, staging->count);
    for (size_t index = 0; index < staging->count && status != STATUS_OK; index++)
        if (all[index].is_new) change_name(store, text_from(staging->infos[index].id.text), NULL, &all[index].old);
    pthread_mutex_unlock(&store->naming);
    return status;
}

void staging_free(Staging *staging) {
    TensorStore *store = staging->store;
    for (StagedTensor *staged = staging->tensors; staged < staging->tensors + staging->count; staged++) {
        if (*staged->temporary.text) disk_remove(store->disk, staged->temporary.text);
        store->bytes -= staged->bytes;
        disk_close(staged->old.descriptor);
    }
    memory_free(staging);
}
