/* Threads claim spans in order. Whichever finds the oldest uncommitted block ready commits it, so none waits for its
 * turn: a thread that is ahead keeps its finished blocks and goes on, until it holds too many. */
#include "core/sparse/chain/flow.h"

#include <pthread.h>

#include "core/support/threads.h"

enum {
    /* Enough to ride out another thread's row of many blocks' cost. */
    PARCELS_PER_THREAD = 16,
    /* The lock is held for a few dozen instructions, and sleeping on it costs thousands. */
    LOCK_SPINS = 256,
};
/* A thread stops at this much, so that enormous rows are held one at a time. */
#define MAX_HELD_BYTES (8 * MEBIBYTE)

typedef struct Slot {
    Parcel parcel;
    uint64_t number; /* in row order */
} Slot;

typedef struct Lane {
    Worker worker;
    Slot slots[PARCELS_PER_THREAD];
    /* The first `held_count` await their commit, oldest first. The rest are free, the latest used first. */
    Slot *order[PARCELS_PER_THREAD];
    size_t held_count;
} Lane;

typedef struct Flow {
    const Plan *plan;
    const Sink *sink;
    bool may_split;
    Lane *lanes;
    size_t ring_size;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t advanced;
    Span last_span;
    uint64_t claimed, committed;
    Slot **ready; /* by number, modulo ring_size */
    bool is_committing;
    /* Of the earliest block that failed, so that the error does not depend on timing. */
    Status failure;
    uint64_t failed_number;
    const Worker *failed_worker;
} Flow;

static void lock(Flow *flow) {
    for (int spin = 0; spin < LOCK_SPINS; spin++)
        if (pthread_mutex_trylock(&flow->lock) == 0) return;
    pthread_mutex_lock(&flow->lock);
}

static void unlock(Flow *flow) { pthread_mutex_unlock(&flow->lock); }

/* With the lock held. */
static void fail(Flow *flow, const Lane *lane, uint64_t number, Status status) {
    if (flow->failure != STATUS_OK && flow->failed_number <= number) return;
    flow->failure = status;
    flow->failed_number = number;
    flow->failed_worker = &lane->worker;
    pthread_cond_broadcast(&flow->advanced);
}

/* With the lock held; it is released around each commit. */
static void commit_ready(Flow *flow, Lane *lane) {
    if (flow->is_committing) return;
    flow->is_committing = true;
    for (Slot *slot; flow->failure == STATUS_OK && (slot = flow->ready[flow->committed % flow->ring_size]);) {
        flow->ready[flow->committed % flow->ring_size] = NULL;
        unlock(flow);
        Status status = flow->sink->commit(flow->sink->context, &lane->worker, &slot->parcel);
        atomic_store_explicit(&flow->plan->budget->progress, plan_progress(flow->plan, slot->parcel.span),
                              memory_order_relaxed);
        lock(flow);
        if (status != STATUS_OK)
            fail(flow, lane, slot->number, status);
        else
            flow->committed++;
        pthread_cond_broadcast(&flow->advanced);
    }
    flow->is_committing = false;
}

static size_t footprint(const Parcel *parcel) { return rows_footprint(&parcel->rows) + parcel->bytes.capacity; }

static void parcel_free(Parcel *parcel) {
    rows_free(&parcel->rows);
    buffer_free(&parcel->bytes);
}

static void finish_committed(const Flow *flow, Lane *lane, uint64_t committed) {
    while (lane->held_count && lane->order[0]->number < committed) {
        Slot *slot = lane->order[0];
        if (flow->sink->finish) flow->sink->finish(flow->sink->context, &slot->parcel);
        /* A parcel grown for an enormous row would otherwise count against its thread for good. */
        size_t bytes = footprint(&slot->parcel);
        if (bytes > MAX_HELD_BYTES && bytes / 256 > plan_span_cost(flow->plan, slot->parcel.span))
            parcel_free(&slot->parcel);
        memmove(lane->order, lane->order + 1, --lane->held_count * sizeof *lane->order);
        lane->order[lane->held_count] = slot;
    }
}

