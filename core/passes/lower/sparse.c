/* The ops on sparse tensors that are no chain. */
#include "core/dialects/graphblas/fused.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/dialects/tensor/tensor.h"
#include "core/passes/lower/operations.h"

void give_mask(Emitter *out, RowSource *source, const Operation *op, Value *mask) {
    if (!mask) return;
    source->mask = open_sparse(out, mask, source->by_columns);
    source->complements_mask = graphblas_flag(op, "mask_complement");
    require_equal_extents(out, VALUES(source->row_count, source->column_count),
                          VALUES(source->mask.row_count, source->mask.column_count),
                          "the shapes of the tensor and its mask do not match");
}

static void lower_merge(Emitter *out, const Operation *op) {
    bool updates = op->result_count == 0;
    Value *left = operand_of(op, updates), *right = operand_of(op, !updates);
    require_equal_extents(out, extents_of(out, left), extents_of(out, right),
                          "the shapes of the operands do not match");
    bool by_columns = may_follow_storage(op, left);
    if (op->code == GRAPHBLAS_UPDATE && !property_of(op, 0) && !graphblas_mask(op)) {
        replace_arrays(out, left, copy_sparse(out, right, by_columns), by_columns);
        return;
    }
    Compressed first = open_sparse(out, left, by_columns);
    RowSource source = source_of_merge(out, op, first, open_sparse(out, right, by_columns));
    source.by_columns = by_columns;
    source.is_vector = left->type->rank == 1;
    give_mask(out, &source, op, graphblas_mask(op));
    Compressed merged = matrix_from_source(out, &source);
    if (updates)
        replace_arrays(out, left, merged, by_columns);
    else
        define_sparse(out, result_of(op, 0), merged, by_columns);
}

static void lower_masking(Emitter *out, const Operation *op) {
    Compressed matrix = stored_arrays(out, operand_of(op, 0));
    bool masks = op->code == GRAPHBLAS_SELECT_MASK;
    RowSource source =
        masks ? source_of_matrix(out, op, matrix) : source_of_complement(out, op, matrix, operand_of(op, 1));
    source.by_columns = type_is_by_columns(operand_type(op, 0));
    if (masks) give_mask(out, &source, op, operand_of(op, 1));
    define_sparse(out, result_of(op, 0), matrix_from_source(out, &source), source.by_columns);
}

static void lower_diagonal(Emitter *out, const Operation *op) {
    Compressed input = stored_arrays(out, operand_of(op, 0));
    const Type *type = result_type(op, 0);
    if (type->rank == 2) {
        Compressed matrix = transpose_of(out, input);
        copy_array(out, input.coordinates, matrix.coordinates);
        matrix.column_count = matrix.row_count;
        define_sparse(out, result_of(op, 0), matrix, type_is_by_columns(type));
        return;
    }
    require(out, is_equal(out, input.row_count, input.column_count), FAILURE_SHAPE,
            "only a square matrix has a diagonal");
    RowSource source = source_of_matrix(out, op, input);
    RowNest loop = begin_rows(out, &source, source.element, number(out, 1));
    RowEntry entry = source.begin(out, &source, loop.row);
    begin_if(out, is_equal(out, entry.row, entry.column));
    append_entry(out, &loop, entry.row, entry.value);
    define_sparse(out, result_of(op, 0), end_rows_as_vector(out, &loop), false);
}

static void compare_arrays(Emitter *out, Variable *is_same, Value *left, Value *right) {
    Value *length = length_of(out, left);
    is_same->value = both(out, is_same->value, is_equal(out, length, length_of(out, right)));
    Value *at = begin_for(out, number(out, 0), choose(out, is_same->value, length, number(out, 0)));
    is_same->value = both(out, is_same->value, are_same_number(out, load(out, left, at), load(out, right, at)));
    end(out);
}

static Value *are_equal(Emitter *out, Value *first, Value *second) {
    Compressed left = stored_arrays(out, first), right = open_sparse(out, second, type_is_by_columns(first->type));
    Variable *is_same = declare(out, is_equal(out, left.column_count, right.column_count));
    compare_arrays(out, is_same, left.positions, right.positions);
    compare_arrays(out, is_same, left.coordinates, right.coordinates);
    compare_arrays(out, is_same, left.values, right.values);
    return is_same->value;
}

