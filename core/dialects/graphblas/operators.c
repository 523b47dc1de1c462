#include <float.h>
#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/graphblas/formulas.h"
#include "core/dialects/math/math.h"

// clang-format off
#define A TERM_A
#define B TERM_B
#define STEP(number) (TERM_FIRST_STEP + (number))
#define DO(code, ...) {code, {__VA_ARGS__}}
#define CMPI(predicate, left, right) {ARITH_CMPI, {left, right}, CMPI_##predicate}
#define CMPF(predicate, left, right) {ARITH_CMPF, {left, right}, CMPF_##predicate}
#define INTEGER(...) .formulas[DOMAIN_INTEGER] = {{__VA_ARGS__}}
#define FLOAT(...) .formulas[DOMAIN_FLOAT] = {{__VA_ARGS__}}
#define COMPLEX(...) .formulas[DOMAIN_COMPLEX] = {{__VA_ARGS__}}
#define ALWAYS(...) .formulas = {{__VA_ARGS__}, {__VA_ARGS__}, {__VA_ARGS__}}
#define JUST(value) ALWAYS(.term = (value))

#define ARITHMETIC(integer, real, complex, ...) \
    INTEGER(DO(integer, __VA_ARGS__)), FLOAT(DO(real, __VA_ARGS__)), COMPLEX(DO(complex, __VA_ARGS__))
#define FUNCTION(real, complex) USE_APPLY, FLOAT(DO(real, A)), COMPLEX(DO(complex, A))
#define COMPARISON(integer, real) \
    BINARY | USE_SELECT_THUNK, GIVES_TRUTH, INTEGER(CMPI(integer, A, B)), FLOAT(CMPF(real, A, B))
#define EXTREME(integer, real) \
    INTEGER(CMPI(integer, A, B), DO(ARITH_SELECT, STEP(0), A, B)), \
    FLOAT(CMPF(real, A, B), DO(ARITH_SELECT, STEP(0), A, B))
#define EXTREME_NUMBER(real) \
    FLOAT(CMPF(real, A, B), CMPF(UNO, B, B), DO(ARITH_ORI, STEP(0), STEP(1)), DO(ARITH_SELECT, STEP(2), A, B))
/* Any nonzero value is true. */
#define LOGICAL(code) \
    USE_MULTIPLY | USE_MONOID, GIVES_TRUTH, \
    INTEGER(CMPI(NE, A, TERM_ZERO), CMPI(NE, B, TERM_ZERO), DO(code, STEP(0), STEP(1)))
#define MAGNITUDE DO(ARITH_SHRSI, A, TERM_SIGN_POSITION), DO(ARITH_ADDI, STEP(0), A), DO(ARITH_XORI, STEP(0), STEP(1))
#define OTHER_LEG DO(ARITH_MULF, A, A), DO(ARITH_SUBF, TERM_ONE, STEP(0)), DO(MATH_SQRT, STEP(1))
#define TANGENT(cos, sin, divide) DO(cos, A), DO(sin, A), DO(divide, STEP(1), STEP(0))

enum {
    PAIRWISE = USE_INTERSECT | USE_MULTIPLY,
    BINARY = PAIRWISE | USE_APPLY_THUNK,
    MONOID = BINARY | USE_UNION | USE_MONOID,
};

