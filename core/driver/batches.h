/* A large module of functions, a batch of them at a time: each batch is parsed, verified, optimized and printed while
 * it is in cache, on any thread, and its memory then serves the next. The output is that of taking the module whole.
 *
 * This is only ever an attempt. It reports nothing: whatever would need a diagnostic, or would let one function bear on
 * another, ends it, and the caller starts again with the whole module. */
#pragma once

#include "core/driver/optimize.h"

/* Whether the text is long enough, and has a place to cut, to be worth an attempt. */
bool batches_suit_source(const OptimizeOptions *options, Text source);
/* In a tentative context. Appends the module to the result's output, or else escapes. */
void optimize_in_batches(Context *context, const PipelineStep *steps, const OptimizeOptions *options,
                         OptimizeResult *result);
