#include "core/sparse/vector/vector_product.h"

#include "core/sparse/fold.h"
#include "core/sparse/parallel.h"
#include "core/sparse/vector/loops.h"
#include "core/sparse/vector/marks.h"

enum {
    /* A push with fewer products than this share of the result's length makes no pass over that length. */
    SHORT_PUSH_SHARE = 6,
    /* Threads share a push by the result's positions, so each searches every row. That pays from so many products a
     * row, and a thread. */
    PRODUCTS_TO_SEARCH = 6,
    PRODUCTS_TO_SHARE = 1 << 15,
    /* The marks of a short push, and above them marks for the groups that have any. */
    MARK_LEVELS = 3,
};

static Index result_length(const VectorProduct *product) {
    const Matrix *pushed = product->matrices[DIRECTION_PUSH];
    return pushed ? pushed->columns.count : product->matrices[DIRECTION_PULL]->rows.count;
}

static uint64_t push_threads(const Budget *budget, const VectorProduct *product, uint64_t products) {
    if (products < result_length(product) / SHORT_PUSH_SHARE) return 1;
    uint64_t worthwhile =
        MINIMUM(products / (matrix_entries(product->vector) + 1) / PRODUCTS_TO_SEARCH, products / PRODUCTS_TO_SHARE);
    return MAXIMUM(MINIMUM(worthwhile, (uint64_t)budget_threads(budget)), 1);
}

/* The share of the result's positions. */
static double share_let_through(const VectorProduct *product) {
    if (!product->listed_mask && !product->dense_mask) return 1;
    Offset entries = product->listed_mask ? matrix_entries(product->listed_mask) : product->dense_mask->count;
    double share = (double)entries / MAXIMUM(result_length(product), 1);
    return product->mask_complement ? 1 - share : share;
}

VectorCosts vector_product_costs(const Budget *budget, const VectorProduct *product) {
    const Matrix *vector = product->vector, *pushed = product->matrices[DIRECTION_PUSH];
    Offset inputs = matrix_entries(vector),
           entries = matrix_entries(pushed ? pushed : product->matrices[DIRECTION_PULL]);
    uint64_t products = 0;
    if (vector_is_full(vector))
        products = entries;
    else if (pushed)
        for (Offset at = 0; at < inputs; at++) products += matrix_row_length(pushed, vector->indices[at]);
    else
        products = (uint64_t)((double)entries / (double)vector->columns.extent * (double)inputs);
    double length = result_length(product), each = vector_loops_are_inlined(product) ? 1 : 4;
    double scanned =
        (double)entries * (products == entries ? 0.6 * each : 2 + each * (double)products / (double)entries);
    if (takes_last_product(product))
        scanned = MINIMUM((double)entries, length * (double)entries / ((double)products + 1));
    double pull = length + share_let_through(product) * (scanned + 2 * length);
    double threads = MINIMUM(budget_threads(budget), pull / LIGHT_GRAIN + 1);
    return (VectorCosts){
        products,
        {8 * (double)inputs + 1.5 * each * (double)products / (double)push_threads(budget, product, products),
         (double)inputs + pull / threads}};
}

void vector_scratch_free(VectorScratch *scratch) {
    Scratch *arrays[] = {&scratch->result_marks, &scratch->input_marks, &scratch->mask_marks, &scratch->sums,
                         &scratch->inputs};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) scratch_free(arrays[index]);
}

/* NULL if memory was refused. The content is not kept. */
static void *reserve(Budget *budget, Scratch *scratch, size_t count, size_t size, bool is_zeroed) {
    if (scratch->data && count * size <= scratch->capacity) return scratch->data;
    scratch_free(scratch);
    if (!can_spare_memory(budget, count * size)) return NULL;
    *scratch = (Scratch){(is_zeroed ? memory_allocate_zeroed : memory_allocate)(budget, count, size), count * size};
    return scratch->data;
}

static uint8_t *reserve_marks(Budget *budget, Scratch *scratch, size_t count) {
    return reserve(budget, scratch, mark_groups(count), MARK_GROUP, true);
}

static void set_marks(uint8_t *marks, const Matrix *list, uint8_t mark) {
    const Index *indices = list->indices;
    for (Offset entry = 0, end = matrix_entries(list); entry < end; entry++) marks[indices[entry]] = mark;
}

typedef struct VectorRun {
    VectorWork work;
    VectorLoop *loop;
    VectorScratch *scratch;
    atomic_bool has_given_up;
} VectorRun;

/* ---- A short push ---- */

typedef struct MarkLevels {
    uint8_t *marks[MARK_LEVELS];
} MarkLevels;

