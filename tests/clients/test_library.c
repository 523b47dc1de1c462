/* The public interface. The internal header is for fault injection and for counting bytes. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clients/library/context.h"

#include <cmocka.h>

#define OPTIONS(...) ((const char *[]){__VA_ARGS__, NULL})
#define INTEGERS "%%MatrixMarket matrix coordinate integer "
#define ADD_ZERO                                                                                                       \
    "func.func @f(%x: i8) -> i8 {\n%z = arith.constant 0 : i8\n%s = arith.addi %x, %z : i8\nreturn %s : i8\n}"

static char folder[] = "/tmp/sinter-library-XXXXXX";

static int enter_folder(UNUSED void **state) { return !mkdtemp(folder) || chdir(folder); }
static int leave_folder(UNUSED void **state) {
    unlink("input.tns");
    unlink("output.npz");
    return rmdir(folder);
}

static int create_context(void **state) { return !(*state = sinter_context_create(2, 0)); }
static int free_context(void **state) {
    bool has_leaked = ((SinterContext *)*state)->task.budget.used != 0;
    sinter_context_free(*state);
    return has_leaked;
}

/* A Matrix Market banner outweighs the suffix. */
static const char *file_holding(const char *content) {
    FILE *file = fopen("input.tns", "w");
    fputs(content, file);
    fclose(file);
    return "input.tns";
}

static SinterTensor *tensor_holding(SinterContext *context, const char *content) {
    SinterTensor *tensor;
    assert_int_equal(sinter_tensor_read(context, file_holding(content), NULL, &tensor), SINTER_OK);
    return tensor;
}

/* Frees the tensor. */
static void assert_tensor(SinterTensor *tensor, const char *expected) {
    char text[256];
    SinterHeader header;
    SinterElement element;
    sinter_tensor_header(tensor, &header);
    char *at = stpcpy(text, header.type);
    for (int mode = 0; mode < header.order; mode++) at += sprintf(at, "[%d]", (int)header.sizes[mode]);
    for (int64_t index = 0; index < header.entries; index++) {
        assert_int_equal(sinter_tensor_element(tensor, index, &element), SINTER_OK);
        *at++ = ' ';
        for (int mode = 0; mode < header.order; mode++) at += sprintf(at, "%d,", (int)element.coordinates[mode]);
        at += sprintf(at, "%lld", (long long)element.integer);
    }
    assert_int_equal(sinter_tensor_element(tensor, header.entries, &element), SINTER_END);
    assert_string_equal(text, expected);
    sinter_tensor_free(tensor);
}

static void assert_failure(SinterContext *context, SinterStatus status, SinterStatus expected, const char *words) {
    assert_int_equal(status, expected);
    if (!strstr(sinter_messages(context), words)) fail_msg("no '%s' in: %s", words, sinter_messages(context));
}

static SinterTensor *product(SinterContext *context, SinterTensor *a, SinterTensor *b, SinterTensor *mask,
                             const char **options) {
    SinterTensor *result;
    assert_int_equal(sinter_multiply(context, a, b, mask, options, &result), SINTER_OK);
    return result;
}

static void test_optimize(void **state) {
    char *output;
    size_t length;
    assert_failure(*state, sinter_optimize(*state, "\n  oops", 7, OPTIONS("filename=k.mlir"), &output, NULL),
                   SINTER_BAD_INPUT, "k.mlir:2:3: error");
    assert_null(output);
    assert_failure(*state, sinter_optimize(*state, NULL, 0, OPTIONS("pases=cse"), &output, NULL), SINTER_BAD_OPTION,
                   "did you mean 'passes'");
    assert_int_equal(sinter_optimize(*state, ADD_ZERO, strlen(ADD_ZERO), OPTIONS("passes=canonicalize", "validate"),
                                     &output, &length),
                     SINTER_OK);
    assert_string_equal(output, "module {\n  func.func @f(%arg0: i8) -> i8 {\n    return %arg0 : i8\n  }\n}\n\n");
    assert_int_equal(length, strlen(output));
    assert_string_equal(sinter_messages(*state), "");
    free(output);
}

