#include "core/driver/optimize.h"

#include <stdlib.h>

#include "clients/library/context.h"

static Status copy_out(Text text, char **output, size_t *output_length) {
    *output = calloc(text.length + 1, 1);
    if (!*output) return STATUS_OUT_OF_MEMORY;
    memcpy(*output, text.data, text.length);
    if (output_length) *output_length = text.length;
    return STATUS_OK;
}

SinterStatus sinter_optimize(SinterContext *context, const char *ir, size_t ir_length, const char *const *options,
                             char **output, size_t *output_length) {
    Task *task = call_begin(context);
    OptimizeOptions settings = {0};
    *output = NULL;
    Status status = read_options(task, optimize_parameters, options, &settings);
    if (status != STATUS_OK) return call_end(context, status);
    OptimizeResult result;
    status = optimize(task, (Source){TEXT("<input>"), {ir_length ? ir : "", ir_length}}, &settings, NULL, &result);
    buffer_append_text(&context->messages, buffer_text(&result.log));
    if (status == STATUS_OK) status = copy_out(buffer_text(&result.output), output, output_length);
    optimize_result_free(&result);
    return call_end(context, status);
}
