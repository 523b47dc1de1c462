#include "core/sparse/exact.h"

#include "core/sparse/arithmetic.h"
#include "core/sparse/cpu.h"

static bool is_integer(ValueType type) { return value_kind(type) == VALUE_KIND_INTEGER; }

/* The margin covers the rounding of the bounds themselves. A NaN, from 0 times infinity, does not fit. */
static bool fits(double bound, ValueType type) { return bound <= (double)value_largest(type) * (1 - 0x1p-32); }

static double bound_of_type(ValueType type) { return is_integer(type) ? (double)value_largest(type) + 1 : INFINITY; }

/* An OR is less than twice the largest magnitude, and faster to find. */
static ALWAYS_INLINE uint64_t join_magnitudes(ValueType type, const void *values, size_t count) {
    uint64_t bits = 0;
#define JOIN_TYPE(enumerator, name, Native)                                                                            \
    if (type == enumerator) {                                                                                          \
        const Native *typed = values;                                                                                  \
        PRAGMA(omp simd reduction(| : bits))                                                                           \
        for (size_t at = 0; at < count; at++) bits |= typed[at] < 0 ? -(uint64_t)typed[at] : (uint64_t)typed[at];      \
    }
    INTEGER_TYPES(JOIN_TYPE)
#undef JOIN_TYPE
    return bits;
}
DEFINE_FOR_BOTH_TARGETS(uint64_t, join_magnitudes, (ValueType type, const void *values, size_t count),
                        return join_magnitudes(type, values, count))

static double bound_of_matrix(const Budget *budget, const Matrix *matrix) {
    if (!is_integer(matrix->type) || !matrix->values) return bound_of_type(matrix->type);
    return (double)join_magnitudes_for(cpu_use_avx2(budget))(matrix->type, matrix->values, matrix_entries(matrix));
}

/* The most entries that a stored row, or else a stored column, can have. */
static double longest_line(const Matrix *matrix, bool is_row) {
    Offset most = is_row ? 0 : MINIMUM((Offset)matrix->rows.count, matrix_entries(matrix));
    for (Index row = 0; is_row && row < matrix->rows.count; row++) most = MAXIMUM(most, matrix_row_length(matrix, row));
    return (double)most;
}

static double bound_of_result(const Operator *op, double left, double right) {
    if (operator_traits(op) & OPERATOR_GIVES_TRUTH) return 1;
    if (operator_traits(op) & OPERATOR_GIVES_COORDINATE) return (double)MAX_EXTENT;
    switch (op->kind) {
    case OPERATOR_MINV:
    case OPERATOR_PAIR:
    case OPERATOR_LAND:
    case OPERATOR_LOR: return 1;
    case OPERATOR_IDENTITY:
    case OPERATOR_ABS:
    case OPERATOR_AINV:
    case OPERATOR_FIRST:
    case OPERATOR_DIV: return left;
    case OPERATOR_SECOND:
    case OPERATOR_RDIV: return right;
    case OPERATOR_ANY:
    case OPERATOR_MIN:
    case OPERATOR_MAX: return fmax(left, right);
    case OPERATOR_PLUS:
    case OPERATOR_MINUS: return left + right;
    case OPERATOR_TIMES: return left * right;
    default: return INFINITY;
    }
}

double operator_make_exact(Operator *op, double left, double right) {
    if (op->kind == OPERATOR_CUSTOM || !is_integer(op->result_type)) return bound_of_type(op->result_type);
    if (op->thunk_side != THUNK_NONE) {
        double thunk;
        values_convert(CONVERSION_WRAPPING, op->type, &op->thunk, VALUE_F64, &thunk, 1);
        right = op->thunk_side == THUNK_RIGHT ? fabs(thunk) : left;
        if (op->thunk_side == THUNK_LEFT) left = fabs(thunk);
    }
    double bound = bound_of_result(op, left, right);
    op->is_checked = !fits(bound, op->result_type) || op->kind == OPERATOR_MINV; /* which may divide by zero */
    return fmin(bound, bound_of_type(op->result_type));
}

static bool can_grow(const Monoid *monoid) {
    return monoid->combine.kind == OPERATOR_PLUS || monoid->combine.kind == OPERATOR_TIMES;
}

