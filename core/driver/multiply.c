#include "core/driver/multiply.h"

#include "core/dialects/func/func.h"
#include "core/driver/invoke.h"
#include "core/frontend/multiply_steps.h"
#include "core/ir/syntax/printer.h"
#include "core/sparse/exact.h"

int multiply_result_order(const MultiplyProgram *program) {
    ThenKind last = program->step_count ? program->steps[program->step_count - 1].kind : THEN_APPLY;
    return last == THEN_REDUCE ? 0 : then_rows[last].is_last ? 1 : 2;
}

/* ---- Operands ---- */

const char *const multiply_operand_names[MULTIPLY_OPERAND_COUNT] = {"a", "b", "mask"};

/* A tensor that is given twice has one view, and so one shape. */
static Status add_view(Task *task, MultiplyJob *job, const Tensor *const *tensors, int operand) {
    const Tensor *tensor = tensors[operand] || operand == OPERAND_MASK ? tensors[operand] : tensors[OPERAND_A];
    if (!tensor) return STATUS_OK;
    int first = 0;
    while (tensors[first] != tensor) first++;
    Tensor *view = job->operands[operand] = &job->views[first];
    if (first < operand) return STATUS_OK;
    *view = (Tensor){tensor->shape, tensor->inferred_modes, matrix_borrow(&tensor->matrix)};
    return tensor_require_order(task, view, 2, (Place){.file = text_from(multiply_operand_names[operand])});
}

static Status reconcile(Task *task, MultiplyJob *job, int one, int one_mode, int other, int other_mode) {
    return tensor_reconcile(task, job->operands[one], one_mode, text_from(multiply_operand_names[one]),
                            job->operands[other], other_mode, text_from(multiply_operand_names[other]));
}

/* Where two operands are one, growing a size for one of them changes the other's, so this goes round again. */
static Status reconcile_sizes(Task *task, MultiplyJob *job) {
    int a_outer = job->program.transpose_a, b_outer = !job->program.transpose_b;
    for (size_t said = SIZE_MAX; said != task->diagnostics.count;) {
        said = task->diagnostics.count;
        TRY(reconcile(task, job, OPERAND_A, !a_outer, OPERAND_B, !b_outer));
        if (!job->program.has_mask) break;
        TRY(reconcile(task, job, OPERAND_A, a_outer, OPERAND_MASK, 0));
        TRY(reconcile(task, job, OPERAND_B, b_outer, OPERAND_MASK, 1));
    }
    return STATUS_OK;
}

static const Matrix *matrix_of(const MultiplyJob *job, int operand) { return &job->operands[operand]->matrix; }

Status multiply_begin(Task *task, const MultiplyProgram *program, const Tensor *const *tensors, MultiplyJob *job) {
    double start = clock_seconds();
    *job = (MultiplyJob){*program};
    job->program.has_mask = tensors[OPERAND_MASK] != NULL;
    job->program.mask_complement &= job->program.has_mask;
    for (int operand = 0; operand < MULTIPLY_OPERAND_COUNT; operand++) TRY(add_view(task, job, tensors, operand));
    TRY(reconcile_sizes(task, job));
    multiply_program_choose_type(&job->program, value_type_name(matrix_of(job, OPERAND_A)->type),
                                 value_type_name(matrix_of(job, OPERAND_B)->type));
    job->compute_seconds = clock_seconds() - start;
    return STATUS_OK;
}

void multiply_end(MultiplyJob *job) {
    for (int operand = 0; operand < MULTIPLY_OPERAND_COUNT; operand++) tensor_free(&job->views[operand]);
}

/* ---- Building the program and calling it ---- */

typedef struct MultiplyAttempt {
    MultiplyJob *job;
    EntryCall call; /* its watcher, if any, sees each chain just before it runs */
    const ResultReceiver *receiver;
    MultiplyExplanation *explanation;
    const Diagnostic *remarks;
    RunResult result;
} MultiplyAttempt;

static void print_program(Context *context, const Operation *module, Buffer *output) {
    print_module(context, module, (PrintOptions){.terse = true}, output);
    if (output->failed) context_escape(context, task_fail_memory(context->task));
}

