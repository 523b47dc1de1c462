#include "core/support/arena.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct ArenaChunk {
    struct ArenaChunk *next, **link;
} ArenaChunk;

/* Chunks double, so that a small request touches little memory and a large one ends up on huge pages. */
#define FIRST_CHUNK (48 * KIBIBYTE)
#define LARGEST_CHUNK (8 * MEBIBYTE - 4 * KIBIBYTE)

void *arena_allocate_large(Arena *arena, size_t size) {
    ArenaChunk *chunk = memory_allocate(arena->budget, 1, size < SIZE_MAX / 2 ? sizeof *chunk + size : size);
    if (!chunk) longjmp(*arena->escape, 1);
    *chunk = (ArenaChunk){arena->chunks, &arena->chunks};
    if (chunk->next) chunk->next->link = &chunk->next;
    arena->chunks = chunk;
    return chunk + 1;
}

void *arena_allocate_slowly(Arena *arena, size_t size) {
    if (size > ARENA_LARGEST_CLASS) return arena_allocate_large(arena, size);
    size_t chunk_size = arena->chunk_size ? MINIMUM(2 * arena->chunk_size, LARGEST_CHUNK) : FIRST_CHUNK;
    arena->cursor = arena_allocate_large(arena, chunk_size);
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

void arena_free_large(void *block) {
    ArenaChunk *chunk = (ArenaChunk *)block - 1;
    *chunk->link = chunk->next;
    if (chunk->next) chunk->next->link = chunk->link;
    memory_free(chunk);
}
