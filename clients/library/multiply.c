#include "core/driver/multiply.h"

#include "clients/library/context.h"

typedef struct Publication {
    Task *task;
    SinterTensor **result;
} Publication;

static Status publish_value(void *context, RunValue *value) {
    const Publication *publication = context;
    SinterTensor content = {.scalar_type = value->type, .scalar = value->scalar};
    if (value->kind != RUN_VALUE_SCALAR) {
        TRY(matrix_own(publication->task, &value->matrix));
        content.tensor = run_value_tensor(value);
        content.tensor.matrix = value->matrix;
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
    MultiplyJob job;
    status =
        multiply_begin(task, &program, (const Tensor *[]){&a->tensor, &b->tensor, mask ? &mask->tensor : NULL}, &job);
    if (status == STATUS_OK)
        status = multiply_run(task, &job, &(ResultReceiver){&(Publication){task, result}, publish_value});
    multiply_end(&job);
    return call_end(context, status);
}
