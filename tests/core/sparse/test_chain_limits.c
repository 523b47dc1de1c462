/* Chains at sizes that the dense oracle cannot hold: limits, stops, faults and long rows. */
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sparse/product/choice.h"
#include "core/support/threads.h"
#include "tests/support/dense_oracle.h"

#include <cmocka.h>

/* Each row has up to `length` columns, spread at random over the width, with values from 1 to 9. */
static Matrix spread_rows(Task *task, ValueType type, Index height, Index width, Index length, uint64_t seed) {
    Matrix matrix;
    assert_int_equal(matrix_create(task, type, axis_plain(height), axis_plain(width), (Offset)height * length, &matrix),
                     STATUS_OK);
    for (Offset entry = 0; entry < (Offset)height * length; entry++) {
        matrix.indices[entry] = entry % length * (width / length) + random_below(&seed, width / length);
        element_store(type, matrix.values, entry, element_from_integer(type, 1 + (int64_t)random_below(&seed, 9)));
        matrix.row_start[entry / length + 1] = entry + 1;
    }
    return matrix;
}

typedef struct Fixture {
    Task owner, task;
    Matrix left, right;
    Product product;
    Chain chain;
} Fixture;

static void set_up(Fixture *test, ValueType type, Index height, Index middles, Index width, Index left_length,
                   Index right_length) {
    *test = (Fixture){.task.budget.threads = 2, .chain.product = &test->product};
    test->left = spread_rows(&test->owner, type, height, middles, left_length, 1);
    test->right = spread_rows(&test->owner, type, middles, width, right_length, 2);
    test->product = (Product){{&test->left},
                              {&test->right},
                              .add = monoid_known(OPERATOR_PLUS, type),
                              .multiply = operator_known(OPERATOR_TIMES, type)};
}

static void set_up_outer_product(Fixture *test, Index side) { set_up(test, VALUE_F64, side, 1, side, 1, side); }

static void tear_down(Fixture *test) {
    assert_int_equal(test->task.budget.used, 0);
    if (test->task.budget.pool) memory_pool_trim(test->task.budget.pool);
    diagnostics_clear(&test->task.diagnostics);
    matrix_free(&test->left);
    matrix_free(&test->right);
}

static void assert_fails(Fixture *test, Status expected, const char *phrase) {
    Matrix result;
    diagnostics_clear(&test->task.diagnostics);
    assert_int_equal(chain_to_matrix(&test->task, &test->chain, &result), expected);
    assert_int_equal(test->task.diagnostics.error_count, 1);
    const char *message = diagnostics_first_error(&test->task.diagnostics)->message;
    if (!strstr(message, phrase)) fail_msg("'%s' does not say '%s'", message, phrase);
}

static Offset count_result(Fixture *test) {
    Matrix result;
    assert_int_equal(chain_to_matrix(&test->task, &test->chain, &result), STATUS_OK);
    Offset entries = matrix_entries(&result);
    matrix_free(&result);
    return entries;
}

static int compare_indices(const void *left, const void *right) {
    return (*(const Index *)left > *(const Index *)right) - (*(const Index *)left < *(const Index *)right);
}

/* Lists every product of each row, sorts the list, and adds. */
static void assert_is_product(const Matrix *result, const Matrix *left, const Matrix *right) {
    Offset next = 0;
    Index(*products)[2] = malloc(matrix_entries(right) * sizeof *products);
    for (Index row = 0; row < left->rows.count; row++) {
        size_t count = 0;
        for (Offset term = left->row_start[row]; term < left->row_start[row + 1]; term++) {
            for (Offset entry = right->row_start[left->indices[term]];
                 entry < right->row_start[left->indices[term] + 1]; entry++) {
                products[count][0] = right->indices[entry];
                products[count++][1] = (Index)(((int64_t *)left->values)[term] * ((int64_t *)right->values)[entry]);
            }
        }
        qsort(products, count, sizeof *products, compare_indices);
        for (size_t at = 0; at < count; next++) {
            int64_t sum = 0;
            Index column = products[at][0];
            while (at < count && products[at][0] == column) sum += products[at++][1];
            assert_true(next < matrix_entries(result) && result->indices[next] == column &&
                        ((int64_t *)result->values)[next] == sum);
        }
        assert_int_equal(result->row_start[row + 1], next);
    }
    free(products);
}

