/* Accepted asynchronous requests and their outcomes: one file each, holding the reply that /jobs/{id}/result gives.
 *
 * A job's file is first written with the failure to report should the daemon stop, and is replaced by the real outcome,
 * so a restart needs no recovery. It is called ID.OWNER, or ID if it is shared. Any thread may call these; those that
 * wait for the disk say so. */
#pragma once

#include "storage/key_table.h"
#include "storage/owner.h"
#include "storage/result.h"

typedef enum JobState { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED } JobState;
extern const char *const job_state_names[];

enum { JOB_ID_BYTES = 16, MAX_JOBS = 100000 };
/* The HTTP status that marks an outcome as a cancellation. */
enum { CANCELLED_HTTP_STATUS = 410, INTERRUPTED_HTTP_STATUS = 503 };

typedef struct JobInfo {
    char id[2 * JOB_ID_BYTES + 1];
    Owner owner;
    const char *route; /* NULL after a restart */
    int64_t created;   /* as clock_microseconds; after a restart, the date of its file */
    Digest request;    /* its key */
    JobState state;
    double progress;
    double finished; /* Unix time; 0 until its outcome is recorded */
} JobInfo;

typedef struct Job Job;

/* The replies that stand in for a job's own outcome. */
typedef struct JobNotices {
    Result *interrupted, *cancelled, *too_large;
} JobNotices;

typedef struct JobStore {
    Spool *spool;
    Path directory;
    uint64_t quota;
    double lifetime;
    pthread_rwlock_t renaming; /* read while a job's file is used; written, before `lock`, to change its owner */
    pthread_mutex_t lock;
    KeyTable jobs;
    size_t under_way; /* jobs whose outcome is not yet recorded */
    _Atomic uint64_t bytes, count;
} JobStore;

/* `store` starts as zeros. */
Status job_store_open(JobStore *store, Spool *spool, const char *directory, uint64_t quota, double lifetime);
void job_store_close(JobStore *store);
/* Removes the jobs that have outlived their time. Waits for the disk. */
void job_store_expire(JobStore *store);

/* For whoever runs the job, which is theirs from job_accept until job_finish. Both wait for the disk. `info` comes
 * with the owner, the route and the request. */
Status job_accept(JobStore *store, Task *task, Result *if_interrupted, Job **job, JobInfo *info);
/* False once the job has been cancelled. */
bool job_report(JobStore *store, Job *job, JobState state, double progress);
/* Whether an outcome of that size would now be within the quota. */
bool job_has_room(const JobStore *store, const Job *job, uint64_t size);
/* An outcome that would pass the quota is not kept. One that the disk refuses is served from memory until the daemon
 * stops. */
void job_finish(JobStore *store, Job *job, Result *outcome, const JobNotices *notices);

/* For work that is about to store tensors, off the event loop or with a deadline. Either the jobs that wait for this
 * request can no longer be cancelled, or it fails: so a cancelled job has stored nothing. */
Status job_store_commit(JobStore *store, Task *task, const Digest *request);

/* For clients. Each is STATUS_NOT_FOUND for an id that is unknown, or that the caller does not see. */
Status job_describe(JobStore *store, Task *task, const Caller *caller, Text id, JobInfo *info);
/* Of a job whose outcome is recorded. Waits for the disk. */
Status job_load_outcome(JobStore *store, Task *task, const Caller *caller, Text id, Result **outcome);
/* Cancels a job that is under way and has not begun to store. Removes one that is over, unless it `keeps`. Waits for
 * the disk. */
Status job_delete(JobStore *store, Task *task, const Caller *caller, Text id, bool keeps, JobInfo *info, bool *removed);

typedef struct JobQuery {
    Caller caller;
    bool is_exact;   /* the caller's own alone */
    unsigned states; /* a bit for each that is wanted */
    JobInfo after;   /* its date and id */
} JobQuery;
/* Newest first. Gives how many it put in the page. */
size_t job_list(JobStore *store, const JobQuery *query, JobInfo *page, size_t capacity);
/* Waits for the disk. After a failure, some may have been handed over. */
Status job_hand_over(JobStore *store, Task *task, const Owner *from, const Owner *to, uint64_t *count);
