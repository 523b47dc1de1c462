/* /multiply is a small program: built from its parameters, optimized, and run like any other. */
#include "core/dialects/func/func.h"
#include "core/execute/invoke.h"
#include "core/frontend/multiply_program.h"
#include "core/ir/syntax/printer.h"

typedef struct MultiplyRun {
    const MultiplyRequest *request;
    MultiplyProgram program;
    const ChainConsumer *consumer;
    MultiplyExplanation *explanation;
    RunResult *result;
    Invocation invocation;
} MultiplyRun;

static void stop_early(Machine *machine, MultiplyRun *run) {
    run->invocation.was_taken = true;
    context_escape(machine->context, STATUS_CANCELLED);
}

static const Type *returned_type(const MultiplyRun *run) {
    return function_type(run->invocation.function)->results.items[0];
}

/* Whether nothing but the return follows the running op, so that its chain gives the result. */
static bool is_last_chain(const Machine *machine, const MultiplyRun *run) {
    const Block *body = function_entry(run->invocation.function);
    return operation_is_within(machine->op, body->last->previous);
}

static void offer_chain(Machine *machine, const Chain *chain, void *user) {
    MultiplyRun *run = user;
    bool taken = false;
    if (returned_type(run)->rank == 2 && is_last_chain(machine, run))
        machine_check(machine, run->consumer->offer(run->consumer->context, machine->task, chain, &taken));
    if (taken) stop_early(machine, run);
}

static void estimate_chain(Machine *machine, const Chain *chain, void *user) {
    MultiplyRun *run = user;
    Estimate estimate;
    machine_check(machine, chain_estimate(machine->task, chain, &estimate));
    MultiplyExplanation *explanation = run->explanation;
    const Type *type = returned_type(run);
    value_type_of(type_lane(type), &explanation->type);
    explanation->kind = type->rank == 2 ? RUN_VALUE_MATRIX : type->rank == 1 ? RUN_VALUE_VECTOR : RUN_VALUE_SCALAR;
    explanation->products = estimate.products;
    explanation->rows = estimate.row_extent;
    explanation->columns = estimate.column_extent;
    explanation->estimated_entries = estimate.entries;
    explanation->estimated_bytes = estimate.bytes;
    if (type->rank < 2) {
        bool by_rows = run->program.steps[run->program.step_count - 1].kind == THEN_REDUCE_ROWS;
        explanation->columns = type->rank == 0 ? 1 : by_rows ? estimate.row_extent : estimate.column_extent;
        explanation->rows = 1;
        explanation->estimated_entries = type->rank == 0 ? 1 : MINIMUM(estimate.entries, explanation->columns);
        explanation->estimated_bytes =
            explanation->estimated_entries * (value_size(explanation->type) + type->rank * sizeof(Index));
    }
    stop_early(machine, run);
}

static void print_program(Context *context, const Operation *module, Buffer *output) {
    print_module(context, module, (PrintOptions){.terse = true}, output);
    if (output->failed) context_escape(context, task_fail_memory(context->task));
}

static void build_and_run(Context *context, void *argument) {
    MultiplyRun *run = argument;
    const MultiplyRequest *request = run->request;
    /* A mask's values are never read, so it is declared with a type of the same size and never converted. */
    Matrix mask = request->mask ? matrix_borrow(request->mask) : (Matrix){0};
    if (mask.type == VALUE_U64) mask.type = VALUE_I64;
    double start = clock_seconds();
    Operation *module =
        multiply_program_build(context, &run->program, &(MultiplyOperands){.mask_type = value_type_name(mask.type)});
    if (run->explanation) print_program(context, module, &run->explanation->before);
    run_passes(context, module, (Text){0});
    if (run->explanation) print_program(context, module, &run->explanation->after);
    run->result->optimize_seconds = clock_seconds() - start;
    run->invocation = (Invocation){.function = find_entry(context, module, TEXT(MULTIPLY_ENTRY)),
                                   .arguments = (RunArgument[]){{request->left, .type_advice = "use type="},
                                                                {request->right, .type_advice = "use type="},
                                                                {&mask}},
                                   .argument_names = (const char *[]){"a", "b", "mask"},
                                   .argument_count = request->mask ? 3 : 2,
                                   .output = &run->result->output,
                                   .result = run->result,
                                   .watcher = run->explanation ? estimate_chain
                                              : run->consumer  ? offer_chain
                                                               : NULL,
                                   .watcher_user = run};
    invoke(context, &run->invocation);
}

static Status multiply(Task *task, MultiplyRun *run) {
    const MultiplyRequest *request = run->request;
    MultiplyParameters parameters = {.semiring = request->semiring,
                                     .then = request->then,
                                     .type = request->type,
                                     .overflow = request->overflow,
                                     .transpose_a = request->transpose_left,
                                     .transpose_b = request->transpose_right,
                                     .has_mask = request->mask != NULL,
                                     .mask_complement = request->mask_complement};
    *run->result = (RunResult){.output.budget = &task->budget};
    TRY(multiply_program_parse(task, &parameters, &run->program));
    multiply_program_choose_type(&run->program, value_type_name(request->left->type),
                                 value_type_name(request->right->type));
    return run_in_context(task, build_and_run, run);
}

Status run_multiply(Task *task, const MultiplyRequest *request, const ChainConsumer *consumer, RunResult *result) {
    return multiply(task, &(MultiplyRun){request, .consumer = consumer, .result = result});
}

Status explain_multiply(Task *task, const MultiplyRequest *request, MultiplyExplanation *explanation) {
    *explanation = (MultiplyExplanation){.before.budget = &task->budget, .after.budget = &task->budget};
    RunResult result;
    Status status = multiply(task, &(MultiplyRun){request, .explanation = explanation, .result = &result});
    explanation->optimize_seconds = result.optimize_seconds;
    run_result_free(&result);
    return status;
}

void multiply_explanation_free(MultiplyExplanation *explanation) {
    buffer_free(&explanation->before);
    buffer_free(&explanation->after);
}
