/* Random chains, run on every method, thread count and target, must give what a plain dense loop gives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "core/sparse/product/choice.h"
#include "tests/support/dense_oracle.h"

#include <cmocka.h>

enum { MAX_STEPS = 3, ROUNDS = 3000, VARIANTS = 5, SWEPT_ROUNDS = 80, REPLAY_ROUNDS = 1000 };
typedef enum SinkKind { TO_MATRIX, TO_WRITER, TO_SCALAR, TO_ROWS, TO_COLUMNS, SINK_KIND_COUNT } SinkKind;

typedef struct Case {
    uint64_t random;
    Task owner; /* of the operands */
    Matrix matrices[3];
    Operator known[MAX_STEPS + 3]; /* behind the custom ones */
    size_t known_count;
    Product product;
    Step steps[MAX_STEPS];
    Chain chain;
    SinkKind sink;
    Reducer reducer;
    bool reduces_row_by_row;
    Dense operands[3], expected, turned;
    Reduction expected_scalar;
} Case;

static size_t draw(Case *test, size_t limit) { return random_below(&test->random, limit); }
#define PICK(test, ...) ((const uint64_t[]){__VA_ARGS__}[draw(test, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))])

static Operator sometimes_custom(Case *test, Operator op) {
    if (draw(test, 4)) return op;
    test->known[test->known_count] = op;
    return oracle_as_custom(&test->known[test->known_count++]);
}

static Operator draw_binary(Case *test, ValueType type) {
    for (;;) {
        OperatorKind kind = PICK(test, OPERATOR_TIMES, OPERATOR_TIMES, OPERATOR_TIMES, OPERATOR_PLUS, OPERATOR_PAIR,
                                 OPERATOR_PAIR, OPERATOR_MINUS, OPERATOR_MIN, OPERATOR_FIRST, OPERATOR_SECOND,
                                 OPERATOR_LAND, OPERATOR_LT, OPERATOR_ROW, OPERATOR_COLUMN, OPERATOR_OVERLAPI);
        if (operator_takes(kind, type)) return operator_known(kind, type);
    }
}

/* Now and then no monoid at all: minus, or the wrong identity, shows any change of order. */
static Monoid draw_monoid(Case *test, ValueType type, bool *is_known) {
    OperatorKind kind;
    do
        kind = PICK(test, OPERATOR_PLUS, OPERATOR_PLUS, OPERATOR_PLUS, OPERATOR_PLUS, OPERATOR_MIN, OPERATOR_MAX,
                    OPERATOR_TIMES, OPERATOR_ANY, OPERATOR_LAND, OPERATOR_LOR, OPERATOR_MINUS, OPERATOR_FMIN,
                    OPERATOR_FMAX);
    while (!operator_takes(kind, type));
    bool is_odd = kind == OPERATOR_MINUS || draw(test, 10) == 0;
    Monoid monoid =
        is_odd ? (Monoid){operator_known(kind, type), element_from_integer(type, 3)} : monoid_known(kind, type);
    monoid.combine = sometimes_custom(test, monoid.combine);
    *is_known = !is_odd && monoid.combine.kind != OPERATOR_CUSTOM;
    return monoid;
}

static Operand draw_operand(Case *test, size_t index, ValueType type, size_t rows, size_t columns, uint64_t stride) {
    Dense *dense = &test->operands[index];
    dense_random(&test->random, type, rows, columns, stride, dense);
    bool transposed = draw(test, 4) == 0;
    if (transposed) dense_transpose(dense, &test->turned);
    test->matrices[index] = dense_to_matrix(&test->owner, transposed ? &test->turned : dense, draw(test, 6) == 0);
    return (Operand){&test->matrices[index], transposed};
}

static size_t draw_side(Case *test) {
    return draw(test, 8) ? 2 + draw(test, ORACLE_SIDE - 1) : PICK(test, 0, 1, 1, 1, 1, 2);
}

