#include "api/decode.h"

#include <cjson/cJSON.h>
#include <errno.h>

#include "core/formats/text/json_tokens.h"

enum { WINDOW_SIZE = JSON_LONGEST_PIECE + JSON_LOOKAHEAD };

typedef struct Decoder {
    JsonCursor json; /* its window serves forms too */
    Request *request;
    Upload *body;
    uint64_t loaded; /* where in the body the window ends */
    Status status;   /* of loading; after a failure the body seems to end */
    char name[MAX_FILE_NAME];
    size_t name_length;
    char storage[WINDOW_SIZE];
} Decoder;

static size_t fill(JsonCursor *cursor);

static void rewind_to_start(Decoder *decoder, Request *request, Upload *body) {
    decoder->request = request;
    decoder->body = body;
    decoder->loaded = decoder->name_length = 0;
    decoder->json = (JsonCursor){TEXT(""), fill};
    decoder->status = STATUS_OK;
}

static bool has_more(const Decoder *decoder) {
    return decoder->status == STATUS_OK && decoder->loaded < upload_length(decoder->body);
}

static void load(Decoder *decoder) {
    Task *task = &decoder->request->task;
    size_t kept = decoder->json.window.length;
    size_t count = MINIMUM(WINDOW_SIZE - kept, upload_length(decoder->body) - decoder->loaded);
    memmove(decoder->storage, decoder->json.window.data, kept);
    decoder->json.window = (Text){decoder->storage, kept};
    decoder->status = task_check(task);
    if (decoder->status != STATUS_OK) return;
    Status status = upload_read(decoder->body, decoder->loaded, decoder->storage + kept, count);
    if (status != STATUS_OK) {
        decoder->status = fail_on_disk(task, status, "read the spooled upload");
        return;
    }
    decoder->json.window.length += count;
    decoder->loaded += count;
}

static size_t fill(JsonCursor *cursor) {
    Decoder *decoder = (Decoder *)cursor;
    if (decoder->body->file < 0 && decoder->loaded == 0) {
        decoder->json.window = buffer_text(&decoder->body->pending);
        decoder->loaded = decoder->json.window.length;
    }
    if (decoder->json.window.length <= JSON_LOOKAHEAD && has_more(decoder)) load(decoder);
    size_t ready = decoder->json.window.length - (has_more(decoder) ? JSON_LOOKAHEAD : 0);
    return MINIMUM(ready, JSON_LONGEST_PIECE);
}

static Text take(Decoder *decoder, size_t count) {
    Text taken = {decoder->json.window.data, count};
    decoder->json.window = text_drop(decoder->json.window, count);
    return taken;
}

/* Where the pieces of a text go. */
typedef Status PieceSink(Decoder *decoder, Text piece);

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

/* ---- JSON ----
 * cJSON reads the plain values, and a long string in pieces. Given the whole object it would round numbers, and build a
 * node for each number of a matrix, outside any budget; here both keep their text. */

