/* /tensors: storing, listing, describing, renaming and deleting. tensor_views.c has the routes that look inside one. */
#include <stdio.h>

#include "api/tensor_io.h"

static NameStore *store_of(const Call *call) { return call_service(call)->names; }
static Text reference_of(const Call *call) { return text_from(call->request->variable); }

static void json_stored(Buffer *json, const TensorInfo *info) {
    json_tensor_info(json, info);
    if (info->is_damaged) return;
    json_open(json, "notes", '[');
    for (Text rest = text_from(info->notes); rest.length > 0;) json_text(json, NULL, text_split(&rest, '\n'));
    json_close(json, ']');
}

/* ---- POST /tensors ---- */

static Status reply_stored(Call *call, const Tensor *tensor) {
    TensorInfo info;
    char location[sizeof "/tensors/" + MAX_TENSOR_NAME_LENGTH];
    TRY(store_upload(call, tensor, &info));
    snprintf(location, sizeof location, "/tensors/%s",
             request_field(call->request, "name") ? info.naming.name : info.id.text);
    if (call->result->body.length == 0) call->result->status = 201;
    result_add_header(call->result, "Location", text_from(location));
    json_tensor_info(reply_object(call), &info);
    json_notes(call);
    return reply_json(call);
}

static Status handle_store(Call *call) {
    TensorInput input = {0};
    Status status = read_input(call, request_field(call->request, "file"), &input);
    if (status == STATUS_OK) status = reply_stored(call, &input.tensor);
    tensor_free(&input.tensor);
    return status;
}

const Handler store_tensor_handler = {handle_store, EFFORT_COMPUTE, store_tensor_parameters, .body = "file"};

/* ---- GET /tensors ---- */

static Status reply_page(Call *call, const NamePage *page) {
    Buffer *json = reply_object(call);
    json_open(json, "tensors", '[');
    for (size_t index = 0; index < page->count; index++) {
        json_open(json, NULL, '{');
        json_stored(json, &page->rows[index]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_string(json, "owner", call->request->caller.owner.text);
    json_open(json, "total", '{');
    json_unsigned(json, "tensors", page->total_names);
    json_unsigned(json, "bytes", page->total_bytes);
    json_close(json, '}');
    if (*page->next) json_string(json, "next", page->next);
    return reply_json(call);
}

static Status handle_list(Call *call) {
    const Request *request = call->request;
    NameQuery query = {.caller = request->caller,
                       .is_exact = request_field(request, "owner") != NULL,
                       .search = request_text(request, "search"),
                       .sort = request_field(request, "sort") ? request_text(request, "sort") : TEXT("id"),
                       .after = request_text(request, "after"),
                       .is_descending = request_switch(request, "descending"),
                       .limit = request_count(request, "limit", DEFAULT_PAGE_LENGTH)};
    NamePage page = {memory_allocate(&call->task->budget, query.limit, sizeof *page.rows)};
    if (!page.rows) return task_fail_memory(call->task);
    Status status = name_store_list(store_of(call), call->task, &query, &page);
    if (status == STATUS_OK) status = reply_page(call, &page);
    memory_free(page.rows);
    return status;
}

const Handler list_tensors_handler = {handle_list, EFFORT_DISK, list_tensors_parameters};

/* ---- /tensors/{name} ---- */

static Status handle_get(Call *call) {
    Format format = request_file_format(call->request);
    if (format == FORMAT_UNKNOWN) {
        TensorInfo info;
        TRY(name_store_describe(store_of(call), call->task, &call->request->caller, reference_of(call), &info));
        json_stored(reply_object(call), &info);
        return reply_json(call);
    }
    Tensor tensor;
    double start = clock_seconds();
    TRY(read_stored(call, &call->request->subject, &tensor));
    call->read_seconds = clock_seconds() - start;
    Status status = reply_file(call, &tensor, format);
    tensor_free(&tensor);
    return status;
}

const Handler get_tensor_handler = {handle_get, EFFORT_COMPUTE, get_tensor_parameters, .reads_tensor = true};

static Status handle_delete(Call *call) {
    call->result->status = 204;
    return name_store_delete(store_of(call), call->task, &call->request->caller.owner, reference_of(call),
                             request_switch(call->request, "all"));
}

const Handler delete_tensor_handler = {handle_delete, EFFORT_DISK, delete_tensor_parameters};

/* ---- PATCH ---- */

static Status read_receiver(Call *call, Owner *to) {
    if (call->request->caller.is_admin) return read_owner(call->task, call->request, "to", to);
    call->problem_status = 403;
    return task_fail(call->task, STATUS_INVALID, NO_PLACE, "only an admin's token may hand tensors over");
}

static Status handle_rename(Call *call) {
    const Request *request = call->request;
    Owner to;
    TensorInfo info;
    Renaming renaming = {request_text(request, "name"), request_field(request, "to") ? &to : NULL,
                         request_switch(request, "replace")};
    if (renaming.to)
        TRY(read_receiver(call, &to));
    else if (!renaming.name.data)
        return task_fail(call->task, STATUS_MALFORMED, NO_PLACE, "the parameter 'name' is missing: give the new name");
    TRY(name_store_rename(store_of(call), call->task, &request->caller.owner, reference_of(call), &renaming, &info));
    json_stored(reply_object(call), &info);
    return reply_json(call);
}

const Handler rename_tensor_handler = {handle_rename, EFFORT_DISK, rename_tensor_parameters};

static Status handle_hand_over(Call *call) {
    Owner from, to;
    uint64_t tensors, jobs;
    TRY(read_receiver(call, &to));
    TRY(read_owner(call->task, call->request, "owner", &from));
    TRY(name_store_hand_over(store_of(call), call->task, &from, &to, &tensors));
    TRY(job_hand_over(&call_service(call)->jobs, call->task, &from, &to, &jobs));
    Buffer *json = reply_object(call);
    json_unsigned(json, "tensors", tensors);
    json_unsigned(json, "jobs", jobs);
    return reply_json(call);
}

const Handler hand_over_handler = {handle_hand_over, EFFORT_LONG_DISK, hand_over_parameters};
