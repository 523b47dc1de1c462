/* The interpreter's state. Calls run one way: ops/ calls kernels/, both call the machine, and the machine reaches an op
 * only through its OperationTable.
 *
 * It runs under context_run and fails by escaping, which leaks nothing: all its memory is the
 * context's or belongs to an object, and the machine lists its objects. */
#pragma once

#include "core/dialects/registry.h"
#include "core/execute/objects.h"
#include "core/ir/analysis/symbols.h"
#include "core/sparse/chain.h"

/* Calls never recurse in C, so these bound memory and not the thread's stack. */
enum { MAX_CALL_DEPTH = 100000 };
#define MAX_STACK_BYTES (256 * MEBIBYTE)
/* A kernel that calls back into the interpreter does recurse. */
enum { MAX_CALLBACK_DEPTH = 8 };

typedef LIST_OF(Datum) DatumList;

typedef struct Frame {
    Datum *slots; /* indexed by each value's `scratch` */
    uint32_t slot_count;
    Operation *call; /* NULL if the function was called from C */
} Frame;

typedef enum Stop {
    STOP_FAULT,       /* the program did what is undefined, or met a limit of its task */
    STOP_UNSUPPORTED, /* it needs what we cannot run */
    STOP_STEPS,
} Stop;

/* Sets the op's results. */
typedef void OperationHandler(Machine *machine, Operation *op);

/* What ops mean. */
typedef struct OperationTable {
    OperationHandler *arithmetic, *constant; /* for an op whose row has `evaluate`, or TRAIT_CONSTANT */
    OperationHandler *dialects[DIALECT_COUNT];
    /* For terminators, ops that enter a region and those with no handler. Returns the op to run next, or NULL to go
     * back to C. */
    Operation *(*control)(Machine *machine, Operation *op);
} OperationTable;

/* Hears of a chain just before it runs, and may escape instead. */
typedef void ChainWatcher(Machine *machine, const Chain *chain, void *user);

/* Hears that the budget's `progress` will now measure the work up to this share of the whole. */
typedef void StageWatcher(void *user, double end);

/* Start with machine_initialize; a machine must not move. While it has a frame, it holds the `scratch` of ops and
 * values. */
struct Machine {
    Context *context;
    Task *task;

    /* Settings. */
    const OperationTable *operations;
    Buffer *output;
    size_t max_output;
    uint64_t steps_left; /* ops, and elements of dense values */
    /* For comparing runs: whatever a correct pass may change is poison, such as fresh memory or the bits of a NaN, and
     * printing shows poison and every digit. */
    bool is_strict;
    bool has_exact_integers; /* as the module of the function that was called from C asks */
    ChainWatcher *watcher;
    void *watcher_user;
    StageWatcher *begin_stage; /* optional, and for a function with no loop or call */
    void *stage_user;
    bool is_generated;     /* a front end wrote the program, so the message of an assertion is the whole error */
    uint64_t band_entries; /* for tests: the most that a band of a graphblas.by_rows should have; or 0 */

    const Operation *op; /* the one running, which an error names */
    Datum *slots;        /* the innermost frame's */
    LIST_OF(Frame) frames;
    size_t stack_bytes;
    uint32_t callback_depth;
    uint64_t chains_run;
    struct RowBand *band;                      /* inside a graphblas.by_rows */
    double weight_before, weight_done, weight; /* of the ops before the running one, of those up to it, and of all */
    DatumList passing;                         /* values on their way to a block or a caller */

    Object *objects;
    LIST_OF(Object *) temporaries; /* each new object is held here until the running op ends */
    Arena lanes;                   /* for arithmetic wider than 64 bits */

    SymbolTables symbols;
    Map frame_sizes, callees, chains, plans, constants; /* what was worked out on first meeting an op */
    LIST_OF(NumberList) last_uses; /* by an op's `scratch`: the slots that nothing needs once it has run */

    /* Why the last machine_try failed. */
    Stop stop;
    Diagnostics errors;
};

void machine_initialize(Machine *machine, const OperationTable *operations, Context *context, Buffer *output);
/* Frees every object and frame; the machine can run again. */
void machine_reset(Machine *machine);
/* Catches whatever `work` fails with, and keeps the error from the task until machine_report. */
Status machine_try(Machine *machine, void (*work)(Machine *, void *), void *argument);
const char *machine_error(const Machine *machine);
/* Gives the task the last error, at the op that met it. */
void machine_report(Machine *machine);

