/* Canonicalization of integer arithmetic. Each rule shortens the chain that leads to its root or narrows it, so they
 * terminate. */
#include "core/dialects/arith/hooks.h"
#include "core/dialects/common/exact_integers.h"

static ALWAYS_INLINE const Attribute *scalar_operand(const Operation *op, size_t index) {
    const Attribute *constant = value_constant(operand_of(op, index));
    return attribute_is(constant, ATTRIBUTE_INTEGER) ? constant : NULL;
}

/* A rule that is true only modulo 2^width would make or hide an overflow there. */
static bool must_not_wrap(const Operation *op) { return operation_can_wrap(op) && operation_wants_exact_integers(op); }

static unsigned shared_flags(const Operation *first, const Operation *second) {
    return arith_overflow_flags(first) & arith_overflow_flags(second);
}

static bool replace_flagged(Rewriter *rewriter, Operation *op, unsigned flags, Opcode code, Value *left, Value *right) {
    const Attribute *property =
        flags == arith_overflow_flags(op) ? property_of(op, 0) : arith_overflow_attribute(rewriter->context, flags);
    Operation *merged =
        BUILD(rewriter, code, .operands = VALUES(left, right), .results = TYPES(left->type), .properties = {property});
    return rewriter_replace(rewriter, op, result_of(merged, 0));
}

static Value *build_like(Rewriter *rewriter, const Operation *op, Integer bits) {
    return build_constant(rewriter, attribute_scalar(rewriter->context, result_type(op, 0), bits));
}

/* x + c, x - c or c - x, for a scalar constant c. */
typedef struct Offset {
    const Operation *op;
    Value *variable;
    const Attribute *constant;
    bool negates_variable, negates_constant;
} Offset;

static ALWAYS_INLINE bool match_offset(const Operation *op, bool constant_is_first, Offset *offset) {
    bool subtracts = op->code == ARITH_SUBI;
    if (!subtracts && (constant_is_first || op->code != ARITH_ADDI)) return false;
    const Attribute *constant = scalar_operand(op, !constant_is_first);
    if (!constant) return false;
    *offset =
        (Offset){op, operand_of(op, constant_is_first), constant, constant_is_first, subtracts && !constant_is_first};
    return true;
}

static Integer merged_constant(Arena *arena, const Offset *outer, const Offset *inner, Integer first, Integer second) {
    if (inner->negates_constant && outer->negates_constant) return integer_add(arena, first, second);
    if (inner->negates_constant != outer->negates_variable) first = integer_negate(arena, first);
    return (outer->negates_constant ? integer_subtract : integer_add)(arena, first, second);
}

/* A flag holds only if the merged constant does not wrap: in i8, (-100 + 100) + 100 fits and -100 + -56 does not. */
static unsigned flags_that_hold(Arena *arena, unsigned flags, const Offset *outer, const Offset *inner) {
    /* In these forms, constants that wrap as unsigned numbers broke nuw for every x already. */
    unsigned at_risk = inner->op->code == ARITH_ADDI || outer->negates_constant ? flags & OVERFLOW_NSW : flags;
    for (unsigned flag = OVERFLOW_NSW; flag <= OVERFLOW_NUW; flag++) {
        if (!(at_risk & flag)) continue;
        Integer (*resize)(Arena *, Integer, uint32_t) =
            flag == OVERFLOW_NSW ? integer_resize_signed : integer_resize_unsigned;
        uint32_t width = inner->constant->bits.width;
        Integer exact = merged_constant(arena, outer, inner, resize(arena, inner->constant->bits, width + 2),
                                        resize(arena, outer->constant->bits, width + 2));
        if (!integer_equal(exact, resize(arena, resize(arena, exact, width), width + 2))) flags &= ~flag;
    }
    return flags;
}

static bool merge_offsets(Rewriter *rewriter, Operation *op, const Offset *outer, const Offset *inner) {
    Arena *arena = &rewriter->context->arena;
    const Offset *leftmost = outer->negates_variable ? outer : inner;
    fuse_with_constant(rewriter, leftmost->op, !leftmost->negates_variable);
    /* Upstream keeps no flags in (x + c) - d. */
    unsigned flags =
        inner->op->code == ARITH_ADDI && outer->negates_constant ? OVERFLOW_NONE : shared_flags(op, inner->op);
    flags = flags_that_hold(arena, flags, outer, inner);
    Value *sum =
        build_like(rewriter, op, merged_constant(arena, outer, inner, inner->constant->bits, outer->constant->bits));
    if (inner->negates_variable != outer->negates_variable)
        return replace_flagged(rewriter, op, flags, ARITH_SUBI, sum, inner->variable);
    Opcode code = inner->negates_constant && outer->negates_constant ? ARITH_SUBI : ARITH_ADDI;
    return replace_flagged(rewriter, op, flags, code, inner->variable, sum);
}

