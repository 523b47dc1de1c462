#include "core/support/status.h"

const char *status_describe(Status status) {
    static const char *const descriptions[] = {
        [STATUS_OK] = "no error",
        [STATUS_MALFORMED] = "the request is malformed",
        [STATUS_INVALID] = "the input is invalid",
        [STATUS_NOT_FOUND] = "not found",
        [STATUS_CONFLICT] = "the request conflicts with what is stored",
        [STATUS_TOO_LARGE] = "the work is over a limit",
        [STATUS_MEMORY_BUSY] = "other work holds the memory that this needs",
        [STATUS_OUT_OF_MEMORY] = "out of memory",
        [STATUS_UNAVAILABLE] = "the daemon takes no more work now",
        [STATUS_CANCELLED] = "the work was cancelled",
        [STATUS_REQUEUED] = "the work was stopped, to be run again",
        [STATUS_DEADLINE] = "the work ran past its deadline (--timeout)",
        [STATUS_ABANDONED] = "the attempt was abandoned",
        [STATUS_UNSUPPORTED] = "no engine at hand can do this",
        [STATUS_CRASHED] = "the toolchain crashed",
        [STATUS_DISK_FULL] = "the disk is full",
        [STATUS_IO] = "reading or writing failed",
        [STATUS_DAMAGED] = "stored data is damaged",
        [STATUS_INTERNAL] = "internal error",
    };
    return descriptions[status];
}
