#include "api/problem.h"

#include <stdio.h>

#include "api/json.h"

/* A problem is built outside every budget. */
#define MAX_DIAGNOSTICS_JSON MEBIBYTE

static unsigned http_status_of(Status status) {
    static const unsigned statuses[] = {
        [STATUS_OK] = 200,          [STATUS_MALFORMED] = 400,   [STATUS_INVALID] = 422,       [STATUS_NOT_FOUND] = 404,
        [STATUS_TOO_LARGE] = 413,   [STATUS_MEMORY_BUSY] = 503, [STATUS_OUT_OF_MEMORY] = 503, [STATUS_CANCELLED] = 503,
        [STATUS_UNAVAILABLE] = 503, [STATUS_REQUEUED] = 503,    [STATUS_ABANDONED] = 500,     [STATUS_DEADLINE] = 504,
        [STATUS_DISK_FULL] = 507,   [STATUS_IO] = 500,          [STATUS_DAMAGED] = 500,       [STATUS_INTERNAL] = 500,
        [STATUS_UNSUPPORTED] = 501, [STATUS_CRASHED] = 502,     [STATUS_CONFLICT] = 409,
    };
    return statuses[status];
}

static const char *title_of(unsigned http_status) {
    switch (http_status) {
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 410: return "Gone";
    case 412: return "Precondition Failed";
    case 413: return "Content Too Large";
    case 415: return "Unsupported Media Type";
    case 422: return "Unprocessable Content";
    case 501: return "Not Implemented";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    case 507: return "Insufficient Storage";
    default: return "Internal Server Error";
    }
}

const char *request_source_name(const Request *request) {
    for (const Field *field = request->fields; field; field = field->next)
        if (field->parameter.kind == PARAMETER_SOURCE) return field->file_name;
    return "";
}

static Diagnostic renamed(const Diagnostic *diagnostic, const char *source_name) {
    Diagnostic copy = *diagnostic;
    if (*source_name && text_is(copy.place.file, UNNAMED_SOURCE)) copy.place.file = text_from(source_name);
    return copy;
}

void diagnostic_summarize(const Diagnostic *diagnostic, Buffer *text) {
    const Place *place = &diagnostic->place;
    if (place->file.length > 0) {
        buffer_append_text(text, place->file);
        if (place->line) buffer_format(text, ":%zu", (size_t)place->line);
        if (place->line && place->column) buffer_format(text, ":%zu", (size_t)place->column);
        buffer_append_string(text, ": ");
    }
    buffer_append_string(text, diagnostic->message);
}

static void json_written(Buffer *json, const char *key, const Diagnostic *diagnostic,
                         void (*write)(const Diagnostic *, Buffer *)) {
    Buffer text = {.budget = json->budget};
    write(diagnostic, &text);
    json_text(json, key, buffer_text(&text));
    json->failed |= text.failed;
    buffer_free(&text);
}

void json_diagnostics(Buffer *json, const char *key, const Diagnostic *first, const char *source_name) {
    json_open(json, key, '[');
    for (size_t start = json->length; first; first = first->next) {
        bool is_full = json->length - start > MAX_DIAGNOSTICS_JSON;
        Diagnostic diagnostic = is_full ? (Diagnostic){SEVERITY_NOTE, .message = "further diagnostics are left out"}
                                        : renamed(first, source_name);
        json_open(json, NULL, '{');
        json_string(json, "severity", severity_name(diagnostic.severity));
        if (diagnostic.place.file.length) json_text(json, "file", diagnostic.place.file);
        if (diagnostic.place.line) json_unsigned(json, "line", diagnostic.place.line);
        if (diagnostic.place.column) json_unsigned(json, "column", diagnostic.place.column);
        json_string(json, "message", diagnostic.message);
        json_written(json, "rendered", &diagnostic, diagnostic_render);
        json_close(json, '}');
        if (is_full) break;
    }
    json_close(json, ']');
}

/* `members` end the object, which `json` leaves open. They may be long, so they are not copied into it. */
static Status write_json(Body *body, const Buffer *json, Text members) {
    Budget *reserve = &body->spool->reserve;
    TRY(body_write(body, reserve, json->data, json->length));
    if (members.length == 0) return STATUS_OK;
    TRY(body_write(body, reserve, members.data, members.length));
    return body_write(body, reserve, "}\n", 2);
}

static Result *result_of(Spool *spool, unsigned http_status, const char *content_type, Buffer *json, Text members) {
    buffer_append_character(json, members.length > 0 ? ',' : '\n');
    Result *result = json->failed ? NULL : result_create(spool);
    if (result) {
        result->status = http_status;
        result_add_header(result, "Content-Type", text_from(content_type));
        if (result->headers.failed || write_json(&result->body, json, members) != STATUS_OK) {
            result_release(result);
            result = NULL;
        }
    }
    if (result) body_end(&result->body, BODY_COMPLETE);
    buffer_free(json);
    return result;
}

Result *result_from_json(Spool *spool, unsigned http_status, const char *content_type, Buffer *json) {
    return result_of(spool, http_status, content_type, json, TEXT(""));
}

static Buffer begin_problem(Spool *spool, unsigned http_status) {
    Buffer json = {.budget = &spool->reserve};
    json_open(&json, NULL, '{');
    json_string(&json, "type", "about:blank");
    json_string(&json, "title", title_of(http_status));
    json_unsigned(&json, "status", http_status);
    return json;
}

static Result *end_problem(Spool *spool, unsigned http_status, Buffer *json, Text members) {
    if (members.length == 0) json_close(json, '}');
    return result_of(spool, http_status, "application/problem+json", json, members);
}

Result *problem_create(Spool *spool, unsigned http_status, const char *format, ...) {
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    Buffer json = begin_problem(spool, http_status);
    json_string(&json, "detail", detail);
    return end_problem(spool, http_status, &json, TEXT(""));
}

static bool has_place(const Diagnostics *diagnostics) {
    for (const Diagnostic *diagnostic = diagnostics->first; diagnostic; diagnostic = diagnostic->next)
        if (diagnostic->place.file.length || diagnostic->place.line) return true;
    return diagnostics->count > 1;
}

Result *problem_from_task(const Request *request, const Task *task, Status status, unsigned http_status, Text members) {
    Spool *spool = &request->service->spool;
    const char *source_name = request_source_name(request);
    const Diagnostic *error = diagnostics_first_error(&task->diagnostics);
    if (!http_status) http_status = request->is_forbidden ? 403 : http_status_of(status);
    Buffer json = begin_problem(spool, http_status);
    if (error) {
        Diagnostic named = renamed(error, source_name);
        json_written(&json, "detail", &named, diagnostic_summarize);
    } else {
        json_string(&json, "detail", status_describe(status));
    }
    if (has_place(&task->diagnostics)) json_diagnostics(&json, "diagnostics", task->diagnostics.first, source_name);
    return end_problem(spool, http_status, &json, members);
}