/* At the start of the window. The line is found by reading again, so that only a failure pays for it. */
static Status fail_here(Decoder *decoder, const char *problem) {
    TRY(decoder->status);
    uint64_t rest = decoder->loaded - decoder->json.window.length;
    Place place = {.file = TEXT("body"), .line = 1, .column = 1};
    rewind_to_start(decoder, decoder->request, decoder->body);
    for (size_t ready; rest > 0 && (ready = fill(&decoder->json)) > 0;) {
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

/* `text` stands for the last `taken` bytes, and must be one whole value. */
static Status parse(Decoder *decoder, Text text, size_t taken, cJSON **value) {
    const char *stop = text.data;
    errno = 0;
    *value = cJSON_ParseWithLengthOpts(text.data, text.length, &stop, false);
    if (*value && stop == text.data + text.length) return STATUS_OK;
    if (!*value && errno == ENOMEM) return task_fail_memory(&decoder->request->task);
    cJSON_Delete(*value);
    decoder->json.window = (Text){decoder->json.window.data - taken, decoder->json.window.length + taken};
    return fail_here(decoder, "this value is malformed");
}

static Status unescape_piece(Decoder *decoder, Text piece, PieceSink *sink) {
    if (!memchr(piece.data, '\\', piece.length)) return sink(decoder, piece);
    char quoted[WINDOW_SIZE + 2];
    quoted[0] = quoted[piece.length + 1] = '"';
    memcpy(quoted + 1, piece.data, piece.length);
    cJSON *value;
    TRY(parse(decoder, (Text){quoted, piece.length + 2}, piece.length, &value));
    Status status = sink(decoder, text_from(value->valuestring));
    cJSON_Delete(value);
    return status;
}

static Status read_string(Decoder *decoder, PieceSink *sink) {
    take(decoder, 1);
    for (Text piece; (piece = json_take_characters(&decoder->json)).length > 0;)
        TRY(unescape_piece(decoder, piece, sink));
    if (decoder->json.window.length == 0) return fail_here(decoder, "a string does not end");
    if (*decoder->json.window.data == '"') return take(decoder, 1), STATUS_OK;
    return fail_here(decoder, *decoder->json.window.data ? "\\u needs four hexadecimal digits, not all zero"
                                                         : "a string has a NUL");
}

/* The matrix reader checks its content. */
static Status copy_object(Decoder *decoder) {
    JsonNesting nesting = {0};
    for (Text piece; (piece = json_take_nested(&decoder->json, &nesting)).length > 0;)
        TRY(add_to_field(decoder, piece));
    return nesting.has_closed ? STATUS_OK : fail_here(decoder, "an object does not end");
}

/* A string, a number, true or false. */
static Status read_plain_value(Decoder *decoder) {
    int first = json_peek(&decoder->json);
    if (first == '"') return read_string(decoder, add_to_field);
    if (first <= 0 || !strchr("-0123456789tf", first))
        return fail_here(decoder, "expected a string, a number, true or false");
    cJSON *value;
    Text word = json_take_word(&decoder->json);
    TRY(parse(decoder, word, word.length, &value));
    cJSON_Delete(value);
    return add_to_field(decoder, word);
}

static Status read_list(Decoder *decoder) {
    if (json_take(&decoder->json, ']')) return STATUS_OK;
    for (;;) {
        TRY(read_plain_value(decoder));
        if (json_take(&decoder->json, ']')) return STATUS_OK;
        if (!json_take(&decoder->json, ',')) return fail_here(decoder, "expected ',' or ']'");
        TRY(add_to_field(decoder, decoder->request->open_part->parameter.is_repeatable ? TEXT("\n") : TEXT(",")));
    }
}

static Status read_member(Decoder *decoder) {
    if (json_peek(&decoder->json) != '"') return fail_here(decoder, "expected a name in double quotes");
    decoder->name_length = 0;
    TRY(read_string(decoder, add_to_name));
    if (!json_take(&decoder->json, ':')) return fail_here(decoder, "expected ':'");
    int first = json_peek(&decoder->json);
    if (text_starts_with(decoder->json.window, "null")) return take(decoder, 4), STATUS_OK;
    TRY(open_field(decoder));
    if (json_take(&decoder->json, '[')) return read_list(decoder);
    if (first != '{') return read_plain_value(decoder);
    if (decoder->request->open_part->parameter.kind < PARAMETER_FILE)
        return fail_here(decoder, "only a matrix may be an object");
    return copy_object(decoder);
}

Status decode_json(Request *request, Upload *body) {
    Decoder decoder;
    rewind_to_start(&decoder, request, body);
    if (fill(&decoder.json) > 0 && text_starts_with(decoder.json.window, "\xEF\xBB\xBF")) take(&decoder, 3);
    if (!json_take(&decoder.json, '{')) return fail_here(&decoder, "expected '{'");
    if (json_peek(&decoder.json) != '}') {
        do TRY(read_member(&decoder));
        while (json_take(&decoder.json, ','));
    }
    if (!json_take(&decoder.json, '}')) return fail_here(&decoder, "expected ',' or '}'");
    return json_peek(&decoder.json) < 0 ? decoder.status : fail_here(&decoder, "there is more after its end");
}

/* ---- Forms ---- */

/* Up to '&' or `end`, which it leaves. */
static Status read_form_text(Decoder *decoder, char end, PieceSink *sink) {
    char plain[WINDOW_SIZE];
    for (size_t ready; (ready = fill(&decoder->json)) > 0;) {
        Text window = decoder->json.window;
        size_t count = 0, length = 0;
        for (; count < ready && window.data[count] != '&' && window.data[count] != end; count++) {
            char next = window.data[count];
            int escaped = next == '%' ? hexadecimal_prefix(text_drop(window, count + 1), 2) : -1;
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
    while (fill(&decoder.json) > 0) {
        if (*decoder.json.window.data == '&') {
            take(&decoder, 1);
            continue;
        }
        decoder.name_length = 0;
        TRY(read_form_text(&decoder, '=', add_to_name));
        TRY(open_field(&decoder));
        take(&decoder, text_starts_with(decoder.json.window, "="));
        TRY(read_form_text(&decoder, '&', add_to_field));
    }
    return decoder.status;
}
