/* /jobs. */
#include "api/jobs.h"

#include <stdio.h>
#include <time.h>

#include "api/call.h"
#include "api/problem.h"
#include "core/formats/common/quote.h"
#include "core/numbers/decimal.h"

/* A job's state is built outside every budget, and an error may carry a whole module. */
#define LONGEST_ERROR (2 * MEBIBYTE)

static JobStore *store_of(const Call *call) { return &call_service(call)->jobs; }
static Text id_of(const Call *call) { return text_from(call->request->variable); }

static void json_job(Buffer *json, const JobInfo *info) {
    json_string(json, "id", info->id);
    json_string(json, "state", job_state_names[info->state]);
    json_double(json, "progress", (double)(int)(1000 * info->progress) / 1000);
    json_string(json, "owner", info->owner.text);
    json_date(json, "created", info->created);
    if (info->route) json_string(json, "route", info->route);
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
    if (job_load_outcome(store_of(call), call->task, &call->request->caller, id_of(call), &outcome) != STATUS_OK) {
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
    TRY(job_describe(store_of(call), call->task, &call->request->caller, id_of(call), &info));
    json_job(reply_object(call), &info);
    if (info.state == JOB_FAILED) json_error(call);
    return reply_json(call);
}

const Handler get_job_handler = {handle_get, EFFORT_DISK};

static Status handle_get_result(Call *call) {
    JobInfo info;
    TRY(job_describe(store_of(call), call->task, &call->request->caller, id_of(call), &info));
    if (info.finished > 0)
        return job_load_outcome(store_of(call), call->task, &call->request->caller, id_of(call), &call->substitute);
    call->problem_status = info.state == JOB_CANCELLED ? CANCELLED_HTTP_STATUS : 409;
    return task_fail(call->task, STATUS_INVALID, NO_PLACE, "job %s has no result: it is %s", info.id,
                     job_state_names[info.state]);
}

const Handler get_job_result_handler = {handle_get_result, EFFORT_LONG_DISK};

static Status handle_delete(Call *call) {
    JobInfo info;
    bool removed;
    TRY(job_delete(store_of(call), call->task, &call->request->caller, id_of(call),
                   request_switch(call->request, "keep"), &info, &removed));
    if (removed) {
        call->result->status = 204;
        return STATUS_OK;
    }
    json_job(reply_object(call), &info);
    return reply_json(call);
}

static const Parameter delete_parameters[] = {{"keep", PARAMETER_SWITCH, "Only cancel: a job that is over stays"}, {0}};
const Handler delete_job_handler = {handle_delete, EFFORT_DISK, delete_parameters};

/* A cursor is a job's `created` and `id`, so a proxy can merge the pages of several daemons. */
static Status read_cursor(Task *task, Text cursor, JobInfo *after) {
    *after = (JobInfo){.created = INT64_MAX};
    if (cursor.length == 0) return STATUS_OK;
    char text[96];
    struct tm parts = {0};
    uint64_t microseconds;
    snprintf(text, sizeof text, "%.*s", TEXT_ARGUMENTS(cursor));
    const char *fraction = strptime(text, "%Y-%m-%dT%H:%M:%S.", &parts);
    Text id = text_from(fraction ? fraction : "");
    if (!decimal_parse(text_split(&id, 'Z'), 999999, &microseconds) || id.length != sizeof after->id - 1)
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'after' must be the 'next' of a page of jobs, not %s",
                         quote(cursor).text);
    after->created = timegm(&parts) * 1000000 + (int64_t)microseconds;
    memcpy(after->id, id.data, id.length);
    return STATUS_OK;
}

static Status handle_list(Call *call) {
    const Request *request = call->request;
    Text state = request_text(request, "state");
    JobQuery query = {request->caller, request_field(request, "owner") != NULL};
    for (JobState each = JOB_QUEUED; each <= JOB_CANCELLED; each++)
        query.states |= (unsigned)(!state.data || text_is(state, job_state_names[each])) << each;
    TRY(read_cursor(call->task, request_text(request, "after"), &query.after));
    size_t limit = request_count(request, "limit", DEFAULT_PAGE_LENGTH);
    JobInfo *page = memory_allocate(&call->task->budget, limit + 1, sizeof *page);
    if (!page) return task_fail_memory(call->task);
    size_t count = job_list(store_of(call), &query, page, limit + 1);
    Buffer *json = reply_object(call);
    json_open(json, "jobs", '[');
    for (size_t index = 0; index < MINIMUM(count, limit); index++) {
        json_open(json, NULL, '{');
        json_job(json, &page[index]);
        json_close(json, '}');
    }
    json_close(json, ']');
    if (count > limit) {
        json_date(json, "next", page[limit - 1].created);
        json->length--; /* the id goes inside the quotes */
        buffer_format(json, "%s\"", page[limit - 1].id);
    }
    memory_free(page);
    return reply_json(call);
}

const Handler list_jobs_handler = {handle_list, EFFORT_DISK, list_jobs_parameters};
