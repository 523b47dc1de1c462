#include "api/decode.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <stdlib.h>

static Status append_in_pieces(Request *request, Text text) {
    while (text.length > 0) {
        size_t count = MINIMUM(text.length, MAX_PARAMETER_LENGTH);
        TRY(request_append(request, (Text){text.data, count}));
        /* A body that was small enough to be decoded on the event loop never needs this. */
        if (request_needs_flush(request)) TRY(request_flush(request));
        text = text_drop(text, count);
    }
    return STATUS_OK;
}

static bool are_hexadecimal(const char *at, const char *end, int count) {
    while (count > 0 && at < end && isxdigit((unsigned char)*at)) at++, count--;
    return count == 0;
}

/* ---- JSON ----
 * cJSON reads the names and the plain values, one at a time. Given the whole object it would round numbers, and build
 * a node for each number of a matrix; here both keep their text. */

typedef struct Envelope {
    Request *request;
    const char *begin, *at, *end;
} Envelope;

static Status fail_at(Envelope *envelope, const char *problem) {
    Place place = {.file = TEXT("body"), .line = 1, .column = 1};
    for (const char *at = envelope->begin; at < envelope->at; at++) {
        place.line += *at == '\n';
        place.column = *at == '\n' ? 1 : place.column + 1;
    }
    return task_fail(&envelope->request->task, STATUS_MALFORMED, place,
                     "the body is not a JSON object of parameters: %s", problem);
}

static int peek(Envelope *envelope) {
    while (envelope->at < envelope->end && *envelope->at && strchr(" \t\r\n", *envelope->at)) envelope->at++;
    return envelope->at < envelope->end ? (unsigned char)*envelope->at : -1;
}

static bool consume(Envelope *envelope, char character) {
    bool found = peek(envelope) == character;
    envelope->at += found;
    return found;
}

/* Steps over the string that starts here. It refuses what cJSON would take for the string's end. */
static Status skip_string(Envelope *envelope) {
    for (envelope->at++; envelope->at < envelope->end; envelope->at++) {
        const char *at = envelope->at;
        if (*at == '"') return envelope->at++, STATUS_OK;
        if (*at == '\0') return fail_at(envelope, "a string has a NUL");
        if (*at != '\\' || at + 1 == envelope->end) continue;
        if (at[1] == 'u' && (!are_hexadecimal(at + 2, envelope->end, 4) || memcmp(at + 2, "0000", 4) == 0))
            return fail_at(envelope, "\\u needs four hexadecimal digits, not all zero");
        envelope->at++;
    }
    return fail_at(envelope, "a string does not end");
}

/* Its content is for the matrix reader to judge. */
static Status skip_object(Envelope *envelope) {
    for (size_t depth = 0; envelope->at < envelope->end;) {
        char character = *envelope->at;
        if (character == '"') {
            TRY(skip_string(envelope));
            continue;
        }
        envelope->at++;
        depth += character == '{';
        if (character == '}' && --depth == 0) return STATUS_OK;
    }
    return fail_at(envelope, "an object does not end");
}

typedef Status TextUser(Request *request, Text text);

/* A string, a number, true or false. */
static Status read_plain_value(Envelope *envelope, TextUser *use) {
    int first = peek(envelope);
    const char *start = envelope->at, *limit = envelope->end, *stop = start;
    if (first == '"') {
        TRY(skip_string(envelope));
        limit = envelope->at;
    } else if (first <= 0 || !strchr("-0123456789tf", first)) {
        return fail_at(envelope, "expected a string, a number, true or false");
    }
    Task *task = &envelope->request->task;
    size_t copy = first == '"' ? (size_t)(limit - start) : 0;
    if (!budget_charge(&task->budget, copy)) return task_fail_memory(task);
    cJSON *value = cJSON_ParseWithLengthOpts(start, (size_t)(limit - start), &stop, false);
    envelope->at = value ? stop : start;
    Status status =
        !value ? fail_at(envelope, "this value is malformed")
               : use(envelope->request, first == '"' ? text_from(value->valuestring) : text_between(start, stop));
    cJSON_Delete(value);
    budget_refund(&task->budget, copy);
    return status;
}

static Status read_list(Envelope *envelope) {
    if (consume(envelope, ']')) return STATUS_OK;
    for (;;) {
        TRY(read_plain_value(envelope, append_in_pieces));
        if (consume(envelope, ']')) return STATUS_OK;
        if (!consume(envelope, ',')) return fail_at(envelope, "expected ',' or ']'");
        TRY(request_append(envelope->request, TEXT(",")));
    }
}

static Status open_field(Request *request, Text name) { return request_open_part(request, name, NULL); }

static Status read_member(Envelope *envelope) {
    if (peek(envelope) != '"') return fail_at(envelope, "expected a name in double quotes");
    const char *name = envelope->at;
    TRY(skip_string(envelope));
    if (!consume(envelope, ':')) return fail_at(envelope, "expected ':'");
    int first = peek(envelope);
    const char *value = envelope->at;
    if (text_starts_with(text_between(value, envelope->end), "null")) return envelope->at += 4, STATUS_OK;
    envelope->at = name;
    TRY(read_plain_value(envelope, open_field));
    envelope->at = value;
    if (consume(envelope, '[')) return read_list(envelope);
    if (first != '{') return read_plain_value(envelope, append_in_pieces);
    if (envelope->request->open_part->parameter.kind < PARAMETER_FILE)
        return fail_at(envelope, "only a matrix may be an object");
    TRY(skip_object(envelope));
    return append_in_pieces(envelope->request, text_between(value, envelope->at));
}

Status decode_json(Request *request, Text body) {
    if (text_starts_with(body, "\xEF\xBB\xBF")) body = text_drop(body, 3);
    Envelope envelope = {request, body.data, body.data, body.data + body.length};
    if (!consume(&envelope, '{')) return fail_at(&envelope, "expected '{'");
    if (peek(&envelope) != '}') {
        do TRY(read_member(&envelope));
        while (consume(&envelope, ','));
    }
    if (!consume(&envelope, '}')) return fail_at(&envelope, "expected ',' or '}'");
    return peek(&envelope) < 0 ? STATUS_OK : fail_at(&envelope, "there is more after its end");
}

/* ---- Forms ---- */

static Status use_unescaped(Request *request, Text text, TextUser *use) {
    Buffer plain = {.budget = &request->task.budget};
    if (!buffer_reserve(&plain, text.length)) return task_fail_memory(&request->task);
    for (const char *at = text.data, *end = at + text.length; at < end; at++) {
        char character = *at == '+' ? ' ' : *at;
        if (character == '%' && are_hexadecimal(at + 1, end, 2)) {
            character = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        plain.data[plain.length++] = character;
    }
    Status status = use(request, buffer_text(&plain));
    buffer_free(&plain);
    return status;
}

Status decode_form(Request *request, Text body) {
    while (body.length > 0) {
        Text value = text_split(&body, '&');
        if (value.length == 0) continue;
        TRY(use_unescaped(request, text_split(&value, '='), open_field));
        TRY(use_unescaped(request, value, append_in_pieces));
    }
    return STATUS_OK;
}
