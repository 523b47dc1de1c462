/* Calls a public function with tensors even if graphblas-lower has made them extents and arrays. Any other function is
 * taken as it is. */
#pragma once

#include "core/execute/machine.h"

/* The function's type before it was lowered, but for static extents and the widths of encodings. */
const Type *type_with_tensors(Machine *machine, const Operation *function);
/* As machine_call, for that type. */
void call_with_tensors(Machine *machine, Operation *function, const Datum *arguments, Datum *results);
