#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "core/sparse/elementwise/elementwise.h"
#include "tests/support/dense_oracle.h"

typedef enum Kind { UNION, INTERSECT, SELECT_MASK, ASSIGN, ACCUMULATE, KIND_COUNT } Kind;

typedef struct Case {
    Kind kind;
    Operator combine;
    bool has_mask, complement, replace;
} Case;

typedef struct Cell {
    bool present;
    Element value;
} Cell;

static Cell expected_cell(const Case *test, Cell left, Cell right, bool in_mask, uint64_t row, uint64_t column) {
    bool inside = !test->has_mask || in_mask != test->complement;
    if (!inside) return test->kind >= ASSIGN && !test->replace ? left : (Cell){0};
    if (test->kind == SELECT_MASK) return left;
    if (test->kind == ASSIGN) return right;
    if (left.present && right.present)
        return (Cell){true, oracle_evaluate(&test->combine, left.value, right.value, row, column, 0)};
    return test->kind == INTERSECT ? (Cell){0} : left.present ? left : right;
}

static Status run_case(Task *task, const Case *test, const Operator *combine, const Matrix *operands, Matrix *result) {
    Mask mask = {test->has_mask ? &operands[2] : NULL, test->complement};
    switch (test->kind) {
    case UNION: return matrix_union(task, operands, operands + 1, mask, combine, result);
    case INTERSECT: return matrix_intersect(task, operands, operands + 1, mask, combine, result);
    case SELECT_MASK: return matrix_select_mask(task, operands, mask, result);
    default:
        return matrix_update(task, operands, operands + 1, mask, test->kind == ASSIGN ? NULL : combine, test->replace,
                             result);
    }
}

static Case random_case(uint64_t *random, ValueType type) {
    static const OperatorKind kinds[] = {OPERATOR_PLUS, OPERATOR_MINUS,  OPERATOR_FIRST,
                                         OPERATOR_NE,   OPERATOR_COLUMN, OPERATOR_ROW};
    Case test = {random_below(random, KIND_COUNT)};
    test.combine = operator_known(kinds[random_below(random, test.kind == INTERSECT ? COUNT_OF(kinds) : 3)], type);
    test.has_mask = test.kind == SELECT_MASK || random_below(random, 2);
    test.complement = random_below(random, 2);
    test.replace = random_below(random, 2);
    return test;
}

static Dense operands[3], expected;

/* Three matrices of one shape, each with its own coordinates. */
static void random_operands(Task *task, uint64_t *random, bool is_square, Matrix *matrices) {
    static const ValueType types[] = {VALUE_I8, VALUE_I32, VALUE_I64, VALUE_F32, VALUE_F64, VALUE_C128};
    ValueType type = types[random_below(random, COUNT_OF(types))];
    size_t rows = 1 + random_below(random, 40), columns = is_square ? rows : 1 + random_below(random, 40);
    uint64_t stride = random_below(random, 4) ? 1 : (uint64_t)1 << 40;
    for (size_t index = 0; index < 3; index++) {
        dense_random(random, index == 2 ? VALUE_I8 : type, rows, columns, stride, &operands[index]);
        matrices[index] = dense_to_matrix(task, &operands[index], random_below(random, 3) == 0);
    }
    expected = operands[0];
}

#define FOR_EACH_CELL(row, column)                                                                                     \
    for (size_t row = 0; row < expected.rows; row++)                                                                   \
        for (size_t column = 0; column < expected.columns; column++)

static Cell cell_of(const Dense *dense, size_t row, size_t column) {
    return (Cell){dense->present[row][column], dense->values[row][column]};
}

static void free_all(Task *task, Matrix *matrices, size_t count) {
    for (size_t index = 0; index < count; index++) matrix_free(&matrices[index]);
    diagnostics_clear(&task->diagnostics);
    assert_int_equal(task->budget.used, 0);
}

static void merges_match_a_dense_loop(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= 1500; seed++) {
        uint64_t random = seed;
        Task task = {0};
        Matrix matrices[4];
        random_operands(&task, &random, false, matrices);
        Case test = random_case(&random, expected.type);
        if (test.kind == INTERSECT) expected.type = test.combine.result_type;
        FOR_EACH_CELL(row, column) {
            Cell cell =
                expected_cell(&test, cell_of(&operands[0], row, column), cell_of(&operands[1], row, column),
                              operands[2].present[row][column], row * expected.stride, column * expected.stride);
            expected.present[row][column] = cell.present;
            expected.values[row][column] = cell.value;
        }
        Operator combine = seed % 2 ? test.combine : oracle_as_custom(&test.combine);
        assert_int_equal(run_case(&task, &test, &combine, matrices, &matrices[3]), STATUS_OK);
        assert_matrix_is(&matrices[3], &expected);
        free_all(&task, matrices, 4);
    }
}

static void complement_and_diagonals_match_a_dense_loop(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= 300; seed++) {
        uint64_t random = seed;
        Task task = {0};
        Matrix matrices[6] = {0};
        random_operands(&task, &random, true, matrices);
        FOR_EACH_CELL(row, column) expected.present[row][column] &= row == column;
        assert_int_equal(matrix_diagonal(&task, matrices, &matrices[3]), STATUS_OK);
        assert_int_equal(matrix_from_diagonal(&task, &matrices[3], &matrices[4]), STATUS_OK);
        assert_matrix_is(&matrices[4], &expected);

        expected.type = VALUE_F32;
        FOR_EACH_CELL(row, column) {
            expected.present[row][column] = !operands[0].present[row][column];
            expected.values[row][column].f32 = 7;
        }
        assert_int_equal(matrix_uniform_complement(&task, matrices, VALUE_F32, (Element){.f32 = 7}, &matrices[5]),
                         expected.stride == 1 ? STATUS_OK : STATUS_TOO_LARGE);
        if (expected.stride == 1) assert_matrix_is(&matrices[5], &expected);
        free_all(&task, matrices, 6);
    }
}

