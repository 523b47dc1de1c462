#include "core/dialects/graphblas/fused.h"

#include "core/dialects/graphblas/hooks.h"
#include "core/dialects/graphblas/operators.h"
#include "core/dialects/sparse_tensor/encoding.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/types.h"
#include "core/ir/verify/verifier.h"

FusedRole fused_role(const Operation *op) {
    switch (op->code) {
    case GRAPHBLAS_TRANSPOSE: return FUSED_VIEW;
    case GRAPHBLAS_MATRIX_MULTIPLY:
    case GRAPHBLAS_MATRIX_MULTIPLY_GENERIC:
        return type_is_ranked_tensor(result_type(op, 0)) ? FUSED_MULTIPLY : FUSED_NEVER;
    case GRAPHBLAS_MULTIPLY_REDUCE_GENERIC: return FUSED_MULTIPLY;
    case GRAPHBLAS_FROM_DENSE: return FUSED_SOURCE;
    case GRAPHBLAS_APPLY:
    case GRAPHBLAS_APPLY_GENERIC:
    case GRAPHBLAS_SELECT:
    case GRAPHBLAS_SELECT_GENERIC:
    case GRAPHBLAS_TOP_K:
    case GRAPHBLAS_CAST:
    case GRAPHBLAS_CONVERT_LAYOUT: return FUSED_STEP;
    case GRAPHBLAS_REDUCE_TO_SCALAR:
    case GRAPHBLAS_REDUCE_TO_SCALAR_GENERIC:
    case GRAPHBLAS_REDUCE_TO_VECTOR:
    case GRAPHBLAS_REDUCE_TO_VECTOR_GENERIC:
    case GRAPHBLAS_TO_DENSE:
    case GRAPHBLAS_NUM_VALS: return FUSED_SINK;
    default: return FUSED_NEVER;
    }
}

static bool regions_have_effects(const Operation *op) {
    for (const Operation *inner = walk_next(op, op); inner; inner = walk_skip(inner, op))
        if (inner->code != GRAPHBLAS_COMMENT && inner->code != GRAPHBLAS_LOOKUP && operation_effects(inner))
            return true;
    return false;
}

const char *fused_obstacle(Context *context, const Operation *op) {
    if (op->code == GRAPHBLAS_SELECT && graphblas_function(context, op, YIELD_SELECT_OUT).named == NAMED_PROBABILITY)
        return "it draws random numbers";
    if (regions_have_effects(op)) return "one of its regions has side effects";
    if (op->code == GRAPHBLAS_REDUCE_TO_SCALAR_GENERIC && graphblas_is_by_columns(operand_type(op, 0)) &&
        !graphblas_function(context, op, YIELD_AGG).named)
        return "it is no known monoid, so it must fold a CSC matrix column by column";
    return NULL;
}

/* Follows operands back through a body, counting the ops that it passes. */
typedef struct Trace {
    const Block *body; /* NULL for a lone op */
    size_t passed;
} Trace;

/* The op in the body that makes `value` for one user alone, or NULL. */
static Operation *producer_of(const Trace *trace, const Value *value) {
    Operation *op = value_definition(value);
    return op && trace->body && op->block == trace->body && value_has_one_use(value) ? op : NULL;
}

static FusedOperand trace_views(Trace *trace, Value *value) {
    FusedOperand operand = {value};
    for (Operation *op; operand.value && (op = producer_of(trace, operand.value)); trace->passed++) {
        if (op->code != GRAPHBLAS_TRANSPOSE && op->code != GRAPHBLAS_CONVERT_LAYOUT) break;
        operand = (FusedOperand){operand_of(op, 0), operand.transposed != (op->code == GRAPHBLAS_TRANSPOSE)};
    }
    return operand;
}

static void reverse(OperationList *list) {
    for (uint32_t low = 0; low < list->count / 2; low++) {
        Operation *op = list->items[low];
        list->items[low] = list->items[list->count - 1 - low];
        list->items[list->count - 1 - low] = op;
    }
}

static FusedChain trace_chain(Context *context, Trace *trace, Operation *op) {
    FusedChain chain = {0};
    for (; op && (fused_role(op) == FUSED_STEP || (fused_role(op) == FUSED_SINK && trace->passed == 0));
         op = producer_of(trace, chain.left.value)) {
        context_step(context);
        if (fused_role(op) == FUSED_SINK)
            chain.sink = op;
        else
            list_push(&context->arena, &chain.steps, op);
        chain.left.value = graphblas_input(op);
        trace->passed++;
    }
    reverse(&chain.steps);
    if (!op || (fused_role(op) != FUSED_MULTIPLY && fused_role(op) != FUSED_SOURCE)) return chain;
    trace->passed++;
    if (fused_role(op) == FUSED_SOURCE) {
        chain.from_dense = op;
        return chain;
    }
    chain.multiply = op;
    chain.left = trace_views(trace, operand_of(op, 0));
    chain.right = trace_views(trace, operand_of(op, 1));
    chain.mask = trace_views(trace, graphblas_mask(op));
    if (op->code == GRAPHBLAS_MULTIPLY_REDUCE_GENERIC) chain.sink = op;
    return chain;
}

