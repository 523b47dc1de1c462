#include "clients/sinter-opt/prefault.h"

#include <unistd.h>

/* A mapping is as long as an arena's largest chunk, and IR takes about five times its text. */
#define MAPPING_LENGTH (8 * MEBIBYTE)
#define LEAST_POOLED_INPUT (256 * KIBIBYTE)
#define LEAST_INPUT MEBIBYTE
enum { BYTES_PER_INPUT_BYTE = 5, MAPPINGS_AHEAD = 3, POLL_MICROSECONDS = 500 };

static void *prefault(void *argument) {
    Prefaulter *prefaulter = argument;
    while (!prefaulter->should_stop && prefaulter->bytes_left >= MAPPING_LENGTH) {
        if (prefaulter->pool.spare.bytes >= MAPPINGS_AHEAD * MAPPING_LENGTH) {
            usleep(POLL_MICROSECONDS);
            continue;
        }
        Mapping mapping = pages_map(MAPPING_LENGTH);
        if (!mapping.address) break;
        for (size_t offset = 0; offset < mapping.length; offset += 4 * KIBIBYTE) mapping.address[offset] = 0;
        page_cache_put(&prefaulter->pool.spare, mapping, SIZE_MAX);
        prefaulter->bytes_left -= MAPPING_LENGTH;
    }
    return NULL;
}

void prefaulter_start(Prefaulter *prefaulter, Budget *budget, size_t input_length, bool is_batched) {
    if (input_length < LEAST_POOLED_INPUT) return;
    prefaulter->pool.limit = SIZE_MAX / 2;
    prefaulter->pool.used = budget->used;
    budget->pool = &prefaulter->pool;
    if (is_batched || input_length < LEAST_INPUT || budget_threads(budget) < 2) return;
    prefaulter->bytes_left = BYTES_PER_INPUT_BYTE * input_length + MAPPING_LENGTH / 2;
    prefaulter->is_running = pthread_create(&prefaulter->thread, NULL, prefault, prefaulter) == 0;
}

void prefaulter_stop(Prefaulter *prefaulter, Budget *budget) {
    prefaulter->should_stop = true;
    if (prefaulter->is_running) pthread_join(prefaulter->thread, NULL);
    memory_pool_trim(&prefaulter->pool);
    budget->pool = NULL;
}
