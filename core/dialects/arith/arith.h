/* Integer and floating-point arithmetic on scalars, vectors and tensors. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    ARITH_BEFORE_FIRST = DIALECT_ARITH * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/arith/arith.def"
#undef OP
};

extern const Dialect arith_dialect;

typedef enum IntegerPredicate {
    CMPI_EQ,
    CMPI_NE,
    CMPI_SLT,
    CMPI_SLE,
    CMPI_SGT,
    CMPI_SGE,
    CMPI_ULT,
    CMPI_ULE,
    CMPI_UGT,
    CMPI_UGE,
} IntegerPredicate;

/* With a NaN operand, the ordered predicates are false and the unordered ones true. */
typedef enum FloatPredicate {
    CMPF_FALSE,
    CMPF_OEQ,
    CMPF_OGT,
    CMPF_OGE,
    CMPF_OLT,
    CMPF_OLE,
    CMPF_ONE,
    CMPF_ORD,
    CMPF_UEQ,
    CMPF_UGT,
    CMPF_UGE,
    CMPF_ULT,
    CMPF_ULE,
    CMPF_UNE,
    CMPF_UNO,
    CMPF_TRUE,
} FloatPredicate;

static inline IntegerPredicate cmpi_predicate(const Operation *op) {
    return (IntegerPredicate)property_of(op, 0)->bits.word;
}
static inline FloatPredicate cmpf_predicate(const Operation *op) {
    return (FloatPredicate)property_of(op, 0)->bits.word;
}
bool integer_predicate_holds(IntegerPredicate predicate, Integer left, Integer right);
bool float_predicate_holds(FloatPredicate predicate, FloatOrder order);
bool integer_predicate_is_reflexive(IntegerPredicate predicate);
/* The predicate that holds exactly when this one does not; the one that holds with the operands exchanged. */
IntegerPredicate integer_predicate_inverse(IntegerPredicate predicate);
IntegerPredicate integer_predicate_swapped(IntegerPredicate predicate);
/* The predicate with these outcomes, which must not all be the same. */
IntegerPredicate integer_predicate_for(bool if_less, bool if_equal, bool if_greater, bool is_signed);

typedef enum OverflowFlags { OVERFLOW_NONE = 0, OVERFLOW_NSW = 1, OVERFLOW_NUW = 2 } OverflowFlags;

const Attribute *arith_overflow_attribute(Context *context, unsigned flags);
/* Of addi, subi, muli, shli or trunci. */
static inline unsigned arith_overflow_flags(const Operation *op) {
    return (unsigned)property_of(op, 0)->items.items[0]->bits.word;
}

/* Builders. None of them folds. A constant of a vector or tensor type is a splat. */

Value *build_constant(Builder *builder, const Attribute *value);
Value *build_integer_constant(Builder *builder, const Type *type, int64_t value);
Value *build_float_constant(Builder *builder, const Type *type, double value);
Value *build_index_constant(Builder *builder, int64_t value);
Value *build_boolean_constant(Builder *builder, bool value);
/* Any op whose result has its operands' type, as ARITH_ADDI. */
Value *build_binary(Builder *builder, Opcode code, Value *left, Value *right);
Value *build_cmpi(Builder *builder, IntegerPredicate predicate, Value *left, Value *right);
Value *build_cmpf(Builder *builder, FloatPredicate predicate, Value *left, Value *right);
Value *build_select(Builder *builder, Value *condition, Value *if_true, Value *if_false);

/* For a dialect's materialize_constant: an arith.constant, or a ub.poison; NULL if neither can hold the value. */
Operation *arith_materialize_constant(Builder *builder, const Attribute *value, const Type *type);
