#include <inttypes.h>

#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/parallel.h"

typedef struct CoordinateImport {
    const CoordinateList *list;
    EntryList entries;
    atomic_bool out_of_range;
} CoordinateImport;

static void import_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    CoordinateImport *import = context;
    const Shape *shape = &import->list->shape;
    const uint64_t *coordinate = import->list->coordinates + begin * (size_t)shape->order;
    for (size_t entry = begin; entry < end; entry++)
        for (int mode = 0; mode < shape->order; mode++, coordinate++) {
            if (*coordinate >= shape->sizes[mode]) import->out_of_range = true;
            entry_list_set_coordinate(&import->entries, mode, entry, *coordinate);
        }
}

static Status refuse_out_of_range(Task *task, const CoordinateList *list) {
    size_t order = (size_t)list->shape.order, position = 0;
    while (list->coordinates[position] < list->shape.sizes[position % order]) position++;
    return task_fail(task, STATUS_INVALID, NO_PLACE,
                     "entry %zu has coordinate %" PRId64 " in dimension %zu, out of bounds for a shape of %s",
                     position / order, (int64_t)list->coordinates[position], position % order,
                     shape_text(&list->shape).text);
}

static Status import_entries(Task *task, CoordinateImport *import) {
    const CoordinateList *list = import->list;
    TRY(entry_list_set_capacity(task, &import->entries, list->count));
    import->entries.count = list->count;
    TRY(parallel_for(task, list->count, LIGHT_GRAIN, import_range, import));
    if (import->out_of_range) return refuse_out_of_range(task, list);
    return parallel_copy(task, import->entries.values, list->values, list->count * value_size(list->type));
}

Status matrix_from_coordinates(Task *task, const CoordinateList *list, Duplicates duplicates, Matrix *result) {
    CoordinateImport import = {list, entry_list_start(&list->shape, list->type)};
    Status status = import_entries(task, &import);
    if (status != STATUS_OK) {
        entry_list_free(&import.entries);
        return status;
    }
    Tensor tensor;
    TRY(assemble_tensor(task, &import.entries, &(AssembleOptions){.duplicates = duplicates}, &tensor));
    *result = tensor.matrix;
    return STATUS_OK;
}

typedef struct CoordinateExport {
    Tensor tensor;
    uint64_t *coordinates;
} CoordinateExport;

static void export_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    const CoordinateExport *export = context;
    TensorCursor cursor = tensor_cursor(&export->tensor, begin);
    for (size_t entry = begin; entry < end; entry++)
        tensor_cursor_next(&cursor, export->coordinates + entry * (size_t) export->tensor.shape.order);
}

Status matrix_list_coordinates(Task *task, const Matrix *matrix, int order, uint64_t *coordinates) {
    CoordinateExport export = {(order == 1 ? tensor_from_vector : tensor_from_matrix)(matrix_borrow(matrix))};
    export.coordinates = coordinates;
    return parallel_for(task, matrix_entries(matrix), LIGHT_GRAIN, export_range, &export);
}
