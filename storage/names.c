/* Besides the catalogue, an empty file tensors/owners/ID.OWNER marks each owner of some content. It is made before the
 * content or the name appears, and removed after they go. So whatever a crash or the loss of the catalogue leaves goes
 * back to its owners, and is not taken for shared. */
#include "storage/names.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/formats/common/quote.h"

typedef struct RecentName {
    Owner asker;
    char name[MAX_TENSOR_NAME_LENGTH + 1];
    TensorId id;
} RecentName;

enum { RECENT_NAMES = 64 };

struct NameStore {
    Disk *disk;
    Path marks;
    TensorStore *tensors;
    pthread_mutex_t lock; /* over the catalogue, and while files come or go */
    Catalogue *catalogue;
    pthread_mutex_t recent_lock; /* to change these, take `lock` first */
    RecentName recent[RECENT_NAMES];
    size_t recent_count; /* of all that were added; the oldest are overwritten */
};

static const Owner shared_owner = {SHARED_OWNER};

static bool is_found(const TensorInfo *row) { return *row->naming.name != '\0'; }
static Text id_of(const TensorInfo *row) { return text_from(row->id.text); }
static Text name_of(const TensorInfo *row) { return text_from(row->naming.name); }

/* ---- Changes: under the lock, in one transaction ---- */

/* That an owner has some content. */
typedef struct Claim {
    TensorId id;
    Owner owner;
} Claim;

typedef struct Change {
    NameStore *store;
    Task *task;
    Buffer claims; /* those that the change may have ended, or begun in vain */
    bool has_marked;
    HeldTensor removed; /* closing a removed file frees its blocks, which is too slow to do under the lock */
    size_t removed_count;
} Change;

static Path mark_of(const NameStore *store, const Claim *claim) {
    char name[sizeof *claim];
    snprintf(name, sizeof name, "%s.%s", claim->id.text, claim->owner.text);
    return path_join(store->marks.text, name);
}

static Status check_marking(Change *change, Status status) {
    if (status == STATUS_OK) return status;
    return task_fail(change->task, status == STATUS_NOT_FOUND ? STATUS_IO : status, NO_PLACE,
                     "cannot record a tensor's owner: %m");
}

static Status review_later(Change *change, const TensorInfo *row) {
    buffer_append(&change->claims, &(Claim){row->id, row->naming.owner}, sizeof(Claim));
    return change->claims.failed ? task_fail_memory(change->task) : STATUS_OK;
}

static Status begin_change(NameStore *store, Task *task, Change *change) {
    *change = (Change){store, task, .claims.budget = &task->budget};
    pthread_mutex_lock(&store->lock);
    pthread_mutex_lock(&store->recent_lock);
    store->recent_count = 0;
    pthread_mutex_unlock(&store->recent_lock);
    return catalogue_begin(store->catalogue, task);
}

static Status remove_if_nameless(Change *change, Task *task, Text id) {
    NameStore *store = change->store;
    int64_t names;
    TRY(catalogue_count_names(store->catalogue, task, NULL, id, &names));
    if (names > 0 || !tensor_store_has(store->tensors, id)) return STATUS_OK;
    return tensor_store_delete(store->tensors, task, id, change->removed_count++ ? NULL : &change->removed);
}

/* What fails here costs only space, until the next start gives it a name again. */
static void review_claims(Change *change) {
    NameStore *store = change->store;
    Task quiet = {0};
    bool has_unmarked = false;
    for (size_t offset = 0; offset < change->claims.length; offset += sizeof(Claim)) {
        const Claim *claim = (const Claim *)(change->claims.data + offset);
        Text id = text_from(claim->id.text);
        int64_t names;
        if (catalogue_count_names(store->catalogue, &quiet, &claim->owner, id, &names) == STATUS_OK && names == 0 &&
            remove_if_nameless(change, &quiet, id) == STATUS_OK)
            has_unmarked |= disk_remove(store->disk, mark_of(store, claim).text) == STATUS_OK;
    }
    if (has_unmarked) disk_sync_directory(store->disk, store->marks.text);
    diagnostics_clear(&quiet.diagnostics);
}

