#include "core/frontend/expression/functions_of_values.h"

#include <math.h>

#include "core/dialects/arith/arith.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/math/math.h"
#include "core/numbers/elementary.h"

#define COMPARISON(integer, real) .integer_predicate = CMPI_##integer, .float_predicate = CMPF_##real

const ValueFunctionRow value_functions[VALUE_FUNCTION_COUNT] = {
    [FUNCTION_CAST] = {"a conversion", KEEPS_ZERO | TAKES_COMPLEX},
    [FUNCTION_DENSE] = {"dense", KEEPS_ZERO | TAKES_COMPLEX},
    [FUNCTION_SPARSE] = {"sparse", KEEPS_ZERO | TAKES_COMPLEX},
    [FUNCTION_NEGATIVE] = {"negative", KEEPS_ZERO | TAKES_COMPLEX, 0, ARITH_NEGF, COMPLEX_NEG},
    [FUNCTION_ABS] = {"abs", KEEPS_ZERO | TAKES_COMPLEX, MATH_ABSI, MATH_ABSF, COMPLEX_ABS},
    [FUNCTION_SIGN] = {"sign", KEEPS_ZERO},
    [FUNCTION_FLOOR] = {"floor", KEEPS_ZERO, 0, MATH_FLOOR},
    [FUNCTION_CEIL] = {"ceil", KEEPS_ZERO, 0, MATH_CEIL},
    [FUNCTION_SQRT] = {"sqrt", KEEPS_ZERO | NEEDS_FLOATS | TAKES_COMPLEX, 0, MATH_SQRT, COMPLEX_SQRT},
    [FUNCTION_EXP] = {"exp", NEEDS_FLOATS | TAKES_COMPLEX, 0, MATH_EXP, COMPLEX_EXP},
    [FUNCTION_EXPM1] = {"expm1", KEEPS_ZERO | NEEDS_FLOATS, 0, MATH_EXPM1},
    [FUNCTION_LOG] = {"log", NEEDS_FLOATS | TAKES_COMPLEX, 0, MATH_LOG, COMPLEX_LOG},
    [FUNCTION_LOG1P] = {"log1p", KEEPS_ZERO | NEEDS_FLOATS, 0, MATH_LOG1P},
    [FUNCTION_SIN] = {"sin", KEEPS_ZERO | NEEDS_FLOATS | TAKES_COMPLEX, 0, MATH_SIN, COMPLEX_SIN},
    [FUNCTION_COS] = {"cos", NEEDS_FLOATS | TAKES_COMPLEX, 0, MATH_COS, COMPLEX_COS},
    [FUNCTION_TANH] = {"tanh", KEEPS_ZERO | NEEDS_FLOATS, 0, MATH_TANH},
    [FUNCTION_TALLY] = {"a count", NEEDS_FLOATS},
    [FUNCTION_ADD] = {"+", TAKES_COMPLEX | IS_EXACT, ARITH_ADDI, ARITH_ADDF, COMPLEX_ADD},
    [FUNCTION_SUBTRACT] = {"-", TAKES_COMPLEX | IS_EXACT, ARITH_SUBI, ARITH_SUBF, COMPLEX_SUB},
    [FUNCTION_MULTIPLY] = {"*", NEEDS_FIRST | NEEDS_SECOND | TAKES_COMPLEX | IS_EXACT, ARITH_MULI, ARITH_MULF,
                           COMPLEX_MUL},
    [FUNCTION_DIVIDE] = {"/", NEEDS_FIRST | NEEDS_FLOATS | TAKES_COMPLEX | IS_EXACT, 0, ARITH_DIVF, COMPLEX_DIV},
    [FUNCTION_FLOOR_DIVIDE] = {"//", NEEDS_FIRST},
    [FUNCTION_REMAINDER] = {"%", NEEDS_FIRST},
    [FUNCTION_POWER] = {"**", TAKES_COMPLEX, MATH_IPOWI, MATH_POWF, COMPLEX_POW},
    [FUNCTION_MINIMUM] = {"minimum", 0, ARITH_MINSI, ARITH_MINIMUMF},
    [FUNCTION_MAXIMUM] = {"maximum", 0, ARITH_MAXSI, ARITH_MAXIMUMF},
    [FUNCTION_GT] = {">", IS_TEST, COMPARISON(SGT, OGT)},
    [FUNCTION_GE] = {">=", IS_TEST, COMPARISON(SGE, OGE)},
    [FUNCTION_LT] = {"<", IS_TEST, COMPARISON(SLT, OLT)},
    [FUNCTION_LE] = {"<=", IS_TEST, COMPARISON(SLE, OLE)},
    [FUNCTION_EQ] = {"==", IS_TEST | TAKES_COMPLEX, .on_complex = COMPLEX_EQ, COMPARISON(EQ, OEQ)},
    [FUNCTION_NE] = {"!=", IS_TEST | TAKES_COMPLEX, .on_complex = COMPLEX_NEQ, COMPARISON(NE, UNE)},
    [FUNCTION_WITHIN] = {"within", IS_TEST | NEEDS_SECOND | TAKES_COMPLEX},
    [FUNCTION_WITHOUT] = {"without", IS_TEST | TAKES_COMPLEX},
    [FUNCTION_WHERE] = {"where", TAKES_COMPLEX},
};

