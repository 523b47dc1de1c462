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

Task *call_begin(SinterContext *context) {
    buffer_free(&context->messages);
    context->messages = (Buffer){.budget = &context->unlimited};
    return &context->task;
}

SinterStatus call_end(SinterContext *context, Status status) {
    Diagnostics *diagnostics = &context->task.diagnostics;
    if (status == STATUS_OK && !diagnostics->first) return SINTER_OK;
    if (status != STATUS_OK && diagnostics->error_count == 0)
        task_fail(&context->task, status, NO_PLACE, "%s", status_describe(status));
    transcript_render_diagnostics(diagnostics, "", &context->messages);
    diagnostics_clear(diagnostics);
    switch (status) {
    case STATUS_OK: return SINTER_OK;
    case STATUS_MALFORMED: return SINTER_BAD_OPTION;
    case STATUS_INVALID:
    case STATUS_DAMAGED: return SINTER_BAD_INPUT;
    case STATUS_TOO_LARGE:
    case STATUS_MEMORY_BUSY:
    case STATUS_OUT_OF_MEMORY: return SINTER_TOO_LARGE;
    case STATUS_DISK_FULL:
    case STATUS_IO: return SINTER_FILE_ERROR;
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

Status tensor_publish(Task *task, SinterTensor content, SinterTensor **tensor) {
    *tensor = memory_allocate(&task->budget, 1, sizeof **tensor);
    if (*tensor) return **tensor = content, STATUS_OK;
    tensor_free(&content.tensor);
    return task_fail_memory(task);
}
