/* Gives each value of a function a slot, and frees each object as soon as its last user has run. */
#include "core/dialects/func/func.h"
#include "core/execute/machine.h"

enum { SCRATCH_OF_MACHINE = SCRATCH_OF_VALUES | SCRATCH_OF_OPERATIONS };

static Operation *next_in_function(const Operation *op, const Operation *function) {
    return has_trait(op, TRAIT_ISOLATED) ? walk_skip(op, function) : walk_next(op, function);
}

/* Set in a slot's number if the last user takes the value as an operand, and has no use for it in its regions. */
#define ONLY_AS_OPERAND (UINT32_C(1) << 31)

/* Past this many blocks in which it is live, a value lasts until its slot is set again or the function returns. */
enum { MAX_LIVE_BLOCKS = 256 };

typedef struct Lifetime {
    Machine *machine;
    const Value *value;
    Map last_users;   /* of each block, at any depth: the last op that uses the value or holds one that does */
    BlockList blocks; /* those of the value's own region */
    Map live_blocks;  /* which need it on entry */
} Lifetime;

static void note_user(Lifetime *life, Operation *user) {
    Arena *arena = &life->machine->context->arena;
    for (; user; user = operation_parent(user)) {
        context_step(life->machine->context);
        const Operation *known = map_get(&life->last_users, user->block);
        bool is_outermost = user->block->region == value_block(life->value)->region;
        if (!known || operation_is_before(known, user)) map_put(arena, &life->last_users, user->block, user);
        if (!known && is_outermost) list_push(arena, &life->blocks, user->block);
        if (known || is_outermost) return;
    }
}

/* Goes back from the users to the definition. */
static bool find_live_blocks(Lifetime *life) {
    Arena *arena = &life->machine->context->arena;
    BlockList pending = {0};
    size_t count = 0;
    for (uint32_t index = 0; index < life->blocks.count; index++) list_push(arena, &pending, life->blocks.items[index]);
    while (pending.count && count <= MAX_LIVE_BLOCKS) {
        context_step(life->machine->context);
        Block *block = list_pop(&pending);
        if (block == value_block(life->value) || map_get(&life->live_blocks, block)) continue;
        map_put(arena, &life->live_blocks, block, block);
        count++;
        for (const Edge *edge = block->predecessors; edge; edge = edge->next)
            list_push(arena, &pending, edge->owner->block);
    }
    list_release(arena, &pending);
    return count <= MAX_LIVE_BLOCKS;
}

static bool is_needed_after(const Lifetime *life, const Block *block) {
    for (uint32_t index = 0; index < block->last->successor_count; index++)
        if (map_get(&life->live_blocks, successor_of(block->last, index))) return true;
    return false;
}

/* Nothing reads the value after `last`, and so nothing does after its last user in a region that runs at most once. */
static void end_life(const Lifetime *life, Operation *last) {
    Machine *machine = life->machine;
    uint32_t slot = life->value->scratch | ONLY_AS_OPERAND;
    for (uint32_t region = 0; region < last->region_count; region++)
        FOR_EACH_BLOCK (block, region_of(last, region)) {
            context_step(machine->context);
            Operation *inner = map_get(&life->last_users, block);
            if (inner) slot &= ~ONLY_AS_OPERAND;
            if (inner && has_trait(last, TRAIT_REGIONS_RUN_ONCE) && !block->last->successor_count)
                end_life(life, inner);
        }
    Arena *arena = &machine->context->arena;
    if (!last->scratch) {
        list_push(arena, &machine->last_uses, (NumberList){0});
        last->scratch = machine->last_uses.count;
    }
    list_push(arena, &machine->last_uses.items[last->scratch - 1], slot);
}

static void assign_slot(Machine *machine, uint32_t *slot_count, Value *value) {
    value->scratch = (*slot_count)++;
    if (type_fits_datum(value->type)) return;
    Lifetime life = {machine, value};
    if (!value->uses && value_definition(value)) end_life(&life, value_definition(value));
    FOR_EACH_USE (use, value) note_user(&life, use->owner);
    bool is_known = find_live_blocks(&life);
    for (uint32_t index = 0; is_known && index < life.blocks.count; index++)
        if (!is_needed_after(&life, life.blocks.items[index]))
            end_life(&life, map_get(&life.last_users, life.blocks.items[index]));
    Arena *arena = &machine->context->arena;
    map_release(arena, &life.last_users);
    map_release(arena, &life.live_blocks);
    list_release(arena, &life.blocks);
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

static void release_last_uses(Machine *machine, const Operation *op, uint32_t required_flag) {
    NumberList slots = last_uses_at(machine, op);
    for (uint32_t index = 0; index < slots.count; index++) {
        if (required_flag & ~slots.items[index]) continue;
        Datum *slot = &machine->slots[slots.items[index] & ~ONLY_AS_OPERAND];
        datum_release(*slot);
        *slot = datum_of_bits(0);
    }
}

Operation *machine_finish(Machine *machine, const Operation *op) {
    release_last_uses(machine, op, 0);
    return op->next;
}

void machine_give_up_operands(Machine *machine, const Operation *op) {
    release_last_uses(machine, op, ONLY_AS_OPERAND);
}

bool machine_is_last_use(const Machine *machine, const Operation *op, const Value *value) {
    NumberList slots = last_uses_at(machine, op);
    for (uint32_t index = 0; index < slots.count; index++)
        if (slots.items[index] == (value->scratch | ONLY_AS_OPERAND)) return true;
    return false;
}

Operation *machine_enter_block(Machine *machine, const Block *block) {
    for (uint32_t index = 0; index < machine->passing.count; index++)
        machine_receive(machine, argument_of(block, index), index);
    machine->passing.count = 0;
    return block->first;
}
