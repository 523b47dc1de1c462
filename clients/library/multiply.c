#include "clients/library/context.h"
#include "core/execute/run.h"
#include "core/passes/pass.h"

static Status set_option(Task *task, void *target, Text name, Text value) {
    MultiplyRequest *request = target;
    const struct {
        const char *name;
        Text *text;
        bool *is_on;
    } options[] = {
        {"semiring", &request->semiring},
        {"then", &request->then},
        {"type", &request->type},
        {"overflow", &request->overflow},
        {"transpose_a", .is_on = &request->transpose_left},
        {"transpose_b", .is_on = &request->transpose_right},
        {"mask_complement", .is_on = &request->mask_complement},
    };
    Suggestion suggestion = {name};
    for (size_t index = 0; index < COUNT_OF(options); index++) {
        suggestion_offer(&suggestion, options[index].name);
        if (!text_is(name, options[index].name)) continue;
        if (options[index].text) return *options[index].text = value, STATUS_OK;
        if (read_switch(value, options[index].is_on)) return STATUS_OK;
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "%s must be true or false", options[index].name);
    }
    return fail_unknown_option(task, &suggestion);
}

/* Sizes that a file left unstated may have to grow, which the caller's tensor must not see. */
static Status view_as_matrix(Task *task, const SinterTensor *operand, Text name, Tensor *view) {
    const Tensor *tensor = &operand->tensor;
    *view = (Tensor){tensor->shape, tensor->inferred_modes, matrix_borrow(&tensor->matrix)};
    return tensor_require_order(task, view, 2, (Place){.file = name});
}

enum { LEFT, RIGHT, MASK, OPERAND_COUNT };

static Status set_operands(Task *task, const SinterTensor *const *given, Tensor *views, MultiplyRequest *request) {
    const Text names[OPERAND_COUNT] = {TEXT("a"), TEXT("b"), TEXT("mask")};
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        if (given[operand]) TRY(view_as_matrix(task, given[operand], names[operand], &views[operand]));
    /* A tensor that is given twice has one shape. */
    Tensor *left = &views[LEFT], *right = given[RIGHT] == given[LEFT] ? left : &views[RIGHT];
    Tensor *mask = given[MASK] == given[LEFT] ? left : given[MASK] == given[RIGHT] ? right : &views[MASK];
    request->left = &left->matrix;
    request->right = &right->matrix;
    request->mask = given[MASK] ? &mask->matrix : NULL;
    int left_outer = request->transpose_left, right_outer = !request->transpose_right;
    TRY(tensor_reconcile(task, left, !left_outer, names[LEFT], right, !right_outer, names[RIGHT]));
    if (!given[MASK]) return STATUS_OK;
    TRY(tensor_reconcile(task, left, left_outer, names[LEFT], mask, 0, names[MASK]));
    return tensor_reconcile(task, right, right_outer, names[RIGHT], mask, 1, names[MASK]);
}

static Status publish_value(Task *task, RunValue *value, SinterTensor **result) {
    if (value->kind == RUN_VALUE_SCALAR)
        return tensor_publish(task, (SinterTensor){.scalar_type = value->type, .scalar = value->scalar}, result);
    TRY(matrix_own(task, &value->matrix));
    Matrix matrix = value->matrix;
    value->matrix = (Matrix){0};
    Tensor tensor = value->kind == RUN_VALUE_VECTOR ? tensor_from_vector(matrix) : tensor_from_matrix(matrix);
    return tensor_publish(task, (SinterTensor){tensor}, result);
}

SinterStatus sinter_multiply(SinterContext *context, const SinterTensor *a, const SinterTensor *b,
                             const SinterTensor *mask, const char *const *options, SinterTensor **result) {
    Task *task = call_begin(context);
    MultiplyRequest request = {0};
    Tensor views[OPERAND_COUNT] = {0};
    RunResult run = {0};
    *result = NULL;
    Status status = a && b ? read_options(task, options, set_option, &request)
                           : task_fail(task, STATUS_INVALID, NO_PLACE, "an operand is NULL");
    if (status == STATUS_OK) status = set_operands(task, (const SinterTensor *[]){a, b, mask}, views, &request);
    if (status == STATUS_OK) status = run_multiply(task, &request, NULL, &run);
    if (status == STATUS_OK) status = publish_value(task, &run.values[0], result);
    run_result_free(&run);
    for (int operand = 0; operand < OPERAND_COUNT; operand++) tensor_free(&views[operand]);
    return call_end(context, status);
}
