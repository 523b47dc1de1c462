#include "core/sparse/vector/loops.h"

#include "core/sparse/arithmetic.h"
#include "core/sparse/fold.h"
#include "core/sparse/vector/marks.h"

/* How far ahead to fetch: scattered values, and the bytes of a row. Then the rows between looks at the budget. */
enum { ENTRIES_AHEAD = 48, STREAM_AHEAD = 1024, POLL_ROWS = 256 };

typedef struct EntryRange {
    Offset begin, end;
} EntryRange;

/* The part of a row of the push that lies between two columns. */
static ALWAYS_INLINE EntryRange pushed_entries(const Matrix *matrix, const Matrix *vector, Offset at, Index begin,
                                               Index end, size_t size) {
    Offset last = matrix_entries(vector) - 1;
    __builtin_prefetch(matrix->row_start + vector->indices[MINIMUM(at + 2 * (Offset)ROWS_AHEAD, last)]);
    Offset ahead = matrix->row_start[vector->indices[MINIMUM(at + ROWS_AHEAD, last)]];
    __builtin_prefetch(matrix->indices + ahead);
    if (size) __builtin_prefetch((const char *)matrix->values + ahead * size);
    const Offset *bounds = matrix->row_start + vector->indices[at];
    const Index *first = matrix->indices + bounds[0], *stop = matrix->indices + bounds[1];
    if (begin > 0) first = indices_search(first, stop, begin);
    if (end < matrix->columns.count) stop = indices_search(first, stop, end);
    return (EntryRange){first - matrix->indices, stop - matrix->indices};
}

/* ---- Any semiring, a batch of products at a time ---- */

typedef struct TermBatch {
    const VectorWork *work;
    const void *input_values;
    const Index *input_positions; /* NULL if the values are dense */
    Evaluator multiply;
    Folder add;
    size_t count;
    Index outputs[BATCH_SIZE], inputs[BATCH_SIZE];
    Offset entries[BATCH_SIZE];
} TermBatch;

static ALWAYS_INLINE void gather_operands(const TermBatch *batch, void *of_vector, void *of_matrix, size_t size) {
    const void *input = batch->input_values, *values = batch->work->matrix->values;
    const size_t count = batch->count;
    const Operator *multiply = batch->multiply.op;
    for (size_t at = 0; at < count; at++) value_copy(size, of_vector, at, input, batch->inputs[at]);
    if (multiply->kind == (batch->work->product->matrix_is_left ? OPERATOR_SECOND : OPERATOR_FIRST))
        memset(of_matrix, 0, count * size); /* which saves a miss for each */
    else
        for (size_t at = 0; at < count; at++) value_copy(size, of_matrix, at, values, batch->entries[at]);
}

static bool add_terms(TermBatch *batch) {
    static const uint64_t zeros[BATCH_SIZE];
    const VectorWork *work = batch->work;
    const bool matrix_is_left = work->product->matrix_is_left;
    Element operands[2][BATCH_SIZE], products[BATCH_SIZE];
    uint64_t outputs[BATCH_SIZE], middles[BATCH_SIZE];
    WITH_VALUE_SIZE(work->matrix->type, gather_operands(batch, operands[0], operands[1], size))
    for (size_t at = 0; operator_reads_coordinates(batch->multiply.op) && at < batch->count; at++) {
        outputs[at] = batch->outputs[at];
        middles[at] = batch->input_positions ? batch->input_positions[batch->inputs[at]] : batch->inputs[at];
    }
    Batch terms = {.count = batch->count,
                   .left = operands[matrix_is_left],
                   .right = operands[!matrix_is_left],
                   .rows = matrix_is_left ? outputs : zeros,
                   .columns = matrix_is_left ? zeros : outputs,
                   .middles = middles,
                   .result = products};
    batch->count = 0;
    return evaluator_run(&batch->multiply, &terms) &&
           fold_scattered(&batch->add, work->output.values, batch->outputs, products, terms.count) == STATUS_OK;
}

static ALWAYS_INLINE bool list_term(TermBatch *batch, Index output, Index input, Offset entry) {
    size_t at = batch->count++;
    batch->outputs[at] = output;
    batch->inputs[at] = input;
    batch->entries[at] = entry;
    batch->work->output.present[output] = 1;
    return at + 1 < BATCH_SIZE || (add_terms(batch) && budget_check(batch->work->budget) == STATUS_OK);
}

