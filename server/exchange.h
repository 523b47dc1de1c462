/* One HTTP request and its reply. exchange.c leads; receive.c takes the body in, and respond.c sends the reply. */
#pragma once

#include <zlib.h>

#include "server/multipart.h"
#include "server/request_headers.h"
#include "server/server.h"

/* A request's body, on its way into the Request. */
typedef struct Intake {
    uint64_t received, inflated, discarded;
    Multipart *multipart;
    z_stream inflater;
    bool is_inflating, is_inside_member;
    struct Relay *relay; /* a flush under way while the next bytes arrive */
    Status status;       /* of a flush */
} Intake;

/* What of the reply has been made ready on the pool: read from disk, or compressed. */
typedef struct Outflow {
    z_stream deflater;
    bool is_deflating, has_ended, has_failed;
    Buffer staged;
    size_t taken;
    size_t charged; /* for memory that zlib and libmicrohttpd allocate */
} Outflow;

typedef enum Pause { NOT_PAUSED, PAUSED_FOR_CHORE, PAUSED_FOR_RELAY, PAUSED_FOR_RESULT } Pause;

typedef struct Exchange {
    Server *server;
    struct MHD_Connection *handle;
    Connection *connection;
    const Route *route; /* NULL if none matches */
    char id[72], method[16], path[128], allowed[32];
    double start;
    RequestHeaders headers;

    Request *request; /* until it is submitted or refused */
    Intake intake;
    Waiter waiter;
    Outflow outflow;
    Chore chore;
    Pause pause;
    bool has_hung_up;
    unsigned status; /* once the reply has begun */
} Exchange;

/* libmicrohttpd's access handler and its completion callback; the context is the Server. */
enum MHD_Result exchange_step(void *context, struct MHD_Connection *handle, const char *path, const char *method,
                              const char *version, const char *data, size_t *length, void **state);
void exchange_end(void *context, struct MHD_Connection *handle, void **state, enum MHD_RequestTerminationCode code);
/* The client of a paused exchange has gone. */
void exchange_hang_up(Exchange *exchange);

static inline const char *exchange_header(const Exchange *exchange, RequestHeader header) {
    return exchange->headers.values[header];
}
static inline Spool *exchange_spool(const Exchange *exchange) { return &exchange->server->service.spool; }
/* Answers with this, whatever else the client sends. */
void exchange_refuse(Exchange *exchange, Result *problem);
/* The same, for a failure that the request's task describes. */
void exchange_fail(Exchange *exchange, Status status);
void exchange_pause(Exchange *exchange, Pause pause);
void exchange_resume(Exchange *exchange);
/* Until the waiter changes. */
void exchange_await_result(Exchange *exchange);
/* Runs `run` on the pool, and meanwhile leaves the connection alone. */
void exchange_await_chore(Exchange *exchange, void (*run)(Chore *chore));

void receive_begin(Exchange *exchange);
/* Takes some of the data, and leaves the length of the rest. False to close the connection. */
bool receive_data(Exchange *exchange, const char *data, size_t *length);
void receive_end(Exchange *exchange);
/* Lets go of the request, at once or when the relay that uses it ends. */
void receive_drop_request(Exchange *exchange);
void receive_free(Exchange *exchange);
/* Whether a refused request's body is short enough, and on its way already, to be read and dropped first. */
bool receive_may_discard(const Exchange *exchange);

/* Of an answered waiter. */
enum MHD_Result respond(Exchange *exchange);
void respond_free(Exchange *exchange);
