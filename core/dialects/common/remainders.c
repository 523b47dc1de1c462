#include "core/dialects/common/remainders.h"

#include "core/ir/rewrite/rewriter.h"

/* The inner remainder, if the two divisors are in `relation`. */
static const Operation *match_nested(Context *context, const Operation *op,
                                     bool (*relation)(Arena *arena, Integer inner, Integer outer)) {
    const Operation *inner = defined_by(operand_of(op, 0), op->code);
    if (!inner || inner == op) return NULL;
    const Attribute *first = value_constant(operand_of(inner, 1)), *second = value_constant(operand_of(op, 1));
    if (!constant_has_lanes(first) || !constant_has_lanes(second) || first->type != second->type) return NULL;
    for (size_t lane = 0; lane < MAXIMUM(constant_lane_count(first), constant_lane_count(second)); lane++) {
        context_step(context);
        Integer inner_divisor = attribute_lane(context, first, lane);
        Integer outer_divisor = attribute_lane(context, second, lane);
        if (integer_is_zero(inner_divisor) || integer_is_zero(outer_divisor) ||
            !relation(&context->arena, inner_divisor, outer_divisor))
            return NULL;
    }
    return inner;
}

static bool is_multiple(Arena *arena, Integer inner, Integer outer) {
    return integer_is_zero(integer_remainder_unsigned(arena, inner, outer));
}

static bool is_at_most(UNUSED Arena *arena, Integer inner, Integer outer) {
    return integer_compare_unsigned(inner, outer) <= 0;
}

bool remainder_skip_inner(Rewriter *rewriter, Operation *op) {
    const Operation *inner = match_nested(rewriter->context, op, is_multiple);
    if (!inner) return false;
    Value *direct =
        build_value(rewriter, op->code, result_type(op, 0), VALUES(operand_of(inner, 0), operand_of(op, 1)));
    return rewriter_replace(rewriter, op, direct);
}

bool remainder_skip_outer(Rewriter *rewriter, Operation *op) {
    return match_nested(rewriter->context, op, is_at_most) && rewriter_replace(rewriter, op, operand_of(op, 0));
}
