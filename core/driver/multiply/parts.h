/* What the files of the job `multiply` share. */
#pragma once

#include "core/driver/multiply.h"

/* Sets the job's views, operands, labels and `lacks_axis`. */
Status multiply_fit_operands(Task *task, const Tensor *const *tensors, MultiplyJob *job);

/* Whether a dense kernel can compute the job's product, with its mask but without its steps. */
bool multiply_has_dense_kernel(const MultiplyJob *job);
/* The result is dense unless there is a mask, and then may borrow from it. */
Status multiply_with_dense_kernel(Task *task, const MultiplyJob *job, Tensor *result);
