#include "server/exchange.h"

#include <stdio.h>

#include "api/headers.h"
#include "api/json.h"
#include "api/problem.h"

/* nginx's status for a client that left before its reply, in logs and metrics only. */
enum { CLIENT_LEFT = 499 };

/* ---- Pausing ---- */

void exchange_pause(Exchange *exchange, Pause pause) {
    exchange->pause = pause;
    exchange->connection->deadline = 0;
    MHD_suspend_connection(exchange->handle);
}

void exchange_resume(Exchange *exchange) {
    exchange->connection->awaiting = NULL;
    exchange->pause = NOT_PAUSED;
    MHD_resume_connection(exchange->handle);
    exchange->server->http_has_work = true; /* resuming does not wake libmicrohttpd's descriptor */
}

void exchange_await_result(Exchange *exchange) {
    exchange_pause(exchange, PAUSED_FOR_RESULT);
    exchange->connection->awaiting = exchange;
    if (exchange->connection->has_ended) exchange_hang_up(exchange);
}

static void end_chore(Chore *chore) { exchange_resume(OWNER_OF(chore, Exchange, chore)); }

void exchange_await_chore(Exchange *exchange, void (*run)(Chore *chore)) {
    exchange_pause(exchange, PAUSED_FOR_CHORE);
    chore_start(&exchange->server->dispatcher, &exchange->chore, run, end_chore);
}

static void on_waiter_changed(Waiter *waiter) {
    Exchange *exchange = OWNER_OF(waiter, Exchange, waiter);
    if (exchange->pause == PAUSED_FOR_RESULT) exchange_resume(exchange);
}

void exchange_hang_up(Exchange *exchange) {
    exchange->has_hung_up = true;
    exchange_resume(exchange);
}

/* ---- Admitting ---- */

void exchange_refuse(Exchange *exchange, Result *problem) {
    receive_drop_request(exchange);
    waiter_answer(&exchange->server->dispatcher, &exchange->waiter, problem);
}

void exchange_fail(Exchange *exchange, Status status) {
    exchange_refuse(exchange, problem_from_task(exchange->request, &exchange->request->task, status, 0, TEXT("")));
}

