#include "core/dialects/arith/arith.h"
#include "core/dialects/scf/patterns.h"

static Operation *exit_test(const Operation *op) { return terminator_of(op, WHILE_BEFORE); }
static Value *condition_of(const Operation *op) { return operand_of(exit_test(op), 0); }
/* What scf.condition passes on, and the argument that receives it. */
static Value *passed(const Operation *op, uint32_t index) { return operand_of(exit_test(op), index + 1); }
static Value *received(const Operation *op, uint32_t index) { return argument_of(body_of(op, WHILE_AFTER), index); }

/* The second region runs only when the condition is true. */
static bool propagate_condition(Rewriter *rewriter, Operation *op) {
    Value *truth = NULL;
    for (uint32_t index = 0; index < op->result_count; index++) {
        if (passed(op, index) != condition_of(op) || !received(op, index)->uses) continue;
        if (!truth) truth = build_boolean_constant(rewriter, true);
        rewriter_replace_uses(rewriter, received(op, index), truth);
    }
    return truth != NULL;
}

/* `value` stands for operand `side` of `known`, which is true. Decides the comparisons that repeat or invert it. */
static bool decide_comparisons(Rewriter *rewriter, const Operation *known, size_t side, const Value *value) {
    bool changed = false;
    for (Use *use = value->uses, *next; use; use = next) {
        next = use->next;
        Operation *user = use->owner;
        if (user->code != ARITH_CMPI || operand_of(user, 1 - side) != operand_of(known, 1 - side)) continue;
        bool same = cmpi_predicate(user) == cmpi_predicate(known);
        if (!same && cmpi_predicate(user) != integer_predicate_inverse(cmpi_predicate(known))) continue;
        rewriter->location = user->location;
        changed = rewriter_replace(rewriter, user, build_boolean_constant(rewriter, same));
    }
    return changed;
}

static bool propagate_comparison(Rewriter *rewriter, Operation *op) {
    const Operation *comparison = defined_by(condition_of(op), ARITH_CMPI);
    bool changed = false;
    for (uint32_t index = 0; comparison && index < op->result_count; index++)
        for (size_t side = 0; side < 2; side++)
            if (passed(op, index) == operand_of(comparison, side))
                changed |= decide_comparisons(rewriter, comparison, side, received(op, index));
    return changed;
}

/* Whether scf.condition passes each argument of the first region once, in another order. */
static bool passes_permuted_arguments(Context *context, const Operation *op) {
    if (op->result_count != op->operand_count) return false;
    uint32_t seen = scratch_claim(context, SCRATCH_OF_VALUES);
    bool in_order = true, is_permutation = true;
    for (uint32_t index = 0; index < op->result_count && is_permutation; index++) {
        Value *value = passed(op, index);
        is_permutation = value->is_argument && value->owner == body_of(op, WHILE_BEFORE) && value->scratch != seen;
        value->scratch = seen;
        in_order &= value->index == index;
    }
    scratch_release(context, SCRATCH_OF_VALUES);
    return is_permutation && !in_order;
}

static Operation *build_while(Rewriter *rewriter, const Operation *like, TypeList results) {
    return BUILD(rewriter, SCF_WHILE, .operands = operand_list(rewriter->context, like, all_operands(like)),
                 .results = results);
}

static bool pass_arguments_in_order(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    if (!passes_permuted_arguments(context, op)) return false;
    Operation *test = exit_test(op);
    Block *before = body_of(op, WHILE_BEFORE);
    ValueList permuted = operand_list(context, test, (Range){1, op->result_count}), operands = VALUES(condition_of(op));
    append_values(context, &operands, before->arguments);
    Builder inside = *rewriter;
    builder_move_before(&inside, test);
    BUILD(&inside, SCF_CONDITION, .operands = operands, .location = test->location);
    rewriter_erase(rewriter, test);

    TypeList types = value_types(context, before->arguments);
    Operation *loop = build_while(rewriter, op, types);
    Block *new_before = builder_add_block(&inside, region_of(loop, WHILE_BEFORE), types);
    Block *new_after = builder_add_block(&inside, region_of(loop, WHILE_AFTER), types);
    ValueList results = {0}, arguments = {0};
    for (uint32_t index = 0; index < permuted.count; index++) {
        list_push(&context->arena, &results, result_of(loop, permuted.items[index]->index));
        list_push(&context->arena, &arguments, argument_of(new_after, permuted.items[index]->index));
    }
    rewriter_inline_block(rewriter, before, new_before, NULL, new_before->arguments);
    rewriter_inline_block(rewriter, body_of(op, WHILE_AFTER), new_after, NULL, arguments);
    return rewriter_replace_all(rewriter, op, results);
}

