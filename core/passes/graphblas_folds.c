#include "core/passes/graphblas_folds.h"

#include "core/dialects/common/exact_integers.h"
#include "core/dialects/graphblas/operators.h"
#include "core/ir/attributes.h"

static bool ends_fold(const Operation *op, YieldKind *kind) {
    if (op->code != GRAPHBLAS_YIELD || opcode_dialect(operation_parent(op)->code) != DIALECT_GRAPHBLAS) return false;
    *kind = (YieldKind)attribute_int64(property_of(op, 0));
    return *kind == YIELD_ADD || *kind == YIELD_AGG;
}

bool pin_custom_folds(Context *context, Operation *root) {
    if (!(context->dialects_used & 1U << DIALECT_GRAPHBLAS)) return false;
    bool has_any = false;
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        YieldKind kind;
        if (!ends_fold(op, &kind) || operation_attribute(op, AS_WRITTEN_ATTRIBUTE) ||
            graphblas_function(context, operation_parent(op), kind).named)
            continue;
        operation_set_attribute(context, op, AS_WRITTEN_ATTRIBUTE, attribute_unit(context));
        has_any = true;
    }
    return has_any;
}

static bool recognition_can_show(const Operation *yield, NamedOperator monoid, YieldKind kind) {
    bool folds_whole_tensor = kind == YIELD_AGG && !type_is_shaped(result_type(operation_parent(yield), 0));
    if (operand_type(yield, 0)->kind == TYPE_INTEGER) /* only a known monoid's partial results may pass the type */
        return operation_wants_exact_integers(yield) || (folds_whole_tensor && monoid == NAMED_ANY);
    return folds_whole_tensor || monoid == NAMED_MIN || monoid == NAMED_MAX;
}

void unpin_custom_folds(Context *context, Operation *root) {
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        YieldKind kind;
        if (!ends_fold(op, &kind) || !operation_attribute(op, AS_WRITTEN_ATTRIBUTE)) continue;
        operation_set_attribute(context, op, AS_WRITTEN_ATTRIBUTE, NULL);
        NamedOperator monoid = graphblas_function(context, operation_parent(op), kind).named;
        if (monoid && recognition_can_show(op, monoid, kind))
            operation_set_attribute(context, op, AS_WRITTEN_ATTRIBUTE, attribute_unit(context));
    }
}
