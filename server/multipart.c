#include "server/multipart.h"

#include <microhttpd.h>
#include <stdio.h>

#include "api/headers.h"

/* The standard allows a boundary 70 characters. */
enum { LONGEST_DELIMITER = 256, LONGEST_HEAD = 8192 };

typedef enum MultipartStage { IN_PREAMBLE, IN_HEAD, IN_CONTENT, IN_EPILOGUE } MultipartStage;

struct Multipart {
    Request *request;
    MultipartStage stage;
    Text delimiter; /* CRLF, "--" and the boundary, so it has no CR but its first byte */
    size_t matched; /* how much of the delimiter the bytes so far end in; those are held back */
    size_t implied; /* how many of those are not content, should no delimiter follow */
    size_t head_length;
    char delimiter_storage[LONGEST_DELIMITER], head[LONGEST_HEAD];
};

static Status refuse(Request *request, const char *problem) {
    return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "the multipart body %s", problem);
}

/* The line break that ends a head, or the start of the body, may also be the one before a boundary. */
static void begin_content(Multipart *form, MultipartStage stage) {
    form->stage = stage;
    form->matched = form->implied = strlen("\r\n");
    form->head_length = 0;
}

Status multipart_start(Request *request, const char *content_type, Multipart **result) {
    Text boundary = header_parameter(text_from(content_type), "boundary");
    if (boundary.length == 0 || boundary.length >= LONGEST_DELIMITER - strlen("\r\n--") ||
        memchr(boundary.data, '\r', boundary.length))
        return refuse(request, "has no usable 'boundary=' in its Content-Type");
    Multipart *form = *result = memory_allocate(&request->service->spool.budget, 1, sizeof *form);
    if (!form) return request_fail_for_room(request);
    form->request = request;
    snprintf(form->delimiter_storage, LONGEST_DELIMITER, "\r\n--%.*s", TEXT_ARGUMENTS(boundary));
    form->delimiter = text_from(form->delimiter_storage);
    begin_content(form, IN_PREAMBLE);
    return STATUS_OK;
}

/* ---- A part's head ---- */

/* A line that starts with a blank continues the one before. */
static Text next_header_line(Text *rest) {
    Text line = text_split(rest, '\n');
    while (text_starts_with(*rest, " ") || text_starts_with(*rest, "\t")) {
        Text more = text_split(rest, '\n');
        line = text_between(line.data, more.data + more.length);
    }
    return line;
}

/* `filename*=utf-8''...` comes first: beside it, `filename` may be in an encoding that hides the suffix. */
static Status open_part(Request *request, Text disposition) {
    Text name = header_parameter(disposition, "name"), encoded = header_parameter(disposition, "filename*");
    if (!name.data)
        return refuse(request, "has a part with no name; it needs 'Content-Disposition: form-data; name=a'");
    if (!encoded.data) return request_open_part(request, name, header_parameter(disposition, "filename"));
    char decoded[LONGEST_HEAD];
    text_split(&encoded, '\''); /* the character set */
    text_split(&encoded, '\''); /* the language */
    snprintf(decoded, sizeof decoded, "%.*s", TEXT_ARGUMENTS(encoded));
    return request_open_part(request, name, (Text){decoded, MHD_http_unescape(decoded)});
}

/* From the end of a boundary through the blank line. */
static Status read_head(Request *request, Text head) {
    if (text_trim(text_split(&head, '\n')).length > 0) return refuse(request, "has its boundary inside a part");
    Text disposition = TEXT("");
    while (head.length > 0) {
        Text value = next_header_line(&head), name = text_trim(text_split(&value, ':'));
        value = text_trim(value);
        if (same_word(name, "Content-Disposition")) disposition = value;
        if (same_word(name, "Content-Transfer-Encoding") && !same_word(value, "binary") && !same_word(value, "8bit") &&
            !same_word(value, "7bit"))
            return refuse(request, "has a part with a Content-Transfer-Encoding; send the bytes as they are");
    }
    return open_part(request, disposition);
}

static Status take_head_byte(Multipart *form, Text *bytes) {
    if (form->head_length == LONGEST_HEAD) return refuse(form->request, "has a part with over 8 KiB of headers");
    form->head[form->head_length++] = *bytes->data;
    *bytes = text_drop(*bytes, 1);
    Text head = {form->head, form->head_length};
    if (text_is(head, "--")) form->stage = IN_EPILOGUE;
    if (head.length < 4 || !text_is(text_drop(head, head.length - 4), "\r\n\r\n")) return STATUS_OK;
    begin_content(form, IN_CONTENT);
    return read_head(form->request, head);
}

/* ---- Content ---- */

static Status append(Multipart *form, Text content) {
    return form->stage == IN_CONTENT && content.length > 0 ? request_append(form->request, content) : STATUS_OK;
}

/* The length of what comes before a delimiter, or before an ending that may start one. */
static size_t certain_content(Text bytes, Text delimiter) {
    const char *end = bytes.data + bytes.length;
    size_t tail = MINIMUM(bytes.length, delimiter.length - 1);
    const char *found = memmem(bytes.data, bytes.length, delimiter.data, delimiter.length);
    if (!found) found = memrchr(end - tail, '\r', tail);
    return (size_t)((found ? found : end) - bytes.data);
}

static Status take_content(Multipart *form, Text *bytes) {
    Text delimiter = form->delimiter;
    if (form->matched == 0) {
        Text content = {bytes->data, certain_content(*bytes, delimiter)};
        TRY(append(form, content));
        *bytes = text_drop(*bytes, content.length);
    }
    for (; bytes->length > 0 && form->matched < delimiter.length && *bytes->data == delimiter.data[form->matched];
         form->matched++)
        *bytes = text_drop(*bytes, 1);
    if (form->matched == delimiter.length) form->stage = IN_HEAD;
    if (form->stage == IN_HEAD || bytes->length == 0) return STATUS_OK;
    Text held = text_drop((Text){delimiter.data, form->matched}, form->implied);
    form->matched = form->implied = 0;
    return append(form, held);
}

Status multipart_take(Multipart *form, Text bytes) {
    while (bytes.length > 0 && form->stage != IN_EPILOGUE)
        TRY(form->stage == IN_HEAD ? take_head_byte(form, &bytes) : take_content(form, &bytes));
    return STATUS_OK;
}

Status multipart_end(Multipart *form) {
    if (form->stage == IN_EPILOGUE) return STATUS_OK;
    return refuse(form->request, form->stage == IN_PREAMBLE
                                     ? "has no part; the Content-Type's 'boundary=' must match it"
                                     : "does not end with its closing boundary; lines must end in CRLF");
}
