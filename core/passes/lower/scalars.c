#include "core/passes/lower/scalars.h"

#include <math.h>

#include "core/dialects/common/exact_integers.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/math/math.h"
#include "core/dialects/memref/memref.h"
#include "core/ir/analysis/effects.h"

/* As in the runtime, a term must be within this many bits, so that no sum of them wraps in a wide total. */
enum { WIDE_BITS = 128, TERM_BITS = 97 };

static const Type *integer_type(Emitter *out, uint32_t width) { return type_integer(out->context, width); }
static bool is_integer_or_index(const Type *type) { return type->kind == TYPE_INTEGER || type_is_index(type); }

static Value *real_constant(Emitter *out, const Type *type, double value) {
    return constant(out, attribute_float(out->context, type, value));
}

static Value *lowest_integer(Emitter *out, const Type *type) {
    return constant(out,
                    attribute_scalar(out->context, type, integer_signed_minimum(&out->context->arena, type->width)));
}

static Value *highest_integer(Emitter *out, const Type *type) {
    return constant(out,
                    attribute_scalar(out->context, type, integer_signed_maximum(&out->context->arena, type->width)));
}

Value *resized(Emitter *out, Value *value, const Type *type) {
    if (value->type == type) return value;
    if (type_is_index(value->type) || type_is_index(type)) return unary(out, ARITH_INDEX_CAST, type, value);
    return unary(out, value->type->width < type->width ? ARITH_EXTSI : ARITH_TRUNCI, type, value);
}

Value *are_same_number(Emitter *out, Value *left, Value *right) {
    if (left->type->kind == TYPE_COMPLEX)
        return build_value(&out->builder, COMPLEX_EQ, type_boolean(out->context), VALUES(left, right));
    return type_is_float(left->type) ? build_cmpf(&out->builder, CMPF_OEQ, left, right) : is_equal(out, left, right);
}

Value *is_smaller_number(Emitter *out, Value *left, Value *right) {
    return type_is_float(left->type) ? build_cmpf(&out->builder, CMPF_OLT, left, right)
                                     : is_signed_below(out, left, right);
}

/* Checks. */

static void require_no_overflow(Emitter *out, Value *condition) {
    require(out, condition, FAILURE_OVERFLOW, "integer overflow: a value does not fit in its type");
}

static Value *fits_in(Emitter *out, Value *value, const Type *type) {
    return is_equal(out, resized(out, resized(out, value, type), value->type), value);
}

static Value *narrowed_exactly(Emitter *out, Value *value, const Type *type) {
    if (type->width < value->type->width) require_no_overflow(out, fits_in(out, value, type));
    return resized(out, value, type);
}

static void require_divisor(Emitter *out, Value *divisor) {
    require(out, is_unequal(out, divisor, typed_number(out, divisor->type, 0)), FAILURE_DIVISION, "division by zero");
}

static void check_division(Emitter *out, Operation *op, bool is_signed) {
    Value *dividend = operand_of(op, 0), *divisor = operand_of(op, 1);
    require_divisor(out, divisor);
    if (!is_signed) return;
    Value *is_usual = is_unequal(out, divisor, typed_number(out, divisor->type, -1));
    if (op->code == ARITH_REMSI) /* the remainder is 0, but a processor traps on the least integer */
        operation_set_operand(op, 1, choose(out, is_usual, divisor, typed_number(out, divisor->type, 1)));
    else
        require_no_overflow(out, either(out, is_usual, is_unequal(out, dividend, lowest_integer(out, divisor->type))));
}

