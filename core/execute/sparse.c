#include "core/execute/sparse.h"

#include <inttypes.h>

#include "core/ir/syntax/printer.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/memo.h"

static void clear_storage(Object *object) {
    Storage *storage = (Storage *)object;
    matrix_free(&storage->matrix);
    matrix_free(&storage->transpose);
}

static const ObjectClass storage_class = {"storage", clear_storage};

Storage *storage_create(Machine *machine) { return object_create(machine, &storage_class, sizeof(Storage)); }

void sparse_drop_raw(Sparse *sparse) {
    for (RawArray *array = sparse->raw; array < sparse->raw + RAW_KIND_COUNT; array++) {
        memory_free(array->data);
        *array = (RawArray){.generation = array->generation};
    }
    sparse->has_raw = false;
}

void sparse_drop_dense_form(Sparse *sparse) {
    if (sparse->dense.present) sparse->entries_passed = 0;
    dense_vector_free(&sparse->dense);
}

static void clear_sparse(Object *object) {
    Sparse *sparse = (Sparse *)object;
    object_release(sparse->storage);
    sparse->storage = NULL;
    sparse_drop_raw(sparse);
    sparse_drop_dense_form(sparse);
}

const ObjectClass sparse_class = {"sparse tensor", clear_sparse};

ValueType sparse_value_type(Machine *machine, const Type *type) {
    ValueType value_type;
    if (type_sparse_layout(type) == SPARSE_OTHER)
        machine_fail_unsupported(machine, "only CSR, CSC and sparse vectors can be executed, not '%s'",
                                 type_string(machine->context, type));
    if (!value_type_of(type->element, &value_type))
        machine_fail_unsupported(
            machine, "sparse tensors of '%s' cannot be executed; use f64, f32, i64, i32, i8 or complex<f64>",
            type_string(machine->context, type->element));
    return value_type;
}

Shape sparse_shape(const Sparse *sparse) {
    return sparse_is_vector(sparse) ? (Shape){1, {sparse->columns}} : (Shape){2, {sparse->rows, sparse->columns}};
}

void require_same_shape(Machine *machine, const char *what, Shape left, Shape right) {
    if (!shape_equal(&left, &right))
        machine_fail(machine, "the shapes of %s do not match: %s and %s", what, shape_text(&left).text,
                     shape_text(&right).text);
}

void sparse_require_type(Machine *machine, const Sparse *sparse, const Type *type) {
    if (sparse_value_type(machine, type) != sparse->type || type_sparse_layout(type) != sparse->layout)
        machine_fail(machine, "a %s of %s is not a '%s'",
                     sparse_is_vector(sparse)       ? "vector"
                     : sparse->layout == SPARSE_CSR ? "CSR matrix"
                                                    : "CSC matrix",
                     value_type_name(sparse->type), type_string(machine->context, type));
    Shape shape = sparse_shape(sparse);
    for (uint32_t mode = 0; mode < type->rank; mode++)
        if (type->shape[mode] != DYNAMIC && (uint64_t)type->shape[mode] != shape.sizes[mode])
            machine_fail(machine, "a shape of %s does not match the type '%s'", shape_text(&shape).text,
                         type_string(machine->context, type));
}

static void adopt_storage(Sparse *sparse, Storage *storage, bool flipped) {
    object_retain(storage);
    object_release(sparse->storage);
    sparse->storage = storage;
    sparse->flipped = flipped;
    sparse->type = storage->matrix.type;
    sparse->rows = flipped ? storage->matrix.columns.extent : storage->matrix.rows.extent;
    sparse->columns = flipped ? storage->matrix.rows.extent : storage->matrix.columns.extent;
}

Sparse *sparse_create(Machine *machine, const Type *type, Storage *storage, bool flipped) {
    Sparse *sparse = object_create(machine, &sparse_class, sizeof *sparse);
    sparse->layout = type_sparse_layout(type);
    adopt_storage(sparse, storage, flipped);
    sparse_require_type(machine, sparse, type);
    return sparse;
}