static void test_multiply(void **state) {
    SinterTensor *a = tensor_holding(*state, INTEGERS "general\n2 2 3\n1 1 1\n1 2 2\n2 2 3\n"), *result;
    assert_tensor(product(*state, a, a, NULL, NULL), "i64[2][2] 0,0,1 0,1,8 1,1,9");
    assert_tensor(product(*state, a, a, a, OPTIONS("transpose_b", "mask_complement=true")), "i64[2][2] 1,0,6");
    assert_tensor(product(*state, a, a, NULL, OPTIONS("then=reduce_rows:max", "type=f32")), "f32[2] 0,8 1,9");
    assert_tensor(product(*state, a, a, NULL, OPTIONS("semiring=min_plus", "then=reduce:plus")), "i64 11");
    assert_failure(*state, sinter_multiply(*state, a, a, NULL, OPTIONS("then=sort"), &result), SINTER_BAD_OPTION,
                   "sort");
    SinterTensor *cube = tensor_holding(*state, "1 2 3 4\n");
    assert_failure(*state, sinter_multiply(*state, a, cube, NULL, NULL, &result), SINTER_BAD_INPUT, "order 3");
    assert_null(result);
    sinter_tensor_free(cube);
    sinter_tensor_free(a);
}

static void test_operands_keep_their_inferred_sizes(void **state) {
    SinterTensor *a = tensor_holding(*state, INTEGERS "general\n1 3 1\n1 1 2\n"), *b;
    assert_int_equal(sinter_tensor_read(*state, file_holding("1 2 5\n"), OPTIONS("type=i64"), &b), SINTER_OK);
    SinterTensor *result = product(*state, a, b, NULL, NULL);
    assert_non_null(strstr(sinter_messages(*state), "grown"));
    assert_tensor(b, "i64[1][2] 0,1,5");
    sinter_tensor_free(a);
    assert_tensor(result, "i64[1][2] 0,1,10");
}

static void test_sizes_grow_until_all_three_operands_agree(void **state) {
    SinterTensor *a, *mask = tensor_holding(*state, "1 1 1\n1 2 1\n");
    assert_int_equal(sinter_tensor_read(*state, file_holding("1 1 2\n"), OPTIONS("type=i64"), &a), SINTER_OK);
    assert_tensor(product(*state, a, a, mask, NULL), "i64[2][2] 0,0,4");
    sinter_tensor_free(mask);
    sinter_tensor_free(a);
}

static void test_options_are_checked_as_the_daemon_checks_them(void **state) {
    static const char *const cases[][2] = {{"transpose_a=", "'transpose_a' must be true or false"},
                                           {"overflow=saturate", "exact or wrap"},
                                           {"format=mtx", "daemon only"},
                                           {"a.type=f64", "daemon only"}};
    SinterTensor *a = tensor_holding(*state, "1 1 2\n"), *result;
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_failure(*state, sinter_multiply(*state, a, a, NULL, OPTIONS(cases[index][0]), &result),
                       SINTER_BAD_OPTION, cases[index][1]);
    sinter_tensor_free(a);
}

static void test_a_failed_write_leaves_the_old_file(void **state) {
    SinterTensor *tensor = tensor_holding(*state, INTEGERS "general\n1 1 1\n1 1 7\n"), *old;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});
    SinterStatus status = sinter_tensor_write(*state, tensor, "input.tns", "mtx");
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_failure(*state, status, SINTER_FILE_ERROR, "cannot write 'input.tns'");
    assert_int_equal(sinter_tensor_read(*state, "input.tns", NULL, &old), SINTER_OK);
    assert_tensor(old, "i64[1][1] 0,0,7");
    sinter_tensor_free(tensor);
}

static void test_write(void **state) {
    SinterTensor *tensor = tensor_holding(*state, INTEGERS "general\n2 3 1\n2 3 9007199254740993\n"), *copy;
    assert_failure(*state, sinter_tensor_write(*state, tensor, "output.mtx.gz", NULL), SINTER_BAD_OPTION, "no format");
    assert_failure(*state, sinter_tensor_write(*state, tensor, "/dev/full", "mtx"), SINTER_FILE_ERROR, "No space");
    assert_int_equal(sinter_tensor_write(*state, tensor, "output.npz", NULL), SINTER_OK);
    assert_int_equal(sinter_tensor_read(*state, "output.npz", OPTIONS("permute=1,0"), &copy), SINTER_OK);
    assert_tensor(copy, "i64[3][2] 2,1,9007199254740993");
    sinter_tensor_free(tensor);
}

