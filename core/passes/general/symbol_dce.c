#include "core/ir/verify/verifier.h"
#include "core/passes/general/symbol_references.h"
#include "core/passes/passes.h"

typedef struct Liveness {
    Context *context;
    const Operation *root;
    SymbolReferences references;
    uint32_t mark;
    OperationList pending; /* live ops directly inside a table, whose references are still to be followed */
} Liveness;

static void mark_live(Liveness *liveness, Operation *op) {
    if (op->scratch != liveness->mark) list_push(&liveness->context->arena, &liveness->pending, op);
    op->scratch = liveness->mark;
}

static void mark_roots_of(Liveness *liveness, const Operation *table) {
    FOR_EACH_OPERATION (op, body_of(table, 0))
        if (!symbol_is_discardable(op, liveness->root)) mark_live(liveness, op);
}

static void follow_references(Liveness *liveness, const Operation *live) {
    const Operation *table = operation_parent(live);
    for (const Operation *op = live; op;) {
        context_step(liveness->context);
        if (has_trait(op, TRAIT_UNREGISTERED) && op->region_count == 1)
            operation_plain_error(liveness->context, live,
                                  "operation contains potentially unknown symbol table, meaning that we can't reliable "
                                  "compute symbol uses");
        OperationList symbols = referenced_symbols(&liveness->references, op, table);
        for (uint32_t index = 0; index < symbols.count; index++) mark_live(liveness, symbols.items[index]);
        bool is_table = has_trait(op, TRAIT_SYMBOL_TABLE);
        if (is_table) mark_roots_of(liveness, op);
        op = is_table ? walk_skip(op, live) : walk_next(op, live);
    }
}

static void erase_dead_symbols(Context *context, Operation *root, UNUSED const Pass *pass) {
    require_symbol_table(context, root, "SymbolDCE");
    Liveness liveness = {context, root, {.symbols = {context}}, context_new_mark(context)};
    mark_roots_of(&liveness, root);
    while (liveness.pending.count) follow_references(&liveness, list_pop(&liveness.pending));

    for (Operation *op = walk_next(root, root), *next; op; op = next) {
        bool is_dead = op->scratch != liveness.mark && has_trait(operation_parent(op), TRAIT_SYMBOL_TABLE);
        next = is_dead ? walk_skip(op, root) : walk_next(op, root);
        if (is_dead) operation_erase(op);
    }
}

const PassDefinition symbol_dce_pass = {.name = "symbol-dce",
                                        .title = "SymbolDCE",
                                        .summary = "Erase the symbols that are neither public nor used",
                                        .run = erase_dead_symbols};
