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
    if (!list->is_borrowed) {
        for (int mode = 0; mode < MAX_ORDER; mode++) memory_free(list->coordinates[mode]);
        memory_free(list->values);
    }
    *list = (EntryList){0};
}

Status entry_list_fit_shape(Task *task, EntryList *list) {
    enum { LANES = 16 };
    for (int mode = 0; mode < list->shape.order; mode++) {
        TRY(task_check(task));
        const int32_t *narrow = list->coordinates[mode]; /* signed, which vectors can compare */
        int32_t sizes[LANES] = {0};
        Offset entry = 0;
        for (; !list->is_wide && entry + LANES <= list->count; entry += LANES)
            for (int lane = 0; lane < LANES; lane++) sizes[lane] = MAXIMUM(sizes[lane], narrow[entry + lane] + 1);
        uint64_t size = 0;
        for (int lane = 0; lane < LANES; lane++) size = MAXIMUM(size, (uint64_t)sizes[lane]);
        for (; entry < list->count; entry++) size = MAXIMUM(size, entry_list_coordinate(list, mode, entry) + 1);
        list->shape.sizes[mode] = size;
    }
    return STATUS_OK;
}

uint64_t shape_elements(const Shape *shape) {
    uint64_t count = 1;
    for (int mode = 0; mode < shape->order; mode++)
        if (__builtin_mul_overflow(count, shape->sizes[mode], &count)) count = UINT64_MAX;
    return count;
}

static size_t memory_limit(const Budget *budget) {
    return budget->pool && budget->pool->limit ? budget->pool->limit : MAX_EXTENT;
}

bool dense_array_fits(const Budget *budget, const Shape *shape, ValueType type) {
    size_t limit = MINIMUM(memory_limit(budget), budget->max_result ? budget->max_result : SIZE_MAX);
    return shape_elements(shape) <= limit / value_size(type);
}

Status dense_array_create(Task *task, const Shape *shape, ValueType type, DenseArray *result) {
    uint64_t count = shape_elements(shape);
    if (count > memory_limit(&task->budget) / value_size(type))
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE,
                         "a dense array of %s values of type %s does not fit in the memory limit of %zu MiB",
                         shape_text(shape).text, value_type_name(type), memory_limit(&task->budget) >> 20);
    void *values = memory_allocate(&task->budget, count, value_size(type));
    if (!values) return task_fail_memory(task);
    *result = (DenseArray){*shape, type, values};
    return STATUS_OK;
}

Status dense_array_convert(Task *task, const DenseArray *array, ValueType type, Place place, const char *advice,
                           DenseArray *result) {
    DenseArray converted = dense_array_borrow(array);
    if (type != array->type) TRY(dense_array_create(task, &array->shape, type, &converted));
    Offset count = type == array->type ? 0 : shape_elements(&array->shape);
    Status status = STATUS_OK;
    for (Offset first = 0; first < count && status == STATUS_OK; first += LIGHT_GRAIN) {
        size_t length = MINIMUM(count - first, LIGHT_GRAIN);
        size_t done = values_convert(CONVERSION_CHECKED, array->type, values_at(array->type, array->values, first),
                                     type, values_at(type, converted.values, first), length);
        status = done == length
                     ? task_check(task)
                     : task_fail(task, STATUS_INVALID, place,
                                 "element %" PRIu64 " of the %s array (by rows, from 0) does not fit in %s; %s%s",
                                 first + done, value_type_name(array->type), value_type_name(type),
                                 advice ? advice : "it would fit in ",
                                 value_type_name(array->type == VALUE_C128 ? VALUE_C128 : VALUE_F64));
    }
    if (status == STATUS_OK)
        *result = converted;
    else
        dense_array_free(&converted);
    return status;
}

void dense_array_free(DenseArray *array) {
    if (!array->is_borrowed) memory_free(array->values);
    *array = (DenseArray){0};
}

bool tensor_has_labels(const Tensor *tensor) {
    for (int mode = 0; mode < tensor->shape.order; mode++)
        if (labels_exist(&tensor->labels[mode])) return true;
    return false;
}

static void free_entries(Tensor *tensor) {
    matrix_free(&tensor->matrix);
    entry_list_free(&tensor->list);
    dense_array_free(&tensor->dense);
}