static bool list_pushed(TermBatch *batch, Index begin, Index end) {
    const VectorWork *work = batch->work;
    const Matrix matrix = *work->matrix, vector = *work->product->vector;
    batch->input_values = vector.values;
    batch->input_positions = vector.indices;
    for (Index at = 0; at < matrix_entries(&vector); at++) {
        EntryRange range = pushed_entries(&matrix, &vector, at, begin, end, value_size(matrix.type));
        for (Offset entry = range.begin; entry < range.end; entry++)
            if (mask_lets_through(work, matrix.indices[entry]) && !list_term(batch, matrix.indices[entry], at, entry))
                return false;
    }
    return true;
}

/* Those that have entries and that the mask lets through, found with no branch that depends on which. */
static size_t rows_to_pull(const VectorWork *work, Index first, size_t count, Index *rows) {
    const Offset *starts = work->matrix->row_start + first;
    uint8_t marks[BATCH_SIZE] = {0};
    for (size_t at = 0; at < count; at++)
        marks[at] = (starts[at] < starts[at + 1]) & mask_lets_through(work, first + at);
    return marks_list(marks, count, first, rows);
}

static bool list_pulled(TermBatch *batch, Index begin, Index end) {
    const VectorWork *work = batch->work;
    const Matrix matrix = *work->matrix;
    const uint8_t *present = work->input.present;
    const bool takes_last = takes_last_product(work->product);
    batch->input_values = work->input.values;
    values_fill(work->output.type, values_at(work->output.type, work->output.values, begin), end - begin,
                work->product->add.identity);
    for (Index first = begin; first < end; first += BATCH_SIZE) {
        Index rows[BATCH_SIZE];
        size_t count = rows_to_pull(work, first, MINIMUM(end - first, BATCH_SIZE), rows);
        for (const Index *row = rows; row < rows + count; row++)
            __builtin_prefetch(matrix.indices + (takes_last ? matrix.row_start[*row + 1] - 1 : matrix.row_start[*row]));
        for (const Index *row = rows; row < rows + count; row++) {
            Offset entry = matrix.row_start[*row], stop = matrix.row_start[*row + 1];
            while (takes_last && stop > entry && present && !present[matrix.indices[stop - 1]]) stop--;
            if (takes_last && stop > entry) entry = stop - 1;
            for (; entry < stop; entry++)
                if ((!present || present[matrix.indices[entry]]) &&
                    !list_term(batch, *row, matrix.indices[entry], entry))
                    return false;
        }
    }
    return true;
}

static bool run_in_batches(const VectorWork *work, bool (*list)(TermBatch *, Index, Index), Index begin, Index end) {
    TermBatch batch = {work};
    bool succeeded = evaluator_start(&batch.multiply, work->budget, &work->product->multiply) &&
                     folder_start(&batch.add, work->budget, &work->product->add) == STATUS_OK &&
                     list(&batch, begin, end) && add_terms(&batch);
    evaluator_free(&batch.multiply);
    folder_free(&batch.add);
    return succeeded;
}

static bool push_in_batches(const VectorWork *work, Index begin, Index end) {
    return run_in_batches(work, list_pushed, begin, end);
}

static bool pull_in_batches(const VectorWork *work, Index begin, Index end) {
    return run_in_batches(work, list_pulled, begin, end);
}

/* ---- The commonest semirings, inlined ---- */

/* sums[output] = add(sums[output], multiply(inputs[input], values[entry])) */
typedef void AddProduct(void *sums, size_t output, const void *inputs, size_t input, const void *values, Offset entry);

/* For the group of entries that lies ENTRIES_AHEAD further on. */
static ALWAYS_INLINE void fetch_group(const Matrix *matrix, Offset entry, const char *vector, size_t size,
                                      bool reads_matrix) {
    prefetch_past(matrix->indices + entry, STREAM_AHEAD);
    if (reads_matrix) prefetch_past((const char *)matrix->values + entry * size, STREAM_AHEAD);
    FOR_LANES(GROUP_WIDTH, __builtin_prefetch(vector + matrix->indices[entry + ENTRIES_AHEAD + lane] * size))
}

static ALWAYS_INLINE void push_group(size_t width, Offset first, AddProduct *add_product, DenseVector output,
                                     const Element *input, const Matrix *matrix) {
    size_t columns[GROUP_WIDTH];
    load_group(width, matrix->indices + first, columns);
    FOR_LANES(width, add_product(output.values, columns[lane], input, 0, matrix->values, first + lane))
    FOR_LANES(width, output.present[columns[lane]] = 1)
}

