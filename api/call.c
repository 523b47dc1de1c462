#include "api/call.h"

#include <stdio.h>

#include "api/problem.h"

/* Clients and proxies commonly refuse more than 8 KiB of headers. */
enum { MAX_NOTE_LENGTH = 512, MAX_NOTES_LENGTH = 4096 };

void reply_restart(Call *call) {
    body_rewind(&call->result->body);
    if (call->result->body.length == 0) buffer_free(&call->result->headers);
    buffer_free(&call->json);
    call->stage->end = call->stage->start = 0;
}

Status call_run(Call *call, Result **problem) {
    Task *task = call->task;
    call->json = (Buffer){.budget = &task->budget};
    reply_restart(call);
    const Result *original = call->request->original;
    Status status =
        original ? result_repeat(task, original, call->result) : call->request->route->handler->handle(call);
    call->request->avoids_residents |= status == STATUS_MEMORY_BUSY && call->resident_uses;
    residents_end_uses(&call_service(call)->residents, task, &call->resident_uses);
    call_keep_notes(call);
    diagnostics_append(&task->diagnostics, &call->notes); /* a problem lists the notes and then the errors */
    /* Only what a handler wrote as bare members is meant for the problem. */
    bool has_members = !call->json.failed && text_starts_with(buffer_text(&call->json), "\"");
    *problem = status == STATUS_OK ? NULL
                                   : problem_from_task(call->request, task, status, call->problem_status,
                                                       has_members ? buffer_text(&call->json) : TEXT(""));
    buffer_free(&call->json);
    diagnostics_clear(&task->diagnostics);
    return status;
}

void call_begin_stage(Call *call, double end) {
    call->task->budget.progress = 0;
    call->stage->start = call->stage->end;
    call->stage->end = end;
}

static Status add_note_headers(Call *call) {
    Buffer note = {.budget = &call->task->budget};
    const Diagnostic *diagnostic = call->notes.first;
    for (size_t left = call->notes.count; diagnostic; left--, diagnostic = diagnostic->next) {
        bool is_full = call->result->headers.length > MAX_NOTES_LENGTH;
        note.length = 0;
        if (is_full)
            buffer_format(&note, "%zu more; a JSON reply has them all", left);
        else
            diagnostic_summarize(diagnostic, &note);
        result_add_header(call->result, "Sinter-Note", (Text){note.data, MINIMUM(note.length, MAX_NOTE_LENGTH)});
        if (is_full) break;
    }
    bool failed = note.failed;
    buffer_free(&note);
    return failed ? task_fail_memory(call->task) : STATUS_OK;
}

/* Milliseconds to three places, without printf's slow path for floating point. */
static char *write_duration(char *at, const char *name, double seconds) {
    size_t microseconds = (size_t)(1e6 * MINIMUM(MAXIMUM(seconds, 0), 1e7)) + (seconds > 0);
    return at + sprintf(at, "%s;dur=%zu.%03zu", name, microseconds / 1000, microseconds % 1000);
}

Status reply_begin(Call *call, const char *content_type) {
    Result *result = call->result;
    if (result->body.length > 0) return STATUS_OK;
    result_add_header(result, "Content-Type", text_from(content_type));
    TRY(add_note_headers(call));
    if (call->request->route->handler->effort == EFFORT_COMPUTE) {
        char *at = write_duration(result->timing, "read", call->read_seconds);
        at = write_duration(at, ", optimize", call->optimize_seconds);
        if (!call->omits_compute) write_duration(at, ", compute", call->compute_seconds);
    }
    return result->headers.failed ? STATUS_OUT_OF_MEMORY : STATUS_OK;
}

static Status write_body(void *context, const void *data, size_t length) {
    Call *call = context;
    return body_write(&call->result->body, &call->task->budget, data, length);
}

Output reply_output(Call *call) { return (Output){write_body, call}; }

Status reply_text(Call *call, const char *content_type, Text text) {
    TRY(reply_begin(call, content_type));
    return output_write(reply_output(call), text.data, text.length);
}

Buffer *reply_object(Call *call) {
    json_open(&call->json, NULL, '{');
    return &call->json;
}

Status reply_json(Call *call) {
    buffer_append_string(&call->json, "}\n");
    return call->json.failed ? task_fail_memory(call->task)
                             : reply_text(call, "application/json", buffer_text(&call->json));
}

void json_notes(Call *call) {
    Buffer note = {.budget = &call->task->budget};
    json_open(&call->json, "notes", '[');
    for (const Diagnostic *diagnostic = call->notes.first; diagnostic; diagnostic = diagnostic->next) {
        note.length = 0;
        diagnostic_summarize(diagnostic, &note);
        json_text(&call->json, NULL, buffer_text(&note));
    }
    json_close(&call->json, ']');
    call->json.failed |= note.failed;
    buffer_free(&note);
}

Status reply_json_with_notes(Call *call) {
    const Field *name = request_field(call->request, "name");
    if (name && !parameter_is_input(&name->parameter) && !call->has_stored && !request_switch(call->request, "explain"))
        diagnostics_add(&call->notes, SEVERITY_REMARK, NO_PLACE, "no result is a tensor, so nothing was stored");
    json_notes(call);
    json_diagnostics(&call->json, "remarks", call->task->diagnostics.first, "");
    return reply_json(call);
}

Status call_source(Call *call, const char *field, Buffer *scratch, Text *text) {
    return upload_text(&request_field(call->request, field)->content, call->task, scratch, text);
}