static bool one_entry_equals(const uint64_t *left_position, double left, const uint64_t *right_position, double right) {
    Task task = {0};
    Matrix matrices[2];
    CoordinateList lists[] = {{{2, {2, 2}}, VALUE_F64, 1, left_position, &left},
                              {{2, {2, 2}}, VALUE_F64, 1, right_position, &right}};
    for (size_t side = 0; side < 2; side++)
        assert_int_equal(matrix_from_coordinates(&task, &lists[side], DUPLICATES_ERROR, &matrices[side]), STATUS_OK);
    bool equal;
    assert_int_equal(matrix_equal(&task, matrices, matrices + 1, &equal), STATUS_OK);
    free_all(&task, matrices, 2);
    return equal;
}

static void equality_compares_positions_and_values(UNUSED void **state) {
    const uint64_t corner[] = {0, 0}, below[] = {1, 0}, beside[] = {0, 1};
    assert_true(one_entry_equals(corner, 0.0, corner, -0.0));
    assert_false(one_entry_equals(corner, 7, corner, 8));
    assert_false(one_entry_equals(corner, 7, below, 7));
    assert_false(one_entry_equals(corner, 7, beside, 7));
    assert_false(one_entry_equals(corner, NAN, corner, NAN));
}

/* Inputs that are cut into many pieces. A cell's content follows from its number, so no dense copy is needed. */

enum { LARGE_CELLS = 600000 };

static Cell large_cell(size_t operand, size_t cell) {
    uint64_t random = cell * 3 + operand, bits = random_next(&random);
    unsigned density = (unsigned)(cell / 50000 + operand) % 4; /* stretches from empty to full */
    return (Cell){bits % 3 < density, {.i64 = (int64_t)(bits >> 40)}};
}

static Matrix large_matrix(Task *task, size_t operand, size_t columns) {
    Matrix matrix;
    assert_int_equal(
        matrix_create(task, VALUE_I64, axis_plain(LARGE_CELLS / columns), axis_plain(columns), LARGE_CELLS, &matrix),
        STATUS_OK);
    for (size_t cell = 0, entries = 0; cell < LARGE_CELLS; cell++) {
        matrix.indices[entries] = (Index)(cell % columns);
        element_store(VALUE_I64, matrix.values, entries, large_cell(operand, cell).value);
        matrix.row_start[cell / columns + 1] = entries += large_cell(operand, cell).present;
    }
    return matrix;
}

static void assert_large_result(Task *task, const Case *test, const Matrix *result) {
    size_t columns = result->columns.extent, entry = 0, wrong = 0;
    assert_int_equal(matrix_validate(task, result, matrix_entries(result), NO_PLACE), STATUS_OK);
    uint64_t *coordinates = calloc(2 * matrix_entries(result) + 1, sizeof *coordinates);
    assert_int_equal(matrix_list_coordinates(task, result, 2, coordinates), STATUS_OK);
    for (size_t cell = 0; cell < LARGE_CELLS; cell++) {
        Cell left = large_cell(0, cell);
        Cell wanted = test ? expected_cell(test, left, large_cell(1, cell), large_cell(2, cell).present, cell / columns,
                                           cell % columns)
                           : (Cell){!left.present, {.i64 = 7}};
        if (!wanted.present) continue;
        wrong += entry >= matrix_entries(result) ||
                 coordinates[2 * entry] * columns + coordinates[2 * entry + 1] != cell ||
                 element_load(VALUE_I64, result->values, entry).i64 != wanted.value.i64;
        entry++;
    }
    free(coordinates);
    assert_int_equal(wrong, 0);
    assert_int_equal(entry, matrix_entries(result));
}

static void large_inputs_are_split_between_threads(UNUSED void **state) {
    static const size_t widths[] = {LARGE_CELLS, 100000, 300, 1};
    for (size_t shape = 0; shape < COUNT_OF(widths); shape++) {
        Task task = {.budget.threads = 3};
        Matrix matrices[4];
        for (size_t operand = 0; operand < 3; operand++)
            matrices[operand] = large_matrix(&task, operand, widths[shape]);
        for (Kind kind = 0; kind < KIND_COUNT; kind++) {
            Case test = {kind, operator_known(OPERATOR_MINUS, VALUE_I64), kind != shape % 2, shape / 2, kind == ASSIGN};
            assert_int_equal(run_case(&task, &test, &test.combine, matrices, &matrices[3]), STATUS_OK);
            assert_large_result(&task, &test, &matrices[3]);
            matrix_free(&matrices[3]);
        }
        assert_int_equal(matrix_uniform_complement(&task, matrices, VALUE_I64, (Element){.i64 = 7}, &matrices[3]),
                         STATUS_OK);
        assert_large_result(&task, NULL, &matrices[3]);
        free_all(&task, matrices, 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_match_a_dense_loop),
        cmocka_unit_test(complement_and_diagonals_match_a_dense_loop),
        cmocka_unit_test(equality_compares_positions_and_values),
        cmocka_unit_test(large_inputs_are_split_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