ValueFunction value_function_named(Text name, ValueFunction first, ValueFunction last) {
    for (ValueFunction function = first; function <= last; function++)
        if (text_is(name, value_functions[function].name)) return function;
    return VALUE_FUNCTION_COUNT;
}

double value_function_compute(ValueFunction function, const double *inputs) {
    double left = inputs[0], right = inputs[1];
    switch (function) {
    case FUNCTION_ADD: return left + right;
    case FUNCTION_SUBTRACT: return left - right;
    case FUNCTION_MULTIPLY: return left * right;
    case FUNCTION_DIVIDE: return left / right;
    case FUNCTION_FLOOR_DIVIDE: return floor(left / right);
    case FUNCTION_REMAINDER: return left == 0 && fabs(right) > 0 ? 0 : left - floor(left / right) * right;
    case FUNCTION_POWER: return elementary_pow(left, right);
    case FUNCTION_MINIMUM: return left < right || isnan(left) ? left : right;
    case FUNCTION_MAXIMUM: return left > right || isnan(left) ? left : right;
    case FUNCTION_GT: return left > right;
    case FUNCTION_GE: return left >= right;
    case FUNCTION_LT: return left < right;
    case FUNCTION_LE: return left <= right;
    case FUNCTION_EQ: return left == right;
    case FUNCTION_NE: return left != right;
    default: return left != 0 ? right : inputs[2];
    }
}

/* ---- Types and numbers ---- */

const Type *element_type_of(Context *context, ValueType type) {
    if (value_kind(type) == VALUE_KIND_INTEGER) return type_integer(context, 8 * (uint32_t)value_size(type));
    const Type *real = type_float(context, type == VALUE_F32 ? FLOAT_F32 : FLOAT_F64);
    return type == VALUE_C128 ? type_get(context, &(Type){TYPE_COMPLEX, .element = real}) : real;
}

Value *build_number(Builder *builder, Number number, const Type *type) {
    Complex wide;
    values_convert(CONVERSION_WRAPPING, number.type, &number.value, VALUE_C128, &wide, 1);
    if (type->kind == TYPE_COMPLEX)
        return build_complex_constant(builder, type,
                                      complex_attribute(builder->context, type, wide.real, wide.imaginary));
    return type_is_float(type) ? build_float_constant(builder, type, wide.real)
                               : build_integer_constant(builder, type, number.value.i64);
}

static Value *like(Builder *builder, const Value *value, int64_t number) {
    return build_number(builder, (Number){VALUE_I64, {.i64 = number}}, value->type);
}

Value *build_conversion(Builder *builder, Value *value, const Type *type) {
    const Type *from = value->type;
    if (from == type) return value;
    if (type->kind == TYPE_COMPLEX) {
        Value *real = build_conversion(builder, value, type->element);
        return build_value(builder, COMPLEX_CREATE, type, VALUES(real, like(builder, real, 0)));
    }
    if (type_is_index(from) && type_is_float(type))
        return build_conversion(builder, build_conversion(builder, value, type_integer(builder->context, 64)), type);
    Opcode code = type_is_index(from) || type_is_index(type) ? ARITH_INDEX_CAST
                  : type_is_float(from)                      ? from->width < type->width ? ARITH_EXTF : ARITH_TRUNCF
                  : type_is_float(type)                      ? ARITH_SITOFP
                                                             : ARITH_EXTSI;
    if (type_is_boolean(from) && type_is_float(type)) {
        Value *one = build_float_constant(builder, type, 1);
        return build_select(builder, value, one, build_float_constant(builder, type, 0));
    }
    return build_value(builder, type_is_boolean(from) ? ARITH_EXTUI : code, type, VALUES(value));
}

/* ---- Functions ---- */

