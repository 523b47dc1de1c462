/* Pipelines in mlir-opt's syntax: `canonicalize{top-down=false},func.func(cse)`. */
#pragma once

#include "core/passes/pass.h"

/* A pass, or a pipeline to run on each op named `anchor` directly inside the current one. */
typedef struct PipelineStep {
    Pass pass; /* its definition is NULL for a nested pipeline */
    Text anchor;
    struct PipelineStep *nested, *next;
} PipelineStep;

/* Hears of each pass at the top of the pipeline and below, as it starts and once it has run. */
typedef struct PipelineObserver {
    void (*before)(Context *context, const Pass *pass, Operation *root, void *user);
    void (*after)(Context *context, const Pass *pass, Operation *root, void *user);
    void *user;
    bool allows_splitting; /* it may hear of a local pass once for each function, in place of once for the module */
} PipelineObserver;

/* A list of steps, NULL if empty. `passes` is usually standard_passes. Escapes with STATUS_MALFORMED. */
PipelineStep *pipeline_parse(Context *context, const PassDefinition *const *passes, Text text);
/* Does not verify. `observer` may be NULL. */
void pipeline_run(Context *context, const PipelineStep *steps, Operation *root, const PipelineObserver *observer);

/* Whether `root` holds only symbols that local passes can take one at a time. */
bool pipeline_can_split(const Operation *root);
/* Whether the steps never look beyond one such symbol, in a module that uses none of `absent_dialects`. */
bool pipeline_is_local(const PipelineStep *steps, uint32_t absent_dialects);