static size_t level_bytes(size_t length, int level) {
    for (int below = 0; below < level; below++) length = mark_groups(length);
    return mark_groups(length) * MARK_GROUP;
}

/* Gives the identity to each sum that will be added to, and marks the groups that it is in. */
static ALWAYS_INLINE void prepare_sums(const VectorWork *work, MarkLevels levels, size_t size) {
    const Matrix matrix = *work->matrix, vector = *work->product->vector;
    const Element identity = work->product->add.identity;
    void *sums = work->output.values;
    for (Offset at = 0, count = matrix_entries(&vector); at < count; at++) {
        const Offset *ahead = matrix.row_start + vector.indices[MINIMUM(at + ROWS_AHEAD, count - 1)];
        __builtin_prefetch(matrix.indices + ahead[0]);
        __builtin_prefetch(matrix.indices + ahead[1]);
        const Offset *bounds = matrix.row_start + vector.indices[at];
        for (Offset entry = bounds[0], end = bounds[1]; entry < end; entry++) {
            Index position = matrix.indices[entry];
            value_copy(size, sums, position, &identity, 0);
            FOR_LANES(MARK_LEVELS - 1, levels.marks[lane + 1][position /= MARK_GROUP] = 1)
        }
    }
}

static ALWAYS_INLINE uint64_t take_group(uint8_t *marks, size_t group) {
    uint64_t bits = marks_to_bits(marks + group * MARK_GROUP);
    memset(marks + group * MARK_GROUP, 0, MARK_GROUP);
    return bits;
}

/* `place` runs through what is marked in a group, whose marks are cleared. */
#define FOR_EACH_TAKEN(place, marks, group)                                                                            \
    for (uint64_t place##_bits = take_group(marks, group), place;                                                      \
         place##_bits && (place = (group)*MARK_GROUP + (uint64_t)__builtin_ctzll(place##_bits), true);                 \
         place##_bits &= place##_bits - 1)

static ALWAYS_INLINE void take_sums(const VectorWork *work, MarkLevels levels, Matrix *result, size_t size) {
    Index *indices = result->indices;
    size_t count = 0;
    for (size_t top = 0; top < level_bytes(work->output.length, 2) / MARK_GROUP; top++)
        FOR_EACH_TAKEN(middle, levels.marks[2], top)
    FOR_EACH_TAKEN(group, levels.marks[1], middle)
    FOR_EACH_TAKEN(position, levels.marks[0], group) indices[count++] = (Index)position;
    if (work->mask) {
        size_t listed = count;
        count = 0;
        for (size_t at = 0; at < listed; at++) {
            indices[count] = indices[at];
            count += mask_lets_through(work, indices[at]);
        }
    }
    const void *sums = work->output.values;
    void *values = result->values;
    for (size_t at = 0; at < count; at++) value_copy(size, values, at, sums, indices[at]);
    result->row_start[1] = count;
}

static Status push_short(Task *task, VectorRun *run, uint64_t products, Matrix *result) {
    const VectorWork *work = &run->work;
    const DenseVector *output = &work->output;
    MarkLevels levels = {{output->present}};
    for (int level = 1; level < MARK_LEVELS; level++)
        levels.marks[level] = levels.marks[level - 1] + level_bytes(output->length, level - 1);
    WITH_VALUE_SIZE(output->type, prepare_sums(work, levels, size))
    run->has_given_up = !run->loop(work, 0, output->length);
    if (run->has_given_up) return STATUS_OK;
    TRY(matrix_create(task, output->type, axis_plain(1), axis_plain(output->length), products, result));
    WITH_VALUE_SIZE(output->type, take_sums(work, levels, result, size))
    values_canonicalize(work->budget, result->type, result->values, matrix_entries(result));
    return STATUS_OK;
}

/* ---- A long push, and a pull ---- */

static void run_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    VectorRun *run = context;
    const DenseVector *output = &run->work.output;
    if (run->has_given_up || !run->loop(&run->work, (Index)begin, (Index)end)) run->has_given_up = true;
    /* Sums that no product reached hold the identity, but for those that a mask kept from a pull. */
    if (!run->work.mask)
        values_canonicalize(run->work.budget, output->type, values_at(output->type, output->values, begin),
                            end - begin);
}

static void push_range(void *context, size_t begin, size_t end, int worker) {
    const VectorWork *work = &((VectorRun *)context)->work;
    const DenseVector output = work->output;
    values_fill(output.type, values_at(output.type, output.values, begin), end - begin, work->product->add.identity);
    run_range(context, begin, end, worker);
    const uint8_t *mask = work->mask, complement = work->product->mask_complement;
    if (!mask) return;
    VECTORIZE for (size_t at = begin; at < end; at++) output.present[at] &= mask[at] ^ complement;
}

