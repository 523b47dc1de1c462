/* Checks passes by running each function before and after them. */
#pragma once

#include "core/driver/optimize.h"

/* OptimizeHooks.run_pipeline for `validate`; it ignores `user`. A result that differs is an error, with the input and
 * the pass to blame. A remark names each function that could not be run, and why. */
void validate_pipeline(Context *context, const PipelineStep *steps, Operation *module, const PipelineObserver *observer,
                       void *user);
