/* A flight is one request on its way, with the tickets that wait for it. Its steps, in order, are: decode, accept as a
 * job, find in memory or in flight, try on the loop, find on disk, compute, land. Each may be skipped or be the last.
 */
#include "server/dispatch.h"

#include "api/call.h"
#include "api/jobs.h"
#include "api/problem.h"

/* A hop to a worker costs about as much as optimizing a few KiB of IR. A try on the loop is bounded twice over. */
#define LARGEST_ON_LOOP (32 * KIBIBYTE)
#define LOOP_SECONDS 0.002
/* Once one turn of the loop has computed for this long, the rest go to workers, so that other clients are heard. */
#define LOOP_SECONDS_A_TURN 0.01
/* Reading more than this takes longer than the light lane's slice. */
#define LARGEST_LIGHT (4 * MEBIBYTE)
/* A module that is more than this fraction of --memory may need a good part of it. */
enum { MEDIUM_SHARE = 64, TICK_MILLISECONDS = 5 };

typedef struct Flight {
    Dispatcher *dispatcher;
    Link link;
    KeyEntry entry;
    Request *request;
    List tickets;
    bool as_job, is_decoded, has_long_entry, is_shared, is_in_lanes, is_doomed;
    bool is_overflow; /* would have run on the loop, were that not busy; so it is not worth the disk either */
    Provenance provenance;

    Chore chore;
    Work work;
    Status status;
    struct JobTicket *job_ticket; /* while the job is being accepted */
    JobInfo job_info;
    Result *result;  /* what the handler writes */
    Result *instead; /* a problem, a cached result or a handler's substitute */
    bool is_fleeting;
    Stage stage;
} Flight;

/* The ticket of a job, which outlives the client that asked for it. */
typedef struct JobTicket {
    Ticket ticket;
    Dispatcher *dispatcher;
    Chore chore;
} JobTicket;

static Ticket *ticket_of(Link *link) { return link ? OWNER_OF(link, Ticket, link) : NULL; }
static Flight *flight_of_chore(Chore *chore) { return OWNER_OF(chore, Flight, chore); }
static Spool *spool_of(const Flight *flight) { return &flight->dispatcher->service->spool; }

/* ---- Tickets ---- */

static void drop_result(Dispatcher *dispatcher, Ticket *ticket) {
    if (ticket->result) body_detach(&ticket->result->body, &ticket->reader);
    discard_result(dispatcher, ticket->result);
    ticket->result = NULL;
}

static void leave_flight(Ticket *ticket) {
    if (ticket->flight) list_remove(&ticket->flight->tickets, &ticket->link);
    ticket->flight = NULL;
}

static void board(Flight *flight, Ticket *ticket) {
    leave_flight(ticket);
    ticket->flight = flight;
    list_append(&flight->tickets, &ticket->link);
}

/* Makes sure that the ticket will see all of the result's body; false if some is gone. */
static bool follow(Ticket *ticket, Result *result) {
    if (!(ticket->job ? body_keep(&result->body, UINT64_MAX, true) : body_attach(&result->body, &ticket->reader)))
        return false;
    ticket->result = result_retain(result);
    return true;
}

void ticket_answer(Dispatcher *dispatcher, Ticket *ticket, Result *result) {
    drop_result(dispatcher, ticket);
    ticket->result = result;
    ticket->reader.offset = 0;
    ticket->is_answered = true;
    ticket->changed(ticket);
}

static void stop_sharing(Flight *flight) {
    if (flight->is_shared) key_table_remove(&flight->dispatcher->shared, &flight->entry);
    flight->is_shared = false;
}

/* The flight may be gone on return. */
static void cancel(Flight *flight, Cancellation reason) {
    if (flight->is_doomed) return;
    flight->is_doomed = true;
    flight->request->task.budget.cancelled = true;
    flight->dispatcher->cancellations[reason]++;
    stop_sharing(flight);
    if (flight->is_in_lanes) lanes_cancel(&flight->work);
}

static void withdraw(Ticket *ticket, Cancellation reason) {
    Flight *flight = ticket->flight;
    leave_flight(ticket);
    if (flight && flight->tickets.count == 0) cancel(flight, reason);
}

void ticket_release(Dispatcher *dispatcher, Ticket *ticket) {
    withdraw(ticket, CANCELLED_BY_DISCONNECT);
    drop_result(dispatcher, ticket);
}