void tensor_free(Tensor *tensor) {
    free_entries(tensor);
    for (int mode = 0; mode < MAX_ORDER; mode++) labels_free(&tensor->labels[mode]);
    *tensor = (Tensor){0};
}

Tensor tensor_borrow(const Tensor *tensor) {
    Tensor view = *tensor;
    if (tensor_is_dense(tensor))
        view.dense.is_borrowed = true;
    else if (tensor_has_matrix(tensor))
        view.matrix = matrix_borrow(&tensor->matrix);
    else
        view.list.is_borrowed = true;
    for (int mode = 0; mode < tensor->shape.order; mode++) view.labels[mode].is_borrowed = true;
    return view;
}

Status tensor_own(Task *task, Tensor *tensor) {
    for (int mode = 0; mode < tensor->shape.order; mode++) TRY(labels_own(task, &tensor->labels[mode]));
    if (tensor_has_matrix(tensor)) return matrix_own(task, &tensor->matrix);
    if (tensor->list.is_borrowed) return tensor_list_entries(task, tensor, &tensor->list);
    if (!tensor->dense.is_borrowed) return STATUS_OK;
    const void *source = tensor->dense.values;
    TRY(dense_array_create(task, &tensor->shape, tensor->dense.type, &tensor->dense));
    memcpy(tensor->dense.values, source, tensor_entries(tensor) * value_size(tensor->dense.type));
    return STATUS_OK;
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
    Shape *shape = &tensor->shape;
    if (shape->order == order) return STATUS_OK;
    if (shape->order + order != 3 || order == 3 || (order == 1 && shape->sizes[0] != 1 && shape->sizes[1] != 1))
        return task_fail(task, STATUS_INVALID, place, "a %s is needed, but this tensor has order %d and shape %s",
                         order == 1 ? "vector" : "matrix", shape->order, shape_text(shape).text);
    int long_mode = order == 1 && shape->sizes[0] == 1;
    if (long_mode == 0 && !tensor_is_dense(tensor)) TRY(transpose_in_place(task, &tensor->matrix));
    *shape = (Shape){order, {shape->sizes[long_mode], order == 2}};
    if (tensor_is_dense(tensor)) tensor->dense.shape = *shape;
    tensor->inferred_modes = tensor->inferred_modes >> long_mode & 1;
    labels_free(&tensor->labels[!long_mode]);
    tensor->labels[0] = tensor->labels[long_mode];
    tensor->labels[1] = (Labels){0};
    return STATUS_OK;
}

TensorCursor tensor_cursor(const Tensor *tensor, Offset first_entry) {
    bool has_row = tensor_has_matrix(tensor) && first_entry < tensor_entries(tensor);
    return (TensorCursor){tensor, first_entry, has_row ? matrix_row_of(&tensor->matrix, first_entry) : 0};
}

void tensor_cursor_next(TensorCursor *cursor, uint64_t *coordinates) {
    const Tensor *tensor = cursor->tensor;
    Offset entry = cursor->entry++;
    if (tensor_is_dense(tensor)) {
        for (int mode = tensor->shape.order; mode-- > 0; entry /= tensor->shape.sizes[mode])
            coordinates[mode] = entry % tensor->shape.sizes[mode];
        return;
    }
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

/* ---- Between sparse and dense ---- */

typedef struct ElementScatter {
    const Tensor *tensor;
    void *values;
} ElementScatter;

static void clear_range(void *bytes, size_t begin, size_t end, UNUSED int worker) {
    memset((char *)bytes + begin, 0, end - begin);
}

static void scatter_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const ElementScatter *scatter = context;
    const Shape *shape = &scatter->tensor->shape;
    const void *source = tensor_values(scatter->tensor);
    size_t size = value_size(tensor_type(scatter->tensor));
    TensorCursor cursor = tensor_cursor(scatter->tensor, begin);
    for (Offset entry = begin; entry < end; entry++) {
        uint64_t coordinates[MAX_ORDER], place = 0;
        tensor_cursor_next(&cursor, coordinates);
        for (int mode = 0; mode < shape->order; mode++) place = place * shape->sizes[mode] + coordinates[mode];
        value_copy(size, scatter->values, place, source, entry);
    }
}