/* An offset of an offset is one offset, as in 5 - (x - 3) -> 8 - x. */
bool arith_combine_offsets(Rewriter *rewriter, Operation *op) {
    Offset outer, inner;
    if (!match_offset(op, false, &outer) && !match_offset(op, true, &outer)) return false;
    const Operation *source = value_definition(outer.variable);
    if (!source || (!match_offset(source, false, &inner) && !match_offset(source, true, &inner))) return false;
    return !must_not_wrap(op) && merge_offsets(rewriter, op, &outer, &inner);
}

/* x + y * -1 -> x - y, and likewise with the product first. */
bool arith_add_of_negation(Rewriter *rewriter, Operation *op) {
    for (size_t side = 2; side-- > 0;) {
        const Operation *product = operand_defined_by(op, side, ARITH_MULI);
        if (!product || !match_all_ones(rewriter->context, value_constant(operand_of(product, 1)))) continue;
        fuse_with_constant(rewriter, product, 1);
        return rewriter_replace(rewriter, op,
                                build_binary(rewriter, ARITH_SUBI, operand_of(op, !side), operand_of(product, 0)));
    }
    return false;
}

/* (x - y) - x -> 0 - y */
bool arith_cancel_minuend(Rewriter *rewriter, Operation *op) {
    const Operation *inner = operand_defined_by(op, 0, ARITH_SUBI);
    if (!inner || operand_of(inner, 0) != operand_of(op, 1) || !type_holds_constant(result_type(op, 0))) return false;
    rewriter_fuse_location(rewriter, inner);
    Value *zero = build_integer_constant(rewriter, result_type(op, 0), 0);
    return replace_flagged(rewriter, op, shared_flags(op, inner), ARITH_SUBI, zero, operand_of(inner, 1));
}

/* (x * c) * d -> x * (c * d). If c * d wraps, the flags leave only x = 0, which is safe, and in i8 x = -1 with
 * c * d = 128, where nsw must go. */
bool arith_combine_factors(Rewriter *rewriter, Operation *op) {
    const Operation *inner = operand_defined_by(op, 0, ARITH_MULI);
    const Attribute *first = inner ? scalar_operand(inner, 1) : NULL, *second = first ? scalar_operand(op, 1) : NULL;
    if (!second || must_not_wrap(op)) return false;
    fuse_with_constant(rewriter, inner, 1);
    Integer product = integer_multiply(&rewriter->context->arena, first->bits, second->bits);
    unsigned flags = shared_flags(op, inner);
    if (integer_is_signed_minimum(product) && integer_is_negative(first->bits) == integer_is_negative(second->bits))
        flags &= ~(unsigned)OVERFLOW_NSW;
    return replace_flagged(rewriter, op, flags, ARITH_MULI, operand_of(inner, 0), build_like(rewriter, op, product));
}

/* An extended sum or product whose second result is unused is the plain one, unless that may not wrap. */
bool arith_drop_unused_extension(Rewriter *rewriter, Operation *op) {
    if (result_of(op, 1)->uses || operation_wants_exact_integers(op)) return false;
    Opcode plain = op->code == ARITH_ADDUI_EXTENDED ? ARITH_ADDI : ARITH_MULI;
    rewriter_replace_uses(rewriter, result_of(op, 0),
                          build_binary(rewriter, plain, operand_of(op, 0), operand_of(op, 1)));
    return rewriter_erase(rewriter, op);
}

/* mulsi_extended(x, 1) -> x and its sign. Wrong for i1, where that bit pattern is -1. */
bool arith_signed_product_by_one(Rewriter *rewriter, Operation *op) {
    Value *value = operand_of(op, 0);
    const Type *lane = type_lane(value->type);
    if (lane->width == 1 || type_is_index(lane) || !match_one(rewriter->context, value_constant(operand_of(op, 1))))
        return false;
    Value *negative = build_cmpi(rewriter, CMPI_SLT, value, build_integer_constant(rewriter, value->type, 0));
    return rewriter_replace_all(rewriter, op,
                                VALUES(value, build_value(rewriter, ARITH_EXTSI, value->type, VALUES(negative))));
}

const Operation *match_extended_pair(Rewriter *rewriter, const Operation *op, Value **left, Value **right) {
    const Operation *first = defined_by_extension(operand_of(op, 0));
    const Operation *second = first ? operand_defined_by(op, 1, first->code) : NULL;
    if (!second || operand_type(first, 0) != operand_type(second, 0)) return NULL;
    rewriter_fuse_location(rewriter, first);
    rewriter_fuse_location(rewriter, second);
    *left = operand_of(first, 0);
    *right = operand_of(second, 0);
    return first;
}

/* and(ext(x), ext(y)) -> ext(and(x, y)), and likewise or and xor. */
bool arith_narrow_bitwise(Rewriter *rewriter, Operation *op) {
    Value *left, *right;
    const Operation *extension = match_extended_pair(rewriter, op, &left, &right);
    if (!extension) return false;
    Value *narrow = build_binary(rewriter, op->code, left, right);
    return rewriter_replace(rewriter, op, build_value(rewriter, extension->code, result_type(op, 0), VALUES(narrow)));
}