static void assert_same_and_free(Matrix pair[2]) {
    Offset entries = matrix_entries(&pair[0]);
    assert_memory_equal(pair[0].row_start, pair[1].row_start, (pair[0].rows.count + 1) * sizeof(Offset));
    assert_memory_equal(pair[0].indices, pair[1].indices, entries * sizeof(Index));
    assert_memory_equal(pair[0].values, pair[1].values, entries * value_size(pair[0].type));
    matrix_free(&pair[0]);
    matrix_free(&pair[1]);
}

static void long_and_wide_rows_match_a_sorted_list(UNUSED void **state) {
    static const Index shapes[][5] = {
        /* height, middles, width, and the row lengths of left and right */
        {1, 3000, 3000000, 3000, 200}, {2, 2000, 2000000000, 1000, 60}, {1, 70000, 5000, 70000, 8},
        {40, 500, 20000000, 17, 29},   {300, 900, 400000, 20, 15},      {9, 40, 9000, 40, 2000},
        {3, 600000, 1, 300000, 1},     {20000, 20000, 20000, 3, 3},
    };
    for (size_t index = 0; index < COUNT_OF(shapes); index++) {
        Fixture test;
        Matrix results[2];
        set_up(&test, VALUE_I64, shapes[index][0], shapes[index][1], shapes[index][2], shapes[index][3],
               shapes[index][4]);
        assert_int_equal(chain_to_matrix(&test.task, &test.chain, &results[0]), STATUS_OK);
        assert_is_product(&results[0], &test.left, &test.right);
        test.task.budget.threads = 1;
        test.task.budget.portable = true;
        assert_int_equal(chain_to_matrix(&test.task, &test.chain, &results[1]), STATUS_OK);
        assert_true(test.task.budget.peak < 64 * MEBIBYTE); /* however many columns */
        assert_same_and_free(results);
        tear_down(&test);
    }
}

/* Filling multiplies absent entries as zeros, which must not show: not as an entry, a -0, or a NaN from an infinity. */
static void full_operands_give_the_sparse_methods_bytes(UNUSED void **state) {
    static const double corners[] = {-0.0, -1e308, INFINITY, NAN};
    for (size_t round = 0; round < 12 * COUNT_OF(corners); round++) {
        Fixture test;
        Matrix results[2];
        Tuning tuning = DEFAULT_TUNING;
        /* Small; then large enough for bands of rows, which are under and over half full. */
        if (round % 3 == 0)
            set_up(&test, VALUE_F64, 37 + round, 6, 61 + round, 2, 30);
        else
            set_up(&test, VALUE_F64, 70 + round, 200, 170 + round, round % 3 == 1 ? 70 : 150, 80);
        for (Offset entry = 0; entry < matrix_entries(&test.left); entry++) ((double *)test.left.values)[entry] /= -7;
        ((double *)(round % 2 ? test.left : test.right).values)[5] = corners[round / 12];
        test.task.budget.portable = round % 4 >= 2;
        test.chain.tuning = &tuning;
        assert_int_equal(chain_to_matrix(&test.task, &test.chain, &results[0]), STATUS_OK);
        tuning.method = "sorted";
        assert_int_equal(chain_to_matrix(&test.task, &test.chain, &results[1]), STATUS_OK);
        assert_same_and_free(results);
        tear_down(&test);
    }
}

static void a_huge_product_is_refused_before_it_is_computed(UNUSED void **state) {
    Fixture test;
    set_up_outer_product(&test, 200000);
    test.task.budget.max_result = 16 * GIBIBYTE;
    assert_fails(&test, STATUS_TOO_LARGE, "about 40000000000 entries");
    assert_fails(&test, STATUS_TOO_LARGE,
                 "(--max-result). Keep only the largest of each row with then=top:K or top(..., K), or give a mask");
    assert_true(test.task.budget.peak < 32 * MEBIBYTE);
    tear_down(&test);
}

