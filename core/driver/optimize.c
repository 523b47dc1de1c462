#include "core/driver/optimize.h"

#include <stdio.h>

#include "core/dialects/registry.h"
#include "core/driver/batches.h"
#include "core/driver/expectations.h"
#include "core/driver/handover.h"
#include "core/driver/invoke.h"
#include "core/driver/validate.h"
#include "core/ir/analysis/symbols.h"
#include "core/ir/attributes.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"

#define SPLIT_MARKER "// -----"
enum { MAX_TIMED_PASSES = 64 };

typedef struct PassTime {
    const PassDefinition *definition;
    double seconds;
} PassTime;

typedef struct OptimizeJob {
    const OptimizeOptions *options;
    const OptimizeHooks *hooks;
    OptimizeResult *result;
    PassTime pass_times[MAX_TIMED_PASSES]; /* one for each kind of pass that ran */
    double pass_start;
    Diagnostics produced; /* by the current module, when diagnostics are verified */
    bool stops_at_gap, has_passes;
    const char *gap_advice, *own_feature; /* as in a Context */
    char advice_text[160];
} OptimizeJob;

const PassDefinition *const *optimizer_passes(void) { return standard_passes; }
const Registry *optimizer_dialects(void) { return &standard_registry; }

static const char *pass_title(const PassDefinition *definition) {
    return definition->title ? definition->title : definition->name;
}

static size_t count_operations(const Operation *module) {
    size_t count = 0;
    FOR_EACH_NESTED (op, module) count++;
    return count;
}

/* Watching the passes. */

static bool is_listed(Text names, const char *name) {
    while (names.length)
        if (text_is(text_trim(text_split(&names, ',')), name)) return true;
    return false;
}

static bool dumps_ir(const OptimizeOptions *options) {
    return options->print_before_all || options->print_after_all || options->print_before.length ||
           options->print_after.length;
}

static void dump(Context *context, OptimizeJob *job, const char *moment, const Pass *pass, const Operation *root) {
    Buffer *log = &job->result->log;
    PrintOptions options = optimize_print_options(context, job->options);
    buffer_format(log, "// -----// IR Dump %s %s (%s) ", moment, pass_title(pass->definition), pass->definition->name);
    if (job->options->print_module_scope) {
        const Attribute *name = symbol_name(root);
        buffer_format(log, "('%s' operation%s%s) ", operation_name(root), name ? ": @" : "",
                      name ? name->text.data : "");
        while (root->block) root = operation_parent(root);
    }
    buffer_append_string(log, "//----- //\n");
    options.local_scope |= root->block != NULL;
    print_module(context, root, options, log);
    buffer_append_string(log, options.local_scope ? "\n" : "\n\n");
}

static void before_pass(Context *context, const Pass *pass, Operation *root, void *user) {
    OptimizeJob *job = user;
    if (job->options->print_before_all || is_listed(job->options->print_before, pass->definition->name))
        dump(context, job, "Before", pass, root);
    if (job->options->timing) job->pass_start = clock_seconds();
}

static void verify_root(Context *context, void *root) { verify_operation(context, root); }

static void verify_after(Context *context, Operation *root, const char *culprit) {
    Status status = context_run(context, verify_root, root);
    if (status == STATUS_INVALID)
        context_report(context, SEVERITY_NOTE, root->location, "the IR was valid before %s", culprit);
    if (status != STATUS_OK) context_escape(context, status);
}

static void after_pass(Context *context, const Pass *pass, Operation *root, void *user) {
    OptimizeJob *job = user;
    for (PassTime *time = job->pass_times; job->options->timing && time < job->pass_times + MAX_TIMED_PASSES; time++) {
        if (time->definition && time->definition != pass->definition) continue;
        *time = (PassTime){pass->definition, time->seconds + clock_seconds() - job->pass_start};
        break;
    }
    if (!job->options->skip_verify_each && !pass_is_idle(context, pass))
        verify_after(context, root, pass->definition->name);
    if (job->options->print_after_all || is_listed(job->options->print_after, pass->definition->name))
        dump(context, job, "After", pass, root);
}

static void log_time(Buffer *log, const char *name, double seconds, double total) {
    buffer_format(log, "  %8.4f (%5.1f%%)  %s\n", seconds, total > 0 ? 100 * seconds / total : 0, name);
}