/* Each ends the run with an error at the running op. */
_Noreturn void machine_fail(Machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void machine_fail_limit(Machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void machine_fail_unsupported(Machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void machine_fail_poison(Machine *machine, const Operation *source);
/* The same error, from where a jump would leak. */
Status machine_report_poison(Machine *machine, const Operation *source);
_Noreturn void machine_fail_steps(Machine *machine);
_Noreturn void refuse_operation(Machine *machine, const Operation *op);
/* For a function that has reported its own failure to the task. */
static inline void machine_check(Machine *machine, Status status) {
    if (UNLIKELY(status != STATUS_OK)) context_escape(machine->context, status);
}
static inline void machine_spend(Machine *machine, uint64_t steps) {
    if (UNLIKELY(steps > machine->steps_left)) machine_fail_steps(machine);
    machine->steps_left -= steps;
    context_step(machine->context);
}

/* For one wide computation, whose results last until the next. */
static inline Arena *machine_lane_arena(Machine *machine) {
    if (UNLIKELY(machine->lanes.chunks)) arena_free(&machine->lanes);
    machine->lanes.escape = machine->context->arena.escape;
    return &machine->lanes;
}

/* Values. A datum that is read is borrowed from its slot; one that is stored gains a reference. */

static inline Datum machine_get(const Machine *machine, const Value *value) { return machine->slots[value->scratch]; }
static inline void machine_set(Machine *machine, const Value *value, Datum datum) {
    Datum old = machine->slots[value->scratch];
    machine->slots[value->scratch] = datum_retain(datum);
    datum_release(old);
}
static inline Datum operand_datum(const Machine *machine, const Operation *op, size_t index) {
    return machine_get(machine, operand_of(op, index));
}
static inline void set_result(Machine *machine, const Operation *op, Datum datum) {
    machine_set(machine, result_of(op, 0), datum);
}
/* Of a scalar of at most 64 bits. Poison is an error. */
uint64_t datum_bits(Machine *machine, Datum datum);
static inline uint64_t operand_bits(Machine *machine, const Operation *op, size_t index) {
    return datum_bits(machine, operand_datum(machine, op, index));
}
static inline int64_t sign_extend(uint64_t bits, uint32_t width) {
    return width ? (int64_t)(bits << (64 - width)) >> (64 - width) : 0;
}
static inline uint64_t width_mask(uint32_t width) { return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1; }
/* Whether `op` is the last to need `value`, so that it may write over what nothing else holds. */
bool machine_is_last_use(const Machine *machine, const Operation *op, const Value *value);

/* Running code from C. The results are temporaries. */

/* The function must have a body. */
void machine_call(Machine *machine, Operation *function, const Datum *arguments, Datum *results);
/* A region of a graphblas op in the running function. It takes as many of the arguments as it has. */
Datum machine_run_region(Machine *machine, Block *body, const Datum *arguments);
/* Lets go of the temporaries made since there were `count`. */
void machine_release_temporaries(Machine *machine, uint32_t count);

/* For control flow. */

void machine_push_frame(Machine *machine, const Operation *function, Operation *call);
/* Returns the frame's call. */
Operation *machine_pop_frame(Machine *machine);
/* Frees what `op` was the last to need, and returns the op after it. */
Operation *machine_finish(Machine *machine, const Operation *op);
/* For a call or a loop that has passed its operands on: lets go of those that only its callee or body still needs,
 * which may then change them in place. */
void machine_give_up_operands(Machine *machine, const Operation *op);
/* Values pass in two steps, since a block may receive its own arguments in another order. */
static inline void machine_pass(Machine *machine, Datum datum) {
    list_push(&machine->context->arena, &machine->passing, datum_retain(datum));
}
static inline void machine_receive(Machine *machine, const Value *value, uint32_t index) {
    datum_release(machine->slots[value->scratch]);
    machine->slots[value->scratch] = machine->passing.items[index];
}
/* Gives the block what was passed, and returns its first op. */
Operation *machine_enter_block(Machine *machine, const Block *block);
