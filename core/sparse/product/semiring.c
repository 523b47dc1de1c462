/* The dense, narrow and column methods' inner loops with a semiring inlined. Any other semiring takes the same steps a
 * batch at a time. */
#include "core/sparse/arithmetic.h"
#include "core/sparse/product/narrow.h"

static ALWAYS_INLINE void scatter_group(size_t width, Offset first, Accumulate *accumulate, Marking marking,
                                        DenseTarget target, Element factor, const Index *indices, const void *values) {
    size_t columns[GROUP_WIDTH];
    load_group(width, indices + first, columns);
    FOR_LANES(width, accumulate(target.sums, columns[lane], factor, values, first + lane))
    mark_group(width, columns, marking, target);
}

/* A long term with no gaps, as in a dense operand, is added in vectors. */
static ALWAYS_INLINE void add_gapless(Accumulate *accumulate, DenseTarget target, Element factor, size_t first_column,
                                      const void *values, Offset begin, size_t length) {
    VECTORIZE for (size_t at = 0; at < length; at++)
        accumulate(target.sums, first_column + at, factor, values, begin + at);
    for (size_t at = 0; at + LONG_TERM < length; at += LONG_TERM)
        memset(target.flags + first_column + at, FLAG_SET, LONG_TERM);
    memset(target.flags + first_column + length - LONG_TERM, FLAG_SET, LONG_TERM);
}

static ALWAYS_INLINE void scatter(Accumulate *accumulate, size_t size, Marking marking, const Terms *given,
                                  const Matrix *right, const DenseTarget *where) {
    /* Copies, since the compiler must assume that a store to a flag changes anything that it can reach. */
    const Terms terms = *given;
    const DenseTarget target = *where;
    const Index *indices = right->indices;
    const void *values = right->values;
    for (size_t term = 0; term < terms.count; term++) {
        prefetch_term(&terms, term, indices, values, size);
        Element factor;
        value_copy(size, &factor, 0, terms.factors, term);
        const Offset *bounds = terms.bounds + terms.keys[term];
        size_t begin = bounds[0], length = bounds[1] - begin;
        if (marking == MARK_FLAGS && length >= LONG_TERM && indices[begin + length - 1] - indices[begin] == length - 1)
            add_gapless(accumulate, target, factor, indices[begin], values, begin, length);
        else
            IN_GROUPS(begin, begin + length, scatter_group, accumulate, marking, target, factor, indices, values);
    }
}

static ALWAYS_INLINE void fold_rows(Accumulate *accumulate, size_t size, const Plan *plan, Span span, Element identity,
                                    void *sums) {
    enum { ENTRIES_AHEAD = 48 }; /* hides a miss to memory */
    const Matrix left = plan->left;
    const char *vector = plan->right.values;
    Offset entry = left.row_start[span.first_row], last = matrix_entries(&left) - 1;
    for (Index row = span.first_row; row < span.end_row; row++) {
        Element sum = identity, factor;
        for (Offset end = left.row_start[row + 1]; entry < end; entry++) {
            __builtin_prefetch(vector + left.indices[MINIMUM(entry + ENTRIES_AHEAD, last)] * size);
            value_copy(size, &factor, 0, left.values, entry);
            accumulate(&sum, 0, factor, vector, left.indices[entry]);
        }
        value_copy(size, sums, row - span.first_row, &sum, 0);
    }
}

