#include "core/execute/arrays.h"

#include "core/ir/syntax/printer.h"

static void clear_tensor_object(Object *object) {
    tensor_free(&((TensorObject *)object)->tensor);
    ((TensorObject *)object)->tensor = (Tensor){0};
}

const ObjectClass tensor_object_class = {"sparse tensor of rank 3 or more", clear_tensor_object};

TensorObject *tensor_object_create(Machine *machine) {
    return object_create(machine, &tensor_object_class, sizeof(TensorObject));
}

ValueType element_value_type(Machine *machine, const Type *element) {
    ValueType type;
    if (!value_type_of(element, &type))
        machine_fail_unsupported(machine,
                                 "tensors of '%s' cannot be executed; use f64, f32, i64, i32, i8 or complex<f64>",
                                 type_string(machine->context, element));
    return type;
}

static Tensor sparse_as_tensor(const Sparse *sparse, Matrix matrix) {
    return sparse_is_vector(sparse) ? tensor_from_vector(matrix) : tensor_from_matrix(matrix);
}

Tensor datum_tensor(Machine *machine, Datum datum) {
    if (datum_is(datum, &tensor_object_class))
        return tensor_borrow(&((TensorObject *)datum_object(machine, datum, &tensor_object_class))->tensor);
    if (datum_is(datum, &sparse_class)) {
        Sparse *sparse = datum_sparse(machine, datum);
        return sparse_as_tensor(sparse, matrix_borrow(sparse_matrix(machine, sparse, false)));
    }
    const Dense *dense = datum_dense(machine, datum);
    dense_require_defined(machine, dense);
    if (dense->rank > MAX_ORDER) machine_fail_unsupported(machine, "a tensor has at most %d dimensions", MAX_ORDER);
    DenseArray array = {{(int)dense->rank}, element_value_type(machine, dense->element), dense->data, true};
    for (uint32_t mode = 0; mode < dense->rank; mode++) array.shape.sizes[mode] = (uint64_t)dense->shape[mode];
    return tensor_from_dense(array);
}

Datum datum_from_tensor(Machine *machine, TensorObject *held, const Type *type) {
    Tensor *tensor = &held->tensor;
    if (!type_is_shaped(type))
        return datum_from_element(machine, element_load(tensor->dense.type, tensor->dense.values, 0), type);
    int64_t shape[MAX_ORDER];
    for (uint32_t mode = 0; mode < type->rank; mode++) {
        shape[mode] = (int64_t)tensor->shape.sizes[mode];
        if (!extents_are_compatible(shape[mode], type->shape[mode]))
            machine_fail(machine, "a shape of %s does not match the type '%s'", shape_text(&tensor->shape).text,
                         type_string(machine->context, type));
    }
    if (tensor_is_dense(tensor)) {
        Dense *dense = dense_create_bare(machine, type->element, type->rank, shape);
        dense->data = tensor->dense.values;
        dense->is_borrowed = tensor->dense.is_borrowed;
        tensor->dense.is_borrowed = true;
        return datum_of_object(dense);
    }
    if (!tensor_has_matrix(tensor)) return datum_of_object(held);
    Storage *storage = storage_create(machine);
    storage->matrix = tensor->matrix;
    tensor->matrix = matrix_borrow(&tensor->matrix);
    return datum_of_object(sparse_create(machine, type, storage, false));
}

Tensor datum_take_tensor(Machine *machine, Datum datum, const Type *type) {
    if (!type_is_shaped(type)) {
        Element number = datum_to_element(machine, datum, type);
        DenseArray array;
        machine_check(machine,
                      dense_array_create(machine->task, &(Shape){0}, element_value_type(machine, type), &array));
        element_store(array.type, array.values, 0, number);
        return tensor_from_dense(array);
    }
    Tensor tensor = datum_tensor(machine, datum);
    if (datum_is(datum, &tensor_object_class)) {
        Tensor *held = &((TensorObject *)datum.object)->tensor, owning = *held;
        *held = tensor;
        return owning;
    }
    if (datum_is(datum, &sparse_class)) {
        Matrix *matrix = sparse_matrix(machine, (Sparse *)datum.object, false);
        tensor.matrix = *matrix;
        *matrix = matrix_borrow(matrix);
        return tensor;
    }
    Dense *dense = (Dense *)datum.object, *owner = dense->owner ? dense->owner : dense;
    tensor.dense.is_borrowed = owner->is_borrowed;
    owner->is_borrowed = true;
    return tensor;
}
