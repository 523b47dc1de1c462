/* Making two modes agree: by growing an inferred size, or by joining their labels. */
#include <inttypes.h>

#include "core/sparse/tensor.h"

/* ---- Bare modes ---- */

/* Gives a plain axis the coordinates 0, 1, 2..., after which its extent is free to grow. */
static Status compress_axis(Task *task, Axis *axis) {
    axis->coordinates = memory_allocate(&task->budget, axis->count, sizeof *axis->coordinates);
    if (!axis->coordinates) return task_fail_memory(task);
    for (Index position = 0; position < axis->count; position++) axis->coordinates[position] = position;
    return STATUS_OK;
}

static Status append_empty_rows(Task *task, Matrix *matrix, Index count) {
    Offset *row_start = memory_resize(&task->budget, matrix->row_start, (Offset)count + 1, sizeof(Offset));
    if (!row_start) return task_fail_memory(task);
    matrix->row_start = row_start;
    for (Index row = matrix->rows.count; row < count; row++) matrix->row_start[row + 1] = matrix->row_start[row];
    return STATUS_OK;
}

static Status grow_axis(Task *task, Matrix *matrix, Axis *axis, uint64_t extent) {
    TRY(matrix_own(task, matrix));
    if (!axis->coordinates && axis_wants_compression(extent, matrix_entries(matrix))) TRY(compress_axis(task, axis));
    if (!axis->coordinates) {
        if (axis == &matrix->rows) TRY(append_empty_rows(task, matrix, (Index)extent));
        axis->count = (Index)extent;
    }
    axis->extent = extent;
    return STATUS_OK;
}

static Status grow_if_inferred(Task *task, Tensor *tensor, int mode, Text name, uint64_t size, Text other_name) {
    if (tensor->shape.sizes[mode] >= size || !(tensor->inferred_modes >> mode & 1)) return STATUS_OK;
    Matrix *matrix = &tensor->matrix;
    if (tensor_has_matrix(tensor))
        TRY(grow_axis(task, matrix, mode == tensor->shape.order - 1 ? &matrix->columns : &matrix->rows, size));
    else
        tensor->list.shape.sizes[mode] = size;
    diagnostics_add(&task->diagnostics, SEVERITY_REMARK, (Place){.file = name},
                    "the inferred size of dimension %d was grown from %" PRIu64 " to %" PRIu64 " to match %.*s", mode,
                    tensor->shape.sizes[mode], size, TEXT_ARGUMENTS(other_name));
    tensor->shape.sizes[mode] = size;
    return STATUS_OK;
}

/* ---- Labelled modes. `moved` has the new coordinate of each old one; it ascends, so entries keep their order. ---- */

/* A plain axis whose positions are given the coordinates `moved` is a compressed axis of the new size. */
static Status extend_matrix(Task *task, Matrix *matrix, bool is_rows, uint64_t *moved, Index size) {
    Matrix view = matrix_borrow(matrix), extended;
    Axis *axis = is_rows ? &view.rows : &view.columns, plain = axis_plain(size);
    if (axis->coordinates)
        for (Index position = 0; position < axis->count; position++)
            moved[position] = moved[axis->coordinates[position]];
    *axis = (Axis){size, axis->count, moved};
    TRY(matrix_move_to_axes(task, &view, is_rows ? &plain : &view.rows, is_rows ? &view.columns : &plain, &extended));
    /* Whatever the result shares with the old matrix changes hands. */
    unsigned shared = extended.borrowed & ~(is_rows ? MATRIX_ROW_COORDINATES : MATRIX_COLUMN_COORDINATES);
    extended.borrowed = shared & matrix->borrowed;
    matrix->borrowed |= shared;
    matrix_free(matrix);
    *matrix = extended;
    return STATUS_OK;
}

static Status extend_list(Task *task, Tensor *tensor, int mode, const uint64_t *moved, Index size) {
    TRY(tensor_own(task, tensor));
    uint64_t *coordinates = tensor->list.coordinates[mode];
    for (Offset entry = 0; entry < tensor->list.count; entry++) coordinates[entry] = moved[coordinates[entry]];
    tensor->list.shape.sizes[mode] = size;
    return STATUS_OK;
}

