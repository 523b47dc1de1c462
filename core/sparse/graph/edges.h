/* A graph made ready for an algorithm. */
#pragma once

#include "core/sparse/cpu.h"
#include "core/sparse/graph/graph.h"

typedef struct Edges {
    Task *task;
    Matrix out; /* with plain axes and no zeros */
    Matrix in;  /* its transpose, once asked for */
    bool has_tried_transpose;
    ValueRange range; /* of the weights */
    Index vertex_count;
    Place place;
} Edges;

/* Fills `values`, which has 8 bytes for each vertex. */
typedef Status VertexAlgorithm(Edges *edges, const void *argument, void *values);
/* Makes the edges ready, runs the algorithm and frees them. */
Status graph_run(Task *task, Graph graph, VertexAlgorithm *algorithm, const void *argument, void **result);

Status graph_check_square(Task *task, Graph graph);
Status edges_check_source(const Edges *edges, uint64_t source);
/* Refuses complex weights and NaNs. */
Status edges_check_weights(const Edges *edges);
Status edges_transpose(Edges *edges);
/* For an algorithm that can do without: transposes only if that will be repaid and memory allows. */
bool edges_try_transpose(Edges *edges);

/* In a mesh or a road map, the vertices numbered next to one are reached a few steps later. Fetching the cache lines on
 * both sides of its own makes a search of such a graph several times as fast. */
static ALWAYS_INLINE void prefetch_around(const void *place) { FOR_LANES(3, prefetch_past(place, 64 * lane - 64)) }
