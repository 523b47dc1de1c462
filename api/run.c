/* POST /run. */
#include <stdio.h>

#include "api/problem.h"
#include "api/tensor_io.h"

enum { MAX_PRINTED_IN_NOTE = 400 };

typedef struct Arguments {
    TensorInput inputs[MAX_ARGUMENTS];
    RunArgument values[MAX_ARGUMENTS];
    size_t count;
    Labels labels; /* of every axis of every tensor, if any has some */
} Arguments;

static const Field *argument_field(const Request *request, size_t index) {
    char name[MAX_FIELD_NAME];
    snprintf(name, sizeof name, "arg%zu", index);
    return request_field(request, name);
}

static Status prepare(Request *request, Buffer *key) {
    size_t given = 0;
    for (const Field *field = request->fields; field; field = field->next)
        given += field->parameter.kind == PARAMETER_ARGUMENT;
    for (size_t index = 0; index < given; index++)
        if (!argument_field(request, index))
            return task_fail(&request->task, STATUS_MALFORMED, NO_PLACE,
                             "'arg%zu' is missing, and a later argument is given", index);
    buffer_append_unsigned(key, request_file_format(request));
    return STATUS_OK;
}

static Status read_arguments(Call *call, Arguments *arguments) {
    Tensor *tensors[MAX_ARGUMENTS];
    Text names[MAX_ARGUMENTS];
    size_t tensor_count = 0;
    for (const Field *field;
         arguments->count < MAX_ARGUMENTS && (field = argument_field(call->request, arguments->count));) {
        TensorInput *input = &arguments->inputs[arguments->count];
        RunArgument *value = &arguments->values[arguments->count++];
        if (field->role == FIELD_TEXT) {
            value->text = text_trim(field_text(field));
            continue;
        }
        TRY(read_input(call, field, input));
        TRY(tensor_make_sparse(call->task, &input->tensor, ZEROS_ARE_ABSENT));
        TRY(run_argument_from_tensor(call->task, &input->tensor, text_from(field->name), value));
        tensors[tensor_count] = &input->tensor;
        names[tensor_count++] = text_from(field->name);
    }
    TRY(tensors_share_labels(call->task, tensors, names, tensor_count, &arguments->labels));
    call_keep_notes(call);
    return STATUS_OK;
}

/* A program sees only positions, so an axis has the labels if it has their number. */
static Tensor labelled_result(const RunValue *value, const Labels *labels) {
    Tensor tensor = run_value_tensor(value);
    for (int mode = 0; mode < tensor.shape.order; mode++)
        if (tensor.shape.sizes[mode] == labels->count) tensor.labels[mode] = labels_borrow(labels);
    return tensor;
}

static Status reply_lone_tensor(Call *call, const RunResult *result, const Labels *labels, Format format) {
    Text printed = buffer_text(&result->output);
    Text start = text_trim((Text){printed.data, MINIMUM(printed.length, MAX_PRINTED_IN_NOTE)});
    if (printed.length > 0 && format == FORMAT_JSON)
        json_text(reply_object(call), "output", printed);
    else if (printed.length > 0)
        diagnostics_add(&call->notes, SEVERITY_REMARK, NO_PLACE,
                        "the program printed %zu bytes, which only a JSON reply has in full: %.*s", printed.length,
                        TEXT_ARGUMENTS(start));
    Tensor tensor = labelled_result(&result->values[0], labels);
    return reply_file(call, &tensor, format);
}

/* `tensors` and `infos` have room for every value. */
static Status store_and_reply(Call *call, const RunResult *result, const Labels *labels, Tensor *tensors,
                              TensorInfo *infos) {
    size_t count = 0;
    for (size_t index = 0; index < result->value_count; index++)
        if (result->values[index].kind != RUN_VALUE_SCALAR)
            tensors[count++] = labelled_result(&result->values[index], labels);
    if (count > 0) TRY(store_results(call, tensors, count, infos));
    Buffer *json = reply_object(call);
    json_open(json, "results", '[');
    for (size_t index = 0; index < result->value_count; index++) {
        json_open(json, NULL, '{');
        if (result->values[index].kind == RUN_VALUE_SCALAR) {
            json_scalar(json, &result->values[index]);
        } else {
            json_tensor_info(json, infos++);
            json_raw(json, "notes", TEXT("[]"));
        }
        json_close(json, '}');
    }
    json_close(json, ']');
    json_text(json, "output", buffer_text(&result->output));
    return reply_json_with_notes(call);
}

static Status reply_results(Call *call, const RunResult *result, const Labels *labels) {
    Format format = request_file_format(call->request);
    if (format != FORMAT_UNKNOWN && result->value_count == 1 && result->values[0].kind != RUN_VALUE_SCALAR)
        return reply_lone_tensor(call, result, labels, format);
    Tensor *tensors = memory_allocate(&call->task->budget, result->value_count, sizeof *tensors);
    TensorInfo *infos = tensors ? memory_allocate(&call->task->budget, result->value_count, sizeof *infos) : NULL;
    Status status = infos ? store_and_reply(call, result, labels, tensors, infos) : task_fail_memory(call->task);
    memory_free(tensors);
    memory_free(infos);
    return status;
}

static Status run(Call *call, RunRequest *request, const Arguments *arguments) {
    if (request->program.name.length == 0) request->program.name = TEXT(UNNAMED_SOURCE);
    request->arguments = arguments->values;
    request->argument_count = arguments->count;
    request->max_output = call_service(call)->settings->max_output;
    RunResult result;
    call_begin_stage(call, 0.5); /* how many products a program will make is not known */
    Status status = run_program(call->task, request, &result);
    call->optimize_seconds = result.optimize_seconds;
    call->compute_seconds += result.compute_seconds;
    if (status == STATUS_OK) status = reply_results(call, &result, &arguments->labels);
    if (status != STATUS_OK && result.output.length > 0 && call->json.length == 0) {
        /* The end of it shows how far the program got. */
        Text output = buffer_text(&result.output);
        json_text(&call->json, "output",
                  text_drop(output, output.length - MINIMUM(output.length, MAX_PARAMETER_LENGTH)));
    }
    run_result_free(&result);
    return status;
}

static Status handle_run(Call *call) {
    Arguments *arguments = memory_allocate_zeroed(&call->task->budget, 1, sizeof *arguments);
    if (!arguments) return task_fail_memory(call->task);
    Buffer scratch = {.budget = &call->task->budget};
    RunRequest request = *(const RunRequest *)call->request->options;
    Status status = call_source(call, "program", &scratch, &request.program.text);
    if (status == STATUS_OK) status = read_arguments(call, arguments);
    if (status == STATUS_OK) status = run(call, &request, arguments);
    for (size_t index = 0; index < arguments->count; index++) tensor_free(&arguments->inputs[index].tensor);
    labels_free(&arguments->labels);
    memory_free(arguments);
    buffer_free(&scratch);
    return status;
}

const Handler run_handler = {handle_run,        EFFORT_COMPUTE,     run_parameters,    sizeof(RunRequest),
                             .body = "program", .prepare = prepare, .is_cached = true, .stores_unasked = true};