Value *find_entry_place(Emitter *out, Compressed matrix, Value *row, Value *column) {
    Variable *place = declare(out, number(out, -1));
    Variable *low = declare(out, row_start(out, matrix, row)), *high = declare(out, row_end(out, matrix, row));
    begin_while(out);
    begin_while_body(out, is_below(out, low->value, high->value));
    Value *middle = shifted_right(out, plus(out, low->value, high->value), number(out, 1));
    Value *found = load(out, matrix.coordinates, middle);
    place->value = choose(out, is_equal(out, found, column), middle, place->value);
    low->value = choose(out, is_at_most(out, found, column), plus_one(out, middle), low->value);
    high->value = choose(out, is_at_most(out, column, found), middle, high->value);
    end(out);
    return place->value;
}

/* The entry, or 0. Only for tensor.extract is a place outside the tensor an error. */
static Value *look_up(Emitter *out, const Operation *op) {
    Value *tensor = operand_of(op, 0);
    ValueList indices = operand_list(out->context, op, (Range){1, op->operand_count - 1});
    for (uint32_t index = 0; op->code == TENSOR_EXTRACT && index < indices.count; index++)
        require_in_bounds(out, indices.items[index], extent_of(out, parts_of(out, tensor), index));
    Compressed matrix = stored_arrays(out, tensor);
    bool by_columns = type_is_by_columns(tensor->type);
    Value *row = indices.count == 1 ? number(out, 0) : indices.items[by_columns];
    Variable *value = declare(out, typed_number(out, tensor->type->element, 0));
    begin_if(out, is_below(out, row, matrix.row_count));
    Value *place = find_entry_place(out, matrix, row, indices.items[indices.count == 2 && !by_columns]);
    begin_if(out, is_unequal(out, place, number(out, -1)));
    value->value = load(out, matrix.values, place);
    end(out);
    end(out);
    return value->value;
}

/* Lists of coordinates. */

typedef struct EntryListing {
    Value *coordinates, *rank;
} EntryListing;

static RowEntry listed_place(Emitter *out, const EntryListing *listing, Value *entry) {
    Value *first = times(out, entry, listing->rank),
          *last = plus(out, first, minus(out, listing->rank, number(out, 1)));
    Value *row = choose(out, is_equal(out, first, last), number(out, 0), load(out, listing->coordinates, first));
    return (RowEntry){row, load(out, listing->coordinates, last)};
}

/* By row, then column, then place in the list. */
static Value *comes_later(Emitter *out, const void *listing, Value *first, Value *second) {
    RowEntry one = listed_place(out, listing, first), other = listed_place(out, listing, second);
    Value *within_row = choose(out, is_equal(out, one.column, other.column), is_below(out, second, first),
                               is_below(out, other.column, one.column));
    return choose(out, is_equal(out, one.row, other.row), within_row, is_below(out, other.row, one.row));
}

/* A heap sort, unless the list is in order already. */
static Value *sorted_entries(Emitter *out, const EntryListing *listing, Value *count) {
    Value *zero = number(out, 0), *one = number(out, 1), *order = allocate(out, index_type(out), count);
    Variable *is_shuffled = declare(out, truth(out, false));
    Value *entry = begin_for(out, zero, count), *previous = minus(out, most(out, entry, one), one);
    store(out, entry, order, entry);
    is_shuffled->value = either(out, is_shuffled->value, comes_later(out, listing, previous, entry));
    end(out);

    begin_if(out, is_shuffled->value);
    Value *at = minus(out, count, begin_for(out, one, plus_one(out, count)));
    sift_down(out, order, count, at, load(out, order, at), comes_later, listing);
    end(out);
    Value *size = minus(out, count, begin_for(out, one, count)), *item = load(out, order, size);
    store(out, load(out, order, zero), order, size);
    sift_down(out, order, size, zero, item, comes_later, listing);
    end(out);
    end(out);
    return order;
}

