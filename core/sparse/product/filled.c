/* plus_times in f64 on operands so full that multiplying their absent entries too, as zeros in whole vectors, is faster
 * than finding the present ones. A zero times a finite value changes no sum, so the bits are the sparse product's. */
#include <math.h>

#include "core/sparse/parallel.h"
#include "core/sparse/product/multiplier.h"

typedef double DoubleVector __attribute__((vector_size(32), aligned(8), may_alias));

enum {
    /* A tile has eight vectors of sums: all that the registers can hold, and enough to hide an addition's delay. */
    TILE_ROWS = 4,
    STRIP_WIDTH = FILLED_STRIP_WIDTH,
    STRIP_VECTORS = STRIP_WIDTH * sizeof(double) / sizeof(DoubleVector),
    /* A single row has as many vectors in this many strips. */
    STRIPS_A_ROW = TILE_ROWS,
    /* The factors and sums of a band of rows stay in the second-level cache. */
    BAND_VALUES = 1 << 15,
    MOST_BAND_TILES = 8,
    /* There are at least this many bands, for the threads to share. */
    LEAST_BANDS = 8,
};

/* The right operand with its zeros written out. Both arrays follow it in the same block, from the next cache line. */
typedef struct Filled {
    double *strips;    /* a few columns of every row, then the next few */
    uint64_t *pattern; /* for each row, a bit for each column */
    size_t strip_count, word_count;
} Filled;

typedef struct Filling {
    const Matrix *matrix;
    Filled *filled;
    atomic_bool is_finite;
} Filling;

static void check_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    Filling *work = context;
    const double *values = work->matrix->values;
    bool is_finite = true;
    for (size_t entry = begin; entry < end; entry++) is_finite &= fabs(values[entry]) < INFINITY;
    if (!is_finite) work->is_finite = false;
}

static void fill_rows(void *context, size_t begin, size_t end, UNUSED int worker) {
    const Filling *work = context;
    const Matrix matrix = *work->matrix;
    const Filled filled = *work->filled;
    for (size_t row = begin; row < end; row++) {
        uint64_t *words = filled.pattern + row * filled.word_count;
        for (Offset entry = matrix.row_start[row]; entry < matrix.row_start[row + 1]; entry++) {
            size_t column = matrix.indices[entry];
            filled.strips[(column / STRIP_WIDTH * matrix.rows.count + row) * STRIP_WIDTH + column % STRIP_WIDTH] =
                ((const double *)matrix.values)[entry];
            words[column / 64] |= (uint64_t)1 << column % 64;
        }
    }
}

Status filled_prepare(Task *task, Plan *plan) {
    const Matrix *left = &plan->left, *right = &plan->right;
    Filling work = {left, NULL, true};
    TRY(parallel_for(task, matrix_entries(left), LIGHT_GRAIN, check_range, &work));
    work.matrix = right;
    TRY(parallel_for(task, matrix_entries(right), LIGHT_GRAIN, check_range, &work));
    if (!work.is_finite) return STATUS_OK;
    size_t middles = right->rows.count, width = filled_width(right->columns.count), word_count = (width + 63) / 64;
    plan->prepared = work.filled = memory_allocate_zeroed(
        &task->budget, CACHE_LINE / sizeof(double) + middles * (width + word_count), sizeof(double));
    if (!work.filled) return STATUS_OK;
    double *strips = (double *)((char *)work.filled + CACHE_LINE);
    *work.filled = (Filled){strips, (uint64_t *)(strips + middles * width), width / STRIP_WIDTH, word_count};
    size_t tiles = MINIMUM(BAND_VALUES / (middles + width), left->rows.count / LEAST_BANDS) / TILE_ROWS + 1;
    if (middles * width <= BAND_VALUES) tiles = 1; /* it all stays in cache anyway */
    plan->band_rows = TILE_ROWS * (Index)MINIMUM(tiles, MOST_BAND_TILES);
    return parallel_for(task, middles, LIGHT_GRAIN / width + 1, fill_rows, &work);
}

/* `factors` has a value for each row of the tile at each k; `sums` gets each row's, `width` apart. */
static ALWAYS_INLINE void multiply_strip(const double *factors, const DoubleVector *strip, size_t middles, double *sums,
                                         size_t width) {
    DoubleVector tile[TILE_ROWS * STRIP_VECTORS] = {0};
    for (size_t middle = 0; middle < middles; middle++, factors += TILE_ROWS, strip += STRIP_VECTORS)
        FOR_LANES(TILE_ROWS * STRIP_VECTORS, tile[lane] += factors[lane / STRIP_VECTORS] * strip[lane % STRIP_VECTORS])
    FOR_LANES(TILE_ROWS * STRIP_VECTORS,
              ((DoubleVector *)(sums + lane / STRIP_VECTORS * width))[lane % STRIP_VECTORS] = tile[lane])
}
DEFINE_FOR_BOTH_TARGETS(void, multiply_strip,
                        (const double *factors, const DoubleVector *strip, size_t middles, double *sums, size_t width),
                        multiply_strip(factors, strip, middles, sums, width))