/* As in evaluation_wrapped, the power of two floats is near enough to tell whether that of the integers wrapped. */
static Value *power_fits(Emitter *out, const Operation *op) {
    const Type *real = type_float(out->context, FLOAT_F64), *type = result_type(op, 0);
    Value *base = operand_of(op, 0), *exponent = operand_of(op, 1);
    Value *estimate = build_binary(&out->builder, MATH_POWF, unary(out, ARITH_SITOFP, real, base),
                                   unary(out, ARITH_SITOFP, real, exponent));
    Value *power = unary(out, ARITH_SITOFP, real, build_binary(&out->builder, MATH_IPOWI, base, exponent));
    Value *error = unary(out, MATH_ABSF, real, build_binary(&out->builder, ARITH_SUBF, estimate, power));
    return build_cmpf(&out->builder, CMPF_OLE, error, real_constant(out, real, ldexp(1, (int)type->width - 1)));
}

static void check_wrapping(Emitter *out, const Operation *op) {
    const Type *type = result_type(op, 0), *wide = integer_type(out, 2 * type->width);
    Value *first = operand_of(op, 0);
    switch (op->code) {
    case ARITH_TRUNCI:
    case ARITH_INDEX_CAST:
        if (type->width < first->type->width) require_no_overflow(out, fits_in(out, first, type));
        break;
    case MATH_ABSI: require_no_overflow(out, is_unequal(out, first, lowest_integer(out, type))); break;
    case MATH_IPOWI: require_no_overflow(out, power_fits(out, op)); break;
    default: {
        Value *left = resized(out, first, wide), *right = resized(out, operand_of(op, 1), wide);
        if (op->code == ARITH_SHLI) right = least(out, right, typed_number(out, wide, type->width));
        require_no_overflow(out, fits_in(out, build_binary(&out->builder, op->code, left, right), type));
    }
    }
}

void require_in_bounds(Emitter *out, Value *index, Value *extent) {
    require(out, is_below(out, index, extent), FAILURE_INDEX, "an index is out of bounds");
}

static void check_access(Emitter *out, const Operation *op, uint32_t container) {
    Value *array = operand_of(op, container);
    for (uint32_t dimension = 0; dimension < array->type->rank; dimension++)
        require_in_bounds(
            out, operand_of(op, container + 1 + dimension),
            build_value(&out->builder, MEMREF_DIM, index_type(out), VALUES(array, number(out, dimension))));
}

void check_scalar_operation(Emitter *out, Operation *op) {
    if (op->code == MEMREF_LOAD || op->code == MEMREF_STORE) check_access(out, op, op->code == MEMREF_STORE);
    if (op->result_count != 1 || !is_integer_or_index(type_lane(result_type(op, 0))) || out->is_unchecked) return;
    bool is_signed = op->code == ARITH_DIVSI || op->code == ARITH_CEILDIVSI || op->code == ARITH_FLOORDIVSI ||
                     op->code == ARITH_REMSI;
    bool divides = is_signed || op->code == ARITH_DIVUI || op->code == ARITH_CEILDIVUI || op->code == ARITH_REMUI;
    bool must_be_exact = out->module->is_exact && operation_can_wrap(op);
    if (type_is_shaped(result_type(op, 0))) {
        if (must_be_exact) refuse_to_lower(out, op, "the lanes of a vector cannot be kept exact");
        return;
    }
    if (divides) check_division(out, op, is_signed);
    if (op->code == MATH_IPOWI && must_be_exact)
        require(out, is_signed_below(out, typed_number(out, result_type(op, 0), -1), operand_of(op, 1)), FAILURE_VALUE,
                "a negative power of an integer is no integer");
    else if (op->code == MATH_IPOWI) /* a negative power is a division */
        require_divisor(out,
                        choose(out, is_signed_below(out, operand_of(op, 1), typed_number(out, result_type(op, 0), 0)),
                               operand_of(op, 0), typed_number(out, result_type(op, 0), 1)));
    if (must_be_exact) check_wrapping(out, op);
}

/* Operators. */

bool regions_must_run_in_order(const Operation *op) {
    for (const Operation *inner = walk_next(op, op); inner; inner = walk_skip(inner, op))
        if (inner->code != GRAPHBLAS_COMMENT && (operation_effects(inner) & ~TRAIT_READS)) return true;
    return false;
}

