/* One process of a toolchain. Its standard streams are files in memory, so neither side waits for the other to read.
 * One thread at a time. */
#pragma once

#include <sys/types.h>

#include "server/toolchains/tool_files.h"

typedef struct Launch {
    const char *program;
    Text flags;                   /* each ends in a NUL */
    Text input;                   /* for standard input */
    const char *variable;         /* NAME=VALUE, besides the usual few; may be NULL */
    bool has_socket;              /* see sinter-resident.h */
    const ToolFiles *confined_to; /* NULL leaves it unconfined */
    const char *scratch_parent;
    size_t largest_file;
} Launch;

typedef struct ToolProcess {
    pid_t id;
    int streams[3], socket;
    Path folder; /* its scratch folder */
    bool has_children;

    Budget *payer; /* is charged `charged` bytes for it */
    size_t charged, resident_size;
    bool has_ended, left_unread; /* the latter: it ended with a message to it unread */
    int exit_status, signal;     /* once it has ended; the signal is 0 if it exited */
} ToolProcess;

/* End it whatever the status. The task pays for its memory. */
Status process_start(ToolProcess *process, Task *task, const Launch *launch);
/* Kills it and its children, and removes all that it had. */
void process_end(ToolProcess *process);
bool process_has_ended(ToolProcess *process);

/* Empties the three streams, puts the two texts in standard input, and sends the message. */
Status process_send(ToolProcess *process, Task *task, Text first, Text second, Text message);
/* Until it sends a byte or ends. Fails, with the process still running, when the task is out of time or memory. */
Status process_await(ToolProcess *process, Task *task, uint8_t *byte);
/* Appends what it wrote to standard output or error, and empties that stream. */
Status process_collect(ToolProcess *process, Task *task, int stream, Buffer *text);

/* Measures it, and has this budget pay in place of the last. */
bool process_charge(ToolProcess *process, Budget *payer);
bool process_has_left_files(const ToolProcess *process);
/* Removes the scratch folders that an earlier daemon left. */
void process_sweep(const char *scratch_parent);
