/* Replay for operators that work on batches. Round n has the n-th product of every entry that has so many. The
 * entries with the most come first, so each round adds to a prefix of the sums, where they lie. The rows of a
 * group have their operands interleaved, with B's values in the order of the slots: the `entry` of slot n says in
 * which slot the n-th product lies, counted term by term. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/replay.h"

void arrange_in_rounds(Recording *recording, const ProductSlot *listed, Index *scratch) {
    /* First each entry's number of products, and how many entries have each number. */
    Index *counts = scratch, ranks_from[MOST_RECORDED_TERMS + 1] = {0};
    memset(counts, 0, recording->entry_count * sizeof *counts);
    for (size_t index = 0; index < recording->products; index++) counts[listed[index].place]++;
    for (size_t entry = 0; entry < recording->entry_count; entry++) ranks_from[counts[entry] - 1]++;
    /* Those with more than n products fill round n, and rank before those with just n. */
    for (size_t round = recording->term_count; round--;) ranks_from[round] += ranks_from[round + 1];
    for (size_t round = 0; round < recording->term_count; round++)
        recording->boundaries[round + 1] = recording->boundaries[round] + ranks_from[round];
    /* Each entry's rank goes in the low half, and the high half counts its rounds. */
    for (size_t entry = 0; entry < recording->entry_count; entry++) scratch[entry] = ranks_from[counts[entry]]++;
    for (size_t index = 0; index < recording->products; index++) {
        Index *state = &scratch[listed[index].place];
        size_t slot = recording->boundaries[*state >> 16] + (*state & UINT16_MAX);
        recording->slots[slot].term = listed[index].term;
        recording->slots[slot].place = listed[index].place;
        recording->slots[index].entry = (uint16_t)slot;
        recording->lengths[listed[index].term]++;
        *state += 1 << 16;
    }
}

/* Two batches, then the sums and both operands of a group of rows. */
size_t room_for_rounds(const Recording *recording) {
    return 2 * BATCH_SIZE + CACHE_LINE +
           ROWS_AT_ONCE * ((size_t)recording->entry_count + recording->term_count + recording->products);
}

typedef struct InterleavedRows {
    size_t count, size; /* rows, and bytes a value: both constants */
    const Offset *terms, *entries;
} InterleavedRows;

/* Up to PATTERN_VECTOR values of each row, from `first` on. */
static ALWAYS_INLINE void interleave(InterleavedRows rows, const char *const *sources, size_t first, size_t count,
                                     const ProductSlot *slots, char *restrict target) {
    if (count < PATTERN_VECTOR || rows.count != ROWS_AT_ONCE || rows.size != sizeof(uint64_t)) {
        for (size_t at = 0; at < count; at++)
            FOR_LANES(rows.count,
                      value_copy(rows.size, target, slots[at].entry * rows.count + lane, sources[lane], first + at))
        return;
    }
    WordLanes loaded[ROWS_AT_ONCE], pairs[ROWS_AT_ONCE], *places[PATTERN_VECTOR];
    FOR_LANES(PATTERN_VECTOR, places[lane] = (WordLanes *)target + slots[lane].entry)
    FOR_LANES(ROWS_AT_ONCE, loaded[lane] = *(const WordLanes *)(sources[lane] + first * rows.size))
    FOR_LANES(2, pairs[lane] = __builtin_shufflevector(loaded[2 * lane], loaded[2 * lane + 1], 0, 4, 2, 6);
              pairs[lane + 2] = __builtin_shufflevector(loaded[2 * lane], loaded[2 * lane + 1], 1, 5, 3, 7))
    FOR_LANES(2, *places[lane] = __builtin_shufflevector(pairs[2 * lane], pairs[2 * lane + 1], 0, 1, 4, 5);
              *places[lane + 2] = __builtin_shufflevector(pairs[2 * lane], pairs[2 * lane + 1], 2, 3, 6, 7))
}

static ALWAYS_INLINE void interleave_operands(InterleavedRows rows, const Recording *recording, ReplayArrays arrays,
                                              char *factors, char *values) {
    const size_t width = rows.count * rows.size;
    const ProductSlot *slots = recording->slots;
    for (size_t term = 0, term_count = recording->term_count; term < term_count; term++, factors += width) {
        const char *sources[ROWS_AT_ONCE];
        const size_t length = recording->lengths[term];
        FOR_LANES(rows.count, value_copy(rows.size, factors, lane, arrays.factors, rows.terms[lane] + term);
                  sources[lane] =
                      (const char *)arrays.right_values + arrays.begins[rows.terms[lane] + term] * rows.size)
        size_t first = 0;
        for (; first + PATTERN_VECTOR <= length; first += PATTERN_VECTOR) {
            __builtin_prefetch(sources[rows.count - 1] + (first + PREFETCH_ENTRIES) * rows.size);
            interleave(rows, sources, first, PATTERN_VECTOR, slots + first, values);
        }
        interleave(rows, sources, first, length - first, slots + first, values);
        slots += length;
    }
}

