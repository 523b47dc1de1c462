#include "core/support/buffer.h"

#include <stdio.h>

#include "core/support/memory.h"

/* The capacity always exceeds the length, which leaves room for buffer_string's NUL. */
bool buffer_grow(Buffer *buffer, size_t extra) {
    if (buffer->failed) return false;
    size_t needed = extra < SIZE_MAX / 2 ? buffer->length + extra + 1 : SIZE_MAX;
    size_t capacity = MAXIMUM(needed, buffer->capacity + buffer->capacity / 2 + 240);
    char *data = memory_resize(buffer->budget, buffer->data, capacity, 1);
    if (!data) {
        buffer->failed = true;
        buffer->capacity = buffer->length; /* sends every later write here */
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_free(Buffer *buffer) {
    memory_free(buffer->data);
    *buffer = (Buffer){.budget = buffer->budget};
}

void buffer_rewind(Buffer *buffer, size_t length) {
    if (length == buffer->length && !buffer->failed) return;
    if (length == 0) {
        buffer_free(buffer);
        return;
    }
    char *data = memory_resize(buffer->budget, buffer->data, length + 1, 1);
    *buffer = (Buffer){buffer->budget, data ? data : buffer->data, length, length + 1};
}

void buffer_append_unsigned(Buffer *buffer, uint64_t value) {
    size_t count = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) count++;
    if (!buffer_reserve(buffer, count)) return;
    buffer->length += count;
    for (char *digit = buffer->data + buffer->length; count > 0; count--, value /= 10)
        *--digit = (char)('0' + value % 10);
}

void buffer_append_signed(Buffer *buffer, int64_t value) {
    if (value < 0) buffer_append_character(buffer, '-');
    buffer_append_unsigned(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_append_repeated(Buffer *buffer, char character, size_t count) {
    if (count == 0 || !buffer_reserve(buffer, count)) return;
    memset(buffer->data + buffer->length, character, count);
    buffer->length += count;
}

void buffer_format_list(Buffer *buffer, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length <= 0 || !buffer_reserve(buffer, (size_t)length)) return;
    buffer->length += (size_t)vsnprintf(buffer->data + buffer->length, (size_t)length + 1, format, arguments);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_string(Buffer *buffer) {
    if (!buffer->data) return "";
    buffer->data[buffer->length] = '\0';
    return buffer->data;
}