Value *inline_block(Emitter *out, const Block *body, ValueList arguments) {
    Context *context = out->context;
    Map mapping = {0};
    for (uint32_t index = 0; index < body->arguments.count; index++)
        map_put(&context->arena, &mapping, argument_of(body, index), arguments.items[index]);
    Builder copier = out->builder;
    Block *copy = builder_add_block(&copier, region_create(context), NO_TYPES);
    FOR_EACH_OPERATION (op, body) builder_clone(&copier, op, &mapping);
    map_release(&context->arena, &mapping);
    out->lower_region(out, copy->region);
    Value *result = operand_of(copy->last, 0);
    operation_erase(copy->last);
    while (copy->first) builder_insert(&out->builder, copy->first);
    return result;
}

Value *apply_role(Emitter *out, const Operation *op, YieldKind kind, ValueList arguments) {
    Context *context = out->context;
    NamedOperator named = graphblas_function(context, op, kind).named;
    const Type *type = arguments.count ? arguments.items[0]->type : NULL;
    /* The quotient of a complex sine and cosine overflows long before the tangent does. */
    if (named == NAMED_TAN && type && type->kind == TYPE_COMPLEX && type->element->float_kind == FLOAT_F64)
        return result_of(call_library(out, "ctan", VALUES(arguments.items[0]), TYPES(type)), 0);
    bool was_unchecked = out->is_unchecked;
    if (named == NAMED_MINV && type && is_integer_or_index(type)) {
        if (out->module->is_exact) require_divisor(out, arguments.items[0]);
        out->is_unchecked = true; /* its formula wraps on the least integer, and still gives 0 */
    }

    const Block *body = graphblas_body(op, kind);
    Block *expansion = body ? NULL : graphblas_expand(context, op, kind)->first;
    Value *result = inline_block(out, body ? body : expansion, arguments);
    while (expansion && expansion->last) operation_erase(expansion->last);
    out->is_unchecked = was_unchecked;
    return result;
}

/* Rounds toward zero, takes a NaN to 0 and stops at the ends of i64. */
static Value *whole_part(Emitter *out, Value *value, bool is_exact) {
    const Type *real = type_float(out->context, FLOAT_F64), *whole = integer_type(out, 64);
    if (value->type != real) value = unary(out, ARITH_EXTF, real, value);
    Value *is_low = is_smaller_number(out, value, real_constant(out, real, -0x1p63));
    Value *is_high = build_cmpf(&out->builder, CMPF_OGE, value, real_constant(out, real, 0x1p63));
    Value *is_inside = both(out, are_same_number(out, value, value), negated(out, either(out, is_low, is_high)));
    Value *result = unary(out, ARITH_FPTOSI, whole, choose(out, is_inside, value, typed_number(out, real, 0)));
    if (is_exact) require_no_overflow(out, are_same_number(out, unary(out, ARITH_SITOFP, real, result), value));
    return choose(out, is_low, lowest_integer(out, whole), choose(out, is_high, highest_integer(out, whole), result));
}

Value *cast_value(Emitter *out, Value *value, const Type *type) {
    const Type *from = value->type;
    if (from == type) return value;
    bool is_exact = out->module->is_exact && is_integer_or_index(type);
    if (from->kind == TYPE_COMPLEX || type->kind == TYPE_COMPLEX) {
        const Type *part = dense_lane_type(from);
        Value *real = from == part ? value : unary(out, COMPLEX_RE, part, value);
        Value *imaginary = from == part ? typed_number(out, part, 0) : unary(out, COMPLEX_IM, part, value);
        if (is_exact) require_no_overflow(out, are_same_number(out, imaginary, typed_number(out, part, 0)));
        real = cast_value(out, real, dense_lane_type(type));
        if (type->kind != TYPE_COMPLEX) return real;
        return build_value(&out->builder, COMPLEX_CREATE, type,
                           VALUES(real, cast_value(out, imaginary, type->element)));
    }
    if (type_is_float(type) && type_is_float(from)) {
        if (from->width == type->width) value = unary(out, ARITH_EXTF, type_float(out->context, FLOAT_F64), value);
        return unary(out, value->type->width < type->width ? ARITH_EXTF : ARITH_TRUNCF, type, value);
    }
    if (type_is_float(type)) return unary(out, ARITH_SITOFP, type, resized(out, value, integer_type(out, 64)));
    if (type_is_float(from)) value = whole_part(out, value, is_exact);
    return is_exact ? narrowed_exactly(out, value, type) : resized(out, value, type);
}

