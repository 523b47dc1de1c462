/* Rules for (x % inner) % outer, on arith.remui or spirv.UMod with constant divisors. Each must hold in every lane, and
 * neither applies when a divisor is zero. Both shorten a chain of remainders, so they terminate. */
#pragma once

#include "core/dialects/common/elementwise.h"

/* -> x % outer, when outer divides inner. The converse is wrong: (7 % 4) % 32 is 3, and 7 % 32 is 7. */
PatternHook remainder_skip_inner;
/* -> x % inner, when inner <= outer. */
PatternHook remainder_skip_outer;
