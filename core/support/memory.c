#include "core/support/memory.h"

#include <stdlib.h>

typedef struct BlockHeader {
    Budget *budget;
    size_t size;
} BlockHeader;

static void *hand_out(Budget *budget, BlockHeader *header, size_t size, size_t charged) {
    if (!header) {
        budget_refund(budget, charged);
        budget->memory_failure = STATUS_OUT_OF_MEMORY;
        return NULL;
    }
    *header = (BlockHeader){budget, size};
    return header + 1;
}

void *memory_allocate(Budget *budget, size_t count, size_t size) {
    size_t bytes = saturating_multiply(count, size);
    if (!budget_charge(budget, bytes)) return NULL;
    return hand_out(budget, malloc(sizeof(BlockHeader) + bytes), bytes, bytes);
}

void *memory_allocate_zeroed(Budget *budget, size_t count, size_t size) {
    size_t bytes = saturating_multiply(count, size);
    if (!budget_charge(budget, bytes)) return NULL;
    return hand_out(budget, calloc(1, sizeof(BlockHeader) + bytes), bytes, bytes);
}

void *memory_resize(Budget *budget, void *block, size_t count, size_t size) {
    if (!block) return memory_allocate(budget, count, size);
    BlockHeader *header = (BlockHeader *)block - 1;
    size_t before = header->size, after = saturating_multiply(count, size);
    size_t growth = after > before ? after - before : 0;
    budget = header->budget;
    if (growth && !budget_charge(budget, growth)) return NULL;
    void *resized = hand_out(budget, realloc(header, sizeof *header + after), after, growth);
    if (resized && after < before) budget_refund(budget, before - after);
    return resized;
}

void memory_free(void *block) {
    if (!block) return;
    BlockHeader *header = (BlockHeader *)block - 1;
    budget_refund(header->budget, header->size);
    free(header);
}
