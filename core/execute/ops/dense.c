/* The ops of the tensor and memref dialects. A memref's layout is never observable, so each is stored row by row. */
#include <inttypes.h>

#include "core/dialects/memref/memref.h"
#include "core/dialects/tensor/tensor.h"
#include "core/execute/ops/operations.h"
#include "core/ir/syntax/printer.h"
#include "core/sparse/elementwise/elementwise.h"

/* A memref of rank 1 whose elements are memrefs. */
typedef struct MemrefArray {
    Object object;
    size_t count;
    Datum items[];
} MemrefArray;

static void clear_memref_array(Object *object) {
    MemrefArray *array = (MemrefArray *)object;
    while (array->count) datum_release(array->items[--array->count]);
}

static const ObjectClass memref_array_class = {"memref of memrefs", clear_memref_array};

static MemrefArray *as_memref_array(Machine *machine, Datum datum) {
    return datum_is(datum, &memref_array_class) ? datum_object(machine, datum, &memref_array_class) : NULL;
}

static MemrefArray *create_memref_array(Machine *machine, const Operation *op, int64_t count) {
    if (count < 0 || count > INT32_MAX) machine_fail(machine, "an array cannot have %" PRId64 " memrefs", count);
    machine_spend(machine, (uint64_t)count);
    MemrefArray *array = object_create(machine, &memref_array_class, sizeof *array + (size_t)count * sizeof(Datum));
    while (array->count < (size_t)count) array->items[array->count++] = datum_of_poison(op);
    return array;
}

static const View *as_view(Machine *machine, Datum datum) {
    return datum_is(datum, &view_class) ? datum_object(machine, datum, &view_class) : NULL;
}

uint32_t datum_rank(Machine *machine, Datum datum) {
    if (datum_is(datum, &sparse_class)) return sparse_is_vector(datum_sparse(machine, datum)) ? 1 : 2;
    return as_view(machine, datum) || as_memref_array(machine, datum) ? 1 : datum_dense(machine, datum)->rank;
}

uint64_t datum_extent(Machine *machine, Datum datum, uint64_t dimension) {
    uint32_t rank = datum_rank(machine, datum);
    if (dimension >= rank)
        machine_fail(machine, "dimension %" PRId64 " is out of bounds for a rank of %u", (int64_t)dimension, rank);
    if (datum_is(datum, &dense_class)) return (uint64_t)((const Dense *)datum.object)->shape[dimension];
    if (datum_is(datum, &memref_array_class)) return ((const MemrefArray *)datum.object)->count;
    if (datum_is(datum, &view_class)) return view_length(machine, (const View *)datum.object);
    return sparse_shape((const Sparse *)datum.object).sizes[dimension];
}

void datum_require_shape(Machine *machine, Datum datum, const Type *type) {
    uint32_t rank = datum_rank(machine, datum);
    if (type->is_unranked) return;
    if (rank != type->rank)
        machine_fail(machine, "a rank of %u does not match the type '%s'", rank, type_string(machine->context, type));
    for (uint32_t mode = 0; mode < rank; mode++)
        if (type->shape[mode] != DYNAMIC && (uint64_t)type->shape[mode] != datum_extent(machine, datum, mode))
            machine_fail(machine, "an extent of %" PRIu64 " in dimension %u does not match the type '%s'",
                         datum_extent(machine, datum, mode), mode, type_string(machine->context, type));
}

Dense *datum_contents(Machine *machine, Datum datum, const Type *element) {
    const View *view = as_view(machine, datum);
    if (!view) return datum_dense(machine, datum);
    Dense *copy = dense_create(machine, element, 1, &(int64_t){(int64_t)view_length(machine, view)});
    uint32_t temporaries = machine->temporaries.count;
    for (size_t index = 0; index < copy->count; index++) {
        context_step(machine->context);
        dense_set_element(machine, copy, index, view_load(machine, view, index, element));
        machine_release_temporaries(machine, temporaries);
    }
    return copy;
}

static const int64_t *result_extents(Machine *machine, const Operation *op, uint32_t first) {
    const Type *type = result_type(op, 0);
    int64_t *extents = temporary_array(machine, type->rank, sizeof *extents);
    for (uint32_t mode = 0; mode < type->rank; mode++)
        extents[mode] = type->shape[mode] == DYNAMIC ? (int64_t)operand_bits(machine, op, first++) : type->shape[mode];
    return extents;
}

