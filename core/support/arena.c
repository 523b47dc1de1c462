#include "core/support/arena.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct ArenaChunk {
    struct ArenaChunk *next, **link;
} ArenaChunk;

/* Chunks double, so that a small request touches little memory. Large ones fill huge pages, with their headers. */
#define FIRST_CHUNK (48 * KIBIBYTE)
#define LAST_SMALL_CHUNK (16 * FIRST_CHUNK)
#define FIRST_LARGE_CHUNK (HUGE_PAGE_SIZE - 4 * KIBIBYTE)
#define LARGEST_CHUNK (4 * HUGE_PAGE_SIZE - 4 * KIBIBYTE)

static size_t next_chunk_size(size_t last) {
    if (last < LAST_SMALL_CHUNK) return last ? 2 * last : FIRST_CHUNK;
    return last < FIRST_LARGE_CHUNK ? FIRST_LARGE_CHUNK : LARGEST_CHUNK;
}

void arena_expect(Arena *arena, size_t size) {
    if (size >= FIRST_LARGE_CHUNK) arena->chunk_size = MAXIMUM(arena->chunk_size, LAST_SMALL_CHUNK);
}

void *arena_allocate_large(Arena *arena, size_t size) {
    ArenaChunk *chunk = memory_allocate(arena->budget, 1, size < SIZE_MAX / 2 ? sizeof *chunk + size : size);
    if (!chunk) longjmp(*arena->escape, 1);
    *chunk = (ArenaChunk){arena->chunks, &arena->chunks};
    if (chunk->next) chunk->next->link = &chunk->next;
    arena->chunks = chunk;
    return chunk + 1;
}

void *arena_allocate_slowly(Arena *arena, size_t size) {
    size_t chunk_size = next_chunk_size(arena->chunk_size);
    if (size > chunk_size / 8) return arena_allocate_large(arena, size); /* or much of the last chunk could be lost */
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
