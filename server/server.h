/* The running daemon: libmicrohttpd, driven from libuv's loop. */
#pragma once

#include <microhttpd.h>

#include "server/access.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/toolchains/toolchains.h"

typedef struct Connection {
    Link link, ending_link;
    int socket;
    double deadline;           /* when the client will have kept us waiting too long; 0 while it waits for us */
    struct Exchange *awaiting; /* its exchange, while that is paused for a result */
    bool has_ended;            /* the client has closed its side */
    bool has_unread_end;       /* and libmicrohttpd may not know; it is then among `ending_connections` */
    AddressText peer;
} Connection;

typedef struct Server {
    Service service;
    Access access;
    Log log;
    Metrics metrics;
    Dispatcher dispatcher;
    ToolchainSet toolchains;
    Listener listener;
    Buffer certificate, private_key;

    uv_loop_t loop;
    struct MHD_Daemon *http;
    bool http_has_work;
    uv_poll_t http_events;
    uv_prepare_t turn;
    uv_timer_t http_timer, sweeper;
    int signals; /* a signalfd */
    uv_poll_t signal_events;
    int hangups; /* an epoll set that reports, once, each client that closes its side */
    uv_poll_t hangup_events;

    List connections, ending_connections;
    size_t exchanges;
    uint64_t last_request_id;
    Chore tidying;
    bool is_tidying, gives_memory_back;
    uint64_t runs_seen;
    double spare_until;
    double drain_deadline;
    bool is_cancelling;
} Server;

/* libmicrohttpd's callback for a connection that opens or closes; the context is the Server. */
void connection_notice(void *context, struct MHD_Connection *handle, void **state,
                       enum MHD_ConnectionNotificationCode code);
/* libmicrohttpd's own timeout starts again with every byte, so a client could trickle for ever. */
void connections_close_slow(Server *server);
/* When `hangups` is readable. */
void connections_take_hangups(Server *server);
/* After each MHD_run: makes it see the end of each connection whose last bytes it has read. */
void connections_signal_ends(Server *server);

/* Serves until a signal asks it to stop and the work is done. `server` starts as zeros. */
Status server_run(Server *server, Task *task, const Settings *settings);
