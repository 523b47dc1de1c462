/* Neighbouring rows of a mesh, a band or a block matrix draw on nearly the same rows of B. A panel multiplies four such
 * rows at once: it walks the union of their terms, and each column's sums are one vector with a lane for each row. A
 * lane that lacks a term is left alone, so every row still gets exactly its own products, in their order. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/multiplier.h"

typedef struct PanelTerm {
    Offset begin; /* in `right` */
    Index length, middle;
    uint16_t entries[PANEL_ROWS]; /* each lane's factor, from the panel's first; some other entry if it has none */
    uint8_t present;              /* a bit for each lane */
} PanelTerm;

typedef struct Panel {
    const PanelTerm *terms;
    size_t term_count;
    const void *factors;
    RowShape shape;
    DenseTarget target; /* a column's flag also has the bits of the lanes that reached it */
    Marking marking;
} Panel;

/* What a thread keeps from one panel to the next. */
typedef struct Panels {
    Accumulator accumulator;
    Scratch terms;
    size_t term_count; /* in `terms`, of the panel that starts at `last_row` */
    Index last_row;
    bool is_inlined;
} Panels;

#define FOUR_MASKS(bits) LANE_MASK(bits), LANE_MASK((bits) + 1), LANE_MASK((bits) + 2), LANE_MASK((bits) + 3)
static const WordLanes lane_masks[1 << PANEL_ROWS] = {FOUR_MASKS(0), FOUR_MASKS(4), FOUR_MASKS(8), FOUR_MASKS(12)};

enum { MOST_PANEL_TERMS = 1 << 14 }; /* their list stays in the second-level cache */

/* Merges the rows' terms with no branch on their order. It reads one entry past each row. */
static ALWAYS_INLINE size_t unite_terms(const Matrix *left, Index row, PanelTerm *terms) {
    const Offset *starts = left->row_start + row;
    const Index *middles = left->indices + starts[0];
    size_t next[PANEL_ROWS], ends[PANEL_ROWS];
    FOR_LANES(PANEL_ROWS, next[lane] = starts[lane] - starts[0]; ends[lane] = starts[lane + 1] - starts[0])
    for (PanelTerm *term = terms;; term++) {
        Index heads[PANEL_ROWS], present = 0;
        FOR_LANES(PANEL_ROWS, heads[lane] = middles[next[lane]] | -(Index)(next[lane] == ends[lane]))
        Index first_pair = MINIMUM(heads[0], heads[1]), second_pair = MINIMUM(heads[2], heads[3]),
              middle = MINIMUM(first_pair, second_pair);
        if (middle == NO_INDEX) return term - terms;
        FOR_LANES(PANEL_ROWS, term->entries[lane] = (uint16_t)next[lane]; present |= (heads[lane] == middle) << lane;
                  next[lane] += heads[lane] == middle)
        term->middle = middle;
        term->present = (uint8_t)present;
    }
}

/* Whether a panel's entries are those of an earlier one moved sideways, as on a grid; their merge is then the same. */
static ALWAYS_INLINE bool is_shifted_copy(const Matrix *left, Index row, Index earlier_row, Index *shift) {
    const Offset *starts = left->row_start + row, *earlier_starts = left->row_start + earlier_row;
    Offset length_differences = 0;
    FOR_LANES(PANEL_ROWS,
              length_differences |= (starts[lane + 1] - starts[0]) ^ (earlier_starts[lane + 1] - earlier_starts[0]))
    if (length_differences) return false;
    const Index *middles = left->indices + starts[0], *earlier = left->indices + earlier_starts[0];
    Index distance = *shift = middles[0] - earlier[0], differences = 0;
    size_t count = starts[PANEL_ROWS] - starts[0];
#pragma omp simd reduction(| : differences)
    for (size_t at = 0; at < count; at++) differences |= (middles[at] - earlier[at]) ^ distance;
    return !differences;
}

