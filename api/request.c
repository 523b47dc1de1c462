#include "api/request.h"

#include <stdio.h>

#include "api/decode.h"
#include "api/headers.h"
#include "api/stored.h"
#include "core/formats/read.h"
#include "core/numbers/decimal.h"

/* Gathered bytes go to the spool in runs this long: enough to pay for the hop to another thread. */
#define FLUSH_SIZE MEBIBYTE
/* With little memory the runs are shorter, so that a few uploads that grow together cannot use it up. */
enum { UPLOADS_AT_ONCE = 32 };
/* Hashing or decoding this much takes a fraction of a millisecond. */
#define LARGEST_QUICK_REQUEST (64 * KIBIBYTE)

/* ---- Headers ---- */

static void read_accept(Request *request, const char *accept) {
    double best = 0, quality;
    for (Text rest = text_from(accept); rest.length > 0;) {
        Text media_type = header_next_element(&rest, &quality);
        Format format = FORMAT_UNKNOWN;
        for (Format known = FORMAT_MTX; known <= FORMAT_NPY; known++)
            if (same_word(media_type, formats[known].media_type)) format = known;
        bool is_text = same_word(media_type, "text/plain");
        if (quality <= best || (format == FORMAT_UNKNOWN && !is_text)) continue;
        best = quality;
        request->accepted = is_text ? FORMAT_UNKNOWN : format;
        request->accepts_text = is_text;
    }
}

void request_set_headers(Request *request, const char *content_type, const char *accept, const char *cache_control) {
    request->body_kind = header_lists(content_type, "application/json")                    ? BODY_JSON
                         : header_lists(content_type, "multipart/form-data")               ? BODY_MULTIPART
                         : header_lists(content_type, "application/x-www-form-urlencoded") ? BODY_URLENCODED
                                                                                           : BODY_BARE;
    if (accept) read_accept(request, accept);
    request->writes_cache &= !header_lists(cache_control, "no-store");
    request->reads_cache = request->writes_cache && !header_lists(cache_control, "no-cache");
}

/* ---- Receiving ---- */

Request *request_create(Service *service, const Route *route, const Caller *caller, Text variable) {
    Spool *spool = &service->spool;
    Request *request = memory_allocate_zeroed(&spool->reserve, 1, sizeof *request + route->handler->options_size);
    if (!request) return NULL;
    bool cached = route->handler->is_cached;
    *request = (Request){.service = service,
                         .route = route,
                         .caller = *caller,
                         .subject.descriptor = -1,
                         .options = request + 1,
                         .reads_cache = cached,
                         .writes_cache = cached,
                         .body = upload_start(spool, &spool->budget)};
    memcpy(request->variable, variable.data, MINIMUM(variable.length, sizeof request->variable - 1));
    return request;
}

void request_free(Request *request) {
    if (!request) return;
    for (Field *field = request->fields, *next; field; field = next) {
        next = field->next;
        upload_free(&field->content);
        disk_close(field->stored.descriptor);
        memory_free(field);
    }
    upload_free(&request->body);
    result_release(request->original);
    disk_close(request->subject.descriptor);
    diagnostics_clear(&request->task.diagnostics);
    memory_free(request);
}

Status request_fail_for_room(Request *request) {
    return task_fail(&request->task, STATUS_MEMORY_BUSY, NO_PLACE,
                     "too many uploads and replies are under way for this daemon's --memory");
}

static Status fail_for_room(Request *request, const Upload *upload) {
    if (!upload->stays_in_memory) return request_fail_for_room(request);
    return task_fail(&request->task, STATUS_DISK_FULL, NO_PLACE,
                     "the disk will not take the upload, and it is too large to hold in memory");
}

static Status fail_unknown(Request *request, const ParameterMatch *match) {
    char subject[64];
    snprintf(subject, sizeof subject, "%s %s", request->route->method, request->route->path);
    return parameter_fail_unknown(&request->task, request->route->handler->parameters, subject, match);
}