static void draw_source(Case *test) {
    ValueType type =
        PICK(test, VALUE_F64, VALUE_F64, VALUE_F64, VALUE_F32, VALUE_I64, VALUE_I64, VALUE_I32, VALUE_I8, VALUE_C128);
    /* Wide enough for summaries, for windows, for keys that do not fit the network, and to be compressed. */
    uint64_t stride = PICK(test, 1, 1, 1, 1, 1, 3, 97, 30000001, 1000000000000);
    size_t rows = draw_side(test), middles = draw_side(test), columns = draw_side(test);
    Operand left = draw_operand(test, 0, type, rows, middles, stride);
    if (draw(test, 5) == 0) {
        test->chain.input = left;
        test->expected = test->operands[0];
        return;
    }
    Product *product = &test->product;
    *product =
        (Product){left, draw_operand(test, 1, type, middles, columns, stride), .multiply = draw_binary(test, type)};
    if (draw(test, 3) == 0) product->mask = draw_operand(test, 2, VALUE_I8, rows, columns, stride);
    product->mask_complement = draw(test, 3) == 0;
    product->multiply.result_type = type;
    product->multiply = sometimes_custom(test, product->multiply);
    product->add = draw_monoid(test, type, &(bool){false});
    test->chain.product = product;
    oracle_multiply(product, &test->operands[0], &test->operands[1], product->mask.matrix ? &test->operands[2] : NULL,
                    &test->expected);
}

static Step draw_step(Case *test, ValueType type) {
    StepKind kind = type == VALUE_C128 ? draw(test, STEP_TOP) : draw(test, STEP_TOP + 1);
    if (kind == STEP_TOP) return (Step){STEP_TOP, .count = PICK(test, 0, 1, 2, 3, 10, 10, 24, 25, 40, INT64_MAX)};
    Operator op;
    do {
        op =
            kind == STEP_APPLY
                ? draw_binary(test, type)
                : operator_known(PICK(test, OPERATOR_LT, OPERATOR_GT, OPERATOR_NE, OPERATOR_TRIU, OPERATOR_TRIL), type);
    } while (!operator_takes(op.kind, type) || op.kind == OPERATOR_OVERLAPI);
    if (operator_traits(&op) & OPERATOR_IS_BINARY) op.thunk_side = PICK(test, THUNK_LEFT, THUNK_RIGHT);
    op.thunk = random_element(&test->random, type, false);
    if (kind == STEP_APPLY && op.result_type != type) op.result_type = PICK(test, op.result_type, VALUE_I32, VALUE_F64);
    return (Step){kind, sometimes_custom(test, op)};
}

static void draw_sink(Case *test) {
    ValueType type = test->expected.type;
    test->sink = draw(test, 3) ? draw(test, SINK_KIND_COUNT) : TO_MATRIX;
    test->reducer.aggregate =
        draw(test, 2) ? AGGREGATE_FOLD : draw(test, type == VALUE_C128 ? AGGREGATE_ARGMIN : AGGREGATE_ARGMAX + 1);
    if (test->reducer.aggregate == AGGREGATE_FOLD)
        test->reducer.monoid = draw_monoid(test, type, &test->reduces_row_by_row);
    if (test->sink == TO_SCALAR)
        test->expected_scalar = oracle_reduce(&test->reducer, test->reduces_row_by_row, &test->expected);
    if (test->sink == TO_ROWS) test->turned = test->expected;
    if (test->sink == TO_COLUMNS) dense_transpose(&test->expected, &test->turned);
    if (test->sink == TO_ROWS || test->sink == TO_COLUMNS)
        oracle_reduce_rows(&test->reducer, &test->turned, &test->expected);
}

static Case *draw_case(uint64_t seed) {
    Case *test = calloc(1, sizeof *test);
    assert_non_null(test);
    test->random = seed;
    draw_source(test);
    test->chain.steps = test->steps;
    for (size_t count = draw(test, 2) ? draw(test, MAX_STEPS + 1) : 0; test->chain.step_count < count;) {
        Step *step = &test->steps[test->chain.step_count++];
        *step = draw_step(test, test->expected.type);
        oracle_step(step, &test->expected);
    }
    draw_sink(test);
    return test;
}

static void free_case(Case *test) {
    for (size_t index = 0; index < COUNT_OF(test->matrices); index++) matrix_free(&test->matrices[index]);
    free(test);
}

/* The writer's bytes are its values; it puts the matrix together again. */
typedef struct Rebuilder {
    Task *task;
    Matrix matrix;
    Index next_row;
} Rebuilder;

static void format_values(UNUSED void *context, const RowBlock *block, Buffer *bytes) {
    buffer_append(bytes, values_at(block->type, block->values, block->row_start[0]),
                  row_block_entries(block) * value_size(block->type));
}

