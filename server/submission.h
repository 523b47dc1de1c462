/* One request on its way to a result, with all who wait for it. Shared by the dispatcher's own files. */
#pragma once

#include "api/call.h"
#include "server/dispatch.h"

/* Reading more than this takes longer than the light lane's slice. */
#define LARGEST_LIGHT (4 * MEBIBYTE)

typedef struct Submission {
    Dispatcher *dispatcher;
    Link link;
    KeyEntry entry;
    Request *request;
    List waiters;
    bool as_job, is_decoded, has_long_entry, is_shared, is_in_lanes, is_cancelled;
    bool is_overflow; /* would have run on the loop, were that not busy; so it is not worth the disk either */
    Provenance provenance;

    Chore chore;
    Work work;
    Status status;
    struct JobWaiter *job_waiter; /* not NULL from when the job is being accepted */
    JobInfo job_info;
    Result *result;  /* what the handler writes */
    Result *instead; /* a problem, a cached result or a handler's substitute */
    bool is_fleeting;
    Stage stage;
} Submission;

static inline Waiter *waiter_of(Link *link) { return link ? OWNER_OF(link, Waiter, link) : NULL; }
static inline Submission *submission_of_chore(Chore *chore) { return OWNER_OF(chore, Submission, chore); }
static inline Spool *spool_of(const Submission *submission) { return &submission->dispatcher->service->spool; }

void waiter_attach(Submission *submission, Waiter *waiter);
void waiter_detach(Waiter *waiter);
/* Makes sure that the waiter will see all of the result's body; false if some is gone. */
bool waiter_follow(Waiter *waiter, Result *result);
/* Answers it now with the problem, whose reference it takes. Work that nobody else waits for is cancelled. */
void waiter_dismiss(Waiter *waiter, Cancellation reason, Result *problem);

/* Forgets an attempt that has written nothing. Its waiters stay. */
void submission_restart(Submission *submission);

/* The submission may be gone when any of the rest returns. */

void submission_cancel(Submission *submission, Cancellation reason);
void submission_free(Submission *submission);
/* Answers its waiters with its own result if that `is_made`, and otherwise with `instead`. */
void submission_finish(Submission *submission, bool is_made);
void submission_finish_with(Submission *submission, Result *instead);
void submission_finish_cancelled(Submission *submission);
/* With the failure that `status` and the request's task describe. */
void submission_finish_refused(Submission *submission);

/* Goes on with one that is decoded, and has a waiter. */
void submission_find_or_make(Submission *submission);
/* Records it as a job, answers its client with a 202, and goes on with the job as its waiter. */
void submission_start_job(Submission *submission);
