#include "core/dialects/cf/patterns.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/cf/blocks.h"
#include "core/dialects/cf/conditions.h"
#include "core/dialects/ub/ub.h"

/* What operand 0 always is, else NULL. */
static const Attribute *constant_tested(const Operation *op) { return integer_constant(operand_of(op, 0)); }

static bool replace_with_branch(Rewriter *rewriter, Operation *op, Destination destination) {
    build_branch(rewriter, destination);
    return rewriter_erase(rewriter, op);
}

static bool take_successor(Rewriter *rewriter, Operation *op, uint32_t successor) {
    return replace_with_branch(rewriter, op, successor_destination(rewriter->context, op, successor));
}

/* The one edge into the block of `op`, if it comes from an op of the same kind that tests the same value. */
static const Edge *edge_from_same_test(const Operation *op) {
    const Edge *edge = only_predecessor(op->block);
    return edge && edge->owner->code == op->code && operand_of(edge->owner, 0) == operand_of(op, 0) ? edge : NULL;
}

/* Blocks that only pass control on */

/* Whether the block is a lone cf.br, and its arguments serve nothing else. */
static bool is_forwarder(const Block *block) {
    if (block->first->code != CF_BR) return false;
    for (uint32_t index = 0; index < block->arguments.count; index++)
        FOR_EACH_USE (use, argument_of(block, index))
            if (use->owner != block->first) return false;
    return true;
}

/* Where the forwarder sends what comes to it. */
static Destination forward(Context *context, Destination forwarder) {
    Destination next = successor_destination(context, forwarder.block->first, 0);
    for (uint32_t index = 0; index < next.operands.count; index++) {
        const Value *value = next.operands.items[index];
        if (value->is_argument && value->owner == forwarder.block)
            next.operands.items[index] = forwarder.operands.items[value->index];
    }
    return next;
}

/* Points each of a chain of forwarders, from the last back, at the chain's end. */
static void shorten_chain(Rewriter *rewriter, BlockList chain) {
    Builder builder = *rewriter;
    for (uint32_t index = chain.count - 1; index-- > 0;) {
        Operation *branch = chain.items[index]->first;
        builder_move_before(&builder, branch);
        builder.location = branch->location;
        replace_with_branch(&builder, branch,
                            forward(builder.context, successor_destination(builder.context, branch, 0)));
    }
}

enum { SHORT_CHAIN = 64 };

/* Skipping would never end in a cycle of forwarders. Upstream leaves alone whatever leads to any cycle of cf.br, and so
 * do we if it is near. A long chain is shortened as a whole, so that it is followed only once. */
static bool can_skip(Rewriter *rewriter, Block *block) {
    if (!is_forwarder(block)) return false;
    Context *context = rewriter->context;
    uint32_t seen = scratch_claim(context, SCRATCH_OF_BLOCKS);
    BlockList chain = {0};
    bool only_forwarders = true, cyclic = false;
    for (size_t steps = 0; block->last->code == CF_BR && !cyclic; block = successor_of(block->last, 0), steps++) {
        context_step(context);
        cyclic = block->scratch == seen;
        block->scratch = seen;
        only_forwarders = only_forwarders && is_forwarder(block);
        if (only_forwarders)
            list_push(&context->arena, &chain, block);
        else if (steps > SHORT_CHAIN)
            break;
    }
    scratch_release(context, SCRATCH_OF_BLOCKS);
    if (!cyclic && chain.count > SHORT_CHAIN) shorten_chain(rewriter, chain);
    list_release(&context->arena, &chain);
    return !cyclic;
}

static bool skip_forwarder(Rewriter *rewriter, Destination *destination) {
    if (!can_skip(rewriter, destination->block)) return false;
    *destination = forward(rewriter->context, *destination);
    return true;
}

static bool leads_to_forwarder(const Operation *op) {
    for (uint32_t successor = 0; successor < op->successor_count; successor++)
        if (successor_of(op, successor)->first->code == CF_BR) return true;
    return false;
}

static bool destinations_are_equal(Destination left, Destination right) {
    if (left.block != right.block) return false;
    for (uint32_t index = 0; index < left.operands.count; index++)
        if (left.operands.items[index] != right.operands.items[index]) return false;
    return true;
}

/* cf.assert */

static bool erase_true_assertion(Rewriter *rewriter, Operation *op) {
    return constant_tested(op) && integer_is_one(constant_tested(op)->bits) && rewriter_erase(rewriter, op);
}

const Pattern assert_patterns[] = {{erase_true_assertion}, {0}};

/* cf.br */

static bool merge_only_successor(Rewriter *rewriter, Operation *op) {
    if (!can_merge_across(op)) return false;
    merge_across_branch(rewriter, op);
    return true;
}

static bool skip_from_branch(Rewriter *rewriter, Operation *op) {
    if (!leads_to_forwarder(op)) return false;
    Destination destination = successor_destination(rewriter->context, op, 0);
    return skip_forwarder(rewriter, &destination) && replace_with_branch(rewriter, op, destination);
}

const Pattern branch_patterns[] = {{merge_only_successor}, {skip_from_branch}, {0}};

/* cf.cond_br */

static bool take_constant_side(Rewriter *rewriter, Operation *op) {
    return constant_tested(op) && take_successor(rewriter, op, integer_is_zero(constant_tested(op)->bits));
}

static bool skip_from_conditional_branch(Rewriter *rewriter, Operation *op) {
    if (!leads_to_forwarder(op)) return false;
    Destination sides[2];
    bool changed = false;
    for (uint32_t side = 0; side < 2; side++) {
        sides[side] = successor_destination(rewriter->context, op, side);
        changed |= skip_forwarder(rewriter, &sides[side]);
    }
    if (!changed) return false;
    build_conditional_branch(rewriter, operand_of(op, 0), sides[0], sides[1], branch_weights(op));
    return rewriter_erase(rewriter, op);
}

