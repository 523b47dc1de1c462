/* Large blocks, mapped straight from the system on huge pages.
 *
 * Faulting in and zeroing a fresh page costs about as much as computing the entries that fill it, so freed mappings can
 * wait in a cache for the next block of a like size. Only the pages are reused, never what they held. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/support/compiler.h"

#define HUGE_PAGE_SIZE (2 * MEBIBYTE)

typedef struct Mapping {
    char *address; /* NULL for none */
    size_t length;
} Mapping;

/* Safe to share between threads, and to use in a child of fork. All zeros is empty. */
typedef struct PageCache {
    atomic_int lock_holder; /* a process id, or 0 */
    Mapping mappings[256];  /* oldest first */
    size_t count;
    atomic_size_t bytes;
} PageCache;

/* Zeroed. */
Mapping pages_map(size_t size);
/* Keeps the content, without copying it. On failure there is no new mapping, and the old one stays. */
Mapping pages_resize(Mapping mapping, size_t size);
void pages_unmap(Mapping mapping);

/* Removes the cached mapping that is nearest in length, if any is near enough. */
Mapping page_cache_take(PageCache *cache, size_t size);
/* Takes the mapping over, then unmaps the oldest until at most `limit` bytes are left. */
void page_cache_put(PageCache *cache, Mapping mapping, size_t limit);
void page_cache_trim(PageCache *cache, size_t limit);
