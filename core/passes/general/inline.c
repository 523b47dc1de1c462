/* Goes through the call graph from callees to callers. It simplifies each function before it is copied anywhere, and
 * again after calls were inlined into it, since that can turn indirect calls into direct ones. */
#include "core/dialects/cf/blocks.h"
#include "core/dialects/func/func.h"
#include "core/ir/analysis/control_flow.h"
#include "core/passes/general/call_graph.h"
#include "core/passes/passes.h"
#include "core/passes/pipeline.h"

enum {
    MAX_COPIED_OPERATIONS = 1000000, /* copies can double with each level of calls */
    MAX_CALL_STACK = 32,             /* frames in an inlined op's location */
    EAGER_MOVES = 100000,            /* see should_defer */
};

enum { OPTION_DEFAULT_PIPELINE, OPTION_OP_PIPELINES, OPTION_MAX_ITERATIONS, OPTION_THRESHOLD };

/* The functions whose inlining brought a call here, innermost first. */
typedef struct History {
    const Callable *callable;
    const struct History *before;
} History;

typedef struct CallSite {
    Operation *op;
    Callable *source, *target;
    const History *history;
} CallSite;

typedef struct Inliner {
    Context *context;
    Operation *root;
    CallGraph graph;
    const PipelineStep *pipeline;
    int64_t max_iterations;
    uint32_t threshold;
    LIST_OF(CallSite) calls;
    size_t copied, moved;
    bool may_defer;
} Inliner;

/* Counting references */

static const Operation *enclosing_table(const Operation *op) {
    do op = operation_parent(op);
    while (!has_trait(op, TRAIT_SYMBOL_TABLE));
    return op;
}

static void count_references(Inliner *inliner, const Operation *op, int change) {
    context_step(inliner->context);
    if (op->property_count == 0 && !op->attributes) return;
    OperationList symbols = referenced_symbols(&inliner->graph.references, op, enclosing_table(op));
    for (uint32_t index = 0; index < symbols.count; index++) {
        Callable *callable = map_get(&inliner->graph.by_function, symbols.items[index]);
        if (callable) callable->uses += (size_t)change;
    }
}

static void count_references_inside(Inliner *inliner, const Operation *outer, int change) {
    FOR_EACH_NESTED (op, outer) count_references(inliner, op, change);
}

static bool is_last_use(const Inliner *inliner, const Callable *callable) {
    return callable->uses == 1 && symbol_is_discardable(callable->function, inliner->root);
}

/* Deciding */

/* We cannot know that an unregistered op means the same elsewhere. */
static bool may_move(const Operation *op) { return !has_trait(op, TRAIT_UNREGISTERED | TRAIT_SYMBOL_TABLE); }

static void survey(Callable *callable) {
    callable->size = 0;
    callable->allocates_on_stack = false;
    callable->is_inlinable = !property_of(callable->function, FUNCTION_NO_INLINE);
    FOR_EACH_NESTED (op, callable->function) {
        callable->size++;
        callable->is_inlinable &= may_move(op);
        callable->allocates_on_stack |= has_trait(op, TRAIT_STACK_ALLOCATION);
    }
}

static bool is_straight_line(const Operation *function) {
    return region_has_one_block(region_of(function, 0)) && function_entry(function)->last->code == FUNC_RETURN;
}

static bool is_recursive(const CallSite *call) {
    const Callable *target = call->target;
    if (target == call->source || map_get(&target->targets, target) || map_get(&target->targets, call->source))
        return true;
    for (const History *history = call->history; history; history = history->before)
        if (history->callable == target) return true;
    return false;
}

/* A callee frees its stack as it returns. Inlined where the call may run again first, it would take more each time. */
static bool would_grow_stack(Context *context, const CallSite *call) {
    if (!call->target->allocates_on_stack) return false;
    for (const Operation *op = call->op; op != call->source->function; op = operation_parent(op))
        if ((op != call->op && !has_trait(op, TRAIT_REGIONS_RUN_ONCE)) || block_may_repeat(context, op->block))
            return true;
    return call->source->is_recursive;
}

static bool should_inline(const Inliner *inliner, const CallSite *call) {
    const Operation *parent = operation_parent(call->op);
    if (!call->target->is_inlinable || property_of(call->op, CALL_NO_INLINE) || is_recursive(call)) return false;
    if (!may_move(parent) || (has_trait(parent, TRAIT_SINGLE_BLOCK) && !is_straight_line(call->target->function)))
        return false;
    if (would_grow_stack(inliner->context, call)) return false;
    if (inliner->threshold == UINT32_MAX) return true;
    return inliner->threshold > 0 && call->target->size * 100 / call->source->size <= inliner->threshold;
}

/* Up a chain of functions that are each called once, every body would move once for each level. When that has cost
 * enough, such calls wait for the top of the chain, which takes them all in one go. */
