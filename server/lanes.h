/* Decides what computes when, on libuv's pool. All of it belongs to the loop's thread.
 *
 * What a request will cost is unknown until it runs, so it starts in the light lane unless its inputs are large, and
 * moves to the heavy lane once it has shown itself slow. Urgent work goes by way of the medium lane, so that it does
 * not wait for products. Work is stopped and run again where that helps: to free its lane, or to have the memory pool
 * to itself. While work waits for memory that earlier work holds, later work passes it; that is stopped in turn if it
 * is all that is left in the way. */
#pragma once

#include <uv.h>

#include "api/settings.h"
#include "core/support/task.h"
#include "core/support/threads.h"
#include "server/list.h"

typedef enum Lane { LANE_LIGHT, LANE_MEDIUM, LANE_HEAVY, LANE_COUNT } Lane;

/* What may not run beside it; one step stricter each time that the memory pool proves too small for both. */
typedef enum Isolation { SHARES_MEMORY, WITHOUT_LARGE_WORK, WITHOUT_HEAVY_WORK, WITHOUT_ANY_WORK } Isolation;

typedef struct Work Work;
struct Work {
    Status (*run)(Work *work); /* on a worker, perhaps several times, with a fresh `task` */
    /* On the loop. STATUS_UNAVAILABLE means that there was no room in a queue. */
    void (*finished)(Work *work, Status status);
    bool is_urgent;   /* waits ahead of the light lane's other work, and may use the medium lane */
    bool is_outside;  /* another process computes, so the time that it takes stands for its processor time */
    bool is_promised; /* a full queue may not turn it away */
    Task task;

    struct Lanes *lanes;
    Link link;
    uv_work_t turn;
    Lane lane;
    Isolation isolation;
    bool is_running, is_cancelled;
    uint64_t sequence;     /* higher for work that last entered a queue later */
    double first_deadline; /* of the current run, before any extension */
    Status status;
    clockid_t clock; /* of its thread, once `clock_start` is above 0 */
    _Atomic double clock_start;
};

typedef struct Lanes {
    uv_loop_t *loop;
    const Settings *settings;
    MemoryPool *pool;
    ThreadPool thread_pool;
    List waiting[LANE_COUNT], running[LANE_COUNT];
    uint64_t last_sequence, runs, demotions, memory_retries, rests;
    double paced_at, processor_time; /* both clocks at the last lanes_pace */
    double credit;                   /* processor seconds that --threads has allowed and nothing has used */
    double rest_until;
} Lanes;

/* A task with the daemon's limits and one thread, which may run for `seconds`. */
void lanes_prepare_task(Lanes *lanes, Task *task, double seconds);

bool lanes_have_room(const Lanes *lanes, Lane lane);
void lanes_submit(Lanes *lanes, Work *work, Lane lane);
/* It finishes with STATUS_CANCELLED, perhaps before this returns, unless it was done already. */
void lanes_cancel(Work *work);
/* Call it every few milliseconds while anything runs. */
void lanes_review(Lanes *lanes);
/* Likewise. Work keeps the threads that it started with, so together it may have more than --threads. This makes the
 * slower lanes rest for as long as the process has used more cores than that. */
void lanes_pace(Lanes *lanes);
