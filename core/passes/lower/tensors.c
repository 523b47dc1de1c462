#include "core/passes/lower/tensors.h"

#include "core/dialects/memref/memref.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/ir/syntax/printer.h"

enum { PART_HEADER, PART_STRUCTURE, SPARSE_PART_COUNT = 3 };

const char *tensor_obstacle(Context *context, const Type *type) {
    const Type *element = type->element, *part = dense_lane_type(element);
    bool is_number = type_is_float(part) ? part->width <= 64
                                         : element == part && (type_is_index(part) || type_is_signless(part)) &&
                                               part->width >= 1 && part->width <= 64;
    const char *fault = type->is_unranked ? "has no rank"
                        : !is_number      ? "does not hold floats or signless integers of up to 64 bits"
                        : type->encoding && type_sparse_layout(type) == SPARSE_OTHER
                            ? "is not dense, CSR, CSC or a compressed vector"
                            : NULL;
    return fault ? arena_format(&context->arena, "'%s' %s", type_string(context, type), fault) : NULL;
}

const TensorView *view_of(Emitter *out, const Value *value) {
    if (value->type->kind != TYPE_MEMREF) return NULL;
    const TensorView *known = map_get(&out->views, value);
    const Operation *op = value_definition(value);
    while (!known && op && !op->erased && op->code == MEMREF_CAST) {
        context_step(out->context);
        known = map_get(&out->views, operand_of(op, 0));
        op = value_definition(operand_of(op, 0));
    }
    if (!known && op && !op->erased && opcode_dialect(op->code) == DIALECT_SPARSE_TENSOR) {
        bool is_positions = op->code == SPARSE_TENSOR_POSITIONS || op->code == SPARSE_TENSOR_POINTERS;
        TensorView view = {operand_type(op, 0), op->code == SPARSE_TENSOR_VALUES ? VIEWED_VALUES
                                                : is_positions                   ? VIEWED_POSITIONS
                                                                                 : VIEWED_COORDINATES};
        known = arena_copy(&out->context->arena, &view, sizeof view);
    }
    if (known) map_put(&out->context->arena, &out->views, value, known);
    return known;
}

TypeList part_types(Emitter *out, const Type *type) {
    TypeList types = {0};
    Arena *arena = &out->context->arena;
    const Type *indices = array_type(out, index_type(out), DYNAMIC);
    list_push(arena, &types, type_is_tensor(type) ? indices : type);
    if (!type_is_tensor(type)) return types;
    const Type *values = array_type(out, type->element, DYNAMIC);
    if (type_is_sparse(type)) list_push(arena, &types, array_type(out, indices, 2));
    list_push(arena, &types, type_is_sparse(type) ? array_type(out, values, 1) : values);
    return types;
}

ValueList parts_of(Emitter *out, Value *value) {
    if (!is_counted(out, value)) return kept_values(out, VALUES(value));
    if (!map_get(&out->parts, value)) {
        const Type *type = type_is_tensor(value->type) ? value->type : view_of(out, value)->tensor;
        define_parts(out, value, block_create(out->context, part_types(out, type), UNKNOWN_LOCATION)->arguments);
    }
    return *(const ValueList *)map_get(&out->parts, value);
}

void define_parts(Emitter *out, Value *value, ValueList parts) {
    if (!is_counted(out, value)) {
        value_replace_uses(value, parts.items[0]);
        return;
    }
    const ValueList *stand_ins = map_get(&out->parts, value);
    for (uint32_t index = 0; stand_ins && index < parts.count; index++)
        value_replace_uses(stand_ins->items[index], parts.items[index]);
    ValueList kept = kept_values(out, parts);
    map_put(&out->context->arena, &out->parts, value, arena_copy(&out->context->arena, &kept, sizeof kept));
}

/* References. */

static Value *change_references(Emitter *out, ValueList parts, int64_t change) {
    Value *header = parts.items[PART_HEADER];
    Value *references = plus(out, load(out, header, number(out, 0)), number(out, change));
    store(out, references, header, number(out, 0));
    return references;
}