static void test_reader(void **state) {
    SinterReader *reader;
    SinterHeader header;
    SinterElement element;
    assert_failure(*state, sinter_reader_open(*state, "absent", NULL, &reader, &header), SINTER_FILE_ERROR, "'absent'");
    assert_null(reader);
    assert_int_equal(
        sinter_reader_open(*state, file_holding(INTEGERS "skew-symmetric\n3 3 1\n3 1 7\n"), NULL, &reader, &header),
        SINTER_OK);
    assert_true(header.order == 2 && header.sizes[0] == 3 && header.entries == 1);
    assert_int_equal(sinter_reader_next(reader, &element), SINTER_OK);
    assert_true(element.coordinates[0] == 2 && element.coordinates[1] == 0 && element.integer == 7);
    assert_int_equal(sinter_reader_next(reader, &element), SINTER_OK);
    assert_true(element.coordinates[0] == 0 && element.coordinates[1] == 2 && element.real == -7);
    assert_int_equal(sinter_reader_next(reader, &element), SINTER_END);
    assert_int_equal(sinter_reader_next(reader, &element), SINTER_END);
    sinter_reader_close(reader);

    assert_int_equal(sinter_reader_open(*state, file_holding("1 1 2.5\n1 x 3\n"), NULL, &reader, &header), SINTER_OK);
    assert_true(header.sizes[0] == -1 && header.entries == -1);
    assert_int_equal(sinter_reader_next(reader, &element), SINTER_OK);
    assert_failure(*state, sinter_reader_next(reader, &element), SINTER_BAD_INPUT, "input.tns:2");
    sinter_reader_close(reader);
}

static void test_memory_limit(UNUSED void **state) {
    SinterContext *context = sinter_context_create(1, 100);
    SinterTensor *tensor;
    assert_failure(context, sinter_tensor_read(context, file_holding("1 1 1\n"), NULL, &tensor), SINTER_TOO_LARGE,
                   "memory");
    sinter_context_free(context);
}

static void test_each_allocation_may_fail(void **state) {
    Budget *budget = &((SinterContext *)*state)->task.budget;
    file_holding("1 2 3\n2 1 4\n3 1 5\n");
    for (SinterStatus status = SINTER_TOO_LARGE; status != SINTER_OK;) {
        budget->allocation_count = 0;
        budget->failing_allocation++;
        SinterTensor *a = NULL, *square = NULL;
        status = sinter_tensor_read(*state, "input.tns", NULL, &a);
        if (status == SINTER_OK) status = sinter_multiply(*state, a, a, NULL, NULL, &square);
        if (status == SINTER_OK) status = sinter_tensor_write(*state, square, "output.npz", NULL);
        sinter_tensor_free(square);
        sinter_tensor_free(a);
        assert_true(status == SINTER_OK || (status == SINTER_TOO_LARGE && *sinter_messages(*state)));
        assert_int_equal(budget->used, 0);
    }
    assert_true(budget->failing_allocation > 10);
}

/* [[1, 2, 0], [0, 0, 3]] */
static SinterArrays small_rows(void) {
    static const int32_t starts[] = {0, 2, 3}, columns[] = {0, 1, 2};
    static const int64_t values[] = {1, 2, 3};
    return (SinterArrays){SINTER_CSR, {2, {2, 3}, 3, "i64"}, values, starts, {columns}, 4, 4};
}

static SinterTensor *borrowed(SinterContext *context, SinterArrays arrays) {
    SinterTensor *tensor;
    assert_int_equal(sinter_tensor_borrow(context, &arrays, "x", &tensor), SINTER_OK);
    return tensor;
}

static void test_sorted_rows_are_borrowed_and_a_copy_is_not(void **state) {
    SinterArrays given = small_rows(), found;
    SinterTensor *view = borrowed(*state, given), *copy;
    assert_int_equal(sinter_tensor_arrays(*state, view, &found), SINTER_OK);
    assert_true(found.layout == SINTER_CSR && found.values == given.values && found.indices[0] == given.indices[0]);
    assert_int_equal(sinter_tensor_copy(*state, &found, NULL, &copy), SINTER_OK);
    assert_int_equal(sinter_tensor_arrays(*state, copy, &found), SINTER_OK);
    assert_true(found.values != given.values && found.indices[0] != given.indices[0]);
    assert_tensor(view, "i64[2][3] 0,0,1 0,1,2 1,2,3");
    assert_tensor(copy, "i64[2][3] 0,0,1 0,1,2 1,2,3");
}

