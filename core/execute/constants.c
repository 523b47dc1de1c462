#include "core/execute/constants.h"

#include "core/dialects/func/func.h"
#include "core/dialects/ub/ub.h"

typedef struct FunctionReference {
    Object object;
    const Operation *function;
} FunctionReference;

static const ObjectClass function_class = {"function"};

const Operation *datum_function(Machine *machine, Datum datum) {
    return ((const FunctionReference *)datum_object(machine, datum, &function_class))->function;
}

/* Of a coordinate listed twice, the first value counts. */
static Dense *dense_from_sparse_attribute(Machine *machine, const Attribute *attribute) {
    const Type *type = attribute->type;
    const Dense *coordinates = dense_from_attribute(machine, attribute->items.items[0]);
    const Dense *values = dense_from_attribute(machine, attribute->items.items[1]);
    Dense *dense = dense_create(machine, type->element, type->rank, type->shape);
    for (size_t entry = values->count; entry-- > 0;) {
        size_t position = 0;
        for (uint32_t mode = 0; mode < type->rank; mode++)
            position =
                position * (size_t)type->shape[mode] + dense_lane(coordinates, entry * type->rank + mode).bits.word;
        for (uint32_t part = 0; part < dense->parts; part++)
            dense_set_lane(machine, dense, position * dense->parts + part,
                           dense_lane(values, entry * dense->parts + part));
    }
    return dense;
}

Datum poison_result(Machine *machine, const Operation *op) {
    const Type *type = result_type(op, 0);
    if (!type_is_shaped(type) || type->kind == TYPE_MEMREF || !type_has_static_shape(type) || type_is_sparse(type))
        return datum_of_poison(op);
    Dense *dense = dense_create(machine, type->element, type->rank, type->shape);
    dense_fill(machine, dense, datum_of_poison(op));
    return datum_of_object(dense);
}

static Datum make_constant(Machine *machine, const Operation *op) {
    const Attribute *value = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (attribute_is_poison(value)) return poison_result(machine, op);
    if (op->code == FUNC_CONSTANT) {
        FunctionReference *reference = object_create(machine, &function_class, sizeof *reference);
        reference->function = symbol_resolve(&machine->symbols, op, value);
        return datum_of_object(reference);
    }
    if (type->kind == TYPE_COMPLEX && value->kind == ATTRIBUTE_ARRAY)
        return scalar_from_lanes(machine, type,
                                 (ScalarLane[]){{value->items.items[0]->bits}, {value->items.items[1]->bits}});
    if (type_is_number(type) && value->type == type)
        return scalar_from_lanes(machine, type, &(ScalarLane){value->bits});
    if (!type_is_shaped(type) || type->kind == TYPE_MEMREF || type->scalable)
        machine_fail_unsupported(machine, "this constant cannot be executed");
    return datum_of_object(value->kind == ATTRIBUTE_SPARSE ? dense_from_sparse_attribute(machine, value)
                                                           : dense_from_attribute(machine, value));
}

Datum constant_datum(Machine *machine, const Operation *op) {
    const Attribute *value = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (type_fits_datum(type) && (value->kind == ATTRIBUTE_INTEGER || value->kind == ATTRIBUTE_FLOAT))
        return datum_of_bits(value->bits.word);
    if (type_is_sparse(type) && !attribute_is_poison(value))
        return datum_of_object(sparse_from_attribute(machine, value, type));
    /* Built once, so that a constant in a loop costs nothing. The reference kept here stops any op writing over it. */
    Object *known = map_get(&machine->constants, op);
    if (known) return datum_of_object(known);
    Datum datum = make_constant(machine, op);
    if (datum.kind == DATUM_OBJECT)
        map_put(&machine->context->arena, &machine->constants, op, object_retain(datum.object));
    return datum;
}

Datum captured_datum(Machine *machine, const Value *value) {
    /* A sparse constant is mutable, so only its slot has its present value. */
    return value_constant(value) && !type_is_sparse(value->type) ? constant_datum(machine, value_definition(value))
                                                                 : machine_get(machine, value);
}
