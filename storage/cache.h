/* The result cache: recent small results in memory, in front of the disk, to which one thread writes in the background.
 * Any thread may call it. */
#pragma once

#include "storage/disk_cache.h"
#include "storage/key_table.h"

enum { MAX_PENDING_WRITES = 256, MAX_PENDING_TOUCHES = 256 };

typedef struct PendingWrite {
    Digest key;
    Result *result;
} PendingWrite;

typedef struct Cache {
    DiskCache disk;
    size_t memory_limit;
    pthread_t writer;
    bool has_writer;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    KeyTable recent;
    atomic_size_t memory;
    PendingWrite writes[MAX_PENDING_WRITES]; /* a ring; each can be found until it is on disk */
    size_t first_write, write_count;
    uint64_t pending_bytes;
    Digest touches[MAX_PENDING_TOUCHES];
    size_t touch_count;
    bool is_closing;
} Cache;

/* `cache` starts as zeros. False without memory, a thread or random bytes. */
bool cache_open(Cache *cache, Spool *spool, const char *directory, uint64_t limit);
/* Finishes the pending writes. */
void cache_close(Cache *cache);
/* Waits until they are done. */
void cache_settle(Cache *cache);

/* Each gives a new reference, or NULL. Only cache_load waits for the disk. What cache_find gives may have lost some of
 * its body, and is then `repeatable`. */
Result *cache_find(Cache *cache, const Digest *key);
Result *cache_load(Cache *cache, const Digest *key, uint64_t most, bool *is_longer);
/* Does not wait. A result that is quicker to make again than to read back should not be `lasting`. */
void cache_store(Cache *cache, const Digest *key, Result *result, bool lasting);
