/* POST /optimize and GET /passes. */
#include "core/driver/optimize.h"
#include "api/call.h"
#include "api/problem.h"
#include "core/driver/run.h"
#include "core/driver/transcript.h"

static bool replies_in_json(const Request *request) { return request_reply_format(request) == FORMAT_JSON; }

static bool replies_in_transcript(const Request *request) {
    return text_is(request_text(request, "format"), "transcript");
}

static Status prepare(Request *request, Buffer *key) {
    bool has_passes = request_field(request, "passes"), has_pipeline = request_field(request, "pipeline");
    if (has_passes && has_pipeline)
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "give 'passes' or 'pipeline', not both");
    buffer_append_string(key, replies_in_transcript(request) ? "transcript"
                              : replies_in_json(request)     ? "json"
                                                             : "text");
    if (has_passes || has_pipeline) return STATUS_OK;
    /* Unlike sinter-opt and the library, the route has default passes. */
    ((OptimizeOptions *)request->options)->passes = TEXT(DEFAULT_OPTIMIZE_PASSES);
    return request_add_parameter(request, TEXT("passes"), TEXT(DEFAULT_OPTIMIZE_PASSES));
}

static void json_output(Buffer *json, const OptimizeResult *result) {
    json_text(json, "ir", buffer_text(&result->output));
    if (result->log.length > 0) json_text(json, "log", buffer_text(&result->log));
}

/* Whether sinter-opt would have ended the same way, so that the daemon's own limits and state played no part. */
static bool follows_from_input(const Task *task, Status status) {
    return status == STATUS_OK || status == STATUS_MALFORMED || status == STATUS_INVALID ||
           (status == STATUS_TOO_LARGE && task->budget.memory_failure == STATUS_OK);
}

static Status reply_transcript(Call *call, Status outcome, const OptimizeResult *result) {
    Buffer diagnostics = {.budget = &call->task->budget}, encoded = diagnostics;
    transcript_render_diagnostics(&call->task->diagnostics, "", &diagnostics);
    transcript_encode(&(Transcript){outcome != STATUS_OK, buffer_text(&result->log), buffer_text(&result->output),
                                    buffer_text(&diagnostics)},
                      &encoded);
    diagnostics_clear(&call->task->diagnostics);
    Status status = diagnostics.failed || encoded.failed || result->log.failed || result->output.failed
                        ? task_fail_memory(call->task)
                        : reply_text(call, TRANSCRIPT_MEDIA_TYPE, buffer_text(&encoded));
    buffer_free(&diagnostics);
    buffer_free(&encoded);
    return status;
}

static Status reply_optimized(Call *call, const OptimizeResult *result) {
    const OptimizeStatistics *statistics = &result->statistics;
    if (!replies_in_json(call->request)) {
        if (result->log.length > 0)
            diagnostics_add(&call->task->diagnostics, SEVERITY_REMARK, NO_PLACE,
                            "IR dumps and timings are only in a JSON reply; add format=json");
        call_keep_notes(call);
        return reply_text(call, "text/plain; charset=utf-8", buffer_text(&result->output));
    }
    Buffer *json = reply_object(call);
    json_output(json, result);
    json_diagnostics(json, "diagnostics", call->task->diagnostics.first, "");
    json_open(json, "statistics", '{');
    json_unsigned(json, "operations_before", statistics->operations_before);
    json_unsigned(json, "operations_after", statistics->operations_after);
    json_close(json, '}');
    return reply_json(call);
}

static Status reply_outcome(Call *call, const OptimizeOptions *options, Status status, const OptimizeResult *result) {
    if (options->entry.data && result->output.length >= options->max_output && status != STATUS_OK)
        return task_fail(call->task, STATUS_TOO_LARGE, NO_PLACE,
                         "the program printed more than the limit of %zu bytes (--max-output)", options->max_output);
    if (replies_in_transcript(call->request) && follows_from_input(call->task, status))
        return reply_transcript(call, status, result);
    if (status == STATUS_OK) return reply_optimized(call, result);
    if (status == STATUS_INVALID && result->output.length + result->log.length > 0) json_output(&call->json, result);
    return status;
}

static Status handle_optimize(Call *call) {
    OptimizeOptions options = *(const OptimizeOptions *)call->request->options;
    options.max_output = call_service(call)->settings->max_output;
    call->is_fleeting = options.timing;
    Buffer scratch = {.budget = &call->task->budget};
    Source source = {TEXT(UNNAMED_SOURCE)};
    OptimizeResult result = {0};
    Status status = call_source(call, "ir", &scratch, &source.text);
    bool has_source = status == STATUS_OK;
    if (has_source) status = optimize(call->task, source, &options, NULL, &result);
    buffer_free(&scratch);
    call->read_seconds = result.statistics.parse_seconds;
    call->optimize_seconds = result.statistics.pass_seconds + result.statistics.print_seconds;
    if (has_source) status = reply_outcome(call, &options, status, &result);
    optimize_result_free(&result);
    return status;
}

const Handler optimize_handler = {handle_optimize, EFFORT_COMPUTE,     optimize_parameters, sizeof(OptimizeOptions),
                                  .body = "ir",    .prepare = prepare, .is_cached = true,   .is_often_tiny = true};

static void json_pass(Buffer *json, const PassDefinition *pass) {
    json_open(json, NULL, '{');
    json_string(json, "name", pass->name);
    json_string(json, "summary", pass->summary);
    json_open(json, "options", '[');
    for (const PassOption *option = pass->options; option && option->name; option++) {
        json_open(json, NULL, '{');
        json_string(json, "name", option->name);
        json_string(json, "default", option->default_value);
        json_string(json, "summary", option->summary);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void json_dialect(Buffer *json, const Dialect *dialect) {
    json_open(json, NULL, '{');
    json_string(json, "name", dialect->name);
    json_boolean(json, "partial", dialect->is_partial);
    json_open(json, "operations", '[');
    for (size_t index = 0; index < dialect->operation_count; index++)
        json_string(json, NULL, dialect->operations[index].name);
    json_close(json, ']');
    json_close(json, '}');
}

static Status handle_passes(Call *call) {
    Buffer *json = reply_object(call);
    json_string(json, "default_optimize", DEFAULT_OPTIMIZE_PASSES);
    json_string(json, "default_run", DEFAULT_RUN_PASSES);
    json_open(json, "passes", '[');
    for (const PassDefinition *const *pass = optimizer_passes(); *pass; pass++) json_pass(json, *pass);
    json_close(json, ']');
    json_open(json, "dialects", '[');
    for (size_t index = 0; index < optimizer_dialects()->dialect_count; index++)
        if (optimizer_dialects()->dialects[index]) json_dialect(json, optimizer_dialects()->dialects[index]);
    json_close(json, ']');
    return reply_json(call);
}

const Handler passes_handler = {handle_passes};
