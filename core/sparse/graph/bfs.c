/* Breadth-first search that chooses its direction at each level (Beamer, Asanovic and Patterson, 2012). */
#include "core/sparse/graph/edges.h"
#include "core/sparse/parallel.h"

enum {
    /* A pull stops at a vertex's first visited neighbour, so it reads about this many times fewer edges than remain. */
    PULL_SAVING = 16,
    /* A level with fewer edges takes less time than handing it to another thread. */
    SHARED_EDGES = 1 << 15,
    PULLED_WORDS = 128,
    VERTICES_AHEAD = 12,
};

typedef struct LevelSearch {
    Edges *edges;
    uint64_t *visited; /* a bit for each vertex */
    Index *queue;      /* every vertex found, level by level */
    int64_t *levels, level;
    size_t level_begin, level_end;
    Offset leaving, remaining; /* the edges out of the last level searched, and out of all later vertices */
    atomic_size_t found;
} LevelSearch;

/* What one thread has found and not yet queued. */
typedef struct Finds {
    size_t count;
    Index vertices[512];
} Finds;

static void queue_finds(LevelSearch *search, Finds *finds) {
    memcpy(search->queue + atomic_fetch_add(&search->found, finds->count), finds->vertices,
           finds->count * sizeof(Index));
    finds->count = 0;
}

static inline void add_find(LevelSearch *search, Finds *finds, Index vertex) {
    finds->vertices[finds->count++] = vertex;
    if (finds->count == COUNT_OF(finds->vertices)) queue_finds(search, finds);
}

static inline uint64_t bit_of(Index vertex) { return (uint64_t)1 << vertex % 64; }

/* A whole level in one loop, if few edges leave it. Otherwise it takes back its finds and returns false. */
static ALWAYS_INLINE bool push_alone(LevelSearch *search) {
    const Matrix out = search->edges->out;
    uint64_t *visited = search->visited;
    int64_t *levels = search->levels, level = search->level;
    Index *queue = search->queue;
    size_t end = search->level_end, found = end;
    Offset leaving = 0;
    for (size_t at = search->level_begin; at < end; at++) {
        Index soon = queue[MINIMUM(at + VERTICES_AHEAD, found - 1)];
        prefetch_around(out.row_start + queue[MINIMUM(at + 2 * (size_t)VERTICES_AHEAD, found - 1)]);
        prefetch_around(out.indices + out.row_start[soon]);
        __builtin_prefetch(levels + soon);
        Offset edge = out.row_start[queue[at]], row_end = out.row_start[queue[at] + 1];
        leaving += row_end - edge;
        if (leaving > SHARED_EDGES) break;
        levels[queue[at]] = level;
        for (; edge < row_end; edge++) {
            Index target = out.indices[edge];
            if (visited[target / 64] & bit_of(target)) continue;
            visited[target / 64] |= bit_of(target);
            queue[found++] = target;
        }
    }
    for (; leaving > SHARED_EDGES && found > end; found--) visited[queue[found - 1] / 64] ^= bit_of(queue[found - 1]);
    atomic_store_explicit(&search->found, found, memory_order_relaxed);
    search->leaving = leaving;
    return leaving <= SHARED_EDGES;
}
DEFINE_FOR_BOTH_TARGETS(bool, push_alone, (LevelSearch * search), return push_alone(search))

static void push_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    LevelSearch *search = context;
    const Matrix out = search->edges->out;
    const Index *level = search->queue + search->level_begin;
    Finds finds;
    finds.count = 0;
    for (size_t at = begin; at < end; at++) {
        for (Offset edge = out.row_start[level[at]], row_end = out.row_start[level[at] + 1]; edge < row_end; edge++) {
            Index target = out.indices[edge];
            uint64_t *word = &search->visited[target / 64], bit = bit_of(target);
            if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit) &&
                !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit))
                add_find(search, &finds, target);
        }
    }
    queue_finds(search, &finds);
}

