#include "clients/sinter/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "clients/sinter/help.h"
#include "clients/sinter/replies.h"
#include "core/driver/store.h"
#include "core/numbers/decimal.h"

const SettingFlag setting_flags[SETTING_COUNT] = {
    [SETTING_OUTPUT] = {"output", "FILE",
                        "Write there, only a whole result, and by default in its suffix's format; also -o"},
    [SETTING_OUTPUT_DIR] = {"output_dir", "DIR", "Send many files, write their outputs there, and print counts",
                            .command = "optimize"},
    [SETTING_CONNECTIONS] = {"connections", "COUNT", "With that, how many to send at once; by default 4",
                             .command = "optimize"},
    [SETTING_LONG] = {"long", NULL, "Also print each name, date and origin, and then the totals",
                      .command = "tensors list"},
    [SETTING_JSON] = {"json", NULL, "Print values and descriptions as the daemon's JSON"},
    [SETTING_DETACH] = {"detach", NULL, "Start the work as a job, print its id, and do not wait"},
    [SETTING_CACHE] = {"cache", "MODE", "no-cache recomputes; no-store also keeps nothing"},
    [SETTING_URL] = {"url", "URL", "The daemon; by default " DEFAULT_URL, "SINTER_URL"},
    [SETTING_TOKEN_FILE] = {"token_file", "FILE", "Send its first token, in place of SINTER_TOKEN"},
    [SETTING_CA_FILE] = {"ca_file", "FILE", "Certificates to trust for https", "SINTER_CA_FILE"},
    [SETTING_VERSION] = {"require_version", "VERSION", "Fail if the daemon is any other", "SINTER_VERSION"},
    [SETTING_RETRY_FOR] = {"retry_for", "SECONDS", "How long to retry a busy daemon; by default 300",
                           "SINTER_RETRY_FOR"},
    [SETTING_NO_PROGRESS] = {"no_progress", NULL, "Show no progress, even on a terminal"},
};

/* ---- Fields ---- */

ClientField *invocation_field(Invocation *invocation, const char *name) {
    for (size_t index = 0; index < invocation->request.field_count; index++)
        if (strcmp(invocation->fields[index].name, name) == 0) return &invocation->fields[index];
    return NULL;
}

static Outcome add_field(Invocation *invocation, const char *name, const Parameter *row, const char *value) {
    size_t index = invocation->request.field_count;
    if (!row->is_repeatable && invocation_field(invocation, name))
        return fail(OUTCOME_MISUSED, "--%s is given twice", dashed(name).text);
    if (index == MAX_REQUEST_FIELDS)
        return fail(OUTCOME_MISUSED, "there are more than %d parameters", MAX_REQUEST_FIELDS);
    snprintf(invocation->fields[index].name, sizeof invocation->fields->name, "%s", name);
    invocation->fields[index].value = value;
    invocation->fields[index].position = index;
    invocation->kinds[index] = row->kind;
    invocation->request.field_count++;
    return OUTCOME_DONE;
}

Outcome invocation_default(Invocation *invocation, const char *name, const char *value) {
    return invocation_field(invocation, name) ? OUTCOME_DONE
                                              : add_field(invocation, name, &(Parameter){name, PARAMETER_TEXT}, value);
}

static bool is_scalar(const char *word) {
    Text rest = text_from(word);
    return (decimal_take_double(&rest, &(double){0}) && rest.length == 0) || strcasecmp(word, "true") == 0 ||
           strcasecmp(word, "false") == 0;
}

/* As 2j or 1+2j. */
static bool is_complex_number(const char *word) {
    size_t length = strspn(word, "0123456789.eE+-");
    return length > 0 && strchr("0123456789.+-", word[0]) && strcmp(word + length, "j") == 0;
}

static bool names_a_file(ParameterKind kind, const char *word) {
    struct stat facts;
    bool may_be_stored = tensor_id_is_valid(text_from(word)) || tensor_name_is_valid(text_from(word));
    if (kind < PARAMETER_SOURCE || (kind >= PARAMETER_ARGUMENT && (is_scalar(word) || is_complex_number(word))))
        return false;
    return kind < PARAMETER_OPERAND || !may_be_stored || (stat(word, &facts) == 0 && !S_ISDIR(facts.st_mode));
}

static int compare_names(const void *left, const void *right) {
    const ClientField *first = left, *second = right;
    int order = strcmp(first->name, second->name);
    return order ? order : (first->position > second->position) - (first->position < second->position);
}