static void test_every_layout(void **state) {
    SinterArrays arrays = small_rows();
    arrays.layout = SINTER_CSC;
    arrays.header = (SinterHeader){2, {3, 2}, 3, "i64"};
    assert_tensor(borrowed(*state, arrays), "i64[3][2] 0,0,1 1,0,2 2,1,3");
    arrays.indices[0] = (const int64_t[]){1, 1, 0};
    arrays.index_size = 8;
    assert_tensor(borrowed(*state, arrays), "i64[3][2] 0,1,3 1,0,3");
    SinterDiagnostic remark;
    assert_int_equal(sinter_diagnostic(*state, 0, &remark), SINTER_OK);
    assert_true(strcmp(remark.file, "x") == 0 && strstr(remark.rendered, "duplicate"));
    assert_int_equal(sinter_diagnostic(*state, 1, &remark), SINTER_END);
    arrays.layout = SINTER_COORDINATES;
    arrays.header = (SinterHeader){1, {2}, 3, "bool"};
    arrays.values = "\1\1\0";
    assert_tensor(borrowed(*state, arrays), "i8[2] 1,1");
    arrays = (SinterArrays){SINTER_DENSE, {2, {1, 2}, 2, "f32"}, (const float[]){0, 5}};
    assert_tensor(borrowed(*state, arrays), "f32[1][2] 0,0,0 0,1,5");
    assert_tensor(borrowed(*state, (SinterArrays){SINTER_DENSE, {1, {0}, 0, "f64"}}), "f64[0]");
    arrays = (SinterArrays){SINTER_COORDINATES, {2, {3, 3}, 0, "f64"}, .index_size = 4};
    assert_tensor(borrowed(*state, arrays), "f64[3][3]");
}

#define ASSERT_REFUSED(change, words)                                                                                  \
    do {                                                                                                               \
        SinterArrays arrays = small_rows();                                                                            \
        SinterTensor *tensor;                                                                                          \
        arrays.change;                                                                                                 \
        assert_failure(*state, sinter_tensor_borrow(*state, &arrays, "x", &tensor), SINTER_BAD_INPUT, words);          \
        assert_null(tensor);                                                                                           \
    } while (0)

static void test_bad_arrays_are_refused(void **state) {
    static const int32_t too_large[] = {0, 3, 1}, negative[] = {-1, 0, 1};
    ASSERT_REFUSED(layout = (SinterLayout)9, "no layout 9");
    ASSERT_REFUSED(layout = SINTER_DENSE, "3 values do not fill the shape 2 x 3");
    ASSERT_REFUSED(layout = SINTER_COORDINATES, "index 2 on axis 0");
    ASSERT_REFUSED(header.order = 17, "order is 17");
    ASSERT_REFUSED(header.sizes[1] = -1, "size -1");
    ASSERT_REFUSED(header.entries = -1, "negative");
    ASSERT_REFUSED(header.entries = 2, "last start is 3");
    ASSERT_REFUSED(header.type = NULL, "no type");
    ASSERT_REFUSED(values = NULL, "values is NULL");
    ASSERT_REFUSED(starts = (const char *)too_large + 1, "not aligned");
    ASSERT_REFUSED(starts = too_large, "start 2 is less");
    ASSERT_REFUSED(starts = negative, "first start is -1");
    ASSERT_REFUSED(index_size = 2, "4 or 8 bytes");
    ASSERT_REFUSED(indices[0] = too_large, "x: error: entry 1 has the index 3 on axis 1, whose size is 3");
    ASSERT_REFUSED(indices[0] = negative, "entry 0 has the index -1");
}

static void test_evaluate(void **state) {
    SinterTensor *a = borrowed(*state, small_rows()), *result;
    SinterOperand operands[] = {{"A", a}, {"B", a, .is_transposed = 1}, {"c", .number = "-2"}};
    SinterPlan plan;
    assert_int_equal(sinter_evaluate(*state, "A @ B * c", operands, 3, NULL, &result), SINTER_OK);
    assert_tensor(result, "i64[2][2] 0,0,-10 1,1,-18");
    assert_int_equal(sinter_evaluate(*state, "sum(A)", operands, 1, OPTIONS("fuse=false"), &result), SINTER_OK);
    assert_tensor(result, "i64 6");
    assert_int_equal(sinter_explain(*state, "B @ A", operands, 2, NULL, &plan), SINTER_OK);
    assert_true(plan.result.sizes[0] == 3 && !plan.is_dense && strstr(plan.before, "func") &&
                strstr(plan.after, "func"));
    assert_failure(*state, sinter_evaluate(*state, "A @ A", operands, 1, NULL, &result), SINTER_BAD_INPUT, "2 x 3");
    operands[1].name = "A";
    assert_failure(*state, sinter_evaluate(*state, "A", operands, 2, NULL, &result), SINTER_BAD_INPUT, "two operands");
    assert_int_equal(sinter_evaluate(*state, "A", operands, 1, NULL, &result), SINTER_OK);
    sinter_tensor_free(a);
    assert_tensor(result, "i64[2][3] 0,0,1 0,1,2 1,2,3");
}

