#include "server/toolchains/toolchains.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/toolchains/confinement.h"
#include "server/toolchains/process.h"

enum { SECONDS_TO_GATHER = 60 };

/* ---- Builds ---- */

/* Asking the loader is the only thing that runs, and it is not the request's work. */
static Status examine(Toolchain *toolchain, Task *task, ToolBuild **result) {
    ToolchainSet *set = toolchain->set;
    ToolBuild *build = *result = memory_allocate(&set->records, 1, sizeof *build);
    if (!build) return task_fail_memory(task);
    *build = (ToolBuild){{toolchain->name}, toolchain, 1, .help.budget = &set->records};
    Task own = {.budget.deadline = clock_seconds() + SECONDS_TO_GATHER};
    Status status = tool_files_gather(&build->files, &own, &set->records, buffer_text(&toolchain->paths),
                                      toolchain->build ? &toolchain->build->files : NULL, tool_list_libraries, set);
    diagnostics_append(&task->diagnostics, &own.diagnostics);
    build->tool.digest = build->files.digest;
    if (status != STATUS_OK) tool_release(&build->tool);
    return status;
}

static Status refresh(Toolchain *toolchain, Task *task) {
    ToolBuild *older = toolchain->build, *newer;
    if (older && tool_files_are_unchanged(&older->files)) return STATUS_OK;
    TRY(examine(toolchain, task, &newer));
    toolchain->build = newer;
    if (!older) return STATUS_OK;
    toolchains_end_idle(toolchain->set, older);
    tool_release(&older->tool);
    return STATUS_OK;
}

static Status open_tool(Toolchains *toolchains, Task *task, size_t index, Tool **tool) {
    ToolchainSet *set = OWNER_OF(toolchains, ToolchainSet, interface);
    const char *absence = index == 0 ? toolchains->upstream_absence : *set->obstacle ? set->obstacle : NULL;
    if (absence) return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE, "%s", absence);
    Toolchain *toolchain = &set->items[index];
    pthread_mutex_lock(&toolchain->lock);
    Status status = refresh(toolchain, task);
    if (status == STATUS_OK) {
        toolchain->build->references++;
        *tool = &toolchain->build->tool;
    }
    pthread_mutex_unlock(&toolchain->lock);
    return status;
}

/* ---- Metrics ---- */

static void count_handover(Toolchains *toolchains, const char *reason, const char *name) {
    ToolchainSet *set = OWNER_OF(toolchains, ToolchainSet, interface);
    pthread_mutex_lock(&set->lock);
    size_t slot = 0;
    while (slot < MAX_COUNTED_GAPS && set->handovers[slot].count &&
           (strcmp(set->handovers[slot].reason, reason) != 0 || strcmp(set->handovers[slot].name, name) != 0))
        slot++;
    set->handovers[slot].reason = slot < MAX_COUNTED_GAPS ? reason : "other";
    set->handovers[slot].name = slot < MAX_COUNTED_GAPS ? name : "";
    set->handovers[slot].count++;
    pthread_mutex_unlock(&set->lock);
}

void toolchains_count_reply(ToolchainSet *set, const Result *result) {
    const char *name, *value;
    size_t position = 0;
    do {
        if (!set || !result_next_header(result, &position, &name, &value)) return;
    } while (strcmp(name, ENGINE_HEADER) != 0);
    Text engine = {value, strcspn(value, " ")};
    set->built_in_requests += text_is(engine, "sinter");
    for (size_t index = 0; index < set->count; index++)
        if (text_is(engine, set->items[index].name)) set->items[index].requests++;
}

static void write_family(const ToolchainSet *set, Buffer *text, const char *name, size_t offset, const char *help) {
    buffer_format(text, "# HELP %s %s\n# TYPE %s counter\n", name, help, name);
    for (const Toolchain *toolchain = set->items; toolchain < set->items + set->count; toolchain++)
        buffer_format(text, "%s{engine=\"%s\"} %" PRIu64 "\n", name, toolchain->name,
                      atomic_load((const _Atomic uint64_t *)((const char *)toolchain + offset)));
}

void toolchains_write_metrics(ToolchainSet *set, Buffer *text) {
    write_family(set, text, "sinterd_engine_requests_total", offsetof(Toolchain, requests),
                 "Requests by the engine that answered, from the cache or not.");
    buffer_format(text, "sinterd_engine_requests_total{engine=\"sinter\"} %" PRIu64 "\n", set->built_in_requests);
    write_family(set, text, "sinterd_toolchain_starts_total", offsetof(Toolchain, starts), "Processes started.");
    write_family(set, text, "sinterd_toolchain_crashes_total", offsetof(Toolchain, crashes), "Processes that crashed.");
    pthread_mutex_lock(&set->lock);
    buffer_format(text,
                  "# HELP sinterd_toolchain_idle_processes Resident processes between requests.\n"
                  "# TYPE sinterd_toolchain_idle_processes gauge\nsinterd_toolchain_idle_processes %zu\n"
                  "# HELP sinterd_handovers_total Why engine=auto chose a toolchain: the first thing it did not know.\n"
                  "# TYPE sinterd_handovers_total counter\n",
                  set->residents.count);
    for (size_t slot = 0; slot <= MAX_COUNTED_GAPS && set->handovers[slot].count; slot++)
        buffer_format(text, "sinterd_handovers_total{reason=\"%s\",name=\"%s\"} %" PRIu64 "\n",
                      set->handovers[slot].reason, set->handovers[slot].name, set->handovers[slot].count);
    pthread_mutex_unlock(&set->lock);
}

