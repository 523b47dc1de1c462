#include "clients/sinter-opt/upstream.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/sinter-opt/sibling.h"

#define UPSTREAM_PROGRAM "sinter-mlir"
/* As a shell reports them. */
enum { EXIT_NOT_STARTED = 126, EXIT_BY_SIGNAL = 128 };

bool upstream_is_installed(void) { return access(sibling_path(UPSTREAM_PROGRAM, (char[PATH_MAX]){0}), X_OK) == 0; }

/* A pipe has been read to its end by now. */
static bool can_be_read_again(const char *path) {
    struct stat facts;
    return path && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && !text_starts_with(text_from(path), "/dev/");
}

static Status spell_out(Task *task, const CommandLine *command, Buffer *words) {
    buffer_append_text(words, TEXT(UPSTREAM_PROGRAM "\0"));
    TRY(tool_arguments(task, &command->options, words));
    if (!engine_names_toolchain(command->options.engine)) buffer_append_text(words, TEXT(TOOL_GUARD_FLAG "\0"));
    if (budget_threads(&task->budget) == 1) buffer_append_text(words, TEXT("--mlir-disable-threading\0"));
    if (command->output) buffer_format(words, "-o=%s%c", command->output, '\0');
    buffer_format(words, "--%c%s%c", '\0', can_be_read_again(command->input) ? command->input : "-", '\0');
    return STATUS_OK;
}

/* Its standard streams are files, so that its errors can be read, and all comes in the order that a daemon gives. */
static bool run_on_files(char **arguments, FILE *const streams[3], int *exit_status) {
    char path[PATH_MAX];
    sibling_path(UPSTREAM_PROGRAM, path);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int index = 0; index < 3; index++) dup2(fileno(streams[index]), index);
        execv(path, arguments);
        _exit(EXIT_NOT_STARTED);
    }
    int end;
    if (child < 0 || waitpid(child, &end, 0) < 0) return false;
    *exit_status = WIFEXITED(end) ? WEXITSTATUS(end) : EXIT_BY_SIGNAL + WTERMSIG(end);
    return true;
}

/* `kept` may be NULL. */
static bool copy_stream(FILE *from, FILE *to, Buffer *kept) {
    char block[64 * KIBIBYTE];
    rewind(from);
    for (size_t count; (count = fread(block, 1, sizeof block, from)) > 0;) {
        if (kept) buffer_append(kept, block, count);
        if (fwrite(block, 1, count, to) != count) return false;
    }
    return fflush(to) == 0;
}

static Status run(Task *task, char **arguments, FILE *const streams[3], Text input, int *exit_status) {
    FILE *given = streams[STDIN_FILENO];
    if (!given || !streams[STDOUT_FILENO] || !streams[STDERR_FILENO] ||
        fwrite(input.data, 1, input.length, given) != input.length || fseek(given, 0, SEEK_SET) != 0 ||
        !run_on_files(arguments, streams, exit_status))
        return task_fail(task, STATUS_IO, NO_PLACE, "cannot run " UPSTREAM_PROGRAM ": %s", strerror(errno));
    Buffer errors = {.budget = &task->budget};
    copy_stream(streams[STDERR_FILENO], stderr, &errors);
    if (*exit_status == 1 && tool_lacks_dialect(buffer_text(&errors))) {
        diagnostics_add(&task->diagnostics, SEVERITY_NOTE, NO_PLACE, UNKNOWN_DIALECT_ADVICE);
        *exit_status = EXIT_UNSUPPORTED;
    }
    buffer_free(&errors);
    if (copy_stream(streams[STDOUT_FILENO], stdout, NULL)) return STATUS_OK;
    return task_fail(task, STATUS_IO, NO_PLACE, "cannot write '<stdout>': %s", strerror(errno));
}

Status upstream_run(Task *task, const CommandLine *command, Text input, int *exit_status) {
    if (!upstream_is_installed())
        return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE,
                         "the engine 'mlir-opt' is not installed: put " UPSTREAM_PROGRAM
                         " beside sinter-opt, from the package sinter-mlir or from `make run`");
    Buffer words = {.budget = &task->budget};
    Status status = spell_out(task, command, &words);
    char **arguments = sibling_arguments(&words);
    FILE *streams[3];
    for (size_t index = 0; index < COUNT_OF(streams); index++)
        streams[index] = fdopen(memfd_create("stream", MFD_CLOEXEC), "w+");
    if (status == STATUS_OK)
        status = arguments
                     ? run(task, arguments, streams, can_be_read_again(command->input) ? TEXT("") : input, exit_status)
                     : task_fail_memory(task);
    for (size_t index = 0; index < COUNT_OF(streams); index++)
        if (streams[index]) fclose(streams[index]);
    memory_free(arguments);
    buffer_free(&words);
    return status;
}
