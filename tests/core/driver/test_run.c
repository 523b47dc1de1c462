#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/driver/multiply.h"

#define TYPES_TEXT                                                                                                     \
    "#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}> "     \
    "#CSC = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed), posWidth = 64, crdWidth = 64}> "     \
    "#CV = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}> "                    \
    "!M = tensor<?x?xf64, #CSR>  !C = tensor<?x?xf64, #CSC>  !V = tensor<?xf64, #CV> "
#define ARGUMENTS(...)                                                                                                 \
    .arguments = (RunArgument[]){__VA_ARGS__}, .argument_count = COUNT_OF(((RunArgument[]){__VA_ARGS__}))
#define PROGRAM(text) .program = {TEXT("test"), TEXT(TYPES_TEXT text)}

/* [[1, 2], [_, 3]], and its second column. */
static Offset row_start[] = {0, 2, 3}, column_start[] = {0, 1, 2};
static Index indices[] = {0, 1, 1}, column_indices[] = {0, 0};
static double values[] = {1, 2, 3};
static const Matrix square = {VALUE_F64, {2, 2}, {2, 2}, row_start, indices, values};
static const Matrix column = {VALUE_F64, {2, 2}, {1, 1}, column_start, column_indices, values + 1};

static Task task;
static RunResult result;

static int clean_up(UNUSED void **state) {
    run_result_free(&result);
    diagnostics_clear(&task.diagnostics);
    size_t leaked = task.budget.used;
    task = (Task){0};
    assert_int_equal(leaked, 0);
    return 0;
}

static void assert_runs(RunRequest request) {
    if (run_program(&task, &request, &result) != STATUS_OK)
        fail_msg("%s", diagnostics_first_error(&task.diagnostics)->message);
}

static void assert_fails(RunRequest request, Status status, uint64_t line, const char *message) {
    assert_int_equal(run_program(&task, &request, &result), status);
    const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
    if (!strstr(error->message, message)) fail_msg("\"%s\" lacks \"%s\"", error->message, message);
    assert_int_equal(error->place.line, line);
    clean_up(NULL);
}

static void assert_values(const RunValue *value, RunValueKind kind, const double *expected, size_t count) {
    assert_int_equal(value->kind, kind);
    assert_int_equal(matrix_entries(&value->matrix), count);
    assert_memory_equal(value->matrix.values, expected, count * sizeof *expected);
}

static void scalars_go_in_as_text(UNUSED void **state) {
    assert_runs((RunRequest){
        PROGRAM("func.func @f(%a: i8, %b: f32, %c: i1, %d: complex<f64>, %e: i16) -> (i8, f32, i1, complex<f64>, i16) {"
                "return %a, %b, %c, %d, %e : i8, f32, i1, complex<f64>, i16 }"),
        ARGUMENTS({.text = TEXT("-128")}, {.text = TEXT(" 0.1\n")}, {.text = TEXT("true")}, {.text = TEXT("1.5-2i")},
                  {.text = TEXT("+32767")})});
    const RunValue *got = result.values;
    assert_true(got[0].type == VALUE_I8 && got[0].scalar.i8 == -128);
    assert_true(got[1].type == VALUE_F32 && got[1].scalar.f32 == 0.1F);
    assert_true(got[2].is_boolean && got[2].scalar.i8 == 1);
    assert_true(got[3].scalar.c128.real == 1.5 && got[3].scalar.c128.imaginary == -2);
    assert_true(got[4].type == VALUE_I64 && got[4].scalar.i64 == 32767);
}

