#include "core/driver/multiply.h"

#include "clients/library/context.h"

typedef struct Publication {
    Task *task;
    SinterTensor **result;
} Publication;

static Status publish_value(void *context, RunValue *value) {
    const Publication *publication = context;
    Tensor content = {0};
    if (value->kind == RUN_VALUE_SCALAR) {
        TRY(dense_array_create(publication->task, &content.shape, value->type, &content.dense));
        element_store(value->type, content.dense.values, 0, value->scalar);
    } else {
        TRY(matrix_own(publication->task, &value->matrix));
        content = run_value_tensor(value);
        content.matrix = value->matrix;
        value->matrix = (Matrix){0};
    }
    return tensor_publish(publication->task, content, publication->result);
}

SinterStatus sinter_multiply(SinterContext *context, const SinterTensor *a, const SinterTensor *b,
                             const SinterTensor *mask, const char *const *options, SinterTensor **result) {
    Task *task = call_begin(context);
    MultiplyProgram program = {0};
    *result = NULL;
    Status status = a && b ? read_options(task, multiply_parameters, options, &program)
                           : task_fail(task, STATUS_INVALID, NO_PLACE, "an operand is NULL");
    if (status != STATUS_OK) return call_end(context, status);
    const SinterTensor *operands[] = {a, b, mask};
    MatrixLoan loans[COUNT_OF(operands)];
    for (size_t index = 0; index < COUNT_OF(operands); index++) {
        if (!tensor_memo(operands[index])) continue;
        loans[index] = (MatrixLoan){&operands[index]->tensor.matrix, tensor_memo(operands[index]), task->budget.loans};
        task->budget.loans = &loans[index];
    }
    MultiplyJob job;
    status =
        multiply_begin(task, &program, (const Tensor *[]){&a->tensor, &b->tensor, mask ? &mask->tensor : NULL}, &job);
    if (status == STATUS_OK)
        status = multiply_run(task, &job, &(ResultReceiver){&(Publication){task, result}, publish_value});
    multiply_end(&job);
    task->budget.loans = NULL;
    return call_end(context, status);
}