Dense *dense_for_result(Machine *machine, const Operation *op, uint32_t first) {
    const Type *type = result_type(op, 0);
    if (type_is_sparse(type)) machine_fail_unsupported(machine, "'%s' cannot make a sparse tensor", operation_name(op));
    return dense_create(machine, type->element, type->rank, result_extents(machine, op, first));
}

Dense *operand_for_writing(Machine *machine, const Operation *op, uint32_t index) {
    Dense *dense = datum_dense(machine, operand_datum(machine, op, index));
    bool is_ours =
        !dense->is_borrowed && dense->object.references == 1 && machine_is_last_use(machine, op, operand_of(op, index));
    return is_ours ? dense : dense_copy(machine, dense);
}

static Datum allocate(Machine *machine, const Operation *op) {
    if (type_is_sparse(result_type(op, 0)))
        return datum_of_object(sparse_create_empty(machine, result_type(op, 0), result_extents(machine, op, 0)));
    if (result_type(op, 0)->element->kind == TYPE_MEMREF && result_type(op, 0)->rank == 1)
        return datum_of_object(create_memref_array(machine, op, result_extents(machine, op, 0)[0]));
    Dense *dense = dense_for_result(machine, op, op->code == MEMREF_REALLOC);
    if (machine->is_strict) dense_fill(machine, dense, datum_of_poison(op));
    return datum_of_object(dense);
}

/* Made on first use, and kept for the rest of the run. */
static Datum global_memory(Machine *machine, const Operation *op) {
    const Operation *global = symbol_resolve(&machine->symbols, op, property_of(op, 0));
    Dense *dense = map_get(&machine->constants, global);
    if (dense) return datum_of_object(dense);
    const Attribute *initial = property_of(global, GLOBAL_INITIAL_VALUE);
    if (!initial) machine_fail_unsupported(machine, "this global is defined in another module");
    Datum memory = initial->kind == ATTRIBUTE_UNIT ? allocate(machine, op)
                                                   : datum_of_object(dense_from_attribute(machine, initial));
    map_put(&machine->context->arena, &machine->constants, global, object_retain(memory.object));
    return memory;
}

static uint64_t checked_index(Machine *machine, const Operation *op, uint32_t container, uint32_t mode) {
    uint64_t index = operand_bits(machine, op, container + 1 + mode);
    uint64_t extent = datum_extent(machine, operand_datum(machine, op, container), mode);
    if (index >= extent)
        machine_fail(machine, "index %" PRId64 " is out of bounds for dimension %u, whose extent is %" PRIu64,
                     (int64_t)index, mode, extent);
    return index;
}

/* The indices are the operands after the container. */
static size_t position_in(Machine *machine, const Operation *op, uint32_t container) {
    size_t position = 0;
    for (uint32_t mode = 0; container + 1 + mode < op->operand_count; mode++)
        position = position * datum_extent(machine, operand_datum(machine, op, container), mode) +
                   checked_index(machine, op, container, mode);
    return position;
}

static Datum load_sparse(Machine *machine, const Operation *op, Sparse *sparse) {
    uint64_t row = sparse_is_vector(sparse) ? 0 : checked_index(machine, op, 0, 0);
    uint64_t column = checked_index(machine, op, 0, !sparse_is_vector(sparse));
    const Matrix *matrix = &sparse_storage(machine, sparse)->matrix;
    Offset entry;
    bool is_stored = matrix_find_entry(matrix, sparse->flipped ? column : row, sparse->flipped ? row : column, &entry);
    Element value =
        is_stored ? element_load(matrix->type, matrix->values, entry) : element_from_integer(matrix->type, 0);
    return datum_from_element(machine, value, result_type(op, 0));
}

static Datum load(Machine *machine, const Operation *op) {
    Datum source = operand_datum(machine, op, 0);
    if (datum_is(source, &sparse_class)) return load_sparse(machine, op, datum_sparse(machine, source));
    const View *view = as_view(machine, source);
    size_t position = position_in(machine, op, 0);
    if (as_memref_array(machine, source)) return as_memref_array(machine, source)->items[position];
    return view ? view_load(machine, view, position, result_type(op, 0))
                : dense_element(machine, datum_dense(machine, source), position);
}

static void store(Machine *machine, Datum target, size_t position, Datum value, const Type *element) {
    const View *view = as_view(machine, target);
    MemrefArray *array = as_memref_array(machine, target);
    if (array) {
        Datum old = array->items[position];
        array->items[position] = datum_retain(value);
        datum_release(old);
    } else if (view) {
        view_store(machine, view, position, value, element);
    } else {
        dense_set_element(machine, datum_dense(machine, target), position, value);
    }
}

