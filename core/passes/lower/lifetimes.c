#include "core/passes/lower/lifetimes.h"

#include "core/dialects/cf/cf.h"
#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/memref/memref.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/dialects/tensor/tensor.h"
#include "core/ir/analysis/control_flow.h"

bool operation_takes_references(const Operation *op) {
    switch (op->code) {
    case SCF_FOR:
    case SCF_WHILE:
    case SCF_YIELD:
    case SCF_CONDITION:
    case CF_BR:
    case FUNC_CALL:
    case FUNC_RETURN:
    case TENSOR_INSERT:
    case TENSOR_INSERT_SLICE:
    case TENSOR_EXPAND_SHAPE: return true;
    default: return false;
    }
}

static void pass_nothing(UNUSED Context *context, UNUSED const Operation *branch, UNUSED uint32_t successor,
                         UNUSED ValueList *operands, UNUSED const void *user) {}

/* Afterwards only a cf.br passes values, and a block that several edges enter is entered only by cf.br. */
static void split_edges(Context *context, Operation *branch) {
    Builder builder = {context, .location = branch->location};
    for (uint32_t successor = 0; successor < branch->successor_count; successor++) {
        Destination destination = successor_destination(context, branch, successor);
        operation_set_successor(branch, successor, builder_add_block(&builder, branch->block->region, NO_TYPES));
        build_branch(&builder, destination);
    }
    edit_passed_operands(context, branch, pass_nothing, NULL);
}

static void note_end(Context *context, Map *ends, const void *place, Value *value) {
    ValueList *values = map_get(ends, place);
    if (!values) map_put(&context->arena, ends, place, values = ARENA_NEW(&context->arena, ValueList));
    list_push(&context->arena, values, value);
}

static void find_ends(Context *context, Map *ends, Value *value) {
    Arena *arena = &context->arena;
    Block *home = value_block(value);
    Map last_users = {0}, is_live = {0};
    BlockList live = {0};
    map_put(arena, &is_live, home, home);
    list_push(arena, &live, home);
    map_put(arena, &last_users, home, value_definition(value));
    FOR_EACH_USE (use, value) {
        context_step(context);
        Operation *user = region_find_ancestor(home->region, use->owner);
        if (!user) continue;
        const Operation *last = map_get(&last_users, user->block);
        if (!last || operation_is_before(last, user)) map_put(arena, &last_users, user->block, user);
        if (map_get(&is_live, user->block)) continue;
        map_put(arena, &is_live, user->block, user->block);
        list_push(arena, &live, user->block);
    }
    for (uint32_t index = 1; index < live.count; index++)
        for (const Edge *edge = live.items[index]->predecessors; edge; edge = edge->next) {
            context_step(context);
            Block *before = edge->owner->block;
            if (map_get(&is_live, before)) continue;
            map_put(arena, &is_live, before, before);
            list_push(arena, &live, before);
        }

    map_put(arena, &is_live, home, NULL); /* what is left are the blocks that need it from their start */
    for (uint32_t index = 0; index < live.count; index++) {
        const Block *block = live.items[index];
        bool goes_on = false;
        for (uint32_t successor = 0; successor < block->last->successor_count; successor++)
            goes_on |= map_get(&is_live, successor_of(block->last, successor)) != NULL;
        const void *last = map_get(&last_users, block);
        if (!goes_on) note_end(context, ends, last ? last : block, value);
        for (uint32_t successor = 0; goes_on && successor < block->last->successor_count; successor++)
            if (!map_get(&is_live, successor_of(block->last, successor)))
                note_end(context, ends, successor_of(block->last, successor), value);
    }
    map_release(arena, &last_users);
    map_release(arena, &is_live);
    list_release(arena, &live);
}

Map find_last_uses(Emitter *out, Region *region) {
    Context *context = out->context;
    ValueList counted = {0};
    OperationList branches = {0};
    FOR_EACH_BLOCK (block, region) {
        for (uint32_t index = 0; index < block->arguments.count; index++)
            if (is_counted(out, argument_of(block, index)))
                list_push(&context->arena, &counted, argument_of(block, index));
        FOR_EACH_OPERATION (op, block)
            for (uint32_t index = 0; index < op->result_count; index++)
                if (is_counted(out, result_of(op, index))) list_push(&context->arena, &counted, result_of(op, index));
        if (block->last && block->last->successor_count && block->last->code != CF_BR)
            list_push(&context->arena, &branches, block->last);
    }
    bool passes_tensors = counted.count != 0;
    for (uint32_t index = 0; passes_tensors && index < branches.count; index++) {
        if (opcode_dialect(branches.items[index]->code) != DIALECT_CF)
            refuse_to_lower(out, branches.items[index], "it branches where tensors are alive");
        split_edges(context, branches.items[index]);
    }
    Map ends = {0};
    for (uint32_t index = 0; index < counted.count; index++) find_ends(context, &ends, counted.items[index]);
    return ends;
}

/* Which arguments change. */

typedef struct AliasSearch {
    Context *context;
    SymbolTables *symbols;
    ValueList found;
    Map is_found;
} AliasSearch;

static void add_alias(AliasSearch *search, Value *value) {
    if (!type_is_sparse(value->type) || map_get(&search->is_found, value)) return;
    map_put(&search->context->arena, &search->is_found, value, value);
    list_push(&search->context->arena, &search->found, value);
}

