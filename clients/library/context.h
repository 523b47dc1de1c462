/* What the public functions share. */
#pragma once

#include "clients/library/sinter.h"
#include "core/driver/parameters.h"
#include "core/formats/format.h"
#include "core/sparse/memo.h"
#include "core/support/threads.h"

struct SinterContext {
    Task task;
    MemoryPool pool;
    ThreadPool thread_pool;
    Budget unlimited; /* of `messages`, which must be able to say that memory ran out */
    Buffer messages;
    _Atomic double stage_start, stage_end; /* the share of the call that the budget's progress measures */
    Diagnostics reported;                  /* by the last call */
    Buffer rendered;                       /* one of those */
    Buffer plan;                           /* the texts of the last call's SinterPlan */
};

struct SinterTensor {
    Tensor tensor; /* a scalar is dense, of order 0 */
    MatrixMemo memo;
    EntryList *_Atomic listed; /* made by sinter_tensor_arrays, if the matrix's own arrays would not do */
};

/* Every public function that can fail starts and ends with these. */
Task *call_begin(SinterContext *context);
SinterStatus call_end(SinterContext *context, Status status);

/* Reads each "name=value" into `target`, which is all zeros. A switch's name alone turns it on. */
Status read_options(Task *task, const Parameter *table, const char *const *options, void *target);

Status read_file_options(Task *task, const char *const *options, ReadOptions *target);

SinterHeader header_of(const Shape *shape, bool has_sizes, int64_t entries, ValueType type);

/* Until call_end, lets kernels use and fill what the tensor keeps. It may be NULL. */
void tensor_lend(Task *task, const SinterTensor *tensor, MatrixLoan *loan);

/* Takes over what `content` holds, even on failure. */
Status tensor_publish(Task *task, Tensor content, SinterTensor **tensor);
