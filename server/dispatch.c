/* The steps of a submission, in order: decode, accept as a job, find in memory or under way, try on the loop, find on
 * disk, compute, finish. Each may be skipped or be the last. One that proves to need a toolchain starts again. */
#include "api/problem.h"
#include "server/submission.h"
#include "server/toolchains/toolchains.h"

/* A hop to a worker costs about as much as optimizing a few KiB of IR. A try on the loop is bounded twice over. */
#define LARGEST_ON_LOOP (32 * KIBIBYTE)
#define LOOP_SECONDS 0.002
/* Once one turn of the loop has computed for this long, the rest go to workers, so that other clients are heard. */
#define LOOP_SECONDS_A_TURN 0.01
/* A module that is more than this fraction of --memory may need a good part of it. */
enum { MEDIUM_SHARE = 64, TICK_MILLISECONDS = 5 };

/* ---- Finishing ---- */

static void finish_overloaded(Submission *submission) {
    submission_finish_with(submission, problem_create(spool_of(submission), 503,
                                                      "the queue is full: %zu requests are waiting (--queue)",
                                                      submission->dispatcher->service->settings->queue));
}

static void finish_cached(Submission *submission, Result *cached) {
    submission->provenance = CACHE_HIT;
    submission_finish_with(submission, cached);
}

static void send_to_toolchain(Submission *submission);

static void finish_computed(Submission *submission, Status status, bool is_lasting) {
    if (status == STATUS_ABANDONED && !submission->request->goes_to_toolchain) {
        send_to_toolchain(submission);
        return;
    }
    bool is_made = status == STATUS_OK && !submission->instead;
    if (status == STATUS_DEADLINE) submission->dispatcher->cancellations[CANCELLED_BY_DEADLINE]++;
    if (is_made && submission->request->writes_cache && !submission->is_fleeting) {
        body_end(&submission->result->body, BODY_COMPLETE);
        cache_store(&submission->dispatcher->service->cache, &submission->request->key, submission->result, is_lasting);
    }
    submission_finish(submission, is_made);
}

/* ---- Computing ---- */

/* An error too says which engine it is from. Nobody reads the problem yet. */
static void copy_engine_header(const Result *unsent, Result *problem) {
    const char *name, *value;
    for (size_t position = 0; result_next_header(unsent, &position, &name, &value);)
        if (strcmp(name, ENGINE_HEADER) == 0)
            buffer_append_text(&problem->headers, text_between(name, value + strlen(value) + 1));
}

/* On any thread. */
static Status run_handler_once(Submission *submission, Task *task) {
    Call call = {submission->request, task, submission->result, &submission->stage};
    result_release(submission->instead);
    Status status = call_run(&call, &submission->instead);
    if (status == STATUS_OK) submission->instead = call.substitute;
    if (status != STATUS_OK && submission->instead) copy_engine_header(submission->result, submission->instead);
    submission->is_fleeting = call.is_fleeting;
    return status;
}

/* `pool` is NULL for what must not depend on the memory that the lanes leave, such as a probe or a job's status. */
static Status run_outside_lanes(Submission *submission, double seconds, MemoryPool *pool) {
    lanes_prepare_task(&submission->dispatcher->lanes, &submission->work.task, seconds);
    submission->work.task.budget.pool = pool;
    return run_handler_once(submission, &submission->work.task);
}

static Status run_work(Work *work) {
    Submission *submission = OWNER_OF(work, Submission, work);
    Status status = run_handler_once(submission, &work->task);
    /* The lanes can clear away all else that holds memory before they try again. */
    if (status == STATUS_MEMORY_BUSY) toolchains_end_idle(toolchains_of(submission->dispatcher->service), NULL);
    return status;
}

static void end_work(Work *work, Status status) {
    Submission *submission = OWNER_OF(work, Submission, work);
    submission->is_in_lanes = false;
    if (status == STATUS_CANCELLED)
        submission_finish_cancelled(submission);
    else if (status == STATUS_UNAVAILABLE)
        finish_overloaded(submission);
    else
        finish_computed(submission, status, !submission->is_overflow);
}

static Lane lane_for(const Request *request) {
    if (request->weight <= LARGEST_LIGHT) return request->goes_to_toolchain ? LANE_MEDIUM : LANE_LIGHT;
    bool is_modest = request->weight <= request->service->pool.limit / MEDIUM_SHARE;
    return is_modest && request->route->handler->is_often_tiny ? LANE_MEDIUM : LANE_HEAVY;
}

static void tick(uv_timer_t *ticker);

static void notice_growth(void *dispatcher) { uv_async_send(&((Dispatcher *)dispatcher)->growth); }

