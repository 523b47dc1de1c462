#include "core/dialects/arith/arith.h"
#include "core/dialects/cf/conditions.h"
#include "core/dialects/scf/patterns.h"

static Value *condition_of(const Operation *op) { return operand_of(op, 0); }
static Value *yielded(const Operation *op, size_t region, size_t index) {
    return operand_of(terminator_of(op, region), index);
}

/* x, if `value` is xori(x, true); else NULL. */
static Value *negated(const Value *value) {
    const Operation *flip = defined_by(value, ARITH_XORI);
    return flip && is_constant_one(operand_of(flip, 1)) ? operand_of(flip, 0) : NULL;
}

/* Patterns that take a branch apart need it to end in scf.yield, which an unregistered terminator could replace. */
static bool is_yielding_if(const Operation *op) {
    return op && op->code == SCF_IF && terminator_of(op, IF_THEN)->code == SCF_YIELD &&
           (!body_of(op, IF_ELSE) || terminator_of(op, IF_ELSE)->code == SCF_YIELD);
}

static Operation *build_if(Rewriter *rewriter, Value *condition, TypeList results) {
    return BUILD(rewriter, SCF_IF, .operands = VALUES(condition), .results = results);
}

static void move_branch(Operation *from, Operation *to, size_t region) {
    region_move_blocks(region_of(from, region), region_of(to, region), NULL);
}

/* if (not c) A else B -> if (c) B else A */
FoldOutcome fold_if(Fold *fold) {
    Operation *op = fold->op;
    Block *then = body_of(op, IF_THEN), *otherwise = body_of(op, IF_ELSE);
    Value *condition = negated(condition_of(op));
    if (!otherwise || !condition) return FOLD_NOTHING;
    operation_set_operand(op, 0, condition);
    block_insert(then, region_of(op, IF_ELSE), NULL);
    block_insert(otherwise, region_of(op, IF_THEN), NULL);
    return FOLD_IN_PLACE;
}

/* Whether `op` is an scf.if on the condition of `first`, or on its opposite. */
static bool tests_the_same(const Operation *op, const Operation *first) {
    if (!is_yielding_if(op)) return false;
    const Value *condition = condition_of(op), *other = condition_of(first);
    return condition == other || negated(condition) == other || negated(other) == condition;
}

/* Each merge revisits all that was merged before, so past this many ops or results the rest are taken at once. */
enum { LARGE_IF = 256 };

static bool is_large(const Operation *op) {
    size_t size = op->result_count;
    for (const Operation *inner = op; inner && size <= LARGE_IF; inner = walk_next(inner, op)) size++;
    return size > LARGE_IF;
}

/* Moves the branches that run when region `region` of `merged` does into it. */
static void join_branches(Rewriter *rewriter, Operation *merged, size_t region, OperationList parts) {
    ValueList values = {0};
    size_t joined = 0;
    for (uint32_t index = 0; index < parts.count; index++) {
        const Operation *part = parts.items[index];
        Block *branch = body_of(part, condition_of(part) == condition_of(merged) ? region : !region);
        Block *block = body_of(merged, region);
        if (!branch) continue;
        append_values(rewriter->context, &values, yielded_values(rewriter->context, branch));
        if (joined++ == 0) {
            block_insert(branch, region_of(merged, region), NULL);
            continue;
        }
        Operation *yield = block->last;
        rewriter_inline_block(rewriter, branch, block, NULL, NO_VALUES);
        rewriter_erase(rewriter, yield);
    }
    if (joined > 1) replace_yield(rewriter, body_of(merged, region), values);
}

/* Inside a branch of `merged`, the result is what that branch yields for it. */
static void forward_into_branches(Rewriter *rewriter, const Value *result, const Operation *merged, uint32_t index) {
    for (Use *use = result->uses, *next; use; use = next) {
        next = use->next;
        for (size_t region = IF_THEN; region <= IF_ELSE; region++)
            if (region_find_ancestor(region_of(merged, region), use->owner))
                rewriter_set_operand(rewriter, use->owner, use_index(use), yielded(merged, region, index));
    }
}

