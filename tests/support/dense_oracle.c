#include "tests/support/dense_oracle.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

uint64_t random_next(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

static Element from_integer(ValueType type, int64_t number) {
    Element element = {.c128 = {0, 0}};
    if (type == VALUE_I8) element.i8 = (int8_t)number;
    if (type == VALUE_I32) element.i32 = (int32_t)number;
    if (type == VALUE_I64) element.i64 = number;
    if (type == VALUE_F32) element.f32 = (float)number;
    if (type == VALUE_F64 || type == VALUE_C128) element.f64 = (double)number;
    return element;
}

static Element from_real(ValueType type, double number) {
    Element element = {.c128 = {0, 0}};
    if (type == VALUE_F32)
        element.f32 = (float)number;
    else
        element.f64 = number;
    return element;
}

static int64_t as_integer(ValueType type, Element element) {
    return type == VALUE_I8 ? element.i8 : type == VALUE_I32 ? element.i32 : element.i64;
}
static double as_real(ValueType type, Element element) { return type == VALUE_F32 ? element.f32 : element.f64; }
static bool is_integer(ValueType type) { return type == VALUE_I8 || type == VALUE_I32 || type == VALUE_I64; }

static double random_real(uint64_t *state, bool is_wild) {
    static const double extremes[] = {INFINITY, -INFINITY, NAN, -NAN, -0.0, 1e300, -1e-310, 1 + 0x1p-40};
    if (is_wild && random_below(state, 12) == 0) return extremes[random_below(state, COUNT_OF(extremes))];
    return random_below(state, 4) ? ((double)random_below(state, 2001) - 1000) / 70 : (double)random_below(state, 3);
}

Element random_element(uint64_t *state, ValueType type, bool is_wild) {
    if (is_integer(type))
        return from_integer(type, is_wild && random_below(state, 8) == 0 ? (int64_t)random_next(state)
                                                                         : (int64_t)random_below(state, 9) - 4);
    Element element = from_real(type, random_real(state, is_wild));
    if (type == VALUE_C128) element.c128.imaginary = random_real(state, is_wild);
    return element;
}

void dense_random(uint64_t *state, ValueType type, size_t rows, size_t columns, uint64_t stride, Dense *dense) {
    static const size_t percentages[] = {0, 2, 5, 10, 10, 30, 60, 100};
    size_t usual = percentages[1 + random_below(state, COUNT_OF(percentages) - 1)], shift = random_below(state, 3);
    size_t copy_percentage = random_below(state, 2) * 90,
           band = random_below(state, 3) ? columns : 1 + random_below(state, 12);
    bool is_wild = random_below(state, 3) == 0, is_even = random_below(state, 2);
    dense->type = type;
    dense->rows = rows;
    dense->columns = columns;
    dense->stride = stride;
    for (size_t row = 0; row < rows; row++) {
        size_t percentage =
            is_even || random_below(state, 4) ? usual : percentages[random_below(state, COUNT_OF(percentages))];
        bool copies = row && random_below(state, 100) < copy_percentage;
        for (size_t column = 0; column < columns; column++) {
            bool in_band = band == columns || (column >= row && column < row + band);
            dense->present[row][column] = copies ? column >= shift && dense->present[row - 1][column - shift]
                                                 : in_band && random_below(state, 100) < percentage;
            if (dense->present[row][column]) dense->values[row][column] = random_element(state, type, is_wild);
        }
    }
}

void dense_transpose(const Dense *dense, Dense *result) {
    result->type = dense->type;
    result->rows = dense->columns;
    result->columns = dense->rows;
    result->stride = dense->stride;
    for (size_t row = 0; row < dense->rows; row++) {
        for (size_t column = 0; column < dense->columns; column++) {
            result->present[column][row] = dense->present[row][column];
            result->values[column][row] = dense->values[row][column];
        }
    }
}

static uint64_t extent_of(size_t length, uint64_t stride) { return length ? (length - 1) * stride + 1 : 0; }

/* `positions` gets where each coordinate went. */
static Axis make_axis(size_t length, uint64_t stride, const bool *is_used, bool compressed, uint64_t *coordinates,
                      Index *positions) {
    Axis axis = {extent_of(length, stride), 0, coordinates};
    if (!compressed && axis.extent <= MAX_AXIS_COUNT) axis = axis_plain(axis.extent);
    for (size_t at = 0; at < length; at++) {
        positions[at] = axis.coordinates ? axis.count : (Index)(at * stride);
        if (axis.coordinates && is_used[at]) coordinates[axis.count++] = at * stride;
    }
    return axis;
}

Matrix dense_to_matrix(Task *task, const Dense *dense, bool compressed) {
    bool row_is_used[ORACLE_SIDE] = {0}, column_is_used[ORACLE_SIDE] = {0};
    size_t count = 0;
    for (size_t row = 0; row < dense->rows; row++)
        for (size_t column = 0; column < dense->columns; column++)
            if (dense->present[row][column]) count += row_is_used[row] = column_is_used[column] = true;
    uint64_t coordinates[2][ORACLE_SIDE];
    Index positions[2][ORACLE_SIDE];
    Axis rows = make_axis(dense->rows, dense->stride, row_is_used, compressed || dense->stride > 1000, coordinates[0],
                          positions[0]);
    Axis columns = make_axis(dense->columns, dense->stride, column_is_used, compressed, coordinates[1], positions[1]);
    Matrix matrix;
    assert_int_equal(matrix_create(task, dense->type, rows, columns, count, &matrix), STATUS_OK);
    count = 0;
    for (size_t row = 0; row < dense->rows; row++) {
        for (size_t column = 0; column < dense->columns; column++) {
            if (!dense->present[row][column]) continue;
            matrix.indices[count] = positions[1][column];
            element_store(dense->type, matrix.values, count++, dense->values[row][column]);
            matrix.row_start[positions[0][row] + 1] = count;
        }
    }
    for (Index row = 0; row < rows.count; row++)
        matrix.row_start[row + 1] = MAXIMUM(matrix.row_start[row + 1], matrix.row_start[row]);
    return matrix;
}

static bool are_same_real(double left, double right) {
    return (isnan(left) && isnan(right)) || (left == right && !signbit(left) == !signbit(right));
}

void assert_same_element(ValueType type, Element actual, Element expected) {
    if (is_integer(type)) {
        assert_int_equal(as_integer(type, actual), as_integer(type, expected));
        return;
    }
    if (!are_same_real(as_real(type, actual), as_real(type, expected)))
        fail_msg("%a is not %a", as_real(type, actual), as_real(type, expected));
    assert_true(type != VALUE_C128 || are_same_real(actual.c128.imaginary, expected.c128.imaginary));
}

void assert_matrix_is(const Matrix *matrix, const Dense *expected) {
    Task task = {0};
    assert_int_equal(matrix_validate(&task, matrix, matrix_entries(matrix), NO_PLACE), STATUS_OK);
    assert_int_equal(matrix->type, expected->type);
    assert_int_equal(matrix->rows.extent, extent_of(expected->rows, expected->stride));
    assert_int_equal(matrix->columns.extent, extent_of(expected->columns, expected->stride));
    Offset entry = 0;
    for (size_t row = 0; row < expected->rows; row++) {
        for (size_t column = 0; column < expected->columns; column++) {
            if (!expected->present[row][column]) continue;
            assert_true(entry < matrix_entries(matrix));
            assert_int_equal(axis_coordinate(&matrix->rows, matrix_row_of(matrix, entry)), row * expected->stride);
            assert_int_equal(axis_coordinate(&matrix->columns, matrix->indices[entry]), column * expected->stride);
            assert_same_element(matrix->type, element_load(matrix->type, matrix->values, entry++),
                                expected->values[row][column]);
        }
    }
    assert_int_equal(entry, matrix_entries(matrix));
}

static int64_t evaluate_integers(OperatorKind kind, int64_t left, int64_t right) {
    switch (kind) {
    case OPERATOR_ABS: return left < 0 ? (int64_t) - (uint64_t)left : left;
    case OPERATOR_AINV: return (int64_t) - (uint64_t)left;
    case OPERATOR_PLUS: return (int64_t)((uint64_t)left + (uint64_t)right);
    case OPERATOR_MINUS: return (int64_t)((uint64_t)left - (uint64_t)right);
    case OPERATOR_TIMES: return (int64_t)((uint64_t)left * (uint64_t)right);
    case OPERATOR_MIN: return left < right ? left : right;
    case OPERATOR_MAX: return left > right ? left : right;
    case OPERATOR_LAND: return left && right;
    case OPERATOR_LOR: return left || right;
    default: fail_msg("the oracle has no integer operator %d", kind); return 0;
    }
}

/* A sum or product of two floats, done in doubles and then rounded, is the one done in floats. */
static double evaluate_reals(OperatorKind kind, double left, double right) {
    switch (kind) {
    case OPERATOR_ABS: return fabs(left);
    case OPERATOR_AINV: return -left;
    case OPERATOR_PLUS: return left + right;
    case OPERATOR_MINUS: return left - right;
    case OPERATOR_TIMES: return left * right;
    case OPERATOR_MIN: return left < right ? left : right;
    case OPERATOR_MAX: return left > right ? left : right;
    case OPERATOR_FMIN: return isnan(left) || right <= left ? right : left;
    case OPERATOR_FMAX: return isnan(left) || right >= left ? right : left;
    default: fail_msg("the oracle has no float operator %d", kind); return 0;
    }
}

static Complex evaluate_complex(OperatorKind kind, Complex left, Complex right) {
    if (kind == OPERATOR_TIMES)
        return (Complex){left.real * right.real - left.imaginary * right.imaginary,
                         left.real * right.imaginary + left.imaginary * right.real};
    return (Complex){evaluate_reals(kind, left.real, right.real),
                     evaluate_reals(kind, left.imaginary, right.imaginary)};
}

static bool is_less(ValueType type, Element left, Element right) {
    return is_integer(type) ? as_integer(type, left) < as_integer(type, right)
                            : as_real(type, left) < as_real(type, right);
}

Element oracle_evaluate(const Operator *op, Element left, Element right, uint64_t row, uint64_t column,
                        uint64_t middle) {
    if (op->kind == OPERATOR_CUSTOM) op = op->custom.program;
    if (op->thunk_side == THUNK_RIGHT) right = op->thunk;
    if (op->thunk_side == THUNK_LEFT) right = left, left = op->thunk;
    ValueType type = op->type, result_type = op->result_type;
    switch (op->kind) {
    case OPERATOR_FIRST: return left;
    case OPERATOR_SECOND:
    case OPERATOR_ANY: return right;
    case OPERATOR_PAIR: return from_integer(result_type, 1);
    case OPERATOR_LT: return from_integer(result_type, is_less(type, left, right));
    case OPERATOR_GT: return from_integer(result_type, is_less(type, right, left));
    case OPERATOR_NE: /* for a NaN: false among reals, and true among complex numbers */
        if (type == VALUE_C128)
            return from_integer(result_type,
                                left.c128.real != right.c128.real || left.c128.imaginary != right.c128.imaginary);
        return from_integer(result_type, is_less(type, left, right) || is_less(type, right, left));
    case OPERATOR_TRIU: return from_integer(result_type, column > row);
    case OPERATOR_TRIL: return from_integer(result_type, column < row);
    case OPERATOR_ROW: return from_integer(result_type, (int64_t)row);
    case OPERATOR_COLUMN: return from_integer(result_type, (int64_t)column);
    case OPERATOR_OVERLAPI: return from_integer(result_type, (int64_t)middle);
    default: break;
    }
    if (is_integer(type))
        return from_integer(type, evaluate_integers(op->kind, as_integer(type, left), as_integer(type, right)));
    if (type == VALUE_C128) return (Element){.c128 = evaluate_complex(op->kind, left.c128, right.c128)};
    return from_real(type, evaluate_reals(op->kind, as_real(type, left), as_real(type, right)));
}

static Fault evaluate_batch(const void *program, UNUSED void *scratch, const Batch *batch) {
    const Operator *op = program;
    unsigned traits = operator_traits(op);
    if (batch->count == 0 || batch->count > BATCH_SIZE) return "a batch of the wrong length";
    for (size_t at = 0; at < batch->count; at++) {
        Element left = element_load(op->type, batch->left, at),
                right = batch->right ? element_load(op->type, batch->right, at) : left;
        element_store(op->result_type, batch->result, at,
                      oracle_evaluate(op, left, right, traits & OPERATOR_READS_ROW ? batch->rows[at] : 0,
                                      traits & OPERATOR_READS_COLUMN ? batch->columns[at] : 0,
                                      traits & OPERATOR_READS_MIDDLE ? batch->middles[at] : 0));
    }
    return NULL;
}

static Status report_fault(UNUSED const void *program, Task *task, Fault fault) {
    return task_fail(task, STATUS_INVALID, NO_PLACE, "%s", (const char *)fault);
}

Operator oracle_as_custom(const Operator *known) {
    unsigned reads = operator_traits(known) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN | OPERATOR_READS_MIDDLE);
    return (Operator){OPERATOR_CUSTOM, known->type, known->result_type,
                      .custom = {known, reads, .evaluate = evaluate_batch, .report = report_fault}};
}

