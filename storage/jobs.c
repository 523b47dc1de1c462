#include "storage/jobs.h"

#include <stdio.h>
#include <sys/random.h>
#include <time.h>

const char *const job_state_names[] = {"queued", "running", "done", "failed", "cancelled"};

struct Job {
    KeyEntry entry; /* the id's bytes, then zeros */
    JobInfo info;
    uint64_t size;
    Result *held; /* the outcome, if the disk refused it */
    bool is_committed;
};

static double unix_time(void) { return 1e-6 * (double)clock_microseconds(); }

typedef struct JobFileName {
    char text[2 * JOB_ID_BYTES + MAX_OWNER_LENGTH + 2];
} JobFileName;

static JobFileName file_name(const char *id, const Owner *owner) {
    JobFileName name;
    bool is_shared = owner_is_shared(owner);
    snprintf(name.text, sizeof name.text, "%s%s%s", id, is_shared ? "" : ".", is_shared ? "" : owner->text);
    return name;
}

static Path path_of(const JobStore *store, const char *id, const Owner *owner) {
    return path_join(store->directory.text, file_name(id, owner).text);
}

static void set_outcome(JobInfo *info, unsigned http_status, double time) {
    info->state = http_status < 400 ? JOB_DONE : http_status == CANCELLED_HTTP_STATUS ? JOB_CANCELLED : JOB_FAILED;
    if (info->state == JOB_DONE) info->progress = 1;
    info->finished = time;
}

static Job *create_job(JobStore *store, const Digest *key) {
    Job *job = memory_allocate_zeroed(&store->spool->reserve, 1, sizeof *job);
    if (!job) return NULL;
    job->entry.key = *key;
    hexadecimal_write(key->bytes, JOB_ID_BYTES, job->info.id);
    return job;
}

static void add_job(JobStore *store, Job *job) {
    pthread_mutex_lock(&store->lock);
    key_table_add(&store->jobs, &job->entry);
    store->bytes += job->size;
    store->count++;
    store->under_way += job->info.finished == 0;
    pthread_mutex_unlock(&store->lock);
}

/* Under the lock. */
static void unlist_job(JobStore *store, Job *job) {
    key_table_remove(&store->jobs, &job->entry);
    store->bytes -= job->size;
    store->count--;
}

/* Under the lock. */
static void resize_job(JobStore *store, Job *job, uint64_t size) {
    store->bytes += size - job->size;
    job->size = size;
}

static void free_job(Job *job) {
    result_release(job->held);
    memory_free(job);
}

static void remove_job_file(JobStore *store, Job *job) {
    disk_remove(store->spool->disk, path_of(store, job->info.id, &job->info.owner).text);
    free_job(job);
}

static Status load_job(void *context, const char *name, uint64_t size) {
    JobStore *store = context;
    Digest key = {0};
    Path path = path_join(store->directory.text, name);
    unsigned http_status;
    /* Anything else may be the user's, and must not expire. */
    Text rest = text_from(name), id = text_split(&rest, '.');
    Owner owner = {SHARED_OWNER};
    if (!hexadecimal_read(id, key.bytes, JOB_ID_BYTES) ||
        (name[id.length] && (!owner_from_text(rest, &owner) || owner_is_shared(&owner))) ||
        result_peek_status(store->spool, path.text, &http_status) != STATUS_OK)
        return STATUS_OK;
    Job *job = create_job(store, &key);
    if (!job) return STATUS_OUT_OF_MEMORY;
    job->info.owner = owner;
    job->info.created = disk_date(path.text);
    /* An interrupted job's file dates from its acceptance, and nobody has yet been able to hear that it failed. */
    bool is_dated = http_status != INTERRUPTED_HTTP_STATUS;
    set_outcome(&job->info, http_status, is_dated ? 1e-6 * (double)job->info.created + 1 : unix_time());
    job->size = size;
    add_job(store, job);
    return STATUS_OK;
}

Status job_store_open(JobStore *store, Spool *spool, const char *directory, uint64_t quota, double lifetime) {
    store->spool = spool;
    store->directory = path_join(directory, "jobs");
    store->quota = quota;
    store->lifetime = lifetime;
    pthread_rwlock_init(&store->renaming, NULL);
    pthread_mutex_init(&store->lock, NULL);
    TRY(disk_prepare_directory(spool->disk, store->directory.text));
    return disk_list(spool->disk, store->directory.text, load_job, store);
}

void job_store_close(JobStore *store) {
    while (store->jobs.oldest) {
        Job *job = (Job *)store->jobs.oldest;
        unlist_job(store, job);
        free_job(job);
    }
}

void job_store_expire(JobStore *store) {
    double horizon = unix_time() - store->lifetime;
    KeyEntry *expired = NULL;
    pthread_mutex_lock(&store->lock);
    for (KeyEntry *entry = store->jobs.oldest, *newer; entry; entry = newer) {
        Job *job = (Job *)entry;
        newer = entry->newer;
        if (job->info.finished == 0 || job->info.finished > horizon) continue;
        unlist_job(store, job);
        entry->older = expired;
        expired = entry;
    }
    pthread_mutex_unlock(&store->lock);
    for (KeyEntry *older; expired; expired = older) {
        older = expired->older;
        remove_job_file(store, (Job *)expired);
    }
}

