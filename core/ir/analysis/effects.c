#include "core/ir/analysis/effects.h"

#include "core/ir/attributes.h"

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

/* An op with regions branches on its operands, which fails on poison; one that works lane by lane needs one shape. */
static bool depends_on_valid_operands(const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Type *type = operand_type(op, index);
        if (op->region_count && !attribute_is(value_constant(operand_of(op, index)), ATTRIBUTE_INTEGER)) return true;
        if (index && has_trait(op, TRAIT_ELEMENTWISE) && type_is_shaped(type) && !type_has_static_shape(type))
            return true;
    }
    return false;
}

static bool is_safe(const Operation *op) {
    bool (*hook)(const Operation *) = op->definition->is_speculatable;
    return hook ? hook(op) : has_trait(op, TRAIT_SPECULATABLE) && !has_trait(op, TRAIT_MAY_FAIL);
}

bool operation_is_speculatable(const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root))
        if (!is_safe(op) || depends_on_valid_operands(op)) return false;
    return true;
}

bool operation_may_run_earlier(const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root))
        if (!has_trait(op, TRAIT_SPECULATABLE) && !is_safe(op)) return false;
    return true;
}

bool operation_may_fail(const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root))
        if (op->definition->may_give_poison && op->definition->may_give_poison(op)) return true;
    return !operation_is_speculatable(root);
}
