/* One run of a handler: what it reads, and how it replies. */
#pragma once

#include "api/json.h"
#include "api/request.h"

/* The part of a request's work that the budget's `progress` now measures. */
typedef struct Stage {
    _Atomic double start, end;
} Stage;

/* Set the first four, and leave the rest zero. */
struct Call {
    Request *request;
    Task *task;
    Result *result; /* readers may follow its body while the handler writes it */
    Stage *stage;

    Result *substitute; /* a reference to a finished result to reply with instead */
    bool is_fleeting;   /* the reply must not be cached */
    bool has_stored;
    ResidentUse *resident_uses;
    double read_seconds, optimize_seconds, compute_seconds;
    bool omits_compute;

    Buffer json;             /* the reply being built; on failure, more members for the problem */
    unsigned problem_status; /* in place of the HTTP status that goes with the Status */
    Diagnostics notes;       /* the remarks on the inputs, kept apart from what the work goes on to say */
};

/* Runs the handler. On failure *problem is the reply that says why, or NULL without memory. The call's task has no
 * memory or diagnostics left afterwards. */
Status call_run(Call *call, Result **problem);

static inline Service *call_service(const Call *call) { return call->request->service; }

/* What follows takes the request's progress from where the last stage ended to `end`. */
void call_begin_stage(Call *call, double end);
static inline double stage_progress(const Stage *stage, const Budget *budget) {
    double start = stage->start;
    return start + MAXIMUM(stage->end - start, 0) * budget->progress;
}

/* Before making the reply again. It will have the same bytes, so those that readers may have seen stand. */
void reply_restart(Call *call);
/* Fixes the headers, with the timings and a Sinter-Note for each note. The body goes to reply_output. */
Status reply_begin(Call *call, const char *content_type);
Output reply_output(Call *call);
Status reply_text(Call *call, const char *content_type, Text text);
/* Opens the object in call->json. reply_json closes and sends it. */
Buffer *reply_object(Call *call);
Status reply_json(Call *call);

/* Everything that the task has said so far is a note. */
static inline void call_keep_notes(Call *call) { diagnostics_append(&call->notes, &call->task->diagnostics); }
/* The member "notes", as strings. */
void json_notes(Call *call);
/* reply_json, after "notes" and the task's later diagnostics as "remarks". */
Status reply_json_with_notes(Call *call);

/* The request's IR. `scratch` may hold it, and is the caller's to free. */
Status call_source(Call *call, const char *field, Buffer *scratch, Text *text);
