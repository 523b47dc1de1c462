/* The three arrays of a sparse tensor, as a program reads and writes them. They are a copy of the storage, made when
 * first asked for; a write drops the storage, and no kernel sees the arrays before they have been validated. */
#include <inttypes.h>

#include "core/execute/sparse.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/parallel.h"

size_t raw_element_size(const Sparse *sparse, RawKind kind) {
    return kind == RAW_VALUES ? value_size(sparse->type) : sizeof(uint64_t);
}

static void *allocate_raw(Machine *machine, Sparse *sparse, RawKind kind, size_t length) {
    machine_spend(machine, length);
    sparse->raw[kind].data = machine_allocate(machine, length, raw_element_size(sparse, kind));
    sparse->raw[kind].length = length;
    return sparse->raw[kind].data;
}

static void copy_storage_to_raw(Machine *machine, Sparse *sparse) {
    const Matrix *matrix = sparse_matrix(machine, sparse, sparse->layout == SPARSE_CSC);
    Offset entries = matrix_entries(matrix);
    uint64_t *pointers = allocate_raw(machine, sparse, RAW_POINTERS, matrix->rows.extent + 1);
    Index position = 0;
    for (uint64_t row = 0; row <= matrix->rows.extent; row++) {
        context_step(machine->context);
        if (position < matrix->rows.count && axis_coordinate(&matrix->rows, position) < row) position++;
        pointers[row] = matrix->row_start[position];
    }
    machine_check(machine, matrix_list_coordinates(machine->task, matrix, 1,
                                                   allocate_raw(machine, sparse, RAW_INDICES, entries)));
    machine_check(machine, parallel_copy(machine->task, allocate_raw(machine, sparse, RAW_VALUES, entries),
                                         matrix->values, entries * value_size(matrix->type)));
    sparse->has_raw = true;
}

const RawArray *sparse_raw(Machine *machine, Sparse *sparse, RawKind kind) {
    if (!sparse->has_raw) copy_storage_to_raw(machine, sparse);
    return &sparse->raw[kind];
}

static RawArray *raw_for_writing(Machine *machine, Sparse *sparse, RawKind kind) {
    sparse_raw(machine, sparse, kind);
    object_release(sparse->storage);
    sparse->storage = NULL;
    sparse_drop_dense_form(sparse);
    return &sparse->raw[kind];
}

void sparse_resize_raw(Machine *machine, Sparse *sparse, RawKind kind, uint64_t length) {
    RawArray *array = raw_for_writing(machine, sparse, kind);
    size_t size = raw_element_size(sparse, kind);
    if (length > MAX_EXTENT) machine_fail(machine, "an array cannot have %" PRId64 " elements", (int64_t)length);
    if (length > array->length) machine_spend(machine, length - array->length);
    char *data = memory_resize(&machine->task->budget, array->data, length, size);
    if (!data) context_escape(machine->context, task_fail_memory(machine->task));
    size_t kept = array->length * size;
    *array = (RawArray){data, length, array->generation + 1};
    for (size_t offset = kept; offset < length * size; offset += 16 * MEBIBYTE) {
        context_check_budget(machine->context);
        memset(data + offset, 0, MINIMUM(16 * MEBIBYTE, length * size - offset));
    }
}

void sparse_resize_dimension(Machine *machine, Sparse *sparse, uint64_t dimension, uint64_t extent) {
    if (dimension >= (sparse_is_vector(sparse) ? 1U : 2U))
        machine_fail(machine, "dimension %" PRId64 " is out of bounds", (int64_t)dimension);
    if (extent > MAX_EXTENT) machine_fail(machine, "the extent %" PRId64 " is negative or past 2^60", (int64_t)extent);
    raw_for_writing(machine, sparse, RAW_POINTERS);
    if (!sparse_is_vector(sparse) && (dimension == 0) == (sparse->layout == SPARSE_CSR))
        sparse->rows = extent;
    else
        sparse->columns = extent;
}

void sparse_require_compressed_level(Machine *machine, const Sparse *sparse, uint64_t level) {
    uint64_t compressed = sparse_is_vector(sparse) ? 0 : 1;
    if (level != compressed)
        machine_fail(machine, "level %" PRId64 " has no pointers or indices; level %" PRIu64 " has", (int64_t)level,
                     compressed);
}

static void clear_view(Object *object) {
    View *view = (View *)object;
    object_release(view->sparse);
    view->sparse = NULL;
}

const ObjectClass view_class = {"view", clear_view};

View *view_create(Machine *machine, Sparse *sparse, RawKind kind, const Type *element) {
    ValueType type;
    if (!value_type_of(element, &type) ||
        (kind == RAW_VALUES ? type != sparse->type : value_kind(type) != VALUE_KIND_INTEGER))
        machine_fail_unsupported(machine, "the %s of this tensor cannot be viewed as that type", raw_names[kind]);
    View *view = object_create(machine, &view_class, sizeof *view);
    view->sparse = object_retain(sparse);
    view->kind = kind;
    view->generation = sparse->raw[kind].generation;
    return view;
}

size_t view_length(Machine *machine, const View *view) {
    Sparse *sparse = datum_sparse(machine, datum_of_object(view->sparse));
    if (view->generation != sparse->raw[view->kind].generation)
        machine_fail(machine, "this view is stale: the tensor's %s have been resized or updated since it was taken",
                     raw_names[view->kind]);
    return sparse_raw(machine, sparse, view->kind)->length;
}

Datum view_load(Machine *machine, const View *view, size_t index, const Type *element) {
    ValueType type = view->kind == RAW_VALUES ? view->sparse->type : VALUE_I64;
    return datum_from_element(machine, element_load(type, view->sparse->raw[view->kind].data, index), element);
}

void view_store(Machine *machine, const View *view, size_t index, Datum value, const Type *element) {
    Element stored = datum_to_element(machine, value, element);
    element_store(view->kind == RAW_VALUES ? view->sparse->type : VALUE_I64,
                  raw_for_writing(machine, view->sparse, view->kind)->data, index, stored);
}
