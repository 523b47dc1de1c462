#include "server/lanes.h"

#include <malloc.h>
#include <pthread.h>

/* Processor time after which light work gives way to other light work, and after which it leaves the lane in any case.
 * The first bounds a small request's wait; the second, what a restart can waste. */
#define LIGHT_SLICE_SECONDS 0.015
#define LIGHT_LIMIT_SECONDS 1.0
/* Work that used more than this has probably left the allocator holding freed pages. */
#define TRIM_AFTER (16 * MEBIBYTE)
/* Work that holds less than this fraction of the pool, as a long-running program may, is not worth waiting for. */
enum { LARGE_SHARE = 64 };

static Work *work_of(Link *link) { return link ? OWNER_OF(link, Work, link) : NULL; }

static double seconds_on(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? (double)now.tv_sec + 1e-9 * (double)now.tv_nsec : 0;
}

void lanes_prepare_task(const Lanes *lanes, Task *task, double seconds) {
    *task = (Task){.budget = {.pool = lanes->pool,
                              .max_result = lanes->settings->max_result,
                              .deadline = clock_seconds() + MINIMUM(seconds, lanes->settings->timeout),
                              .threads = 1}};
}

/* ---- Who may start ---- */

static Solitude strictest(const List *list) {
    Solitude solitude = SHARES_MEMORY;
    for (Link *link = list->first; link; link = link->next) solitude = MAXIMUM(solitude, work_of(link)->solitude);
    return solitude;
}

static bool may_start_light(const Lanes *lanes) {
    const Work *next_heavy = work_of(lanes->waiting[LANE_HEAVY].first);
    const List *heavy = &lanes->running[LANE_HEAVY];
    bool awaited = next_heavy && next_heavy->solitude == WITHOUT_ANY_WORK && heavy->count == 0;
    return lanes->running[LANE_LIGHT].count < lanes->settings->workers && !awaited &&
           strictest(heavy) != WITHOUT_ANY_WORK;
}

static size_t memory_of(const List *list) {
    size_t used = 0;
    for (Link *link = list->first; link; link = link->next) used += work_of(link)->task.budget.used;
    return used;
}

static bool may_start_heavy(const Lanes *lanes, Solitude solitude) {
    const List *heavy = &lanes->running[LANE_HEAVY];
    if (solitude >= WITHOUT_HEAVY_WORK)
        return heavy->count == 0 && (solitude == WITHOUT_HEAVY_WORK || lanes->running[LANE_LIGHT].count == 0);
    return heavy->count < lanes->settings->workers && strictest(heavy) == SHARES_MEMORY &&
           (solitude == SHARES_MEMORY || memory_of(heavy) < lanes->pool->limit / LARGE_SHARE);
}

/* For one more piece of heavy work: an even share of the cores among all that will be running. */
static int heavy_share(const Lanes *lanes, Solitude solitude) {
    size_t rivals = lanes->running[LANE_HEAVY].count + lanes->waiting[LANE_HEAVY].count;
    size_t sharers = solitude == SHARES_MEMORY ? MINIMUM(rivals + 1, lanes->settings->workers) : 1;
    return (int)MAXIMUM(1, lanes->settings->threads / sharers);
}

static int light_share(const Lanes *lanes) {
    bool is_alone =
        lanes->running[LANE_LIGHT].count + lanes->running[LANE_HEAVY].count + lanes->waiting[LANE_LIGHT].count == 0;
    return is_alone ? (int)lanes->settings->threads : 1;
}

/* ---- Running ---- */

static void run_turn(uv_work_t *turn) {
    Work *work = OWNER_OF(turn, Work, turn);
    if (pthread_getcpuclockid(pthread_self(), &work->clock) == 0) work->clock_start = seconds_on(work->clock);
    work->status = work->run(work);
    if (work->task.budget.peak > TRIM_AFTER) malloc_trim(0);
}

static void end_turn(uv_work_t *turn, int outcome);

