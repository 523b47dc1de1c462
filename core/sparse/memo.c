#include "core/sparse/memo.h"

#include <math.h>

#include "core/sparse/cpu.h"
#include "core/sparse/operator.h"
#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"

typedef struct KeptConversion {
    Matrix matrix;
    MatrixMemo memo; /* which keeps no conversions */
} KeptConversion;

void matrix_memo_clear(MatrixMemo *memo) {
    for (size_t type = 0; type < VALUE_TYPE_COUNT; type++) {
        KeptConversion *kept = atomic_exchange(&memo->conversions[type], NULL);
        if (!kept) continue;
        matrix_memo_clear(&kept->memo);
        matrix_free(&kept->matrix);
        memory_free(kept);
    }
    if (memo->transpose) matrix_free(memo->transpose);
    memory_free(memo->transpose);
    memory_free(memo->range);
    memo->transpose = NULL;
    memo->range = NULL;
}

static bool is_same_axis(const Axis *left, const Axis *right) {
    return left->extent == right->extent && left->count == right->count && left->coordinates == right->coordinates;
}

static bool is_same_matrix(const Matrix *left, const Matrix *right) {
    return left->row_start == right->row_start && left->indices == right->indices && left->values == right->values &&
           left->type == right->type && is_same_axis(&left->rows, &right->rows) &&
           is_same_axis(&left->columns, &right->columns);
}

MatrixMemo *matrix_memo_find(const Task *task, const Matrix *matrix) {
    for (const MatrixLoan *loan = task->budget.loans; loan; loan = loan->next) {
        if (is_same_matrix(loan->matrix, matrix)) return loan->memo;
        KeptConversion *kept = loan->memo->conversions[matrix->type];
        if (kept && is_same_matrix(&kept->matrix, matrix)) return &kept->memo;
    }
    return NULL;
}

Status matrix_memo_convert(Task *task, const Matrix *matrix, ValueType type, Place place, const char *advice,
                           Matrix *result) {
    const MatrixLoan *loan = task->budget.loans;
    while (loan && !is_same_matrix(loan->matrix, matrix)) loan = loan->next;
    MatrixMemo *memo = loan && type != matrix->type ? loan->memo : NULL;
    KeptConversion *kept = memo ? memo->conversions[type] : NULL;
    if (kept) {
        *result = matrix_borrow(&kept->matrix);
        return STATUS_OK;
    }
    TRY(matrix_convert(task, matrix, type, CONVERSION_CHECKED, place, advice, result));
    kept = memo ? memory_allocate(memo->budget, 1, sizeof *kept) : NULL;
    if (!kept) return STATUS_OK;
    *kept = (KeptConversion){*result, {.budget = memo->budget}};
    if (matrix_transfer(result, memo->budget) &&
        atomic_compare_exchange_strong(&memo->conversions[type], &(KeptConversion *){NULL}, kept))
        *result = matrix_borrow(&kept->matrix);
    else
        memory_free(kept);
    return STATUS_OK;
}

bool matrix_memo_repays_transpose(const Task *task, const Matrix *matrix) {
    MatrixMemo *memo = matrix_memo_find(task, matrix);
    return memo && (memo->transpose || atomic_exchange(&memo->was_transpose_wanted, true));
}

/* Each entry above the diagonal must be mirrored by the first of its column's row that no earlier one was. */
static ALWAYS_INLINE bool entries_are_mirrored(Budget *budget, const Matrix *given, Offset *unmatched, size_t size) {
    enum { ENTRIES_AHEAD = 16 };
    const Matrix matrix = *given;
    const char *values = matrix.values;
    Offset last = matrix_entries(&matrix) - 1;
    for (Index row = 0; row < matrix.rows.count; row++) {
        Offset end = matrix.row_start[row + 1];
        if (unmatched[row] > end || (row % 1024 == 0 && budget_check(budget) != STATUS_OK)) return false;
        for (Offset entry = unmatched[row]; entry < end; entry++) {
            Offset ahead = unmatched[matrix.indices[MINIMUM(entry + ENTRIES_AHEAD, last)]];
            __builtin_prefetch(matrix.indices + ahead);
            __builtin_prefetch(values + ahead * size);
            Index column = matrix.indices[entry];
            Offset mirror = unmatched[column]++;
            if (column < row || mirror > last || matrix.indices[mirror] != row ||
                memcmp(values + mirror * size, values + entry * size, size) != 0)
                return false;
        }
    }
    return true;
}

/* Bit for bit. It takes no copy of the entries, and an unsymmetric matrix seldom more than a row. False if unsure. */
static bool is_symmetric(Budget *budget, const Matrix *matrix) {
    if (!axis_equal(&matrix->rows, &matrix->columns) || !matrix_entries(matrix)) return false;
    Offset *unmatched = memory_allocate(budget, matrix->rows.count, sizeof *unmatched);
    if (!unmatched) return false;
    memcpy(unmatched, matrix->row_start, matrix->rows.count * sizeof *unmatched);
    bool is_mirrored;
    WITH_VALUE_SIZE(matrix->type, is_mirrored = entries_are_mirrored(budget, matrix, unmatched, size))
    memory_free(unmatched);
    return is_mirrored;
}

