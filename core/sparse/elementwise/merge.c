/* Union, intersection, masking and update are one merge of two sorted matrices, under different rules.
 *
 * The work is cut into pieces of equal weight, inside rows too, so that a long vector spreads over the cores as a
 * matrix does. A first pass lists where each of the result's entries comes from, and a second copies and combines
 * them. Neither branches on which operand is ahead, since no predictor can guess that. */
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/elementwise/search.h"
#include "core/sparse/parallel.h"
#include "core/sparse/rows.h"
#include "core/sparse/vector/dense_vector.h"

/* A bit for each operand whose value is taken. */
typedef enum MergeAction { DROP, TAKE_LEFT, TAKE_RIGHT, COMBINE } MergeAction;

typedef struct Rule {
    MergeAction only_left, only_right, both;
} Rule;

/* An entry of the result: its entry in the left operand, counted from the piece's first, and above that in the right.
 */
typedef uint32_t Pick;
enum { PICK_BITS = 16, NOT_PICKED = (1 << PICK_BITS) - 1, PIECE_WEIGHT = 1 << (PICK_BITS - 1) };
/* Entries that will be dropped are searched past, not stepped over, when they outnumber the others so many times. */
enum { SKEW = 16 };

/* Where a piece begins: all that precedes this position in row-major order belongs to earlier ones. */
typedef struct Cut {
    Index row;
    Offset left, right, result;
} Cut;

typedef struct MatrixMerge {
    Mask mask;
    Rule inside, outside;
    const Operator *combine;

    Matrix left, right, result;
    Cut *cuts;
    Pick *picks;           /* a piece's are at its cut's left + right */
    Evaluator *evaluators; /* one for each worker */
    Fault *faults;         /* one for each piece, so that the first is reported whichever thread met it */
} MatrixMerge;

static uint64_t weight_before(const MatrixMerge *merge, Index row) {
    return merge->left.row_start[row] + merge->right.row_start[row] + row;
}

