#include "clients/sinter/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clients/sinter/help.h"
#include "clients/sinter/replies.h"
#include "core/driver/optimize.h"
#include "core/formats/format.h"

enum { TENSOR_ID_LENGTH = 64 };

const Flag setting_flags[SETTING_COUNT] = {
    [SETTING_OUTPUT] = {"output", "FILE", "Write there, and only a whole result; also -o", FLAG_SETTING},
    [SETTING_JSON] = {"json", NULL, "Print values and descriptions as the daemon's JSON", FLAG_SETTING},
    [SETTING_DETACH] = {"detach", NULL, "Start the work as a job, print its id, and do not wait", FLAG_SETTING},
    [SETTING_CACHE] = {"cache", "MODE", "no-cache recomputes; no-store also keeps nothing", FLAG_SETTING},
    [SETTING_URL] = {"url", "URL", "The daemon; by default " DEFAULT_URL, FLAG_SETTING, "SINTER_URL"},
    [SETTING_TOKEN_FILE] = {"token_file", "FILE", "Send its first line as the token, in place of SINTER_TOKEN",
                            FLAG_SETTING},
    [SETTING_CA_FILE] = {"ca_file", "FILE", "Certificates to trust for https", FLAG_SETTING, "SINTER_CA_FILE"},
    [SETTING_VERSION] = {"require_version", "VERSION", "Fail if the daemon is any other", FLAG_SETTING,
                         "SINTER_VERSION"},
    [SETTING_RETRY_FOR] = {"retry_for", "SECONDS", "How long to retry a busy daemon; by default 300", FLAG_SETTING,
                           "SINTER_RETRY_FOR"},
    [SETTING_NO_PROGRESS] = {"no_progress", NULL, "Show no progress, even on a terminal", FLAG_SETTING},
};

bool command_flag(const Command *command, size_t index, Flag *flag) {
    for (const Flag *row = command->flags; row && row->name; row++)
        if (index-- == 0) return *flag = *row, true;
    if (!command->has_optimizer_flags || !optimize_options[index].parameter) return false;
    const OptimizeOption *option = &optimize_options[index];
    bool is_switch = option_is_switch(option);
    *flag = (Flag){option->parameter, is_switch ? NULL : "TEXT", option->summary};
    return true;
}

/* ---- Fields ---- */

Field *invocation_field(Invocation *invocation, const char *name) {
    for (size_t index = 0; index < invocation->request.field_count; index++)
        if (strcmp(invocation->fields[index].name, name) == 0) return &invocation->fields[index];
    return NULL;
}

static Outcome add_field(Invocation *invocation, const char *name, FlagKind kind, const char *value) {
    size_t index = invocation->request.field_count;
    if (invocation_field(invocation, name)) return fail(OUTCOME_MISUSED, "--%s is given twice", dashed(name).text);
    if (index == MAX_REQUEST_FIELDS)
        return fail(OUTCOME_MISUSED, "there are more than %d parameters", MAX_REQUEST_FIELDS);
    snprintf(invocation->fields[index].name, sizeof invocation->fields->name, "%s", name);
    invocation->fields[index].value = value;
    invocation->kinds[index] = kind;
    invocation->request.field_count++;
    return OUTCOME_DONE;
}

Outcome invocation_default(Invocation *invocation, const char *name, const char *value) {
    return invocation_field(invocation, name) ? OUTCOME_DONE : add_field(invocation, name, FLAG_PARAMETER, value);
}

static bool is_scalar(const char *word) {
    char *end;
    strtod(word, &end);
    return (end != word && *end == '\0') || strcmp(word, "true") == 0 || strcmp(word, "false") == 0;
}

static bool names_a_file(FlagKind kind, const char *word) {
    bool is_tensor_id = strlen(word) == TENSOR_ID_LENGTH && strspn(word, "0123456789abcdef") == TENSOR_ID_LENGTH;
    if (kind == FLAG_PARAMETER || (kind == FLAG_ARGUMENT && is_scalar(word))) return false;
    return kind == FLAG_FILE || !is_tensor_id || access(word, F_OK) == 0;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const Field *)left)->name, ((const Field *)right)->name);
}

