/* Accepted asynchronous requests and their outcomes: one file each, holding the reply that /jobs/{id}/result gives.
 *
 * A job's file is first written with the failure to report should the daemon stop, and is replaced by the real outcome,
 * so a restart needs no recovery. Any thread may call these; those that wait for the disk say so. */
#pragma once

#include "storage/key_table.h"
#include "storage/result.h"

typedef enum JobState { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED } JobState;
extern const char *const job_state_names[];

enum { JOB_ID_BYTES = 16, MAX_JOBS = 100000 };
/* The HTTP status that marks an outcome as a cancellation. */
enum { CANCELLED_HTTP_STATUS = 410, INTERRUPTED_HTTP_STATUS = 503 };

typedef struct JobInfo {
    char id[2 * JOB_ID_BYTES + 1];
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
    pthread_mutex_t lock;
    KeyTable jobs;
    _Atomic uint64_t bytes, count;
} JobStore;

/* `store` starts as zeros. */
Status job_store_open(JobStore *store, Spool *spool, const char *directory, uint64_t quota, double lifetime);
void job_store_close(JobStore *store);
/* Removes the jobs that have outlived their time. Waits for the disk. */
void job_store_expire(JobStore *store);

/* For whoever runs the job, which is theirs from job_accept until job_finish. Both wait for the disk. */
Status job_accept(JobStore *store, Task *task, Result *if_interrupted, Job **job, JobInfo *info);
/* False once the job has been cancelled. */
bool job_report(JobStore *store, Job *job, JobState state, double progress);
/* Whether an outcome of that size would now be within the quota. */
bool job_has_room(const JobStore *store, const Job *job, uint64_t size);
/* An outcome that would pass the quota is not kept. One that the disk refuses is served from memory until the daemon
 * stops. */
void job_finish(JobStore *store, Job *job, Result *outcome, const JobNotices *notices);

/* For clients. Each is STATUS_NOT_FOUND for an unknown id. */
Status job_describe(JobStore *store, Task *task, Text id, JobInfo *info);
/* Of a job whose outcome is recorded. Waits for the disk. */
Status job_load_outcome(JobStore *store, Task *task, Text id, Result **outcome);
/* Cancels a job that is under way, and removes one that is over. Waits for the disk. */
Status job_delete(JobStore *store, Task *task, Text id, JobInfo *info, bool *removed);
