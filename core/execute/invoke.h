/* The steps that running a program and running a multiply share. Those with a context fail by escaping. */
#pragma once

#include "core/execute/machine.h"
#include "core/execute/run.h"

typedef struct Invocation {
    Operation *function;
    const RunArgument *arguments;
    const char *const *argument_names; /* NULL for arg0, arg1... */
    size_t argument_count;
    Buffer *output;
    size_t max_output;
    RunResult *result; /* NULL to print the results instead */
    ChainWatcher *watcher;
    void *watcher_user;
    bool was_taken; /* set by a watcher that escapes because nothing is left to do */
} Invocation;

Status run_in_context(Task *task, void (*work)(Context *, void *), void *argument);
/* Verifies before and after. DEFAULT_RUN_PASSES if the text's data is NULL. */
void run_passes(Context *context, Operation *module, Text passes);
Operation *find_entry(Context *context, Operation *module, Text entry);
void invoke(Context *context, Invocation *invocation);
