#include "core/driver/evaluate.h"

#include <math.h>

#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/fused.h"
#include "core/driver/invoke.h"
#include "core/frontend/expression.h"
#include "core/ir/syntax/printer.h"
#include "core/sparse/exact.h"

/* One building and running of the expression. */
typedef struct EvaluateAttempt {
    EvaluateJob *job;
    Expression expression;
    EntryCall call;
    void (*work)(Context *context, struct EvaluateAttempt *attempt);
    Tensor result;
    bool can_stream;
    const Diagnostic *remarks;
    EvaluateExplanation *explanation;
} EvaluateAttempt;

static const ExpressionOperand *describe_operands(Context *context, const EvaluateJob *job) {
    ExpressionOperand *operands = ARENA_ARRAY(&context->arena, ExpressionOperand, job->operand_count);
    for (size_t index = 0; index < job->operand_count; index++) {
        const EvaluateOperand *given = &job->operands[index];
        const Tensor *tensor = given->tensor;
        operands[index] = tensor ? (ExpressionOperand){given->name,          .type = tensor_type(tensor),
                                                       tensor->shape,        tensor_is_dense(tensor),
                                                       given->is_transposed, .tensor = tensor}
                                 : (ExpressionOperand){given->name, given->number.data ? given->number : TEXT("")};
    }
    return operands;
}

/* The passes' remarks are on ops that the user did not write, so they are dropped. */
static void optimize(Context *context, const Expression *expression) {
    Diagnostics *diagnostics = &context->task->diagnostics;
    size_t said = diagnostics->count;
    run_passes(context, expression->module, expression->is_unfused ? TEXT("") : TEXT(EXPRESSION_PASSES));
    diagnostics_truncate(diagnostics, said);
}

static void build_and_work(Context *context, void *argument) {
    EvaluateAttempt *attempt = argument;
    EvaluateJob *job = attempt->job;
    Expression *expression = &attempt->expression;
    double start = clock_seconds();
    expression->text = job->options.expression;
    expression->operands = describe_operands(context, job);
    expression->operand_count = job->operand_count;
    expression->is_unfused |= job->options.is_unfused;
    expression->has_all_data = true;
    expression->small_entries = job->band_entries;
    expression_build(context, expression);
    job->optimize_seconds += clock_seconds() - start;
    attempt->work(context, attempt);
}

static void build_work_and_release(Context *context, void *argument) {
    Status status = context_run(context, build_and_work, argument);
    expression_release(&((EvaluateAttempt *)argument)->expression);
    if (status != STATUS_OK) context_escape(context, status);
}

static Status make_attempt(Task *task, EvaluateAttempt *attempt) {
    task->overflow_message = "integer overflow: a value does not fit in 64 bits; 1.0 * A computes in f64, which rounds";
    Status status = run_in_context(task, build_work_and_release, attempt);
    task->overflow_message = NULL;
    return status;
}

static Operation *function_of(const Expression *expression) { return body_of(expression->module, 0)->first; }

static void call_function(Context *context, EvaluateAttempt *attempt, ChainWatcher *watcher) {
    const Expression *expression = &attempt->expression;
    EvaluateJob *job = attempt->job;
    size_t count = expression->arguments.count;
    RunArgument *arguments = ARENA_ARRAY(&context->arena, RunArgument, count);
    const char **names = ARENA_ARRAY(&context->arena, const char *, count);
    for (size_t index = 0; index < count; index++) {
        ExpressionArgument argument = expression->arguments.items[index];
        const Tensor *tensor = argument.operand ? argument.operand->tensor : argument.list;
        arguments[index] = tensor_has_matrix(tensor) ? (RunArgument){&tensor->matrix} : (RunArgument){.tensor = tensor};
        arguments[index].type_advice = "integers are computed in i64, so read it with type=";
        names[index] = argument.operand ? arena_copy_text(&context->arena, argument.operand->name).data : "indices";
    }
    RunResult timing = {0};
    attempt->remarks = context->task->diagnostics.first;
    attempt->call = (EntryCall){function_of(expression),
                                arguments,
                                names,
                                count,
                                .result = &timing,
                                .watcher = watcher,
                                .watcher_user = attempt,
                                .begin_stage = job->begin_stage,
                                .stage_user = job->context,
                                .is_generated = true,
                                .band_entries = job->band_entries,
                                .tensor = &attempt->result};
    invoke(context, &attempt->call);
    job->compute_seconds += timing.compute_seconds;
}

