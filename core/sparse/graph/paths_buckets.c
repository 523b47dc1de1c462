/* Delta-stepping (Meyer and Sanders, 2003), for positive weights: vertices wait in buckets of distance, and those of
 * the nearest bucket are scanned together. Rounded addition is monotone, so any order ends at the same bits.
 *
 * Distances past the last bucket wait in a heap. If the buckets prove too wide, so that vertices are scanned again and
 * again, the heap alone takes over, which is Dijkstra's algorithm. */
#include <float.h>
#include <math.h>

#include "core/sparse/graph/paths.h"
#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"

enum {
    BUCKET_COUNT = 1024,
    SAMPLE_COUNT = 31,
    SHARED_EDGES = 1 << 15, /* a bucket with fewer takes less time than handing it to another thread */
    MOST_SCANS = 4,         /* of each edge, on average, before the heap takes over */
    SCANS_AHEAD = 4,
    LISTED_EDGES = 512,
};

/* Stale once the vertex has a shorter distance. */
typedef struct Offer {
    double distance;
    size_t vertex;
} Offer;

typedef struct OfferList {
    Scratch scratch;
    size_t count;
} OfferList;

typedef struct Stepping {
    Task *task;
    Matrix graph;
    double *distances;
    double origin, buckets_per_unit;
    double usable_buckets; /* BUCKET_COUNT, or 0 */
    OfferList buckets[BUCKET_COUNT], heap, scanned;
    uint64_t filled[BUCKET_COUNT / 64];
    Scratch spares[BUCKET_COUNT]; /* of emptied buckets, and so still in cache */
    size_t spare_count;
    uint64_t *settled; /* a bit for each vertex whose distance is known to be final; it spares a read of that */
    double least_weight;
    OfferList *made; /* for each thread */
    atomic_bool is_short_of_memory;
} Stepping;

static inline Offer *offers_of(const OfferList *list) { return list->scratch.data; }
static inline Status offers_reserve(Stepping *work, OfferList *list, size_t more) {
    return scratch_reserve(&work->task->budget, &list->scratch, list->count + more, sizeof(Offer));
}

