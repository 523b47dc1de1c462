/* Products under a mask. The mask's row already lists the entries in order, so each has its sum in place, and only the
 * products that land on one are computed. */
#include "core/sparse/product/multiplier.h"

/* A step of a binary search costs about what this many table look-ups do, over a search's several steps. */
enum { LOOKUPS_PER_SEARCH = 16 };

typedef struct MaskedRow {
    Index row;
    const Index *allowed;
    size_t allowed_count;
    const Index *table; /* for each column, 1 + its place in `allowed`, or 0; NULL if the columns are too many */
    void *sums;
    Index *reached; /* for each sum, whether any product has */
    /* Products found and not yet computed. */
    size_t hit_count;
    Index hit_slots[BATCH_SIZE], hit_terms[BATCH_SIZE];
    Offset hit_entries[BATCH_SIZE];
} MaskedRow;

static ALWAYS_INLINE void gather_hits(Multiplier *multiplier, const Terms *terms, const MaskedRow *masked,
                                      size_t size) {
    ProductBatch *batch = &multiplier->batch;
    const void *factors = terms->factors, *values = multiplier->plan->right.values;
    Index *reached = masked->reached;
    for (size_t hit = 0, count = masked->hit_count; hit < count; hit++) {
        value_copy(size, batch->left, hit, factors, masked->hit_terms[hit]);
        value_copy(size, batch->right, hit, values, masked->hit_entries[hit]);
        reached[masked->hit_slots[hit]] = true;
    }
}

static Status compute_hits(Multiplier *multiplier, const Terms *terms, MaskedRow *masked) {
    ProductBatch *batch = &multiplier->batch;
    size_t count = masked->hit_count;
    WITH_VALUE_SIZE(multiplier->plan->right.type, gather_hits(multiplier, terms, masked, size))
    if (operator_traits(multiplier->multiply.op) & (OPERATOR_READS_COLUMN | OPERATOR_READS_MIDDLE)) {
        for (size_t hit = 0; hit < count; hit++) {
            batch->columns[hit] = masked->allowed[masked->hit_slots[hit]];
            batch->middles[hit] = terms->middles[masked->hit_terms[hit]];
        }
    }
    masked->hit_count = 0;
    TRY(multiply_batch(multiplier, masked->row, batch->columns, count, batch->results));
    return fold_scattered(&multiplier->add, masked->sums, masked->hit_slots, batch->results, count);
}

/* The part of a term and of the mask's row that has not been compared yet. */
typedef struct Intersection {
    const Index *column, *columns_end, *allowed, *allowed_end;
} Intersection;

/* Each finder writes every candidate and counts only the hits, so that none branches on the data. Each takes at most
 * `room` steps. */

static ALWAYS_INLINE void look_up(size_t width, Offset first, const Index *indices, const Index *table,
                                  MaskedRow *masked, size_t *count) {
    Index places[GROUP_WIDTH];
    FOR_LANES(width, places[lane] = table[indices[first + lane]])
    LOADS_COME_FIRST();
    FOR_LANES(width, masked->hit_entries[*count] = first + lane; *count += places[lane] != 0)
}

static size_t find_by_table(Intersection *rest, const Index *indices, MaskedRow *masked, size_t room) {
    const Index *table = masked->table;
    size_t count = masked->hit_count;
    Offset entry = rest->column - indices, end = entry + MINIMUM((size_t)(rest->columns_end - rest->column), room);
    IN_GROUPS(entry, end, look_up, indices, table, masked, &count);
    for (size_t hit = masked->hit_count; hit < count; hit++)
        masked->hit_slots[hit] = table[indices[masked->hit_entries[hit]]] - 1;
    rest->column = indices + end;
    return count;
}