/* if (c) A else B; if (c) C else D -> if (c) {A; C} else {B; D}, and likewise when one condition is negated */
static bool merge_with_previous(Rewriter *rewriter, Operation *op) {
    Operation *first = op->previous, *last = op;
    if (!is_yielding_if(first) || !tests_the_same(op, first)) return false;
    if (is_large(first))
        while (tests_the_same(last->next, first)) last = last->next;

    Context *context = rewriter->context;
    ValueList old = {0};
    OperationList parts = {0};
    for (Operation *part = first; part != last->next; part = part->next) {
        list_push(&context->arena, &parts, part);
        append_values(context, &old, result_list(context, part));
    }
    Operation *merged = build_if(rewriter, condition_of(first), value_types(context, old));
    for (size_t region = IF_THEN; region <= IF_ELSE; region++) join_branches(rewriter, merged, region, parts);
    for (uint32_t index = 0; index < old.count; index++)
        forward_into_branches(rewriter, old.items[index], merged, index);
    for (uint32_t index = 0, next = 0; index < parts.count; index++) {
        Operation *part = parts.items[index];
        for (uint32_t result = 0; result < part->result_count; result++)
            rewriter_replace_uses(rewriter, result_of(part, result), result_of(merged, next++));
        rewriter_erase(rewriter, part);
    }
    return true;
}

static bool else_does_nothing(const Operation *op) {
    return !body_of(op, IF_ELSE) || is_only_terminator(body_of(op, IF_ELSE));
}

/* `second` is tested only when `first` is true, and may be poison otherwise. arith.andi would pass that poison on. */
static Value *build_both(Rewriter *rewriter, Value *first, Value *second) {
    bool is_safe = integer_constant(second) || second == first || negated(second) == first || negated(first) == second;
    return is_safe ? build_binary(rewriter, ARITH_ANDI, first, second)
                   : build_select(rewriter, first, second, build_boolean_constant(rewriter, false));
}

/* if (c) { if (d) A } -> if (c and d) A
 * A result of the inner op must be, when d is false, what the outer one gives when c is. Any other is a select on c. */
static bool merge_with_nested(Rewriter *rewriter, Operation *op) {
    Operation *inner = body_of(op, IF_THEN)->first;
    if (!is_yielding_if(inner) || inner->next != terminator_of(op, IF_THEN) || !is_yielding_if(op)) return false;
    if (!else_does_nothing(op) || !else_does_nothing(inner)) return false;
    for (uint32_t index = 0; index < op->result_count; index++) {
        const Value *value = yielded(op, IF_THEN, index);
        if (value_definition(value) == inner && yielded(inner, IF_ELSE, value->index) != yielded(op, IF_ELSE, index))
            return false;
    }

    Context *context = rewriter->context;
    Value *both = build_both(rewriter, condition_of(op), condition_of(inner));
    Operation *merged = build_if(rewriter, both, result_types(context, op));
    ValueList results = result_list(context, merged), then = yielded_values(context, body_of(op, IF_THEN));
    builder_move_before(rewriter, merged);
    for (uint32_t index = 0; index < then.count; index++) {
        Value *value = then.items[index];
        if (value_definition(value) == inner)
            then.items[index] = yielded(inner, IF_THEN, value->index);
        else
            results.items[index] = build_select(rewriter, condition_of(op), value, yielded(op, IF_ELSE, index));
    }
    Block *block = builder_add_block(rewriter, region_of(merged, IF_THEN), NO_TYPES);
    rewriter_inline_block(rewriter, body_of(inner, IF_THEN), block, NULL, NO_VALUES);
    replace_yield(rewriter, block, then);
    if (op->result_count) {
        builder_add_block(rewriter, region_of(merged, IF_ELSE), NO_TYPES);
        BUILD(rewriter, SCF_YIELD, .operands = yielded_values(context, body_of(op, IF_ELSE)));
    }
    return rewriter_replace_all(rewriter, op, results);
}

