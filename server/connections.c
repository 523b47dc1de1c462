/* What libmicrohttpd does not notice about a connection: that its client is too slow, or has left. */
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "server/exchange.h"

static void stop_following(Server *server, Connection *connection) {
    if (connection->has_unread_end) list_remove(&server->ending_connections, &connection->ending_link);
    connection->has_unread_end = false;
}

static void forget(Server *server, Connection *connection) {
    epoll_ctl(server->hangups, EPOLL_CTL_DEL, connection->socket, NULL);
    stop_following(server, connection);
    list_remove(&server->connections, &connection->link);
    memory_free(connection);
}

void connection_notice(void *context, struct MHD_Connection *handle, void **state,
                       enum MHD_ConnectionNotificationCode code) {
    Server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (*state) forget(server, *state);
        server->http_has_work = true; /* or it would not go back to accepting, once at its limit */
        return;
    }
    Connection *connection = *state = memory_allocate(&server->service.spool.reserve, 1, sizeof *connection);
    if (!connection) return;
    *connection = (Connection){
        .socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .deadline = clock_seconds() + server->service.settings->idle_timeout,
        .peer = address_text(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr)};
    list_append(&server->connections, &connection->link);
    epoll_ctl(server->hangups, EPOLL_CTL_ADD, connection->socket,
              &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT, {.ptr = connection}});
}

void connections_close_slow(Server *server) {
    double now = clock_seconds();
    bool closes_all = server->is_cancelling && dispatcher_is_idle(&server->dispatcher);
    for (Link *link = server->connections.first; link; link = link->next) {
        Connection *connection = OWNER_OF(link, Connection, link);
        if (!closes_all && (connection->deadline == 0 || now < connection->deadline)) continue;
        shutdown(connection->socket, SHUT_RDWR);
        connection->deadline = 0;
        server->metrics.slow_connections++;
    }
}

void connections_take_hangups(Server *server) {
    struct epoll_event events[64];
    int count = epoll_wait(server->hangups, events, COUNT_OF(events), 0);
    for (int index = 0; index < count; index++) {
        Connection *connection = events[index].data.ptr;
        connection->has_ended = connection->has_unread_end = true;
        list_append(&server->ending_connections, &connection->ending_link);
        if (connection->awaiting) exchange_hang_up(connection->awaiting);
    }
    server->http_has_work = true;
}

/* After a short read libmicrohttpd waits for the socket's next event, and an end that arrived with the last bytes
 * raises none. Shutting the reading side raises one, and leaves a reply free to go out. */
void connections_signal_ends(Server *server) {
    for (Link *link = server->ending_connections.first, *next; link; link = next) {
        Connection *connection = OWNER_OF(link, Connection, ending_link);
        next = link->next;
        int unread;
        if (ioctl(connection->socket, FIONREAD, &unread) == 0 && unread > 0) continue;
        shutdown(connection->socket, SHUT_RD);
        stop_following(server, connection);
    }
}
