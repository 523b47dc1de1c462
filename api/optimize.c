/* POST /optimize and GET /passes. */
#include "core/driver/optimize.h"
#include "api/call.h"
#include "api/problem.h"
#include "api/toolchain.h"
#include "core/driver/handover.h"
#include "core/driver/run.h"
#include "core/driver/transcript.h"

static bool replies_in_json(const Request *request) { return request_reply_format(request) == FORMAT_JSON; }

static bool replies_in_transcript(const Request *request) {
    return text_is(request_text(request, "format"), "transcript");
}

/* What the parameters fill starts it. */
typedef struct OptimizeRequest {
    OptimizeOptions options;
    ToolChoice choice;
} OptimizeRequest;

/* Only the daemon's toolchains can say whether such a pass is theirs. */
static bool has_foreign_pass(Text passes) {
    for (Text name; pipeline_text_next_pass(&passes, &name);)
        if (!optimizer_has_pass(name) && !upstream_has_pass(name)) return true;
    return false;
}

static Status prepare(Request *request, Buffer *key) {
    OptimizeRequest *own = request->options;
    OptimizeOptions *options = &own->options;
    bool has_passes = request_field(request, "passes"), has_pipeline = request_field(request, "pipeline");
    if (has_passes && has_pipeline)
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "give 'passes' or 'pipeline', not both");
    buffer_append_string(key, replies_in_transcript(request) ? "transcript"
                              : replies_in_json(request)     ? "json"
                                                             : "text");
    /* Unlike sinter-opt and the library, the route has default passes. */
    options->has_default_passes = !has_passes && !has_pipeline;
    if (engine_names_toolchain(options->engine)) return toolchain_choose(request, options->engine, &own->choice, key);
    options->can_hand_over = !text_is(options->engine, "sinter") && upstream_is_usable(request->service);
    bool has_own_toolchains = options->can_hand_over && request->service->toolchains->names[1];
    if (request->goes_to_toolchain ||
        (has_own_toolchains && has_foreign_pass(has_passes ? options->passes : options->pipeline)))
        return toolchain_choose(request, TEXT(UPSTREAM_ENGINE), &own->choice, key);
    buffer_append_character(key, options->can_hand_over ? '+' : '-');
    return STATUS_OK;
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

static Status reply_transcript(Call *call, uint8_t exit_status, const OptimizeResult *result) {
    Buffer diagnostics = {.budget = &call->task->budget}, encoded = diagnostics;
    transcript_render_diagnostics(&call->task->diagnostics, "", &diagnostics);
    transcript_encode(
        &(Transcript){exit_status, buffer_text(&result->log), buffer_text(&result->output), buffer_text(&diagnostics)},
        &encoded);
    diagnostics_clear(&call->task->diagnostics);
    Status status = diagnostics.failed || encoded.failed || result->log.failed || result->output.failed
                        ? task_fail_memory(call->task)
                        : reply_text(call, TRANSCRIPT_MEDIA_TYPE, buffer_text(&encoded));
    buffer_free(&diagnostics);
    buffer_free(&encoded);
    return status;
}

static bool is_bytecode(const OptimizeResult *result) {
    return text_starts_with(buffer_text(&result->output), BYTECODE_MAGIC);
}

static Status reply_optimized(Call *call, const OptimizeResult *result) {
    const OptimizeStatistics *statistics = &result->statistics;
    if (!replies_in_json(call->request)) {
        if (result->log.length > 0)
            diagnostics_add(&call->task->diagnostics, SEVERITY_REMARK, NO_PLACE,
                            "IR dumps and timings are only in a JSON reply; add format=json");
        call_keep_notes(call);
        return reply_text(call, is_bytecode(result) ? "application/octet-stream" : "text/plain; charset=utf-8",
                          buffer_text(&result->output));
    }
    if (is_bytecode(result))
        return task_fail(call->task, STATUS_MALFORMED, NO_PLACE, "JSON cannot hold bytecode; add format=text");
    Buffer *json = reply_object(call);
    json_output(json, result);
    json_diagnostics(json, "diagnostics", call->task->diagnostics.first, "");
    if (!call->request->goes_to_toolchain) {
        json_open(json, "statistics", '{');
        json_unsigned(json, "operations_before", statistics->operations_before);
        json_unsigned(json, "operations_after", statistics->operations_after);
        json_close(json, '}');
    }
    return reply_json(call);
}