static Outcome open_files(Invocation *invocation) {
    const InputFile *standard_input = NULL;
    for (size_t index = 0; index < invocation->request.field_count; index++) {
        Field *field = &invocation->fields[index];
        if (!names_a_file(invocation->kinds[index], field->value)) continue;
        bool is_standard = strcmp(field->value, "-") == 0;
        if (is_standard && standard_input)
            field->file = *standard_input;
        else
            REQUIRE(input_file_open(field->value, &field->file));
        if (is_standard) standard_input = &field->file;
        field->value = NULL;
    }
    /* A proxy routes by the start of the body, which should be `a` wherever --mask stood. */
    qsort(invocation->fields, invocation->request.field_count, sizeof(Field), compare_names);
    return OUTCOME_DONE;
}

/* ---- Flags ---- */

typedef struct Reader {
    Invocation *invocation;
    char **next, **end;
    size_t operand_count;
} Reader;

/* The part of "arg0.type" after a prefix that the command knows, or NULL. */
static const char *after_read_prefix(const Command *command, const char *name) {
    const char *dot = strchr(name, '.'), *option = dot ? dot + 1 : name;
    for (const char *const *prefix = command->read_prefixes; prefix && *prefix; prefix++) {
        const char *number = strchr(*prefix, 'N');
        size_t fixed = number ? (size_t)(number - *prefix) : strlen(*prefix);
        if (strncmp(name, *prefix, fixed) != 0) continue;
        if (name + fixed + (number ? strspn(name + fixed, "0123456789") + 1 : 0) == option) return option;
    }
    return NULL;
}

static Outcome fail_unknown_flag(const Command *command, const char *name, int prefix_length, const char *nearest) {
    if (!nearest)
        return fail(OUTCOME_MISUSED, "unknown flag --%s; try 'sinter %s --help'", dashed(name).text, command->name);
    return fail(OUTCOME_MISUSED, "unknown flag --%s; did you mean --%.*s%s?", dashed(name).text, prefix_length, name,
                dashed(nearest).text);
}

static Outcome find_flag(const Command *command, const char *name, Flag *flag) {
    const char *option = after_read_prefix(command, name);
    Suggestion suggestion = {text_from(option ? option : name)};
    for (size_t index = 0; option && read_option_name(index); index++) {
        *flag = (Flag){name, "VALUE"};
        if (strcmp(option, read_option_name(index)) == 0) return OUTCOME_DONE;
        suggestion_offer(&suggestion, read_option_name(index));
    }
    if (option && option != name) return fail_unknown_flag(command, name, (int)(option - name), suggestion.nearest);
    for (size_t index = 0; index < SETTING_COUNT || command_flag(command, index - SETTING_COUNT, flag); index++) {
        if (index < SETTING_COUNT) *flag = setting_flags[index];
        if (strcmp(name, flag->name) == 0) return OUTCOME_DONE;
        suggestion_offer(&suggestion, flag->name);
    }
    return fail_unknown_flag(command, name, 0, suggestion.nearest);
}

static Outcome read_flag(Reader *reader, const char *argument) {
    Invocation *invocation = reader->invocation;
    const char *equals = strchr(argument, '='), *value = equals ? equals + 1 : NULL;
    char name[sizeof invocation->fields->name];
    argument += argument[1] == '-' ? 2 : 1;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    for (char *dash; (dash = strchr(name, '-'));) *dash = '_';
    Flag flag;
    REQUIRE(find_flag(invocation->command, strcmp(name, "o") == 0 ? "output" : name, &flag));
    if (!value && flag.placeholder && reader->next == reader->end)
        return fail(OUTCOME_MISUSED, "--%s needs a value", dashed(flag.name).text);
    if (value && !flag.placeholder && flag.kind == FLAG_SETTING)
        return fail(OUTCOME_MISUSED, "--%s takes no value", dashed(flag.name).text);
    if (!value) value = flag.placeholder ? *reader->next++ : "true";
    if (flag.kind != FLAG_SETTING) return add_field(invocation, flag.name, flag.kind, value);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        if (setting_flags[setting].name == flag.name) invocation->settings[setting] = value;
    return OUTCOME_DONE;
}

