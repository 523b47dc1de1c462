#include "server/submission.h"

#include "api/problem.h"
#include "server/toolchains/toolchains.h"

/* ---- Waiters ---- */

static void drop_result(Dispatcher *dispatcher, Waiter *waiter) {
    if (waiter->result) body_detach(&waiter->result->body, &waiter->reader);
    discard_result(dispatcher, waiter->result);
    waiter->result = NULL;
}

void waiter_detach(Waiter *waiter) {
    if (waiter->submission) list_remove(&waiter->submission->waiters, &waiter->link);
    waiter->submission = NULL;
}

void waiter_attach(Submission *submission, Waiter *waiter) {
    waiter_detach(waiter);
    waiter->submission = submission;
    list_append(&submission->waiters, &waiter->link);
}

bool waiter_follow(Waiter *waiter, Result *result) {
    if (!body_attach(&result->body, &waiter->reader)) return false;
    if (waiter->needs_whole) body_keep(&result->body, UINT64_MAX);
    waiter->result = result_retain(result);
    return true;
}

void waiter_answer(Dispatcher *dispatcher, Waiter *waiter, Result *result) {
    drop_result(dispatcher, waiter);
    waiter->result = result;
    waiter->reader.offset = 0;
    waiter->is_answered = true;
    waiter->changed(waiter);
}

static void stop_sharing(Submission *submission) {
    if (submission->is_shared) key_table_remove(&submission->dispatcher->shared, &submission->entry);
    submission->is_shared = false;
}

void submission_cancel(Submission *submission, Cancellation reason) {
    if (submission->is_cancelled) return;
    submission->is_cancelled = true;
    submission->request->task.budget.cancelled = true;
    submission->dispatcher->cancellations[reason]++;
    stop_sharing(submission);
    if (submission->is_in_lanes) lanes_cancel(&submission->work);
}

static void withdraw(Waiter *waiter, Cancellation reason) {
    Submission *submission = waiter->submission;
    waiter_detach(waiter);
    if (submission && submission->waiters.count == 0) submission_cancel(submission, reason);
}

void waiter_dismiss(Waiter *waiter, Cancellation reason, Result *problem) {
    Dispatcher *dispatcher = waiter->submission->dispatcher;
    withdraw(waiter, reason);
    waiter_answer(dispatcher, waiter, problem);
}

void waiter_release(Dispatcher *dispatcher, Waiter *waiter) {
    withdraw(waiter, CANCELLED_BY_DISCONNECT);
    drop_result(dispatcher, waiter);
}

void submission_restart(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    stop_sharing(submission);
    for (Link *link = submission->waiters.first; link; link = link->next) drop_result(dispatcher, waiter_of(link));
    discard_result(dispatcher, submission->result);
    discard_result(dispatcher, submission->instead);
    submission->result = submission->instead = NULL;
    submission->is_overflow = submission->has_long_entry = false;
}

/* ---- Finishing ---- */

void submission_free(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    stop_sharing(submission);
    list_remove(&dispatcher->submissions, &submission->link);
    discard_request(dispatcher, submission->request);
    discard_result(dispatcher, submission->result);
    discard_result(dispatcher, submission->instead);
    memory_free(submission);
}

void submission_finish(Submission *submission, bool is_made) {
    if (submission->result) body_end(&submission->result->body, is_made ? BODY_COMPLETE : BODY_BROKEN);
    const Result *reply = is_made ? submission->result : submission->instead;
    for (Waiter *waiter; (waiter = waiter_of(submission->waiters.first));) {
        waiter_detach(waiter);
        if (reply && submission->request->route->handler->is_cached)
            toolchains_count_reply(toolchains_of(submission->dispatcher->service), reply);
        if (submission->provenance == CACHE_HIT) waiter->provenance = CACHE_HIT;
        if (is_made || waiter->is_answered) {
            waiter->is_answered = true;
            waiter->changed(waiter);
        } else {
            waiter_answer(submission->dispatcher, waiter,
                          submission->instead ? result_retain(submission->instead) : NULL);
        }
    }
    submission_free(submission);
}

void submission_finish_with(Submission *submission, Result *instead) {
    discard_result(submission->dispatcher, submission->instead);
    submission->instead = instead;
    submission_finish(submission, false);
}

void submission_finish_cancelled(Submission *submission) {
    submission_finish_with(submission,
                           problem_create(spool_of(submission), 503, "the daemon stopped before this work was done"));
}

void submission_finish_refused(Submission *submission) {
    submission_finish_with(submission, problem_from_task(submission->request, &submission->request->task,
                                                         submission->status, 0, TEXT("")));
}
