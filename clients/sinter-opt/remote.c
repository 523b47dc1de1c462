#include "clients/sinter-opt/remote.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool remote_is_wanted(const CommandLine *command) {
    const char *url = getenv("SINTER_URL");
    /* The daemon would refuse this mistake in other words, and with another exit status. */
    bool has_both = command->options.passes.data && command->options.pipeline.data;
    return url && *url && !has_both;
}

/* Each word ends in a NUL. */
static void add_word(Buffer *words, const char *word) { buffer_append(words, word, strlen(word) + 1); }

static void add_flag(Buffer *words, const char *name, Text value) {
    buffer_format(words, "--%s=%.*s", name, TEXT_ARGUMENTS(value));
    buffer_append_character(words, '\0');
}

static void spell_out(const CommandLine *command, Buffer *words) {
    /* `sinter` signs its errors with the name that it is called by. */
    add_word(words, "sinter-opt");
    add_word(words, "optimize");
    add_word(words, "--no-progress");
    for (const Parameter *row = optimize_parameters; row->name; row++) {
        Text value = parameter_get(row, &command->options);
        if (value.data) add_flag(words, row->name, value);
    }
    /* The daemon has default passes, and sinter-opt has none. */
    if (!command->options.passes.data && !command->options.pipeline.data) add_word(words, "--passes=");
    if (command->output) add_flag(words, "output", text_from(command->output));
    add_word(words, "--");
    add_word(words, command->input ? command->input : "-");
}

static Status execute_sibling(Task *task, char **arguments) {
    char self[PATH_MAX], sibling[PATH_MAX + sizeof "/sinter"] = "sinter";
    if (realpath("/proc/self/exe", self)) snprintf(sibling, sizeof sibling, "%s/sinter", dirname(self));
    execvp(sibling, arguments);
    return task_fail(task, STATUS_IO, NO_PLACE, "SINTER_URL is set, which needs the program '%s': %s", sibling,
                     strerror(errno));
}

Status remote_hand_over(Task *task, const CommandLine *command) {
    Buffer words = {.budget = &task->budget};
    spell_out(command, &words);
    char **arguments = words.failed ? NULL : memory_allocate_zeroed(&task->budget, words.length + 1, sizeof *arguments);
    for (size_t offset = 0, count = 0; arguments && offset < words.length; offset += strlen(words.data + offset) + 1)
        arguments[count++] = words.data + offset;
    Status status = arguments ? execute_sibling(task, arguments) : task_fail_memory(task);
    memory_free(arguments);
    buffer_free(&words);
    return status;
}