static void log_timing(const OptimizeJob *job, double total) {
    static const char rule[] = "===-------------------------------------------------------------------------===\n";
    Buffer *log = &job->result->log;
    const OptimizeStatistics *statistics = &job->result->statistics;
    double rest = total - statistics->parse_seconds - statistics->print_seconds;
    buffer_format(log, "%s%54s\n%s", rule, "... Execution time report ...", rule);
    buffer_format(log, "  Total Execution Time: %.4f seconds\n\n  ----Wall Time----  ----Name----\n", total);
    log_time(log, "Parser", statistics->parse_seconds, total);
    for (const PassTime *time = job->pass_times; time < job->pass_times + MAX_TIMED_PASSES && time->definition;
         time++) {
        log_time(log, pass_title(time->definition), time->seconds, total);
        rest -= time->seconds;
    }
    log_time(log, "Output", statistics->print_seconds, total);
    log_time(log, "Rest", rest, total);
    log_time(log, "Total", total, total);
}

/* One module. */

static const PipelineStep *parse_pipeline(Context *context, const OptimizeJob *job) {
    const OptimizeOptions *options = job->options;
    const PassDefinition *const *passes = job->hooks->passes ? job->hooks->passes : standard_passes;
    if (options->pipeline.length == 0) return pipeline_parse(context, passes, options->passes);
    if (options->passes.length)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "a pass pipeline can't be used with individual passes");
    const PipelineStep *outer = pipeline_parse(context, passes, options->pipeline);
    if (!outer || outer->next || outer->pass.definition)
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "expected pass pipeline to be wrapped with the anchor operation type, e.g. 'builtin.module(...)'");
    if (!text_is(outer->anchor, "builtin.module") && !text_is(outer->anchor, "any"))
        context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                     "can't run '%.*s' pass manager on 'builtin.module' op", TEXT_ARGUMENTS(outer->anchor));
    return outer->nested;
}

static const PipelineStep *parse_steps(Context *context, OptimizeJob *job) {
    const PipelineStep *steps = parse_pipeline(context, job);
    job->has_passes = steps != NULL;
    if (job->options->has_default_passes) context->own_feature = NULL;
    if (job->options->flags.length) refuse_flags(context, job->options->flags);
    return steps;
}

static void optimize_module(Context *context, void *argument) {
    OptimizeJob *job = argument;
    const OptimizeHooks *hooks = job->hooks;
    OptimizeStatistics *statistics = &job->result->statistics;
    Buffer *output = &job->result->output;
    double start = clock_seconds();
    context_check_budget(context);
    const PipelineStep *steps = parse_steps(context, job);
    Operation *module = parse_module(context);
    statistics->operations_before += verify_operation(context, module);
    add_time_since(&start, &statistics->parse_seconds);

    PipelineObserver observer = {before_pass, after_pass, job,
                                 .allows_splitting = !hooks->run_pipeline && !dumps_ir(job->options)};
    if (hooks->run_pipeline)
        hooks->run_pipeline(context, steps, module, &observer, hooks->user);
    else
        pipeline_run(context, steps, module, &observer);
    if (steps && job->options->skip_verify_each) verify_after(context, module, "the passes");
    statistics->operations_after += count_operations(module);
    add_time_since(&start, &statistics->pass_seconds);

    if (hooks->finish) {
        hooks->finish(context, module, output, hooks->user);
    } else if (job->options->entry.data) {
        invoke(context, &(EntryCall){.function = find_entry(context, module, job->options->entry),
                                     .output = output,
                                     .max_output = job->options->max_output ? job->options->max_output : GIBIBYTE});
    } else {
        print_module(context, module, optimize_print_options(context, job->options), output);
        if (!job->options->print.local_scope) buffer_append_character(output, '\n');
    }
    add_time_since(&start, &statistics->print_seconds);
}

static void compare_diagnostics(Context *context, void *argument) {
    const OptimizeJob *job = argument;
    check_expectations(context, &job->produced, job->options->verify_only_expected);
}

