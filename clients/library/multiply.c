#include "core/driver/multiply.h"

#include "clients/library/context.h"

typedef struct Publication {
    Task *task;
    SinterTensor **result;
} Publication;

static Status publish_result(void *context, Tensor *result) {
    const Publication *publication = context;
    TRY(tensor_own(publication->task, result));
    Tensor content = *result;
    *result = (Tensor){0};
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
    for (size_t index = 0; index < COUNT_OF(operands); index++) tensor_lend(task, operands[index], &loans[index]);
    MultiplyJob job;
    status =
        multiply_begin(task, &program, (const Tensor *[]){&a->tensor, &b->tensor, mask ? &mask->tensor : NULL}, &job);
    if (status == STATUS_OK)
        status = multiply_run(task, &job, &(ResultReceiver){&(Publication){task, result}, publish_result});
    multiply_end(&job);
    return call_end(context, status);
}
