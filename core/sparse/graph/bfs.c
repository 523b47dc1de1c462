/* Breadth-first search that chooses its direction at each level (Beamer, Asanovic and Patterson, 2012). */
#include "core/sparse/graph/edges.h"
#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"

enum {
    /* A pull stops at a vertex's first visited neighbour, so it reads about this many times fewer edges than remain. */
    PULL_SAVING = 16,
    /* A level with fewer edges takes less time than handing it to another thread. */
    SHARED_EDGES = 1 << 15,
    PULLED_WORDS = 128,
    LISTED_TARGETS = 1024,
};

typedef struct LevelSearch {
    Edges *edges;
    uint64_t *visited; /* a bit for each vertex */
    Index *queue;      /* every vertex found, level by level, with room for one more */
    size_t level_begin, level_end;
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

/* No branch depends on whether a vertex is new. */
static ALWAYS_INLINE void visit_group(size_t width, size_t first, const Index *targets, uint64_t *visited,
                                      Index **next) {
    size_t vertices[GROUP_WIDTH], is_new[GROUP_WIDTH];
    load_group(width, targets + first, vertices);
    FOR_LANES(width, is_new[lane] = ~visited[vertices[lane] / 64] >> vertices[lane] % 64 & 1;
              visited[vertices[lane] / 64] |= bit_of(vertices[lane]))
    FOR_LANES(width, **next = (Index)vertices[lane]; *next += is_new[lane])
}

/* Short rows are put end to end first, so that their targets too are visited in whole groups. */
static ALWAYS_INLINE void push_alone(LevelSearch *search) {
    const Matrix out = search->edges->out;
    uint64_t *visited = search->visited;
    Index *end = search->queue + search->level_end, *next = end, targets[LISTED_TARGETS + GROUP_WIDTH];
    Offset entries = matrix_entries(&out);
    for (const Index *vertex = search->queue + search->level_begin; vertex < end;) {
        size_t count = 0;
        for (; vertex < end && count < LISTED_TARGETS; vertex++) {
            Offset first = out.row_start[*vertex], length = out.row_start[*vertex + 1] - first;
            if (length <= GROUP_WIDTH && first + GROUP_WIDTH <= entries) {
                memcpy(targets + count, out.indices + first, GROUP_WIDTH * sizeof(Index));
                count += length;
            } else {
                IN_GROUPS(first, first + length, visit_group, out.indices, visited, &next);
            }
        }
        IN_GROUPS(0, count, visit_group, targets, visited, &next);
    }
    atomic_store_explicit(&search->found, next - search->queue, memory_order_relaxed);
}
DEFINE_FOR_BOTH_TARGETS(void, push_alone, (LevelSearch * search), push_alone(search))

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

/* Makes the finds the current level, and returns how many edges leave it. */
static Offset begin_level(LevelSearch *search, int64_t level, int64_t *levels) {
    const Matrix out = search->edges->out;
    search->level_begin = search->level_end;
    search->level_end = search->found;
    const Index *begin = search->queue + search->level_begin, *end = search->queue + search->level_end;
    bool is_small = end - begin < SHARED_EDGES / 2;
    Offset leaving = 0;
    for (const Index *vertex = begin; vertex < end; vertex++) {
        leaving += matrix_row_length(&out, *vertex);
        if (is_small)
            FOR_LANES(2, prefetch_past(out.indices + out.row_start[*vertex], lane * (GROUP_WIDTH * sizeof(Index) - 1)))
    }
    for (const Index *vertex = begin; vertex < end; vertex++) levels[*vertex] = level;
    return leaving;
}

static Status visit_levels(LevelSearch *search, size_t word_count, int64_t *levels) {
    Edges *edges = search->edges;
    Offset remaining = matrix_entries(&edges->out), since_poll = 0;
    for (int64_t level = 0; search->level_end < search->found; level++) {
        Offset leaving = begin_level(search, level, levels);
        size_t width = search->level_end - search->level_begin, unvisited = edges->vertex_count - search->level_end;
        remaining -= leaving;
        if (leaving > (remaining + word_count) / PULL_SAVING + unvisited / 2 && edges_try_transpose(edges))
            TRY(pull(search, word_count));
        else if (leaving > SHARED_EDGES)
            TRY(parallel_for(edges->task, width, 1 + width * (SHARED_EDGES / 2) / leaving, push_range, search));
        else
            push_alone_for(cpu_use_avx2(&edges->task->budget))(search);
        since_poll += leaving + width;
        if (since_poll < LIGHT_GRAIN) continue;
        since_poll = 0;
        parallel_progress(&edges->task->budget, 0, search->level_end, edges->vertex_count);
        TRY(task_check(edges->task));
    }
    return STATUS_OK;
}

static Status search_levels(Edges *edges, const void *argument, void *levels) {
    uint64_t source = *(const uint64_t *)argument;
    TRY(edges_check_source(edges, source));
    Budget *budget = &edges->task->budget;
    size_t count = edges->vertex_count, word_count = count / 64 + 1;
    LevelSearch search = {edges, memory_allocate_zeroed(budget, word_count, sizeof(uint64_t)),
                          memory_allocate(budget, count + 1, sizeof(Index)), .found = 1};
    Status status = STATUS_OK;
    if (search.visited && search.queue) {
        memset(levels, -1, count * sizeof(int64_t));
        search.visited[count / 64] = -bit_of((Index)count); /* the bits past the last vertex */
        search.visited[source / 64] |= bit_of((Index)source);
        search.queue[0] = (Index)source;
        status = visit_levels(&search, word_count, levels);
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
