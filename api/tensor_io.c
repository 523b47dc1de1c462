#include "api/tensor_io.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/problem.h"
#include "core/formats/read.h"
#include "core/formats/write.h"
#include "core/numbers/number_text.h"

static Status read_options_of(Call *call, const char *prefix, ReadOptions *options) {
    *options = (ReadOptions){.prefix = prefix, .max_inflated = call_service(call)->settings->max_inflated};
    for (const Field *field = call->request->fields; field; field = field->next)
        if (field->parameter.kind == PARAMETER_READ_OPTION && text_starts_with(text_from(field->name), prefix))
            TRY(read_option_set(call->task, options, text_from(prefix), text_from(field->parameter.name),
                                field_text(field)));
    return STATUS_OK;
}

static Status read_file(Call *call, const Field *field, TensorInput *input, ReadReport *report) {
    const Upload *upload = &field->content;
    TensorFile file = {.operand = text_from(field->name), .file_name = text_from(field->file_name)};
    if (upload->file < 0) {
        file.content = field_text(field);
        file.may_lend = true;
    } else {
        file.read = upload_read;
        file.context = (void *)upload;
        file.length = upload->file_length;
    }
    char prefix[MAX_FIELD_NAME + 1] = "";
    if (field->parameter.kind != PARAMETER_FILE) snprintf(prefix, sizeof prefix, "%s.", field->name);
    TRY(read_options_of(call, prefix, &file.options));
    return tensor_read(call->task, &file, &input->tensor, report);
}

Status read_input(Call *call, const Field *field, TensorInput *input) {
    double start = clock_seconds();
    ReadReport report = {0};
    Status status = field->role == FIELD_STORED ? read_stored(call, &field->stored, &input->tensor)
                                                : read_file(call, field, input, &report);
    input->format = report.format;
    input->is_vector = report.is_vector;
    /* Sorting and merging what a file gave is part of the computation. */
    call->compute_seconds += report.assemble_seconds;
    call->read_seconds += clock_seconds() - start - report.assemble_seconds;
    return status;
}

void json_element(Buffer *json, const char *key, ValueType type, Element element) {
    char digits[NUMBER_TEXT_ROOM];
    Element wide;
    if (type == VALUE_C128) {
        json_open(json, key, '[');
        json_double(json, NULL, element.c128.real);
        json_double(json, NULL, element.c128.imaginary);
        json_close(json, ']');
    } else if (value_kind(type) == VALUE_KIND_INTEGER) {
        values_convert(CONVERSION_WRAPPING, type, &element, VALUE_I64, &wide, 1);
        json_raw(json, key, text_between(digits, number_write_signed(digits, wide.i64)));
    } else if (type == VALUE_F32 && __builtin_isfinite(element.f32)) {
        json_raw(json, key, text_between(digits, number_write_float(digits, element.f32)));
    } else {
        json_double(json, key, type == VALUE_F32 ? element.f32 : element.f64);
    }
}

void json_scalar(Buffer *json, const RunValue *value) {
    if (value->is_boolean)
        json_boolean(json, "value", value->scalar.i8 != 0);
    else
        json_element(json, "value", value->type, value->scalar);
    json_string(json, "type", value->is_boolean ? "i1" : value_type_name(value->type));
}

void json_shape(Buffer *json, const Shape *shape) {
    json_open(json, "shape", '[');
    for (int mode = 0; mode < shape->order; mode++) json_unsigned(json, NULL, shape->sizes[mode]);
    json_close(json, ']');
}

/* The JSON form is one object, and the reply's own members have opened it already. */
static Status write_members(void *context, const void *data, size_t length) {
    FileReply *state = context;
    size_t skipped = state->awaits_brace && length > 0;
    if (skipped) state->awaits_brace = false;
    return output_write(reply_output(state->call), (const char *)data + skipped, length - skipped);
}

Status reply_file_begin(Call *call, Format format, const Diagnostic *remarks, FileReply *state, Output *output) {
    if (format != FORMAT_JSON) {
        *output = reply_output(call);
        return reply_begin(call, format == FORMAT_CSV ? "text/csv; charset=utf-8" : formats[format].media_type);
    }
    *state = (FileReply){call, .awaits_brace = true};
    *output = (Output){write_members, state};
    Buffer *json = call->json.length ? &call->json : reply_object(call);
    json_notes(call);
    json_diagnostics(json, "remarks", remarks, "");
    buffer_append_character(json, ',');
    return json->failed ? task_fail_memory(call->task)
                        : reply_text(call, formats[format].media_type, buffer_text(json));
}

void note_omitted_labels(Call *call, Format format) {
    if (format == FORMAT_CSV) return;
    diagnostics_add(&call->notes, SEVERITY_REMARK, NO_PLACE,
                    "format=%s has no place for labels; format=csv writes them, and GET /tensors/{name}/labels lists "
                    "those of a stored tensor",
                    formats[format].name);
}

Status reply_file(Call *call, Tensor *tensor, Format format) {
    FileReply state;
    Output output;
    format = tensor_choose_format(tensor, format);
    TRY(tensor_check_writable(call->task, &tensor->shape, tensor_type(tensor), format));
    if (tensor_has_labels(tensor)) note_omitted_labels(call, format);
    TRY(reply_file_begin(call, format, call->task->diagnostics.first, &state, &output));
    result_take_tensor(call->result, &call->task->budget, tensor, format);
    call_begin_stage(call, 1);
    return tensor_write(call->task, tensor, format, output);
}