/* What the module reports is set aside, and only its mismatches with the expected reach the user. */
static Status optimize_expecting(Context *context, OptimizeJob *job) {
    Diagnostics *diagnostics = &context->task->diagnostics, earlier = *diagnostics;
    *diagnostics = (Diagnostics){0};
    Status status = context_run(context, optimize_module, job);
    job->produced = *diagnostics;
    *diagnostics = earlier;
    const Diagnostic *error = diagnostics_first_error(&job->produced);
    if (status == STATUS_OK || status == STATUS_INVALID)
        status = context_run(context, compare_diagnostics, job);
    else if (error)
        task_fail(context->task, status, error->place, "%s", error->message);
    diagnostics_clear(&job->produced);
    if (status == STATUS_INVALID && context->stops_at_gap && !context->gap.is_fatal) {
        context->gap = (Gap){GAP_DIAGNOSTIC, "expected"};
        return STATUS_ABANDONED;
    }
    return status;
}

static void start_context(Context *context, Task *task, Source source, const OptimizeJob *job) {
    const OptimizeOptions *options = job->options;
    context_initialize(context, task, &standard_registry);
    context->stops_at_gap = job->stops_at_gap;
    context->gap_advice = job->gap_advice;
    context->source = source;
    context->allow_unregistered = options->allow_unregistered;
    context->skips_line_cache = options->skips_line_cache;
    context->prints_locations = options->print.debug_info;
}

/* The result keeps the gap that ended the work, or else the first. */
static void finish_context(Context *context, Status status, OptimizeJob *job) {
    Gap gap = context->gap, *kept = &job->result->gap;
    bool is_expected = gap.is_fatal && status == STATUS_OK;
    if (!is_expected && !kept->is_fatal && (kept->kind == GAP_NONE || gap.is_fatal)) *kept = gap;
    if (status == STATUS_ABANDONED) *kept = gap;
    context_destroy(context);
}

static void optimize_batches(Context *context, void *argument) {
    OptimizeJob *job = argument;
    context_check_budget(context);
    optimize_in_batches(context, parse_steps(context, job), job->options, job->result);
    if (!job->options->print.local_scope) buffer_append_character(&job->result->output, '\n');
}

static bool is_done_in_batches(Task *task, Source source, OptimizeJob *job) {
    const OptimizeOptions *options = job->options;
    bool is_watched = job->hooks->run_pipeline || job->hooks->finish || options->entry.data || dumps_ir(options) ||
                      options->timing || options->verify_diagnostics;
    Buffer *output = &job->result->output;
    if (is_watched || output->failed || !batches_suit_source(options, source.text)) return false;
    size_t length = output->length;
    Context context;
    start_context(&context, task, source, job);
    context.is_tentative = true;
    Status status = context_run(&context, optimize_batches, job);
    if (status != STATUS_OK) context.gap = (Gap){GAP_NONE};
    finish_context(&context, STATUS_OK, job);
    if (status == STATUS_OK) return true;
    buffer_rewind(output, length); /* batches hold their text twice, so the whole module may fit where they did not */
    task->budget.memory_failure = STATUS_OK;
    return false;
}

static Status optimize_source(Task *task, Source source, OptimizeJob *job) {
    if (is_done_in_batches(task, source, job)) return STATUS_OK;
    Context context;
    start_context(&context, task, source, job);
    Status status = job->options->verify_diagnostics ? optimize_expecting(&context, job)
                                                     : context_run(&context, optimize_module, job);
    finish_context(&context, status, job);
    return status;
}

/* A module that is merely invalid does not stop those after it. */
static Status for_each_module(Task *task, Source source, OptimizeJob *job,
                              Status (*work)(Task *, Source, OptimizeJob *)) {
    const OptimizeOptions *options = job->options;
    if (!options->split_input && !options->split_marker.length) return work(task, source, job);
    Text marker = options->split_marker.length ? options->split_marker : TEXT(SPLIT_MARKER), rest = source.text;
    Status outcome = STATUS_OK;
    for (source.first_line = MAXIMUM(source.first_line, 1); true;) {
        const char *found = rest.length ? memmem(rest.data, rest.length, marker.data, marker.length) : NULL;
        source.text = found ? text_between(rest.data, found) : rest;
        Status status = work(task, source, job);
        if (status != STATUS_OK) outcome = status;
        if (!found || (status != STATUS_OK && status != STATUS_INVALID)) return outcome;
        buffer_append_text(&job->result->output,
                           options->output_marker.length ? options->output_marker : TEXT(SPLIT_MARKER));
        buffer_append_character(&job->result->output, '\n');
        for (size_t index = 0; index < source.text.length; index++)
            source.first_line += source.text.data[index] == '\n';
        const char *newline = memrchr(rest.data, '\n', source.text.length);
        source.first_column = marker.length + (newline ? (size_t)(found - newline)
                                                       : source.text.length + MAXIMUM(source.first_column, 1));
        rest = text_drop(rest, source.text.length + marker.length);
    }
}

