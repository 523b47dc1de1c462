/* Threads claim spans in order. Whichever finds the oldest uncommitted block ready commits it, so none waits for its
 * turn: a thread that is ahead keeps its finished blocks and goes on, until it holds too many. */
#include "core/sparse/chain/flow.h"

#include <pthread.h>

#include "core/sparse/chain/estimate.h"
#include "core/support/threads.h"

enum {
    /* Enough to stay busy while another thread computes a row that costs as much as many blocks. */
    BLOCKS_PER_THREAD = 16,
    /* The lock is held for a few dozen instructions, and sleeping on it costs thousands. */
    LOCK_SPINS = 256,
};
/* A thread stops at this much, so that enormous rows are held one at a time. */
#define MAX_HELD_BYTES (8 * MEBIBYTE)

typedef struct NumberedBlock {
    PendingBlock pending;
    uint64_t number; /* in row order */
} NumberedBlock;

typedef struct FlowThread {
    Worker worker;
    NumberedBlock blocks[BLOCKS_PER_THREAD];
    /* The first `held_count` await their commit, oldest first. The rest are free, the latest used first. */
    NumberedBlock *order[BLOCKS_PER_THREAD];
    size_t held_count;
} FlowThread;

/* How far the sink has come. Only the thread that is committing touches it. */
typedef struct Committed {
    Span span;
    uint64_t entries;
    uint64_t refused_entries; /* the size that the result was heading for when it passed max_result */
} Committed;

typedef struct BlockFlow {
    const Plan *plan;
    const Sink *sink;
    bool may_split;
    FlowThread *threads;
    size_t ring_size;
    Committed *done;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t advanced;
    Span last_claimed;
    uint64_t claimed, committed;
    NumberedBlock **ready; /* by number, modulo ring_size */
    bool is_committing;
    /* Of the earliest block that failed, so that the error does not depend on timing. */
    Status failure;
    uint64_t failed_number;
    const Worker *failed_worker;
} BlockFlow;

static void lock(BlockFlow *flow) {
    for (int spin = 0; spin < LOCK_SPINS; spin++)
        if (pthread_mutex_trylock(&flow->lock) == 0) return;
    pthread_mutex_lock(&flow->lock);
}

static void unlock(BlockFlow *flow) { pthread_mutex_unlock(&flow->lock); }

/* With the lock held. */
static void fail(BlockFlow *flow, const FlowThread *thread, uint64_t number, Status status) {
    if (flow->failure != STATUS_OK && flow->failed_number <= number) return;
    flow->failure = status;
    flow->failed_number = number;
    flow->failed_worker = &thread->worker;
    pthread_cond_broadcast(&flow->advanced);
}

static Status commit(const BlockFlow *flow, Worker *worker, PendingBlock *pending) {
    const Plan *plan = flow->plan;
    pending->entries_before = flow->done->entries;
    uint64_t entries = pending->entries_before + row_block_entries(&pending->block);
    if (flow->sink->heeds_max_result && plan_passes_max_result(plan, entries)) {
        flow->done->refused_entries = plan_extrapolate(plan, pending->span, entries) + !entries;
        return STATUS_TOO_LARGE;
    }
    TRY(flow->sink->commit(flow->sink->context, worker, pending));
    *flow->done = (Committed){pending->span, entries};
    atomic_store_explicit(&plan->budget->progress, plan_progress(plan, pending->span), memory_order_relaxed);
    return STATUS_OK;
}

/* With the lock held; it is released around each commit. */
static void commit_ready(BlockFlow *flow, FlowThread *thread) {
    if (flow->is_committing) return;
    flow->is_committing = true;
    for (NumberedBlock *numbered;
         flow->failure == STATUS_OK && (numbered = flow->ready[flow->committed % flow->ring_size]);) {
        flow->ready[flow->committed % flow->ring_size] = NULL;
        unlock(flow);
        Status status = commit(flow, &thread->worker, &numbered->pending);
        lock(flow);
        if (status != STATUS_OK) fail(flow, thread, numbered->number, status);
        flow->committed += status == STATUS_OK;
        pthread_cond_broadcast(&flow->advanced);
    }
    flow->is_committing = false;
}

static size_t footprint(const PendingBlock *pending) {
    return rows_footprint(&pending->rows) + pending->bytes.capacity;
}

static void pending_free(PendingBlock *pending) {
    rows_free(&pending->rows);
    buffer_free(&pending->bytes);
}

static void finish_committed(const BlockFlow *flow, FlowThread *thread, uint64_t committed) {
    while (thread->held_count && thread->order[0]->number < committed) {
        NumberedBlock *numbered = thread->order[0];
        if (flow->sink->finish) flow->sink->finish(flow->sink->context, &numbered->pending);
        /* A block grown for an enormous row would otherwise count against its thread for good. */
        size_t bytes = footprint(&numbered->pending);
        if (bytes > MAX_HELD_BYTES && bytes / 256 > plan_span_cost(flow->plan, numbered->pending.span))
            pending_free(&numbered->pending);
        memmove(thread->order, thread->order + 1, --thread->held_count * sizeof *thread->order);
        thread->order[thread->held_count] = numbered;
    }
}

