/* Power iteration, one pass a round: each vertex sums the shares of the vertices that point at it, by ascending source.
 *
 * What does not follow an edge is spread evenly. Its amount is known before the pass, from the part of each vertex's
 * rank that its edges carry. Sums over the vertices go by blocks whose bounds depend on the graph alone. */
#include <math.h>

#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/vectors.h"
#include "core/sparse/graph/edges.h"
#include "core/sparse/parallel.h"

enum {
    BLOCK_VERTICES = 2048,
    SUM_LANES = VECTOR_BYTES / sizeof(double),
};

typedef struct RankSums {
    double moved, carried;
} RankSums;

typedef struct PowerIteration {
    Budget *budget;
    Matrix out, in;  /* with weights in f64, unless they are all alike */
    bool is_uniform; /* one positive weight, which need not be read */
    double *ranks;
    double *scales;               /* 1 over the sum of the magnitudes of a vertex's weights, or 0 */
    double *signs;                /* the sum of its weights, times that; NULL if no weight is negative */
    double *shares, *next_shares; /* rank times scale */
    RankSums *sums;               /* for each block */
    double damping, spread;
    atomic_bool is_out_of_range;
} PowerIteration;

/* Turns what arrived, in `next_shares`, into ranks, and into shares in its place. */
static ALWAYS_INLINE RankSums update_block(const PowerIteration *given, size_t vertex, size_t end) {
    double *ranks = given->ranks, *arrived = given->next_shares, damping = given->damping, spread = given->spread;
    const double *scales = given->scales, *signs = given->signs;
    typedef VECTOR_OF(int64_t) LaneBits;
    ValueVector moved = {0}, carried = {0};
#define AT(array) (*(UnalignedVector *)((array) + vertex))
    for (; vertex + SUM_LANES <= end; vertex += SUM_LANES) {
        ValueVector rank = damping * AT(arrived) + spread, scale = AT(scales);
        moved += (ValueVector)((LaneBits)(rank - AT(ranks)) & INT64_MAX);
        carried += signs ? rank * (ValueVector)AT(signs) : (ValueVector)((LaneBits)rank & (scale > 0));
        AT(ranks) = rank;
        AT(arrived) = rank * scale;
    }
#undef AT
    RankSums sums = {moved[0] + moved[1] + moved[2] + moved[3], carried[0] + carried[1] + carried[2] + carried[3]};
    for (; vertex < end; vertex++) {
        double rank = damping * arrived[vertex] + spread;
        sums.moved += fabs(rank - ranks[vertex]);
        sums.carried += signs ? rank * signs[vertex] : scales[vertex] > 0 ? rank : 0;
        ranks[vertex] = rank;
        arrived[vertex] = rank * scales[vertex];
    }
    return sums;
}
DEFINE_FOR_BOTH_TARGETS(RankSums, update_block, (const PowerIteration *work, size_t begin, size_t end),
                        return update_block(work, begin, end))

static void weigh_block(PowerIteration *work, size_t begin, size_t end) {
    const double *weights = work->out.values;
    for (size_t vertex = begin; vertex < end; vertex++) {
        Offset first = work->out.row_start[vertex], row_end = work->out.row_start[vertex + 1];
        double total = work->is_uniform ? (double)(row_end - first) : 0, signed_total = 0;
        for (Offset edge = first; !work->is_uniform && edge < row_end; edge++) {
            total += fabs(weights[edge]);
            signed_total += weights[edge];
        }
        work->scales[vertex] = first < row_end ? 1 / total : 0;
        if (work->signs) work->signs[vertex] = signed_total * work->scales[vertex];
        if (isinf(total) || isinf(work->scales[vertex])) work->is_out_of_range = true;
        work->ranks[vertex] = work->next_shares[vertex] = 0;
    }
}

static void follow_edges(const PowerIteration *work, size_t begin, size_t end) {
    const Matrix *in = &work->in;
    if (!work->is_uniform) {
        gather_rows(work->budget, in, (DenseMatrix){VALUE_F64, in->rows.count, 1, work->shares}, begin, end,
                    work->next_shares);
        return;
    }
    for (size_t vertex = begin; vertex < end; vertex++) {
        double sum = 0;
        for (Offset edge = in->row_start[vertex]; edge < in->row_start[vertex + 1]; edge++)
            sum += work->shares[in->indices[edge]];
        work->next_shares[vertex] = sum;
    }
}

