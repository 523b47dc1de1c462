/* Memory that is released in bulk. An allocation never returns NULL: a refusal jumps to `escape`, which leaks
 * nothing as long as all the memory in between came from the arena. */
#pragma once

#include <setjmp.h>

#include "core/support/memory.h"
#include "core/support/text.h"

/* Blocks of 32 bytes to 1 MiB are recycled by size; a larger one is an allocation of its own. */
enum { ARENA_SMALLEST_CLASS_BITS = 5, ARENA_SIZE_CLASSES = 16 };
#define ARENA_LARGEST_CLASS ((size_t)1 << (ARENA_SMALLEST_CLASS_BITS + ARENA_SIZE_CLASSES - 1))

/* Start with {.budget, .escape}. */
typedef struct Arena {
    char *cursor, *limit;
    Budget *budget;
    jmp_buf *escape;
    struct ArenaChunk *chunks;
    size_t chunk_size;
    void *recycled[ARENA_SIZE_CLASSES];
} Arena;

void arena_free(Arena *arena);
/* Skips the small chunks, if it will need this much. */
void arena_expect(Arena *arena, size_t size);
void *arena_allocate_slowly(Arena *arena, size_t size);

/* Aligned to 8, and not cleared. */
static inline void *arena_allocate(Arena *arena, size_t size) {
    if (UNLIKELY(size >= (size_t)(arena->limit - arena->cursor))) return arena_allocate_slowly(arena, size);
    void *block = arena->cursor;
    arena->cursor += (size + 7) & ~(size_t)7;
    return block;
}
static inline void *arena_allocate_zeroed(Arena *arena, size_t count, size_t size) {
    size_t bytes = saturating_multiply(count, size);
    return memset(arena_allocate(arena, bytes), 0, bytes);
}
#define ARENA_NEW(arena, Element) ((Element *)arena_allocate_zeroed(arena, 1, sizeof(Element)))
#define ARENA_ARRAY(arena, Element, count) ((Element *)arena_allocate_zeroed(arena, count, sizeof(Element)))

void *arena_copy(Arena *arena, const void *data, size_t size);
/* The copy ends in a NUL. */
Text arena_copy_text(Arena *arena, Text text);
const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

void *arena_allocate_large(Arena *arena, size_t size);
void arena_free_large(void *block);

static inline unsigned arena_size_class(size_t size) {
    return 64 - ARENA_SMALLEST_CLASS_BITS - (unsigned)__builtin_clzll((MAXIMUM(size, 1) - 1) | 31);
}

/* For scratch space and things that grow: what is given back, with the size asked for, is used again. */
static inline void *arena_borrow(Arena *arena, size_t size) {
    if (UNLIKELY(size > ARENA_LARGEST_CLASS)) return arena_allocate_large(arena, size);
    unsigned size_class = arena_size_class(size);
    void **block = arena->recycled[size_class];
    if (!block) return arena_allocate(arena, (size_t)1 << (ARENA_SMALLEST_CLASS_BITS + size_class));
    arena->recycled[size_class] = *block;
    return block;
}

static inline void arena_give_back(Arena *arena, void *block, size_t size) {
    if (!block) return;
    if (UNLIKELY(size > ARENA_LARGEST_CLASS)) {
        arena_free_large(block);
        return;
    }
    *(void **)block = arena->recycled[arena_size_class(size)];
    arena->recycled[arena_size_class(size)] = block;
}
