/* Tells whoever watches how far a function has come, by a rough weight for each graphblas op. */
#pragma once

#include "core/execute/machine.h"

double operation_weight(const Operation *op);
double block_weight(const Block *block);

/* Before the op runs. */
void begin_operation_stage(Machine *machine, const Operation *op);
/* For a graphblas.by_rows, which runs in parts: the next one ends at this share of it. */
void begin_partial_stage(Machine *machine, double share);
