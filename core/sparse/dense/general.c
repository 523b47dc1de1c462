/* Any other semiring, and integers that may overflow: a dense operand is given indices, and a chain does the rest. */
#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/simplify.h"
#include "core/sparse/exact.h"
#include "core/sparse/parallel.h"

static void index_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Matrix *matrix = context;
    size_t width = matrix->columns.count;
    for (size_t row = begin; row < end; row++) {
        matrix->row_start[row + 1] = (row + 1) * width;
        for (size_t column = 0; column < width; column++) matrix->indices[row * width + column] = (Index)column;
    }
}

static Status add_indices(Task *task, DenseMatrix dense, Matrix *stored) {
    *stored = (Matrix){dense.type,
                       axis_plain(dense.rows),
                       axis_plain(dense.columns),
                       memory_allocate_zeroed(&task->budget, dense.rows + 1, sizeof(Offset)),
                       memory_allocate(&task->budget, dense.rows * dense.columns, sizeof(Index)),
                       (void *)dense.values,
                       MATRIX_VALUES};
    if (!stored->row_start || !stored->indices) return task_fail_memory(task);
    return parallel_for(task, dense.rows, 1 + LIGHT_GRAIN / (dense.columns + 1), index_rows, stored);
}

/* `stored` is to be freed even on failure. */
static Status make_operand(Task *task, Factor factor, bool skips_zeros, Matrix *stored, Operand *operand) {
    *operand = (Operand){stored, factor.sparse.matrix ? factor.sparse.transposed : factor.dense.by_columns};
    if (factor.sparse.matrix)
        *stored = matrix_borrow(factor.sparse.matrix);
    else
        TRY(add_indices(task, operand->transposed ? dense_transposed(factor.dense) : factor.dense, stored));
    ValueRange range = {0};
    if (skips_zeros) TRY(matrix_memo_range(task, stored, &range));
    return range.has_zero ? matrix_drop_zeros(task, stored) : STATUS_OK;
}

Status multiply_as_chain(Task *task, const DenseProduct *given, Factor left, Factor right, const Matrix *mask,
                         Matrix *result) {
    Product product = {.mask = {mask}, .add = given->add, .multiply = given->multiply};
    Step steps[EXACT_EXTRA_STEPS];
    Chain chain = {.product = &product, .steps = steps, .place = given->place};
    bool skips_all = given->skips_zeros && !product_is_plus_times(&product);
    bool skips_left = skips_all || (given->skips_zeros && left.sparse.matrix);
    bool skips_right = skips_all || (given->skips_zeros && right.sparse.matrix);
    Matrix stored_left = {0}, stored_right = {0};
    Status status = make_operand(task, left, skips_left, &stored_left, &product.left);
    if (status == STATUS_OK) status = make_operand(task, right, skips_right, &stored_right, &product.right);
    if (status == STATUS_OK && given->is_exact) chain_make_exact(&task->budget, &chain, &product, steps, NULL);
    if (status == STATUS_OK) status = chain_to_matrix(task, &chain, result);
    matrix_free(&stored_left);
    matrix_free(&stored_right);
    return status;
}