void retain(Emitter *out, ValueList parts) { change_references(out, parts, 1); }

void define_alias(Emitter *out, Value *result, Value *tensor) {
    retain(out, parts_of(out, tensor));
    define_parts(out, result, parts_of(out, tensor));
}

static ValueList arrays_of(Emitter *out, ValueList parts) {
    if (parts.count != SPARSE_PART_COUNT) return kept_values(out, VALUES(list_last(&parts)));
    Value *structure = parts.items[PART_STRUCTURE];
    return kept_values(out, VALUES(load(out, structure, number(out, 0)), load(out, structure, number(out, 1)),
                                   load(out, list_last(&parts), number(out, 0))));
}

static void free_arrays(Emitter *out, ValueList arrays) {
    for (uint32_t index = 0; index < arrays.count; index++) deallocate(out, arrays.items[index]);
}

void free_handle(Emitter *out, ValueList parts) {
    free_arrays(out, (ValueList){parts.items, parts.count == SPARSE_PART_COUNT ? parts.count : 1});
}

static void begin_if_last_reference(Emitter *out, ValueList parts) {
    begin_if(out, is_equal(out, change_references(out, parts, -1), number(out, 0)));
}

static ValueList write_release(Emitter *out, UNUSED Value *const *arguments) {
    ValueList parts = out->entry->arguments;
    begin_if_last_reference(out, parts);
    free_arrays(out, arrays_of(out, parts));
    free_handle(out, parts);
    end(out);
    return NO_VALUES;
}

static ValueList write_take(Emitter *out, UNUSED Value *const *arguments) {
    ValueList parts = out->entry->arguments, arrays = arrays_of(out, parts);
    Variable *taken[SPARSE_PART_COUNT];
    for (uint32_t index = 0; index < arrays.count; index++) taken[index] = declare(out, arrays.items[index]);
    begin_if_last_reference(out, parts);
    free_handle(out, parts);
    begin_else(out);
    for (uint32_t index = 0; index < arrays.count; index++) taken[index]->value = copied(out, arrays.items[index]);
    end(out);
    for (uint32_t index = 0; index < arrays.count; index++) arrays.items[index] = taken[index]->value;
    return arrays;
}

void release(Emitter *out, ValueList parts) {
    const Type *values = list_last(&parts)->type;
    if (parts.count == SPARSE_PART_COUNT)
        call_helper(out, "release_sparse", values->element->element, write_release, parts);
    else
        call_helper(out, "release_dense", values->element, write_release, parts);
}

Operation *take_arrays(Emitter *out, ValueList parts) {
    const Type *values = list_last(&parts)->type;
    return parts.count == SPARSE_PART_COUNT
               ? call_helper(out, "take_sparse", values->element->element, write_take, parts)
               : call_helper(out, "take_dense", values->element, write_take, parts);
}

/* Extents. */

Value *extent_of(Emitter *out, ValueList parts, uint32_t dimension) {
    return load(out, parts.items[PART_HEADER], number(out, dimension + 1));
}

ValueList extents_of(Emitter *out, Value *tensor) {
    ValueList extents = {0};
    for (uint32_t dimension = 0; dimension < tensor->type->rank; dimension++)
        list_push(&out->context->arena, &extents, extent_of(out, parts_of(out, tensor), dimension));
    return extents;
}

void require_type_extents(Emitter *out, ValueList extents, const Type *type) {
    for (uint32_t dimension = 0; dimension < type->rank; dimension++) {
        Value *extent = extents.items[dimension];
        if (type->shape[dimension] != DYNAMIC && extent != number(out, type->shape[dimension]))
            require(out, is_equal(out, extent, number(out, type->shape[dimension])), FAILURE_SHAPE,
                    "an extent does not match the type");
    }
}

void require_equal_extents(Emitter *out, ValueList first, ValueList second, const char *message) {
    for (uint32_t index = 0; index < first.count; index++)
        require(out, is_equal(out, first.items[index], second.items[index]), FAILURE_SHAPE, message);
}

