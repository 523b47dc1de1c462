/* The passes of this build. */
#pragma once

#include "core/passes/pass.h"

extern const PassDefinition canonicalize_pass;
extern const PassDefinition cse_pass;
extern const PassDefinition shape_check_pass;
extern const PassDefinition inline_pass;
extern const PassDefinition symbol_dce_pass;
extern const PassDefinition loop_invariant_code_motion_pass;
extern const PassDefinition simplify_remainders_pass;
