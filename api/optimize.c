/* POST /optimize and GET /passes. */
#include "core/driver/optimize.h"
#include "api/call.h"
#include "api/problem.h"
#include "core/dialects/registry.h"
#include "core/driver/transcript.h"
#include "core/driver/validate.h"
#include "core/execute/invoke.h"

static const Parameter parameters[] = {
    {"ir", PARAMETER_SOURCE, .is_required = true},
    {"filename"},
    {"format", .choices = CHOICES("text", "json", "transcript"), .is_normalized = true},
    {"run"},
    {0},
};

static bool option_as_parameter(size_t index, Parameter *parameter) {
    const OptimizeOption *option = &optimize_options[index];
    *parameter = (Parameter){option->parameter, option_is_switch(option) ? PARAMETER_SWITCH : PARAMETER_TEXT,
                             .initial = option->kind == OPTION_NEGATED_SWITCH ? "true"
                                        : option->kind == OPTION_SYNTAX       ? "auto"
                                                                              : NULL};
    return option->parameter != NULL;
}

static Status read_options(const Request *request, Task *task, OptimizeOptions *options) {
    *options = (OptimizeOptions){0};
    for (const OptimizeOption *option = optimize_options; option->parameter; option++) {
        Text value = request_text(request, option->parameter);
        if (!value.data) continue;
        if (option_is_switch(option)) value = text_from(request_switch(request, option->parameter) ? "true" : "false");
        TRY(optimize_set_option(task, options, option, value));
    }
    return STATUS_OK;
}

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
    return has_passes || has_pipeline ? STATUS_OK
                                      : request_add_parameter(request, TEXT("passes"), TEXT(DEFAULT_OPTIMIZE_PASSES));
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
        call_mark_notes(call);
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

static void run_entry(Context *context, Operation *module, Buffer *output, void *user) {
    const Call *call = user;
    invoke(context, &(Invocation){.function = find_entry(context, module, request_text(call->request, "run")),
                                  .output = output,
                                  .max_output = call_service(call)->settings->max_output});
}

static Status handle_optimize(Call *call) {
    OptimizeOptions options;
    TRY(read_options(call->request, call->task, &options));
    call->is_fleeting = options.timing;
    Buffer scratch = {.budget = &call->task->budget};
    Source source;
    Status status = call_source(call, "ir", &scratch, &source);
    if (status == STATUS_OK) {
        Text entry = request_text(call->request, "run");
        OptimizeHooks hooks = {.run_pipeline = options.validate ? validate_pipeline : NULL,
                               .finish = entry.data ? run_entry : NULL,
                               .user = call};
        OptimizeResult result;
        status = optimize(call->task, source, &options, &hooks, &result);
        buffer_free(&scratch);
        call->read_seconds = result.statistics.parse_seconds;
        call->optimize_seconds = result.statistics.pass_seconds + result.statistics.print_seconds;
        size_t max_output = call_service(call)->settings->max_output;
        if (entry.data && result.output.length >= max_output && status != STATUS_OK)
            status = task_fail(call->task, STATUS_TOO_LARGE, NO_PLACE,
                               "the program printed more than the limit of %zu bytes (--max-output)", max_output);
        else if (replies_in_transcript(call->request) && follows_from_input(call->task, status))
            status = reply_transcript(call, status, &result);
        else if (status == STATUS_OK)
            status = reply_optimized(call, &result);
        else if (status == STATUS_INVALID && result.output.length + result.log.length > 0)
            json_output(&call->json, &result);
        optimize_result_free(&result);
    }
    buffer_free(&scratch);
    return status;
}

const Handler optimize_handler = {handle_optimize, EFFORT_COMPUTE,     parameters,        option_as_parameter,
                                  .body = "ir",    .prepare = prepare, .is_cached = true, .is_often_tiny = true};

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
    for (const PassDefinition *const *pass = standard_passes; *pass; pass++) json_pass(json, *pass);
    json_close(json, ']');
    json_open(json, "dialects", '[');
    for (size_t index = 0; index < standard_registry.dialect_count; index++)
        if (standard_registry.dialects[index]) json_dialect(json, standard_registry.dialects[index]);
    json_close(json, ']');
    return reply_json(call);
}

const Handler passes_handler = {handle_passes};
