/* The sparse_tensor ops. */
#include "core/dialects/sparse_tensor/sparse_tensor.h"

#include "core/execute/ops/operations.h"
#include "core/sparse/exact.h"

/* The sparse attribute that a conversion reads directly, or NULL. */
static const Attribute *converted_attribute(const Operation *op) {
    if (op->code != SPARSE_TENSOR_CONVERT || !type_is_sparse(result_type(op, 0)) || type_is_sparse(operand_type(op, 0)))
        return NULL;
    const Attribute *attribute = value_constant(operand_of(op, 0));
    return attribute_is(attribute, ATTRIBUTE_SPARSE) ? attribute : NULL;
}

bool constant_is_only_converted(const Operation *constant) {
    if (property_of(constant, 0)->kind != ATTRIBUTE_SPARSE) return false;
    FOR_EACH_USE (use, result_of(constant, 0))
        if (!converted_attribute(use->owner)) return false;
    return true;
}

static Sparse *change_element_type(Machine *machine, Sparse *sparse, const Type *type) {
    Storage *storage = sparse_storage(machine, sparse);
    ValueType target = sparse_value_type(machine, type);
    if (target != sparse->type) {
        const Matrix *source = &storage->matrix;
        storage = storage_create(machine);
        Step cast = exact_cast(source->type, target, NO_PLACE);
        cast.op.is_checked = machine->has_exact_integers && value_kind(target) == VALUE_KIND_INTEGER;
        machine_check(machine, chain_to_matrix(machine->task, &(Chain){.input = {source}, &cast, 1}, &storage->matrix));
    }
    return sparse_create(machine, type, storage, sparse->flipped);
}

static Datum convert(Machine *machine, const Operation *op) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    Datum source = operand_datum(machine, op, 0);
    if (from == to) return source;
    /* The entries are first gathered in their own type, under the encoding that one side has. */
    const Type *middle = type_with_element(machine->context, type_is_sparse(to) ? to : from, from->element);
    if (!type_is_sparse(middle)) {
        if (from->element != to->element) refuse_operation(machine, op);
        datum_require_shape(machine, source, to);
        return source;
    }
    const Attribute *attribute = converted_attribute(op);
    Sparse *sparse = attribute              ? sparse_from_attribute(machine, attribute, middle)
                     : type_is_sparse(from) ? datum_sparse(machine, source)
                                            : sparse_from_dense(machine, datum_dense(machine, source), middle);
    sparse = change_element_type(machine, sparse, type_with_element(machine->context, middle, to->element));
    if (type_is_sparse(to)) return datum_of_object(sparse);
    Datum dense = datum_of_object(dense_from_matrix(machine, sparse_matrix(machine, sparse, false), to));
    datum_require_shape(machine, dense, to);
    return dense;
}

static Datum view(Machine *machine, const Operation *op, RawKind kind) {
    Sparse *sparse = datum_sparse(machine, operand_datum(machine, op, 0));
    const Type *type = result_type(op, 0);
    if (kind != RAW_VALUES)
        sparse_require_compressed_level(
            machine, sparse, op->operand_count > 1 ? operand_bits(machine, op, 1) : property_of(op, 0)->bits.word);
    Datum memref = datum_of_object(view_create(machine, sparse, kind, type->element));
    datum_require_shape(machine, memref, type);
    return memref;
}

static Datum create_empty(Machine *machine, const Operation *op) {
    int64_t shape[2] = {0};
    for (uint32_t mode = 0; mode < MINIMUM(op->operand_count, COUNT_OF(shape)); mode++)
        shape[mode] = (int64_t)operand_bits(machine, op, mode);
    return datum_of_object(sparse_create_empty(machine, result_type(op, 0), shape));
}

void execute_sparse_tensor(Machine *machine, Operation *op) {
    context_check_budget(machine->context);
    switch (op->code) {
    case SPARSE_TENSOR_CONVERT: set_result(machine, op, convert(machine, op)); break;
    case SPARSE_TENSOR_VALUES: set_result(machine, op, view(machine, op, RAW_VALUES)); break;
    case SPARSE_TENSOR_POSITIONS:
    case SPARSE_TENSOR_POINTERS: set_result(machine, op, view(machine, op, RAW_POINTERS)); break;
    case SPARSE_TENSOR_COORDINATES:
    case SPARSE_TENSOR_INDICES: set_result(machine, op, view(machine, op, RAW_INDICES)); break;
    case SPARSE_TENSOR_INIT: set_result(machine, op, create_empty(machine, op)); break;
    case SPARSE_TENSOR_RELEASE:
        object_release_explicitly(machine, &datum_sparse(machine, operand_datum(machine, op, 0))->object);
        break;
    default: refuse_operation(machine, op);
    }
}
