/* Bellman and Ford's algorithm with Tarjan's subtree disassembly: when a vertex's distance falls, the paths through it
 * are taken out of the tree, so nothing is scanned at a distance known to be stale, and a negative cycle shows as soon
 * as it closes. The first pass goes in topological order, so a graph with no cycle needs no other. */
#include <inttypes.h>
#include <math.h>

#include "core/sparse/graph/paths.h"
#include "core/sparse/parallel.h"

/* The tree is a ring in preorder. Its root is an extra vertex, the last. */
typedef struct PathNode {
    double weight; /* of the edge from the parent */
    Index parent, before, after;
    Index depth; /* 0 for the root, and for a vertex outside the tree */
    Index next_queued;
    Index edges_followed; /* by queue_in_order */
    bool is_queued;
} PathNode;

typedef struct PathTree {
    const Edges *edges;
    const Matrix *graph;
    PathNode *nodes;
    double *distances;
    Index first_queued, last_queued;
    uint64_t steps;
} PathTree;

static void attach(PathTree *tree, Index vertex, Index parent, double weight, double distance) {
    PathNode *nodes = tree->nodes, *node = &nodes[vertex];
    tree->distances[vertex] = distance;
    node->weight = weight;
    node->parent = node->before = parent;
    node->after = nodes[parent].after;
    node->depth = nodes[parent].depth + 1;
    nodes[node->after].before = nodes[parent].after = vertex;
    if (node->is_queued) return;
    node->is_queued = true;
    node->next_queued = NO_INDEX;
    *(tree->first_queued == NO_INDEX ? &tree->first_queued : &nodes[tree->last_queued].next_queued) = vertex;
    tree->last_queued = vertex;
}

/* Puts what `start` reaches at the queue's front, each vertex as a depth-first search leaves it. All of them are
 * outside the tree, so `parent` is free to be the search's stack. */
static void queue_in_order(PathTree *tree, Index start) {
    const Matrix *graph = tree->graph;
    PathNode *nodes = tree->nodes;
    if (nodes[start].is_queued) return;
    nodes[start] = (PathNode){.parent = NO_INDEX, .is_queued = true};
    for (Index vertex = start; vertex != NO_INDEX;) {
        PathNode *node = &nodes[vertex];
        if (node->edges_followed == matrix_row_length(graph, vertex)) {
            if (tree->first_queued == NO_INDEX) tree->last_queued = vertex;
            node->next_queued = tree->first_queued;
            tree->first_queued = vertex;
            vertex = node->parent;
            continue;
        }
        Index target = graph->indices[graph->row_start[vertex] + node->edges_followed++];
        if (nodes[target].is_queued || tree->distances[target] == -INFINITY) continue;
        nodes[target] = (PathNode){.parent = vertex, .is_queued = true};
        vertex = target;
    }
}

static bool subtree_holds(PathTree *tree, Index top, Index wanted) {
    const PathNode *nodes = tree->nodes;
    Index vertex = top;
    for (; vertex != wanted; tree->steps++) {
        vertex = nodes[vertex].after;
        if (nodes[vertex].depth <= nodes[top].depth) return false;
    }
    return true;
}

static void remove_subtree(PathNode *nodes, Index top) {
    Index after = nodes[top].after;
    for (; nodes[after].depth > nodes[top].depth; after = nodes[after].after) nodes[after].depth = 0;
    nodes[nodes[top].before].after = after;
    nodes[after].before = nodes[top].before;
}

/* Rounding alone can shorten a path around a cycle of weight 0, so the weights are added again with their errors kept.
 */
static bool cycle_is_negative(const PathNode *nodes, Index top, Index bottom, double closing_weight) {
    double sum = closing_weight, error = 0;
    for (Index vertex = bottom; vertex != top; vertex = nodes[vertex].parent) {
        double weight = nodes[vertex].weight, next = sum + weight;
        error += fabs(sum) >= fabs(weight) ? (sum - next) + weight : (weight - next) + sum;
        sum = next;
    }
    return !(sum + error >= 0);
}

static Status scan_vertex(PathTree *tree, Index vertex) {
    const Matrix *graph = tree->graph;
    for (Offset edge = graph->row_start[vertex]; edge < graph->row_start[vertex + 1]; edge++) {
        Index target = graph->indices[edge];
        double weight = ((const double *)graph->values)[edge], distance = tree->distances[vertex] + weight;
        if (distance > tree->distances[target] || distance == INFINITY) continue;
        /* A vertex outside the tree takes an equal distance too: rounding may have absorbed its ancestor's gain. */
        if (tree->nodes[target].depth) {
            if (distance == tree->distances[target]) continue;
            if (subtree_holds(tree, target, vertex)) {
                if (!cycle_is_negative(tree->nodes, target, vertex, weight)) continue;
                return task_fail(tree->edges->task, STATUS_INVALID, tree->edges->place,
                                 "the graph has a negative cycle through the edge from vertex %u to %u (counting from "
                                 "0), so no path is shortest",
                                 vertex, target);
            }
            remove_subtree(tree->nodes, target);
        }
        attach(tree, target, vertex, weight, distance);
    }
    tree->steps += matrix_row_length(graph, vertex) + 1;
    return STATUS_OK;
}

static Status scan_queue(PathTree *tree) {
    while (tree->first_queued != NO_INDEX) {
        Index vertex = tree->first_queued;
        tree->first_queued = tree->nodes[vertex].next_queued;
        tree->nodes[vertex].is_queued = false;
        if (tree->nodes[vertex].depth) TRY(scan_vertex(tree, vertex));
        if (tree->steps < LIGHT_GRAIN) continue;
        tree->steps = 0;
        TRY(task_check(tree->edges->task));
    }
    return STATUS_OK;
}

/* Starts from every vertex that the source did not reach. The others get a distance that nothing can lower. */
static Status look_for_other_cycles(PathTree *tree, const double *found) {
    Index root = tree->edges->vertex_count;
    for (Index vertex = 0; vertex < root; vertex++) tree->distances[vertex] = found[vertex] == INFINITY ? 0 : -INFINITY;
    for (Index vertex = 0; vertex < root; vertex++)
        if (found[vertex] == INFINITY) queue_in_order(tree, vertex);
    for (Index vertex = 0; vertex < root; vertex++)
        if (found[vertex] == INFINITY) attach(tree, vertex, root, 0, 0);
    return scan_queue(tree);
}

Status paths_with_negative_weights(const Edges *edges, const Matrix *weighted, Index source, double *distances) {
    Budget *budget = &edges->task->budget;
    Index root = edges->vertex_count;
    PathTree tree = {edges, weighted, memory_allocate_zeroed(budget, (size_t)root + 1, sizeof(PathNode)), distances,
                     NO_INDEX};
    double *trial_distances = memory_allocate(budget, root, sizeof(double));
    Status status = STATUS_OK;
    if (tree.nodes && trial_distances) {
        tree.nodes[root].before = tree.nodes[root].after = root;
        queue_in_order(&tree, source);
        attach(&tree, source, root, 0, 0);
        status = scan_queue(&tree);
        parallel_progress(budget, 0, 1, 2);
        tree.distances = trial_distances;
        if (status == STATUS_OK) status = look_for_other_cycles(&tree, distances);
    } else {
        status = task_fail_memory(edges->task);
    }
    memory_free(tree.nodes);
    memory_free(trial_distances);
    return status;
}
