#include "api/decode.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>

#define WINDOW_SIZE (32 * KIBIBYTE)
/* More than any escape takes, or any number that cJSON reads. */
enum { LOOKAHEAD = 128, ESCAPE_LENGTH = 6 };

typedef struct Decoder {
    Request *request;
    Upload *body;
    uint64_t loaded; /* where in the body the window ends */
    Text window;
    Status status; /* of loading; after a failure the body seems to end */
    char name[MAX_FILE_NAME];
    size_t name_length;
    char storage[WINDOW_SIZE];
} Decoder;

static void rewind_to_start(Decoder *decoder, Request *request, Upload *body) {
    decoder->request = request;
    decoder->body = body;
    decoder->loaded = decoder->name_length = 0;
    decoder->window = TEXT("");
    decoder->status = STATUS_OK;
}

static bool has_more(const Decoder *decoder) {
    return decoder->status == STATUS_OK && decoder->loaded < upload_length(decoder->body);
}

static void load(Decoder *decoder) {
    Task *task = &decoder->request->task;
    size_t kept = decoder->window.length;
    size_t count = MINIMUM(WINDOW_SIZE - kept, upload_length(decoder->body) - decoder->loaded);
    memmove(decoder->storage, decoder->window.data, kept);
    decoder->window = (Text){decoder->storage, kept};
    decoder->status = task_check(task);
    if (decoder->status != STATUS_OK) return;
    Status status = upload_read(decoder->body, decoder->loaded, decoder->storage + kept, count);
    if (status != STATUS_OK) {
        decoder->status = fail_on_disk(task, status, "read the spooled upload");
        return;
    }
    decoder->window.length += count;
    decoder->loaded += count;
}

/* Makes the window longer than LOOKAHEAD, unless the body ends first. Gives how much of it has that much after it. */
static size_t fill(Decoder *decoder) {
    if (decoder->body->file < 0 && decoder->loaded == 0) {
        decoder->window = buffer_text(&decoder->body->pending);
        decoder->loaded = decoder->window.length;
    }
    if (decoder->window.length <= LOOKAHEAD && has_more(decoder)) load(decoder);
    size_t ready = decoder->window.length - (has_more(decoder) ? LOOKAHEAD : 0);
    return MINIMUM(ready, WINDOW_SIZE - LOOKAHEAD);
}

static Text take(Decoder *decoder, size_t count) {
    Text taken = {decoder->window.data, count};
    decoder->window = text_drop(decoder->window, count);
    return taken;
}

/* Where the pieces of a text go. */
typedef Status Sink(Decoder *decoder, Text piece);

/* One that is cut short is too long to be known anyway. */
static Status add_to_name(Decoder *decoder, Text piece) {
    size_t count = MINIMUM(piece.length, sizeof decoder->name - decoder->name_length);
    memcpy(decoder->name + decoder->name_length, piece.data, count);
    decoder->name_length += count;
    return STATUS_OK;
}

static Status open_field(Decoder *decoder) {
    return request_open_part(decoder->request, (Text){decoder->name, decoder->name_length}, (Text){0});
}

static Status add_to_field(Decoder *decoder, Text piece) {
    TRY(request_append(decoder->request, piece));
    /* A body that was small enough to be decoded on the event loop never needs this. */
    return request_needs_flush(decoder->request) ? request_flush(decoder->request) : STATUS_OK;
}

/* -1 unless the text starts with that many digits. */
static int read_hexadecimal(Text text, size_t count) {
    int number = 0;
    for (size_t index = 0; index < count; index++) {
        int digit = index < text.length ? (unsigned char)text.data[index] : 0;
        if (!isxdigit(digit)) return -1;
        number = 16 * number + (digit <= '9' ? digit - '0' : tolower(digit) - 'a' + 10);
    }
    return number;
}

/* ---- JSON ----
 * cJSON reads the plain values, and a long string in pieces. Given the whole object it would round numbers, and build a
 * node for each number of a matrix, outside any budget; here both keep their text. */