static Cut cut_at_weight(const MatrixMerge *merge, uint64_t weight) {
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

/* One piece's first pass. Positions count from its cut. */
typedef struct Picker {
    const Index *left, *right;
    uint32_t left_at, right_at, count;
    Pick *picks;
    const Index *mask;
    Offset mask_at, mask_end;
    /* By whether the mask has the position, and then by a bit for each operand that has: what blanks a pick. */
    const Pick (*blanks)[4];
    bool skips_left, skips_right;
} Picker;

static Pick blank_for(MergeAction action) {
    return (action & TAKE_LEFT ? 0 : (Pick)NOT_PICKED) | (action & TAKE_RIGHT ? 0 : (Pick)NOT_PICKED << PICK_BITS);
}

static ALWAYS_INLINE void pick(Picker *picker, bool has_mask, Index column, unsigned in_left, unsigned in_right) {
    if (has_mask) picker->mask_at = search_indices(picker->mask, picker->mask_at, picker->mask_end, column);
    bool in_mask = has_mask && picker->mask_at < picker->mask_end && picker->mask[picker->mask_at] == column;
    Pick blank = picker->blanks[in_mask][in_left + 2 * in_right];
    picker->picks[picker->count] = picker->left_at | picker->right_at << PICK_BITS | blank;
    picker->count += blank != UINT32_MAX;
    picker->left_at += in_left;
    picker->right_at += in_right;
}

static ALWAYS_INLINE void pick_row(Picker *picker, bool has_mask, uint32_t left_end, uint32_t right_end) {
    uint32_t left_count = left_end - picker->left_at, right_count = right_end - picker->right_at;
    bool searches_left = picker->skips_left && left_count > SKEW * right_count;
    bool searches_right = picker->skips_right && right_count > SKEW * left_count;
    while (picker->left_at < left_end && picker->right_at < right_end) {
        Index left = picker->left[picker->left_at], right = picker->right[picker->right_at];
        if (UNLIKELY(searches_left) && left < right)
            picker->left_at = (uint32_t)search_indices(picker->left, picker->left_at, left_end, right);
        else if (UNLIKELY(searches_right) && right < left)
            picker->right_at = (uint32_t)search_indices(picker->right, picker->right_at, right_end, left);
        else
            pick(picker, has_mask, MINIMUM(left, right), left <= right, right <= left);
    }
    if (picker->skips_left) picker->left_at = left_end;
    if (picker->skips_right) picker->right_at = right_end;
    while (picker->left_at < left_end) pick(picker, has_mask, picker->left[picker->left_at], 1, 0);
    while (picker->right_at < right_end) pick(picker, has_mask, picker->right[picker->right_at], 0, 1);
}

/* Leaves the piece's count in the next cut, and the ends of its rows, counted from its start, in the result. */
static void pick_piece(void *context, size_t piece, UNUSED size_t unused_end, UNUSED int worker) {
    MatrixMerge *merge = context;
    Cut *begin = &merge->cuts[piece], *end = begin + 1;
    const Matrix *mask = merge->mask.matrix;
    Pick blanks[2][4];
    for (int in_mask = 0; in_mask < 2; in_mask++) {
        const Rule *rule = !mask || in_mask != merge->mask.complement ? &merge->inside : &merge->outside;
        memcpy(blanks[in_mask],
               (Pick[]){0, blank_for(rule->only_left), blank_for(rule->only_right), blank_for(rule->both)},
               sizeof blanks[in_mask]);
    }
    Picker picker = {merge->left.indices + begin->left,
                     merge->right.indices + begin->right,
                     .picks = merge->picks + begin->left + begin->right,
                     .blanks = (const Pick(*)[4])blanks,
                     .skips_left = merge->inside.only_left == DROP && merge->outside.only_left == DROP,
                     .skips_right = merge->inside.only_right == DROP && merge->outside.only_right == DROP};
    for (Index row = begin->row; row <= end->row && row < merge->left.rows.count; row++) {
        uint32_t left_end = (uint32_t)(MINIMUM(merge->left.row_start[row + 1], end->left) - begin->left);
        uint32_t right_end = (uint32_t)(MINIMUM(merge->right.row_start[row + 1], end->right) - begin->right);
        if (mask) {
            picker.mask = mask->indices;
            picker.mask_at = mask->row_start[row];
            picker.mask_end = mask->row_start[row + 1];
            pick_row(&picker, true, left_end, right_end);
        } else {
            pick_row(&picker, false, left_end, right_end);
        }
        if (row < end->row) merge->result.row_start[row + 1] = picker.count;
    }
    end->result = picker.count;
}

/* Up to a batch of the result's entries. */
typedef struct Stretch {
    const Cut *cut;
    const Pick *picks;
    size_t count;
    Offset first; /* in the result */
} Stretch;

/* Takes the left value wherever there is one. A result of another type has only combined entries. */
static ALWAYS_INLINE void copy_stretch(const MatrixMerge *merge, Stretch stretch, size_t size, bool copies_values) {
    const Index *const indices[] = {merge->left.indices + stretch.cut->left, merge->right.indices + stretch.cut->right};
    const char *const values[] = {(const char *)merge->left.values + stretch.cut->left * size,
                                  (const char *)merge->right.values + stretch.cut->right * size};
    Index *result_indices = merge->result.indices + stretch.first;
    void *result_values = values_at(merge->result.type, merge->result.values, stretch.first);
    for (size_t lane = 0; lane < stretch.count; lane++) {
        unsigned side = (stretch.picks[lane] & NOT_PICKED) == NOT_PICKED;
        size_t entry = stretch.picks[lane] >> side * PICK_BITS & NOT_PICKED;
        result_indices[lane] = indices[side][entry];
        if (copies_values) value_copy(size, result_values, lane, values[side], entry);
    }
}

static void list_coordinates(const MatrixMerge *merge, Stretch stretch, const uint16_t *lanes, size_t count,
                             uint64_t *rows, uint64_t *columns) {
    const Matrix *left = &merge->left;
    Index row = matrix_row_of(left, stretch.cut->left + (stretch.picks[lanes[0]] & NOT_PICKED));
    for (size_t pair = 0; pair < count; pair++) {
        Offset entry = stretch.cut->left + (stretch.picks[lanes[pair]] & NOT_PICKED);
        while (left->row_start[row + 1] <= entry) row++;
        rows[pair] = axis_coordinate(&left->rows, row);
        columns[pair] = axis_coordinate(&left->columns, left->indices[entry]);
    }
}

static ALWAYS_INLINE void combine_stretch(const MatrixMerge *merge, Stretch stretch, size_t size,
                                          Evaluator *evaluator) {
    uint16_t lanes[BATCH_SIZE];
    Element left[BATCH_SIZE], right[BATCH_SIZE], results[BATCH_SIZE];
    uint64_t rows[BATCH_SIZE], columns[BATCH_SIZE];
    size_t count = 0;
    for (size_t lane = 0; lane < stretch.count; lane++) {
        lanes[count] = (uint16_t)lane;
        count += ((stretch.picks[lane] & NOT_PICKED) != NOT_PICKED) & (stretch.picks[lane] >> PICK_BITS != NOT_PICKED);
    }
    if (count == 0) return;
    for (size_t pair = 0; pair < count; pair++) {
        Pick picked = stretch.picks[lanes[pair]];
        value_copy(size, left, pair, merge->left.values, stretch.cut->left + (picked & NOT_PICKED));
        value_copy(size, right, pair, merge->right.values, stretch.cut->right + (picked >> PICK_BITS));
    }
    if (operator_traits(merge->combine) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN))
        list_coordinates(merge, stretch, lanes, count, rows, columns);
    if (!evaluator_run(evaluator, &(Batch){count, left, right, rows, columns, NULL, results})) return;
    size_t result_size = value_size(merge->result.type);
    for (size_t pair = 0; pair < count; pair++)
        value_copy(result_size, merge->result.values, stretch.first + lanes[pair], results, pair);
}

