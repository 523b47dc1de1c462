#include "core/driver/parameters.h"

#include <inttypes.h>
#include <strings.h>

#include "core/formats/format.h"
#include "core/frontend/language.h"
#include "core/numbers/decimal.h"

/* How much of a wrong name or value an error repeats. */
enum { MAX_QUOTED = 256 };
#define QUOTED(text) (int)MINIMUM((text).length, MAX_QUOTED), (text).data

/* ---- Names ---- */

bool read_option_at(size_t index, Parameter *row) {
    if (!read_option_name(index)) return false;
    *row = (Parameter){read_option_name(index), PARAMETER_READ_OPTION, read_option_help(index)};
    return true;
}

bool parameter_at(const Parameter *table, size_t index, Parameter *row) {
    bool has_file = false;
    for (; table && table->name; table++, index--) {
        if (index == 0) return *row = *table, true;
        has_file |= table->kind == PARAMETER_FILE;
    }
    return has_file && read_option_at(index, row);
}

/* The daemon takes `owner` for whom a request acts as, on every route. */
static bool is_operand_name(Text name) {
    return language_is_name(name) && name.length <= MAX_OPERAND_NAME_LENGTH && !text_is(name, "owner");
}

/* An argument's number has no leading zeros, so that it has one name. */
static bool is_named(const Parameter *row, Text name) {
    if (row->kind == PARAMETER_NAMED) return is_operand_name(name);
    if (strncmp(row->name, "NAME.", 5) == 0) {
        Text operand = text_split(&name, '.');
        return is_operand_name(operand) && text_is(name, row->name + 5);
    }
    if (row->kind != PARAMETER_ARGUMENT) return text_is(name, row->name);
    if (!text_starts_with(name, row->name)) return false;
    Text digits = text_drop(name, strlen(row->name));
    return decimal_parse(digits, MAX_ARGUMENTS - 1, &(uint64_t){0}) && (digits.length == 1 || digits.data[0] != '0');
}

static bool find_read_option(ParameterMatch *match) {
    for (size_t index = 0; read_option_at(index, &match->row); index++) {
        if (text_is(match->suggestion.word, match->row.name)) return true;
        suggestion_offer(&match->suggestion, match->row.name);
    }
    return false;
}

bool parameter_find(const Parameter *table, Text name, ParameterMatch *match) {
    Text option = name, operand = text_split(&option, '.');
    *match = (ParameterMatch){.prefix = {name.data, 0}, .suggestion.word = name};
    for (const Parameter *row = table; row && row->name; row++) {
        if (is_named(row, name)) return match->row = *row, true;
        if (row->kind < PARAMETER_OPERAND || !is_named(row, operand)) continue;
        match->prefix.length = operand.length + 1;
        match->suggestion.word = text_drop(name, match->prefix.length);
        return find_read_option(match);
    }
    for (size_t index = 0; parameter_at(table, index, &match->row); index++) {
        if (match->row.kind >= PARAMETER_ARGUMENT) continue;
        if (text_is(name, match->row.name)) return true;
        suggestion_offer(&match->suggestion, match->row.name);
    }
    return false;
}

Status parameter_fail_unknown(Task *task, const Parameter *table, const char *subject, const ParameterMatch *match) {
    Text prefix = match->prefix, name = {prefix.data, prefix.length + match->suggestion.word.length};
    if (match->suggestion.nearest)
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "unknown parameter '%.*s'; did you mean '%.*s%s'?",
                         QUOTED(name), TEXT_ARGUMENTS(prefix), match->suggestion.nearest);
    Buffer known = {.budget = &(Budget){0}};
    Parameter row;
    for (size_t index = 0; prefix.length ? read_option_at(index, &row) : parameter_at(table, index, &row); index++) {
        buffer_format(&known, "%s%.*s%s", index ? ", " : "", TEXT_ARGUMENTS(prefix), row.name);
        if (row.kind == PARAMETER_ARGUMENT) buffer_format(&known, "0 to %s%d", row.name, MAX_ARGUMENTS - 1);
    }
    task_fail(task, STATUS_MALFORMED, NO_PLACE, "unknown parameter '%.*s'; %s takes %s", QUOTED(name), subject,
              known.length ? buffer_string(&known) : "none");
    buffer_free(&known);
    return STATUS_MALFORMED;
}