/* ---- Operands ---- */

static bool takes_id(const Command *command) { return strchr(command->path, '%') != NULL; }

static Outcome read_operand(Reader *reader, const char *word) {
    Invocation *invocation = reader->invocation;
    const Command *command = invocation->command;
    size_t position = reader->operand_count++;
    if (takes_id(command) && position == 0) {
        invocation->id = word;
        return is_id(word) ? OUTCOME_DONE : fail(OUTCOME_MISUSED, "'%s' is not an id", word);
    }
    for (const Flag *operand = command->operands; operand && operand->name; operand++, position--) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%s%zu", operand->name, position);
        if (operand->kind == FLAG_ARGUMENT) return add_field(invocation, numbered, operand->kind, word);
        if (position == 0) return add_field(invocation, operand->name, operand->kind, word);
    }
    return fail(OUTCOME_MISUSED, "'%s' is one operand too many for: sinter %s %s", word, command->name, command->usage);
}

static Outcome read_rest(Reader *reader) {
    const Command *command = reader->invocation->command;
    for (bool flags_ended = false; reader->next < reader->end;) {
        const char *word = *reader->next++;
        if (!flags_ended && strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && word[0] == '-' && word[1] && !is_scalar(word))
            REQUIRE(read_flag(reader, word));
        else
            REQUIRE(read_operand(reader, word));
    }
    if (reader->operand_count > 0 || !(takes_id(command) || command->operands)) return OUTCOME_DONE;
    /* An operand that the usage puts in brackets is standard input by default. */
    if (command->usage[0] == '[') return read_operand(reader, "-");
    return fail(OUTCOME_MISUSED, "an operand is missing from: sinter %s %s", command->name, command->usage);
}

/* ---- Commands ---- */

static bool asks_for_help(const Reader *reader) {
    for (char **word = reader->next; word < reader->end && strcmp(*word, "--") != 0; word++)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) return true;
    return false;
}

/* Takes the one or two words that name it. */
static const Command *find_command(Reader *reader, Suggestion *suggestion) {
    bool has_second = reader->next + 1 < reader->end && reader->next[1][0] != '-';
    const char *second = has_second ? reader->next[1] : "list";
    for (const Command *command = commands; command->name; command++) {
        Text rest = text_from(command->name), group = text_split(&rest, ' ');
        if (rest.length == 0) suggestion_offer(suggestion, command->name);
        if (!text_is(group, reader->next[0]) || (rest.length > 0 && !text_is(rest, second))) continue;
        reader->next += 1 + (rest.length > 0 && has_second);
        return command;
    }
    return NULL;
}

Outcome invocation_read(int count, char **arguments, Invocation *invocation) {
    Reader reader = {invocation, arguments + 1, arguments + count};
    if (count < 2) return print_overview(stderr), OUTCOME_MISUSED;
    if (strcmp(arguments[1], "--version") == 0) return puts("sinter " SINTER_VERSION), OUTCOME_DONE;
    Suggestion suggestion = {text_from(arguments[1])};
    const Command *command = find_command(&reader, &suggestion);
    bool is_named_in_full = command && (!strchr(command->name, ' ') || reader.next == arguments + 3);
    if (asks_for_help(&reader) || strcmp(arguments[1], "help") == 0)
        return is_named_in_full ? print_command_help(command) : print_overview(stdout), OUTCOME_DONE;
    if (!command && suggestion.nearest)
        return fail(OUTCOME_MISUSED, "unknown command '%s'; did you mean '%s'?", arguments[1], suggestion.nearest);
    if (!command) return print_commands(stderr), fail(OUTCOME_MISUSED, "the first words must be one of these commands");

    invocation->command = command;
    invocation->request = (Request){command->method, .fields = invocation->fields};
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = setting_flags[setting].variable ? getenv(setting_flags[setting].variable) : NULL;
        invocation->settings[setting] = value && *value ? value : NULL;
    }
    REQUIRE(read_rest(&reader));
    snprintf(invocation->request.path, sizeof invocation->request.path, command->path, invocation->id);
    return open_files(invocation);
}