static bool has_room(const FlowThread *thread) {
    size_t bytes = 0;
    for (size_t index = 0; index < thread->held_count; index++) bytes += footprint(&thread->order[index]->pending);
    return thread->held_count < BLOCKS_PER_THREAD &&
           bytes <= MINIMUM(MAX_HELD_BYTES, thread->worker.plan->thread_bytes);
}

static Status produce(const BlockFlow *flow, FlowThread *thread, PendingBlock *pending) {
    TRY(budget_check(flow->plan->budget));
    TRY(worker_produce(&thread->worker, pending->span, &pending->rows, &pending->block));
    pending->bytes.budget = flow->plan->budget;
    pending->bytes.length = 0;
    return flow->sink->prepare ? flow->sink->prepare(flow->sink->context, &thread->worker, pending) : STATUS_OK;
}

static void run_thread(void *context, int number) {
    BlockFlow *flow = context;
    FlowThread *thread = &flow->threads[number];
    for (size_t index = 0; index < BLOCKS_PER_THREAD; index++) thread->order[index] = &thread->blocks[index];
    Status started = worker_start(&thread->worker, flow->plan, flow->sink->monoid);
    lock(flow);
    if (started != STATUS_OK) fail(flow, thread, UINT64_MAX, started);
    while (flow->failure == STATUS_OK) {
        uint64_t committed = flow->committed;
        Span span;
        if (thread->held_count && thread->order[0]->number < committed) {
            unlock(flow);
            finish_committed(flow, thread, committed);
            lock(flow);
        } else if (has_room(thread) && plan_next_span(flow->plan, flow->last_claimed, flow->may_split, &span)) {
            NumberedBlock *numbered = thread->order[thread->held_count++];
            numbered->pending.span = flow->last_claimed = span;
            numbered->number = flow->claimed++;
            unlock(flow);
            Status status = produce(flow, thread, &numbered->pending);
            lock(flow);
            if (status != STATUS_OK) fail(flow, thread, numbered->number, status);
            flow->ready[numbered->number % flow->ring_size] = numbered;
            commit_ready(flow, thread);
        } else if (thread->held_count) {
            pthread_cond_wait(&flow->advanced, &flow->lock);
        } else {
            break;
        }
    }
    unlock(flow);
}

static bool needs_whole_rows(const Chain *chain) {
    for (size_t index = 0; index < chain->step_count; index++)
        if (chain->steps[index].kind == STEP_TOP) return true;
    return false;
}

/* Returns STATUS_OK with `is_short_of_memory` set if the work can go on, from the last committed block, with a plan
 * that needs less. */
static Status run_threads(Task *task, BlockFlow *flow, Plan *plan, bool *is_short_of_memory) {
    const int count = flow->plan->thread_count;
    flow->threads = memory_allocate_zeroed(&task->budget, count, sizeof *flow->threads);
    flow->ready = memory_allocate_zeroed(&task->budget, flow->ring_size, sizeof *flow->ready);
    if (flow->threads && flow->ready)
        threads_run(task->budget.thread_pool, count, run_thread, flow);
    else
        flow->failure = STATUS_OUT_OF_MEMORY;
    if (flow->failure == STATUS_OK) return STATUS_OK;
    if (flow->done->refused_entries) return plan_refuse_result(task, plan, flow->done->refused_entries);
    if (flow->sink->own_failure) TRY(*flow->sink->own_failure);
    *is_short_of_memory = flow->failure == STATUS_OUT_OF_MEMORY && plan_economize(plan);
    if (!*is_short_of_memory) return worker_report(flow->failed_worker, task, flow->failure);
    for (int index = 0; flow->threads && index < count; index++)
        finish_committed(flow, &flow->threads[index], flow->committed);
    return STATUS_OK;
}

static void flow_free(BlockFlow *flow) {
    for (int number = 0; flow->threads && number < flow->plan->thread_count; number++) {
        FlowThread *thread = &flow->threads[number];
        worker_free(&thread->worker);
        for (size_t index = 0; index < BLOCKS_PER_THREAD; index++) pending_free(&thread->blocks[index].pending);
    }
    memory_free(flow->threads);
    memory_free(flow->ready);
    memory_free(flow->plan->prepared);
    pthread_mutex_destroy(&flow->lock);
    pthread_cond_destroy(&flow->advanced);
}

Status flow_run(Task *task, const Plan *given, const Sink *sink) {
    Plan plan = *given;
    Committed done = {0};
    task->budget.progress = 0;
    for (bool is_unfinished = true; is_unfinished;) {
        Plan chosen = plan;
        BlockFlow flow = {.plan = &chosen,
                          .sink = sink,
                          .may_split = sink->takes_pieces && !needs_whole_rows(plan.chain),
                          .ring_size = (size_t)plan.thread_count * BLOCKS_PER_THREAD,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .advanced = PTHREAD_COND_INITIALIZER,
                          .done = &done,
                          .last_claimed = done.span};
        is_unfinished = false;
        Status status = methods_choose(task, &chosen);
        if (status == STATUS_OK) status = run_threads(task, &flow, &plan, &is_unfinished);
        flow_free(&flow);
        TRY(status);
    }
    task->budget.progress = 1;
    return STATUS_OK;
}