/* One row that is less than half full, by STRIPS_A_ROW strips. Each product needs a load, but none is wasted. */
static ALWAYS_INLINE void multiply_terms(const Matrix *left, Index row, const DoubleVector *strips, double *sums) {
    DoubleVector tile[STRIPS_A_ROW * STRIP_VECTORS] = {0};
    const size_t apart = (size_t)left->columns.count * STRIP_VECTORS;
    const double *factors = left->values;
    for (Offset entry = left->row_start[row], end = left->row_start[row + 1]; entry < end; entry++) {
        const DoubleVector *term = strips + (size_t)left->indices[entry] * STRIP_VECTORS;
        FOR_LANES(STRIPS_A_ROW * STRIP_VECTORS,
                  tile[lane] += factors[entry] * term[lane / STRIP_VECTORS * apart + lane % STRIP_VECTORS])
    }
    FOR_LANES(STRIPS_A_ROW * STRIP_VECTORS, ((DoubleVector *)sums)[lane] = tile[lane])
}
DEFINE_FOR_BOTH_TARGETS(void, multiply_terms, (const Matrix *left, Index row, const DoubleVector *strips, double *sums),
                        multiply_terms(left, row, strips, sums))

/* The row's entries are where any of its terms has one. */
static void emit_row(const Matrix *left, const Filled *right, Index row, const double *sums, uint64_t *words,
                     Rows *rows) {
    size_t word_count = right->word_count, count = 0;
    memset(words, 0, word_count * sizeof *words);
    for (Offset entry = left->row_start[row]; entry < left->row_start[row + 1]; entry++) {
        const uint64_t *term = right->pattern + left->indices[entry] * word_count;
        VECTORIZE for (size_t word = 0; word < word_count; word++) words[word] |= term[word];
    }
    Index *indices = rows_next_indices(rows);
    double *values = rows_next_values(rows);
    for (size_t word = 0; word < word_count; word++) {
        for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
            size_t column = 64 * word + __builtin_ctzll(bits);
            indices[count] = (Index)column;
            values[count++] = sums[column];
        }
    }
    rows->entries += count;
    rows_end_row(rows);
}

/* Consecutive rows that are multiplied together, so that a strip is loaded into cache once for them all. */
typedef struct Band {
    const Matrix *left;
    const Filled *right;
    Index first_row, height;
    double *factors; /* tile by tile; NULL if the rows are taken one at a time */
    double *sums;
} Band;

static void fill_factors(const Band *band, size_t tiled_rows) {
    const Matrix *left = band->left;
    size_t middles = left->columns.count;
    memset(band->factors, 0, tiled_rows * middles * sizeof(double));
    for (Index row = 0; row < band->height; row++) {
        double *lane = band->factors + (size_t)(row - row % TILE_ROWS) * middles + row % TILE_ROWS;
        const Offset *bounds = left->row_start + band->first_row + row;
        for (Offset entry = bounds[0]; entry < bounds[1]; entry++)
            lane[(size_t)left->indices[entry] * TILE_ROWS] = ((const double *)left->values)[entry];
    }
}

static Status multiply_band(Budget *budget, const Band *band) {
    size_t middles = band->left->columns.count, strip_count = band->right->strip_count,
           width = strip_count * STRIP_WIDTH, strips_per_poll = LIGHT_GRAIN / middles / band->height + 1;
    bool use_avx2 = cpu_use_avx2(budget);
    for (size_t strip = 0, next_poll = strips_per_poll; strip < strip_count;
         strip += band->factors ? 1 : STRIPS_A_ROW) {
        if (strip >= next_poll) {
            TRY(budget_check(budget));
            next_poll = strip + strips_per_poll;
        }
        if (!band->factors) strip = MINIMUM(strip, strip_count - STRIPS_A_ROW); /* the last few overlap */
        const DoubleVector *values = (const DoubleVector *)band->right->strips + strip * middles * STRIP_VECTORS;
        for (Index row = 0; row < band->height; row += band->factors ? TILE_ROWS : 1) {
            double *sums = band->sums + row * width + strip * STRIP_WIDTH;
            if (band->factors)
                multiply_strip_for(use_avx2)(band->factors + row * middles, values, middles, sums, width);
            else
                multiply_terms_for(use_avx2)(band->left, band->first_row + row, values, sums);
        }
    }
    return STATUS_OK;
}

Status multiply_filled(Multiplier *multiplier, Span span, Rows *rows) {
    Budget *budget = multiplier->budget;
    const Matrix *left = &multiplier->plan->left;
    const Filled *right = multiplier->plan->prepared;
    size_t middles = left->columns.count, width = right->strip_count * STRIP_WIDTH, most = multiplier->plan->band_rows;
    TRY(scratch_reserve(budget, &multiplier->values, most * (middles + width) + right->word_count, sizeof(double)));
    double *factors = multiplier->values.data, *sums = factors + most * middles;
    for (Index first = span.first_row; first < span.end_row; first += most) {
        Index height = MINIMUM(span.end_row - first, most);
        Offset terms = left->row_start[first + height] - left->row_start[first];
        bool is_sparse = 2 * terms < height * middles && right->strip_count >= STRIPS_A_ROW;
        Band band = {left, right, first, height, is_sparse ? NULL : factors, sums};
        if (band.factors) fill_factors(&band, (height + TILE_ROWS - 1) / TILE_ROWS * TILE_ROWS);
        TRY(multiply_band(budget, &band));
        TRY(rows_reserve(budget, rows, height * width));
        for (Index row = 0; row < height; row++)
            emit_row(left, right, first + row, sums + row * width, (uint64_t *)(sums + most * width), rows);
    }
    return STATUS_OK;
}