Sparse *sparse_create_empty(Machine *machine, const Type *type, const int64_t *shape) {
    ValueType value_type = sparse_value_type(machine, type);
    uint64_t rows = type->rank == 2 ? (uint64_t)shape[0] : 1, columns = (uint64_t)shape[type->rank - 1];
    if (rows > MAX_EXTENT || columns > MAX_EXTENT)
        machine_fail(machine, "the shape %s has an extent that is negative or past 2^60",
                     describe_extents(machine, type->rank, shape));
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_create_empty(machine->task, value_type, rows, columns, &storage->matrix));
    return sparse_create(machine, type, storage, false);
}

Sparse *sparse_duplicate(Machine *machine, Sparse *sparse) {
    Storage *storage = sparse_storage(machine, sparse);
    Sparse *copy = object_create(machine, &sparse_class, sizeof *copy);
    copy->layout = sparse->layout;
    adopt_storage(copy, storage, sparse->flipped);
    return copy;
}

void sparse_replace_storage(Machine *machine, Sparse *sparse, Storage *storage, bool flipped, bool same_structure) {
    datum_sparse(machine, datum_of_object(sparse)); /* the op's own region may have released it */
    adopt_storage(sparse, storage, flipped);
    sparse_drop_raw(sparse);
    for (size_t kind = 0; kind < RAW_KIND_COUNT; kind++) sparse->raw[kind].generation += !same_structure;
    sparse_drop_dense_form(sparse);
}

/* A vector's dense form. */

enum {
    /* Making one costs about as much as a pass over this share of the positions. */
    DENSE_FORM_SHARE = 8,
    /* With fewer entries than this share, listing them again after each change costs more than merging. */
    LISTING_SHARE = 64,
};

bool sparse_wants_dense_form(Machine *machine, Sparse *vector) {
    if (vector->dense.present) return true;
    bool pays = vector->entries_passed >= vector->columns / DENSE_FORM_SHARE;
    vector->entries_passed += sparse_entries(machine, vector);
    return pays && dense_vector_create(&machine->task->budget, sparse_list(machine, vector), &vector->dense);
}

void sparse_note_change(Sparse *vector) {
    sparse_drop_raw(vector);
    for (size_t kind = 0; kind < RAW_KIND_COUNT; kind++) vector->raw[kind].generation++;
    if (!vector->dense.present) return;
    object_release(vector->storage);
    vector->storage = NULL;
}

static Storage *storage_from_dense_form(Machine *machine, Sparse *vector) {
    Storage *storage = storage_create(machine);
    machine_check(machine, dense_vector_list(machine->task, &vector->dense, &storage->matrix));
    if (vector->dense.count < vector->dense.length / LISTING_SHARE) sparse_drop_dense_form(vector);
    return storage;
}

Offset sparse_entries(Machine *machine, Sparse *sparse) {
    if (sparse->dense.present) return sparse->dense.count;
    return matrix_entries(&(sparse->storage ? sparse->storage : sparse_storage(machine, sparse))->matrix);
}

const Matrix *sparse_list(Machine *machine, Sparse *vector) {
    const Matrix *matrix = &sparse_storage(machine, vector)->matrix;
    if (!matrix->rows.coordinates && !matrix->columns.coordinates) return matrix;
    Storage *list = storage_create(machine);
    machine_check(machine, vector_as_list(machine->task, matrix, &list->matrix));
    return &list->matrix;
}

/* Storage from raw arrays that a program has written. */

const char *const raw_names[RAW_KIND_COUNT] = {"pointers", "indices", "values"};

/* The extents in storage order. */
static uint64_t outer_extent(const Sparse *sparse) {
    return sparse->layout == SPARSE_CSC ? sparse->columns : sparse->rows;
}
static uint64_t inner_extent(const Sparse *sparse) {
    return sparse->layout == SPARSE_CSC ? sparse->rows : sparse->columns;
}

#define BROKEN "the tensor's storage was broken through a raw view: "

