#include "core/ir/analysis/effects.h"

enum { EFFECT_TRAITS = EFFECTS_UNKNOWN | TRAIT_NO_MEMORY_EFFECT | TRAIT_RECURSIVE_EFFECTS };

/* Not counting the ops inside it. */
static Traits own_effects(const Operation *op) {
    if (op->definition->effects) return op->definition->effects(op) & EFFECTS_UNKNOWN;
    return has_trait(op, EFFECT_TRAITS) ? op->definition->traits & EFFECTS_UNKNOWN : EFFECTS_UNKNOWN;
}

/* Stops early once it has found any of `enough`. */
static Traits gather_effects(const Operation *root, Traits enough) {
    Traits effects = 0;
    for (const Operation *op = root; op && !(effects & enough);
         op = has_trait(op, TRAIT_RECURSIVE_EFFECTS) ? walk_next(op, root) : walk_skip(op, root))
        effects |= own_effects(op);
    return effects;
}

Traits operation_effects(const Operation *op) {
    return has_trait(op, TRAIT_RECURSIVE_EFFECTS) ? gather_effects(op, 0) : own_effects(op);
}

bool operation_is_removable(const Operation *op) {
    if (has_trait(op, TRAIT_TERMINATOR | TRAIT_SYMBOL | TRAIT_UNREGISTERED)) return false;
    Traits lasting = TRAIT_WRITES | TRAIT_FREES;
    return !((has_trait(op, TRAIT_RECURSIVE_EFFECTS) ? gather_effects(op, lasting) : own_effects(op)) & lasting);
}

bool operation_is_speculatable(const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root))
        if (!(op->definition->is_speculatable ? op->definition->is_speculatable(op)
                                              : has_trait(op, TRAIT_SPECULATABLE)))
            return false;
    return true;
}