static Status extend_dense(Task *task, DenseArray *array, int mode, const uint64_t *moved, Index size) {
    Shape shape = array->shape;
    size_t old_size = shape.sizes[mode], run = value_size(array->type);
    shape.sizes[mode] = size;
    DenseArray extended = {0};
    TRY(dense_array_create(task, &shape, array->type, &extended));
    memset(extended.values, 0, shape_elements(&shape) * run);
    size_t bytes = shape_elements(&array->shape) * run;
    for (int inner = mode + 1; inner < shape.order; inner++) run *= shape.sizes[inner];
    for (size_t at = 0; at * run < bytes; at++)
        memcpy((char *)extended.values + (at / old_size * size + moved[at % old_size]) * run,
               (char *)array->values + at * run, run);
    dense_array_free(array);
    *array = extended;
    return STATUS_OK;
}

Status tensor_extend_labels(Task *task, Tensor *tensor, int mode, const Labels *whole) {
    Labels *labels = &tensor->labels[mode], copy = labels_borrow(whole);
    if (labels->count == whole->count) return STATUS_OK;
    uint64_t *moved = memory_allocate(&task->budget, labels->count, sizeof *moved);
    if (!moved) return task_fail_memory(task);
    labels_locate(labels, whole, moved);
    Status status = labels_own(task, &copy);
    if (status == STATUS_OK)
        status = tensor_is_dense(tensor) ? extend_dense(task, &tensor->dense, mode, moved, copy.count)
                 : tensor_has_matrix(tensor)
                     ? extend_matrix(task, &tensor->matrix, mode < tensor->shape.order - 1, moved, copy.count)
                     : extend_list(task, tensor, mode, moved, copy.count);
    memory_free(moved);
    labels_free(status == STATUS_OK ? labels : &copy);
    if (status != STATUS_OK) return status;
    *labels = copy;
    tensor->shape.sizes[mode] = copy.count;
    return STATUS_OK;
}

static Status refuse_bare(Task *task, int labelled_mode, Text labelled_name, int bare_mode, Text bare_name) {
    return task_fail(task, STATUS_INVALID, NO_PLACE,
                     "dimension %d of %.*s has labels and dimension %d of %.*s has only positions, so they cannot be "
                     "matched; a table of whole numbers is read as labels with labels=true",
                     labelled_mode, TEXT_ARGUMENTS(labelled_name), bare_mode, TEXT_ARGUMENTS(bare_name));
}

Status tensor_reconcile(Task *task, Tensor *left, int left_mode, Text left_name, Tensor *right, int right_mode,
                        Text right_name) {
    const Labels *left_labels = &left->labels[left_mode], *right_labels = &right->labels[right_mode];
    if (!labels_exist(left_labels) && !labels_exist(right_labels)) {
        TRY(grow_if_inferred(task, left, left_mode, left_name, right->shape.sizes[right_mode], right_name));
        return grow_if_inferred(task, right, right_mode, right_name, left->shape.sizes[left_mode], left_name);
    }
    if (!labels_exist(right_labels)) return refuse_bare(task, left_mode, left_name, right_mode, right_name);
    if (!labels_exist(left_labels)) return refuse_bare(task, right_mode, right_name, left_mode, left_name);
    if (labels_equal(left_labels, right_labels)) return STATUS_OK;
    Labels whole = {0};
    TRY(labels_union(task, left_labels, right_labels, &whole));
    Status status = tensor_extend_labels(task, left, left_mode, &whole);
    if (status == STATUS_OK) status = tensor_extend_labels(task, right, right_mode, &whole);
    labels_free(&whole);
    return status;
}

Status tensors_share_labels(Task *task, Tensor *const *tensors, const Text *names, size_t count, Labels *whole) {
    size_t labelled = 0;
    int labelled_mode = 0;
    for (size_t index = 0; index < count; index++)
        for (int mode = 0; mode < tensors[index]->shape.order; mode++) {
            if (!labels_exist(&tensors[index]->labels[mode])) continue;
            Labels more = {0};
            TRY(labels_union(task, whole, &tensors[index]->labels[mode], &more));
            labels_free(whole);
            *whole = more;
            labelled = index;
            labelled_mode = mode;
        }
    for (size_t index = 0; index < count && labels_exist(whole); index++)
        for (int mode = 0; mode < tensors[index]->shape.order; mode++)
            TRY(labels_exist(&tensors[index]->labels[mode])
                    ? tensor_extend_labels(task, tensors[index], mode, whole)
                    : refuse_bare(task, labelled_mode, names[labelled], mode, names[index]));
    return STATUS_OK;
}