static void unsuitable_arguments_are_refused(UNUSED void **state) {
    RunRequest request = {PROGRAM("func.func @f(%a: i8) { return }"), .argument_count = 1};
    static const char *const texts[] = {"128", "-129", "+-1", "1.5", "", "-", "3x"};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        request.arguments = &(RunArgument){.text = text_from(texts[index])};
        assert_fails(request, STATUS_INVALID, 0, "the parameter's type is 'i8'");
    }
    request.argument_count = 0;
    assert_fails(request, STATUS_INVALID, 1, "@f takes 1 argument, but was given 0");
    request.entry = TEXT("g");
    assert_fails(request, STATUS_INVALID, 0, "no function @g");
    assert_fails((RunRequest){PROGRAM("func.func @f(%a: f32) { return }"), ARGUMENTS({.text = TEXT("1e39")})},
                 STATUS_INVALID, 0, "\"1e39\"");
    assert_fails((RunRequest){PROGRAM("func.func @f(%a: f64) { return }"), ARGUMENTS({.text = TEXT("1e999")})},
                 STATUS_INVALID, 0, "\"1e999\"");
    assert_fails((RunRequest){PROGRAM("func.func @f(%a: ui8) { return }"), ARGUMENTS({.text = TEXT("-1")})},
                 STATUS_INVALID, 0, "\"-1\"");
    assert_fails((RunRequest){PROGRAM("func.func @f(%a: !V) { return }"), ARGUMENTS({&square})}, STATUS_INVALID, 0,
                 "a 2 x 2 matrix");
}

static void arguments_are_borrowed_and_never_changed(UNUSED void **state) {
    assert_runs((RunRequest){PROGRAM("func.func @main(%a: !M, %b: !C, %c: !M) -> (!M, !C, !M, !M) {"
                                     "graphblas.apply %a {apply_operator = \"ainv\", in_place = true} : (!M) to !M "
                                     "%i = arith.constant 0 : index  %x = arith.constant 9.0 : f64 "
                                     "%view = sparse_tensor.values %b : !C to memref<?xf64> "
                                     "memref.store %x, %view[%i] : memref<?xf64> "
                                     "return %a, %b, %c, %a : !M, !C, !M, !M }"),
                             ARGUMENTS({&square}, {&square}, {&square})});
    assert_values(&result.values[0], RUN_VALUE_MATRIX, (double[]){-1, -2, -3}, 3);
    assert_values(&result.values[1], RUN_VALUE_MATRIX, (double[]){9, 2, 3}, 3);
    assert_values(&result.values[2], RUN_VALUE_MATRIX, (double[]){1, 2, 3}, 3);
    assert_values(&result.values[3], RUN_VALUE_MATRIX, (double[]){-1, -2, -3}, 3);
    assert_ptr_equal(result.values[2].matrix.values, values);
}

static void matrices_become_vectors_and_dense_tensors(UNUSED void **state) {
    assert_runs(
        (RunRequest){PROGRAM("func.func @main(%a: !M, %v: !V, %d: tensor<2x?xf64>) -> (!V, tensor<2x?xf64>) {"
                             "%p = graphblas.matrix_multiply %a, %v {semiring = \"plus_times\"} : (!M, !V) to !V "
                             "return %p, %d : !V, tensor<2x?xf64> }"),
                     ARGUMENTS({&square}, {&column}, {&square})});
    assert_values(&result.values[0], RUN_VALUE_VECTOR, (double[]){8, 9}, 2);
    assert_values(&result.values[1], RUN_VALUE_MATRIX, (double[]){1, 2, 0, 3}, 4);
}

#define FOREVER(body) PROGRAM("func.func @main() {\n cf.br ^again\n ^again: " body " cf.br ^again }")

static void endless_programs_end_at_a_limit(UNUSED void **state) {
    task.budget.deadline = clock_seconds() + 0.2;
    assert_fails((RunRequest){FOREVER("")}, STATUS_DEADLINE, 3, "");
    assert_fails(
        (RunRequest){FOREVER("%x = arith.constant 1 : i8  graphblas.print %x {strings = []} : i8"), .max_output = 1000},
        STATUS_TOO_LARGE, 3, "limit of 1000 bytes");
    MemoryPool pool = {.limit = 16 * MEBIBYTE};
    task.budget.pool = &pool;
    assert_fails(
        (RunRequest){PROGRAM("func.func @main() -> memref<9000000xf64> {\n %m = memref.alloc() : memref<9000000xf64>\n"
                             "return %m : memref<9000000xf64> }")},
        STATUS_TOO_LARGE, 2, "--memory");
}

