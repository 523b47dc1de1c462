/* POST /multiply. */
#include "api/tensor_io.h"
#include "core/driver/overflow.h"
#include "core/formats/write.h"
#include "core/frontend/multiply_program.h"

static const Parameter parameters[] = {
    {"a", PARAMETER_OPERAND, .is_required = true},
    {"b", PARAMETER_OPERAND},
    {"mask", PARAMETER_OPERAND},
    {"semiring", .is_normalized = true},
    {"then", .is_normalized = true},
    {"type", .is_normalized = true},
    {"overflow", .choices = CHOICES("exact", "wrap"), .is_normalized = true},
    {"transpose_a", PARAMETER_SWITCH, .is_normalized = true},
    {"transpose_b", PARAMETER_SWITCH, .is_normalized = true},
    {"mask_complement", PARAMETER_SWITCH, .is_normalized = true},
    {"format", .choices = CHOICES(FILE_FORMAT_NAMES, "tensor"), .is_normalized = true},
    {"explain", PARAMETER_SWITCH},
    {0},
};

enum { LEFT, RIGHT, MASK, OPERAND_COUNT };
static const char *const operand_names[OPERAND_COUNT] = {"a", "b", "mask"};

typedef struct Operands {
    TensorInput inputs[OPERAND_COUNT];
    Tensor *tensors[OPERAND_COUNT]; /* two may be one; the mask may be NULL */
} Operands;

static MultiplyRequest settings_of(const Request *request) {
    return (MultiplyRequest){.semiring = request_text(request, "semiring"),
                             .then = request_text(request, "then"),
                             .type = request_text(request, "type"),
                             .overflow = request_text(request, "overflow"),
                             .transpose_left = request_switch(request, "transpose_a"),
                             .transpose_right = request_switch(request, "transpose_b"),
                             .mask_complement = request_switch(request, "mask_complement")};
}

static bool stores_result(const Request *request) { return text_is(request_text(request, "format"), "tensor"); }

static bool wants_text(const Request *request) { return request->accepts_text && !request_field(request, "format"); }

