/* Starts a machine, runs ops through its table, and catches their errors. */
#include "core/execute/machine.h"

#include "core/dialects/common/exact_integers.h"
#include "core/dialects/func/func.h"
#include "core/dialects/tensor/tensor.h"

void machine_initialize(Machine *machine, const OperationTable *operations, Context *context, Buffer *output) {
    *machine = (Machine){.context = context,
                         .task = context->task,
                         .operations = operations,
                         .output = output,
                         .max_output = SIZE_MAX,
                         .steps_left = UINT64_MAX,
                         .lanes = {.budget = &context->task->budget},
                         .symbols = {.context = context}};
}

static void give_back_slots(Machine *machine, const Frame *frame) {
    arena_give_back(&machine->context->arena, frame->slots, frame->slot_count * sizeof(Datum));
}

void machine_reset(Machine *machine) {
    /* Objects hold one another, so all let go before any is freed. */
    for (Object *object = machine->objects; object; object = object->next) object->references = SIZE_MAX;
    for (Object *object = machine->objects; object; object = object->next)
        if (object->class->clear) object->class->clear(object);
    while (machine->objects) object_destroy(machine->objects);
    while (machine->frames.count) give_back_slots(machine, &list_pop(&machine->frames));
    machine->passing.count = machine->temporaries.count = machine->callback_depth = 0;
    machine->stack_bytes = 0;
    machine->band = NULL;
    map_release(&machine->context->arena, &machine->constants);
    arena_free(&machine->lanes);
    diagnostics_clear(&machine->errors);
}

typedef struct Attempt {
    Machine *machine;
    void (*work)(Machine *, void *);
    void *argument;
} Attempt;

static void make_attempt(UNUSED Context *context, void *argument) {
    const Attempt *attempt = argument;
    attempt->work(attempt->machine, attempt->argument);
}

Status machine_try(Machine *machine, void (*work)(Machine *, void *), void *argument) {
    Diagnostics earlier = machine->task->diagnostics;
    machine->task->diagnostics = (Diagnostics){0};
    machine->stop = STOP_FAULT;
    Status status = context_run(machine->context, make_attempt, &(Attempt){machine, work, argument});
    diagnostics_clear(&machine->errors);
    machine->errors = machine->task->diagnostics;
    machine->task->diagnostics = earlier;
    return status;
}

const char *machine_error(const Machine *machine) {
    const Diagnostic *error = diagnostics_first_error(&machine->errors);
    return error ? error->message : "the run was stopped";
}

static void report_at_operation(Context *context, void *argument) {
    const Machine *machine = argument;
    const Diagnostic *error = diagnostics_first_error(&machine->errors);
    if (error && (error->place.line || error->place.file.length)) /* a step of a fused op, or an operand */
        diagnostics_add(&context->task->diagnostics, SEVERITY_ERROR, error->place, "%s", error->message);
    else
        context_report(context, SEVERITY_ERROR, machine->op ? machine->op->location : UNKNOWN_LOCATION, "%s",
                       machine_error(machine));
}

void machine_report(Machine *machine) {
    /* Finding a line takes memory, which may be what ran out. */
    Diagnostics errors = machine->errors;
    machine->errors = (Diagnostics){0};
    machine_reset(machine);
    machine->errors = errors;
    context_run(machine->context, report_at_operation, machine);
}

static Operation *execute(Machine *machine, Operation *op) {
    const OperationTable *table = machine->operations;
    OperationHandler *handler = op->definition->evaluate        ? table->arithmetic
                                : has_trait(op, TRAIT_CONSTANT) ? table->constant
                                                                : table->dialects[opcode_dialect(op->code)];
    if (!handler || has_trait(op, TRAIT_TERMINATOR) || op->code == TENSOR_GENERATE) return table->control(machine, op);
    handler(machine, op);
    return machine_finish(machine, op);
}

/* Runs ops until one has no next. */
static void run_from(Machine *machine, Operation *op) {
    uint32_t temporaries = machine->temporaries.count;
    while (op) {
        machine->op = op;
        machine_spend(machine, 1);
        op = execute(machine, op);
        if (machine->temporaries.count > temporaries) machine_release_temporaries(machine, temporaries);
    }
}

/* Runs a block until it returns to C, and takes what it passed. */
static void run_block(Machine *machine, const Block *block, const Datum *arguments, Datum *results) {
    const Operation *caller = machine->op;
    if (machine->callback_depth++ > MAX_CALLBACK_DEPTH)
        machine_fail_unsupported(machine, "graphblas ops nest more than %d deep", MAX_CALLBACK_DEPTH);
    for (uint32_t index = 0; index < block->arguments.count; index++) machine_pass(machine, arguments[index]);
    run_from(machine, machine_enter_block(machine, block));
    for (uint32_t index = 0; index < machine->passing.count; index++) {
        results[index] = machine->passing.items[index];
        if (results[index].kind == DATUM_OBJECT)
            list_push(&machine->context->arena, &machine->temporaries, results[index].object);
    }
    machine->passing.count = 0;
    if (--machine->callback_depth) machine->op = caller;
}

void machine_call(Machine *machine, Operation *function, const Datum *arguments, Datum *results) {
    machine->has_exact_integers = operation_wants_exact_integers(function);
    machine_push_frame(machine, function, NULL);
    run_block(machine, function_entry(function), arguments, results);
}

Datum machine_run_region(Machine *machine, Block *body, const Datum *arguments) {
    Datum result = {0};
    run_block(machine, body, arguments, &result);
    return result;
}
