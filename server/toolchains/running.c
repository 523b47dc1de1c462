/* A request's run of a tool: in a resident process if the tool can be one, and otherwise in a process of its own. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "server/toolchains/process.h"
#include "server/toolchains/sinter-resident.h"
#include "server/toolchains/tool_help.h"
#include "server/toolchains/toolchains.h"

/* A resident process is replaced once it is this much larger than when it started. */
#define MAX_GROWTH (64 * MEBIBYTE)
/* A shell reports a command that it could not run, or that a signal ended, with this status or more. */
enum { LEAST_CRASH_STATUS = 126, MAX_CRASH_MESSAGE = 3000 };

typedef struct ResidentTool {
    Link link;
    ToolBuild *build; /* a reference */
    Buffer start_flags;
    size_t first_size;
    ToolProcess process;
} ResidentTool;

static ToolBuild *build_of(Tool *tool) { return OWNER_OF(tool, ToolBuild, tool); }

void tool_release(Tool *tool) {
    ToolBuild *build = build_of(tool);
    if (--build->references > 0) return;
    tool_files_free(&build->files);
    memory_free(tool->options);
    buffer_free(&build->help);
    memory_free(build);
}

/* ---- Any process ---- */

static Launch launch_in(const ToolchainSet *set, const char *program) {
    return (Launch){program, .scratch_parent = set->scratch_parent.text, .largest_file = set->settings->memory};
}

static Launch launch_of(ToolBuild *build, Text flags) {
    const ToolchainSet *set = build->toolchain->set;
    Launch launch = launch_in(set, build->files.items[0].path);
    launch.flags = flags;
    launch.confined_to = set->settings->unconfined_toolchains ? NULL : &build->files;
    build->toolchain->starts++;
    return launch;
}

/* Takes what it printed. `answer` is its exit status, unless it has ended. */
static Status conclude(ToolBuild *build, ToolProcess *process, Task *task, uint8_t answer, ToolRun *run) {
    TRY(process_collect(process, task, STDERR_FILENO, &run->errors));
    run->exit_status = process->has_ended ? (uint8_t)process->exit_status : answer;
    if (!process->signal && run->exit_status < LEAST_CRASH_STATUS)
        return process_collect(process, task, STDOUT_FILENO, &run->output);
    if (process->signal == SIGXFSZ)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "the engine '%s' wrote a file larger than --memory",
                         build->tool.name);
    build->toolchain->crashes++;
    /* The cause comes before the stack dump, and after whatever was printed while all went well. */
    Text said = text_trim(buffer_text(&run->errors));
    const char *dump = text_find(said, "PLEASE submit");
    size_t cause_end = dump ? (size_t)(dump - said.data) : said.length;
    said = text_drop(said, cause_end - MINIMUM(cause_end, MAX_CRASH_MESSAGE / 2));
    said.length = MINIMUM(said.length, MAX_CRASH_MESSAGE);
    if (process->signal)
        return task_fail(task, STATUS_CRASHED, NO_PLACE, "the engine '%s' crashed (%s)%s%.*s", build->tool.name,
                         sigdescr_np(process->signal) ? sigdescr_np(process->signal) : "a signal",
                         said.length ? ": " : "", TEXT_ARGUMENTS(said));
    return task_fail(task, STATUS_CRASHED, NO_PLACE, "the engine '%s' crashed or could not run (status %u)%s%.*s",
                     build->tool.name, run->exit_status, said.length ? ": " : "", TEXT_ARGUMENTS(said));
}

/* ---- A process for each request ---- */

static Status run_once(ToolBuild *build, Task *task, Text flags, Text input, ToolRun *run) {
    Launch launch = launch_of(build, flags);
    launch.input = input;
    ToolProcess process;
    Status status = process_start(&process, task, &launch);
    if (status == STATUS_OK) status = process_await(&process, task, &(uint8_t){0});
    if (status == STATUS_OK) status = conclude(build, &process, task, 0, run);
    process_end(&process);
    return status;
}

