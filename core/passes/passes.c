#include "core/passes/passes.h"

const PassDefinition *const standard_passes[] = {
    &canonicalize_pass,
    &cse_pass,
    &simplify_remainders_pass,
    NULL,
};
