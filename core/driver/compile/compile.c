#include "core/driver/compile/compile.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/cf/cf.h"
#include "core/dialects/func/func.h"
#include "core/driver/optimize.h"
#include "core/driver/run.h"
#include "core/driver/toolchain/arguments.h"
#include "core/frontend/expression.h"
#include "core/numbers/decimal.h"
#include "core/passes/lower/convention.h"

#define LOWERED_NAME "<lowered>"

/* With locations, so that the toolchain's errors point into the user's text. */
static void lower_and_print(Context *context, Operation *module, Buffer *output, void *options) {
    bool uses_openmp = ((const CompileOptions *)options)->uses_openmp;
    run_passes(context, module, uses_openmp ? TEXT("graphblas-lower{threads=0}") : TEXT("graphblas-lower{threads=1}"));
    print_module(context, module, (PrintOptions){.debug_info = true}, output);
    if (output->failed) context_escape(context, task_fail_memory(context->task));
}

/* ---- IR ---- */

static Status lower_text(Task *task, const CompileJob *job, bool can_hand_over, CompileInput *input) {
    CompileOptions options = job->options;
    OptimizeOptions optimizing = {options.passes.data ? options.passes : TEXT(DEFAULT_RUN_PASSES),
                                  .can_hand_over = can_hand_over, .has_default_passes = !options.passes.data,
                                  .print.debug_info = true};
    OptimizeResult result;
    Status status = optimize(task, (Source){input->name, job->ir}, &optimizing,
                             &(OptimizeHooks){.finish = lower_and_print, .user = &options}, &result);
    buffer_free(&result.log);
    buffer_free(&input->lowered);
    input->lowered = result.output;
    return status;
}

/* IR that needs nothing of ours goes to upstream as it came, unless it has sparse tensors that we can lower: upstream's
 * have no layout that C could know. */
static Status prepare_ir(Task *task, const CompileJob *job, CompileInput *input) {
    Status status = lower_text(task, job, true, input);
    if (status != STATUS_ABANDONED) return status;
    if (text_find(job->ir, "sparse_tensor.")) {
        size_t said = task->diagnostics.count;
        status = lower_text(task, job, false, input);
        if (status != STATUS_INVALID && status != STATUS_UNSUPPORTED && status != STATUS_MALFORMED) return status;
        diagnostics_truncate(&task->diagnostics, said);
    }
    input->text = job->ir;
    input->has_upstream_passes = job->options.passes.length > 0;
    return STATUS_OK;
}

/* ---- Expressions ---- */

typedef struct ExpressionLowering {
    const CompileJob *job;
    Expression expression;
    Buffer *output;
} ExpressionLowering;

static Shape read_shape(Context *context, const CompileOperand *operand, int order) {
    Shape shape = {0};
    for (Text rest = operand->shape; rest.length; shape.order++)
        if (shape.order == MAX_ORDER ||
            !decimal_parse(text_trim(text_split(&rest, ',')), MAX_EXTENT, &shape.sizes[shape.order]))
            context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                         "'%.*s.shape' must be sizes with commas between, as 100,20", TEXT_ARGUMENTS(operand->name));
    if (shape.order != order && !text_is(operand->layout, "dense"))
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "'%.*s.shape' must have %s, as its layout has",
                     TEXT_ARGUMENTS(operand->name), order == 1 ? "one size" : "two sizes");
    return shape;
}

static ExpressionOperand describe_operand(Context *context, const CompileOperand *given) {
    ExpressionOperand operand = {given->name, .type = VALUE_F64, .is_dense = text_starts_with(given->layout, "dense"),
                                 .is_transposed = text_is(given->layout, "csc"),
                                 .has_unknown_sizes = !given->shape.length};
    value_type_from_name(given->type, &operand.type);
    operand.shape.order = text_is(given->layout, "vector") || text_is(given->layout, "dense_vector") ? 1 : 2;
    if (given->shape.length) operand.shape = read_shape(context, given, operand.shape.order);
    if (operand.is_transposed) operand.shape = (Shape){2, {operand.shape.sizes[1], operand.shape.sizes[0]}};
    return operand;
}

