#include "core/driver/toolchain/arguments.h"

#include <ctype.h>

#include "core/driver/optimize.h"
#include "core/driver/parameters.h"

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || (character && strchr("._+-", character));
}

bool tool_name_is_valid(Text name) {
    for (size_t index = 0; index < name.length; index++)
        if (!is_name_character(name.data[index])) return false;
    return name.length > 0 && name.length <= MAX_TOOL_NAME && isalnum((unsigned char)name.data[0]);
}

Text tool_flag_name(Text flag) {
    Text rest = text_drop(flag, text_starts_with(flag, "--") ? 2 : text_starts_with(flag, "-"));
    return text_split(&rest, '=');
}

bool engine_names_toolchain(Text engine) {
    return engine.length > 0 && !text_is(engine, "auto") && !text_is(engine, "sinter");
}

bool optimizer_has_pass(Text name) {
    const PassDefinition *const *pass = optimizer_passes();
    while (*pass && !text_is(name, (*pass)->name)) pass++;
    return *pass;
}

/* ---- Passes ---- */

/* A name, the options in braces after it, and the separator that follows. */
typedef struct PipelineWord {
    Text name, options;
    char end; /* 0 at the end of the text */
} PipelineWord;

/* As upstream does, this counts braces and knows nothing of quotes. */
static PipelineWord take_word(Text *rest) {
    size_t length = 0;
    while (length < rest->length && !strchr(",(){", rest->data[length])) length++;
    PipelineWord word = {text_trim((Text){rest->data, length})};
    *rest = text_drop(*rest, length);
    if (text_starts_with(*rest, "{")) {
        size_t depth = 1;
        for (length = 1; length < rest->length && depth > 0; length++)
            depth += (size_t)(rest->data[length] == '{') - (rest->data[length] == '}');
        if (depth > 0) return *rest = text_drop(*rest, length), word.end = '{', word;
        word.options = (Text){rest->data + 1, length - 2};
        *rest = text_trim(text_drop(*rest, length));
    }
    if (rest->length > 0) word.end = *rest->data;
    *rest = text_drop(*rest, rest->length > 0);
    return word;
}

bool pipeline_text_next_pass(Text *rest, Text *name) {
    while (rest->length > 0) {
        PipelineWord word = take_word(rest);
        *name = word.name;
        if (word.end != '(' && name->length > 0) return true;
    }
    return false;
}

/* The value's data is NULL if it has none. */
static void add_flag(Buffer *flags, Text name, Text value) {
    buffer_format(flags, "--%.*s%s", TEXT_ARGUMENTS(name), value.data ? "=" : "");
    buffer_append_text(flags, value);
    buffer_append_character(flags, '\0');
}

/* As flags, upstream nests each pass where it belongs. Anything but a flat list has to be a pipeline. */
static void add_passes(Buffer *flags, Text passes) {
    size_t start = flags->length;
    for (Text rest = text_trim(passes); rest.length > 0;) {
        PipelineWord word = take_word(&rest);
        if ((word.end && word.end != ',') || !tool_name_is_valid(word.name)) {
            flags->length = start;
            buffer_format(flags, "--pass-pipeline=builtin.module(%.*s)%c", TEXT_ARGUMENTS(passes), '\0');
            return;
        }
        add_flag(flags, word.name, word.options);
    }
}

/* ---- The other options ---- */

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0) names++;
    return *names;
}

static Status add_option(Task *task, const Parameter *row, const OptimizeOptions *options, Buffer *flags) {
    static const char *const only_ours[] = {"run", "validate", "terse", "syntax", NULL};
    /* Upstream has the last four as two flags with values. */
    static const char *const spelled_apart[] = {
        "engine", "split_input_file", "input_split_marker", "verify_diagnostics", "verify_only_expected", NULL};
    Text value = parameter_get(row, options);
    if (!value.data) return STATUS_OK;
    /* It would end a flag early, and make an argument of the rest. */
    if (memchr(value.data, '\0', value.length))
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'%s' has a NUL in it", row->name);
    if (!row->flag || is_one_of(row->name, spelled_apart) || (row->choices && text_is(value, "current")))
        return STATUS_OK;
    if (is_one_of(row->name, only_ours))
        return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE, "only the engine 'sinter' has '%s', and '%.*s' was chosen",
                         row->name, TEXT_ARGUMENTS(options->engine));
    if (value.length > 0) add_flag(flags, text_from(row->flag), row->kind == PARAMETER_SWITCH ? (Text){0} : value);
    return STATUS_OK;
}

Status tool_arguments(Task *task, const OptimizeOptions *options, Buffer *flags) {
    for (const Parameter *row = optimize_parameters; row->name; row++) TRY(add_option(task, row, options, flags));
    if (options->split_input || options->split_marker.length)
        add_flag(flags, TEXT("split-input-file"), options->split_marker.length ? options->split_marker : (Text){0});
    if (options->verify_diagnostics)
        add_flag(flags, TEXT("verify-diagnostics"), options->verify_only_expected ? TEXT("only-expected") : (Text){0});
    add_passes(flags, options->passes);
    for (Text rest = options->flags; rest.length > 0;) {
        Text flag = text_split(&rest, '\n');
        if (flag.length == 0) continue;
        if (*flag.data != '-' || !tool_name_is_valid(tool_flag_name(flag)))
            return task_fail(task, STATUS_MALFORMED, NO_PLACE, "a flag is written --NAME or --NAME=VALUE, not '%.*s'",
                             TEXT_ARGUMENTS(flag));
        buffer_append_text(flags, flag);
        buffer_append_character(flags, '\0');
    }
    return flags->failed ? task_fail_memory(task) : STATUS_OK;
}

bool tool_lacks_dialect(Text errors) {
    const char *start = text_find(errors, ": error: ");
    if (!start) return false;
    Text rest = text_between(start, errors.data + errors.length), message = text_split(&rest, '\n');
    if (text_find(message, "was not produced")) return false; /* an expected-error line that quotes such a message */
    return text_find(message, "' not found for custom op") || text_find(message, "unregistered dialect") ||
           (text_find(message, "error: dialect '") && text_find(message, "' is unknown"));
}
