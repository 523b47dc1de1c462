#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "core/driver/optimize.h"
#include "core/driver/run.h"
#include "core/frontend/multiply_program.h"
#include "core/ir/verify/verifier.h"

typedef struct Request {
    const char *then, *type, *semiring, *a_type, *b_type;
    size_t failing_allocation;
} Request;

typedef struct Outcome {
    Status status;
    MultiplyProgram program;
    char text[16384]; /* the fused module, or the error */
    Buffer module;
} Outcome;

static Text text_or_empty(const char *string) { return text_from(string ? string : ""); }

static void build_and_fuse(Context *context, void *argument) {
    Outcome *outcome = argument;
    Operation *module = multiply_program_build(context, &outcome->program,
                                               &(MultiplyOperands){.a_by_columns = true, .mask_type = "u64"});
    verify_operation(context, module);
    pipeline_run(context, pipeline_parse(context, standard_passes, TEXT(DEFAULT_RUN_PASSES)), module, NULL);
    verify_operation(context, module);
    print_module(context, module, (PrintOptions){.terse = true, .syntax_2022 = true}, &outcome->module);
}

static const Outcome *attempt(Request request) {
    static Outcome outcome;
    Task task = {.budget.failing_allocation = request.failing_allocation};
    outcome = (Outcome){.program = {.transpose_b = true, .has_mask = true}, .module.budget = &task.budget};
    MultiplyProgram *program = &outcome.program;
    outcome.status = multiply_program_set_semiring(&task, text_or_empty(request.semiring), program);
    if (outcome.status == STATUS_OK)
        outcome.status = multiply_program_set_type(&task, text_or_empty(request.type), program);
    if (outcome.status == STATUS_OK)
        outcome.status = multiply_program_set_steps(&task, text_or_empty(request.then), program);
    if (outcome.status == STATUS_OK) {
        multiply_program_choose_type(&outcome.program, request.a_type ? request.a_type : "i64",
                                     request.b_type ? request.b_type : "i64");
        Context context;
        context_initialize(&context, &task, &standard_registry);
        outcome.status = context_run(&context, build_and_fuse, &outcome);
        context_destroy(&context);
    }
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    snprintf(outcome.text, sizeof outcome.text, "%s", error ? error->message : buffer_string(&outcome.module));
    buffer_free(&outcome.module);
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
    return &outcome;
}

static void check(Request request, Status status, const char *part) {
    const Outcome *outcome = attempt(request);
    if (outcome->status != status || !strstr(outcome->text, part)) fail_msg("no '%s' in:\n%s", part, outcome->text);
}

static void test_wrong_parameters_are_named(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"sort", "step 'sort' of 'then': unknown step; the steps are apply, select, top, reduce, reduce_rows, "},
        {"apply:abs,,top:1", "step '' of 'then': unknown step"},
        {"apply:abs,", "step '' of 'then': unknown step"},
        {"apply:mim:2", "unknown operator 'mim'; apply takes identity, abs, "},
        {"select:probability",
         "select takes isinf, infinite, tril, triu; or, with a constant, eq, ne, une, lt, le, gt, ge"},
        {"reduce:argmax", "reduce takes plus, times, min, max, fmin, fmax, land, lor, any, count"},
        {"apply:min", "'min' needs a constant, as in apply:min:2"},
        {"apply:abs:1", "'abs' takes no constant"},
        {"apply:min:2:3", "'2:3' is not a number"},
        {"apply:min:1e999", "'1e999' is not a number"},
        {"apply:min:0x10", "'0x10' is not a number"},
        {"top", "top needs a count"},
        {"top:-1", "top needs a count"},
        {"top:99999999999999999999", "top needs a count"},
        {"reduce_rows:plus,top:1", "step 'reduce_rows:plus' of 'then': reduce_rows must come last"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        check((Request){cases[index][0]}, STATUS_MALFORMED, cases[index][1]);
    check((Request){.semiring = "minus_times"}, STATUS_MALFORMED, "'minus' is not a supported monoid");
    check((Request){.semiring = "plus_index"}, STATUS_MALFORMED, "'index' is not a supported binary operator");
    check((Request){.type = "u64"}, STATUS_MALFORMED, "the types are i8, i32, i64, f32, f64, c128");

    char many[8 * (MAX_MULTIPLY_STEPS + 1)], *end = stpcpy(many, "top:1");
    for (int step = 1; step < MAX_MULTIPLY_STEPS; step++) end = stpcpy(end, ",top:1");
    check((Request){many}, STATUS_OK, "graphblas.fused");
    stpcpy(end, ",top:1");
    check((Request){many}, STATUS_MALFORMED, "more than 64 steps");
}

