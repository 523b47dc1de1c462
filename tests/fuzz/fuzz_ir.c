/* Any text gives a diagnostic, or IR that survives the passes and reads back, the same in batches as whole. The first
 * byte picks the passes. */
#include <stdio.h>
#include <stdlib.h>

#include "core/driver/optimize.h"
#include "core/driver/run.h"

static const char *const pipelines[] = {
    "",
    "canonicalize,cse",
    "canonicalize{region-simplify=aggressive top-down=false}",
    "inline,symbol-dce",
    "loop-invariant-code-motion,simplify-remainders",
    DEFAULT_RUN_PASSES,
    DEFAULT_OPTIMIZE_PASSES,
    "graphblas-structuralize,graphblas-dwim",
};

/* Whether it succeeded. With `must_be_valid`, only a limit may stop it. */
static bool run(Text text, OptimizeOptions options, bool must_be_valid, Buffer *output) {
    MemoryPool pool = {.limit = 256 * MEBIBYTE};
    Task task = {.budget = {.pool = &pool, .deadline = clock_seconds() + 2}};
    OptimizeResult result;
    options.allow_unregistered = true;
    Status status = optimize(&task, (Source){TEXT("input"), text}, &options, NULL, &result);
    bool pass_broke_it = status == STATUS_INVALID &&
                         text_starts_with(text_from(task.diagnostics.last->message), "the IR was valid before");
    if (status == STATUS_INTERNAL || pass_broke_it || (must_be_valid && status == STATUS_INVALID)) {
        fprintf(stderr, "%s\n", diagnostics_first_error(&task.diagnostics)->message);
        abort();
    }
    if (output) buffer_append_text(output, buffer_text(&result.output));
    optimize_result_free(&result);
    if (task.budget.used || (status != STATUS_OK) != (task.diagnostics.error_count > 0)) abort();
    diagnostics_clear(&task.diagnostics);
    memory_pool_trim(&pool);
    return status == STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Text text = {(const char *)data + 1, size - 1};
    Budget unlimited = {0};
    Buffer printed = {.budget = &unlimited};
    OptimizeOptions options = {.passes = text_from(pipelines[data[0] % COUNT_OF(pipelines)]),
                               .print.generic = data[0] >> 7};
    if (run(text, options, false, &printed)) run(buffer_text(&printed), (OptimizeOptions){0}, true, NULL);
    Buffer batched = {.budget = &unlimited};
    options.batch_bytes = 1;
    if (run(text, options, false, &batched) && printed.length &&
        !text_equal(buffer_text(&batched), buffer_text(&printed)))
        abort();
    buffer_free(&batched);
    buffer_free(&printed);
    return 0;
}