static double bound_of_fold(const Monoid *monoid, double term, double count) {
    if (!can_grow(monoid)) return fmax(term, 1);
    return monoid->combine.kind == OPERATOR_PLUS ? term * count : elementary_pow(term, count);
}

static bool is_known_on_integers(const Monoid *monoid) {
    return monoid->combine.kind != OPERATOR_CUSTOM && is_integer(monoid->combine.type);
}

Step exact_cast(ValueType from, ValueType to, Place place) {
    return (Step){STEP_APPLY, {OPERATOR_IDENTITY, from, to, .place = place, .is_checked = true}};
}

/* A region cannot work in i128, so with one every term and partial result must fit. */
static bool can_widen(const Product *product) {
    return product->multiply.kind != OPERATOR_CUSTOM && is_known_on_integers(&product->add);
}

void product_check_terms(Product *product) {
    if (can_widen(product)) {
        product->multiply.is_checked = true;
        product->multiply.result_type = VALUE_I128;
        product->add = monoid_known(product->add.combine.kind, VALUE_I128);
    } else {
        operator_make_exact(&product->multiply, INFINITY, INFINITY);
        operator_make_exact(&product->add.combine, INFINITY, INFINITY);
    }
}

/* Returns a bound on its entries. */
static double make_product_exact(const Budget *budget, Product *product) {
    Operator *multiply = &product->multiply;
    const Matrix *left = product->left.matrix, *right = product->right.matrix;
    ValueType type = multiply->result_type;
    if (!can_widen(product)) {
        product_check_terms(product);
        return bound_of_type(type);
    }
    double term = bound_of_result(multiply, INFINITY, INFINITY);
    if (isinf(term)) {
        double of_left = bound_of_matrix(budget, left);
        term = bound_of_result(multiply, of_left,
                               right->values == left->values ? of_left : bound_of_matrix(budget, right));
    }
    double count = longest_line(left, !product->left.transposed);
    if (product->left.transposed) count = fmin(count, longest_line(right, product->right.transposed));
    double bound = bound_of_fold(&product->add, term, count);
    if (fits(fmax(bound, term), type)) return bound;
    product_check_terms(product);
    return bound_of_type(type);
}

static double most_entries(const Chain *chain) {
    const Product *product = chain->product;
    if (!product) return (double)matrix_entries(chain->input.matrix);
    if (product->mask.matrix && !product->mask_complement) return (double)matrix_entries(product->mask.matrix);
    return (double)matrix_entries(product->left.matrix) *
           longest_line(product->right.matrix, !product->right.transposed);
}

void chain_make_exact(const Budget *budget, Chain *chain, Product *product, Step *steps, Monoid *sink) {
    double bound = INFINITY;
    if (!chain->product && (chain->step_count || sink)) bound = bound_of_matrix(budget, chain->input.matrix);
    if (chain->product && is_integer(product->multiply.result_type)) bound = make_product_exact(budget, product);
    for (Step *step = steps; step < steps + chain->step_count; step++)
        if (step->kind == STEP_APPLY) bound = operator_make_exact(&step->op, bound, bound);
    if (chain->product && product->multiply.result_type == VALUE_I128) {
        memmove(steps + 1, steps, chain->step_count++ * sizeof *steps);
        steps[0] = exact_cast(VALUE_I128, product->multiply.type, product->multiply.place);
    }
    if (!sink || !is_known_on_integers(sink) || !can_grow(sink)) return;
    ValueType type = sink->combine.type;
    if (!chain->is_band && fits(bound_of_fold(sink, bound, most_entries(chain)), type)) return;
    steps[chain->step_count++] = (Step){STEP_APPLY, {OPERATOR_IDENTITY, type, VALUE_I128}};
    *sink = monoid_known(sink->combine.kind, VALUE_I128);
}

bool chain_may_fail(const Chain *chain) {
    for (const Step *step = chain->steps; step < chain->steps + chain->step_count; step++)
        if (step->kind != STEP_TOP && operator_may_fail(&step->op)) return true;
    const Product *product = chain->product;
    return product && (operator_may_fail(&product->multiply) || operator_may_fail(&product->add.combine));
}
