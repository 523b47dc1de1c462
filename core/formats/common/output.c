#include "core/formats/common/output.h"

Status output_write(Output output, const void *data, size_t length) {
    for (size_t done = 0; done < length; done += OUTPUT_PIECE)
        TRY(output.write(output.context, (const char *)data + done, MINIMUM(length - done, OUTPUT_PIECE)));
    return STATUS_OK;
}

static Status append(void *context, const void *data, size_t length) {
    Buffer *buffer = context;
    buffer_append(buffer, data, length);
    if (!buffer->failed) return STATUS_OK;
    Status status = buffer->budget->memory_failure;
    return status == STATUS_OK ? STATUS_OUT_OF_MEMORY : status;
}

Output output_to_buffer(Buffer *buffer) { return (Output){append, buffer}; }
