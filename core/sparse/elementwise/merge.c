/* Union, intersection, masking and update are one merge of two sorted matrices, under different rules. The work is cut
 * into pieces of equal weight, inside rows too, so that a long vector spreads over the cores as a matrix does. */
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/elementwise/search.h"
#include "core/sparse/parallel.h"

typedef enum Action { DROP, TAKE_LEFT, TAKE_RIGHT, COMBINE } Action;

typedef struct Rule {
    Action only_left, only_right, both;
} Rule;

/* Where a piece begins: all that precedes this position in row-major order belongs to earlier ones. */
typedef struct Cut {
    Index row;
    Offset left, right, result;
} Cut;

typedef struct Merge {
    Mask mask;
    Rule inside, outside;
    const Operator *combine;

    Matrix left, right, result;
    Cut *cuts;
    Evaluator *evaluators; /* one for each worker */
    Fault *faults;         /* one for each piece, so that the first is reported whichever thread met it */
} Merge;

/* Pairs that wait for the operator. */
typedef struct Pending {
    size_t count;
    Offset targets[BATCH_SIZE];
    uint64_t rows[BATCH_SIZE], columns[BATCH_SIZE];
    Element left[BATCH_SIZE], right[BATCH_SIZE], results[BATCH_SIZE];
} Pending;

typedef struct Writer {
    Evaluator *evaluator;
    size_t size; /* of an operand's value */
    bool reads_coordinates;
    Pending pending;
} Writer;

static uint64_t weight_before(const Merge *merge, Index row) {
    return merge->left.row_start[row] + merge->right.row_start[row] + row;
}

static Cut cut_at_weight(const Merge *merge, uint64_t weight) {
    Index row = 0;
    for (Index high = merge->left.rows.count - 1; row < high;) {
        Index middle = high - (high - row) / 2;
        if (weight_before(merge, middle) <= weight)
            row = middle;
        else
            high = middle - 1;
    }
    Index column = 0;
    for (Index high = merge->left.columns.count; column < high;) {
        Index middle = column + (high - column) / 2;
        if (search_row(&merge->left, row, middle) + search_row(&merge->right, row, middle) + row < weight)
            column = middle + 1;
        else
            high = middle;
    }
    return (Cut){row, search_row(&merge->left, row, column), search_row(&merge->right, row, column)};
}

static void flush(const Merge *merge, Writer *writer) {
    Pending *pending = &writer->pending;
    Batch batch = {.count = pending->count,
                   .left = pending->left,
                   .right = pending->right,
                   .rows = pending->rows,
                   .columns = pending->columns,
                   .result = pending->results};
    pending->count = 0;
    if (batch.count == 0 || writer->evaluator->fault || !evaluator_run(writer->evaluator, &batch)) return;
    size_t size = value_size(merge->result.type);
    for (size_t lane = 0; lane < batch.count; lane++)
        value_copy(size, merge->result.values, pending->targets[lane], pending->results, lane);
}

static ALWAYS_INLINE void write_entry(const Merge *merge, Writer *writer, Action action, Cut at, Index column) {
    merge->result.indices[at.result] = column;
    if (action != COMBINE) {
        bool from_left = action == TAKE_LEFT;
        value_copy(writer->size, merge->result.values, at.result, from_left ? merge->left.values : merge->right.values,
                   from_left ? at.left : at.right);
        return;
    }
    Pending *pending = &writer->pending;
    size_t lane = pending->count++;
    pending->targets[lane] = at.result;
    value_copy(writer->size, pending->left, lane, merge->left.values, at.left);
    value_copy(writer->size, pending->right, lane, merge->right.values, at.right);
    if (writer->reads_coordinates) {
        pending->rows[lane] = axis_coordinate(&merge->left.rows, at.row);
        pending->columns[lane] = axis_coordinate(&merge->left.columns, column);
    }
    if (pending->count == BATCH_SIZE) flush(merge, writer);
}