static void max_result_is_exact_and_counts_what_the_steps_leave(UNUSED void **state) {
    Fixture test;
    set_up_outer_product(&test, 1200);
    size_t bytes = 1200 * 1200 * 12 + 1201 * 8;
    test.task.budget.max_result = bytes;
    assert_int_equal(count_result(&test), 1200 * 1200);
    test.task.budget.max_result = bytes - 1;
    assert_fails(&test, STATUS_TOO_LARGE, "--max-result");
    test.task.budget.max_result = bytes * 2 / 3;
    test.chain.steps = &(Step){STEP_SELECT, operator_known(OPERATOR_TRIU, VALUE_F64)};
    test.chain.step_count = 1;
    assert_int_equal(count_result(&test), 1200 * 1199 / 2);
    tear_down(&test);
}

static void a_result_that_barely_fits_the_pool_is_computed(UNUSED void **state) {
    Fixture test;
    set_up_outer_product(&test, 1500);
    MemoryPool pool = {.limit = 1500 * 1500 * 12 + 2 * MEBIBYTE};
    test.task.budget = (Budget){.pool = &pool};
    assert_int_equal(count_result(&test), 1500 * 1500);
    pool.limit /= 2;
    assert_fails(&test, STATUS_TOO_LARGE, "--memory");
    tear_down(&test);
}

static void fused_chains_never_hold_the_product(UNUSED void **state) {
    Fixture test;
    set_up_outer_product(&test, 4000); /* 183 MiB */
    Reduction sum, left_sum, right_sum;
    Reducer plus = {AGGREGATE_FOLD, monoid_known(OPERATOR_PLUS, VALUE_F64)};
    assert_int_equal(chain_reduce(&test.task, &test.chain, &plus, &sum), STATUS_OK);
    assert_int_equal(chain_reduce(&test.task, &(Chain){.input = {&test.left}}, &plus, &left_sum), STATUS_OK);
    assert_int_equal(chain_reduce(&test.task, &(Chain){.input = {&test.right}}, &plus, &right_sum), STATUS_OK);
    assert_true(sum.value.f64 == left_sum.value.f64 * right_sum.value.f64);
    test.chain.steps = &(Step){STEP_TOP, .count = 10};
    test.chain.step_count = 1;
    assert_int_equal(count_result(&test), 40000);
    assert_true(test.task.budget.peak < 24 * MEBIBYTE);
    assert_true(test.task.budget.progress == 1);
    tear_down(&test);
}

static void a_sampled_estimate_is_close(UNUSED void **state) {
    Fixture test;
    Estimate estimate;
    set_up(&test, VALUE_F64, 6000, 6000, 1500, 30, 30);
    assert_int_equal(chain_estimate(&test.task, &test.chain, &estimate), STATUS_OK);
    assert_int_equal(estimate.products, 6000 * 30 * 30);
    assert_true(fabs((double)estimate.entries / (double)count_result(&test) - 1) < 0.03);
    tear_down(&test);
}

typedef struct Watcher {
    Budget *budget;
    size_t blocks;
    double progress;
    Status answer;
} Watcher;

/* Cancels at the tenth block, or fails there. */
static Status watch(void *context, UNUSED const RowBlock *block, UNUSED Text bytes) {
    Watcher *watcher = context;
    if (watcher->budget->progress < watcher->progress) return STATUS_INTERNAL;
    watcher->progress = watcher->budget->progress;
    if (++watcher->blocks < 10) return STATUS_OK;
    watcher->budget->cancelled = watcher->answer == STATUS_OK;
    return watcher->answer;
}

