#include "core/passes/general/call_graph.h"

Callable *call_graph_target(CallGraph *graph, const Operation *op) {
    if (!has_trait(op, TRAIT_CALL) || !symbol_nearest_table(op)) return NULL;
    const Operation *function = symbol_resolve(&graph->references.symbols, op, property_of(op, 0));
    return function ? map_get(&graph->by_function, function) : NULL;
}

static void add_edge(Arena *arena, Callable *from, Callable *to) {
    if (map_get(&from->targets, to)) return;
    map_put(arena, &from->targets, to, to);
    list_push(arena, &from->edges, to);
}

static void add_edges_from(Context *context, CallGraph *graph, Callable *callable) {
    const Operation *function = callable->function;
    for (const Operation *op = walk_next(function, function); op;) {
        context_step(context);
        Callable *child = has_trait(op, TRAIT_FUNCTION) ? map_get(&graph->by_function, op) : NULL;
        Callable *target = child ? child : call_graph_target(graph, op);
        if (target) add_edge(&context->arena, callable, target);
        callable->has_children |= child != NULL;
        op = child ? walk_skip(op, function) : walk_next(op, function);
    }
}

/* Tarjan's algorithm, with its recursion in a list. */

typedef struct ComponentSearch {
    Arena *arena;
    CallableList path, open; /* `open` holds those visited that are in no component yet */
    uint32_t visited;
} ComponentSearch;

static void visit(ComponentSearch *search, Callable *callable) {
    callable->position = callable->lowest = ++search->visited;
    list_push(search->arena, &search->path, callable);
    list_push(search->arena, &search->open, callable);
}

static CallableList close_component(ComponentSearch *search, const Callable *first) {
    CallableList component = {0};
    do {
        list_push(search->arena, &component, list_pop(&search->open));
        list_last(&component)->position = UINT32_MAX;
    } while (list_last(&component) != first);
    for (uint32_t index = 0; index < component.count; index++)
        component.items[index]->is_recursive = component.count > 1 || map_get(&first->targets, first);
    return component;
}

static void find_components_from(ComponentSearch *search, CallGraph *graph, Callable *start) {
    visit(search, start);
    while (search->path.count) {
        Callable *top = list_last(&search->path);
        if (top->next_edge < top->edges.count) {
            Callable *next = top->edges.items[top->next_edge++];
            if (next->position)
                top->lowest = MINIMUM(top->lowest, next->position);
            else
                visit(search, next);
            continue;
        }
        search->path.count--;
        if (top->lowest == top->position)
            list_push(search->arena, &graph->components, close_component(search, top));
        else
            list_last(&search->path)->lowest = MINIMUM(list_last(&search->path)->lowest, top->lowest);
    }
}

CallGraph call_graph_build(Context *context, Operation *root) {
    CallGraph graph = {.references = {.symbols = {context}}};
    FOR_EACH_NESTED (op, root) {
        if (!has_trait(op, TRAIT_FUNCTION) || !body_of(op, 0)) continue;
        Callable *callable = ARENA_NEW(&context->arena, Callable);
        callable->function = op;
        list_push(&context->arena, &graph.callables, callable);
        map_put(&context->arena, &graph.by_function, op, callable);
    }
    for (uint32_t index = 0; index < graph.callables.count; index++)
        add_edges_from(context, &graph, graph.callables.items[index]);
    ComponentSearch search = {&context->arena};
    for (uint32_t index = 0; index < graph.callables.count; index++)
        if (!graph.callables.items[index]->position)
            find_components_from(&search, &graph, graph.callables.items[index]);
    return graph;
}