/* Monoids. */

static bool is_wide(const Summation *sum) { return sum->total != sum->element; }

static Value *written_identity(Emitter *out, const Summation *sum) {
    return apply_role(out, sum->op, sum->kind == YIELD_ADD ? YIELD_ADD_IDENTITY : YIELD_AGG_IDENTITY, NO_VALUES);
}

static Value *identity_of(Emitter *out, const Summation *sum) {
    bool is_extreme = sum->named == NAMED_MIN || sum->named == NAMED_MAX;
    if (is_extreme && type_is_float(sum->total))
        return real_constant(out, sum->total, sum->named == NAMED_MIN ? INFINITY : -INFINITY);
    if (!is_wide(sum)) return written_identity(out, sum);
    if (is_extreme) return (sum->named == NAMED_MIN ? highest_integer : lowest_integer)(out, sum->total);
    return resized(out, written_identity(out, sum), sum->total);
}

Summation summation_of(Emitter *out, const Operation *op, YieldKind kind, const Type *element) {
    Summation sum = {op, kind, graphblas_function(out->context, op, kind).named, element, element};
    bool can_grow = kind == YIELD_ADD ? sum.named && graphblas_function(out->context, op, YIELD_MULT).named
                                      : sum.named == NAMED_PLUS || sum.named == NAMED_TIMES;
    if (out->module->is_exact && element->kind == TYPE_INTEGER && can_grow) sum.total = integer_type(out, WIDE_BITS);
    sum.identity = identity_of(out, &sum);
    return sum;
}

Summation plus_times(Emitter *out, const Type *element) {
    const Type *total = out->module->is_exact && element->kind == TYPE_INTEGER ? integer_type(out, WIDE_BITS) : element;
    return (Summation){NULL, YIELD_ADD, NAMED_PLUS, element, total, typed_number(out, total, 0)};
}

static Value *in_kind(Emitter *out, const Opcode codes[3], Value *left, Value *right) {
    return build_binary(&out->builder, codes[left->type->kind == TYPE_COMPLEX ? 2 : type_is_float(left->type)], left,
                        right);
}

/* Dividing in 128 bits would need the C compiler's own library. */
static Value *wide_quotient(Emitter *out, Value *dividend, Value *divisor, const Type *wide) {
    require_divisor(out, divisor);
    Value *negates = is_equal(out, divisor, typed_number(out, divisor->type, -1));
    Value *usual = build_binary(&out->builder, ARITH_DIVSI, dividend,
                                choose(out, negates, typed_number(out, divisor->type, 1), divisor));
    Value *result = resized(out, usual, wide);
    return choose(out, negates, minus(out, typed_number(out, wide, 0), result), result);
}

