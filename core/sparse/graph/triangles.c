/* What follows from the triangles of the undirected graph. An edge is always examined from its end of higher degree, so
 * the work is the sum of the lower degrees, and a star costs no more than a path. */
#include "core/sparse/dense/simplify.h"
#include "core/sparse/graph/edges.h"
#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"

/* Edges, each of which costs a degree. */
enum { EDGE_GRAIN = 1 << 10 };
/* Counting every edge's triangles again costs less than taking out more than this share of the edges one by one. */
enum { RECOUNT_SHARE = 16 };

/* The graph's matrix has one axis for rows and columns, no loops, and an i64 for each edge: its triangles, if counted.
 */
typedef struct Undirected {
    Task *task;
    Matrix graph;
    const Matrix *out, *in; /* while it is built */
    uint8_t *marks;         /* for each thread and vertex; all zeros between rows */
    atomic_llong triangles;
} Undirected;

/* Returns the length of the union of the two rows, less the diagonal, and writes it if `target` is not NULL. */
static ALWAYS_INLINE size_t merge_row(const Undirected *work, Index row, Index *target) {
    const Index *out = work->out->indices + work->out->row_start[row],
                *out_end = out + matrix_row_length(work->out, row);
    const Index *in = work->in->indices + work->in->row_start[row], *in_end = in + matrix_row_length(work->in, row);
    size_t count = 0;
    while (out < out_end || in < in_end) {
        Index from_out = out < out_end ? *out : NO_INDEX, from_in = in < in_end ? *in : NO_INDEX;
        Index lower = MINIMUM(from_out, from_in);
        out += from_out == lower;
        in += from_in == lower;
        if (target && lower != row) target[count] = lower;
        count += lower != row;
    }
    return count;
}

static void measure_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Undirected *work = context;
    for (Index row = (Index)begin; row < end; row++) work->graph.row_start[row + 1] = merge_row(work, row, NULL);
}

static void merge_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Undirected *work = context;
    for (Index row = (Index)begin; row < end; row++)
        merge_row(work, row, work->graph.indices + work->graph.row_start[row]);
}

static Status merge_directions(Undirected *work) {
    Matrix *graph = &work->graph;
    Index count = work->out->rows.count;
    TRY(matrix_create(work->task, VALUE_I64, work->out->rows, work->out->rows, 0, graph));
    TRY(parallel_for_rows(work->task, work->out->row_start, count, LIGHT_GRAIN, measure_rows, work));
    for (Index row = 0; row < count; row++) graph->row_start[row + 1] += graph->row_start[row];
    TRY(matrix_set_capacity(work->task, graph, matrix_entries(graph)));
    TRY(parallel_for_rows(work->task, graph->row_start, count, LIGHT_GRAIN, merge_rows, work));
    work->marks = memory_allocate_zeroed(&work->task->budget, budget_threads(&work->task->budget), count);
    return work->marks ? STATUS_OK : task_fail_memory(work->task);
}

static Status make_undirected(Undirected *work, Graph graph) {
    Task *task = work->task;
    ValueRange range;
    TRY(graph_check_square(task, graph));
    TRY(matrix_memo_range(task, graph.matrix, &range));
    Matrix given = matrix_borrow(graph.matrix), turned = {0}, out = {0}, in = {0};
    Axis vertices = {0};
    Status status = range.has_zero ? matrix_drop_zeros(task, &given) : STATUS_OK;
    if (status == STATUS_OK) status = matrix_memo_transpose(task, &given, &turned);
    if (status == STATUS_OK) status = axis_union(task, &given.rows, &turned.rows, &vertices);
    if (status == STATUS_OK) status = matrix_move_to_axes(task, &given, &vertices, &vertices, &out);
    if (status == STATUS_OK) status = matrix_move_to_axes(task, &turned, &vertices, &vertices, &in);
    work->out = &out;
    work->in = &in;
    if (status == STATUS_OK) status = merge_directions(work);
    work->out = work->in = NULL;
    matrix_free(&out);
    matrix_free(&in);
    matrix_free(&turned);
    matrix_free(&given);
    memory_free(vertices.coordinates);
    return status;
}

/* Frees the work, or moves its graph to `result`. */
static Status finish(Status status, Undirected *work, Matrix *result) {
    memory_free(work->marks);
    if (status == STATUS_OK) status = matrix_set_capacity(work->task, &work->graph, matrix_entries(&work->graph));
    return matrix_deliver(status, &work->graph, result);
}