/* The choice of engine; see handover.h. */

static const char *own_parameter(const OptimizeOptions *options) {
    return options->entry.data              ? "run"
           : options->validate              ? "validate"
           : options->print.terse           ? "terse"
           : options->syntax == SYNTAX_2022 ? "syntax=2022"
                                            : NULL;
}

static void search_pipeline(Context *context, void *job) { parse_steps(context, job); }
static void search_module(Context *context, UNUSED void *argument) { find_own_feature(context); }

static Status search_source(Task *task, Source source, OptimizeJob *job) {
    if (job->own_feature) return STATUS_OK;
    Context context;
    start_context(&context, task, source, job);
    size_t earlier = task->diagnostics.count;
    Status status = context_run(&context, search_pipeline, job);
    if (status == STATUS_OK || status == STATUS_MALFORMED) status = context_run(&context, search_module, NULL);
    /* A module past one of our limits is upstream's to judge. */
    if (status == STATUS_TOO_LARGE && task->budget.memory_failure == STATUS_OK) status = STATUS_OK;
    if (status == STATUS_OK) diagnostics_truncate(&task->diagnostics, earlier);
    job->own_feature = context.own_feature;
    context_destroy(&context);
    return status;
}

static void discard_output(OptimizeResult *result) {
    buffer_rewind(&result->output, 0);
    buffer_rewind(&result->log, 0);
    result->statistics = (OptimizeStatistics){0};
}

static Status optimize_or_hand_over(Task *task, Source source, OptimizeJob *job) {
    size_t earlier = task->diagnostics.count;
    job->own_feature = own_parameter(job->options);
    job->stops_at_gap = job->options->can_hand_over;
    job->gap_advice = "; the engine mlir-opt has it, where sinter-mlir is installed and the engine is left at auto";
    Status status = for_each_module(task, source, job, optimize_source);
    if (status != STATUS_ABANDONED) return status;

    job->stops_at_gap = false;
    diagnostics_truncate(&task->diagnostics, earlier);
    TRY(for_each_module(task, source, job, search_source));
    discard_output(job->result);
    if (!job->own_feature) return STATUS_ABANDONED;

    job->gap_advice = job->advice_text;
    snprintf(job->advice_text, sizeof job->advice_text,
             "; only the engine mlir-opt has it, and only the engine sinter has %s, which is needed too",
             job->own_feature);
    job->result->gap = (Gap){GAP_NONE};
    return for_each_module(task, source, job, optimize_source);
}

Status optimize(Task *task, Source source, const OptimizeOptions *options, const OptimizeHooks *hooks,
                OptimizeResult *result) {
    OptimizeHooks own_hooks = {.run_pipeline = options->validate ? validate_pipeline : NULL};
    if (options->file_name.length) source.name = options->file_name;
    *result = (OptimizeResult){{.budget = &task->budget}, {.budget = &task->budget}};
    OptimizeJob job = {options, hooks ? hooks : &own_hooks, result};
    if (options->engine.length && !text_is(options->engine, "auto") && !text_is(options->engine, "sinter"))
        return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE,
                         "the engine '%.*s' is not here; it needs a daemon that has that toolchain",
                         TEXT_ARGUMENTS(options->engine));
    double start = clock_seconds();
    Status status = optimize_or_hand_over(task, source, &job);
    if (status == STATUS_ABANDONED) return status;
    if (result->gap.is_fatal && (status == STATUS_INVALID || status == STATUS_MALFORMED)) status = STATUS_UNSUPPORTED;
    if (status == STATUS_OK && result->gap.kind != GAP_NONE && job.has_passes && !options->entry.data)
        remark_on_gap(task, result->gap);
    if (options->timing) log_timing(&job, clock_seconds() - start);
    return status == STATUS_OK && (result->output.failed || result->log.failed) ? task_fail_memory(task) : status;
}

void optimize_result_free(OptimizeResult *result) {
    buffer_free(&result->output);
    buffer_free(&result->log);
}
