#include "server/lanes.h"

#include <malloc.h>
#include <pthread.h>

/* Processor time after which work gives way to what waits for its lane, and after which it leaves the lane in any case.
 * The first bounds a small request's wait; the second, what a restart can waste. */
static const struct { double slice, limit; } stays[] = {[LANE_LIGHT] = {0.015, 1}, [LANE_MEDIUM] = {1, 5}};
/* Work runs between rests, so that a flood of light work cannot stop it. The credit covers the clocks' coarseness. */
#define LONGEST_REST_SECONDS 0.03
#define SHORTEST_RUN_SECONDS 0.004
#define CREDIT_SECONDS 0.03
/* Work that used more than this has probably left the allocator holding freed pages. */
#define TRIM_AFTER (16 * MEBIBYTE)
/* Work that holds less than this fraction of the pool, as a long-running program may, is not worth waiting for. */
enum { LARGE_SHARE = 64 };

static Work *work_of(Link *link) { return link ? OWNER_OF(link, Work, link) : NULL; }

static double seconds_on(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? (double)now.tv_sec + 1e-9 * (double)now.tv_nsec : 0;
}

void lanes_prepare_task(Lanes *lanes, Task *task, double seconds) {
    *task = (Task){.budget = {.pool = lanes->pool,
                              .max_result = lanes->settings->max_result,
                              .deadline = clock_seconds() + MINIMUM(seconds, lanes->settings->timeout),
                              .threads = 1,
                              .thread_pool = &lanes->thread_pool}};
}

/* ---- Who may start ---- */

/* What the work running in a lane amounts to. */
typedef struct LaneLoad {
    size_t count, memory;
    Isolation strictest;
} LaneLoad;

/* Of the work with a sequence below `before`. */
static LaneLoad load_before(const Lanes *lanes, Lane lane, uint64_t before) {
    LaneLoad load = {0};
    for (Link *link = lanes->running[lane].first; link; link = link->next) {
        const Work *work = work_of(link);
        if (work->sequence >= before) continue;
        load.count++;
        load.memory += work->task.budget.used;
        load.strictest = MAXIMUM(load.strictest, work->isolation);
    }
    return load;
}

/* Whether that work keeps work of such isolation from starting in the heavy lane. */
static bool is_earlier_in_the_way(const Lanes *lanes, Lane lane, Isolation isolation, uint64_t before) {
    LaneLoad load = load_before(lanes, lane, before);
    if (lane == LANE_HEAVY && (load.count >= lanes->settings->workers || load.strictest != SHARES_MEMORY)) return true;
    if (isolation == SHARES_MEMORY || (lane == LANE_LIGHT && isolation != WITHOUT_ANY_WORK)) return false;
    return isolation == WITHOUT_LARGE_WORK ? load.memory >= lanes->pool->limit / LARGE_SHARE : load.count > 0;
}

static bool is_in_the_way(const Lanes *lanes, Lane lane, Isolation isolation) {
    return is_earlier_in_the_way(lanes, lane, isolation, UINT64_MAX);
}

/* The first in the lane's queue, but for those that wait for earlier work's memory. */
static Work *next_in(const Lanes *lanes, Lane lane) {
    Work *work = work_of(lanes->waiting[lane].first);
    while (work && work->isolation != SHARES_MEMORY &&
           is_earlier_in_the_way(lanes, LANE_HEAVY, work->isolation, work->sequence))
        work = work_of(work->link.next);
    return work;
}

/* The lanes empty from the slowest down for work that needs them empty, so that the quick ones close last. */
static bool may_start(const Lanes *lanes, Lane lane, Isolation isolation) {
    if (lane == LANE_HEAVY)
        return !is_in_the_way(lanes, LANE_HEAVY, isolation) && !is_in_the_way(lanes, LANE_MEDIUM, isolation) &&
               !is_in_the_way(lanes, LANE_LIGHT, isolation);
    const Work *next = next_in(lanes, LANE_HEAVY);
    bool is_awaited = next && is_in_the_way(lanes, lane, next->isolation);
    for (Lane slower = lane + 1; is_awaited && slower < LANE_COUNT; slower++)
        is_awaited = !is_in_the_way(lanes, slower, next->isolation);
    return lanes->running[lane].count < lanes->settings->workers && !is_awaited &&
           load_before(lanes, LANE_HEAVY, UINT64_MAX).strictest != WITHOUT_ANY_WORK;
}

