#include "core/passes/lower/boundary.h"

#include "core/dialects/func/func.h"
#include "core/passes/lower/operations.h"

TypeList all_part_types(Emitter *out, TypeList types) {
    TypeList all = {0};
    for (uint32_t index = 0; index < types.count; index++) {
        TypeList parts = part_types(out, types.items[index]);
        for (uint32_t part = 0; part < parts.count; part++) list_push(&out->context->arena, &all, parts.items[part]);
    }
    return all;
}

static void set_signature(Context *context, Operation *function, TypeList inputs, TypeList results) {
    properties_of(function)[FUNCTION_TYPE] = attribute_type(context, type_function(context, inputs, results));
}

void give_handle_signature(Emitter *out, Operation *function) {
    const Type *type = function_type(function);
    set_signature(out->context, function, all_part_types(out, type->inputs), all_part_types(out, type->results));
    properties_of(function)[FUNCTION_ARGUMENT_ATTRIBUTES] = properties_of(function)[FUNCTION_RESULT_ATTRIBUTES] = NULL;
}

static LoweredLayout layout_of(const Type *type) {
    static const LoweredLayout layouts[] = {[SPARSE_OTHER] = LOWERED_DENSE,
                                            [SPARSE_CSR] = LOWERED_CSR,
                                            [SPARSE_CSC] = LOWERED_CSC,
                                            [SPARSE_VECTOR] = LOWERED_VECTOR};
    return layouts[type_sparse_layout(type)];
}

/* The inputs or the results of a public function. */
typedef struct PublicSide {
    TypeList types;
    AttributeList attributes;
} PublicSide;

static void add_to_side(Emitter *out, PublicSide *side, const Type *type, const Attribute *attributes) {
    static const char *const names[] = {LOWERED_LAYOUT_NAMES};
    Context *context = out->context;
    const Attribute *empty = attribute_dictionary(context, (AttributeList){0});
    uint32_t arrays = lowered_array_count(layout_of(type)), count = type_is_tensor(type) ? type->rank + arrays : 1;
    if (type_is_tensor(type))
        attributes = dictionary_with(context, attributes, TEXT(LAYOUT_ATTRIBUTE),
                                     attribute_string_of(context, text_from(names[layout_of(type)])));
    for (uint32_t index = 0; index < count; index++) {
        list_push(&context->arena, &side->attributes, index == 0 && attributes ? attributes : empty);
        list_push(&context->arena, &side->types,
                  !type_is_tensor(type) ? type
                  : index < type->rank  ? index_type(out)
                                       : array_type(out, index + 1 < count ? index_type(out) : type->element, DYNAMIC));
    }
}

static const Attribute *attributes_at(const Operation *function, size_t property, uint32_t index) {
    return property_of(function, property) ? property_of(function, property)->items.items[index] : NULL;
}

/* The handle has a second reference, which is never released, so the caller's arrays are not freed. If the function
 * may change them they are copies, and that reference is the one that hands them back. */
static ValueList import_tensor(Emitter *out, const Type *type, Value **given, bool is_changed) {
    ValueList extents = {given, type->rank};
    ValueList arrays = kept_values(out, (ValueList){given + type->rank, lowered_array_count(layout_of(type))});
    require_type_extents(out, extents, type);
    for (uint32_t index = 0; is_changed && index < arrays.count; index++)
        arrays.items[index] = copied(out, arrays.items[index]);
    if (!type_is_sparse(type)) {
        require(out, is_equal(out, element_count(out, extents), length_of(out, arrays.items[0])), FAILURE_SHAPE,
                "a tensor's extents do not match the length of its array");
    } else {
        bool by_columns = type_is_by_columns(type);
        Compressed matrix = type->rank == 1 ? vector_from_arrays(out, given[0], arrays.items[0], arrays.items[1])
                                            : (Compressed){given[by_columns], given[!by_columns], arrays.items[0],
                                                           arrays.items[1], arrays.items[2]};
        require_well_formed(out, matrix);
        arrays = kept_values(out, VALUES(matrix.positions, matrix.coordinates, matrix.values));
    }
    ValueList parts = create_handle(out, extents, arrays);
    retain(out, parts);
    return parts;
}

static void export_tensor(Emitter *out, const Type *type, ValueList parts, ValueList *returned) {
    if (out->module->has_raw_writes && type_is_sparse(type)) require_well_formed(out, raw_arrays(out, parts, type));
    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        list_push(&out->context->arena, returned, extent_of(out, parts, dimension));
    Operation *taken = take_arrays(out, parts);
    for (uint32_t index = 0; index < taken->result_count; index++)
        if (index == 0 && layout_of(type) == LOWERED_VECTOR)
            deallocate(out, result_of(taken, index));
        else
            list_push(&out->context->arena, returned, result_of(taken, index));
}

