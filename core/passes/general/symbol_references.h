/* Finds the symbols that an op's attributes refer to, however deep. */
#pragma once

#include "core/ir/analysis/symbols.h"
#include "core/ir/attributes.h"

/* Start with {.symbols = {context}}. */
typedef struct SymbolReferences {
    SymbolTables symbols;
    Map within; /* from an attribute to the references inside it */
    OperationList found;
} SymbolReferences;

/* The symbols that `op` itself names, and the tables on the way to them, looked up in `table`. Valid until the next
 * call. */
OperationList referenced_symbols(SymbolReferences *references, const Operation *op, const Operation *table);

/* Whether it is a symbol with a name; a module need not have one. */
static inline bool is_named_symbol(const Operation *op) { return has_trait(op, TRAIT_SYMBOL) && symbol_name(op); }
/* Whether nothing but a reference that we can see keeps the symbol. */
bool symbol_is_discardable(const Operation *op, const Operation *root);
/* Escapes unless the pass is scheduled on a symbol table. */
void require_symbol_table(Context *context, const Operation *root, const char *pass);
