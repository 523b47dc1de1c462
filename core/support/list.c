#include "core/support/list.h"

void *list_grow_filled(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    /* A list too long to count asks for a size that the arena refuses. */
    size_t grown = count < UINT32_MAX / 2 ? MAXIMUM(2 * (size_t)count, LIST_FIRST_CAPACITY) : SIZE_MAX;
    void *moved = arena_borrow(arena, saturating_multiply(grown, item_size));
    memcpy(moved, items, count * item_size);
    if (*capacity) arena_give_back(arena, items, *capacity * item_size);
    *capacity = (uint32_t)grown;
    return moved;
}
