#include "core/sparse/graph/paths.h"

#include <math.h>

/* Distances are given in f64, which holds every integer only below 2^53. */
static Status check_exact(const Edges *edges, const double *distances) {
    bool fits = edges->range.least > -0x1p53;
    for (Index vertex = 0; vertex < edges->vertex_count; vertex++)
        fits &= fabs(distances[vertex]) < 0x1p53 || isinf(distances[vertex]);
    /* Nor may a weight that was rounded be brought back into range by negative ones. */
    if (fits && (edges->range.least > 0 || edges->range.greatest < 0x1p53)) return STATUS_OK;
    return task_fail(edges->task, STATUS_INVALID, edges->place,
                     "integer overflow: a distance passes 2^53; give the weights as floats, which round");
}

static Status find_distances(Edges *edges, const void *argument, void *distances) {
    uint64_t source = *(const uint64_t *)argument;
    TRY(edges_check_source(edges, source));
    TRY(edges_check_weights(edges));
    if (edges->range.least == -INFINITY)
        return task_fail(edges->task, STATUS_INVALID, edges->place, "an edge's weight is minus infinity");
    Matrix weighted;
    TRY(matrix_memo_convert(edges->task, &edges->out, VALUE_F64, edges->place, NULL, &weighted));
    values_fill(VALUE_F64, distances, edges->vertex_count, (Element){.f64 = INFINITY});
    Status status = (edges->range.least < 0 ? paths_with_negative_weights : paths_by_buckets)(edges, &weighted,
                                                                                              (Index)source, distances);
    matrix_free(&weighted);
    return status == STATUS_OK && value_kind(edges->out.type) == VALUE_KIND_INTEGER ? check_exact(edges, distances)
                                                                                    : status;
}

Status graph_shortest_paths(Task *task, Graph graph, uint64_t source, double **distances) {
    void *values;
    TRY(graph_run(task, graph, find_distances, &source, &values));
    *distances = values;
    return STATUS_OK;
}
