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

typedef struct RowLoop {
    const uint64_t *row_start;
    size_t row_count;
    RangeFunction *function;
    void *context;
} RowLoop;

static size_t first_row_from(const RowLoop *loop, size_t cost) {
    size_t low = 0, high = loop->row_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (loop->row_start[middle] + middle < cost)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void run_rows(void *context, size_t begin, size_t end, int worker) {
    const RowLoop *loop = context;
    size_t first_row = first_row_from(loop, begin), end_row = first_row_from(loop, end);
    if (first_row < end_row) loop->function(loop->context, first_row, end_row, worker);
}

Status parallel_for_rows(Task *task, const uint64_t *row_start, size_t row_count, size_t grain, RangeFunction *function,
                         void *context) {
    RowLoop loop = {row_start, row_count, function, context};
    return parallel_for(task, row_start[row_count] + row_count, grain, run_rows, &loop);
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
