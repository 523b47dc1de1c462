/* Loops over the task's cores that stop soon after a cancel. */
#pragma once

#include "core/support/task.h"

/* Handles [begin, end). `worker` is below the thread count. It must not add diagnostics. */
typedef void RangeFunction(void *context, size_t begin, size_t end, int worker);

/* Items of a few nanoseconds each: enough to outweigh waking a thread, and far below the 100 ms of a cancel. */
enum { LIGHT_GRAIN = 1 << 16 };

/* Covers [0, count) in ranges of `grain`, in any order. Fails only as task_check does. */
Status parallel_for(Task *task, size_t count, size_t grain, RangeFunction *function, void *context);
/* Covers the rows whose starts these are, in ranges of about `grain` entries, with a row counted as one more. The
 * ranges do not depend on the thread count. */
Status parallel_for_rows(Task *task, const uint64_t *row_start, size_t row_count, size_t grain, RangeFunction *function,
                         void *context);
/* For a RangeFunction that knows how far along it is. Only one thread's word counts, so that it never goes back. */
static inline void parallel_progress(Budget *budget, int worker, size_t done, size_t total) {
    if (worker == 0) atomic_store_explicit(&budget->progress, (double)done / (double)total, memory_order_relaxed);
}
Status parallel_copy(Task *task, void *target, const void *source, size_t bytes);
