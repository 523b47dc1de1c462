#include "core/driver/optimize.h"

#include <stdlib.h>

#include "clients/library/context.h"
#include "core/driver/validate.h"

typedef struct Settings {
    OptimizeOptions options;
    Text file_name;
} Settings;

static Status set_option(Task *task, void *target, Text name, Text value) {
    Settings *settings = target;
    if (text_is(name, "filename")) return settings->file_name = value, STATUS_OK;
    Suggestion suggestion = {name};
    for (const OptimizeOption *option = optimize_options; option->parameter; option++) {
        if (text_is(name, option->parameter)) return optimize_set_option(task, &settings->options, option, value);
        suggestion_offer(&suggestion, option->parameter);
    }
    return fail_unknown_option(task, &suggestion);
}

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
    Settings settings = {.file_name = TEXT("<input>")};
    *output = NULL;
    Status status = read_options(task, options, set_option, &settings);
    if (status != STATUS_OK) return call_end(context, status);
    OptimizeHooks hooks = {.run_pipeline = settings.options.validate ? validate_pipeline : NULL};
    OptimizeResult result;
    status = optimize(task, (Source){settings.file_name, {ir_length ? ir : "", ir_length}}, &settings.options, &hooks,
                      &result);
    buffer_append_text(&context->messages, buffer_text(&result.log));
    if (status == STATUS_OK) status = copy_out(buffer_text(&result.output), output, output_length);
    optimize_result_free(&result);
    return call_end(context, status);
}
