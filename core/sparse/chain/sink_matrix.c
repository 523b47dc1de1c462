/* Collects a chain's blocks into a matrix, with no symbolic pass. The commit only gives a block its place; the copy
 * there is parallel, and is the one time that an entry goes to memory. */
#include <pthread.h>

#include "core/sparse/chain/estimate.h"
#include "core/sparse/chain/flow.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef struct Collector {
    const Plan *plan;
    Matrix matrix;
    Offset entries, capacity;
    pthread_rwlock_t arrays; /* written to move them, read to copy into them */
} Collector;

static bool resize(Collector *collector, Offset capacity) {
    Matrix *matrix = &collector->matrix;
    void *values = memory_resize(collector->plan->budget, matrix->values, capacity, value_size(matrix->type));
    if (!values) return false;
    matrix->values = values;
    Index *indices = memory_resize(collector->plan->budget, matrix->indices, capacity, sizeof *indices);
    if (!indices) return false;
    matrix->indices = indices;
    collector->capacity = capacity;
    return true;
}

/* Pages that are never touched cost nothing but their charge, so this aims a little past the projected size. A
 * projection from the first rows can be far too high: it takes at most half of what the pool has left, and if even that
 * is refused, the excess is halved until only the need remains. */
static Status grow(Collector *collector, Span span, Offset needed) {
    const Plan *plan = collector->plan;
    const MemoryPool *pool = plan->budget->pool;
    Offset projected = plan_extrapolate(plan, span, needed);
    Offset excess = MINIMUM(projected + projected / 8, plan_entry_bound(plan)) - needed;
    size_t available = pool ? pool->limit - MINIMUM(pool->used, pool->limit) : 16 * GIBIBYTE;
    excess = MINIMUM(excess, available / 2 / (sizeof(Index) + value_size(collector->matrix.type)));
    pthread_rwlock_wrlock(&collector->arrays);
    bool has_grown;
    while (!(has_grown = resize(collector, needed + excess)) && excess &&
           plan->budget->memory_failure != STATUS_OUT_OF_MEMORY)
        excess /= 2;
    pthread_rwlock_unlock(&collector->arrays);
    return has_grown ? STATUS_OK : STATUS_OUT_OF_MEMORY;
}

static Status place_block(void *context, UNUSED Worker *worker, PendingBlock *pending) {
    Collector *collector = context;
    collector->entries = pending->entries_before + row_block_entries(&pending->block);
    return collector->entries > collector->capacity ? grow(collector, pending->span, collector->entries) : STATUS_OK;
}

/* Writes around the cache: the target's old content is not fetched, and the operands stay. */
static void copy_streaming(char *target, const char *source, size_t bytes) {
#if defined(__SSE2__)
    enum { LINE = 64 };
    size_t head = MINIMUM(-(uintptr_t)target % LINE, bytes);
    memcpy(target, source, head);
    for (target += head, source += head, bytes -= head; bytes >= LINE; target += LINE, source += LINE, bytes -= LINE)
        for (size_t part = 0; part < LINE / sizeof(__m128i); part++)
            _mm_stream_si128((__m128i *)target + part, _mm_loadu_si128((const __m128i *)source + part));
    _mm_sfence();
#endif
    memcpy(target, source, bytes);
}

static void copy_cached(char *target, const char *source, size_t bytes) { memcpy(target, source, bytes); }

/* A smaller result is worth keeping in the last-level cache for whatever reads it next. */
enum { STREAMED_ENTRIES = 1 << 19 };

static void copy_block(void *context, const PendingBlock *pending) {
    Collector *collector = context;
    const RowBlock *block = &pending->block;
    Matrix *matrix = &collector->matrix;
    Offset first = block->row_start[0], count = row_block_entries(block), shift = pending->entries_before - first;
    Offset *ends = matrix->row_start + block->first_row + 1;
    if (pending_ends_row(pending))
        for (Index row = 0; row < block->row_count; row++) ends[row] = block->row_start[row + 1] + shift;
    pthread_rwlock_rdlock(&collector->arrays);
    void (*copy)(char *, const char *, size_t) = collector->capacity > STREAMED_ENTRIES ? copy_streaming : copy_cached;
    copy((char *)(matrix->indices + pending->entries_before), (const char *)(block->indices + first),
         count * sizeof(Index));
    copy(values_at(block->type, matrix->values, pending->entries_before), values_at(block->type, block->values, first),
         count * value_size(block->type));
    pthread_rwlock_unlock(&collector->arrays);
}

/* As matrix_create, but the row starts are not cleared: the blocks write them all. */
static Status create_result(Task *task, const Plan *plan, Offset capacity, Matrix *matrix) {
    *matrix = (Matrix){chain_type(plan->chain), *plan->rows, *plan->columns,
                       .borrowed = MATRIX_ROW_COORDINATES | MATRIX_COLUMN_COORDINATES};
    matrix->row_start = memory_allocate(&task->budget, (size_t)matrix->rows.count + 1, sizeof(Offset));
    if (!matrix->row_start) return task_fail_memory(task);
    matrix->row_start[0] = matrix->row_start[matrix->rows.count] = 0;
    TRY(matrix_own(task, matrix));
    return matrix_set_capacity(task, matrix, capacity);
}

static Status collect(Task *task, const Plan *plan, Collector *collector) {
    TRY(plan_check_result(task, plan));
    collector->capacity = MINIMUM(plan_entry_bound(plan), plan->tuning.first_capacity);
    TRY(create_result(task, plan, collector->capacity, &collector->matrix));
    TRY(flow_run(task, plan,
                 &(Sink){collector, .takes_pieces = true, .commit = place_block, .finish = copy_block,
                         .heeds_max_result = true}));
    /* A small array that is mostly used is left whole, so that the next like product finds its pages. */
    bool fits_well =
        collector->capacity <= 8 * plan->tuning.first_capacity && collector->entries >= collector->capacity / 2;
    return fits_well ? STATUS_OK : matrix_set_capacity(task, &collector->matrix, collector->entries);
}

Status chain_to_matrix(Task *task, const Chain *chain, Matrix *result) {
    if (!chain->product && chain->step_count == 0 && chain->input.matrix->indices)
        return (chain->input.transposed ? matrix_transpose : matrix_copy)(task, chain->input.matrix, result);
    Plan plan;
    Collector collector = {.plan = &plan, .arrays = PTHREAD_RWLOCK_INITIALIZER};
    Status status = plan_create(task, chain, (PlanOptions){0}, &plan);
    if (status == STATUS_OK) status = collect(task, &plan, &collector);
    pthread_rwlock_destroy(&collector.arrays);
    plan_free(&plan);
    return matrix_deliver(status, &collector.matrix, result);
}