/* As MLIR writes a string. */
static void append_escaped(Buffer *text, Text name) {
    for (size_t index = 0; index < name.length; index++) {
        unsigned char byte = (unsigned char)name.data[index];
        if (byte == '\\')
            buffer_append_string(text, "\\\\");
        else
            buffer_format(text, byte >= ' ' && byte <= '~' && byte != '"' ? "%c" : "\\%02X", byte);
    }
}

/* The tool read standard input, and calls it so in diagnostics and locations. */
static bool rename_input(Buffer *text, Text name) {
    static const char written[] = "<stdin>";
    Buffer renamed = {.budget = text->budget};
    Text rest = buffer_text(text);
    for (const char *found; (found = text_find(rest, written));) {
        buffer_append_text(&renamed, text_between(rest.data, found));
        (found > text->data && found[-1] == '"' ? append_escaped : buffer_append_text)(&renamed, name);
        rest = text_between(found + strlen(written), rest.data + rest.length);
    }
    if (rest.length == text->length) return true;
    buffer_append_text(&renamed, rest);
    buffer_free(text);
    *text = renamed;
    return !renamed.failed;
}

static Status run_plain(ToolBuild *build, Task *task, ToolRun *run) {
    TRY(run_once(build, task, run->flags, run->input, run));
    run->is_stale = !tool_files_are_unchanged(&build->files);
    /* Then some of them are the user's own words. */
    if (text_find(run->input, "<stdin>")) return STATUS_OK;
    bool is_bytecode = text_starts_with(buffer_text(&run->output), BYTECODE_MAGIC);
    return rename_input(&run->errors, run->input_name) && (is_bytecode || rename_input(&run->output, run->input_name))
               ? STATUS_OK
               : task_fail_memory(task);
}

Status tool_list_libraries(void *context, Task *task, const char *program, Buffer *listing) {
    Launch launch = launch_in(context, program);
    launch.variable = "LD_TRACE_LOADED_OBJECTS=1"; /* the loader lists them and exits; none of the program runs */
    ToolProcess process;
    Status status = process_start(&process, task, &launch);
    if (status == STATUS_OK) status = process_await(&process, task, &(uint8_t){0});
    if (status == STATUS_OK) status = process_collect(&process, task, STDOUT_FILENO, listing);
    if (status == STATUS_OK && (process.signal || process.exit_status))
        status = task_fail(task, STATUS_UNSUPPORTED, NO_PLACE, "the toolchain's program %s cannot be loaded", program);
    process_end(&process);
    return status;
}

/* ---- Resident processes ---- */

/* Takes NULL. */
static void end_resident(ResidentTool *resident) {
    if (!resident) return;
    process_end(&resident->process);
    buffer_free(&resident->start_flags);
    tool_release(&resident->build->tool);
    memory_free(resident);
}

/* The one that was used last, of the build and with the flags; either may be NULL for any. */
static ResidentTool *take_idle(ToolchainSet *set, const ToolBuild *build, const Text *start_flags) {
    ResidentTool *found = NULL;
    pthread_mutex_lock(&set->lock);
    for (Link *link = set->residents.last; link && !found; link = link->previous) {
        ResidentTool *resident = OWNER_OF(link, ResidentTool, link);
        if ((!build || resident->build == build) &&
            (!start_flags || text_equal(*start_flags, buffer_text(&resident->start_flags))))
            found = resident;
    }
    if (found) list_remove(&set->residents, &found->link);
    pthread_mutex_unlock(&set->lock);
    return found;
}

void toolchains_end_idle(ToolchainSet *set, const ToolBuild *only) {
    for (ResidentTool *resident; set && (resident = take_idle(set, only, NULL));) end_resident(resident);
}

