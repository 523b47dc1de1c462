#include "server/listener.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/numbers/decimal.h"

AddressText address_text(const struct sockaddr *address) {
    AddressText text = {"", ""};
    socklen_t length = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    getnameinfo(address, length, text.host, sizeof text.host, text.port, sizeof text.port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return text;
}

static bool is_loopback(const struct sockaddr_storage *address) {
    if (address->ss_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static Status resolve(Task *task, const char *place, struct addrinfo **found) {
    const char *colon = strrchr(place, ':'), *port = colon ? colon + 1 : "";
    uint64_t number;
    if (!decimal_parse(text_from(port), UINT16_MAX, &number))
        return task_fail(task, STATUS_MALFORMED, NO_PLACE, "--listen takes HOST:PORT, such as 127.0.0.1:8080, not '%s'",
                         place);
    Text name = text_between(place, colon);
    if (name.length >= 2 && place[0] == '[' && colon[-1] == ']') name = text_between(place + 1, colon - 1);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", TEXT_ARGUMENTS(name));
    int code = getaddrinfo(*host ? host : "0.0.0.0", port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    return code == 0
               ? STATUS_OK
               : task_fail(task, STATUS_MALFORMED, NO_PLACE, "cannot listen on %s: %s", place, gai_strerror(code));
}

Status listener_bind(Listener *listener, Task *task, const char *place) {
    struct addrinfo *found = NULL;
    TRY(resolve(task, place, &found));
    /* Of a name with both kinds of address, IPv4 is the one that every client tries. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next) chosen = chosen->ai_next;
    int descriptor = socket(chosen->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_storage bound = {0};
    bool is_bound = descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                    bind(descriptor, chosen->ai_addr, chosen->ai_addrlen) == 0 &&
                    getsockname(descriptor, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) == 0;
    int cause = errno;
    freeaddrinfo(found);
    if (!is_bound) {
        if (descriptor >= 0) close(descriptor);
        return task_fail(task, STATUS_IO, NO_PLACE, "cannot listen on %s: %s%s", place, strerror(cause),
                         cause == EADDRINUSE ? "; choose another port with --listen" : "");
    }
    *listener = (Listener){descriptor, is_loopback(&bound), bound.ss_family == AF_INET6,
                           address_text((struct sockaddr *)&bound)};
    return STATUS_OK;
}

Status listener_listen(Listener *listener, Task *task) {
    if (listen(listener->socket, SOMAXCONN) == 0) return STATUS_OK;
    return task_fail(task, STATUS_IO, NO_PLACE, "cannot listen on port %s: %s", listener->address.port,
                     strerror(errno));
}
