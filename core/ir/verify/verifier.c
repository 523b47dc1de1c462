/* Walks the IR in upstream's order, so that the first error is the one that upstream gives. */
#include "core/ir/verify/verifier.h"

#include "core/ir/analysis/control_flow.h"
#include "core/ir/analysis/symbols.h"
#include "core/ir/attributes.h"
#include "core/ir/schema.h"
#include "core/ir/verify/signature.h"

#include <stdio.h>

static void report(Context *context, const Operation *op, const char *format, va_list arguments) {
    char message[MAX_DIAGNOSTIC_MESSAGE];
    vsnprintf(message, sizeof message, format, arguments);
    context_report(context, SEVERITY_ERROR, op->location, "'%s' op %s", operation_name(op), message);
}

void operation_report_error(Context *context, const Operation *op, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(context, op, format, arguments);
    va_end(arguments);
}

void operation_error(Context *context, const Operation *op, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(context, op, format, arguments);
    va_end(arguments);
    context_escape(context, STATUS_INVALID);
}

void operation_plain_error(Context *context, const Operation *op, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    context_report_list(context, SEVERITY_ERROR, op->location, format, arguments);
    va_end(arguments);
    context_escape(context, STATUS_INVALID);
}

/* An op that is isolated from above, with what is inside it short of the next such ops. Each is verified apart, so
 * that every bad function of a module gets its error. */
typedef struct Unit {
    Context *context;
    const Operation *root;
    struct VerifierTotals *totals;
    uint32_t depth;
    OperationList unproven_users; /* ops with an operand that is not plainly defined before them */
} Unit;

/* What all units share. */
typedef struct VerifierTotals {
    size_t operation_count;
    OperationList symbol_users; /* those whose table is still being verified, innermost last */
    const Operation *batch;
} VerifierTotals;

static bool is_unit(const Operation *op) { return op->region_count && has_trait(op, TRAIT_ISOLATED); }

/* Dominance. */

static const char *describe_definition(const Value *value, const Operation *user) {
    const Block *home = value_block(value);
    if (home == user->block) return "in the same block";
    if (home->region == user->block->region) return "in the same region";
    if (region_find_ancestor(home->region, user)) return "in a parent region";
    return value_is_within(value, user->block->region) ? "in a child region"
                                                       : "neither in a parent nor in a child region";
}

static _Noreturn void fail_dominance(Context *context, const Operation *op, uint32_t index) {
    const Value *value = operand_of(op, index);
    context_report(context, SEVERITY_ERROR, op->location, "operand #%u does not dominate this use", index);
    const char *where = describe_definition(value, op);
    if (!value->is_argument)
        context_end_with_note(context, value_location(value), "operand defined here (op %s%s)",
                              *where == 'n' ? "is " : "", where);
    size_t number = 0;
    for (const Block *block = value_block(value); block->previous; block = block->previous) number++;
    context_end_with_note(context, block_owner(value_block(value))->location,
                          "operand defined as a block argument (block #%zu %s)", number, where);
}

static void check_isolation(const Unit *unit, const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) {
        if (operation_is_within(block_owner(value_block(operand_of(op, index))), unit->root)) continue;
        operation_report_error(unit->context, op, "using value defined outside the region");
        context_end_with_note(unit->context, unit->root->location, "required by region isolation constraints");
    }
}

static void check_dominance(const Unit *unit, Dominance *dominance, const Operation *op) {
    bool is_reachable = !op->block->previous || dominator_node(dominance, op->block);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Value *value = operand_of(op, index);
        /* An unreachable block may use values in any order, but they must still be in scope. */
        if (is_reachable ? !value_dominates(dominance, value, op)
                         : !region_find_ancestor(value_block(value)->region, op))
            fail_dominance(unit->context, op, index);
    }
}

/* Whether `value`, of `home`, is plainly defined before `op` or an op around it: in their block, or their entry block.
 */
static inline bool is_plainly_visible(const Unit *unit, const Value *value, const Block *home, const Operation *op) {
    while (op->block != home) {
        if (op->block->region->first == home) return true;
        if ((op = operation_parent(op)) == unit->root) return false;
    }
    return value->is_argument || operation_is_before(value_definition(value), op);
}

