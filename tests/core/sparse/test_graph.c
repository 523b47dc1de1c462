/* The graph algorithms against their textbook versions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "core/sparse/assemble.h"
#include "core/sparse/graph/graph.h"
#include "core/support/threads.h"
#include "tests/support/dense_oracle.h"

static ThreadPool pool;

#define FOR_EACH_EDGE(matrix, from, edge)                                                                              \
    for (Index from = 0; from < (matrix)->rows.count; from++)                                                          \
        for (Offset edge = (matrix)->row_start[from]; edge < (matrix)->row_start[from + 1]; edge++)

static double weight_of(const Matrix *graph, Offset edge) { return ((const double *)graph->values)[edge]; }

static EntryList start_edges(Task *task, uint64_t size, size_t capacity) {
    EntryList list = entry_list_start(&(Shape){2, {size, size}}, VALUE_F64);
    assert_int_equal(entry_list_set_capacity(task, &list, capacity), STATUS_OK);
    return list;
}

static void add_edge(EntryList *list, uint64_t from, uint64_t to, double weight) {
    entry_list_set_coordinate(list, 0, list->count, from);
    entry_list_set_coordinate(list, 1, list->count, to);
    ((double *)list->values)[list->count++] = weight;
}

static Matrix finish_edges(Task *task, EntryList *list) {
    Tensor tensor;
    assert_int_equal(assemble_tensor(task, list, &(AssembleOptions){DUPLICATES_MIN}, &tensor), STATUS_OK);
    diagnostics_clear(&task->diagnostics);
    return tensor.matrix;
}

typedef enum Weighting { ALIKE, WHOLE, FRACTIONS, FAR_APART, SOME_NEGATIVE, WEIGHTING_COUNT } Weighting;

static Matrix random_graph(Task *task, uint64_t *random, size_t size, size_t edges, Weighting weighting) {
    EntryList list = start_edges(task, size, 2 * edges);
    bool is_symmetric = weighting != SOME_NEGATIVE && random_below(random, 2), is_skewed = random_below(random, 2);
    for (size_t edge = 0; edge < edges; edge++) {
        size_t from = random_below(random, size),
               to = random_below(random, is_skewed ? 1 + random_below(random, size) : size);
        double weights[] = {3, (double)random_below(random, 5), (double)(1 + random_below(random, 1000000)) / 7e5,
                            ldexp(1.1, (int)random_below(random, 80) - 40), (double)random_below(random, 24) - 3};
        add_edge(&list, from, to, weights[weighting]);
        if (is_symmetric) add_edge(&list, to, from, weights[weighting]);
    }
    return finish_edges(task, &list);
}

/* Bellman and Ford, from the given distances. False if they fall for ever. */
static bool plain_distances(const Matrix *graph, bool counts_edges, double *distances) {
    for (size_t round = 0; round <= graph->rows.count; round++) {
        bool has_changed = false;
        FOR_EACH_EDGE(graph, from, edge) {
            double distance = distances[from] + (counts_edges ? 1 : weight_of(graph, edge));
            if (weight_of(graph, edge) == 0 || distance >= distances[graph->indices[edge]]) continue;
            distances[graph->indices[edge]] = distance;
            has_changed = true;
        }
        if (!has_changed) return true;
    }
    return false;
}

static void plain_components(const Matrix *graph, double *lowest) {
    for (Index vertex = 0; vertex < graph->rows.count; vertex++) lowest[vertex] = vertex;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_EDGE(graph, from, edge) {
            Index to = graph->indices[edge];
            if (weight_of(graph, edge) == 0 || lowest[from] == lowest[to]) continue;
            lowest[from] = lowest[to] = fmin(lowest[from], lowest[to]);
            has_changed = true;
        }
    }
}

