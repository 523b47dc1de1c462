/* The table behind operators.h: each operator as a short program over scalars. Private to the dialect. */
#pragma once

#include "core/dialects/graphblas/operators.h"

/* What a step reads. Constants have the element type. */
typedef enum Term {
    TERM_NONE,
    TERM_A,
    TERM_B,
    TERM_ROW,
    TERM_COLUMN,
    TERM_INNER,
    TERM_ZERO,
    TERM_ONE,
    TERM_SIGN_POSITION,
    TERM_LARGEST,
    TERM_SMALLEST,
    TERM_INFINITY,
    TERM_MINUS_INFINITY,
    TERM_NAN,
    TERM_FIRST_STEP, /* plus n: the result of step n */
} Term;

static inline bool term_is_position(Term term) { return term >= TERM_ROW && term <= TERM_INNER; }
static inline bool term_is_constant(Term term) { return term >= TERM_ZERO && term < TERM_FIRST_STEP; }

typedef struct FormulaStep {
    Opcode code;
    uint8_t operands[3]; /* terms */
    uint8_t predicate;   /* of a comparison */
} FormulaStep;

enum { MAX_FORMULA_STEPS = 6 };

/* Its value is that of the last step; with no steps, that of `term`. With neither, there is no such formula. */
typedef struct Formula {
    FormulaStep steps[MAX_FORMULA_STEPS];
    uint8_t term;
} Formula;

typedef enum ElementDomain { DOMAIN_INTEGER, DOMAIN_FLOAT, DOMAIN_COMPLEX, DOMAIN_COUNT } ElementDomain;

typedef struct OperatorRow {
    const char *name;
    unsigned uses;
    enum { GIVES_ELEMENT, GIVES_TRUTH, GIVES_POSITION } gives;
    Formula formulas[DOMAIN_COUNT];
    Term identity;          /* of a monoid */
    Opcode integer_synonym; /* one op that computes the same from A, and B if it takes two */
    NamedOperator ieee;     /* for floats, the counterpart that acts as C's function does */
} OperatorRow;

extern const OperatorRow operator_rows[NAMED_OPERATOR_COUNT];

/* NULL if the operator has no expansion for such elements. */
const Formula *operator_formula(NamedOperator named, const Type *element);
Term formula_result(const Formula *formula);
/* The attribute of the constant op that holds a constant term. */
const Attribute *term_constant(Context *context, Term term, const Type *type);
/* The type that a position is cast to on its way to being a `type`. */
const Type *position_carrier(Context *context, const Type *type);
/* The operator that a named op holds for that role, as it is written. */
NamedOperator written_operator(const Operation *op, YieldKind kind);
