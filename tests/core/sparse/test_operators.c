/* The corners of the dialect's arithmetic, and of conversion between types. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "tests/support/dense_oracle.h"

#include <cmocka.h>

/* Longer than a batch and no multiple of a vector, on both targets. */
static void assert_gives(Operator op, Element left, Element right, Element expected, const char *fault) {
    enum { COUNT = BATCH_SIZE + 37 };
    Element lefts[COUNT], rights[COUNT], results[COUNT];
    values_fill(op.type, lefts, COUNT, left);
    values_fill(op.type, rights, COUNT, right);
    for (int portable = 0; portable < 2; portable++) {
        Budget budget = {.portable = portable};
        Evaluator evaluator;
        assert_true(evaluator_start(&evaluator, &budget, &op));
        assert_int_equal(evaluator_run(&evaluator, &(Batch){COUNT, lefts, rights, .result = results}), !fault);
        if (fault) assert_string_equal(evaluator.fault, fault);
        for (size_t at = 0; !fault && at < COUNT; at++)
            assert_same_element(op.result_type, element_load(op.result_type, results, at), expected);
        evaluator_free(&evaluator);
    }
}

static Element real_in(ValueType type, double number) {
    return type == VALUE_F32 ? (Element){.f32 = (float)number} : (Element){.f64 = number};
}

static void floats_follow_the_dialect(UNUSED void **state) {
    static const struct {
        OperatorKind kind;
        double left, right, result;
    } cases[] = {
        {OPERATOR_MIN, NAN, 1, 1},
        {OPERATOR_MIN, 1, NAN, NAN},
        {OPERATOR_MIN, 0.0, -0.0, -0.0},
        {OPERATOR_MAX, 0.0, -0.0, -0.0},
        {OPERATOR_NE, NAN, 1, 0},
        {OPERATOR_UNE, NAN, 1, 1},
        {OPERATOR_UNE, 0.0, -0.0, 0},
        {OPERATOR_FMIN, NAN, 1, 1},
        {OPERATOR_FMIN, 1, NAN, 1},
        {OPERATOR_FMAX, NAN, NAN, NAN},
        {OPERATOR_FMAX, 2, 1, 2},
        {OPERATOR_INFINITE, NAN, 0, 0},
        {OPERATOR_INFINITE, -INFINITY, 0, 1},
        {OPERATOR_NE, 2, 1, 1},
        {OPERATOR_EQ, 0.0, -0.0, 1},
        {OPERATOR_GE, NAN, NAN, 0},
        {OPERATOR_GE, 2, 2, 1},
        {OPERATOR_LE, 2, 2, 1},
        {OPERATOR_LE, 3, 2, 0},
        {OPERATOR_ISINF, NAN, 0, 1},
        {OPERATOR_ISINF, -INFINITY, 0, 1},
        {OPERATOR_ISINF, 1e38, 0, 0},
        {OPERATOR_AINV, 0.0, 0, -0.0},
        {OPERATOR_ABS, -0.0, 0, 0.0},
        {OPERATOR_MINV, -0.0, 0, -INFINITY},
        {OPERATOR_SQRT, 2.25, 0, 1.5},
        {OPERATOR_DIV, 3, 2, 1.5},
        {OPERATOR_RDIV, 2, 3, 1.5},
        {OPERATOR_POW, 2, -2, 0.25},
        {OPERATOR_HYPOT, 3, 4, 5},
        {OPERATOR_HYPOT, INFINITY, NAN, NAN},
        {OPERATOR_EXP, 0, 0, 1},
        {OPERATOR_LOG, 0, 0, -INFINITY},
        {OPERATOR_SIN, -0.0, 0, -0.0},
        {OPERATOR_COS, 0, 0, 1},
        {OPERATOR_TAN, 0, 0, 0},
        {OPERATOR_ASIN, 1, 0, M_PI_2},
        {OPERATOR_ACOS, -1, 0, M_PI},
        {OPERATOR_ACOS, 2, 0, NAN},
        {OPERATOR_ATAN2, 0, -1, M_PI},
    };
    for (ValueType type = VALUE_F32; type <= VALUE_F64; type++) {
        for (size_t index = 0; index < COUNT_OF(cases); index++) {
            Operator op = operator_known(cases[index].kind, type);
            op.result_type = type;
            assert_gives(op, real_in(type, cases[index].left), real_in(type, cases[index].right),
                         real_in(type, cases[index].result), NULL);
        }
    }
}

