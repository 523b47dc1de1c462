/* The kernels for vectors give the bytes of a chain or a merge, which have plain oracles of their own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

#include "core/sparse/chain.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/vector/vector_product.h"
#include "core/support/threads.h"
#include "tests/support/dense_oracle.h"

static ThreadPool pool;

#define assert_ok(call) assert_int_equal(call, STATUS_OK)

/* About one position in `spacing` has an entry. Float sums of these values show their order. */
static Matrix spaced_matrix(Task *task, uint64_t *random, ValueType type, Index rows, Index columns, size_t spacing) {
    static const double numbers[] = {1, -1, 0, -0.0, 0.1, 3, 1e16, -1e16, 7, 1.0 / 3, INFINITY, -NAN};
    Matrix matrix;
    Offset count = 0, capacity = (Offset)rows * MINIMUM(columns, 3 * (columns / spacing) + 8);
    assert_ok(matrix_create(task, type, axis_plain(rows), axis_plain(columns), capacity, &matrix));
    for (Index row = 0; row < rows; matrix.row_start[++row] = count)
        for (size_t column = random_below(random, 2 * spacing - 1); column < columns && count < capacity;
             column += 1 + random_below(random, 2 * spacing - 1)) {
            size_t choices = COUNT_OF(numbers) - (random_below(random, 50) ? 2 : 0);
            values_convert(CONVERSION_WRAPPING, VALUE_F64, &numbers[random_below(random, choices)], type,
                           values_at(type, matrix.values, count), 1);
            matrix.indices[count++] = (Index)column;
        }
    return matrix;
}

static Matrix spaced_vector(Task *task, uint64_t *random, ValueType type, Index length) {
    static const size_t spacings[] = {1, 2, 3, 40, 900};
    return spaced_matrix(task, random, type, 1, length, spacings[random_below(random, COUNT_OF(spacings))]);
}

/* Frees `actual`. */
static void assert_same_vector(Matrix *actual, const Matrix *expected) {
    Offset count = matrix_entries(expected);
    assert_non_null(actual->row_start);
    assert_int_equal(actual->type, expected->type);
    assert_int_equal(actual->columns.extent, expected->columns.extent);
    assert_int_equal(matrix_entries(actual), count);
    assert_memory_equal(actual->indices, expected->indices, count * sizeof(Index));
    assert_memory_equal(actual->values, expected->values, count * value_size(expected->type));
    matrix_free(actual);
}

static Matrix product_by_chain(Task *task, const VectorProduct *given) {
    bool turns = given->matrix_is_left;
    Operand vector = {given->vector, turns}, matrix = {given->matrices[turns ? DIRECTION_PULL : DIRECTION_PUSH]};
    Product product = {turns ? matrix : vector,
                       turns ? vector : matrix,
                       {given->listed_mask, turns},
                       given->mask_complement,
                       given->add,
                       given->multiply};
    Matrix line, result;
    assert_ok(chain_to_matrix(task, &(Chain){&product}, &line));
    if (!turns) return line;
    assert_ok(matrix_transpose(task, &line, &result));
    assert_ok(matrix_own(task, &result));
    matrix_free(&line);
    return result;
}

static void check_product(Task *task, uint64_t *random, VectorScratch *scratch, const Matrix *matrices) {
    static const OperatorKind semirings[][2] = {
        {OPERATOR_PLUS, OPERATOR_TIMES},   {OPERATOR_PLUS, OPERATOR_FIRST}, {OPERATOR_PLUS, OPERATOR_SECOND},
        {OPERATOR_MIN, OPERATOR_PLUS},     {OPERATOR_MIN, OPERATOR_FIRST},  {OPERATOR_FMIN, OPERATOR_PLUS},
        {OPERATOR_ANY, OPERATOR_FIRST},    {OPERATOR_ANY, OPERATOR_SECOND}, {OPERATOR_ANY, OPERATOR_PAIR},
        {OPERATOR_ANY, OPERATOR_OVERLAPI}, {OPERATOR_LOR, OPERATOR_LAND},   {OPERATOR_PLUS, OPERATOR_MINUS},
        {OPERATOR_TIMES, OPERATOR_COLUMN}, {OPERATOR_MAX, OPERATOR_ROW}};
    const OperatorKind *semiring = semirings[random_below(random, COUNT_OF(semirings))];
    ValueType type = matrices->type;
    if (!operator_takes(semiring[0], type)) return;
    Matrix vector = spaced_vector(task, random, type, matrices->rows.count),
           mask = spaced_vector(task, random, VALUE_I8, matrices->columns.count);
    DenseVector dense_mask;
    assert_true(dense_vector_create(&task->budget, &mask, &dense_mask));
    VectorProduct product = {&vector,
                             {&matrices[0], &matrices[1]},
                             random_below(random, 2),
                             random_below(random, 2) ? &mask : NULL,
                             .add = monoid_known(semiring[0], type),
                             {semiring[1], type, type}};
    product.mask_complement = product.listed_mask && random_below(random, 2);
    Matrix expected = product_by_chain(task, &product);
    if (product.listed_mask && random_below(random, 2)) product.listed_mask = NULL, product.dense_mask = &dense_mask;
    for (int way = 0; way < 3; way++) {
        if (way == 2) product.matrices[DIRECTION_PUSH] = NULL;
        task->budget.threads = 1 + (int)random_below(random, 3);
        VectorCosts costs = vector_product_costs(&task->budget, &product);
        Matrix actual = {0};
        assert_ok(vector_multiply(task, &product, &costs, way ? DIRECTION_PULL : DIRECTION_PUSH, scratch, &actual));
        assert_same_vector(&actual, &expected);
    }
    dense_vector_free(&dense_mask);
    matrix_free(&vector);
    matrix_free(&mask);
    matrix_free(&expected);
}