/* A matrix with a symmetric pattern then costs only its values to keep. */
static void borrow_equal_structure(const Matrix *matrix, Matrix *transpose) {
    Offset entries = matrix_entries(matrix);
    if (transpose->rows.count != matrix->rows.count ||
        memcmp(transpose->row_start, matrix->row_start, matrix->rows.count * sizeof(Offset)) != 0 ||
        (entries && memcmp(transpose->indices, matrix->indices, entries * sizeof(Index)) != 0))
        return;
    memory_free(transpose->row_start);
    memory_free(transpose->indices);
    transpose->row_start = matrix->row_start;
    transpose->indices = matrix->indices;
    transpose->borrowed |= MATRIX_ROW_START | MATRIX_INDICES;
}

Status matrix_memo_transpose(Task *task, const Matrix *matrix, Matrix *result) {
    MatrixMemo *memo = matrix_memo_find(task, matrix);
    if (memo && memo->transpose) {
        *result = matrix_borrow(memo->transpose);
        return STATUS_OK;
    }
    if (is_symmetric(&task->budget, matrix)) {
        *result = matrix_borrow(matrix);
    } else {
        TRY(matrix_transpose(task, matrix, result));
        borrow_equal_structure(matrix, result);
    }
    if (!memo) return STATUS_OK;
    Matrix *kept = memory_allocate(memo->budget, 1, sizeof *kept);
    if (kept) *kept = *result;
    if (kept && matrix_transfer(kept, memo->budget) &&
        atomic_compare_exchange_strong(&memo->transpose, &(Matrix *){NULL}, kept))
        *result = matrix_borrow(kept);
    else
        memory_free(kept);
    return STATUS_OK;
}

static const ValueRange empty_range = {INFINITY, -INFINITY};

static void join_range(ValueRange *range, ValueRange other) {
    *range = (ValueRange){MINIMUM(other.least, range->least), MAXIMUM(other.greatest, range->greatest),
                          range->has_zero || other.has_zero, range->has_nan || other.has_nan};
}

static ALWAYS_INLINE ValueRange range_of_doubles(const double *values, size_t count) {
    double least = INFINITY, greatest = -INFINITY;
    int64_t zeros = 0, nans = 0;
    PRAGMA(omp simd reduction(min : least) reduction(max : greatest) reduction(+ : zeros, nans))
    for (size_t at = 0; at < count; at++) {
        double value = values[at];
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
        zeros += value == 0;
        nans += value != value;
    }
    return (ValueRange){least + 0.0, greatest + 0.0, zeros != 0, nans != 0}; /* adding 0 turns -0 into 0 */
}
DEFINE_FOR_BOTH_TARGETS(ValueRange, range_of_doubles, (const double *values, size_t count),
                        return range_of_doubles(values, count))

typedef struct RangeScan {
    ValueType type;
    const void *values;
    bool use_avx2;
    ValueRange *ranges; /* one for each thread */
} RangeScan;

static void scan_range(void *context, size_t begin, size_t end, int worker) {
    const RangeScan *scan = context;
    ValueRange range = scan->ranges[worker];
    double converted[4 * BATCH_SIZE];
    for (size_t count; begin < end; begin += count) {
        count = MINIMUM(end - begin, COUNT_OF(converted));
        const void *values = values_at(scan->type, scan->values, begin);
        if (scan->type == VALUE_C128) {
            for (const Complex *value = values; value < (const Complex *)values + count; value++)
                range.has_zero |= value->real == 0 && value->imaginary == 0;
            continue;
        }
        if (scan->type != VALUE_F64)
            values_convert(CONVERSION_WRAPPING, scan->type, values, VALUE_F64, converted, count);
        join_range(&range, range_of_doubles_for(scan->use_avx2)(scan->type == VALUE_F64 ? values : converted, count));
    }
    scan->ranges[worker] = range;
}

Status values_range(Task *task, ValueType type, const void *values, size_t count, ValueRange *result) {
    int threads = budget_threads(&task->budget);
    RangeScan scan = {type, values, cpu_use_avx2(&task->budget),
                      memory_allocate(&task->budget, threads, sizeof *result)};
    if (!scan.ranges) return task_fail_memory(task);
    for (int thread = 0; thread < threads; thread++) scan.ranges[thread] = empty_range;
    Status status = parallel_for(task, count, 4 * (size_t)LIGHT_GRAIN, scan_range, &scan);
    for (int thread = 1; thread < threads; thread++) join_range(scan.ranges, scan.ranges[thread]);
    if (status == STATUS_OK) *result = scan.ranges[0];
    memory_free(scan.ranges);
    return status;
}

Status matrix_memo_range(Task *task, const Matrix *matrix, ValueRange *result) {
    MatrixMemo *memo = matrix_memo_find(task, matrix);
    if (memo && memo->range) {
        *result = *memo->range;
        return STATUS_OK;
    }
    TRY(values_range(task, matrix->type, matrix->values, matrix_entries(matrix), result));
    ValueRange *kept = memo ? memory_allocate(memo->budget, 1, sizeof *kept) : NULL;
    if (!kept) return STATUS_OK;
    *kept = *result;
    if (!atomic_compare_exchange_strong(&memo->range, &(ValueRange *){NULL}, kept)) memory_free(kept);
    return STATUS_OK;
}