const OperatorRow operator_rows[NAMED_OPERATOR_COUNT] = {
    [NAMED_NONE] = {""},
    [NAMED_IDENTITY] = {"identity", USE_APPLY, JUST(A)},
    [NAMED_ABS] = {"abs", USE_APPLY, INTEGER(MAGNITUDE), FLOAT(DO(MATH_ABSF, A)), COMPLEX(DO(COMPLEX_ABS, A)),
                   .integer_synonym = MATH_ABSI},
    [NAMED_AINV] = {"ainv", USE_APPLY, INTEGER(DO(ARITH_SUBI, TERM_ZERO, A)), FLOAT(DO(ARITH_NEGF, A)),
                    COMPLEX(DO(COMPLEX_NEG, A))},
    [NAMED_MINV] = {"minv", USE_APPLY,
                    INTEGER(MAGNITUDE, CMPI(EQ, STEP(2), TERM_ONE), DO(ARITH_EXTSI, STEP(3)),
                            DO(ARITH_ANDI, STEP(4), A)),
                    FLOAT(DO(ARITH_DIVF, TERM_ONE, A)), COMPLEX(DO(COMPLEX_DIV, TERM_ONE, A))},
    [NAMED_ACOS] = {"acos", USE_APPLY, FLOAT(OTHER_LEG, DO(MATH_ATAN2, STEP(2), A))},
    [NAMED_ASIN] = {"asin", USE_APPLY, FLOAT(OTHER_LEG, DO(MATH_ATAN2, A, STEP(2)))},
    [NAMED_COS] = {"cos", FUNCTION(MATH_COS, COMPLEX_COS)},
    [NAMED_EXP] = {"exp", FUNCTION(MATH_EXP, COMPLEX_EXP)},
    [NAMED_LOG] = {"log", FUNCTION(MATH_LOG, COMPLEX_LOG)},
    [NAMED_SIN] = {"sin", FUNCTION(MATH_SIN, COMPLEX_SIN)},
    [NAMED_SQRT] = {"sqrt", FUNCTION(MATH_SQRT, COMPLEX_SQRT)},
    [NAMED_TAN] = {"tan", USE_APPLY, FLOAT(TANGENT(MATH_COS, MATH_SIN, ARITH_DIVF)),
                   COMPLEX(TANGENT(COMPLEX_COS, COMPLEX_SIN, COMPLEX_DIV))},
    /* As in mlir-graphblas it means "not finite", so it holds for NaN. */
    [NAMED_ISINF] = {"isinf", USE_APPLY | USE_SELECT, GIVES_TRUTH,
                     FLOAT(CMPF(UEQ, A, TERM_INFINITY), CMPF(UEQ, A, TERM_MINUS_INFINITY),
                           DO(ARITH_ORI, STEP(0), STEP(1))),
                     .ieee = NAMED_INFINITE},
    [NAMED_INFINITE] = {"infinite", USE_APPLY | USE_SELECT, GIVES_TRUTH,
                        FLOAT(DO(MATH_ABSF, A), CMPF(OEQ, STEP(0), TERM_INFINITY))},

    [NAMED_FIRST] = {"first", BINARY | USE_UNION | USE_AGGREGATE, JUST(A)},
    [NAMED_SECOND] = {"second", BINARY | USE_UNION, JUST(B)},
    [NAMED_PAIR] = {"pair", PAIRWISE, JUST(TERM_ONE)},
    [NAMED_PLUS] = {"plus", MONOID, ARITHMETIC(ARITH_ADDI, ARITH_ADDF, COMPLEX_ADD, A, B), .identity = TERM_ZERO},
    [NAMED_MINUS] = {"minus", BINARY, ARITHMETIC(ARITH_SUBI, ARITH_SUBF, COMPLEX_SUB, A, B)},
    [NAMED_TIMES] = {"times", MONOID, ARITHMETIC(ARITH_MULI, ARITH_MULF, COMPLEX_MUL, A, B), .identity = TERM_ONE},
    [NAMED_DIV] = {"div", BINARY, ARITHMETIC(ARITH_DIVSI, ARITH_DIVF, COMPLEX_DIV, A, B)},
    [NAMED_RDIV] = {"rdiv", PAIRWISE, ARITHMETIC(ARITH_DIVSI, ARITH_DIVF, COMPLEX_DIV, B, A)},
    [NAMED_MIN] = {"min", MONOID, EXTREME(SLT, OLT), .identity = TERM_LARGEST, .integer_synonym = ARITH_MINSI,
                   .ieee = NAMED_FMIN},
    [NAMED_MAX] = {"max", MONOID, EXTREME(SGT, OGT), .identity = TERM_SMALLEST, .integer_synonym = ARITH_MAXSI,
                   .ieee = NAMED_FMAX},
    [NAMED_FMIN] = {"fmin", MONOID, EXTREME_NUMBER(OLT), .identity = TERM_NAN},
    [NAMED_FMAX] = {"fmax", MONOID, EXTREME_NUMBER(OGT), .identity = TERM_NAN},
    [NAMED_EQ] = {"eq", COMPARISON(EQ, OEQ), COMPLEX(DO(COMPLEX_EQ, A, B))},
    [NAMED_NE] = {"ne", COMPARISON(NE, ONE), COMPLEX(DO(COMPLEX_NEQ, A, B)), .ieee = NAMED_UNE},
    [NAMED_UNE] = {"une", BINARY | USE_SELECT_THUNK, GIVES_TRUTH, FLOAT(CMPF(UNE, A, B))},
    [NAMED_LT] = {"lt", COMPARISON(SLT, OLT)},
    [NAMED_LE] = {"le", COMPARISON(SLE, OLE)},
    [NAMED_GT] = {"gt", COMPARISON(SGT, OGT)},
    [NAMED_GE] = {"ge", COMPARISON(SGE, OGE)},
    [NAMED_LAND] = {"land", LOGICAL(ARITH_ANDI), .identity = TERM_ONE},
    [NAMED_LOR] = {"lor", LOGICAL(ARITH_ORI), .identity = TERM_ZERO},
    [NAMED_POW] = {"pow", BINARY, FLOAT(DO(MATH_POWF, A, B)), COMPLEX(DO(COMPLEX_POW, A, B))},
    [NAMED_ATAN2] = {"atan2", PAIRWISE, FLOAT(DO(MATH_ATAN2, A, B))},
    [NAMED_HYPOT] = {"hypot", PAIRWISE,
                     FLOAT(DO(ARITH_MULF, A, A), DO(ARITH_MULF, B, B), DO(ARITH_ADDF, STEP(0), STEP(1)),
                           DO(MATH_SQRT, STEP(2))),
                     .ieee = NAMED_MODULUS},
    [NAMED_MODULUS] = {"modulus", PAIRWISE, FLOAT(DO(COMPLEX_CREATE, A, B), DO(COMPLEX_ABS, STEP(0)))},
    [NAMED_ANY] = {"any", USE_MONOID, JUST(B), .identity = TERM_ZERO},

    [NAMED_ROW] = {"row", USE_APPLY | USE_MULTIPLY, GIVES_POSITION, JUST(TERM_ROW)},
    [NAMED_COLUMN] = {"column", USE_APPLY | USE_MULTIPLY, GIVES_POSITION, JUST(TERM_COLUMN)},
    [NAMED_INDEX] = {"index", USE_APPLY, GIVES_POSITION, JUST(TERM_ROW)},
    [NAMED_OVERLAPI] = {"overlapi", USE_MULTIPLY, GIVES_POSITION, JUST(TERM_INNER)},
    [NAMED_TRIL] = {"tril", USE_SELECT, GIVES_TRUTH, ALWAYS({CMPI(ULT, TERM_COLUMN, TERM_ROW)})},
    [NAMED_TRIU] = {"triu", USE_SELECT, GIVES_TRUTH, ALWAYS({CMPI(UGT, TERM_COLUMN, TERM_ROW)})},

    [NAMED_PROBABILITY] = {"probability", USE_SELECT},
    [NAMED_COUNT] = {"count", USE_AGGREGATE, GIVES_POSITION},
    [NAMED_ARGMIN] = {"argmin", USE_AGGREGATE, GIVES_POSITION},
    [NAMED_ARGMAX] = {"argmax", USE_AGGREGATE, GIVES_POSITION},
    [NAMED_LAST] = {"last", USE_AGGREGATE},
};
// clang-format on