static void rewrite_return(Emitter *out, Operation *op, const Type *type, const ValueList *handles,
                           const bool *is_changed) {
    builder_move_before(&out->builder, op);
    ValueList returned = {0};
    for (uint32_t index = 0, next = 0; index < type->results.count; index++) {
        const Type *result = type->results.items[index];
        ValueList parts = operand_list(out->context, op, (Range){next, part_types(out, result).count});
        next += parts.count;
        if (type_is_tensor(result))
            export_tensor(out, result, parts, &returned);
        else
            append_values(out->context, &returned, parts);
    }
    for (uint32_t index = 0; index < type->inputs.count; index++) {
        const Type *input = type->inputs.items[index];
        if (is_changed[index]) export_tensor(out, input, handles[index], &returned);
        if (is_changed[index] || !type_is_tensor(input)) continue;
        if (layout_of(input) == LOWERED_VECTOR) deallocate(out, raw_arrays(out, handles[index], input).positions);
        free_handle(out, handles[index]);
    }
    operation_splice_operands(out->context, op, all_operands(op), returned);
}

/* Leaves in the public function a call of the body. */
static void move_body(Context *context, LoweredModule *module, Operation *function, const Attribute *name) {
    Builder builder = {context, function->block, function->next, function->location};
    Operation *body = BUILD(
        &builder, FUNC_FUNC,
        .properties = {name, property_of(function, FUNCTION_TYPE), attribute_string_of(context, TEXT("private"))});
    region_move_blocks(region_of(function, 0), region_of(body, 0), NULL);
    ValueList arguments =
        builder_add_block(&builder, region_of(function, 0), value_types(context, function_entry(body)->arguments))
            ->arguments;
    Emitter out = emitter_for(context, module, function);
    give_handle_signature(&out, body);
    Operation *call = call_named(&out, name, arguments, function_type(body)->results);
    BUILD(&out.builder, FUNC_RETURN, .operands = result_list(context, call));
}

void give_public_signature(Context *context, LoweredModule *module, Operation *function, const bool *is_changed) {
    const Attribute *body_name = map_get(&module->bodies, function);
    if (body_name) move_body(context, module, function, body_name);
    Emitter emitter = emitter_for(context, module, function), *out = &emitter;
    const Type *type = function_type(function);
    ValueList old = kept_values(out, out->entry->arguments),
              *handles = ARENA_ARRAY(&context->arena, ValueList, type->inputs.count);
    PublicSide inputs = {0}, results = {0};
    for (uint32_t index = 0; index < type->results.count; index++)
        add_to_side(out, &results, type->results.items[index],
                    attributes_at(function, FUNCTION_RESULT_ATTRIBUTES, index));
    for (uint32_t index = 0, next = 0; index < type->inputs.count; index++) {
        const Type *input = type->inputs.items[index];
        ValueList given = {0};
        uint32_t first = inputs.types.count;
        add_to_side(out, &inputs, input, attributes_at(function, FUNCTION_ARGUMENT_ATTRIBUTES, index));
        for (uint32_t at = first; at < inputs.types.count; at++)
            list_push(&context->arena, &given,
                      block_add_argument(context, out->entry, inputs.types.items[at], function->location));
        handles[index] = type_is_tensor(input) ? import_tensor(out, input, given.items, is_changed[index]) : given;
        for (uint32_t part = 0; part < handles[index].count; part++)
            value_replace_uses(old.items[next++], handles[index].items[part]);
        if (is_changed[index])
            add_to_side(
                out, &results, input,
                dictionary_with(context, NULL, TEXT(CHANGED_ARGUMENT_ATTRIBUTE), attribute_i64(context, index)));
    }
    bool *is_old = ARENA_ARRAY(&context->arena, bool, out->entry->arguments.count);
    memset(is_old, true, old.count);
    block_erase_arguments(out->entry, is_old);
    FOR_EACH_BLOCK (block, region_of(function, 0))
        if (block->last->code == FUNC_RETURN) rewrite_return(out, block->last, type, handles, is_changed);
    set_signature(context, function, inputs.types, results.types);
    properties_of(function)[FUNCTION_ARGUMENT_ATTRIBUTES] = attribute_array(context, inputs.attributes);
    properties_of(function)[FUNCTION_RESULT_ATTRIBUTES] = attribute_array(context, results.attributes);
}
