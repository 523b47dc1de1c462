/* Dense times dense at a mask's entries alone. Each is a dot product whose terms are added in order, so the vector
 * lanes hold four different entries. */
#include "core/sparse/dense/methods.h"
#include "core/sparse/dense/vectors.h"
#include "core/sparse/fold.h"
#include "core/sparse/parallel.h"

enum {
    GROUP = 4,
    LISTED_ENTRIES = 512,
    ENTRIES_AHEAD = 16,     /* hides a miss to memory */
    PREFETCHED_BYTES = 256, /* the hardware follows a longer row by itself */
    BLOCK_TERMS = 1 << 20,
};

typedef struct Sampling {
    Budget *budget;
    DenseMatrix left, right;
    const Matrix *mask;
    void *result;
} Sampling;

typedef struct DotOperands {
    const char *left, *right;
} DotOperands;

/* Four terms of each of four entries are multiplied along the entries' rows, transposed, and added. */
#define DEFINE_DOT_QUADS(name, Native)                                                                                 \
    static ALWAYS_INLINE size_t dot_quads_##name(const DotOperands *group, size_t depth, void *results) {              \
        typedef Native Quad __attribute__((vector_size(4 * sizeof(Native)), aligned(1), may_alias));                   \
        Quad sums = {0}, terms[GROUP];                                                                                 \
        for (size_t quad = 0; quad < depth / 4; quad++) {                                                              \
            FOR_LANES(GROUP,                                                                                           \
                      terms[lane] = ((const Quad *)group[lane].left)[quad] * ((const Quad *)group[lane].right)[quad])  \
            Quad even_low = __builtin_shufflevector(terms[0], terms[1], 0, 4, 2, 6);                                   \
            Quad odd_low = __builtin_shufflevector(terms[0], terms[1], 1, 5, 3, 7);                                    \
            Quad even_high = __builtin_shufflevector(terms[2], terms[3], 0, 4, 2, 6);                                  \
            Quad odd_high = __builtin_shufflevector(terms[2], terms[3], 1, 5, 3, 7);                                   \
            sums += __builtin_shufflevector(even_low, even_high, 0, 1, 4, 5);                                          \
            sums += __builtin_shufflevector(odd_low, odd_high, 0, 1, 4, 5);                                            \
            sums += __builtin_shufflevector(even_low, even_high, 2, 3, 6, 7);                                          \
            sums += __builtin_shufflevector(odd_low, odd_high, 2, 3, 6, 7);                                            \
        }                                                                                                              \
        *(Quad *)results = sums;                                                                                       \
        return depth / 4 * 4;                                                                                          \
    }
DEFINE_DOT_QUADS(f64, double)
DEFINE_DOT_QUADS(f32, float)

/* `listed` goes on for ENTRIES_AHEAD past the last group. */
static ALWAYS_INLINE void dot_groups(ValueType type, const DotOperands *listed, size_t count, size_t depth,
                                     char *sums) {
    size_t size = constant_size(type), prefetched = MINIMUM(depth * size, PREFETCHED_BYTES);
    for (const DotOperands *group = listed; group < listed + count; group += GROUP, sums += GROUP * size) {
        for (size_t byte = 0; byte < prefetched; byte += 64)
            FOR_LANES(GROUP, __builtin_prefetch(group[ENTRIES_AHEAD + lane].right + byte))
        FOR_LANES(GROUP, __builtin_prefetch(group[ENTRIES_AHEAD + lane].right + prefetched - 1))
        size_t term = 0;
        if (type == VALUE_F64)
            term = dot_quads_f64(group, depth, sums);
        else if (type == VALUE_F32)
            term = dot_quads_f32(group, depth, sums);
        else
            memset(sums, 0, GROUP * size);
        for (; term < depth; term++)
            FOR_LANES(GROUP, value_add_product(type, sums + lane * size, group[lane].left + term * size,
                                               group[lane].right + term * size))
    }
}
DEFINE_FOR_BOTH_TARGETS(void, dot_groups,
                        (ValueType given, const DotOperands *listed, size_t count, size_t depth, char *sums),
                        WITH_PLUS_TIMES_TYPE(given, dot_groups(type, listed, count, depth, sums)))

static void sample_range(void *context, size_t begin, size_t end, int worker) {
    const Sampling *work = context;
    const Matrix mask = *work->mask;
    ValueType type = work->left.type;
    size_t depth = work->left.columns, row_bytes = depth * value_size(type);
    const char *left = work->left.values, *right = work->right.values;
    DotOperands listed[LISTED_ENTRIES + ENTRIES_AHEAD];
    Element sums[LISTED_ENTRIES];
    Index row = matrix_row_of(&mask, begin);
    for (size_t count; begin < end; begin += count) {
        count = MINIMUM(end - begin, LISTED_ENTRIES);
        for (size_t at = 0; at < count; at++) {
            while (begin + at >= mask.row_start[row + 1]) row++;
            listed[at] = (DotOperands){left + axis_coordinate(&mask.rows, row) * row_bytes,
                                       right + axis_coordinate(&mask.columns, mask.indices[begin + at]) * row_bytes};
        }
        for (size_t at = count; at < (count + GROUP - 1) / GROUP * GROUP + ENTRIES_AHEAD; at++) {
            Index column = mask.indices[MINIMUM(begin + at, end - 1)];
            listed[at] = (DotOperands){left, right + axis_coordinate(&mask.columns, column) * row_bytes};
        }
        dot_groups_for(cpu_use_avx2(work->budget))(type, listed, count, depth, (char *)sums);
        values_canonicalize(work->budget, type, sums, count);
        memcpy(values_at(type, work->result, begin), sums, count * value_size(type));
    }
    parallel_progress(work->budget, worker, end, matrix_entries(&mask));
}

Status multiply_at_entries(Task *task, DenseMatrix left, DenseMatrix right, const Matrix *mask, void *result) {
    return parallel_for(task, matrix_entries(mask), GROUP + BLOCK_TERMS / (left.columns + 16), sample_range,
                        &(Sampling){&task->budget, left, right, mask, result});
}
