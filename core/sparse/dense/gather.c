/* Sparse times dense: each row of the result is a sum of scaled rows of the dense operand, kept in registers. */
#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/vectors.h"
#include "core/sparse/fold.h"
#include "core/sparse/parallel.h"

enum {
    MOST_VECTORS = 8,   /* half of the registers */
    MOST_SCALARS = 4,   /* for rows narrower than a vector */
    ENTRIES_AHEAD = 16, /* hides a miss to memory */
    GATHERS_AHEAD = 96, /* likewise, for single values */
    STREAMED_BYTES = 2048,
    CACHED_BYTES = 1 << 17,
    CACHE_LINE = 64,
    BLOCK_BYTES = 1 << 20, /* of the dense operand, read for one block of rows */
};

/* Some neighbouring columns of some rows. `right` and `result` point at the first of the columns. */
typedef struct Strip {
    const Matrix *left;
    const char *right;
    char *result;
    size_t row_bytes, first_row, end_row;
} Strip;

static ALWAYS_INLINE void gather_vectors(ValueType type, size_t count, Strip strip) {
    const Matrix left = *strip.left;
    Offset entry = left.row_start[strip.first_row], last = left.row_start[strip.end_row] - 1;
    for (size_t row = strip.first_row; row < strip.end_row; row++) {
        ValueVector sums[MOST_VECTORS];
        FOR_LANES(count, sums[lane] = (ValueVector){0})
        for (Offset end = left.row_start[row + 1]; entry < end; entry++) {
            const char *ahead = strip.right + left.indices[MINIMUM(entry + ENTRIES_AHEAD, last)] * strip.row_bytes;
            FOR_LANES((count + 1) / 2, __builtin_prefetch(ahead + lane * CACHE_LINE))
            __builtin_prefetch(ahead + count * VECTOR_BYTES - 1);
            const char *factor = (const char *)left.values + entry * constant_size(type);
            const char *values = strip.right + left.indices[entry] * strip.row_bytes;
            FOR_LANES(count, vector_add_scaled(type, &sums[lane], factor, values + lane * VECTOR_BYTES))
        }
        FOR_LANES(count, ((UnalignedVector *)(strip.result + row * strip.row_bytes))[lane] = sums[lane])
    }
}

static ALWAYS_INLINE void gather_scalars(ValueType type, size_t count, Strip strip) {
    const Matrix left = *strip.left;
    size_t size = constant_size(type);
    Offset entry = left.row_start[strip.first_row];
    for (size_t row = strip.first_row; row < strip.end_row; row++) {
#define GATHER_ROW(enumerator, name, Native)                                                                           \
    if (type == enumerator) {                                                                                          \
        Native sums[MOST_SCALARS] = {0};                                                                               \
        for (Offset end = left.row_start[row + 1]; entry < end; entry++) {                                             \
            const char *values = strip.right + left.indices[entry] * strip.row_bytes;                                  \
            FOR_LANES(count,                                                                                           \
                      value_add_product(type, &sums[lane], (Native *)left.values + entry, values + lane * size))       \
        }                                                                                                              \
        FOR_LANES(count, ((Native *)(strip.result + row * strip.row_bytes))[lane] = sums[lane])                        \
    }
        PLUS_TIMES_TYPES(GATHER_ROW)
#undef GATHER_ROW
    }
}

/* Times a vector. The matrix is always fetched ahead, and the vector if `is_scattered`, which is a constant. */
static ALWAYS_INLINE void gather_column(ValueType type, bool is_scattered, Strip strip) {
    const Matrix left = *strip.left;
    Offset entry = left.row_start[strip.first_row];
#define ADD_ENTRY(at)                                                                                                  \
    if (is_scattered) __builtin_prefetch(vector + left.indices[(at) + GATHERS_AHEAD]);                                 \
    value_add_product(type, &sum, factors + (at), vector + left.indices[at])
#define GATHER_COLUMN(enumerator, name, Native)                                                                        \
    if (type == enumerator) {                                                                                          \
        const Native *factors = left.values, *vector = (const Native *)strip.right;                                    \
        for (size_t row = strip.first_row; row < strip.end_row; row++) {                                               \
            Native sum = {0};                                                                                          \
            Offset end = left.row_start[row + 1];                                                                      \
            for (; entry + 4 <= end; entry += 4) {                                                                     \
                prefetch_past(factors + entry, STREAMED_BYTES);                                                        \
                prefetch_past(left.indices + entry, STREAMED_BYTES);                                                   \
                FOR_LANES(4, ADD_ENTRY(entry + lane))                                                                  \
            }                                                                                                          \
            for (; entry < end; entry++) {                                                                             \
                ADD_ENTRY(entry);                                                                                      \
            }                                                                                                          \
            ((Native *)strip.result)[row] = sum;                                                                       \
        }                                                                                                              \
    }
    PLUS_TIMES_TYPES(GATHER_COLUMN)
#undef GATHER_COLUMN
#undef ADD_ENTRY
}

