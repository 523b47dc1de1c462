/* A vector's dense form, in which a position is found, or changed, in constant time.
 *
 * Its sparse form, called a list here, is a Matrix of one row over a plain axis. Operands have one length, and one type
 * unless they are masks. No operator may have effects. But for the conversions, the time follows the list. */
#pragma once

#include "core/sparse/matrix.h"
#include "core/sparse/operator.h"

typedef struct DenseVector {
    ValueType type;
    Index length, count;
    uint8_t *present; /* marks; NULL in a view, which has every position */
    void *values;     /* undefined where there is no entry */
} DenseVector;

static inline bool vector_is_full(const Matrix *list) { return matrix_entries(list) == list->columns.extent; }
/* Of a list that is full. It shares the values. */
static inline DenseVector dense_vector_view(const Matrix *list) {
    return (DenseVector){list->type, list->columns.count, list->columns.count, NULL, list->values};
}
/* Any vector of at most MAX_AXIS_COUNT positions, as a list. The result borrows all that it can. */
Status vector_as_list(Task *task, const Matrix *vector, Matrix *result);

/* An array over a vector's length is only for speed, so it may take an eighth of the free memory at most. */
static inline bool can_spare_memory(const Budget *budget, size_t bytes) {
    const MemoryPool *pool = budget->pool;
    return !pool || bytes <= (pool->limit - MINIMUM(pool->used, pool->limit)) / 8;
}

/* False if memory was refused, which is not reported. */
bool dense_vector_create(Budget *budget, const Matrix *list, DenseVector *result);
void dense_vector_free(DenseVector *dense);
/* Not of a view. It does not read `count`. */
Status dense_vector_list(Task *task, const DenseVector *dense, Matrix *result);

/* The entries of `list` at which `mask` has one, or with `complement` has none. */
Status vector_select(Task *task, const Matrix *list, const DenseVector *mask, bool complement, Matrix *result);
/* With no operator it takes the dense one's values. */
Status vector_intersect(Task *task, const Matrix *list, const DenseVector *dense, bool dense_is_left,
                        const Operator *combine, Matrix *result);

/* In place, with a unary operator that keeps the type. */
Status vector_apply(Task *task, Matrix *list, const Operator *op);
/* In place. Where both have an entry it stores what `combine` gives, or with no operator the list's. After a failure
 * the content is undefined. */
Status dense_vector_update(Task *task, DenseVector *dense, const Matrix *list, bool dense_is_left,
                           const Operator *combine);
/* In place, and not of a view: deletes the entries at which `list` has one. */
void dense_vector_remove(DenseVector *dense, const Matrix *list);
