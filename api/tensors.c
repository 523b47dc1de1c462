/* /tensors. */
#include <stdio.h>
#include <stdlib.h>

#include "api/tensor_io.h"
#include "core/formats/write.h"
#include "core/numbers/decimal.h"

enum { DEFAULT_PAGE = 100 };

static TensorStore *store_of(const Call *call) { return call_service(call)->tensors; }
static Text id_of(const Call *call) { return text_from(call->request->variable); }

static void json_stored(Buffer *json, const TensorInfo *info) {
    json_tensor_info(json, info);
    json_open(json, "notes", '[');
    for (Text rest = text_from(info->notes); rest.length > 0;) json_text(json, NULL, text_split(&rest, '\n'));
    json_close(json, ']');
}

/* ---- POST /tensors ---- */

static Status reply_stored(Call *call, const Tensor *tensor) {
    TensorInfo info;
    char location[sizeof "/tensors/" + TENSOR_ID_LENGTH];
    call_keep_notes(call);
    TRY(tensor_store_put(store_of(call), call->task, tensor, &call->notes, &info));
    snprintf(location, sizeof location, "/tensors/%s", info.id.text);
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

static Status reply_page(Call *call, const TensorInfo *page, size_t count, bool has_more) {
    Buffer *json = reply_object(call);
    json_open(json, "tensors", '[');
    for (const TensorInfo *info = page; info < page + count; info++) {
        json_open(json, NULL, '{');
        if (info->status == STATUS_OK) {
            json_stored(json, info);
        } else {
            json_string(json, "id", info->id.text);
            json_boolean(json, "damaged", true);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
    if (has_more && count > 0) json_string(json, "next", page[count - 1].id.text);
    return reply_json(call);
}

static Status handle_list(Call *call) {
    int64_t size;
    size_t count;
    bool has_more;
    if (!decimal_parse_signed(request_text(call->request, "limit"), &size)) size = DEFAULT_PAGE;
    TensorInfo *page = memory_allocate(&call->task->budget, size, sizeof *page);
    if (!page) return task_fail_memory(call->task);
    Text after = request_text(call->request, "after");
    Status status =
        tensor_store_list(store_of(call), call->task, after.data ? after : TEXT(""), page, size, &count, &has_more);
    if (status == STATUS_OK) status = reply_page(call, page, count, has_more);
    memory_free(page);
    return status;
}

const Handler list_tensors_handler = {handle_list, EFFORT_DISK, list_tensors_parameters};

/* ---- /tensors/{id} ---- */

static Status load(Call *call, Tensor *tensor) {
    double start = clock_seconds();
    Status status = tensor_store_load(store_of(call), call->task, id_of(call), tensor, NULL);
    call->read_seconds = clock_seconds() - start;
    return status;
}

static Status handle_get(Call *call) {
    Format format = request_file_format(call->request);
    if (format == FORMAT_UNKNOWN) {
        TensorInfo info;
        TRY(tensor_store_describe(store_of(call), call->task, id_of(call), &info));
        json_stored(reply_object(call), &info);
        return reply_json(call);
    }
    Tensor tensor;
    TRY(load(call, &tensor));
    Status status = reply_file(call, &tensor, format);
    tensor_free(&tensor);
    return status;
}

const Handler get_tensor_handler = {handle_get, EFFORT_COMPUTE, get_tensor_parameters};

static Status handle_delete(Call *call) {
    call->result->status = 204;
    return tensor_store_delete(store_of(call), call->task, id_of(call));
}

const Handler delete_tensor_handler = {handle_delete, EFFORT_DISK};

static Status handle_draw(Call *call) {
    Tensor tensor;
    TRY(load(call, &tensor));
    Status status = reply_begin(call, "image/svg+xml");
    if (status == STATUS_OK) status = tensor_write_spy(call->task, &tensor, reply_output(call));
    tensor_free(&tensor);
    return status;
}

const Handler draw_tensor_handler = {handle_draw, EFFORT_COMPUTE};
