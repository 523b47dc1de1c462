/* Products under a mask. The mask's row already lists the entries in order, so each has its sum in place, and only the
 * products that land on one are computed. */
#include "core/sparse/cpu.h"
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
typedef struct Meeting {
    const Index *column, *columns_end, *allowed, *allowed_end;
} Meeting;

/* Each finder writes every candidate and counts only the hits, so that none branches on the data. Each takes at most
 * `room` steps. */

static ALWAYS_INLINE void look_up(size_t width, Offset first, const Index *indices, const Index *table,
                                  MaskedRow *masked, size_t *count) {
    Index places[GROUP_WIDTH];
    FOR_LANES(width, places[lane] = table[indices[first + lane]])
    LOADS_COME_FIRST();
    FOR_LANES(width, masked->hit_entries[*count] = first + lane; *count += places[lane] != 0)
}

static size_t find_by_table(Meeting *meeting, const Index *indices, MaskedRow *masked, size_t room) {
    const Index *table = masked->table;
    size_t count = masked->hit_count;
    Offset entry = meeting->column - indices,
           end = entry + MINIMUM((size_t)(meeting->columns_end - meeting->column), room);
    IN_GROUPS(entry, end, look_up, indices, table, masked, &count);
    for (size_t hit = masked->hit_count; hit < count; hit++)
        masked->hit_slots[hit] = table[indices[masked->hit_entries[hit]]] - 1;
    meeting->column = indices + end;
    return count;
}

static size_t find_by_stepping(Meeting *given, const Index *indices, MaskedRow *masked, size_t room) {
    Meeting meeting = *given;
    size_t count = masked->hit_count, columns = meeting.columns_end - meeting.column,
           allowed = meeting.allowed_end - meeting.allowed;
    /* Lists of like length are merged; a much longer one is searched. */
    bool skips_columns = columns / 4 > allowed, skips_allowed = allowed / 4 > columns;
    for (; room && meeting.column < meeting.columns_end && meeting.allowed < meeting.allowed_end; room--) {
        if (skips_columns) meeting.column = indices_search(meeting.column, meeting.columns_end - 1, *meeting.allowed);
        if (skips_allowed) meeting.allowed = indices_search(meeting.allowed, meeting.allowed_end - 1, *meeting.column);
        Index column = *meeting.column, wanted = *meeting.allowed;
        masked->hit_entries[count] = meeting.column - indices;
        masked->hit_slots[count] = (Index)(meeting.allowed - masked->allowed);
        count += column == wanted;
        meeting.column += column <= wanted;
        meeting.allowed += wanted <= column;
    }
    *given = meeting;
    return count;
}

static Status add_terms(Multiplier *multiplier, const Terms *terms, void *context) {
    MaskedRow *masked = context;
    const Index *indices = multiplier->plan->right.indices;
    for (size_t term = 0; term < terms->count; term++) {
        const Offset *bounds = terms->bounds + terms->keys[term];
        Meeting meeting = {indices + bounds[0], indices + bounds[1], masked->allowed,
                           masked->allowed + masked->allowed_count};
        bool looks_up = masked->table && bounds[1] - bounds[0] <= LOOKUPS_PER_SEARCH * masked->allowed_count;
        while (meeting.column < meeting.columns_end && meeting.allowed < meeting.allowed_end) {
            size_t room = BATCH_SIZE - masked->hit_count;
            size_t count = looks_up ? find_by_table(&meeting, indices, masked, room)
                                    : find_by_stepping(&meeting, indices, masked, room);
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
        Element sum;
        value_copy(size, &sum, 0, masked->sums, slot);
        value_copy(size, masked->sums, count, &sum, 0);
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
bool product_only_counts(const Product *product) {
    const Monoid *add = &product->add;
    return product->multiply.kind == OPERATOR_PAIR && add->combine.kind == OPERATOR_PLUS &&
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
    TRY(scratch_reserve(multiplier->budget, &multiplier->run.slots, masked->allowed_count, sizeof(Index)));
    for (size_t slot = 0; slot < masked->allowed_count; slot++) counters[masked->allowed[slot]] = 0;
    TRY(visit_terms(multiplier, shape, count_terms, counters));
    Index *indices = rows_next_indices(rows), *counts = multiplier->run.slots.data;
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

/* An Index for each column, zeroed at first, or NULL if that is more than a thread may keep. */
static Status find_table(Multiplier *multiplier, Index **table) {
    const Plan *plan = multiplier->plan;
    Scratch *scratch = &multiplier->column_table;
    if (!scratch->data && plan->columns->count / 2 <= plan->dense_limit && plan->tuning.method != ROW_METHOD_SORT) {
        scratch->data = memory_allocate_zeroed(plan->budget, plan->columns->count, sizeof(Index));
        if (!scratch->data) return STATUS_OUT_OF_MEMORY;
    }
    *table = scratch->data;
    return STATUS_OK;
}

Status multiply_masked(Multiplier *multiplier, const RowShape *shape, Rows *rows) {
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
    Index *table;
    TRY(find_table(multiplier, &table));
    TRY(rows_reserve(multiplier->budget, rows, masked.allowed_count));
    if (!multiplier->only_counts) return sum_hits(multiplier, shape, &masked, table, rows);
    bool searches =
        shape->products / LOOKUPS_PER_SEARCH > matrix_row_length(&plan->left, shape->row) * masked.allowed_count;
    return table && !searches ? count_hits(multiplier, shape, &masked, table, rows)
                              : sum_hits(multiplier, shape, &masked, NULL, rows);
}

static ALWAYS_INLINE void remove_sized(const Matrix *mask, Index first_row, Rows *rows, size_t size) {
    Offset *starts = rows_starts(rows), kept = 0, entry = 0;
    Index *indices = rows_indices(rows);
    void *values = rows->values.data;
    for (Index row = 0; row < rows->count; row++) {
        const Index *masked = mask->indices + mask->row_start[first_row + row],
                    *masked_end = masked + matrix_row_length(mask, first_row + row);
        Offset end = starts[row + 1];
        bool searches = (size_t)(masked_end - masked) / 4 > end - entry;
        for (; entry < end; entry++) {
            Index column = indices[entry];
            if (searches) masked = indices_search(masked, masked_end, column);
            while (masked < masked_end && *masked < column) masked++;
            Element value;
            value_copy(size, &value, 0, values, entry);
            value_copy(size, values, kept, &value, 0);
            indices[kept] = column;
            kept += masked == masked_end || *masked != column;
        }
        starts[row + 1] = kept;
    }
    rows->entries = kept;
}

void remove_masked(const Matrix *mask, Index first_row, Rows *rows) {
    WITH_VALUE_SIZE(rows->type, remove_sized(mask, first_row, rows, size))
}