static void put_arrays(Emitter *out, ValueList parts, ValueList arrays) {
    store(out, arrays.items[0], parts.items[PART_STRUCTURE], number(out, 0));
    store(out, arrays.items[1], parts.items[PART_STRUCTURE], number(out, 1));
    store(out, arrays.items[2], list_last(&parts), number(out, 0));
}

ValueList create_handle(Emitter *out, ValueList extents, ValueList arrays) {
    Value *header = allocate(out, index_type(out), number(out, extents.count + 1));
    for (uint32_t index = 0; index <= extents.count; index++)
        store(out, index ? extents.items[index - 1] : number(out, 1), header, number(out, index));
    if (arrays.count == 1) return kept_values(out, VALUES(header, arrays.items[0]));
    ValueList parts = kept_values(out, VALUES(header, allocate_fixed(out, arrays.items[0]->type, 2),
                                              allocate_fixed(out, list_last(&arrays)->type, 1)));
    put_arrays(out, parts, arrays);
    return parts;
}

/* Sparse storage. */

static ValueList write_check(Emitter *out, Value *const *arguments) {
    Compressed matrix = {arguments[0], arguments[1], arguments[2], arguments[3]};
    Value *zero = number(out, 0), *entries = length_of(out, matrix.coordinates);
    require(out, is_at_most(out, most(out, matrix.row_count, matrix.column_count), number(out, LARGEST_SPARSE_EXTENT)),
            FAILURE_SHAPE, "an extent is negative or past 2^60");
    require(out,
            both(out, is_equal(out, length_of(out, matrix.positions), plus_one(out, matrix.row_count)),
                 is_equal(out, arguments[4], entries)),
            FAILURE_STORAGE, "a tensor's arrays have the wrong lengths");
    require(out,
            both(out, is_equal(out, row_start(out, matrix, zero), zero),
                 is_equal(out, row_start(out, matrix, matrix.row_count), entries)),
            FAILURE_STORAGE, "a tensor's positions do not run from 0 to the number of its entries");
    Value *row = begin_for(out, zero, matrix.row_count);
    Value *first = row_start(out, matrix, row), *last = row_end(out, matrix, row);
    require(out, both(out, is_at_most(out, first, last), is_at_most(out, last, entries)), FAILURE_STORAGE,
            "a tensor's positions descend");
    Variable *previous = declare(out, number(out, -1)), *ascends = declare(out, truth(out, true));
    Value *column = load(out, matrix.coordinates, begin_for(out, first, last));
    ascends->value = both(out, ascends->value, is_signed_below(out, previous->value, column));
    previous->value = column;
    end(out);
    require(out, both(out, ascends->value, is_signed_below(out, previous->value, matrix.column_count)), FAILURE_STORAGE,
            "a tensor's coordinates do not ascend within its extent");
    end(out);
    return NO_VALUES;
}

void require_well_formed(Emitter *out, Compressed matrix) {
    call_helper(out, "check", NULL, write_check,
                VALUES(matrix.row_count, matrix.column_count, matrix.positions, matrix.coordinates,
                       length_of(out, matrix.values)));
}

Compressed raw_arrays(Emitter *out, ValueList parts, const Type *type) {
    bool by_columns = type_is_by_columns(type);
    Value *row_count = type->rank == 1 ? number(out, 1) : extent_of(out, parts, by_columns);
    Value *column_count = extent_of(out, parts, type->rank == 2 && !by_columns);
    Value **arrays = arrays_of(out, parts).items;
    return (Compressed){row_count, column_count, arrays[0], arrays[1], arrays[2]};
}

Compressed stored_arrays(Emitter *out, Value *tensor) {
    Compressed matrix = raw_arrays(out, parts_of(out, tensor), tensor->type);
    if (out->module->has_raw_writes) require_well_formed(out, matrix);
    return matrix;
}