static Status rebuild(void *context, const RowBlock *block, Text bytes) {
    Rebuilder *rebuilder = context;
    Matrix *matrix = &rebuilder->matrix;
    if (block->first_row != rebuilder->next_row) return STATUS_INTERNAL;
    if (block->first_row == 0)
        TRY(matrix_create(rebuilder->task, block->type, *block->rows, *block->columns, ORACLE_SIDE * ORACLE_SIDE,
                          matrix));
    Offset at = matrix->row_start[block->first_row];
    memcpy(values_at(block->type, matrix->values, at), bytes.data, bytes.length);
    memcpy(matrix->indices + at, block->indices + block->row_start[0], row_block_entries(block) * sizeof(Index));
    for (Index row = 1; row <= block->row_count; row++)
        matrix->row_start[++rebuilder->next_row] = at + block->row_start[row] - block->row_start[0];
    return STATUS_OK;
}

typedef struct Outcome {
    Matrix matrix; /* all zeros for a scalar, and from a writer that got no rows */
    Reduction scalar;
} Outcome;

static Status run_sink(Case *test, Task *task, const Chain *chain, Outcome *outcome) {
    *outcome = (Outcome){0};
    switch (test->sink) {
    case TO_MATRIX: return chain_to_matrix(task, chain, &outcome->matrix);
    case TO_SCALAR: return chain_reduce(task, chain, &test->reducer, &outcome->scalar);
    case TO_ROWS: return chain_reduce_rows(task, chain, &test->reducer, &outcome->matrix);
    case TO_COLUMNS: return chain_reduce_columns(task, chain, &test->reducer, &outcome->matrix);
    default: break;
    }
    Rebuilder rebuilder = {&test->owner};
    Status status = chain_write(task, chain, &(BlockWriter){&rebuilder, format_values, rebuild});
    return matrix_deliver(status, &rebuilder.matrix, &outcome->matrix);
}

/* Each step as a chain of its own. */
static void run_unfused(Case *test, Task *task, Outcome *outcome) {
    Chain chain = test->chain;
    Matrix current, next;
    chain.step_count = 0;
    assert_int_equal(chain_to_matrix(task, &chain, &current), STATUS_OK);
    for (size_t index = 0; index < test->chain.step_count; index++) {
        assert_int_equal(
            chain_to_matrix(task, &(Chain){.input = {&current}, &test->steps[index], 1, .tuning = chain.tuning}, &next),
            STATUS_OK);
        matrix_free(&current);
        current = next;
    }
    assert_int_equal(run_sink(test, task, &(Chain){.input = {&current}, .tuning = chain.tuning}, outcome), STATUS_OK);
    matrix_free(&current);
}

static ValueType scalar_type(const Case *test) {
    Aggregate aggregate = test->reducer.aggregate;
    return aggregate == AGGREGATE_COUNT || aggregate >= AGGREGATE_ARGMIN ? VALUE_I64 : test->expected.type;
}

static void assert_expected(const Case *test, const Outcome *outcome) {
    if (test->sink == TO_SCALAR) {
        assert_int_equal(outcome->scalar.is_empty, test->expected_scalar.is_empty);
        assert_same_element(scalar_type(test), outcome->scalar.value, test->expected_scalar.value);
    } else if (outcome->matrix.row_start) {
        assert_matrix_is(&outcome->matrix, &test->expected);
    } else {
        assert_true(oracle_reduce(&(Reducer){AGGREGATE_COUNT}, false, &test->expected).is_empty);
    }
}

static void assert_same_bytes(const Case *test, const Outcome *left, const Outcome *right) {
    assert_memory_equal(&left->scalar.value, &right->scalar.value, value_size(scalar_type(test)));
    if (left->matrix.row_start && right->matrix.row_start)
        assert_memory_equal(left->matrix.values, right->matrix.values,
                            matrix_entries(&left->matrix) * value_size(left->matrix.type));
}

static void draw_variant(Case *test, Tuning *tuning, Budget *budget) {
    bool is_wide = test->expected.stride > 1000;
    *tuning = (Tuning){.block_cost = PICK(test, 7, 60, 1000, 100000),
                       .thread_cost = 1,
                       .split_cost = PICK(test, 10, 200, 100000),
                       .dense_width = PICK(test, 16, 1000, 100000),
                       .first_capacity = PICK(test, 0, 100, 100000),
                       .generic = draw(test, 4) == 0};
    const Method *forced = &product_methods[draw(test, product_method_count)];
    /* A dense array over a wide operand would take too long. */
    if (is_wide && draw(test, 2)) tuning->method = "sorted";
    if (!is_wide && draw(test, 4) && (strcmp(forced->name, "filled") != 0 || test->expected.stride < 10))
        tuning->method = forced->name;
    if (is_wide) tuning->dense_width = DEFAULT_TUNING.dense_width;
    test->chain.tuning = tuning;
    budget->portable = draw(test, 2);
    budget->threads = (int)PICK(test, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 5);
}