static void integers_wrap_and_never_trap(UNUSED void **state) {
    for (ValueType type = VALUE_I8; type <= VALUE_I64; type++) {
        int64_t largest = type == VALUE_I8 ? INT8_MAX : type == VALUE_I32 ? INT32_MAX : INT64_MAX, least = -largest - 1;
        const struct {
            OperatorKind kind;
            int64_t left, right, result;
            const char *fault;
        } cases[] = {
            {OPERATOR_PLUS, largest, 1, least},
            {OPERATOR_TIMES, largest, largest, 1},
            {OPERATOR_ABS, least, 0, least},
            {OPERATOR_AINV, least, 0, least},
            {OPERATOR_MINV, -1, 0, -1},
            {OPERATOR_MINV, 0, 0, 0},
            {OPERATOR_MINV, 2, 0, 0},
            {OPERATOR_LAND, 2, 4, 1},
            {OPERATOR_LOR, 0, -2, 1},
            {OPERATOR_DIV, -7, 2, -3},
            {OPERATOR_RDIV, 2, -7, -3},
            {OPERATOR_DIV, 1, 0, 0, "integer division by zero"},
            {OPERATOR_RDIV, 0, 1, 0, "integer division by zero"},
            {OPERATOR_DIV, least, -1, 0, "integer division overflows"},
        };
        for (size_t index = 0; index < COUNT_OF(cases); index++)
            assert_gives(operator_known(cases[index].kind, type), element_from_integer(type, cases[index].left),
                         element_from_integer(type, cases[index].right),
                         element_from_integer(type, cases[index].result), cases[index].fault);
        assert_same_element(type, monoid_known(OPERATOR_MIN, type).identity, element_from_integer(type, largest));
        assert_same_element(type, monoid_known(OPERATOR_MAX, type).identity, element_from_integer(type, least));
    }
}

static void complex_values_compute(UNUSED void **state) {
    static const struct {
        OperatorKind kind;
        Complex left, right, result;
    } cases[] = {
        {OPERATOR_TIMES, {1, 2}, {3, 4}, {-5, 10}},
        {OPERATOR_DIV, {-4, 2}, {0, 2}, {1, 2}},
        {OPERATOR_ABS, {3, -4}, {0, 0}, {5, 0}},
        {OPERATOR_SQRT, {-4, 0}, {0, 0}, {0, 2}},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_gives(operator_known(cases[index].kind, VALUE_C128), (Element){.c128 = cases[index].left},
                     (Element){.c128 = cases[index].right}, (Element){.c128 = cases[index].result}, NULL);
}

static void conversions_wrap_or_refuse(UNUSED void **state) {
    static const struct {
        ValueType from, to;
        Element value, wrapped;
        bool fits;
    } cases[] = {
        {VALUE_I64, VALUE_I8, {.i64 = 200}, {.i8 = -56}, false},
        {VALUE_I8, VALUE_I64, {.i8 = -3}, {.i64 = -3}, true},
        {VALUE_U64, VALUE_I64, {.u64 = UINT64_MAX}, {.i64 = -1}, false},
        {VALUE_U64, VALUE_F64, {.u64 = UINT64_MAX}, {.f64 = 0x1p64}, true},
        {VALUE_F64, VALUE_I32, {.f64 = -2.9}, {.i32 = -2}, false},
        {VALUE_F64, VALUE_I64, {.f64 = -0x1p63}, {.i64 = INT64_MIN}, true},
        {VALUE_F64, VALUE_I64, {.f64 = 0x1p63}, {.i64 = INT64_MAX}, false},
        {VALUE_F32, VALUE_I8, {.f32 = NAN}, {.i8 = 0}, false},
        {VALUE_F64, VALUE_F32, {.f64 = 1e39}, {.f32 = INFINITY}, false},
        {VALUE_F64, VALUE_F32, {.f64 = 0.1}, {.f32 = 0.1F}, true},
        {VALUE_C128, VALUE_F64, {.c128 = {2, 1}}, {.f64 = 2}, false},
        {VALUE_I32, VALUE_C128, {.i32 = 7}, {.c128 = {7, 0}}, true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Element result;
        assert_int_equal(
            values_convert(CONVERSION_CHECKED, cases[index].from, &cases[index].value, cases[index].to, &result, 1),
            cases[index].fits);
        assert_int_equal(
            values_convert(CONVERSION_WRAPPING, cases[index].from, &cases[index].value, cases[index].to, &result, 1),
            1);
        assert_same_element(cases[index].to, result, cases[index].wrapped);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_follow_the_dialect), cmocka_unit_test(integers_wrap_and_never_trap),
        cmocka_unit_test(complex_values_compute), cmocka_unit_test(conversions_wrap_or_refuse)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
