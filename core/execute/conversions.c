/* Between attributes, dense values and sparse tensors. */
#include "core/execute/sparse.h"
#include "core/sparse/elementwise/elementwise.h"

Dense *dense_from_attribute(Machine *machine, const Attribute *attribute) {
    const Type *type = attribute->type;
    if (attribute->kind != ATTRIBUTE_DENSE) machine_fail_unsupported(machine, "this constant cannot be executed");
    Dense *dense = dense_create(machine, type->element, type->rank, type->shape);
    ScalarLane lanes[2] = {0};
    for (size_t index = 0; index < dense->count * dense->parts; index++) {
        context_step(machine->context);
        if (!attribute->is_splat || index < dense->parts)
            lanes[index % dense->parts].bits = attribute_lane(machine->context, attribute, index);
        dense_set_lane(machine, dense, index, lanes[index % dense->parts]);
    }
    return dense;
}

Sparse *sparse_from_coordinates(Machine *machine, const Type *type, const int64_t *shape, const Dense *coordinates,
                                const Dense *values, Duplicates duplicates) {
    Sparse *sparse = sparse_create_empty(machine, type, shape);
    dense_require_defined(machine, coordinates);
    dense_require_defined(machine, values);
    CoordinateList list = {sparse_shape(sparse), sparse->type, values->count, coordinates->data, values->data};
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_from_coordinates(machine->task, &list, duplicates, &storage->matrix));
    sparse_replace_storage(machine, sparse, storage, false, false);
    return sparse;
}

static bool is_nonzero(const Dense *dense, size_t index) {
    uint64_t magnitude = type_is_float(type_part(dense->element)) ? width_mask(dense->width - 1) : UINT64_MAX;
    bool nonzero = false;
    for (uint32_t part = 0; part < dense->parts; part++)
        nonzero |= (dense_lane(dense, index * dense->parts + part).bits.word & magnitude) != 0;
    return nonzero;
}

Sparse *sparse_from_dense(Machine *machine, const Dense *dense, const Type *type) {
    size_t size = value_size(sparse_value_type(machine, type));
    dense_require_defined(machine, dense);
    int64_t shape[] = {0, dense->rank};
    for (size_t index = 0; index < dense->count; index++) {
        context_step(machine->context);
        shape[0] += is_nonzero(dense, index);
    }
    Dense *coordinates = dense_create(machine, type_index(machine->context), 2, shape);
    Dense *values = dense_create(machine, dense->element, 1, shape);
    uint64_t *coordinate = coordinates->data, columns = (uint64_t)dense->shape[dense->rank - 1];
    for (size_t index = 0, entry = 0; index < dense->count; index++) {
        context_step(machine->context);
        if (!is_nonzero(dense, index)) continue;
        if (dense->rank == 2) *coordinate++ = index / columns;
        *coordinate++ = index % columns;
        value_copy(size, values->data, entry++, dense->data, index);
    }
    return sparse_from_coordinates(machine, type, dense->shape, coordinates, values, DUPLICATES_ERROR);
}

Sparse *sparse_from_attribute(Machine *machine, const Attribute *attribute, const Type *type) {
    if (attribute->kind != ATTRIBUTE_SPARSE)
        return sparse_from_dense(machine, dense_from_attribute(machine, attribute), type);
    const Dense *coordinates = dense_from_attribute(machine, attribute->items.items[0]);
    const Dense *values = dense_from_attribute(machine, attribute->items.items[1]);
    return sparse_from_coordinates(machine, type, attribute->type->shape, coordinates, values, DUPLICATES_FIRST);
}

Dense *dense_from_matrix(Machine *machine, const Matrix *matrix, const Type *type) {
    int64_t extents[] = {(int64_t)matrix->rows.extent, (int64_t)matrix->columns.extent};
    Dense *dense = dense_create(machine, type->element, type->rank, extents + 2 - type->rank);
    for (Index row = 0; row < matrix->rows.count; row++) {
        size_t first = axis_coordinate(&matrix->rows, row) * matrix->columns.extent;
        for (Offset entry = matrix->row_start[row]; entry < matrix->row_start[row + 1]; entry++) {
            context_step(machine->context);
            value_copy(value_size(matrix->type), dense->data,
                       first + axis_coordinate(&matrix->columns, matrix->indices[entry]), matrix->values, entry);
        }
    }
    return dense;
}
