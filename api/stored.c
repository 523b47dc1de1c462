#include "api/stored.h"

#include "api/tensor_io.h"
#include "core/formats/common/quote.h"

/* ---- Requests ---- */

/* An expression may have an operand of the same name. */
static const Field *option_field(const Request *request, const char *name) {
    const Field *field = request_field(request, name);
    return field && !parameter_is_input(&field->parameter) ? field : NULL;
}

Status read_owner(Task *task, const Request *request, const char *parameter, Owner *owner) {
    Text text = request_text(request, parameter);
    if (!text.data) return task_fail(task, STATUS_MALFORMED, NO_PLACE, "the parameter '%s' is missing", parameter);
    if (owner_from_text(text, owner)) return STATUS_OK;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'%s' is %s, but an owner has " OWNER_RULE, parameter,
                     quote(text).text);
}

Status request_settle_owner(Request *request) {
    Owner owner;
    if (!option_field(request, "owner")) return STATUS_OK;
    TRY(read_owner(&request->task, request, "owner", &owner));
    request->is_forbidden = !caller_sees(&request->caller, &owner);
    if (request->is_forbidden)
        return task_fail(&request->task, STATUS_INVALID, NO_PLACE, "only an admin's token may act for another owner");
    request->caller.owner = owner;
    return STATUS_OK;
}

static Status check_name_list(Task *task, Text names) {
    for (Text rest = names; rest.length > 0;) {
        Text name = text_split(&rest, ',');
        TRY(tensor_name_check(task, name));
        for (Text later = rest; later.length > 0;)
            if (text_equal(text_split(&later, ','), name))
                return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'name' has %s twice", quote(name).text);
    }
    return STATUS_OK;
}

static size_t count_names(Text names) {
    size_t count = names.length > 0;
    for (size_t index = 0; index < names.length; index++) count += names.data[index] == ',';
    return count;
}

Status request_settle_names(Request *request) {
    const Handler *handler = request->route->handler;
    const Field *field = option_field(request, "name");
    if (!field) return STATUS_OK;
    Text names = field_text(field), format = request_text(request, "format");
    size_t count = count_names(names);
    bool is_list = handler->stores_unasked && count > 1 && count <= MAX_FIELDS && names.data[names.length - 1] != ',';
    TRY(is_list ? check_name_list(&request->task, names) : tensor_name_check(&request->task, names));
    if (!handler->is_cached || text_is(format, "tensor")) return STATUS_OK;
    if (!format.data) return request_add_parameter(request, TEXT("format"), TEXT("tensor"));
    return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE,
                     "'name' stores the result, and format %s sends it; store it, and then GET /tensors/NAME?format=",
                     quote(format).text);
}

/* ---- Origins ---- */

typedef enum OriginPart { ORIGIN_OPERANDS, ORIGIN_FILES, ORIGIN_PARAMETERS, ORIGIN_PART_COUNT } OriginPart;
static const char *const origin_part_names[] = {"operands", "files", "parameters"};

enum { LONGEST_ORIGIN_VALUE = 2048, ORIGIN_CLOSING_ROOM = 64 };

/* The data is NULL if the field has no place in that part. */
static Text origin_value(const Field *field, OriginPart part) {
    bool is_upload = field->role == FIELD_FILE || field->parameter.kind == PARAMETER_SOURCE;
    /* Unlike a program, an expression is short, and says best what its result is. */
    if (part == ORIGIN_PARAMETERS && field->parameter.kind == PARAMETER_SOURCE &&
        strcmp(field->name, "expression") == 0)
        return field_text(field).length == upload_length(&field->content) ? field_text(field) : (Text){0};
    if (field->role == FIELD_STORED) return part == ORIGIN_OPERANDS ? text_from(field->stored.id.text) : (Text){0};
    if (is_upload && parameter_is_input(&field->parameter))
        return part == ORIGIN_FILES && field->parameter.kind != PARAMETER_FILE ? text_from(field->file_name)
                                                                               : (Text){0};
    Text name = text_from(field->name), value = field_text(field);
    bool is_naming = text_is(name, "name") || text_is(name, "replace") || text_is(name, "filename") ||
                     (text_is(name, "format") && text_is(value, "tensor"));
    return part == ORIGIN_PARAMETERS && !is_naming ? value : (Text){0};
}