/* Keeps it for a later request if it is as good as new, and otherwise ends it. */
static void put_back(ResidentTool *resident) {
    ToolchainSet *set = resident->build->toolchain->set;
    ToolProcess *process = &resident->process;
    if (!process->has_ended && !process_has_left_files(process) && process_charge(process, &set->idle) &&
        process->resident_size <= resident->first_size + MAX_GROWTH) {
        pthread_mutex_lock(&set->lock);
        list_append(&set->residents, &resident->link);
        /* One for each worker, of a few tools or sets of flags. */
        bool is_full = set->residents.count > 4 * set->settings->workers;
        resident = is_full ? OWNER_OF(set->residents.first, ResidentTool, link) : NULL;
        if (resident) list_remove(&set->residents, &resident->link);
        pthread_mutex_unlock(&set->lock);
    }
    end_resident(resident);
}

/* It is then ready, or has ended. End it whatever the status. */
static Status start_resident(ToolBuild *build, Task *task, Text start_flags, ResidentTool **started) {
    Budget *records = &build->toolchain->set->records;
    ResidentTool *resident = *started = memory_allocate(records, 1, sizeof *resident);
    if (!resident) return task_fail_memory(task);
    build->references++;
    *resident = (ResidentTool){.build = build, .start_flags.budget = records};
    Launch launch = launch_of(build, start_flags);
    launch.variable = SINTER_RESIDENT_VARIABLE "=" SINTER_RESIDENT_VERSION;
    launch.has_socket = true;
    TRY(process_start(&resident->process, task, &launch));
    TRY(process_await(&resident->process, task, &(uint8_t){0}));
    buffer_append_text(&resident->start_flags, start_flags);
    if (resident->start_flags.failed || !process_charge(&resident->process, &task->budget))
        return task_fail_memory(task);
    resident->first_size = resident->process.resident_size;
    return STATUS_OK;
}

