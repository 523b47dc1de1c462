#include "clients/sinter/replies.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "clients/sinter/progress.h"
#include "core/driver/store.h"

cJSON *reply_parse(const ClientReply *reply) { return cJSON_ParseWithLength(reply->body.data, reply->body.length); }

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *string_in(const cJSON *object, const char *key) {
    const char *string = cJSON_GetStringValue(member(object, key));
    return string ? string : "";
}

double number_in(const cJSON *object, const char *key) { return cJSON_GetNumberValue(member(object, key)); }

bool is_id(const char *word) {
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    return length > 0 && length <= MAX_TENSOR_NAME_LENGTH && word[0] != '.' && word[length] == '\0';
}

Outcome fail_senseless(void) { return fail(OUTCOME_DAEMON_FAULT, "the reply is not one that sinterd would give"); }

/* ---- Notes and errors ---- */

/* The name of the file that was sent as this operand, or NULL. */
static const char *file_sent_as(const ClientRequest *request, Text operand) {
    for (const ClientField *field = request->fields; field < request->fields + request->field_count; field++)
        if (!field->value && text_is(operand, field->name)) return field->file.name;
    return NULL;
}

/* "a:3: words" becomes "A.mtx:3: note: words". */
static void print_note(const ClientRequest *request, Text note) {
    Text words = note, operand = text_split(&words, ':');
    const char *file = file_sent_as(request, operand), *end = text_find(note, ": ");
    if (file && end)
        fprintf(stderr, "%s%.*s: note%.*s\n", file, TEXT_ARGUMENTS(text_between(operand.data + operand.length, end)),
                TEXT_ARGUMENTS(text_between(end, note.data + note.length)));
    else
        fprintf(stderr, "%s: note: %.*s\n", program_invocation_short_name, TEXT_ARGUMENTS(note));
}

static void print_diagnostics(const ClientRequest *request, const cJSON *diagnostics) {
    const cJSON *diagnostic;
    cJSON_ArrayForEach(diagnostic, diagnostics) {
        const char *place = string_in(diagnostic, "file"), *rendered = string_in(diagnostic, "rendered");
        const char *file = file_sent_as(request, text_from(place));
        if (file && text_starts_with(text_from(rendered), place))
            fprintf(stderr, "%s%s", file, rendered + strlen(place));
        else
            fprintf(stderr, "%s%s%s", *place ? "" : program_invocation_short_name, *place ? "" : ": ", rendered);
    }
}

static const struct Failure {
    long status;
    Outcome outcome;
    const char *advice;
} failures[] = {
    {400, OUTCOME_MISUSED},
    {401, OUTCOME_REFUSED, "; the token comes from SINTER_TOKEN or --token-file"},
    {403, OUTCOME_REFUSED},
    {404, OUTCOME_FAILED},
    {409, OUTCOME_FAILED},
    {410, OUTCOME_FAILED},
    {412, OUTCOME_REFUSED, " (SINTER_VERSION or --require-version)"},
    {413, OUTCOME_OVER_LIMIT},
    {422, OUTCOME_FAILED},
    {501, OUTCOME_UNSUPPORTED},
    {502, OUTCOME_UNAVAILABLE},
    {503, OUTCOME_UNAVAILABLE, "; --retry-for says how long to keep trying"},
    {504, OUTCOME_OVER_LIMIT},
    {507, OUTCOME_OVER_LIMIT},
    {0, OUTCOME_DAEMON_FAULT},
};

/* A word that the daemon does not know may be a misspelt file. */
static void report_missing_files(const ClientRequest *request, const char *detail) {
    for (const ClientField *field = request->fields; field < request->fields + request->field_count; field++)
        if (field->is_no_file && strstr(detail, field->value))
            fail(OUTCOME_FAILED, "cannot open input file '%s': %s", field->value, strerror(ENOENT));
}

static Outcome report_problem(const ClientRequest *request, const ClientReply *reply, const cJSON *problem) {
    const struct Failure *failure = failures;
    while (failure->status && failure->status != reply->status) failure++;
    const char *detail = string_in(problem, "detail");
    /* A proxy's 502 means that the daemon is down; the daemon's own, that a toolchain crashed. */
    if (reply->status == 502 && reply->is_from_daemon) failure = &failures[COUNT_OF(failures) - 1];
    /* A proxy may refuse a request, but only the daemon can judge the input. */
    if (!reply->is_from_daemon && (failure->outcome <= OUTCOME_MISUSED || failure->outcome == OUTCOME_UNSUPPORTED))
        return fail_stranger(OUTCOME_DAEMON_FAULT, reply);
    if (!*detail) return fail_stranger(failure->outcome, reply);
    if (reply->status == 404) report_missing_files(request, detail);
    fputs(string_in(problem, "output"), stdout);
    fflush(stdout);
    if (!member(problem, "diagnostics"))
        return fail(failure->outcome, "%s%s", detail, failure->advice ? failure->advice : "");
    print_diagnostics(request, member(problem, "diagnostics"));
    return failure->outcome;
}

Outcome reply_report(const ClientRequest *request, const ClientReply *reply) {
    progress_clear();
    for (Text notes = buffer_text(&reply->notes); notes.length > 0;) print_note(request, text_split(&notes, '\n'));
    cJSON *json = reply_parse(reply);
    print_diagnostics(request, member(json, "remarks"));
    Outcome outcome = reply_is_success(reply) ? OUTCOME_DONE : report_problem(request, reply, json);
    cJSON_Delete(json);
    return outcome;
}

/* ---- Results ---- */

