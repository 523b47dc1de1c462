/* A job's two waits for the disk: when it is accepted, and when its outcome is recorded. */
#include "api/jobs.h"
#include "server/submission.h"

/* The waiter of a job, which outlives the client that asked for it. */
typedef struct JobWaiter {
    Waiter waiter;
    Dispatcher *dispatcher;
    Chore chore;
} JobWaiter;

static void record_outcome(Chore *chore) {
    JobWaiter *own = OWNER_OF(chore, JobWaiter, chore);
    const JobNotices *notices = &own->dispatcher->job_notices;
    Result *outcome = own->waiter.result;
    job_finish(&own->dispatcher->service->jobs, own->waiter.job, outcome ? outcome : notices->interrupted, notices);
}

static void end_recording(Chore *chore) {
    JobWaiter *own = OWNER_OF(chore, JobWaiter, chore);
    waiter_release(own->dispatcher, &own->waiter);
    memory_free(own);
}

static void job_answered(Waiter *waiter) {
    JobWaiter *own = OWNER_OF(waiter, JobWaiter, waiter);
    bool is_long = waiter->result && body_facts(&waiter->result->body).length > LARGEST_LIGHT;
    (is_long ? long_chore_start : chore_start)(own->dispatcher, &own->chore, record_outcome, end_recording);
}

static void accept_job(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    Dispatcher *dispatcher = submission->dispatcher;
    JobWaiter *own = submission->job_waiter = memory_allocate_zeroed(&spool_of(submission)->reserve, 1, sizeof *own);
    const Request *request = submission->request;
    submission->job_info =
        (JobInfo){.owner = request->caller.owner, .route = request->route->path, .request = request->key};
    submission->status = own ? job_accept(&dispatcher->service->jobs, &submission->request->task,
                                          dispatcher->job_notices.interrupted, &own->waiter.job, &submission->job_info)
                             : STATUS_OUT_OF_MEMORY;
}

/* The client has its 202, and the job waits in its place. */
static void end_accepting(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    JobWaiter *own = submission->job_waiter;
    if (submission->status != STATUS_OK) {
        memory_free(own);
        submission_finish_refused(submission);
        return;
    }
    Waiter *client = waiter_of(submission->waiters.first);
    own->waiter.changed = job_answered;
    own->waiter.needs_whole = true;
    own->dispatcher = submission->dispatcher;
    waiter_attach(submission, &own->waiter);
    if (client) {
        waiter_detach(client);
        memcpy(client->job_id, submission->job_info.id, sizeof client->job_id);
        waiter_answer(submission->dispatcher, client, job_acceptance(spool_of(submission), &submission->job_info));
    }
    submission->work.is_promised = true;
    if (submission->is_cancelled)
        submission_finish_cancelled(submission);
    else
        submission_find_or_make(submission);
}

void submission_start_job(Submission *submission) {
    chore_start(submission->dispatcher, &submission->chore, accept_job, end_accepting);
}