/* Whether new work would start at once. */
static bool has_free_place(const Lanes *lanes, Lane lane) {
    return !next_in(lanes, lane) && may_start(lanes, lane, SHARES_MEMORY);
}

/* For one more piece of heavy work: an even share of the cores among all that will be running. */
static int heavy_share(const Lanes *lanes, Isolation isolation) {
    size_t rivals = lanes->running[LANE_HEAVY].count + lanes->waiting[LANE_HEAVY].count;
    size_t sharers = isolation == SHARES_MEMORY ? MINIMUM(rivals + 1, lanes->settings->workers) : 1;
    return (int)MAXIMUM(1, lanes->settings->threads / sharers);
}

static int light_share(const Lanes *lanes) {
    bool is_alone = lanes->waiting[LANE_LIGHT].count == 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++) is_alone &= lanes->running[lane].count == 0;
    return is_alone ? (int)lanes->settings->threads : 1;
}

/* ---- Running ---- */

static void run_turn(uv_work_t *turn) {
    Work *work = OWNER_OF(turn, Work, turn);
    work->clock = CLOCK_MONOTONIC;
    if (work->is_outside || pthread_getcpuclockid(pthread_self(), &work->clock) == 0)
        work->clock_start = seconds_on(work->clock);
    work->status = work->run(work);
    if (work->task.budget.peak > TRIM_AFTER && !work->is_outside) malloc_trim(0);
}

static void end_turn(uv_work_t *turn, int outcome);

static void start(Lanes *lanes, Work *work) {
    list_remove(&lanes->waiting[work->lane], &work->link);
    lanes_prepare_task(lanes, &work->task, lanes->settings->timeout);
    work->task.budget.threads = work->lane == LANE_HEAVY ? heavy_share(lanes, work->isolation) : light_share(lanes);
    work->is_running = true;
    work->first_deadline = work->task.budget.deadline;
    work->clock_start = 0;
    list_append(&lanes->running[work->lane], &work->link);
    lanes->runs++;
    uv_queue_work(lanes->loop, &work->turn, run_turn, end_turn);
}

static void start_what_may(Lanes *lanes) {
    for (int lane = LANE_HEAVY; lane >= LANE_LIGHT; lane--)
        for (Work *work; (work = next_in(lanes, lane)) && may_start(lanes, lane, work->isolation);) start(lanes, work);
    /* Or a stream of later work could keep the memory from it for ever. */
    const Work *next = next_in(lanes, LANE_HEAVY);
    if (!next || next->isolation == SHARES_MEMORY || !is_in_the_way(lanes, LANE_HEAVY, next->isolation)) return;
    for (Link *link = lanes->running[LANE_HEAVY].first; link; link = link->next)
        if (work_of(link)->sequence > next->sequence)
            lanes->memory_retries += !atomic_exchange(&work_of(link)->task.budget.requeued, true);
}

static bool goes_first(const Work *work) {
    return work->lane == LANE_LIGHT ? work->is_urgent : work->isolation != SHARES_MEMORY;
}

static void enqueue(Lanes *lanes, Work *work, Lane lane) {
    work->lane = lane;
    work->sequence = ++lanes->last_sequence;
    Link *next = goes_first(work) ? lanes->waiting[lane].first : NULL;
    while (next && goes_first(work_of(next))) next = next->next;
    list_insert(&lanes->waiting[lane], &work->link, next);
}

static Lane lane_after(const Work *work) {
    return work->lane == LANE_LIGHT && work->is_urgent ? LANE_MEDIUM : LANE_HEAVY;
}

