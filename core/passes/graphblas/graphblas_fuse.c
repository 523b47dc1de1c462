/* Gathers each line of ops that can run as one kernel into a graphblas.fused, which stands where its last op stood.
 * All lines are planned before any op moves, since the analysis of writes describes the module as it was. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/dialects/graphblas/fused.h"
#include "core/dialects/graphblas/operators.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/attributes.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/passes/graphblas/graphblas_passes.h"
#include "core/passes/graphblas/graphblas_writes.h"

typedef struct Line {
    OperationList members;  /* in an order in which they can run */
    Operation *multiply;    /* or NULL */
    Operation *later_mask;  /* the select_mask or update whose mask the multiply takes on */
    Operation *end;         /* its last member, or the update that follows */
    Value *inputs[4];       /* the tensors that it reads, the later mask last; NULL where absent */
    const Operation *top_k; /* a mask may move past neither of these */
    const Operation *may_fail;
    bool looks_up; /* a region reads other tensors still */
} Line;

typedef struct Fusion {
    Context *context;
    Writes writes;
    Map line_ending_in; /* from a value to the line that can go on from it */
    LIST_OF(Line *) lines;
} Fusion;

/* Reasons. Each function gives the text of a remark, or NULL if it sees nothing in the way. */

static uint64_t line_number(Fusion *fusion, const Operation *op) {
    return context_place(fusion->context, op->location).line;
}

#define REASON(fusion, ...) arena_format(&(fusion)->context->arena, __VA_ARGS__)

static const char *name_of_result(const Operation *op) {
    return fused_role(op) == FUSED_MULTIPLY ? "product" : "intermediate result";
}

/* Whether `producer`, which reads `inputs`, can run where `consumer` stands and give its result to nothing else. */
static const char *reason_to_stay(Fusion *fusion, const Operation *producer, Value *const *inputs, size_t input_count,
                                  const Operation *consumer) {
    const Use *uses = producer->results[0].uses;
    if (uses->next)
        return REASON(fusion, "the %s is also used on line %" PRIu64, name_of_result(producer),
                      line_number(fusion, (uses->owner == consumer ? uses->next : uses)->owner));
    if (producer->block != consumer->block || producer->scratch >= consumer->scratch)
        return "the two are in different blocks";
    for (size_t index = 0; index < input_count; index++) {
        const Operation *writer =
            inputs[index] ? writer_between(&fusion->writes, inputs[index], producer, consumer) : NULL;
        if (writer)
            return REASON(fusion, "the %s on line %" PRIu64 " may change an operand in between", operation_name(writer),
                          line_number(fusion, writer));
    }
    return NULL;
}

static bool is_complemented(const Operation *op) { return graphblas_flag(op, "mask_complement"); }

/* Whether one op can make a mask of the two. For an update it would be extra work, as that keeps its own. */
static bool masks_can_join(const Line *line, const Operation *later) {
    const Value *first = graphblas_mask(line->multiply), *second = graphblas_mask(later);
    if (later->code != GRAPHBLAS_SELECT_MASK || first != line->inputs[2]) return false;
    if (is_complemented(line->multiply) && is_complemented(later)) return first->type == second->type;
    return graphblas_is_by_columns(first->type) == graphblas_is_by_columns(second->type);
}

static const char *reason_to_keep_mask(Fusion *fusion, const Line *line, const Operation *later) {
    if (!line->multiply) return "only a multiply can take a mask";
    if (line->later_mask || (graphblas_mask(line->multiply) && !masks_can_join(line, later)))
        return "the multiply has a mask already";
    if (line->top_k)
        return REASON(fusion, "the top_k on line %" PRIu64 " must see the entries that the mask removes",
                      line_number(fusion, line->top_k));
    if (line->may_fail)
        return REASON(fusion, "the %s on line %" PRIu64 " could fail on an entry that the mask removes",
                      operation_name(line->may_fail), line_number(fusion, line->may_fail));
    return NULL;
}

static void remark(Fusion *fusion, const Operation *consumer, const Operation *producer, const char *reason) {
    context_report(fusion->context, SEVERITY_REMARK, consumer->location,
                   "not fused with the %s on line %" PRIu64 ": %s", operation_name(producer),
                   line_number(fusion, producer), reason);
}

/* Planning. */

static bool may_fail(Context *context, const Operation *op) {
    if (op->region_count == 0) {
        NamedOperator named = graphblas_function(context, op, YIELD_MULT).named;
        return (named == NAMED_DIV || named == NAMED_RDIV) && graphblas_input(op)->type->element->kind == TYPE_INTEGER;
    }
    for (const Operation *inner = walk_next(op, op); inner; inner = walk_skip(inner, op))
        if (inner->code != GRAPHBLAS_COMMENT && operation_may_fail(inner)) return true;
    return false;
}

