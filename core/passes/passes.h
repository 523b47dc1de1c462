/* The passes of this build. */
#pragma once

#include "core/passes/pass.h"

extern const PassDefinition canonicalize_pass;
extern const PassDefinition cse_pass;
extern const PassDefinition simplify_remainders_pass;
