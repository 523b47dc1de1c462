#include "storage/jobs.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

const char *const job_state_names[] = {"queued", "running", "done", "failed", "cancelled"};

struct Job {
    KeyEntry entry; /* the id's bytes, then zeros */
    JobInfo info;
    uint64_t size;
    Result *held; /* the outcome, if the disk refused it */
};

static double unix_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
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
    Path path = path_join(store->directory.text, job->info.id);
    disk_remove(store->spool->disk, path.text);
    free_job(job);
}

static Status load_job(void *context, const char *name, uint64_t size) {
    JobStore *store = context;
    Digest key = {0};
    Path path = path_join(store->directory.text, name);
    unsigned http_status;
    /* Anything else may be the user's, and must not expire. */
    if (!hexadecimal_read(text_from(name), key.bytes, JOB_ID_BYTES) ||
        result_peek_status(store->spool, path.text, &http_status) != STATUS_OK)
        return STATUS_OK;
    Job *job = create_job(store, &key);
    if (!job) return STATUS_OUT_OF_MEMORY;
    struct stat facts;
    /* An interrupted job's file dates from its acceptance, and nobody has yet been able to hear that it failed. */
    bool is_dated = http_status != INTERRUPTED_HTTP_STATUS && stat(path.text, &facts) == 0;
    set_outcome(&job->info, http_status, is_dated ? (double)facts.st_mtime + 1 : unix_time());
    job->size = size;
    add_job(store, job);
    return STATUS_OK;
}

Status job_store_open(JobStore *store, Spool *spool, const char *directory, uint64_t quota, double lifetime) {
    store->spool = spool;
    store->directory = path_join(directory, "jobs");
    store->quota = quota;
    store->lifetime = lifetime;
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
    Status status = result_save(if_interrupted, store->directory.text, created->info.id, true, &created->size);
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
    bool saved = result_save(outcome, store->directory.text, job->info.id, true, &size) == STATUS_OK;
    pthread_mutex_lock(&store->lock);
    bool stands = job->info.state != JOB_CANCELLED || outcome->status == CANCELLED_HTTP_STATUS;
    resize_job(store, job, size);
    if (stands && !saved) job->held = result_retain(outcome);
    if (stands) set_outcome(&job->info, outcome->status, unix_time());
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

/* ---- Asking about a job ---- */

/* Holds the lock on success. */
static Status lock_job(JobStore *store, Task *task, Text id, Job **job) {
    Digest key = {0};
    pthread_mutex_lock(&store->lock);
    *job = hexadecimal_read(id, key.bytes, JOB_ID_BYTES) ? (Job *)key_table_find(&store->jobs, &key) : NULL;
    if (*job) return STATUS_OK;
    pthread_mutex_unlock(&store->lock);
    return task_fail(task, STATUS_NOT_FOUND, NO_PLACE,
                     "there is no job '%.*s'; a finished job is kept for %g seconds (--job-lifetime)",
                     TEXT_ARGUMENTS(id), store->lifetime);
}

Status job_describe(JobStore *store, Task *task, Text id, JobInfo *info) {
    Job *job;
    TRY(lock_job(store, task, id, &job));
    *info = job->info;
    pthread_mutex_unlock(&store->lock);
    return STATUS_OK;
}

Status job_load_outcome(JobStore *store, Task *task, Text id, Result **outcome) {
    Job *job;
    TRY(lock_job(store, task, id, &job));
    Path path = path_join(store->directory.text, job->info.id);
    *outcome = job->held ? result_retain(job->held) : NULL;
    pthread_mutex_unlock(&store->lock);
    Status status = *outcome ? STATUS_OK : result_load(store->spool, path.text, outcome);
    if (status == STATUS_OK) return status;
    return task_fail(task, status, NO_PLACE, "cannot read the result of job %.*s: %s", TEXT_ARGUMENTS(id),
                     status_describe(status));
}

Status job_delete(JobStore *store, Task *task, Text id, JobInfo *info, bool *removed) {
    Job *job;
    TRY(lock_job(store, task, id, &job));
    *removed = job->info.finished > 0;
    if (*removed)
        unlist_job(store, job);
    else
        job->info.state = JOB_CANCELLED;
    *info = job->info;
    pthread_mutex_unlock(&store->lock);
    if (*removed) remove_job_file(store, job);
    return STATUS_OK;
}