/* The end of a long name is kept, since its suffix may tell the format. */
static void set_file_name(Field *field, Text file_name) {
    size_t kept = MINIMUM(file_name.length, sizeof field->file_name - 1);
    if (kept > 0) memcpy(field->file_name, file_name.data + file_name.length - kept, kept);
    field->file_name[kept] = '\0';
}

Status request_open_part(Request *request, Text name, Text file_name) {
    ParameterMatch match;
    if (!parameter_find(request->route->handler->parameters, name, &match)) return fail_unknown(request, &match);
    if (request->field_count == MAX_FIELDS)
        return task_fail(&request->task, STATUS_TOO_LARGE, NO_PLACE, "a request may have %d parameters", MAX_FIELDS);
    Field **link = &request->fields;
    while (*link && text_compare(text_from((*link)->name), name) < 0) link = &(*link)->next;
    if (*link && text_is(name, (*link)->name) && match.row.is_repeatable) {
        request->open_part = *link;
        return request_append(request, TEXT("\n"));
    }
    if (*link && text_is(name, (*link)->name))
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "the parameter '%s' is given twice",
                         (*link)->name);
    Spool *spool = &request->service->spool;
    Field *field = memory_allocate(&spool->budget, 1, sizeof *field);
    if (!field) return request_fail_for_room(request);
    *field = (Field){.parameter = match.row,
                     .role = file_name.data ? FIELD_FILE : FIELD_TEXT,
                     .content = upload_start(spool, &spool->budget),
                     .stored.descriptor = -1,
                     .next = *link};
    memcpy(field->name, name.data, MINIMUM(name.length, sizeof field->name - 1));
    set_file_name(field, file_name);
    request->open_part = *link = field;
    request->field_count++;
    return STATUS_OK;
}

Status request_append(Request *request, Text bytes) {
    Field *part = request->open_part;
    Upload *upload = part ? &part->content : &request->body;
    if (part && !parameter_is_input(&part->parameter) && upload_length(upload) + bytes.length > MAX_PARAMETER_LENGTH)
        return task_fail(&request->task, STATUS_TOO_LARGE, NO_PLACE, "the parameter '%s' is longer than %zu KiB",
                         part->name, MAX_PARAMETER_LENGTH / KIBIBYTE);
    bool was_short = upload_length(upload) <= MAX_PARAMETER_LENGTH;
    upload_append(upload, bytes);
    request->bytes_to_come -= MINIMUM(bytes.length, request->bytes_to_come);
    if (was_short && upload_length(upload) > MAX_PARAMETER_LENGTH && !upload->pending.failed && request->bytes_to_come)
        upload_try_holding(upload, upload_length(upload) + request->bytes_to_come);
    return upload->pending.failed ? fail_for_room(request, upload) : STATUS_OK;
}

Status request_add_parameter(Request *request, Text name, Text value) {
    TRY(request_open_part(request, name, (Text){0}));
    Status status = request_append(request, value);
    request->open_part = NULL;
    return status;
}

/* Anything that could be a parameter's value stays in memory. */
static uint64_t backlog_of(const Upload *upload) {
    return upload_length(upload) > MAX_PARAMETER_LENGTH ? upload_backlog(upload) : 0;
}

/* Uploads that stall keep what they hold, so together they may gather only half of the memory for transit. */
bool request_needs_flush(const Request *request) {
    uint64_t backlog = backlog_of(&request->body);
    for (const Field *field = request->fields; field; field = field->next) backlog += backlog_of(&field->content);
    const Spool *spool = &request->service->spool;
    return backlog >= MINIMUM(FLUSH_SIZE, spool->pool.limit / UPLOADS_AT_ONCE) ||
           (backlog > 0 && !spool_has_room(spool, spool->pool.limit / 4));
}

