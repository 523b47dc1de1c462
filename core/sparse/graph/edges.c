#include "core/sparse/graph/edges.h"

#include <inttypes.h>

#include "core/sparse/dense/simplify.h"

Status graph_check_square(Task *task, Graph graph) {
    if (graph.matrix->rows.extent == graph.matrix->columns.extent) return STATUS_OK;
    return task_fail(task, STATUS_INVALID, graph.place,
                     "a graph is a square matrix, but this is %" PRIu64 " x %" PRIu64, graph.matrix->rows.extent,
                     graph.matrix->columns.extent);
}

static Status prepare(Edges *edges) {
    Task *task = edges->task;
    TRY(matrix_memo_range(task, &edges->out, &edges->range));
    if (edges->range.has_zero) {
        TRY(matrix_drop_zeros(task, &edges->out));
        TRY(matrix_memo_range(task, &edges->out, &edges->range));
    }
    TRY(matrix_expand_axes(task, &edges->out, edges->place));
    edges->vertex_count = edges->out.rows.count;
    return STATUS_OK;
}

Status graph_run(Task *task, Graph graph, VertexAlgorithm *algorithm, const void *argument, void **result) {
    TRY(graph_check_square(task, graph));
    Edges edges = {task, matrix_borrow(graph.matrix), .place = graph.place};
    void *values = NULL;
    Status status = prepare(&edges);
    if (status == STATUS_OK)
        status = dense_result_allocate(task, VALUE_F64, edges.vertex_count, 1, graph.place, &values);
    if (status == STATUS_OK) status = algorithm(&edges, argument, values);
    matrix_free(&edges.in);
    matrix_free(&edges.out);
    return dense_result_deliver(status, values, result);
}

Status edges_check_source(const Edges *edges, uint64_t source) {
    if (source < edges->vertex_count) return STATUS_OK;
    return task_fail(edges->task, STATUS_INVALID, edges->place, "there is no vertex %" PRId64 ": the graph has %u",
                     (int64_t)source, edges->vertex_count);
}

Status edges_check_weights(const Edges *edges) {
    if (edges->out.type == VALUE_C128)
        return task_fail(edges->task, STATUS_INVALID, edges->place, "weights cannot be complex; take their abs");
    if (edges->range.has_nan) return task_fail(edges->task, STATUS_INVALID, edges->place, "an edge's weight is NaN");
    return STATUS_OK;
}

Status edges_transpose(Edges *edges) {
    if (edges->in.row_start) return STATUS_OK;
    TRY(matrix_memo_transpose(edges->task, &edges->out, &edges->in));
    Status status = matrix_expand_axes(edges->task, &edges->in, edges->place);
    if (status != STATUS_OK) matrix_free(&edges->in);
    return status;
}

bool edges_try_transpose(Edges *edges) {
    if (edges->has_tried_transpose) return edges->in.row_start != NULL;
    edges->has_tried_transpose = true;
    if (!matrix_memo_repays_transpose(edges->task, &edges->out)) return false;
    size_t diagnostic_count = edges->task->diagnostics.count;
    if (edges_transpose(edges) == STATUS_OK) return true;
    diagnostics_truncate(&edges->task->diagnostics, diagnostic_count); /* a cancel is met again at the next poll */
    return false;
}
