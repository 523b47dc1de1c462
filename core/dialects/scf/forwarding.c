/* Simplifies the values that an op and its terminators forward to its block arguments and results.
 *
 * They travel in channels. Every source of a channel (the op itself, or a terminator) has one operand for each slot,
 * and any of them may reach that slot's sinks: an argument of one block, a result, or both. */
#include "core/dialects/scf/patterns.h"

typedef struct Channel {
    uint32_t slots, first_slot; /* an op's slots are numbered through all its channels */
    Block *block;               /* NULL if no arguments receive it */
    bool reaches_results;
} Channel;

/* scf.while has two channels: into its first region, and out of it. */
typedef struct Forwarding {
    Operation *op;
    Channel channels[2];
    uint32_t channel_count, slots;
} Forwarding;

static Forwarding flow_of(Operation *op) {
    Channel out = {.slots = op->result_count, .reaches_results = true};
    if (op->code == SCF_FOR) out.block = body_of(op, 0);
    if (op->code != SCF_WHILE) return (Forwarding){op, {out}, 1, out.slots};
    out.block = body_of(op, WHILE_AFTER);
    out.first_slot = op->operand_count;
    Channel in = {.slots = op->operand_count, .block = body_of(op, WHILE_BEFORE)};
    return (Forwarding){op, {in, out}, 2, in.slots + out.slots};
}

/* The channel that an op of the flow, or a terminator directly inside it, feeds; NULL for any other op. */
static const Channel *channel_fed_by(const Forwarding *flow, const Operation *source) {
    if (source == flow->op) return flow->channels[0].block ? &flow->channels[0] : NULL;
    if ((source->code != SCF_YIELD && source->code != SCF_CONDITION) || operation_parent(source) != flow->op)
        return NULL;
    return &flow->channels[source->code == SCF_CONDITION];
}

/* The channel's source after `source`; its first after NULL. */
static Operation *next_source(const Forwarding *flow, const Channel *channel, const Operation *source) {
    Operation *op = flow->op;
    if (!source && channel_fed_by(flow, op) == channel) return op;
    const Block *block = source == op || !source ? NULL : source->block;
    const Region *region = block ? block->region : region_of(op, 0), *end = region_of(op, op->region_count);
    for (block = block ? block->next : region->first; region < end; block = ++region < end ? region->first : NULL)
        for (; block; block = block->next)
            if (channel_fed_by(flow, block->last) == channel) return block->last;
    return NULL;
}

#define FOR_EACH_CHANNEL(channel, flow)                                                                                \
    for (const Channel *channel = (flow)->channels; channel < (flow)->channels + (flow)->channel_count; channel++)
#define FOR_EACH_SOURCE(source, flow, channel)                                                                         \
    for (Operation *source = next_source(flow, channel, NULL); source; source = next_source(flow, channel, source))

/* Slots come last among a source's operands, and among a block's arguments. */
static Value *forwarded(const Channel *channel, const Operation *source, uint32_t slot) {
    return operand_of(source, source->operand_count - channel->slots + slot);
}

typedef enum SlotSink { SINK_ARGUMENT, SINK_RESULT, SINK_COUNT } SlotSink;

/* NULL if the channel has no such sink. */
static Value *sink_of(const Forwarding *flow, const Channel *channel, SlotSink sink, uint32_t slot) {
    if (sink == SINK_RESULT) return channel->reaches_results ? result_of(flow->op, slot) : NULL;
    return channel->block ? argument_of(channel->block, channel->block->arguments.count - channel->slots + slot) : NULL;
}

static bool slot_is_used(const Forwarding *flow, const Channel *channel, uint32_t slot) {
    for (SlotSink sink = 0; sink < SINK_COUNT; sink++) {
        const Value *value = sink_of(flow, channel, sink, slot);
        if (value && value->uses) return true;
    }
    return false;
}

/* Returns whether there was a use. */
static bool replace_sink(Rewriter *rewriter, Value *sink, Value *value) {
    if (!sink || !sink->uses) return false;
    rewriter_replace_uses(rewriter, sink, value);
    return true;
}

/* Slots that hold one value only */

