/* Everything that requests share: the settings, the memory pool and the data directory. */
#pragma once

#include "api/settings.h"
#include "storage/cache.h"
#include "storage/jobs.h"
#include "storage/names.h"
#include "storage/residents.h"

typedef struct Service {
    const Settings *settings;
    char fingerprint[DIGEST_TEXT_SIZE]; /* the linker's build id: part of every cache key */
    MemoryPool pool;
    Disk disk;
    int directory_lock;
    Spool spool;
    Cache cache;
    JobStore jobs;
    TensorStore *tensors;
    NameStore *names;
    Residents residents;

    /* The server's part, used on its loop only. */
    bool is_draining;
    void (*write_metrics)(void *context, Buffer *text);
    void *metrics_context;
    struct Toolchains *toolchains; /* also the server's, but for any thread */
} Service;

/* `service` starts as zeros, and must be closed whatever the status. */
Status service_open(Service *service, Task *task, const Settings *settings);
/* Lets go of the jobs and the resident tensors that have outlived their time. Waits for the disk. */
void service_expire(Service *service);
void service_close(Service *service);
