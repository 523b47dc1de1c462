/* Holds one op to its row. Private to the verifier. */
#pragma once

#include "core/ir/operation.h"

/* Counts, constraints and traits of a registered op: all that needs no look inside its regions. */
void verify_signature(Context *context, const Operation *op);