static void copy(Machine *machine, const Operation *op) {
    const Type *element = operand_type(op, 0)->element;
    Datum target = operand_datum(machine, op, 1);
    const Dense *source = datum_contents(machine, operand_datum(machine, op, 0), element);
    Dense *old = datum_contents(machine, target, element);
    if (!dense_shapes_equal(source, old))
        machine_fail(machine, "shapes do not match: %s and %s", describe_extents(machine, source->rank, source->shape),
                     describe_extents(machine, old->rank, old->shape));
    machine_spend(machine, source->count);
    dense_assign(machine, old, source);
    for (size_t index = 0; as_view(machine, target) && index < source->count; index++) {
        context_step(machine->context);
        store(machine, target, index, dense_element(machine, source, index), element);
    }
}

static Datum cast(Machine *machine, const Operation *op) {
    Datum source = operand_datum(machine, op, 0);
    const Type *type = result_type(op, 0);
    if (type_is_sparse(type) != type_is_sparse(operand_type(op, 0))) refuse_operation(machine, op);
    if (type_is_sparse(type)) sparse_require_type(machine, datum_sparse(machine, source), type);
    if (source.kind != DATUM_POISON) datum_require_shape(machine, source, type);
    return source;
}

/* An array of numbers in which each DYNAMIC stands for the next operand of `range`, while there is one. */
static int64_t *mixed_numbers(Machine *machine, const Operation *op, const Attribute *numbers, Range range) {
    int64_t *result = temporary_array(machine, numbers->count, sizeof *result);
    for (size_t index = 0; index < numbers->count; index++) {
        result[index] = attribute_lane_int64(numbers, index);
        if (result[index] != DYNAMIC || range.count == 0) continue;
        result[index] = (int64_t)operand_bits(machine, op, range.start++);
        range.count--;
    }
    return result;
}

static void copy_element(Machine *machine, Dense *target, size_t to, const Dense *source, size_t from) {
    context_step(machine->context);
    for (uint32_t part = 0; part < source->parts; part++)
        dense_set_lane(machine, target, to * source->parts + part, dense_lane(source, from * source->parts + part));
}

static void deallocate(Machine *machine, Datum memref) {
    if (as_view(machine, memref)) machine_fail(machine, "a view of a sparse tensor cannot be deallocated");
    if (!as_memref_array(machine, memref)) datum_dense(machine, memref);
    object_release_explicitly(machine, memref.object);
}

static Datum reallocate(Machine *machine, const Operation *op) {
    const Dense *old = datum_dense(machine, operand_datum(machine, op, 0));
    Datum resized = allocate(machine, op);
    Dense *dense = datum_dense(machine, resized);
    for (size_t index = 0; index < MINIMUM(old->count, dense->count); index++)
        copy_element(machine, dense, index, old, index);
    deallocate(machine, operand_datum(machine, op, 0));
    return resized;
}

/* The source may leave out dimensions of size 1. */
static void check_slice(Machine *machine, const Dense *source, const Dense *target, const int64_t *const *numbers) {
    uint32_t source_mode = 0;
    bool fits = true;
    for (uint32_t mode = 0; mode < target->rank; mode++) {
        int64_t offset = numbers[SLICE_OFFSETS][mode], size = numbers[SLICE_SIZES][mode];
        __int128 last = offset + ((__int128)size - 1) * numbers[SLICE_STRIDES][mode];
        if (size < 0 || (size && (MINIMUM(offset, last) < 0 || MAXIMUM(offset, last) >= target->shape[mode])))
            machine_fail(machine, "the slice is out of bounds for dimension %u, whose extent is %" PRId64, mode,
                         target->shape[mode]);
        if (source_mode < source->rank && source->shape[source_mode] == size)
            source_mode++;
        else
            fits &= size == 1;
    }
    if (!fits || source_mode != source->rank)
        machine_fail(machine, "shapes do not match: the source is %s and the slice %s",
                     describe_extents(machine, source->rank, source->shape),
                     describe_extents(machine, target->rank, numbers[SLICE_SIZES]));
}

