/* Finds ops by their symbol names. */
#pragma once

#include "core/ir/operation.h"

/* Indexes each table on first use. Start with {.context}; stale once a symbol is added or erased. */
struct SymbolTables {
    Context *context;
    Map tables;
};

/* The string attribute that names `op`, or NULL. */
const Attribute *symbol_name(const Operation *op);
bool symbol_is_public(const Operation *op);
/* The symbol directly inside `table` that the string attribute `name` names, or NULL. */
Operation *symbol_find(SymbolTables *symbols, const Operation *table, const Attribute *name);
/* Resolves a symbol reference, nested or not, in the nearest table at or around `from`; NULL if it names nothing.
 * An unregistered op on the way counts as that table if it holds a symbol of that name. */
Operation *symbol_resolve(SymbolTables *symbols, const Operation *from, const Attribute *reference);
/* At or around `op`. NULL inside an unregistered op with one region, which may be a table of its own. */
const Operation *symbol_nearest_table(const Operation *op);
