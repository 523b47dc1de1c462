#include "core/passes/general/symbol_references.h"

#include "core/ir/verify/verifier.h"

/* `seen` keeps attributes that aliases share from being searched once for each path to them. */
static void collect_references(Context *context, const Attribute *attribute, Map *seen, AttributeList *found) {
    if (!attribute || attribute->items.count == 0 || map_get(seen, attribute)) return;
    context_step(context);
    map_put(&context->arena, seen, attribute, attribute);
    if (attribute->kind == ATTRIBUTE_SYMBOL) {
        list_push(&context->arena, found, attribute);
        return;
    }
    for (uint32_t index = 0; index < attribute->items.count; index++)
        collect_references(context, attribute->items.items[index], seen, found);
}

static AttributeList references_within(SymbolReferences *references, const Attribute *attribute) {
    Context *context = references->symbols.context;
    AttributeList *found = map_get(&references->within, attribute);
    if (found) return *found;
    Map seen = {0};
    found = ARENA_NEW(&context->arena, AttributeList);
    collect_references(context, attribute, &seen, found);
    map_release(&context->arena, &seen);
    map_put(&context->arena, &references->within, attribute, found);
    return *found;
}

/* A path whose last name is missing names nothing. One that breaks off earlier may lead through an unregistered table.
 */
static void resolve_path(SymbolReferences *references, const Operation *table, AttributeList names) {
    uint32_t before = references->found.count;
    for (uint32_t index = 0; index < names.count; index++) {
        Operation *symbol =
            has_trait(table, TRAIT_SYMBOL_TABLE) ? symbol_find(&references->symbols, table, names.items[index]) : NULL;
        if (!symbol) {
            if (index + 1 == names.count && !has_trait(table, TRAIT_UNREGISTERED)) references->found.count = before;
            return;
        }
        list_push(&references->symbols.context->arena, &references->found, symbol);
        table = symbol;
    }
}

OperationList referenced_symbols(SymbolReferences *references, const Operation *op, const Operation *table) {
    references->found.count = 0;
    for (size_t index = 0; index <= op->property_count; index++) {
        const Attribute *attribute = index < op->property_count ? property_of(op, index) : op->attributes;
        if (!attribute || attribute->items.count == 0) continue;
        AttributeList within = references_within(references, attribute);
        for (uint32_t each = 0; each < within.count; each++) resolve_path(references, table, within.items[each]->items);
    }
    return references->found;
}

static bool symbol_is_private(const Operation *op) {
    const Attribute *visibility = operation_attribute(op, "sym_visibility");
    return visibility && text_is(visibility->text, "private");
}

/* Whether its symbols are out of reach from outside `root`, even with nested visibility. */
static bool table_is_hidden(const Operation *table, const Operation *root) {
    for (; table->block && is_named_symbol(table) && !symbol_is_private(table); table = operation_parent(table))
        if (table == root) return false;
    return true;
}

bool symbol_is_discardable(const Operation *op, const Operation *root) {
    if (!is_named_symbol(op) || symbol_is_public(op) || !has_trait(operation_parent(op), TRAIT_SYMBOL_TABLE))
        return false;
    return symbol_is_private(op) || table_is_hidden(operation_parent(op), root);
}

void require_symbol_table(Context *context, const Operation *root, const char *pass) {
    if (!has_trait(root, TRAIT_SYMBOL_TABLE))
        operation_error(context, root, " was scheduled to run under %s, but does not define a symbol table", pass);
}