/* Merges part of a row, and returns where the result has got to. With no writer it only counts. */
static ALWAYS_INLINE Offset merge_row(const Merge *merge, Writer *writer, Cut at, Offset left_end, Offset right_end) {
    const Index *left = merge->left.indices, *right = merge->right.indices;
    const Matrix *mask = merge->mask.matrix;
    Offset mask_at = mask ? mask->row_start[at.row] : 0, mask_end = mask ? mask->row_start[at.row + 1] : 0;
    bool skips_left = merge->inside.only_left == DROP && merge->outside.only_left == DROP;
    bool skips_right = merge->inside.only_right == DROP && merge->outside.only_right == DROP;
    while (at.left < left_end || at.right < right_end) {
        Index left_column = at.left < left_end ? left[at.left] : NO_INDEX;
        Index right_column = at.right < right_end ? right[at.right] : NO_INDEX;
        Index column = MINIMUM(left_column, right_column);
        bool in_left = left_column == column, in_right = right_column == column;
        if (skips_left && !in_right) {
            at.left = search_indices(left, at.left + 1, left_end, right_column);
            continue;
        }
        if (skips_right && !in_left) {
            at.right = search_indices(right, at.right + 1, right_end, left_column);
            continue;
        }
        const Rule *rule = &merge->inside;
        if (mask) {
            mask_at = search_indices(mask->indices, mask_at, mask_end, column);
            if ((mask_at < mask_end && mask->indices[mask_at] == column) == merge->mask.complement)
                rule = &merge->outside;
        }
        Action action = !in_right ? rule->only_left : !in_left ? rule->only_right : rule->both;
        if (writer && action != DROP) write_entry(merge, writer, action, at, column);
        at.result += action != DROP;
        at.left += in_left;
        at.right += in_right;
    }
    return at.result;
}

static ALWAYS_INLINE Offset merge_piece(const Merge *merge, Writer *writer, size_t piece, Offset first_result) {
    const Cut *begin = &merge->cuts[piece], *end = begin + 1;
    Cut at = {begin->row, begin->left, begin->right, first_result};
    for (; at.row < end->row; at.row++) {
        Offset left_end = merge->left.row_start[at.row + 1], right_end = merge->right.row_start[at.row + 1];
        at = (Cut){at.row, left_end, right_end, merge_row(merge, writer, at, left_end, right_end)};
        if (writer) merge->result.row_start[at.row + 1] = at.result;
    }
    return at.row < merge->left.rows.count ? merge_row(merge, writer, at, end->left, end->right) : at.result;
}

static void count_piece(void *context, size_t piece, UNUSED size_t end, UNUSED int worker) {
    Merge *merge = context;
    merge->cuts[piece + 1].result = merge_piece(merge, NULL, piece, 0);
}

static void write_piece(void *context, size_t piece, UNUSED size_t end, int worker) {
    Merge *merge = context;
    Writer writer; /* its arrays are too large to clear for every small merge */
    writer.evaluator = &merge->evaluators[worker];
    writer.size = value_size(merge->left.type);
    writer.reads_coordinates =
        merge->combine && (operator_traits(merge->combine) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN));
    writer.pending.count = 0;
    merge_piece(merge, &writer, piece, merge->cuts[piece].result);
    flush(merge, &writer);
    merge->faults[piece] = writer.evaluator->fault;
}

/* Sizes the result. One piece skips the counting, and takes room for the most that it could need. */
static Status plan(Task *task, Merge *merge, size_t pieces) {
    Offset left_entries = matrix_entries(&merge->left), right_entries = matrix_entries(&merge->right);
    for (size_t piece = 1; piece < pieces; piece++) merge->cuts[piece] = cut_at_weight(merge, piece * LIGHT_GRAIN);
    merge->cuts[pieces] = (Cut){merge->left.rows.count, left_entries, right_entries, left_entries + right_entries};
    if (pieces > 1) TRY(parallel_for(task, pieces, 1, count_piece, merge));
    for (size_t piece = 1; piece <= pieces; piece++) merge->cuts[piece].result += merge->cuts[piece - 1].result;
    return matrix_create(task, merge->combine ? merge->combine->result_type : merge->left.type, merge->left.rows,
                         merge->left.columns, merge->cuts[pieces].result, &merge->result);
}

