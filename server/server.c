#include "server/server.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "api/json.h"
#include "server/exchange.h"

enum { SWEEP_MILLISECONDS = 500 };
/* The pools keep freed blocks for the next product until the lanes have been idle this long. */
enum { SPARE_MEMORY_SECONDS = 30 };

/* ---- Signals and stopping ---- */

static void cancel_everything(Server *server) {
    if (!server->is_cancelling) log_message(&server->log, "cancelling", "stopping the work that is left");
    server->is_cancelling = true;
    dispatcher_cancel_all(&server->dispatcher);
}

static void reload_tokens(Server *server) {
    Task task = {0};
    if (!server->service.settings->token_file) return;
    if (access_load_tokens(&server->access, &task) == STATUS_OK)
        log_message(&server->log, "tokens", "%zu tokens are accepted", access_token_count(&server->access));
    else
        log_message(&server->log, "error", "%s; the earlier tokens stay",
                    task.diagnostics.first ? task.diagnostics.first->message : "out of memory");
    diagnostics_clear(&task.diagnostics);
}

/* Blocks signals for good, also in threads that start later. The loop reads them, so one that comes before it runs
 * waits, and one that comes after it does nothing; libuv's handlers would let either end the process. */
static sigset_t hold_signals(bool also_stopping) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGHUP);
    if (also_stopping) {
        sigaddset(&held, SIGTERM);
        sigaddset(&held, SIGINT);
    }
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    return held;
}

static void on_signal(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    Server *server = OWNER_OF(poll, Server, signal_events);
    const Settings *settings = server->service.settings;
    struct signalfd_siginfo received;
    if (read(server->signals, &received, sizeof received) != sizeof received) return;
    if (received.ssi_signo == SIGHUP) {
        reload_tokens(server);
    } else if (server->service.is_draining) {
        cancel_everything(server);
    } else {
        server->service.is_draining = true;
        server->drain_deadline = clock_seconds() + settings->timeout + settings->idle_timeout;
        log_message(&server->log, "draining", "finishing the work under way; a second signal cancels it");
    }
}

static void tidy(Chore *chore) {
    Server *server = OWNER_OF(chore, Server, tidying);
    service_expire(&server->service);
    if (!server->gives_memory_back) return;
    memory_pool_trim(&server->service.pool);
    memory_pool_trim(&server->service.spool.pool);
    malloc_trim(0);
}

static void end_tidying(Chore *chore) { OWNER_OF(chore, Server, tidying)->is_tidying = false; }

static void on_sweep(uv_timer_t *sweeper) {
    Server *server = OWNER_OF(sweeper, Server, sweeper);
    double now = clock_seconds();
    connections_close_slow(server);
    if (server->service.is_draining) {
        if (server->is_cancelling || now > server->drain_deadline) cancel_everything(server);
        return;
    }
    if (server->is_tidying) return;
    uint64_t runs = server->dispatcher.lanes.runs;
    if (runs != server->runs_seen || dispatcher_count_waiting(&server->dispatcher) > 0)
        server->spare_until = now + SPARE_MEMORY_SECONDS;
    server->runs_seen = runs;
    server->gives_memory_back = server->spare_until > 0 && now > server->spare_until;
    if (server->gives_memory_back) server->spare_until = 0;
    server->is_tidying = server->gives_memory_back || server->service.jobs.count > 0;
    if (server->is_tidying) chore_start(&server->dispatcher, &server->tidying, tidy, end_tidying);
}

/* ---- The loop ---- */

static void on_http_events(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    OWNER_OF(poll, Server, http_events)->http_has_work = true;
}

static void on_hangups(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    connections_take_hangups(OWNER_OF(poll, Server, hangup_events));
}

static void on_http_timer(uv_timer_t *timer) { OWNER_OF(timer, Server, http_timer)->http_has_work = true; }