static inline bool outranks(const Matrix *graph, Index first, Index second) {
    return (matrix_row_length(graph, first) << 32 | first) > (matrix_row_length(graph, second) << 32 | second);
}

static inline void mark_row(const Matrix *graph, Index row, uint8_t *marks, uint8_t mark) {
    for (Offset edge = graph->row_start[row], end = graph->row_start[row + 1]; edge < end; edge++)
        marks[graph->indices[edge]] = mark;
}

static inline int64_t count_marked(const Matrix *graph, Index row, const uint8_t *marks) {
    int64_t count = 0;
    UNROLL(4)
    for (Offset edge = graph->row_start[row]; edge < graph->row_start[row + 1]; edge++)
        count += marks[graph->indices[edge]];
    return count;
}

/* The place of the edge if there is one, and otherwise of the next. */
static inline Offset find_edge(const Matrix *graph, Index row, Index column) {
    return indices_search(graph->indices + graph->row_start[row], graph->indices + graph->row_start[row + 1], column) -
           graph->indices;
}

static int64_t *values_of(const Matrix *graph) { return graph->values; }

/* Keeps the edges whose value is at least `least`. */
static void keep_edges(Matrix *graph, int64_t least) {
    int64_t *values = graph->values;
    Offset kept = 0, edge = 0;
    for (Index row = 0; row < graph->rows.count; row++) {
        for (Offset end = graph->row_start[row + 1]; edge < end; edge++) {
            graph->indices[kept] = graph->indices[edge];
            values[kept] = values[edge];
            kept += values[edge] >= least;
        }
        graph->row_start[row + 1] = kept;
    }
}

static void mark_upward_edges(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Matrix *graph = context;
    for (Index row = (Index)begin; row < end; row++)
        for (Offset edge = graph->row_start[row]; edge < graph->row_start[row + 1]; edge++)
            values_of(graph)[edge] = outranks(graph, graph->indices[edge], row);
}

/* With only the upward edges left, each triangle is met once, from its lowest vertex. */
static void count_triangles(void *context, size_t begin, size_t end, int worker) {
    Undirected *work = context;
    const Matrix graph = work->graph;
    uint8_t *marks = work->marks + (size_t)worker * graph.rows.count;
    int64_t count = 0;
    for (Index row = (Index)begin; row < end; row++) {
        if (matrix_row_length(&graph, row) < 2) continue;
        mark_row(&graph, row, marks, 1);
        for (Offset edge = graph.row_start[row]; edge < graph.row_start[row + 1]; edge++)
            count += count_marked(&graph, graph.indices[edge], marks);
        mark_row(&graph, row, marks, 0);
    }
    work->triangles += count;
    parallel_progress(&work->task->budget, worker, end, graph.rows.count);
}

static Status for_edges(Undirected *work, RangeFunction *function, void *context) {
    return parallel_for_rows(work->task, work->graph.row_start, work->graph.rows.count, EDGE_GRAIN, function, context);
}

Status graph_triangles(Task *task, Graph graph, int64_t *count) {
    Undirected work = {task};
    Status status = make_undirected(&work, graph);
    if (status == STATUS_OK) status = for_edges(&work, mark_upward_edges, &work.graph);
    if (status == STATUS_OK) keep_edges(&work.graph, 1);
    if (status == STATUS_OK) status = for_edges(&work, count_triangles, &work);
    if (status == STATUS_OK) *count = work.triangles;
    memory_free(work.marks);
    matrix_free(&work.graph);
    return status;
}

static void count_common_neighbours(void *context, size_t begin, size_t end, int worker) {
    const Undirected *work = context;
    const Matrix graph = work->graph;
    uint8_t *marks = work->marks + (size_t)worker * graph.rows.count;
    for (Index row = (Index)begin; row < end; row++) {
        mark_row(&graph, row, marks, 1);
        for (Offset edge = graph.row_start[row]; edge < graph.row_start[row + 1]; edge++) {
            Index other = graph.indices[edge];
            if (outranks(&graph, row, other))
                values_of(&graph)[edge] = values_of(&graph)[find_edge(&graph, other, row)] =
                    count_marked(&graph, other, marks);
        }
        mark_row(&graph, row, marks, 0);
    }
    parallel_progress(&work->task->budget, worker, end, graph.rows.count);
}