static void plain_pagerank(const Matrix *graph, PageRankOptions options, double *ranks) {
    size_t size = graph->rows.count;
    double *totals = calloc(2 * size, sizeof *totals), *followed = totals + size;
    FOR_EACH_EDGE(graph, from, edge) totals[from] += fabs(weight_of(graph, edge));
    for (size_t vertex = 0; vertex < size; vertex++) ranks[vertex] = 1 / (double)size;
    for (size_t round = 0; round < options.rounds; round++) {
        double sum = 0, moved = 0;
        memset(followed, 0, size * sizeof *followed);
        FOR_EACH_EDGE(graph, from, edge) {
            if (totals[from] > 0)
                followed[graph->indices[edge]] += options.damping * ranks[from] * weight_of(graph, edge) / totals[from];
        }
        for (size_t vertex = 0; vertex < size; vertex++) sum += followed[vertex];
        for (size_t vertex = 0; vertex < size; vertex++) {
            double rank = followed[vertex] + (1 - sum) / (double)size;
            moved += fabs(rank - ranks[vertex]);
            ranks[vertex] = rank;
        }
        if (moved < options.tolerance) break;
    }
    free(totals);
}

/* Runs `call` until no allocation of its is refused: each in turn if `fails`, and otherwise none. */
#define SWEEP(task, fails, call)                                                                                       \
    do {                                                                                                               \
        (task)->budget.allocation_count = 0;                                                                           \
        (task)->budget.failing_allocation += (fails);                                                                  \
        diagnostics_clear(&(task)->diagnostics);                                                                       \
        status = (call);                                                                                               \
    } while (status == STATUS_OUT_OF_MEMORY && (fails));                                                               \
    (task)->budget.failing_allocation = 0

static void start_at(double *distances, size_t size, size_t source) {
    for (size_t vertex = 0; vertex < size; vertex++) distances[vertex] = vertex == source ? 0 : INFINITY;
}

/* First on one portable thread, and then on three with a memo. */
static void check_vertex_algorithms(Task *task, const Matrix *matrix, Index source, bool fails) {
    size_t size = matrix->rows.count;
    double *hops = calloc(4 * size, sizeof *hops), *lengths = hops + size, *lowest = lengths + size,
           *expected_ranks = lowest + size;
    PageRankOptions options = {0.85, source % 2 ? 1e-4 : 0, 7};
    bool has_cycle = !plain_distances(matrix, false, lengths);
    start_at(hops, size, source);
    start_at(lengths, size, source);
    plain_distances(matrix, true, hops);
    plain_distances(matrix, false, lengths);
    plain_components(matrix, lowest);
    plain_pagerank(matrix, options, expected_ranks);
    Budget keeper = {0};
    MatrixMemo memo = {.budget = &keeper, .was_transpose_wanted = true};
    MatrixLoan loan = {matrix, &memo};
    double *ranks[2];
    for (int run = 0; run < 2; run++) {
        task->budget.threads = 1 + 2 * run;
        task->budget.portable = !run;
        task->budget.loans = run ? &loan : NULL;
        Graph graph = {matrix};
        int64_t *levels, *components;
        double *distances = NULL;
        Status status;
        SWEEP(task, fails, graph_bfs(task, graph, source, &levels));
        assert_int_equal(status, STATUS_OK);
        SWEEP(task, fails, graph_components(task, graph, &components));
        assert_int_equal(status, STATUS_OK);
        SWEEP(task, fails, graph_pagerank(task, graph, options, &ranks[run]));
        assert_int_equal(status, STATUS_OK);
        SWEEP(task, fails, graph_shortest_paths(task, graph, source, &distances));
        assert_int_equal(status, has_cycle ? STATUS_INVALID : STATUS_OK);
        if (!has_cycle) assert_memory_equal(distances, lengths, size * sizeof *lengths);
        for (size_t vertex = 0; vertex < size; vertex++) {
            assert_int_equal(levels[vertex], isinf(hops[vertex]) ? -1 : (int64_t)hops[vertex]);
            assert_int_equal(components[vertex], (int64_t)lowest[vertex]);
            assert_true(fabs(ranks[run][vertex] - expected_ranks[vertex]) < 1e-13);
        }
        memory_free(levels);
        memory_free(components);
        memory_free(distances);
    }
    assert_memory_equal(ranks[0], ranks[1], size * sizeof(double));
    task->budget.loans = NULL;
    matrix_memo_clear(&memo);
    assert_int_equal(keeper.used, 0);
    memory_free(ranks[0]);
    memory_free(ranks[1]);
    diagnostics_clear(&task->diagnostics);
    free(hops);
}