static ALWAYS_INLINE void write_stretch(const MatrixMerge *merge, Stretch stretch, size_t size, Evaluator *evaluator) {
    copy_stretch(merge, stretch, size, merge->result.type == merge->left.type);
    if (merge->combine) combine_stretch(merge, stretch, size, evaluator);
}

static void write_piece(void *context, size_t piece, UNUSED size_t unused_end, int worker) {
    MatrixMerge *merge = context;
    const Cut *begin = &merge->cuts[piece], *end = begin + 1;
    Evaluator *evaluator = &merge->evaluators[worker];
    for (Index row = begin->row; row < end->row; row++) merge->result.row_start[row + 1] += begin->result;
    for (Offset first = begin->result; first < end->result && !evaluator->fault; first += BATCH_SIZE) {
        Stretch stretch = {begin, merge->picks + begin->left + begin->right + (first - begin->result),
                           MINIMUM(end->result - first, BATCH_SIZE), first};
        WITH_VALUE_SIZE(merge->left.type, write_stretch(merge, stretch, size, evaluator))
    }
    merge->faults[piece] = evaluator->fault;
}

static Status pick_pieces(Task *task, MatrixMerge *merge, size_t pieces) {
    for (size_t piece = 1; piece < pieces; piece++) merge->cuts[piece] = cut_at_weight(merge, piece * PIECE_WEIGHT);
    merge->cuts[pieces] = (Cut){merge->left.rows.count, matrix_entries(&merge->left), matrix_entries(&merge->right)};
    TRY(matrix_create(task, merge->combine ? merge->combine->result_type : merge->left.type, merge->left.rows,
                      merge->left.columns, 0, &merge->result));
    TRY(parallel_for(task, pieces, 1, pick_piece, merge));
    for (size_t piece = 1; piece <= pieces; piece++) merge->cuts[piece].result += merge->cuts[piece - 1].result;
    return matrix_set_capacity(task, &merge->result, merge->cuts[pieces].result);
}

