#include "api/toolchain.h"

#include <ctype.h>
#include <stdio.h>

#include "api/headers.h"
#include "core/driver/parameters.h"

/* A tool that does not answer --help must not hold up a list of the others. */
enum { SECONDS_TO_DESCRIBE = 10, MAX_QUOTED_NAME = 256 };

/* Nearly every tool's name ends in -opt, so one that is near another's is more likely absent than misspelt. */
static Status fail_unknown_engine(Task *task, const Toolchains *toolchains, Text name) {
    Buffer known = {.budget = &(Budget){0}};
    for (size_t index = 0; toolchains && toolchains->names[index]; index++)
        buffer_format(&known, ", %s", toolchains->names[index]);
    Status status = task_fail(task, tool_name_is_valid(name) ? STATUS_UNSUPPORTED : STATUS_MALFORMED, NO_PLACE,
                              "this daemon has no engine '%.*s', only auto, sinter%s; its operator can add one with "
                              "--toolchain NAME=PATH",
                              (int)MINIMUM(name.length, MAX_QUOTED_NAME), name.data, buffer_string(&known));
    buffer_free(&known);
    return status;
}

Status toolchain_choose(Request *request, Text name, ToolChoice *choice, Buffer *key) {
    Toolchains *toolchains = request->service->toolchains;
    size_t index = 0;
    while (toolchains && toolchains->names[index] && !text_is(name, toolchains->names[index])) index++;
    if (!toolchains || !toolchains->names[index]) return fail_unknown_engine(&request->task, toolchains, name);
    if (!request->goes_to_toolchain) return STATUS_ABANDONED;
    Tool *tool;
    TRY(toolchains->open(toolchains, &request->task, index, &tool));
    *choice = (ToolChoice){index, tool->digest};
    toolchains->release(tool);
    buffer_append_text(key, digest_bytes(&choice->digest));
    return STATUS_OK;
}

static Status open_described(Call *call, size_t index, Tool **tool) {
    Toolchains *toolchains = call_service(call)->toolchains;
    TRY(toolchains->open(toolchains, call->task, index, tool));
    Status status = toolchains->describe(*tool, call->task);
    if (status != STATUS_OK) toolchains->release(*tool);
    return status;
}

Status toolchain_open(Call *call, const ToolChoice *choice, Tool **tool) {
    TRY(open_described(call, choice->index, tool));
    /* Rebuilt while the request waited: the key is the older build's. */
    call->is_fleeting |= !digest_equal(&choice->digest, &(*tool)->digest);
    char engine[MAX_TOOL_NAME + sizeof(*tool)->version + 1];
    snprintf(engine, sizeof engine, "%s %s", (*tool)->name, (*tool)->version);
    result_add_header(call->result, ENGINE_HEADER, text_from(engine));
    return STATUS_OK;
}

void toolchain_close(Call *call, Tool *tool) { call_service(call)->toolchains->release(tool); }

Status toolchain_run(Call *call, Tool *tool, ToolRun *run) {
    double start = clock_seconds();
    Status status = call_service(call)->toolchains->run(tool, call->task, run);
    call->optimize_seconds += clock_seconds() - start;
    call->is_fleeting |= run->is_stale;
    return status;
}

const ToolOption *tool_find(const Tool *tool, ToolOptionKind kind, Text name) {
    for (size_t index = 0; index < tool->option_count; index++)
        if (tool->options[index].kind == kind && text_equal(tool->options[index].name, name))
            return &tool->options[index];
    return NULL;
}

/* ---- Looking at every toolchain ---- */

/* Gives `visit` each toolchain's name, and its tool or else why it cannot run. */
typedef void ToolVisitor(void *context, const char *name, const Tool *tool, const char *absence);

static void visit_tools(const Call *call, ToolVisitor *visit, void *context) {
    const Toolchains *toolchains = call_service(call)->toolchains;
    for (size_t index = 0; toolchains && toolchains->names[index]; index++) {
        Task task = {.budget = {.pool = call->task->budget.pool, .deadline = clock_seconds() + SECONDS_TO_DESCRIBE}};
        Call inquiry = {call->request, &task};
        Tool *tool;
        Status status = open_described(&inquiry, index, &tool);
        const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
        visit(context, toolchains->names[index], status == STATUS_OK ? tool : NULL,
              error ? error->message : status_describe(status));
        if (status == STATUS_OK) toolchain_close(&inquiry, tool);
        diagnostics_clear(&task.diagnostics);
    }
}

