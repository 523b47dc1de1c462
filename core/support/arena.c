#include "core/support/arena.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct ArenaChunk {
    struct ArenaChunk *next, **link;
} ArenaChunk;

/* Chunks double, so that a small request touches little memory and a large one ends up on huge pages. */
#define FIRST_CHUNK (48 * KIBIBYTE)
#define LARGEST_CHUNK (8 * MEBIBYTE - 4 * KIBIBYTE)
enum { SMALLEST_CLASS_BITS = 5 };
#define LARGEST_CLASS ((size_t)1 << (SMALLEST_CLASS_BITS + ARENA_SIZE_CLASSES - 1))

static char *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = memory_allocate(arena->budget, 1, size < SIZE_MAX / 2 ? sizeof *chunk + size : size);
    if (!chunk) longjmp(*arena->escape, 1);
    *chunk = (ArenaChunk){arena->chunks, &arena->chunks};
    if (chunk->next) chunk->next->link = &chunk->next;
    arena->chunks = chunk;
    return (char *)(chunk + 1);
}

void *arena_allocate_slowly(Arena *arena, size_t size) {
    if (size > LARGEST_CLASS) return add_chunk(arena, size);
    size_t chunk_size = arena->chunk_size ? MINIMUM(2 * arena->chunk_size, LARGEST_CHUNK) : FIRST_CHUNK;
    arena->cursor = add_chunk(arena, chunk_size);
    arena->limit = arena->cursor + chunk_size;
    arena->chunk_size = chunk_size;
    return arena_allocate(arena, size);
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        memory_free(chunk);
    }
    *arena = (Arena){.budget = arena->budget, .escape = arena->escape};
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

Text arena_copy_text(Arena *arena, Text text) {
    char *copy = arena_allocate(arena, text.length + 1);
    if (text.length) memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return (Text){copy, text.length};
}

const char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) return "";
    char *text = arena_allocate(arena, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

static unsigned size_class(size_t size) {
    return 64 - SMALLEST_CLASS_BITS - (unsigned)__builtin_clzll((MAXIMUM(size, 1) - 1) | 31);
}

void *arena_borrow(Arena *arena, size_t size) {
    if (size > LARGEST_CLASS) return add_chunk(arena, size);
    unsigned class_index = size_class(size);
    void **block = arena->recycled[class_index];
    if (!block) return arena_allocate(arena, (size_t)1 << (SMALLEST_CLASS_BITS + class_index));
    arena->recycled[class_index] = *block;
    return block;
}

void arena_give_back(Arena *arena, void *block, size_t size) {
    if (!block) return;
    if (size <= LARGEST_CLASS) {
        *(void **)block = arena->recycled[size_class(size)];
        arena->recycled[size_class(size)] = block;
        return;
    }
    ArenaChunk *chunk = (ArenaChunk *)block - 1;
    *chunk->link = chunk->next;
    if (chunk->next) chunk->next->link = chunk->link;
    memory_free(chunk);
}
