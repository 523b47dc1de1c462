/* sinter-opt: mlir-opt's command line on libsinter. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/sinter-opt/command_line.h"
#include "clients/sinter-opt/prefault.h"
#include "clients/sinter-opt/remote.h"
#include "clients/sinter-opt/upstream.h"
#include "core/driver/batches.h"
#include "core/driver/transcript.h"
#include "core/support/threads.h"

/* As `sinter` gives when the daemon is of another version. */
enum { EXIT_OTHER_VERSION = 4 };

static Status fail_file(Task *task, const char *verb, const char *name) {
    return task_fail(task, STATUS_IO, NO_PLACE, "cannot %s '%s': %s", verb, name, strerror(errno));
}

/* A large file is mapped, which spares copying it to fresh pages. Anything else is read. */
typedef struct InputText {
    Mapping mapping;
    Buffer content;
} InputText;

static Text input_text(const InputText *input) {
    return input->mapping.address ? (Text){input->mapping.address, input->mapping.length}
                                  : buffer_text(&input->content);
}

static Status read_all(Task *task, int descriptor, const char *name, Buffer *content) {
    while (buffer_reserve(content, 64 * KIBIBYTE)) {
        ssize_t count = read(descriptor, content->data + content->length, content->capacity - content->length - 1);
        if (count <= 0) return count == 0 ? STATUS_OK : fail_file(task, "read", name);
        content->length += (size_t)count;
    }
    return task_fail_memory(task);
}

/* Reading a mapped page raises SIGBUS if the file no longer has it. Nothing has been written by then. */
static void report_lost_input(UNUSED int number) {
    static const char message[] =
        "sinter-opt: error: the input file shrank, or its disk failed, while it was being read\n";
    UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

static bool map_file(int descriptor, Mapping *mapping) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size < (off_t)MEBIBYTE) return false;
    signal(SIGBUS, report_lost_input);
    void *address = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (address != MAP_FAILED) *mapping = (Mapping){address, (size_t)facts.st_size};
    return address != MAP_FAILED;
}

static Status read_input(Task *task, const char *path, InputText *input) {
    if (!path) return read_all(task, STDIN_FILENO, "<stdin>", &input->content);
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return fail_file(task, "open input file", path);
    Status status =
        map_file(descriptor, &input->mapping) ? STATUS_OK : read_all(task, descriptor, path, &input->content);
    close(descriptor);
    return status;
}

static Status write_output(Task *task, const char *path, Text text) {
    FILE *file = path ? fopen(path, "w") : stdout;
    if (!file) return fail_file(task, "open output file", path);
    bool is_written = fwrite(text.data, 1, text.length, file) == text.length;
    is_written &= (path ? fclose(file) : fflush(file)) == 0;
    return is_written ? STATUS_OK : fail_file(task, "write", path ? path : "<stdout>");
}

static void print_diagnostics(Task *task, Diagnostics *diagnostics, const char *prefix) {
    Buffer rendered = {.budget = &task->budget};
    transcript_render_diagnostics(diagnostics, prefix, &rendered);
    fwrite(buffer_text(&rendered).data, 1, rendered.length, stderr);
    buffer_free(&rendered);
    diagnostics_clear(diagnostics);
}

/* As with mlir-opt, a failed run still prints the modules that succeeded, but writes no output file. */
static Status optimize_input(Task *task, const CommandLine *command, Text input) {
    Source source = {text_from(command->input ? command->input : "<stdin>"), input};
    OptimizeResult result;
    Prefaulter prefaulter = {0};
    prefaulter_start(&prefaulter, &task->budget, input.length, batches_suit_source(&command->options, input));
    OptimizeOptions options = command->options;
    options.can_hand_over = !text_is(options.engine, "sinter") && upstream_is_installed();
    Status status = optimize(task, source, &options, NULL, &result);
    fwrite(buffer_text(&result.log).data, 1, result.log.length, stderr);
    Diagnostics reported = task->diagnostics;
    task->diagnostics = (Diagnostics){0};
    Status written = status == STATUS_OK || !command->output
                         ? write_output(task, command->output, buffer_text(&result.output))
                         : STATUS_OK;
    print_diagnostics(task, &reported, "");
    optimize_result_free(&result);
    prefaulter_stop(&prefaulter, &task->budget);
    return status == STATUS_OK ? written : status;
}

static Status check_version(Task *task) {
    const char *wanted = getenv("SINTER_VERSION");
    if (!wanted || !*wanted || strcmp(wanted, SINTER_VERSION) == 0) return STATUS_OK;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE,
                     "this is version " SINTER_VERSION ", but SINTER_VERSION asks for %s", wanted);
}

int main(int count, char **arguments) {
    ThreadPool thread_pool = {0};
    Task task = {.budget = {.threads = threads_core_count(), .thread_pool = &thread_pool}};
    CommandLine command;
    int exit_status = EXIT_SUCCESS;
    InputText input = {.content.budget = &task.budget};
    Status status = command_line_parse(&task, count, arguments, &command);
    if (status == STATUS_OK && command.action != ACTION_OPTIMIZE) {
        command_line_describe(command.action);
    } else if (status == STATUS_OK && remote_is_wanted(&command)) {
        status = remote_hand_over(&task, &command);
    } else if (status == STATUS_OK && (status = check_version(&task)) != STATUS_OK) {
        exit_status = EXIT_OTHER_VERSION;
    } else if (status == STATUS_OK) {
        status = read_input(&task, command.input, &input);
        if (status == STATUS_OK)
            status = text_is(command.options.engine, "mlir-opt") ? STATUS_ABANDONED
                                                                 : optimize_input(&task, &command, input_text(&input));
        if (status == STATUS_ABANDONED) status = upstream_run(&task, &command, input_text(&input), &exit_status);
    }
    print_diagnostics(&task, &task.diagnostics, "sinter-opt: ");
    thread_pool_stop(&thread_pool);
    pages_unmap(input.mapping);
    buffer_free(&input.content);
    buffer_free(&command.passes);
    buffer_free(&command.flags);
    if (status == STATUS_OK || exit_status != EXIT_SUCCESS) return exit_status;
    return status == STATUS_UNSUPPORTED ? EXIT_UNSUPPORTED : EXIT_FAILURE;
}
