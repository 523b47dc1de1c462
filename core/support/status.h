#pragma once

#include "core/support/compiler.h"

typedef enum Status {
    STATUS_OK,
    STATUS_MALFORMED,     /* the request is wrong: an unknown parameter, pass or step */
    STATUS_INVALID,       /* the content is wrong: bad IR, a bad matrix, a program that fails */
    STATUS_NOT_FOUND,     /* no such stored tensor or job */
    STATUS_CONFLICT,      /* a name is in use, or does not say which of several is meant */
    STATUS_TOO_LARGE,     /* past a documented limit, the memory budget included */
    STATUS_MEMORY_BUSY,   /* would fit in the memory pool alone, but other work holds it now */
    STATUS_OUT_OF_MEMORY, /* the system refused an allocation */
    STATUS_UNAVAILABLE,   /* the daemon takes no more work now: a queue is full, or it is draining */
    STATUS_CANCELLED,     /* nobody wants the result any more */
    STATUS_REQUEUED,      /* stopped to give way to other work, and will be run again from the start */
    STATUS_DEADLINE,      /* ran out of time */
    STATUS_ABANDONED,     /* left on purpose, for a caller that goes on another way; never reaches a user */
    STATUS_UNSUPPORTED,   /* only an engine that is absent or was not chosen could do this, if any */
    STATUS_CRASHED,       /* a toolchain died, or could not be started */
    STATUS_DISK_FULL,
    STATUS_IO,
    STATUS_DAMAGED,  /* stored data fails its checksum, or comes from a newer version */
    STATUS_INTERNAL, /* our own fault, such as a pass that leaves invalid IR */
} Status;

/* What to tell the user when no diagnostic says more. */
const char *status_describe(Status status);

/* Returns early on failure; only for functions that hold nothing to free. */
#define TRY(expression)                                                                                                \
    do {                                                                                                               \
        Status tried_status = (expression);                                                                            \
        if (UNLIKELY(tried_status != STATUS_OK)) return tried_status;                                                  \
    } while (0)