static void searches_ranks_and_components_match_plain_versions(UNUSED void **state) {
    Task task = {.budget = {.thread_pool = &pool}};
    uint64_t random = 1;
    for (size_t round = 0; round < 1500; round++) {
        bool is_large = round < 12; /* enough for several threads */
        size_t size = is_large ? 20000 : 1 + random_below(&random, 140),
               edges = is_large ? 150000 : random_below(&random, 4 * size);
        Matrix matrix = random_graph(&task, &random, size, edges, round % (is_large ? SOME_NEGATIVE : WEIGHTING_COUNT));
        check_vertex_algorithms(&task, &matrix, random_below(&random, size), round % 29 == 28);
        matrix_free(&matrix);
        assert_int_equal(task.budget.used, 0);
    }
}

static Dense joined, expected;

static int64_t common_neighbours(size_t first, size_t second) {
    int64_t count = 0;
    for (size_t third = 0; third < joined.rows; third++)
        count += joined.present[first][third] && joined.present[second][third];
    return count;
}

#define FOR_EACH_PAIR(row, column)                                                                                     \
    for (size_t row = 0; row < joined.rows; row++)                                                                     \
        for (size_t column = 0; column < joined.rows; column++)

static void plain_truss(int64_t k) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_PAIR(row, column) {
            joined.values[row][column].i64 = 1;
            if (!joined.present[row][column] || common_neighbours(row, column) >= k - 2) continue;
            joined.present[row][column] = joined.present[column][row] = false;
            has_changed = true;
        }
    }
}

static void triangles_trusses_and_similarities_match_plain_versions(UNUSED void **state) {
    Task task = {.budget = {.threads = 3, .thread_pool = &pool}};
    uint64_t random = 2;
    for (size_t round = 0; round < 400; round++) {
        size_t size = 1 + random_below(&random, ORACLE_SIDE), edges = random_below(&random, size * size / 3 + 2);
        uint64_t stride = round % 4 ? 1 : (uint64_t)1 << 40;
        joined = (Dense){VALUE_I64, size, size, stride};
        expected = (Dense){VALUE_I64, size, size, stride};
        for (size_t edge = 0; edge < edges; edge++) {
            size_t from = random_below(&random, size), to = random_below(&random, size);
            expected.present[from][to] = true;
            expected.values[from][to].i64 |= (int64_t)random_below(&random, 9);
            if (from != to && expected.values[from][to].i64) joined.present[from][to] = joined.present[to][from] = true;
        }
        Matrix matrix = dense_to_matrix(&task, &expected, round % 3 == 0), result;
        int64_t corners = 0, triangles, k = (int64_t)random_below(&random, 4 + 3 * edges * edges / size / size / size);
        expected.type = VALUE_F64;
        FOR_EACH_PAIR(row, column) {
            int64_t common = joined.present[row][column] ? common_neighbours(row, column) : 0;
            corners += common;
            expected.present[row][column] = common > 0;
            if (common)
                expected.values[row][column].f64 =
                    (double)common / (double)(common_neighbours(row, row) + common_neighbours(column, column) - common);
        }
        Status status;
        SWEEP(&task, round % 23 == 0, graph_triangles(&task, (Graph){&matrix}, &triangles));
        assert_int_equal(status, STATUS_OK);
        assert_int_equal(triangles, corners / 6);
        SWEEP(&task, round % 23 == 0, graph_jaccard(&task, (Graph){&matrix}, &result));
        assert_int_equal(status, STATUS_OK);
        assert_matrix_is(&result, &expected);
        matrix_free(&result);
        plain_truss(k);
        SWEEP(&task, round % 23 == 0, graph_k_truss(&task, (Graph){&matrix}, k, &result));
        assert_int_equal(status, STATUS_OK);
        assert_matrix_is(&result, &joined);
        matrix_free(&result);
        matrix_free(&matrix);
        assert_int_equal(task.budget.used, 0);
    }
}

/* The source reaches each vertex at once, but the longest way is through every one before it, against their order. */
static void longest_paths_with_no_cycle_take_linear_time(UNUSED void **state) {
    enum { SIZE = 400000 };
    Task task = {.budget = {.threads = 2, .thread_pool = &pool}};
    EntryList list = start_edges(&task, SIZE, (size_t)3 * SIZE);
    for (size_t vertex = 1; vertex < SIZE; vertex++) {
        add_edge(&list, vertex, vertex - 1, -2);
        if (vertex > 1) add_edge(&list, vertex, vertex - 2, -1);
        if (vertex < SIZE - 3) add_edge(&list, SIZE - 1, vertex, -1);
    }
    Matrix matrix = finish_edges(&task, &list);
    double *distances;
    assert_int_equal(graph_shortest_paths(&task, (Graph){&matrix}, SIZE - 1, &distances), STATUS_OK);
    for (int vertex = 0; vertex < SIZE; vertex++) assert_true(distances[vertex] == -2 * (SIZE - 1 - vertex));
    memory_free(distances);
    matrix_free(&matrix);
}

