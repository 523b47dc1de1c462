/* Union-find that first joins each vertex to a neighbour or two, and then passes over the largest component that this
 * gave (Sutton, Ben-Nun and Barak, 2018). A parent is never above its child, so a root is its tree's lowest vertex,
 * whatever the order of the joins. */
#include "core/sparse/graph/edges.h"
#include "core/sparse/parallel.h"

enum { SAMPLE_COUNT = 64 };

typedef struct Forest {
    Edges *edges;
    _Atomic Index *parents;
    const Matrix *matrix; /* whose edges are being joined */
    size_t most_edges;    /* of each row, from its end */
    Index skipped;        /* a root whose children's rows are passed over, or NO_INDEX */
} Forest;

static inline Index parent_of(_Atomic Index *parents, Index vertex) {
    return atomic_load_explicit(&parents[vertex], memory_order_relaxed);
}
static inline void set_parent(_Atomic Index *parents, Index vertex, Index parent) {
    atomic_store_explicit(&parents[vertex], parent, memory_order_relaxed);
}

/* Halves the path. A store that races with another still leaves an ancestor. */
static inline Index find_root(_Atomic Index *parents, Index vertex) {
    for (;;) {
        Index parent = parent_of(parents, vertex), grandparent = parent_of(parents, parent);
        if (parent == grandparent) return parent;
        set_parent(parents, vertex, grandparent);
        vertex = grandparent;
    }
}

static void join(_Atomic Index *parents, Index first, Index second) {
    for (;;) {
        first = find_root(parents, first);
        second = find_root(parents, second);
        Index high = MAXIMUM(first, second);
        if (first == second || atomic_compare_exchange_strong(&parents[high], &high, MINIMUM(first, second))) return;
    }
}

/* Rows are sorted, so the first neighbour is the lowest. */
static void join_lowest_neighbours(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Forest *forest = context;
    const Matrix out = forest->edges->out;
    _Atomic Index *parents = forest->parents;
    Offset last = matrix_entries(&out) - 1;
    for (Index vertex = (Index)begin; vertex < end; vertex++) {
        Index lowest = out.indices[MINIMUM(out.row_start[vertex], last)];
        lowest |= matrix_row_length(&out, vertex) ? 0 : NO_INDEX;
        set_parent(parents, vertex, MINIMUM(lowest, vertex));
    }
}

static void join_rows(void *context, size_t begin, size_t end, int worker) {
    const Forest forest = *(const Forest *)context;
    const Matrix matrix = *forest.matrix;
    for (Index vertex = (Index)begin; vertex < end; vertex++) {
        Index parent = parent_of(forest.parents, vertex);
        size_t count = MINIMUM(matrix_row_length(&matrix, vertex), forest.most_edges);
        count &= -(size_t)(parent != forest.skipped);
        for (Offset row_end = matrix.row_start[vertex + 1], edge = row_end - count; edge < row_end; edge++) {
            if (parent_of(forest.parents, matrix.indices[edge]) == parent) continue;
            join(forest.parents, vertex, matrix.indices[edge]);
            parent = parent_of(forest.parents, vertex);
        }
    }
    if (forest.matrix == &forest.edges->out && forest.most_edges == SIZE_MAX)
        parallel_progress(&forest.edges->task->budget, worker, end, matrix.rows.count);
}

/* Makes every parent a root. */
static void flatten(const Forest *forest) {
    _Atomic Index *parents = forest->parents;
    for (Index vertex = 0, count = forest->edges->vertex_count; vertex < count; vertex++)
        set_parent(parents, vertex, parent_of(parents, parent_of(parents, vertex)));
}

/* The root at the start of most of a sample of edges. Returns how many. */
static size_t find_commonest(const Forest *forest, Index *commonest) {
    const Matrix *out = &forest->edges->out;
    Index roots[SAMPLE_COUNT];
    size_t most = 0;
    for (size_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        roots[sample] = forest->parents[matrix_row_of(out, matrix_entries(out) * sample / SAMPLE_COUNT)];
        size_t count = 0;
        for (size_t earlier = 0; earlier <= sample; earlier++) count += roots[earlier] == roots[sample];
        if (count > most) *commonest = roots[sample];
        most = MAXIMUM(most, count);
    }
    return most;
}

static Status join_edges(Forest *forest, const Matrix *matrix, size_t most_edges) {
    forest->matrix = matrix;
    forest->most_edges = most_edges;
    return parallel_for_rows(forest->edges->task, matrix->row_start, matrix->rows.count, 2 * (size_t)LIGHT_GRAIN,
                             join_rows, forest);
}

static Status grow_forest(Forest *forest) {
    Edges *edges = forest->edges;
    TRY(parallel_for(edges->task, edges->vertex_count, LIGHT_GRAIN / 2, join_lowest_neighbours, forest));
    flatten(forest);
    if (!edges_try_transpose(edges)) return join_edges(forest, &edges->out, SIZE_MAX);
    if (find_commonest(forest, &forest->skipped) < SAMPLE_COUNT * 7 / 8) {
        forest->skipped = NO_INDEX;
        TRY(join_edges(forest, &edges->out, 1));
        flatten(forest);
        find_commonest(forest, &forest->skipped);
    }
    /* An edge that leaves the skipped component is seen from its other end. */
    if (edges->in.indices != edges->out.indices) TRY(join_edges(forest, &edges->in, SIZE_MAX));
    return join_edges(forest, &edges->out, SIZE_MAX);
}

static Status label_components(Edges *edges, UNUSED const void *argument, void *values) {
    int64_t *lowest = values;
    Index count = edges->vertex_count;
    if (!matrix_entries(&edges->out)) {
        for (Index vertex = 0; vertex < count; vertex++) lowest[vertex] = vertex;
        return STATUS_OK;
    }
    _Atomic Index *parents = memory_allocate(&edges->task->budget, count, sizeof *parents);
    if (!parents) return task_fail_memory(edges->task);
    Status status = grow_forest(&(Forest){edges, parents, .skipped = NO_INDEX});
    for (Index vertex = 0; status == STATUS_OK && vertex < count; vertex++) {
        lowest[vertex] = vertex;
        lowest[vertex] = lowest[parent_of(parents, vertex)];
    }
    memory_free((void *)parents);
    return status;
}

Status graph_components(Task *task, Graph graph, int64_t **lowest) {
    void *values;
    TRY(graph_run(task, graph, label_components, NULL, &values));
    *lowest = values;
    return STATUS_OK;
}
