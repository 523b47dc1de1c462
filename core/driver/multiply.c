#include "core/driver/multiply.h"

#include "core/dialects/func/func.h"
#include "core/driver/invoke.h"
#include "core/driver/multiply/parts.h"
#include "core/frontend/multiply_steps.h"
#include "core/ir/syntax/printer.h"
#include "core/sparse/exact.h"

int multiply_result_order(const MultiplyProgram *program) {
    ThenKind last = program->step_count ? program->steps[program->step_count - 1].kind : THEN_APPLY;
    return last == THEN_REDUCE ? 0 : then_rows[last].is_last ? 1 : 2;
}

static bool has_dense_operand(const MultiplyJob *job) {
    return tensor_is_dense(job->operands[OPERAND_A]) || tensor_is_dense(job->operands[OPERAND_B]);
}

Status multiply_begin(Task *task, const MultiplyProgram *program, const Tensor *const *tensors, MultiplyJob *job) {
    double start = clock_seconds();
    *job = (MultiplyJob){*program};
    job->program.has_mask = tensors[OPERAND_MASK] != NULL;
    job->program.mask_complement &= job->program.has_mask;
    TRY(multiply_fit_operands(task, tensors, job));
    multiply_program_choose_type(&job->program, value_type_name(tensor_type(job->operands[OPERAND_A])),
                                 value_type_name(tensor_type(job->operands[OPERAND_B])));
    job->gives_dense = has_dense_operand(job) && !job->program.has_mask;
    for (const ThenStep *step = program->steps; step < program->steps + program->step_count; step++)
        job->gives_dense &= step->kind != THEN_SELECT && step->kind != THEN_TOP;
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
    bool omits_steps;
    const Matrix *product; /* if it is computed already, and only the steps are left */
    Tensor sparse[2];      /* the operands, with every element of a dense one as an entry */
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
    Matrix mask = job->program.has_mask ? matrix_borrow(&job->operands[OPERAND_MASK]->matrix) : (Matrix){0};
    if (mask.type == VALUE_U64) mask.type = VALUE_I64;
    double start = clock_seconds();
    MultiplyProgram program = job->program;
    if (attempt->omits_steps) program.step_count = 0;
    MultiplyOperands operands = {.mask_type = value_type_name(mask.type), .is_multiplied = attempt->product != NULL};
    Operation *module = multiply_program_build(context, &program, &operands);
    if (attempt->explanation) print_program(context, module, &attempt->explanation->before);
    run_passes(context, module, (Text){0});
    if (attempt->explanation) print_program(context, module, &attempt->explanation->after);
    job->optimize_seconds = clock_seconds() - start;
    attempt->remarks = context->task->diagnostics.first;
    const RunArgument arguments[] = {
        {attempt->product ? attempt->product : &attempt->sparse[OPERAND_A].matrix, .type_advice = "use type="},
        {&attempt->sparse[OPERAND_B].matrix, .type_advice = "use type="},
        {&mask}};
    attempt->call = (EntryCall){.function = find_entry(context, module, TEXT(MULTIPLY_ENTRY)),
                                .arguments = arguments,
                                .argument_names = multiply_operand_names,
                                .argument_count = attempt->product        ? 1
                                                  : job->program.has_mask ? 3
                                                                          : 2,
                                .output = &attempt->result.output,
                                .result = &attempt->result,
                                .watcher = attempt->call.watcher,
                                .watcher_user = attempt,
                                .is_generated = true};
    invoke(context, &attempt->call);
}

static Status take_value(Task *task, RunValue *value, Tensor *result) {
    if (value->kind == RUN_VALUE_SCALAR) {
        TRY(dense_array_create(task, &result->shape, value->type, &result->dense));
        element_store(value->type, result->dense.values, 0, value->scalar);
        return STATUS_OK;
    }
    TRY(matrix_own(task, &value->matrix));
    *result = (value->kind == RUN_VALUE_VECTOR ? tensor_from_vector : tensor_from_matrix)(value->matrix);
    value->matrix = (Matrix){0};
    return STATUS_OK;
}

/* `result` starts as zeros, and stays so if the watcher stops the program. */
static Status make_attempt(Task *task, MultiplyAttempt attempt, Tensor *result) {
    attempt.result.output.budget = &task->budget;
    Status status = STATUS_OK;
    for (int operand = OPERAND_A; operand <= OPERAND_B && !attempt.product && status == STATUS_OK; operand++) {
        attempt.sparse[operand] = tensor_borrow(attempt.job->operands[operand]);
        status = tensor_make_sparse(task, &attempt.sparse[operand], ZEROS_ARE_ENTRIES);
    }
    if (status == STATUS_OK) status = run_in_context(task, build_and_call, &attempt);
    attempt.job->compute_seconds += attempt.result.compute_seconds;
    if (status == STATUS_OK && attempt.result.value_count > 0) status = take_value(task, attempt.result.values, result);
    run_result_free(&attempt.result);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) tensor_free(&attempt.sparse[operand]);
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

/* Past this many elements, a product of dense operands that its steps make smaller is not held whole. */
enum { LARGEST_HELD_PRODUCT = 1 << 25 };

/* Otherwise one fused chain does it all. That has entries only where there are terms, so it cannot stand in where the
 * steps are to see the zeros of a dense product. */