static size_t find_by_stepping(Intersection *given, const Index *indices, MaskedRow *masked, size_t room) {
    Intersection rest = *given;
    size_t count = masked->hit_count, columns = rest.columns_end - rest.column,
           allowed = rest.allowed_end - rest.allowed;
    /* Lists of like length are merged; a much longer one is searched. */
    bool skips_columns = columns / 4 > allowed, skips_allowed = allowed / 4 > columns;
    for (; room && rest.column < rest.columns_end && rest.allowed < rest.allowed_end; room--) {
        if (skips_columns) rest.column = indices_search(rest.column, rest.columns_end - 1, *rest.allowed);
        if (skips_allowed) rest.allowed = indices_search(rest.allowed, rest.allowed_end - 1, *rest.column);
        Index column = *rest.column, wanted = *rest.allowed;
        masked->hit_entries[count] = rest.column - indices;
        masked->hit_slots[count] = (Index)(rest.allowed - masked->allowed);
        count += column == wanted;
        rest.column += column <= wanted;
        rest.allowed += wanted <= column;
    }
    *given = rest;
    return count;
}

static Status add_terms(Multiplier *multiplier, const Terms *terms, void *context) {
    MaskedRow *masked = context;
    const Index *indices = multiplier->plan->right.indices;
    for (size_t term = 0; term < terms->count; term++) {
        const Offset *bounds = terms->bounds + terms->keys[term];
        Intersection rest = {indices + bounds[0], indices + bounds[1], masked->allowed,
                             masked->allowed + masked->allowed_count};
        bool looks_up = masked->table && bounds[1] - bounds[0] <= LOOKUPS_PER_SEARCH * masked->allowed_count;
        while (rest.column < rest.columns_end && rest.allowed < rest.allowed_end) {
            size_t room = BATCH_SIZE - masked->hit_count;
            size_t count =
                looks_up ? find_by_table(&rest, indices, masked, room) : find_by_stepping(&rest, indices, masked, room);
            for (size_t hit = masked->hit_count; hit < count; hit++) masked->hit_terms[hit] = (Index)term;
            masked->hit_count = count;
            if (count > BATCH_SIZE * 3 / 4) TRY(compute_hits(multiplier, terms, masked));
        }
    }
    return compute_hits(multiplier, terms, masked);
}

static ALWAYS_INLINE size_t keep_reached(const MaskedRow *masked, size_t size) {
    size_t count = 0;
    for (size_t slot = 0; slot < masked->allowed_count; slot++) {
        bool is_reached = masked->reached[slot];
        value_move(size, masked->sums, count, slot);
        masked->reached[count] = masked->allowed[slot];
        count += is_reached;
    }
    return count;
}

static Status sum_hits(Multiplier *multiplier, const RowShape *shape, MaskedRow *masked, Index *table, Rows *rows) {
    masked->table = table;
    masked->sums = rows_next_values(rows);
    masked->reached = rows_next_indices(rows);
    masked->hit_count = 0;
    values_fill(rows->type, masked->sums, masked->allowed_count, multiplier->add.monoid->identity);
    memset(masked->reached, 0, masked->allowed_count * sizeof(Index));
    for (Index slot = 0; table && slot < masked->allowed_count; slot++) table[masked->allowed[slot]] = slot + 1;
    TRY(visit_terms(multiplier, shape, add_terms, masked));
    for (Index slot = 0; table && slot < masked->allowed_count; slot++) table[masked->allowed[slot]] = 0;
    WITH_VALUE_SIZE(rows->type, rows->entries += keep_reached(masked, size))
    return STATUS_OK;
}

/* plus_pair only counts, which needs no values and no test: every column has a counter, and those of the mask are
 * cleared before the row and read after it. An f32 sum stops growing at 2^24, and a count does not. */
static bool only_counts(const Plan *plan) {
    const Product *product = plan->chain->product;
    const Monoid *add = &product->add;
    return !plan->tuning.generic && product->multiply.kind == OPERATOR_PAIR && add->combine.kind == OPERATOR_PLUS &&
           add->combine.type != VALUE_F32 && monoid_is_known(add);
}