static void add_member(Fusion *fusion, Line *line, Operation *op) {
    Arena *arena = &fusion->context->arena;
    list_push(arena, &line->members, op);
    line->end = op;
    if (op->code == GRAPHBLAS_TOP_K) line->top_k = op;
    if (may_fail(fusion->context, op)) line->may_fail = op;
    FOR_EACH_NESTED (inner, op) line->looks_up |= inner->code == GRAPHBLAS_LOOKUP;
    if (fused_role(op) != FUSED_SINK) map_put(arena, &fusion->line_ending_in, result_of(op, 0), line);
}

static Line *start_line(Fusion *fusion) {
    Line *line = ARENA_NEW(&fusion->context->arena, Line);
    list_push(&fusion->context->arena, &fusion->lines, line);
    return line;
}

/* Takes the transposes and conversions that lead to an operand of `multiply`, and returns what they start from. */
static Value *take_views(Fusion *fusion, Line *line, Value *source, const Operation *multiply) {
    for (Operation *view; (view = value_definition(source)); source = operand_of(view, 0)) {
        if (view->code != GRAPHBLAS_TRANSPOSE && view->code != GRAPHBLAS_CONVERT_LAYOUT) break;
        Line *earlier = map_get(&fusion->line_ending_in, source);
        if (earlier && earlier->members.count > 1) break;
        const char *reason = reason_to_stay(fusion, view, (Value *[]){operand_of(view, 0)}, 1, multiply);
        if (reason) {
            remark(fusion, multiply, view, reason);
            break;
        }
        if (earlier) earlier->members.count = 0;
        list_push(&fusion->context->arena, &line->members, view);
    }
    return source;
}

static int by_position(const void *left, const void *right) {
    uint32_t first = (*(Operation *const *)left)->scratch, second = (*(Operation *const *)right)->scratch;
    return (first > second) - (first < second);
}

static void plan_multiply(Fusion *fusion, Operation *multiply) {
    if (fused_obstacle(fusion->context, multiply)) return;
    Line *line = start_line(fusion);
    line->multiply = multiply;
    for (uint32_t index = 0; index < multiply->operand_count; index++)
        line->inputs[index] = take_views(fusion, line, operand_of(multiply, index), multiply);
    if (line->members.count) qsort(line->members.items, line->members.count, sizeof(Operation *), by_position);
    add_member(fusion, line, multiply);
}

/* Why an op that has a role ends no line. */
static const char *reason_for_no_line(Fusion *fusion, const Operation *producer) {
    if (producer->code == GRAPHBLAS_TRANSPOSE) {
        bool follows_line = map_get(&fusion->line_ending_in, operand_of(producer, 0)) != NULL;
        return follows_line ? "the ops before the transpose cannot give their result by columns" : NULL;
    }
    if (fused_role(producer) != FUSED_STEP && fused_role(producer) != FUSED_MULTIPLY) return NULL;
    if (graphblas_flag(producer, "in_place")) return "it changes a tensor that others may read";
    return fused_obstacle(fusion->context, producer);
}

/* The line that `consumer` can join; otherwise NULL, with a remark if there was anything to join. */
static Line *line_to_join(Fusion *fusion, const Operation *consumer, const char *obstacle) {
    const Value *input = graphblas_input(consumer);
    const Operation *producer = value_definition(input);
    if (!producer) return NULL;
    Line *line = map_get(&fusion->line_ending_in, input);
    const char *reason = !line      ? reason_for_no_line(fusion, producer)
                         : obstacle ? obstacle
                                    : reason_to_stay(fusion, producer, line->inputs, COUNT_OF(line->inputs), consumer);
    if (!reason && line && line->looks_up && any_writer_between(&fusion->writes, producer, consumer))
        reason = "a tensor that a region looks up may change in between";
    if (reason) remark(fusion, consumer, producer, reason);
    return reason ? NULL : line;
}

static void plan_step_or_sink(Fusion *fusion, Operation *op) {
    const char *obstacle = fused_obstacle(fusion->context, op);
    Line *line = line_to_join(fusion, op, obstacle);
    if (!line) {
        /* At the head of a line, an op that returns its operand would hand out, or change, a tensor from outside. */
        if (obstacle || fused_role(op) == FUSED_SINK || graphblas_returns_input(op)) return;
        line = start_line(fusion);
        line->inputs[0] = graphblas_input(op);
    }
    add_member(fusion, line, op);
}

/* An update ignores its input outside its mask, so the multiply may share that mask; a select_mask gives it up. */
static void plan_mask(Fusion *fusion, Operation *op) {
    Line *line = map_get(&fusion->line_ending_in, operand_of(op, 0));
    const Value *mask = graphblas_mask(op);
    if (!line || !mask) return;
    if (op->code != GRAPHBLAS_SELECT_MASK && (!line->multiply || graphblas_mask(line->multiply) == mask)) return;
    if (!line_to_join(fusion, op, reason_to_keep_mask(fusion, line, op))) return;
    line->later_mask = line->end = op;
    line->inputs[3] = graphblas_mask(op);
    if (op->code == GRAPHBLAS_SELECT_MASK) add_member(fusion, line, op);
}