static Status heap_push(Stepping *work, Offer offer) {
    TRY(offers_reserve(work, &work->heap, 1));
    Offer *heap = offers_of(&work->heap);
    size_t at = work->heap.count++;
    for (; at && heap[(at - 1) / 2].distance > offer.distance; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = offer;
    return STATUS_OK;
}

static Offer heap_pop(OfferList *list) {
    Offer *heap = offers_of(list), nearest = heap[0], last = heap[--list->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < list->count; at = child) {
        child += heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

static inline double bucket_of(const Stepping *work, Offer offer) {
    return (offer.distance - work->origin) * work->buckets_per_unit;
}

static inline Status place_offer(Stepping *work, Offer offer) {
    double position = bucket_of(work, offer);
    if (UNLIKELY(position >= work->usable_buckets)) return heap_push(work, offer);
    unsigned index = (unsigned)position;
    OfferList *bucket = &work->buckets[index];
    if (UNLIKELY(!bucket->count)) {
        work->filled[index / 64] |= (uint64_t)1 << index % 64;
        if (work->spare_count) bucket->scratch = work->spares[--work->spare_count];
    }
    TRY(offers_reserve(work, bucket, 1));
    offers_of(bucket)[bucket->count++] = offer;
    prefetch_around(work->graph.row_start + offer.vertex);
    return STATUS_OK;
}

static Status place_made(Stepping *work, OfferList *made) {
    for (size_t at = 0; at < made->count; at++) TRY(place_offer(work, offers_of(made)[at]));
    made->count = 0;
    return STATUS_OK;
}

/* Moves the nearest bucket's offers to `scanned`, or else the heap's nearest. Leaves it empty at the end. */
static Status take_nearest(Stepping *work) {
    for (size_t word = 0; word < COUNT_OF(work->filled); word++) {
        if (!work->filled[word]) continue;
        OfferList *bucket = &work->buckets[64 * word + __builtin_ctzll(work->filled[word])];
        work->filled[word] &= work->filled[word] - 1;
        work->spares[work->spare_count++] = work->scanned.scratch;
        work->scanned = *bucket;
        *bucket = (OfferList){0};
        return STATUS_OK;
    }
    work->scanned.count = 0;
    if (!work->heap.count) return STATUS_OK;
    TRY(offers_reserve(work, &work->scanned, 1));
    work->origin = (offers_of(&work->scanned)[work->scanned.count++] = heap_pop(&work->heap)).distance;
    while (work->heap.count && bucket_of(work, offers_of(&work->heap)[0]) < work->usable_buckets)
        TRY(place_offer(work, heap_pop(&work->heap)));
    return STATUS_OK;
}

static ALWAYS_INLINE void keep_current(size_t width, size_t first, Offer *offers, const double *distances,
                                       size_t *kept) {
    Offer group[GROUP_WIDTH];
    size_t is_current[GROUP_WIDTH];
    FOR_LANES(width, group[lane] = offers[first + lane];
              is_current[lane] = distances[group[lane].vertex] >= group[lane].distance)
    LOADS_COME_FIRST();
    FOR_LANES(width, offers[*kept] = group[lane]; *kept += is_current[lane])
}

/* Returns how many edges leave the vertices of the rest. */
static Offset drop_stale(Stepping *work) {
    const Matrix graph = work->graph;
    const double *distances = work->distances;
    Offer *offers = offers_of(&work->scanned);
    size_t kept = 0;
    IN_GROUPS(0, work->scanned.count, keep_current, offers, distances, &kept);
    work->scanned.count = kept;
    Offset leaving = 0;
    for (size_t at = 0; at < kept; at++) {
        Offset first = graph.row_start[offers[at].vertex];
        leaving += graph.row_start[offers[at].vertex + 1] - first;
        if (at > SHARED_EDGES / 8) continue;
        prefetch_around(graph.indices + first);
        prefetch_around((const double *)graph.values + first);
        prefetch_around(distances + offers[at].vertex);
    }
    return leaving;
}

/* No branch depends on whether an offer is taken. */
static ALWAYS_INLINE void take_better(size_t width, size_t first, Offer *offers, double *distances, size_t *kept) {
    Offer group[GROUP_WIDTH];
    size_t is_better[GROUP_WIDTH];
    FOR_LANES(width, group[lane] = offers[first + lane])
    LOADS_COME_FIRST();
    FOR_LANES(width, double known = distances[group[lane].vertex]; is_better[lane] = known > group[lane].distance;
              distances[group[lane].vertex] = MINIMUM(group[lane].distance, known))
    FOR_LANES(width, offers[*kept] = group[lane]; *kept += is_better[lane])
}

static Status scan_alone(Stepping *work, Offset leaving) {
    TRY(offers_reserve(work, work->made, leaving));
    const Matrix graph = work->graph;
    const double *weights = graph.values;
    double *distances = work->distances;
    Offer *made = offers_of(work->made);
    size_t count = 0, kept = 0;
    for (const Offer *from = offers_of(&work->scanned), *end = from + work->scanned.count; from < end; from++) {
        double start = from->distance;
        for (Offset edge = graph.row_start[from->vertex], last = graph.row_start[from->vertex + 1]; edge < last; edge++)
            made[count++] = (Offer){start + weights[edge], graph.indices[edge]};
    }
    IN_GROUPS(0, count, take_better, made, distances, &kept);
    work->made->count = kept;
    return place_made(work, work->made);
}

static inline bool lower_shared(double *known, double distance) {
    double seen;
    __atomic_load(known, &seen, __ATOMIC_RELAXED);
    while (UNLIKELY(distance < seen))
        if (__atomic_compare_exchange(known, &(double){seen}, &distance, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return true;
        else
            __atomic_load(known, &seen, __ATOMIC_RELAXED);
    return false;
}

/* Offers that one thread has yet to make, by edge. */
typedef struct OpenEdges {
    size_t count;
    Offset edges[2 * LISTED_EDGES];
    double starts[2 * LISTED_EDGES];
} OpenEdges;

static ALWAYS_INLINE void list_unsettled(size_t width, size_t first, const Index *targets, const uint64_t *settled,
                                         double start, OpenEdges *open, size_t *count) {
    size_t is_open[GROUP_WIDTH];
    FOR_LANES(width, is_open[lane] = ~settled[targets[first + lane] / 64] >> targets[first + lane] % 64 & 1)
    LOADS_COME_FIRST();
    FOR_LANES(width, open->edges[*count] = first + lane; open->starts[*count] = start; *count += is_open[lane])
}

static void make_offers(Stepping *work, OpenEdges *open, OfferList *made) {
    const double *weights = work->graph.values;
    const Index *targets = work->graph.indices;
    double *distances = work->distances;
    size_t count = open->count;
    open->count = 0;
    if (offers_reserve(work, made, count) != STATUS_OK) {
        work->is_short_of_memory = true;
        return;
    }
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(weights + open->edges[at]);
        __builtin_prefetch(distances + targets[open->edges[at]]);
    }
    for (size_t at = 0; at < count; at++) {
        Offer offer = {open->starts[at] + weights[open->edges[at]], targets[open->edges[at]]};
        if (lower_shared(distances + offer.vertex, offer.distance)) offers_of(made)[made->count++] = offer;
    }
}

static ALWAYS_INLINE void scan_range(Stepping *work, size_t begin, size_t end, int worker) {
    const Matrix graph = work->graph;
    const Offer *offers = offers_of(&work->scanned);
    const uint64_t *settled = work->settled;
    OfferList made = work->made[worker];
    OpenEdges open;
    open.count = 0;
    for (size_t at = begin; at < end; at++) {
        __builtin_prefetch(graph.row_start + offers[MINIMUM(at + 2 * (size_t)SCANS_AHEAD, end - 1)].vertex);
        Offset ahead = graph.row_start[offers[MINIMUM(at + SCANS_AHEAD, end - 1)].vertex];
        FOR_LANES(3, prefetch_past(graph.indices + ahead, 64 * lane))
        Offer from = offers[at];
        for (Offset edge = graph.row_start[from.vertex], last = graph.row_start[from.vertex + 1]; edge < last;
             edge += LISTED_EDGES) {
            size_t count = open.count;
            IN_GROUPS(edge, MINIMUM(edge + LISTED_EDGES, last), list_unsettled, graph.indices, settled, from.distance,
                      &open, &count);
            open.count = count;
            if (count >= LISTED_EDGES) make_offers(work, &open, &made);
        }
    }
    make_offers(work, &open, &made);
    work->made[worker] = made;
}
DEFINE_FOR_BOTH_TARGETS(void, scan_range, (void *work, size_t begin, size_t end, int worker),
                        scan_range(work, begin, end, worker))

/* Every offer from now on is at least the nearest waiting distance plus the least weight. */
static void mark_settled(Stepping *work) {
    double bound = INFINITY;
    for (const Offer *offer = offers_of(&work->scanned), *end = offer + work->scanned.count; offer < end; offer++)
        bound = MINIMUM(offer->distance, bound);
    bound += work->least_weight;
    for (size_t word = 0; word < work->graph.rows.count / 64; word++) {
        uint64_t bits = 0;
        UNROLL(8) for (size_t bit = 64; bit-- > 0;) bits = 2 * bits + (work->distances[64 * word + bit] <= bound);
        work->settled[word] = bits;
    }
}

static Status scan_together(Stepping *work, Offset leaving) {
    Budget *budget = &work->task->budget;
    size_t count = work->scanned.count;
    if (leaving > work->graph.rows.count / 2) mark_settled(work);
    TRY(parallel_for(work->task, count, 1 + count * (SHARED_EDGES / 2) / leaving, scan_range_for(cpu_use_avx2(budget)),
                     work));
    if (work->is_short_of_memory) return STATUS_OUT_OF_MEMORY;
    for (int thread = 0; thread < budget_threads(budget); thread++) TRY(place_made(work, work->made + thread));
    return STATUS_OK;
}

/* No vertex is scanned twice while a bucket is no wider than the least weight, and few are while about one of a
 * vertex's edges is lighter than that. Most edges must also end within the buckets. */
static double choose_width(const Matrix *graph, double least) {
    Offset entries = matrix_entries(graph);
    double samples[SAMPLE_COUNT] = {0};
    for (size_t sample = 0, at; entries && sample < SAMPLE_COUNT; sample++) {
        Offset edge = entries * sample / SAMPLE_COUNT;
        size_t degree = matrix_row_length(graph, matrix_row_of(graph, edge));
        double width = ((const double *)graph->values)[edge] / (double)MINIMUM(degree, BUCKET_COUNT / 4);
        for (at = sample; at && samples[at - 1] > width; at--) samples[at] = samples[at - 1];
        samples[at] = width;
    }
    return fmax(fmax(least, 2 * samples[SAMPLE_COUNT / 2]), DBL_MIN);
}

/* A refused allocation is STATUS_OUT_OF_MEMORY, and not yet reported. */
static Status step_through(Stepping *work, Index source) {
    Offset size = matrix_entries(&work->graph) + work->graph.rows.count, done = 0, next_poll = LIGHT_GRAIN;
    work->distances[source] = 0;
    TRY(heap_push(work, (Offer){0, source}));
    for (;;) {
        TRY(take_nearest(work));
        if (!work->scanned.count) return STATUS_OK;
        done += work->scanned.count / 4;
        Offset leaving = drop_stale(work);
        TRY(leaving > SHARED_EDGES ? scan_together(work, leaving) : scan_alone(work, leaving));
        done += leaving + 1;
        if (done > MOST_SCANS * size) work->usable_buckets = 0;
        if (done < next_poll) continue;
        next_poll = done + LIGHT_GRAIN;
        parallel_progress(&work->task->budget, 0, MINIMUM(done, size), size);
        TRY(task_check(work->task));
    }
}

Status paths_by_buckets(const Edges *edges, const Matrix *weighted, Index source, double *distances) {
    Task *task = edges->task;
    int threads = budget_threads(&task->budget);
    Stepping work = {task,
                     *weighted,
                     distances,
                     .buckets_per_unit = 1 / choose_width(weighted, edges->range.least),
                     .usable_buckets = BUCKET_COUNT,
                     .least_weight = edges->range.least};
    work.made = memory_allocate_zeroed(&task->budget, threads, sizeof *work.made);
    if (!work.made) return task_fail_memory(task);
    work.settled = memory_allocate_zeroed(&task->budget, weighted->rows.count / 64 + 1, sizeof *work.settled);
    Status status = work.settled ? step_through(&work, source) : STATUS_OUT_OF_MEMORY;
    memory_free(work.settled);
    for (size_t index = 0; index < BUCKET_COUNT; index++) scratch_free(&work.buckets[index].scratch);
    for (size_t index = 0; index < work.spare_count; index++) scratch_free(&work.spares[index]);
    for (int thread = 0; thread < threads; thread++) scratch_free(&work.made[thread].scratch);
    scratch_free(&work.heap.scratch);
    scratch_free(&work.scanned.scratch);
    memory_free(work.made);
    return status == STATUS_OUT_OF_MEMORY ? task_fail_memory(task) : status;
}