static ALWAYS_INLINE void run_blocks(PowerIteration *work, bool is_first, size_t first_block, size_t end_block) {
    for (size_t block = first_block; block < end_block; block++) {
        size_t begin = block * BLOCK_VERTICES, end = MINIMUM(begin + BLOCK_VERTICES, work->in.rows.count);
        if (is_first)
            weigh_block(work, begin, end);
        else
            follow_edges(work, begin, end);
        work->sums[block] = update_block_for(cpu_use_avx2(work->budget))(work, begin, end);
    }
}
static void start_blocks(void *work, size_t begin, size_t end, UNUSED int worker) {
    run_blocks(work, true, begin, end);
}
static void step_blocks(void *work, size_t begin, size_t end, UNUSED int worker) {
    run_blocks(work, false, begin, end);
}

static Status iterate(Edges *edges, PowerIteration *work, size_t block_count, PageRankOptions options) {
    double count = edges->vertex_count;
    size_t grain = 1 + block_count * LIGHT_GRAIN / (matrix_entries(&work->in) + edges->vertex_count);
    work->spread = 1 / count;
    TRY(parallel_for(edges->task, block_count, grain, start_blocks, work));
    if (work->is_out_of_range)
        return task_fail(edges->task, STATUS_INVALID, edges->place,
                         "the weights of a vertex's edges add up to a number too large or too small to divide by");
    for (uint64_t round = 0;; round++) {
        RankSums total = {0};
        for (size_t block = 0; block < block_count; block++) {
            total.moved += work->sums[block].moved;
            total.carried += work->sums[block].carried;
        }
        if (round == options.rounds || (round && total.moved < options.tolerance)) return STATUS_OK;
        double *shares = work->next_shares;
        work->next_shares = work->shares;
        work->shares = shares;
        work->spread = (1 - options.damping * total.carried) / count;
        parallel_progress(work->budget, 0, round, options.rounds);
        TRY(task_check(edges->task));
        TRY(parallel_for(edges->task, block_count, grain, step_blocks, work));
    }
}

static Status read_weights(const Edges *edges, const Matrix *matrix, bool is_uniform, Matrix *result) {
    return matrix_convert(edges->task, matrix, is_uniform ? matrix->type : VALUE_F64, CONVERSION_WRAPPING, edges->place,
                          NULL, result);
}

static Status rank_vertices(Edges *edges, const void *argument, void *ranks) {
    const PageRankOptions *options = argument;
    Task *task = edges->task;
    size_t count = edges->vertex_count, block_count = (count + BLOCK_VERTICES - 1) / BLOCK_VERTICES;
    TRY(edges_check_weights(edges));
    if (!count) return STATUS_OK;
    TRY(edges_transpose(edges));
    bool has_signs = edges->range.least < 0;
    PowerIteration work = {&task->budget, .ranks = ranks, .damping = options->damping};
    work.is_uniform = !has_signs && edges->range.least == edges->range.greatest && isfinite(edges->range.least);
    work.sums = memory_allocate(&task->budget, block_count, sizeof *work.sums);
    double *arrays = memory_allocate(&task->budget, (3 + has_signs) * count, sizeof *arrays);
    Status status = arrays && work.sums ? STATUS_OK : task_fail_memory(task);
    if (status == STATUS_OK) status = read_weights(edges, &edges->out, work.is_uniform, &work.out);
    if (status == STATUS_OK) status = read_weights(edges, &edges->in, work.is_uniform, &work.in);
    if (status == STATUS_OK) {
        work.scales = arrays;
        work.shares = arrays + count;
        work.next_shares = arrays + 2 * count;
        work.signs = has_signs ? arrays + 3 * count : NULL;
        status = iterate(edges, &work, block_count, *options);
    }
    matrix_free(&work.out);
    matrix_free(&work.in);
    memory_free(work.sums);
    memory_free(arrays);
    return status;
}

Status graph_pagerank(Task *task, Graph graph, PageRankOptions options, double **ranks) {
    if (!(options.damping >= 0 && options.damping <= 1))
        return task_fail(task, STATUS_INVALID, graph.place, "damping is from 0 to 1, not %g", options.damping);
    void *values;
    TRY(graph_run(task, graph, rank_vertices, &options, &values));
    *ranks = values;
    return STATUS_OK;
}
