/* Which function calls which, as the module stood when the graph was built. */
#pragma once

#include "core/passes/general/symbol_references.h"

typedef struct Callable Callable;
typedef LIST_OF(Callable *) CallableList;

/* A function with a body. */
struct Callable {
    Operation *function;
    CallableList edges;                   /* to those that it calls, and then to those defined inside it */
    Map targets;                          /* the same, as a set */
    bool has_children;                    /* functions are defined inside it */
    bool is_recursive;                    /* it can reach itself */
    uint32_t position, lowest, next_edge; /* for finding components; position 0 is unvisited */

    /* The inliner's. */
    size_t uses, size;
    bool is_inlinable, is_dead, has_deferred_calls, allocates_on_stack;
};

typedef struct CallGraph {
    SymbolReferences references;
    CallableList callables;
    Map by_function;
    /* Each is a set of functions that can reach one another. Callees come before their callers. */
    LIST_OF(CallableList) components;
} CallGraph;

CallGraph call_graph_build(Context *context, Operation *root);
/* NULL unless `op` is a call to a function with a body, and no unregistered op around it could give the name another
 * meaning. */
Callable *call_graph_target(CallGraph *graph, const Operation *op);