/* The op that gives the result, if that is a chain which starts from a product. */
static Operation *final_product(Context *context, const Expression *expression) {
    Operation *op = value_definition(operand_of(function_entry(function_of(expression))->last, 0));
    bool is_chain = op && (op->code == GRAPHBLAS_FUSED || op->code == GRAPHBLAS_MATRIX_MULTIPLY);
    return is_chain && fused_chain(context, op).multiply ? op : NULL;
}

static bool is_running_final_product(Machine *machine, const EvaluateAttempt *attempt) {
    const Operation *last = final_product(machine->context, &attempt->expression);
    return last && operation_is_within(machine->op, last);
}

static void stop_early(Machine *machine, EvaluateAttempt *attempt) {
    attempt->call.was_stopped = true;
    context_escape(machine->context, STATUS_ABANDONED);
}

/* ---- Computing ---- */

static void timed_optimize(Context *context, EvaluateAttempt *attempt) {
    double start = clock_seconds();
    optimize(context, &attempt->expression);
    attempt->job->optimize_seconds += clock_seconds() - start;
}

static void compute(Context *context, EvaluateAttempt *attempt) {
    const Expression *expression = &attempt->expression;
    Task *task = context->task;
    size_t bytes = saturating_multiply(shape_elements(&expression->shape), value_size(expression->type));
    if (expression->is_dense && task->budget.max_result && bytes > task->budget.max_result)
        context_fail(context, STATUS_TOO_LARGE, UNKNOWN_LOCATION,
                     "the result is dense, and at %s would take %zu bytes; the limit is %zu bytes (--max-result)",
                     shape_text(&expression->shape).text, bytes, task->budget.max_result);
    timed_optimize(context, attempt);
    attempt->can_stream = !expression->is_dense && expression->shape.order == 2 && final_product(context, expression);
    call_function(context, attempt, NULL);
    for (int axis = 0; axis < expression->shape.order; axis++) {
        if (!expression->labels[axis]) continue;
        attempt->result.labels[axis] = labels_borrow(expression->labels[axis]);
        Status status = expression->made_labels.count ? labels_own(task, &attempt->result.labels[axis]) : STATUS_OK;
        if (status != STATUS_OK) context_escape(context, status);
    }
}

static void hand_over_chain(Machine *machine, const Chain *chain, void *user) {
    EvaluateAttempt *attempt = user;
    if (!is_running_final_product(machine, attempt)) return;
    /* An integer that does not fit must be refused before the first part of the result has been sent. */
    if (chain_may_fail(chain))
        machine_check(machine, chain_reduce(machine->task, chain, &(Reducer){AGGREGATE_COUNT}, &(Reduction){0}));
    Labels labels[2] = {0};
    for (size_t axis = 0; axis < COUNT_OF(labels); axis++)
        if (attempt->expression.labels[axis]) labels[axis] = labels_borrow(attempt->expression.labels[axis]);
    machine_check(machine, attempt->job->take_chain(attempt->job->context, chain, labels, attempt->remarks));
    stop_early(machine, attempt);
}

static void stream(Context *context, EvaluateAttempt *attempt) {
    timed_optimize(context, attempt);
    call_function(context, attempt, hand_over_chain);
}

