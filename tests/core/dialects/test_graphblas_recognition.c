/* Every expansion is recognised as its operator, whatever passes have run; a near miss is not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "core/dialects/graphblas/operators.h"
#include "core/driver/optimize.h"

typedef struct Finding {
    YieldKind kind;
    NamedOperator named;
    bool has_thunk, thunk_is_first;
} Finding;

static void inspect(Context *context, Operation *module, UNUSED Buffer *output, void *user) {
    Finding *finding = user;
    FOR_EACH_NESTED (op, module) {
        if (opcode_dialect(op->code) != DIALECT_GRAPHBLAS || !graphblas_body(op, finding->kind)) continue;
        KnownFunction function = graphblas_function(context, op, finding->kind);
        *finding = (Finding){finding->kind, function.named, function.thunk != NULL, function.thunk_is_first};
    }
}

static const char *const elements[] = {"i8", "i64", "f32", "f64", "complex<f64>"};
static const char *const pipelines[] = {"graphblas-structuralize", "graphblas-structuralize,canonicalize,cse"};

/* `body` makes %r from the matrix %m and the scalar %t. False if it does not verify. */
static bool recognize(const char *element, const char *result, const char *body, const char *passes, Finding *finding) {
    char text[2048];
    snprintf(text, sizeof text,
             "#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>\n"
             "!e = %s\n!m = tensor<?x?x!e, #CSR>\n!r = tensor<?x?x%s, #CSR>\n"
             "func.func @f(%%m: !m, %%t: !e) -> !r {\n%s\nreturn %%r : !r\n}",
             element, result, body);
    Task task = {0};
    OptimizeResult optimized;
    Status status = optimize(&task, (Source){TEXT("test"), text_from(text)}, &(OptimizeOptions){text_from(passes)},
                             &(OptimizeHooks){.finish = inspect, .user = finding}, &optimized);
    optimize_result_free(&optimized);
    diagnostics_clear(&task.diagnostics);
    return status == STATUS_OK;
}

/* Tries each operator of a use on every type that it verifies for, which must be at least one. */
static void check_use(unsigned use, YieldKind kind, const char *format, NamedOperator skipped) {
    for (NamedOperator named = NAMED_NONE; named < NAMED_PROBABILITY; named++) {
        if (!named_operator_has_use(named, use) || named == skipped) continue;
        char body[512];
        snprintf(body, sizeof body, format, named_operator_name(named));
        int verified = 0;
        for (size_t type = 0; type < COUNT_OF(elements) * COUNT_OF(elements); type++)
            for (size_t pipeline = 0; pipeline < COUNT_OF(pipelines); pipeline++) {
                Finding finding = {kind};
                const char *element = elements[type / COUNT_OF(elements)];
                if (!recognize(element, elements[type % COUNT_OF(elements)], body, pipelines[pipeline], &finding))
                    continue;
                verified++;
                if (finding.named != (named == NAMED_INDEX ? NAMED_ROW : named))
                    fail_msg("%s on %s after %s is '%s'", body, element, pipelines[pipeline],
                             named_operator_name(finding.named));
                assert_int_equal(finding.has_thunk, use == USE_APPLY_THUNK || use == USE_SELECT_THUNK);
            }
        assert_true(verified > 0);
    }
}

static void test_every_expansion(UNUSED void **state) {
    check_use(USE_APPLY, YIELD_TRANSFORM_OUT, "%%r = graphblas.apply %%m {apply_operator = \"%s\"} : (!m) to !r",
              NAMED_IDENTITY);
    check_use(USE_APPLY_THUNK, YIELD_TRANSFORM_OUT,
              "%%r = graphblas.apply %%m, %%t {apply_operator = \"%s\"} : (!m, !e) to !r", NAMED_FIRST);
    check_use(USE_SELECT, YIELD_SELECT_OUT, "%%r = graphblas.select %%m {selector = \"%s\"} : !m to !r", NAMED_NONE);
    check_use(USE_SELECT_THUNK, YIELD_SELECT_OUT, "%%r = graphblas.select %%m, %%t {selector = \"%s\"} : !m, !e to !r",
              NAMED_NONE);
    check_use(USE_MULTIPLY, YIELD_MULT,
              "%%r = graphblas.matrix_multiply %%m, %%m {semiring = \"plus_%s\"} : (!m, !m) to !r", NAMED_NONE);
    check_use(USE_MONOID, YIELD_ADD,
              "%%r = graphblas.matrix_multiply %%m, %%m {semiring = \"%s_times\"} : (!m, !m) to !r", NAMED_NONE);
    check_use(USE_UNION, YIELD_MULT, "%%r = graphblas.union %%m, %%m {union_operator = \"%s\"} : (!m, !m) to !r",
              NAMED_NONE);
}

