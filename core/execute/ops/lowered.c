#include "core/execute/ops/lowered.h"

#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/execute/ops/operations.h"
#include "core/passes/lower/convention.h"

/* One argument or result, as it was before lowering. */
typedef struct ValueGroup {
    const Type *type;
    bool is_lowered;
    uint32_t first;
    const Attribute *changed_argument;
} ValueGroup;
typedef LIST_OF(ValueGroup) ValueGroupList;

static _Noreturn void refuse_signature(Machine *machine) {
    machine_fail_unsupported(machine, "the function's type does not match its '" LAYOUT_ATTRIBUTE "' attributes");
}

static const Type *tensor_of_group(Machine *machine, const Attribute *name, TypeList types, uint32_t *next) {
    static const char *const names[] = {LOWERED_LAYOUT_NAMES};
    Context *context = machine->context;
    size_t layout = 0;
    while (layout < COUNT_OF(names) && !text_is(name->text, names[layout])) layout++;
    uint32_t rank = 0, arrays = lowered_array_count((LoweredLayout)layout);
    for (; *next < types.count && type_is_index(types.items[*next]); ++*next) rank++;
    if (layout == COUNT_OF(names) || *next + arrays > types.count || (layout != LOWERED_DENSE && rank != arrays - 1))
        refuse_signature(machine);
    const Type *array = NULL;
    for (uint32_t index = 0; index < arrays; index++) {
        array = types.items[(*next)++];
        if (array->kind != TYPE_MEMREF || array->rank != 1 || (index + 1 < arrays && !type_is_index(array->element)))
            refuse_signature(machine);
    }
    if (layout != LOWERED_DENSE) return graphblas_tensor_type(context, rank, array->element, layout == LOWERED_CSC);
    int64_t *shape = temporary_array(machine, rank, sizeof *shape);
    for (uint32_t mode = 0; mode < rank; mode++) shape[mode] = DYNAMIC;
    return type_tensor(context, rank, shape, array->element, NULL);
}

static ValueGroupList groups_of(Machine *machine, TypeList types, const Attribute *dictionaries) {
    ValueGroupList groups = {temporary_array(machine, types.count, sizeof(ValueGroup))};
    for (uint32_t next = 0; next < types.count;) {
        const Attribute *attributes = dictionaries ? dictionaries->items.items[next] : NULL;
        const Attribute *layout = dictionary_find(attributes, TEXT(LAYOUT_ATTRIBUTE));
        ValueGroup group = {types.items[next], layout != NULL, next,
                            dictionary_find(attributes, TEXT(CHANGED_ARGUMENT_ATTRIBUTE))};
        if (layout)
            group.type = tensor_of_group(machine, layout, types, &next);
        else
            next++;
        groups.items[groups.count++] = group;
    }
    return groups;
}

static ValueGroupList input_groups(Machine *machine, const Operation *function) {
    return groups_of(machine, function_type(function)->inputs, property_of(function, FUNCTION_ARGUMENT_ATTRIBUTES));
}

static ValueGroupList result_groups(Machine *machine, const Operation *function) {
    return groups_of(machine, function_type(function)->results, property_of(function, FUNCTION_RESULT_ATTRIBUTES));
}

static TypeList group_types(Machine *machine, ValueGroupList groups) {
    TypeList types = {(const Type **)temporary_array(machine, groups.count, sizeof(void *))};
    for (uint32_t index = 0; index < groups.count; index++)
        if (!groups.items[index].changed_argument) types.items[types.count++] = groups.items[index].type;
    return types;
}

const Type *type_with_tensors(Machine *machine, const Operation *function) {
    return type_function(machine->context, group_types(machine, input_groups(machine, function)),
                         group_types(machine, result_groups(machine, function)));
}

static RawKind first_array(const Type *type) { return type->rank == 1 ? RAW_INDICES : RAW_POINTERS; }

static void take_apart(Machine *machine, Datum tensor, const Type *type, Datum *parts) {
    for (uint32_t mode = 0; mode < type->rank; mode++) *parts++ = datum_of_bits(datum_extent(machine, tensor, mode));
    if (!type_is_sparse(type)) {
        const Dense *dense = datum_dense(machine, tensor);
        Dense *array = dense_create(machine, type->element, 1, &(int64_t){(int64_t)dense->count});
        dense_assign(machine, array, dense);
        *parts = datum_of_object(array);
        return;
    }
    for (RawKind kind = first_array(type); kind < RAW_KIND_COUNT; kind++) {
        const RawArray *raw = sparse_raw(machine, datum_sparse(machine, tensor), kind);
        Dense *array = dense_create(machine, kind == RAW_VALUES ? type->element : type_index(machine->context), 1,
                                    &(int64_t){(int64_t)raw->length});
        if (raw->length) memcpy(array->data, raw->data, raw->length * array->parts * array->lane_size);
        *parts++ = datum_of_object(array);
    }
}

static void set_arrays(Machine *machine, Sparse *sparse, const Type *type, const Datum *arrays) {
    for (RawKind kind = first_array(type); kind < RAW_KIND_COUNT; kind++) {
        const Dense *array = datum_dense(machine, *arrays++);
        dense_require_defined(machine, array);
        sparse_resize_raw(machine, sparse, kind, array->count);
        if (array->count) memcpy(sparse->raw[kind].data, array->data, array->count * raw_element_size(sparse, kind));
    }
    if (type->rank == 1) ((uint64_t *)sparse->raw[RAW_POINTERS].data)[1] = sparse->raw[RAW_INDICES].length;
    sparse_storage(machine, sparse);
}

static Datum put_together(Machine *machine, const Type *type, const Datum *parts) {
    int64_t *shape = temporary_array(machine, type->rank, sizeof *shape);
    for (uint32_t mode = 0; mode < type->rank; mode++) shape[mode] = (int64_t)datum_bits(machine, *parts++);
    if (type_is_sparse(type)) {
        Sparse *sparse = sparse_create_empty(machine, type, shape);
        set_arrays(machine, sparse, type, parts);
        return datum_of_object(sparse);
    }
    Dense *dense = dense_create(machine, type->element, type->rank, shape);
    if (datum_dense(machine, *parts)->count != dense->count)
        machine_fail(machine, "a tensor's extents do not match the length of its array");
    dense_assign(machine, dense, datum_dense(machine, *parts));
    return datum_of_object(dense);
}

void call_with_tensors(Machine *machine, Operation *function, const Datum *arguments, Datum *results) {
    const Type *type = function_type(function);
    ValueGroupList inputs = input_groups(machine, function), outputs = result_groups(machine, function);
    Datum *given = temporary_array(machine, type->inputs.count + type->results.count, sizeof(Datum));
    Datum *returned = given + type->inputs.count;
    for (uint32_t index = 0; index < inputs.count; index++) {
        const ValueGroup *group = &inputs.items[index];
        if (group->is_lowered)
            take_apart(machine, arguments[index], group->type, given + group->first);
        else
            given[group->first] = arguments[index];
    }
    machine_call(machine, function, given, returned);
    for (const ValueGroup *group = outputs.items; group < outputs.items + outputs.count; group++) {
        const Datum *parts = returned + group->first;
        if (!group->changed_argument) {
            *results++ = group->is_lowered ? put_together(machine, group->type, parts) : *parts;
            continue;
        }
        uint64_t index = group->changed_argument->bits.word;
        if (!group->is_lowered || index >= inputs.count || inputs.items[index].type != group->type)
            refuse_signature(machine);
        set_arrays(machine, datum_sparse(machine, arguments[index]), group->type, parts + group->type->rank);
    }
}
