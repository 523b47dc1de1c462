/* The table of names, in sqlite. It knows nothing of files; storage/names.h keeps the two in step.
 *
 * One thread at a time. A failure of the database is reported to the task. */
#pragma once

#include "storage/tensors.h"

typedef struct Catalogue Catalogue;

/* A damaged database is set aside for a new one. One from a newer version is refused. */
Status catalogue_open(Task *task, Disk *disk, const char *directory, Catalogue **result);
void catalogue_close(Catalogue *catalogue);

/* Changes go between these. The end commits, durably, if `status` is STATUS_OK, and otherwise undoes them. */
Status catalogue_begin(Catalogue *catalogue, Task *task);
Status catalogue_end(Catalogue *catalogue, Task *task, Status status);

/* Both fill the id, the entries, the bytes and the naming, and leave `naming.name` empty if there is no such row. */
Status catalogue_find_name(Catalogue *catalogue, Task *task, const Owner *owner, Text name, TensorInfo *row);
/* The name called `preferred` if the content has it, and otherwise its oldest. A NULL owner is any. */
Status catalogue_find_id(Catalogue *catalogue, Task *task, const Owner *owner, Text id, Text preferred,
                         TensorInfo *row);
/* Stops counting at 2. A NULL owner is any. */
Status catalogue_count_names(Catalogue *catalogue, Task *task, const Owner *owner, Text id, int64_t *count);
/* The owner's first row, in order of name. */
Status catalogue_find_first(Catalogue *catalogue, Task *task, const Owner *owner, TensorInfo *row);

Status catalogue_add(Catalogue *catalogue, Task *task, const TensorInfo *row);
Status catalogue_remove_name(Catalogue *catalogue, Task *task, const Owner *owner, Text name);
Status catalogue_remove_id(Catalogue *catalogue, Task *task, const Owner *owner, Text id);

enum { MAX_CURSOR_LENGTH = 2 * MAX_TENSOR_NAME_LENGTH + MAX_OWNER_LENGTH + 2 };

typedef struct NameQuery {
    Caller caller;
    bool is_exact; /* the caller's own names alone, without the shared ones */
    Text search, sort, after;
    bool is_descending;
    size_t limit;
} NameQuery;

typedef struct NamePage {
    TensorInfo *rows; /* the caller's, with room for the limit */
    size_t count;
    char next[MAX_CURSOR_LENGTH + 1];  /* the `after` of the following page; empty if there is none */
    uint64_t total_names, total_bytes; /* whatever the search; an owner's content counts once */
} NamePage;

/* Takes time by the page's length and the number of owners in sight, and not by the number of rows. A search that is
 * very short, or has many matches, also passes over the rows that lie between those of the page. */
Status catalogue_list(Catalogue *catalogue, Task *task, const NameQuery *query, NamePage *page);