/* False if something was cut short, or had no room. */
static bool json_origin_part(Buffer *json, const Request *request, OriginPart part) {
    bool is_open = false, is_whole = true;
    for (const Field *field = request->fields; field; field = field->next) {
        Text value = origin_value(field, part);
        if (!value.data) continue;
        size_t before = json->length;
        if (!is_open) json_open(json, origin_part_names[part], '{');
        json_text(json, field->name, (Text){value.data, MINIMUM(value.length, LONGEST_ORIGIN_VALUE)});
        bool fits = json->length < MAX_ORIGIN_LENGTH - ORIGIN_CLOSING_ROOM;
        if (!fits) json->length = before;
        is_open |= fits;
        is_whole &= fits && value.length <= LONGEST_ORIGIN_VALUE;
    }
    if (is_open) json_close(json, '}');
    return is_whole;
}

static void json_origin(Buffer *json, const Request *request) {
    json_open(json, NULL, '{');
    json_string(json, "route", request->route->path);
    for (const Field *field = request->fields; field; field = field->next)
        if (field->parameter.kind == PARAMETER_FILE && *field->file_name) json_string(json, "file", field->file_name);
    bool is_whole = true;
    for (OriginPart part = 0; part < ORIGIN_PART_COUNT; part++) is_whole &= json_origin_part(json, request, part);
    if (!is_whole) json_boolean(json, "shortened", true);
    json_close(json, '}');
}

/* ---- In and out ---- */

Status read_stored(Call *call, const HeldTensor *held, Tensor *result) {
    Service *service = call_service(call);
    if (call->request->avoids_residents) return tensor_store_load(service->tensors, call->task, held, result);
    return residents_read(&service->residents, service->tensors, call->task, held, &call->resident_uses, result);
}

static Status store(Call *call, const Tensor *tensors, size_t count, const Diagnostics *notes, TensorInfo *infos) {
    const Request *request = call->request;
    Text names = option_field(request, "name") ? request_text(request, "name") : TEXT("");
    call->is_fleeting = call->has_stored = true;
    if (names.length > 0 && count_names(names) != count)
        return task_fail(call->task, STATUS_INVALID, NO_PLACE,
                         "'name' must have one name for each tensor result, with commas between: %zu, not %zu", count,
                         count_names(names));
    TRY(job_store_commit(&call_service(call)->jobs, call->task, &request->key));
    Buffer origin = {.budget = &call->task->budget};
    json_origin(&origin, request);
    NamedPut put = {request->caller.owner, names, buffer_text(&origin), request_switch(request, "replace"), notes};
    Status status = origin.failed ? task_fail_memory(call->task)
                                  : name_store_put(call_service(call)->names, call->task, &put, tensors, count, infos);
    buffer_free(&origin);
    return status;
}

Status store_results(Call *call, const Tensor *tensors, size_t count, TensorInfo *infos) {
    return store(call, tensors, count, NULL, infos);
}

Status store_upload(Call *call, const Tensor *tensor, TensorInfo *info) {
    call_keep_notes(call);
    return store(call, tensor, 1, &call->notes, info);
}

void json_tensor_info(Buffer *json, const TensorInfo *info) {
    const Naming *naming = &info->naming;
    json_string(json, "id", info->id.text);
    if (*naming->name) {
        json_string(json, "name", naming->name);
        json_string(json, "owner", naming->owner.text);
        json_date(json, "created", naming->created);
        json_raw(json, "origin", text_from(naming->origin));
    }
    if (info->is_damaged) {
        json_boolean(json, "damaged", true);
        return;
    }
    json_shape(json, &info->shape);
    json_unsigned(json, "entries", info->entries);
    json_string(json, "type", value_type_name(info->type));
    json_unsigned(json, "bytes", info->bytes);
    if (info->is_dense) json_boolean(json, "dense", true);
    if (!info->labelled_modes) return;
    json_open(json, "labelled", '[');
    for (int mode = 0; mode < info->shape.order; mode++)
        if (info->labelled_modes >> mode & 1) json_unsigned(json, NULL, (uint64_t)mode);
    json_close(json, ']');
}
