/* Dense tensors: one array by rows, which is written over only while nothing else refers to it. */
#include "core/dialects/tensor/tensor.h"
#include "core/passes/lower/operations.h"

FlatTensor open_dense(Emitter *out, Value *tensor) {
    return (FlatTensor){extents_of(out, tensor), parts_of(out, tensor).items[1]};
}

Value *element_count(Emitter *out, ValueList extents) {
    Value *count = number(out, 1);
    for (uint32_t index = 0; index < extents.count; index++) {
        Value *extent = extents.items[index];
        require(out, is_at_most(out, extent, number(out, INT64_MAX)), FAILURE_SHAPE, "an extent is negative");
        if (index)
            require(out,
                    is_at_most(out, extent, quotient(out, number(out, INT64_MAX), most(out, count, number(out, 1)))),
                    FAILURE_MEMORY, "an array would be too large for any memory");
        count = index ? times(out, count, extent) : extent;
    }
    return count;
}

FlatTensor allocate_dense(Emitter *out, const Type *element, ValueList extents) {
    return (FlatTensor){kept_values(out, extents), allocate(out, element, element_count(out, extents))};
}

void define_dense(Emitter *out, Value *result, FlatTensor dense) {
    require_type_extents(out, dense.extents, result->type);
    define_parts(out, result, create_handle(out, dense.extents, VALUES(dense.values)));
}

ValueList begin_indices(Emitter *out, ValueList extents) {
    ValueList indices = {0};
    for (uint32_t index = 0; index < extents.count; index++)
        list_push(&out->context->arena, &indices, begin_for(out, number(out, 0), extents.items[index]));
    return indices;
}

Value *flat_position(Emitter *out, ValueList extents, ValueList indices) {
    Value *position = indices.count ? indices.items[0] : number(out, 0);
    for (uint32_t index = 1; index < indices.count; index++)
        position = plus(out, times(out, position, extents.items[index]), indices.items[index]);
    return position;
}

/* Each DYNAMIC stands for the next operand of `range` while there is one, and then for NULL. */
static ValueList mixed_values(Emitter *out, const Operation *op, const int64_t *numbers, size_t count, Range range) {
    ValueList values = {0};
    for (uint32_t index = 0, used = 0; index < count; index++)
        list_push(&out->context->arena, &values,
                  numbers[index] != DYNAMIC ? number(out, numbers[index])
                  : used < range.count      ? operand_of(op, range.start + used++)
                                            : NULL);
    return values;
}

static ValueList mixed_property(Emitter *out, const Operation *op, const Attribute *numbers, Range range) {
    return mixed_values(out, op, attribute_numbers(numbers), numbers->count, range);
}

ValueList result_extents(Emitter *out, const Operation *op, uint32_t first) {
    const Type *type = result_type(op, 0);
    return mixed_values(out, op, type->shape, type->rank, (Range){first, op->operand_count - first});
}

static FlatTensor allocate_result(Emitter *out, const Operation *op, uint32_t first) {
    return allocate_dense(out, result_type(op, 0)->element, result_extents(out, op, first));
}

/* The indices are the operands from `first` on. */
static Value *checked_position(Emitter *out, ValueList extents, const Operation *op, uint32_t first) {
    ValueList indices = operand_list(out->context, op, (Range){first, op->operand_count - first});
    for (uint32_t index = 0; index < indices.count; index++)
        require_in_bounds(out, indices.items[index], extents.items[index]);
    return flat_position(out, extents, indices);
}

/* Uses up the reference that the op was passed. */
static FlatTensor take_dense(Emitter *out, Value *tensor) {
    ValueList extents = extents_of(out, tensor);
    return (FlatTensor){extents, result_of(take_arrays(out, parts_of(out, tensor)), 0)};
}

static FlatTensor from_constant(Emitter *out, const Operation *op) {
    const Attribute *attribute = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (attribute->kind == ATTRIBUTE_DENSE)
        return (FlatTensor){result_extents(out, op, 0), array_from_attribute(out, attribute, type->element)};
    FlatTensor dense = allocate_result(out, op, 0);
    fill(out, dense.values, typed_number(out, type->element, 0));
    Value *coordinates = temporary(out, array_from_attribute(out, attribute->items.items[0], index_type(out)));
    Value *values = temporary(out, array_from_attribute(out, attribute->items.items[1], type->element));
    /* Backwards, since of a place that is listed twice the first value counts. */
    Value *count = length_of(out, values),
          *entry = minus(out, count, begin_for(out, number(out, 1), plus_one(out, count)));
    Value *first = times(out, entry, number(out, type->rank));
    ValueList indices = {0};
    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        list_push(&out->context->arena, &indices, load(out, coordinates, plus(out, first, number(out, dimension))));
    store(out, load(out, values, entry), dense.values, flat_position(out, dense.extents, indices));
    end(out);
    return dense;
}

