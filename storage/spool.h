/* Room for bytes in transit, on their way in or out: a share of memory, and past it nameless files. */
#pragma once

#include "core/support/task.h"
#include "storage/digest.h"
#include "storage/files.h"

typedef struct Spool {
    Disk *disk;
    Path directory;
    MemoryPool pool;
    Budget budget;  /* draws on `pool` */
    Budget reserve; /* for the few KiB that each reply needs whatever the pressure, so that errors can be told */
    Digest secret;  /* for the digests of uploads; cache_open sets it */
} Spool;

/* Makes the directory and sweeps it. */
Status spool_open(Spool *spool, Disk *disk, const char *directory, size_t memory);
/* Whether `size` more bytes, which could also go to disk, would still leave a quarter for what cannot. */
bool spool_has_room(const Spool *spool, size_t size);
/* A file that vanishes when it is closed. */
Status spool_create_file(Spool *spool, int *descriptor);

/* Reports a failure of storage/files.h, while errno still has its cause. */
Status fail_on_disk(Task *task, Status status, const char *action);
