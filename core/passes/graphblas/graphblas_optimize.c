/* mlir-graphblas's two fusions, whose output its lowering can read: an apply, or a reduction to a scalar, moves into
 * the multiply before it. The fused op stands where the consumer stood, below any thunk that it uses. */
#include "core/dialects/graphblas/fused.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/types.h"
#include "core/passes/graphblas/graphblas_passes.h"
#include "core/passes/graphblas/graphblas_writes.h"

static bool fits_in_multiply(const Operation *consumer, const Operation *multiply) {
    if (consumer->code == GRAPHBLAS_REDUCE_TO_SCALAR_GENERIC) return result_type(multiply, 0)->rank == 2;
    /* A multiply's transform_out gets no coordinates and keeps the element type. */
    return consumer->code == GRAPHBLAS_APPLY_GENERIC && body_of(consumer, 0)->arguments.count == 1 &&
           result_type(consumer, 0)->element == operand_type(consumer, 0)->element;
}

static bool can_fuse(const Writes *writes, const Operation *multiply) {
    const Value *product = result_of(multiply, 0);
    if (!value_has_one_use(product) || graphblas_body(multiply, YIELD_TRANSFORM_OUT)) return false;
    const Operation *consumer = product->uses->owner;
    if (consumer->block != multiply->block || !fits_in_multiply(consumer, multiply)) return false;
    if (consumer->scratch <= multiply->scratch) return false; /* a module's body need not be in order */
    if (fused_obstacle(writes->context, multiply) || fused_obstacle(writes->context, consumer)) return false;
    /* The fused op runs later, so it would read an operand after any write in between. */
    for (uint32_t index = 0; index < multiply->operand_count; index++)
        if (writer_between(writes, operand_of(multiply, index), multiply, consumer)) return false;
    return true;
}

static void fuse(Context *context, Operation *multiply) {
    Operation *consumer = result_of(multiply, 0)->uses->owner;
    RegionList regions = {0};
    for (uint32_t index = 0; index < multiply->region_count; index++)
        list_push(&context->arena, &regions, region_of(multiply, index));
    for (uint32_t index = 0; index < consumer->region_count; index++)
        list_push(&context->arena, &regions, region_of(consumer, index));
    Opcode code = consumer->code == GRAPHBLAS_APPLY_GENERIC ? multiply->code : GRAPHBLAS_MULTIPLY_REDUCE_GENERIC;
    Builder builder = {context, consumer->block, consumer, multiply->location};
    Operation *fused = BUILD(&builder, code, .operands = operand_list(context, multiply, all_operands(multiply)),
                             .results = TYPES(result_type(consumer, 0)), .properties = {property_of(multiply, 0)},
                             .attributes = multiply->attributes, .regions = regions);
    rewriter_replace_with_operation(&builder, consumer, fused);
    rewriter_erase(&builder, multiply);
    list_release(&context->arena, &regions);
}

static void run(Context *context, Operation *root, UNUSED const Pass *pass) {
    graphblas_tidy(context, root); /* first, since a dead op is no use */
    Writes writes;
    writes_analyze(context, root, &writes);
    OperationList chosen = {0};
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        if (op->code == GRAPHBLAS_MATRIX_MULTIPLY_GENERIC && !is_in_fused_body(op) && can_fuse(&writes, op))
            list_push(&context->arena, &chosen, op);
    }
    writes_release(&writes);
    for (uint32_t index = 0; index < chosen.count; index++) {
        context_step(context);
        fuse(context, chosen.items[index]);
    }
}

const PassDefinition graphblas_optimize_pass = {"graphblas-optimize",
                                                "Fuse one apply or reduction into the graphblas multiply before it",
                                                .run = run, .only_for = ONLY_FOR_GRAPHBLAS};