static ValueList write_assemble(Emitter *out, Value *const *arguments) {
    Value *row_count = arguments[0], *column_count = arguments[1], *listed = arguments[4],
          *allows_repeats = arguments[5];
    EntryListing listing = {arguments[2], arguments[3]};
    Value *zero = number(out, 0), *count = length_of(out, listed), *order = sorted_entries(out, &listing, count);
    Value *positions = allocate(out, index_type(out), plus_one(out, row_count));
    Value *coordinates = allocate(out, index_type(out), count), *values = allocate(out, listed->type->element, count);
    fill(out, positions, zero);
    Variable *used = declare(out, zero), *row = declare(out, number(out, -1)), *column = declare(out, zero);
    Value *entry = load(out, order, begin_for(out, zero, count));
    RowEntry place = listed_place(out, &listing, entry);
    require_in_bounds(out, place.row, row_count);
    require_in_bounds(out, place.column, column_count);
    Value *is_new = either(out, is_unequal(out, place.row, row->value), is_unequal(out, place.column, column->value));
    require(out, either(out, is_new, allows_repeats), FAILURE_STORAGE, "a coordinate is listed twice");
    row->value = place.row;
    column->value = place.column;
    store(out, place.column, coordinates, used->value);
    store(out, load(out, listed, entry), values, used->value);
    used->value = plus_one_if(out, used->value, is_new);
    store(out, used->value, positions, plus_one(out, place.row));
    end(out);

    Value *before = begin_for(out, zero, row_count), *after = plus_one(out, before);
    store(out, most(out, load(out, positions, before), load(out, positions, after)), positions, after);
    end(out);
    deallocate(out, order);
    coordinates = reallocate(out, coordinates, used->value);
    return kept_values(out, VALUES(positions, coordinates, reallocate(out, values, used->value)));
}

static void require_sparse_extents(Emitter *out, ValueList extents) {
    for (uint32_t index = 0; index < extents.count; index++)
        require(out, is_at_most(out, extents.items[index], number(out, LARGEST_SPARSE_EXTENT)), FAILURE_SHAPE,
                "an extent is negative or past 2^60");
}

Compressed assemble_matrix(Emitter *out, ValueList extents, Value *coordinates, Value *values, bool allows_repeats) {
    require_sparse_extents(out, extents);
    Value *row_count = extents.count == 2 ? extents.items[0] : number(out, 1), *column_count = list_last(&extents);
    Operation *call = call_helper(
        out, "assemble", values->type->element, write_assemble,
        VALUES(row_count, column_count, coordinates, number(out, extents.count), values, truth(out, allows_repeats)));
    return (Compressed){row_count, column_count, result_of(call, 0), result_of(call, 1), result_of(call, 2)};
}

static void lower_from_coordinates(Emitter *out, const Operation *op) {
    FlatTensor coordinates = open_dense(out, operand_of(op, 0)), values = open_dense(out, operand_of(op, 1));
    ValueList extents = operand_list(out->context, op, (Range){2, op->operand_count - 2});
    require_equal_extents(out, coordinates.extents, VALUES(values.extents.items[0], number(out, extents.count)),
                          "the shapes of the indices and the values do not match");
    define_sparse(out, result_of(op, 0), assemble_matrix(out, extents, coordinates.values, values.values, false),
                  false);
}

static void lower_to_coordinates(Emitter *out, const Operation *op) {
    Compressed matrix = open_sparse(out, operand_of(op, 0), false);
    Value *count = length_of(out, matrix.values), *rank = number(out, operand_type(op, 0)->rank);
    FlatTensor coordinates = allocate_dense(out, index_type(out), VALUES(count, rank));
    Value *row = begin_for(out, number(out, 0), matrix.row_count), *at = begin_row(out, matrix, row);
    Value *place = times(out, at, rank);
    if (operand_type(op, 0)->rank == 2) {
        store(out, row, coordinates.values, place);
        place = plus_one(out, place);
    }
    store(out, load(out, matrix.coordinates, at), coordinates.values, place);
    end(out);
    end(out);
    define_dense(out, result_of(op, 0), coordinates);
    define_dense(out, result_of(op, 1), (FlatTensor){VALUES(count), copied(out, matrix.values)});
}

/* Conversions. */

static void lower_empty(Emitter *out, const Operation *op, ValueList extents) {
    const Type *type = result_type(op, 0);
    require_sparse_extents(out, extents);
    bool by_columns = type_is_by_columns(type);
    Compressed matrix = {type->rank == 1 ? number(out, 1) : extents.items[by_columns],
                         extents.items[type->rank == 2 && !by_columns]};
    matrix.positions = allocate(out, index_type(out), plus_one(out, matrix.row_count));
    fill(out, matrix.positions, number(out, 0));
    matrix.coordinates = allocate(out, index_type(out), number(out, 0));
    matrix.values = allocate(out, type->element, number(out, 0));
    define_sparse(out, result_of(op, 0), matrix, by_columns);
}