static Status sync_marks(Change *change) {
    if (!change->has_marked) return STATUS_OK;
    change->has_marked = false;
    return check_marking(change, disk_sync_directory(change->store->disk, change->store->marks.text));
}

/* Follows begin_change, whatever that gave. */
static Status end_change(Change *change, Status status) {
    if (status == STATUS_OK) status = sync_marks(change);
    status = catalogue_end(change->store->catalogue, change->task, status);
    review_claims(change);
    pthread_mutex_unlock(&change->store->lock);
    if (change->removed_count > 0) disk_close(change->removed.descriptor);
    buffer_free(&change->claims);
    return status;
}

static Status remove_row(Change *change, const TensorInfo *row) {
    TRY(review_later(change, row));
    return catalogue_remove_name(change->store->catalogue, change->task, &row->naming.owner, name_of(row));
}

static Status find_name(NameStore *store, Task *task, const Owner *owner, Text name, TensorInfo *row) {
    TRY(catalogue_find_name(store->catalogue, task, owner, name, row));
    return is_found(row) ? STATUS_OK : catalogue_find_name(store->catalogue, task, &shared_owner, name, row);
}

/* STATUS_CONFLICT, with no diagnostic, if other content has the row's name and it is not to be replaced. If the same
 * content has it, the row takes that naming. */
static Status try_to_add(Change *change, TensorInfo *row, bool replaces) {
    NameStore *store = change->store;
    TensorInfo old;
    TRY(find_name(store, change->task, &row->naming.owner, name_of(row), &old));
    bool is_own = is_found(&old) && owner_equal(&old.naming.owner, &row->naming.owner);
    bool is_other = is_found(&old) && !text_equal(id_of(&old), id_of(row));
    if (is_other && !replaces) return STATUS_CONFLICT;
    if (is_own && !is_other) row->naming = old.naming;
    /* The sizes differ if the file was damaged when it got its name. */
    if (is_own && !is_other && old.bytes == row->bytes && old.entries == row->entries) return STATUS_OK;
    if (is_own) TRY(remove_row(change, &old));
    TRY(review_later(change, row));
    change->has_marked = true;
    TRY(check_marking(change, disk_touch(store->disk, mark_of(store, &(Claim){row->id, row->naming.owner}).text)));
    return catalogue_add(store->catalogue, change->task, row);
}

static Status add_row(Change *change, TensorInfo *row, bool replaces, const char *advice) {
    Status status = try_to_add(change, row, replaces);
    if (status != STATUS_CONFLICT) return status;
    return task_fail(change->task, status, NO_PLACE, "the name '%s' is in use for other content; %s", row->naming.name,
                     advice);
}
#define REPLACING_ADVICE "choose another, or give replace=true"

enum { DIGITS_IN_NAME = 12 };

static void write_automatic_name(Text id, int digits, char *name) {
    snprintf(name, MAX_TENSOR_NAME_LENGTH + 1, "tensor-%.*s", digits, id.data);
}

static Status add_unnamed(Change *change, TensorInfo *row) {
    write_automatic_name(id_of(row), DIGITS_IN_NAME, row->naming.name);
    Status status = try_to_add(change, row, false);
    for (int number = 2; status == STATUS_CONFLICT; number++) {
        snprintf(row->naming.name, sizeof row->naming.name, "tensor-%s-%d", row->id.text, number);
        status = try_to_add(change, row, false);
    }
    return status;
}

/* ---- Opening ---- */

