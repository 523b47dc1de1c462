#include "core/support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct BlockHeader {
    Budget *budget;
    size_t size : 63, is_mapped : 1;
} BlockHeader;

/* A large block has a mapping of its own, which starts with this. */
typedef struct MappedHeader {
    Mapping mapping;
    char padding[32]; /* puts the block on a cache line */
    BlockHeader block;
} MappedHeader;

#define MAX_SPARE_BYTES GIBIBYTE

/* With a pool to keep its pages, even a modest block is better mapped: malloc would hand them back, or keep them for
 * one thread. AddressSanitizer watches only what malloc gives. */
#ifdef __SANITIZE_ADDRESS__
#define LEAST_POOLED_BYTES HUGE_PAGE_SIZE
#else
#define LEAST_POOLED_BYTES (64 * KIBIBYTE)
#endif

static bool wants_mapping(const Budget *budget, size_t size) {
    return size >= (budget->pool ? LEAST_POOLED_BYTES : HUGE_PAGE_SIZE);
}
static Mapping mapping_of(BlockHeader *header) { return ((MappedHeader *)(header + 1) - 1)->mapping; }

static BlockHeader *header_in(Mapping mapping) {
    MappedHeader *header = (MappedHeader *)mapping.address;
    if (!header) return NULL;
    header->mapping = mapping;
    return &header->block;
}

/* The refund comes last, or other work could take the memory while this block still occupies it. */
static void release(BlockHeader *header, size_t refund) {
    Budget *budget = header->budget;
    MemoryPool *pool = budget->pool;
    if (!header->is_mapped) {
        free(header);
    } else if (pool) {
        size_t used = pool->used - refund, room = pool->limit - MINIMUM(used, pool->limit);
        page_cache_put(&pool->spare, mapping_of(header), MINIMUM(room, MAX_SPARE_BYTES));
    } else {
        pages_unmap(mapping_of(header));
    }
    budget_refund(budget, refund);
}

/* Taken before the block is charged, since a charge near the limit would evict it. */
static Mapping take_spare(Budget *budget, size_t size) {
    bool may_fit = budget->pool && wants_mapping(budget, size) && size <= 2 * MAX_SPARE_BYTES;
    return may_fit ? page_cache_take(&budget->pool->spare, sizeof(MappedHeader) + size) : (Mapping){0};
}

static BlockHeader *obtain(const Budget *budget, Mapping spare, size_t size, bool zeroed) {
    if (!wants_mapping(budget, size))
        return zeroed ? calloc(1, sizeof(BlockHeader) + size) : malloc(sizeof(BlockHeader) + size);
    if (!spare.address) return header_in(pages_map(sizeof(MappedHeader) + size));
    Mapping mapping = pages_resize(spare, sizeof(MappedHeader) + size);
    if (!mapping.address)
        pages_unmap(spare);
    else if (zeroed)
        memset(mapping.address, 0, MINIMUM(spare.length, mapping.length));
    return header_in(mapping);
}

static bool charge(Budget *budget, size_t size, Mapping spare) {
    if (budget_charge(budget, size)) return true;
    pages_unmap(spare);
    return false;
}

static void *hand_out(Budget *budget, BlockHeader *header, size_t size, size_t charged) {
    if (!header) {
        budget_refund(budget, charged);
        budget->memory_failure = STATUS_OUT_OF_MEMORY;
        return NULL;
    }
    *header = (BlockHeader){budget, size, wants_mapping(budget, size)};
    return header + 1;
}

static void *allocate(Budget *budget, size_t size, bool zeroed) {
    Mapping spare = take_spare(budget, size);
    return charge(budget, size, spare) ? hand_out(budget, obtain(budget, spare, size, zeroed), size, size) : NULL;
}

void *memory_allocate(Budget *budget, size_t count, size_t size) {
    return allocate(budget, saturating_multiply(count, size), false);
}

void *memory_allocate_zeroed(Budget *budget, size_t count, size_t size) {
    return allocate(budget, saturating_multiply(count, size), true);
}

static BlockHeader *move_block(BlockHeader *header, Mapping spare, size_t size) {
    bool will_be_mapped = wants_mapping(header->budget, size);
    if (!header->is_mapped && !will_be_mapped) return realloc(header, sizeof *header + size);
    if (header->is_mapped && will_be_mapped && !spare.address)
        return header_in(pages_resize(mapping_of(header), sizeof(MappedHeader) + size));
    BlockHeader *moved = obtain(header->budget, spare, size, false);
    if (!moved) return NULL;
    memcpy(moved + 1, header + 1, MINIMUM((size_t)header->size, size));
    release(header, 0);
    return moved;
}

void *memory_resize(Budget *budget, void *block, size_t count, size_t size) {
    if (!block) return memory_allocate(budget, count, size);
    BlockHeader *header = (BlockHeader *)block - 1;
    size_t before = header->size, after = saturating_multiply(count, size);
    size_t growth = after > before ? after - before : 0;
    budget = header->budget;
    /* Moving to spare pages means a copy, which pays if it is short or most of the block is new. */
    bool moves = !header->is_mapped || before < growth / 4 || (growth && before < HUGE_PAGE_SIZE);
    Mapping spare = moves ? take_spare(budget, after) : (Mapping){0};
    if (growth && !charge(budget, growth, spare)) return NULL;
    void *resized = hand_out(budget, move_block(header, spare, after), after, growth);
    if (resized && after < before) budget_refund(budget, before - after);
    return resized;
}

void memory_free(void *block) {
    if (!block) return;
    BlockHeader *header = (BlockHeader *)block - 1;
    release(header, header->size);
}

bool memory_transfer(void *block, Budget *budget) {
    if (!block) return true;
    BlockHeader *header = (BlockHeader *)block - 1;
    if (!budget_take_over(budget, header->budget, header->size)) return false;
    header->budget = budget;
    return true;
}
