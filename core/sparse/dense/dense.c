/* Checks a product with a dense operand, and chooses its method. */
#include "core/sparse/dense/dense.h"

#include <inttypes.h>
#include <math.h>

#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/simplify.h"
#include "core/sparse/parallel.h"

/* From this many bytes in a row of the dense operand, transposing the sparse one costs less than scattering. */
enum { LEAST_GATHERED_BYTES = 256 };
/* A square of this side stays in the first-level cache while it is turned. */
enum { TURNED_SIDE = 32 };

DenseProduct dense_plus_times(ValueType type, Place place) {
    DenseProduct product = {monoid_known(OPERATOR_PLUS, type), operator_known(OPERATOR_TIMES, type), .is_exact = true,
                            .skips_zeros = true, .place = place};
    product.add.combine.place = product.multiply.place = place;
    return product;
}

static bool lies_by_rows(DenseMatrix matrix) { return !matrix.by_columns || matrix.rows <= 1 || matrix.columns <= 1; }

typedef struct Turning {
    DenseMatrix source;
    void *target;
    size_t squares_across;
} Turning;

static void turn_squares(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Turning work = *(const Turning *)context;
    size_t size = value_size(work.source.type), rows = work.source.rows, columns = work.source.columns;
    for (size_t square = begin; square < end; square++) {
        size_t top = square / work.squares_across * TURNED_SIDE, left = square % work.squares_across * TURNED_SIDE;
        for (size_t row = top; row < MINIMUM(top + TURNED_SIDE, rows); row++)
            for (size_t column = left; column < MINIMUM(left + TURNED_SIDE, columns); column++)
                value_copy(size, work.target, row * columns + column, work.source.values, column * rows + row);
    }
}

Status dense_copy_by_rows(Task *task, DenseMatrix matrix, void **result) {
    void *values = memory_allocate(&task->budget, matrix.rows * matrix.columns, value_size(matrix.type));
    if (!values) return task_fail_memory(task);
    Turning work = {matrix, values, (matrix.columns + TURNED_SIDE - 1) / TURNED_SIDE};
    size_t squares = work.squares_across * ((matrix.rows + TURNED_SIDE - 1) / TURNED_SIDE);
    Status status =
        lies_by_rows(matrix)
            ? parallel_copy(task, values, matrix.values, matrix.rows * matrix.columns * value_size(matrix.type))
            : parallel_for(task, squares, LIGHT_GRAIN / TURNED_SIDE / TURNED_SIDE, turn_squares, &work);
    return dense_result_deliver(status, values, result);
}

/* Sets `copy` if that takes one. */
static Status store_by_rows(Task *task, DenseMatrix *matrix, void **copy) {
    if (!lies_by_rows(*matrix)) {
        TRY(dense_copy_by_rows(task, *matrix, copy));
        matrix->values = *copy;
    }
    matrix->by_columns = false;
    return STATUS_OK;
}

static Factor sparse_factor(SparseFactor sparse) {
    DenseMatrix shape = {sparse.matrix->type, sparse.matrix->rows.extent, sparse.matrix->columns.extent};
    return (Factor){sparse.transposed ? dense_transposed(shape) : shape, sparse};
}

static Status check_shapes(Task *task, DenseMatrix left, DenseMatrix right, Place place) {
    if (left.columns != right.rows)
        return task_fail(task, STATUS_INVALID, place,
                         "cannot multiply %" PRIu64 " x %" PRIu64 " by %" PRIu64 " x %" PRIu64, left.rows, left.columns,
                         right.rows, right.columns);
    uint64_t longest = MAXIMUM(left.columns, MAXIMUM(left.rows, right.columns));
    if (longest > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, place, "a dense axis would be %" PRIu64 " long; the limit is %u",
                         longest, MAX_AXIS_COUNT);
    return STATUS_OK;
}

static Status find_magnitude(Task *task, Factor factor, double *magnitude) {
    ValueRange range;
    DenseMatrix dense = factor.dense;
    TRY(factor.sparse.matrix ? matrix_memo_range(task, factor.sparse.matrix, &range)
                             : values_range(task, dense.type, dense.values, dense.rows * dense.columns, &range));
    *magnitude = fmax(0, fmax(-range.least, range.greatest));
    return STATUS_OK;
}

static Status can_inline(Task *task, const DenseProduct *product, Factor left, Factor right, bool *can) {
    ValueType type = product->multiply.type;
    *can = product_is_plus_times(&(Product){.add = product->add, .multiply = product->multiply}) && type != VALUE_I8 &&
           left.dense.columns > 0;
    if (!*can || !product->is_exact || value_kind(type) != VALUE_KIND_INTEGER) return STATUS_OK;
    double of_left, of_right;
    TRY(find_magnitude(task, left, &of_left));
    TRY(find_magnitude(task, right, &of_right));
    *can = of_left * of_right * (double)left.dense.columns <= (double)value_largest(type) / 2;
    return STATUS_OK;
}