static Status write_pieces(Task *task, MatrixMerge *merge, size_t pieces, int workers) {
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
    return STATUS_OK;
}

static Status merge_aligned(Task *task, MatrixMerge *merge) {
    size_t pieces = weight_before(merge, merge->left.rows.count) / PIECE_WEIGHT + 1;
    bool is_serial = merge->combine && merge->combine->kind == OPERATOR_CUSTOM && merge->combine->custom.is_serial;
    int workers = pieces == 1 || is_serial ? 1 : budget_threads(&task->budget);
    merge->cuts = memory_allocate_zeroed(&task->budget, pieces + 1, sizeof *merge->cuts);
    merge->faults = memory_allocate_zeroed(&task->budget, pieces, sizeof *merge->faults);
    merge->evaluators = memory_allocate_zeroed(&task->budget, (size_t)workers, sizeof *merge->evaluators);
    merge->picks =
        memory_allocate(&task->budget, matrix_entries(&merge->left) + matrix_entries(&merge->right), sizeof(Pick));
    bool has_memory = merge->cuts && merge->faults && merge->evaluators && merge->picks;
    Status status = has_memory ? pick_pieces(task, merge, pieces) : task_fail_memory(task);
    if (status == STATUS_OK) status = write_pieces(task, merge, pieces, workers);
    for (int worker = 0; merge->evaluators && worker < workers; worker++) evaluator_free(&merge->evaluators[worker]);
    memory_free(merge->evaluators);
    memory_free((void *)merge->faults);
    memory_free(merge->picks);
    memory_free(merge->cuts);
    return status;
}

/* A single row has no array over its columns, so it need not find which of them are in use. */
static Status align_for_merge(Task *task, const Matrix *left, const Matrix *right, MatrixMerge *merge) {
    if (left->rows.extent != 1 || left->columns.extent > MAX_AXIS_COUNT)
        return matrix_align(task, left, right, &merge->left, &merge->right);
    TRY(vector_as_list(task, left, &merge->left));
    Status status = vector_as_list(task, right, &merge->right);
    if (status != STATUS_OK) matrix_free(&merge->left);
    return status;
}

static Status merge_matrices(Task *task, const Matrix *left, const Matrix *right, MatrixMerge merge, Matrix *result) {
    TRY(align_for_merge(task, left, right, &merge));
    Matrix mask = {0};
    Status status = STATUS_OK;
    if (merge.mask.matrix) {
        status = matrix_move_to_axes(task, merge.mask.matrix, &merge.left.rows, &merge.left.columns, &mask);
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
    MatrixMerge merge = {.mask = mask, .inside = {TAKE_LEFT, TAKE_RIGHT, COMBINE}, .combine = combine};
    return merge_matrices(task, left, right, merge, result);
}

Status matrix_intersect(Task *task, const Matrix *left, const Matrix *right, Mask mask, const Operator *combine,
                        Matrix *result) {
    return merge_matrices(task, left, right, (MatrixMerge){.mask = mask, .inside.both = COMBINE, .combine = combine},
                          result);
}

Status matrix_select_mask(Task *task, const Matrix *matrix, Mask mask, Matrix *result) {
    Rule rule = mask.complement ? (Rule){.only_left = TAKE_LEFT} : (Rule){.both = TAKE_LEFT};
    return merge_matrices(task, matrix, mask.matrix, (MatrixMerge){.inside = rule}, result);
}

Status matrix_update(Task *task, const Matrix *output, const Matrix *input, Mask mask, const Operator *accumulate,
                     bool replace, Matrix *result) {
    MatrixMerge merge = {.mask = mask, .combine = accumulate};
    merge.inside = accumulate ? (Rule){TAKE_LEFT, TAKE_RIGHT, COMBINE} : (Rule){DROP, TAKE_RIGHT, TAKE_RIGHT};
    if (mask.matrix && !replace) merge.outside = (Rule){TAKE_LEFT, DROP, TAKE_LEFT};
    return merge_matrices(task, output, input, merge, result);
}