static void a_cancel_a_deadline_or_a_failed_write_stops_the_work(UNUSED void **state) {
    Fixture test;
    set_up_outer_product(&test, 200000);
    Watcher cancelling = {&test.task.budget}, failing = {&test.task.budget, .answer = STATUS_DISK_FULL};
    assert_int_equal(chain_write(&test.task, &test.chain, &(BlockWriter){&failing, .write = watch}), STATUS_DISK_FULL);
    assert_int_equal(failing.blocks, 10);
    assert_int_equal(chain_write(&test.task, &test.chain, &(BlockWriter){&cancelling, .write = watch}),
                     STATUS_CANCELLED);
    assert_true(cancelling.blocks < 50 && cancelling.progress > 0 && cancelling.progress < 0.001);
    test.task.budget.cancelled = false;
    test.task.budget.deadline = clock_seconds() + 0.01;
    assert_int_equal(chain_reduce(&test.task, &test.chain, &(Reducer){AGGREGATE_COUNT}, &(Reduction){0}),
                     STATUS_DEADLINE);
    tear_down(&test);
}

static void mismatched_shapes_are_named(UNUSED void **state) {
    Fixture test;
    set_up(&test, VALUE_F64, 2, 3, 4, 1, 1);
    test.product.mask.matrix = &test.left;
    assert_fails(&test, STATUS_INVALID, "the mask is 2x3, but the product is 2x4");
    test.product.right.transposed = true;
    assert_fails(&test, STATUS_INVALID, "2x3 by 4x3");
    tear_down(&test);
}

static void a_fault_in_a_replayed_row_is_reported(UNUSED void **state) {
    Fixture test;
    Tuning tuning = DEFAULT_TUNING;
    tuning.method = "replay";
    set_up(&test, VALUE_I64, 40, 22, 20, 20, 20);
    /* The first and last rows of `right` get no pattern. */
    for (Offset entry = 0; entry < matrix_entries(&test.left); entry++) test.left.indices[entry]++;
    test.chain.tuning = &tuning;
    test.product.multiply.kind = OPERATOR_RDIV;
    assert_int_equal(count_result(&test), 40 * 20);
    ((int64_t *)test.left.values)[30 * 20] = 0;
    assert_fails(&test, STATUS_INVALID, "integer division by zero");
    tear_down(&test);
}

static void no_method_lets_a_checked_product_wrap(UNUSED void **state) {
    for (size_t method = 0; method < product_method_count; method++) {
        Fixture test;
        Tuning tuning = DEFAULT_TUNING;
        tuning.method = product_methods[method].name;
        set_up(&test, VALUE_I64, 40, 4, 8, 4, 8);
        test.chain.tuning = &tuning;
        test.product.multiply.is_checked = true;
        assert_int_equal(count_result(&test), 40 * 8);
        ((int64_t *)test.left.values)[20 * 4] = INT64_MAX;
        ((int64_t *)test.right.values)[0] = 2;
        assert_fails(&test, STATUS_INVALID, integer_overflow);
        tear_down(&test);
    }
}

static void only_a_product_that_counts_can_fail(UNUSED void **state) {
    for (size_t method = 0; method < product_method_count; method++) {
        Fixture test;
        Tuning tuning = DEFAULT_TUNING;
        tuning.method = product_methods[method].name;
        set_up(&test, VALUE_I64, 12, 20, 20, 20, 20);
        test.chain.tuning = &tuning;
        test.product.multiply.kind = OPERATOR_DIV;
        ((int64_t *)test.right.values)[0] = 0;
        assert_fails(&test, STATUS_INVALID, "integer division by zero");

        Matrix mask = spread_rows(&test.owner, VALUE_I8, 12, 20, 1, 1);
        test.product.mask.matrix = &mask;
        test.product.mask_complement = true;
        for (Index row = 0; row < 12; row++) mask.indices[row] = 0;
        assert_int_equal(count_result(&test), 12 * 19);
        test.product.mask_complement = false;
        assert_fails(&test, STATUS_INVALID, "integer division by zero");
        for (Index row = 0; row < 12; row++) mask.indices[row] = 1;
        assert_int_equal(count_result(&test), 12);
        matrix_free(&mask);
        tear_down(&test);
    }
}

