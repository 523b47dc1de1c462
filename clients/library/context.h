/* What the public functions share. */
#pragma once

#include "clients/library/sinter.h"
#include "core/driver/parameters.h"
#include "core/sparse/tensor.h"
#include "core/support/threads.h"

struct SinterContext {
    Task task;
    MemoryPool pool;
    ThreadPool thread_pool;
    Budget unlimited; /* of `messages`, which must be able to say that memory ran out */
    Buffer messages;
};

struct SinterTensor {
    Tensor tensor; /* a scalar has order 0 and nothing else */
    ValueType scalar_type;
    Element scalar;
};

/* Every public function that can fail starts and ends with these. */
Task *call_begin(SinterContext *context);
SinterStatus call_end(SinterContext *context, Status status);

/* Reads each "name=value" into `target`, which is all zeros. A switch's name alone turns it on. */
Status read_options(Task *task, const Parameter *table, const char *const *options, void *target);

/* Takes over what `content` holds, even on failure. */
Status tensor_publish(Task *task, SinterTensor content, SinterTensor **tensor);