static void test_constant_thunks(UNUSED void **state) {
    static const struct {
        const char *name;
        NamedOperator named;
        bool thunk_is_first;
    } cases[] = {{"plus", NAMED_PLUS},     {"times", NAMED_TIMES},   {"minus", NAMED_MINUS, true},
                 {"div", NAMED_DIV, true}, {"min", NAMED_MIN, true}, {"first", NAMED_SECOND}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char body[256];
        snprintf(
            body, sizeof body,
            "%%c = arith.constant 7 : !e\n%%r = graphblas.apply %%c, %%m {apply_operator = \"%s\"} : (!e, !m) to !r",
            cases[index].name);
        Finding finding = {YIELD_TRANSFORM_OUT};
        assert_true(recognize("i64", "i64", body, pipelines[1], &finding));
        assert_int_equal(finding.named, cases[index].named);
        assert_true(finding.has_thunk);
        assert_int_equal(finding.thunk_is_first, cases[index].thunk_is_first);
    }
}

static void test_written_monoids(UNUSED void **state) {
#define MINIMUM_OF(first, second)                                                                                      \
    "%c = arith.cmpf olt, " first ", " second " : !e\n%y = arith.select %c, " first ", " second
    static const struct {
        const char *element, *identity, *combine;
        NamedOperator named;
    } cases[] = {
        {"f64", "0.0", "%y = arith.addf %b, %a", NAMED_PLUS},
        {"f64", "1.0", "%y = arith.addf %a, %b", NAMED_NONE},
        {"f64", "-0.0", "%y = arith.addf %a, %b", NAMED_NONE},
        {"f64", "0.0", "%y = arith.addf %a, %t", NAMED_NONE},
        {"f64", "0x7FF0000000000000", MINIMUM_OF("%a", "%b"), NAMED_MIN},
        {"f64", "0x7FF0000000000000", MINIMUM_OF("%b", "%a"), NAMED_NONE}, /* keeps the other NaN or zero */
        {"f64", "1.0e300", MINIMUM_OF("%a", "%b"), NAMED_NONE},
        {"i8", "127", "%y = arith.minsi %b, %a", NAMED_MIN},
        {"i8", "1", "%y = arith.andi %a, %b", NAMED_NONE},
        {"i8", "0", "%fails = arith.divsi %a, %b : !e\n%y = arith.addi %a, %b", NAMED_NONE},
        {"i8", "0", "graphblas.print %a {strings = []} : !e\n%y = arith.addi %a, %b", NAMED_NONE},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char body[1024];
        snprintf(body, sizeof body,
                 "%%r = graphblas.matrix_multiply_generic %%m, %%m {mask_complement = false} : (!m, !m) to !r {\n"
                 "%%z = arith.constant %s : !e\ngraphblas.yield add_identity %%z : !e\n"
                 "}, {\n^bb0(%%a: !e, %%b: !e):\n%s : !e\ngraphblas.yield add %%y : !e\n"
                 "}, {\ngraphblas.yield mult %%t : !e\n}",
                 cases[index].identity, cases[index].combine);
        Finding finding = {YIELD_ADD};
        assert_true(recognize(cases[index].element, cases[index].element, body, "", &finding));
        assert_int_equal(finding.named, cases[index].named);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_expansion), cmocka_unit_test(test_constant_thunks),
                                       cmocka_unit_test(test_written_monoids)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
