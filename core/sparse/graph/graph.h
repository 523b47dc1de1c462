/* Graph algorithms. Entry (i, j) of a square matrix is an edge from i to j, and a stored zero is no edge.
 *
 * Results have the same bytes on any thread count and CPU, with a memo or without. Every function reports its own
 * failure, sets its result only on success, polls the budget and moves its `progress`. An array has a value for each
 * vertex; free it with memory_free. A matrix owns its arrays and stores no zero. */
#pragma once

#include "core/sparse/memo.h"

typedef struct Graph {
    const Matrix *matrix; /* of any real type; the algorithms that read no weight also take a complex one */
    Place place;
} Graph;

/* The fewest edges from `source`, or -1. */
Status graph_bfs(Task *task, Graph graph, uint64_t source, int64_t **levels);
/* The least sum of weights from `source`, added along the path, or infinity. A negative cycle anywhere is an error. */
Status graph_shortest_paths(Task *task, Graph graph, uint64_t source, double **distances);

typedef struct PageRankOptions {
    double damping, tolerance; /* it ends once a round moves the ranks by less than `tolerance` in all */
    uint64_t rounds;
} PageRankOptions;

/* By weight. A vertex with no edge out shares its rank among all. */
Status graph_pagerank(Task *task, Graph graph, PageRankOptions options, double **ranks);

/* From here on an edge joins its ends whichever way it points, and a loop counts for nothing. */

/* The lowest vertex that each is joined to. */
Status graph_components(Task *task, Graph graph, int64_t **lowest);
Status graph_triangles(Task *task, Graph graph, int64_t *count);
/* The most edges such that each lies in k - 2 of their triangles, as ones in i64, both ways. */
Status graph_k_truss(Task *task, Graph graph, int64_t k, Matrix *result);
/* For each edge, both ways, the neighbours of both its ends over the neighbours of either, in f64. */
Status graph_jaccard(Task *task, Graph graph, Matrix *result);
