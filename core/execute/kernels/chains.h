/* Every op that a chain can run becomes one: a fused op is a long chain, and any other a chain of one op. */
#pragma once

#include "core/execute/machine.h"

/* A multiply, apply, select, top-k, cast or reduction, or a fused line of them. */
void execute_chain(Machine *machine, Operation *op);