/* Names the content for the owner, unless it has a name of that owner's already. NULL is any, or else the shared. */
static Status adopt(Change *change, const Owner *owner, Text id) {
    NameStore *store = change->store;
    int64_t names;
    TRY(catalogue_count_names(store->catalogue, change->task, owner, id, &names));
    if (names > 0) return STATUS_OK;
    TensorInfo row = {.naming = {owner ? *owner : shared_owner, .origin = "{}"}};
    memcpy(row.id.text, id.data, TENSOR_ID_LENGTH);
    if (!tensor_store_has(store->tensors, id)) return review_later(change, &row);
    TRY(tensor_store_fill(store->tensors, change->task, &row));
    row.naming.created = tensor_store_date(store->tensors, id);
    return add_unnamed(change, &row);
}

static Status adopt_marked(void *change, const char *name, UNUSED uint64_t size) {
    Text rest = text_from(name), id = text_split(&rest, '.');
    Owner owner;
    return tensor_id_is_valid(id) && owner_from_text(rest, &owner) ? adopt(change, &owner, id) : STATUS_OK;
}

static Status adopt_unmarked(void *change, Text id) { return adopt(change, NULL, id); }

static Status adopt_all(NameStore *store, Task *task) {
    Change change;
    Status status = begin_change(store, task, &change);
    if (status == STATUS_OK) status = disk_make_directory(store->disk, store->marks.text);
    if (status == STATUS_OK) status = disk_list(store->disk, store->marks.text, adopt_marked, &change);
    if (status == STATUS_OK) status = tensor_store_visit(store->tensors, adopt_unmarked, &change);
    if (status != STATUS_OK && !diagnostics_first_error(&task->diagnostics))
        task_fail(task, status, NO_PLACE, "cannot read the owners in %s: %m", store->marks.text);
    return end_change(&change, status);
}

Status name_store_open(Task *task, Disk *disk, const char *directory, TensorStore *tensors, NameStore **result) {
    NameStore *store = calloc(1, sizeof *store);
    if (!store) return task_fail_memory(task);
    *store = (NameStore){disk, path_join(directory, "tensors/owners"), tensors};
    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->recent_lock, NULL);
    Status status = catalogue_open(task, disk, path_join(directory, "catalogue").text, &store->catalogue);
    if (status == STATUS_OK) status = adopt_all(store, task);
    if (status == STATUS_OK)
        *result = store;
    else
        name_store_close(store);
    return status;
}

void name_store_close(NameStore *store) {
    if (!store) return;
    catalogue_close(store->catalogue);
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->recent_lock);
    free(store);
}

/* ---- Storing ---- */

static Status add_put(Change *change, const NamedPut *put, TensorInfo *infos, size_t count) {
    Text names = put->names;
    for (TensorInfo *row = infos; row < infos + count; row++) {
        Naming *naming = &row->naming;
        Text name = names.length ? text_split(&names, ',') : TEXT("");
        naming->owner = put->owner;
        naming->created = clock_microseconds();
        snprintf(naming->name, sizeof naming->name, "%.*s", TEXT_ARGUMENTS(name));
        snprintf(naming->origin, sizeof naming->origin, "%.*s", TEXT_ARGUMENTS(put->origin));
        TRY(name.length ? add_row(change, row, put->replaces, REPLACING_ADVICE) : add_unnamed(change, row));
    }
    return sync_marks(change);
}

Status name_store_put(NameStore *store, Task *task, const NamedPut *put, const Tensor *tensors, size_t count,
                      TensorInfo *infos) {
    Status status = STATUS_ABANDONED;
    while (status == STATUS_ABANDONED) {
        Staging *staging;
        Change change;
        TRY(tensor_store_stage(store->tensors, task, tensors, count, put->notes, infos, &staging));
        status = begin_change(store, task, &change);
        if (status == STATUS_OK) status = add_put(&change, put, infos, count);
        if (status == STATUS_OK) status = staging_publish(staging, task);
        status = end_change(&change, status);
        staging_free(staging);
    }
    return status;
}

/* ---- Reading ---- */

static Status fail_missing(Task *task, Text reference) {
    return task_fail(task, STATUS_NOT_FOUND, NO_PLACE, "there is no stored tensor %s", quote(reference).text);
}

