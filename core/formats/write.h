/* Writes tensors as files. The bytes depend on the tensor and the format alone. */
#pragma once

#include "core/formats/common/output.h"
#include "core/formats/format.h"
#include "core/sparse/chain.h"

/* STATUS_INVALID if the format cannot hold such a tensor, as .mtx cannot hold order 3, and STATUS_TOO_LARGE for
 * a dense array past the budget. */
Status tensor_check_writable(Task *task, const Shape *shape, ValueType type, Format format);

/* What `wanted` comes to for this tensor. For FORMAT_UNKNOWN it is one that loses nothing. */
Format tensor_choose_format(const Tensor *tensor, Format wanted);

/* Formats on all the task's cores, in a few MiB, while earlier pieces are being written. A sparse tensor as .npy, or a
 * dense one as anything else, is first converted whole. Only a table has a place for labels. */
Status tensor_write(Task *task, const Tensor *tensor, Format format, Output output);

/* The bytes that tensor_write would give for the chain's result, which is never held in memory. Where the format
 * starts with a count, or keeps indices apart from values, the chain runs two or three times. A result past the
 * budget's max_result is refused before any output, and so is .npy. `labels` is NULL, or those of the rows and the
 * columns. */
Status chain_write_file(Task *task, const Chain *chain, const Labels *labels, Format format, Output output);

/* An SVG picture of where the entries lie, for order 1 and 2, or the first two modes of a higher order. */
Status tensor_write_spy(Task *task, const Tensor *tensor, Output output);
