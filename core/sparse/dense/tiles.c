/* Dense times dense. A tile of the result stays in registers, a panel of the right operand in the first-level cache,
 * and a block of the left one in the second. Sums pass from one panel to the next through the result, so k still
 * ascends. */
#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/vectors.h"
#include "core/sparse/fold.h"
#include "core/sparse/parallel.h"

enum {
    TILE_ROWS = 4,
    TILE_VECTORS = 2,
    TILE_BYTES = TILE_VECTORS * VECTOR_BYTES,
    PANEL_DEPTH = 256,
    BLOCK_ROWS = 128,
    BLOCK_COLUMNS = 256,
    STREAMED_BYTES = 8192, /* of a single row of sums, which stay in the first-level cache */
};

typedef struct Tiling {
    Budget *budget;
    DenseMatrix left, right;
    char *result;
    size_t blocks_across, block_count;
} Tiling;

/* `depth` rows and `width` columns of the right operand. */
typedef struct PackedPanel {
    size_t first_row, depth, first_column, width;
    ValueVector vectors[PANEL_DEPTH][TILE_VECTORS];
} PackedPanel;

static ALWAYS_INLINE size_t row_step(const DenseMatrix *matrix) { return matrix->by_columns ? 1 : matrix->columns; }
static ALWAYS_INLINE size_t column_step(const DenseMatrix *matrix) { return matrix->by_columns ? matrix->rows : 1; }

static ALWAYS_INLINE void pack_panel(size_t size, const DenseMatrix *right, PackedPanel *panel) {
    size_t down = row_step(right), across = column_step(right), width = panel->width;
    const char *values = (const char *)right->values + (panel->first_row * down + panel->first_column * across) * size;
    for (size_t row = 0, depth = panel->depth; row < depth; row++, values += down * size) {
        if (across == 1 && width * size == TILE_BYTES) {
            memcpy(panel->vectors[row], values, TILE_BYTES);
            continue;
        }
        memset(panel->vectors[row], 0, TILE_BYTES);
        for (size_t column = 0; column < width; column++)
            value_copy(size, panel->vectors[row], column, values, column * across);
    }
}

/* Adds the panel's terms to `height` rows of sums, which lie `stride` bytes apart. */
static ALWAYS_INLINE void multiply_tile(ValueType type, size_t height, const DenseMatrix *left, size_t first_row,
                                        const PackedPanel *panel, char *target, size_t stride) {
    size_t down = row_step(left) * constant_size(type), across = column_step(left) * constant_size(type);
    const char *factors = (const char *)left->values + first_row * down + panel->first_row * across;
    ValueVector sums[TILE_ROWS * TILE_VECTORS];
#define TARGET ((UnalignedVector *)(target + lane / TILE_VECTORS * stride))[lane % TILE_VECTORS]
    FOR_LANES(height * TILE_VECTORS, sums[lane] = panel->first_row ? (ValueVector)TARGET : (ValueVector){0})
    for (size_t term = 0; term < panel->depth; term++, factors += across)
        FOR_LANES(height * TILE_VECTORS, vector_add_scaled(type, &sums[lane], factors + lane / TILE_VECTORS * down,
                                                           &panel->vectors[term][lane % TILE_VECTORS]))
    FOR_LANES(height * TILE_VECTORS, TARGET = sums[lane])
#undef TARGET
}

static ALWAYS_INLINE void multiply_panel(ValueType type, const Tiling *work, size_t row, size_t end_row,
                                         PackedPanel *panel) {
    size_t size = constant_size(type), stride = work->right.columns * size, width = panel->width;
    pack_panel(size, &work->right, panel);
    ValueVector edge[TILE_ROWS][TILE_VECTORS] = {0}; /* stands in for a tile that the result's edge cuts */
    for (size_t height; row < end_row; row += height) {
        height = end_row - row >= TILE_ROWS ? TILE_ROWS : 1;
        char *place = work->result + row * stride + panel->first_column * size;
        bool is_cut = width * size < TILE_BYTES;
        for (size_t line = 0; is_cut && panel->first_row && line < height; line++)
            memcpy(edge[line], place + line * stride, width * size);
        char *target = is_cut ? (char *)edge : place;
        if (height == TILE_ROWS)
            multiply_tile(type, TILE_ROWS, &work->left, row, panel, target, is_cut ? TILE_BYTES : stride);
        else
            multiply_tile(type, 1, &work->left, row, panel, target, 0);
        for (size_t line = 0; is_cut && line < height; line++) memcpy(place + line * stride, edge[line], width * size);
    }
}
DEFINE_FOR_BOTH_TARGETS(void, multiply_panel, (const Tiling *work, size_t row, size_t end_row, PackedPanel *panel),
                        WITH_PLUS_TIMES_TYPE(work->left.type, multiply_panel(type, work, row, end_row, panel)))

