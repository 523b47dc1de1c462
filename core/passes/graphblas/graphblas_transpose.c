/* transpose(steps(a x b)) -> steps(transpose(b) x transpose(a)), with every region's roles exchanged to match.
 * Each entry is still summed by ascending k, so its bits are the same. No op moves, so no write can come between.
 * Wrong for top_k, which works on rows. */
#include "core/dialects/graphblas/fused.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/types.h"
#include "core/passes/graphblas/graphblas_passes.h"

/* Keeps the pass linear when one long chain has many transposes. */
enum { MAX_STEPS_CROSSED = 64 };

static bool can_be_transposed(Context *context, const Operation *op) {
    bool is_symmetric_or_generic = op->code == GRAPHBLAS_CAST || op->code == GRAPHBLAS_CONVERT_LAYOUT ||
                                   op->code == GRAPHBLAS_APPLY_GENERIC || op->code == GRAPHBLAS_SELECT_GENERIC ||
                                   op->code == GRAPHBLAS_MATRIX_MULTIPLY_GENERIC;
    return is_symmetric_or_generic && !fused_obstacle(context, op);
}

static Operation *multiply_behind(Context *context, const Operation *transpose) {
    const Operation *user = transpose;
    for (int crossed = 0; crossed <= MAX_STEPS_CROSSED; crossed++) {
        context_step(context);
        Operation *op = value_definition(operand_of(user, 0));
        if (!op || op->block != user->block || !can_be_transposed(context, op) || !value_has_one_use(result_of(op, 0)))
            return NULL;
        if (op->code == GRAPHBLAS_MATRIX_MULTIPLY_GENERIC) return op;
        user = op;
    }
    return NULL;
}

/* From CSR to CSC or back, a transpose only renames the arrays: then it is worth removing only to lengthen a chain. */
static bool is_worth_removing(const Operation *transpose) {
    const Value *result = result_of(transpose, 0);
    if (graphblas_is_by_columns(result->type) == graphblas_is_by_columns(operand_type(transpose, 0))) return true;
    if (!value_has_one_use(result)) return false;
    const Operation *user = result->uses->owner;
    return fused_role(user) == FUSED_STEP || fused_role(user) == FUSED_SINK || user->code == GRAPHBLAS_SELECT_MASK;
}

static const Type *transposed_type(Context *context, const Type *type) {
    return type_with_shape(context, type, 2, (int64_t[]){type->shape[1], type->shape[0]});
}

/* Exchanges arguments `first` and `first` + 1 of a block that may stop short of either. */
static void exchange_arguments(Context *context, Block *body, uint32_t first) {
    if (body->arguments.count <= first) return;
    Value *one = argument_of(body, first);
    if (body->arguments.count == first + 1) block_add_argument(context, body, one->type, value_location(one));
    Value *other = argument_of(body, first + 1);
    body->arguments.items[first] = other;
    body->arguments.items[first + 1] = one;
    other->index = first;
    one->index = first + 1;
}

static void transpose_multiply(Context *context, Operation *multiply) {
    Builder builder = {context, multiply->block, multiply, multiply->location};
    Value *operands[] = {operand_of(multiply, 1), operand_of(multiply, 0), graphblas_mask(multiply)};
    for (uint32_t index = 0; index < COUNT_OF(operands) && operands[index]; index++) {
        const Type *type = transposed_type(context, operands[index]->type);
        type = graphblas_with_layout(context, type, !graphblas_is_by_columns(type));
        operation_set_operand(multiply, index,
                              build_value(&builder, GRAPHBLAS_TRANSPOSE, type, VALUES(operands[index])));
    }
    exchange_arguments(context, graphblas_body(multiply, YIELD_MULT), 0);
    exchange_arguments(context, graphblas_body(multiply, YIELD_MULT), 2);
}

static void remove_transpose(Context *context, Operation *transpose, Operation *multiply) {
    transpose_multiply(context, multiply);
    for (Operation *op = multiply; op != transpose; op = op->results[0].uses->owner) {
        op->results[0].type = transposed_type(context, result_type(op, 0));
        if (op != multiply && op->region_count) exchange_arguments(context, body_of(op, 0), 1);
    }
    Builder builder = {context, transpose->block, transpose, transpose->location};
    Value *result = operand_of(transpose, 0);
    if (result->type != result_type(transpose, 0))
        result = build_value(&builder, GRAPHBLAS_CONVERT_LAYOUT, result_type(transpose, 0), VALUES(result));
    rewriter_replace(&builder, transpose, result);
}

void graphblas_transpose_products(Context *context, Operation *root) {
    for (Operation *op = walk_next(root, root), *next; op; op = next) {
        context_step(context);
        next = walk_next(op, root);
        if (op->code != GRAPHBLAS_TRANSPOSE || is_in_fused_body(op) || !is_worth_removing(op)) continue;
        Operation *multiply = multiply_behind(context, op);
        if (multiply) remove_transpose(context, op, multiply);
    }
}
