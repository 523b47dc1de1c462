/* The routes that look inside a stored tensor: its picture, its entries and its labels. */
#include "api/tensor_io.h"
#include "core/formats/write.h"

/* JSON is sent in runs this long, so that a reply of all the labels takes little memory. */
#define JSON_RUN (256 * KIBIBYTE)

static Status view(Call *call, Status (*reply)(Call *call, const Tensor *tensor)) {
    Tensor tensor;
    double start = clock_seconds();
    TRY(read_stored(call, &call->request->subject, &tensor));
    call->read_seconds = clock_seconds() - start;
    Status status = reply(call, &tensor);
    tensor_free(&tensor);
    return status;
}

/* The last character stays, since it tells whether a comma must follow. */
static Status send_long_json(Call *call) {
    Buffer *json = &call->json;
    if (json->failed) return task_fail_memory(call->task);
    if (json->length < JSON_RUN) return STATUS_OK;
    TRY(reply_text(call, "application/json", (Text){json->data, json->length - 1}));
    json->data[0] = json->data[json->length - 1];
    json->length = 1;
    return task_check(call->task);
}

static Status reply_picture(Call *call, const Tensor *tensor) {
    TRY(reply_begin(call, "image/svg+xml"));
    return tensor_write_spy(call->task, tensor, reply_output(call));
}

static Status handle_draw(Call *call) { return view(call, reply_picture); }

const Handler draw_tensor_handler = {handle_draw, EFFORT_COMPUTE, draw_tensor_parameters, .reads_tensor = true};

static void json_entry(Buffer *json, TensorCursor *cursor) {
    const Tensor *tensor = cursor->tensor;
    ValueType type = tensor_type(tensor);
    uint64_t coordinates[MAX_ORDER];
    Element value = {0};
    memcpy(&value, (const char *)tensor_values(tensor) + cursor->entry * value_size(type), value_size(type));
    tensor_cursor_next(cursor, coordinates);
    json_open(json, NULL, '[');
    for (int mode = 0; mode < tensor->shape.order; mode++)
        if (labels_exist(&tensor->labels[mode]))
            json_text(json, NULL, labels_at(&tensor->labels[mode], coordinates[mode]));
        else
            json_unsigned(json, NULL, coordinates[mode]);
    json_element(json, NULL, type, value);
    json_close(json, ']');
}

static Status reply_entries(Call *call, const Tensor *tensor) {
    Offset total = tensor_entries(tensor), first = MINIMUM(request_count(call->request, "offset", 0), total);
    Offset end = MINIMUM(first + request_count(call->request, "limit", DEFAULT_PAGE_LENGTH), total);
    Buffer *json = reply_object(call);
    json_shape(json, &tensor->shape);
    json_string(json, "type", value_type_name(tensor_type(tensor)));
    json_unsigned(json, "total", total);
    json_unsigned(json, "offset", first);
    if (end < total) json_unsigned(json, "next", end);
    json_open(json, "data", '[');
    if (first < end)
        for (TensorCursor cursor = tensor_cursor(tensor, first); cursor.entry < end;) {
            json_entry(json, &cursor);
            TRY(send_long_json(call));
        }
    json_close(json, ']');
    return reply_json(call);
}

static Status handle_entries(Call *call) { return view(call, reply_entries); }

const Handler list_entries_handler = {handle_entries, EFFORT_COMPUTE, list_entries_parameters, .reads_tensor = true};

static Status json_labels(Call *call, const Labels *labels, uint64_t first, uint64_t end) {
    json_open(&call->json, NULL, '[');
    for (uint64_t coordinate = first; coordinate < MINIMUM(end, labels->count); coordinate++) {
        json_text(&call->json, NULL, labels_at(labels, coordinate));
        TRY(send_long_json(call));
    }
    json_close(&call->json, ']');
    return STATUS_OK;
}

static Status reply_labels(Call *call, const Tensor *tensor) {
    uint64_t first = request_count(call->request, "offset", 0);
    uint64_t end = first + request_count(call->request, "limit", INT64_MAX);
    bool has_more = false;
    Buffer *json = reply_object(call);
    json_shape(json, &tensor->shape);
    json_open(json, "labels", '[');
    for (const Labels *labels = tensor->labels; labels < tensor->labels + tensor->shape.order; labels++) {
        if (labels_exist(labels))
            TRY(json_labels(call, labels, first, end));
        else
            json_raw(json, NULL, TEXT("null"));
        has_more |= end < labels->count;
    }
    json_close(json, ']');
    if (has_more) json_unsigned(json, "next", end);
    return reply_json(call);
}

static Status handle_labels(Call *call) { return view(call, reply_labels); }

const Handler list_labels_handler = {handle_labels, EFFORT_COMPUTE, list_labels_parameters, .reads_tensor = true};