static void compute(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    Lane lane = lane_for(submission->request);
    if (!submission->work.is_promised && !lanes_have_room(&dispatcher->lanes, lane)) {
        finish_overloaded(submission);
        return;
    }
    submission->result->body.grew = notice_growth;
    submission->result->body.context = dispatcher;
    submission->work.run = run_work;
    submission->work.finished = end_work;
    submission->work.is_urgent = submission->request->route->handler->is_often_tiny;
    submission->work.is_outside = submission->request->goes_to_toolchain;
    submission->is_in_lanes = true;
    lanes_submit(&dispatcher->lanes, &submission->work, lane);
    if (!uv_is_active((uv_handle_t *)&dispatcher->ticker))
        uv_timer_start(&dispatcher->ticker, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
}

/* An entry is read through for its checksum. */
static void look_on_disk(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    uint64_t most = submission->has_long_entry ? UINT64_MAX : LARGEST_LIGHT;
    submission->instead = cache_load(&submission->dispatcher->service->cache, &submission->request->key, most,
                                     &submission->has_long_entry);
}

static void end_looking(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    if (submission->instead)
        finish_cached(submission, result_retain(submission->instead));
    else if (submission->has_long_entry && !submission->is_cancelled)
        long_chore_start(submission->dispatcher, chore, look_on_disk, end_looking);
    else if (submission->is_cancelled)
        submission_finish_cancelled(submission);
    else
        compute(submission);
}

static void run_on_disk(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    submission->status = run_outside_lanes(submission, submission->dispatcher->service->settings->timeout, NULL);
}

static void end_on_disk(Chore *chore) {
    finish_computed(submission_of_chore(chore), submission_of_chore(chore)->status, false);
}

/* Whether that was the end of the submission. */
static bool try_on_loop(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    const Request *request = submission->request;
    if (request->goes_to_toolchain) return false;
    if (request->weight > LARGEST_ON_LOOP || !(request->route->handler->is_often_tiny || request_is_query(request)))
        return false;
    submission->is_overflow =
        dispatcher->spent_this_turn > LOOP_SECONDS_A_TURN && lanes_have_room(&dispatcher->lanes, LANE_LIGHT);
    if (submission->is_overflow) return false;
    double start = clock_seconds();
    Status status = run_outside_lanes(submission, LOOP_SECONDS, &dispatcher->service->pool);
    /* Using the memory for transit for so short a time keeps one large request from holding up every small one. */
    if (status == STATUS_MEMORY_BUSY) {
        status = run_outside_lanes(submission, LOOP_SECONDS, &spool_of(submission)->pool);
        if (status != STATUS_OK && submission->work.task.budget.memory_failure != STATUS_OK)
            status = STATUS_MEMORY_BUSY;
    }
    dispatcher->spent_this_turn += clock_seconds() - start;
    dispatcher->runs_on_loop++;
    if (status == STATUS_DEADLINE || status == STATUS_MEMORY_BUSY) {
        result_release(submission->instead);
        submission->instead = NULL;
        return false;
    }
    finish_computed(submission, status, false);
    return true;
}

/* ---- Finding ---- */

/* For a result whose text has passed, but whose tensor is still at hand. Takes the reference. */
static void repeat_result(Submission *submission, Result *original, Provenance provenance) {
    Request *request = submission->request;
    request->original = original;
    request->reads_cache = request->writes_cache = false;
    request->weight = LARGEST_LIGHT + 1;
    for (Link *link = submission->waiters.first; link; link = link->next) waiter_of(link)->provenance = provenance;
}

static bool join_equal_submission(Submission *submission, Waiter *waiter) {
    KeyEntry *entry = key_table_find(&submission->dispatcher->shared, &submission->request->key);
    Submission *equal = entry ? OWNER_OF(entry, Submission, entry) : NULL;
    /* A problem names the uploaded file. */
    if (!equal || strcmp(request_source_name(equal->request), request_source_name(submission->request)) != 0)
        return false;
    double deadline = clock_seconds() + submission->dispatcher->service->settings->timeout;
    if (equal->work.is_running && !budget_extend(&equal->work.task.budget, deadline)) return false;
    if (!waiter_follow(waiter, equal->result)) {
        if (equal->result->repeatable) repeat_result(submission, result_retain(equal->result), CACHE_COLLAPSED);
        return false;
    }
    waiter->deadline = deadline;
    waiter->provenance = CACHE_COLLAPSED;
    equal->work.is_promised |= waiter->job != NULL;
    waiter_attach(equal, waiter);
    notice_growth(submission->dispatcher);
    submission_free(submission);
    return true;
}

void submission_find_or_make(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    Service *service = dispatcher->service;
    const Request *request = submission->request;
    const Handler *handler = request->route->handler;
    Waiter *waiter = waiter_of(submission->waiters.first);
    waiter->provenance = handler->is_cached ? CACHE_MISS : NOT_CACHEABLE;
    for (Link *link = submission->waiters.first; link; link = link->next) waiter_of(link)->key = request->key;
    Result *cached = request->reads_cache ? cache_find(&service->cache, &request->key) : NULL;
    if (cached && body_facts(&cached->body).is_whole) {
        finish_cached(submission, cached);
        return;
    }
    if (cached) repeat_result(submission, cached, CACHE_HIT);
    if (request->reads_cache && submission->waiters.count == 1 && join_equal_submission(submission, waiter)) return;

    submission->result = result_create(&service->spool);
    if (!submission->result) {
        submission_finish_with(submission, NULL);
        return;
    }
    for (Link *link = submission->waiters.first; link; link = link->next)
        waiter_follow(waiter_of(link), submission->result);
    if (handler->effort == EFFORT_INSTANT) {
        finish_computed(submission, run_outside_lanes(submission, 1, NULL), false);
        return;
    }
    if (handler->effort != EFFORT_COMPUTE) {
        (handler->effort == EFFORT_DISK ? chore_start : long_chore_start)(dispatcher, &submission->chore, run_on_disk,
                                                                          end_on_disk);
        return;
    }
    if (try_on_loop(submission)) return;

    if (request->writes_cache) {
        body_keep(&submission->result->body, service->settings->cache_size);
        submission->entry.key = request->key;
        submission->is_shared = true;
        key_table_add(&dispatcher->shared, &submission->entry);
    }
    if (request->reads_cache && !submission->is_overflow)
        chore_start(dispatcher, &submission->chore, look_on_disk, end_looking);
    else
        compute(submission);
}

/* ---- Arriving ---- */

static void decode(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    if (!submission->is_decoded) submission->status = request_finish(submission->request);
    if (submission->status == STATUS_OK) submission->status = request_make_key(submission->request);
}

static void end_decoding(Chore *chore) {
    Submission *submission = submission_of_chore(chore);
    const Lanes *lanes = &submission->dispatcher->lanes;
    if (submission->status == STATUS_ABANDONED && !submission->request->goes_to_toolchain)
        send_to_toolchain(submission);
    else if (submission->status != STATUS_OK)
        submission_finish_refused(submission);
    else if (submission->is_cancelled)
        submission_finish_cancelled(submission);
    else if (!submission->as_job || submission->job_waiter)
        submission_find_or_make(submission);
    else if (!lanes_have_room(lanes, LANE_HEAVY) || !lanes_have_room(lanes, lane_for(submission->request)))
        finish_overloaded(submission);
    else
        submission_start_job(submission);
}

/* Its key then covers the toolchain's files, so it goes through the steps again. */
static void send_to_toolchain(Submission *submission) {
    submission_restart(submission);
    submission->request->goes_to_toolchain = true;
    submission->is_decoded = true;
    submission->status = STATUS_OK;
    chore_start(submission->dispatcher, &submission->chore, decode, end_decoding);
}

void dispatcher_submit(Dispatcher *dispatcher, Waiter *waiter, Request *request, bool as_job) {
    Submission *submission = memory_allocate(&dispatcher->service->spool.reserve, 1, sizeof *submission);
    if (!submission) {
        discard_request(dispatcher, request);
        waiter_answer(dispatcher, waiter, NULL);
        return;
    }
    *submission = (Submission){.dispatcher = dispatcher, .request = request, .as_job = as_job};
    list_append(&dispatcher->submissions, &submission->link);
    waiter_attach(submission, waiter);
    submission->is_decoded = !request_is_large(request);
    if (submission->is_decoded) submission->status = request_finish(request);
    if (!submission->is_decoded || request_uses_store(request)) {
        bool is_long = request->body_kind != BODY_BARE && upload_length(&request->body) > LARGEST_LIGHT;
        (is_long ? long_chore_start : chore_start)(dispatcher, &submission->chore, decode, end_decoding);
        return;
    }
    decode(&submission->chore);
    end_decoding(&submission->chore);
}

/* ---- The dispatcher ---- */

static void visit_submissions(Dispatcher *dispatcher, void (*visit)(Submission *submission)) {
    for (Link *link = dispatcher->submissions.first, *next; link; link = next) {
        next = link->next;
        visit(OWNER_OF(link, Submission, link));
    }
}

/* A request that joins running work extends its deadline. Those who came earlier keep their own, unless their download
 * has begun. The last deadline is left to the work itself, which can say how far it got. */
static bool is_overdue(const Waiter *waiter, const Work *work) {
    double deadline = MAXIMUM(waiter->deadline, work->first_deadline);
    return !waiter->is_answered && deadline < work->task.budget.deadline && clock_seconds() > deadline;
}

/* Tells each job how far it is, and answers those who can wait no longer. */
static void review_waiters(Submission *submission) {
    Dispatcher *dispatcher = submission->dispatcher;
    JobStore *jobs = &dispatcher->service->jobs;
    Spool *spool = spool_of(submission);
    Work *work = &submission->work;
    bool is_running = work->is_running;
    BodyFacts facts = is_running ? body_facts(&submission->result->body) : (BodyFacts){0};
    /* The last hundredth is for recording the result. */
    double progress = is_running ? MINIMUM(stage_progress(&submission->stage, &work->task.budget), 0.99) : 0;
    for (Link *link = submission->waiters.first, *next; link; link = next) {
        Waiter *waiter = waiter_of(link);
        next = link->next;
        if (waiter->job && !job_report(jobs, waiter->job, is_running ? JOB_RUNNING : JOB_QUEUED, progress))
            waiter_dismiss(waiter, CANCELLED_BY_REQUEST, result_retain(dispatcher->job_notices.cancelled));
        else if (waiter->job && !job_has_room(jobs, waiter->job, facts.length))
            waiter_dismiss(waiter, CANCELLED_BY_DISK, result_retain(dispatcher->job_notices.too_large));
        else if (waiter->needs_whole && facts.is_stalled)
            waiter_dismiss(
                waiter, CANCELLED_BY_DISK,
                problem_create(spool, 507, "the disk will not take the result, and it is too large to hold in memory"));
        else if (is_running && is_overdue(waiter, work))
            waiter_dismiss(waiter, CANCELLED_BY_DEADLINE,
                           problem_create(spool, 504, "%s", status_describe(STATUS_DEADLINE)));
    }
}

static void tick(uv_timer_t *ticker) {
    Dispatcher *dispatcher = OWNER_OF(ticker, Dispatcher, ticker);
    visit_submissions(dispatcher, review_waiters);
    lanes_review(&dispatcher->lanes);
    lanes_pace(&dispatcher->lanes);
    if (dispatcher->submissions.count == 0) uv_timer_stop(ticker);
}

static void stream_if_long(Submission *submission) {
    if (!submission->is_in_lanes || !body_facts(&submission->result->body).should_stream) return;
    for (Link *link = submission->waiters.first; link; link = link->next) {
        Waiter *waiter = waiter_of(link);
        if (waiter->needs_whole) continue;
        submission->work.is_promised = true; /* it is too late for a 503 */
        waiter->is_answered = true;
        waiter->changed(waiter);
    }
}

static void on_growth(uv_async_t *growth) { visit_submissions(OWNER_OF(growth, Dispatcher, growth), stream_if_long); }

size_t dispatcher_count_waiting(const Dispatcher *dispatcher) {
    size_t count = 0;
    for (Link *link = dispatcher->submissions.first; link; link = link->next) {
        const Submission *submission = OWNER_OF(link, Submission, link);
        if (submission->is_in_lanes) count += submission->waiters.count;
    }
    return count;
}

static void cancel_for_shutdown(Submission *submission) { submission_cancel(submission, CANCELLED_BY_SHUTDOWN); }

void dispatcher_cancel_all(Dispatcher *dispatcher) { visit_submissions(dispatcher, cancel_for_shutdown); }

bool dispatcher_start(Dispatcher *dispatcher, uv_loop_t *loop, Service *service) {
    dispatcher->service = service;
    dispatcher->loop = loop;
    dispatcher->lanes = (Lanes){.loop = loop, .settings = service->settings, .pool = &service->pool};
    JobNotices *notices = &dispatcher->job_notices;
    notices->interrupted = problem_create(&service->spool, INTERRUPTED_HTTP_STATUS,
                                          "the daemon stopped before this job finished; send the request again");
    notices->cancelled = problem_create(&service->spool, CANCELLED_HTTP_STATUS, "the job was cancelled");
    notices->too_large =
        problem_create(&service->spool, 507,
                       "this result does not fit in the %zu bytes that jobs may take (--max-job-results); "
                       "DELETE finished jobs, or send the request without 'Prefer: respond-async'",
                       service->settings->max_job_results);
    return uv_timer_init(loop, &dispatcher->ticker) == 0 && uv_async_init(loop, &dispatcher->growth, on_growth) == 0 &&
           notices->interrupted && notices->cancelled && notices->too_large;
}

void dispatcher_stop(Dispatcher *dispatcher) {
    uv_close((uv_handle_t *)&dispatcher->ticker, NULL);
    uv_close((uv_handle_t *)&dispatcher->growth, NULL);
    result_release(dispatcher->job_notices.interrupted);
    result_release(dispatcher->job_notices.cancelled);
    result_release(dispatcher->job_notices.too_large);
    thread_pool_stop(&dispatcher->lanes.thread_pool);
}
