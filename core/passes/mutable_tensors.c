#include "core/passes/mutable_tensors.h"

#include "core/ir/analysis/effects.h"

static bool gives_memref(const Operation *op) { return op->result_count && result_type(op, 0)->kind == TYPE_MEMREF; }

/* Whether an op of sparse_tensor frees a tensor, or gives a view of its storage to anything but a plain reader. */
static bool exposes_storage(const Operation *op) {
    if (!gives_memref(op)) return operation_effects(op) & (TRAIT_WRITES | TRAIT_FREES);
    FOR_EACH_USE (use, result_of(op, 0)) {
        const Operation *user = use->owner;
        if (user->region_count || has_trait(user, TRAIT_TERMINATOR) || gives_memref(user) ||
            (operation_effects(user) & ~TRAIT_READS))
            return true;
    }
    return false;
}

void survey_module(Context *context, const Operation *module) {
    context->dialects_erased = 1U << DIALECT_GRAPHBLAS;
    context->sparse_tensors_are_values = true;
    if (!(context->dialects_used & (1U << DIALECT_GRAPHBLAS | 1U << DIALECT_SPARSE_TENSOR))) return;
    for (const Operation *op = module; op && context->dialects_erased; op = walk_next(op, module)) {
        context_step(context);
        DialectIndex dialect = opcode_dialect(op->code);
        if (dialect == DIALECT_GRAPHBLAS) context->dialects_erased = 0;
        if (dialect == DIALECT_GRAPHBLAS || (dialect == DIALECT_SPARSE_TENSOR && exposes_storage(op)))
            context->sparse_tensors_are_values = false;
    }
}

bool operation_touches_mutable_tensor(const Context *context, const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root)) {
        for (uint32_t index = 0; index < op->operand_count; index++)
            if (type_is_mutable(context, operand_type(op, index))) return true;
        for (uint32_t index = 0; index < op->result_count; index++)
            if (type_is_mutable(context, result_type(op, index))) return true;
    }
    return false;
}
