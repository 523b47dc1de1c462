/* Finds each row's recording, and makes new ones. */
#include "core/sparse/product/replay.h"

#include "core/support/hash.h"

enum {
    TABLE_SIZE = 1 << 11, /* twice the kinds of row that a product of three-dimensional grids has */
    MOST_PROBES = 8,
    /* A batch's terms stay in the first-level cache while its rows wait for others of their kind. */
    BATCH_TERMS = 2 * MOST_RECORDED_TERMS,
    BATCH_ROWS = 128,
    /* Recording a product costs about what computing it does, and replaying it an eighth. */
    REPLAYED_PER_RECORDED = 8,
};
#define MOST_RECORDED_BYTES (8 * MEBIBYTE)

/* What a thread keeps from row to row. */
typedef struct Replay {
    Recording *table[TABLE_SIZE], *last;
    size_t bytes;    /* of all recordings */
    uint64_t credit; /* replayed products add to it and recorded ones take from it, so recording stops unless it pays */
    RecentHashes recent;
    bool uses_vectors;
} Replay;

bool replay_uses_vectors(const Plan *plan) {
    return plan_inlines_plus_times(plan) && cpu_use_avx2(plan->budget) &&
           (plan->right.type == VALUE_F64 || plan->right.type == VALUE_I64);
}

/* Rows of many terms have few entries for their cost. Longer blocks of them still fit in cache, and start fewer of
 * their streams cold. A region may be slow, and its blocks stay short for the sake of a cancel. */
Status replay_prepare(Task *task, Plan *plan) {
    enum { TERMS_A_STRETCH = 8, LONGEST_STRETCH = 4 };
    const Product *product = plan->chain->product;
    plan->prepared = memory_allocate(&task->budget, plan->right.rows.count, sizeof(PatternKey));
    if (!plan->prepared) return STATUS_OK;
    uint64_t stretch = matrix_entries(&plan->left) / MAXIMUM(plan->rows->count, 1) / TERMS_A_STRETCH + 1;
    if (product->multiply.kind != OPERATOR_CUSTOM && product->add.combine.kind != OPERATOR_CUSTOM)
        plan->tuning.block_cost *= MINIMUM(stretch, LONGEST_STRETCH);
    return pattern_keys_fill(task, &plan->right, plan->prepared);
}

static const PatternKey *right_keys(const Plan *plan) { return plan->prepared; }

/* ---- Replaying ---- */

static Index base_of(const Plan *plan, const Index *middles) { return (Index)right_keys(plan)[middles[0]]; }

static uint64_t hash_terms(const Plan *plan, const Index *middles, size_t count) {
    uint64_t hash = count, base = base_of(plan, middles);
    for (size_t term = 0; term < count; term++)
        hash = hash * 0x9e3779b97f4a7c15U + right_keys(plan)[middles[term]] - base;
    return hash_combine(0, hash);
}

/* Whether a row has the recording's structure. Also notes where its terms begin, which costs little while their rows
 * are being looked at. */
static ALWAYS_INLINE bool fits(const Recording *recording, const Plan *plan, const Index *middles, size_t count,
                               Offset *restrict begins) {
    if (!recording || recording->term_count != count) return false;
    const PatternKey *keys = right_keys(plan), *expected = recording->keys, base = base_of(plan, middles);
    const Offset *row_start = plan->right.row_start;
    PatternKey differences = 0;
    for (size_t term = 0; term < count; term++) {
        differences |= (keys[middles[term]] - base) ^ expected[term];
        begins[term] = row_start[middles[term]];
    }
    return !differences;
}

static NEVER_INLINE Recording *look_up(const Replay *replay, const Plan *plan, const Index *middles, size_t count,
                                       Offset *begins) {
    uint64_t hash = hash_terms(plan, middles, count);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        Recording *recording = replay->table[(hash + probe) % TABLE_SIZE];
        if (!recording || (recording->hash == hash && fits(recording, plan, middles, count, begins))) return recording;
    }
    return NULL;
}

static ALWAYS_INLINE Recording *find_recording(Replay *replay, const Plan *plan, const Index *middles, size_t count,
                                               Offset *begins) {
    Recording *last = replay->last, *recording = last->successor;
    if (UNLIKELY(!fits(recording, plan, middles, count, begins))) {
        recording = look_up(replay, plan, middles, count, begins);
        if (!recording) return NULL;
        last->successor = recording;
    }
    return replay->last = recording;
}

/* Writes whole vectors: both arrays have room past their ends. */
static ALWAYS_INLINE void list_columns(const Recording *recording, Index base, Index *restrict columns) {
    const Index *offsets = recording->columns;
    for (size_t first = 0, count = recording->entry_count; first < count; first += GROUP_WIDTH)
        VECTORIZE for (size_t at = 0; at < GROUP_WIDTH; at++) columns[first + at] = base + offsets[first + at];
}

static ALWAYS_INLINE void prefetch_entries(const Matrix *matrix, size_t size, Offset first, size_t count) {
    for (size_t at = first; at < first + count; at += CACHE_LINE / sizeof(uint64_t)) {
        __builtin_prefetch((const char *)matrix->values + at * size);
        __builtin_prefetch(matrix->indices + at);
    }
}