/* Left to finish, this would take seconds: far fewer values than a kernel takes between polls, but a long program. */
static void a_long_region_heeds_the_deadline(UNUSED void **state) {
    Budget unlimited = {0};
    Buffer text = {.budget = &unlimited};
    buffer_append_string(&text,
                         TYPES_TEXT "func.func @main() -> !V { %ones = arith.constant dense<1.0> : tensor<30000xf64> "
                                    "%v = sparse_tensor.convert %ones : tensor<30000xf64> to !V\n"
                                    "%r = graphblas.union_generic %v, %v : (!V, !V) to !V { ^bb0(%0: f64, %y: f64):\n");
    for (int index = 0; index < 1500; index++) buffer_format(&text, "%%%d = math.cos %%%d : f64 ", index + 1, index);
    buffer_append_string(&text, "graphblas.yield mult %1500 : f64 }  return %r : !V }");
    task.budget.deadline = clock_seconds() + 0.1;
    assert_int_equal(run_program(&task, &(RunRequest){{TEXT("test"), buffer_text(&text)}}, &result), STATUS_DEADLINE);
    buffer_free(&text);
}

/* Something of every kind that allocates. */
static RunRequest busy_loop(const RunArgument *arguments) {
    return (RunRequest){
        PROGRAM(
            "func.func @half(%x: f64) -> f64 { %h = arith.constant 0.5 : f64  %r = arith.mulf %x, %h : f64  return %r "
            ": f64 }"
            "func.func @main(%a: !M, %count: index) -> !M {"
            "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %two = arith.constant 2.0 : f64 "
            "%last = scf.for %i = %c0 to %count step %c1 iter_args(%m = %a) -> !M {"
            "  %t = graphblas.transpose %a : !M to !M "
            "  %p = graphblas.matrix_multiply %m, %t, %a {semiring = \"min_plus\"} : (!M, !M, !M) to !M "
            "  %q = graphblas.apply_generic %p : !M to !M { ^bb0(%x: f64): %y = math.fma %x, %x, %two : f64 "
            "    %z = math.log %y : f64  graphblas.yield transform_out %z : f64 } "
            "  %u = graphblas.union_generic %q, %t : (!M, !M) to !M { ^bb0(%x: f64, %y: f64): "
            "    %z = func.call @half(%x) : (f64) -> f64  graphblas.yield mult %z : f64 } "
            "  %view = sparse_tensor.values %u : !M to memref<?xf64>  memref.store %two, %view[%c0] : memref<?xf64> "
            "  %d = graphblas.diag %u : !M to !V  %e = graphblas.diag %d : !V to !M "
            "  %n = graphblas.uniform_complement %e, %two : !M, f64 to !M "
            "  graphblas.update %n -> %u(%a) {accumulate_operator = \"plus\"} : !M -> !M(!M) "
            "  %k, %v = graphblas.to_coo %u : !M to tensor<?x?xindex>, tensor<?xf64> "
            "  %w = arith.addf %v, %v : tensor<?xf64>  %size = graphblas.num_rows %u : !M "
            "  %wide = arith.index_cast %i : index to i256  %square = arith.muli %wide, %wide : i256 "
            "  %r = graphblas.from_coo %k, %w[%size, %size] : tensor<?x?xindex>, tensor<?xf64> to !M "
            "  scf.yield %r : !M }"
            "graphblas.print %last {strings = []} : !M  return %last : !M }"),
        .arguments = arguments, .argument_count = 2};
}

static void a_loop_takes_no_more_memory_for_running_longer(UNUSED void **state) {
    assert_runs(busy_loop((RunArgument[]){{&square}, {.text = TEXT("5")}}));
    size_t peak = task.budget.peak;
    clean_up(NULL);
    assert_runs(busy_loop((RunArgument[]){{&square}, {.text = TEXT("2000")}}));
    assert_int_equal(task.budget.peak, peak);
}

static void a_value_is_freed_after_its_last_use(UNUSED void **state) {
#define DOUBLE(from, to) to " = arith.addi " from ", " from " : tensor<100000xi64> "
    assert_runs((RunRequest){PROGRAM("func.func @main() { %0 = tensor.empty() : tensor<100000xi64> " DOUBLE("%0", "%1")
                                         DOUBLE("%1", "%2") DOUBLE("%2", "%3") DOUBLE("%3", "%4") "return }"),
                             .passes = TEXT("")});
    assert_in_range(task.budget.peak, 1600000, 2400000);
}

