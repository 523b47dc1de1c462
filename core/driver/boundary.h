/* Values on their way into a program and out of it. */
#pragma once

#include "core/driver/run.h"
#include "core/execute/machine.h"

/* An error has `name` as its file. */
Datum import_argument(Machine *machine, const RunArgument *argument, const Type *type, const char *name);
/* `value` starts as zeros, and is the caller's to free even after an escape. */
void export_result(Machine *machine, Datum datum, const Type *type, RunValue *value);