/* ---- Landing ---- */

static void free_flight(Flight *flight) {
    Dispatcher *dispatcher = flight->dispatcher;
    stop_sharing(flight);
    list_remove(&dispatcher->flights, &flight->link);
    discard_request(dispatcher, flight->request);
    discard_result(dispatcher, flight->result);
    discard_result(dispatcher, flight->instead);
    memory_free(flight);
}

/* With the flight's own result if that `is_made`, and otherwise with `instead`. */
static void land(Flight *flight, bool is_made) {
    if (flight->result) body_end(&flight->result->body, is_made ? BODY_COMPLETE : BODY_BROKEN);
    for (Ticket *ticket; (ticket = ticket_of(flight->tickets.first));) {
        leave_flight(ticket);
        if (flight->provenance == CACHE_HIT) ticket->provenance = CACHE_HIT;
        if (is_made || ticket->is_answered) {
            ticket->is_answered = true;
            ticket->changed(ticket);
        } else {
            ticket_answer(flight->dispatcher, ticket, flight->instead ? result_retain(flight->instead) : NULL);
        }
    }
    free_flight(flight);
}

static void land_with(Flight *flight, Result *instead) {
    discard_result(flight->dispatcher, flight->instead);
    flight->instead = instead;
    land(flight, false);
}

static void land_cancelled(Flight *flight) {
    land_with(flight, problem_create(spool_of(flight), 503, "the daemon stopped before this work was done"));
}

static void land_overloaded(Flight *flight) {
    land_with(flight, problem_create(spool_of(flight), 503, "the queue is full: %zu requests are waiting (--queue)",
                                     flight->dispatcher->service->settings->queue));
}

static void land_refused(Flight *flight) {
    land_with(flight, problem_from_task(flight->request, &flight->request->task, flight->status, 0, TEXT("")));
}

static void land_cached(Flight *flight, Result *cached) {
    flight->provenance = CACHE_HIT;
    land_with(flight, cached);
}

static void land_computed(Flight *flight, Status status, bool is_lasting) {
    bool is_made = status == STATUS_OK && !flight->instead;
    if (status == STATUS_DEADLINE) flight->dispatcher->cancellations[CANCELLED_BY_DEADLINE]++;
    if (is_made && flight->request->writes_cache && !flight->is_fleeting) {
        body_end(&flight->result->body, BODY_COMPLETE);
        cache_store(&flight->dispatcher->service->cache, &flight->request->key, flight->result, is_lasting);
    }
    land(flight, is_made);
}

/* ---- Computing ---- */

/* On any thread. */
static Status run_handler_once(Flight *flight, Task *task) {
    Call call = {flight->request, task, flight->result, &flight->stage};
    result_release(flight->instead);
    Status status = call_run(&call, &flight->instead);
    if (status == STATUS_OK) flight->instead = call.substitute;
    flight->is_fleeting = call.is_fleeting;
    return status;
}

/* `pool` is NULL for what must not depend on the memory that the lanes leave, such as a probe or a job's status. */
static Status run_outside_lanes(Flight *flight, double seconds, MemoryPool *pool) {
    lanes_prepare_task(&flight->dispatcher->lanes, &flight->work.task, seconds);
    flight->work.task.budget.pool = pool;
    return run_handler_once(flight, &flight->work.task);
}

static Status run_work(Work *work) { return run_handler_once(OWNER_OF(work, Flight, work), &work->task); }

static void end_work(Work *work, Status status) {
    Flight *flight = OWNER_OF(work, Flight, work);
    flight->is_in_lanes = false;
    if (status == STATUS_CANCELLED)
        land_cancelled(flight);
    else if (status == STATUS_MEMORY_BUSY)
        land_overloaded(flight);
    else
        land_computed(flight, status, !flight->is_overflow);
}

static Lane lane_for(const Request *request) {
    if (request->weight <= LARGEST_LIGHT) return LANE_LIGHT;
    bool is_modest = request->weight <= request->service->pool.limit / MEDIUM_SHARE;
    return is_modest && request->route->handler->is_often_tiny ? LANE_MEDIUM : LANE_HEAVY;
}

static void tick(uv_timer_t *ticker);

static void notice_growth(void *dispatcher) { uv_async_send(&((Dispatcher *)dispatcher)->growth); }