static void every_refused_allocation_is_an_error_with_no_leak(UNUSED void **state) {
    const RunArgument arguments[] = {{&square}, {.text = TEXT("2")}};
    RunRequest request = busy_loop(arguments);
    assert_runs(request);
    for (size_t failing = task.budget.allocation_count; failing > 0; failing--) {
        clean_up(NULL);
        task.budget.failing_allocation = failing;
        assert_int_equal(run_program(&task, &request, &result), STATUS_OUT_OF_MEMORY);
        assert_non_null(diagnostics_first_error(&task.diagnostics));
    }
}

typedef struct Receipt {
    int values, restarts;
    Reduction count;
} Receipt;

/* As a reply would if the result left it no memory. */
static Status refuse_value(void *receipt, Tensor *product) {
    ((Receipt *)receipt)->values++;
    assert_int_equal(tensor_entries(product), 3);
    assert_memory_equal(tensor_values(product), ((double[]){6, 6, 9}), 3 * sizeof(double));
    task.budget.memory_failure = STATUS_TOO_LARGE;
    return task_fail(&task, STATUS_TOO_LARGE, NO_PLACE, "no room");
}

static void count_restart(void *receipt) { ((Receipt *)receipt)->restarts++; }

static Status count_entries(void *receipt, const Chain *chain, const Diagnostic *remarks) {
    assert_string_equal(remarks->message, "said before");
    return chain_reduce(&task, chain, &(Reducer){AGGREGATE_COUNT}, &((Receipt *)receipt)->count);
}

static void a_multiply_is_built_handed_over_or_explained(UNUSED void **state) {
    MultiplyProgram program = {.transpose_b = true};
    multiply_program_set_semiring(&task, TEXT(""), &program);
    multiply_program_set_steps(&task, TEXT("select:gt:5.5"), &program);
    Tensor operand = tensor_from_matrix(matrix_borrow(&square));
    MultiplyJob job;
    assert_int_equal(multiply_begin(&task, &program, (const Tensor *[]){&operand, NULL, NULL}, &job), STATUS_OK);

    Receipt receipt = {0};
    diagnostics_add(&task.diagnostics, SEVERITY_REMARK, NO_PLACE, "said before");
    ResultReceiver receiver = {&receipt, refuse_value, count_restart, count_entries};
    assert_int_equal(multiply_run(&task, &job, &receiver), STATUS_OK);
    assert_true(receipt.values == 1 && receipt.restarts == 1 && receipt.count.value.i64 == 3);
    assert_true(task.diagnostics.count == 1 && task.diagnostics.error_count == 0);

    MultiplyExplanation explanation;
    assert_int_equal(multiply_explain(&task, &job, &explanation), STATUS_OK);
    assert_true(explanation.estimate.products == 5 && explanation.estimate.entries == 3);
    assert_true(shape_equal(&explanation.shape, &(Shape){2, {2, 2}}));
    assert_null(strstr(buffer_string(&explanation.before), "graphblas.fused"));
    assert_non_null(strstr(buffer_string(&explanation.after), "graphblas.fused"));
    multiply_explanation_free(&explanation);
    multiply_end(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(scalars_go_in_as_text, clean_up),
        cmocka_unit_test_teardown(unsuitable_arguments_are_refused, clean_up),
        cmocka_unit_test_teardown(arguments_are_borrowed_and_never_changed, clean_up),
        cmocka_unit_test_teardown(matrices_become_vectors_and_dense_tensors, clean_up),
        cmocka_unit_test_teardown(endless_programs_end_at_a_limit, clean_up),
        cmocka_unit_test_teardown(a_long_region_heeds_the_deadline, clean_up),
        cmocka_unit_test_teardown(a_loop_takes_no_more_memory_for_running_longer, clean_up),
        cmocka_unit_test_teardown(a_value_is_freed_after_its_last_use, clean_up),
        cmocka_unit_test_teardown(every_refused_allocation_is_an_error_with_no_leak, clean_up),
        cmocka_unit_test_teardown(a_multiply_is_built_handed_over_or_explained, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