static void every_variant_matches_the_oracle(UNUSED void **state) {
    const char *asked = getenv("SINTER_TEST_ROUNDS");
    for (uint64_t seed = 1, rounds = asked ? strtoull(asked, NULL, 10) : ROUNDS; seed <= rounds; seed++) {
        Case *test = draw_case(seed);
        Task task = {0};
        Outcome first, other;
        assert_int_equal(run_sink(test, &task, &test->chain, &first), STATUS_OK);
        assert_expected(test, &first);
        for (int variant = 0; variant < VARIANTS; variant++) {
            Tuning tuning;
            draw_variant(test, &tuning, &task.budget);
            if (variant == 0)
                run_unfused(test, &task, &other);
            else
                assert_int_equal(run_sink(test, &task, &test->chain, &other), STATUS_OK);
            assert_expected(test, &other);
            assert_same_bytes(test, &first, &other);
            matrix_free(&other.matrix);
        }
        matrix_free(&first.matrix);
        assert_int_equal(task.budget.used, 0);
        free_case(test);
    }
}

/* Rows that repeat with a period, moved sideways, but for a few stray entries that must not be taken for repeats. */
static void make_periodic(Case *test, size_t index) {
    Dense *dense = &test->operands[index];
    size_t period = 1 + draw(test, 3), shift = draw(test, period + 1), reach = 2 + draw(test, 24);
    uint64_t patterns[3] = {random_next(&test->random), random_next(&test->random), random_next(&test->random)};
    bool is_wild = draw(test, 3) == 0;
    if (draw(test, 3) == 0) patterns[2] = patterns[1] = patterns[0]; /* rows with the same terms */
    for (size_t row = 0; row < dense->rows; row++)
        for (size_t column = 0; column < dense->columns; column++) {
            size_t place = column - row / period * shift;
            dense->present[row][column] = (place < reach && patterns[row % period] >> place & 1) ^ !draw(test, 2000);
            dense->values[row][column] = random_element(&test->random, dense->type, is_wild);
        }
    test->matrices[index] = dense_to_matrix(&test->owner, dense, draw(test, 6) == 0);
}

static void replayed_rows_match_the_oracle(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= REPLAY_ROUNDS; seed++) {
        Case *test = calloc(1, sizeof *test);
        assert_non_null(test);
        test->random = seed;
        ValueType type = PICK(test, VALUE_F64, VALUE_F64, VALUE_I64, VALUE_I64, VALUE_F32, VALUE_I8, VALUE_C128);
        uint64_t stride = PICK(test, 1, 1, 3, 97);
        for (size_t index = 0; index < 2; index++) {
            test->operands[index] = (Dense){type, ORACLE_SIDE, ORACLE_SIDE, stride};
            make_periodic(test, index);
        }
        test->product = (Product){{&test->matrices[0]},
                                  {&test->matrices[1]},
                                  .add = monoid_known(OPERATOR_PLUS, type),
                                  .multiply = operator_known(OPERATOR_TIMES, type)};
        if (draw(test, 2)) {
            test->product.multiply = draw_binary(test, type);
            test->product.multiply.result_type = type;
            test->product.multiply = sometimes_custom(test, test->product.multiply);
            test->product.add = draw_monoid(test, type, &(bool){false});
        }
        test->product.mask_complement = draw(test, 6) == 0;
        if (test->product.mask_complement)
            test->product.mask = draw_operand(test, 2, VALUE_I8, ORACLE_SIDE, ORACLE_SIDE, stride);
        oracle_multiply(&test->product, &test->operands[0], &test->operands[1],
                        test->product.mask_complement ? &test->operands[2] : NULL, &test->expected);
        test->chain.product = &test->product;
        Tuning tuning;
        Budget variant = {0};
        draw_variant(test, &tuning, &variant);
        tuning.method = "replay";
        bool has_met_fault = true;
        for (size_t failing = seed % 50 ? SIZE_MAX : 1; has_met_fault; failing++) {
            Task task = {
                .budget = {.threads = variant.threads, .portable = seed % 4 == 0, .failing_allocation = failing}};
            Outcome outcome;
            Status status = run_sink(test, &task, &test->chain, &outcome);
            has_met_fault = task.budget.allocation_count >= failing;
            if (status != STATUS_OK) assert_true(has_met_fault && status == STATUS_OUT_OF_MEMORY);
            if (status == STATUS_OK) assert_expected(test, &outcome);
            matrix_free(&outcome.matrix);
            assert_int_equal(task.budget.used, 0);
            diagnostics_clear(&task.diagnostics);
        }
        free_case(test);
    }
}

