/* Stored tensors as their owners see them: by name. Content is kept once, and goes with its last name.
 *
 * A reference is a name or an id. A name is looked for among the caller's own, and then among the shared ones. Every
 * function may be called from any thread, waits for the disk, and reports its failures to the task. */
#pragma once

#include "storage/catalogue.h"

typedef struct NameStore NameStore;

/* Gives a name to every tensor that the catalogue does not know. `directory` is the data directory. */
Status name_store_open(Task *task, Disk *disk, const char *directory, TensorStore *tensors, NameStore **result);
void name_store_close(NameStore *store);

typedef struct NamedPut {
    Owner owner;
    Text names;  /* one for each tensor, with commas between; or empty, for those that follow from their ids */
    Text origin; /* JSON, shorter than MAX_ORIGIN_LENGTH */
    bool replaces;
    const Diagnostics *notes; /* may be NULL */
} NamedPut;

/* Stores and names all of them, durably, or none. A name that the content has already keeps its date and origin. */
Status name_store_put(NameStore *store, Task *task, const NamedPut *put, const Tensor *tensors, size_t count,
                      TensorInfo *infos);

/* Anybody may describe or hold content by its id. Its naming is empty unless the caller sees one of its names. */
Status name_store_describe(NameStore *store, Task *task, const Caller *caller, Text reference, TensorInfo *info);
Status name_store_hold(NameStore *store, Task *task, const Caller *caller, Text reference, HeldTensor *held);
/* Waits for nothing. Knows an id, and a name that has been held since any name last changed. */
bool name_store_recall(NameStore *store, const Owner *owner, Text reference, TensorId *id);
Status name_store_list(NameStore *store, Task *task, const NameQuery *query, NamePage *page);

/* An id that has several of the caller's names is STATUS_CONFLICT, unless `all`. */
Status name_store_delete(NameStore *store, Task *task, const Owner *owner, Text reference, bool all);

typedef struct Renaming {
    Text name;       /* empty to keep it */
    const Owner *to; /* NULL to keep it */
    bool replaces;
} Renaming;
/* Given a shared name and no `to`, the caller gets a name of its own, and the shared one stays for the others. */
Status name_store_rename(NameStore *store, Task *task, const Owner *owner, Text reference, const Renaming *renaming,
                         TensorInfo *info);
/* All of them, or none if a name is in use for other content. */
Status name_store_hand_over(NameStore *store, Task *task, const Owner *from, const Owner *to, uint64_t *count);
