/* A program's tensors of any rank, dense or sparse, as the kernels' Tensors, and back. */
#pragma once

#include "core/execute/sparse.h"

/* Owns a Tensor. It is the value of a sparse tensor of rank 3 or more, which nothing can change. */
typedef struct TensorObject {
    Object object;
    Tensor tensor;
} TensorObject;
extern const ObjectClass tensor_object_class;

/* For a kernel to put its result in. */
TensorObject *tensor_object_create(Machine *machine);
/* An error unless kernels take such elements. */
ValueType element_value_type(Machine *machine, const Type *element);

/* Borrowed until the running op ends. A matrix is by rows. */
Tensor datum_tensor(Machine *machine, Datum datum);
/* Takes the tensor's arrays over, as a value of `type`; a scalar is a dense tensor of one element. */
Datum datum_from_tensor(Machine *machine, TensorObject *held, const Type *type);
/* The reverse: whatever the value owns passes to the caller, so the run must be over. */
Tensor datum_take_tensor(Machine *machine, Datum datum, const Type *type);