/* A visited vertex with an edge to an unvisited one can only be in the current level. */
static void pull_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    LevelSearch *search = context;
    const Matrix in = search->edges->in;
    const uint64_t *visited = search->visited;
    Finds finds;
    finds.count = 0;
    for (size_t word = begin; word < end; word++) {
        uint64_t waiting = 0; /* those with an edge in */
        for (uint64_t bits = ~visited[word]; bits; bits &= bits - 1) {
            Index vertex = (Index)(64 * word) + __builtin_ctzll(bits);
            __builtin_prefetch(in.indices + in.row_start[vertex]);
            waiting |= (uint64_t)(in.row_start[vertex] < in.row_start[vertex + 1]) << vertex % 64;
        }
        for (; waiting; waiting &= waiting - 1) {
            Index vertex = (Index)(64 * word) + __builtin_ctzll(waiting);
            const Index *source = in.indices + in.row_start[vertex], *row_end = in.indices + in.row_start[vertex + 1];
            while (source < row_end && !(visited[*source / 64] & bit_of(*source))) source++;
            if (source < row_end) add_find(search, &finds, vertex);
        }
    }
    queue_finds(search, &finds);
}

static Status pull(LevelSearch *search, size_t word_count) {
    TRY(parallel_for(search->edges->task, word_count, PULLED_WORDS, pull_range, search));
    for (const Index *vertex = search->queue + search->level_end, *end = search->queue + search->found; vertex < end;
         vertex++)
        search->visited[*vertex / 64] |= bit_of(*vertex);
    return STATUS_OK;
}

static Status search_together(LevelSearch *search, size_t word_count) {
    Edges *edges = search->edges;
    const Index *begin = search->queue + search->level_begin, *end = search->queue + search->level_end;
    Offset leaving = 0;
    for (const Index *vertex = begin; vertex < end; vertex++) {
        search->levels[*vertex] = search->level;
        leaving += matrix_row_length(&edges->out, *vertex);
    }
    search->leaving = leaving;
    size_t width = end - begin, unvisited = edges->vertex_count - search->level_end;
    if (leaving > (search->remaining - leaving + word_count) / PULL_SAVING + unvisited / 2 &&
        edges_try_transpose(edges))
        return pull(search, word_count);
    return parallel_for(edges->task, width, 1 + width * (SHARED_EDGES / 2) / (leaving + 1), push_range, search);
}

static Status visit_levels(LevelSearch *search, size_t word_count) {
    Task *task = search->edges->task;
    bool use_avx2 = cpu_use_avx2(&task->budget);
    for (Offset since_poll = 0; search->level_end < search->found; search->level++) {
        search->level_begin = search->level_end;
        search->level_end = search->found;
        if (search->leaving > SHARED_EDGES || !push_alone_for(use_avx2)(search))
            TRY(search_together(search, word_count));
        search->remaining -= search->leaving;
        since_poll += search->leaving + 1;
        if (since_poll < LIGHT_GRAIN) continue;
        since_poll = 0;
        parallel_progress(&task->budget, 0, search->level_end, search->edges->vertex_count);
        TRY(task_check(task));
    }
    return STATUS_OK;
}

static Status search_levels(Edges *edges, const void *argument, void *levels) {
    uint64_t source = *(const uint64_t *)argument;
    TRY(edges_check_source(edges, source));
    Budget *budget = &edges->task->budget;
    size_t count = edges->vertex_count, word_count = count / 64 + 1;
    LevelSearch search = {edges,
                          memory_allocate_zeroed(budget, word_count, sizeof(uint64_t)),
                          memory_allocate(budget, count, sizeof(Index)),
                          levels,
                          .remaining = matrix_entries(&edges->out),
                          .found = 1};
    Status status = STATUS_OK;
    if (search.visited && search.queue) {
        memset(levels, -1, count * sizeof(int64_t));
        search.visited[count / 64] = -bit_of((Index)count); /* the bits past the last vertex */
        search.visited[source / 64] |= bit_of((Index)source);
        search.queue[0] = (Index)source;
        status = visit_levels(&search, word_count);
    } else {
        status = task_fail_memory(edges->task);
    }
    memory_free(search.visited);
    memory_free(search.queue);
    return status;
}

Status graph_bfs(Task *task, Graph graph, uint64_t source, int64_t **levels) {
    void *values;
    TRY(graph_run(task, graph, search_levels, &source, &values));
    *levels = values;
    return STATUS_OK;
}