const char *named_operator_name(NamedOperator named) { return operator_rows[named].name; }

bool named_operator_has_use(NamedOperator named, unsigned uses) { return (operator_rows[named].uses & uses) != 0; }

NamedOperator named_operator_find(Text name, unsigned uses) {
    for (NamedOperator named = NAMED_NONE; named < NAMED_OPERATOR_COUNT; named++)
        if (named_operator_has_use(named, uses) && text_is(name, operator_rows[named].name)) return named;
    return NAMED_NONE;
}

NamedOperator named_operator_ieee(NamedOperator named, const Type *element) {
    return type_is_float(element) && operator_rows[named].ieee ? operator_rows[named].ieee : named;
}

NamedOperator written_operator(const Operation *op, YieldKind kind) {
    return named_operator_find(graphblas_operator_name(op, kind), ~0u);
}

/* DOMAIN_COUNT for elements that arith cannot compute with, such as unsigned integers. */
static ElementDomain domain_of(const Type *element) {
    if (type_is_signless(element) && element->width > 0) return DOMAIN_INTEGER;
    if (type_is_float(element)) return DOMAIN_FLOAT;
    return element->kind == TYPE_COMPLEX && type_is_float(element->element) ? DOMAIN_COMPLEX : DOMAIN_COUNT;
}

