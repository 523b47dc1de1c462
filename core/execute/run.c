#include "core/execute/run.h"

#include "core/dialects/func/func.h"
#include "core/execute/boundary.h"
#include "core/execute/invoke.h"
#include "core/execute/operations.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/verify/verifier.h"
#include "core/passes/pipeline.h"

/* No client holds what sinter-opt prints, but an endless loop must not take all memory. */
#define MAX_COMMAND_LINE_OUTPUT GIBIBYTE

static Operation *sole_public_function(Operation *module) {
    Operation *sole = NULL;
    FOR_EACH_NESTED (op, module) {
        if (op->code != FUNC_FUNC || !symbol_is_public(op)) continue;
        if (sole) return NULL;
        sole = op;
    }
    return sole;
}

/* A function of the top module comes before one of that name in a nested module. */
Operation *find_entry(Context *context, Operation *module, Text entry) {
    Suggestion suggestion = {.word = !entry.length ? TEXT("main") : text_drop(entry, entry.data[0] == '@')};
    Operation *found = NULL;
    FOR_EACH_NESTED (op, module) {
        if (op->code != FUNC_FUNC || !function_entry(op)) continue;
        suggestion_offer(&suggestion, function_name(op).data);
        if (text_equal(function_name(op), suggestion.word) && (!found || operation_parent(op) == module)) found = op;
    }
    if (!found && !entry.length) found = sole_public_function(module);
    if (found) return found;
    if (!entry.length)
        context_fail(context, STATUS_INVALID, UNKNOWN_LOCATION,
                     "the program has no @main, nor just one public function: name the entry");
    context_fail(context, STATUS_INVALID, UNKNOWN_LOCATION, "the program defines no function @%.*s%s",
                 TEXT_ARGUMENTS(suggestion.word),
                 suggestion.nearest ? arena_format(&context->arena, "; did you mean @%s?", suggestion.nearest) : "");
}

void run_passes(Context *context, Operation *module, Text passes) {
    verify_operation(context, module);
    const PipelineStep *steps =
        pipeline_parse(context, standard_passes, passes.data ? passes : TEXT(DEFAULT_RUN_PASSES));
    pipeline_run(context, steps, module, NULL);
    if (steps) verify_operation(context, module);
}

static void call_entry(Machine *machine, void *argument) {
    const Invocation *invocation = argument;
    const Type *type = function_type(invocation->function);
    machine->op = invocation->function;
    if (invocation->argument_count != type->inputs.count)
        machine_fail(machine, "@%s takes %u argument%s, but was given %zu", function_name(invocation->function).data,
                     type->inputs.count, type->inputs.count == 1 ? "" : "s", invocation->argument_count);
    Datum *arguments = temporary_array(machine, type->inputs.count + type->results.count, sizeof(Datum));
    Datum *results = arguments + type->inputs.count;
    for (uint32_t index = 0; index < type->inputs.count; index++) {
        const char *name = invocation->argument_names ? invocation->argument_names[index]
                                                      : arena_format(&machine->context->arena, "arg%u", index);
        arguments[index] = import_argument(machine, &invocation->arguments[index], type->inputs.items[index], name);
    }
    machine_call(machine, invocation->function, arguments, results);
    RunResult *result = invocation->result;
    if (result) result->values = machine_allocate(machine, type->results.count, sizeof *result->values);
    for (uint32_t index = 0; index < type->results.count; index++) {
        if (result)
            export_result(machine, results[index], type->results.items[index], &result->values[result->value_count++]);
        else
            print_datum_line(machine, results[index], type->results.items[index]);
    }
}

void invoke(Context *context, Invocation *invocation) {
    Machine machine;
    machine_initialize(&machine, context, invocation->output);
    machine.max_output = invocation->max_output;
    machine.watcher = invocation->watcher;
    machine.watcher_user = invocation->watcher_user;
    double start = clock_seconds();
    Status status = machine_try(&machine, call_entry, invocation);
    if (invocation->result) invocation->result->compute_seconds = clock_seconds() - start;
    if (invocation->was_taken) status = STATUS_OK;
    if (status != STATUS_OK) machine_report(&machine);
    machine_reset(&machine);
    if (status != STATUS_OK) context_escape(context, status);
}

Status run_in_context(Task *task, void (*work)(Context *, void *), void *argument) {
    Context context;
    context_initialize(&context, task, &standard_registry);
    Status status = context_run(&context, work, argument);
    context_destroy(&context);
    return status;
}

typedef struct ProgramRun {
    const RunRequest *request;
    RunResult *result;
} ProgramRun;

static void run_text(Context *context, void *argument) {
    const RunRequest *request = ((ProgramRun *)argument)->request;
    RunResult *result = ((ProgramRun *)argument)->result;
    double start = clock_seconds();
    context->source = request->program;
    Operation *module = parse_module(context);
    run_passes(context, module, request->passes);
    result->optimize_seconds = clock_seconds() - start;
    invoke(context, &(Invocation){.function = find_entry(context, module, request->entry),
                                  .arguments = request->arguments,
                                  .argument_count = request->argument_count,
                                  .output = &result->output,
                                  .max_output = request->max_output ? request->max_output : DEFAULT_MAX_OUTPUT,
                                  .result = result});
}

Status run_program(Task *task, const RunRequest *request, RunResult *result) {
    *result = (RunResult){.output.budget = &task->budget};
    return run_in_context(task, run_text, &(ProgramRun){request, result});
}

void run_result_free(RunResult *result) {
    for (size_t index = 0; index < result->value_count; index++) matrix_free(&result->values[index].matrix);
    memory_free(result->values);
    buffer_free(&result->output);
    *result = (RunResult){0};
}

void run_and_print(Context *context, Operation *module, Buffer *output, void *entry) {
    invoke(context, &(Invocation){.function = find_entry(context, module, *(const Text *)entry),
                                  .output = output,
                                  .max_output = MAX_COMMAND_LINE_OUTPUT});
}