static Status reply_outcome(Call *call, Status status, const OptimizeResult *result) {
    if (replies_in_transcript(call->request) && follows_from_input(call->task, status))
        return reply_transcript(call, status != STATUS_OK, result);
    if (status == STATUS_OK) return reply_optimized(call, result);
    if (status == STATUS_INVALID && result->output.length + result->log.length > 0 && !is_bytecode(result))
        json_output(&call->json, result);
    return status;
}

/* A problem's `detail` is its first error, and that is all that many clients show. `advice` may be NULL. */
static void explain_first_error(Task *task, const char *advice) {
    const Diagnostic *error = diagnostics_first_error(&task->diagnostics);
    if (!error || !advice) return;
    Diagnostics said = task->diagnostics;
    task->diagnostics = (Diagnostics){0};
    for (const Diagnostic *next = said.first; next; next = next->next)
        diagnostics_add(&task->diagnostics, next->severity, next->place, "%s%s%s", next->message,
                        next == error ? "; " : "", next == error ? advice : "");
    diagnostics_clear(&said);
}

/* ---- The built-in optimizer ---- */

static Status optimize_here(Call *call, OptimizeOptions options, Source source) {
    Toolchains *toolchains = call_service(call)->toolchains;
    if (options.has_default_passes) options.passes = TEXT(DEFAULT_OPTIMIZE_PASSES);
    options.max_output = call_service(call)->settings->max_output;
    result_add_header(call->result, ENGINE_HEADER, TEXT("sinter " SINTER_VERSION));
    OptimizeResult result = {0};
    Status status = optimize(call->task, source, &options, NULL, &result);
    call->read_seconds = result.statistics.parse_seconds;
    call->optimize_seconds = result.statistics.pass_seconds + result.statistics.print_seconds;
    if (status == STATUS_ABANDONED) {
        toolchains->count_handover(toolchains, gap_kind_name(result.gap.kind), result.gap.name ? result.gap.name : "");
    } else if (options.entry.data && result.output.length >= options.max_output && status != STATUS_OK) {
        status = task_fail(call->task, STATUS_TOO_LARGE, NO_PLACE,
                           "the program printed more than the limit of %zu bytes (--max-output)", options.max_output);
    } else {
        if (status == STATUS_UNSUPPORTED && result.gap.kind != GAP_UNKNOWN_DIALECT && toolchains)
            explain_first_error(call->task, toolchains->upstream_absence);
        status = reply_outcome(call, status, &result);
    }
    optimize_result_free(&result);
    return status;
}

/* ---- A toolchain ---- */

static bool names_pass(const Tool *tool, Text flags) {
    while (flags.length > 0) {
        Text name = tool_flag_name(text_split(&flags, '\n'));
        if (tool_find(tool, TOOL_PASS, name) || text_is(name, "pass-pipeline") || text_is(name, "p") ||
            text_is(name, "run-reproducer"))
            return true;
    }
    return false;
}