FusedChain fused_chain(Context *context, Operation *op) {
    Trace trace = {op->code == GRAPHBLAS_FUSED ? body_of(op, 0) : NULL};
    return trace_chain(context, &trace, trace.body ? producer_of(&trace, graphblas_yielded(trace.body)) : op);
}

static void verify_member(Context *context, const Operation *member) {
    if (fused_role(member) == FUSED_NEVER) operation_error(context, member, "cannot be part of a graphblas.fused");
    const char *obstacle =
        graphblas_returns_input(member) ? "it returns its own operand" : fused_obstacle(context, member);
    if (obstacle) operation_error(context, member, "cannot be part of a graphblas.fused: %s", obstacle);
}

void graphblas_verify_fused(Context *context, const Operation *op) {
    const Block *body = body_of(op, 0);
    if (!body || body->arguments.count || !body->last || body->last->code != GRAPHBLAS_FUSED_YIELD)
        operation_error(context, op, "needs a block that takes no arguments and ends in graphblas.fused_yield");
    if (graphblas_yielded(body)->type != result_type(op, 0))
        operation_error(context, op, "must yield a value of its result type");
    size_t members = 0;
    for (const Operation *member = body->first; member != body->last; member = member->next, members++) {
        verify_member(context, member);
        /* With these, the trace below ends, and reaches each member at most once. */
        const Use *use = member->results[0].uses;
        if (!use || use->next || use->owner->block != body || !operation_is_before(member, use->owner))
            operation_error(context, member, "must be used exactly once, by a later op of its graphblas.fused");
    }
    Trace trace = {body};
    FusedChain chain = trace_chain(context, &trace, producer_of(&trace, graphblas_yielded(body)));
    list_release(&context->arena, &chain.steps);
    if (members == 0 || trace.passed != members)
        operation_error(context, op, "must hold one chain: a multiply or none, then steps, then a reduction or none");
}

/* Only these give the same bits when a reduction goes on from an earlier band. */
static bool reduces_in_bands(Context *context, const Operation *op) {
    NamedOperator named = graphblas_function(context, op, YIELD_AGG).named;
    return !graphblas_mask(op) && (named == NAMED_COUNT || named_operator_has_use(named, USE_MONOID));
}

RowRole row_role(Context *context, const Operation *op) {
    bool is_merge = op->code == GRAPHBLAS_SELECT_MASK || op->code == GRAPHBLAS_UNION ||
                    op->code == GRAPHBLAS_UNION_GENERIC || op->code == GRAPHBLAS_INTERSECT ||
                    op->code == GRAPHBLAS_INTERSECT_GENERIC;
    FusedRole role = is_merge ? FUSED_STEP : fused_role(op);
    if (role == FUSED_NEVER || role == FUSED_VIEW || op->code == GRAPHBLAS_NUM_VALS ||
        op->code == GRAPHBLAS_MULTIPLY_REDUCE_GENERIC || fused_obstacle(context, op) || graphblas_returns_input(op))
        return ROWS_MIXED;
    if (role != FUSED_SINK) return result_type(op, 0)->rank == 2 ? ROWS_KEPT : ROWS_MIXED;
    bool gathers = operand_type(op, 0)->rank == 2 && (op->code == GRAPHBLAS_TO_DENSE || reduces_in_bands(context, op));
    return gathers ? ROWS_GATHERED : ROWS_MIXED;
}

Operation *row_wise_user(const Use *use) {
    Operation *user = use->owner;
    if (!type_is_sparse(use->value->type) || use->value->type->rank != 2) return NULL;
    if (user->code == GRAPHBLAS_LOOKUP) {
        const Value *row = operand_of(user, 1);
        if (!row->is_argument || row->index != 1 || value_block(row) != user->block) return NULL;
        user = operation_parent(user);
        if (user->code != GRAPHBLAS_APPLY_GENERIC && user->code != GRAPHBLAS_SELECT_GENERIC) return NULL;
        if (result_type(user, 0)->shape[0] != use->value->type->shape[0]) return NULL;
    } else if (fused_role(user) == FUSED_VIEW || user->code == GRAPHBLAS_FUSED_YIELD ||
               (fused_role(user) == FUSED_MULTIPLY && use_index(use) == 1)) {
        return NULL;
    }
    return operation_parent(user)->code == GRAPHBLAS_FUSED ? operation_parent(user) : user;
}
