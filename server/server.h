/* The running daemon: libmicrohttpd, driven from libuv's loop. */
#pragma once

#include <microhttpd.h>

#include "server/access.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/metrics.h"

typedef struct Connection {
    Link link;
    int socket;
    double
        deadline; /* on clock_seconds(): when the client will have kept us waiting too long; 0 while it waits for us */
    AddressText peer;
} Connection;

typedef struct Server {
    Service service;
    Access access;
    Log log;
    Metrics metrics;
    Dispatcher dispatcher;
    Listener listener;
    Buffer certificate, private_key;

    uv_loop_t loop;
    struct MHD_Daemon *http;
    bool http_has_work;
    uv_poll_t http_events;
    uv_prepare_t turn;
    uv_timer_t http_timer, sweeper;
    uv_signal_t signals[3];
    int hangups; /* an epoll set of the suspended connections, which libmicrohttpd does not watch */
    uv_poll_t hangup_events;

    List connections;
    size_t exchanges;
    uint64_t last_request_id;
    Chore tidying;
    bool is_tidying, gives_memory_back;
    uint64_t runs_seen;
    double spare_until;
    double drain_deadline;
    bool is_cancelling;
} Server;

/* Serves until a signal asks it to stop and the work is done. `server` starts as zeros. */
Status server_run(Server *server, Task *task, const Settings *settings);