/* The condition is true in one branch and false in the other. */
static bool propagate_condition(Rewriter *rewriter, Operation *op) {
    return !value_constant(condition_of(op)) &&
           assume_condition(rewriter, condition_of(op), body_of(op, IF_THEN), body_of(op, IF_ELSE), true);
}

static bool is_computed_inside(const Operation *op, uint32_t index) {
    return value_block(yielded(op, IF_THEN, index)) == body_of(op, IF_THEN) ||
           value_block(yielded(op, IF_ELSE, index)) == body_of(op, IF_ELSE);
}

/* A result that only chooses between two values from outside is a select. */
static bool select_outside(Rewriter *rewriter, Operation *op) {
    if (!is_yielding_if(op)) return false;
    uint32_t inside = 0;
    while (inside < op->result_count && is_computed_inside(op, inside)) inside++;
    if (inside == op->result_count) return false;

    Context *context = rewriter->context;
    ValueList kept[2] = {0}, results = {0};
    for (uint32_t index = 0; index < op->result_count; index++)
        for (size_t region = IF_THEN; region <= IF_ELSE && is_computed_inside(op, index); region++)
            list_push(&context->arena, &kept[region], yielded(op, region, index));
    Operation *smaller = build_if(rewriter, condition_of(op), value_types(context, kept[IF_THEN]));
    builder_move_before(rewriter, smaller);
    for (uint32_t index = 0, next = 0; index < op->result_count; index++) {
        Value *value = yielded(op, IF_THEN, index), *otherwise = yielded(op, IF_ELSE, index);
        if (is_computed_inside(op, index))
            value = result_of(smaller, next++);
        else if (value != otherwise)
            value = build_select(rewriter, condition_of(op), value, otherwise);
        list_push(&context->arena, &results, value);
    }
    for (size_t region = IF_THEN; region <= IF_ELSE; region++) {
        move_branch(op, smaller, region);
        replace_yield(rewriter, body_of(smaller, region), kept[region]);
    }
    return rewriter_replace_all(rewriter, op, results);
}

static bool remove_empty_else(Rewriter *rewriter, Operation *op) {
    if (op->result_count || !body_of(op, IF_ELSE) || !else_does_nothing(op) || !is_yielding_if(op)) return false;
    Operation *smaller = BUILD(rewriter, SCF_IF, .operands = VALUES(condition_of(op)), .attributes = op->attributes);
    move_branch(op, smaller, IF_THEN);
    return rewriter_erase(rewriter, op);
}

static bool take_constant_branch(Rewriter *rewriter, Operation *op) {
    if (!integer_constant(condition_of(op))) return false;
    Block *taken = body_of(op, is_constant_one(condition_of(op)) ? IF_THEN : IF_ELSE);
    return taken ? replace_with_block(rewriter, op, taken, NO_VALUES) : rewriter_erase(rewriter, op);
}

/* A result that is true in one branch and false in the other is the condition, or its negation. */
static bool use_condition_as_result(Rewriter *rewriter, Operation *op) {
    bool changed = false;
    for (uint32_t index = 0; index < op->result_count && is_yielding_if(op); index++) {
        Value *result = result_of(op, index), *value = condition_of(op);
        if (!result->uses || !type_is_boolean(result->type)) continue;
        const Attribute *then = integer_constant(yielded(op, IF_THEN, index));
        const Attribute *otherwise = integer_constant(yielded(op, IF_ELSE, index));
        if (!then || !otherwise || then == otherwise) continue;
        if (integer_is_zero(then->bits))
            value = build_binary(rewriter, ARITH_XORI, value, build_boolean_constant(rewriter, true));
        rewriter_replace_uses(rewriter, result, value);
        changed = true;
    }
    return changed;
}

const Pattern if_patterns[] = {{merge_with_previous},     {merge_with_nested}, {propagate_condition},
                               {select_outside},          {remove_empty_else}, {take_constant_branch},
                               {use_condition_as_result}, FORWARDING_PATTERNS, {0}};
