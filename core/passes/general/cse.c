/* Common subexpression elimination, down the dominator tree. Like upstream's it also erases ops that are dead when it
 * meets them, and merges two reads in one block that no write separates. */
#include "core/ir/analysis/control_flow.h"
#include "core/ir/analysis/effects.h"
#include "core/ir/analysis/equivalence.h"
#include "core/passes/mutable_tensors.h"
#include "core/passes/passes.h"

typedef struct Eliminator {
    Context *context;
    Dominance dominance;
    Table known;
    LIST_OF(TableSlot) added; /* to `known`, innermost scope last */
    OperationList redundant;  /* erased at the end, so that no op seems dead because its users went first */
    uint32_t known_mark;
} Eliminator;

typedef struct Probe {
    Context *context;
    const Operation *op;
} Probe;

static bool is_equivalent(const void *item, const void *key) {
    const Probe *probe = key;
    return operations_are_equivalent(probe->context, item, probe->op);
}

static void close_scope(Eliminator *eliminator, uint32_t start) {
    if (start == 0) table_release(&eliminator->context->arena, &eliminator->known);
    for (uint32_t index = start; start && index < eliminator->added.count; index++)
        table_remove(&eliminator->known, eliminator->added.items[index].hash, eliminator->added.items[index].item);
    eliminator->added.count = start;
}

/* Without dominance, a user may have been hashed already, and must then keep its operands. */
static void merge(Eliminator *eliminator, Operation *op, Operation *existing, bool has_dominance) {
    for (uint32_t index = 0; index < op->result_count; index++)
        for (Use *use = op->results[index].uses, *next; use; use = next) {
            next = use->next;
            if (has_dominance || use->owner->scratch != eliminator->known_mark)
                use_set(use, result_of(existing, index));
        }
    if (operation_is_unused(op)) list_push(&eliminator->context->arena, &eliminator->redundant, op);
    if (!existing->location.bits) existing->location = op->location;
}

static bool has_branching_region(const Operation *op) {
    for (size_t index = 0; index < op->region_count; index++)
        if (body_of(op, index) && body_of(op, index)->next) return true;
    return false;
}

/* `epoch` stands for the run of its block in which nothing is written: only reads of one run can meet. */
static void eliminate(Eliminator *eliminator, Operation *op, Traits effects, const void *epoch, bool has_dominance) {
    Context *context = eliminator->context;
    if (has_trait(op, TRAIT_TERMINATOR)) return;
    if (operation_is_dead(op)) {
        list_push(&context->arena, &eliminator->redundant, op);
        return;
    }
    bool is_plain_read = effects == TRAIT_READS && !has_trait(op, TRAIT_RECURSIVE_EFFECTS);
    if ((effects && !is_plain_read) || has_branching_region(op) || operation_is_pinned(context, op)) return;
    uint64_t hash = operation_hash(op) + (is_plain_read ? (uintptr_t)epoch : 0);
    Operation *existing = table_find(&eliminator->known, hash, is_equivalent, &(Probe){context, op});
    if (existing) {
        merge(eliminator, op, existing, has_dominance);
        return;
    }
    op->scratch = eliminator->known_mark;
    table_insert(&context->arena, &eliminator->known, hash, op);
    list_push(&context->arena, &eliminator->added, (TableSlot){hash, op});
}

static void simplify_regions_of(Eliminator *eliminator, const Operation *op);

static void simplify_block(Eliminator *eliminator, const Block *block, bool has_dominance) {
    const void *epoch = block;
    FOR_EACH_OPERATION (op, block) {
        context_step(eliminator->context);
        if (op->region_count) simplify_regions_of(eliminator, op);
        Traits effects = operation_effects(op);
        eliminate(eliminator, op, effects, epoch, has_dominance);
        if (effects & TRAIT_WRITES) epoch = op;
    }
}

static void simplify_dominator_tree(Eliminator *eliminator, const DominatorNode *node) {
    NumberList scope_starts = {0};
    while (node) {
        list_push(&eliminator->context->arena, &scope_starts, eliminator->added.count);
        simplify_block(eliminator, node->block, true);
        const DominatorNode *next = node->first_child;
        for (; node && !next; node = node->parent) {
            close_scope(eliminator, (uint32_t)list_pop(&scope_starts));
            next = node->next_sibling;
        }
        node = next;
    }
    list_release(&eliminator->context->arena, &scope_starts);
}

static void simplify_region(Eliminator *eliminator, const Region *region) {
    uint32_t start = eliminator->added.count;
    if (region_has_one_block(region)) {
        simplify_block(eliminator, region->first, region_has_dominance(region));
        close_scope(eliminator, start);
    } else if (region->first) {
        simplify_dominator_tree(eliminator, dominator_node(&eliminator->dominance, region->first));
    }
}

static void simplify_regions_of(Eliminator *eliminator, const Operation *op) {
    bool may_be_isolated = has_trait(op, TRAIT_ISOLATED | TRAIT_UNREGISTERED) && eliminator->added.count;
    Eliminator outer = *eliminator;
    if (may_be_isolated) {
        eliminator->known = (Table){0};
        memset(&eliminator->added, 0, sizeof eliminator->added);
    }
    for (size_t index = 0; index < op->region_count; index++) simplify_region(eliminator, region_of(op, index));
    if (may_be_isolated) {
        list_release(&eliminator->context->arena, &eliminator->added);
        eliminator->known = outer.known;
        eliminator->added = outer.added;
    }
}

static void cse(Context *context, Operation *root, const Pass *pass UNUSED) {
    Eliminator eliminator = {
        context, {.context = context}, .known_mark = scratch_claim(context, SCRATCH_OF_OPERATIONS)};
    simplify_regions_of(&eliminator, root);
    scratch_release(context, SCRATCH_OF_OPERATIONS);
    for (uint32_t index = 0; index < eliminator.redundant.count; index++)
        operation_erase(eliminator.redundant.items[index]);
    list_release(&context->arena, &eliminator.redundant);
    list_release(&context->arena, &eliminator.added);
}

const PassDefinition cse_pass = {
    .name = "cse", .title = "CSE", .summary = "Merge ops that compute the same value", .run = cse, .is_local = true};