static void start(Lanes *lanes, Work *work) {
    list_remove(&lanes->waiting[work->lane], &work->link);
    lanes_prepare_task(lanes, &work->task, lanes->settings->timeout);
    work->task.budget.threads = work->lane == LANE_HEAVY ? heavy_share(lanes, work->solitude) : light_share(lanes);
    work->is_running = true;
    work->is_demoted = false;
    work->clock_start = 0;
    list_append(&lanes->running[work->lane], &work->link);
    lanes->runs++;
    uv_queue_work(lanes->loop, &work->turn, run_turn, end_turn);
}

static void start_what_may(Lanes *lanes) {
    Work *work;
    while ((work = work_of(lanes->waiting[LANE_HEAVY].first)) && may_start_heavy(lanes, work->solitude))
        start(lanes, work);
    while ((work = work_of(lanes->waiting[LANE_LIGHT].first)) && may_start_light(lanes)) start(lanes, work);
}

static bool goes_first(const Work *work) {
    return work->lane == LANE_LIGHT ? work->is_urgent : work->solitude != SHARES_MEMORY;
}

static void enqueue(Lanes *lanes, Work *work, Lane lane) {
    work->lane = lane;
    Link *next = goes_first(work) ? lanes->waiting[lane].first : NULL;
    while (next && goes_first(work_of(next))) next = next->next;
    list_insert(&lanes->waiting[lane], &work->link, next);
}

static void end_turn(uv_work_t *turn, UNUSED int outcome) {
    Work *work = OWNER_OF(turn, Work, turn);
    Lanes *lanes = work->lanes;
    Status status = work->status;
    list_remove(&lanes->running[work->lane], &work->link);
    work->is_running = false;
    bool lacked_memory = status == STATUS_MEMORY_BUSY;
    bool runs_again = lacked_memory || (status == STATUS_CANCELLED && work->is_demoted);
    if (!runs_again || work->is_cancelled) {
        work->finished(work, runs_again ? STATUS_CANCELLED : status);
    } else if (work->lane == LANE_LIGHT && !work->is_promised && !lanes_have_room(lanes, LANE_HEAVY)) {
        work->finished(work, STATUS_MEMORY_BUSY);
    } else {
        if (lacked_memory) work->solitude = MINIMUM(work->solitude + 1, WITHOUT_ANY_WORK);
        lanes->memory_retries += lacked_memory;
        enqueue(lanes, work, LANE_HEAVY);
    }
    start_what_may(lanes);
}

bool lanes_have_room(const Lanes *lanes, Lane lane) {
    size_t waiting = lanes->waiting[lane].count;
    if (waiting < lanes->settings->queue) return true;
    return waiting == 0 && (lane == LANE_LIGHT ? may_start_light(lanes) : may_start_heavy(lanes, SHARES_MEMORY));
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

/* ---- Leaving the light lane ---- */

static void review_light_work(Lanes *lanes, Work *work) {
    double start = work->clock_start, used = start > 0 ? seconds_on(work->clock) - start : 0;
    if (used < LIGHT_SLICE_SECONDS || work->is_demoted) return;
    bool has_place = lanes->waiting[LANE_HEAVY].count == 0 && may_start_heavy(lanes, SHARES_MEMORY);
    if (has_place && work->task.budget.threads >= heavy_share(lanes, SHARES_MEMORY)) {
        list_remove(&lanes->running[LANE_LIGHT], &work->link);
        list_append(&lanes->running[LANE_HEAVY], &work->link);
        work->lane = LANE_HEAVY;
    } else if (has_place || lanes->waiting[LANE_LIGHT].count > 0 || used > LIGHT_LIMIT_SECONDS) {
        work->is_demoted = true;
        work->task.budget.cancelled = true;
        lanes->demotions++;
    }
}

void lanes_review(Lanes *lanes) {
    start_what_may(lanes);
    for (Link *link = lanes->running[LANE_LIGHT].first, *next; link; link = next) {
        next = link->next;
        review_light_work(lanes, work_of(link));
    }
    start_what_may(lanes);
}