static Status make_flags(Call *call, const Tool *tool, OptimizeOptions options, Buffer *flags) {
    if (options.has_default_passes && !names_pass(tool, options.flags)) options.passes = TEXT(DEFAULT_TOOL_PASSES);
    TRY(tool_arguments(call->task, &options, flags));
    /* A transcript has the tool's own words for a wrong pipeline. */
    if (!replies_in_transcript(call->request) || options.can_hand_over)
        TRY(toolchain_check_passes(call, tool, options.pipeline));
    TRY(toolchain_check_passes(call, tool, options.passes));
    TRY(toolchain_check_flags(call, tool, buffer_text(flags)));
    call->is_fleeting |= text_find(buffer_text(flags), "-mlir-timing") != NULL;
    /* The lanes grant it one core. With more, its dumps of IR would also come in any order. */
    if (tool_find(tool, TOOL_FLAG, TEXT("mlir-disable-threading")))
        buffer_append_text(flags, TEXT("--mlir-disable-threading\0"));
    if (options.can_hand_over) buffer_append_text(flags, TEXT(TOOL_GUARD_FLAG "\0"));
    return flags->failed ? task_fail_memory(call->task) : STATUS_OK;
}

static Status reply_run(Call *call, const Tool *tool, const ToolRun *run) {
    Task *task = call->task;
    Text errors = buffer_text(&run->errors);
    bool lacks_dialect = run->exit_status != 0 && tool_lacks_dialect(errors);
    if (replies_in_transcript(call->request)) {
        if (lacks_dialect) diagnostics_add(&task->diagnostics, SEVERITY_NOTE, NO_PLACE, UNKNOWN_DIALECT_ADVICE);
        return reply_transcript(call, lacks_dialect ? EXIT_UNSUPPORTED : run->exit_status,
                                &(OptimizeResult){run->output, run->errors});
    }
    OptimizeResult result = {run->output, {.budget = &task->budget}};
    toolchain_read_diagnostics(errors, &task->diagnostics, &result.log);
    Status status = run->exit_status == 0 ? STATUS_OK : lacks_dialect ? STATUS_UNSUPPORTED : STATUS_INVALID;
    if (lacks_dialect) explain_first_error(call->task, UNKNOWN_DIALECT_ADVICE);
    if (status != STATUS_OK && task->diagnostics.error_count == 0) {
        Text said = text_trim(errors);
        task_fail(task, status, NO_PLACE, "the engine '%s' failed with status %u%s%.*s", tool->name, run->exit_status,
                  said.length ? ": " : "", (int)MINIMUM(said.length, MAX_DIAGNOSTIC_MESSAGE), said.data);
    }
    status = result.log.failed ? task_fail_memory(task) : reply_outcome(call, status, &result);
    buffer_free(&result.log);
    return status;
}

static Status optimize_in_toolchain(Call *call, const OptimizeRequest *own, Source source) {
    Tool *tool;
    TRY(toolchain_open(call, &own->choice, &tool));
    Buffer flags = {.budget = &call->task->budget};
    Status status = make_flags(call, tool, own->options, &flags);
    ToolRun run = {buffer_text(&flags), own->options.file_name.length ? own->options.file_name : source.name,
                   source.text};
    if (status != STATUS_OK)
        status = reply_outcome(call, status, &(OptimizeResult){0});
    else if ((status = toolchain_run(call, tool, &run)) == STATUS_OK)
        status = reply_run(call, tool, &run);
    buffer_free(&run.output);
    buffer_free(&run.errors);
    buffer_free(&flags);
    toolchain_close(call, tool);
    return status;
}

/* ---- The routes ---- */

static Status handle_optimize(Call *call) {
    const OptimizeRequest *own = call->request->options;
    call->is_fleeting = own->options.timing;
    Buffer scratch = {.budget = &call->task->budget};
    Source source = {TEXT(UNNAMED_SOURCE)};
    Status status = call_source(call, "ir", &scratch, &source.text);
    if (status == STATUS_OK)
        status = call->request->goes_to_toolchain ? optimize_in_toolchain(call, own, source)
                                                  : optimize_here(call, own->options, source);
    buffer_free(&scratch);
    return status;
}

const Handler optimize_handler = {handle_optimize, EFFORT_COMPUTE,     optimize_parameters, sizeof(OptimizeRequest),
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
    json_engines(call, true);
    return reply_json(call);
}

const Handler passes_handler = {handle_passes, EFFORT_DISK};