static Fault number_entries(const void *program, UNUSED void *scratch, const Batch *batch) {
    int64_t *next = *(int64_t *const *)program;
    for (size_t at = 0; at < batch->count; at++) ((int64_t *)batch->result)[at] = (*next)++;
    return NULL;
}

static void an_operator_with_effects_sees_each_entry_once_in_order(UNUSED void **state) {
    Fixture test;
    Matrix result;
    int64_t counter = 0, *program = &counter;
    set_up(&test, VALUE_I64, 5000, 5000, 500, 10, 10);
    test.task.budget.max_result = 5000 * 100 * 12 - 1; /* under the bound, which would call for a sample */
    test.chain.steps = &(Step){
        STEP_APPLY,
        {OPERATOR_CUSTOM, VALUE_I64, VALUE_I64, .custom = {&program, .evaluate = number_entries, .is_serial = true}}};
    test.chain.step_count = 1;
    assert_int_equal(chain_to_matrix(&test.task, &test.chain, &result), STATUS_OK);
    for (Offset entry = 0; entry < matrix_entries(&result); entry++)
        assert_int_equal(((int64_t *)result.values)[entry], entry);
    matrix_free(&result);
    tear_down(&test);
}

static void a_parallel_transpose_turns_back(UNUSED void **state) {
    Task task = {.budget.threads = 3};
    Matrix matrix = spread_rows(&task, VALUE_F64, 10000, 3000, 30, 1), once, twice;
    assert_int_equal(matrix_transpose(&task, &matrix, &once), STATUS_OK);
    assert_int_equal(matrix_validate(&task, &once, 300000, NO_PLACE), STATUS_OK);
    assert_int_equal(matrix_transpose(&task, &once, &twice), STATUS_OK);
    assert_memory_equal(twice.indices, matrix.indices, 300000 * sizeof(Index));
    assert_memory_equal(twice.values, matrix.values, 300000 * sizeof(double));
    matrix_free(&matrix);
    matrix_free(&once);
    matrix_free(&twice);
}

static const char *method_of(Fixture *test) {
    Estimate estimate;
    assert_int_equal(chain_estimate(&test->task, &test->chain, &estimate), STATUS_OK);
    assert_non_null(estimate.method_reason);
    return estimate.method;
}

/* Row i gets the columns from i on, `step` apart; near the end they stay where they still fit. */
static void make_band(Matrix *matrix, Index step) {
    Index length = (Index)matrix_row_length(matrix, 0), last_start = matrix->columns.count - 1 - (length - 1) * step;
    for (Offset entry = 0; entry < matrix_entries(matrix); entry++)
        matrix->indices[entry] = MINIMUM(entry / length, last_start) + entry % length * step;
}

static void the_estimate_names_each_method(UNUSED void **state) {
    static const struct {
        const char *method;
        Index height, middles, width, left_length, right_length, band_step;
    } cases[] = {
        {"masked", 100, 100, 100, 5, 5},          {"filled", 64, 64, 64, 64, 64},
        {"diagonal", 500, 500, 500, 3, 1, 1},     {"column", 500, 500, 1, 5, 1},
        {"replay", 30000, 30000, 30000, 5, 5, 7}, {"narrow", 500, 500, 500, 3, 3, 1},
        {"panel", 200, 200, 2000, 12, 12, 1},     {"sorted", 500, 5000, 500000, 4, 4},
        {"dense", 100, 5000, 500, 30, 30},
    };
    assert_int_equal(COUNT_OF(cases), product_method_count);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Fixture test;
        set_up(&test, VALUE_F64, cases[index].height, cases[index].middles, cases[index].width,
               cases[index].left_length, cases[index].right_length);
        if (cases[index].band_step) make_band(&test.left, cases[index].band_step);
        if (cases[index].band_step) make_band(&test.right, cases[index].band_step);
        if (strcmp(cases[index].method, "masked") == 0) test.product.mask.matrix = &test.left;
        assert_string_equal(method_of(&test), cases[index].method);
        tear_down(&test);
    }
}

