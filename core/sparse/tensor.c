#include "core/sparse/tensor.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/sparse/parallel.h"

bool shape_equal(const Shape *left, const Shape *right) {
    return left->order == right->order && memcmp(left->sizes, right->sizes, left->order * sizeof(uint64_t)) == 0;
}

ShapeText shape_text(const Shape *shape) {
    ShapeText result = {""};
    size_t length = 0;
    for (int mode = 0; mode < shape->order; mode++)
        length += snprintf(result.text + length, sizeof result.text - length, "%s%" PRIu64, mode ? " x " : "",
                           shape->sizes[mode]);
    return result;
}

EntryList entry_list_start(const Shape *shape, ValueType type) {
    EntryList list = {.shape = *shape, .type = type, .is_wide = shape->order > 2};
    for (int mode = 0; mode < shape->order; mode++) list.is_wide |= shape->sizes[mode] > MAX_AXIS_COUNT;
    return list;
}

static Status resize_array(Task *task, void **array, Offset count, size_t size) {
    void *resized = memory_resize(&task->budget, *array, count, size);
    if (!resized) return task_fail_memory(task);
    *array = resized;
    return STATUS_OK;
}

Status entry_list_set_capacity(Task *task, EntryList *list, Offset capacity) {
    for (int mode = 0; mode < list->shape.order; mode++)
        TRY(resize_array(task, &list->coordinates[mode], capacity, entry_list_coordinate_size(list)));
    TRY(resize_array(task, &list->values, capacity, value_size(list->type)));
    list->capacity = capacity;
    return STATUS_OK;
}

void entry_list_free(EntryList *list) {
    for (int mode = 0; mode < MAX_ORDER; mode++) memory_free(list->coordinates[mode]);
    memory_free(list->values);
    *list = (EntryList){0};
}

void tensor_free(Tensor *tensor) {
    matrix_free(&tensor->matrix);
    entry_list_free(&tensor->list);
    *tensor = (Tensor){0};
}

Tensor tensor_from_matrix(Matrix matrix) {
    return (Tensor){.shape = {2, {matrix.rows.extent, matrix.columns.extent}}, .matrix = matrix};
}

Tensor tensor_from_vector(Matrix vector) { return (Tensor){.shape = {1, {vector.columns.extent}}, .matrix = vector}; }

static Status transpose_in_place(Task *task, Matrix *matrix) {
    Matrix transposed;
    TRY(matrix_transpose(task, matrix, &transposed));
    Status status = matrix_own(task, &transposed);
    if (status == STATUS_OK) matrix_free(matrix);
    return matrix_deliver(status, &transposed, matrix);
}

Status tensor_require_order(Task *task, Tensor *tensor, int order, Place place) {
    const Shape *shape = &tensor->shape;
    unsigned inferred = tensor->inferred_modes;
    if (shape->order == order) return STATUS_OK;
    if (order == 2 && shape->order == 1) {
        TRY(transpose_in_place(task, &tensor->matrix));
        *tensor = tensor_from_matrix(tensor->matrix);
        tensor->inferred_modes = inferred;
        return STATUS_OK;
    }
    if (order == 1 && shape->order == 2 && (shape->sizes[0] == 1 || shape->sizes[1] == 1)) {
        int long_mode = shape->sizes[0] == 1;
        if (long_mode == 0) TRY(transpose_in_place(task, &tensor->matrix));
        *tensor = tensor_from_vector(tensor->matrix);
        tensor->inferred_modes = inferred >> long_mode & 1;
        return STATUS_OK;
    }
    return task_fail(task, STATUS_INVALID, place, "a %s is needed, but this tensor has order %d and shape %s",
                     order == 1 ? "vector" : "matrix", shape->order, shape_text(shape).text);
}

TensorCursor tensor_cursor(const Tensor *tensor, Offset first_entry) {
    bool has_row = tensor_has_matrix(tensor) && first_entry < tensor_entries(tensor);
    return (TensorCursor){tensor, first_entry, has_row ? matrix_row_of(&tensor->matrix, first_entry) : 0};
}

void tensor_cursor_next(TensorCursor *cursor, uint64_t *coordinates) {
    const Tensor *tensor = cursor->tensor;
    Offset entry = cursor->entry++;
    if (!tensor_has_matrix(tensor)) {
        for (int mode = 0; mode < tensor->shape.order; mode++)
            coordinates[mode] = entry_list_coordinate(&tensor->list, mode, entry);
        return;
    }
    const Matrix *matrix = &tensor->matrix;
    while (matrix->row_start[cursor->row + 1] <= entry) cursor->row++;
    coordinates[0] = axis_coordinate(&matrix->rows, cursor->row);
    coordinates[tensor->shape.order - 1] = axis_coordinate(&matrix->columns, matrix->indices[entry]);
}

typedef struct ListCopy {
    const Tensor *tensor;
    EntryList *list;
} ListCopy;

static void list_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ListCopy *copy = context;
    TensorCursor cursor = tensor_cursor(copy->tensor, begin);
    for (Offset entry = begin; entry < end; entry++) {
        uint64_t coordinates[MAX_ORDER];
        tensor_cursor_next(&cursor, coordinates);
        for (int mode = 0; mode < copy->list->shape.order; mode++)
            entry_list_set_coordinate(copy->list, mode, entry, coordinates[mode]);
    }
}

Status tensor_list_entries(Task *task, const Tensor *tensor, EntryList *result) {
    EntryList list = entry_list_start(&tensor->shape, tensor_type(tensor));
    list.count = tensor_entries(tensor);
    Status status = entry_list_set_capacity(task, &list, list.count);
    if (status == STATUS_OK)
        status = parallel_for(task, list.count, LIGHT_GRAIN, list_range, &(ListCopy){tensor, &list});
    if (status == STATUS_OK)
        status = parallel_copy(task, list.values, tensor_values(tensor), list.count * value_size(list.type));
    if (status == STATUS_OK)
        *result = list;
    else
        entry_list_free(&list);
    return status;
}

/* Gives a plain axis the labels 0, 1, 2..., after which its extent is free to grow. */
static Status label_axis(Task *task, Axis *axis) {
    axis->labels = memory_allocate(&task->budget, axis->count, sizeof *axis->labels);
    if (!axis->labels) return task_fail_memory(task);
    for (Index position = 0; position < axis->count; position++) axis->labels[position] = position;
    return STATUS_OK;
}

static Status append_empty_rows(Task *task, Matrix *matrix, Index count) {
    void *row_start = matrix->row_start;
    TRY(resize_array(task, &row_start, (Offset)count + 1, sizeof(Offset)));
    matrix->row_start = row_start;
    for (Index row = matrix->rows.count; row < count; row++) matrix->row_start[row + 1] = matrix->row_start[row];
    return STATUS_OK;
}

static Status grow_axis(Task *task, Matrix *matrix, Axis *axis, uint64_t extent) {
    TRY(matrix_own(task, matrix));
    if (!axis->labels && axis_wants_labels(extent, matrix_entries(matrix))) TRY(label_axis(task, axis));
    if (!axis->labels) {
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

Status tensor_reconcile(Task *task, Tensor *left, int left_mode, Text left_name, Tensor *right, int right_mode,
                        Text right_name) {
    TRY(grow_if_inferred(task, left, left_mode, left_name, right->shape.sizes[right_mode], right_name));
    return grow_if_inferred(task, right, right_mode, right_name, left->shape.sizes[left_mode], left_name);
}