static Outcome open_files(Invocation *invocation) {
    const InputFile *standard_input = NULL;
    for (size_t index = 0; index < invocation->request.field_count; index++) {
        ClientField *field = &invocation->fields[index];
        bool is_file = names_a_file(invocation->kinds[index], field->value);
        field->is_no_file =
            !is_file && invocation->kinds[index] >= PARAMETER_OPERAND && tensor_name_is_valid(text_from(field->value));
        if (!is_file) continue;
        bool is_standard = strcmp(field->value, "-") == 0;
        if (is_standard && standard_input)
            field->file = *standard_input;
        else
            REQUIRE(input_file_open(field->value, &field->file));
        if (is_standard) standard_input = &field->file;
        field->value = NULL;
    }
    /* A proxy routes by the start of the body, which should be `a` wherever --mask stood. */
    qsort(invocation->fields, invocation->request.field_count, sizeof(ClientField), compare_names);
    return OUTCOME_DONE;
}

/* ---- Flags ---- */

typedef struct WordReader {
    Invocation *invocation;
    char **next, **end;
    size_t operand_count;
} WordReader;

static bool takes_setting(const Command *command, Setting setting) {
    return !setting_flags[setting].command || strcmp(setting_flags[setting].command, command->name) == 0;
}

static Outcome fail_unknown_flag(const Command *command, const char *name, ParameterMatch *match) {
    for (Setting setting = 0; setting < SETTING_COUNT && match->prefix.length == 0; setting++)
        if (takes_setting(command, setting)) suggestion_offer(&match->suggestion, setting_flags[setting].name);
    if (!match->suggestion.nearest)
        return fail(OUTCOME_MISUSED, "unknown flag --%s; try 'sinter %s --help'", dashed(name).text, command->name);
    return fail(OUTCOME_MISUSED, "unknown flag --%s; did you mean --%.*s%s?", dashed(name).text,
                TEXT_ARGUMENTS(match->prefix), dashed(match->suggestion.nearest).text);
}

/* A flag that is no switch also takes its value from the next word. */
static Outcome find_value(WordReader *reader, const char *name, bool is_switch, const char **value) {
    if (!*value && !is_switch && reader->next == reader->end)
        return fail(OUTCOME_MISUSED, "--%s needs a value", dashed(name).text);
    if (!*value) *value = is_switch ? "true" : *reader->next++;
    return OUTCOME_DONE;
}

/* A named operand is no flag, or every misspelt flag would be one. It has read options, as in --G.header=true. */
static bool find_parameter(const Command *command, const char *name, ParameterMatch *match) {
    if (!parameter_find(command->parameters, text_from(name), match)) return false;
    if (!command->takes_named_operands || !parameter_is_input(&match->row)) return true;
    for (const Parameter *row = command->parameters; row->name; row++)
        if (!parameter_is_input(row)) suggestion_offer(&match->suggestion, row->name);
    return false;
}

static Outcome read_flag(WordReader *reader, const char *argument) {
    Invocation *invocation = reader->invocation;
    const char *equals = strchr(argument, '='), *value = equals ? equals + 1 : NULL;
    char name[sizeof invocation->fields->name];
    argument += argument[1] == '-' ? 2 : 1;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    for (char *dash; (dash = strchr(name, '-'));) *dash = '_';
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const SettingFlag *flag = &setting_flags[setting];
        if (strcmp(strcmp(name, "o") == 0 ? "output" : name, flag->name) != 0 ||
            !takes_setting(invocation->command, setting))
            continue;
        if (value && !flag->placeholder) return fail(OUTCOME_MISUSED, "--%s takes no value", dashed(name).text);
        invocation->settings[setting] = value;
        return find_value(reader, flag->name, !flag->placeholder, &invocation->settings[setting]);
    }
    ParameterMatch match;
    if (!find_parameter(invocation->command, name, &match)) return fail_unknown_flag(invocation->command, name, &match);
    REQUIRE(find_value(reader, name, parameter_is_switch(&match.row), &value));
    /* An expression is given as it is, and not as a file. */
    if (strcmp(name, "expression") == 0) match.row.kind = PARAMETER_TEXT;
    return add_field(invocation, name, &match.row, value);
}

/* ---- Operands ---- */

static bool takes_id(const Command *command) { return strchr(command->path, '%') != NULL; }

