/* Seeded tensors of any order and type, for tests of files and storage. */
#pragma once

#include "core/sparse/tensor.h"
#include "tests/support/dense_oracle.h"

/* At most `count` entries, whose values have any bits but those of a NaN. */
Tensor random_tensor(Task *task, uint64_t *seed, Shape shape, ValueType type, Offset count);
/* The same shape, type, coordinates and bits. */
void assert_same_tensor(const Tensor *actual, const Tensor *expected);