static void end_turn(uv_work_t *turn, UNUSED int outcome) {
    Work *work = OWNER_OF(turn, Work, turn);
    Lanes *lanes = work->lanes;
    Status status = work->status;
    list_remove(&lanes->running[work->lane], &work->link);
    work->is_running = false;
    bool lacked_memory = status == STATUS_MEMORY_BUSY;
    bool runs_again = lacked_memory || status == STATUS_REQUEUED;
    Lane next = lacked_memory ? LANE_HEAVY : lane_after(work);
    if (!runs_again || work->is_cancelled) {
        work->finished(work, runs_again ? STATUS_CANCELLED : status);
    } else if (work->lane != next && !work->is_promised && !lanes_have_room(lanes, next)) {
        work->finished(work, STATUS_UNAVAILABLE);
    } else {
        if (lacked_memory) work->isolation = MINIMUM(work->isolation + 1, WITHOUT_ANY_WORK);
        lanes->memory_retries += lacked_memory;
        enqueue(lanes, work, next);
    }
    start_what_may(lanes);
}

bool lanes_have_room(const Lanes *lanes, Lane lane) {
    return lanes->waiting[lane].count < lanes->settings->queue || has_free_place(lanes, lane);
}

void lanes_submit(Lanes *lanes, Work *work, Lane lane) {
    work->lanes = lanes;
    enqueue(lanes, work, lane);
    lanes_review(lanes);
}

void lanes_cancel(Work *work) {
    Lanes *lanes = work->lanes;
    work->is_cancelled = true;
    if (work->is_running) {
        work->task.budget.cancelled = true;
        return;
    }
    list_remove(&lanes->waiting[work->lane], &work->link);
    work->finished(work, STATUS_CANCELLED);
    start_what_may(lanes);
}

/* ---- Leaving a lane ---- */

static void review_stay(Lanes *lanes, Work *work) {
    double start = work->clock_start, used = start > 0 ? seconds_on(work->clock) - start : 0;
    if (used < stays[work->lane].slice || work->task.budget.requeued) return;
    Lane next = lane_after(work);
    bool has_place = has_free_place(lanes, next);
    if (has_place && (work->is_urgent || work->task.budget.threads >= heavy_share(lanes, SHARES_MEMORY))) {
        list_remove(&lanes->running[work->lane], &work->link);
        list_append(&lanes->running[next], &work->link);
        work->lane = next;
    } else if (has_place || lanes->waiting[work->lane].count > 0 || used > stays[work->lane].limit) {
        work->task.budget.requeued = true;
        lanes->demotions++;
    }
}

void lanes_review(Lanes *lanes) {
    start_what_may(lanes);
    for (int lane = LANE_MEDIUM; lane >= LANE_LIGHT; lane--)
        for (Link *link = lanes->running[lane].first, *next; link; link = next) {
            next = link->next;
            review_stay(lanes, work_of(link));
        }
    start_what_may(lanes);
}

/* ---- The core budget ---- */

void lanes_pace(Lanes *lanes) {
    double now = clock_seconds(), used = seconds_on(CLOCK_PROCESS_CPUTIME_ID), cores = (double)lanes->settings->threads;
    double most = cores * CREDIT_SECONDS;
    double credit = lanes->credit + cores * (now - lanes->paced_at) - (used - lanes->processor_time);
    lanes->paced_at = now;
    lanes->processor_time = used;
    int granted = 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        for (Link *link = lanes->running[lane].first; link; link = link->next)
            granted += work_of(link)->task.budget.threads;
    lanes->credit = granted > cores ? MAXIMUM(MINIMUM(credit, most), -2 * most) : most;
    if (lanes->credit >= 0 || now < lanes->rest_until + SHORTEST_RUN_SECONDS) return;
    lanes->rest_until = now + MINIMUM(-lanes->credit / cores, LONGEST_REST_SECONDS);
    for (Lane lane = LANE_MEDIUM; lane < LANE_COUNT; lane++)
        for (Link *link = lanes->running[lane].first; link; link = link->next) {
            work_of(link)->task.budget.rest_until = lanes->rest_until;
            lanes->rests++;
        }
}
