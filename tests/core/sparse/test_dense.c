/* Products with a dense operand, and einsum, against plain loops. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/sparse/dense/dense.h"
#include "core/sparse/dense/einsum.h"
#include "core/support/threads.h"
#include "tests/support/dense_oracle.h"

static ThreadPool pool;

static Task random_task(uint64_t *random) {
    return (Task){.budget = {.threads = 1 + (int)random_below(random, 3),
                             .thread_pool = &pool,
                             .portable = random_below(random, 2)}};
}

/* Stored by rows. About one value in `one_in` is not zero; those of a `small` one are whole numbers up to 3. */
static Tensor random_array(Task *task, uint64_t *random, Shape shape, ValueType type, size_t one_in, bool is_small) {
    DenseArray array;
    assert_int_equal(dense_array_create(task, &shape, type, &array), STATUS_OK);
    bool is_wild = !random_below(random, 4);
    for (size_t at = 0; at < shape_elements(&shape); at++) {
        Element value = is_small ? element_from_integer(type, (int64_t)random_below(random, 7) - 3)
                                 : random_element(random, type, is_wild);
        element_store(type, array.values, at, random_below(random, one_in) ? element_from_integer(type, 0) : value);
    }
    return tensor_from_dense(array);
}

static Tensor as_sparse(Task *task, const Tensor *dense, ZeroElements zeros) {
    Tensor sparse = tensor_borrow(dense);
    assert_int_equal(tensor_make_sparse(task, &sparse, zeros), STATUS_OK);
    return sparse;
}

typedef enum Sides { SPARSE_LEFT, SPARSE_RIGHT, BOTH_DENSE, MASKED, SIDES_COUNT } Sides;

static Element cell_of(DenseMatrix matrix, size_t row, size_t column) {
    return element_load(matrix.type, matrix.values,
                        matrix.by_columns ? column * matrix.rows + row : row * matrix.columns + column);
}

static Element plain_cell(const DenseProduct *product, Sides sides, DenseMatrix left, DenseMatrix right, size_t row,
                          size_t column) {
    bool is_plus_times = product->add.combine.kind == OPERATOR_PLUS && product->multiply.kind == OPERATOR_TIMES,
         has_term = false;
    Element sum = product->add.identity;
    for (size_t middle = 0; middle < left.columns; middle++) {
        Element first = cell_of(left, row, middle), second = cell_of(right, middle, column);
        if (element_is_zero(left.type, first) && (sides == SPARSE_LEFT || !is_plus_times)) continue;
        if (element_is_zero(left.type, second) && (sides == SPARSE_RIGHT || !is_plus_times)) continue;
        sum = oracle_evaluate(&product->add.combine, sum, oracle_evaluate(&product->multiply, first, second, 0, 0, 0),
                              0, 0, 0);
        has_term = true;
    }
    return has_term ? sum : element_from_integer(left.type, 0);
}