static bool should_defer(const Inliner *inliner, const CallSite *call) {
    return inliner->may_defer && inliner->moved > EAGER_MOVES && is_last_use(inliner, call->target) &&
           is_last_use(inliner, call->source);
}

/* Inlining one call */

static void collect_calls(Inliner *inliner, const Region *region, Callable *source, const History *history) {
    Arena *arena = &inliner->context->arena;
    BlockList blocks = {0};
    FOR_EACH_BLOCK (block, region) list_push(arena, &blocks, block);
    while (blocks.count) {
        const Block *block = list_pop(&blocks);
        FOR_EACH_OPERATION (op, block) {
            Callable *target = call_graph_target(&inliner->graph, op);
            if (target) list_push(arena, &inliner->calls, (CallSite){op, source, target, history});
            for (size_t index = 0; index < op->region_count && !has_trait(op, TRAIT_FUNCTION); index++)
                FOR_EACH_BLOCK (nested, region_of(op, index)) list_push(arena, &blocks, nested);
        }
    }
    list_release(arena, &blocks);
}

/* A call stack is callsite(frame at callsite(frame at ...)). Returns false if there is no room for its frames. */
static bool add_frames(Context *context, Location stack, Location *frames, size_t *count) {
    for (const Attribute *rest = location_attribute(context, stack); *count < MAX_CALL_STACK;
         rest = rest->items.items[1]) {
        bool is_last = rest->kind != ATTRIBUTE_CALL_SITE_LOCATION;
        frames[(*count)++] = location_from_attribute(is_last ? rest : rest->items.items[0]);
        if (is_last) return true;
    }
    return false;
}

static void add_caller(Context *context, Location *location, Location caller) {
    Location frames[MAX_CALL_STACK];
    size_t count = 0;
    if (!add_frames(context, *location, frames, &count) || !add_frames(context, caller, frames, &count)) return;
    for (*location = frames[--count]; count > 0;) *location = location_call_site(context, frames[--count], *location);
}

static void add_caller_inside(Context *context, Operation *body, Location caller) {
    if (location_attribute(context, caller)->kind == ATTRIBUTE_UNKNOWN_LOCATION) return;
    for (Operation *op = body; op; op = walk_next(op, body)) {
        context_step(context);
        if (op != body) add_caller(context, &op->location, caller);
        for (size_t region = 0; region < op->region_count; region++)
            FOR_EACH_BLOCK (block, region_of(op, region))
                for (uint32_t index = 0; index < block->arguments.count; index++)
                    add_caller(context, &((BlockArgument *)argument_of(block, index))->location, caller);
    }
}

/* Moves the body of `function` to the place of `call`, and erases that. */
static void splice_body(Context *context, Operation *call, Operation *function) {
    Rewriter rewriter = {context};
    Block *entry = function_entry(function);
    for (uint32_t index = 0; index < call->operand_count; index++)
        value_replace_uses(argument_of(entry, index), operand_of(call, index));
    entry->arguments.count = 0;
    if (!is_straight_line(function)) {
        replace_with_blocks(&rewriter, call, region_of(function, 0), FUNC_RETURN);
        merge_across_branch(&rewriter, entry->predecessors->owner);
        return;
    }
    Operation *exit = entry->last;
    rewriter_inline_block(&rewriter, entry, call->block, call, NO_VALUES);
    rewriter_replace_all(&rewriter, call, operand_list(context, exit, all_operands(exit)));
    operation_erase(exit);
}

static Operation *copy_function(Inliner *inliner, const CallSite *call) {
    inliner->copied += call->target->size;
    if (inliner->copied > MAX_COPIED_OPERATIONS)
        context_fail(inliner->context, STATUS_TOO_LARGE, call->op->location,
                     "inlining would copy more than %d ops; set inlining-threshold, or mark functions no_inline",
                     MAX_COPIED_OPERATIONS);
    Map mapping = {0};
    Operation *copy = operation_clone(inliner->context, call->target->function, &mapping);
    map_release(&inliner->context->arena, &mapping);
    operation_insert(copy, call->target->function->block, call->target->function); /* where its references resolve */
    count_references_inside(inliner, copy, +1);
    return copy;
}

static uint32_t depth_within(const Operation *op, const Operation *root) {
    uint32_t depth = 0;
    for (; op != root; op = operation_parent(op)) depth++;
    return depth;
}

static void require_room_to_nest(Context *context, const Operation *call, const Operation *function) {
    uint32_t depth = depth_within(call, NULL);
    FOR_EACH_NESTED (op, function)
        if (op->region_count && depth + depth_within(op, function) > MAX_NESTING)
            context_fail(context, STATUS_TOO_LARGE, call->location, "inlining would nest regions more than %d deep",
                         MAX_NESTING);
}