static void build_and_call(Context *context, void *argument) {
    MultiplyAttempt *attempt = argument;
    MultiplyJob *job = attempt->job;
    /* A mask's values are never read, so it is declared with a type of the same size and never converted. */
    Matrix mask = job->program.has_mask ? matrix_borrow(matrix_of(job, OPERAND_MASK)) : (Matrix){0};
    if (mask.type == VALUE_U64) mask.type = VALUE_I64;
    double start = clock_seconds();
    Operation *module =
        multiply_program_build(context, &job->program, &(MultiplyOperands){.mask_type = value_type_name(mask.type)});
    if (attempt->explanation) print_program(context, module, &attempt->explanation->before);
    run_passes(context, module, (Text){0});
    if (attempt->explanation) print_program(context, module, &attempt->explanation->after);
    job->optimize_seconds = clock_seconds() - start;
    attempt->remarks = context->task->diagnostics.first;
    const RunArgument arguments[] = {{matrix_of(job, OPERAND_A), .type_advice = "use type="},
                                     {matrix_of(job, OPERAND_B), .type_advice = "use type="},
                                     {&mask}};
    attempt->call = (EntryCall){.function = find_entry(context, module, TEXT(MULTIPLY_ENTRY)),
                                .arguments = arguments,
                                .argument_names = multiply_operand_names,
                                .argument_count = job->program.has_mask ? 3 : 2,
                                .output = &attempt->result.output,
                                .result = &attempt->result,
                                .watcher = attempt->call.watcher,
                                .watcher_user = attempt};
    invoke(context, &attempt->call);
}

static Status make_attempt(Task *task, MultiplyAttempt attempt) {
    attempt.result.output.budget = &task->budget;
    Status status = run_in_context(task, build_and_call, &attempt);
    attempt.job->compute_seconds += attempt.result.compute_seconds;
    if (status == STATUS_OK && attempt.result.value_count > 0)
        status = attempt.receiver->take_value(attempt.receiver->context, &attempt.result.values[0]);
    run_result_free(&attempt.result);
    return status;
}

static const Type *result_type_of(const MultiplyAttempt *attempt) {
    return function_type(attempt->call.function)->results.items[0];
}

static void stop_early(Machine *machine, MultiplyAttempt *attempt) {
    attempt->call.was_stopped = true;
    context_escape(machine->context, STATUS_ABANDONED);
}

/* ---- Computing ---- */

static void hand_over_chain(Machine *machine, const Chain *chain, void *user) {
    MultiplyAttempt *attempt = user;
    /* Only the chain of the op before the return gives the result. */
    if (!operation_is_within(machine->op, function_entry(attempt->call.function)->last->previous)) return;
    /* An integer that does not fit must be refused before the first part of the result has been sent. */
    if (chain_may_fail(chain))
        machine_check(machine, chain_reduce(machine->task, chain, &(Reducer){AGGREGATE_COUNT}, &(Reduction){0}));
    machine_check(machine, attempt->receiver->take_chain(attempt->receiver->context, chain, attempt->remarks));
    stop_early(machine, attempt);
}

/* Building the result is tried first, since a file that starts with its count needs the chain run twice. */
Status multiply_run(Task *task, MultiplyJob *job, const ResultReceiver *receiver) {
    size_t said = task->diagnostics.count;
    Status status = make_attempt(task, (MultiplyAttempt){job, .receiver = receiver});
    bool lacks_memory = status == STATUS_TOO_LARGE && task->budget.memory_failure == STATUS_TOO_LARGE;
    if (!lacks_memory || !receiver->take_chain || multiply_result_order(&job->program) < 2) return status;
    diagnostics_truncate(&task->diagnostics, said);
    task->budget.memory_failure = STATUS_OK;
    receiver->restart(receiver->context);
    return make_attempt(task, (MultiplyAttempt){job, {.watcher = hand_over_chain}, receiver});
}

/* ---- Explaining ---- */

static void estimate_chain(Machine *machine, const Chain *chain, void *user) {
    MultiplyAttempt *attempt = user;
    const MultiplyProgram *program = &attempt->job->program;
    MultiplyExplanation *explanation = attempt->explanation;
    Estimate *estimate = &explanation->estimate;
    machine_check(machine, chain_estimate(machine->task, chain, estimate));
    value_type_of(type_lane(result_type_of(attempt)), &explanation->type);
    int order = multiply_result_order(program);
    explanation->shape = (Shape){order, {estimate->row_extent, estimate->column_extent}};
    if (order < 2) {
        if (program->steps[program->step_count - 1].kind == THEN_REDUCE_COLUMNS)
            explanation->shape.sizes[0] = estimate->column_extent;
        estimate->entries = order == 0 ? 1 : MINIMUM(estimate->entries, explanation->shape.sizes[0]);
        estimate->bytes = estimate->entries * (value_size(explanation->type) + order * sizeof(Index));
    }
    stop_early(machine, attempt);
}

Status multiply_explain(Task *task, MultiplyJob *job, MultiplyExplanation *explanation) {
    *explanation = (MultiplyExplanation){.before.budget = &task->budget, .after.budget = &task->budget};
    return make_attempt(task, (MultiplyAttempt){job, {.watcher = estimate_chain}, .explanation = explanation});
}

void multiply_explanation_free(MultiplyExplanation *explanation) {
    buffer_free(&explanation->before);
    buffer_free(&explanation->after);
}
