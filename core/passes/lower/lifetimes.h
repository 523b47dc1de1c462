/* When each tensor is let go. Every value owns one reference from its definition to its last use. An op that hands a
 * value on, to a block, a function or a result, hands on a reference too; any other op only borrows. */
#pragma once

#include "core/passes/lower/tensors.h"

/* Whether the op takes a reference for each of its tensor operands. */
bool operation_takes_references(const Operation *op);

/* From an op to the ValueList of the values that nothing needs after it; from a block, to those that nothing needs once
 * it is entered. It covers the values that the region's own blocks define. Edges are split where a block is needed. */
Map find_last_uses(Emitter *out, Region *region);

/* For each argument of a function that is not lowered yet, whether the function could change it. */
bool *find_changed_arguments(Context *context, SymbolTables *symbols, const Operation *function);
/* Whether some use of a view, or of a cast of it, may write. */
bool view_may_be_written(Context *context, const Value *view);
