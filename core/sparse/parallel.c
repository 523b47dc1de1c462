#include "core/sparse/parallel.h"

#include "core/support/threads.h"

typedef struct RangeLoop {
    Budget *budget;
    size_t count, grain;
    RangeFunction *function;
    void *context;
    atomic_size_t next;
} RangeLoop;

static void run_ranges(void *context, int thread) {
    RangeLoop *loop = context;
    for (size_t begin;
         (begin = atomic_fetch_add(&loop->next, loop->grain)) < loop->count && budget_check(loop->budget) == STATUS_OK;)
        loop->function(loop->context, begin, MINIMUM(loop->count, begin + loop->grain), thread);
}

Status parallel_for(Task *task, size_t count, size_t grain, RangeFunction *function, void *context) {
    if (count <= grain) {
        if (count) function(context, 0, count, 0);
        return STATUS_OK;
    }
    Budget *budget = &task->budget;
    size_t threads = MINIMUM((count + grain - 1) / grain, (size_t)budget_threads(budget));
    threads_run(budget->thread_pool, (int)threads, run_ranges, &(RangeLoop){budget, count, grain, function, context});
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
