#include <inttypes.h>

#include "core/dialects/builtin/builtin.h"
#include "core/dialects/tensor/tensor.h"
#include "core/execute/operations.h"

void machine_initialize(Machine *machine, Context *context, Buffer *output) {
    *machine = (Machine){.context = context,
                         .task = context->task,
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

#define FAIL(machine, status, why, format)                                                                             \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    diagnostics_add_list(&(machine)->task->diagnostics, SEVERITY_ERROR, NO_PLACE, format, arguments);                  \
    va_end(arguments);                                                                                                 \
    (machine)->stop = why;                                                                                             \
    context_escape((machine)->context, status)

void machine_fail(Machine *machine, const char *format, ...) { FAIL(machine, STATUS_INVALID, STOP_FAULT, format); }

void machine_fail_limit(Machine *machine, const char *format, ...) {
    FAIL(machine, STATUS_TOO_LARGE, STOP_STEPS, format);
}

void machine_fail_unsupported(Machine *machine, const char *format, ...) {
    FAIL(machine, STATUS_INVALID, STOP_UNSUPPORTED, format);
}

void machine_fail_steps(Machine *machine) { machine_fail_limit(machine, "it takes too many steps"); }

void machine_fail_poison(Machine *machine, const Operation *source) {
    machine_fail(machine, "use of an undefined (poison) value, made by '%s' on line %" PRIu64, operation_name(source),
                 context_place(machine->context, source->location).line);
}

static void fail_poison(UNUSED Context *context, void *argument) {
    const Attempt *attempt = argument;
    machine_fail_poison(attempt->machine, attempt->argument);
}

Status machine_report_poison(Machine *machine, const Operation *source) {
    return context_run(machine->context, fail_poison, &(Attempt){machine, .argument = (void *)source});
}

void refuse_operation(Machine *machine, const Operation *op) {
    machine_fail_unsupported(machine, "'%s' cannot be executed", operation_name(op));
}

uint64_t datum_bits(Machine *machine, Datum datum) {
    if (datum.kind == DATUM_POISON) machine_fail_poison(machine, datum.source);
    if (datum.kind == DATUM_OBJECT) machine_fail_unsupported(machine, "expected a number of at most 64 bits");
    return datum.bits;
}

void machine_release_temporaries(Machine *machine, uint32_t count) {
    while (machine->temporaries.count > count) object_release(list_pop(&machine->temporaries));
}

static Operation *execute(Machine *machine, Operation *op) {
    if (op->definition->evaluate) {
        execute_arithmetic(machine, op);
    } else if (has_trait(op, TRAIT_CONSTANT)) {
        execute_constant(machine, op);
    } else if (has_trait(op, TRAIT_TERMINATOR) || op->code == TENSOR_GENERATE) {
        return execute_control(machine, op);
    } else {
        switch (opcode_dialect(op->code)) {
        case DIALECT_FUNC:
        case DIALECT_CF:
        case DIALECT_SCF: return execute_control(machine, op);
        case DIALECT_COMPLEX: execute_arithmetic(machine, op); break;
        case DIALECT_SPIRV: execute_spirv(machine, op); break;
        case DIALECT_MEMREF:
        case DIALECT_TENSOR: execute_dense(machine, op); break;
        case DIALECT_SPARSE_TENSOR: execute_sparse_tensor(machine, op); break;
        case DIALECT_GRAPHBLAS: execute_graphblas(machine, op); break;
        default:
            if (op->code != BUILTIN_MODULE) refuse_operation(machine, op);
        }
    }
    return machine_finish(machine, op);
}

void machine_run_from(Machine *machine, Operation *op) {
    uint32_t temporaries = machine->temporaries.count;
    while (op) {
        machine->op = op;
        machine_spend(machine, 1);
        op = execute(machine, op);
        machine_release_temporaries(machine, temporaries);
    }
}
