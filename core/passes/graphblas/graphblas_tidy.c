#include "core/dialects/func/func.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/passes/graphblas/graphblas_passes.h"

/* The driver keeps the order of constants that already lead the entry block. */
static void gather_constants(Context *context, Operation *function) {
    Block *entry = function_entry(function);
    Operation *last_gathered = NULL;
    for (Operation *op = walk_next(function, function), *next; op; op = next) {
        context_step(context);
        next = has_trait(op, TRAIT_ISOLATED | TRAIT_UNREGISTERED) ? walk_skip(op, function) : walk_next(op, function);
        if (!is_shareable_constant(context, op)) continue;
        Operation *place = last_gathered ? last_gathered->next : entry->first;
        if (place != op) operation_insert(op, entry, place);
        last_gathered = op;
    }
}

void graphblas_tidy(Context *context, Operation *root) {
    for (Operation *op = root; op; op = walk_next(op, root))
        if (has_trait(op, TRAIT_FUNCTION)) gather_constants(context, op);
    rewrite_greedily(context, root, &(GreedyOptions){0});
}
