/* What the public functions share. */
#pragma once

#include "clients/library/sinter.h"
#include "core/sparse/tensor.h"

struct SinterContext {
    Task task;
    MemoryPool pool;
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

/* Calls `set` for each "name=value"; a name alone has an empty value. */
typedef Status OptionSetter(Task *task, void *target, Text name, Text value);
Status read_options(Task *task, const char *const *options, OptionSetter *set, void *target);
Status fail_unknown_option(Task *task, const Suggestion *suggestion);

/* Takes over what `content` holds, even on failure. */
Status tensor_publish(Task *task, SinterTensor content, SinterTensor **tensor);