static void name_function(Context *context, const Expression *expression, Text entry) {
    Operation *function = body_of(expression->module, 0)->first;
    AttributeList names = {0};
    for (uint32_t index = 0; index < expression->arguments.count; index++)
        list_push(&context->arena, &names,
                  dictionary_with(context, NULL, TEXT(ARGUMENT_NAME_ATTRIBUTE),
                                  attribute_string_of(context, expression->arguments.items[index].operand->name)));
    properties_of(function)[FUNCTION_ARGUMENT_ATTRIBUTES] = attribute_array(context, names);
    if (entry.length) properties_of(function)[FUNCTION_NAME] = attribute_string_of(context, entry);
}

/* The front end's assertions compare sizes, or else refuse a number. */
static void classify_assertions(Context *context, const Operation *module) {
    FOR_EACH_NESTED (op, module) {
        if (op->code != CF_ASSERT) continue;
        const Operation *test = defined_by(operand_of(op, 0), ARITH_CMPI);
        bool is_of_sizes = test && type_is_index(operand_type(test, 0));
        operation_set_attribute(context, op, FAILURE_ATTRIBUTE,
                                attribute_i64(context, is_of_sizes ? FAILURE_SHAPE : FAILURE_VALUE));
    }
}

static void lower_expression(Context *context, void *argument) {
    ExpressionLowering *lowering = argument;
    const CompileJob *job = lowering->job;
    CompileOptions options = job->options;
    if (!job->operand_count)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "give each name in the expression a type or a layout, as in A.layout=csr");
    ExpressionOperand *operands = ARENA_ARRAY(&context->arena, ExpressionOperand, job->operand_count);
    for (size_t index = 0; index < job->operand_count; index++) {
        Text name = job->operands[index].name;
        if (!language_mentions(job->expression, name))
            context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "the expression has no name '%.*s'",
                         TEXT_ARGUMENTS(name));
        operands[index] = describe_operand(context, &job->operands[index]);
        if (operands[index].has_unknown_sizes != operands[0].has_unknown_sizes)
            context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION, "give a shape for every name, or for none");
    }
    Expression *expression = &lowering->expression;
    *expression = (Expression){job->expression, operands, job->operand_count};
    expression_build(context, expression);
    name_function(context, expression, options.entry);
    classify_assertions(context, expression->module);
    size_t said = context->task->diagnostics.count;
    run_passes(context, expression->module, options.passes.data ? options.passes : TEXT("graphblas-fuse"));
    diagnostics_truncate(&context->task->diagnostics, said); /* remarks on ops that the user did not write */
    lower_and_print(context, expression->module, lowering->output, &options);
}

static void lower_and_release(Context *context, void *argument) {
    Status status = context_run(context, lower_expression, argument);
    expression_release(&((ExpressionLowering *)argument)->expression);
    if (status != STATUS_OK) context_escape(context, status);
}

/* ---- Both ---- */

static void add_flag(Buffer *flags, const char *name, Text value) {
    buffer_format(flags, "--%s%s", name, value.data ? "=" : "");
    if (value.data) buffer_append_text(flags, value);
    buffer_append_character(flags, '\0');
}

Status compile_prepare(Task *task, const CompileJob *job, CompileInput *input) {
    static const char *const emit_names[] = {EMIT_NAMES};
    const CompileOptions *options = &job->options;
    *input = (CompileInput){options->file_name, .flags.budget = &task->budget, .lowered.budget = &task->budget};
    if (options->cpu.length && !tool_name_is_valid(options->cpu))
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'cpu' must be an LLVM CPU name, such as x86-64-v3");
    if (options->passes.length && memchr(options->passes.data, '\0', options->passes.length))
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'passes' cannot hold a NUL");
    TRY(job->expression.data
            ? run_in_context(task, lower_and_release, &(ExpressionLowering){job, .output = &input->lowered})
            : prepare_ir(task, job, input));
    if (!input->text.data) {
        input->name = TEXT(LOWERED_NAME);
        input->text = buffer_text(&input->lowered);
    }
    add_flag(&input->flags, COMPILE_FLAG, text_from(emit_names[options->emit]));
    if (options->cpu.length) add_flag(&input->flags, COMPILE_CPU_FLAG, options->cpu);
    if (options->uses_openmp) add_flag(&input->flags, COMPILE_OPENMP_FLAG, (Text){0});
    if (input->has_upstream_passes) add_flag(&input->flags, COMPILE_PASSES_FLAG, options->passes);
    buffer_append_text(&input->flags, TEXT(TOOL_GUARD_FLAG "\0"));
    return input->flags.failed ? task_fail_memory(task) : STATUS_OK;
}

void compile_input_free(CompileInput *input) {
    buffer_free(&input->flags);
    buffer_free(&input->lowered);
}