static Dense *insert_slice(Machine *machine, const Operation *op) {
    Dense *source = datum_dense(machine, operand_datum(machine, op, SLICE_SOURCE));
    object_hold(machine, source);
    Dense *target = operand_for_writing(machine, op, SLICE_DESTINATION);
    const int64_t *numbers[SLICE_STRIDES + 1];
    for (size_t group = SLICE_OFFSETS; group <= SLICE_STRIDES; group++)
        numbers[group] = mixed_numbers(machine, op, slice_numbers(op, group), operand_group(op, group));
    check_slice(machine, source, target, numbers);
    machine_spend(machine, source->count);
    for (size_t from = 0; from < source->count; from++) {
        size_t to = 0, stride = 1, rest = from;
        for (uint32_t mode = target->rank; mode-- > 0; stride *= (size_t)target->shape[mode]) {
            size_t size = (size_t)numbers[SLICE_SIZES][mode];
            to += stride * ((size_t)numbers[SLICE_OFFSETS][mode] + rest % size * (size_t)numbers[SLICE_STRIDES][mode]);
            rest /= size;
        }
        copy_element(machine, target, to, source, from);
    }
    return target;
}

/* The syntax of 2022 gives no output shape: one extent of a group may be left to follow from the others. */
static void complete_group(Machine *machine, const Attribute *group, int64_t whole, int64_t *shape) {
    size_t product = 1;
    int64_t *unknown = NULL;
    for (uint32_t index = 0; index < group->items.count; index++) {
        int64_t *extent = &shape[attribute_int64(group->items.items[index])];
        if (*extent == DYNAMIC && !unknown)
            unknown = extent;
        else
            product = saturating_multiply(product, (size_t)*extent);
    }
    if (unknown) *unknown = product ? (int64_t)((size_t)whole / product) : 0;
    if (saturating_multiply(product, unknown ? (size_t)*unknown : 1) != (size_t)whole)
        machine_fail(machine, "shapes do not match: an extent of %" PRId64 " cannot be expanded so", whole);
}

static Dense *expand_shape(Machine *machine, const Operation *op) {
    const Dense *source = datum_dense(machine, operand_datum(machine, op, 0));
    const Type *type = result_type(op, 0);
    int64_t *shape =
        mixed_numbers(machine, op, property_of(op, EXPAND_OUTPUT_SHAPE), (Range){1, op->operand_count - 1});
    for (uint32_t mode = 0; mode < source->rank; mode++)
        complete_group(machine, property_of(op, EXPAND_REASSOCIATION)->items.items[mode], source->shape[mode], shape);
    Dense *result = dense_create(machine, type->element, type->rank, shape);
    if (result->count != source->count || type_is_sparse(type)) refuse_operation(machine, op);
    dense_assign(machine, result, source);
    return result;
}

static Datum compute(Machine *machine, const Operation *op) {
    Dense *dense;
    switch (op->code) {
    case TENSOR_EMPTY:
    case MEMREF_ALLOC:
    case MEMREF_ALLOCA: return allocate(machine, op);
    case MEMREF_REALLOC: return reallocate(machine, op);
    case MEMREF_GET_GLOBAL: return global_memory(machine, op);
    case TENSOR_CAST:
    case MEMREF_CAST: return cast(machine, op);
    case TENSOR_DIM:
    case MEMREF_DIM:
        return datum_of_bits(datum_extent(machine, operand_datum(machine, op, 0), operand_bits(machine, op, 1)));
    case TENSOR_RANK: return datum_of_bits(datum_rank(machine, operand_datum(machine, op, 0)));
    case TENSOR_EXTRACT:
    case MEMREF_LOAD: return load(machine, op);
    case TENSOR_INSERT:
        dense = operand_for_writing(machine, op, 1);
        dense_set_element(machine, dense, position_in(machine, op, 1), operand_datum(machine, op, 0));
        break;
    case TENSOR_FROM_ELEMENTS:
        dense = dense_for_result(machine, op, 0);
        for (uint32_t index = 0; index < op->operand_count; index++)
            dense_set_element(machine, dense, index, operand_datum(machine, op, index));
        break;
    case TENSOR_SPLAT:
        dense = dense_for_result(machine, op, 1);
        dense_fill(machine, dense, operand_datum(machine, op, 0));
        break;
    case TENSOR_INSERT_SLICE: dense = insert_slice(machine, op); break;
    case TENSOR_EXPAND_SHAPE: dense = expand_shape(machine, op); break;
    default: refuse_operation(machine, op);
    }
    return datum_of_object(dense);
}

void execute_dense(Machine *machine, Operation *op) {
    switch (op->code) {
    case MEMREF_STORE:
        store(machine, operand_datum(machine, op, 1), position_in(machine, op, 1), operand_datum(machine, op, 0),
              operand_type(op, 0));
        break;
    case MEMREF_COPY: copy(machine, op); break;
    case MEMREF_PREFETCH: break;
    case MEMREF_DEALLOC: deallocate(machine, operand_datum(machine, op, 0)); break;
    default: set_result(machine, op, compute(machine, op));
    }
}
