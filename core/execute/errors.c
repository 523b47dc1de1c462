/* How a run ends with an error. */
#include <inttypes.h>

#include "core/execute/machine.h"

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

typedef struct PoisonUse {
    Machine *machine;
    const Operation *source;
} PoisonUse;

static void fail_poison(UNUSED Context *context, void *argument) {
    const PoisonUse *use = argument;
    machine_fail_poison(use->machine, use->source);
}

Status machine_report_poison(Machine *machine, const Operation *source) {
    return context_run(machine->context, fail_poison, &(PoisonUse){machine, source});
}

void refuse_operation(Machine *machine, const Operation *op) {
    machine_fail_unsupported(machine, "'%s' cannot be executed", operation_name(op));
}
