/* Gathers ops whose results are read only row by row into a graphblas.by_rows, which stands where the last of them
 * stood. A plain line of steps is left to graphblas-fuse, which does better. */
#include "core/dialects/graphblas/fused.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"
#include "core/passes/graphblas/graphblas_passes.h"
#include "core/passes/graphblas/graphblas_writes.h"

typedef struct RowWiseGroup {
    OperationList members; /* the last first */
    bool is_more_than_a_line;
} RowWiseGroup;

typedef struct Grouping {
    Context *context;
    Writes writes;
    Map group_of;
    LIST_OF(RowWiseGroup *) groups;
} Grouping;

/* The one group that holds all the users of the op's result, if each reads it row by row. */
static RowWiseGroup *group_of_users(Grouping *grouping, const Operation *op) {
    RowWiseGroup *group = NULL;
    FOR_EACH_USE (use, result_of(op, 0)) {
        context_step(grouping->context);
        const Operation *user = row_wise_user(use);
        RowWiseGroup *of_user = user && user->block == op->block ? map_get(&grouping->group_of, user) : NULL;
        if (!of_user || (group && group != of_user)) return NULL;
        group = of_user;
    }
    /* The op would run later, and so after any write in between. */
    return group && !any_writer_between(&grouping->writes, op, group->members.items[0]) ? group : NULL;
}

static bool continues_a_line(const Value *value) {
    FusedRole role = fused_role(value->uses->owner);
    return value_has_one_use(value) && (role == FUSED_STEP || role == FUSED_SINK);
}

static void plan(Grouping *grouping, Operation *op) {
    Arena *arena = &grouping->context->arena;
    RowRole role = row_role(grouping->context, op);
    if (role == ROWS_MIXED) return;
    RowWiseGroup *group = role == ROWS_KEPT ? group_of_users(grouping, op) : NULL;
    if (group) {
        group->is_more_than_a_line |= !continues_a_line(result_of(op, 0));
    } else {
        group = ARENA_NEW(arena, RowWiseGroup);
        list_push(arena, &grouping->groups, group);
    }
    list_push(arena, &group->members, op);
    map_put(arena, &grouping->group_of, op, group);
}

static void gather(Context *context, const RowWiseGroup *group) {
    Operation *last = group->members.items[0];
    Builder builder = {context, last->block, last, last->location};
    Operation *by_rows = BUILD(&builder, GRAPHBLAS_BY_ROWS, .results = TYPES(result_type(last, 0)));
    value_replace_uses(result_of(last, 0), result_of(by_rows, 0));
    Block *body = builder_add_block(&builder, region_of(by_rows, 0), NO_TYPES);
    ValueList operands = {0};
    Map argument_for = {0};
    for (uint32_t index = group->members.count; index--;) {
        Operation *member = group->members.items[index];
        operation_insert(member, body, NULL);
        for (Use *use = member->operands; use < member->operands + member->operand_count; use++) {
            Value *value = use->value;
            if (!row_wise_user(use) || value_block(value) == body) continue;
            if (!map_get(&argument_for, value)) {
                list_push(&context->arena, &operands, value);
                map_put(&context->arena, &argument_for, value,
                        block_add_argument(context, body, value->type, last->location));
            }
            use_set(use, map_get(&argument_for, value));
        }
    }
    operation_splice_operands(context, by_rows, (Range){0, 0}, operands);
    BUILD(&builder, GRAPHBLAS_FUSED_YIELD, .operands = VALUES(result_of(last, 0)));
}

static void run(Context *context, Operation *root, UNUSED const Pass *pass) {
    graphblas_tidy(context, root);
    Grouping grouping = {context};
    writes_analyze(context, root, &grouping.writes);
    OperationList ops = {0};
    for (Operation *op = walk_next(root, root); op;
         op = opcode_dialect(op->code) == DIALECT_GRAPHBLAS ? walk_skip(op, root) : walk_next(op, root))
        list_push(&context->arena, &ops, op);
    while (ops.count) plan(&grouping, list_pop(&ops));
    writes_release(&grouping.writes);
    for (uint32_t index = 0; index < grouping.groups.count; index++)
        if (grouping.groups.items[index]->is_more_than_a_line) gather(context, grouping.groups.items[index]);
}

const PassDefinition graphblas_by_rows_pass = {
    "graphblas-by-rows", "Run graphblas ops that feed each other row by row on one band of rows at a time", .run = run,
    .only_for = ONLY_FOR_GRAPHBLAS};