static ALWAYS_INLINE bool push(AddProduct *add_product, size_t size, bool reads_matrix, const VectorWork *work,
                               Index begin, Index end) {
    /* Copies, since the compiler must assume that a store to a mark changes anything that it can reach. */
    const Matrix matrix = *work->matrix, vector = *work->product->vector;
    const DenseVector output = work->output;
    for (Offset at = 0, count = matrix_entries(&vector); at < count; at++) {
        if ((at + 1) % POLL_ROWS == 0 && budget_check(work->budget) != STATUS_OK) return false;
        Element input;
        value_copy(size, &input, 0, vector.values, at);
        EntryRange range = pushed_entries(&matrix, &vector, at, begin, end, reads_matrix ? size : 0);
        for (; range.begin + ENTRIES_AHEAD + GROUP_WIDTH <= range.end; range.begin += GROUP_WIDTH) {
            fetch_group(&matrix, range.begin, output.values, size, reads_matrix);
            push_group(GROUP_WIDTH, range.begin, add_product, output, &input, &matrix);
        }
        IN_GROUPS(range.begin, range.end, push_group, add_product, output, &input, &matrix);
    }
    return true;
}

static ALWAYS_INLINE void pull_selected(AddProduct *add_product, size_t size, const VectorWork *given, Index begin,
                                        Index end) {
    const VectorWork work = *given;
    const Matrix matrix = *work.matrix;
    const Element identity = work.product->add.identity;
    for (Index row = begin; row < end; row++) {
        if (!mask_lets_through(&work, row)) continue;
        Element sum = identity;
        bool has_entry = false;
        for (Offset entry = matrix.row_start[row], stop = matrix.row_start[row + 1]; entry < stop; entry++) {
            if (work.input.present && !work.input.present[matrix.indices[entry]]) continue;
            add_product(&sum, 0, work.input.values, matrix.indices[entry], matrix.values, entry);
            has_entry = true;
        }
        value_copy(size, work.output.values, row, &sum, 0);
        work.output.present[row] = has_entry;
    }
}

/* With no mask, and an input for every entry. */
static ALWAYS_INLINE void pull_all(AddProduct *add_product, size_t size, bool reads_matrix, bool fetches_ahead,
                                   const VectorWork *given, Index begin, Index end) {
    const VectorWork work = *given;
    const Matrix matrix = *work.matrix;
    const Element identity = work.product->add.identity;
    const Offset entries = matrix_entries(&matrix);
    Offset entry = matrix.row_start[begin], fetched = entry;
    for (Index row = begin; row < end; row++) {
        Element sum = identity;
        const Offset stop = matrix.row_start[row + 1];
        work.output.present[row] = entry < stop;
        for (; fetches_ahead && fetched < stop && fetched + ENTRIES_AHEAD + GROUP_WIDTH <= entries;
             fetched += GROUP_WIDTH) {
            fetch_group(&matrix, fetched, work.input.values, size, reads_matrix);
            if (entry + GROUP_WIDTH > stop) continue;
            FOR_LANES(GROUP_WIDTH, add_product(&sum, 0, work.input.values, matrix.indices[entry + lane], matrix.values,
                                               entry + lane))
            entry += GROUP_WIDTH;
        }
        for (; entry < stop; entry++)
            add_product(&sum, 0, work.input.values, matrix.indices[entry], matrix.values, entry);
        value_copy(size, work.output.values, row, &sum, 0);
    }
}

static ALWAYS_INLINE bool reads_right(OperatorKind multiply) {
    return multiply != OPERATOR_FIRST && multiply != OPERATOR_PAIR;
}

/* By a sample from the middle. Grids and bands read what is in cache, and fetching ahead only slows them. */
static bool reads_are_scattered(const Matrix *matrix, Index begin, Index end) {
    enum { SAMPLE = 64, NEAR = 4096 };
    Offset first = (matrix->row_start[begin] + matrix->row_start[end]) / 2;
    if (first + SAMPLE > matrix->row_start[end]) return false;
    size_t far = 0;
    for (const Index *at = matrix->indices + first + 1; at < matrix->indices + first + SAMPLE; at++)
        far += at[0] - matrix->indices[first] + NEAR > 2 * NEAR;
    return far > SAMPLE / 2 || matrix->row_start[end] - matrix->row_start[begin] > (Offset)SAMPLE * (end - begin);
}

