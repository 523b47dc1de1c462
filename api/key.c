/* The content key: all that decides a reply's bytes, and nothing else. */
#include "api/request.h"

/* The file of a resident tensor has been opened lately, so opening it again waits for nothing. Closing it takes long
 * only if it has been deleted. */
static bool is_at_hand(const Request *request, const Field *field) {
    Service *service = request->service;
    TensorId id;
    if (field->stored.descriptor >= 0) return disk_is_linked(field->stored.descriptor);
    return name_store_recall(service->names, &request->caller.owner, text_trim(field_text(field)), &id) &&
           residents_have(&service->residents, &id);
}

bool request_uses_store(const Request *request) {
    for (const Field *field = request->fields; field; field = field->next)
        if (field->role == FIELD_STORED && !is_at_hand(request, field)) return true;
    return request->route->handler->reads_tensor;
}

static bool may_store(const Request *request) {
    return request->route->handler->stores_unasked || text_is(request_text(request, "format"), "tensor");
}

bool request_is_query(const Request *request) {
    bool has_file = false, has_resident = false;
    for (const Field *field = request->fields; field; field = field->next) {
        if (field->role == FIELD_STORED && !residents_have(&request->service->residents, &field->stored.id))
            return false;
        has_resident |= field->role == FIELD_STORED;
        has_file |= field->role == FIELD_FILE && field->parameter.kind >= PARAMETER_OPERAND;
    }
    return has_file && has_resident && !may_store(request);
}

static void append_field(Buffer *key, Text text) {
    buffer_append_unsigned(key, text.length);
    buffer_append_character(key, ':');
    buffer_append_text(key, text);
}

/* The cache must not answer for a tensor that has been deleted or a name that has moved, nor accepted work fail or
 * change because of that. */
static Status hold(Request *request, Text reference, HeldTensor *held) {
    if (held->descriptor >= 0) return STATUS_OK;
    return name_store_hold(request->service->names, &request->task, &request->caller, reference, held);
}

static Status hold_operand(Request *request, Field *field) {
    Text reference = text_trim(field_text(field));
    Status status = hold(request, reference, &field->stored);
    if (status == STATUS_OK && !residents_have(&request->service->residents, &field->stored.id))
        request->weight += field->stored.bytes;
    if (status != STATUS_NOT_FOUND || tensor_id_is_valid(reference)) return status;
    diagnostics_clear(&request->task.diagnostics);
    return task_fail(&request->task, status, NO_PLACE,
                     "'%s' is '%.*s', and there is no stored tensor of that name; " SENDING_ADVICE, field->name,
                     TEXT_ARGUMENTS(reference), field->name);
}

static Status append_parameter(Request *request, Field *field, Buffer *scratch, Buffer *key) {
    const Parameter *parameter = &field->parameter;
    if (request->route->handler->prepare && strcmp(field->name, "format") == 0) return STATUS_OK;
    if (field->role == FIELD_STORED) TRY(hold_operand(request, field));
    Text value = field->role == FIELD_STORED ? text_from(field->stored.id.text)
                 : parameter_is_input(parameter)
                     ? digest_bytes(&field->content.digest)
                     : parameter_normalize(parameter, field_text(field), request->options, scratch);
    key->failed |= scratch->failed;
    if (!value.data) return STATUS_OK;
    append_field(key, text_from(field->name));
    append_field(key, value);
    if (parameter->kind >= PARAMETER_FILE) buffer_format(key, "%u,%u,", field->role, field->named_format);
    return STATUS_OK;
}

static Status describe(Request *request, Buffer *scratch, Buffer *key) {
    const Handler *handler = request->route->handler;
    append_field(key, text_from(request->service->fingerprint));
    append_field(key, text_from(request->route->operation));
    append_field(key, text_from(request->variable));
    /* Equal requests share one run, and it stores for one owner. */
    append_field(key, text_from(may_store(request) ? request->caller.owner.text : ""));
    if (handler->reads_tensor) TRY(hold(request, text_from(request->variable), &request->subject));
    if (handler->prepare) TRY(handler->prepare(request, key));
    buffer_append_character(key, '\n');
    for (Field *field = request->fields; field; field = field->next)
        TRY(append_parameter(request, field, scratch, key));
    return !key->failed && digest_of(buffer_text(key), &request->key)
               ? STATUS_OK
               : task_fail(&request->task, STATUS_OUT_OF_MEMORY, NO_PLACE, "%s", status_describe(STATUS_OUT_OF_MEMORY));
}

Status request_make_key(Request *request) {
    Buffer key = {.budget = &request->service->spool.reserve}, scratch = key;
    Status status = describe(request, &scratch, &key);
    buffer_free(&scratch);
    buffer_free(&key);
    return status;
}
