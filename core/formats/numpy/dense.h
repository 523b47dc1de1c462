/* A dense tensor as one .npy file. */
#pragma once

#include "core/formats/common/options.h"
#include "core/formats/common/output.h"

/* Heeds every option but those that drop entries, which are in *rules. The caller frees the result, even on failure. */
Status npy_read(Input *input, ValueRules *rules, DenseArray *result);
Status write_npy(Task *task, const DenseArray *array, Output output);