static void inline_call(Inliner *inliner, CallSite call) {
    Context *context = inliner->context;
    Operation *body = call.target->function;
    const History *history = call.history;
    require_room_to_nest(context, call.op, body);
    if (is_last_use(inliner, call.target)) {
        call.target->is_dead = true;
        inliner->moved += call.target->size;
        count_references(inliner, body, -1);
    } else {
        body = copy_function(inliner, &call);
        history = arena_copy(&context->arena, &(History){call.target, history}, sizeof *history);
    }
    count_references(inliner, call.op, -1);
    call.source->size += call.target->size - 1 - is_straight_line(body);
    call.source->allocates_on_stack |= call.target->allocates_on_stack;
    collect_calls(inliner, region_of(body, 0), call.source, history);
    add_caller_inside(context, body, call.op->location);
    splice_body(context, call.op, body);
    if (body != call.target->function) operation_erase(body);
}

/* Components */

static void simplify(Inliner *inliner, Callable *callable) {
    if (callable->is_dead || callable->has_children) return;
    count_references_inside(inliner, callable->function, -1);
    pipeline_run(inliner->context, inliner->pipeline, callable->function, NULL);
    count_references_inside(inliner, callable->function, +1);
    survey(callable);
}

/* Returns whether it inlined any. */
static bool inline_calls_from(Inliner *inliner, CallableList component) {
    inliner->calls.count = 0;
    for (uint32_t index = 0; index < component.count; index++) {
        Callable *callable = component.items[index];
        callable->is_dead |= callable->uses == 0 && symbol_is_discardable(callable->function, inliner->root);
        if (!callable->is_dead) collect_calls(inliner, region_of(callable->function, 0), callable, NULL);
    }
    bool changed = false;
    for (uint32_t index = 0; index < inliner->calls.count; index++) {
        CallSite call = inliner->calls.items[index];
        if (call.source->is_dead || !should_inline(inliner, &call)) continue;
        if (should_defer(inliner, &call)) {
            call.source->has_deferred_calls = true;
            continue;
        }
        inline_call(inliner, call);
        changed = true;
    }
    return changed;
}

static void inline_component(Inliner *inliner, CallableList component) {
    int64_t iteration = 0;
    do {
        for (uint32_t index = 0; index < component.count; index++) simplify(inliner, component.items[index]);
    } while (inline_calls_from(inliner, component) && ++iteration < inliner->max_iterations);
}

/* Where the top of a chain could not be inlined after all. Callers come first. */
static void inline_deferred_calls(Inliner *inliner) {
    inliner->may_defer = false;
    for (uint32_t index = inliner->graph.components.count; index-- > 0;) {
        CallableList component = inliner->graph.components.items[index];
        bool any = false;
        for (uint32_t member = 0; member < component.count; member++)
            any |= component.items[member]->has_deferred_calls;
        if (any) inline_component(inliner, component);
    }
}

static const PipelineStep *pipeline_for_functions(Context *context, const Pass *pass) {
    for (const PipelineStep *step = pipeline_parse(context, pass->available, pass->options[OPTION_OP_PIPELINES]); step;
         step = step->next) {
        if (step->pass.definition)
            context_fail(context, STATUS_MALFORMED, UNKNOWN_LOCATION,
                         "op-pipelines takes pipelines such as func.func(%s)", step->pass.definition->name);
        if (text_is(step->anchor, "func.func")) return step->nested;
    }
    return pipeline_parse(context, pass->available, pass->options[OPTION_DEFAULT_PIPELINE]);
}

static void inline_calls(Context *context, Operation *root, const Pass *pass) {
    require_symbol_table(context, root, "the inliner");
    Inliner inliner = {.context = context,
                       .root = root,
                       .graph = call_graph_build(context, root),
                       .pipeline = pipeline_for_functions(context, pass),
                       .max_iterations = pass_integer_option(context, pass, OPTION_MAX_ITERATIONS),
                       .threshold = (uint32_t)pass_integer_option(context, pass, OPTION_THRESHOLD),
                       .may_defer = true};
    CallableList callables = inliner.graph.callables;
    count_references_inside(&inliner, root, +1);
    for (uint32_t index = 0; index < callables.count; index++) survey(callables.items[index]);
    for (uint32_t index = 0; index < inliner.graph.components.count; index++)
        inline_component(&inliner, inliner.graph.components.items[index]);
    inline_deferred_calls(&inliner);
    for (uint32_t index = callables.count; index-- > 0;)
        if (callables.items[index]->is_dead) operation_erase(callables.items[index]->function);
}

const PassDefinition inline_pass = {
    .name = "inline",
    .title = "Inliner",
    .summary = "Inline calls, simplify each function, and erase the private ones that are left unused",
    .options = PASS_OPTIONS(
        {"default-pipeline", "canonicalize", "The passes that simplify each function"},
        {"op-pipelines", "", "Instead, as func.func(passes)"},
        {"max-iterations", "4", "How often to simplify and inline among functions that call one another"},
        {"inlining-threshold", "4294967295", "The largest callee to inline, in percent of the caller's ops"}),
    .run = inline_calls};