static inline void note_operands(Unit *unit, const Operation *op) {
    bool is_plain = true;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        const Value *value = operand_of(op, index);
        const Block *home = value ? value_block(value) : NULL;
        if (UNLIKELY(home != op->block) && (!home || !home->region))
            operation_plain_error(unit->context, op, "operand #%u is a value that was erased", index);
        is_plain = is_plain && is_plainly_visible(unit, value, home, op);
    }
    if (!is_plain) list_push(&unit->context->arena, &unit->unproven_users, (Operation *)op);
}

/* Structure. */

static void check_branch(Context *context, const Operation *op) {
    for (uint32_t successor = 0; successor < op->successor_count; successor++) {
        Range range = successor_operands(op, successor);
        const Block *target = successor_of(op, successor);
        if (range.count != target->arguments.count)
            operation_plain_error(context, op, "branch has %u operands for successor #%u, but target block has %u",
                                  range.count, successor, target->arguments.count);
        for (uint32_t index = 0; index < range.count; index++)
            if (operand_type(op, range.start + index) != argument_of(target, index)->type)
                operation_plain_error(context, op, "type mismatch for bb argument #%u of successor #%u", index,
                                      successor);
    }
}

static void check_implicit_terminators(Context *context, const Operation *op) {
    Opcode wanted = op->definition->implicit_terminator;
    for (size_t index = 0; index < op->region_count; index++) {
        const Operation *last = body_of(op, index) ? body_of(op, index)->last : NULL;
        if (!last || last->code == wanted) continue;
        const char *name = schema_of(context, wanted)->definition->name;
        operation_report_error(context, op, "expects regions to end with '%s', found '%s'", name, operation_name(last));
        context_end_with_note(context, op->location, "in custom textual format, the absence of terminator implies '%s'",
                              name);
    }
}

static void check_symbol_table(Context *context, const Operation *table, OperationList *users, uint32_t first_user) {
    SymbolTables symbols = {.context = context};
    FOR_EACH_OPERATION (op, body_of(table, 0)) {
        const Attribute *name = symbol_name(op);
        const Operation *first = name ? symbol_find(&symbols, table, name) : op;
        if (first == op) continue;
        context_report(context, SEVERITY_ERROR, op->location, "redefinition of symbol named '%.*s'",
                       TEXT_ARGUMENTS(name->text));
        context_end_with_note(context, first->location, "see existing symbol definition here");
    }
    for (uint32_t index = first_user; index < users->count; index++)
        users->items[index]->definition->verify_symbol_uses(context, users->items[index], &symbols);
    users->count = first_user;
}

static void check_dialect_attributes(Context *context, const Operation *op) {
    for (size_t index = 0; index < dictionary_count(op->attributes); index++) {
        Text name = dictionary_name(op->attributes, index);
        const Dialect *dialect = registry_find_dialect(context->registry, dialect_of_name(name));
        if (dialect && dialect->verify_attribute)
            dialect->verify_attribute(context, op, name, dictionary_value(op->attributes, index));
    }
}

static ALWAYS_INLINE void verify_in_unit(Unit *unit, const Operation *op);

static void verify_block(Unit *unit, const Block *block, OperationList *inner_units) {
    Context *context = unit->context;
    const Operation *owner = block_owner(block), *last = block->last;
    bool needs_terminator =
        !region_has_one_block(block->region) || !has_trait(owner, TRAIT_NO_TERMINATOR | TRAIT_UNREGISTERED);
    if (!last && needs_terminator) operation_plain_error(context, owner, "empty block: expect at least a terminator");
    FOR_EACH_OPERATION (op, block) {
        if (op->successor_count && op != last)
            operation_plain_error(context, op, "operation with block successors must terminate its parent block");
        note_operands(unit, op);
        unit->totals->operation_count++;
        if (op->definition->verify_symbol_uses) list_push(&context->arena, &unit->totals->symbol_users, op);
        if (is_unit(op))
            list_push(&context->arena, inner_units, op);
        else
            verify_in_unit(unit, op);
    }
    for (uint32_t index = 0; last && index < last->successor_count; index++)
        if (successor_of(last, index)->region != block->region)
            operation_error(context, last, "branching to block of a different region");
    if (needs_terminator && !has_trait(last, TRAIT_TERMINATOR | TRAIT_UNREGISTERED))
        operation_plain_error(context, last, "block with no terminator, has '%s'", operation_name(last));
}

