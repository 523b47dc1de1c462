/* The SPIR-V ops that take vectors apart and put them together. */
#include "core/dialects/spirv/spirv.h"

#include <inttypes.h>

#include "core/execute/ops/operations.h"

static size_t checked_position(Machine *machine, const Dense *vector, uint64_t position) {
    if (position >= vector->count)
        machine_fail(machine, "index %" PRIu64 " is out of bounds for a vector of %zu", position, vector->count);
    return position;
}

/* An attribute, or else the last operand. */
static size_t position_of(Machine *machine, const Operation *op, const Dense *vector) {
    const Attribute *indices = op->property_count ? property_of(op, 0) : NULL;
    return checked_position(machine, vector,
                            indices ? indices->items.items[0]->bits.word
                                    : operand_bits(machine, op, op->operand_count - 1));
}

static Datum extract(Machine *machine, const Operation *op) {
    const Dense *vector = datum_dense(machine, operand_datum(machine, op, 0));
    return dense_element(machine, vector, position_of(machine, op, vector));
}

static Datum insert(Machine *machine, const Operation *op, uint32_t container) {
    Dense *vector = operand_for_writing(machine, op, container);
    dense_set_element(machine, vector, position_of(machine, op, vector), operand_datum(machine, op, !container));
    return datum_of_object(vector);
}

/* All the operands' elements, one after another. */
static Dense *concatenate(Machine *machine, const Operation *op) {
    int64_t count = 0;
    for (uint32_t index = 0; index < op->operand_count; index++)
        count += type_is_shaped(operand_type(op, index)) ? type_element_count(operand_type(op, index)) : 1;
    Dense *result = dense_create(machine, result_type(op, 0)->element, 1, &count);
    size_t next = 0;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Datum part = operand_datum(machine, op, index);
        const Dense *vector = type_is_shaped(operand_type(op, index)) ? datum_dense(machine, part) : NULL;
        for (size_t position = 0; position < (vector ? vector->count : 1); position++)
            dense_set_element(machine, result, checked_position(machine, result, next++),
                              vector ? dense_element(machine, vector, position) : part);
    }
    return result;
}

static Datum shuffle(Machine *machine, const Operation *op) {
    const Dense *both = concatenate(machine, op);
    Dense *result = dense_for_result(machine, op, 0);
    for (size_t index = 0; index < result->count; index++) {
        uint64_t position = property_of(op, 0)->items.items[index]->bits.word;
        dense_set_element(machine, result, index,
                          position < both->count ? dense_element(machine, both, position) : datum_of_poison(op));
    }
    return datum_of_object(result);
}

static Datum compute(Machine *machine, const Operation *op) {
    if (op->code == SPIRV_UNDEF) return poison_result(machine, op);
    if (op->code == SPIRV_COMPOSITE_EXTRACT || op->code == SPIRV_VECTOR_EXTRACT_DYNAMIC) return extract(machine, op);
    if (op->result_count != 1 || result_type(op, 0)->kind != TYPE_VECTOR) refuse_operation(machine, op);
    switch (op->code) {
    case SPIRV_COMPOSITE_CONSTRUCT: return datum_of_object(concatenate(machine, op));
    case SPIRV_COMPOSITE_INSERT: return insert(machine, op, 1);
    case SPIRV_VECTOR_INSERT_DYNAMIC: return insert(machine, op, 0);
    case SPIRV_VECTOR_SHUFFLE: return shuffle(machine, op);
    default: refuse_operation(machine, op);
    }
}

void execute_spirv(Machine *machine, Operation *op) { set_result(machine, op, compute(machine, op)); }
