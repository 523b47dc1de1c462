/* The spellings of earlier MLIR versions, and what each is today. */
#pragma once

#include "core/ir/definition.h"

bool find_old_spelling(Context *context, Text name, OldSpelling *found);
void upgrade_operation(Context *context, Operation *op);