static Status flush_upload(Request *request, Upload *upload, bool is_open) {
    if (backlog_of(upload) == 0) return STATUS_OK;
    if (upload_flush(upload) != STATUS_OK) return fail_for_room(request, upload);
    if (upload->pending.length == 0 && (!is_open || !spool_has_room(upload->spool, upload->spool->pool.limit / 4)))
        buffer_free(&upload->pending);
    return STATUS_OK;
}

Status request_flush(Request *request) {
    for (Field *field = request->fields; field; field = field->next)
        TRY(flush_upload(request, &field->content, field == request->open_part));
    return flush_upload(request, &request->body, !request->open_part);
}

Upload *request_begin_relay(Request *request) {
    Upload *upload = request->open_part ? &request->open_part->content : &request->body;
    bool is_worthwhile =
        backlog_of(upload) >= FLUSH_SIZE / 2 && spool_has_room(upload->spool, upload->spool->pool.limit / 2);
    return is_worthwhile && upload_begin_relay(upload) ? upload : NULL;
}

bool request_is_large(const Request *request) {
    uint64_t length = upload_length(&request->body);
    for (const Field *field = request->fields; field; field = field->next) length += upload_length(&field->content);
    return length > LARGEST_QUICK_REQUEST;
}

/* ---- Finishing ---- */

/* So that a queue of requests holds little memory. */
static Status finish_upload(Request *request, Upload *upload) {
    if (!spool_has_room(upload->spool, upload->spool->pool.limit / 4)) TRY(flush_upload(request, upload, false));
    return upload_finish(upload) == STATUS_OK ? STATUS_OK : fail_for_room(request, upload);
}

static Status adopt_body(Request *request) {
    const Route *route = request->route;
    if (!route->handler->body)
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "%s %s takes no body", route->method, route->path);
    TRY(request_open_part(request, text_from(route->handler->body), TEXT("")));
    Upload empty = request->open_part->content;
    request->open_part->content = request->body;
    request->body = empty;
    return STATUS_OK;
}

/* curl labels any --data-binary as a form, so the label alone does not make one. No IR or matrix starts "word=". */
static bool starts_as_form(Request *request) {
    char start[MAX_FIELD_NAME + 1];
    upload_peek(&request->body, start, sizeof start);
    size_t length = strspn(start, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
    return length > 0 && start[length] == '=';
}

static Status decode_body(Request *request) {
    if (upload_length(&request->body) == 0) return STATUS_OK;
    const Parameter *first = request->route->handler->parameters;
    bool takes_file = first && first->kind == PARAMETER_FILE;
    bool is_json = request->body_kind == BODY_JSON && !takes_file;
    if (!is_json && !(request->body_kind == BODY_URLENCODED && starts_as_form(request))) return adopt_body(request);
    TRY(finish_upload(request, &request->body));
    Upload body = request->body;
    request->body = upload_start(body.spool, body.pending.budget);
    Status status = is_json ? decode_json(request, &body) : decode_form(request, &body);
    upload_free(&body);
    return status;
}

/* A file that starts with a banner, or is a zip, reads alike under any name. */
static bool tells_its_format(Field *field) {
    static const char *const signatures[] = {"%%", "\xEF\xBB\xBF%%", "%MatrixMarket", "PK\3\4"};
    char start[16];
    upload_peek(&field->content, start, sizeof start);
    for (size_t index = 0; index < COUNT_OF(signatures); index++)
        if (text_starts_with(text_from(start), signatures[index])) return true;
    return false;
}

/* A field that was not sent as a file is one all the same if it is more than a short line. */
static Status settle_operand(Request *request, Field *field) {
    Text value = text_trim(field_text(field));
    bool is_word = upload_length(&field->content) < MAX_FILE_NAME && !memchr(value.data, '\n', value.length) &&
                   !text_starts_with(value, "{");
    if (field->role == FIELD_FILE || !is_word || field->parameter.kind == PARAMETER_FILE)
        field->role = FIELD_FILE;
    else if (tensor_id_is_valid(value) || tensor_name_is_valid(value))
        field->role = FIELD_STORED;
    else if (field->parameter.kind == PARAMETER_OPERAND)
        return task_fail(&request->task, STATUS_NOT_FOUND, NO_PLACE,
                         "'%s' is '%.*s', which is no stored tensor's name or id; " SENDING_ADVICE, field->name,
                         TEXT_ARGUMENTS(value), field->name);
    Text file_name = request_text(request, "filename");
    if (field->parameter.kind == PARAMETER_FILE && file_name.length > 0) set_file_name(field, file_name);
    if (!tells_its_format(field)) field->named_format = format_by_suffix(text_from(field->file_name));
    return STATUS_OK;
}

static Status check_has_file(Request *request, const Field *field) {
    char operand[MAX_FIELD_NAME];
    snprintf(operand, sizeof operand, "%.*s", (int)strcspn(field->name, "."), field->name);
    const Field *file = request_field(request, operand);
    if (file && file->role == FIELD_FILE) return STATUS_OK;
    return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE, "'%s' says how to read a file, but '%s' is %s",
                     field->name, operand, file ? "not one" : "not given");
}