Status evaluate_run(Task *task, EvaluateJob *job, Tensor *result) {
    size_t said = task->diagnostics.count;
    EvaluateAttempt attempt = {job, .work = compute};
    Status status = make_attempt(task, &attempt);
    if (status == STATUS_TOO_LARGE && task->budget.memory_failure == STATUS_TOO_LARGE && job->take_chain &&
        attempt.can_stream) {
        tensor_free(&attempt.result);
        diagnostics_truncate(&task->diagnostics, said);
        task->budget.memory_failure = STATUS_OK;
        job->restart(job->context);
        attempt = (EvaluateAttempt){job, .work = stream};
        status = make_attempt(task, &attempt);
    }
    if (status == STATUS_OK)
        *result = attempt.result;
    else
        tensor_free(&attempt.result);
    return status;
}

/* ---- Explaining ---- */

static void print_program(Context *context, const Expression *expression, Buffer *output) {
    print_module(context, expression->module, (PrintOptions){.terse = true}, output);
    if (output->failed) context_escape(context, task_fail_memory(context->task));
}

static void explain_as_written(Context *context, EvaluateAttempt *attempt) {
    print_program(context, &attempt->expression, &attempt->explanation->before);
}

static void sample_chain(Machine *machine, const Chain *chain, void *user) {
    EvaluateAttempt *attempt = user;
    if (!is_running_final_product(machine, attempt)) return;
    Estimate estimate;
    machine_check(machine, chain_estimate(machine->task, chain, &estimate));
    EvaluateExplanation *explanation = attempt->explanation;
    if (!explanation->is_dense) explanation->entries = estimate.entries;
    explanation->products = estimate.products;
    explanation->method = estimate.method;
    explanation->method_reason = estimate.method_reason;
    stop_early(machine, attempt);
}

/* Whether nothing before the final product takes more than a pass over an operand. */
static bool has_one_product(Context *context, const Expression *expression) {
    const Operation *last = final_product(context, expression);
    for (const Operation *op = function_entry(function_of(expression))->first; last && op != last; op = op->next)
        if (op->region_count ? op->code != GRAPHBLAS_SELECT_GENERIC && op->code != GRAPHBLAS_APPLY_GENERIC
                             : opcode_dialect(op->code) == DIALECT_GRAPHBLAS && fused_role(op) != FUSED_VIEW &&
                                   fused_role(op) != FUSED_STEP && op->code != GRAPHBLAS_SLICE)
            return false;
    return last != NULL;
}

static uint64_t whole_number(double number) { return (uint64_t)fmin(round(number), 0x1p63); }

static void explain_as_run(Context *context, EvaluateAttempt *attempt) {
    const Expression *expression = &attempt->expression;
    EvaluateExplanation *explanation = attempt->explanation;
    timed_optimize(context, attempt);
    print_program(context, expression, &explanation->after);
    explanation->shape = expression->shape;
    explanation->type = expression->type;
    explanation->is_dense = expression->is_dense;
    explanation->entries = whole_number(expression->entries);
    explanation->products = whole_number(expression->products);
    if (has_one_product(context, expression)) call_function(context, attempt, sample_chain);
    int order = expression->shape.order;
    size_t index_bytes = expression->is_dense ? 0 : order > 2 ? (size_t)order * sizeof(uint64_t) : sizeof(Index);
    explanation->bytes =
        whole_number((double)explanation->entries * (double)(value_size(expression->type) + index_bytes));
}

Status evaluate_explain(Task *task, EvaluateJob *job, EvaluateExplanation *explanation) {
    *explanation = (EvaluateExplanation){.before.budget = &task->budget, .after.budget = &task->budget};
    TRY(make_attempt(task, &(EvaluateAttempt){job,
                                              {.is_unfused = true, .is_quiet = true},
                                              .work = explain_as_written,
                                              .explanation = explanation}));
    return make_attempt(
        task, &(EvaluateAttempt){job, {.wants_estimate = true}, .work = explain_as_run, .explanation = explanation});
}

void evaluate_explanation_free(EvaluateExplanation *explanation) {
    buffer_free(&explanation->before);
    buffer_free(&explanation->after);
}