static Status write_pieces(Task *task, Merge *merge, size_t pieces, int workers) {
    for (int worker = 0; merge->combine && worker < workers; worker++)
        if (!evaluator_start(&merge->evaluators[worker], &task->budget, merge->combine)) return task_fail_memory(task);
    if (workers > 1) TRY(parallel_for(task, pieces, 1, write_piece, merge));
    for (size_t piece = 0; piece < pieces; piece++) {
        if (workers == 1) {
            TRY(task_check(task));
            write_piece(merge, piece, piece + 1, 0);
        }
        if (merge->faults[piece]) return operator_report(task, merge->combine, merge->faults[piece]);
    }
    return pieces > 1 ? STATUS_OK : matrix_set_capacity(task, &merge->result, matrix_entries(&merge->result));
}

static Status merge_aligned(Task *task, Merge *merge) {
    size_t pieces = weight_before(merge, merge->left.rows.count) / LIGHT_GRAIN + 1;
    bool is_serial = merge->combine && merge->combine->kind == OPERATOR_CUSTOM && merge->combine->custom.is_serial;
    int workers = pieces == 1 || is_serial ? 1 : budget_threads(&task->budget);
    merge->cuts = memory_allocate_zeroed(&task->budget, pieces + 1, sizeof *merge->cuts);
    merge->faults = memory_allocate_zeroed(&task->budget, pieces, sizeof *merge->faults);
    merge->evaluators = memory_allocate_zeroed(&task->budget, (size_t)workers, sizeof *merge->evaluators);
    Status status =
        merge->cuts && merge->faults && merge->evaluators ? plan(task, merge, pieces) : task_fail_memory(task);
    if (status == STATUS_OK) status = write_pieces(task, merge, pieces, workers);
    for (int worker = 0; merge->evaluators && worker < workers; worker++) evaluator_free(&merge->evaluators[worker]);
    memory_free(merge->evaluators);
    memory_free((void *)merge->faults);
    memory_free(merge->cuts);
    return status;
}

static Status merge_matrices(Task *task, const Matrix *left, const Matrix *right, Merge merge, Matrix *result) {
    TRY(matrix_align(task, left, right, &merge.left, &merge.right));
    Matrix mask = {0};
    Status status = STATUS_OK;
    if (merge.mask.matrix) {
        status = matrix_relabel(task, merge.mask.matrix, &merge.left.rows, &merge.left.columns, &mask);
        merge.mask.matrix = &mask;
    }
    if (status == STATUS_OK) status = merge_aligned(task, &merge);
    matrix_free(&mask);
    matrix_free(&merge.left);
    matrix_free(&merge.right);
    return matrix_deliver(status, &merge.result, result);
}

Status matrix_union(Task *task, const Matrix *left, const Matrix *right, Mask mask, const Operator *combine,
                    Matrix *result) {
    Merge merge = {.mask = mask, .inside = {TAKE_LEFT, TAKE_RIGHT, COMBINE}, .combine = combine};
    return merge_matrices(task, left, right, merge, result);
}

Status matrix_intersect(Task *task, const Matrix *left, const Matrix *right, Mask mask, const Operator *combine,
                        Matrix *result) {
    return merge_matrices(task, left, right, (Merge){.mask = mask, .inside.both = COMBINE, .combine = combine}, result);
}

Status matrix_select_mask(Task *task, const Matrix *matrix, Mask mask, Matrix *result) {
    Rule rule = mask.complement ? (Rule){.only_left = TAKE_LEFT} : (Rule){.both = TAKE_LEFT};
    return merge_matrices(task, matrix, mask.matrix, (Merge){.inside = rule}, result);
}

Status matrix_update(Task *task, const Matrix *output, const Matrix *input, Mask mask, const Operator *accumulate,
                     bool replace, Matrix *result) {
    Merge merge = {.mask = mask, .combine = accumulate};
    merge.inside = accumulate ? (Rule){TAKE_LEFT, TAKE_RIGHT, COMBINE} : (Rule){DROP, TAKE_RIGHT, TAKE_RIGHT};
    if (mask.matrix && !replace) merge.outside = (Rule){TAKE_LEFT, DROP, TAKE_LEFT};
    return merge_matrices(task, output, input, merge, result);
}
