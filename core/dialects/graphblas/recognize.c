/* From a region to the operator that it computes. A formula is matched against the graph of values, so the order of
 * the ops and the place of the constants do not matter. */
#include "core/dialects/arith/arith.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/graphblas/formulas.h"
#include "core/ir/analysis/effects.h"

typedef struct Match {
    Context *context;
    const Block *body;
    RoleSignature signature;
    const Formula *formula;
    Term thunk_term; /* TERM_A or TERM_B if that one is not an argument */
    Value *thunk;
} Match;

static bool is_constant_term(const Match *match, const Value *value, Term term, const Type *type) {
    return value->type == type && value_constant(value) &&
           value_constant(value) == term_constant(match->context, term, type);
}

static bool match_thunk(Match *match, Value *value) {
    const Attribute *constant = value_constant(value);
    if (value->type != match->signature.element || (!constant && value_block(value) == match->body)) return false;
    if (!match->thunk) match->thunk = value;
    return value == match->thunk || (constant && constant == value_constant(match->thunk));
}

static bool is_argument_term(const Match *match, const Value *value, Term term) {
    uint32_t index = term_is_position(term) ? match->signature.values + (term - TERM_ROW)
                                            : term == TERM_B && match->signature.values == 2;
    return index < match->body->arguments.count && value == argument_of(match->body, index);
}

static FloatPredicate float_predicate_swapped(FloatPredicate predicate) {
    switch (predicate) {
    case CMPF_OLT: return CMPF_OGT;
    case CMPF_OGT: return CMPF_OLT;
    case CMPF_OLE: return CMPF_OGE;
    case CMPF_OGE: return CMPF_OLE;
    default: return predicate; /* the others that formulas use are symmetric */
    }
}

/* Whether `op` is the step, given that its first two operands are or are not exchanged. */
static bool is_step(const Operation *op, const FormulaStep *step, bool swapped) {
    if (op->code == ARITH_CMPI)
        return cmpi_predicate(op) == (swapped ? integer_predicate_swapped(step->predicate) : step->predicate);
    if (op->code == ARITH_CMPF)
        return cmpf_predicate(op) == (swapped ? float_predicate_swapped(step->predicate) : step->predicate);
    return !swapped || has_trait(op, TRAIT_COMMUTATIVE);
}

static bool match_term(Match *match, Term term, Value *value);

static bool match_step(Match *match, const FormulaStep *step, const Operation *op, bool swapped) {
    if (!is_step(op, step, swapped)) return false;
    Value *thunk = match->thunk;
    uint32_t index = 0;
    while (index < op->operand_count &&
           match_term(match, step->operands[index], operand_of(op, swapped ? 1 - index : index)))
        index++;
    if (index < op->operand_count) match->thunk = thunk;
    return index == op->operand_count;
}

static bool match_term(Match *match, Term term, Value *value) {
    if (term == match->thunk_term) return match_thunk(match, value);
    if (term_is_constant(term)) return is_constant_term(match, value, term, match->signature.element);
    if (term < TERM_FIRST_STEP) return is_argument_term(match, value, term);
    const FormulaStep *step = &match->formula->steps[term - TERM_FIRST_STEP];
    const Operation *op = defined_by(value, step->code);
    return op && (match_step(match, step, op, false) || match_step(match, step, op, true));
}

static Value *operand_through(const Value *value, Opcode code) {
    const Operation *op = value ? defined_by(value, code) : NULL;
    return op ? operand_of(op, 0) : NULL;
}

/* The i1 of which `value` is the 0 or 1, as expanded or as canonicalized; NULL if there is none. */
static Value *truth_behind(const Match *match, Value *value) {
    if (type_is_boolean(value->type)) return value;
    const Operation *op = value_definition(value);
    if (!op || op->operand_count == 0 || !type_is_boolean(operand_type(op, 0))) return NULL;
    bool is_number = op->code == ARITH_EXTUI || op->code == ARITH_UITOFP ||
                     (op->code == ARITH_SELECT && is_constant_term(match, operand_of(op, 1), TERM_ONE, value->type) &&
                      is_constant_term(match, operand_of(op, 2), TERM_ZERO, value->type));
    return is_number ? operand_of(op, 0) : NULL;
}

/* The index of which `value` is the number; NULL if there is none. */
static Value *position_behind(const Match *match, Value *value) {
    const Operation *create = defined_by(value, COMPLEX_CREATE);
    Value *number = value;
    if (create && is_constant_term(match, operand_of(create, 1), TERM_ZERO, value->type->element))
        number = operand_of(create, 0);
    if (type_is_float(number->type)) number = operand_through(number, ARITH_SITOFP);
    Value *position = operand_through(number, ARITH_INDEX_CAST);
    return position && number->type == position_carrier(match->context, value->type) ? position : NULL;
}

