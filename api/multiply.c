/* POST /multiply. */
#include "core/driver/multiply.h"
#include "api/tensor_io.h"
#include "core/formats/write.h"

static bool stores_result(const Request *request) { return text_is(request_text(request, "format"), "tensor"); }

static bool wants_text(const Request *request) { return request->accepts_text && !request_field(request, "format"); }

static Status prepare(Request *request, Buffer *key) {
    if (multiply_result_order(request->options) > 0)
        buffer_format(key, "%d,%d", stores_result(request) ? -1 : (int)request_reply_format(request),
                      wants_text(request));
    return STATUS_OK;
}

/* ---- Operands ---- */

static bool has_read_options(const Field *field) {
    return field->next && text_starts_with(text_from(field->next->name), field->name) &&
           field->next->name[strlen(field->name)] == '.';
}

static bool reads_alike(const Field *one, const Field *other) {
    return one->role == other->role && one->named_format == other->named_format &&
           digest_equal(&one->content.digest, &other->content.digest) && !has_read_options(one) &&
           !has_read_options(other);
}

/* A file sent twice, as for a masked square, is read once, unless there was something to say about it. */
static Status read_operands(Call *call, TensorInput *inputs, const Tensor **tensors) {
    const Field *fields[MULTIPLY_OPERAND_COUNT];
    for (int operand = 0; operand < MULTIPLY_OPERAND_COUNT; operand++) {
        const Field *field = fields[operand] = request_field(call->request, multiply_operand_names[operand]);
        for (int earlier = 0; field && earlier < operand && call->task->diagnostics.count == 0; earlier++)
            if (fields[earlier] && reads_alike(fields[earlier], field)) tensors[operand] = tensors[earlier];
        if (!field || tensors[operand]) continue;
        TRY(read_input(call, field, &inputs[operand]));
        if (inputs[operand].is_vector) TRY(tensor_require_order(call->task, &inputs[operand].tensor, 1, NO_PLACE));
        tensors[operand] = &inputs[operand].tensor;
    }
    return STATUS_OK;
}

/* ---- Replies ---- */

typedef struct ProductReply {
    Call *call;
    MultiplyJob job;
    Format format;
    Output output; /* of a result that is sent while it is computed */
} ProductReply;

static void take_timings(const ProductReply *reply) {
    reply->call->optimize_seconds = reply->job.optimize_seconds;
    reply->call->compute_seconds = reply->job.compute_seconds;
}

static Status explain(ProductReply *reply) {
    MultiplyExplanation explanation;
    Status status = multiply_explain(reply->call->task, &reply->job, &explanation);
    if (status == STATUS_OK) {
        take_timings(reply);
        Buffer *json = reply_object(reply->call);
        json_text(json, "before", buffer_text(&explanation.before));
        json_text(json, "after", buffer_text(&explanation.after));
        json_shape(json, &explanation.shape);
        json_string(json, "type", value_type_name(explanation.type));
        if (explanation.estimate.method) {
            json_string(json, "method", explanation.estimate.method);
            json_string(json, "method_reason", explanation.estimate.method_reason);
        }
        json_unsigned(json, "products", explanation.estimate.products);
        json_unsigned(json, "estimated_entries", explanation.estimate.entries);
        json_unsigned(json, "estimated_bytes", explanation.estimate.bytes);
        status = reply_json_with_notes(reply->call);
    }
    multiply_explanation_free(&explanation);
    return status;
}

static Status send_result(void *context, Tensor *result) {
    ProductReply *reply = context;
    Call *call = reply->call;
    take_timings(reply);
    if (result->shape.order == 0 && !text_is(request_text(call->request, "format"), "npy")) {
        ValueType type = tensor_type(result);
        json_scalar(reply_object(call), &(RunValue){.type = type, element_load(type, tensor_values(result), 0)});
        return reply_json_with_notes(call);
    }
    if (!stores_result(call->request)) return reply_file(call, result, reply->format);
    TensorInfo info;
    TRY(store_results(call, result, 1, &info));
    json_tensor_info(reply_object(call), &info);
    return reply_json_with_notes(call);
}

static void restart(void *context) {
    Call *call = ((ProductReply *)context)->call;
    reply_restart(call);
    call_begin_stage(call, 0.3); /* for the run of the chain that only counts entries */
}

static Status write_streamed(void *context, const void *data, size_t length) {
    ProductReply *reply = context;
    if (reply->call->stage->end < 1) call_begin_stage(reply->call, 1);
    return output_write(reply->output, data, length);
}

static bool has_labels(const MultiplyJob *job) {
    return labels_exist(&job->labels[0]) || labels_exist(&job->labels[1]);
}

static Status send_chain(void *context, const Chain *chain, const Diagnostic *remarks) {
    ProductReply *reply = context;
    FileReply state;
    take_timings(reply);
    reply->call->omits_compute = true;
    if (has_labels(&reply->job)) note_omitted_labels(reply->call, reply->format);
    TRY(reply_file_begin(reply->call, reply->format, remarks, &state, &reply->output));
    return chain_write_file(reply->call->task, chain, reply->job.labels, reply->format,
                            (Output){write_streamed, reply});
}

static Status compute(ProductReply *reply) {
    /* Writing an entry takes about as long as computing it, and a chain that ends in fewer is all computation. */
    call_begin_stage(reply->call, reply->job.program.step_count > 0 ? 0.95 : 0.5);
    bool can_stream = !stores_result(reply->call->request) && reply->format != FORMAT_NPY;
    return multiply_run(reply->call->task, &reply->job,
                        &(ResultReceiver){reply, send_result, restart, can_stream ? send_chain : NULL});
}

static Format choose_format(const Request *request, const MultiplyJob *job, Format of_a) {
    Format format = request_reply_format(request);
    if (format == FORMAT_UNKNOWN) format = of_a == FORMAT_NPY ? FORMAT_NUMPY : of_a;
    if (format == FORMAT_UNKNOWN) format = has_labels(job) ? FORMAT_CSV : job->gives_dense ? FORMAT_NPY : FORMAT_MTX;
    bool is_text = format == FORMAT_MTX || format == FORMAT_TNS || format == FORMAT_CSV;
    return wants_text(request) && !is_text ? FORMAT_MTX : format;
}

static Status handle_multiply(Call *call) {
    TensorInput inputs[MULTIPLY_OPERAND_COUNT] = {0};
    const Tensor *tensors[MULTIPLY_OPERAND_COUNT] = {0};
    Status status = read_operands(call, inputs, tensors);
    MultiplyProgram program = *(const MultiplyProgram *)call->request->options;
    Format asked = request_reply_format(call->request);
    program.gives_vectors = asked == FORMAT_NPY || asked == FORMAT_CSV;
    ProductReply reply = {call};
    if (status == STATUS_OK) status = multiply_begin(call->task, &program, tensors, &reply.job);
    if (status == STATUS_OK) {
        reply.format = choose_format(call->request, &reply.job, inputs[OPERAND_A].format);
        reply.job.compute_seconds += call->compute_seconds;
        call_keep_notes(call);
        status = request_switch(call->request, "explain") ? explain(&reply) : compute(&reply);
    }
    multiply_end(&reply.job);
    for (int operand = 0; operand < MULTIPLY_OPERAND_COUNT; operand++) tensor_free(&inputs[operand].tensor);
    return status;
}

const Handler multiply_handler = {handle_multiply, EFFORT_COMPUTE,     multiply_parameters, sizeof(MultiplyProgram),
                                  .body = "a",     .prepare = prepare, .is_cached = true};