static FlatTensor generate(Emitter *out, const Operation *op) {
    FlatTensor dense = allocate_result(out, op, 0);
    uint32_t depth = open_scopes(out);
    ValueList indices = begin_indices(out, dense.extents);
    Value *element = inline_block(out, body_of(op, 0), indices);
    store(out, element, dense.values, flat_position(out, dense.extents, indices));
    end_to(out, depth);
    return dense;
}

static void require_slice_inside(Emitter *out, Value *offset, Value *size, Value *stride, Value *extent) {
    const Type *wide = type_integer(out->context, 128);
    Value *steps = resized(out, minus(out, size, number(out, 1)), wide);
    Value *last = plus(out, resized(out, offset, wide), times(out, steps, resized(out, stride, wide)));
    Value *is_inside = both(out, is_below(out, offset, extent), is_below(out, last, resized(out, extent, wide)));
    require(out, either(out, is_equal(out, size, number(out, 0)), is_inside), FAILURE_INDEX,
            "the slice is out of bounds");
}

/* The source may leave out dimensions of size 1, which changes no element's place in it. */
static void require_slice_shape(Emitter *out, Value *source, ValueList sizes) {
    Variable *matched = declare(out, number(out, 0));
    Value *rank = number(out, source->type->rank), *header = parts_of(out, source).items[0];
    for (uint32_t dimension = 0; dimension < sizes.count; dimension++) {
        Value *next = plus_one(out, matched->value), *size = sizes.items[dimension];
        Value *matches =
            both(out, is_at_most(out, next, rank), is_equal(out, load(out, header, least(out, next, rank)), size));
        require(out, either(out, matches, is_equal(out, size, number(out, 1))), FAILURE_SHAPE,
                "the shapes of the source and the slice do not match");
        matched->value = choose(out, matches, next, matched->value);
    }
    require(out, is_equal(out, matched->value, rank), FAILURE_SHAPE,
            "the shapes of the source and the slice do not match");
}

static FlatTensor insert_slice(Emitter *out, const Operation *op) {
    Value *source = operand_of(op, SLICE_SOURCE);
    FlatTensor target = take_dense(out, operand_of(op, SLICE_DESTINATION));
    ValueList numbers[SLICE_STRIDES + 1];
    for (size_t group = SLICE_OFFSETS; group <= SLICE_STRIDES; group++)
        numbers[group] = mixed_property(out, op, slice_numbers(op, group), operand_group(op, group));
    Value **offsets = numbers[SLICE_OFFSETS].items, **strides = numbers[SLICE_STRIDES].items;
    ValueList sizes = numbers[SLICE_SIZES], places = {0};
    require_slice_shape(out, source, sizes);
    for (uint32_t index = 0; index < sizes.count; index++)
        require_slice_inside(out, offsets[index], sizes.items[index], strides[index], target.extents.items[index]);
    uint32_t depth = open_scopes(out);
    ValueList indices = begin_indices(out, sizes);
    for (uint32_t index = 0; index < sizes.count; index++)
        list_push(&out->context->arena, &places,
                  plus(out, offsets[index], times(out, indices.items[index], strides[index])));
    Value *element = load(out, parts_of(out, source).items[1], flat_position(out, sizes, indices));
    store(out, element, target.values, flat_position(out, target.extents, places));
    end_to(out, depth);
    release(out, parts_of(out, source));
    return target;
}

/* The syntax of 2022 gives no output shape: one extent of a group may be left to follow from the others. */
static FlatTensor expand_shape(Emitter *out, const Operation *op) {
    FlatTensor dense = take_dense(out, operand_of(op, 0));
    ValueList extents =
        mixed_property(out, op, property_of(op, EXPAND_OUTPUT_SHAPE), (Range){1, op->operand_count - 1});
    for (uint32_t dimension = 0; dimension < dense.extents.count; dimension++) {
        AttributeList group = property_of(op, EXPAND_REASSOCIATION)->items.items[dimension]->items;
        Value *whole = dense.extents.items[dimension], **unknown = NULL;
        ValueList known = {0};
        for (uint32_t index = 0; index < group.count; index++) {
            Value **extent = &extents.items[attribute_int64(group.items[index])];
            if (!*extent && unknown) refuse_to_lower(out, op, "two extents of one group are not given");
            if (!*extent) unknown = extent;
            if (*extent) list_push(&out->context->arena, &known, *extent);
        }
        Value *product = element_count(out, known);
        if (unknown) *unknown = quotient(out, whole, most(out, product, number(out, 1)));
        require(out, is_equal(out, unknown ? times(out, product, *unknown) : product, whole), FAILURE_SHAPE,
                "the shapes do not match: an extent cannot be expanded so");
    }
    return (FlatTensor){extents, dense.values};
}

