#include "core/sparse/product/patterns.h"

#include <math.h>

#include "core/sparse/parallel.h"
#include "core/support/hash.h"

/* An empty row stands on the diagonal, so that it moves with its neighbours. */
static Index first_column(const Matrix *matrix, Index row) {
    return matrix_row_length(matrix, row) ? matrix->indices[matrix->row_start[row]] : row;
}

/* From a few of the columns: equal patterns have equal hashes, and most others do not. */
static ALWAYS_INLINE uint64_t hash_pattern(const Matrix *matrix, Index row) {
    const Index *columns = matrix->indices + matrix->row_start[row];
    uint64_t length = matrix_row_length(matrix, row);
    if (length == 0) return 0;
    uint64_t to_last = columns[length - 1] - columns[0], to_middle = columns[length / 2] - columns[0];
    return hash_combine(length << 32 | to_last, to_middle << 40);
}

/* Where replay is chosen, a row that cannot be replayed costs twice what it otherwise would, so well over half must
 * repeat. */
enum { SAMPLED_ROWS = 128, MOST_NOVEL_ROWS = 3 * SAMPLED_ROWS / 8, SAMPLED_TERMS = 32 };

static uint64_t hash_structure(const Matrix *left, const Matrix *right, Index row) {
    const Index *middles = left->indices + left->row_start[row];
    Offset count = matrix_row_length(left, row);
    uint64_t hash = hash_pattern(left, row);
    for (Offset term = 0; term < count; term += count / SAMPLED_TERMS + 1)
        hash = hash_combine(hash ^ hash_pattern(right, middles[term]),
                            (Index)(first_column(right, middles[term]) - first_column(right, middles[0])));
    return hash;
}

bool product_rows_repeat(const Matrix *left, const Matrix *right) {
    RecentHashes recent = {0};
    size_t novel = 0;
    for (size_t sample = 0; sample < SAMPLED_ROWS && novel <= MOST_NOVEL_ROWS; sample++) {
        /* Drawn by their entries, so that the sample follows where the time goes. */
        double place = fmod(0.6180339887498949 * (double)sample, 1) * (double)(matrix_entries(left) - 1);
        Index row = matrix_row_of(left, (Offset)place);
        novel += matrix_row_length(left, row) > MOST_RECORDED_TERMS ||
                 !seen_before(&recent, hash_structure(left, right, row));
    }
    return novel <= MOST_NOVEL_ROWS;
}

/* A pattern's number is its slot, which holds one more than some row that has it. Which row, and so which number, may
 * depend on the threads' timing; no result does. */
typedef struct Classifier {
    const Matrix *matrix;
    PatternKey *keys;
    _Atomic Index examples[PATTERN_COUNT];
} Classifier;

enum { MOST_PROBES = 8, LEAST_IN_VECTORS = 8 };

static ALWAYS_INLINE bool have_same_pattern(const Matrix *matrix, Index row, Index other_row) {
    Offset length = matrix_row_length(matrix, row);
    if (length != matrix_row_length(matrix, other_row)) return false;
    const Index *columns = matrix->indices + matrix->row_start[row],
                *others = matrix->indices + matrix->row_start[other_row];
    Index differences = 0;
    if (length < LEAST_IN_VECTORS) {
        for (Offset at = 1; at < length; at++) differences |= (columns[at] - others[at]) ^ (columns[0] - others[0]);
    } else {
#pragma omp simd reduction(| : differences)
        for (Offset at = 0; at < length; at++) differences |= (columns[at] - others[at]) ^ (columns[0] - others[0]);
    }
    return !differences;
}

/* A pattern is numbered when it comes again, so that irregular rows do not take all the slots. */
static ALWAYS_INLINE uint64_t find_pattern(Classifier *classifier, RecentHashes *recent, const Matrix *matrix,
                                           Index row) {
    uint64_t hash = hash_pattern(matrix, row);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        size_t slot = (hash + probe) % PATTERN_COUNT;
        Index example = atomic_load_explicit(&classifier->examples[slot], memory_order_relaxed);
        if (!example && !seen_before(recent, hash)) break;
        if (!example && atomic_compare_exchange_strong(&classifier->examples[slot], &example, row + 1)) return slot;
        if (have_same_pattern(matrix, row, example - 1)) return slot;
    }
    return PATTERN_COUNT;
}

static void classify_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    Classifier *classifier = context;
    const Matrix matrix = *classifier->matrix;
    PatternKey *keys = classifier->keys;
    const Offset entries = matrix_entries(&matrix);
    RecentHashes recent = {0};
    uint64_t pattern = PATTERN_COUNT;
    for (Index row = (Index)begin; row < end; row++) {
        if (matrix.row_start[row + 1] + PATTERN_VECTOR - 1 > entries)
            pattern = PATTERN_COUNT;
        else if (pattern == PATTERN_COUNT || !have_same_pattern(&matrix, row, row - 1))
            pattern = find_pattern(classifier, &recent, &matrix, row);
        keys[row] = pattern << PATTERN_SHIFT | first_column(&matrix, row);
    }
}

Status pattern_keys_fill(Task *task, const Matrix *matrix, PatternKey *keys) {
    uint64_t rows = matrix->rows.count;
    return parallel_for(task, rows, LIGHT_GRAIN * rows / (matrix_entries(matrix) + rows + 1) + 1, classify_rows,
                        &(Classifier){matrix, keys});
}
