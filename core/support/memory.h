/* The one allocator. Every block is charged to a budget, which must outlive it. NULL means refused. */
#pragma once

#include "core/support/budget.h"

/* `count` elements of `size` bytes, aligned to 16. A count of zero still gives a block. */
void *memory_allocate(Budget *budget, size_t count, size_t size);
void *memory_allocate_zeroed(Budget *budget, size_t count, size_t size);
/* As realloc: `block` may be NULL, and is left as it was on failure. */
void *memory_resize(Budget *budget, void *block, size_t count, size_t size);
void memory_free(void *block);
/* Charges the block, which may be NULL, to another budget from now on. False if that refuses, and nothing changes. */
bool memory_transfer(void *block, Budget *budget);
