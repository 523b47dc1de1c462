#include "clients/sinter-opt/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "clients/sinter-opt/sibling.h"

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
        while (row->is_repeatable && value.length > 0) add_flag(words, row->name, text_split(&value, '\n'));
        if (!row->is_repeatable && value.data) add_flag(words, row->name, value);
    }
    /* The daemon has default passes, and sinter-opt has none. */
    if (!command->options.passes.data && !command->options.pipeline.data) add_word(words, "--passes=");
    if (command->output) add_flag(words, "output", text_from(command->output));
    add_word(words, "--");
    add_word(words, command->input ? command->input : "-");
}

Status remote_hand_over(Task *task, const CommandLine *command) {
    Buffer words = {.budget = &task->budget};
    spell_out(command, &words);
    char **arguments = sibling_arguments(&words), path[PATH_MAX];
    if (arguments) execvp(sibling_path("sinter", path), arguments);
    Status status = arguments ? task_fail(task, STATUS_IO, NO_PLACE,
                                          "SINTER_URL is set, which needs the program '%s': %s", path, strerror(errno))
                              : task_fail_memory(task);
    memory_free(arguments);
    buffer_free(&words);
    return status;
}