Status tensor_make_dense(Task *task, Tensor *tensor) {
    if (tensor_is_dense(tensor)) return STATUS_OK;
    DenseArray array = {0};
    TRY(dense_array_create(task, &tensor->shape, tensor_type(tensor), &array));
    size_t bytes = shape_elements(&array.shape) * value_size(array.type);
    Status status = parallel_for(task, bytes, (size_t)16 * LIGHT_GRAIN, clear_range, array.values);
    if (status == STATUS_OK)
        status = parallel_for(task, tensor_entries(tensor), LIGHT_GRAIN, scatter_range,
                              &(ElementScatter){tensor, array.values});
    if (status != STATUS_OK) {
        dense_array_free(&array);
        return status;
    }
    free_entries(tensor);
    tensor->dense = array;
    tensor->inferred_modes = 0;
    return STATUS_OK;
}

static bool is_entry(const DenseArray *array, Offset element, ZeroElements zeros) {
    return zeros == ZEROS_ARE_ENTRIES ||
           !element_is_zero(array->type, element_load(array->type, array->values, element));
}

static Status gather_matrix(Task *task, DenseArray *array, ZeroElements zeros, Offset entries, Matrix *result) {
    uint64_t height = array->shape.order == 2 ? array->shape.sizes[0] : 1,
             width = array->shape.order ? array->shape.sizes[array->shape.order - 1] : 1;
    if (entries == 0) return matrix_create_empty(task, array->type, height, width, result);
    if (MAXIMUM(height, width) > MAX_AXIS_COUNT)
        return task_fail(task, STATUS_TOO_LARGE, NO_PLACE, "a dense axis of more than %u cannot be made sparse",
                         MAX_AXIS_COUNT);
    Matrix matrix;
    bool is_full = entries == height * width; /* and so has the array's own values */
    TRY(matrix_create(task, array->type, axis_plain(height), axis_plain(width), 0, &matrix));
    Status status = is_full ? resize_array(task, (void **)&matrix.indices, entries, sizeof(Index))
                            : matrix_set_capacity(task, &matrix, entries);
    for (Offset row = 0, element = 0, entry = 0; row < height && status == STATUS_OK; matrix.row_start[++row] = entry)
        for (Index column = 0; column < width && status == STATUS_OK; column++, element++) {
            if (element % LIGHT_GRAIN == 0) status = task_check(task);
            if (!is_full && !is_entry(array, element, zeros)) continue;
            if (!is_full) value_copy(value_size(array->type), matrix.values, entry, array->values, element);
            matrix.indices[entry++] = column;
        }
    if (status == STATUS_OK && is_full) {
        memory_free(matrix.values);
        matrix.values = array->values;
        matrix.borrowed = array->is_borrowed ? MATRIX_VALUES : 0;
        array->is_borrowed = true;
    }
    return matrix_deliver(status, &matrix, result);
}

static Status gather_list(Task *task, const Tensor *tensor, ZeroElements zeros, Offset entries, EntryList *list) {
    *list = entry_list_start(&tensor->shape, tensor->dense.type);
    TRY(entry_list_set_capacity(task, list, entries));
    for (Offset element = 0; list->count < entries; element++) {
        if (element % LIGHT_GRAIN == 0) TRY(task_check(task));
        if (!is_entry(&tensor->dense, element, zeros)) continue;
        uint64_t coordinates[MAX_ORDER];
        tensor_cursor_next(&(TensorCursor){tensor, element}, coordinates);
        for (int mode = 0; mode < list->shape.order; mode++)
            entry_list_set_coordinate(list, mode, list->count, coordinates[mode]);
        value_copy(value_size(list->type), list->values, list->count++, tensor->dense.values, element);
    }
    return STATUS_OK;
}

Status tensor_make_sparse(Task *task, Tensor *tensor, ZeroElements zeros) {
    if (!tensor_is_dense(tensor)) return STATUS_OK;
    Offset entries = 0;
    for (Offset element = tensor_entries(tensor); element-- > 0;) entries += is_entry(&tensor->dense, element, zeros);
    Status status = tensor->shape.order <= 2 ? gather_matrix(task, &tensor->dense, zeros, entries, &tensor->matrix)
                                             : gather_list(task, tensor, zeros, entries, &tensor->list);
    if (status == STATUS_OK)
        dense_array_free(&tensor->dense);
    else
        entry_list_free(&tensor->list);
    return status;
}
