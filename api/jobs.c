/* /jobs. */
#include "api/jobs.h"

#include <stdio.h>

#include "api/call.h"
#include "api/problem.h"

/* A job's state is built outside every budget, and an error may carry a whole module. */
#define LONGEST_ERROR (2 * MEBIBYTE)

static JobStore *store_of(const Call *call) { return &call_service(call)->jobs; }
static Text id_of(const Call *call) { return text_from(call->request->variable); }

static void json_job(Buffer *json, const JobInfo *info) {
    json_string(json, "id", info->id);
    json_string(json, "state", job_state_names[info->state]);
    json_double(json, "progress", (double)(int)(1000 * info->progress) / 1000);
    if (info->state != JOB_DONE) return;
    char path[sizeof "/jobs//result" + sizeof info->id];
    snprintf(path, sizeof path, "/jobs/%s/result", info->id);
    json_string(json, "result", path);
}

Result *job_acceptance(Spool *spool, const JobInfo *info) {
    Buffer json = {.budget = &spool->reserve};
    json_open(&json, NULL, '{');
    json_job(&json, info);
    json_close(&json, '}');
    return result_from_json(spool, 202, "application/json", &json);
}

static void json_error(Call *call) {
    Result *outcome;
    if (job_load_outcome(store_of(call), call->task, id_of(call), &outcome) != STATUS_OK) {
        const Diagnostic *error = diagnostics_first_error(&call->task->diagnostics);
        outcome = problem_create(&call_service(call)->spool, 500, "%s", error ? error->message : "");
    }
    if (outcome && outcome->body.length > LONGEST_ERROR) {
        unsigned status = outcome->status;
        result_release(outcome);
        outcome = problem_create(&call_service(call)->spool, status, "the error is long; the job's result has it");
    }
    Buffer *json = &call->json;
    json_key(json, "error");
    BodyReader reader = {0};
    size_t count;
    while (outcome && buffer_reserve(json, 4096) &&
           body_read(&outcome->body, &reader, json->data + json->length, 4096, true, &count) == BODY_READ_SOME)
        json->length += count;
    json->failed |= !outcome || reader.offset < outcome->body.length;
    result_release(outcome);
}

static Status handle_get(Call *call) {
    JobInfo info;
    TRY(job_describe(store_of(call), call->task, id_of(call), &info));
    json_job(reply_object(call), &info);
    if (info.state == JOB_FAILED) json_error(call);
    return reply_json(call);
}

const Handler get_job_handler = {handle_get, EFFORT_DISK};

static Status handle_get_result(Call *call) {
    JobInfo info;
    TRY(job_describe(store_of(call), call->task, id_of(call), &info));
    if (info.finished > 0) return job_load_outcome(store_of(call), call->task, id_of(call), &call->substitute);
    call->problem_status = info.state == JOB_CANCELLED ? CANCELLED_HTTP_STATUS : 409;
    return task_fail(call->task, STATUS_INVALID, NO_PLACE, "job %s has no result: it is %s", info.id,
                     job_state_names[info.state]);
}

const Handler get_job_result_handler = {handle_get_result, EFFORT_LONG_DISK};

static Status handle_delete(Call *call) {
    JobInfo info;
    bool removed;
    TRY(job_delete(store_of(call), call->task, id_of(call), &info, &removed));
    if (removed) {
        call->result->status = 204;
        return STATUS_OK;
    }
    json_job(reply_object(call), &info);
    return reply_json(call);
}

const Handler delete_job_handler = {handle_delete, EFFORT_DISK};
