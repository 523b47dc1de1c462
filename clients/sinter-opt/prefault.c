#include "clients/sinter-opt/prefault.h"

#include <sched.h>
#include <unistd.h>

/* A mapping is as long as an arena's largest chunk, and IR takes about five times its text. */
#define MAPPING_LENGTH (8 * MEBIBYTE)
#define LEAST_POOLED_INPUT (256 * KIBIBYTE)
#define LEAST_INPUT MEBIBYTE
enum { BYTES_PER_INPUT_BYTE = 5, MAPPINGS_AHEAD = 3, POLL_MICROSECONDS = 500 };

static void *prefault(void *argument) {
    Prefaulter *prefaulter = argument;
    const MemoryPool *pool = &prefaulter->pool;
    while (!prefaulter->should_stop && pool->used + pool->spare.bytes < prefaulter->expected_bytes) {
        if (pool->spare.bytes >= MAPPINGS_AHEAD * MAPPING_LENGTH) {
            usleep(POLL_MICROSECONDS);
            continue;
        }
        Mapping mapping = pages_map(MAPPING_LENGTH);
        if (!mapping.address) break;
        for (size_t offset = 0; offset < mapping.length; offset += 4 * KIBIBYTE) mapping.address[offset] = 0;
        page_cache_put(&prefaulter->pool.spare, mapping, SIZE_MAX);
    }
    return NULL;
}

/* Left to the scheduler, so short-lived a thread often shares its maker's core to the end. */
static bool start_on_another_core(Prefaulter *prefaulter) {
    cpu_set_t cores;
    pthread_attr_t attributes;
    int own_core = sched_getcpu();
    if (own_core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 || pthread_attr_init(&attributes) != 0)
        return false;
    CPU_CLR(own_core, &cores);
    bool has_started = pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores) == 0 &&
                       pthread_create(&prefaulter->thread, &attributes, prefault, prefaulter) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

void prefaulter_start(Prefaulter *prefaulter, Budget *budget, size_t input_length, bool is_batched) {
    if (input_length < LEAST_POOLED_INPUT) return;
    prefaulter->pool.limit = SIZE_MAX / 2;
    prefaulter->pool.used = budget->used;
    budget->pool = &prefaulter->pool;
    if (is_batched || input_length < LEAST_INPUT || budget_threads(budget) < 2) return;
    prefaulter->expected_bytes = budget->used + BYTES_PER_INPUT_BYTE * input_length;
    prefaulter->is_running = start_on_another_core(prefaulter);
}

void prefaulter_stop(Prefaulter *prefaulter, Budget *budget) {
    prefaulter->should_stop = true;
    if (prefaulter->is_running) pthread_join(prefaulter->thread, NULL);
    memory_pool_trim(&prefaulter->pool);
    budget->pool = NULL;
}