// clang-format off
/* ROW(add, multiply, type, name, C type), with the vector as the left operand. */
#define SEMIRINGS_OF_ANY(ROW, ...)                                                                                     \
    ROW(PLUS, TIMES, __VA_ARGS__) ROW(PLUS, FIRST, __VA_ARGS__) ROW(MIN, PLUS, __VA_ARGS__) ROW(MIN, FIRST, __VA_ARGS__) \
    ROW(ANY, FIRST, __VA_ARGS__) ROW(ANY, PAIR, __VA_ARGS__)
#define VECTOR_SEMIRINGS(ROW)                                                                                          \
    SEMIRINGS_OF_ANY(ROW, VALUE_F64, f64, double) ROW(FMIN, PLUS, VALUE_F64, f64, double)                              \
    SEMIRINGS_OF_ANY(ROW, VALUE_F32, f32, float) ROW(FMIN, PLUS, VALUE_F32, f32, float)                                \
    SEMIRINGS_OF_ANY(ROW, VALUE_I64, i64, int64_t) ROW(LOR, LAND, VALUE_I64, i64, int64_t)
// clang-format on

#define DEFINE_LOOPS(semiring, add, multiply, name, Native)                                                            \
    static ALWAYS_INLINE void add_##semiring(void *sums, size_t output, const void *inputs, size_t input,              \
                                             const void *values, Offset entry) {                                       \
        Native term = compute_##name(multiply, ((const Native *)inputs)[input], ((const Native *)values)[entry]);      \
        ((Native *)sums)[output] = compute_##name(add, ((Native *)sums)[output], term);                                \
    }                                                                                                                  \
    static bool push_##semiring(const VectorWork *work, Index begin, Index end) {                                      \
        return push(add_##semiring, sizeof(Native), reads_right(multiply), work, begin, end);                          \
    }                                                                                                                  \
    static bool pull_##semiring(const VectorWork *work, Index begin, Index end) {                                      \
        if (add == OPERATOR_ANY) return pull_in_batches(work, begin, end);                                             \
        if (work->mask || work->input.present)                                                                         \
            pull_selected(add_##semiring, sizeof(Native), work, begin, end);                                           \
        else if (reads_are_scattered(work->matrix, begin, end))                                                        \
            pull_all(add_##semiring, sizeof(Native), reads_right(multiply), true, work, begin, end);                   \
        else                                                                                                           \
            pull_all(add_##semiring, sizeof(Native), reads_right(multiply), false, work, begin, end);                  \
        return true;                                                                                                   \
    }
#define DEFINE_SEMIRING(add, multiply, type, name, Native)                                                             \
    DEFINE_LOOPS(add##_##multiply##_##name, OPERATOR_##add, OPERATOR_##multiply, name, Native)
VECTOR_SEMIRINGS(DEFINE_SEMIRING)

#define SEMIRING_ROW(add, multiply, type, name, Native)                                                                \
    {OPERATOR_##add, OPERATOR_##multiply, type, {push_##add##_##multiply##_##name, pull_##add##_##multiply##_##name}},
static const struct {
    OperatorKind add, multiply;
    ValueType type;
    VectorLoop *loops[DIRECTION_COUNT];
} semirings[] = {VECTOR_SEMIRINGS(SEMIRING_ROW)};

VectorLoop *vector_loop(const VectorProduct *product, Direction direction) {
    const Operator *multiply = &product->multiply, *add = &product->add.combine;
    OperatorKind kind = multiply->kind;
    if (product->matrix_is_left && (kind == OPERATOR_FIRST || kind == OPERATOR_SECOND)) /* the others commute */
        kind = kind == OPERATOR_FIRST ? OPERATOR_SECOND : OPERATOR_FIRST;
    bool is_plain = multiply->type == multiply->result_type && !operator_may_fail(multiply) && !operator_may_fail(add);
    for (size_t row = 0; is_plain && row < COUNT_OF(semirings); row++)
        if (semirings[row].add == add->kind && semirings[row].multiply == kind && semirings[row].type == add->type)
            return semirings[row].loops[direction];
    return direction == DIRECTION_PUSH ? push_in_batches : pull_in_batches;
}

bool vector_loops_are_inlined(const VectorProduct *product) {
    return vector_loop(product, DIRECTION_PUSH) != push_in_batches;
}
