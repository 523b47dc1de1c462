#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/support/memory.h"
#include "tests/support/dense_oracle.h"

#include <cmocka.h>

typedef struct Block {
    uint8_t *data, fill;
    size_t size;
} Block;

/* A byte of each page, and the last. */
static void assert_filled(const uint8_t *data, size_t size, uint8_t fill) {
    for (size_t at = 0; at < size; at += 4093) assert_int_equal(data[at], fill);
    if (size) assert_int_equal(data[size - 1], fill);
}

static void blocks_keep_their_content_and_the_pool_its_limit(UNUSED void **state) {
    MemoryPool pool = {.limit = 16 * MEBIBYTE};
    Budget budget = {.pool = &pool};
    Block blocks[6] = {0};
    uint64_t random = 1;
    size_t refusals = 0;
    for (int round = 0; round < 1500; round++) {
        Block *block = &blocks[random_below(&random, COUNT_OF(blocks))];
        size_t size = random_below(&random, 12 * MEBIBYTE) >> random_below(&random, 10), used = 0;
        if (random_below(&random, 2)) {
            memory_free(block->data);
            *block = (Block){0};
        }
        bool is_zeroed = !block->data && random_below(&random, 2);
        uint8_t *data =
            is_zeroed ? memory_allocate_zeroed(&budget, size, 1) : memory_resize(&budget, block->data, size, 1);
        if (data) {
            assert_int_equal((uintptr_t)data % 16, 0);
            assert_filled(data, is_zeroed ? size : MINIMUM(size, block->size), block->fill);
            *block = (Block){data, (uint8_t)(round % 255 + 1), size};
            memset(data, block->fill, size);
        } else {
            assert_int_equal(budget.memory_failure, STATUS_TOO_LARGE);
            assert_true(pool.used - block->size + size > pool.limit); /* spare pages never cause a refusal */
            refusals++;
        }
        for (size_t index = 0; index < COUNT_OF(blocks); index++) used += blocks[index].size;
        assert_filled(block->data, block->size, block->fill);
        assert_int_equal(pool.used, used);
        assert_true(pool.used + pool.spare.bytes <= pool.limit);
    }
    assert_true(refusals > 0);
    for (size_t index = 0; index < COUNT_OF(blocks); index++) memory_free(blocks[index].data);
    memory_pool_trim(&pool);
    assert_int_equal(pool.used + pool.spare.bytes, 0);
}

static void a_freed_mapping_serves_only_a_block_of_like_size(UNUSED void **state) {
    MemoryPool pool = {.limit = GIBIBYTE};
    Budget budget = {.pool = &pool};
    void *first = memory_allocate(&budget, 30, MEBIBYTE);
    memory_free(first);
    void *much_smaller = memory_allocate(&budget, 3, MEBIBYTE), *alike = memory_allocate(&budget, 25, MEBIBYTE);
    assert_ptr_equal(alike, first);
    assert_int_equal(pool.spare.bytes, 0);
    memory_free(much_smaller);
    memory_free(alike);
    memory_pool_trim(&pool);
}

/* The system lists the advice among a mapping's flags. */
static bool asks_for_huge_pages(const void *address) {
    FILE *mappings = fopen("/proc/self/smaps", "r");
    bool is_inside = false, asks = false;
    for (char line[PATH_MAX], *end; fgets(line, sizeof line, mappings);) {
        uintptr_t start = strtoull(line, &end, 16);
        if (*end == '-') is_inside = start <= (uintptr_t)address && (uintptr_t)address < strtoull(end + 1, NULL, 16);
        asks |= is_inside && strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " hg");
    }
    fclose(mappings);
    return asks;
}

static void a_mapping_that_grows_asks_for_huge_pages_as_a_new_one_does(UNUSED void **state) {
    Mapping fresh = pages_map(8 * MEBIBYTE), grown = pages_map(100 * KIBIBYTE);
    assert_false(asks_for_huge_pages(grown.address));
    grown = pages_resize(grown, 8 * MEBIBYTE);
    assert_int_equal(asks_for_huge_pages(grown.address), asks_for_huge_pages(fresh.address));
    pages_unmap(fresh);
    pages_unmap(grown);
}

static void impossible_sizes_are_refused(UNUSED void **state) {
    MemoryPool pool = {.limit = GIBIBYTE};
    Budget pooled = {.pool = &pool}, unlimited = {0};
    assert_null(memory_allocate(&pooled, SIZE_MAX / 2, 3));
    assert_int_equal(pooled.memory_failure, STATUS_TOO_LARGE);
    assert_null(memory_allocate(&unlimited, (size_t)1 << 57, 8));
    assert_int_equal(unlimited.memory_failure, STATUS_OUT_OF_MEMORY);
    assert_int_equal(unlimited.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_keep_their_content_and_the_pool_its_limit),
                                       cmocka_unit_test(a_freed_mapping_serves_only_a_block_of_like_size),
                                       cmocka_unit_test(a_mapping_that_grows_asks_for_huge_pages_as_a_new_one_does),
                                       cmocka_unit_test(impossible_sizes_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
