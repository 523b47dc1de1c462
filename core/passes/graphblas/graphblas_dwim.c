/* Converts operands to the layouts that mlir-graphblas's lowering needs. Our executor takes any layout. */
#include "core/ir/builder.h"
#include "core/ir/types.h"
#include "core/passes/graphblas/graphblas_passes.h"

static void demand_layout(Context *context, Operation *op, uint32_t index, bool by_columns) {
    if (index >= op->operand_count) return;
    Value *operand = operand_of(op, index);
    if (operand->type->rank != 2 || graphblas_is_by_columns(operand->type) == by_columns) return;
    Builder builder = {context, op->block, op, op->location};
    const Type *type = graphblas_with_layout(context, operand->type, by_columns);
    operation_set_operand(op, index, build_value(&builder, GRAPHBLAS_CONVERT_LAYOUT, type, VALUES(operand)));
}

static void convert_operands(Context *context, Operation *op) {
    switch (op->code) {
    case GRAPHBLAS_TRANSPOSE: demand_layout(context, op, 0, !graphblas_is_by_columns(result_type(op, 0))); break;
    case GRAPHBLAS_REDUCE_TO_VECTOR:
    case GRAPHBLAS_REDUCE_TO_VECTOR_GENERIC: demand_layout(context, op, 0, graphblas_axis(op) == 0); break;
    case GRAPHBLAS_MATRIX_MULTIPLY_GENERIC:
    case GRAPHBLAS_MULTIPLY_REDUCE_GENERIC:
        demand_layout(context, op, 0, false);
        demand_layout(context, op, 1, true);
        demand_layout(context, op, 2, false);
        break;
    default: break;
    }
}

static void run(Context *context, Operation *root, UNUSED const Pass *pass) {
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        if (!is_in_fused_body(op)) convert_operands(context, op);
    }
    graphblas_tidy(context, root);
}

const PassDefinition graphblas_dwim_pass = {"graphblas-dwim",
                                            "Convert graphblas operands to the layouts that mlir-graphblas needs",
                                            .run = run, .only_for = ONLY_FOR_GRAPHBLAS};