static void test_type_is_the_narrowest_that_holds_everything(UNUSED void **state) {
    static const char *const cases[][4] = {
        {"i32", "u64", "top:3", "i64"},
        {"i64", "i64", "apply:min:-9223372036854775808", "i64"},
        {"i64", "i64", "apply:min:9223372036854775808", "f64"},
        {"i64", "i64", "select:gt:2.5", "f64"},
        {"i64", "i64", "apply:div:2.0", "f64"},
        {"f32", "f32", "apply:min:2.5", "f32"},
        {"f32", "i8", "", "f64"},
        {"f32", "f32", "apply:times:2i", "c128"},
        {"f64", "c128", "", "c128"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const Outcome *outcome = attempt((Request){cases[index][2], .a_type = cases[index][0], cases[index][1]});
        assert_int_equal(outcome->status, STATUS_OK);
        assert_string_equal(outcome->program.type, cases[index][3]);
    }
}

static void test_what_does_not_suit_the_type_is_refused(UNUSED void **state) {
    check((Request){"apply:min:2.5", "i64"}, STATUS_INVALID, "does not fit in i64; use type=f64");
    check((Request){"apply:min:2.0", "i64"}, STATUS_OK, "arith.constant 2 : i64");
    check((Request){"apply:plus:128", "i8"}, STATUS_INVALID, "does not fit in i8");
    check((Request){"apply:plus:-128", "i8"}, STATUS_OK, "-128 : i8");
    check((Request){"apply:plus:1e39", "f32"}, STATUS_INVALID, "does not fit in f32; use type=f64");
    check((Request){"apply:plus:1-2i", "f64"}, STATUS_INVALID, "use type=c128");
    check((Request){"apply:sqrt"}, STATUS_INVALID, "'sqrt' needs float values; use type=f64");
    check((Request){.type = "f64", "lor_land"}, STATUS_INVALID,
          "'lor' needs integer values; use type=i64, with a.type=pattern");
    check((Request){.type = "c128", "min_plus"}, STATUS_INVALID, "'min' needs real values");
    check((Request){"top:2", "c128"}, STATUS_INVALID, "'top' needs real values");
    static const char *const not_for_complex[] = {
        "apply:min:1",     "apply:gt:0",         "select:lt:1",
        "apply:acos",      "apply:max:2",        "reduce:max",
        "reduce_rows:min", "reduce_rows:argmax", "apply:abs,apply:times:1i,select:ge:0",
    };
    for (size_t index = 0; index < COUNT_OF(not_for_complex); index++)
        check((Request){not_for_complex[index], "c128"}, STATUS_INVALID, "these are complex");
}

static void test_types_along_the_steps(UNUSED void **state) {
    check((Request){"apply:gt:0.5,reduce:plus"}, STATUS_OK, "graphblas.fused -> i64");
    check((Request){"apply:gt:0,apply:times:0.5,reduce:plus"}, STATUS_OK, "graphblas.fused -> f64");
    check((Request){"apply:column,apply:sqrt,reduce:max", "f32"}, STATUS_OK, "graphblas.fused -> f32");
    check((Request){"apply:abs,top:2,reduce:max", "c128"}, STATUS_OK, "graphblas.fused -> f64");
    check((Request){"apply:abs,apply:times:1i,reduce:plus"}, STATUS_OK, "graphblas.fused -> complex<f64>");
    check((Request){"reduce_rows:argmax", "f64"}, STATUS_OK, "graphblas.fused -> tensor<?xi64, #CV64>");
    check((Request){"reduce_columns:lor", "i8"}, STATUS_OK, "graphblas.fused -> tensor<?xi8, #CV64>");
}

static void check_normal_form(const char *then, const char *expected) {
    Task task = {0};
    MultiplyProgram program;
    Buffer text = {&task.budget};
    assert_int_equal(multiply_program_set_steps(&task, text_from(then), &program), STATUS_OK);
    multiply_program_format_steps(&program, &text);
    assert_string_equal(buffer_string(&text), expected);
    buffer_free(&text);
}

static void test_normal_form(UNUSED void **state) {
    check_normal_form("", "");
    check_normal_form(" apply : min : 25e-1 , top:010", "apply:min:2.5,top:10");
    check_normal_form("apply:div:+2,apply:div:2.", "apply:div:2,apply:div:2.0");
    check_normal_form("apply:min:1e 20,apply:plus:1E 1 2e 1i", "apply:min:1e+20,apply:plus:10+20i");
    check_normal_form("apply:plus:1 2j,select:ne:-Infinity", "apply:plus:1+2i,select:ne:-inf");
}

static void test_every_refused_allocation_is_an_error(UNUSED void **state) {
    Request request = {"apply:min:2.5,select:triu,top:3,reduce_rows:plus", .failing_allocation = 1};
    for (; attempt(request)->status != STATUS_OK; request.failing_allocation++)
        assert_int_equal(attempt(request)->status, STATUS_OUT_OF_MEMORY);
    assert_true(request.failing_allocation > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_wrong_parameters_are_named),
        cmocka_unit_test(test_type_is_the_narrowest_that_holds_everything),
        cmocka_unit_test(test_what_does_not_suit_the_type_is_refused),
        cmocka_unit_test(test_types_along_the_steps),
        cmocka_unit_test(test_normal_form),
        cmocka_unit_test(test_every_refused_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