Value *product_term(Emitter *out, const Summation *sum, ValueList arguments) {
    const Type *wide = sum->total;
    Value *const *given = arguments.items;
    if (!is_wide(sum))
        return sum->op ? apply_role(out, sum->op, YIELD_MULT, arguments)
                       : in_kind(out, (Opcode[]){ARITH_MULI, ARITH_MULF, COMPLEX_MUL}, given[0], given[1]);
    switch (sum->op ? graphblas_function(out->context, sum->op, YIELD_MULT).named : NAMED_TIMES) {
    case NAMED_PLUS: return plus(out, resized(out, given[0], wide), resized(out, given[1], wide));
    case NAMED_MINUS: return minus(out, resized(out, given[0], wide), resized(out, given[1], wide));
    case NAMED_DIV: return wide_quotient(out, given[0], given[1], wide);
    case NAMED_RDIV: return wide_quotient(out, given[1], given[0], wide);
    case NAMED_ROW: return resized(out, given[2], wide);
    case NAMED_COLUMN: return resized(out, given[3], wide);
    case NAMED_OVERLAPI: return resized(out, given[4], wide);
    case NAMED_TIMES: {
        Value *term = times(out, resized(out, given[0], wide), resized(out, given[1], wide));
        if (2 * sum->element->width > TERM_BITS)
            require_no_overflow(out, fits_in(out, term, integer_type(out, TERM_BITS)));
        return term;
    }
    default: return resized(out, apply_role(out, sum->op, YIELD_MULT, arguments), wide);
    }
}

/* Past 64 bits only a product's size matters, until a zero or a sign comes. */
static Value *wide_product(Emitter *out, Value *left, Value *right) {
    const Type *wide = left->type, *narrow = integer_type(out, 64);
    Value *one = typed_number(out, wide, 1), *two = typed_number(out, wide, 2);
    Value *is_exact = either(out, both(out, fits_in(out, left, narrow), fits_in(out, right, narrow)),
                             is_at_most(out, least(out, plus(out, left, one), plus(out, right, one)), two));
    return choose(out, is_exact, times(out, left, right),
                  shifted_left(out, one, typed_number(out, wide, WIDE_BITS - 2)));
}

Value *add_term(Emitter *out, const Summation *sum, Value *total, Value *term) {
    if (!sum->op) return in_kind(out, (Opcode[]){ARITH_ADDI, ARITH_ADDF, COMPLEX_ADD}, total, term);
    if (!is_wide(sum)) return apply_role(out, sum->op, sum->kind, VALUES(total, term));
    term = resized(out, term, sum->total);
    switch (sum->named) {
    case NAMED_PLUS: return plus(out, total, term);
    case NAMED_TIMES: return wide_product(out, total, term);
    case NAMED_MIN: return build_binary(&out->builder, ARITH_MINSI, total, term);
    case NAMED_MAX: return build_binary(&out->builder, ARITH_MAXSI, total, term);
    case NAMED_ANY: return term;
    default: {
        Value *zero = typed_number(out, sum->total, 0);
        Value *holds =
            (sum->named == NAMED_LAND ? both : either)(out, is_unequal(out, total, zero), is_unequal(out, term, zero));
        return unary(out, ARITH_EXTUI, sum->total, holds);
    }
    }
}

/* Which NaN a sum gives depends on the processor, so the runtime makes them all one. */
static Value *with_one_nan(Emitter *out, Value *value) {
    const Type *type = value->type;
    if (type->kind == TYPE_COMPLEX)
        return build_value(&out->builder, COMPLEX_CREATE, type,
                           VALUES(with_one_nan(out, unary(out, COMPLEX_RE, type->element, value)),
                                  with_one_nan(out, unary(out, COMPLEX_IM, type->element, value))));
    if (!type_is_float(type)) return value;
    return choose(out, are_same_number(out, value, value), value, real_constant(out, type, NAN));
}

Value *finish_total(Emitter *out, const Summation *sum, Value *total) {
    return is_wide(sum) ? narrowed_exactly(out, total, sum->element) : with_one_nan(out, total);
}

Value *total_of_nothing(Emitter *out, const Summation *sum) {
    if (sum->op->region_count || (sum->named != NAMED_FMIN && sum->named != NAMED_FMAX))
        return written_identity(out, sum);
    return real_constant(out, sum->element, sum->named == NAMED_FMIN ? INFINITY : -INFINITY);
}