static ALWAYS_INLINE Panel plan_panel(const Plan *plan, Panels *panels, Index row) {
    PanelTerm *terms = panels->terms.data;
    Index shift = 0;
    if (!panels->term_count || !is_shifted_copy(&plan->left, row, panels->last_row, &shift)) {
        panels->term_count = unite_terms(&plan->left, row, terms);
        shift = 0;
    }
    panels->last_row = row;
    const Index *indices = plan->right.indices;
    const Offset *bounds = plan->right.row_start;
    RowShape shape = {row, NO_INDEX, 0, false, 0};
    for (PanelTerm *term = terms, *last = terms + panels->term_count; term < last; term++) {
        Index middle = term->middle += shift;
        Offset begin = term->begin = bounds[middle], end = bounds[middle + 1];
        shape.products += term->length = (Index)(end - begin);
        if (begin == end) continue;
        shape.low = MINIMUM(shape.low, indices[begin]);
        shape.high = MAXIMUM(shape.high, indices[end - 1] + 1);
    }
    return (Panel){terms, panels->term_count, values_at(plan->left.type, plan->left.values, plan->left.row_start[row]),
                   shape};
}

static ALWAYS_INLINE void load_factors(const void *values, const PanelTerm *term, WordLanes *factors) {
    uint64_t bits[PANEL_ROWS];
    FOR_LANES(PANEL_ROWS, value_copy(sizeof *bits, bits, lane, values, term->entries[lane]))
    *factors = (WordLanes){bits[0], bits[1], bits[2], bits[3]};
}

static ALWAYS_INLINE void mark_lanes(size_t width, const size_t *columns, uint8_t present, Marking marking,
                                     DenseTarget target) {
    FOR_LANES(width, target.flags[columns[lane]] |= present | FLAG_BIT)
    if (marking == MARK_SUMMARY) FOR_LANES(width, target.summary[columns[lane] / FLAG_GROUP] = FLAG_SET)
}

/* plus_times. An absent lane adds +0, which changes no sum that started there. */
static ALWAYS_INLINE void add_products(size_t width, Offset first, ValueType type, const WordLanes *factor_lanes,
                                       uint8_t present, const WordLanes *mask, Marking marking, DenseTarget target,
                                       const Index *indices, const void *values) {
    size_t columns[GROUP_WIDTH];
    load_group(width, indices + first, columns);
    WordLanes *sums = target.sums, factors = *factor_lanes;
    if (type == VALUE_F64)
        FOR_LANES(width, WordLanes products =
                             (WordLanes)((FloatLanes)factors * ((const double *)values)[first + lane]) & *mask;
                  sums[columns[lane]] = (WordLanes)((FloatLanes)sums[columns[lane]] + (FloatLanes)products))
    else
        FOR_LANES(width, sums[columns[lane]] += (factors & *mask) * ((const uint64_t *)values)[first + lane])
    mark_lanes(width, columns, present, marking, target);
}

static ALWAYS_INLINE void scatter_inlined(const Panel *panel, const Matrix *right, ValueType type, Marking marking) {
    const DenseTarget target = panel->target;
    const Index *indices = right->indices;
    const void *values = right->values;
    const void *all_factors = panel->factors;
    for (const PanelTerm *term = panel->terms, *end = term + panel->term_count; term < end; term++) {
        const uint8_t present = term->present;
        WordLanes mask = lane_masks[present], factors;
        load_factors(all_factors, term, &factors);
        IN_GROUPS(term->begin, term->begin + term->length, add_products, type, &factors, present, &mask, marking,
                  target, indices, values);
    }
}

static ALWAYS_INLINE void store_sums(size_t width, size_t first, const Index *indices, const WordLanes *before,
                                     const WordLanes *after, uint8_t present, Marking marking, DenseTarget target) {
    size_t columns[GROUP_WIDTH];
    const WordLanes mask = lane_masks[present];
    load_group(width, indices + first, columns);
    FOR_LANES(width,
              ((WordLanes *)target.sums)[columns[lane]] = (after[first + lane] & mask) | (before[first + lane] & ~mask))
    mark_lanes(width, columns, present, marking, target);
}

/* So that no vector straddles two cache lines. An array of Elements has room to spare for values of 8 bytes. */
static WordLanes *aligned_lanes(Element *array) {
    return (WordLanes *)((char *)array + -(uintptr_t)array % sizeof(WordLanes));
}