/* ---- Values ---- */

static bool spells(Text value, const char *word, const char *digit) {
    return text_is(value, digit) || (value.length == strlen(word) && strncasecmp(value.data, word, value.length) == 0);
}

bool switch_is_on(Text value) { return spells(value, "true", "1"); }

static void list_choices(const Parameter *row, Buffer *output) {
    for (const char *const *choice = row->choices; *choice; choice++)
        buffer_format(output, "%s%s", choice == row->choices ? "" : choice[1] ? ", " : " or ", *choice);
}

void parameter_describe(const Parameter *row, Buffer *output) {
    buffer_format(output, "%s%s", row->summary, row->choices ? ": " : "");
    if (row->choices) list_choices(row, output);
    if (row->initial && *row->initial) buffer_format(output, "; by default %s", row->initial);
}

static Status fail_value(Task *task, const Parameter *row, Text value) {
    Buffer wanted = {.budget = &(Budget){0}};
    if (parameter_is_switch(row))
        buffer_append_string(&wanted, "true or false");
    else if (row->choices)
        list_choices(row, &wanted);
    else
        buffer_format(&wanted, row->most < INT64_MAX ? "a number from %" PRId64 " to %" PRId64 : "a count or %" PRId64,
                      row->least, row->most);
    task_fail(task, STATUS_MALFORMED, NO_PLACE, "'%s' must be %s, not '%.*s'", row->name, buffer_string(&wanted),
              QUOTED(value));
    buffer_free(&wanted);
    return STATUS_MALFORMED;
}

static bool is_stored_as_text(const Parameter *row) { return row->kind <= PARAMETER_INTEGER; }

/* Whether the value is of the row's kind. *byte is what a switch or a choice stores. */
static bool read_value(const Parameter *row, Text value, uint8_t *byte) {
    int64_t number;
    *byte = 0;
    if (row->kind == PARAMETER_INTEGER)
        return decimal_parse_signed(value, &number) && number >= row->least && number <= row->most;
    if (row->kind == PARAMETER_CHOICE) {
        while (row->choices[*byte] && !text_is(value, row->choices[*byte])) ++*byte;
        return row->choices[*byte] != NULL;
    }
    if (!parameter_is_switch(row)) return true;
    *byte = switch_is_on(value) == (row->kind == PARAMETER_SWITCH);
    return switch_is_on(value) || spells(value, "false", "0");
}

Status parameter_set(Task *task, const Parameter *row, Text name, Text value, void *options) {
    if (row->parse) return row->parse(task, value, options);
    if (row->kind == PARAMETER_READ_OPTION)
        return read_option_set(task, &(ReadOptions){0}, (Text){name.data, name.length - strlen(row->name)},
                               text_from(row->name), value);
    uint8_t byte;
    if (!read_value(row, value, &byte)) return fail_value(task, row, value);
    if (row->has_field)
        memcpy((char *)options + row->offset, is_stored_as_text(row) ? (void *)&value : &byte,
               is_stored_as_text(row) ? sizeof value : 1);
    return STATUS_OK;
}

void parameters_start(const Parameter *table, void *options) {
    for (const Parameter *row = table; row && row->name; row++)
        if (row->parse && row->initial) row->parse(&(Task){0}, text_from(row->initial), options);
}

Text parameter_get(const Parameter *row, const void *options) {
    if (!row->has_field) return (Text){0};
    const void *field = (const char *)options + row->offset;
    if (is_stored_as_text(row)) return *(const Text *)field;
    uint8_t byte = *(const uint8_t *)field;
    if (byte == 0) return (Text){0};
    return text_from(row->choices ? row->choices[byte] : row->kind == PARAMETER_SWITCH ? "true" : "false");
}

Text parameter_normalize(const Parameter *row, Text value, const void *options, Buffer *scratch) {
    if (parameter_is_switch(row)) return switch_is_on(value) == (row->kind == PARAMETER_SWITCH) ? TEXT("") : (Text){0};
    if (row->initial && text_is(value, row->initial)) return (Text){0};
    if (!row->normalize) return value;
    scratch->length = 0;
    row->normalize(options, scratch);
    return buffer_text(scratch);
}
