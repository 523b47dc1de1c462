/* Folding one op: its hook, its traits, and turning the constants that result into ops. */
#include "core/ir/rewrite/rewriter.h"

enum { FOLDING_TRAITS = TRAIT_COMMUTATIVE | TRAIT_IDEMPOTENT | TRAIT_INVOLUTION | TRAIT_CAST };

/* A stable partition, so that later rules need match only one order. */
static FoldOutcome move_constants_last(Fold *fold) {
    Operation *op = fold->op;
    uint32_t first = 0, next = 0;
    while (first < op->operand_count && !fold->constants[first]) first++;
    for (next = first; next < op->operand_count && fold->constants[next];) next++;
    if (next == op->operand_count) return FOLD_NOTHING;

    ValueList constants = {0};
    for (uint32_t index = first; index < op->operand_count; index++) {
        if (fold->constants[index])
            list_push(&fold->context->arena, &constants, operand_of(op, index));
        else
            operation_set_operand(op, first++, operand_of(op, index));
    }
    for (uint32_t index = 0; index < constants.count; index++)
        operation_set_operand(op, first + index, constants.items[index]);
    list_release(&fold->context->arena, &constants);
    return FOLD_IN_PLACE;
}

static FoldOutcome fold_identity_cast(Fold *fold) {
    Operation *op = fold->op;
    if (op->operand_count == 0 || op->operand_count != op->result_count) return FOLD_NOTHING;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (operand_type(op, index) != result_type(op, index)) return FOLD_NOTHING;
        fold->results[index] = (Folded){.value = operand_of(op, index)};
    }
    return FOLD_REPLACED;
}

static FoldOutcome fold_traits(Fold *fold) {
    Operation *op = fold->op;
    if (has_trait(op, TRAIT_COMMUTATIVE) && move_constants_last(fold)) return FOLD_IN_PLACE;
    if (has_trait(op, TRAIT_IDEMPOTENT | TRAIT_INVOLUTION)) {
        Value *input = operand_of(op, 0);
        Operation *inner = op->operand_count == 1 ? defined_by(input, op->code) : NULL;
        if (inner) return fold_to_value(fold, has_trait(op, TRAIT_INVOLUTION) ? operand_of(inner, 0) : input);
        if (op->operand_count == 2 && input == operand_of(op, 1)) return fold_to_value(fold, input);
    }
    return has_trait(op, TRAIT_CAST) ? fold_identity_cast(fold) : FOLD_NOTHING;
}

/* Outside the rules of dominance an op can fold to its own result, which replaces nothing. */
static bool folds_to_itself(const Fold *fold) {
    for (uint32_t index = 0; index < fold->op->result_count; index++)
        if (fold->results[index].value && value_definition(fold->results[index].value) == fold->op) return true;
    return false;
}

static FoldOutcome run_folders(Fold *fold) {
    FoldOutcome outcome = fold->op->definition->fold ? fold->op->definition->fold(fold) : FOLD_NOTHING;
    if (outcome == FOLD_NOTHING && has_trait(fold->op, FOLDING_TRAITS)) outcome = fold_traits(fold);
    return outcome == FOLD_REPLACED && folds_to_itself(fold) ? FOLD_NOTHING : outcome;
}

/* Gives every result a value. Builds nothing if the dialect has no op for one of the constants. */
static bool materialize(Rewriter *rewriter, Fold *fold) {
    Operation *op = fold->op;
    const Dialect *dialect = fold->context->registry->dialects[op->code / OPCODES_PER_DIALECT];
    Builder builder = *rewriter;
    builder.location = op->location;
    builder_move_before(&builder, op);
    const Operation *last_existing = op->previous;
    for (uint32_t index = 0; index < op->result_count; index++) {
        Folded *result = &fold->results[index];
        if (result->value) continue;
        Operation *constant = dialect->materialize_constant && result->attribute
                                  ? dialect->materialize_constant(&builder, result->attribute, result_type(op, index))
                                  : NULL;
        if (!constant) {
            while (op->previous != last_existing) rewriter_erase(rewriter, op->previous);
            return false;
        }
        result->value = result_of(constant, 0);
    }
    return true;
}

enum { FEW = 4 }; /* operands or results that fit on the stack */

FoldOutcome rewriter_fold(Rewriter *rewriter, Operation *op) {
    if ((!op->definition->fold && !has_trait(op, FOLDING_TRAITS)) || has_trait(op, TRAIT_CONSTANT)) return FOLD_NOTHING;
    Arena *arena = &rewriter->context->arena;
    const Attribute *few_constants[FEW];
    Folded few_results[FEW] = {0};
    size_t constants_size = op->operand_count > FEW ? op->operand_count * sizeof *few_constants : 0;
    size_t results_size = op->result_count > FEW ? op->result_count * sizeof *few_results : 0;
    const Attribute **constants = constants_size ? arena_borrow(arena, constants_size) : few_constants;
    Folded *results = results_size ? memset(arena_borrow(arena, results_size), 0, results_size) : few_results;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Operation *source = value_definition(operand_of(op, index));
        constants[index] = source && is_shareable_constant(rewriter->context, source) ? property_of(source, 0) : NULL;
    }

    Fold fold = {rewriter->context, op, constants, results};
    FoldOutcome outcome = run_folders(&fold);
    if (outcome == FOLD_IN_PLACE) rewriter_modified(rewriter, op);
    if (outcome == FOLD_REPLACED && !materialize(rewriter, &fold)) outcome = FOLD_NOTHING;
    if (outcome == FOLD_REPLACED) {
        for (uint32_t index = 0; index < op->result_count; index++)
            rewriter_replace_uses(rewriter, result_of(op, index), results[index].value);
        rewriter_erase(rewriter, op);
    }
    if (constants_size) arena_give_back(arena, constants, constants_size);
    if (results_size) arena_give_back(arena, results, results_size);
    return outcome;
}
