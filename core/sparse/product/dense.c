/* The dense method: sums go into an array over the row's columns, and flags give those columns back in order. */
#include "core/sparse/cpu.h"
#include "core/sparse/flags.h"
#include "core/sparse/product/multiplier.h"

static Status widen(Multiplier *multiplier, size_t needed) {
    DenseAccumulator *dense = &multiplier->dense;
    const Monoid *add = multiplier->add.monoid;
    size_t roomy = MINIMUM(2 * dense->width, MINIMUM(multiplier->plan->dense_limit, multiplier->plan->columns->count));
    size_t groups = flag_group_count(MAXIMUM(needed, roomy)), width = groups * FLAG_GROUP;
    size_t summary_width = flag_group_count(groups) * FLAG_GROUP;
    TRY(scratch_reserve(multiplier->budget, &dense->sums, width, value_size(add->combine.type)));
    TRY(scratch_reserve(multiplier->budget, &dense->flags, width, 1));
    TRY(scratch_reserve(multiplier->budget, &dense->summary, summary_width, 1));
    TRY(scratch_reserve(multiplier->budget, &dense->groups, groups, sizeof(Index)));
    values_fill(add->combine.type, dense->sums.data, width, add->identity);
    memset(dense->flags.data, 0, width);
    memset(dense->summary.data, 0, summary_width);
    dense->width = width;
    return STATUS_OK;
}

static void *offset_back(void *array, size_t bytes) { return (void *)((uintptr_t)array - bytes); }

typedef struct DenseRow {
    DenseTarget target;
    Marking marking;
    Index row;
} DenseRow;

static Status scatter_in_batches(Multiplier *multiplier, const Terms *terms, const DenseRow *dense) {
    ProductBatch *batch = &multiplier->batch;
    const DenseTarget target = dense->target;
    for (TermCursor cursor = {0}; cursor.term < terms->count;) {
        size_t listed;
        TRY(next_products(multiplier, terms, dense->row, &cursor, batch->columns, batch->results, &listed));
        const size_t count = listed;
        if (dense->marking >= MARK_FLAGS)
            UNROLL(4) for (size_t at = 0; at < count; at++) target.flags[batch->columns[at]] = FLAG_SET;
        if (dense->marking == MARK_SUMMARY)
            UNROLL(4) for (size_t at = 0; at < count; at++) target.summary[batch->columns[at] / FLAG_GROUP] = FLAG_SET;
        TRY(fold_scattered(&multiplier->add, target.sums, batch->columns, batch->results, count));
    }
    return STATUS_OK;
}

static ALWAYS_INLINE Status scatter_terms(Multiplier *multiplier, const Terms *terms, void *context) {
    const DenseRow *dense = context;
    if (!multiplier->scatter) return scatter_in_batches(multiplier, terms, dense);
    multiplier->scatter[dense->marking](terms, &multiplier->plan->right, &dense->target);
    return STATUS_OK;
}

static ALWAYS_INLINE void take_sums(void *sums, const Index *columns, size_t count, Element identity, void *values,
                                    size_t size) {
    UNROLL(4) for (size_t at = 0; at < count; at++) {
        size_t column = columns[at];
        value_copy(size, values, at, sums, column);
        value_copy(size, sums, column, &identity, 0);
    }
}

Status multiply_dense(Multiplier *multiplier, const RowShape *shape, Marking marking, Rows *rows) {
    DenseAccumulator *dense = &multiplier->dense;
    Index base = shape->low / FLAG_GROUP * FLAG_GROUP, width = shape->high - base;
    if (width >= dense->width) TRY(widen(multiplier, (size_t)width + 1));
    TRY(rows_reserve(multiplier->budget, rows, MINIMUM(shape->products, width)));
    DenseRow row = {{offset_back(dense->sums.data, base * value_size(rows->type)), offset_back(dense->flags.data, base),
                     offset_back(dense->summary.data, base / FLAG_GROUP)},
                    marking,
                    shape->row};
    TRY(visit_terms(multiplier, shape, scatter_terms, &row));

    size_t group_count = flag_group_count(width);
    Index *groups = marking == MARK_SUMMARY ? dense->groups.data : NULL, *columns = rows_next_indices(rows);
    if (groups)
        group_count =
            flags_drain(multiplier->use_avx2, dense->summary.data, NULL, flag_group_count(group_count), 0, groups);
    size_t count = flags_drain(multiplier->use_avx2, dense->flags.data, groups, group_count, base, columns);
    WITH_VALUE_SIZE(rows->type, take_sums(row.target.sums, columns, count, multiplier->add.monoid->identity,
                                          rows_next_values(rows), size))
    rows->entries += count;
    return STATUS_OK;
}
