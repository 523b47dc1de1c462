/* Integers wrap. Someone who sent two files and named no type does not expect that, so they are told when it can. */
#pragma once

#include "core/execute/run.h"

/* Adds a remark unless the operands' magnitudes show that no entry of the product wraps. Steps are not looked at. */
Status remark_on_overflow(Task *task, const MultiplyRequest *request);
