/* From a received request to its result: the cache, equal requests under way, the lanes and jobs.
 * It knows nothing of connections. All of it belongs to the loop's thread. */
#pragma once

#include "api/request.h"
#include "server/lanes.h"

typedef enum Provenance { NOT_CACHEABLE, CACHE_HIT, CACHE_MISS, CACHE_COLLAPSED, PROVENANCE_COUNT } Provenance;

typedef enum Cancellation {
    CANCELLED_BY_DISCONNECT,
    CANCELLED_BY_DEADLINE,
    CANCELLED_BY_REQUEST,
    CANCELLED_BY_SHUTDOWN,
    CANCELLED_BY_DISK,
    CANCELLATION_COUNT,
} Cancellation;

/* Somebody's wait for a result. Start with all zeros but the first two. */
typedef struct Waiter Waiter;
struct Waiter {
    /* It has been answered, or its answer has grown or ended. May be called before dispatcher_submit returns. */
    void (*changed)(Waiter *waiter);
    bool needs_whole; /* is answered only once the result is complete */
    bool is_answered;
    Result *result; /* once answered, NULL means that memory ran out */
    BodyReader reader;
    Provenance provenance;
    Digest key;                        /* unless NOT_CACHEABLE */
    char job_id[2 * JOB_ID_BYTES + 1]; /* of the job that a 202 announces */

    struct Submission *submission;
    Link link;
    double deadline; /* if it joined an equal request: --timeout after that */
    Job *job;        /* if it waits on a job's behalf */
};

typedef struct Dispatcher {
    Service *service;
    uv_loop_t *loop;
    Lanes lanes;
    List submissions;
    KeyTable shared;    /* the submissions that equal requests may join */
    size_t chores;      /* on the pool, outside the lanes */
    size_t long_chores; /* of those */
    List waiting_chores;
    uv_timer_t ticker;
    uv_async_t growth;
    JobNotices job_notices;
    double spent_this_turn; /* computing on the loop; the loop's owner zeroes it each turn */
    uint64_t runs_on_loop, cancellations[CANCELLATION_COUNT];
} Dispatcher;

/* `dispatcher` starts as zeros. */
bool dispatcher_start(Dispatcher *dispatcher, uv_loop_t *loop, Service *service);
/* When it is idle. Run the loop once more afterwards. */
void dispatcher_stop(Dispatcher *dispatcher);
static inline bool dispatcher_is_idle(const Dispatcher *dispatcher) {
    return dispatcher->submissions.count == 0 && dispatcher->chores == 0;
}
/* The waiters that wait for work in the lanes. */
size_t dispatcher_count_waiting(const Dispatcher *dispatcher);
void dispatcher_cancel_all(Dispatcher *dispatcher);

/* Takes the request. With `as_job`, the answer is a 202 and the result goes to the job. */
void dispatcher_submit(Dispatcher *dispatcher, Waiter *waiter, Request *request, bool as_job);
/* Takes the reference, which may be NULL. */
void waiter_answer(Dispatcher *dispatcher, Waiter *waiter, Result *result);
/* Every waiter ends here. Work that nobody else waits for is cancelled. */
void waiter_release(Dispatcher *dispatcher, Waiter *waiter);

/* Something that waits for the disk, done on the pool. */
typedef struct Chore Chore;
struct Chore {
    void (*run)(Chore *chore);
    void (*done)(Chore *chore); /* on the loop */
    Dispatcher *dispatcher;
    uv_work_t turn;
    bool is_long;
    Link link;
};
/* The pool's threads beyond the lanes'. */
enum { CHORE_THREADS = 8 };
void chore_start(Dispatcher *dispatcher, Chore *chore, void (*run)(Chore *), void (*done)(Chore *));
/* For one that reads through a file of any length. These take turns, so that there are always threads for the rest. */
void long_chore_start(Dispatcher *dispatcher, Chore *chore, void (*run)(Chore *), void (*done)(Chore *));
/* Each frees what is large on the pool, since closing a spool file can take a tenth of a second. They take NULL. */
void discard_request(Dispatcher *dispatcher, Request *request);
void discard_result(Dispatcher *dispatcher, Result *result);