/* Adds a batch of products to the sums of their columns. */
static ALWAYS_INLINE bool add_batch(Multiplier *multiplier, const Panel *panel, uint8_t present, const Index *indices,
                                    size_t count, const WordLanes *products) {
    const DenseTarget target = panel->target;
    Evaluator *add = &multiplier->add.evaluator;
    WordLanes *sums = target.sums, *before = aligned_lanes(multiplier->batch.right),
              *after = before + BATCH_SIZE / PANEL_ROWS;
    const size_t first = indices[0];
    if (present == (1 << PANEL_ROWS) - 1 && indices[count - 1] - first == count - 1 && panel->marking == MARK_FLAGS) {
        /* Every lane, and no gap between the columns: the sums are a batch where they lie. */
        memset(target.flags + first, FLAG_SET, count);
        return evaluator_run(add, &(Batch){count * PANEL_ROWS, sums + first, products, .result = sums + first});
    }
    for (size_t at = 0; at < count; at++) before[at] = sums[indices[at]];
    if (!evaluator_run(add, &(Batch){count * PANEL_ROWS, before, products, .result = after})) return false;
    IN_GROUPS(0, count, store_sums, indices, before, after, present, panel->marking, target);
    return true;
}

/* Any other semiring. Absent lanes are computed too and then dropped, so a fault here may be a false one. */
static ALWAYS_INLINE bool scatter_batched(Multiplier *multiplier, const Panel *panel) {
    const Matrix *right = &multiplier->plan->right;
    WordLanes *left = aligned_lanes(multiplier->batch.left), *scaled = left + BATCH_SIZE / PANEL_ROWS;
    WordLanes *products = aligned_lanes(multiplier->batch.results);
    for (const PanelTerm *term = panel->terms; term < panel->terms + panel->term_count; term++) {
        WordLanes factors;
        load_factors(panel->factors, term, &factors);
        for (Offset first = term->begin, end = first + term->length, count; first < end; first += count) {
            count = MINIMUM(end - first, BATCH_SIZE / PANEL_ROWS);
            const char *values = (const char *)right->values + first * sizeof(uint64_t);
            for (size_t at = 0; at < count; at++) {
                uint64_t value;
                value_copy(sizeof value, &value, 0, values, at);
                left[at] = factors;
                scaled[at] = (WordLanes){value, value, value, value};
            }
            if (!evaluator_run(&multiplier->multiply, &(Batch){count * PANEL_ROWS, left, scaled, .result = products}) ||
                !add_batch(multiplier, panel, term->present, right->indices + first, count, products))
                return false;
        }
    }
    return true;
}

static ALWAYS_INLINE bool scatter_panel(Multiplier *multiplier, const Panel *panel) {
    const Matrix *right = &multiplier->plan->right;
    if (!multiplier->panels->is_inlined) return scatter_batched(multiplier, panel);
    if (right->type == VALUE_I64)
        scatter_inlined(panel, right, VALUE_I64, panel->marking);
    else if (panel->marking == MARK_SUMMARY)
        scatter_inlined(panel, right, VALUE_F64, MARK_SUMMARY);
    else
        scatter_inlined(panel, right, VALUE_F64, MARK_FLAGS);
    return true;
}

/* The panel's columns in order, taken out of the accumulator. */
typedef struct Cells {
    const Index *columns;
    WordLanes *sums;
    uint8_t *present;
} Cells;

static ALWAYS_INLINE void take_cells(size_t width, size_t first, Cells cells, DenseTarget target, uint64_t identity,
                                     uint8_t *common) {
    size_t columns[GROUP_WIDTH];
    WordLanes *sums = target.sums;
    load_group(width, cells.columns + first, columns);
    FOR_LANES(width, cells.sums[first + lane] = sums[columns[lane]];
              *common &= cells.present[first + lane] = target.flags[columns[lane]])
    FOR_LANES(width, sums[columns[lane]] = (WordLanes){0} + identity; target.flags[columns[lane]] = 0)
}

static ALWAYS_INLINE void emit_cells(size_t width, size_t first, Cells cells, size_t row, Index *indices, void *values,
                                     size_t *count) {
    uint64_t present = 0;
    FOR_LANES(width, present |= (uint64_t)cells.present[first + lane] << 8 * lane)
    present >>= row;
    FOR_LANES(width, indices[*count] = cells.columns[first + lane];
              value_copy(8, values, *count, cells.sums + first + lane, row); *count += present >> 8 * lane & 1)
}