static void plan(Fusion *fusion, Operation *op) {
    FusedRole role = fused_role(op);
    if (role == FUSED_MULTIPLY)
        plan_multiply(fusion, op);
    else if (role == FUSED_SOURCE)
        add_member(fusion, start_line(fusion), op);
    else if (role == FUSED_STEP || role == FUSED_SINK)
        plan_step_or_sink(fusion, op);
    else if (op->code == GRAPHBLAS_SELECT_MASK || op->code == GRAPHBLAS_UPDATE || op->code == GRAPHBLAS_UPDATE_GENERIC)
        plan_mask(fusion, op);
}

/* Rewriting. */

/* What both masks let through. It is complemented only if both are. */
static Value *build_joint_mask(Builder *builder, const Operation *first, const Operation *second) {
    Context *context = builder->context;
    if (is_complemented(first) && is_complemented(second))
        return result_of(BUILD(builder, GRAPHBLAS_UNION,
                               .operands = VALUES(graphblas_mask(first), graphblas_mask(second)),
                               .results = TYPES(graphblas_mask(first)->type),
                               .properties = {attribute_string_of(context, TEXT("first"))}),
                         0);
    const Operation *plain = is_complemented(first) ? second : first, *other = plain == first ? second : first;
    return result_of(BUILD(builder, GRAPHBLAS_SELECT_MASK,
                           .operands = VALUES(graphblas_mask(plain), graphblas_mask(other)),
                           .results = TYPES(graphblas_mask(plain)->type),
                           .properties = {attribute_boolean(context, is_complemented(other))}),
                     0);
}

static void move_mask(Builder *builder, Operation *multiply, const Operation *later) {
    Value *mask = graphblas_mask(later);
    bool complement = is_complemented(later);
    if (graphblas_mask(multiply)) {
        mask = build_joint_mask(builder, multiply, later);
        complement &= is_complemented(multiply);
    }
    operation_splice_operands(builder->context, multiply, (Range){2, multiply->operand_count - 2}, VALUES(mask));
    operation_set_attribute(builder->context, multiply, "mask_complement",
                            attribute_boolean(builder->context, complement));
}

/* Brings the members together where the line ends, less those that do nothing there. Returns those that remain. */
static OperationList gather(Builder *builder, const Line *line) {
    OperationList kept = {line->members.items};
    for (uint32_t index = 0; index < line->members.count; index++) {
        context_step(builder->context);
        Operation *member = line->members.items[index];
        /* Nothing else sees the tensor that an in-place member changes. */
        if (graphblas_flag(member, "in_place"))
            operation_set_attribute(builder->context, member, "in_place", attribute_boolean(builder->context, false));
        if (member->code == GRAPHBLAS_SELECT_MASK || graphblas_returns_input(member)) {
            rewriter_replace(builder, member, graphblas_input(member));
        } else {
            operation_insert(member, builder->block, builder->before);
            kept.items[kept.count++] = member;
        }
    }
    return kept;
}

static void fuse(Context *context, const Line *line) {
    if (line->members.count < 2 && !line->later_mask) return;
    Operation *end = line->end;
    Builder builder = {context, end->block, end->result_count ? end->next : end,
                       (line->multiply ? line->multiply : line->members.items[0])->location};
    if (line->later_mask) move_mask(&builder, line->multiply, line->later_mask);
    OperationList members = gather(&builder, line);
    if (members.count < 2) return;
    Value *result = result_of(list_last(&members), 0);
    Operation *fused = BUILD(&builder, GRAPHBLAS_FUSED, .results = TYPES(result->type));
    value_replace_uses(result, result_of(fused, 0));
    Block *body = builder_add_block(&builder, region_of(fused, 0), NO_TYPES);
    for (uint32_t index = 0; index < members.count; index++) operation_insert(members.items[index], body, NULL);
    BUILD(&builder, GRAPHBLAS_FUSED_YIELD, .operands = VALUES(result));
}

static void run(Context *context, Operation *root, UNUSED const Pass *pass) {
    graphblas_tidy(context, root); /* first, since a dead op is no use */
    graphblas_transpose_products(context, root);
    Fusion fusion = {context};
    writes_analyze(context, root, &fusion.writes);
    FOR_EACH_NESTED (op, root) {
        context_step(context);
        if (!is_in_fused_body(op)) plan(&fusion, op);
    }
    writes_release(&fusion.writes);
    for (uint32_t index = 0; index < fusion.lines.count; index++) fuse(context, fusion.lines.items[index]);
}

const PassDefinition graphblas_fuse_pass = {
    "graphblas-fuse", "Fuse each chain of graphblas ops into one kernel, with a remark where it cannot", .run = run,
    .only_for = ONLY_FOR_GRAPHBLAS};
