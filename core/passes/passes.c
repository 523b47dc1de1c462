#include "core/passes/passes.h"

const PassDefinition *const standard_passes[] = {
    &canonicalize_pass,
    &cse_pass,
    &inline_pass,
    &symbol_dce_pass,
    &loop_invariant_code_motion_pass,
    &simplify_remainders_pass,
    NULL,
};
