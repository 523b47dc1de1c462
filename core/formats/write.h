/* Writes tensors as files. The bytes depend on the tensor and the format alone. */
#pragma once

#include "core/formats/common/output.h"
#include "core/formats/format.h"
#include "core/sparse/chain.h"

/* STATUS_INVALID if the format cannot hold such a tensor, as .mtx cannot hold order 3. */
Status tensor_check_writable(Task *task, const Shape *shape, ValueType type, Format format);

/* Formats on all the task's cores, in a few MiB, while earlier pieces are being written. */
Status tensor_write(Task *task, const Tensor *tensor, Format format, Output output);

/* The bytes that tensor_write would give for the chain's result, which is never held in memory. Where the format
 * starts with a count, or keeps indices apart from values, the chain runs two or three times. A result past the
 * budget's max_result is refused before any output. */
Status chain_write_file(Task *task, const Chain *chain, Format format, Output output);

/* An SVG picture of where the entries lie, for order 1 and 2, or the first two modes of a higher order. */
Status tensor_write_spy(Task *task, const Tensor *tensor, Output output);
