/* Users' stored tensors: one synced, checksummed file each, named by its content (docs/reference/storage.md).
 *
 * Every function may be called from any thread, waits for the disk, and reports its failures to the task. */
#pragma once

#include "core/sparse/tensor.h"
#include "storage/files.h"

enum { TENSOR_ID_LENGTH = 64 };

typedef struct TensorId {
    char text[TENSOR_ID_LENGTH + 1]; /* lower-case hexadecimal */
} TensorId;

/* Whether the text has the form of an id. The functions below answer STATUS_NOT_FOUND to one that has not. */
bool tensor_id_is_valid(Text id);

enum { MAX_STORED_NOTES = 2048 };

typedef struct TensorInfo {
    TensorId id;
    Shape shape;
    ValueType type;
    Offset entries;
    uint64_t bytes;               /* on disk */
    char notes[MAX_STORED_NOTES]; /* the remarks on the file that it was first read from, each ending in '\n' */
    /* In a listing, STATUS_DAMAGED marks a tensor of which only `id` is known. */
    Status status;
} TensorInfo;

typedef struct TensorStore TensorStore;

/* Makes the directory if need be and sweeps out what a crash left. `quota` is in bytes, 0 for none. */
Status tensor_store_open(Task *task, Disk *disk, const char *directory, uint64_t quota, TensorStore **result);
void tensor_store_close(TensorStore *store);

/* Stores all of them, durably, or none. The remarks in `notes`, which may be NULL, are kept with each. Storing a tensor
 * again mends a damaged copy and otherwise changes nothing. Past the quota it is STATUS_DISK_FULL. */
Status tensor_store_put_all(TensorStore *store, Task *task, const Tensor *tensors, size_t count,
                            const Diagnostics *notes, TensorInfo *infos);
static inline Status tensor_store_put(TensorStore *store, Task *task, const Tensor *tensor, const Diagnostics *notes,
                                      TensorInfo *info) {
    return tensor_store_put_all(store, task, tensor, 1, notes, info);
}
Status tensor_store_describe(TensorStore *store, Task *task, Text id, TensorInfo *info);
/* The result is the caller's own copy, verified against the id. `info` may be NULL. */
Status tensor_store_load(TensorStore *store, Task *task, Text id, Tensor *result, TensorInfo *info);
/* A tensor kept within reach, whatever is deleted meanwhile. Let go of it with disk_close on `descriptor`. */
typedef struct HeldTensor {
    int descriptor;
    uint64_t bytes;
} HeldTensor;
Status tensor_store_hold(TensorStore *store, Task *task, Text id, HeldTensor *held);
Status tensor_store_load_held(TensorStore *store, Task *task, Text id, HeldTensor held, Tensor *result);

/* A load that has begun still succeeds. */
Status tensor_store_delete(TensorStore *store, Task *task, Text id);

/* Up to `capacity` tensors in order of id, from the first past `after`, which may be empty. */
Status tensor_store_list(TensorStore *store, Task *task, Text after, TensorInfo *page, size_t capacity, size_t *count,
                         bool *has_more);

typedef struct TensorStoreUsage {
    uint64_t tensors, bytes;
} TensorStoreUsage;
/* Does not wait for the disk. */
TensorStoreUsage tensor_store_usage(TensorStore *store);