/* Under the lock. An id that has no name in the caller's sight leaves the row's naming empty. */
static Status find(NameStore *store, Task *task, const Caller *caller, Text reference, TensorInfo *row) {
    if (!tensor_id_is_valid(reference)) {
        TRY(find_name(store, task, &caller->owner, reference, row));
        return is_found(row) ? STATUS_OK : fail_missing(task, reference);
    }
    char automatic[MAX_TENSOR_NAME_LENGTH + 1];
    const Owner *owners[] = {&caller->owner, &shared_owner, NULL};
    write_automatic_name(reference, DIGITS_IN_NAME, automatic);
    snprintf(row->id.text, sizeof row->id.text, "%.*s", TEXT_ARGUMENTS(reference));
    *row->naming.name = '\0';
    for (size_t index = 0; index < (caller->is_admin ? 3 : 2) && !is_found(row); index++)
        TRY(catalogue_find_id(store->catalogue, task, owners[index], reference, text_from(automatic), row));
    return STATUS_OK;
}

static Status describe(NameStore *store, Task *task, const Caller *caller, Text reference, TensorInfo *info) {
    TensorInfo row;
    TRY(find(store, task, caller, reference, &row));
    TRY(tensor_store_describe(store->tensors, task, id_of(&row), info));
    if (is_found(&row)) info->naming = row.naming;
    return STATUS_OK;
}

Status name_store_describe(NameStore *store, Task *task, const Caller *caller, Text reference, TensorInfo *info) {
    pthread_mutex_lock(&store->lock);
    Status status = describe(store, task, caller, reference, info);
    pthread_mutex_unlock(&store->lock);
    return status;
}

bool name_store_recall(NameStore *store, const Owner *owner, Text reference, TensorId *id) {
    *id = (TensorId){0};
    if (tensor_id_is_valid(reference)) {
        memcpy(id->text, reference.data, reference.length);
        return true;
    }
    pthread_mutex_lock(&store->recent_lock);
    for (const RecentName *recent = store->recent; recent < store->recent + MINIMUM(store->recent_count, RECENT_NAMES);
         recent++)
        if (text_is(reference, recent->name) && owner_equal(owner, &recent->asker)) *id = recent->id;
    pthread_mutex_unlock(&store->recent_lock);
    return *id->text != '\0';
}

static void remember(NameStore *store, const Owner *asker, const TensorInfo *row) {
    pthread_mutex_lock(&store->recent_lock);
    RecentName *recent = &store->recent[store->recent_count++ % RECENT_NAMES];
    *recent = (RecentName){*asker, .id = row->id};
    memcpy(recent->name, row->naming.name, sizeof recent->name);
    pthread_mutex_unlock(&store->recent_lock);
}

Status name_store_hold(NameStore *store, Task *task, const Caller *caller, Text reference, HeldTensor *held) {
    TensorId id;
    if (name_store_recall(store, &caller->owner, reference, &id)) {
        size_t said = task->diagnostics.count;
        Status status = tensor_store_hold(store->tensors, task, text_from(id.text), held);
        if (status != STATUS_NOT_FOUND || tensor_id_is_valid(reference)) return status;
        diagnostics_truncate(&task->diagnostics, said); /* the name has just moved to other content */
    }
    TensorInfo row;
    pthread_mutex_lock(&store->lock);
    Status status = find(store, task, caller, reference, &row);
    if (status == STATUS_OK) status = tensor_store_hold(store->tensors, task, id_of(&row), held);
    if (status == STATUS_OK) remember(store, &caller->owner, &row);
    pthread_mutex_unlock(&store->lock);
    return status;
}

Status name_store_list(NameStore *store, Task *task, const NameQuery *query, NamePage *page) {
    pthread_mutex_lock(&store->lock);
    Status status = catalogue_list(store->catalogue, task, query, page);
    for (size_t index = 0; index < page->count && status == STATUS_OK; index++)
        status = tensor_store_fill(store->tensors, task, &page->rows[index]);
    pthread_mutex_unlock(&store->lock);
    return status;
}