static Status multiply_sparse_left(Task *task, const DenseProduct *product, SparseFactor left, DenseMatrix right,
                                   void *result) {
    bool scatters = left.transposed && !matrix_memo_repays_transpose(task, left.matrix) &&
                    right.columns * value_size(right.type) < LEAST_GATHERED_BYTES;
    Matrix matrix = matrix_borrow(left.matrix);
    if (left.transposed && !scatters) TRY(matrix_memo_transpose(task, left.matrix, &matrix));
    void *copy = NULL;
    bool has_nan = false;
    SparseMethod *multiply = scatters ? multiply_by_scattering : multiply_by_gathering;
    Status status = matrix_expand_axes(task, &matrix, product->place);
    if (status == STATUS_OK) status = store_by_rows(task, &right, &copy);
    if (status == STATUS_OK) status = multiply(task, &matrix, right, result, &has_nan);
    /* A stored zero changes a sum only by making it NaN, so zeros are not looked for until there is one. */
    ValueRange range = {0};
    if (status == STATUS_OK && has_nan && product->skips_zeros) status = matrix_memo_range(task, left.matrix, &range);
    if (status == STATUS_OK && range.has_zero) status = matrix_drop_zeros(task, &matrix);
    if (status == STATUS_OK && range.has_zero) status = matrix_expand_axes(task, &matrix, product->place);
    if (status == STATUS_OK && range.has_zero) status = multiply(task, &matrix, right, result, &has_nan);
    memory_free(copy);
    matrix_free(&matrix);
    return status;
}

/* Computes the transpose of the result, and turns it. */
static Status multiply_sparse_right(Task *task, const DenseProduct *product, DenseMatrix left, Factor right,
                                    void **values) {
    right.sparse.transposed = !right.sparse.transposed;
    TRY(multiply_sparse_left(task, product, right.sparse, dense_transposed(left), *values));
    void *copy = NULL;
    TRY(store_by_rows(task, &(DenseMatrix){left.type, left.rows, right.dense.columns, *values, true}, &copy));
    if (copy) {
        memory_free(*values);
        *values = copy;
    }
    return STATUS_OK;
}

static Status multiply_generally(Task *task, const DenseProduct *product, Factor left, Factor right, void *result) {
    Matrix sums;
    TRY(multiply_as_chain(task, product, left, right, NULL, &sums));
    size_t size = value_size(sums.type), width = right.dense.columns;
    memset(result, 0, left.dense.rows * width * size);
    for (Index row = 0; row < sums.rows.count; row++) {
        size_t first = axis_coordinate(&sums.rows, row) * width;
        for (Offset entry = sums.row_start[row]; entry < sums.row_start[row + 1]; entry++)
            value_copy(size, result, first + axis_coordinate(&sums.columns, sums.indices[entry]), sums.values, entry);
    }
    matrix_free(&sums);
    return STATUS_OK;
}

static Status fill_product(Task *task, const DenseProduct *product, Factor left, Factor right, void **values) {
    if (!left.dense.rows || !right.dense.columns) return STATUS_OK;
    bool is_inlined;
    TRY(can_inline(task, product, left, right, &is_inlined));
    if (!is_inlined) return multiply_generally(task, product, left, right, *values);
    if (left.sparse.matrix) return multiply_sparse_left(task, product, left.sparse, right.dense, *values);
    if (right.sparse.matrix) return multiply_sparse_right(task, product, left.dense, right, values);
    return multiply_in_tiles(task, left.dense, right.dense, *values);
}

static Status multiply_factors(Task *task, const DenseProduct *product, Factor left, Factor right, void **result) {
    void *values;
    TRY(check_shapes(task, left.dense, right.dense, product->place));
    TRY(dense_result_allocate(task, product->multiply.result_type, left.dense.rows, right.dense.columns, product->place,
                              &values));
    Status status = fill_product(task, product, left, right, &values);
    return dense_result_deliver(status, values, result);
}

Status sparse_times_dense(Task *task, const DenseProduct *product, SparseFactor left, DenseMatrix right,
                          void **result) {
    return multiply_factors(task, product, sparse_factor(left), (Factor){right}, result);
}

Status dense_times_sparse(Task *task, const DenseProduct *product, DenseMatrix left, SparseFactor right,
                          void **result) {
    return multiply_factors(task, product, (Factor){left}, sparse_factor(right), result);
}

Status dense_times_dense(Task *task, const DenseProduct *product, DenseMatrix left, DenseMatrix right, void **result) {
    return multiply_factors(task, product, (Factor){left}, (Factor){right}, result);
}

Status dense_times_dense_within(Task *task, const DenseProduct *product, DenseMatrix left, DenseMatrix right,
                                const Matrix *mask, Matrix *result) {
    TRY(check_shapes(task, left, right, product->place));
    if (mask->rows.extent != left.rows || mask->columns.extent != right.columns)
        return task_fail(task, STATUS_INVALID, product->place,
                         "the mask is %" PRIu64 " x %" PRIu64 ", but the product is %" PRIu64 " x %" PRIu64,
                         mask->rows.extent, mask->columns.extent, left.rows, right.columns);
    bool is_inlined;
    TRY(can_inline(task, product, (Factor){left}, (Factor){right}, &is_inlined));
    if (!is_inlined) return multiply_as_chain(task, product, (Factor){left}, (Factor){right}, mask, result);
    Matrix sampled = matrix_borrow(mask);
    sampled.type = left.type;
    sampled.borrowed &= ~MATRIX_VALUES;
    sampled.values = memory_allocate(&task->budget, matrix_entries(mask), value_size(left.type));
    if (!sampled.values) return task_fail_memory(task);
    void *left_copy = NULL, *right_copy = NULL;
    DenseMatrix turned = dense_transposed(right);
    Status status = store_by_rows(task, &left, &left_copy);
    if (status == STATUS_OK) status = store_by_rows(task, &turned, &right_copy);
    if (status == STATUS_OK) status = multiply_at_entries(task, left, dense_transposed(turned), mask, sampled.values);
    memory_free(left_copy);
    memory_free(right_copy);
    return matrix_deliver(status, &sampled, result);
}