static Value *build_comparison(Builder *builder, ValueFunction test, Value *left, Value *right) {
    const ValueFunctionRow *row = &value_functions[test];
    if (left->type->kind == TYPE_COMPLEX)
        return build_value(builder, row->on_complex, type_boolean(builder->context), VALUES(left, right));
    return type_is_float(left->type) ? build_cmpf(builder, (FloatPredicate)row->float_predicate, left, right)
                                     : build_cmpi(builder, (IntegerPredicate)row->integer_predicate, left, right);
}

static Value *compare_with_zero(Builder *builder, ValueFunction test, Value *value) {
    return build_comparison(builder, test, value, like(builder, value, 0));
}

Value *build_is_nonzero(Builder *builder, Value *value) {
    return type_is_boolean(value->type) ? value : compare_with_zero(builder, FUNCTION_NE, value);
}

static Value *build_pair(Builder *builder, ValueFunction function, Value *left, Value *right) {
    return build_value_function(builder, function, (Value *[]){left, right});
}

static Value *select_number(Builder *builder, Value *condition, int64_t number, Value *otherwise) {
    return build_select(builder, condition, like(builder, otherwise, number), otherwise);
}

/* As numpy's divmod: the remainder has the sign of the divisor. Integer 0 // 0 is 0, and any other // 0 is refused. */
static Value *build_floor_division(Builder *builder, bool wants_remainder, Value *left, Value *right) {
    bool is_float = type_is_float(left->type);
    if (!is_float) right = select_number(builder, compare_with_zero(builder, FUNCTION_EQ, left), 1, right);
    Value *remainder = build_binary(builder, is_float ? ARITH_REMF : ARITH_REMSI, left, right);
    Value *is_negative = compare_with_zero(builder, FUNCTION_LT, remainder);
    Value *signs_differ =
        build_binary(builder, ARITH_XORI, is_negative, compare_with_zero(builder, FUNCTION_LT, right));
    Value *goes_down = build_binary(builder, ARITH_ANDI, signs_differ, build_is_nonzero(builder, remainder));
    if (wants_remainder)
        return build_pair(builder, FUNCTION_ADD, remainder,
                          build_select(builder, goes_down, right, like(builder, right, 0)));
    Value *multiple = build_pair(builder, FUNCTION_SUBTRACT, left, remainder);
    Value *quotient = build_binary(builder, is_float ? ARITH_DIVF : ARITH_DIVSI, multiple, right);
    quotient = build_pair(builder, FUNCTION_SUBTRACT, quotient, build_conversion(builder, goes_down, left->type));
    if (!is_float) return quotient;
    quotient = build_value(builder, MATH_ROUND, left->type, VALUES(quotient));
    Value *is_by_zero = compare_with_zero(builder, FUNCTION_EQ, right);
    return build_select(builder, is_by_zero, build_binary(builder, ARITH_DIVF, left, right), quotient);
}

Value *build_value_function(Builder *builder, ValueFunction function, Value *const *inputs) {
    const ValueFunctionRow *row = &value_functions[function];
    Value *first = inputs[0];
    const Type *type = first->type;
    if (function >= FUNCTION_GT && function <= FUNCTION_NE)
        return build_comparison(builder, function, first, inputs[1]);
    Opcode code = type->kind == TYPE_COMPLEX ? row->on_complex
                  : type_is_float(type)      ? row->on_floats
                                             : row->on_integers;
    if (code)
        return build_value(builder, code, code == COMPLEX_ABS ? type->element : type,
                           (ValueList){(Value **)inputs, function >= FUNCTION_ADD ? 2 : 1});
    switch (function) {
    case FUNCTION_NEGATIVE: return build_binary(builder, ARITH_SUBI, like(builder, first, 0), first);
    case FUNCTION_SIGN: {
        Value *at_most_one = select_number(builder, compare_with_zero(builder, FUNCTION_GT, first), 1, first);
        return select_number(builder, compare_with_zero(builder, FUNCTION_LT, first), -1, at_most_one);
    }
    case FUNCTION_TALLY: return select_number(builder, build_comparison(builder, FUNCTION_EQ, first, first), 1, first);
    case FUNCTION_FLOOR_DIVIDE:
    case FUNCTION_REMAINDER: return build_floor_division(builder, function == FUNCTION_REMAINDER, first, inputs[1]);
    case FUNCTION_WITHIN: return build_is_nonzero(builder, inputs[1]);
    case FUNCTION_WITHOUT: return compare_with_zero(builder, FUNCTION_EQ, inputs[1]);
    case FUNCTION_WHERE: return build_select(builder, build_is_nonzero(builder, first), inputs[1], inputs[2]);
    default: return first;
    }
}
