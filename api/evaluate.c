/* POST /evaluate, and GET /functions. */
#include "core/driver/evaluate.h"

#include "api/tensor_io.h"
#include "core/formats/write.h"

static bool stores_result(const Request *request) { return text_is(request_text(request, "format"), "tensor"); }

static bool wants_text(const Request *request) { return request->accepts_text && !request_field(request, "format"); }

static bool is_operand(const Field *field) { return field->parameter.kind == PARAMETER_NAMED; }

/* Any name can be an operand's, so a misspelt parameter shows only by the expression's not having it. */
static Status check_unused(Task *task, const Field *field) {
    Suggestion suggestion = {.word = text_from(field->name)};
    for (const Parameter *row = evaluate_parameters; row->kind != PARAMETER_NAMED; row++)
        suggestion_offer(&suggestion, row->name);
    if (!suggestion.nearest || field->role == FIELD_FILE) return STATUS_OK;
    return task_fail(task, STATUS_MALFORMED, NO_PLACE, "unknown parameter '%s'; did you mean '%s'?", field->name,
                     suggestion.nearest);
}

static Status prepare(Request *request, Buffer *key) {
    size_t count = 0;
    for (const Field *field = request->fields; field; field = field->next) count += is_operand(field);
    if (count > MAX_EXPRESSION_OPERANDS)
        return task_fail(&request->task, STATUS_TOO_LARGE, NO_PLACE, "an expression takes at most %d operands",
                         MAX_EXPRESSION_OPERANDS);
    buffer_format(key, "%d,%d", stores_result(request) ? -1 : (int)request_reply_format(request), wants_text(request));
    return STATUS_OK;
}

typedef struct ExpressionReply {
    Call *call;
    EvaluateJob job;
    EvaluateOperand operands[MAX_EXPRESSION_OPERANDS];
    TensorInput inputs[MAX_EXPRESSION_OPERANDS];
    Format format_of_files; /* of the first that has one */
    Buffer expression;
    double first_share, last_share; /* of the request's progress, between which the job's lies */
    Output output;                  /* of a result that is sent while it is computed */
} ExpressionReply;

static Status read_operands(ExpressionReply *reply) {
    Call *call = reply->call;
    EvaluateJob *job = &reply->job;
    TRY(call_source(call, "expression", &reply->expression, &job->options.expression));
    for (const Field *field = call->request->fields; field; field = field->next) {
        if (!is_operand(field)) continue;
        TensorInput *input = &reply->inputs[job->operand_count];
        EvaluateOperand *operand = &reply->operands[job->operand_count++];
        *operand = (EvaluateOperand){text_from(field->name), .number = field_text(field)};
        bool is_used = evaluate_uses(job, operand->name);
        if (!is_used) TRY(check_unused(call->task, field));
        if (!is_used || field->role == FIELD_TEXT) continue;
        TRY(read_input(call, field, input));
        if (input->is_vector) TRY(tensor_require_order(call->task, &input->tensor, 1, NO_PLACE));
        operand->tensor = &input->tensor;
        if (reply->format_of_files == FORMAT_UNKNOWN) reply->format_of_files = input->format;
    }
    return STATUS_OK;
}

static void take_timings(const ExpressionReply *reply) {
    reply->call->optimize_seconds = reply->job.optimize_seconds;
    reply->call->compute_seconds = reply->job.compute_seconds;
}

static Status explain(ExpressionReply *reply) {
    EvaluateExplanation explanation;
    Status status = evaluate_explain(reply->call->task, &reply->job, &explanation);
    if (status == STATUS_OK) {
        take_timings(reply);
        call_keep_notes(reply->call);
        Buffer *json = reply_object(reply->call);
        json_text(json, "before", buffer_text(&explanation.before));
        json_text(json, "after", buffer_text(&explanation.after));
        json_shape(json, &explanation.shape);
        json_string(json, "type", value_type_name(explanation.type));
        json_boolean(json, "dense", explanation.is_dense);
        if (explanation.method) {
            json_string(json, "method", explanation.method);
            json_string(json, "method_reason", explanation.method_reason);
        }
        json_unsigned(json, "products", explanation.products);
        json_unsigned(json, "estimated_entries", explanation.entries);
        json_unsigned(json, "estimated_bytes", explanation.bytes);
        status = reply_json_with_notes(reply->call);
    }
    evaluate_explanation_free(&explanation);
    return status;
}

