/* Where written bytes go. */
#pragma once

#include "core/support/task.h"

/* `write` gets the bytes in order, in pieces of at most OUTPUT_PIECE, one call at a time but from any of the task's
 * threads. It may block. A failure ends the writing, and is returned to the writer's caller as it is. */
typedef struct Output {
    Status (*write)(void *context, const void *data, size_t length);
    void *context;
} Output;

#define OUTPUT_PIECE MEBIBYTE

/* Any length, cut into pieces. */
Status output_write(Output output, const void *data, size_t length);
/* Appends to the buffer. */
Output output_to_buffer(Buffer *buffer);
