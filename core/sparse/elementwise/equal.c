#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/parallel.h"

typedef struct MatrixComparison {
    Matrix left, right; /* aligned */
    atomic_bool differ;
} MatrixComparison;

static bool ranges_equal(const void *left, const void *right, size_t size, size_t begin, size_t end) {
    return memcmp((const char *)left + begin * size, (const char *)right + begin * size, (end - begin) * size) == 0;
}

static bool values_equal(ValueType type, const void *left, const void *right, size_t begin, size_t end) {
    if (value_kind(type) == VALUE_KIND_INTEGER) return ranges_equal(left, right, value_size(type), begin, end);
    size_t parts = type == VALUE_C128 ? 2 : 1;
    bool equal = true;
    for (size_t part = begin * parts; part < end * parts; part++)
        equal &= type == VALUE_F32 ? ((const float *)left)[part] == ((const float *)right)[part]
                                   : ((const double *)left)[part] == ((const double *)right)[part];
    return equal;
}

static void compare_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    MatrixComparison *comparison = context;
    if (comparison->differ) return;
    if (!ranges_equal(comparison->left.row_start, comparison->right.row_start, sizeof(Offset), begin, end))
        comparison->differ = true;
}

static void compare_entries(void *context, size_t begin, size_t end, UNUSED int worker) {
    MatrixComparison *comparison = context;
    const Matrix *left = &comparison->left, *right = &comparison->right;
    if (comparison->differ) return;
    if (!ranges_equal(left->indices, right->indices, sizeof(Index), begin, end) ||
        !values_equal(left->type, left->values, right->values, begin, end))
        comparison->differ = true;
}

Status matrix_equal(Task *task, const Matrix *left, const Matrix *right, bool *equal) {
    *equal = false;
    if (left->rows.extent != right->rows.extent || left->columns.extent != right->columns.extent ||
        matrix_entries(left) != matrix_entries(right))
        return STATUS_OK;
    MatrixComparison comparison = {0};
    TRY(matrix_align(task, left, right, &comparison.left, &comparison.right));
    Status status = parallel_for(task, comparison.left.rows.count, LIGHT_GRAIN, compare_rows, &comparison);
    if (status == STATUS_OK)
        status = parallel_for(task, matrix_entries(left), LIGHT_GRAIN, compare_entries, &comparison);
    matrix_free(&comparison.left);
    matrix_free(&comparison.right);
    *equal = !comparison.differ;
    return status;
}
