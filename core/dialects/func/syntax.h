/* The custom form of func.func. */
#pragma once

#include "core/ir/forward.h"

void parse_function(Parser *parser, OperationState *state);
void print_function(Printer *printer, const Operation *op);
