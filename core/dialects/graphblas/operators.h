/* The named operators. One table says where each may be used and what it expands to, and the same table recognises a
 * region as an operator, so that a named op and its expansion cannot differ. */
#pragma once

#include "core/dialects/graphblas/graphblas.h"
#include "core/ir/builder.h"

typedef enum NamedOperator {
    NAMED_NONE,
    /* Of one value. */
    NAMED_IDENTITY,
    NAMED_ABS,
    NAMED_AINV,
    NAMED_MINV,
    NAMED_ACOS,
    NAMED_ASIN,
    NAMED_COS,
    NAMED_EXP,
    NAMED_LOG,
    NAMED_SIN,
    NAMED_SQRT,
    NAMED_TAN,
    NAMED_ISINF,
    NAMED_INFINITE,
    /* Of two. */
    NAMED_FIRST,
    NAMED_SECOND,
    NAMED_PAIR,
    NAMED_PLUS,
    NAMED_MINUS,
    NAMED_TIMES,
    NAMED_DIV,
    NAMED_RDIV,
    NAMED_MIN,
    NAMED_MAX,
    NAMED_FMIN,
    NAMED_FMAX,
    NAMED_EQ,
    NAMED_NE,
    NAMED_UNE,
    NAMED_LT,
    NAMED_LE,
    NAMED_GT,
    NAMED_GE,
    NAMED_LAND,
    NAMED_LOR,
    NAMED_POW,
    NAMED_ATAN2,
    NAMED_HYPOT,
    NAMED_MODULUS,
    NAMED_ANY,
    /* Of a position. */
    NAMED_ROW,
    NAMED_COLUMN,
    NAMED_INDEX,
    NAMED_OVERLAPI,
    NAMED_TRIL,
    NAMED_TRIU,
    /* With no expansion: only a named op can hold these. */
    NAMED_PROBABILITY,
    NAMED_COUNT,
    NAMED_ARGMIN,
    NAMED_ARGMAX,
    NAMED_LAST,
    NAMED_OPERATOR_COUNT,
} NamedOperator;

typedef enum OperatorUse {
    USE_APPLY = 1 << 0,
    USE_APPLY_THUNK = 1 << 1,
    USE_SELECT = 1 << 2,
    USE_SELECT_THUNK = 1 << 3,
    USE_UNION = 1 << 4, /* and as an accumulator */
    USE_INTERSECT = 1 << 5,
    USE_MULTIPLY = 1 << 6,
    USE_MONOID = 1 << 7,
    USE_AGGREGATE = 1 << 8, /* reduces, but is no monoid */
} OperatorUse;

const char *named_operator_name(NamedOperator named);
/* `uses` is a set of OperatorUse, of which any will do. */
bool named_operator_has_use(NamedOperator named, unsigned uses);
/* NAMED_NONE if no operator of those uses has the name. */
NamedOperator named_operator_find(Text name, unsigned uses);
/* What the operator needs that `element` is not, as "float"; NULL if it takes such elements. */
const char *named_operator_requirement(NamedOperator named, const Type *element);
/* mlir-graphblas's min, max, ne and isinf mishandle a NaN, and its hypot overflows. For floats this gives their
 * counterparts that act as C's do, and otherwise the operator itself. A front end builds with these. */
NamedOperator named_operator_ieee(NamedOperator named, const Type *element);
/* Whether it has an expansion for such elements. */
bool named_operator_expands(NamedOperator named, const Type *element);
/* The element type that it gives under `apply` or `intersect`: i8 for a comparison, i64 for a position. */
const Type *named_operator_result(Context *context, NamedOperator named, const Type *element);

/* What computes one role of an op. A comparison gives 0 or 1, and a position its number, in the type that the role
 * yields. Anything else gives the type of its operands, except that `abs` of a complex number is real. */
typedef struct KnownFunction {
    NamedOperator named; /* NAMED_NONE for a region that is no known operator */
    Value *thunk;        /* defined outside the region, or a constant anywhere; NULL for none */
    bool thunk_is_first;
} KnownFunction;

/* On the yield of an `add` or `agg` region: it is not taken for a known monoid. */
#define AS_WRITTEN_ATTRIBUTE "as_written"

/* For a named op, its operator: the aggregator for YIELD_AGG, and NAMED_NONE for an `update` with no accumulator.
 * For a generic op, what the region of that kind computes. YIELD_ADD and YIELD_AGG give a monoid only if the identity
 * region holds its identity too; `min` and `max` of floats may have the finite or the infinite one. */
KnownFunction graphblas_function(Context *context, const Operation *op, YieldKind kind);

/* A new, detached region that computes that role of a named op; it uses the op's thunk. The operator must expand. */
Region *graphblas_expand(Context *context, const Operation *op, YieldKind kind);
