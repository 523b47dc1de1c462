/* Calls a module's function from outside it. Both functions fail by escaping. */
#pragma once

#include "core/driver/run.h"
#include "core/execute/machine.h"

typedef struct EntryCall {
    Operation *function;
    const RunArgument *arguments;
    const char *const *argument_names; /* NULL for arg0, arg1... */
    size_t argument_count;
    Buffer *output;
    size_t max_output;
    RunResult *result; /* NULL to print the results instead */
    ChainWatcher *watcher;
    void *watcher_user;
    StageWatcher *begin_stage;
    void *stage_user;
    bool is_generated;     /* see Machine */
    uint64_t band_entries; /* see Machine */
    Tensor *tensor;        /* if set, it takes the function's one result, and `result` does not */
    bool was_stopped;      /* set by a watcher that escapes because nothing is left to do */
} EntryCall;

/* An empty name stands for `main`, or else the only public function. */
Operation *find_entry(Context *context, Operation *module, Text entry);
void invoke(Context *context, EntryCall *call);