/* Each would take many minutes if its time were quadratic. */
static void long_paths_and_stars_take_linear_time(UNUSED void **state) {
    enum { SIZE = 200000 };
    Task task = {.budget = {.threads = 2, .thread_pool = &pool}};
    for (int shape = 0; shape < 3; shape++) {
        /* A path from the last vertex to the first with negative weights, a star, and a strip of triangles. */
        EntryList list = start_edges(&task, SIZE, (size_t)2 * SIZE);
        for (size_t vertex = 1; vertex < SIZE; vertex++) {
            add_edge(&list, shape == 1 ? SIZE - 1 : vertex, vertex - 1, shape ? 1 : -1);
            if (shape == 2 && vertex > 1) add_edge(&list, vertex, vertex - 2, 5);
        }
        Matrix matrix = finish_edges(&task, &list), truss;
        Graph graph = {&matrix};
        int64_t *levels, *components, triangles;
        double *distances;
        assert_int_equal(graph_bfs(&task, graph, SIZE - 1, &levels), STATUS_OK);
        assert_int_equal(levels[0], ((int[]){SIZE - 1, 1, SIZE / 2})[shape]);
        assert_int_equal(graph_shortest_paths(&task, graph, SIZE - 1, &distances), STATUS_OK);
        assert_true(distances[0] == ((int[]){1 - SIZE, 1, SIZE - 1})[shape]);
        memory_free(distances);
        assert_int_equal(graph_shortest_paths(&task, graph, 0, &distances), STATUS_OK);
        assert_true(isinf(distances[1]));
        assert_int_equal(graph_components(&task, graph, &components), STATUS_OK);
        assert_int_equal(components[SIZE - 1], 0);
        assert_int_equal(graph_triangles(&task, graph, &triangles), STATUS_OK);
        assert_int_equal(triangles, shape == 2 ? SIZE - 2 : 0);
        assert_int_equal(graph_k_truss(&task, graph, 4, &truss), STATUS_OK);
        assert_int_equal(matrix_entries(&truss), 0);
        memory_free(levels);
        memory_free(components);
        memory_free(distances);
        matrix_free(&truss);
        task.budget.cancelled = true;
        assert_int_equal(graph_bfs(&task, graph, SIZE - 1, &levels), STATUS_CANCELLED);
        assert_int_equal(graph_shortest_paths(&task, graph, SIZE - 1, &distances), STATUS_CANCELLED);
        assert_int_equal(graph_pagerank(&task, graph, (PageRankOptions){0.85, 0, UINT64_MAX}, &distances),
                         STATUS_CANCELLED);
        task.budget.cancelled = false;
        matrix_free(&matrix);
    }
    diagnostics_clear(&task.diagnostics);
    assert_int_equal(task.budget.used, 0);
}

/* Most edges are heavy, which makes the buckets wide, while a path of light ones lowers a hub again and again. */
static void misleading_weights_fall_back_on_the_heap(UNUSED void **state) {
    enum { LENGTH = 2000, HUB = LENGTH, SIZE = 8 * LENGTH };
    Task task = {.budget = {.thread_pool = &pool}};
    EntryList list = start_edges(&task, SIZE, (size_t)2 * SIZE);
    for (size_t vertex = 0; vertex < LENGTH; vertex++) {
        add_edge(&list, vertex, vertex + 1, 1);
        add_edge(&list, vertex, HUB, 2.0 * (double)(LENGTH - vertex));
    }
    for (size_t leaf = HUB + 1; leaf < SIZE; leaf++) add_edge(&list, HUB, leaf, 1e12);
    Matrix matrix = finish_edges(&task, &list);
    double *distances;
    assert_int_equal(graph_shortest_paths(&task, (Graph){&matrix}, 0, &distances), STATUS_OK);
    assert_true(distances[SIZE - 1] == 1e12 + LENGTH);
    assert_true(task.budget.peak < 16 * MEBIBYTE); /* every scan of the hub leaves an offer for each leaf */
    memory_free(distances);
    matrix_free(&matrix);
}