/* ---- Deleting and renaming ---- */

/* Finds the one row that a change is meant for. `several` is the advice if an id has more, or NULL if that will do. */
static Status find_to_change(Change *change, const Owner *owner, Text reference, const char *several, TensorInfo *row) {
    NameStore *store = change->store;
    Task *task = change->task;
    int64_t names;
    TRY(find(store, task, &(Caller){*owner}, reference, row));
    if (!is_found(row) && tensor_store_has(store->tensors, reference))
        return task_fail(task, STATUS_NOT_FOUND, NO_PLACE,
                         "the stored tensor %s is another owner's, and has no name of yours to change", row->id.text);
    if (!is_found(row)) return fail_missing(task, reference);
    if (!several || !tensor_id_is_valid(reference)) return STATUS_OK;
    TRY(catalogue_count_names(store->catalogue, task, &row->naming.owner, reference, &names));
    if (names == 1) return STATUS_OK;
    return task_fail(task, STATUS_CONFLICT, NO_PLACE, "the stored tensor %s has several names, such as '%s'; %s",
                     row->id.text, row->naming.name, several);
}

/* The file goes before the transaction ends, so that a full disk can be emptied and a refusal keeps the name. */
static Status delete_names(Change *change, const Owner *owner, Text reference, bool all) {
    TensorInfo row;
    TRY(find_to_change(change, owner, reference, all ? NULL : "delete one by its name, or give all=true", &row));
    TRY(remove_row(change, &row));
    if (tensor_id_is_valid(reference))
        TRY(catalogue_remove_id(change->store->catalogue, change->task, &row.naming.owner, reference));
    return remove_if_nameless(change, change->task, id_of(&row));
}

Status name_store_delete(NameStore *store, Task *task, const Owner *owner, Text reference, bool all) {
    Change change;
    Status status = begin_change(store, task, &change);
    return end_change(&change, status == STATUS_OK ? delete_names(&change, owner, reference, all) : status);
}

static Status rename_row(Change *change, const Owner *owner, Text reference, const Renaming *renaming,
                         TensorInfo *row) {
    Naming *naming = &row->naming;
    TRY(find_to_change(change, owner, reference, "give the one to change", row));
    if (renaming->to || owner_equal(owner, &naming->owner)) TRY(remove_row(change, row));
    naming->owner = renaming->to ? *renaming->to : *owner;
    if (renaming->name.length) snprintf(naming->name, sizeof naming->name, "%.*s", TEXT_ARGUMENTS(renaming->name));
    TRY(add_row(change, row, renaming->replaces, REPLACING_ADVICE));
    return tensor_store_fill(change->store->tensors, change->task, row);
}

Status name_store_rename(NameStore *store, Task *task, const Owner *owner, Text reference, const Renaming *renaming,
                         TensorInfo *info) {
    Change change;
    Status status = begin_change(store, task, &change);
    return end_change(&change, status == STATUS_OK ? rename_row(&change, owner, reference, renaming, info) : status);
}

static Status hand_over(Change *change, const Owner *from, const Owner *to, uint64_t *count) {
    for (*count = 0; !owner_equal(from, to); ++*count) {
        TensorInfo row;
        TRY(catalogue_find_first(change->store->catalogue, change->task, from, &row));
        if (!is_found(&row)) break;
        TRY(remove_row(change, &row));
        row.naming.owner = *to;
        TRY(add_row(change, &row, false, "nothing was handed over, so rename one of the two first"));
    }
    return STATUS_OK;
}

Status name_store_hand_over(NameStore *store, Task *task, const Owner *from, const Owner *to, uint64_t *count) {
    Change change;
    Status status = begin_change(store, task, &change);
    return end_change(&change, status == STATUS_OK ? hand_over(&change, from, to, count) : status);
}