static ALWAYS_INLINE void count_group(size_t width, Offset first, const Index *indices, Index *counters) {
    size_t columns[GROUP_WIDTH];
    load_group(width, indices + first, columns);
    FOR_LANES(width, counters[columns[lane]]++)
}

static ALWAYS_INLINE Status count_terms(Multiplier *multiplier, const Terms *given, void *context) {
    const Terms terms = *given;
    const Index *indices = multiplier->plan->right.indices;
    Index *counters = context;
    for (size_t term = 0; term < terms.count; term++) {
        const Offset *bounds = terms.bounds + terms.keys[term];
        __builtin_prefetch(indices + terms.bounds[terms.keys[MINIMUM(term + 4, terms.count - 1)]]);
        IN_GROUPS(bounds[0], bounds[1], count_group, indices, counters);
    }
    return STATUS_OK;
}

static Status count_hits(Multiplier *multiplier, const RowShape *shape, const MaskedRow *masked, Index *counters,
                         Rows *rows) {
    TRY(scratch_reserve(multiplier->budget, &multiplier->slots, masked->allowed_count, sizeof(Index)));
    for (size_t slot = 0; slot < masked->allowed_count; slot++) counters[masked->allowed[slot]] = 0;
    TRY(visit_terms(multiplier, shape, count_terms, counters));
    Index *indices = rows_next_indices(rows), *counts = multiplier->slots.data;
    size_t count = 0;
    for (size_t slot = 0; slot < masked->allowed_count; slot++) {
        Index column = masked->allowed[slot], hits = counters[column];
        indices[count] = column;
        counts[count] = hits;
        count += hits != 0;
    }
    values_convert(CONVERSION_WRAPPING, VALUE_I32, counts, rows->type, rows_next_values(rows), count);
    rows->entries += count;
    return STATUS_OK;
}

static Status multiply_row(Multiplier *multiplier, const RowShape *shape, bool counts, Rows *rows) {
    const Plan *plan = multiplier->plan;
    const Index *begin = plan->mask.indices + plan->mask.row_start[shape->row],
                *end = begin + matrix_row_length(&plan->mask, shape->row);
    if (shape->is_clipped) {
        begin = indices_search(begin, end, shape->low);
        end = indices_search(begin, end, shape->high);
    }
    MaskedRow masked;
    masked.row = shape->row;
    masked.allowed = begin;
    masked.allowed_count = end - begin;
    Index *table = multiplier->column_table;
    TRY(rows_reserve(multiplier->budget, rows, masked.allowed_count));
    if (!counts) return sum_hits(multiplier, shape, &masked, table, rows);
    bool searches =
        shape->products / LOOKUPS_PER_SEARCH > matrix_row_length(&plan->left, shape->row) * masked.allowed_count;
    return table && !searches ? count_hits(multiplier, shape, &masked, table, rows)
                              : sum_hits(multiplier, shape, &masked, NULL, rows);
}

Status multiply_masked(Multiplier *multiplier, Span span, Rows *rows) {
    const Plan *plan = multiplier->plan;
    /* The table has an Index for each column. If that is more than a thread may keep, rows search instead. */
    if (!multiplier->column_table && plan->columns->count / 2 <= plan->dense_limit) {
        multiplier->column_table = memory_allocate_zeroed(plan->budget, plan->columns->count, sizeof(Index));
        if (!multiplier->column_table) return STATUS_OUT_OF_MEMORY;
    }
    const bool counts = only_counts(plan);
    for (Index row = span.first_row; row < span.end_row; row++) {
        if (matrix_row_length(&plan->mask, row)) {
            RowShape shape = shape_of(multiplier, span, row);
            if (shape.products) TRY(multiply_row(multiplier, &shape, counts, rows));
        }
        rows_end_row(rows);
    }
    return STATUS_OK;
}