static void a_memo_keeps_only_what_differs_from_the_matrix(UNUSED void **state) {
    Task task = {0};
    uint64_t random = 4;
    for (size_t round = 0; round < 2000; round++) {
        size_t size = 2 + random_below(&random, 6), row = random_below(&random, size),
               column = random_below(&random, size);
        joined = (Dense){VALUE_I64, size, size, 1};
        for (size_t first = 0; first < size; first++)
            for (size_t second = 0; second <= first; second++)
                joined.present[first][second] = joined.present[second][first] = first == 0 || random_below(&random, 2);
        if (round % 3 == 1) joined.present[row][column] ^= true;
        if (round % 3 == 2) joined.values[row][column].i64 = 1;
        Matrix matrix = dense_to_matrix(&task, &joined, false), transpose;
        Budget keeper = {0};
        MatrixMemo memo = {.budget = &keeper};
        MatrixLoan loan = {&matrix, &memo};
        task.budget.loans = &loan;
        assert_false(matrix_memo_repays_transpose(&task, &matrix));
        assert_true(matrix_memo_repays_transpose(&task, &matrix));
        assert_int_equal(matrix_memo_transpose(&task, &matrix, &transpose), STATUS_OK);
        dense_transpose(&joined, &expected);
        assert_matrix_is(&transpose, &expected);
        if (round % 3 != 1) assert_ptr_equal(transpose.indices, matrix.indices);
        if (round % 3 == 0) assert_int_equal(keeper.used, sizeof(Matrix));
        task.budget.loans = NULL;
        matrix_memo_clear(&memo);
        matrix_free(&matrix);
        assert_int_equal(task.budget.used + keeper.used, 0);
    }
}

static void assert_paths_refused(Task *task, const Matrix *matrix, uint64_t source, const char *cause) {
    double *distances;
    assert_int_not_equal(graph_shortest_paths(task, (Graph){matrix}, source, &distances), STATUS_OK);
    assert_non_null(strstr(diagnostics_first_error(&task->diagnostics)->message, cause));
    diagnostics_clear(&task->diagnostics);
}

static void bad_graphs_are_refused_but_a_cycle_of_zero_is_not(UNUSED void **state) {
    Task task = {0};
    double weights[] = {0.1, 1e9, -1e9}, *distances; /* 0.1 + 1e9 - 1e9 is rounded up, and 0.3 + 1e9 - 1e9 down */
    Matrix matrix = {VALUE_F64,          axis_plain(3), axis_plain(3),   (Offset[]){0, 1, 2, 3},
                     (Index[]){1, 2, 1}, weights,       MATRIX_ALL_PARTS};
    for (int round = 0; round < 2; round++, weights[0] = 0.3) {
        assert_int_equal(graph_shortest_paths(&task, (Graph){&matrix}, 0, &distances), STATUS_OK);
        assert_true(distances[1] == weights[0]);
        memory_free(distances);
    }
    assert_paths_refused(&task, &matrix, 3, "no vertex 3");
    weights[2] = -2e9;
    assert_paths_refused(&task, &matrix, 0, "negative cycle");
    weights[2] = NAN;
    assert_paths_refused(&task, &matrix, 0, "NaN");
    matrix.type = VALUE_I64;
    matrix.values = (int64_t[]){(int64_t)1 << 52, ((int64_t)1 << 52) + 1, 1};
    assert_paths_refused(&task, &matrix, 0, "2^53");
    matrix.columns = axis_plain(4);
    assert_paths_refused(&task, &matrix, 0, "3 x 4");
    assert_int_equal(task.budget.used, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_ranks_and_components_match_plain_versions),
        cmocka_unit_test(triangles_trusses_and_similarities_match_plain_versions),
        cmocka_unit_test(long_paths_and_stars_take_linear_time),
        cmocka_unit_test(longest_paths_with_no_cycle_take_linear_time),
        cmocka_unit_test(misleading_weights_fall_back_on_the_heap),
        cmocka_unit_test(a_memo_keeps_only_what_differs_from_the_matrix),
        cmocka_unit_test(bad_graphs_are_refused_but_a_cycle_of_zero_is_not),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    thread_pool_stop(&pool);
    return failures;
}