static Compressed nonzero_elements(Emitter *out, const Operation *op, FlatTensor dense) {
    RowSource source = source_of_dense(out, op, dense.values, dense.extents);
    source.skips_zeros = true;
    return matrix_from_source(out, &source);
}

/* A sparse attribute keeps the zeros that it lists. */
static void lower_constant(Emitter *out, const Operation *op) {
    const Attribute *attribute = property_of(op, 0);
    const Type *element = attribute->type->element;
    ValueList extents = {0};
    for (uint32_t dimension = 0; dimension < attribute->type->rank; dimension++)
        list_push(&out->context->arena, &extents, number(out, attribute->type->shape[dimension]));
    Compressed matrix;
    if (attribute->kind == ATTRIBUTE_SPARSE) {
        Value *coordinates = temporary(out, array_from_attribute(out, attribute->items.items[0], index_type(out)));
        Value *values = temporary(out, array_from_attribute(out, attribute->items.items[1], element));
        matrix = assemble_matrix(out, extents, coordinates, values, true);
    } else {
        Value *values = temporary(out, array_from_attribute(out, attribute, element));
        matrix = nonzero_elements(out, op, (FlatTensor){extents, values});
    }
    define_sparse(out, result_of(op, 0), matrix, false);
}

static void convert_to_dense(Emitter *out, Value *source, Value *result) {
    const Type *element = result->type->element;
    Compressed matrix = stored_arrays(out, source);
    FlatTensor dense = allocate_dense(out, element, extents_of(out, source));
    fill(out, dense.values, typed_number(out, element, 0));
    Value *row = begin_for(out, number(out, 0), matrix.row_count), *at = begin_row(out, matrix, row);
    Value *column = load(out, matrix.coordinates, at);
    Value *place = type_is_by_columns(source->type) ? plus(out, times(out, column, matrix.row_count), row)
                                                    : plus(out, times(out, row, matrix.column_count), column);
    store(out, cast_value(out, load(out, matrix.values, at), element), dense.values, place);
    end(out);
    end(out);
    define_dense(out, result, dense);
}

static void lower_conversion(Emitter *out, const Operation *op) {
    Value *source = operand_of(op, 0), *result = result_of(op, 0);
    const Type *from = source->type, *to = result->type;
    if (from == to || (!type_is_sparse(from) && !type_is_sparse(to))) {
        if (from->element != to->element) refuse_to_lower(out, op, "it changes the elements of a dense tensor");
        require_type_extents(out, extents_of(out, source), to);
        define_alias(out, result, source);
        return;
    }
    if (!type_is_sparse(to)) {
        convert_to_dense(out, source, result);
        return;
    }
    bool transposed = type_is_sparse(from) && type_is_by_columns(to);
    Compressed matrix = type_is_sparse(from) ? copy_sparse(out, source, transposed)
                                             : nonzero_elements(out, op, open_dense(out, source));
    if (from->element != to->element) {
        Value *old = temporary(out, matrix.values), *count = length_of(out, old);
        matrix.values = allocate(out, to->element, count);
        Value *at = begin_for(out, number(out, 0), count);
        store(out, cast_value(out, load(out, old, at), to->element), matrix.values, at);
        end(out);
    }
    define_sparse(out, result, matrix, transposed);
}

static void lower_view(Emitter *out, const Operation *op) {
    if (op->code != SPARSE_TENSOR_VALUES) {
        Value *level = op->operand_count > 1 ? operand_of(op, 1) : number(out, attribute_int64(property_of(op, 0)));
        require(out, is_equal(out, level, number(out, operand_type(op, 0)->rank - 1)), FAILURE_INDEX,
                "that level has no pointers or indices");
    }
    define_alias(out, result_of(op, 0), operand_of(op, 0));
}

static void lower_copy(Emitter *out, const Operation *op) {
    bool by_columns = type_is_by_columns(result_type(op, 0));
    Compressed copy = copy_sparse(out, operand_of(op, 0), by_columns != (op->code == GRAPHBLAS_TRANSPOSE));
    define_sparse(out, result_of(op, 0), copy, by_columns);
}