static bool has_formula(NamedOperator named, ElementDomain domain) {
    return domain != DOMAIN_COUNT && formula_result(&operator_rows[named].formulas[domain]) != TERM_NONE;
}

const Formula *operator_formula(NamedOperator named, const Type *element) {
    return has_formula(named, domain_of(element)) ? &operator_rows[named].formulas[domain_of(element)] : NULL;
}

bool named_operator_expands(NamedOperator named, const Type *element) { return has_formula(named, domain_of(element)); }

Term formula_result(const Formula *formula) {
    uint32_t count = 0;
    while (count < MAX_FORMULA_STEPS && formula->steps[count].code) count++;
    return count ? (Term)STEP(count - 1) : (Term)formula->term;
}

const char *named_operator_requirement(NamedOperator named, const Type *element) {
    ElementDomain domain = domain_of(element);
    if (named == NAMED_ARGMIN || named == NAMED_ARGMAX) return domain == DOMAIN_COMPLEX ? "real" : NULL;
    bool on_integers = has_formula(named, DOMAIN_INTEGER), on_floats = has_formula(named, DOMAIN_FLOAT);
    if (domain == DOMAIN_COUNT || has_formula(named, domain) || (!on_integers && !on_floats)) return NULL;
    return on_integers && on_floats ? "real" : on_floats ? "float" : "integer";
}

const Type *named_operator_result(Context *context, NamedOperator named, const Type *element) {
    switch (operator_rows[named].gives) {
    case GIVES_TRUTH: return type_integer(context, 8);
    case GIVES_POSITION: return type_integer(context, 64);
    default: return named == NAMED_ABS && element->kind == TYPE_COMPLEX ? element->element : element;
    }
}

const Type *position_carrier(Context *context, const Type *type) {
    return type_integer(context, type->kind == TYPE_COMPLEX ? type->element->width : type->width);
}

/* mlir-graphblas writes the identities of min and max as the finite extremes. */
static const Attribute *largest_float(Context *context, const Type *type, bool negated) {
    Arena *arena = &context->arena;
    Integer bits = float_from_double(arena, type->float_kind, INFINITY);
    if (float_is_infinite(type->float_kind, bits))
        bits = integer_subtract(arena, bits, integer_from_unsigned(arena, bits.width, 1));
    if (type->float_kind == FLOAT_F80) bits = float_from_double(arena, FLOAT_F80, DBL_MAX); /* an explicit leading 1 */
    return attribute_scalar(context, type, negated ? float_negate(arena, type->float_kind, bits) : bits);
}

static const Attribute *float_constant(Context *context, Term term, const Type *type) {
    switch (term) {
    case TERM_LARGEST: return largest_float(context, type, false);
    case TERM_SMALLEST: return largest_float(context, type, true);
    case TERM_INFINITY: return attribute_float(context, type, INFINITY);
    case TERM_MINUS_INFINITY: return attribute_float(context, type, -INFINITY);
    case TERM_NAN: return attribute_float(context, type, NAN);
    default: return attribute_float(context, type, term == TERM_ONE);
    }
}

static const Attribute *integer_constant(Context *context, Term term, const Type *type) {
    switch (term) {
    case TERM_LARGEST: return attribute_scalar(context, type, integer_signed_maximum(&context->arena, type->width));
    case TERM_SMALLEST: return attribute_scalar(context, type, integer_signed_minimum(&context->arena, type->width));
    case TERM_SIGN_POSITION: return attribute_integer(context, type, type->width - 1);
    default: return attribute_integer(context, type, term == TERM_ONE);
    }
}

const Attribute *term_constant(Context *context, Term term, const Type *type) {
    if (type->kind == TYPE_COMPLEX) return complex_attribute(context, type, term == TERM_ONE, 0);
    return type_is_float(type) ? float_constant(context, term, type) : integer_constant(context, term, type);
}
