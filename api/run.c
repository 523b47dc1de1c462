/* POST /run. */
#include <stdio.h>

#include "api/tensor_io.h"

static const Parameter parameters[] = {
    {"program", PARAMETER_SOURCE, .is_required = true},
    {"arg", PARAMETER_ARGUMENT},
    {"entry", .initial = ""},
    {"passes", .initial = DEFAULT_RUN_PASSES},
    {"filename"},
    {"format", .choices = CHOICES(FILE_FORMAT_NAMES, "tensor"), .initial = "tensor"},
    {0},
};

typedef struct Arguments {
    TensorInput inputs[MAX_ARGUMENTS];
    RunArgument values[MAX_ARGUMENTS];
    size_t count;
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
    for (const Field *field;
         arguments->count < MAX_ARGUMENTS && (field = argument_field(call->request, arguments->count));) {
        TensorInput *input = &arguments->inputs[arguments->count];
        RunArgument *value = &arguments->values[arguments->count++];
        if (field->role == FIELD_TEXT) {
            value->text = text_trim(field_text(field));
            continue;
        }
        TRY(read_input(call, field, input));
        if (!tensor_has_matrix(&input->tensor))
            TRY(tensor_require_order(call->task, &input->tensor, 2, (Place){.file = text_from(field->name)}));
        value->matrix = &input->tensor.matrix;
        value->type_advice = "declare the function's argument with values of ";
    }
    call_mark_notes(call);
    return STATUS_OK;
}

static Status describe_value(Call *call, const RunValue *value) {
    json_open(&call->json, NULL, '{');
    if (value->kind == RUN_VALUE_SCALAR) {
        json_scalar(&call->json, value);
    } else {
        Tensor tensor = tensor_of_value(value);
        TensorInfo info;
        TRY(store_and_describe(call, &tensor, &info));
        json_raw(&call->json, "notes", TEXT("[]"));
    }
    json_close(&call->json, '}');
    return STATUS_OK;
}

static Status reply_results(Call *call, const RunResult *result) {
    Format format = request_file_format(call->request);
    if (format != FORMAT_UNKNOWN && result->value_count == 1 && result->values[0].kind != RUN_VALUE_SCALAR) {
        Tensor tensor = tensor_of_value(&result->values[0]);
        return reply_file(call, &tensor, format);
    }
    Buffer *json = reply_object(call);
    json_open(json, "results", '[');
    for (size_t index = 0; index < result->value_count; index++) TRY(describe_value(call, &result->values[index]));
    json_close(json, ']');
    json_text(json, "output", buffer_text(&result->output));
    json_notes(call);
    json_remarks(call);
    return reply_json(call);
}

static Status run(Call *call, Source program, const Arguments *arguments) {
    RunRequest request = {.program = program,
                          .entry = request_text(call->request, "entry"),
                          .passes = request_text(call->request, "passes"),
                          .arguments = arguments->values,
                          .argument_count = arguments->count,
                          .max_output = call_service(call)->settings->max_output};
    RunResult result;
    call_begin_stage(call, 0.5); /* how many products a program will make is not known */
    Status status = run_program(call->task, &request, &result);
    call->optimize_seconds = result.optimize_seconds;
    call->compute_seconds += result.compute_seconds;
    if (status == STATUS_INVALID) call_reword(call, "; use type=", "; declare the function's argument with values of ");
    if (status == STATUS_OK) {
        status = reply_results(call, &result);
    } else if (result.output.length > 0) {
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
    Source program;
    Status status = call_source(call, "program", &scratch, &program);
    if (status == STATUS_OK) status = read_arguments(call, arguments);
    if (status == STATUS_OK) status = run(call, program, arguments);
    for (size_t index = 0; index < arguments->count; index++) tensor_free(&arguments->inputs[index].tensor);
    memory_free(arguments);
    buffer_free(&scratch);
    return status;
}

const Handler run_handler = {handle_run,        EFFORT_COMPUTE,     parameters,
                             .body = "program", .prepare = prepare, .is_cached = true};