/* NULL unless the op gives one number without a loop over rows. */
static Value *measure(Emitter *out, const Operation *op) {
    switch (op->code) {
    case GRAPHBLAS_SIZE:
    case GRAPHBLAS_NUM_ROWS:
    case GRAPHBLAS_NUM_COLS: return extent_of(out, parts_of(out, operand_of(op, 0)), op->code == GRAPHBLAS_NUM_COLS);
    case GRAPHBLAS_NUM_VALS: return length_of(out, stored_arrays(out, operand_of(op, 0)).values);
    case GRAPHBLAS_EQUAL: return are_equal(out, operand_of(op, 0), operand_of(op, 1));
    case GRAPHBLAS_LOOKUP:
    case TENSOR_EXTRACT: return look_up(out, op);
    default: return NULL;
    }
}

static bool changes_nothing(Emitter *out, const Operation *op) {
    if (op->code != GRAPHBLAS_CAST && op->code != GRAPHBLAS_CONVERT_LAYOUT && op->code != GRAPHBLAS_APPLY) return false;
    return graphblas_returns_input(op) &&
           (op->code != GRAPHBLAS_APPLY ||
            graphblas_function(out->context, op, YIELD_TRANSFORM_OUT).named == NAMED_IDENTITY);
}

void lower_sparse_operation(Emitter *out, Operation *op) {
    Value *measured = measure(out, op);
    if (measured) {
        define_parts(out, result_of(op, 0), VALUES(measured));
        return;
    }
    if (changes_nothing(out, op)) {
        define_alias(out, result_of(op, 0), graphblas_input(op));
        return;
    }
    switch (op->code) {
    case GRAPHBLAS_COMMENT:
    case SPARSE_TENSOR_RELEASE: break;
    case GRAPHBLAS_PRINT:
    case GRAPHBLAS_PRINT_TENSOR: lower_print(out, op); break;
    case GRAPHBLAS_DUP:
    case GRAPHBLAS_CONVERT_LAYOUT:
    case GRAPHBLAS_TRANSPOSE: lower_copy(out, op); break;
    case GRAPHBLAS_DIAG: lower_diagonal(out, op); break;
    case GRAPHBLAS_SELECT_MASK:
    case GRAPHBLAS_UNIFORM_COMPLEMENT: lower_masking(out, op); break;
    case GRAPHBLAS_UNION:
    case GRAPHBLAS_UNION_GENERIC:
    case GRAPHBLAS_INTERSECT:
    case GRAPHBLAS_INTERSECT_GENERIC:
    case GRAPHBLAS_UPDATE:
    case GRAPHBLAS_UPDATE_GENERIC: lower_merge(out, op); break;
    case GRAPHBLAS_RESHAPE:
    case GRAPHBLAS_SLICE:
    case GRAPHBLAS_DENSE_MULTIPLY: lower_on_arrays(out, op); break;
    case GRAPHBLAS_ALGORITHM: lower_algorithm(out, op); break;
    case GRAPHBLAS_FROM_COO: lower_from_coordinates(out, op); break;
    case GRAPHBLAS_TO_COO: lower_to_coordinates(out, op); break;
    case ARITH_CONSTANT: lower_constant(out, op); break;
    case TENSOR_EMPTY: lower_empty(out, op, result_extents(out, op, 0)); break;
    case SPARSE_TENSOR_INIT: lower_empty(out, op, operand_list(out->context, op, all_operands(op))); break;
    case SPARSE_TENSOR_CONVERT: lower_conversion(out, op); break;
    case SPARSE_TENSOR_VALUES:
    case SPARSE_TENSOR_POSITIONS:
    case SPARSE_TENSOR_POINTERS:
    case SPARSE_TENSOR_COORDINATES:
    case SPARSE_TENSOR_INDICES: lower_view(out, op); break;
    default:
        if (op->code != GRAPHBLAS_FUSED && op->code != GRAPHBLAS_MATRIX_MULTIPLY &&
            op->code != GRAPHBLAS_MATRIX_MULTIPLY_GENERIC && fused_role(op) == FUSED_NEVER)
            refuse_to_lower(out, op, "there are no loops for it on sparse tensors");
        lower_chain(out, op);
    }
}