static Status prepare(Request *request, Buffer *key) {
    MultiplyRequest given = settings_of(request);
    MultiplyParameters written = {.semiring = given.semiring,
                                  .then = given.then,
                                  .type = given.type,
                                  .overflow = given.overflow,
                                  .transpose_a = given.transpose_left,
                                  .transpose_b = given.transpose_right,
                                  .has_mask = request_field(request, "mask") != NULL,
                                  .mask_complement = given.mask_complement};
    MultiplyProgram program;
    TRY(multiply_program_parse(&request->task, &written, &program));
    multiply_program_normalize(&program, key);
    if (!multiply_program_gives_scalar(&program))
        buffer_format(key, " as %d,%d", stores_result(request) ? -1 : (int)request_reply_format(request),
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
static Tensor *find_twin(const Call *call, const Operands *operands, int operand) {
    const Field *field = request_field(call->request, operand_names[operand]);
    for (int earlier = 0; earlier < operand && call->task->diagnostics.count == 0; earlier++) {
        const Field *candidate = request_field(call->request, operand_names[earlier]);
        if (candidate && reads_alike(candidate, field)) return operands->tensors[earlier];
    }
    return NULL;
}

static Status read_operand(Call *call, Operands *operands, int operand) {
    const Field *field = request_field(call->request, operand_names[operand]);
    operands->tensors[operand] = field              ? find_twin(call, operands, operand)
                                 : operand == RIGHT ? operands->tensors[LEFT]
                                                    : NULL;
    if (!field || operands->tensors[operand]) return STATUS_OK;
    TensorInput *input = &operands->inputs[operand];
    TRY(read_input(call, field, input));
    operands->tensors[operand] = &input->tensor;
    double start = clock_seconds();
    Status status = tensor_require_order(call->task, &input->tensor, 2, (Place){.file = text_from(field->name)});
    call->compute_seconds += clock_seconds() - start;
    return status;
}

static Status reconcile(Call *call, Operands *operands, int one, int one_mode, int other, int other_mode) {
    return tensor_reconcile(call->task, operands->tensors[one], one_mode, text_from(operand_names[one]),
                            operands->tensors[other], other_mode, text_from(operand_names[other]));
}

/* Where `b` is `a`, a size that grows to fit the mask must then be matched by the other. */
static Status reconcile_sizes(Call *call, Operands *operands, const MultiplyRequest *product) {
    int left_outer = product->transpose_left, right_outer = !product->transpose_right;
    for (size_t said = SIZE_MAX; said != call->task->diagnostics.count;) {
        said = call->task->diagnostics.count;
        TRY(reconcile(call, operands, LEFT, !left_outer, RIGHT, !right_outer));
        if (!operands->tensors[MASK]) break;
        TRY(reconcile(call, operands, LEFT, left_outer, MASK, 0));
        TRY(reconcile(call, operands, RIGHT, right_outer, MASK, 1));
    }
    return STATUS_OK;
}

static Status read_operands(Call *call, Operands *operands, MultiplyRequest *product) {
    for (int operand = 0; operand < OPERAND_COUNT; operand++) TRY(read_operand(call, operands, operand));
    TRY(reconcile_sizes(call, operands, product));
    product->left = &operands->tensors[LEFT]->matrix;
    product->right = &operands->tensors[RIGHT]->matrix;
    if (operands->tensors[MASK]) product->mask = &operands->tensors[MASK]->matrix;
    double start = clock_seconds();
    TRY(remark_on_overflow(call->task, product));
    call->compute_seconds += clock_seconds() - start;
    call_mark_notes(call);
    return STATUS_OK;
}

/* ---- Replies ---- */

static Status end_json(Call *call) {
    json_notes(call);
    json_remarks(call);
    return reply_json(call);
}

static Status reply_explanation(Call *call, const MultiplyExplanation *explanation) {
    Shape shape = {2, {explanation->rows, explanation->columns}};
    if (explanation->kind != RUN_VALUE_MATRIX)
        shape = (Shape){explanation->kind == RUN_VALUE_VECTOR, {explanation->columns}};
    call->optimize_seconds = explanation->optimize_seconds;
    Buffer *json = reply_object(call);
    json_text(json, "before", buffer_text(&explanation->before));
    json_text(json, "after", buffer_text(&explanation->after));
    json_shape(json, &shape);
    json_string(json, "type", value_type_name(explanation->type));
    json_unsigned(json, "products", explanation->products);
    json_unsigned(json, "estimated_entries", explanation->estimated_entries);
    json_unsigned(json, "estimated_bytes", explanation->estimated_bytes);
    return end_json(call);
}

static Status explain(Call *call, const MultiplyRequest *product) {
    MultiplyExplanation explanation;
    Status status = explain_multiply(call->task, product, &explanation);
    if (status == STATUS_OK) status = reply_explanation(call, &explanation);
    multiply_explanation_free(&explanation);
    return status;
}

static Status reply_value(Call *call, const RunValue *value, Format format) {
    if (value->kind == RUN_VALUE_SCALAR) {
        json_scalar(reply_object(call), value);
        return end_json(call);
    }
    Tensor tensor = tensor_of_value(value);
    if (!stores_result(call->request)) return reply_file(call, &tensor, format);
    TensorInfo info;
    reply_object(call);
    TRY(store_and_describe(call, &tensor, &info));
    return end_json(call);
}

typedef struct Stream {
    Call *call;
    Format format;
    const RunResult *result;
    Output output;
} Stream;

/* The run of the chain that only counts is over once there is output. */
static Status write_streamed(void *context, const void *data, size_t length) {
    Stream *stream = context;
    if (stream->call->stage->end < 1) call_begin_stage(stream->call, 1);
    return output_write(stream->output, data, length);
}

static Status stream_chain(void *context, Task *task, const Chain *chain, bool *taken) {
    Stream *stream = context;
    FileReply state;
    *taken = true;
    stream->call->optimize_seconds = stream->result->optimize_seconds;
    stream->call->omits_compute = true;
    TRY(reply_file_begin(stream->call, stream->format, &state, &stream->output));
    return chain_write_file(task, chain, stream->format, (Output){write_streamed, stream});
}

static Status multiply_once(Call *call, const MultiplyRequest *product, Format format, bool streams) {
    RunResult result;
    ChainConsumer consumer = {stream_chain, &(Stream){call, format, &result}};
    /* Writing an entry takes about as long as computing it, and a chain that ends in fewer is all computation. */
    call_begin_stage(call, streams ? 0.3 : product->then.length > 0 ? 0.95 : 0.5);
    Status status = run_multiply(call->task, product, streams ? &consumer : NULL, &result);
    call->optimize_seconds = result.optimize_seconds;
    call->compute_seconds += result.compute_seconds;
    if (status == STATUS_OK && result.value_count > 0) status = reply_value(call, &result.values[0], format);
    run_result_free(&result);
    return status;
}

/* Building the result is tried first, since a file that starts with its count needs a streamed chain run twice. */
static Status multiply(Call *call, const MultiplyRequest *product, Format format) {
    Task *task = call->task;
    Status status = multiply_once(call, product, format, false);
    if (status != STATUS_TOO_LARGE || task->budget.memory_failure != STATUS_TOO_LARGE || stores_result(call->request))
        return status;
    diagnostics_truncate(&task->diagnostics, call->note_count);
    task->budget.memory_failure = STATUS_OK;
    reply_restart(call);
    return multiply_once(call, product, format, true);
}

static Status handle_multiply(Call *call) {
    Operands operands = {0};
    MultiplyRequest product = settings_of(call->request);
    Status status = read_operands(call, &operands, &product);
    Format format = request_reply_format(call->request);
    if (format == FORMAT_UNKNOWN) format = operands.inputs[LEFT].format;
    if (format == FORMAT_UNKNOWN || (wants_text(call->request) && (format == FORMAT_NPZ || format == FORMAT_JSON)))
        format = FORMAT_MTX;
    if (status == STATUS_OK)
        status = request_switch(call->request, "explain") ? explain(call, &product) : multiply(call, &product, format);
    for (int operand = 0; operand < OPERAND_COUNT; operand++) tensor_free(&operands.inputs[operand].tensor);
    return status;
}

const Handler multiply_handler = {handle_multiply, EFFORT_COMPUTE,     parameters,
                                  .body = "a",     .prepare = prepare, .is_cached = true};