/* ---- Starting and stopping ---- */

static Toolchain *add_toolchain(ToolchainSet *set, const char *name) {
    Toolchain *toolchain = &set->items[set->count];
    *toolchain = (Toolchain){set, name, {.budget = &set->records}, PTHREAD_MUTEX_INITIALIZER};
    set->interface.names[set->count++] = name;
    return toolchain;
}

static bool is_program(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || access(path, X_OK) != 0) return false;
    errno = EISDIR;
    return S_ISREG(facts.st_mode);
}

static void add_upstream(ToolchainSet *set) {
    Toolchain *toolchain = add_toolchain(set, UPSTREAM_ENGINE);
    Path self;
    if (realpath("/proc/self/exe", self.text)) buffer_format(&toolchain->paths, "%s/sinter-mlir", dirname(self.text));
    if (!is_program(buffer_string(&toolchain->paths)))
        set->interface.upstream_absence =
            "the engine 'mlir-opt' is not installed: put sinter-mlir beside sinterd, from the package sinter-mlir or "
            "from `make run`, and restart the daemon";
    else if (*set->obstacle)
        set->interface.upstream_absence = set->obstacle;
}

/* A tool runs in its scratch folder, so its paths must be absolute. Links are left for each request to follow. */
static Status add_paths(Toolchain *toolchain, Task *task, Text paths) {
    Buffer *all = &toolchain->paths;
    do {
        Path here;
        Text path = text_split(&paths, ':');
        if (all->length > 0) buffer_append_character(all, ':');
        size_t start = all->length;
        if (path.length > 0 && *path.data != '/' && getcwd(here.text, sizeof here.text))
            buffer_format(all, "%s/", here.text);
        buffer_append_text(all, path);
        const char *absolute = buffer_string(all);
        if (all->failed) return task_fail_memory(task);
        if (start == 0 ? !is_program(absolute) : access(absolute + start, R_OK) != 0)
            return task_fail(task, STATUS_MALFORMED, NO_PLACE, "--toolchain %s: cannot %s '%.*s': %s", toolchain->name,
                             start == 0 ? "run" : "read", TEXT_ARGUMENTS(path), strerror(errno));
    } while (paths.length > 0);
    return STATUS_OK;
}

static Status add_own(ToolchainSet *set, Task *task, const char *given) {
    Text paths = text_from(given), name = text_split(&paths, '=');
    if (!tool_name_is_valid(name) || paths.length == 0)
        return task_fail(task, STATUS_MALFORMED, NO_PLACE,
                         "--toolchain takes NAME=PATH, with letters, digits and ._+- in the name, not '%s'", given);
    bool is_taken = !engine_names_toolchain(name);
    for (size_t index = 0; index < set->count; index++) is_taken |= text_is(name, set->items[index].name);
    if (is_taken)
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "--toolchain: there is an engine '%.*s' already",
                         TEXT_ARGUMENTS(name));
    return add_paths(add_toolchain(set, memcpy(set->names[set->count - 1], name.data, name.length)), task, paths);
}

Status toolchains_open(ToolchainSet *set, Task *task, Service *service) {
    const Settings *settings = set->settings = service->settings;
    set->interface = (Toolchains){.open = open_tool,
                                  .release = tool_release,
                                  .describe = tool_describe,
                                  .run = tool_run,
                                  .count_handover = count_handover};
    set->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    set->idle.pool = &service->pool;
    set->scratch_parent = path_join(settings->data, "toolchains");
    service->toolchains = &set->interface;
    process_sweep(set->scratch_parent.text);
    const char *obstacle = settings->unconfined_toolchains ? NULL : confinement_obstacle();
    if (obstacle)
        snprintf(set->obstacle, sizeof set->obstacle,
                 "toolchains are off, since the daemon's system cannot confine them: %s. If every client is trusted, "
                 "--unconfined-toolchains runs them anyway",
                 obstacle);
    add_upstream(set);
    for (const char *const *given = settings->toolchains; *given; given++) TRY(add_own(set, task, *given));
    return STATUS_OK;
}

void toolchains_close(ToolchainSet *set) {
    if (set->count > 0) toolchains_end_idle(set, NULL);
    for (Toolchain *toolchain = set->items; toolchain < set->items + set->count; toolchain++) {
        if (toolchain->build) tool_release(&toolchain->build->tool);
        buffer_free(&toolchain->paths);
    }
}