static bool has_room(const Lane *lane) {
    size_t bytes = 0;
    for (size_t index = 0; index < lane->held_count; index++) bytes += footprint(&lane->order[index]->parcel);
    return lane->held_count < PARCELS_PER_THREAD && bytes <= MINIMUM(MAX_HELD_BYTES, lane->worker.plan->thread_bytes);
}

static Status produce(const Flow *flow, Lane *lane, Parcel *parcel) {
    TRY(budget_check(flow->plan->budget));
    TRY(worker_produce(&lane->worker, parcel->span, &parcel->rows, &parcel->block));
    parcel->bytes.budget = flow->plan->budget;
    parcel->bytes.length = 0;
    return flow->sink->prepare ? flow->sink->prepare(flow->sink->context, &lane->worker, parcel) : STATUS_OK;
}

static void run_lane(void *context, int number) {
    Flow *flow = context;
    Lane *lane = &flow->lanes[number];
    for (size_t index = 0; index < PARCELS_PER_THREAD; index++) lane->order[index] = &lane->slots[index];
    Status started = worker_start(&lane->worker, flow->plan, flow->sink->monoid);
    lock(flow);
    if (started != STATUS_OK) fail(flow, lane, 0, started);
    while (flow->failure == STATUS_OK) {
        uint64_t committed = flow->committed;
        Span span;
        if (lane->held_count && lane->order[0]->number < committed) {
            unlock(flow);
            finish_committed(flow, lane, committed);
            lock(flow);
        } else if (has_room(lane) && plan_next_span(flow->plan, flow->last_span, flow->may_split, &span)) {
            Slot *slot = lane->order[lane->held_count++];
            slot->parcel.span = flow->last_span = span;
            slot->number = flow->claimed++;
            unlock(flow);
            Status status = produce(flow, lane, &slot->parcel);
            lock(flow);
            if (status != STATUS_OK) fail(flow, lane, slot->number, status);
            flow->ready[slot->number % flow->ring_size] = slot;
            commit_ready(flow, lane);
        } else if (lane->held_count) {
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

static Status run_lanes(Task *task, Flow *flow) {
    task->budget.progress = 0;
    threads_run(task->budget.thread_pool, flow->plan->thread_count, run_lane, flow);
    if (flow->failure == STATUS_OK) {
        task->budget.progress = 1;
        return STATUS_OK;
    }
    if (flow->sink->report) TRY(flow->sink->report(flow->sink->context, task));
    return worker_report(flow->failed_worker, task, flow->failure);
}

Status flow_run(Task *task, const Plan *plan, const Sink *sink) {
    Flow flow = {.plan = plan,
                 .sink = sink,
                 .may_split = sink->takes_pieces && !needs_whole_rows(plan->chain),
                 .ring_size = (size_t)plan->thread_count * PARCELS_PER_THREAD,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .advanced = PTHREAD_COND_INITIALIZER};
    flow.lanes = memory_allocate_zeroed(&task->budget, plan->thread_count, sizeof *flow.lanes);
    flow.ready = memory_allocate_zeroed(&task->budget, flow.ring_size, sizeof *flow.ready);
    Status status = flow.lanes && flow.ready ? run_lanes(task, &flow) : task_fail_memory(task);
    for (int thread = 0; flow.lanes && thread < plan->thread_count; thread++) {
        worker_free(&flow.lanes[thread].worker);
        for (size_t index = 0; index < PARCELS_PER_THREAD; index++)
            parcel_free(&flow.lanes[thread].slots[index].parcel);
    }
    memory_free(flow.lanes);
    memory_free(flow.ready);
    pthread_mutex_destroy(&flow.lock);
    pthread_cond_destroy(&flow.advanced);
    return status;
}
