/* A growing run of bytes. A refused allocation sets `failed` and drops later writes, so writers check once. */
#pragma once

#include <stdarg.h>

#include "core/support/budget.h"
#include "core/support/text.h"

/* Start with {.budget = budget}. */
typedef struct Buffer {
    Budget *budget;
    char *data;
    size_t length, capacity;
    bool failed;
} Buffer;

bool buffer_grow(Buffer *buffer, size_t extra);
void buffer_free(Buffer *buffer);
/* Back to an earlier length, at which it had not failed. Gives up the room of what is dropped. */
void buffer_rewind(Buffer *buffer, size_t length);

/* Room for `extra` more bytes at data + length; the caller writes them and adds to `length`. */
static inline bool buffer_reserve(Buffer *buffer, size_t extra) {
    return LIKELY(extra < buffer->capacity - buffer->length) || buffer_grow(buffer, extra);
}
static inline void buffer_append(Buffer *buffer, const void *data, size_t length) {
    if (length == 0 || !buffer_reserve(buffer, length)) return;
    memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
}
static inline void buffer_append_character(Buffer *buffer, char character) { buffer_append(buffer, &character, 1); }
static inline void buffer_append_text(Buffer *buffer, Text text) { buffer_append(buffer, text.data, text.length); }
static inline void buffer_append_string(Buffer *buffer, const char *string) {
    buffer_append(buffer, string, strlen(string));
}
static inline Text buffer_text(const Buffer *buffer) {
    return (Text){buffer->data ? buffer->data : "", buffer->length};
}

void buffer_append_unsigned(Buffer *buffer, uint64_t value);
void buffer_append_signed(Buffer *buffer, int64_t value);
void buffer_append_repeated(Buffer *buffer, char character, size_t count);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_format_list(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* The content with a NUL after it; valid until the next write. */
const char *buffer_string(Buffer *buffer);