static void pushes_and_pulls_give_the_bytes_of_a_chain(UNUSED void **state) {
    /* Rows, columns and spacing: tiny; long rows, which threads share; and more than one group at each level. */
    static const Index shapes[][3] = {{5, 3, 2}, {70, 130, 9}, {2500, 3000, 40}, {20000, 300000, 70000}};
    static const ValueType types[] = {VALUE_F64, VALUE_I64, VALUE_F32, VALUE_I8, VALUE_C128};
    Task task = {.budget = {.thread_pool = &pool}};
    VectorScratch scratch = {0};
    uint64_t random = 1;
    for (size_t round = 0; round < COUNT_OF(shapes) * COUNT_OF(types); round++) {
        const Index *shape = shapes[round % COUNT_OF(shapes)];
        Matrix matrices[2] = {
            spaced_matrix(&task, &random, types[round % COUNT_OF(types)], shape[0], shape[1], shape[2])};
        assert_ok(matrix_transpose(&task, &matrices[0], &matrices[1]));
        for (int product = 0; product < 30; product++) check_product(&task, &random, &scratch, matrices);
        matrix_free(&matrices[0]);
        matrix_free(&matrices[1]);
    }
    vector_scratch_free(&scratch);
    assert_int_equal(task.budget.used, 0);
}

static void the_dense_form_gives_the_bytes_of_a_merge(UNUSED void **state) {
    static const ValueType types[] = {VALUE_I64, VALUE_I32, VALUE_I8};
    Task task = {.budget = {.thread_pool = &pool, .threads = 3}};
    uint64_t random = 2;
    for (int round = 0; round < 120; round++) {
        ValueType type = types[round % COUNT_OF(types)];
        Index length = (Index)random_below(&random, round % 2 ? 600 : 70000);
        Matrix vectors[] = {spaced_vector(&task, &random, type, length), spaced_vector(&task, &random, type, length)};
        Matrix actual, expected;
        bool dense_is_left = random_below(&random, 2), complement = random_below(&random, 2);
        const Matrix *list = &vectors[dense_is_left], *other = &vectors[!dense_is_left];
        Operator minus = operator_known(OPERATOR_MINUS, type), less = operator_known(OPERATOR_LT, type);
        DenseVector dense;
        assert_true(dense_vector_create(&task.budget, other, &dense));
        DenseVector read = vector_is_full(other) ? dense_vector_view(other) : dense;

        assert_ok(matrix_select_mask(&task, list, (Mask){other, complement}, &expected));
        assert_ok(vector_select(&task, list, &read, complement, &actual));
        assert_same_vector(&actual, &expected);
        matrix_free(&expected);
        assert_ok(matrix_intersect(&task, &vectors[0], &vectors[1], NO_MASK, &less, &expected));
        assert_ok(vector_intersect(&task, list, &read, dense_is_left, &less, &actual));
        assert_same_vector(&actual, &expected);
        matrix_free(&expected);
        assert_ok(matrix_union(&task, &vectors[0], &vectors[1], NO_MASK, &minus, &expected));
        assert_ok(dense_vector_update(&task, &dense, list, dense_is_left, &minus));
        assert_int_equal(dense.count, matrix_entries(&expected));
        assert_ok(dense_vector_list(&task, &dense, &actual));
        assert_same_vector(&actual, &expected);
        matrix_free(&expected);

        dense_vector_free(&dense);
        matrix_free(&vectors[0]);
        matrix_free(&vectors[1]);
    }
    assert_int_equal(task.budget.used, 0);
}

static void a_product_that_gives_up_leaves_no_marks(UNUSED void **state) {
    Task task = {0};
    uint64_t random = 3;
    Matrix matrix = spaced_matrix(&task, &random, VALUE_I64, 40, 40, 2);
    Matrix vector = spaced_matrix(&task, &random, VALUE_I64, 1, 40, 1), actual = {0};
    VectorProduct product = {
        &vector, {&matrix}, .add = monoid_known(OPERATOR_PLUS, VALUE_I64), operator_known(OPERATOR_DIV, VALUE_I64)};
    VectorScratch scratch = {0};
    VectorCosts costs = vector_product_costs(&task.budget, &product);
    assert_ok(vector_multiply(&task, &product, &costs, DIRECTION_PUSH, &scratch, &actual)); /* divides by zero */
    assert_null(actual.row_start);
    vector.row_start[1] = 1;
    product.multiply.kind = OPERATOR_TIMES;
    costs = vector_product_costs(&task.budget, &product);
    assert_ok(vector_multiply(&task, &product, &costs, DIRECTION_PUSH, &scratch, &actual));
    assert_int_equal(matrix_entries(&actual), matrix_row_length(&matrix, 0));
    Matrix *all[] = {&matrix, &vector, &actual};
    for (size_t index = 0; index < COUNT_OF(all); index++) matrix_free(all[index]);
    vector_scratch_free(&scratch);
    assert_int_equal(task.budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pushes_and_pulls_give_the_bytes_of_a_chain),
        cmocka_unit_test(the_dense_form_gives_the_bytes_of_a_merge),
        cmocka_unit_test(a_product_that_gives_up_leaves_no_marks),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    thread_pool_stop(&pool);
    return failures;
}