static Status check_required(Request *request) {
    const char *body = request->route->handler->body;
    for (const Parameter *row = request->route->handler->parameters; row && row->name; row++) {
        if (!row->is_required || request_field(request, row->name)) continue;
        /* An empty body is an empty text, which is a valid module. */
        if (row->kind == PARAMETER_SOURCE && request->body_kind <= BODY_URLENCODED) return adopt_body(request);
        return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE,
                         "the part '%s' is missing; with curl, send it as -F %s=@FILE%s", row->name, row->name,
                         body && strcmp(body, row->name) == 0 ? " or as --data-binary @FILE" : "");
    }
    return STATUS_OK;
}

Status request_finish(Request *request) {
    request->open_part = NULL;
    request->bytes_to_come = 0;
    TRY(decode_body(request));
    TRY(check_required(request));
    request->open_part = NULL;
    TRY(request_settle_owner(request));
    TRY(request_settle_names(request));
    parameters_start(request->route->handler->parameters, request->options);
    /* An operand sorts before its options, so it is settled first. */
    for (Field *field = request->fields; field; field = field->next) {
        if (parameter_is_input(&field->parameter)) TRY(finish_upload(request, &field->content));
        if (field->parameter.kind >= PARAMETER_FILE) TRY(settle_operand(request, field));
        if (field->parameter.kind == PARAMETER_READ_OPTION && strchr(field->name, '.'))
            TRY(check_has_file(request, field));
        TRY(parameter_set(&request->task, &field->parameter, text_from(field->name), field_text(field),
                          request->options));
        request->weight += upload_length(&field->content);
    }
    return STATUS_OK;
}

/* ---- Reading ---- */

const Field *request_field(const Request *request, const char *name) {
    const Field *field = request->fields;
    while (field && strcmp(field->name, name) != 0) field = field->next;
    return field;
}

Text request_text(const Request *request, const char *name) {
    const Field *field = request_field(request, name);
    return field ? field_text(field) : (Text){0};
}

uint64_t request_count(const Request *request, const char *name, uint64_t otherwise) {
    int64_t number;
    return decimal_parse_signed(request_text(request, name), &number) ? (uint64_t)number : otherwise;
}

bool request_switch(const Request *request, const char *name) {
    const Field *field = request_field(request, name);
    return field && switch_is_on(field_text(field));
}

Format request_reply_format(const Request *request) {
    Text format = request_text(request, "format");
    if (format.data) return format_from_name(format);
    if (request->accepted != FORMAT_UNKNOWN || request->accepts_text) return request->accepted;
    return request->body_kind == BODY_JSON ? FORMAT_JSON : FORMAT_UNKNOWN;
}

Format request_file_format(const Request *request) {
    Format format = request_reply_format(request);
    return format == FORMAT_JSON && !request_field(request, "format") ? FORMAT_UNKNOWN : format;
}