static ALWAYS_INLINE Status emit_rows(Multiplier *multiplier, const Panel *panel, Rows *rows) {
    Panels *panels = multiplier->panels;
    size_t bound = MINIMUM(panel->shape.products, panel->shape.high - panel->shape.low);
    TRY(scratch_reserve(multiplier->budget, &multiplier->columns, bound, sizeof(Index)));
    size_t count = accumulator_list(multiplier, &panels->accumulator, &panel->shape, panel->marking, false,
                                    multiplier->columns.data);
    TRY(scratch_reserve(multiplier->budget, &multiplier->values, count, sizeof(WordLanes) + 1));
    TRY(rows_reserve(multiplier->budget, rows, PANEL_ROWS * count));
    const Cells cells = {multiplier->columns.data, multiplier->values.data,
                         (uint8_t *)((WordLanes *)multiplier->values.data + count)};
    const DenseTarget target = panel->target;
    const uint64_t identity = multiplier->add.monoid->identity.u64;
    uint8_t common = FLAG_SET; /* the lanes that have every column */
    IN_GROUPS(0, count, take_cells, cells, target, identity, &common);
    for (size_t row = 0; row < PANEL_ROWS; row++) {
        Index *indices = rows_next_indices(rows);
        void *values = rows_next_values(rows);
        size_t kept = 0;
        if (common >> row & 1) {
            memcpy(indices, cells.columns, count * sizeof *indices);
            for (; kept < count; kept++) value_copy(8, values, kept, cells.sums + kept, row);
        } else {
            IN_GROUPS(0, count, emit_cells, cells, row, indices, values, &kept);
        }
        rows->entries += kept;
        rows_end_row(rows);
    }
    return STATUS_OK;
}

/* A panel's product costs a little more than a single row's, and the merge comes on top, so the rows must share a
 * good part of their terms. */
static bool is_worthwhile(const Multiplier *multiplier, const Panel *panel, Offset separate_terms) {
    const Plan *plan = multiplier->plan;
    const RowShape *shape = &panel->shape;
    if (shape->products == 0 || shape->high - shape->low > plan->dense_limit / PANEL_ROWS ||
        shape->products > PANEL_ROWS * plan->tuning.split_cost)
        return false;
    return plan->tuning.method /* a test asks for panels */ ||
           (5 * panel->term_count <= 3 * separate_terms &&
            (shape->high - shape->low) / (FLAG_GROUP * FLAGS_PER_PRODUCT) <= shape->products);
}

static ALWAYS_INLINE Status try_panel(Multiplier *multiplier, Index row, Offset separate_terms, Rows *rows) {
    Panels *panels = multiplier->panels;
    TRY(scratch_reserve(multiplier->budget, &panels->terms, separate_terms, sizeof(PanelTerm)));
    Panel panel = plan_panel(multiplier->plan, panels, row);
    if (!is_worthwhile(multiplier, &panel, separate_terms)) return STATUS_OK;
    panel.marking = marking_for(&panel.shape);
    TRY(accumulator_cover(multiplier, &panels->accumulator, &panel.shape, PANEL_ROWS, &panel.target));
    return scatter_panel(multiplier, &panel) ? emit_rows(multiplier, &panel, rows) : STATUS_INVALID;
}
DEFINE_FOR_BOTH_TARGETS(Status, try_panel, (Multiplier * multiplier, Index row, Offset separate_terms, Rows *rows),
                        return try_panel(multiplier, row, separate_terms, rows))

/* Takes PANEL_ROWS rows, or none if they have too little in common. */
Status multiply_panel(Multiplier *multiplier, Index row, UNUSED Index end_row, Rows *rows) {
    const Matrix *left = &multiplier->plan->left;
    Offset end = left->row_start[row + PANEL_ROWS], separate_terms = end - left->row_start[row];
    if (separate_terms > MOST_PANEL_TERMS || end == matrix_entries(left)) return STATUS_OK;
    if (UNLIKELY(!multiplier->panels)) {
        multiplier->panels = memory_allocate_zeroed(multiplier->budget, 1, sizeof(Panels));
        if (!multiplier->panels) return STATUS_OUT_OF_MEMORY;
        multiplier->panels->is_inlined = plan_inlines_plus_times(multiplier->plan);
    }
    return try_panel_for(multiplier->use_avx2)(multiplier, row, separate_terms, rows);
}

void panels_free(Multiplier *multiplier) {
    if (!multiplier->panels) return;
    accumulator_free(&multiplier->panels->accumulator);
    scratch_free(&multiplier->panels->terms);
    memory_free(multiplier->panels);
}
