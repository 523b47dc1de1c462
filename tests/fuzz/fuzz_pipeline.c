/* Any pipeline runs on a small module, or is refused with a message. */
#include <stdlib.h>

#include "core/driver/optimize.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Source source = {TEXT("input"), TEXT("func.func private @f(%a: i32) -> i32 { return %a : i32 }\n"
                                         "module { func.func @g() { call @g() : () -> () return } }")};
    Task task = {.budget.deadline = clock_seconds() + 2};
    OptimizeOptions options = {.passes = {(const char *)data, size}};
    OptimizeResult result;
    Status status = optimize(&task, source, &options, NULL, &result);
    optimize_result_free(&result);
    if (status == STATUS_INTERNAL || task.budget.used || (status != STATUS_OK) != (task.diagnostics.error_count > 0))
        abort();
    diagnostics_clear(&task.diagnostics);
    return 0;
}