static Outcome read_named_operand(Invocation *invocation, const char *word) {
    const char *equals = strchr(word, '=');
    ParameterMatch match;
    if (!equals) return fail(OUTCOME_MISUSED, "'%s' is not NAME=VALUE; is the expression in quotes?", word);
    char name[MAX_FIELD_NAME];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    if (!parameter_find(invocation->command->parameters, text_from(name), &match) || match.row.kind != PARAMETER_NAMED)
        return fail(OUTCOME_MISUSED, "an operand cannot be called '%s'", name);
    if (invocation_field(invocation, name)) return fail(OUTCOME_MISUSED, "'%s' is given twice", name);
    return add_field(invocation, name, &match.row, equals + 1);
}

static Outcome read_operand(WordReader *reader, const char *word) {
    Invocation *invocation = reader->invocation;
    const Command *command = invocation->command;
    size_t position = reader->operand_count++;
    if (takes_id(command) && position == 0) {
        invocation->id = word;
        return is_id(word) ? OUTCOME_DONE : fail(OUTCOME_MISUSED, "'%s' is not an id or a name", word);
    }
    /* An expression is given as it is, and not as a file. */
    if (command->takes_named_operands)
        return position == 0 ? invocation_default(invocation, command->parameters->name, word)
                             : read_named_operand(invocation, word);
    position -= takes_id(command);
    for (size_t index = 0; index < command->operand_count; index++, position--) {
        const Parameter *operand = &command->parameters[index];
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%s%zu", operand->name, position);
        if (operand->kind == PARAMETER_ARGUMENT) return add_field(invocation, numbered, operand, word);
        if (position == 0) return add_field(invocation, operand->name, operand, word);
    }
    return fail(OUTCOME_MISUSED, "'%s' is one operand too many for: sinter %s %s%s", word, command->name,
                command->usage, takes_setting(command, SETTING_OUTPUT_DIR) ? "; several need --output-dir" : "");
}

/* As '-A @ B'. */
static bool is_negated_expression(const Invocation *invocation, const char *word) {
    return invocation->command->takes_named_operands && invocation->path_count == 0 && word[1] != '-' &&
           strcmp(word, "-o") != 0 && !text_starts_with(text_from(word), "-o=");
}

static Outcome read_rest(WordReader *reader) {
    Invocation *invocation = reader->invocation;
    const Command *command = invocation->command;
    invocation->paths = calloc((size_t)(reader->end - reader->next) + 1, sizeof *invocation->paths);
    if (!invocation->paths) return fail_memory();
    for (bool flags_ended = false; reader->next < reader->end;) {
        const char *word = *reader->next++;
        if (!flags_ended && strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && word[0] == '-' && word[1] && !is_scalar(word) &&
                 !is_negated_expression(invocation, word))
            REQUIRE(read_flag(reader, word));
        else
            invocation->paths[invocation->path_count++] = word;
    }
    if (invocation->settings[SETTING_OUTPUT_DIR])
        return invocation->path_count ? OUTCOME_DONE : fail(OUTCOME_MISUSED, "--output-dir needs files to send");
    for (size_t index = 0; index < invocation->path_count; index++)
        REQUIRE(read_operand(reader, invocation->paths[index]));
    if (reader->operand_count > 0 || !(takes_id(command) || command->operand_count)) return OUTCOME_DONE;
    /* An operand that the usage puts in brackets is standard input by default. */
    if (command->usage[0] == '[')
        return invocation_field(invocation, "expression") ? OUTCOME_DONE : read_operand(reader, "-");
    return fail(OUTCOME_MISUSED, "an operand is missing from: sinter %s %s", command->name, command->usage);
}

/* ---- Commands ---- */

static bool asks_for_help(const WordReader *reader) {
    for (char **word = reader->next; word < reader->end && strcmp(*word, "--") != 0; word++)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) return true;
    return false;
}

/* Takes the one or two words that name it. */
static const Command *find_command(WordReader *reader, Suggestion *suggestion) {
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
    WordReader reader = {invocation, arguments + 1, arguments + count};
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
    invocation->request = (ClientRequest){command->method, .fields = invocation->fields};
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = setting_flags[setting].variable ? getenv(setting_flags[setting].variable) : NULL;
        invocation->settings[setting] = value && *value ? value : NULL;
    }
    REQUIRE(read_rest(&reader));
    snprintf(invocation->request.path, sizeof invocation->request.path, command->path, invocation->id);
    return open_files(invocation);
}