/* Just before the loop sleeps. */
static void on_turn(uv_prepare_t *turn) {
    Server *server = OWNER_OF(turn, Server, turn);
    if (server->http_has_work) {
        server->http_has_work = false;
        server->dispatcher.spent_this_turn = 0;
        MHD_run(server->http);
        connections_signal_ends(server);
        MHD_UNSIGNED_LONG_LONG milliseconds = 0;
        if (server->http_has_work || MHD_get_timeout(server->http, &milliseconds) == MHD_YES)
            uv_timer_start(&server->http_timer, on_http_timer, milliseconds, 0);
    }
    if (server->service.is_draining && server->exchanges == 0 && dispatcher_is_idle(&server->dispatcher))
        uv_stop(&server->loop);
}

static void close_handle(uv_handle_t *handle, UNUSED void *context) {
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

static void run_loop(Server *server) {
    uv_loop_t *loop = &server->loop;
    uv_poll_init(loop, &server->signal_events, server->signals);
    uv_poll_start(&server->signal_events, UV_READABLE, on_signal);
    uv_poll_init(loop, &server->http_events, MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&server->http_events, UV_READABLE, on_http_events);
    uv_poll_init(loop, &server->hangup_events, server->hangups);
    uv_poll_start(&server->hangup_events, UV_READABLE, on_hangups);
    uv_prepare_init(loop, &server->turn);
    uv_prepare_start(&server->turn, on_turn);
    uv_timer_init(loop, &server->http_timer);
    uv_timer_init(loop, &server->sweeper);
    uv_timer_start(&server->sweeper, on_sweep, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
    server->http_has_work = true;
    uv_run(loop, UV_RUN_DEFAULT);
    dispatcher_stop(&server->dispatcher);
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

/* ---- Starting ---- */

static Status read_pem(Server *server, Task *task, const char *path, Buffer *text) {
    int descriptor = -1;
    uint64_t size = 0;
    *text = (Buffer){.budget = &server->service.spool.reserve};
    Status status = disk_open(&server->service.disk, path, &descriptor, &size);
    text->length = size < MEBIBYTE && buffer_reserve(text, size) ? size : 0;
    if (status == STATUS_OK) status = disk_read(&server->service.disk, descriptor, 0, text->data, text->length);
    disk_close(descriptor);
    return status == STATUS_OK ? status
                               : task_fail(task, status, NO_PLACE, "cannot read %s: %s", path, strerror(errno));
}

/* libmicrohttpd zeroes it after each request: more slows small requests, and less slows uploads and chunked replies.
 * The larger size is for when all connections together would still be small beside --memory. */
static size_t connection_memory(const Settings *settings) {
    return settings->memory / settings->max_connections >= 2 * MEBIBYTE ? 128 * KIBIBYTE : 64 * KIBIBYTE;
}

static Status start_http(Server *server, Task *task) {
    const Settings *settings = server->service.settings;
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME;
    struct MHD_OptionItem tls[4] = {{MHD_OPTION_END}};
    if (settings->tls_key) {
        TRY(read_pem(server, task, settings->tls_certificate, &server->certificate));
        TRY(read_pem(server, task, settings->tls_key, &server->private_key));
        flags |= MHD_USE_TLS;
        tls[0] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)buffer_string(&server->certificate)};
        tls[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)buffer_string(&server->private_key)};
        tls[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"};
    }
    TRY(listener_listen(&server->listener, task));
    /* clang-format off */
    server->http = MHD_start_daemon(flags, 0, NULL, NULL, exchange_step, server,
        MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory(settings),
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)settings->idle_timeout + 1,
        MHD_OPTION_NOTIFY_CONNECTION, connection_notice, server,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    /* clang-format on */
    if (server->http) return STATUS_OK;
    if (!settings->tls_key) return task_fail(task, STATUS_IO, NO_PLACE, "libmicrohttpd did not start");
    return task_fail(
        task, STATUS_INVALID, NO_PLACE,
        "cannot serve TLS: --tls-cert %s and --tls-key %s must be a PEM certificate and its unencrypted key",
        settings->tls_certificate, settings->tls_key);
}

static Status open_access(Server *server, Task *task, const Settings *settings) {
    server->access = (Access){.settings = settings, .on_loopback = server->listener.is_loopback};
    if (!settings->token_file) {
        if (server->listener.is_loopback || settings->no_auth) return STATUS_OK;
        return task_fail(task, STATUS_MALFORMED, NO_PLACE,
                         "%s can be reached from other machines: give --token-file, or --no-auth to let anyone in",
                         settings->listen);
    }
    TRY(access_load_tokens(&server->access, task));
    if (access_token_count(&server->access) > 0) return STATUS_OK;
    return task_fail(task, STATUS_INVALID, NO_PLACE, "--token-file %s has no token", settings->token_file);
}

static void announce(Server *server, const Task *task) {
    const Settings *settings = server->service.settings;
    const Listener *listener = &server->listener;
    char url[128];
    snprintf(url, sizeof url, listener->is_ipv6 ? "%s://[%s]:%s" : "%s://%s:%s", settings->tls_key ? "https" : "http",
             listener->address.host, listener->address.port);
    Buffer *line = log_begin(&server->log, "listening");
    json_string(line, "url", url);
    json_string(line, "version", SINTER_VERSION);
    json_string(line, "data", settings->data);
    json_unsigned(line, "threads", settings->threads);
    json_unsigned(line, "workers", settings->workers);
    json_unsigned(line, "memory", settings->memory);
    json_open(line, "engines", '[');
    json_string(line, NULL, "sinter");
    const ToolchainSet *toolchains = &server->toolchains;
    for (size_t index = !upstream_is_usable(&server->service); !*toolchains->obstacle && index < toolchains->count;
         index++)
        json_string(line, NULL, toolchains->items[index].name);
    json_close(line, ']');
    log_end(&server->log);
    for (const Diagnostic *warning = task->diagnostics.first; warning; warning = warning->next)
        log_message(&server->log, "warning", "%s", warning->message);
    if (*toolchains->obstacle) log_message(&server->log, "warning", "%s", toolchains->obstacle);
    if (settings->unconfined_toolchains)
        log_message(&server->log, "warning",
                    "toolchains run unconfined: a request can read and write what the daemon can");
}

static Status serve(Server *server, Task *task) {
    /* Until the port opens no work has been taken, so a long start can simply be ended. */
    sigset_t held = hold_signals(true);
    TRY(start_http(server, task));
    server->signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC);
    server->service.write_metrics = metrics_write;
    server->service.metrics_context = server;
    server->hangups = epoll_create1(EPOLL_CLOEXEC);
    if (server->signals < 0 || server->hangups < 0 ||
        getrandom(&server->last_request_id, sizeof server->last_request_id, 0) < 0 ||
        uv_loop_init(&server->loop) != 0 || !dispatcher_start(&server->dispatcher, &server->loop, &server->service) ||
        !log_start(&server->log))
        return task_fail(task, STATUS_IO, NO_PLACE, "cannot start: %s", strerror(errno));
    announce(server, task);
    run_loop(server);
    log_message(&server->log, "stopped", "all work is done");
    log_stop(&server->log);
    uv_loop_close(&server->loop);
    close(server->hangups);
    close(server->signals);
    return STATUS_OK;
}

Status server_run(Server *server, Task *task, const Settings *settings) {
    hold_signals(false);
    TRY(listener_bind(&server->listener, task, settings->listen));
    TRY(open_access(server, task, settings));
    Status status = service_open(&server->service, task, settings);
    if (status == STATUS_OK) status = toolchains_open(&server->toolchains, task, &server->service);
    if (status == STATUS_OK) status = serve(server, task);
    if (server->http) MHD_stop_daemon(server->http);
    buffer_free(&server->certificate);
    buffer_free(&server->private_key);
    toolchains_close(&server->toolchains);
    service_close(&server->service);
    access_free(&server->access);
    return status;
}