static void check_product(uint64_t *random, ValueType type, Sides sides, const size_t sizes[3], bool is_min_plus) {
    Task task = random_task(random);
    DenseProduct product = dense_plus_times(type, NO_PLACE);
    product.is_exact = false;
    if (is_min_plus) {
        product.add = monoid_known(OPERATOR_MIN, type);
        product.multiply = operator_known(OPERATOR_PLUS, type);
    }
    Tensor stored[2];
    DenseMatrix views[2];
    for (size_t side = 0; side < 2; side++) {
        bool is_turned = random_below(random, 2);
        Shape shape = {2, {sizes[side + is_turned], sizes[side + !is_turned]}};
        stored[side] = random_array(&task, random, shape, type, side == sides ? 3 : 1, false);
        views[side] = (DenseMatrix){type, sizes[side], sizes[side + 1], stored[side].dense.values, is_turned};
    }
    Tensor pattern = random_array(&task, random, (Shape){2, {sizes[0], sizes[2]}}, VALUE_I8, 2, true);
    Tensor sparse = as_sparse(&task, sides < BOTH_DENSE ? &stored[sides] : &pattern,
                              sides < BOTH_DENSE && !random_below(random, 3) ? ZEROS_ARE_ENTRIES : ZEROS_ARE_ABSENT);
    MatrixMemo memo = {.budget = &task.budget, .was_transpose_wanted = true};
    MatrixLoan loan = {&sparse.matrix, &memo};
    if (random_below(random, 2)) task.budget.loans = &loan;
    SparseFactor factor = {&sparse.matrix, views[sides == SPARSE_RIGHT].by_columns};
    Tensor result = {.shape = pattern.shape};
    void **values = &result.dense.values;
    assert_int_equal(sides == SPARSE_LEFT    ? sparse_times_dense(&task, &product, factor, views[1], values)
                     : sides == SPARSE_RIGHT ? dense_times_sparse(&task, &product, views[0], factor, values)
                     : sides == BOTH_DENSE   ? dense_times_dense(&task, &product, views[0], views[1], values)
                                             : dense_times_dense_within(&task, &product, views[0], views[1],
                                                                        &sparse.matrix, &result.matrix),
                     STATUS_OK);
    assert_int_equal(tensor_make_dense(&task, &result), STATUS_OK);
    for (size_t cell = 0; cell < sizes[0] * sizes[2]; cell++) {
        bool is_hidden = sides == MASKED && !((const int8_t *)pattern.dense.values)[cell];
        assert_same_element(type, element_load(type, *values, cell),
                            is_hidden
                                ? element_from_integer(type, 0)
                                : plain_cell(&product, sides, views[0], views[1], cell / sizes[2], cell % sizes[2]));
    }
    matrix_memo_clear(&memo);
    Tensor *all[] = {&result, &sparse, &pattern, stored, stored + 1};
    for (size_t at = 0; at < COUNT_OF(all); at++) tensor_free(all[at]);
    assert_int_equal(task.budget.used, 0);
}

static void products_have_the_bits_of_a_plain_loop(UNUSED void **state) {
    static const ValueType types[] = {VALUE_I8, VALUE_I32, VALUE_I64, VALUE_F32, VALUE_F64, VALUE_C128};
    static const size_t limits[] = {3, 10, 10, 75};
    uint64_t random = 1;
    for (size_t round = 0; round < 3000; round++) {
        size_t sizes[3];
        for (size_t at = 0; at < 3; at++)
            sizes[at] = random_below(&random, limits[random_below(&random, COUNT_OF(limits))]) + (round % 7 != 0);
        ValueType type = types[random_below(&random, COUNT_OF(types))];
        check_product(&random, type, round % SIDES_COUNT, sizes, type != VALUE_C128 && !random_below(&random, 5));
    }
}

static void products_of_several_blocks_and_panels_do_too(UNUSED void **state) {
    static const size_t shapes[][3] = {{131, 260, 13}, {5, 530, 270}, {40000, 7, 1}, {1, 7, 40000}, {300, 9, 300}};
    uint64_t random = 2;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        for (Sides sides = 0; sides < SIDES_COUNT; sides++)
            check_product(&random, VALUE_F64, sides, shapes[shape], false);
}

static void integers_are_exact_or_refused(UNUSED void **state) {
    Task task = {0};
    int64_t large = (int64_t)1 << 62, left[] = {large, large, 1}, cancelling[] = {4, -4, 7}, adding[] = {1, 1, 0};
    DenseProduct product = dense_plus_times(VALUE_I64, NO_PLACE);
    Tensor first = tensor_from_dense((DenseArray){{1, {3}}, VALUE_I64, left, true}), second = first, result;
    Einsum einsum = {(EinsumOperand[]){{"i", &first}, {"i", &second}}, 2, ""};
    for (size_t fits = 0; fits < 2; fits++) {
        void *sum = NULL;
        second.dense.values = fits ? cancelling : adding;
        Status expected = fits ? STATUS_OK : STATUS_INVALID;
        assert_int_equal(dense_times_dense(&task, &product, (DenseMatrix){VALUE_I64, 1, 3, left},
                                           (DenseMatrix){VALUE_I64, 3, 1, second.dense.values}, &sum),
                         expected);
        assert_int_equal(einsum_compute(&task, &einsum, &result), expected);
        if (!fits) continue;
        assert_int_equal(*(int64_t *)sum, 7);
        assert_int_equal(*(int64_t *)result.dense.values, 7);
        memory_free(sum);
        tensor_free(&result);
    }
    assert_non_null(strstr(diagnostics_first_error(&task.diagnostics)->message, "integer overflow"));
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
}