/* cJSON rounds numbers to doubles, so they are copied from the reply's text. Members must be asked for in order. */
typedef struct Description {
    Text unread;
    Buffer *lines;
    bool is_long;
} Description;

/* A quoted name and a colon cannot occur inside a string, whose quotes are escaped. */
static Text next_member(Description *description, const char *key) {
    char opening[32];
    size_t length = (size_t)snprintf(opening, sizeof opening, "\"%s\":", key);
    Text *unread = &description->unread;
    const char *start = memmem(unread->data, unread->length, opening, length), *end;
    if (!start) return TEXT("");
    *unread = text_drop(*unread, (size_t)(start - unread->data) + length);
    cJSON *value = cJSON_ParseWithLengthOpts(unread->data, unread->length, &end, false);
    Text text = value ? text_between(unread->data, end) : TEXT("");
    cJSON_Delete(value);
    *unread = text_drop(*unread, text.length);
    return text;
}

/* Without brackets and quotes, and with `separator` between a list's items. */
static void append_next_member(Description *description, const char *key, char separator) {
    Text text = next_member(description, key);
    for (const char *at = text.data; at < text.data + text.length; at++)
        if (!strchr("[]\"", *at)) buffer_append_character(description->lines, *at == ',' ? separator : *at);
}

/* A file's name may hold a tab, a line break or a terminal's escape. */
static void append_column(Buffer *lines, const char *text) {
    buffer_append_character(lines, '\t');
    for (; *text; text++) buffer_append_character(lines, iscntrl((unsigned char)*text) ? '?' : *text);
}

/* The daemon names a tensor after its id if nobody else does. */
static bool has_chosen_name(const cJSON *tensor) {
    Text name = text_from(string_in(tensor, "name")), prefix = TEXT("tensor-");
    return name.length && !(text_starts_with(name, prefix.data) && name.length >= prefix.length + 12 &&
                            text_starts_with(text_from(string_in(tensor, "id")), name.data + prefix.length));
}

static void describe_tensor(Description *description, const cJSON *tensor) {
    Buffer *lines = description->lines;
    const cJSON *part, *origin = member(tensor, "origin");
    buffer_format(lines, "%s\t", string_in(tensor, "id"));
    cJSON_ArrayForEach(part, tensor) {
        if (part == origin) next_member(description, "origin"); /* which may have a shape too */
        if (part == member(tensor, "shape")) append_next_member(description, "shape", 'x');
    }
    if (member(tensor, "damaged"))
        buffer_append_string(lines, "damaged");
    else
        buffer_format(lines, "\t%.0f\t%s", number_in(tensor, "entries"), string_in(tensor, "type"));
    if (description->is_long || has_chosen_name(tensor)) append_column(lines, string_in(tensor, "name"));
    if (!description->is_long) return;
    append_column(lines, string_in(tensor, "created"));
    append_column(lines, string_in(origin, member(origin, "file") ? "file" : "route"));
}

static void describe_value(Description *description, const cJSON *value) {
    Buffer *lines = description->lines;
    if (member(value, "value")) {
        append_next_member(description, "value", ' ');
    } else if (member(value, "state")) {
        buffer_format(lines, "%s\t%s\t%.0f%%", string_in(value, "id"), string_in(value, "state"),
                      100 * number_in(value, "progress"));
        if (description->is_long) append_column(lines, string_in(value, "created"));
        if (description->is_long) append_column(lines, string_in(value, "route"));
    } else {
        describe_tensor(description, value);
    }
    buffer_append_character(lines, '\n');
}

static void describe_explanation(Description *description, const cJSON *explanation) {
    Buffer *lines = description->lines;
    buffer_format(lines, "// Before fusion\n%s\n// After fusion\n%s\n// Result: %s", string_in(explanation, "before"),
                  string_in(explanation, "after"), string_in(explanation, "type"));
    if (cJSON_GetArraySize(member(explanation, "shape")) > 0) buffer_append_string(lines, ", ");
    append_next_member(description, "shape", 'x');
    buffer_format(lines, "\n// Products: %.0f\n// Estimated entries: %.0f\n// Estimated bytes: %.0f\n",
                  number_in(explanation, "products"), number_in(explanation, "estimated_entries"),
                  number_in(explanation, "estimated_bytes"));
}

static bool describe(Description *description, const cJSON *json) {
    const cJSON *list = member(json, member(json, "results")   ? "results"
                                     : member(json, "tensors") ? "tensors"
                                                               : "jobs"),
                *item;
    if (cJSON_IsNumber(list)) {
        buffer_format(description->lines, "%.0f tensors, %.0f jobs\n", number_in(json, "tensors"),
                      number_in(json, "jobs"));
    } else if (list) {
        buffer_append_string(description->lines, string_in(json, "output"));
        cJSON_ArrayForEach(item, list) describe_value(description, item);
        const cJSON *total = member(json, "total");
        if (description->is_long && total && !member(json, "next"))
            buffer_format(description->lines, "%.0f tensors, %.0f bytes\n", number_in(total, "tensors"),
                          number_in(total, "bytes"));
    } else if (member(json, "after")) {
        describe_explanation(description, json);
    } else if (member(json, "value") || member(json, "id")) {
        describe_value(description, json);
    } else {
        return false;
    }
    return true;
}

Outcome reply_describe(const ClientReply *reply, bool is_long, Buffer *lines) {
    cJSON *json = reply_parse(reply);
    bool is_known = describe(&(Description){buffer_text(&reply->body), lines, is_long}, json);
    cJSON_Delete(json);
    return !is_known ? fail_senseless() : lines->failed ? fail_memory() : OUTCOME_DONE;
}
