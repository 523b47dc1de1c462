/* From a received request to its result: the cache, equal requests in flight, the lanes and jobs.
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
    CANCELLATION_COUNT,
} Cancellation;

/* Somebody's wait for a result. Start with all zeros but `changed`. */
typedef struct Ticket Ticket;
struct Ticket {
    /* It has been answered, or its answer has grown or ended. May be called before dispatcher_submit returns. */
    void (*changed)(Ticket *ticket);
    bool is_answered;
    Result *result; /* once answered, NULL means that memory ran out */
    BodyReader reader;
    Provenance provenance;
    Digest key;                        /* unless NOT_CACHEABLE */
    char job_id[2 * JOB_ID_BYTES + 1]; /* of the job that a 202 announces */

    struct Flight *flight;
    Link link;
    Job *job; /* if it waits on a job's behalf */
};

typedef struct Dispatcher {
    Service *service;
    uv_loop_t *loop;
    Lanes lanes;
    List flights;
    KeyTable shared;    /* the flights that equal requests may join */
    size_t chores;      /* on the pool, outside the lanes */
    size_t long_chores; /* of those */
    List waiting_chores;
    uv_timer_t ticker;
    uv_async_t growth;
    Result *job_interrupted, *job_cancelled;
    double spent_this_turn; /* computing on the loop; the loop's owner zeroes it each turn */
    uint64_t runs_on_loop, cancellations[CANCELLATION_COUNT];
} Dispatcher;

/* `dispatcher` starts as zeros. */
bool dispatcher_start(Dispatcher *dispatcher, uv_loop_t *loop, Service *service);
/* When it is idle. Run the loop once more afterwards. */
void dispatcher_stop(Dispatcher *dispatcher);
static inline bool dispatcher_is_idle(const Dispatcher *dispatcher) {
    return dispatcher->flights.count == 0 && dispatcher->chores == 0;
}
/* The tickets that wait for work in the lanes. */
size_t dispatcher_count_waiting(const Dispatcher *dispatcher);
void dispatcher_cancel_all(Dispatcher *dispatcher);

/* Takes the request. With `as_job`, the answer is a 202 and the result goes to the job. */
void dispatcher_submit(Dispatcher *dispatcher, Ticket *ticket, Request *request, bool as_job);
/* Takes the reference, which may be NULL. */
void ticket_answer(Dispatcher *dispatcher, Ticket *ticket, Result *result);
/* Every ticket ends here. Work that nobody else waits for is cancelled. */
void ticket_release(Dispatcher *dispatcher, Ticket *ticket);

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
