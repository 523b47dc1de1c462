/* The dense method for a semiring that is not inlined, one term at a time. A term's columns all differ, so a long one
 * is a batch as it stands: nothing is copied out of B, and no column needs checking against the others. */
#include "core/sparse/product/multiplier.h"

bool has_long_terms(const Multiplier *multiplier, const RowShape *shape) {
    const Operator *multiply = multiplier->multiply.op;
    return multiplies_in_place(multiplier) && multiply->type == multiply->result_type &&
           shape->products >= LONG_TERM * matrix_row_length(&multiplier->plan->left, shape->row);
}

static ALWAYS_INLINE void load_sums(size_t width, size_t first, const Index *listed, const void *sums, void *batch,
                                    size_t size) {
    FOR_LANES(width, value_copy(size, batch, first + lane, sums, listed[first + lane]))
}

static ALWAYS_INLINE void store_sums(size_t width, size_t first, const Index *listed, const void *batch,
                                     Marking marking, DenseTarget target, size_t size) {
    size_t columns[GROUP_WIDTH];
    load_group(width, listed + first, columns);
    FOR_LANES(width, value_copy(size, target.sums, columns[lane], batch, first + lane))
    mark_group(width, columns, marking, target);
}

static ALWAYS_INLINE bool scatter_sized(Multiplier *multiplier, const Terms *terms, Marking marking, DenseTarget target,
                                        size_t size) {
    const Matrix *right = &multiplier->plan->right;
    ProductBatch *batch = &multiplier->batch;
    void *factors = batch->left, *sums = batch->right, *products = batch->results;
    for (size_t term = 0; term < terms->count; term++) {
        prefetch_term(terms, term, right->indices, right->values, size);
        Offset begin = terms->bounds[terms->keys[term]], end = terms->bounds[terms->keys[term] + 1];
        Element factor;
        value_copy(size, &factor, 0, terms->factors, term);
        for (size_t at = 0; at < MINIMUM(end - begin, BATCH_SIZE); at += GROUP_WIDTH)
            FOR_LANES(GROUP_WIDTH, value_copy(size, factors, at + lane, &factor, 0))
        for (size_t count; begin < end; begin += count) {
            count = MINIMUM(end - begin, BATCH_SIZE);
            const Index *listed = right->indices + begin;
            const char *values = (const char *)right->values + begin * size;
            IN_GROUPS(0, count, load_sums, listed, target.sums, sums, size);
            if (!evaluator_run(&multiplier->multiply, &(Batch){count, factors, values, .result = products}) ||
                !evaluator_run(&multiplier->add.evaluator, &(Batch){count, sums, products, .result = sums}))
                return false;
            IN_GROUPS(0, count, store_sums, listed, sums, marking, target, size);
        }
    }
    return true;
}

static ALWAYS_INLINE bool scatter(Multiplier *multiplier, const Terms *terms, Marking marking,
                                  const DenseTarget *target) {
    bool succeeded = false;
    WITH_VALUE_SIZE(multiplier->plan->right.type, succeeded = scatter_sized(multiplier, terms, marking, *target, size))
    return succeeded;
}
DEFINE_FOR_BOTH_TARGETS(bool, scatter,
                        (Multiplier * multiplier, const Terms *terms, Marking marking, const DenseTarget *target),
                        return scatter(multiplier, terms, marking, target))

Status scatter_long_terms(Multiplier *multiplier, const Terms *terms, Marking marking, const DenseTarget *target) {
    return scatter_for(multiplier->use_avx2)(multiplier, terms, marking, target) ? STATUS_OK : STATUS_INVALID;
}
