/* The listening socket. */
#pragma once

#include <netdb.h>

#include "core/support/task.h"

typedef struct AddressText {
    char host[INET6_ADDRSTRLEN + 16], port[8];
} AddressText;
AddressText address_text(const struct sockaddr *address);

typedef struct Listener {
    int socket;
    bool is_loopback, is_ipv6;
    AddressText address; /* with the port that it was given */
} Listener;

/* `place` is HOST:PORT; an empty host is every address. Binds, but accepts nothing until listener_listen. */
Status listener_bind(Listener *listener, Task *task, const char *place);
Status listener_listen(Listener *listener, Task *task);
