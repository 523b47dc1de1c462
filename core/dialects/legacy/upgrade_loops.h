/* scf.parallel as earlier versions wrote it. */
#pragma once

#include "core/ir/forward.h"

/* `loop.parallel`, whose result types came last. */
void parse_old_parallel(Parser *parser, OperationState *state);
/* Gathers the loop's separate reductions into its terminator, and gives it initial values if it has none. */
void upgrade_parallel(Context *context, Operation *loop);
