#include "clients/sinter-opt/command_line.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/driver/handover.h"

static const struct {
    const char *flag, *summary;
    CommandLineAction action;
} action_flags[] = {
    {"help", "Print this text", ACTION_HELP},
    {"h", NULL, ACTION_HELP},
    {"version", "Print the version", ACTION_VERSION},
    {"list-passes", "List the passes", ACTION_LIST_PASSES},
    {"show-dialects", "List the dialects", ACTION_SHOW_DIALECTS},
};

/* Upstream flags that change neither the output nor the exit status. */
static const char *const harmless_flags[] = {"mlir-print-assume-verified",
                                             "mlir-print-op-on-diagnostic",
                                             "verify-roundtrip",
                                             "verify-region-info",
                                             "color",
                                             "dump-pass-pipeline",
                                             "mlir-print-stacktrace-on-diagnostic",
                                             "mlir-print-ir-after-failure",
                                             "mlir-timing-display",
                                             "mlir-pass-pipeline-local-reproducer"};

typedef struct GivenFlag {
    Text name;
    const char *value; /* after `=`, or NULL */
} GivenFlag;

typedef struct FlagReader {
    Task *task;
    CommandLine *command;
    char **next, **end;
    bool has_foreign_flag; /* one that only a toolchain can have */
    Text unknown;          /* the first that upstream does not have either */
} FlagReader;

/* A flag that needs a value also takes it from the next argument. */
static Status require_value(FlagReader *reader, GivenFlag flag, const char **value) {
    if (!flag.value && reader->next == reader->end)
        return task_fail(reader->task, STATUS_MALFORMED, NO_PLACE, "--%.*s requires a value",
                         TEXT_ARGUMENTS(flag.name));
    *value = flag.value ? flag.value : *reader->next++;
    return STATUS_OK;
}

static Status read_option(FlagReader *reader, const Parameter *option, GivenFlag flag) {
    OptimizeOptions *options = &reader->command->options;
    const char *value = flag.value ? flag.value : "";
    if (!parameter_is_switch(option)) TRY(require_value(reader, flag, &value));
    /* Upstream gives these two switches values of their own. */
    if (*value && text_is(flag.name, "split-input-file")) {
        options->split_marker = text_from(value);
        value = "";
    } else if (text_is(flag.name, "verify-diagnostics") &&
               (strcmp(value, "all") == 0 || strcmp(value, "only-expected") == 0)) {
        options->verify_only_expected = strcmp(value, "all") != 0;
        value = "";
    }
    if (parameter_is_switch(option) && !*value) value = "true";
    return parameter_set(reader->task, option, flag.name, text_from(value), options);
}

static void add_pass(Buffer *passes, const PassDefinition *pass, const char *options) {
    buffer_format(passes, "%s%s", passes->length ? "," : "", pass->name);
    if (options) buffer_format(passes, "{%s}", options);
}

/* A newline parts the flags, and means no more than a space within one. */
static void keep_for_toolchain(Buffer *flags, GivenFlag flag) {
    buffer_format(flags, "%s--%.*s%s", flags->length ? "\n" : "", TEXT_ARGUMENTS(flag.name), flag.value ? "=" : "");
    for (const char *at = flag.value; at && *at; at++) buffer_append_character(flags, (char)(*at == '\n' ? ' ' : *at));
}

static Status fail_unknown(Task *task, GivenFlag flag) {
    Suggestion suggestion = {flag.name};
    for (const Parameter *option = optimize_parameters; option->name; option++)
        if (option->flag) suggestion_offer(&suggestion, option->flag);
    for (const PassDefinition *const *pass = optimizer_passes(); *pass; pass++)
        suggestion_offer(&suggestion, (*pass)->name);
    for (size_t index = 0; index < COUNT_OF(action_flags); index++)
        suggestion_offer(&suggestion, action_flags[index].flag);
    upstream_suggest(&suggestion);
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "unknown flag or pass '--%.*s'; %s '--%s'%s",
                     TEXT_ARGUMENTS(flag.name), suggestion.nearest ? "did you mean" : "try",
                     suggestion.nearest ? suggestion.nearest : "help", suggestion.nearest ? "?" : "");
}

static Status disable_threading(Task *task, GivenFlag flag) {
    bool is_disabled;
    Parameter row = {"mlir-disable-threading", PARAMETER_SWITCH, .has_field = true};
    TRY(parameter_set(task, &row, flag.name, text_from(flag.value && *flag.value ? flag.value : "true"), &is_disabled));
    if (is_disabled) task->budget.threads = 1;
    return STATUS_OK;
}

static Status read_flag(FlagReader *reader, GivenFlag flag) {
    CommandLine *command = reader->command;
    if (text_is(flag.name, "o")) return require_value(reader, flag, &command->output);
    if (text_is(flag.name, "mlir-disable-threading")) return disable_threading(reader->task, flag);
    if (text_is(flag.name, "p")) flag.name = TEXT("pass-pipeline");
    for (const Parameter *option = optimize_parameters; option->name; option++)
        if (option->flag && text_is(flag.name, option->flag)) return read_option(reader, option, flag);
    for (const PassDefinition *const *pass = optimizer_passes(); *pass; pass++) {
        if (!text_is(flag.name, (*pass)->name)) continue;
        add_pass(&command->passes, *pass, flag.value);
        keep_for_toolchain(&command->flags, flag);
        return STATUS_OK;
    }
    for (size_t index = 0; index < COUNT_OF(action_flags); index++) {
        if (!text_is(flag.name, action_flags[index].flag)) continue;
        command->action = action_flags[index].action;
        return STATUS_OK;
    }
    /* It names a file, which a daemon would refuse. */
    if (text_is(flag.name, "mlir-pass-pipeline-crash-reproducer")) return STATUS_OK;
    keep_for_toolchain(&command->flags, flag);
    for (size_t index = 0; index < COUNT_OF(harmless_flags); index++)
        if (text_is(flag.name, harmless_flags[index])) return STATUS_OK;
    reader->has_foreign_flag = true;
    if (!reader->unknown.data && !upstream_has_pass(flag.name) && !upstream_has_flag(flag.name))
        reader->unknown = flag.name;
    return STATUS_OK;
}