static bool computes_product_first(const MultiplyJob *job) {
    const MultiplyProgram *program = &job->program;
    const Tensor *a = job->operands[OPERAND_A], *b = job->operands[OPERAND_B];
    if (program->has_mask || !has_dense_operand(job)) return multiply_has_dense_kernel(job);
    bool is_full = tensor_is_dense(a) && tensor_is_dense(b) && tensor_entries(a) > 0;
    bool shrinks = !job->gives_dense || multiply_result_order(program) < 2;
    Shape shape = {2, {a->shape.sizes[program->transpose_a], b->shape.sizes[!program->transpose_b]}};
    return !(is_full && shrinks && shape_elements(&shape) > LARGEST_HELD_PRODUCT);
}

static Status compute_in_turn(Task *task, MultiplyJob *job, Tensor *product, Tensor *result) {
    if (multiply_has_dense_kernel(job)) {
        double start = clock_seconds();
        TRY(multiply_with_dense_kernel(task, job, product));
        job->compute_seconds += clock_seconds() - start;
    } else {
        TRY(make_attempt(task, (MultiplyAttempt){job, .omits_steps = true}, product));
        TRY(tensor_make_dense(task, product));
    }
    if (job->program.step_count == 0) {
        *result = *product;
        *product = (Tensor){0};
        return STATUS_OK;
    }
    TRY(tensor_make_sparse(task, product, ZEROS_ARE_ENTRIES));
    return make_attempt(task, (MultiplyAttempt){job, .product = &product->matrix}, result);
}

/* Which of the product's two axes the result has, in order. Returns how many. */
static int list_result_axes(const MultiplyJob *job, int axes[2]) {
    const MultiplyProgram *program = &job->program;
    int order = multiply_result_order(program), count = 0;
    if (order == 1) axes[count++] = program->steps[program->step_count - 1].kind == THEN_REDUCE_COLUMNS;
    for (int axis = 0; axis < 2 && order == 2; axis++)
        if (!job->lacks_axis[axis]) axes[count++] = axis;
    return count;
}

static Status finish_result(Task *task, const MultiplyJob *job, Tensor *result) {
    int axes[2], order = list_result_axes(job, axes);
    if (job->gives_dense || order == 0) TRY(tensor_make_dense(task, result));
    if (order == 0) result->shape = result->dense.shape = (Shape){0};
    TRY(tensor_require_order(task, result, order, NO_PLACE));
    for (int mode = 0; mode < order; mode++) result->labels[mode] = job->labels[axes[mode]];
    return STATUS_OK;
}

/* Building the result is tried first, since a file that starts with its count needs the chain run twice. */
Status multiply_run(Task *task, MultiplyJob *job, const ResultReceiver *receiver) {
    size_t said = task->diagnostics.count;
    Tensor product = {0}, result = {0};
    bool is_in_turn = computes_product_first(job);
    Status status = is_in_turn ? compute_in_turn(task, job, &product, &result)
                               : make_attempt(task, (MultiplyAttempt){job}, &result);
    tensor_free(&product);
    if (status == STATUS_OK) status = finish_result(task, job, &result);
    if (status == STATUS_OK) status = receiver->take_result(receiver->context, &result);
    tensor_free(&result);
    bool lacks_memory = status == STATUS_TOO_LARGE && task->budget.memory_failure == STATUS_TOO_LARGE;
    if (!lacks_memory || !receiver->take_chain || is_in_turn || list_result_axes(job, (int[2]){0}) < 2) return status;
    diagnostics_truncate(&task->diagnostics, said);
    task->budget.memory_failure = STATUS_OK;
    receiver->restart(receiver->context);
    return make_attempt(task, (MultiplyAttempt){job, {.watcher = hand_over_chain}, receiver}, &result);
}

/* ---- Explaining ---- */

static void estimate_chain(Machine *machine, const Chain *chain, void *user) {
    MultiplyAttempt *attempt = user;
    const MultiplyJob *job = attempt->job;
    MultiplyExplanation *explanation = attempt->explanation;
    Estimate *estimate = &explanation->estimate;
    machine_check(machine, chain_estimate(machine->task, chain, estimate));
    value_type_of(type_lane(result_type_of(attempt)), &explanation->type);
    int axes[2], order = list_result_axes(job, axes);
    explanation->shape = (Shape){order};
    for (int mode = 0; mode < order; mode++)
        explanation->shape.sizes[mode] = axes[mode] ? estimate->column_extent : estimate->row_extent;
    uint64_t elements = shape_elements(&explanation->shape);
    if (job->gives_dense || order < 2) {
        bool is_dense = job->gives_dense || order == 0;
        estimate->entries = is_dense ? elements : MINIMUM(estimate->entries, elements);
        estimate->bytes =
            saturating_multiply(estimate->entries, value_size(explanation->type) + !is_dense * sizeof(Index));
    }
    if (computes_product_first(job) && multiply_has_dense_kernel(job)) {
        estimate->method = "dense operand";
        estimate->method_reason = "an operand is a dense array, so no sum needs indices";
    }
    stop_early(machine, attempt);
}

Status multiply_explain(Task *task, MultiplyJob *job, MultiplyExplanation *explanation) {
    *explanation = (MultiplyExplanation){.before.budget = &task->budget, .after.budget = &task->budget};
    return make_attempt(task, (MultiplyAttempt){job, {.watcher = estimate_chain}, .explanation = explanation},
                        &(Tensor){0});
}

void multiply_explanation_free(MultiplyExplanation *explanation) {
    buffer_free(&explanation->before);
    buffer_free(&explanation->after);
}
