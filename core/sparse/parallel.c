#include "core/sparse/parallel.h"

#include <omp.h>

Status parallel_for(Task *task, size_t count, size_t grain, RangeFunction *function, void *context) {
    if (count <= grain) {
        if (count) function(context, 0, count, 0);
        return STATUS_OK;
    }
    size_t range_count = (count + grain - 1) / grain;
    atomic_size_t next = 0;
#pragma omp parallel num_threads(budget_threads(&task->budget))
    for (size_t range; (range = next++) < range_count && budget_check(&task->budget) == STATUS_OK;)
        function(context, range * grain, MINIMUM(count, (range + 1) * grain), omp_get_thread_num());
    return task_check(task);
}

typedef struct Copy {
    char *target;
    const char *source;
} Copy;

static void copy_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Copy *copy = context;
    memcpy(copy->target + begin, copy->source + begin, end - begin);
}

Status parallel_copy(Task *task, void *target, const void *source, size_t bytes) {
    return parallel_for(task, bytes, 2 * MEBIBYTE, copy_range, &(Copy){target, source});
}
