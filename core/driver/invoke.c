#include "core/driver/invoke.h"

#include "core/dialects/func/func.h"
#include "core/driver/boundary.h"
#include "core/execute/arrays.h"
#include "core/execute/ops/lowered.h"
#include "core/execute/ops/operations.h"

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

static void call_entry(Machine *machine, void *argument) {
    const EntryCall *call = argument;
    const Type *type = type_with_tensors(machine, call->function);
    machine->op = call->function;
    if (call->argument_count != type->inputs.count)
        machine_fail(machine, "@%s takes %u argument%s, but was given %zu", function_name(call->function).data,
                     type->inputs.count, type->inputs.count == 1 ? "" : "s", call->argument_count);
    Datum *arguments = temporary_array(machine, type->inputs.count + type->results.count, sizeof(Datum));
    Datum *results = arguments + type->inputs.count;
    for (uint32_t index = 0; index < type->inputs.count; index++) {
        const char *name =
            call->argument_names ? call->argument_names[index] : arena_format(&machine->context->arena, "arg%u", index);
        arguments[index] = import_argument(machine, &call->arguments[index], type->inputs.items[index], name);
    }
    call_with_tensors(machine, call->function, arguments, results);
    if (call->tensor) {
        *call->tensor = datum_take_tensor(machine, results[0], type->results.items[0]);
        return;
    }
    RunResult *result = call->result;
    if (result) result->values = machine_allocate(machine, type->results.count, sizeof *result->values);
    for (uint32_t index = 0; index < type->results.count; index++) {
        if (result)
            export_result(machine, results[index], type->results.items[index], &result->values[result->value_count++]);
        else
            print_datum_line(machine, results[index], type->results.items[index]);
    }
}

void invoke(Context *context, EntryCall *call) {
    Machine machine;
    machine_initialize(&machine, &standard_operations, context, call->output);
    machine.max_output = call->max_output;
    machine.watcher = call->watcher;
    machine.watcher_user = call->watcher_user;
    machine.begin_stage = call->begin_stage;
    machine.stage_user = call->stage_user;
    machine.is_generated = call->is_generated;
    machine.band_entries = call->band_entries;
    double start = clock_seconds();
    Task *task = machine.task;
    const char *overflow_message = task->overflow_message;
    if (!call->is_generated) task->overflow_message = "integer overflow: a value does not fit in its type";
    Status status = machine_try(&machine, call_entry, call);
    task->overflow_message = overflow_message;
    if (call->result) call->result->compute_seconds = clock_seconds() - start;
    if (call->was_stopped) status = STATUS_OK;
    if (status != STATUS_OK) machine_report(&machine);
    machine_reset(&machine);
    if (status != STATUS_OK) context_escape(context, status);
}