static ALWAYS_INLINE bool replay_waiting(Multiplier *multiplier, Recording *recording, const ReplayArrays *arrays) {
    const Plan *plan = multiplier->plan;
    bool succeeded = true;
    if (multiplier->replay->uses_vectors)
        replay_in_vectors(plan->right.type, recording, &recording->waiting, arrays);
    else
        succeeded = replay_in_rounds(multiplier, recording, arrays);
    recording->waiting.count = 0;
    return succeeded;
}

/* How many of the next rows, up to ROWS_AT_ONCE, have the first one's terms. */
static ALWAYS_INLINE size_t count_rows_with_same_terms(const Index *middles, const Offset *starts, size_t most) {
    size_t count = 1, length = starts[1] - starts[0];
    while (count < MINIMUM(most, ROWS_AT_ONCE) && starts[count + 1] - starts[count] == length &&
           middles[count * length] == middles[0] &&
           memcmp(middles + count * length, middles, length * sizeof *middles) == 0)
        count++;
    return count;
}

/* Gives a row its columns and its place; its values come when the group is computed. */
static ALWAYS_INLINE void place_row(const Recording *recording, Index base, Offset first_term, RowGroup *group,
                                    Rows *rows) {
    list_columns(recording, base, rows_next_indices(rows));
    group->terms[group->count] = first_term;
    group->entries[group->count++] = rows->entries;
    rows->entries += recording->entry_count;
}

/* Takes a batch of rows, which ends early at one that has no recording. STATUS_INVALID on an operator's fault. */
static ALWAYS_INLINE Status take_batch(Multiplier *multiplier, Index row, Index end_row, Rows *rows) {
    const Plan *plan = multiplier->plan;
    Replay *replay = multiplier->replay;
    const Offset *starts = plan->left.row_start + row;
    const size_t size = value_size(rows->type), most = MINIMUM(end_row - row, BATCH_ROWS);
    Offset begins[BATCH_TERMS];
    Recording *used[BATCH_ROWS];
    ReplayArrays arrays = {values_at(rows->type, plan->left.values, starts[0]), plan->right.values, begins};
    size_t used_count = 0;
    for (size_t taken = 0; taken < most && starts[taken + 1] - starts[0] <= BATCH_TERMS;) {
        Offset first = starts[taken] - starts[0], count = starts[taken + 1] - starts[taken];
        if (count == 0) {
            rows_end_row(rows);
            taken++;
            continue;
        }
        const Index *middles = plan->left.indices + starts[taken];
        Recording *recording = find_recording(replay, plan, middles, count, begins + first);
        if (!recording) break;
        size_t row_count = replay->uses_vectors ? count_rows_with_same_terms(middles, starts + taken, most - taken) : 1;
        TRY(rows_reserve(plan->budget, rows, row_count * recording->entry_count));
        arrays.sums = rows->values.data;
        prefetch_entries(&plan->left, size, starts[taken] + PREFETCH_ENTRIES, row_count * count);
        if (row_count > 1) {
            RowGroup group = {.share_terms = true};
            for (; group.count < row_count; rows_end_row(rows))
                place_row(recording, base_of(plan, middles), first + group.count * count, &group, rows);
            replay_in_vectors(rows->type, recording, &group, &arrays);
        } else {
            if (recording->waiting.count == 0) used[used_count++] = recording;
            place_row(recording, base_of(plan, middles), first, &recording->waiting, rows);
            rows_end_row(rows);
            if (recording->waiting.count == ROWS_AT_ONCE && !replay_waiting(multiplier, recording, &arrays))
                return STATUS_INVALID;
        }
        replay->credit += row_count * recording->products;
        taken += row_count;
    }
    for (size_t index = 0; index < used_count; index++)
        if (used[index]->waiting.count && !replay_waiting(multiplier, used[index], &arrays)) return STATUS_INVALID;
    return STATUS_OK;
}
DEFINE_FOR_BOTH_TARGETS(Status, take_batch, (Multiplier * multiplier, Index row, Index end_row, Rows *rows),
                        return take_batch(multiplier, row, end_row, rows))

Status replay_rows(Multiplier *multiplier, Index row, Index end_row, Rows *rows) {
    const Plan *plan = multiplier->plan;
    if (!multiplier->replay) {
        multiplier->replay = memory_allocate_zeroed(plan->budget, 1, sizeof(Replay));
        if (!multiplier->replay) return STATUS_OUT_OF_MEMORY;
        /* A quarter of a thread's share may go to recording before any of it has been repaid. */
        multiplier->replay->credit = REPLAYED_PER_RECORDED * plan_total_cost(plan) / 4 / plan->thread_count;
        multiplier->replay->uses_vectors = replay_uses_vectors(plan);
    }
    return multiplier->replay->last ? take_batch_for(multiplier->use_avx2)(multiplier, row, end_row, rows) : STATUS_OK;
}

/* ---- Recording ---- */

static void drop_recordings(Replay *replay) {
    for (size_t slot = 0; slot < TABLE_SIZE; slot++) {
        memory_free(replay->table[slot]);
        replay->table[slot] = NULL;
    }
    replay->bytes = 0;
    replay->last = NULL;
}