/* A client's own id is kept if it is plain enough for a log and a header. */
static void choose_id(Exchange *exchange) {
    const char *given = exchange_header(exchange, HEADER_REQUEST_ID);
    size_t length = given ? strspn(given, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:") : 0;
    if (length > 0 && length < sizeof exchange->id && given[length] == '\0') {
        memcpy(exchange->id, given, length);
        return;
    }
    uint64_t number = __builtin_bswap64(++exchange->server->last_request_id);
    hexadecimal_write((const unsigned char *)&number, sizeof number, exchange->id);
}

static void find_route(Exchange *exchange, Text path, Text *variable) {
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    for (const Route *route = routes; route < routes + ROUTE_COUNT && !exchange->route; route++) {
        if (!route_has_path(route, path, variable)) continue;
        size_t length = strlen(exchange->allowed);
        if (strcmp(route->method, method) == 0)
            exchange->route = route;
        else
            snprintf(exchange->allowed + length, sizeof exchange->allowed - length, "%s%s", length ? ", " : "",
                     route->method);
    }
}

static Result *unknown_route(Exchange *exchange, Text path) {
    Spool *spool = exchange_spool(exchange);
    if (*exchange->allowed)
        return problem_create(spool, 405, "%s takes %s, not %s", exchange->path, exchange->allowed, exchange->method);
    Suggestion suggestion = {.word = path};
    for (const Route *route = routes; route < routes + ROUTE_COUNT; route++) suggestion_offer(&suggestion, route->path);
    return problem_create(spool, 404,
                          suggestion.nearest ? "there is no route %s; did you mean %s?"
                                             : "there is no route %s; /openapi.yaml lists them",
                          exchange->path, suggestion.nearest);
}

/* True with *problem, which is NULL without memory, if the request goes no further. */
static bool is_turned_away(Exchange *exchange, Text path, Caller *caller, Result **problem) {
    Server *server = exchange->server;
    Spool *spool = exchange_spool(exchange);
    const Route *route = exchange->route;
    if (route && route->is_open) return false;
    Credentials credentials = {exchange_header(exchange, HEADER_AUTHORIZATION), exchange_header(exchange, HEADER_HOST),
                               exchange_header(exchange, HEADER_ORIGIN),
                               exchange_header(exchange, HEADER_SEC_FETCH_SITE)};
    Refusal refusal = access_check(&server->access, &credentials, caller);
    const char *version = exchange_header(exchange, HEADER_SINTER_VERSION);
    if (refusal.http_status)
        *problem = problem_create(spool, refusal.http_status, "%s", refusal.detail);
    else if (!route)
        *problem = unknown_route(exchange, path);
    else if (version && strcmp(version, SINTER_VERSION) != 0)
        *problem = problem_create(spool, 412,
                                  "this is sinterd " SINTER_VERSION ", and the request is for version %.40s", version);
    else if (server->service.is_draining && route->handler->effort == EFFORT_COMPUTE)
        *problem = problem_create(spool, 503, "the daemon is draining, and takes no new work");
    else
        return false;
    return true;
}

static enum MHD_Result add_query_parameter(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                                           size_t name_length, const char *value, size_t value_length) {
    Exchange *exchange = context;
    if (name_length == 0 && value_length == 0) return MHD_YES;
    Status status = request_add_parameter(exchange->request, (Text){name, name_length}, (Text){value, value_length});
    if (status != STATUS_OK) exchange_fail(exchange, status);
    return status == STATUS_OK ? MHD_YES : MHD_NO;
}

static void admit(Exchange *exchange, Text path) {
    Text variable;
    Caller caller = {0};
    Result *problem = NULL;
    RequestHeaders *headers = &exchange->headers;
    Status status = request_headers_read(headers, exchange->handle);
    choose_id(exchange);
    find_route(exchange, path, &variable);
    if (status == STATUS_MALFORMED)
        problem =
            problem_create(exchange_spool(exchange), 400, "the header %s %s", headers->faulty_name, headers->fault);
    if (status != STATUS_OK || is_turned_away(exchange, path, &caller, &problem) ||
        !(exchange->request = request_create(&exchange->server->service, exchange->route, &caller, variable))) {
        exchange_refuse(exchange, problem);
        return;
    }
    request_set_headers(exchange->request, exchange_header(exchange, HEADER_CONTENT_TYPE),
                        exchange_header(exchange, HEADER_ACCEPT), exchange_header(exchange, HEADER_CACHE_CONTROL));
    /* Probes and links to the page pick up queries of other people's making. */
    if (!exchange->route->is_open)
        MHD_get_connection_values_n(exchange->handle, MHD_GET_ARGUMENT_KIND, add_query_parameter, exchange);
    if (exchange->request) receive_begin(exchange);
}

static Exchange *create_exchange(Server *server, struct MHD_Connection *handle, const char *path, const char *method) {
    Connection *connection = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    Exchange *exchange = connection ? memory_allocate(&server->service.spool.reserve, 1, sizeof *exchange) : NULL;
    if (!exchange) return NULL;
    *exchange = (Exchange){server,
                           handle,
                           connection,
                           .start = clock_seconds(),
                           .headers.budget = &server->service.spool.reserve,
                           .waiter.changed = on_waiter_changed};
    memcpy(exchange->method, method, strnlen(method, sizeof exchange->method - 1));
    memcpy(exchange->path, path, strnlen(path, sizeof exchange->path - 1));
    connection->deadline = exchange->start + server->service.settings->idle_timeout;
    server->exchanges++;
    return exchange;
}

/* ---- libmicrohttpd's calls: once with the headers, once for each piece of the body, then until it has a reply ---- */

static void submit(Exchange *exchange) {
    Request *request = exchange->request;
    bool as_job = strcmp(exchange->route->method, "POST") == 0 &&
                  header_lists(exchange_header(exchange, HEADER_PREFER), "respond-async");
    exchange->request = NULL;
    dispatcher_submit(&exchange->server->dispatcher, &exchange->waiter, request, as_job);
}

enum MHD_Result exchange_step(void *context, struct MHD_Connection *handle, const char *path, const char *method,
                              const char *version, const char *data, size_t *length, void **state) {
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = create_exchange(context, handle, path, method);
        if (!exchange) return MHD_NO;
        /* HTTP/1.0 has no chunks, so only a Content-Length can show that a reply was cut. */
        exchange->waiter.needs_whole = strcmp(version, MHD_HTTP_VERSION_1_0) == 0;
        admit(exchange, text_from(path));
        /* A reply now closes the connection, and a client that is still sending may never see it. */
        return exchange->request || receive_may_discard(exchange) ? MHD_YES : respond(exchange);
    }
    if (exchange->pause != NOT_PAUSED) return MHD_YES;
    if (exchange->has_hung_up) return MHD_NO;
    if (*length > 0) return receive_data(exchange, data, length) ? MHD_YES : MHD_NO;
    if (exchange->intake.relay) {
        exchange_pause(exchange, PAUSED_FOR_RELAY);
        return MHD_YES;
    }
    if (exchange->request) receive_end(exchange);
    if (exchange->request) submit(exchange);
    if (exchange->waiter.is_answered) return respond(exchange);
    exchange_await_result(exchange);
    return MHD_YES;
}