/* Whether cl::Option::reset is known to undo it in full. Any other flag belongs to the process, from its start. */
static bool is_for_one_request(const Tool *tool, Text name) {
    static const char *const names[] = {"pass-pipeline",        "allow-unregistered-dialect", "split-input-file",
                                        "output-split-marker",  "verify-diagnostics",         "verify-each",
                                        "emit-bytecode",        "mlir-disable-threading",     "mlir-print-op-generic",
                                        "mlir-print-debuginfo", "mlir-print-local-scope"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (text_is(name, names[index])) return true;
    return text_starts_with(name, TOOL_INTERNAL_PREFIX) || tool_find(tool, TOOL_PASS, name);
}

static Status ask(ResidentTool *resident, Task *task, Text words, Text input, uint8_t *answer) {
    if (process_has_ended(&resident->process)) return STATUS_OK;
    SinterResidentRequest request = {words.length, input.length};
    TRY(process_send(&resident->process, task, words, input, (Text){(const char *)&request, sizeof request}));
    return process_await(&resident->process, task, answer);
}

static Status run_in_resident(ToolBuild *build, Task *task, Text start_flags, Text words, bool needs_new,
                              ToolRun *run) {
    Status status = STATUS_OK;
    uint8_t answer = 0;
    ResidentTool *resident = NULL;
    /* One that something killed while it was idle has not failed this request. */
    while (!needs_new && (resident = take_idle(build->toolchain->set, build, &start_flags))) {
        bool was_alive = !process_has_ended(&resident->process);
        status = ask(resident, task, words, run->input, &answer);
        if (status != STATUS_OK || (was_alive && !resident->process.left_unread)) break;
        end_resident(resident);
    }
    if (!resident) {
        status = start_resident(build, task, start_flags, &resident);
        run->is_stale = !tool_files_are_unchanged(&build->files);
        if (status == STATUS_OK) status = ask(resident, task, words, run->input, &answer);
    }
    if (status == STATUS_OK) status = conclude(build, &resident->process, task, answer, run);
    (status == STATUS_OK && !run->is_stale ? put_back : end_resident)(resident);
    return status;
}

/* MLIR has a few variables that last as long as its process, through which earlier requests would show. Its pattern
 * that decomposes a linalg.pack remembers the last permutation. */
static bool may_read_leftovers(Text input) {
    return text_find(input, "outer_dims_perm") || text_find(input, "decompose_pack_unpack");
}

/* The others are counters, of conflicts and of strings. sinter-mlir starts the latter again by itself. */
static bool shows_counter(const Tool *tool, Text printed) {
    return text_find(printed, "[CONFL-WRITE") || text_find(printed, "[NOT-WRITABLE") ||
           (strcmp(tool->name, UPSTREAM_ENGINE) != 0 &&
            (text_find(printed, "assert_msg_") || text_find(printed, "vector_print_str_")));
}

static Status run_as_if_first(Tool *tool, Task *task, Text start_flags, Text words, ToolRun *run) {
    bool needs_new = may_read_leftovers(run->input);
    TRY(run_in_resident(build_of(tool), task, start_flags, words, needs_new, run));
    if (needs_new ||
        !(shows_counter(tool, buffer_text(&run->output)) || shows_counter(tool, buffer_text(&run->errors))))
        return STATUS_OK;
    run->output.length = run->errors.length = 0;
    return run_in_resident(build_of(tool), task, start_flags, words, true, run);
}

Status tool_run(Tool *tool, Task *task, ToolRun *run) {
    run->output = run->errors = (Buffer){.budget = &task->budget};
    if (!tool->is_resident) return run_plain(build_of(tool), task, run);
    Buffer start_flags = {.budget = &task->budget}, words = start_flags;
    buffer_format(&words, "%.*s%c", TEXT_ARGUMENTS(run->input_name), '\0');
    for (Text rest = run->flags; rest.length > 0;) {
        Text flag = text_split(&rest, '\0');
        buffer_append(is_for_one_request(tool, tool_flag_name(flag)) ? &words : &start_flags, flag.data,
                      flag.length + 1);
    }
    Status status = start_flags.failed || words.failed
                        ? task_fail_memory(task)
                        : run_as_if_first(tool, task, buffer_text(&start_flags), buffer_text(&words), run);
    buffer_free(&start_flags);
    buffer_free(&words);
    return status;
}

/* ---- Describing ---- */

/* A tool that fails or crashes on the question is merely silent. */
static Status inquire(ToolBuild *build, Task *task, Text flag, Buffer *printed) {
    ToolRun run = {.output = *printed, .errors.budget = &task->budget};
    size_t earlier = task->diagnostics.count;
    Status status = run_once(build, task, flag, TEXT(""), &run);
    if (status == STATUS_CRASHED) diagnostics_truncate(&task->diagnostics, earlier);
    buffer_free(&run.errors);
    *printed = run.output;
    if (run.exit_status != 0) printed->length = 0;
    return status == STATUS_CRASHED ? STATUS_OK : status;
}

static Status describe(ToolBuild *build, Task *task) {
    Tool *tool = &build->tool;
    Buffer *printed = &build->help;
    buffer_rewind(printed, 0);
    TRY(inquire(build, task, TEXT("--version\0"), printed));
    tool_read_version(tool, buffer_text(printed));
    printed->length = 0;
    TRY(inquire(build, task, TEXT("--help-hidden\0"), printed));
    /* A plain tool optimizes its empty input and exits. */
    ResidentTool *resident;
    Status status = start_resident(build, task, TEXT(""), &resident);
    tool->is_resident = status == STATUS_OK && !resident->process.has_ended;
    (tool->is_resident && tool_files_are_unchanged(&build->files) ? put_back : end_resident)(resident);
    TRY(status);
    memory_free(tool->options);
    return tool_read_options(tool, printed) ? STATUS_OK : task_fail_memory(task);
}

/* The first request to need it pays. If that one gives up, the next tries. */
Status tool_describe(Tool *tool, Task *task) {
    ToolBuild *build = build_of(tool);
    while (!build->is_described && atomic_exchange(&build->is_being_described, true)) {
        TRY(task_check(task));
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    if (build->is_described) return STATUS_OK;
    Status status = describe(build, task);
    build->is_described = status == STATUS_OK;
    build->is_being_described = false;
    return status;
}