// clang-format off
/* ROW(add, multiply, type, name, C type): linear algebra, paths, counting and reachability, in the types of files. */
#define SPECIALISED_SEMIRINGS(ROW)                                                                                     \
    ROW(PLUS, TIMES, VALUE_F64, f64, double) ROW(PLUS, TIMES, VALUE_F32, f32, float)                                   \
    ROW(PLUS, TIMES, VALUE_I64, i64, int64_t) ROW(PLUS, TIMES, VALUE_I32, i32, int32_t)                                \
    ROW(PLUS, TIMES, VALUE_C128, c128, Complex)                                                                        \
    ROW(MIN, PLUS, VALUE_F64, f64, double) ROW(MIN, PLUS, VALUE_F32, f32, float) ROW(MIN, PLUS, VALUE_I64, i64, int64_t) \
    ROW(MAX, PLUS, VALUE_F64, f64, double) ROW(MAX, TIMES, VALUE_F64, f64, double)                                     \
    ROW(FMIN, PLUS, VALUE_F64, f64, double) ROW(FMIN, PLUS, VALUE_F32, f32, float)                                     \
    ROW(FMAX, PLUS, VALUE_F64, f64, double) ROW(FMAX, TIMES, VALUE_F64, f64, double)                                   \
    ROW(PLUS, PLUS, VALUE_F64, f64, double)                                                                            \
    ROW(PLUS, PAIR, VALUE_F64, f64, double) ROW(PLUS, PAIR, VALUE_I64, i64, int64_t)                                   \
    ROW(ANY, PAIR, VALUE_F64, f64, double) ROW(ANY, PAIR, VALUE_I64, i64, int64_t)                                     \
    ROW(LOR, LAND, VALUE_I64, i64, int64_t)
// clang-format on

#define DEFINE_SCATTER(semiring, Native, marking)                                                                      \
    static void scatter_##semiring##_##marking(const Terms *terms, const Matrix *right, const DenseTarget *target) {   \
        scatter(accumulate_##semiring, sizeof(Native), marking, terms, right, target);                                 \
    }

#define DEFINE_SEMIRING(add, multiply, type, name, Native)                                                             \
    static ALWAYS_INLINE void accumulate_##add##_##multiply##_##name(void *sums, size_t column, Element factor,        \
                                                                     const void *values, Offset entry) {               \
        Native product = compute_##name(OPERATOR_##multiply, factor.name, ((const Native *)values)[entry]);            \
        ((Native *)sums)[column] = compute_##name(OPERATOR_##add, ((Native *)sums)[column], product);                  \
    }                                                                                                                  \
    static void narrow_##add##_##multiply##_##name(const Plan *plan, Index row, Index end_row, Element identity,       \
                                                   Rows *rows) {                                                       \
        multiply_narrow_rows(accumulate_##add##_##multiply##_##name, sizeof(Native), plan, row, end_row, identity,     \
                             rows);                                                                                    \
    }                                                                                                                  \
    static void column_##add##_##multiply##_##name(const Plan *plan, Span span, Element identity, void *sums) {        \
        fold_rows(accumulate_##add##_##multiply##_##name, sizeof(Native), plan, span, identity, sums);                 \
    }                                                                                                                  \
    DEFINE_SCATTER(add##_##multiply##_##name, Native, MARK_FLAGS)                                                      \
    DEFINE_SCATTER(add##_##multiply##_##name, Native, MARK_SUMMARY)
SPECIALISED_SEMIRINGS(DEFINE_SEMIRING)

#define LOOPS(semiring)                                                                                                \
    { {scatter_##semiring##_MARK_FLAGS, scatter_##semiring##_MARK_SUMMARY}, narrow_##semiring, column_##semiring }
#define SEMIRING_ROW(add, multiply, type, name, Native)                                                                \
    {OPERATOR_##add, OPERATOR_##multiply, type, LOOPS(add##_##multiply##_##name)},
static const struct {
    OperatorKind add, multiply;
    ValueType type;
    InlinedLoops loops;
} semirings[] = {SPECIALISED_SEMIRINGS(SEMIRING_ROW)};

const InlinedLoops *specialised_loops(const Plan *plan) {
    const Product *product = plan->chain->product;
    const Operator *multiply = &product->multiply;
    if (plan->tuning.generic || multiply->type != multiply->result_type || multiply->thunk_side != THUNK_NONE ||
        operator_may_fail(multiply) || operator_may_fail(&product->add.combine))
        return NULL;
    for (size_t row = 0; row < COUNT_OF(semirings); row++)
        if (semirings[row].add == product->add.combine.kind && semirings[row].multiply == multiply->kind &&
            semirings[row].type == multiply->type)
            return &semirings[row].loops;
    return NULL;
}