static void lower_elementwise(Emitter *out, const Operation *op) {
    Context *context = out->context;
    ValueList extents = {0}, results = {0};
    Value *count = NULL;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (!type_is_tensor(operand_type(op, index))) continue;
        FlatTensor operand = open_dense(out, operand_of(op, index));
        if (count) require_equal_extents(out, extents, operand.extents, "the shapes of the operands do not match");
        extents = operand.extents;
        count = length_of(out, operand.values);
    }
    OperationState state = {op->code, .attributes = op->attributes};
    for (uint32_t index = 0; index < op->property_count; index++) state.properties[index] = property_of(op, index);
    for (uint32_t index = 0; index < op->result_count; index++) {
        list_push(&context->arena, &state.results, result_type(op, index)->element);
        list_push(&context->arena, &results, allocate(out, result_type(op, index)->element, count));
    }
    Value *at = begin_parallel(out, number(out, 0), count);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Value *operand = operand_of(op, index);
        list_push(&context->arena, &state.operands,
                  type_is_tensor(operand->type) ? load(out, parts_of(out, operand).items[1], at) : operand);
    }
    Operation *scalar = builder_create(&out->builder, &state);
    builder_move_before(&out->builder, scalar);
    check_scalar_operation(out, scalar);
    builder_move_after(&out->builder, scalar);
    for (uint32_t index = 0; index < op->result_count; index++)
        store(out, result_of(scalar, index), results.items[index], at);
    end(out);
    for (uint32_t index = 0; index < op->result_count; index++)
        define_dense(out, result_of(op, index), (FlatTensor){extents, results.items[index]});
}

/* These serve sparse tensors too. */
static bool lower_query(Emitter *out, const Operation *op) {
    if (op->code != TENSOR_DIM && op->code != TENSOR_RANK && op->code != TENSOR_CAST) return false;
    Value *tensor = operand_of(op, 0), *result = result_of(op, 0), *rank = number(out, tensor->type->rank);
    if (op->code == TENSOR_CAST) {
        if (type_sparse_layout(tensor->type) != type_sparse_layout(result->type))
            refuse_to_lower(out, op, "it changes the layout");
        require_type_extents(out, extents_of(out, tensor), result->type);
        define_alias(out, result, tensor);
    } else if (op->code == TENSOR_DIM) {
        require_in_bounds(out, operand_of(op, 1), rank);
        define_parts(out, result, VALUES(load(out, parts_of(out, tensor).items[0], plus_one(out, operand_of(op, 1)))));
    } else {
        define_parts(out, result, VALUES(rank));
    }
    return true;
}

static bool touches_sparse_tensor(const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++)
        if (type_is_sparse(operand_type(op, index))) return true;
    return op->result_count && type_is_sparse(result_type(op, 0));
}

bool lower_dense_operation(Emitter *out, Operation *op) {
    if (lower_query(out, op)) return true;
    if (touches_sparse_tensor(op)) return false;
    FlatTensor dense;
    switch (op->code) {
    case ARITH_CONSTANT: dense = from_constant(out, op); break;
    case TENSOR_GENERATE: dense = generate(out, op); break;
    case TENSOR_INSERT_SLICE: dense = insert_slice(out, op); break;
    case TENSOR_EXPAND_SHAPE: dense = expand_shape(out, op); break;
    case TENSOR_EMPTY:
    case TENSOR_SPLAT:
        dense = allocate_result(out, op, op->code == TENSOR_SPLAT);
        fill(out, dense.values,
             op->code == TENSOR_SPLAT ? operand_of(op, 0) : typed_number(out, result_type(op, 0)->element, 0));
        break;
    case TENSOR_FROM_ELEMENTS:
        dense = allocate_result(out, op, op->operand_count);
        for (uint32_t index = 0; index < op->operand_count; index++)
            store(out, operand_of(op, index), dense.values, number(out, index));
        break;
    case TENSOR_INSERT:
        dense = take_dense(out, operand_of(op, 1));
        store(out, operand_of(op, 0), dense.values, checked_position(out, dense.extents, op, 2));
        break;
    case TENSOR_EXTRACT:
        dense = open_dense(out, operand_of(op, 0));
        define_parts(out, result_of(op, 0),
                     VALUES(load(out, dense.values, checked_position(out, dense.extents, op, 1))));
        return true;
    default:
        if (!has_trait(op, TRAIT_ELEMENTWISE)) return false;
        lower_elementwise(out, op);
        return true;
    }
    define_dense(out, result_of(op, 0), dense);
    return true;
}