/* The values of the first region that code on its way to the second still needs. */
typedef struct Crossing {
    Operation *loop;
    ValueList values;
    Map arguments;
} Crossing;

/* The value to use in the second region. */
static Value *carry_across(Context *context, Crossing *crossing, Value *value) {
    if (value_block(value) != body_of(crossing->loop, WHILE_BEFORE)) return value;
    Value *argument = map_get(&crossing->arguments, value);
    if (argument) return argument;
    argument = block_add_argument(context, body_of(crossing->loop, WHILE_AFTER), value->type, crossing->loop->location);
    map_put(&context->arena, &crossing->arguments, value, argument);
    list_push(&context->arena, &crossing->values, value);
    return argument;
}

static void carry_branch_across(Rewriter *rewriter, Crossing *crossing, Operation *branch) {
    const Operation *yield = terminator_of(branch, IF_THEN);
    for (Operation *user = walk_first_post_order(branch);; user = walk_next_post_order(user, branch)) {
        for (uint32_t index = 0; index < user->operand_count; index++) {
            Value *value = carry_across(rewriter->context, crossing, operand_of(user, index));
            if (value != operand_of(user, index)) rewriter_set_operand(rewriter, user, index, value);
        }
        if (user == yield) return;
    }
}

/* while { A; if (c) B; condition(c) } do C -> while { A; condition(c) } do { B; C } */
static bool move_if_down(Rewriter *rewriter, Operation *op) {
    Operation *test = exit_test(op), *branch = test->previous;
    if (!branch || branch->code != SCF_IF || operand_of(branch, 0) != condition_of(op)) return false;
    Block *then = body_of(branch, IF_THEN), *otherwise = body_of(branch, IF_ELSE), *after = body_of(op, WHILE_AFTER);
    if (then->last->code != SCF_YIELD) return false;
    if (otherwise && otherwise->first->code != SCF_YIELD) return false;

    Context *context = rewriter->context;
    Crossing crossing = {.loop = op};
    carry_branch_across(rewriter, &crossing, branch);
    for (uint32_t index = 0; index < op->result_count; index++) {
        const Value *value = passed(op, index);
        if (value_definition(value) != branch) continue;
        rewriter_set_operand(rewriter, test, index + 1, operand_of(otherwise->last, value->index));
        rewriter_replace_uses(rewriter, received(op, index), operand_of(then->last, value->index));
    }
    Operation *loop = build_while(rewriter, op, value_types(context, after->arguments));
    for (size_t region = WHILE_BEFORE; region <= WHILE_AFTER; region++)
        region_move_blocks(region_of(op, region), region_of(loop, region), NULL);
    operation_splice_operands(context, test, (Range){test->operand_count, 0}, crossing.values);
    rewriter_modified(rewriter, test);
    rewriter_erase(rewriter, then->last);
    rewriter_inline_block(rewriter, then, after, after->first, NO_VALUES);
    rewriter_erase(rewriter, branch);
    map_release(&context->arena, &crossing.arguments);
    return rewriter_replace_all(rewriter, op, (ValueList){result_list(context, loop).items, op->result_count});
}

const Pattern while_patterns[] = {{propagate_condition}, {propagate_comparison}, {pass_arguments_in_order},
                                  {move_if_down},        FORWARDING_PATTERNS,    {0}};
