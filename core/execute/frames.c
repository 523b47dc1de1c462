/* Gives each value of a function a slot, and frees each object as soon as its last user has run. */
#include "core/dialects/func/func.h"
#include "core/execute/machine.h"

enum { SCRATCH_OF_MACHINE = SCRATCH_OF_VALUES | SCRATCH_OF_OPERATIONS };

static Operation *next_in_function(const Operation *op, const Operation *function) {
    return has_trait(op, TRAIT_ISOLATED) ? walk_skip(op, function) : walk_next(op, function);
}

/* The op of the value's own block after which it is never read; NULL if a branch leads to a reader, or if an argument
 * has none. Such a value lives until its slot is set again or the function returns. */
static Operation *last_user(Context *context, const Value *value) {
    const Block *block = value_block(value);
    Operation *last = value_definition(value);
    FOR_EACH_USE (use, value) {
        context_step(context);
        Operation *user = region_find_ancestor(block->region, use->owner);
        if (!user || user->block != block) return NULL;
        if (!last || operation_is_before(last, user)) last = user;
    }
    return last;
}

static void assign_slot(Machine *machine, uint32_t *slot_count, Value *value) {
    value->scratch = (*slot_count)++;
    Operation *last = type_fits_datum(value->type) ? NULL : last_user(machine->context, value);
    if (!last) return;
    Arena *arena = &machine->context->arena;
    if (!last->scratch) {
        list_push(arena, &machine->last_uses, (NumberList){0});
        last->scratch = machine->last_uses.count;
    }
    list_push(arena, &machine->last_uses.items[last->scratch - 1], value->scratch);
}

static void assign_argument_slots(Machine *machine, uint32_t *slot_count, const Operation *op) {
    for (uint32_t region = 0; region < op->region_count; region++)
        FOR_EACH_BLOCK (block, region_of(op, region)) {
            for (uint32_t index = 0; index < block->arguments.count; index++)
                assign_slot(machine, slot_count, argument_of(block, index));
        }
}

static uint32_t frame_size(Machine *machine, const Operation *function) {
    uint32_t *slot_count = map_get(&machine->frame_sizes, function);
    if (slot_count) return *slot_count;
    slot_count = ARENA_NEW(&machine->context->arena, uint32_t);
    Operation *first = walk_next(function, function);
    for (Operation *op = first; op; op = next_in_function(op, function)) op->scratch = 0;
    assign_argument_slots(machine, slot_count, function);
    for (Operation *op = first; op; op = next_in_function(op, function)) {
        context_step(machine->context);
        for (uint32_t index = 0; index < op->result_count; index++)
            assign_slot(machine, slot_count, result_of(op, index));
        if (!has_trait(op, TRAIT_ISOLATED)) assign_argument_slots(machine, slot_count, op);
    }
    map_put(&machine->context->arena, &machine->frame_sizes, function, slot_count);
    return *slot_count;
}

/* Others may have used the scratch fields since the last call from C, so all slots are assigned anew. */
static void claim_scratch(Machine *machine) {
    Arena *arena = &machine->context->arena;
    scratch_claim(machine->context, SCRATCH_OF_MACHINE);
    map_release(arena, &machine->frame_sizes);
    for (; machine->last_uses.count; machine->last_uses.count--) list_release(arena, &list_last(&machine->last_uses));
}

void machine_push_frame(Machine *machine, const Operation *function, Operation *call) {
    if (machine->frames.count == 0) claim_scratch(machine);
    uint32_t slot_count = frame_size(machine, function);
    size_t bytes = slot_count * sizeof(Datum);
    if (machine->frames.count == MAX_CALL_DEPTH || machine->stack_bytes + bytes > MAX_STACK_BYTES) {
        machine->stop = STOP_STEPS;
        machine_check(machine, task_fail(machine->task, STATUS_INVALID, NO_PLACE,
                                         "endless recursion? Calls nest %u deep, and the limit is %d calls or %zu MiB",
                                         machine->frames.count, MAX_CALL_DEPTH, MAX_STACK_BYTES / MEBIBYTE));
    }
    Arena *arena = &machine->context->arena;
    Datum *slots = memset(arena_borrow(arena, bytes), 0, bytes);
    list_push(arena, &machine->frames, (Frame){slots, slot_count, call});
    machine->slots = slots;
    machine->stack_bytes += bytes;
}

Operation *machine_pop_frame(Machine *machine) {
    Frame frame = list_pop(&machine->frames);
    for (uint32_t slot = 0; slot < frame.slot_count; slot++) datum_release(frame.slots[slot]);
    arena_give_back(&machine->context->arena, frame.slots, frame.slot_count * sizeof(Datum));
    machine->stack_bytes -= frame.slot_count * sizeof(Datum);
    machine->slots = machine->frames.count ? list_last(&machine->frames).slots : NULL;
    if (machine->frames.count == 0) scratch_release(machine->context, SCRATCH_OF_MACHINE);
    return frame.call;
}

static NumberList last_uses_at(const Machine *machine, const Operation *op) {
    return op->scratch ? machine->last_uses.items[op->scratch - 1] : (NumberList){0};
}

Operation *machine_finish(Machine *machine, const Operation *op) {
    NumberList slots = last_uses_at(machine, op);
    for (uint32_t index = 0; index < slots.count; index++) {
        datum_release(machine->slots[slots.items[index]]);
        machine->slots[slots.items[index]] = datum_of_bits(0);
    }
    return op->next;
}

bool machine_is_last_use(const Machine *machine, const Operation *op, const Value *value) {
    NumberList slots = last_uses_at(machine, op);
    for (uint32_t index = 0; index < slots.count; index++)
        if (slots.items[index] == value->scratch) return true;
    return false;
}

Operation *machine_enter_block(Machine *machine, const Block *block) {
    for (uint32_t index = 0; index < machine->passing.count; index++)
        machine_receive(machine, argument_of(block, index), index);
    machine->passing.count = 0;
    return block->first;
}