/* ---- Running a job ---- */

Status job_accept(JobStore *store, Task *task, Result *if_interrupted, Job **job, JobInfo *info) {
    if (store->count >= MAX_JOBS || store->bytes >= store->quota)
        return task_fail(task, STATUS_DISK_FULL, NO_PLACE,
                         "jobs may take %zu MiB (--max-job-results) and number %d, and there is no room for another; "
                         "DELETE finished jobs, or shorten --job-lifetime",
                         (size_t)store->quota / MEBIBYTE, MAX_JOBS);
    Digest key = {0};
    if (getrandom(key.bytes, JOB_ID_BYTES, 0) != JOB_ID_BYTES) return fail_on_disk(task, STATUS_IO, "draw a job's id");
    Job *created = create_job(store, &key);
    if (!created) return task_fail_memory(task);
    created->info.owner = info->owner;
    created->info.route = info->route;
    created->info.request = info->request;
    created->info.created = clock_microseconds();
    Status status = result_save(if_interrupted, store->directory.text, file_name(created->info.id, &info->owner).text,
                                true, &created->size);
    if (status != STATUS_OK) {
        remove_job_file(store, created);
        return task_fail(task, status, NO_PLACE, "cannot record the job: %s", status_describe(status));
    }
    *info = created->info;
    *job = created;
    add_job(store, created);
    return STATUS_OK;
}

bool job_report(JobStore *store, Job *job, JobState state, double progress) {
    pthread_mutex_lock(&store->lock);
    bool wanted = job->info.state != JOB_CANCELLED;
    if (wanted) {
        job->info.state = state;
        job->info.progress = MAXIMUM(job->info.progress, progress);
    }
    pthread_mutex_unlock(&store->lock);
    return wanted;
}

/* False if the job was cancelled meanwhile, and `outcome` does not say so. */
static bool record_outcome(JobStore *store, Job *job, Result *outcome) {
    uint64_t size = job->size;
    pthread_rwlock_rdlock(&store->renaming);
    JobFileName name = file_name(job->info.id, &job->info.owner);
    bool saved = result_save(outcome, store->directory.text, name.text, true, &size) == STATUS_OK;
    pthread_rwlock_unlock(&store->renaming);
    pthread_mutex_lock(&store->lock);
    bool stands = job->info.state != JOB_CANCELLED || outcome->status == CANCELLED_HTTP_STATUS;
    resize_job(store, job, size);
    if (stands && !saved) job->held = result_retain(outcome);
    if (stands) set_outcome(&job->info, outcome->status, unix_time());
    store->under_way -= stands;
    pthread_mutex_unlock(&store->lock);
    return stands;
}

bool job_has_room(const JobStore *store, const Job *job, uint64_t size) {
    return size <= job->size || store->bytes + (size - job->size) <= store->quota;
}

void job_finish(JobStore *store, Job *job, Result *outcome, const JobNotices *notices) {
    /* The room is taken before the writing, so that jobs that finish together cannot count on the same. */
    uint64_t size = result_record_size(outcome);
    pthread_mutex_lock(&store->lock);
    bool fits = job_has_room(store, job, size);
    if (fits) resize_job(store, job, size);
    pthread_mutex_unlock(&store->lock);
    if (!record_outcome(store, job, fits ? outcome : notices->too_large))
        record_outcome(store, job, notices->cancelled);
}

/* False if one of the request's jobs is cancelled, and the event loop may not have told the work yet. */
static bool try_to_commit(JobStore *store, const Digest *request) {
    bool is_settled = true;
    pthread_mutex_lock(&store->lock);
    size_t left = store->under_way;
    for (KeyEntry *entry = store->jobs.newest; entry && left > 0; entry = entry->older) {
        Job *job = (Job *)entry;
        if (job->info.finished > 0) continue;
        left--;
        if (memcmp(&job->info.request, request, sizeof *request) != 0) continue;
        job->is_committed = job->info.state != JOB_CANCELLED;
        is_settled &= job->is_committed;
    }
    pthread_mutex_unlock(&store->lock);
    return is_settled;
}

/* Equal requests share their work, and only the loop knows whether anybody else waits for it. If nobody does, it
 * cancels the task before the job's outcome is recorded. */