static void compute(Flight *flight) {
    Dispatcher *dispatcher = flight->dispatcher;
    Lane lane = lane_for(flight->request);
    if (!flight->work.is_promised && !lanes_have_room(&dispatcher->lanes, lane)) {
        land_overloaded(flight);
        return;
    }
    flight->result->body.grew = notice_growth;
    flight->result->body.context = dispatcher;
    flight->work.run = run_work;
    flight->work.finished = end_work;
    flight->work.is_urgent = flight->request->route->handler->is_often_tiny;
    flight->is_in_lanes = true;
    lanes_submit(&dispatcher->lanes, &flight->work, lane);
    if (!uv_is_active((uv_handle_t *)&dispatcher->ticker))
        uv_timer_start(&dispatcher->ticker, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
}

/* An entry is read through for its checksum. */
static void look_on_disk(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    uint64_t most = flight->has_long_entry ? UINT64_MAX : LARGEST_LIGHT;
    flight->instead =
        cache_load(&flight->dispatcher->service->cache, &flight->request->key, most, &flight->has_long_entry);
}

static void end_looking(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    if (flight->instead)
        land_cached(flight, result_retain(flight->instead));
    else if (flight->has_long_entry && !flight->is_doomed)
        long_chore_start(flight->dispatcher, chore, look_on_disk, end_looking);
    else if (flight->is_doomed)
        land_cancelled(flight);
    else
        compute(flight);
}

static void run_on_disk(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    flight->status = run_outside_lanes(flight, flight->dispatcher->service->settings->timeout, NULL);
}

static void end_on_disk(Chore *chore) { land_computed(flight_of_chore(chore), flight_of_chore(chore)->status, false); }

/* Whether that was the end of the flight. */
static bool try_on_loop(Flight *flight) {
    Dispatcher *dispatcher = flight->dispatcher;
    const Request *request = flight->request;
    if (!request->route->handler->is_often_tiny || request->weight > LARGEST_ON_LOOP) return false;
    flight->is_overflow =
        dispatcher->spent_this_turn > LOOP_SECONDS_A_TURN && lanes_have_room(&dispatcher->lanes, LANE_LIGHT);
    if (flight->is_overflow) return false;
    double start = clock_seconds();
    Status status = run_outside_lanes(flight, LOOP_SECONDS, &dispatcher->service->pool);
    /* So short a loan from the memory for transit keeps one large request from holding up every small one. */
    if (status == STATUS_MEMORY_BUSY) {
        status = run_outside_lanes(flight, LOOP_SECONDS, &spool_of(flight)->pool);
        if (status != STATUS_OK && flight->work.task.budget.memory_failure != STATUS_OK) status = STATUS_MEMORY_BUSY;
    }
    dispatcher->spent_this_turn += clock_seconds() - start;
    dispatcher->runs_on_loop++;
    if (status == STATUS_DEADLINE || status == STATUS_MEMORY_BUSY) {
        result_release(flight->instead);
        flight->instead = NULL;
        return false;
    }
    land_computed(flight, status, false);
    return true;
}

/* ---- Finding ---- */

static bool join_equal_flight(Flight *flight, Ticket *ticket) {
    KeyEntry *entry = key_table_find(&flight->dispatcher->shared, &flight->request->key);
    Flight *equal = entry ? OWNER_OF(entry, Flight, entry) : NULL;
    /* A problem names the uploaded file. */
    if (!equal || strcmp(request_source_name(equal->request), request_source_name(flight->request)) != 0 ||
        !follow(ticket, equal->result))
        return false;
    ticket->provenance = CACHE_COLLAPSED;
    equal->work.is_promised |= ticket->job != NULL;
    board(equal, ticket);
    notice_growth(flight->dispatcher);
    free_flight(flight);
    return true;
}

static void find_or_make(Flight *flight) {
    Dispatcher *dispatcher = flight->dispatcher;
    Service *service = dispatcher->service;
    const Request *request = flight->request;
    const Handler *handler = request->route->handler;
    Ticket *ticket = ticket_of(flight->tickets.first);
    ticket->provenance = handler->is_cached ? CACHE_MISS : NOT_CACHEABLE;
    ticket->key = request->key;
    Result *cached = request->reads_cache ? cache_find(&service->cache, &request->key) : NULL;
    if (cached) {
        land_cached(flight, cached);
        return;
    }
    if (request->reads_cache && join_equal_flight(flight, ticket)) return;

    flight->result = result_create(&service->spool);
    if (!flight->result) {
        land_with(flight, NULL);
        return;
    }
    follow(ticket, flight->result);
    if (handler->effort == EFFORT_INSTANT) {
        land_computed(flight, run_outside_lanes(flight, 1, NULL), false);
        return;
    }
    if (handler->effort != EFFORT_COMPUTE) {
        (handler->effort == EFFORT_DISK ? chore_start : long_chore_start)(dispatcher, &flight->chore, run_on_disk,
                                                                          end_on_disk);
        return;
    }
    if (try_on_loop(flight)) return;

    if (request->writes_cache) {
        body_keep(&flight->result->body, service->settings->cache_size, false);
        flight->entry.key = request->key;
        flight->is_shared = true;
        key_table_add(&dispatcher->shared, &flight->entry);
    }
    if (request->reads_cache && !flight->is_overflow)
        chore_start(dispatcher, &flight->chore, look_on_disk, end_looking);
    else
        compute(flight);
}

/* ---- Jobs ---- */

static void record_outcome(Chore *chore) {
    JobTicket *own = OWNER_OF(chore, JobTicket, chore);
    Dispatcher *dispatcher = own->dispatcher;
    Result *outcome = own->ticket.result ? own->ticket.result : dispatcher->job_interrupted;
    job_finish(&dispatcher->service->jobs, own->ticket.job, outcome, dispatcher->job_cancelled);
    result_release(own->ticket.result);
}

static void end_recording(Chore *chore) { memory_free(OWNER_OF(chore, JobTicket, chore)); }

static void job_answered(Ticket *ticket) {
    JobTicket *own = OWNER_OF(ticket, JobTicket, ticket);
    bool is_long = ticket->result && body_facts(&ticket->result->body).length > LARGEST_LIGHT;
    (is_long ? long_chore_start : chore_start)(own->dispatcher, &own->chore, record_outcome, end_recording);
}

static void accept_job(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    Dispatcher *dispatcher = flight->dispatcher;
    JobTicket *own = flight->job_ticket = memory_allocate_zeroed(&spool_of(flight)->reserve, 1, sizeof *own);
    flight->status = own ? job_accept(&dispatcher->service->jobs, &flight->request->task, dispatcher->job_interrupted,
                                      &own->ticket.job, &flight->job_info)
                         : STATUS_OUT_OF_MEMORY;
}

/* The client has its 202, and the job takes its seat. */
static void end_accepting(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    JobTicket *own = flight->job_ticket;
    if (flight->status != STATUS_OK) {
        memory_free(own);
        land_refused(flight);
        return;
    }
    Ticket *client = ticket_of(flight->tickets.first);
    own->ticket.changed = job_answered;
    own->dispatcher = flight->dispatcher;
    board(flight, &own->ticket);
    if (client) {
        leave_flight(client);
        memcpy(client->job_id, flight->job_info.id, sizeof client->job_id);
        ticket_answer(flight->dispatcher, client, job_acceptance(spool_of(flight), &flight->job_info));
    }
    flight->work.is_promised = true;
    if (flight->is_doomed)
        land_cancelled(flight);
    else
        find_or_make(flight);
}

/* Tells each of the flight's jobs how far it is, and lets go of those that have been cancelled. */
static void report_to_jobs(Flight *flight) {
    Dispatcher *dispatcher = flight->dispatcher;
    bool is_running = flight->is_in_lanes && flight->work.is_running;
    /* The last hundredth is for recording the result. */
    double progress = is_running ? MINIMUM(stage_progress(&flight->stage, &flight->work.task.budget), 0.99) : 0;
    for (Link *link = flight->tickets.first, *next; link; link = next) {
        Ticket *ticket = ticket_of(link);
        next = link->next;
        if (!ticket->job ||
            job_report(&dispatcher->service->jobs, ticket->job, is_running ? JOB_RUNNING : JOB_QUEUED, progress))
            continue;
        withdraw(ticket, CANCELLED_BY_REQUEST);
        ticket_answer(dispatcher, ticket, result_retain(dispatcher->job_cancelled));
    }
}

/* ---- Arriving ---- */

static void decode(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    if (!flight->is_decoded) flight->status = request_finish(flight->request);
    if (flight->status == STATUS_OK) flight->status = request_make_key(flight->request);
}

static void end_decoding(Chore *chore) {
    Flight *flight = flight_of_chore(chore);
    const Lanes *lanes = &flight->dispatcher->lanes;
    if (flight->status != STATUS_OK)
        land_refused(flight);
    else if (flight->is_doomed)
        land_cancelled(flight);
    else if (!flight->as_job)
        find_or_make(flight);
    else if (!lanes_have_room(lanes, LANE_HEAVY) || !lanes_have_room(lanes, lane_for(flight->request)))
        land_overloaded(flight);
    else
        chore_start(flight->dispatcher, &flight->chore, accept_job, end_accepting);
}

void dispatcher_submit(Dispatcher *dispatcher, Ticket *ticket, Request *request, bool as_job) {
    Flight *flight = memory_allocate(&dispatcher->service->spool.reserve, 1, sizeof *flight);
    if (!flight) {
        discard_request(dispatcher, request);
        ticket_answer(dispatcher, ticket, NULL);
        return;
    }
    *flight = (Flight){.dispatcher = dispatcher, .request = request, .as_job = as_job};
    list_append(&dispatcher->flights, &flight->link);
    board(flight, ticket);
    flight->is_decoded = !request_is_large(request);
    if (flight->is_decoded) flight->status = request_finish(request);
    if (!flight->is_decoded || request_uses_store(request)) {
        bool is_long = request->body_kind != BODY_BARE && upload_length(&request->body) > LARGEST_LIGHT;
        (is_long ? long_chore_start : chore_start)(dispatcher, &flight->chore, decode, end_decoding);
        return;
    }
    decode(&flight->chore);
    end_decoding(&flight->chore);
}

/* ---- The dispatcher ---- */

static void visit_flights(Dispatcher *dispatcher, void (*visit)(Flight *flight)) {
    for (Link *link = dispatcher->flights.first, *next; link; link = next) {
        next = link->next;
        visit(OWNER_OF(link, Flight, link));
    }
}

static void tick(uv_timer_t *ticker) {
    Dispatcher *dispatcher = OWNER_OF(ticker, Dispatcher, ticker);
    visit_flights(dispatcher, report_to_jobs);
    lanes_review(&dispatcher->lanes);
    lanes_pace(&dispatcher->lanes);
    if (dispatcher->flights.count == 0) uv_timer_stop(ticker);
}

static void stream_if_long(Flight *flight) {
    if (!flight->is_in_lanes || !body_facts(&flight->result->body).should_stream) return;
    for (Link *link = flight->tickets.first; link; link = link->next) {
        Ticket *ticket = ticket_of(link);
        if (ticket->job) continue;
        ticket->is_answered = true;
        ticket->changed(ticket);
    }
}

static void on_growth(uv_async_t *growth) { visit_flights(OWNER_OF(growth, Dispatcher, growth), stream_if_long); }

size_t dispatcher_count_waiting(const Dispatcher *dispatcher) {
    size_t count = 0;
    for (Link *link = dispatcher->flights.first; link; link = link->next) {
        const Flight *flight = OWNER_OF(link, Flight, link);
        if (flight->is_in_lanes) count += flight->tickets.count;
    }
    return count;
}

static void cancel_for_shutdown(Flight *flight) { cancel(flight, CANCELLED_BY_SHUTDOWN); }

void dispatcher_cancel_all(Dispatcher *dispatcher) { visit_flights(dispatcher, cancel_for_shutdown); }

bool dispatcher_start(Dispatcher *dispatcher, uv_loop_t *loop, Service *service) {
    dispatcher->service = service;
    dispatcher->loop = loop;
    dispatcher->lanes = (Lanes){.loop = loop, .settings = service->settings, .pool = &service->pool};
    dispatcher->job_interrupted = problem_create(&service->spool, INTERRUPTED_HTTP_STATUS,
                                                 "the daemon stopped before this job finished; send the request again");
    dispatcher->job_cancelled = problem_create(&service->spool, CANCELLED_HTTP_STATUS, "the job was cancelled");
    return uv_timer_init(loop, &dispatcher->ticker) == 0 && uv_async_init(loop, &dispatcher->growth, on_growth) == 0 &&
           dispatcher->job_interrupted && dispatcher->job_cancelled;
}

void dispatcher_stop(Dispatcher *dispatcher) {
    uv_close((uv_handle_t *)&dispatcher->ticker, NULL);
    uv_close((uv_handle_t *)&dispatcher->growth, NULL);
    result_release(dispatcher->job_interrupted);
    result_release(dispatcher->job_cancelled);
}