static void small_estimates_are_exact(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SWEPT_ROUNDS; seed++) {
        Case *test = draw_case(seed);
        Estimate estimate;
        Reduction count;
        uint64_t products = 0;
        const Dense *left = &test->operands[0], *right = &test->operands[1];
        for (size_t row = 0; row < left->rows; row++)
            for (size_t middle = 0; middle < right->rows; middle++)
                for (size_t column = 0; column < right->columns; column++)
                    products += left->present[row][middle] && right->present[middle][column];
        assert_int_equal(chain_estimate(&test->owner, &test->chain, &estimate), STATUS_OK);
        assert_int_equal(chain_reduce(&test->owner, &test->chain, &(Reducer){AGGREGATE_COUNT}, &count), STATUS_OK);
        assert_int_equal(estimate.products, products);
        assert_int_equal(estimate.entries, count.value.i64);
        free_case(test);
    }
}

static void a_refused_allocation_is_an_error_or_changes_nothing(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SWEPT_ROUNDS; seed++) {
        Case *test = draw_case(seed);
        Tuning tuning;
        Budget variant = {0};
        draw_variant(test, &tuning, &variant);
        for (size_t failing = 1;; failing++) {
            Task task = {
                .budget = {.threads = seed % 8 ? 1 : 2, .portable = variant.portable, .failing_allocation = failing}};
            Outcome outcome;
            Status status = run_sink(test, &task, &test->chain, &outcome);
            size_t made = task.budget.allocation_count;
            if (status != STATUS_OK) assert_true(made >= failing && status == STATUS_OUT_OF_MEMORY);
            assert_int_equal(task.diagnostics.error_count, status != STATUS_OK);
            if (status == STATUS_OK) assert_expected(test, &outcome);
            matrix_free(&outcome.matrix);
            assert_int_equal(task.budget.used, 0);
            diagnostics_clear(&task.diagnostics);
            if (made < failing) break;
        }
        free_case(test);
    }
}

/* Each run gets a little less than the last one took, until it is refused. */
static void a_chain_short_of_memory_goes_on_with_less(UNUSED void **state) {
    size_t rescued = 0;
    for (uint64_t seed = 1; seed <= SWEPT_ROUNDS; seed++) {
        Case *test = draw_case(seed);
        Tuning tuning;
        Budget variant = {0};
        draw_variant(test, &tuning, &variant);
        MemoryPool pool = {.limit = GIBIBYTE};
        for (Status status = STATUS_OK; status == STATUS_OK;) {
            Task task = {.budget = {&pool, .threads = variant.threads, .portable = variant.portable}};
            Outcome outcome;
            status = run_sink(test, &task, &test->chain, &outcome);
            if (status == STATUS_OK) assert_expected(test, &outcome);
            if (status != STATUS_OK) assert_true(status == STATUS_TOO_LARGE || status == STATUS_MEMORY_BUSY);
            assert_int_equal(task.diagnostics.error_count, status != STATUS_OK);
            rescued += status == STATUS_OK && task.budget.memory_failure != STATUS_OK;
            matrix_free(&outcome.matrix);
            assert_int_equal(pool.used, 0);
            diagnostics_clear(&task.diagnostics);
            pool.limit = task.budget.peak - task.budget.peak / 16 - 1;
        }
        memory_pool_trim(&pool);
        free_case(test);
    }
    assert_true(rescued > SWEPT_ROUNDS / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_matches_the_oracle), cmocka_unit_test(replayed_rows_match_the_oracle),
        cmocka_unit_test(small_estimates_are_exact), cmocka_unit_test(a_chain_short_of_memory_goes_on_with_less),
        cmocka_unit_test(a_refused_allocation_is_an_error_or_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