static bool is_slot_argument(const Forwarding *flow, const Value *value) {
    if (!value->is_argument) return false;
    FOR_EACH_CHANNEL (channel, flow)
        if (value->owner == channel->block) return value->index >= channel->block->arguments.count - channel->slots;
    return false;
}

/* What a slot is known to hold: NULL for nothing yet, a value from outside the op, or this. */
static Value *const varying = (Value *)sizeof(Value);

static Value *join(Value *known, Value *value) { return !known || known == value ? value : varying; }

/* Of the values that come to a slot straight from a source, and not out of another slot. */
static Value *join_direct_values(const Forwarding *flow, const Channel *channel, uint32_t slot) {
    Value *known = NULL;
    FOR_EACH_SOURCE (source, flow, channel) {
        Value *value = forwarded(channel, source, slot);
        if (is_slot_argument(flow, value)) continue;
        known = block_owner(value_block(value)) == flow->op ? varying : join(known, value);
        if (known == varying) break;
    }
    return known;
}

static bool may_have_constant_slot(const Forwarding *flow) {
    FOR_EACH_CHANNEL (channel, flow)
        for (uint32_t slot = 0; slot < channel->slots; slot++)
            if (join_direct_values(flow, channel, slot) != varying) return true;
    return false;
}

/* Spreads what is known from each slot to those that its argument is forwarded to. A slot changes at most twice. */
static void propagate(Context *context, const Forwarding *flow, Value **known) {
    NumberList pending = {0};
    for (uint32_t slot = 0; slot < flow->slots; slot++)
        if (known[slot]) list_push(&context->arena, &pending, slot);
    while (pending.count) {
        uint32_t slot = (uint32_t)list_pop(&pending);
        const Channel *from = &flow->channels[slot >= flow->channels[0].slots];
        if (!from->block) continue;
        FOR_EACH_USE (use, sink_of(flow, from, SINK_ARGUMENT, slot - from->first_slot)) {
            const Channel *to = channel_fed_by(flow, use->owner);
            uint32_t from_end = use->owner->operand_count - use_index(use);
            if (!to || from_end > to->slots) continue;
            uint32_t target = to->first_slot + to->slots - from_end;
            Value *joined = join(known[target], known[slot]);
            if (joined != known[target]) list_push(&context->arena, &pending, target);
            known[target] = joined;
        }
    }
    list_release(&context->arena, &pending);
}

/* A slot that only one value from outside can reach is that value. */
bool use_only_forwarded_value(Rewriter *rewriter, Operation *op) {
    Forwarding flow = flow_of(op);
    if (!may_have_constant_slot(&flow)) return false;
    Arena *arena = &rewriter->context->arena;
    Value **known = arena_borrow(arena, flow.slots * sizeof *known);
    FOR_EACH_CHANNEL (channel, &flow)
        for (uint32_t slot = 0; slot < channel->slots; slot++)
            known[channel->first_slot + slot] = join_direct_values(&flow, channel, slot);
    propagate(rewriter->context, &flow, known);

    bool changed = false;
    FOR_EACH_CHANNEL (channel, &flow)
        for (uint32_t slot = 0; slot < channel->slots; slot++) {
            Value *value = known[channel->first_slot + slot];
            for (SlotSink sink = 0; sink < SINK_COUNT && value && value != varying; sink++)
                changed |= replace_sink(rewriter, sink_of(&flow, channel, sink, slot), value);
        }
    arena_give_back(arena, known, flow.slots * sizeof *known);
    return changed;
}

/* Equal slots */

typedef struct ChannelSlot {
    const Forwarding *flow;
    const Channel *channel;
    uint32_t index;
} ChannelSlot;

/* A slot's item in a table is its index plus one. */
static bool slots_are_equal(const void *item, const void *key) {
    const ChannelSlot *slot = key;
    FOR_EACH_SOURCE (source, slot->flow, slot->channel)
        if (forwarded(slot->channel, source, (uintptr_t)item - 1) != forwarded(slot->channel, source, slot->index))
            return false;
    return true;
}

