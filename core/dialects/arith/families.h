/* The parts of a row that arith's floating-point ops share with math's. */
#pragma once

#include "core/dialects/common/elementwise.h"

/* In the order of their keywords. */
typedef enum FastMathFlags {
    FASTMATH_REASSOC = 1 << 0,
    FASTMATH_NNAN = 1 << 1,
    FASTMATH_NINF = 1 << 2,
    FASTMATH_NSZ = 1 << 3,
    FASTMATH_ARCP = 1 << 4,
    FASTMATH_CONTRACT = 1 << 5,
    FASTMATH_AFN = 1 << 6,
    FASTMATH_FAST = (1 << 7) - 1,
} FastMathFlags;

extern const AttributeConstraint arith_fastmath_property;
const Attribute *arith_no_fastmath(Context *context);

/* Of a property that may be absent. */
static inline unsigned flags_of(const Attribute *flags) {
    return flags ? (unsigned)flags->items.items[0]->bits.word : 0;
}
/* The fast-math flags are the last property of every op that has them. */
static inline bool has_fastmath(const Operation *op, unsigned flags) {
    return op->property_count && (flags_of(property_of(op, op->property_count - 1u)) & flags) == flags;
}
static inline bool arith_excludes_values(const Operation *op) {
    return has_fastmath(op, FASTMATH_NNAN) || has_fastmath(op, FASTMATH_NINF);
}

extern const ValueDefinition arith_float_operand[], arith_float_pair[], arith_float_result[];
extern const PropertyDefinition arith_fastmath_properties[];

#define ARITH_FASTMATH_PROPERTY                                                                                        \
    { "fastmath", &arith_fastmath_property, .default_value = arith_no_fastmath }
#define ARITH_FASTMATH_FORMAT " (`fastmath` `` $fastmath^)?"
#define ARITH_FLOAT_RESULT(more_traits, operand_format)                                                                \
    .results = arith_float_result, .properties = arith_fastmath_properties,                                            \
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_OPERAND_AND_RESULT_TYPE | (more_traits),                     \
    .format = operand_format ARITH_FASTMATH_FORMAT " attr-dict `:` type($result)"
#define ARITH_FLOAT_UNARY .operands = arith_float_operand, ARITH_FLOAT_RESULT(0, "$operand")
#define ARITH_FLOAT_BINARY(more_traits)                                                                                \
    .operands = arith_float_pair, .may_give_poison = arith_excludes_values,                                            \
    ARITH_FLOAT_RESULT(more_traits, "$lhs `,` $rhs")