static bool match_formula(Match *match, const Formula *formula, Value *value) {
    match->formula = formula;
    match->thunk = NULL;
    return match_term(match, formula_result(formula), value);
}

static bool match_operator(Match *match, NamedOperator named) {
    const OperatorRow *row = &operator_rows[named];
    const Formula *formula = operator_formula(named, match->signature.element);
    if (!formula) return false;
    Value *value = graphblas_yielded(match->body);
    if (row->gives == GIVES_TRUTH) value = truth_behind(match, value);
    if (row->gives == GIVES_POSITION) value = position_behind(match, value);
    if (!value) return false;
    const Formula synonym = {{{row->integer_synonym, {TERM_A, TERM_B}}}};
    return match_formula(match, formula, value) || (row->integer_synonym && match_formula(match, &synonym, value));
}

static KnownFunction find_operator(Match *match, unsigned uses, Term thunk_term) {
    match->thunk_term = thunk_term;
    for (NamedOperator named = NAMED_NONE; named < NAMED_OPERATOR_COUNT; named++)
        if (named_operator_has_use(named, uses) && match_operator(match, named))
            return (KnownFunction){named, match->thunk, thunk_term == TERM_A};
    return (KnownFunction){NAMED_NONE};
}

/* An op beside the formula would not be run, so none may have an effect or be able to fail. */
static bool computes_only_its_result(const Block *body) {
    const Operation *last = value_definition(graphblas_yielded(body));
    FOR_EACH_OPERATION (op, body) {
        bool is_inert = op->region_count == 0 && operation_effects(op) == 0 && operation_is_speculatable(op);
        if (!is_inert && op != last && op->code != GRAPHBLAS_COMMENT) return false;
    }
    return true;
}

static bool holds_identity(const Match *match, const Block *body, NamedOperator monoid) {
    const Value *value = graphblas_yielded(body);
    const Type *element = match->signature.element;
    Term identity = operator_rows[monoid].identity;
    if (!computes_only_its_result(body)) return false;
    if (is_constant_term(match, value, identity, element)) return true;
    if (!type_is_float(element) || (identity != TERM_LARGEST && identity != TERM_SMALLEST)) return false;
    return is_constant_term(match, value, identity == TERM_LARGEST ? TERM_INFINITY : TERM_MINUS_INFINITY, element);
}

static KnownFunction find_monoid(Match *match, const Block *identity) {
    if (operation_attribute(match->body->last, AS_WRITTEN_ATTRIBUTE)) return (KnownFunction){NAMED_NONE};
    KnownFunction function = find_operator(match, USE_MONOID, TERM_NONE);
    return function.named && holds_identity(match, identity, function.named) ? function : (KnownFunction){NAMED_NONE};
}

static KnownFunction find_unary(Match *match, unsigned plain_uses, unsigned thunk_uses) {
    KnownFunction function = find_operator(match, plain_uses, TERM_NONE);
    if (!function.named) function = find_operator(match, thunk_uses, TERM_B);
    return function.named ? function : find_operator(match, thunk_uses, TERM_A);
}

static KnownFunction named_function(const Operation *op, YieldKind kind) {
    NamedOperator named = written_operator(op, kind);
    bool takes_thunk = named_operator_has_use(named, USE_APPLY_THUNK) || named == NAMED_PROBABILITY;
    Value *thunk = takes_thunk ? graphblas_thunk(op) : NULL;
    return (KnownFunction){named == NAMED_INDEX ? NAMED_ROW : named, thunk, thunk && thunk == operand_of(op, 0)};
}

KnownFunction graphblas_function(Context *context, const Operation *op, YieldKind kind) {
    if (op->region_count == 0) return named_function(op, kind);
    const Block *body = graphblas_body(op, kind);
    if (!body || !computes_only_its_result(body)) return (KnownFunction){NAMED_NONE};
    Match match = {context, body, graphblas_signature(context, op, kind)};
    switch (kind) {
    case YIELD_ADD: return find_monoid(&match, graphblas_body(op, YIELD_ADD_IDENTITY));
    case YIELD_AGG: return find_monoid(&match, graphblas_body(op, YIELD_AGG_IDENTITY));
    case YIELD_TRANSFORM_OUT: return find_unary(&match, USE_APPLY, USE_APPLY_THUNK);
    case YIELD_SELECT_OUT: return find_unary(&match, USE_SELECT, USE_SELECT_THUNK);
    default: return find_operator(&match, graphblas_body(op, YIELD_ADD) ? USE_MULTIPLY : USE_INTERSECT, TERM_NONE);
    }
}
