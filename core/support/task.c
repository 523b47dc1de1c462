#include "core/support/task.h"

Status task_fail(Task *task, Status status, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add_list(&task->diagnostics, SEVERITY_ERROR, place, format, arguments);
    va_end(arguments);
    return status;
}

Status task_fail_memory(Task *task) {
    Status status = task->budget.memory_failure;
    if (status == STATUS_TOO_LARGE)
        return task_fail(task, status, NO_PLACE, "this needs more than the memory budget of %zu MiB (--memory)",
                         task->budget.pool->limit / MEBIBYTE);
    if (status == STATUS_OK) status = STATUS_OUT_OF_MEMORY;
    return task_fail(task, status, NO_PLACE, "%s", status_describe(status));
}

Status task_check(Task *task) {
    Status status = budget_check(&task->budget);
    return status == STATUS_OK ? status : task_fail(task, status, NO_PLACE, "%s", status_describe(status));
}