static void multiply_block(const Tiling *work, size_t block) {
    ValueType type = work->left.type;
    size_t first_row = block / work->blocks_across * BLOCK_ROWS,
           first_column = block % work->blocks_across * BLOCK_COLUMNS;
    size_t end_row = MINIMUM(first_row + BLOCK_ROWS, work->left.rows);
    size_t end_column = MINIMUM(first_column + BLOCK_COLUMNS, work->right.columns);
    PackedPanel panel;
    for (panel.first_row = 0; panel.first_row < work->right.rows; panel.first_row += PANEL_DEPTH) {
        if (panel.first_row && budget_check(work->budget) != STATUS_OK) return;
        panel.depth = MINIMUM(PANEL_DEPTH, work->right.rows - panel.first_row);
        for (panel.first_column = first_column; panel.first_column < end_column; panel.first_column += panel.width) {
            panel.width = MINIMUM(TILE_BYTES / value_size(type), end_column - panel.first_column);
            multiply_panel_for(cpu_use_avx2(work->budget))(work, first_row, end_row, &panel);
        }
    }
    bool has_whole_rows = work->blocks_across == 1;
    for (size_t row = first_row, count = has_whole_rows ? end_row - row : 1; row < end_row; row += count)
        values_canonicalize(work->budget, type, values_at(type, work->result, row * work->right.columns + first_column),
                            count * (end_column - first_column));
}

static void multiply_blocks(void *context, size_t begin, size_t end, int worker) {
    const Tiling *work = context;
    for (size_t block = begin; block < end; block++) multiply_block(work, block);
    parallel_progress(work->budget, worker, end, work->block_count);
}

/* One row times a matrix stored by rows. No value is used twice, so nothing is packed. */
static ALWAYS_INLINE void add_scaled_rows(ValueType type, const Tiling *work, size_t begin, size_t end) {
    size_t size = constant_size(type), bytes = (end - begin) * size, stride = work->right.columns * size;
    const char *factors = work->left.values, *values = (const char *)work->right.values + begin * size;
    char *sums = work->result + begin * size;
    memset(sums, 0, bytes);
    for (size_t row = 0, count = work->right.rows; row < count; row++) {
        if (row % PANEL_DEPTH == 0 && budget_check(work->budget) != STATUS_OK) return;
        bytes_add_scaled(type, sums, factors + row * size, values + row * stride, bytes);
    }
    values_canonicalize(work->budget, type, sums, end - begin);
}
DEFINE_FOR_BOTH_TARGETS(void, add_scaled_rows, (void *work, size_t begin, size_t end, UNUSED int worker),
                        WITH_PLUS_TIMES_TYPE(((Tiling *)work)->left.type, add_scaled_rows(type, work, begin, end)))

Status multiply_in_tiles(Task *task, DenseMatrix left, DenseMatrix right, void *result) {
    if (right.columns == 1 && left.by_columns && left.rows > 1) { /* its transpose is one row times a matrix */
        DenseMatrix row = dense_transposed(right);
        right = dense_transposed(left);
        left = row;
    }
    Tiling work = {&task->budget, left, right, result, (right.columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS};
    if (left.rows == 1 && !right.by_columns && right.columns * value_size(right.type) > TILE_BYTES) {
        TRY(parallel_for(task, right.columns, STREAMED_BYTES / value_size(right.type),
                         add_scaled_rows_for(cpu_use_avx2(work.budget)), &work));
        return task_check(task);
    }
    work.block_count = work.blocks_across * ((left.rows + BLOCK_ROWS - 1) / BLOCK_ROWS);
    size_t block_terms = MINIMUM(left.rows, BLOCK_ROWS) * MINIMUM(right.columns + 8, BLOCK_COLUMNS) * right.rows;
    TRY(parallel_for(task, work.block_count, 1 + 8 * (size_t)LIGHT_GRAIN / block_terms, multiply_blocks, &work));
    return task_check(task);
}