/* cond_br c, ^b(x), ^b(y) -> br ^b(select(c, x, y)), with selects only where nothing else leads to ^b */
static bool join_equal_sides(Rewriter *rewriter, Operation *op) {
    if (successor_of(op, 0) != successor_of(op, 1)) return false;
    Destination if_true = successor_destination(rewriter->context, op, 0);
    Destination if_false = successor_destination(rewriter->context, op, 1);
    if (!destinations_are_equal(if_true, if_false) && if_true.block->predecessors->next->next) return false;
    for (uint32_t index = 0; index < if_true.operands.count; index++) {
        Value **value = &if_true.operands.items[index], *other = if_false.operands.items[index];
        if (*value != other) *value = build_select(rewriter, operand_of(op, 0), *value, other);
    }
    return replace_with_branch(rewriter, op, if_true);
}

static bool take_side_taken_before(Rewriter *rewriter, Operation *op) {
    const Edge *edge = edge_from_same_test(op);
    return edge && take_successor(rewriter, op, edge_index(edge));
}

static bool propagate_condition(Rewriter *rewriter, Operation *op) {
    Value *condition = operand_of(op, 0);
    Block *if_true = successor_of(op, 0), *if_false = successor_of(op, 1);
    bool changed = only_predecessor(if_true) && assume_condition(rewriter, condition, if_true, NULL, false);
    return (only_predecessor(if_false) && assume_condition(rewriter, condition, NULL, if_false, false)) || changed;
}

static bool avoid_unreachable_side(Rewriter *rewriter, Operation *op) {
    for (uint32_t side = 0; side < 2; side++)
        if (successor_of(op, side)->first->code == UB_UNREACHABLE) return take_successor(rewriter, op, !side);
    return false;
}

const Pattern conditional_branch_patterns[] = {{take_constant_side},
                                               {skip_from_conditional_branch},
                                               {join_equal_sides},
                                               {take_side_taken_before},
                                               {propagate_condition},
                                               {avoid_unreachable_side},
                                               {0}};

/* cf.switch */

static bool replace_with_switch(Rewriter *rewriter, Operation *op, Destination by_default, SwitchCaseList cases) {
    build_switch(rewriter, operand_of(op, 0), by_default, cases);
    return rewriter_erase(rewriter, op);
}

static bool take_only_default(Rewriter *rewriter, Operation *op) {
    return switch_case_count(op) == 0 && take_successor(rewriter, op, 0);
}

/* Case values as a set. Of two cases with one value, the first is taken. */
static const Attribute *case_key(Context *context, const Operation *op, Integer value) {
    return attribute_scalar(context, operand_type(op, 0), value);
}

static bool remove_cases(Rewriter *rewriter, Operation *op, Map *values) {
    Context *context = rewriter->context;
    if (values->table.count == 0) return false;
    SwitchCaseList cases = switch_cases(context, op);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < cases.count; index++)
        if (!map_get(values, case_key(context, op, cases.items[index].value))) cases.items[kept++] = cases.items[index];
    map_release(&context->arena, values);
    return kept < cases.count && replace_with_switch(rewriter, op, successor_destination(context, op, 0),
                                                     (SwitchCaseList){cases.items, kept});
}

static bool remove_cases_like_default(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    Destination by_default = successor_destination(context, op, 0);
    if (only_predecessor(by_default.block)) return false;
    SwitchCaseList cases = switch_cases(context, op);
    Map redundant = {0};
    for (uint32_t index = cases.count; index-- > 0;)
        map_put(&context->arena, &redundant, case_key(context, op, cases.items[index].value),
                destinations_are_equal(cases.items[index].destination, by_default) ? op : NULL);
    return remove_cases(rewriter, op, &redundant);
}

static bool take_case(Rewriter *rewriter, Operation *op, Integer flag) {
    return take_successor(rewriter, op, switch_successor_for(rewriter->context, op, flag));
}

static bool take_constant_case(Rewriter *rewriter, Operation *op) {
    return constant_tested(op) && take_case(rewriter, op, constant_tested(op)->bits);
}

static bool skip_from_switch(Rewriter *rewriter, Operation *op) {
    if (!leads_to_forwarder(op)) return false;
    SwitchCaseList cases = switch_cases(rewriter->context, op);
    Destination by_default = successor_destination(rewriter->context, op, 0);
    bool changed = false;
    for (uint32_t index = 0; index < cases.count; index++)
        changed |= skip_forwarder(rewriter, &cases.items[index].destination);
    changed |= skip_forwarder(rewriter, &by_default);
    return changed && replace_with_switch(rewriter, op, by_default, cases);
}

/* After a case of a switch on the same flag, its value is known. After the default, it is none of those cases. */
static bool use_switch_before(Rewriter *rewriter, Operation *op) {
    Context *context = rewriter->context;
    const Edge *edge = edge_from_same_test(op);
    if (!edge) return false;
    if (edge_index(edge) > 0)
        return take_case(rewriter, op, switch_case_value(context, edge->owner, edge_index(edge) - 1));
    Map excluded = {0};
    for (uint32_t index = 0; index < switch_case_count(edge->owner); index++)
        map_put(&context->arena, &excluded, case_key(context, op, switch_case_value(context, edge->owner, index)), op);
    return remove_cases(rewriter, op, &excluded);
}

const Pattern switch_patterns[] = {{take_only_default}, {remove_cases_like_default}, {take_constant_case},
                                   {skip_from_switch},  {use_switch_before},         {0}};
