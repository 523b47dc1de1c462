#include "core/driver/evaluate.h"

#include "clients/library/context.h"

typedef struct LibraryEvaluation {
    EvaluateJob job;
    EvaluateOperand operands[MAX_EXPRESSION_OPERANDS];
    MatrixLoan loans[MAX_EXPRESSION_OPERANDS];
} LibraryEvaluation;

static Status prepare_job(Task *task, const char *expression, const SinterOperand *operands, size_t count,
                          const char *const *options, LibraryEvaluation *evaluation) {
    EvaluateJob *job = &evaluation->job;
    EvaluateOperand *bound = evaluation->operands;
    *job = (EvaluateJob){.operands = bound, .operand_count = count};
    TRY(read_options(task, evaluate_parameters, options, &job->options));
    job->options.expression = text_from(expression ? expression : "");
    if (count > MAX_EXPRESSION_OPERANDS)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "there are %zu operands; the limit is %d", count,
                         MAX_EXPRESSION_OPERANDS);
    for (size_t index = 0; index < count; index++) {
        const SinterOperand *operand = &operands[index];
        if (!operand->name || !(operand->tensor || operand->number))
            return task_fail(task, STATUS_INVALID, NO_PLACE, "operand %zu needs a name, and a tensor or a number",
                             index);
        bound[index] = (EvaluateOperand){.name = text_from(operand->name)};
        for (size_t other = 0; other < index; other++)
            if (strcmp(operand->name, operands[other].name) == 0)
                return task_fail(task, STATUS_INVALID, NO_PLACE, "two operands are called '%s'", operand->name);
        if (!operand->tensor) {
            bound[index].number = text_from(operand->number);
            continue;
        }
        const Tensor *tensor = bound[index].tensor = &operand->tensor->tensor;
        if (operand->is_transposed && tensor->shape.order != 2)
            return task_fail(task, STATUS_INVALID, NO_PLACE, "'%s' is transposed, but is no matrix", operand->name);
        bound[index].is_transposed = operand->is_transposed;
        tensor_lend(task, operand->tensor, &evaluation->loans[index]);
    }
    return STATUS_OK;
}

static void begin_stage(void *argument, double end) {
    SinterContext *context = argument;
    context->task.budget.progress = 0;
    context->stage_start = context->stage_end < 1 ? context->stage_end : 0;
    context->stage_end = end;
}

SinterStatus sinter_evaluate(SinterContext *context, const char *expression, const SinterOperand *operands,
                             size_t operand_count, const char *const *options, SinterTensor **result) {
    Task *task = call_begin(context);
    LibraryEvaluation evaluation;
    Tensor content = {0};
    *result = NULL;
    Status status = prepare_job(task, expression, operands, operand_count, options, &evaluation);
    evaluation.job.context = context;
    evaluation.job.begin_stage = begin_stage;
    if (status == STATUS_OK) status = evaluate_run(task, &evaluation.job, &content);
    if (status == STATUS_OK) status = tensor_own(task, &content);
    if (status == STATUS_OK)
        status = tensor_publish(task, content, result);
    else
        tensor_free(&content);
    return call_end(context, status);
}

static Status publish_plan(SinterContext *context, const EvaluateExplanation *explanation, SinterPlan *plan) {
    buffer_append_text(&context->plan, buffer_text(&explanation->before));
    buffer_append_character(&context->plan, '\0');
    buffer_append_text(&context->plan, buffer_text(&explanation->after));
    const char *texts = buffer_string(&context->plan);
    if (context->plan.failed) return STATUS_OUT_OF_MEMORY;
    int64_t entries = (int64_t)MINIMUM(explanation->entries, INT64_MAX);
    *plan = (SinterPlan){.before = texts,
                         .after = texts + explanation->before.length + 1,
                         .result = header_of(&explanation->shape, true, entries, explanation->type),
                         .is_dense = explanation->is_dense,
                         .bytes = explanation->bytes,
                         .products = explanation->products};
    return STATUS_OK;
}

SinterStatus sinter_explain(SinterContext *context, const char *expression, const SinterOperand *operands,
                            size_t operand_count, const char *const *options, SinterPlan *plan) {
    Task *task = call_begin(context);
    LibraryEvaluation evaluation;
    EvaluateExplanation explanation = {0};
    Status status = prepare_job(task, expression, operands, operand_count, options, &evaluation);
    if (status == STATUS_OK) status = evaluate_explain(task, &evaluation.job, &explanation);
    if (status == STATUS_OK) status = publish_plan(context, &explanation, plan);
    evaluate_explanation_free(&explanation);
    return call_end(context, status);
}