void oracle_multiply(const Product *product, const Dense *left, const Dense *right, const Dense *mask, Dense *result) {
    uint64_t stride = result->stride = left->stride;
    result->type = product->multiply.result_type;
    result->rows = left->rows;
    result->columns = right->columns;
    for (size_t row = 0; row < left->rows; row++) {
        for (size_t column = 0; column < right->columns; column++) {
            Element *sum = &result->values[row][column];
            *sum = product->add.identity;
            result->present[row][column] = false;
            if (mask && mask->present[row][column] == product->mask_complement) continue;
            for (size_t middle = 0; middle < left->columns; middle++) {
                if (!left->present[row][middle] || !right->present[middle][column]) continue;
                Element term =
                    oracle_evaluate(&product->multiply, left->values[row][middle], right->values[middle][column],
                                    row * stride, column * stride, middle * stride);
                *sum = oracle_evaluate(&product->add.combine, *sum, term, 0, 0, 0);
                result->present[row][column] = true;
            }
        }
    }
}

static bool is_nan(ValueType type, Element value) { return !is_integer(type) && isnan(as_real(type, value)); }

static bool outranks(ValueType type, Element left, Element right) {
    return is_nan(type, right) ? !is_nan(type, left) : is_less(type, right, left);
}

static bool undercuts(ValueType type, Element left, Element right) {
    return is_nan(type, right) ? !is_nan(type, left) : is_less(type, left, right);
}