static ALWAYS_INLINE void copy_interleaved(size_t width, void *target, size_t to, const char *source, size_t from) {
    if (width == sizeof(WordLanes))
        ((WordLanes *)target)[to] = ((const WordLanes *)source)[from];
    else
        memcpy((char *)target + to * width, source + from * width, width);
}

static ALWAYS_INLINE bool replay_interleaved(Multiplier *multiplier, const Recording *recording,
                                             const ReplayArrays *given, InterleavedRows rows) {
    const ReplayArrays arrays = *given;
    const size_t width = rows.count * rows.size;
    const ProductSlot *slots = recording->slots;
    /* On cache lines, so that no vector lies across two. */
    char *left = multiplier->values.data;
    left += -(uintptr_t)left % CACHE_LINE;
    char *results = left + BATCH_SIZE * rows.size;
    char *sums = results + BATCH_SIZE * rows.size, *factors = sums + recording->entry_count * width,
         *values = factors + recording->term_count * width;
    interleave_operands(rows, recording, arrays, factors, values);
    values_fill(multiplier->plan->right.type, sums, recording->entry_count * rows.count,
                multiplier->add.monoid->identity);
    const Index *round = recording->boundaries;
    for (size_t first = 0, end; first < recording->products; first = end) {
        end = MINIMUM(first + BATCH_SIZE / rows.count, recording->products);
        /* A round that is cut in two costs one more call of `add`. */
        const Index *last = round;
        while (*last < end && last[1] <= end) last++;
        if (last > round) end = *last;
        UNROLL(4)
        for (size_t at = first; at < end; at++) copy_interleaved(width, left, at - first, factors, slots[at].term);
        Batch products = {(end - first) * rows.count, left, values + first * width, .result = results};
        if (!evaluator_run(&multiplier->multiply, &products)) return false;
        for (size_t at = first, stop; at < end; at = stop, round += at == round[1]) {
            stop = MINIMUM(end, round[1]);
            char *target = sums + (at - round[0]) * width;
            Batch additions = {(stop - at) * rows.count, target, results + (at - first) * width, .result = target};
            if (!evaluator_run(&multiplier->add.evaluator, &additions)) return false;
        }
    }
    /* The first round has every entry, by rank. */
    for (size_t rank = 0; rank < recording->entry_count; rank++) {
        size_t place = slots[rank].place;
        FOR_LANES(rows.count, value_copy(rows.size, arrays.sums, rows.entries[lane] + place, sums + rank * width, lane))
    }
    return true;
}

static ALWAYS_INLINE bool replay_sized(Multiplier *multiplier, const Recording *recording, const ReplayArrays *arrays,
                                       size_t size) {
    /* A batch costs much the same with a few more values, so a missing row is made up for by repeating the last. */
    Offset terms[ROWS_AT_ONCE], entries[ROWS_AT_ONCE];
    FOR_LANES(ROWS_AT_ONCE, size_t row = MINIMUM(lane, recording->waiting.count - 1);
              terms[lane] = recording->waiting.terms[row]; entries[lane] = recording->waiting.entries[row])
    return recording->waiting.count == 1
               ? replay_interleaved(multiplier, recording, arrays, (InterleavedRows){1, size, terms, entries})
               : replay_interleaved(multiplier, recording, arrays,
                                    (InterleavedRows){ROWS_AT_ONCE, size, terms, entries});
}

static ALWAYS_INLINE bool replay_any_type(Multiplier *multiplier, const Recording *recording,
                                          const ReplayArrays *arrays) {
    bool succeeded = false;
    WITH_VALUE_SIZE(multiplier->plan->right.type, succeeded = replay_sized(multiplier, recording, arrays, size))
    return succeeded;
}
DEFINE_FOR_BOTH_TARGETS(bool, replay_any_type,
                        (Multiplier * multiplier, const Recording *recording, const ReplayArrays *arrays),
                        return replay_any_type(multiplier, recording, arrays))

bool replay_in_rounds(Multiplier *multiplier, const Recording *recording, const ReplayArrays *arrays) {
    return replay_any_type_for(multiplier->use_avx2)(multiplier, recording, arrays);
}