/* At the start of the window. The line is found by reading again, so that only a failure pays for it. */
static Status fail_here(Decoder *decoder, const char *problem) {
    TRY(decoder->status);
    uint64_t rest = decoder->loaded - decoder->window.length;
    Place place = {.file = TEXT("body"), .line = 1, .column = 1};
    rewind_to_start(decoder, decoder->request, decoder->body);
    for (size_t ready; rest > 0 && (ready = fill(decoder)) > 0;) {
        Text passed = take(decoder, MINIMUM(ready, rest));
        for (size_t index = 0; index < passed.length; index++) {
            place.line += passed.data[index] == '\n';
            place.column = passed.data[index] == '\n' ? 1 : place.column + 1;
        }
        rest -= passed.length;
    }
    TRY(decoder->status);
    return task_fail(&decoder->request->task, STATUS_MALFORMED, place,
                     "the body is not a JSON object of parameters: %s", problem);
}

static int peek(Decoder *decoder) {
    for (; fill(decoder) > 0; take(decoder, 1)) {
        unsigned char next = (unsigned char)*decoder->window.data;
        if (next != ' ' && next != '\t' && next != '\r' && next != '\n') return next;
    }
    return -1;
}

static bool consume(Decoder *decoder, char character) {
    bool found = peek(decoder) == character;
    take(decoder, found);
    return found;
}

static Status parse(Decoder *decoder, Text text, cJSON **value, size_t *length) {
    const char *stop = text.data;
    errno = 0;
    *value = cJSON_ParseWithLengthOpts(text.data, text.length, &stop, false);
    *length = (size_t)(stop - text.data);
    if (*value) return STATUS_OK;
    return errno == ENOMEM ? task_fail_memory(&decoder->request->task) : fail_here(decoder, "this value is malformed");
}

/* Of the escape that the text starts with, or of both halves of a surrogate pair. 0 for one that cJSON would take for
 * the string's end. */
static size_t escape_length(Text text) {
    if (!text_starts_with(text, "\\u")) return MINIMUM(text.length, 2);
    int unit = read_hexadecimal(text_drop(text, 2), 4);
    if (unit <= 0) return 0;
    bool is_paired = (unit & 0xFC00) == 0xD800 && text.length >= 2 * ESCAPE_LENGTH;
    return is_paired ? 2 * ESCAPE_LENGTH : ESCAPE_LENGTH;
}

/* The window's first `count` bytes, which are whole characters of a string. */
static Status unescape_piece(Decoder *decoder, size_t count, Sink *sink) {
    if (!memchr(decoder->window.data, '\\', count)) return sink(decoder, take(decoder, count));
    char quoted[WINDOW_SIZE + 2];
    quoted[0] = quoted[count + 1] = '"';
    memcpy(quoted + 1, decoder->window.data, count);
    cJSON *value;
    size_t length;
    TRY(parse(decoder, (Text){quoted, count + 2}, &value, &length));
    take(decoder, count);
    Status status = sink(decoder, text_from(value->valuestring));
    cJSON_Delete(value);
    return status;
}

static Status read_string(Decoder *decoder, Sink *sink) {
    take(decoder, 1);
    for (size_t ready; (ready = fill(decoder)) > 0;) {
        Text window = decoder->window;
        if (*window.data == '"') return take(decoder, 1), STATUS_OK;
        size_t count = 0, step = 1;
        for (; count < ready && step > 0; count += step) {
            char next = window.data[count];
            step = next == '\\' ? escape_length(text_drop(window, count)) : next != '"' && next != '\0';
        }
        if (count == 0)
            return fail_here(decoder,
                             *window.data ? "\\u needs four hexadecimal digits, not all zero" : "a string has a NUL");
        TRY(unescape_piece(decoder, count, sink));
    }
    return fail_here(decoder, "a string does not end");
}

/* Its content is for the matrix reader to judge. */
static Status copy_object(Decoder *decoder) {
    size_t depth = 0;
    bool is_quoted = false, is_escaped = false;
    for (size_t ready; (ready = fill(decoder)) > 0;) {
        for (size_t index = 0; index < ready; index++) {
            char next = decoder->window.data[index];
            is_quoted ^= next == '"' && !is_escaped;
            is_escaped = is_quoted && next == '\\' && !is_escaped;
            depth += !is_quoted && next == '{';
            if (!is_quoted && next == '}' && --depth == 0) return add_to_field(decoder, take(decoder, index + 1));
        }
        TRY(add_to_field(decoder, take(decoder, ready)));
    }
    return fail_here(decoder, "an object does not end");
}

