#include "core/ir/analysis/symbols.h"

#include "core/ir/attributes.h"

const Attribute *symbol_name(const Operation *op) {
    if (!op->attributes && !has_trait(op, TRAIT_SYMBOL)) return NULL;
    const Attribute *name = operation_attribute(op, "sym_name");
    return attribute_is(name, ATTRIBUTE_STRING) ? name : NULL;
}

bool symbol_is_public(const Operation *op) {
    const Attribute *visibility = operation_attribute(op, "sym_visibility");
    return !attribute_is(visibility, ATTRIBUTE_STRING) || text_is(visibility->text, "public");
}

Operation *symbol_find(SymbolTables *symbols, const Operation *table, const Attribute *name) {
    Arena *arena = &symbols->context->arena;
    Map *index = map_get(&symbols->tables, table);
    if (!index) {
        index = ARENA_NEW(arena, Map);
        map_put(arena, &symbols->tables, table, index);
        for (Operation *op = body_of(table, 0) ? body_of(table, 0)->last : NULL; op; op = op->previous)
            if (symbol_name(op)) map_put(arena, index, symbol_name(op), op);
    }
    return map_get(index, name);
}

static bool may_be_table(const Operation *op) { return has_trait(op, TRAIT_UNREGISTERED) && op->region_count == 1; }

const Operation *symbol_nearest_table(const Operation *op) {
    for (; op && !has_trait(op, TRAIT_SYMBOL_TABLE); op = operation_parent(op))
        if (may_be_table(op)) return NULL;
    return op;
}

Operation *symbol_resolve(SymbolTables *symbols, const Operation *from, const Attribute *reference) {
    Operation *found = NULL;
    for (const Operation *table = from; table && !found; table = operation_parent(table)) {
        if (has_trait(table, TRAIT_SYMBOL_TABLE) || may_be_table(table))
            found = symbol_find(symbols, table, reference->items.items[0]);
        if (has_trait(table, TRAIT_SYMBOL_TABLE)) break;
    }
    for (uint32_t index = 1; found && index < reference->items.count; index++)
        found =
            has_trait(found, TRAIT_SYMBOL_TABLE) ? symbol_find(symbols, found, reference->items.items[index]) : NULL;
    return found;
}
