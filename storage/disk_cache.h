/* The cache's lasting tier: small results in sqlite's rows, large ones in files that it indexes.
 *
 * It is disposable, so nothing here fails: what cannot be read is a miss, what cannot be written is left out, and a
 * damaged database is made again. Any thread may call it, and waits for the disk. */
#pragma once

#include "storage/digest.h"
#include "storage/result.h"

/* sqlite writes longer values several times slower than a file takes them. */
#define LARGEST_ROW (256 * KIBIBYTE)

typedef struct DiskCache {
    Spool *spool;
    Path directory;
    uint64_t limit;
    pthread_mutex_t lock;
    struct sqlite3 *database; /* NULL while it cannot be opened */
    bool is_damaged;
    int64_t clock; /* counts uses */
    _Atomic uint64_t bytes, entries, evictions, damaged_entries, failed_writes, rebuilds;
} DiskCache;

void disk_cache_open(DiskCache *cache, Spool *spool, const char *directory, uint64_t limit);
void disk_cache_close(DiskCache *cache);

/* A new reference, or NULL. A file of more than `most` bytes is left unread, and sets *is_longer. */
Result *disk_cache_load(DiskCache *cache, const Digest *key, uint64_t most, bool *is_longer);
/* Evicts the least recently used to make room. One thread at a time. */
void disk_cache_store(DiskCache *cache, const Digest *key, Result *result);
void disk_cache_touch(DiskCache *cache, const Digest *keys, size_t count);