enum { LETTER_COUNT = 5, MOST_OPERANDS = 4 };

typedef struct EinsumCase {
    size_t count, extents[LETTER_COUNT]; /* of the letters from 'a' */
    char subscripts[MOST_OPERANDS][5], output[LETTER_COUNT + 1];
    unsigned sparse; /* a bit for each operand */
} EinsumCase;

static size_t place_of(const EinsumCase *test, const char *letters, const size_t *counters) {
    size_t place = 0;
    for (; *letters; letters++) place = place * test->extents[*letters - 'a'] + counters[*letters - 'a'];
    return place;
}

/* An unused letter has the extent 1. */
static void plain_einsum(const EinsumCase *test, const Tensor *operands, DenseArray *sums) {
    Operator plus = operator_known(OPERATOR_PLUS, sums->type), times = operator_known(OPERATOR_TIMES, sums->type);
    size_t total = 1, counters[LETTER_COUNT];
    for (size_t letter = 0; letter < LETTER_COUNT; letter++) total *= test->extents[letter];
    memset(sums->values, 0, shape_elements(&sums->shape) * value_size(sums->type));
    for (size_t step = 0; step < total; step++) {
        for (size_t letter = 0, rest = step; letter < LETTER_COUNT; rest /= test->extents[letter++])
            counters[letter] = rest % test->extents[letter];
        Element term = element_from_integer(sums->type, 1);
        for (size_t at = 0; at < test->count; at++)
            term = oracle_evaluate(
                &times, term,
                element_load(sums->type, operands[at].dense.values, place_of(test, test->subscripts[at], counters)), 0,
                0, 0);
        size_t place = place_of(test, test->output, counters);
        element_store(sums->type, sums->values, place,
                      oracle_evaluate(&plus, element_load(sums->type, sums->values, place), term, 0, 0, 0));
    }
}

static Shape shape_of(const EinsumCase *test, const char *letters) {
    Shape shape = {(int)strlen(letters)};
    for (int mode = 0; mode < shape.order; mode++) shape.sizes[mode] = test->extents[letters[mode] - 'a'];
    return shape;
}

/* Whole numbers, so that the order of the sums does not matter. With `fails`, each allocation is first refused in turn.
 */
static void check_einsum(uint64_t *random, const EinsumCase *test, ValueType type, size_t one_in, bool fails) {
    Task task = random_task(random);
    Tensor dense[MOST_OPERANDS], given[MOST_OPERANDS], result;
    EinsumOperand operands[MOST_OPERANDS];
    for (size_t at = 0; at < test->count; at++) {
        bool is_sparse = test->sparse >> at & 1;
        dense[at] =
            random_array(&task, random, shape_of(test, test->subscripts[at]), type, is_sparse ? one_in : 1, true);
        given[at] = is_sparse ? as_sparse(&task, &dense[at], ZEROS_ARE_ABSENT) : tensor_borrow(&dense[at]);
        operands[at] = (EinsumOperand){test->subscripts[at], &given[at]};
    }
    Einsum einsum = {operands, test->count, test->output, random_below(random, 2)};
    Status status;
    do {
        task.budget.allocation_count = 0;
        task.budget.failing_allocation += fails;
        diagnostics_clear(&task.diagnostics);
        status = einsum_compute(&task, &einsum, &result);
    } while (fails && status == STATUS_OUT_OF_MEMORY);
    task.budget.failing_allocation = 0;
    assert_int_equal(status, STATUS_OK);
    assert_int_equal(tensor_is_dense(&result), einsum.is_dense || !*test->output);
    assert_int_equal(tensor_make_dense(&task, &result), STATUS_OK);
    Shape shape = *test->output ? shape_of(test, test->output) : (Shape){1, {1}};
    assert_true(shape_equal(&shape, &result.shape));
    DenseArray expected;
    assert_int_equal(dense_array_create(&task, &shape, type, &expected), STATUS_OK);
    plain_einsum(test, dense, &expected);
    Operator minus = operator_known(OPERATOR_MINUS, type);
    for (size_t at = 0; at < shape_elements(&shape); at++)
        assert_true(element_is_zero(type, oracle_evaluate(&minus, element_load(type, expected.values, at),
                                                          element_load(type, result.dense.values, at), 0, 0, 0)));
    dense_array_free(&expected);
    tensor_free(&result);
    for (size_t at = 0; at < test->count; at++) {
        tensor_free(&given[at]);
        tensor_free(&dense[at]);
    }
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
}