static void write_positions(void *indices, size_t begin, size_t end, UNUSED int worker) {
    VECTORIZE for (Index at = (Index)begin; at < (Index)end; at++)((Index *)indices)[at] = at;
}

/* The sums of a full result are its values as they lie. */
static Status take_full_sums(Task *task, const VectorRun *run, Matrix *result) {
    const DenseVector *output = &run->work.output;
    TRY(matrix_create(task, output->type, axis_plain(1), axis_plain(output->length), 0, result));
    memory_free(result->values);
    result->values = output->values;
    run->scratch->sums = (Scratch){0};
    Status status = matrix_set_capacity(task, result, result->row_start[1] = output->length);
    if (status == STATUS_OK) status = parallel_for(task, output->length, LIGHT_GRAIN, write_positions, result->indices);
    return matrix_deliver(status, result, result);
}

static Status list_sums(Task *task, const VectorRun *run, Matrix *result) {
    if (run->has_given_up) return STATUS_OK;
    const DenseVector *output = &run->work.output;
    TRY(memchr(output->present, 0, output->length) ? dense_vector_list(task, output, result)
                                                   : take_full_sums(task, run, result));
    memset(run->work.output.present, 0, run->work.output.length);
    if (run->work.mask) values_canonicalize(&task->budget, result->type, result->values, matrix_entries(result));
    return STATUS_OK;
}

static Status push(Task *task, VectorRun *run, uint64_t products, Matrix *result) {
    size_t length = run->work.output.length;
    if (products < length / SHORT_PUSH_SHARE) return push_short(task, run, products, result);
    size_t share = mark_groups(length / push_threads(&task->budget, run->work.product, products) + 1) * MARK_GROUP;
    TRY(parallel_for(task, length, share, push_range, run));
    return list_sums(task, run, result);
}

static Status pull(Task *task, VectorRun *run, uint64_t products, Matrix *result) {
    VectorScratch *scratch = run->scratch;
    const VectorProduct *product = run->work.product;
    const Matrix *vector = product->vector, *matrix = run->work.matrix;
    DenseVector *input = &run->work.input;
    *input = dense_vector_view(vector);
    if (!vector_is_full(vector)) {
        bool reads_only_entries = product->matrices[DIRECTION_PUSH] && products == matrix_entries(matrix);
        uint8_t *marks = reserve_marks(&task->budget, &scratch->input_marks, input->length);
        input->values = reserve(&task->budget, &scratch->inputs, input->length, value_size(input->type), false);
        run->has_given_up = !marks || !input->values;
        if (run->has_given_up) return STATUS_OK;
        input->present = reads_only_entries ? NULL : marks;
        TRY(dense_vector_update(task, input, vector, true, NULL));
    }
    TRY(parallel_for_rows(task, matrix->row_start, matrix->rows.count, LIGHT_GRAIN, run_range, run));
    if (input->present) memset(input->present, 0, input->length);
    return list_sums(task, run, result);
}

Status vector_multiply(Task *task, const VectorProduct *product, const VectorCosts *costs, Direction direction,
                       VectorScratch *scratch, Matrix *result) {
    Budget *budget = &task->budget;
    const Index length = result_length(product);
    const ValueType type = product->multiply.result_type;
    size_t most_bytes = MINIMUM(costs->products, length) * (sizeof(Index) + value_size(type));
    if (budget->max_result && most_bytes > budget->max_result) return STATUS_OK;
    size_t mark_bytes = 0;
    for (int level = 0; level < MARK_LEVELS; level++) mark_bytes += level_bytes(length, level);
    DenseVector output = {type, length, 0, reserve_marks(budget, &scratch->result_marks, mark_bytes),
                          reserve(budget, &scratch->sums, length, value_size(type), false)};

    uint8_t *mask = product->listed_mask  ? reserve_marks(budget, &scratch->mask_marks, length)
                    : product->dense_mask ? product->dense_mask->present
                                          : NULL;
    VectorRun run = {{budget, product, product->matrices[direction], mask, .output = output},
                     vector_loop(product, direction),
                     scratch,
                     !output.present || !output.values || (product->listed_mask && !mask)};
    Status status = STATUS_OK;
    if (!run.has_given_up) {
        if (product->listed_mask) set_marks(mask, product->listed_mask, 1);
        status = direction == DIRECTION_PUSH ? push(task, &run, costs->products, result)
                                             : pull(task, &run, costs->products, result);
        if (product->listed_mask) set_marks(mask, product->listed_mask, 0);
    }
    if (status != STATUS_OK || run.has_given_up) vector_scratch_free(scratch); /* its marks may not be zeros */
    return status;
}