/* Unless one is asked for, it is that of the files, where that can hold the result. */
static Format choose_format(const ExpressionReply *reply, int order, bool has_labels) {
    const Request *request = reply->call->request;
    Format format = request_reply_format(request), of_files = reply->format_of_files;
    if (format != FORMAT_UNKNOWN) return format;
    if (has_labels && order <= 2) return FORMAT_CSV;
    if ((of_files == FORMAT_NPY || of_files == FORMAT_NPZ) && !wants_text(request)) return FORMAT_NUMPY;
    if (order > 2) return FORMAT_TNS;
    bool is_text = of_files == FORMAT_MTX || of_files == FORMAT_TNS || of_files == FORMAT_CSV;
    return wants_text(request) && !is_text ? FORMAT_MTX : of_files;
}

static Status send_result(ExpressionReply *reply, Tensor *result) {
    Call *call = reply->call;
    take_timings(reply);
    call_keep_notes(call);
    if (result->shape.order == 0 && !text_is(request_text(call->request, "format"), "npy")) {
        ValueType type = tensor_type(result);
        json_scalar(reply_object(call), &(RunValue){.type = type, element_load(type, tensor_values(result), 0)});
        return reply_json_with_notes(call);
    }
    if (!stores_result(call->request))
        return reply_file(call, result, choose_format(reply, result->shape.order, tensor_has_labels(result)));
    TensorInfo info;
    TRY(store_results(call, result, 1, &info));
    json_tensor_info(reply_object(call), &info);
    return reply_json_with_notes(call);
}

static void begin_stage(void *context, double end) {
    ExpressionReply *reply = context;
    call_begin_stage(reply->call, reply->first_share + end * (reply->last_share - reply->first_share));
}

static void restart(void *context) {
    ExpressionReply *reply = context;
    reply_restart(reply->call);
    reply->first_share = 0;
    reply->last_share = 0.3; /* up to the run of the chain that only counts entries */
}

static Status write_streamed(void *context, const void *data, size_t length) {
    ExpressionReply *reply = context;
    if (reply->call->stage->end < 1) call_begin_stage(reply->call, 1);
    return output_write(reply->output, data, length);
}

static Status send_chain(void *context, const Chain *chain, const Labels *labels, const Diagnostic *remarks) {
    ExpressionReply *reply = context;
    FileReply state;
    bool has_labels = labels_exist(&labels[0]) || labels_exist(&labels[1]);
    Format format = choose_format(reply, 2, has_labels);
    format = format == FORMAT_UNKNOWN ? FORMAT_MTX : format == FORMAT_NUMPY ? FORMAT_NPZ : format;
    take_timings(reply);
    reply->call->omits_compute = true;
    if (has_labels) note_omitted_labels(reply->call, format);
    TRY(reply_file_begin(reply->call, format, remarks, &state, &reply->output));
    return chain_write_file(reply->call->task, chain, labels, format, (Output){write_streamed, reply});
}

static Status compute(ExpressionReply *reply) {
    Call *call = reply->call;
    EvaluateJob *job = &reply->job;
    reply->first_share = call->stage->end;
    reply->last_share = 0.9;
    job->context = reply;
    job->begin_stage = begin_stage;
    job->restart = restart;
    if (!stores_result(call->request) && request_reply_format(call->request) != FORMAT_NPY)
        job->take_chain = send_chain;
    Tensor result;
    TRY(evaluate_run(call->task, job, &result));
    Status status = call->omits_compute ? STATUS_OK : send_result(reply, &result);
    tensor_free(&result);
    return status;
}

static Status handle_evaluate(Call *call) {
    ExpressionReply *reply = memory_allocate_zeroed(&call->task->budget, 1, sizeof *reply);
    if (!reply) return task_fail_memory(call->task);
    reply->call = call;
    reply->expression.budget = &call->task->budget;
    reply->job = (EvaluateJob){*(const EvaluateOptions *)call->request->options, reply->operands};
    Status status = read_operands(reply);
    if (status == STATUS_OK) {
        reply->job.compute_seconds = call->compute_seconds;
        call_keep_notes(call);
        status = request_switch(call->request, "explain") ? explain(reply) : compute(reply);
    }
    for (size_t index = 0; index < reply->job.operand_count; index++) tensor_free(&reply->inputs[index].tensor);
    buffer_free(&reply->expression);
    memory_free(reply);
    return status;
}

const Handler evaluate_handler = {handle_evaluate,         EFFORT_COMPUTE,       evaluate_parameters,
                                  sizeof(EvaluateOptions), .body = "expression", .prepare = prepare,
                                  .is_cached = true};

static Status list_functions(Call *call) {
    Buffer *json = reply_object(call);
    json_open(json, "functions", '[');
    const FunctionDescription *function;
    for (size_t index = 0; (function = evaluate_function_at(index)); index++) {
        json_open(json, NULL, '{');
        json_string(json, "name", function->name);
        json_string(json, "parameters", function->parameters);
        json_string(json, "summary", function->summary);
        json_close(json, '}');
    }
    json_close(json, ']');
    return reply_json(call);
}

const Handler functions_handler = {list_functions, EFFORT_INSTANT};
