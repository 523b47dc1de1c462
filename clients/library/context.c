#include "clients/library/context.h"

#include <stdlib.h>

#include "core/driver/transcript.h"

enum { MAX_THREADS = 1024 };

const char *sinter_version(void) { return SINTER_VERSION; }

SinterContext *sinter_context_create(unsigned threads, size_t memory_limit) {
    SinterContext *context = calloc(1, sizeof *context);
    if (!context) return NULL;
    context->pool.limit = memory_limit;
    context->task.budget.pool = memory_limit ? &context->pool : NULL;
    context->task.budget.threads = threads ? (int)MINIMUM(threads, MAX_THREADS) : threads_core_count();
    context->task.budget.thread_pool = &context->thread_pool;
    context->messages.budget = &context->unlimited;
    return context;
}

void sinter_context_free(SinterContext *context) {
    if (!context) return;
    call_begin(context);
    thread_pool_stop(&context->thread_pool);
    memory_pool_trim(&context->pool);
    free(context);
}

const char *sinter_messages(SinterContext *context) {
    const char *messages = context->messages.length ? buffer_string(&context->messages) : "";
    return context->messages.failed ? "error: out of memory\n" : messages;
}

static void reset_text(SinterContext *context, Buffer *text) {
    buffer_free(text);
    *text = (Buffer){.budget = &context->unlimited};
}

SinterStatus sinter_diagnostic(SinterContext *context, size_t index, SinterDiagnostic *diagnostic) {
    const Diagnostic *found = context->reported.first;
    for (; found && index; index--) found = found->next;
    if (!found) return SINTER_END;
    const Place *place = &found->place;
    reset_text(context, &context->rendered);
    diagnostic_render(found, &context->rendered);
    const char *rendered = buffer_string(&context->rendered);
    if (context->rendered.failed) rendered = found->message;
    *diagnostic = (SinterDiagnostic){severity_name(found->severity),
                                     found->message,
                                     rendered,
                                     place->file.length ? place->file.data : "",
                                     place->line,
                                     place->column};
    return SINTER_OK;
}

void sinter_context_cancel(SinterContext *context, int is_cancelled) { context->task.budget.cancelled = is_cancelled; }
void sinter_context_trim(SinterContext *context) { memory_pool_trim(&context->pool); }

double sinter_context_progress(const SinterContext *context) {
    double start = context->stage_start;
    return start + (context->stage_end - start) * context->task.budget.progress;
}

Task *call_begin(SinterContext *context) {
    atomic_store_explicit(&context->task.budget.progress, 0, memory_order_relaxed);
    atomic_store_explicit(&context->task.budget.memory_failure, STATUS_OK, memory_order_relaxed);
    atomic_store_explicit(&context->stage_start, 0, memory_order_relaxed);
    atomic_store_explicit(&context->stage_end, 1, memory_order_relaxed);
    diagnostics_clear(&context->reported);
    reset_text(context, &context->messages);
    reset_text(context, &context->rendered);
    reset_text(context, &context->plan);
    return &context->task;
}

SinterStatus call_end(SinterContext *context, Status status) {
    Diagnostics *diagnostics = &context->task.diagnostics;
    context->task.budget.loans = NULL;
    if (status == STATUS_OK && !diagnostics->first) return SINTER_OK;
    if (status != STATUS_OK && diagnostics->error_count == 0)
        task_fail(&context->task, status, NO_PLACE, "%s", status_describe(status));
    transcript_render_diagnostics(diagnostics, "", &context->messages);
    diagnostics_append(&context->reported, diagnostics);
    switch (status) {
    case STATUS_OK: return SINTER_OK;
    case STATUS_MALFORMED: return SINTER_BAD_OPTION;
    case STATUS_INVALID:
    case STATUS_UNSUPPORTED:
    case STATUS_DAMAGED: return SINTER_BAD_INPUT;
    case STATUS_TOO_LARGE:
    case STATUS_MEMORY_BUSY:
    case STATUS_OUT_OF_MEMORY: return SINTER_TOO_LARGE;
    case STATUS_DISK_FULL:
    case STATUS_IO: return SINTER_FILE_ERROR;
    case STATUS_CANCELLED: return SINTER_CANCELLED;
    default: return SINTER_INTERNAL_ERROR;
    }
}

Status read_options(Task *task, const Parameter *table, const char *const *options, void *target) {
    parameters_start(table, target);
    for (; options && *options; options++) {
        Text value = text_from(*options), name = text_split(&value, '=');
        ParameterMatch match;
        if (!parameter_find(table, name, &match)) return parameter_fail_unknown(task, table, "this job", &match);
        if (!match.row.has_field && !match.row.parse)
            return task_fail(task, STATUS_MALFORMED, NO_PLACE, "'%.*s' is a parameter of the daemon only",
                             TEXT_ARGUMENTS(name));
        if (parameter_is_switch(&match.row) && !strchr(*options, '=')) value = TEXT("true");
        TRY(parameter_set(task, &match.row, name, value, target));
    }
    return STATUS_OK;
}

Status read_file_options(Task *task, const char *const *options, ReadOptions *target) {
    for (; options && *options; options++) {
        Text value = text_from(*options), name = text_split(&value, '=');
        TRY(read_option_set(task, target, TEXT(""), name, value));
    }
    return STATUS_OK;
}

/* What borrows the caller's arrays lasts for a call or so, and a kept transpose would only raise that call's peak. */
void tensor_lend(Task *task, const SinterTensor *tensor, MatrixLoan *loan) {
    if (!tensor || !tensor_has_matrix(&tensor->tensor) || tensor->tensor.matrix.borrowed) return;
    *loan = (MatrixLoan){&tensor->tensor.matrix, (MatrixMemo *)&tensor->memo, task->budget.loans};
    task->budget.loans = loan;
}

Status tensor_publish(Task *task, Tensor content, SinterTensor **tensor) {
    *tensor = memory_allocate(&task->budget, 1, sizeof **tensor);
    if (*tensor) return **tensor = (SinterTensor){content, {.budget = &task->budget}}, STATUS_OK;
    tensor_free(&content);
    return task_fail_memory(task);
}