/* Leaves the bits of an f64 in each value. None is negative, so they still compare with 0 as integers. */
static void divide_by_unions(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Matrix *graph = context;
    for (Index row = (Index)begin; row < end; row++) {
        for (Offset edge = graph->row_start[row]; edge < graph->row_start[row + 1]; edge++) {
            int64_t common = values_of(graph)[edge];
            Offset either = matrix_row_length(graph, row) + matrix_row_length(graph, graph->indices[edge]) - common;
            values_of(graph)[edge] = (Element){.f64 = (double)common / (double)either}.i64;
        }
    }
}

Status graph_jaccard(Task *task, Graph graph, Matrix *result) {
    Undirected work = {task};
    Status status = make_undirected(&work, graph);
    if (status == STATUS_OK) status = for_edges(&work, count_common_neighbours, &work);
    if (status == STATUS_OK) status = for_edges(&work, divide_by_unions, &work.graph);
    if (status == STATUS_OK) keep_edges(&work.graph, 1);
    work.graph.type = VALUE_F64;
    return finish(status, &work, result);
}

/* Edges with too few triangles that have yet to be taken out. One that has been has the value -1, both ways. */
typedef struct Peeling {
    const Matrix *graph;
    int64_t least;
    Index (*weak)[2];
    size_t weak_count;
} Peeling;

static void add_weak(Peeling *work, Index row, Index column) {
    work->weak[work->weak_count][0] = row;
    work->weak[work->weak_count++][1] = column;
}

static void lose_triangle(Peeling *work, Index row, Offset edge) {
    int64_t *values = values_of(work->graph);
    if (values[edge] < work->least) return;
    Index column = work->graph->indices[edge];
    values[find_edge(work->graph, column, row)] = --values[edge];
    if (values[edge] < work->least) add_weak(work, row, column);
}

static void take_out(Peeling *work, Index low, Index high) {
    const Matrix *graph = work->graph;
    int64_t *values = values_of(graph);
    values[find_edge(graph, low, high)] = values[find_edge(graph, high, low)] = -1;
    for (Offset edge = graph->row_start[low]; edge < graph->row_start[low + 1]; edge++) {
        if (values[edge] < 0) continue;
        Offset third = find_edge(graph, high, graph->indices[edge]);
        if (third == graph->row_start[high + 1] || graph->indices[third] != graph->indices[edge] || values[third] < 0)
            continue;
        lose_triangle(work, low, edge);
        lose_triangle(work, high, third);
    }
}

static Status peel(Task *task, const Matrix *graph, int64_t least) {
    Peeling work = {graph, least, memory_allocate(&task->budget, matrix_entries(graph) / 2, sizeof *work.weak)};
    if (!work.weak) return task_fail_memory(task);
    for (Index row = 0; row < graph->rows.count; row++)
        for (Offset edge = graph->row_start[row]; edge < graph->row_start[row + 1]; edge++)
            if (values_of(graph)[edge] < least && row < graph->indices[edge])
                add_weak(&work, row, graph->indices[edge]);
    Status status = STATUS_OK;
    for (size_t taken = 1; work.weak_count && status == STATUS_OK; taken++) {
        const Index *ends = work.weak[--work.weak_count];
        bool is_first_higher = outranks(graph, ends[0], ends[1]);
        take_out(&work, ends[is_first_higher], ends[!is_first_higher]);
        if (taken % 64 == 0) status = task_check(task);
    }
    memory_free(work.weak);
    return status;
}

static Status reduce_to_truss(Undirected *work, int64_t least) {
    Matrix *graph = &work->graph;
    for (bool is_last = false; !is_last;) {
        TRY(for_edges(work, count_common_neighbours, work));
        Offset weak = 0, untouched = 0, entries = matrix_entries(graph);
        for (Offset edge = 0; edge < entries; edge++) {
            weak += values_of(graph)[edge] < least;
            untouched += values_of(graph)[edge] == 0;
        }
        /* An edge in no triangle changes no other's count. */
        is_last = weak - untouched <= entries / RECOUNT_SHARE;
        if (is_last && weak > untouched) {
            keep_edges(graph, 1);
            TRY(peel(work->task, graph, least));
        }
        keep_edges(graph, least);
    }
    return STATUS_OK;
}

Status graph_k_truss(Task *task, Graph graph, int64_t k, Matrix *result) {
    Undirected work = {task};
    Status status = make_undirected(&work, graph);
    if (status == STATUS_OK && k > 2) status = reduce_to_truss(&work, k - 2);
    if (status == STATUS_OK)
        values_fill(VALUE_I64, work.graph.values, matrix_entries(&work.graph), (Element){.i64 = 1});
    return finish(status, &work, result);
}