static void json_tool_passes(Buffer *json, const Tool *tool) {
    json_open(json, "passes", '[');
    for (size_t index = 0; index < tool->option_count; index++) {
        if (tool->options[index].kind != TOOL_PASS) continue;
        json_open(json, NULL, '{');
        json_text(json, "name", tool->options[index].name);
        json_text(json, "summary", tool->options[index].summary);
        json_open(json, "options", '[');
        while (index + 1 < tool->option_count && tool->options[index + 1].kind == TOOL_PASS_OPTION) {
            json_open(json, NULL, '{');
            json_text(json, "name", tool->options[++index].name);
            json_text(json, "summary", tool->options[index].summary);
            json_close(json, '}');
        }
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

typedef struct EngineListing {
    Buffer *json;
    bool with_passes;
} EngineListing;

static void json_engine(void *context, const char *name, const Tool *tool, const char *absence) {
    const EngineListing *listing = context;
    Buffer *json = listing->json;
    json_open(json, NULL, '{');
    json_string(json, "name", name);
    json_boolean(json, "available", tool);
    if (tool) {
        char build[DIGEST_TEXT_SIZE];
        hexadecimal_write(tool->digest.bytes, DIGEST_SIZE, build);
        json_string(json, "version", tool->version);
        json_string(json, "build", build);
        json_boolean(json, "resident", tool->is_resident);
        if (listing->with_passes) json_tool_passes(json, tool);
    } else {
        json_string(json, "reason", absence);
    }
    json_close(json, '}');
}

void json_engines(Call *call, bool with_passes) {
    Buffer *json = &call->json;
    json_open(json, "engines", '[');
    json_open(json, NULL, '{');
    json_string(json, "name", "sinter");
    json_boolean(json, "available", true);
    json_string(json, "version", SINTER_VERSION);
    json_string(json, "build", call_service(call)->fingerprint);
    json_close(json, '}');
    visit_tools(call, json_engine, &(EngineListing){json, with_passes});
    json_close(json, ']');
}

/* ---- Passes and flags that a tool does not have ---- */

typedef struct PassSearch {
    Text name;
    const char *engine;
} PassSearch;

static void find_owner(void *context, const char *name, const Tool *tool, UNUSED const char *absence) {
    PassSearch *search = context;
    if (!search->engine && tool && tool_find(tool, TOOL_PASS, search->name)) search->engine = name;
}

static Status fail_unknown_option(Call *call, const Tool *tool, Text name, bool is_flag) {
    PassSearch search = {name, optimizer_has_pass(name) ? "sinter" : NULL};
    if (!search.engine) visit_tools(call, find_owner, &search);
    if (search.engine)
        return task_fail(call->task, STATUS_UNSUPPORTED, NO_PLACE,
                         "the engine '%s' has no pass '%.*s', but '%s' has; choose it with engine=%s", tool->name,
                         TEXT_ARGUMENTS(name), search.engine, search.engine);
    Suggestion suggestion = {name};
    for (size_t index = 0; index < tool->option_count; index++)
        if (tool->options[index].kind == TOOL_PASS || (is_flag && tool->options[index].kind == TOOL_FLAG))
            suggestion_offer(&suggestion, tool->options[index].name.data);
    const char *dashes = is_flag ? "--" : "", *nearest = suggestion.nearest;
    return task_fail(call->task, STATUS_MALFORMED, NO_PLACE, "unknown %s '%s%.*s'%s%s%s%s",
                     is_flag ? "flag or pass" : "pass", dashes, (int)MINIMUM(name.length, MAX_QUOTED_NAME), name.data,
                     nearest ? "; did you mean '" : "; GET /passes lists each engine's", nearest ? dashes : "",
                     nearest ? nearest : "", nearest ? "'?" : "");
}

Status toolchain_check_passes(Call *call, const Tool *tool, Text passes) {
    for (Text name; tool->option_count > 0 && pipeline_text_next_pass(&passes, &name);)
        if (!tool_find(tool, TOOL_PASS, name)) return fail_unknown_option(call, tool, name, false);
    return STATUS_OK;
}

static bool speaks_of_files(Text text) {
    static const char *const words[] = {"file", "files",     "filename", "path",   "paths",
                                        "dir",  "directory", "plugin",   "library"};
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        for (end = start; end < text.length && isalpha((unsigned char)text.data[end]);) end++;
        for (size_t index = 0; index < COUNT_OF(words); index++)
            if (same_word((Text){text.data + start, end - start}, words[index])) return true;
    }
    return false;
}

/* Confinement is what keeps files safe. This only makes the refusal a clear one, so it may go by the tool's help. */
static bool names_file(Text name, const ToolOption *flag) {
    for (const Parameter *row = optimize_parameters; row->name; row++)
        if (row->flag && text_is(name, row->flag)) return false;
    if (!flag) return text_is(name, "o") || text_is(name, "output") || speaks_of_files(name);
    bool takes_string = text_is(flag->placeholder, "string");
    return speaks_of_files(flag->placeholder) ||
           (takes_string && (speaks_of_files(name) || speaks_of_files(flag->summary)));
}

Status toolchain_check_flags(Call *call, const Tool *tool, Text flags) {
    while (flags.length > 0) {
        Text name = tool_flag_name(text_split(&flags, '\0'));
        if (tool_find(tool, TOOL_PASS, name)) continue;
        const ToolOption *flag = tool_find(tool, TOOL_FLAG, name);
        if (!flag && tool->option_count > 0) return fail_unknown_option(call, tool, name, true);
        bool is_internal = flag && text_starts_with(name, TOOL_INTERNAL_PREFIX);
        if (is_internal || names_file(name, flag))
            return task_fail(call->task, STATUS_MALFORMED, NO_PLACE, "the flag '--%.*s' is refused: %s",
                             (int)MINIMUM(name.length, MAX_QUOTED_NAME), name.data,
                             is_internal ? "only the daemon sets it" : "a request may not name a file or a plug-in");
    }
    return STATUS_OK;
}