/* Returns the number of entries. */
static uint64_t validate_pointers(Machine *machine, const Sparse *sparse) {
    const uint64_t *pointers = sparse->raw[RAW_POINTERS].data;
    uint64_t outer = outer_extent(sparse);
    if (sparse->raw[RAW_POINTERS].length <= outer)
        machine_fail(machine, BROKEN "it has %zu pointers, but its shape needs %" PRIu64,
                     sparse->raw[RAW_POINTERS].length, outer + 1);
    if (pointers[0] != 0) machine_fail(machine, BROKEN "the first pointer is %" PRId64 ", not 0", (int64_t)pointers[0]);
    for (uint64_t row = 0; row < outer; row++) {
        context_step(machine->context);
        if (pointers[row + 1] < pointers[row])
            machine_fail(machine, BROKEN "the pointers descend: %" PRId64 " follows %" PRId64 " at position %" PRIu64,
                         (int64_t)pointers[row + 1], (int64_t)pointers[row], row + 1);
    }
    for (RawKind kind = RAW_INDICES; kind <= RAW_VALUES; kind++)
        if (pointers[outer] > sparse->raw[kind].length)
            machine_fail(machine, BROKEN "the last pointer is %" PRId64 ", but there are %zu %s",
                         (int64_t)pointers[outer], sparse->raw[kind].length, raw_names[kind]);
    return pointers[outer];
}

static Storage *storage_from_raw(Machine *machine, const Sparse *sparse) {
    const uint64_t *pointers = sparse->raw[RAW_POINTERS].data, *indices = sparse->raw[RAW_INDICES].data;
    uint64_t entries = validate_pointers(machine, sparse), inner = inner_extent(sparse);
    uint64_t *coordinates = temporary_array(machine, entries, 2 * sizeof *coordinates);
    for (uint64_t entry = 0, row = 0; entry < entries; entry++) {
        context_step(machine->context);
        while (pointers[row + 1] <= entry) row++;
        if (indices[entry] >= inner)
            machine_fail(machine,
                         BROKEN "index %" PRId64 " at position %" PRIu64 " is out of bounds for an extent of %" PRIu64,
                         (int64_t)indices[entry], entry, inner);
        if (entry > pointers[row] && indices[entry] <= indices[entry - 1])
            machine_fail(machine,
                         BROKEN "the indices do not ascend: %" PRIu64 " follows %" PRIu64 " at position %" PRIu64,
                         indices[entry], indices[entry - 1], entry);
        coordinates[2 * entry] = row;
        coordinates[2 * entry + 1] = indices[entry];
    }
    CoordinateList list = {
        {2, {outer_extent(sparse), inner}}, sparse->type, entries, coordinates, sparse->raw[RAW_VALUES].data};
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_from_coordinates(machine->task, &list, DUPLICATES_ERROR, &storage->matrix));
    return storage;
}

Storage *sparse_storage(Machine *machine, Sparse *sparse) {
    if (!sparse->storage)
        adopt_storage(sparse,
                      sparse->dense.present ? storage_from_dense_form(machine, sparse)
                                            : storage_from_raw(machine, sparse),
                      sparse->layout == SPARSE_CSC);
    object_hold(machine, sparse->storage);
    machine_spend(machine, matrix_entries(&sparse->storage->matrix) + sparse->storage->matrix.rows.count);
    return sparse->storage;
}

Matrix *sparse_matrix(Machine *machine, Sparse *sparse, bool transposed) {
    Storage *storage = sparse_storage(machine, sparse);
    if (transposed == sparse->flipped) return &storage->matrix;
    if (!storage->transpose.row_start) {
        machine_check(machine, matrix_memo_transpose(machine->task, &storage->matrix, &storage->transpose));
        if (!matrix_memo_find(machine->task, &storage->matrix))
            machine_check(machine, matrix_own(machine->task, &storage->transpose));
    }
    return &storage->transpose;
}

Operand sparse_operand(Machine *machine, Sparse *sparse, bool transposed) {
    Storage *storage = sparse_storage(machine, sparse);
    if (transposed == sparse->flipped || sparse_is_vector(sparse))
        return (Operand){&storage->matrix, transposed != sparse->flipped};
    if (storage->transpose.row_start || matrix_memo_find(machine->task, &storage->matrix) || machine->band ||
        (storage->wanted_in_chain && storage->wanted_in_chain != machine->chains_run))
        return (Operand){sparse_matrix(machine, sparse, transposed), false};
    storage->wanted_in_chain = machine->chains_run;
    return (Operand){&storage->matrix, true};
}
