/* The last step of assembly: merges neighbours that share a position, in place, with a remark if there were any. */
#pragma once

#include "core/sparse/assemble.h"

Status merge_duplicates(Task *task, Tensor *tensor, const AssembleOptions *options);