Status job_store_commit(JobStore *store, Task *task, const Digest *request) {
    while (!try_to_commit(store, request)) {
        TRY(task_check(task));
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return task_check(task);
}

/* ---- Asking about a job ---- */

/* Holds the lock on success. */
static Status lock_job(JobStore *store, Task *task, const Caller *caller, Text id, Job **job) {
    Digest key = {0};
    pthread_mutex_lock(&store->lock);
    *job = hexadecimal_read(id, key.bytes, JOB_ID_BYTES) ? (Job *)key_table_find(&store->jobs, &key) : NULL;
    if (*job && caller_sees(caller, &(*job)->info.owner)) return STATUS_OK;
    pthread_mutex_unlock(&store->lock);
    return task_fail(task, STATUS_NOT_FOUND, NO_PLACE,
                     "there is no job '%.*s'; a finished job is kept for %g seconds (--job-lifetime)",
                     TEXT_ARGUMENTS(id), store->lifetime);
}

Status job_describe(JobStore *store, Task *task, const Caller *caller, Text id, JobInfo *info) {
    Job *job;
    TRY(lock_job(store, task, caller, id, &job));
    *info = job->info;
    pthread_mutex_unlock(&store->lock);
    return STATUS_OK;
}

static Status load_outcome(JobStore *store, Task *task, const Caller *caller, Text id, Result **outcome) {
    Job *job;
    TRY(lock_job(store, task, caller, id, &job));
    Path path = path_of(store, job->info.id, &job->info.owner);
    *outcome = job->held ? result_retain(job->held) : NULL;
    pthread_mutex_unlock(&store->lock);
    Status status = *outcome ? STATUS_OK : result_load(store->spool, path.text, outcome);
    if (status == STATUS_OK) return status;
    return task_fail(task, status, NO_PLACE, "cannot read the result of job %.*s: %s", TEXT_ARGUMENTS(id),
                     status_describe(status));
}

Status job_load_outcome(JobStore *store, Task *task, const Caller *caller, Text id, Result **outcome) {
    pthread_rwlock_rdlock(&store->renaming);
    Status status = load_outcome(store, task, caller, id, outcome);
    pthread_rwlock_unlock(&store->renaming);
    return status;
}

Status job_delete(JobStore *store, Task *task, const Caller *caller, Text id, bool keeps, JobInfo *info,
                  bool *removed) {
    Job *job;
    TRY(lock_job(store, task, caller, id, &job));
    *removed = job->info.finished > 0 && !keeps;
    if (*removed)
        unlist_job(store, job);
    else if (job->info.finished == 0 && !job->is_committed)
        job->info.state = JOB_CANCELLED;
    *info = job->info;
    pthread_mutex_unlock(&store->lock);
    if (*removed) remove_job_file(store, job);
    return STATUS_OK;
}

static bool is_newer(const JobInfo *left, const JobInfo *right) {
    return left->created != right->created ? left->created > right->created : strcmp(left->id, right->id) > 0;
}

static bool is_wanted(const JobQuery *query, const JobInfo *info) {
    bool is_seen =
        query->is_exact ? owner_equal(&query->caller.owner, &info->owner) : caller_sees(&query->caller, &info->owner);
    return is_seen && (query->states >> info->state & 1) && is_newer(&query->after, info);
}

size_t job_list(JobStore *store, const JobQuery *query, JobInfo *page, size_t capacity) {
    size_t count = 0;
    pthread_mutex_lock(&store->lock);
    for (const KeyEntry *entry = store->jobs.newest; entry; entry = entry->older) {
        const JobInfo *info = &((const Job *)entry)->info;
        if ((count == capacity && !is_newer(info, &page[count - 1])) || !is_wanted(query, info)) continue;
        size_t slot = count < capacity ? count++ : count - 1;
        for (; slot > 0 && is_newer(info, &page[slot - 1]); slot--) page[slot] = page[slot - 1];
        page[slot] = *info;
    }
    pthread_mutex_unlock(&store->lock);
    return count;
}

/* ---- Handing over ---- */

/* The event loop takes `lock`, so it is let go after each file. */
static Status hand_over_one(JobStore *store, const Digest *key, const Owner *to, uint64_t *count) {
    pthread_mutex_lock(&store->lock);
    Job *job = (Job *)key_table_find(&store->jobs, key);
    Status status = job ? disk_rename(store->spool->disk, path_of(store, job->info.id, &job->info.owner).text,
                                      path_of(store, job->info.id, to).text)
                        : STATUS_OK;
    if (job && status == STATUS_OK) {
        job->info.owner = *to;
        ++*count;
    }
    pthread_mutex_unlock(&store->lock);
    return status;
}

Status job_hand_over(JobStore *store, Task *task, const Owner *from, const Owner *to, uint64_t *count) {
    Buffer keys = {.budget = &task->budget};
    *count = 0;
    pthread_rwlock_wrlock(&store->renaming);
    pthread_mutex_lock(&store->lock);
    for (const KeyEntry *entry = store->jobs.oldest; entry && !owner_equal(from, to); entry = entry->newer)
        if (owner_equal(&((const Job *)entry)->info.owner, from)) buffer_append(&keys, &entry->key, sizeof(Digest));
    pthread_mutex_unlock(&store->lock);
    Status status = keys.failed ? STATUS_OUT_OF_MEMORY : STATUS_OK;
    for (size_t offset = 0; offset < keys.length && status == STATUS_OK; offset += sizeof(Digest))
        status = hand_over_one(store, (const Digest *)(keys.data + offset), to, count);
    pthread_rwlock_unlock(&store->renaming);
    buffer_free(&keys);
    if (status == STATUS_OK) status = disk_sync_directory(store->spool->disk, store->directory.text);
    return status == STATUS_OK ? status : fail_on_disk(task, status, "hand the jobs over");
}