static void random_einsums_match_a_plain_loop(UNUSED void **state) {
    static const ValueType types[] = {VALUE_I64, VALUE_F32, VALUE_F64, VALUE_C128};
    uint64_t random = 3;
    for (size_t round = 0; round < 4000; round++) {
        EinsumCase test = {
            1 + random_below(&random, MOST_OPERANDS), {1, 1, 1, 1, 1}, .sparse = random_below(&random, 16)};
        char used[LETTER_COUNT + 1] = "";
        for (size_t at = 0; at < test.count; at++) {
            for (size_t mode = 0, order = 1 + random_below(&random, 4); mode < order; mode++) {
                char letter = test.subscripts[at][mode] = (char)('a' + random_below(&random, LETTER_COUNT));
                if (strchr(used, letter)) continue;
                used[strlen(used)] = letter;
                test.extents[letter - 'a'] = random_below(&random, 6) + (round % 9 != 0);
            }
        }
        for (size_t left = strlen(used), order = random_below(&random, left + 1), mode = 0; mode < order; mode++) {
            char *drawn = &used[random_below(&random, left)];
            test.output[mode] = *drawn;
            *drawn = used[--left];
        }
        check_einsum(&random, &test, types[round % COUNT_OF(types)], round % 3 ? 2 : 20, round % 11 == 0);
    }
}

static void large_einsums_are_split_between_threads(UNUSED void **state) {
    static const EinsumCase cases[] = {
        {3, {50, 45, 50, 9, 1}, {"abc", "bd", "cd"}, "ad", 1},
        {3, {50, 45, 50, 9, 1}, {"ad", "abc", "cd"}, "bd", 2},
        {2, {3, 20, 21, 22, 1}, {"abc", "dca"}, "dab", 0},
        {3, {30, 31, 32, 33, 1}, {"ab", "bc", "cd"}, "da", 1},
    };
    uint64_t random = 4;
    for (size_t round = 0; round < 2 * COUNT_OF(cases); round++)
        check_einsum(&random, &cases[round / 2], VALUE_F64, 1, false);
}

static void an_einsum_costs_its_entries_not_its_extents(UNUSED void **state) {
    Task task = {0};
    uint64_t far = MAX_EXTENT - 1, first[] = {0, 0, far}, second[] = {5, far, far}, third[] = {far, 1, 1};
    double values[] = {2, 3, 5};
    Shape shape = {3, {MAX_EXTENT, MAX_EXTENT, MAX_EXTENT}};
    Tensor cube = {shape, .list = {shape, VALUE_F64, 3, 3, true, {first, second, third}, values, true}}, result;
    Einsum gram = {(EinsumOperand[]){{"ijk", &cube}, {"ljk", &cube}}, 2, "il"};
    assert_int_equal(einsum_compute(&task, &gram, &result), STATUS_OK);
    assert_int_equal(tensor_entries(&result), 4);
    assert_memory_equal(tensor_values(&result), ((double[]){13, 15, 15, 25}), 4 * sizeof(double));
    assert_int_equal(axis_coordinate(&result.matrix.rows, 1), far);
    tensor_free(&result);
    gram.is_dense = true;
    assert_int_equal(einsum_compute(&task, &gram, &result), STATUS_TOO_LARGE);
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_have_the_bits_of_a_plain_loop),
        cmocka_unit_test(products_of_several_blocks_and_panels_do_too),
        cmocka_unit_test(integers_are_exact_or_refused),
        cmocka_unit_test(random_einsums_match_a_plain_loop),
        cmocka_unit_test(large_einsums_are_split_between_threads),
        cmocka_unit_test(an_einsum_costs_its_entries_not_its_extents),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    thread_pool_stop(&pool);
    return failures;
}