void replay_free(Multiplier *multiplier) {
    if (multiplier->replay) drop_recordings(multiplier->replay);
    memory_free(multiplier->replay);
}

static bool is_worth_recording(Multiplier *multiplier, const RowShape *shape, size_t entry_count) {
    const Plan *plan = multiplier->plan;
    Terms terms = terms_of_rows(plan, shape->row, shape->row + 1);
    if (terms.count > MOST_RECORDED_TERMS || entry_count < PATTERN_VECTOR || shape->products > UINT16_MAX ||
        REPLAYED_PER_RECORDED * shape->products > multiplier->replay->credit)
        return false;
    for (size_t term = 0; term < terms.count; term++)
        if (!key_has_pattern(right_keys(plan)[terms.middles[term]])) return false;
    return seen_before(&multiplier->replay->recent, hash_terms(plan, terms.middles, terms.count));
}

static void list_products(const Matrix *right, Terms terms, const Index *columns, size_t entry_count,
                          ProductSlot *listed) {
    for (size_t term = 0; term < terms.count; term++) {
        const Index *wanted = right->indices + right->row_start[terms.middles[term]], *found = columns;
        for (size_t entry = 0, length = matrix_row_length(right, terms.middles[term]); entry < length;
             entry++, found++) {
            if (*found != wanted[entry]) found = indices_search(found, columns + entry_count, wanted[entry]);
            *listed++ = (ProductSlot){(uint16_t)term, (uint16_t)entry, (uint16_t)(found - columns)};
        }
    }
}

/* A recording is one block. At the limit on their bytes all are dropped: later rows seldom need the early ones. */
static Recording *create_recording(Multiplier *multiplier, size_t term_count, size_t entry_count, size_t products) {
    Replay *replay = multiplier->replay;
    size_t column_room = entry_count + GROUP_WIDTH, boundary_count = MAXIMUM(entry_count, term_count) + 1;
    size_t bytes = sizeof(Recording) + term_count * (sizeof(PatternKey) + sizeof(uint16_t)) +
                   (column_room + boundary_count) * sizeof(Index) + products * sizeof(ProductSlot);
    if (replay->bytes + bytes > MINIMUM(MOST_RECORDED_BYTES, multiplier->plan->thread_bytes)) drop_recordings(replay);
    Recording *recording = memory_allocate_zeroed(multiplier->budget, 1, bytes);
    if (!recording) return NULL;
    replay->bytes += bytes;
    *recording =
        (Recording){.term_count = term_count, .entry_count = entry_count, .keys = (PatternKey *)(recording + 1)};
    recording->columns = (Index *)(recording->keys + term_count);
    recording->boundaries = recording->columns + column_room;
    recording->slots = (ProductSlot *)(recording->boundaries + boundary_count);
    recording->lengths = (uint16_t *)(recording->slots + products);
    return recording;
}

static void insert_recording(Replay *replay, Recording *recording) {
    size_t probe = 0;
    while (probe < MOST_PROBES && replay->table[(recording->hash + probe) % TABLE_SIZE]) probe++;
    if (probe == MOST_PROBES) drop_recordings(replay);
    replay->table[(recording->hash + probe % MOST_PROBES) % TABLE_SIZE] = replay->last = recording;
}

/* Without the memory for a recording, such rows are left to other methods. */
bool replay_learn(Multiplier *multiplier, const RowShape *shape, const Index *columns, size_t entry_count) {
    const Plan *plan = multiplier->plan;
    Replay *replay = multiplier->replay;
    if (!is_worth_recording(multiplier, shape, entry_count)) return false;
    replay->credit -= REPLAYED_PER_RECORDED * shape->products;
    if (scratch_reserve(plan->budget, &multiplier->keys, shape->products, sizeof(Index) + sizeof(ProductSlot)) !=
        STATUS_OK)
        return false;
    Index *scratch = multiplier->keys.data;
    ProductSlot *listed = (ProductSlot *)(scratch + entry_count);
    Terms terms = terms_of_rows(plan, shape->row, shape->row + 1);
    list_products(&plan->right, terms, columns, entry_count, listed);
    Recording *recording = create_recording(multiplier, terms.count, entry_count, shape->products);
    if (!recording) return false;
    Index base = base_of(plan, terms.middles);
    recording->hash = hash_terms(plan, terms.middles, terms.count);
    recording->products = (Index)shape->products;
    for (size_t term = 0; term < terms.count; term++)
        recording->keys[term] = right_keys(plan)[terms.middles[term]] - base;
    for (size_t entry = 0; entry < entry_count; entry++) recording->columns[entry] = columns[entry] - base;
    if (replay->uses_vectors)
        arrange_in_vectors(recording, listed);
    else
        arrange_in_rounds(recording, listed, scratch);
    insert_recording(replay, recording);
    if (replay->uses_vectors || scratch_reserve(plan->budget, &multiplier->values, room_for_rounds(recording),
                                                value_size(plan->right.type)) == STATUS_OK)
        return true;
    drop_recordings(replay);
    return false;
}
