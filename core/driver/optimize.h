/* The job `optimize`: text in, text out. */
#pragma once

#include "core/ir/gap.h"
#include "core/ir/syntax/printer.h"
#include "core/passes/pipeline.h"

#define DEFAULT_OPTIMIZE_PASSES "graphblas-structuralize,graphblas-optimize,canonicalize,cse"

enum { SYNTAX_AUTO, SYNTAX_CURRENT, SYNTAX_2022 };

/* All zeros parses, verifies and prints. Texts are borrowed. */
typedef struct OptimizeOptions {
    Text passes;             /* steps to run on the module */
    Text pipeline;           /* instead: the same inside `builtin.module(...)` */
    Text engine;             /* auto or sinter; the caller itself acts on a toolchain's name */
    Text flags;              /* for a toolchain: whole arguments such as --emit-bytecode, with a newline between */
    bool can_hand_over;      /* the engine is auto, and the caller has upstream's at hand */
    bool has_default_passes; /* the user named none, so `passes` keeps no request from upstream */
    uint8_t syntax;
    PrintOptions print;
    bool allow_unregistered, split_input, verify_diagnostics, print_after_all, print_before_all, timing;
    bool skip_verify_each, verify_only_expected, print_module_scope;
    Text elide_if_larger, hexadecimal_if_larger; /* each a count of elements, or -1 for no count */
    Text split_marker, output_marker;            /* if not `// -----` */
    Text print_before, print_after;              /* names of passes, with commas between */
    bool validate;
    Text file_name; /* if not empty, in place of the source's own name */
    Text entry;     /* unless its data is NULL: a function to run, whose output and results take the module's place */
    size_t max_output;     /* what that function may print; 0 for 1 GiB */
    bool skips_line_cache; /* for tests: see line_cache.h */
    size_t batch_bytes;    /* for tests: the least text in a batch (see batches.h), if not the usual */
} OptimizeOptions;

PrintOptions optimize_print_options(const Context *context, const OptimizeOptions *options);

/* What the optimizer knows. The passes end in NULL. */
const PassDefinition *const *optimizer_passes(void);
const Registry *optimizer_dialects(void);

/* How a test joins in, for each module of the input. Any part may be NULL; they fail by escaping. */
typedef struct OptimizeHooks {
    const PassDefinition *const *passes; /* in place of standard_passes */
    /* In place of pipeline_run, which it must call with `observer`. */
    void (*run_pipeline)(Context *context, const PipelineStep *steps, Operation *module,
                         const PipelineObserver *observer, void *user);
    /* In place of printing the module. */
    void (*finish)(Context *context, Operation *module, Buffer *output, void *user);
    void *user;
} OptimizeHooks;

typedef struct OptimizeStatistics {
    size_t operations_before, operations_after;
    double parse_seconds, pass_seconds, print_seconds;
    size_t batches; /* 0 if each module was taken whole */
} OptimizeStatistics;

static inline void add_time_since(double *start, double *sum) {
    double now = clock_seconds();
    *sum += now - *start;
    *start = now;
}

typedef struct OptimizeResult {
    Buffer output; /* may hold the modules that succeeded even on failure, when the input is split */
    Buffer log;    /* what mlir-opt writes to standard error besides diagnostics: IR dumps and timings */
    OptimizeStatistics statistics;
    Gap gap; /* why the request is handed over, refused as unsupported, or given a remark */
} OptimizeResult;

/* `hooks` may be NULL. Free the result whatever the status. With `can_hand_over`, STATUS_ABANDONED means that upstream
 * is to take the request (see handover.h); nothing has then been printed or reported. */
Status optimize(Task *task, Source source, const OptimizeOptions *options, const OptimizeHooks *hooks,
                OptimizeResult *result);
void optimize_result_free(OptimizeResult *result);
