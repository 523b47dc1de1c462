#include "core/driver/run.h"

#include "core/dialects/registry.h"
#include "core/driver/invoke.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"
#include "core/passes/pipeline.h"

void run_passes(Context *context, Operation *module, Text passes) {
    verify_operation(context, module);
    const PipelineStep *steps =
        pipeline_parse(context, standard_passes, passes.data ? passes : TEXT(DEFAULT_RUN_PASSES));
    pipeline_run(context, steps, module, NULL);
    if (steps) verify_operation(context, module);
}

Status run_in_context(Task *task, void (*work)(Context *, void *), void *argument) {
    Context context;
    context_initialize(&context, task, &standard_registry);
    Status status = context_run(&context, work, argument);
    context_destroy(&context);
    return status;
}

typedef struct ProgramRun {
    const RunRequest *request;
    RunResult *result;
} ProgramRun;

static void run_text(Context *context, void *argument) {
    const RunRequest *request = ((ProgramRun *)argument)->request;
    RunResult *result = ((ProgramRun *)argument)->result;
    double start = clock_seconds();
    context->source = request->program;
    Operation *module = parse_module(context);
    run_passes(context, module, request->passes);
    result->optimize_seconds = clock_seconds() - start;
    invoke(context, &(EntryCall){.function = find_entry(context, module, request->entry),
                                 .arguments = request->arguments,
                                 .argument_count = request->argument_count,
                                 .output = &result->output,
                                 .max_output = request->max_output ? request->max_output : DEFAULT_MAX_OUTPUT,
                                 .result = result});
}

Status run_program(Task *task, const RunRequest *request, RunResult *result) {
    *result = (RunResult){.output.budget = &task->budget};
    return run_in_context(task, run_text, &(ProgramRun){request, result});
}

void run_result_free(RunResult *result) {
    for (size_t index = 0; index < result->value_count; index++) matrix_free(&result->values[index].matrix);
    memory_free(result->values);
    buffer_free(&result->output);
    *result = (RunResult){0};
}

Status run_argument_from_tensor(Task *task, Tensor *tensor, Text name, RunArgument *argument) {
    *argument = (RunArgument){&tensor->matrix, .type_advice = "declare the function's argument with values of "};
    if (!tensor_has_matrix(tensor)) *argument = (RunArgument){.type_advice = argument->type_advice, .tensor = tensor};
    if (tensor_has_labels(tensor))
        diagnostics_add(&task->diagnostics, SEVERITY_REMARK, (Place){.file = name},
                        "a program sees positions, not labels; /evaluate keeps them");
    return STATUS_OK;
}

Tensor run_value_tensor(const RunValue *value) {
    Matrix matrix = matrix_borrow(&value->matrix);
    return value->kind == RUN_VALUE_VECTOR ? tensor_from_vector(matrix) : tensor_from_matrix(matrix);
}