static void keep_largest(Dense *dense, size_t row, uint64_t count) {
    bool kept[ORACLE_SIDE] = {0};
    for (; count; count--) {
        size_t best = SIZE_MAX;
        for (size_t column = 0; column < dense->columns; column++)
            if (dense->present[row][column] && !kept[column] &&
                (best == SIZE_MAX || outranks(dense->type, dense->values[row][column], dense->values[row][best])))
                best = column;
        if (best == SIZE_MAX) break;
        kept[best] = true;
    }
    memcpy(dense->present[row], kept, sizeof kept);
}

void oracle_step(const Step *step, Dense *dense) {
    for (size_t row = 0; row < dense->rows; row++) {
        if (step->kind == STEP_TOP) keep_largest(dense, row, step->count);
        for (size_t column = 0; step->kind != STEP_TOP && column < dense->columns; column++) {
            if (!dense->present[row][column]) continue;
            Element *value = &dense->values[row][column];
            Element result = oracle_evaluate(&step->op, *value, *value, row * dense->stride, column * dense->stride, 0);
            if (step->kind == STEP_APPLY)
                *value = result;
            else
                dense->present[row][column] = result.i8;
        }
    }
    if (step->kind == STEP_APPLY) dense->type = step->op.result_type;
}

static bool gives_number(Aggregate aggregate) {
    return aggregate == AGGREGATE_COUNT || aggregate == AGGREGATE_ARGMIN || aggregate == AGGREGATE_ARGMAX;
}