/* A counting sort. Each column's position runs one place late, so that it ends up where it belongs. */
static ValueList write_transpose(Emitter *out, Value *const *arguments) {
    Compressed from = {arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]};
    Value *zero = number(out, 0), *entries = length_of(out, from.values);
    Value *positions = allocate(out, index_type(out), plus_one(out, from.column_count));
    Value *coordinates = allocate(out, index_type(out), entries);
    Value *values = allocate(out, from.values->type->element, entries);
    fill(out, positions, zero);

    Value *slot = plus_one(out, load(out, from.coordinates, begin_for(out, zero, entries)));
    store(out, plus_one(out, load(out, positions, slot)), positions, slot);
    end(out);

    Variable *total = declare(out, zero);
    slot = plus_one(out, begin_for(out, zero, from.column_count));
    Value *count = load(out, positions, slot);
    store(out, total->value, positions, slot);
    total->value = plus(out, total->value, count);
    end(out);

    Value *row = begin_for(out, zero, from.row_count), *at = begin_row(out, from, row);
    slot = plus_one(out, load(out, from.coordinates, at));
    Value *to = load(out, positions, slot);
    store(out, plus_one(out, to), positions, slot);
    store(out, row, coordinates, to);
    store(out, load(out, from.values, at), values, to);
    end_to(out, 0);
    return kept_values(out, VALUES(positions, coordinates, values));
}

Compressed transpose_of(Emitter *out, Compressed matrix) {
    Operation *call =
        call_helper(out, "transpose", matrix.values->type->element, write_transpose,
                    VALUES(matrix.row_count, matrix.column_count, matrix.positions, matrix.coordinates, matrix.values));
    return (Compressed){matrix.column_count, matrix.row_count, result_of(call, 0), result_of(call, 1),
                        result_of(call, 2)};
}

Compressed temporary_matrix(Emitter *out, Compressed matrix) {
    append_values(out->context, &out->temporaries, VALUES(matrix.positions, matrix.coordinates, matrix.values));
    return matrix;
}

Compressed open_sparse(Emitter *out, Value *tensor, bool transposed) {
    Compressed matrix = stored_arrays(out, tensor);
    return transposed == type_is_by_columns(tensor->type) ? matrix : temporary_matrix(out, transpose_of(out, matrix));
}

Compressed copy_sparse(Emitter *out, Value *tensor, bool transposed) {
    Compressed matrix = stored_arrays(out, tensor);
    if (transposed != type_is_by_columns(tensor->type)) return transpose_of(out, matrix);
    return (Compressed){matrix.row_count, matrix.column_count, copied(out, matrix.positions),
                        copied(out, matrix.coordinates), copied(out, matrix.values)};
}

Compressed vector_from_arrays(Emitter *out, Value *size, Value *coordinates, Value *values) {
    Value *positions = allocate(out, index_type(out), number(out, 2));
    store(out, number(out, 0), positions, number(out, 0));
    store(out, length_of(out, coordinates), positions, number(out, 1));
    return (Compressed){number(out, 1), size, positions, coordinates, values};
}

static Compressed in_layout_of(Emitter *out, const Type *type, Compressed matrix, bool transposed) {
    return transposed == type_is_by_columns(type) ? matrix : transpose_of(out, temporary_matrix(out, matrix));
}

void define_sparse(Emitter *out, Value *result, Compressed matrix, bool transposed) {
    const Type *type = result->type;
    matrix = in_layout_of(out, type, matrix, transposed);
    ValueList extents = type->rank == 1            ? VALUES(matrix.column_count)
                        : type_is_by_columns(type) ? VALUES(matrix.column_count, matrix.row_count)
                                                   : VALUES(matrix.row_count, matrix.column_count);
    require_type_extents(out, extents, type);
    define_parts(out, result, create_handle(out, extents, VALUES(matrix.positions, matrix.coordinates, matrix.values)));
}

void replace_arrays(Emitter *out, Value *tensor, Compressed matrix, bool transposed) {
    matrix = in_layout_of(out, tensor->type, matrix, transposed);
    ValueList parts = parts_of(out, tensor);
    free_arrays(out, arrays_of(out, parts));
    put_arrays(out, parts, VALUES(matrix.positions, matrix.coordinates, matrix.values));
}
