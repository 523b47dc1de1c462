#include "core/support/pages.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* Rounded up, by at most an eighth, to one of few lengths, so that a freed mapping often fits the next block as it is.
 */
static size_t length_for(size_t size) {
    size_t unit = HUGE_PAGE_SIZE;
    while (round_up(size, unit) - size > size / 8) unit /= 2;
    return round_up(size, MAXIMUM(unit, (size_t)sysconf(_SC_PAGESIZE)));
}

void pages_unmap(Mapping mapping) {
    if (mapping.length) munmap(mapping.address, mapping.length);
}

/* Only an aligned range gets huge pages, so this maps one more than it needs and cuts off the ends. */
Mapping pages_map(size_t size) {
    size_t length = length_for(size), extra = length >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0;
    char *mapped = mmap(NULL, length + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return (Mapping){0};
    if (!extra) return (Mapping){mapped, length};
    size_t head = -(uintptr_t)mapped % HUGE_PAGE_SIZE;
    pages_unmap((Mapping){mapped, head});
    pages_unmap((Mapping){mapped + head + length, extra - head});
    madvise(mapped + head, length, MADV_HUGEPAGE); /* only advice: small pages work too */
    return (Mapping){mapped + head, length};
}

Mapping pages_resize(Mapping mapping, size_t size) {
    size_t length = length_for(size);
    if (length <= mapping.length) {
        pages_unmap((Mapping){mapping.address + length, mapping.length - length});
        return (Mapping){mapping.address, length};
    }
    Mapping target = pages_map(size); /* left to itself, mremap may choose an address that splits the huge pages */
    if (!target.address) return target;
    /* After a failure the target is not unmapped: the call may have done so already, and another thread may have the
     * range by now. It was never touched, so at worst some addresses are lost. */
    if (mremap(mapping.address, mapping.length, length, MREMAP_MAYMOVE | MREMAP_FIXED, target.address) == MAP_FAILED)
        return (Mapping){0};
    /* The range now has the old mapping's advice, and a short one had none. */
    if (mapping.length < HUGE_PAGE_SIZE && length >= HUGE_PAGE_SIZE) madvise(target.address, length, MADV_HUGEPAGE);
    return target;
}

/* If another process holds the lock, this one was forked while a thread was changing the list. That thread does not
 * exist here, so the list is dropped. */
static void lock(PageCache *cache) {
    int process = getpid(), holder;
    while ((holder = atomic_exchange(&cache->lock_holder, process)) == process) sched_yield();
    if (holder) cache->bytes = cache->count = 0;
}

static void unlock(PageCache *cache) { cache->lock_holder = 0; }

/* With the lock held. */
static Mapping remove_at(PageCache *cache, size_t index) {
    Mapping mapping = cache->mappings[index];
    memmove(cache->mappings + index, cache->mappings + index + 1, (--cache->count - index) * sizeof mapping);
    cache->bytes -= mapping.length;
    return mapping;
}

Mapping page_cache_take(PageCache *cache, size_t size) {
    size_t wanted = length_for(size);
    lock(cache);
    size_t best = cache->count;
    double best_ratio = wanted < HUGE_PAGE_SIZE ? 1 : 2; /* resizing a small one costs what its pages save */
    for (size_t index = 0; index < cache->count; index++) {
        size_t length = cache->mappings[index].length;
        double ratio = (double)MAXIMUM(length, wanted) / (double)MINIMUM(length, wanted);
        if (ratio > best_ratio) continue;
        best = index;
        best_ratio = ratio;
    }
    Mapping mapping = best < cache->count ? remove_at(cache, best) : (Mapping){0};
    unlock(cache);
    return mapping;
}

void page_cache_trim(PageCache *cache, size_t limit) {
    while (cache->bytes > limit) {
        lock(cache);
        Mapping oldest = cache->bytes > limit ? remove_at(cache, 0) : (Mapping){0};
        unlock(cache);
        pages_unmap(oldest);
    }
}

static size_t find_shortest(const PageCache *cache) {
    size_t shortest = 0;
    for (size_t index = 1; index < cache->count; index++)
        if (cache->mappings[index].length < cache->mappings[shortest].length) shortest = index;
    return shortest;
}

void page_cache_put(PageCache *cache, Mapping mapping, size_t limit) {
    Mapping evicted = mapping;
    if (mapping.length <= limit) {
        lock(cache);
        evicted = cache->count == COUNT_OF(cache->mappings) ? remove_at(cache, find_shortest(cache)) : (Mapping){0};
        cache->mappings[cache->count++] = mapping;
        cache->bytes += mapping.length;
        unlock(cache);
    }
    pages_unmap(evicted);
    page_cache_trim(cache, limit);
}