static void test_labels(void **state) {
    const char *edges = "from,to,weight\nbob,cy,1\nann,cy,2\n";
    SinterTensor *graph;
    SinterLabels labels;
    assert_int_equal(sinter_tensor_parse(*state, edges, strlen(edges), "edges.csv", NULL, &graph), SINTER_OK);
    assert_int_equal(sinter_tensor_labels(graph, 0, &labels), SINTER_OK);
    assert_true(labels.count == 2 && labels.starts[1] == 3 && memcmp(labels.text, "annbob", 6) == 0);
    assert_int_equal(sinter_tensor_labels(graph, 2, &labels), SINTER_END);
    sinter_tensor_free(graph);
}

static void test_a_cancel_lasts_until_it_is_lifted(void **state) {
    SinterTensor *a = tensor_holding(*state, INTEGERS "general\n1 1 1\n1 1 2\n"), *result;
    sinter_context_cancel(*state, 1);
    for (int round = 0; round < 2; round++)
        assert_int_equal(sinter_multiply(*state, a, a, NULL, NULL, &result), SINTER_CANCELLED);
    sinter_context_cancel(*state, 0);
    assert_tensor(product(*state, a, a, NULL, NULL), "i64[1][1] 0,0,4");
    assert_true(sinter_context_progress(*state) == 1);
    sinter_tensor_free(a);
}

static SinterStatus use_arrays(SinterContext *context, const SinterArrays *arrays) {
    SinterTensor *a = NULL, *result = NULL;
    SinterArrays found;
    SinterPlan plan;
    SinterStatus status = sinter_tensor_copy(context, arrays, "A", &a);
    SinterOperand operand = {"A", a};
    if (status == SINTER_OK) status = sinter_explain(context, "A.T @ A", &operand, 1, NULL, &plan);
    if (status == SINTER_OK) status = sinter_evaluate(context, "A.T @ A", &operand, 1, NULL, &result);
    if (status == SINTER_OK) status = sinter_tensor_arrays(context, result, &found);
    sinter_tensor_free(result);
    sinter_tensor_free(a);
    return status;
}

static void test_each_allocation_for_arrays_may_fail(void **state) {
    Budget *budget = &((SinterContext *)*state)->task.budget;
    SinterArrays cases[] = {small_rows(), small_rows(), small_rows()};
    cases[0].indices[0] = (const int64_t[]){1, 1, 0};
    cases[0].index_size = 8;
    cases[1].layout = SINTER_CSC;
    cases[1].header = (SinterHeader){2, {3, 2}, 3, "i64"};
    cases[2].header.sizes[1] = (int64_t)1 << 40;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        budget->failing_allocation = 0;
        do {
            budget->allocation_count = 0;
            budget->failing_allocation++;
            SinterStatus status = use_arrays(*state, &cases[index]);
            assert_true(status == SINTER_OK ||
                        (status == SINTER_TOO_LARGE && budget->allocation_count >= budget->failing_allocation));
            assert_int_equal(budget->used, 0);
        } while (budget->allocation_count >= budget->failing_allocation);
    }
}

#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, create_context, free_context)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(test_optimize),
        WITH_CONTEXT(test_multiply),
        WITH_CONTEXT(test_operands_keep_their_inferred_sizes),
        WITH_CONTEXT(test_sizes_grow_until_all_three_operands_agree),
        WITH_CONTEXT(test_options_are_checked_as_the_daemon_checks_them),
        WITH_CONTEXT(test_a_failed_write_leaves_the_old_file),
        WITH_CONTEXT(test_write),
        WITH_CONTEXT(test_reader),
        cmocka_unit_test(test_memory_limit),
        WITH_CONTEXT(test_each_allocation_may_fail),
        WITH_CONTEXT(test_sorted_rows_are_borrowed_and_a_copy_is_not),
        WITH_CONTEXT(test_every_layout),
        WITH_CONTEXT(test_bad_arrays_are_refused),
        WITH_CONTEXT(test_evaluate),
        WITH_CONTEXT(test_labels),
        WITH_CONTEXT(test_a_cancel_lasts_until_it_is_lifted),
        WITH_CONTEXT(test_each_allocation_for_arrays_may_fail),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
