#include "core/passes/general/symbol_references.h"
#include "core/passes/passes.h"

typedef struct SymbolLiveness {
    Context *context;
    const Operation *root;
    SymbolReferences references;
    uint32_t mark;
    OperationList pending; /* live ops directly inside a table, whose references are still to be followed */
} SymbolLiveness;

static void mark_live(SymbolLiveness *liveness, Operation *op) {
    if (op->scratch != liveness->mark) list_push(&liveness->context->arena, &liveness->pending, op);
    op->scratch = liveness->mark;
}

static void mark_roots_of(SymbolLiveness *liveness, const Operation *table) {
    FOR_EACH_OPERATION (op, body_of(table, 0))
        if (!symbol_is_discardable(op, liveness->root)) mark_live(liveness, op);
}

/* An unregistered op may be a table of its own or not, so a name inside it keeps the symbol of the table around it. */
static void follow_references(SymbolLiveness *liveness, const Operation *live) {
    const Operation *table = operation_parent(live);
    for (const Operation *op = live; op;) {
        context_step(liveness->context);
        OperationList symbols = referenced_symbols(&liveness->references, op, table);
        for (uint32_t index = 0; index < symbols.count; index++) mark_live(liveness, symbols.items[index]);
        bool is_table = has_trait(op, TRAIT_SYMBOL_TABLE);
        if (is_table) mark_roots_of(liveness, op);
        op = is_table ? walk_skip(op, live) : walk_next(op, live);
    }
}

static void erase_dead_symbols(Context *context, Operation *root, UNUSED const Pass *pass) {
    require_symbol_table(context, root, "SymbolDCE");
    SymbolLiveness liveness = {context, root, {.symbols = {context}}, scratch_claim(context, SCRATCH_OF_OPERATIONS)};
    mark_roots_of(&liveness, root);
    while (liveness.pending.count) follow_references(&liveness, list_pop(&liveness.pending));

    for (Operation *op = walk_next(root, root), *next; op; op = next) {
        bool is_dead = op->scratch != liveness.mark && has_trait(operation_parent(op), TRAIT_SYMBOL_TABLE);
        next = is_dead ? walk_skip(op, root) : walk_next(op, root);
        if (is_dead) operation_erase(op);
    }
    scratch_release(context, SCRATCH_OF_OPERATIONS);
}

const PassDefinition symbol_dce_pass = {.name = "symbol-dce",
                                        .title = "SymbolDCE",
                                        .summary = "Erase the symbols that are neither public nor used",
                                        .run = erase_dead_symbols};
