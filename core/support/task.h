/* One piece of work: what it may spend and what it has to say. Everything in core takes one. */
#pragma once

#include "core/support/diagnostics.h"
#include "core/support/memory.h"

/* All zeros is a task with no limits. End it with diagnostics_clear, once its memory is freed. */
typedef struct Task {
    Budget budget;
    Diagnostics diagnostics;
    const char *overflow_message; /* for a job whose user lacks the parameters that the usual one advises */
} Task;

/* Each adds an error and returns its status. Call them outside parallel regions. */
Status task_fail(Task *task, Status status, Place place, const char *format, ...) PRINTF_LIKE(4, 5);
/* After a refused allocation: says which limit it met. */
Status task_fail_memory(Task *task);
/* budget_check, with the error that goes with it. */
Status task_check(Task *task);