static GivenFlag split_flag(const char *argument) {
    const char *name = argument + (argument[1] == '-' ? 2 : 1), *equals = strchr(name, '=');
    return equals ? (GivenFlag){text_between(name, equals), equals + 1} : (GivenFlag){text_from(name), NULL};
}

static const char *unless_dash(const char *path) { return path && strcmp(path, "-") == 0 ? NULL : path; }

Status command_line_parse(Task *task, int count, char **arguments, CommandLine *command) {
    *command = (CommandLine){.passes.budget = &task->budget, .flags.budget = &task->budget};
    const char *engine = getenv("SINTER_ENGINE");
    if (engine && *engine) command->options.engine = text_from(engine);
    FlagReader reader = {task, command, arguments + (count > 0), arguments + count};
    for (bool flags_ended = false; reader.next < reader.end;) {
        const char *argument = *reader.next++;
        if (!flags_ended && strcmp(argument, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && argument[0] == '-' && argument[1])
            TRY(read_flag(&reader, split_flag(argument)));
        else if (command->input)
            return task_fail(task, STATUS_MALFORMED, NO_PLACE, "two inputs, '%s' and '%s'; give one", command->input,
                             argument);
        else
            command->input = argument;
    }
    command->input = unless_dash(command->input);
    command->output = unless_dash(command->output);
    bool is_named = engine_names_toolchain(command->options.engine);
    if (reader.unknown.data && !is_named) return fail_unknown(task, (GivenFlag){reader.unknown});
    /* Only a toolchain knows which of its flags are passes, and the order of passes matters. */
    if (reader.has_foreign_flag || is_named)
        command->options.flags = (Text){command->flags.data, command->flags.length};
    else
        command->options.passes = (Text){command->passes.data, command->passes.length};
    return command->passes.failed || command->flags.failed ? task_fail_memory(task) : STATUS_OK;
}

static void describe_flag(const char *flag, const char *value, const char *summary) {
    printf("  --%s%-*s  %s\n", flag, MAXIMUM(29 - (int)strlen(flag), 0), value, summary);
}

static void describe_option(const Parameter *option) {
    Buffer summary = {.budget = &(Budget){0}};
    parameter_describe(option, &summary);
    describe_flag(option->flag, parameter_is_switch(option) ? "" : "=VALUE", buffer_string(&summary));
    buffer_free(&summary);
}

static void list_passes(void) {
    for (const PassDefinition *const *pass = optimizer_passes(); *pass; pass++) {
        describe_flag((*pass)->name, "", (*pass)->summary);
        for (const PassOption *option = (*pass)->options; option && option->name; option++)
            printf("      %-28s %s (default: %s)\n", option->name, option->summary,
                   option->default_value && *option->default_value ? option->default_value : "none");
    }
}

static void show_dialects(void) {
    const char *separator = "Available Dialects: ";
    for (size_t index = 0; index < optimizer_dialects()->dialect_count; index++) {
        if (!optimizer_dialects()->dialects[index]) continue;
        printf("%s%s", separator, optimizer_dialects()->dialects[index]->name);
        separator = ",";
    }
    puts("");
}

static void print_help(void) {
    puts(
        "Usage: sinter-opt [FLAG...] [INPUT] [-o OUTPUT]\n"
        "Reads MLIR, runs the passes in the order given, and prints the result as mlir-opt does.\n"
        "Upstream's other dialects, passes and flags go to the sinter-mlir beside this program.\n"
        "Exits with 0, with 1 after any error, or with 7 if no engine at hand knows the input.\n"
        "With SINTER_URL set, that daemon does the work; a status from 3 to 6 then means that it\n"
        "could not. SINTER_ENGINE is the default of --engine.\n\n"
        "Examples:\n"
        "  sinter-opt kernel.mlir --canonicalize --cse\n"
        "  sinter-opt kernel.mlir --pass-pipeline='builtin.module(func.func(canonicalize{top-down=false}))'\n\nFlags:");
    for (const Parameter *option = optimize_parameters; option->name; option++)
        if (option->flag) describe_option(option);
    describe_flag("mlir-disable-threading", "", "Use one core");
    for (size_t index = 0; index < COUNT_OF(action_flags); index++)
        if (action_flags[index].summary) describe_flag(action_flags[index].flag, "", action_flags[index].summary);
    puts("\nPasses, with options as in --canonicalize='top-down=false max-iterations=1':");
    list_passes();
}

static void print_version(void) { puts("sinter-opt " SINTER_VERSION " (MLIR 22 syntax)"); }

void command_line_describe(CommandLineAction action) {
    static void (*const printers[])(void) = {[ACTION_HELP] = print_help,
                                             [ACTION_VERSION] = print_version,
                                             [ACTION_LIST_PASSES] = list_passes,
                                             [ACTION_SHOW_DIALECTS] = show_dialects};
    printers[action]();
}
