/* The content of stored tensors: one synced, checksummed file each, called by its id (docs/reference/storage.md).
 * Requests reach it through storage/names.h.
 *
 * Every function may be called from any thread, waits for the disk, and reports its failures to the task. */
#pragma once

#include "core/formats/tensor_names.h"
#include "core/sparse/tensor.h"
#include "storage/files.h"
#include "storage/owner.h"

typedef struct TensorId {
    char text[TENSOR_ID_LENGTH + 1]; /* lower-case hexadecimal */
} TensorId;

enum { MAX_STORED_NOTES = 2048, MAX_ORIGIN_LENGTH = 8192 };

/* One of a tensor's names, as the catalogue has it. */
typedef struct Naming {
    Owner owner;
    char name[MAX_TENSOR_NAME_LENGTH + 1]; /* empty for none */
    int64_t created;                       /* as clock_microseconds */
    char origin[MAX_ORIGIN_LENGTH];        /* JSON */
} Naming;

typedef struct TensorInfo {
    TensorId id;
    Shape shape;
    ValueType type;
    bool is_dense;
    unsigned labelled_modes; /* a bit for each */
    Offset entries;
    uint64_t bytes;               /* on disk */
    char notes[MAX_STORED_NOTES]; /* the remarks on the file that it was first read from, each ending in '\n' */
    bool is_damaged;              /* or missing, so that only its id and its naming are known */
    Naming naming;
} TensorInfo;

typedef struct TensorStore TensorStore;

/* Makes the directory if need be and sweeps out what a crash left. `quota` is in bytes, 0 for none. */
Status tensor_store_open(Task *task, Disk *disk, const char *directory, uint64_t quota, TensorStore **result);
void tensor_store_close(TensorStore *store);

/* Tensors on their way in: written and synced, but not yet under their ids. */
typedef struct Staging Staging;
/* Fills the infos, which must outlive the staging. The remarks in `notes`, which may be NULL, are kept with each.
 * Storing a tensor again mends a damaged copy and otherwise changes nothing. Past the quota it is STATUS_DISK_FULL. */
Status tensor_store_stage(TensorStore *store, Task *task, const Tensor *tensors, size_t count, const Diagnostics *notes,
                          TensorInfo *infos, Staging **result);
/* Stores all of them, durably, or none. STATUS_ABANDONED, with no diagnostic, if one that the store had has been
 * deleted since: stage them again. */
Status staging_publish(Staging *staging, Task *task);
void staging_free(Staging *staging);

/* To a text that has not the form of an id, these answer as to an unknown one. */
bool tensor_store_has(TensorStore *store, Text id);
int64_t tensor_store_date(TensorStore *store, Text id);
Status tensor_store_describe(TensorStore *store, Task *task, Text id, TensorInfo *info);
/* The same for info->id, keeping the naming, and setting `is_damaged` where that would fail for want of a sound file.
 */
Status tensor_store_fill(TensorStore *store, Task *task, TensorInfo *info);

/* A tensor kept within reach, whatever is deleted meanwhile. Let go of it with disk_close on `descriptor`. */
typedef struct HeldTensor {
    int descriptor;
    uint64_t bytes;
    TensorId id;
} HeldTensor;
Status tensor_store_hold(TensorStore *store, Task *task, Text id, HeldTensor *held);
/* The result is the caller's own copy, verified against the id. */
Status tensor_store_load(TensorStore *store, Task *task, const HeldTensor *held, Tensor *result);

/* Unless `removed` is NULL, it is left holding the file, or -1, whatever the status. */
Status tensor_store_delete(TensorStore *store, Task *task, Text id, HeldTensor *removed);

/* Every id, in no order, until `visit` fails. A failure of the disk is not reported. */
Status tensor_store_visit(TensorStore *store, Status (*visit)(void *context, Text id), void *context);

typedef struct TensorStoreUsage {
    uint64_t tensors, bytes;
} TensorStoreUsage;
/* Does not wait for the disk. */
TensorStoreUsage tensor_store_usage(TensorStore *store);
