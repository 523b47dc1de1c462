#include "api/multipart.h"

#include <stdio.h>

#include "api/headers.h"

#define LONGEST_HEAD (8 * KIBIBYTE)

static Status refuse(Request *request, const char *problem) {
    return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "the multipart body %s", problem);
}

/* The line end before a delimiter may also be the blank line's, or be missing at the start of the body. */
static void enter(Multipart *multipart, MultipartPlace place) {
    multipart->place = place;
    multipart->matched = multipart->implied = place == IN_HEAD ? 0 : 2;
    multipart->head.length = 0;
}

Status multipart_begin(Multipart *multipart, Request *request, const char *content_type) {
    Text boundary = header_parameter(text_from(content_type), "boundary");
    int length = snprintf(multipart->delimiter, sizeof multipart->delimiter, "\r\n--%.*s", (int)boundary.length,
                          boundary.data ? boundary.data : "");
    if (boundary.length == 0 || length >= (int)sizeof multipart->delimiter)
        return refuse(request, "has no usable 'boundary=' in its Content-Type");
    multipart->delimiter_length = (size_t)length;
    multipart->head.budget = &request->service->spool.budget;
    enter(multipart, IN_PREAMBLE);
    return STATUS_OK;
}

void multipart_free(Multipart *multipart) { buffer_free(&multipart->head); }

/* ---- Up to a delimiter. It has a carriage return only at its start, so a failed match hides no other. ---- */

static Status pass_on(const Multipart *multipart, Request *request, Text content) {
    return multipart->place == IN_CONTENT && content.length > 0 ? request_append(request, content) : STATUS_OK;
}

static Status continue_match(Multipart *multipart, Request *request, Text *bytes) {
    size_t count = MINIMUM(bytes->length, multipart->delimiter_length - multipart->matched);
    if (memcmp(bytes->data, multipart->delimiter + multipart->matched, count) != 0) {
        Text content = text_drop((Text){multipart->delimiter, multipart->matched}, multipart->implied);
        multipart->matched = multipart->implied = 0;
        return pass_on(multipart, request, content);
    }
    *bytes = text_drop(*bytes, count);
    multipart->matched += count;
    if (multipart->matched == multipart->delimiter_length) enter(multipart, IN_HEAD);
    return STATUS_OK;
}

static Status read_content(Multipart *multipart, Request *request, Text *bytes) {
    const char *end = bytes->data + bytes->length;
    size_t tail = MINIMUM(bytes->length, multipart->delimiter_length);
    const char *start = memmem(bytes->data, bytes->length, multipart->delimiter, multipart->delimiter_length);
    if (!start) start = memrchr(end - tail, '\r', tail);
    Text content = text_between(bytes->data, start ? start : end);
    multipart->matched = start != NULL;
    *bytes = text_drop(*bytes, content.length + multipart->matched);
    return pass_on(multipart, request, content);
}

/* ---- A part's headers ---- */

static Status open_part(Request *request, Text head) {
    Text disposition = TEXT("");
    if (text_trim(text_split(&head, '\n')).length > 0) return refuse(request, "has more text after a boundary");
    while (head.length > 0) {
        Text value = text_split(&head, '\n');
        if (same_word(text_split(&value, ':'), "Content-Disposition")) disposition = value;
    }
    Text name = header_parameter(disposition, "name"), file = header_parameter(disposition, "filename");
    if (!name.data)
        return refuse(request, "has a part with no name; it needs 'Content-Disposition: form-data; name=\"a\"'");
    if (!file.data) file = header_parameter(disposition, "filename*");
    return request_open_part(request, name, file);
}

static Status read_head(Multipart *multipart, Request *request, Text *bytes) {
    Buffer *head = &multipart->head;
    const char *line_end = memchr(bytes->data, '\n', bytes->length);
    size_t count = line_end ? (size_t)(line_end + 1 - bytes->data) : bytes->length;
    buffer_append(head, bytes->data, MINIMUM(count, LONGEST_HEAD));
    *bytes = text_drop(*bytes, count);
    if (head->failed) return request_fail_for_room(request);
    Text text = buffer_text(head);
    if (text_starts_with(text, "--")) return enter(multipart, IN_EPILOGUE), STATUS_OK;
    if (text.length >= LONGEST_HEAD) return refuse(request, "has a part with 8 KiB of headers");
    if (!line_end) return STATUS_OK;
    if (text.length < 2 || text.data[text.length - 2] != '\r') return refuse(request, "must end its lines in CRLF");
    if (text.length < 4 || text.data[text.length - 3] != '\n') return STATUS_OK;
    enter(multipart, IN_CONTENT);
    return open_part(request, text);
}

Status multipart_add(Multipart *multipart, Request *request, Text bytes) {
    while (bytes.length > 0 && multipart->place != IN_EPILOGUE) {
        if (multipart->place == IN_HEAD)
            TRY(read_head(multipart, request, &bytes));
        else if (multipart->matched > 0)
            TRY(continue_match(multipart, request, &bytes));
        else
            TRY(read_content(multipart, request, &bytes));
    }
    return STATUS_OK;
}

Status multipart_end(const Multipart *multipart, Request *request) {
    if (multipart->place == IN_EPILOGUE) return STATUS_OK;
    return refuse(request, multipart->place == IN_PREAMBLE ? "has no part; 'boundary=' must match it"
                                                           : "does not end with its closing boundary");
}
