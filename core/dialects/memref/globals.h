/* The hooks of memref.global and memref.get_global. Private to the dialect. */
#pragma once

#include "core/dialects/memref/memref.h"

void parse_global(Parser *parser, OperationState *state);
void print_global(Printer *printer, const Operation *op);
void verify_global(Context *context, const Operation *op);
void verify_global_use(Context *context, const Operation *op, SymbolTables *symbols);