static Reduction reduce_range(const Reducer *reducer, const Dense *dense, size_t first_row, size_t end_row) {
    Aggregate aggregate = reducer->aggregate;
    Element held = aggregate == AGGREGATE_FOLD ? reducer->monoid.identity : from_integer(dense->type, 0);
    int64_t count = 0, coordinate = -1;
    for (size_t row = first_row; row < end_row; row++) {
        for (size_t column = 0; column < dense->columns; column++) {
            if (!dense->present[row][column]) continue;
            Element value = dense->values[row][column];
            if (aggregate == AGGREGATE_FOLD) {
                held = oracle_evaluate(&reducer->monoid.combine, held, value, 0, 0, 0);
            } else if (count == 0 || aggregate == AGGREGATE_LAST ||
                       (aggregate == AGGREGATE_ARGMIN && undercuts(dense->type, value, held)) ||
                       (aggregate == AGGREGATE_ARGMAX && outranks(dense->type, value, held))) {
                held = value;
                coordinate = (int64_t)(column * dense->stride);
            }
            count++;
        }
    }
    return (Reduction){
        gives_number(aggregate) ? from_integer(VALUE_I64, aggregate == AGGREGATE_COUNT ? count : coordinate) : held,
        count == 0};
}

void oracle_reduce_rows(const Reducer *reducer, const Dense *dense, Dense *vector) {
    vector->type = gives_number(reducer->aggregate) ? VALUE_I64 : dense->type;
    vector->rows = 1;
    vector->columns = dense->rows;
    vector->stride = dense->stride;
    for (size_t row = 0; row < dense->rows; row++) {
        Reduction reduction = reduce_range(reducer, dense, row, row + 1);
        vector->present[0][row] = !reduction.is_empty;
        vector->values[0][row] = reduction.value;
    }
}

Reduction oracle_reduce(const Reducer *reducer, bool row_by_row, const Dense *dense) {
    if (!row_by_row) return reduce_range(reducer, dense, 0, dense->rows);
    Dense rows;
    oracle_reduce_rows(reducer, dense, &rows);
    return reduce_range(reducer, &rows, 0, 1);
}