static bool merge_equal_slots(Rewriter *rewriter, const Forwarding *flow, const Channel *channel) {
    Table firsts = {0};
    bool changed = false;
    for (uint32_t index = 0; index < channel->slots; index++) {
        uint64_t hash = 0;
        FOR_EACH_SOURCE (source, flow, channel) hash = hash_pointer(hash, forwarded(channel, source, index));
        uintptr_t first = (uintptr_t)table_find(&firsts, hash, slots_are_equal, &(ChannelSlot){flow, channel, index});
        if (!first) table_insert(&rewriter->context->arena, &firsts, hash, (void *)((uintptr_t)index + 1));
        for (SlotSink sink = 0; sink < SINK_COUNT && first; sink++)
            changed |=
                replace_sink(rewriter, sink_of(flow, channel, sink, index), sink_of(flow, channel, sink, first - 1));
    }
    table_release(&rewriter->context->arena, &firsts);
    return changed;
}

/* Two slots to which every source sends the same value hold the same value. */
bool use_first_of_equal_slots(Rewriter *rewriter, Operation *op) {
    Forwarding flow = flow_of(op);
    bool changed = false;
    FOR_EACH_CHANNEL (channel, &flow)
        if (channel->slots > 1 && next_source(&flow, channel, NULL))
            changed |= merge_equal_slots(rewriter, &flow, channel);
    return changed;
}

/* Unused slots */

static bool has_unused_slot(const Forwarding *flow) {
    FOR_EACH_CHANNEL (channel, flow)
        for (uint32_t slot = 0; slot < channel->slots; slot++)
            if (!slot_is_used(flow, channel, slot)) return next_source(flow, channel, NULL) != NULL;
    return false;
}

static void drop_operands(Rewriter *rewriter, const Forwarding *flow, const Channel *channel, const bool *unused) {
    FOR_EACH_SOURCE (source, flow, channel) {
        ValueList kept = {0};
        for (uint32_t slot = 0; slot < channel->slots; slot++)
            if (!unused[slot]) list_push(&rewriter->context->arena, &kept, forwarded(channel, source, slot));
        if (kept.count == channel->slots) return;
        Range slots = {source->operand_count - channel->slots, channel->slots};
        operation_splice_operands(rewriter->context, source, slots, kept);
        rewriter_modified(rewriter, source);
        list_release(&rewriter->context->arena, &kept);
    }
}

static void drop_arguments(Context *context, const Channel *channel, const bool *unused) {
    uint32_t count = channel->block->arguments.count;
    bool *erased = ARENA_ARRAY(&context->arena, bool, count);
    memcpy(erased + count - channel->slots, unused, channel->slots);
    block_erase_arguments(channel->block, erased);
}

static bool drop_results(Rewriter *rewriter, Operation *op, const bool *unused) {
    Arena *arena = &rewriter->context->arena;
    TypeList types = {0};
    for (uint32_t index = 0; index < op->result_count; index++)
        if (!unused[index]) list_push(arena, &types, result_type(op, index));
    if (types.count == op->result_count) return rewriter_modified(rewriter, op);
    Operation *smaller = rebuild_with_results(rewriter, op, types);
    for (uint32_t index = 0, kept = 0; index < op->result_count; index++)
        if (!unused[index]) rewriter_replace_uses(rewriter, result_of(op, index), result_of(smaller, kept++));
    return rewriter_erase(rewriter, op);
}

bool remove_unused_slots(Rewriter *rewriter, Operation *op) {
    Forwarding flow = flow_of(op);
    if (!has_unused_slot(&flow)) return false;
    bool *unused = ARENA_ARRAY(&rewriter->context->arena, bool, flow.slots);
    FOR_EACH_CHANNEL (channel, &flow)
        for (uint32_t slot = 0; slot < channel->slots; slot++)
            unused[channel->first_slot + slot] = !slot_is_used(&flow, channel, slot);
    FOR_EACH_CHANNEL (channel, &flow) {
        drop_operands(rewriter, &flow, channel, unused + channel->first_slot);
        if (channel->block) drop_arguments(rewriter->context, channel, unused + channel->first_slot);
    }
    return drop_results(rewriter, op, unused + flow.slots - op->result_count);
}