static void a_method_whose_memory_is_refused_gives_way(UNUSED void **state) {
    Fixture test;
    set_up(&test, VALUE_F64, 64, 512, 512, 512, 512); /* filling `right` takes 2 MiB */
    MemoryPool pool = {.limit = 32 * MEBIBYTE};
    test.task.budget.pool = &pool;
    assert_string_equal(method_of(&test), "filled");
    /* First the copy fits but leaves no room for the rest; then it is refused. */
    for (size_t room = 2 * MEBIBYTE + 512 * KIBIBYTE; room > MEBIBYTE; room -= 256 * KIBIBYTE) {
        assert_true(budget_charge(&test.task.budget, pool.limit - room));
        assert_int_equal(count_result(&test), 64 * 512);
        budget_refund(&test.task.budget, pool.limit - room);
    }
    assert_true(budget_charge(&test.task.budget, pool.limit - MEBIBYTE));
    assert_string_not_equal(method_of(&test), "filled");
    budget_refund(&test.task.budget, pool.limit - MEBIBYTE);
    tear_down(&test);
}

static void *multiply_until_cancelled(void *argument) {
    Fixture *test = argument;
    for (Matrix result; chain_to_matrix(&test->task, &test->chain, &result) == STATUS_OK;) matrix_free(&result);
    return NULL;
}

static void a_child_forked_during_a_product_can_multiply(UNUSED void **state) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip(); /* the sanitizers' own locks do not survive a fork among threads */
#endif
    Fixture test;
    MemoryPool memory = {.limit = GIBIBYTE};
    ThreadPool threads = {0};
    set_up_outer_product(&test, 600);
    test.task.budget = (Budget){&memory, .threads = 3, .thread_pool = &threads};
    pthread_t busy;
    assert_int_equal(pthread_create(&busy, NULL, multiply_until_cancelled, &test), 0);
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            if (round % 2) memory.spare.lock_holder = getppid(); /* as if the fork had come at the worst moment */
            Task task = {.budget = {&memory, .threads = 3, .thread_pool = &threads}};
            Matrix result;
            bool is_right =
                chain_to_matrix(&task, &test.chain, &result) == STATUS_OK && matrix_entries(&result) == 600 * 600;
            thread_pool_stop(&threads);
            _exit(!is_right);
        }
        int outcome;
        assert_int_equal(waitpid(child, &outcome, 0), child);
        assert_int_equal(outcome, 0);
    }
    test.task.budget.cancelled = true;
    pthread_join(busy, NULL);
    thread_pool_stop(&threads);
    tear_down(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_and_wide_rows_match_a_sorted_list),
        cmocka_unit_test(full_operands_give_the_sparse_methods_bytes),
        cmocka_unit_test(a_huge_product_is_refused_before_it_is_computed),
        cmocka_unit_test(max_result_is_exact_and_counts_what_the_steps_leave),
        cmocka_unit_test(a_result_that_barely_fits_the_pool_is_computed),
        cmocka_unit_test(fused_chains_never_hold_the_product),
        cmocka_unit_test(a_sampled_estimate_is_close),
        cmocka_unit_test(a_cancel_a_deadline_or_a_failed_write_stops_the_work),
        cmocka_unit_test(mismatched_shapes_are_named),
        cmocka_unit_test(a_fault_in_a_replayed_row_is_reported),
        cmocka_unit_test(no_method_lets_a_checked_product_wrap),
        cmocka_unit_test(only_a_product_that_counts_can_fail),
        cmocka_unit_test(an_operator_with_effects_sees_each_entry_once_in_order),
        cmocka_unit_test(a_parallel_transpose_turns_back),
        cmocka_unit_test(the_estimate_names_each_method),
        cmocka_unit_test(a_method_whose_memory_is_refused_gives_way),
        cmocka_unit_test(a_child_forked_during_a_product_can_multiply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