/* Whether neighbouring entries' columns lie so far apart that the vector misses the cache. */
static bool has_scattered_columns(Strip strip) {
    const Matrix *left = strip.left;
    Offset first = left->row_start[strip.first_row], last = left->row_start[strip.end_row];
    if (first == last || last + GATHERS_AHEAD > matrix_entries(left)) return false;
    Index least = NO_INDEX, greatest = 0;
    for (Offset middle = (first + last) / 2, at = middle; at < middle + 16; at++) {
        least = MINIMUM(least, left->indices[at]);
        greatest = MAXIMUM(greatest, left->indices[at]);
    }
    return (greatest - least) * strip.row_bytes > CACHED_BYTES;
}

/* Cuts the columns into strips whose widths are powers of two. The last may overlap the one before, which saves passes.
 */
static ALWAYS_INLINE void gather_strips(ValueType type, Strip whole) {
    size_t size = constant_size(type);
    if (whole.row_bytes == size) {
        has_scattered_columns(whole) ? gather_column(type, true, whole) : gather_column(type, false, whole);
        return;
    }
    for (size_t done = 0, bytes; done < whole.row_bytes; done += bytes) {
        bytes = (size_t)MOST_VECTORS * VECTOR_BYTES;
        while (bytes > whole.row_bytes || bytes / 2 >= whole.row_bytes - done) bytes /= 2;
        Strip strip = whole;
        strip.right += MINIMUM(done, whole.row_bytes - bytes);
        strip.result += MINIMUM(done, whole.row_bytes - bytes);
        switch (bytes / VECTOR_BYTES) {
        case 8: gather_vectors(type, 8, strip); break;
        case 4: gather_vectors(type, 4, strip); break;
        case 2: gather_vectors(type, 2, strip); break;
        case 1: gather_vectors(type, 1, strip); break;
        default:
            if (bytes == size) gather_scalars(type, 1, strip);
            if (bytes == 2 * size && 2 * size < VECTOR_BYTES) gather_scalars(type, 2, strip);
            if (bytes == 4 * size && 4 * size < VECTOR_BYTES) gather_scalars(type, 4, strip);
        }
    }
}
DEFINE_FOR_BOTH_TARGETS(void, gather_strips, (Strip whole),
                        WITH_PLUS_TIMES_TYPE(whole.left->type, gather_strips(type, whole)))

void gather_rows(const Budget *budget, const Matrix *left, DenseMatrix right, size_t first_row, size_t end_row,
                 void *result) {
    gather_strips_for(cpu_use_avx2(budget))(
        (Strip){left, right.values, result, right.columns * value_size(right.type), first_row, end_row});
}

typedef struct RowGathering {
    Budget *budget;
    const Matrix *left;
    DenseMatrix right;
    void *result;
    atomic_bool has_nan;
} RowGathering;

static void gather_block(void *context, size_t first_row, size_t end_row, int worker) {
    RowGathering *work = context;
    DenseMatrix right = work->right;
    gather_rows(work->budget, work->left, right, first_row, end_row, work->result);
    void *sums = values_at(right.type, work->result, first_row * right.columns);
    if (values_canonicalize(work->budget, right.type, sums, (end_row - first_row) * right.columns))
        work->has_nan = true;
    parallel_progress(work->budget, worker, end_row, work->left->rows.count);
}

Status multiply_by_gathering(Task *task, const Matrix *left, DenseMatrix right, void *result, bool *has_nan) {
    size_t grain = 1 + BLOCK_BYTES / MAXIMUM(right.columns * value_size(right.type), 16);
    RowGathering work = {&task->budget, left, right, result};
    TRY(parallel_for_rows(task, left->row_start, left->rows.count, grain, gather_block, &work));
    *has_nan = work.has_nan;
    return STATUS_OK;
}

static ALWAYS_INLINE void scatter_rows(ValueType type, size_t width, Strip strip) {
    const Matrix left = *strip.left;
    size_t size = constant_size(type);
    for (size_t row = strip.first_row; row < strip.end_row; row++) {
        const char *restrict values = strip.right + row * width * size;
        for (Offset entry = left.row_start[row], end = left.row_start[row + 1]; entry < end; entry++) {
            char *restrict sums = strip.result + left.indices[entry] * width * size;
            const char *factor = (const char *)left.values + entry * size;
            bytes_add_scaled(type, sums, factor, values, width * size);
        }
    }
}
DEFINE_FOR_BOTH_TARGETS(void, scatter_rows, (size_t width, Strip strip),
                        WITH_PLUS_TIMES_TYPE(strip.left->type, width == 1 ? scatter_rows(type, 1, strip)
                                                                          : scatter_rows(type, width, strip)))

Status multiply_by_scattering(Task *task, const Matrix *left, DenseMatrix right, void *result, bool *has_nan) {
    size_t count = left->columns.count * right.columns;
    memset(result, 0, count * value_size(right.type));
    Strip strip = {left, right.values, result};
    for (; strip.first_row < left->rows.count; strip.first_row = strip.end_row) {
        Index last_row = matrix_row_of(left, left->row_start[strip.first_row] + LIGHT_GRAIN);
        strip.end_row = MINIMUM(last_row + 1, left->rows.count);
        scatter_rows_for(cpu_use_avx2(&task->budget))(right.columns, strip);
        parallel_progress(&task->budget, 0, strip.end_row, left->rows.count);
        TRY(task_check(task));
    }
    *has_nan = values_canonicalize(&task->budget, right.type, result, count);
    return STATUS_OK;
}
