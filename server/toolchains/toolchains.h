/* The daemon's toolchains: their builds, and their resident processes between requests. */
#pragma once

#include <pthread.h>

#include "api/toolchain.h"
#include "server/list.h"
#include "server/toolchains/tool_files.h"

enum { MAX_COUNTED_GAPS = 128 };

typedef struct ToolBuild {
    Tool tool;
    struct Toolchain *toolchain;
    atomic_size_t references;
    ToolFiles files;
    atomic_bool is_described, is_being_described;
    Buffer help;
} ToolBuild;

typedef struct Toolchain {
    struct ToolchainSet *set;
    const char *name;
    Buffer paths; /* as --toolchain gave them, but absolute */
    pthread_mutex_t lock;
    ToolBuild *build; /* the latest, under the lock */
    _Atomic uint64_t requests, starts, crashes;
} Toolchain;

typedef struct ToolchainSet {
    Toolchains interface;
    const Settings *settings;
    Budget records; /* the daemon's own memory for all this */
    Budget idle;    /* the processes between requests, within --memory */
    Path scratch_parent;
    char names[MAX_OWN_TOOLCHAINS][MAX_TOOL_NAME + 1];
    char obstacle[320]; /* why none can run; or empty */
    Toolchain items[MAX_OWN_TOOLCHAINS + 1];
    size_t count;

    pthread_mutex_t lock; /* of the rest */
    List residents;       /* idle; the last was used last */
    struct {
        const char *reason, *name;
        uint64_t count;
    } handovers[MAX_COUNTED_GAPS + 1]; /* the last is for all that have no room */
    uint64_t built_in_requests;
} ToolchainSet;

/* NULL for a service with no server, as in a test. toolchains_count_reply and toolchains_end_idle take that. */
static inline ToolchainSet *toolchains_of(const Service *service) {
    return service->toolchains ? OWNER_OF(service->toolchains, ToolchainSet, interface) : NULL;
}

/* Starts no program, and reads none. `set` starts as zeros, and must be closed whatever the status. */
Status toolchains_open(ToolchainSet *set, Task *task, Service *service);
void toolchains_close(ToolchainSet *set);

/* On the loop. Counts it for the engine that its header names, if any. */
void toolchains_count_reply(ToolchainSet *set, const Result *result);
void toolchains_write_metrics(ToolchainSet *set, Buffer *text);

/* In running.c. */

/* Ends the idle processes, which gives their memory back. With `only`, just those of that build. */
void toolchains_end_idle(ToolchainSet *set, const ToolBuild *only);
Status tool_describe(Tool *tool, Task *task);
Status tool_run(Tool *tool, Task *task, ToolRun *run);
/* A LibraryLister, whose context is the set. */
Status tool_list_libraries(void *context, Task *task, const char *program, Buffer *listing);
void tool_release(Tool *tool);
