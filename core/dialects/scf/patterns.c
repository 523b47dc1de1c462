/* The shared edits, and the patterns of the two ops that need nothing more. */
#include "core/dialects/scf/patterns.h"

#include "core/dialects/cf/blocks.h"

ValueList yielded_values(Context *context, const Block *block) {
    return operand_list(context, block->last, all_operands(block->last));
}

void replace_yield(Rewriter *rewriter, Block *block, ValueList values) {
    Operation *old = block->last;
    Builder at_end = *rewriter;
    builder_move_to_end(&at_end, block);
    BUILD(&at_end, SCF_YIELD, .operands = values, .location = old->location);
    rewriter_erase(rewriter, old);
}

bool replace_with_block(Rewriter *rewriter, Operation *op, Block *block, ValueList arguments) {
    Operation *yield = block->last;
    if (yield->code != SCF_YIELD) return false;
    rewriter_inline_block(rewriter, block, op->block, op, arguments);
    rewriter_replace_all(rewriter, op, operand_list(rewriter->context, yield, all_operands(yield)));
    return rewriter_erase(rewriter, yield);
}

Operation *rebuild_with_results(Rewriter *rewriter, Operation *op, TypeList results) {
    Context *context = rewriter->context;
    OperationState state = {.code = op->code,
                            .location = op->location,
                            .operands = operand_list(context, op, all_operands(op)),
                            .results = results,
                            .attributes = op->attributes};
    for (size_t index = 0; index < op->property_count; index++) state.properties[index] = property_of(op, index);
    for (size_t index = 0; index < op->region_count; index++)
        list_push(&context->arena, &state.regions, region_of(op, index));
    return builder_create(rewriter, &state);
}

/* scf.execute_region */

static bool may_inline(const Operation *op) { return !property_of(op, 0); }

static bool inline_only_block(Rewriter *rewriter, Operation *op) {
    return may_inline(op) && region_has_one_block(region_of(op, 0)) &&
           replace_with_block(rewriter, op, body_of(op, 0), NO_VALUES);
}

/* Only where the surrounding region may have many blocks. */
static bool inline_blocks(Rewriter *rewriter, Operation *op) {
    const Operation *parent = operation_parent(op);
    if (!may_inline(op) || (!has_trait(parent, TRAIT_FUNCTION) && parent->code != op->code)) return false;
    replace_with_blocks(rewriter, op, region_of(op, 0), SCF_YIELD);
    return true;
}

const Pattern execute_region_patterns[] = {{inline_only_block}, {inline_blocks}, FORWARDING_PATTERNS, {0}};

/* scf.index_switch */

static bool take_constant_case(Rewriter *rewriter, Operation *op) {
    const Attribute *value = integer_constant(operand_of(op, 0));
    return value && replace_with_block(rewriter, op, body_of(op, index_switch_region_for(op, attribute_int64(value))),
                                       NO_VALUES);
}

const Pattern index_switch_patterns[] = {{take_constant_case}, FORWARDING_PATTERNS, {0}};