/* A string, a number, true or false. */
static Status read_plain_value(Decoder *decoder) {
    int first = peek(decoder);
    if (first == '"') return read_string(decoder, add_to_field);
    if (first <= 0 || !strchr("-0123456789tf", first))
        return fail_here(decoder, "expected a string, a number, true or false");
    cJSON *value;
    size_t length;
    TRY(parse(decoder, (Text){decoder->window.data, MINIMUM(decoder->window.length, LOOKAHEAD)}, &value, &length));
    cJSON_Delete(value);
    return add_to_field(decoder, take(decoder, length));
}

static Status read_list(Decoder *decoder) {
    if (consume(decoder, ']')) return STATUS_OK;
    for (;;) {
        TRY(read_plain_value(decoder));
        if (consume(decoder, ']')) return STATUS_OK;
        if (!consume(decoder, ',')) return fail_here(decoder, "expected ',' or ']'");
        TRY(add_to_field(decoder, TEXT(",")));
    }
}

static Status read_member(Decoder *decoder) {
    if (peek(decoder) != '"') return fail_here(decoder, "expected a name in double quotes");
    decoder->name_length = 0;
    TRY(read_string(decoder, add_to_name));
    if (!consume(decoder, ':')) return fail_here(decoder, "expected ':'");
    int first = peek(decoder);
    if (text_starts_with(decoder->window, "null")) return take(decoder, 4), STATUS_OK;
    TRY(open_field(decoder));
    if (consume(decoder, '[')) return read_list(decoder);
    if (first != '{') return read_plain_value(decoder);
    if (decoder->request->open_part->parameter.kind < PARAMETER_FILE)
        return fail_here(decoder, "only a matrix may be an object");
    return copy_object(decoder);
}

Status decode_json(Request *request, Upload *body) {
    Decoder decoder;
    rewind_to_start(&decoder, request, body);
    if (fill(&decoder) > 0 && text_starts_with(decoder.window, "\xEF\xBB\xBF")) take(&decoder, 3);
    if (!consume(&decoder, '{')) return fail_here(&decoder, "expected '{'");
    if (peek(&decoder) != '}') {
        do TRY(read_member(&decoder));
        while (consume(&decoder, ','));
    }
    if (!consume(&decoder, '}')) return fail_here(&decoder, "expected ',' or '}'");
    return peek(&decoder) < 0 ? decoder.status : fail_here(&decoder, "there is more after its end");
}

/* ---- Forms ---- */

/* Up to '&' or `end`, which it leaves. */
static Status read_form_text(Decoder *decoder, char end, Sink *sink) {
    char plain[WINDOW_SIZE];
    for (size_t ready; (ready = fill(decoder)) > 0;) {
        Text window = decoder->window;
        size_t count = 0, length = 0;
        for (; count < ready && window.data[count] != '&' && window.data[count] != end; count++) {
            char next = window.data[count];
            int escaped = next == '%' ? read_hexadecimal(text_drop(window, count + 1), 2) : -1;
            plain[length++] = (char)(escaped >= 0 ? escaped : next == '+' ? ' ' : next);
            if (escaped >= 0) count += 2;
        }
        if (count == 0) break;
        take(decoder, count);
        TRY(sink(decoder, (Text){plain, length}));
    }
    return decoder->status;
}

Status decode_form(Request *request, Upload *body) {
    Decoder decoder;
    rewind_to_start(&decoder, request, body);
    while (fill(&decoder) > 0) {
        if (*decoder.window.data == '&') {
            take(&decoder, 1);
            continue;
        }
        decoder.name_length = 0;
        TRY(read_form_text(&decoder, '=', add_to_name));
        TRY(open_field(&decoder));
        take(&decoder, text_starts_with(decoder.window, "="));
        TRY(read_form_text(&decoder, '&', add_to_field));
    }
    return decoder.status;
}