static void log_exchange(Exchange *exchange, unsigned status, bool is_complete, double seconds) {
    static const char *const provenances[] = {
        [CACHE_HIT] = "hit", [CACHE_MISS] = "miss", [CACHE_COLLAPSED] = "collapsed"};
    const Waiter *waiter = &exchange->waiter;
    Buffer *line = log_begin(&exchange->server->log, "request");
    json_string(line, "id", exchange->id);
    json_string(line, "peer", exchange->connection->peer.host);
    json_string(line, "method", exchange->method);
    json_string(line, "path", exchange->path);
    json_unsigned(line, "status", status);
    json_double(line, "milliseconds", (double)(uint64_t)(1e6 * seconds) / 1000);
    json_unsigned(line, "received", exchange->intake.received);
    json_unsigned(line, "sent", waiter->reader.offset);
    if (waiter->provenance != NOT_CACHEABLE) json_string(line, "cache", provenances[waiter->provenance]);
    if (*waiter->job_id) json_string(line, "job", waiter->job_id);
    if (!is_complete) json_boolean(line, "cut_short", true);
    log_end(&exchange->server->log);
}

void exchange_end(void *context, UNUSED struct MHD_Connection *handle, void **state,
                  enum MHD_RequestTerminationCode code) {
    Server *server = context;
    Exchange *exchange = *state;
    if (!exchange) return;
    double now = clock_seconds();
    unsigned status = exchange->status ? exchange->status : CLIENT_LEFT;
    metrics_count_request(&server->metrics, exchange->route, status, now - exchange->start);
    server->metrics.provenances[exchange->waiter.provenance]++;
    server->metrics.received_bytes += exchange->intake.received;
    server->metrics.sent_bytes += exchange->waiter.reader.offset;
    if (!server->service.settings->quiet)
        log_exchange(exchange, status, code == MHD_REQUEST_TERMINATED_COMPLETED_OK, now - exchange->start);
    exchange->connection->deadline = now + server->service.settings->idle_timeout;
    receive_drop_request(exchange);
    receive_free(exchange);
    respond_free(exchange);
    request_headers_free(&exchange->headers);
    waiter_release(&server->dispatcher, &exchange->waiter);
    memory_free(exchange);
    server->exchanges--;
    *state = NULL;
}
