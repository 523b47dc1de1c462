/* The functions that maps and filters apply to each element, with numpy's meaning. */
#pragma once

#include "core/frontend/expression/syntax.h"
#include "core/ir/builder.h"

typedef enum ValueFunction {
    /* These three change no value. */
    FUNCTION_CAST,
    FUNCTION_DENSE,
    FUNCTION_SPARSE,
    /* Of one value. */
    FUNCTION_NEGATIVE,
    FUNCTION_ABS,
    FUNCTION_SIGN,
    FUNCTION_FLOOR,
    FUNCTION_CEIL,
    FUNCTION_SQRT,
    FUNCTION_EXP,
    FUNCTION_EXPM1,
    FUNCTION_LOG,
    FUNCTION_LOG1P,
    FUNCTION_SIN,
    FUNCTION_COS,
    FUNCTION_TANH,
    FUNCTION_TALLY, /* 1, or NaN for a NaN */
    /* Of two. */
    FUNCTION_ADD,
    FUNCTION_SUBTRACT,
    FUNCTION_MULTIPLY,
    FUNCTION_DIVIDE,
    FUNCTION_FLOOR_DIVIDE,
    FUNCTION_REMAINDER,
    FUNCTION_POWER,
    FUNCTION_MINIMUM,
    FUNCTION_MAXIMUM,
    FUNCTION_GT,
    FUNCTION_GE,
    FUNCTION_LT,
    FUNCTION_LE,
    FUNCTION_EQ,
    FUNCTION_NE,
    FUNCTION_WITHIN,  /* whether the second is not 0 */
    FUNCTION_WITHOUT, /* whether it is */
    /* Of three. */
    FUNCTION_WHERE,
    VALUE_FUNCTION_COUNT,
} ValueFunction;

typedef enum FunctionTrait {
    KEEPS_ZERO = 1,  /* of one value: it gives 0 for 0 */
    NEEDS_FIRST = 2, /* where a sparse first input is absent, so is the result */
    NEEDS_SECOND = 4,
    NEEDS_FLOATS = 8, /* integers become f64 first */
    TAKES_COMPLEX = 16,
    IS_TEST = 32,
    IS_EXACT = 64, /* every machine gives the same result, so constants are folded */
} FunctionTrait;

typedef struct ValueFunctionRow {
    const char *name; /* as it is written */
    unsigned traits;
    Opcode on_integers, on_floats, on_complex; /* where one op is all it takes */
    int integer_predicate, float_predicate;
} ValueFunctionRow;
extern const ValueFunctionRow value_functions[VALUE_FUNCTION_COUNT];

/* Of those from `first` to `last`; VALUE_FUNCTION_COUNT if none has the name. */
ValueFunction value_function_named(Text name, ValueFunction first, ValueFunction last);
/* Of a function of two or three reals. */
double value_function_compute(ValueFunction function, const double *inputs);

const Type *element_type_of(Context *context, ValueType type);
Value *build_number(Builder *builder, Number number, const Type *type);
/* From a truth value, a position or a number to a type that is no narrower, or from f64 to f32. */
Value *build_conversion(Builder *builder, Value *value, const Type *type);
/* As an i1. */
Value *build_is_nonzero(Builder *builder, Value *value);
/* The inputs have one type, but for a mask or a condition. A test gives an i1. */
Value *build_value_function(Builder *builder, ValueFunction function, Value *const *inputs);