static void verify_unit(Context *context, void *argument);

static void verify_inner_units(const Unit *outer, OperationList *roots) {
    bool failed = false;
    for (uint32_t index = 0; index < roots->count; index++) {
        Status status = context_run(outer->context, verify_unit,
                                    &(Unit){outer->context, roots->items[index], outer->totals, outer->depth});
        if (status != STATUS_OK && status != STATUS_INVALID) context_escape(outer->context, status);
        failed |= status != STATUS_OK;
    }
    if (failed) context_escape(outer->context, STATUS_INVALID);
    list_release(&outer->context->arena, roots);
}

static NEVER_INLINE void verify_regions(Unit *unit, const Operation *op) {
    Context *context = unit->context;
    if (++unit->depth > MAX_NESTING + 1) /* the module that the parser supplies is free */
        operation_plain_error(context, op, "nesting is deeper than the limit of %d levels", MAX_NESTING);
    for (size_t index = 0; index < op->region_count; index++) {
        const Block *entry = body_of(op, index);
        if (entry && entry->predecessors)
            operation_plain_error(context, op, "entry block of region may not have predecessors");
    }
    OperationList inner_units = {0}, *symbol_users = &unit->totals->symbol_users;
    uint32_t first_user = symbol_users->count;
    for (size_t index = 0; index < op->region_count; index++)
        FOR_EACH_BLOCK (block, region_of(op, index)) verify_block(unit, block, &inner_units);
    verify_inner_units(unit, &inner_units);
    unit->depth--;
    if (op->definition->implicit_terminator) check_implicit_terminators(context, op);
    if (has_trait(op, TRAIT_SYMBOL_TABLE) && op != unit->totals->batch)
        check_symbol_table(context, op, symbol_users, first_user);
}

static ALWAYS_INLINE void verify_in_unit(Unit *unit, const Operation *op) {
    Context *context = unit->context;
    const OperationDefinition *definition = op->definition;
    context_step(context);
    if (op->code != OPCODE_UNREGISTERED) verify_signature(context, op);
    /* A row that splits its own operands has to vouch for the split before the branch can be checked. */
    if (definition->successor_group) check_branch(context, op);
    if (definition->verify) definition->verify(context, op);
    if (definition->successor_operands) check_branch(context, op);
    if (op->attributes) check_dialect_attributes(context, op);
    if (op->region_count) verify_regions(unit, op);
    if (definition->verify_regions) definition->verify_regions(context, op);
}

static void verify_unit(Context *context, void *argument) {
    Unit *unit = argument;
    verify_in_unit(unit, unit->root);
    for (uint32_t index = 0; is_unit(unit->root) && index < unit->unproven_users.count; index++)
        check_isolation(unit, unit->unproven_users.items[index]);
    Dominance dominance = {.context = context};
    for (uint32_t index = 0; index < unit->unproven_users.count; index++) {
        context_step(context);
        check_dominance(unit, &dominance, unit->unproven_users.items[index]);
    }
    list_release(&context->arena, &unit->unproven_users);
}

size_t verify_operation(Context *context, const Operation *root) {
    VerifierTotals totals = {0};
    verify_unit(context, &(Unit){context, root, &totals});
    list_release(&context->arena, &totals.symbol_users);
    return totals.operation_count;
}

size_t verify_batch(Context *context, const Operation *module, OperationList *symbol_users) {
    VerifierTotals totals = {.batch = module};
    verify_unit(context, &(Unit){context, module, &totals});
    *symbol_users = totals.symbol_users;
    return totals.operation_count;
}

void verify_outline(Context *context, const Operation *outline) {
    OperationList users = {0};
    FOR_EACH_OPERATION (op, body_of(outline, 0))
        if (op->definition->verify_symbol_uses) list_push(&context->arena, &users, op);
    check_symbol_table(context, outline, &users, 0);
}