static void add_results(AliasSearch *search, const Operation *op) {
    for (uint32_t index = 0; index < op->result_count; index++) add_alias(search, result_of(op, index));
}

/* Follows a value that a loop, a branch of scf or a terminator of theirs passes on. */
static void follow_structured(AliasSearch *search, const Operation *user, uint32_t index) {
    const Operation *op = has_trait(user, TRAIT_TERMINATOR) ? operation_parent(user) : user;
    index -= user->code == SCF_FOR ? FOR_FIRST_INITIAL : user->code == SCF_CONDITION;
    if (op->code == SCF_FOR) add_alias(search, for_carried(op, index));
    if (op->code == SCF_WHILE) add_alias(search, argument_of(body_of(op, user->code == SCF_CONDITION), index));
    if (op->code != SCF_WHILE || user->code == SCF_CONDITION) add_alias(search, result_of(op, index));
}

bool view_may_be_written(Context *context, const Value *view) {
    LIST_OF(const Value *) views = {0};
    list_push(&context->arena, &views, view);
    for (uint32_t index = 0; index < views.count; index++)
        FOR_EACH_USE (use, views.items[index]) {
            const Operation *user = use->owner;
            if (user->code == MEMREF_CAST)
                list_push(&context->arena, &views, result_of(user, 0));
            else if (user->code != MEMREF_LOAD && user->code != MEMREF_DIM &&
                     (user->code != MEMREF_COPY || use_index(use) == 1))
                return true;
        }
    return false;
}

/* Whether the use changes the tensor. If not, notes the values that may be the same tensor. */
static bool follow_use(AliasSearch *search, const Use *use) {
    const Operation *user = use->owner;
    uint32_t index = use_index(use);
    switch (user->code) {
    case GRAPHBLAS_UPDATE:
    case GRAPHBLAS_UPDATE_GENERIC: return index == 1;
    case GRAPHBLAS_APPLY:
    case GRAPHBLAS_APPLY_GENERIC:
    case GRAPHBLAS_CAST:
    case GRAPHBLAS_CONVERT_LAYOUT:
        if (graphblas_returns_input(user)) add_results(search, user);
        return graphblas_flag(user, "in_place");
    case SPARSE_TENSOR_CONVERT:
        if (operand_type(user, 0) == result_type(user, 0)) add_results(search, user);
        return false;
    case ARITH_SELECT:
    case TENSOR_CAST: add_results(search, user); return false;
    case FUNC_CALL: {
        const Block *entry = function_entry(symbol_resolve(search->symbols, user, call_callee(user)));
        if (entry) add_alias(search, argument_of(entry, index));
        return false;
    }
    default: break;
    }
    if (opcode_dialect(user->code) == DIALECT_SCF && operation_takes_references(user))
        follow_structured(search, user, index);
    for (uint32_t successor = 0; operation_is_branch(user) && successor < user->successor_count; successor++) {
        Range passed = successor_operands(user, successor);
        if (index - passed.start < passed.count)
            add_alias(search, argument_of(successor_of(user, successor), index - passed.start));
    }
    return opcode_dialect(user->code) == DIALECT_SPARSE_TENSOR && user->result_count &&
           result_type(user, 0)->kind == TYPE_MEMREF && view_may_be_written(search->context, result_of(user, 0));
}

/* What a function returns reaches each call that passed it one of the values found. */
static void follow_returns(AliasSearch *search, OperationList calls, OperationList returns, NumberList returned) {
    for (uint32_t call = 0; call < calls.count; call++) {
        const Operation *callee = symbol_resolve(search->symbols, calls.items[call], call_callee(calls.items[call]));
        for (uint32_t index = 0; index < returns.count; index++) {
            context_step(search->context);
            if (operation_parent(returns.items[index]) == callee)
                add_alias(search, result_of(calls.items[call], (size_t)returned.items[index]));
        }
    }
}

static bool may_be_changed(AliasSearch *search, Value *argument) {
    Arena *arena = &search->context->arena;
    OperationList calls = {0}, returns = {0};
    NumberList returned = {0};
    add_alias(search, argument);
    for (uint32_t index = 0; index < search->found.count; index++) {
        FOR_EACH_USE (use, search->found.items[index]) {
            context_step(search->context);
            if (follow_use(search, use)) return true;
            if (use->owner->code == FUNC_CALL) list_push(arena, &calls, use->owner);
            if (use->owner->code != FUNC_RETURN) continue;
            list_push(arena, &returns, use->owner);
            list_push(arena, &returned, use_index(use));
        }
        if (index + 1 == search->found.count) follow_returns(search, calls, returns, returned);
    }
    return false;
}

bool *find_changed_arguments(Context *context, SymbolTables *symbols, const Operation *function) {
    ValueList arguments = function_entry(function)->arguments;
    bool *is_changed = ARENA_ARRAY(&context->arena, bool, arguments.count);
    for (uint32_t index = 0; index < arguments.count; index++) {
        AliasSearch search = {context, symbols};
        is_changed[index] = may_be_changed(&search, arguments.items[index]);
        map_release(&context->arena, &search.is_found);
    }
    return is_changed;
}
