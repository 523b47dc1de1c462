/* A recipe for operators that work on batches. Round n has the n-th product of every entry that has so many. The
 * entries with the most come first, so each round adds to a prefix of the sums, where they lie. The rows that are
 * cooked together have their operands side by side, and an ingredient's `entry` counts through all the terms. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/replay.h"

void arrange_in_rounds(Recipe *recipe, const Ingredient *listed, Index *scratch) {
    /* First each entry's number of products, and how many entries have each number. */
    Index *counts = scratch, ranks_from[MOST_RECIPE_TERMS + 1] = {0};
    memset(counts, 0, recipe->entry_count * sizeof *counts);
    for (size_t index = 0; index < recipe->products; index++) counts[listed[index].place]++;
    for (size_t entry = 0; entry < recipe->entry_count; entry++) ranks_from[counts[entry] - 1]++;
    /* Those with more than n products fill round n, and rank before those with just n. */
    for (size_t round = recipe->term_count; round--;) ranks_from[round] += ranks_from[round + 1];
    for (size_t round = 0; round < recipe->term_count; round++)
        recipe->boundaries[round + 1] = recipe->boundaries[round] + ranks_from[round];
    /* Each entry's rank goes in the low half, and the high half counts its rounds. */
    for (size_t entry = 0; entry < recipe->entry_count; entry++) scratch[entry] = ranks_from[counts[entry]]++;
    for (size_t index = 0; index < recipe->products; index++) {
        Index *state = &scratch[listed[index].place];
        recipe->ingredients[recipe->boundaries[*state >> 16] + (*state & UINT16_MAX)] =
            (Ingredient){listed[index].term, (uint16_t)index, listed[index].place};
        recipe->lengths[listed[index].term]++;
        *state += 1 << 16;
    }
}

/* Three batches, then the sums and both operands of the rows in hand; the last vector of B may pass their end. */
size_t room_for_rounds(const Recipe *recipe) {
    return 3 * BATCH_SIZE + CACHE_LINE +
           ROWS_AT_ONCE * ((size_t)recipe->entry_count + recipe->term_count + recipe->products + PATTERN_VECTOR);
}

typedef struct Together {
    size_t count, size; /* rows, and bytes a value: both constants */
    const Offset *terms, *entries;
} Together;

/* PATTERN_VECTOR values of each row, from `first` on. */
static ALWAYS_INLINE void interleave(Together rows, const char *const *sources, size_t first, char *restrict target) {
    if (rows.count != ROWS_AT_ONCE || rows.size != sizeof(uint64_t)) {
        FOR_LANES(PATTERN_VECTOR * rows.count,
                  value_copy(rows.size, target, lane, sources[lane % rows.count], first + lane / rows.count))
        return;
    }
    Lanes loaded[ROWS_AT_ONCE], pairs[ROWS_AT_ONCE];
    FOR_LANES(ROWS_AT_ONCE, loaded[lane] = *(const Lanes *)(sources[lane] + first * rows.size))
    FOR_LANES(2, pairs[lane] = __builtin_shufflevector(loaded[2 * lane], loaded[2 * lane + 1], 0, 4, 2, 6);
              pairs[lane + 2] = __builtin_shufflevector(loaded[2 * lane], loaded[2 * lane + 1], 1, 5, 3, 7))
    FOR_LANES(2, ((Lanes *)target)[lane] = __builtin_shufflevector(pairs[2 * lane], pairs[2 * lane + 1], 0, 1, 4, 5);
              ((Lanes *)target)[lane + 2] = __builtin_shufflevector(pairs[2 * lane], pairs[2 * lane + 1], 2, 3, 6, 7))
}

static ALWAYS_INLINE void lay_side_by_side(Together rows, const Recipe *recipe, Kitchen kitchen, char *factors,
                                           char *values) {
    const size_t width = rows.count * rows.size;
    for (size_t term = 0, term_count = recipe->term_count; term < term_count; term++, factors += width) {
        const char *sources[ROWS_AT_ONCE];
        const size_t length = recipe->lengths[term];
        FOR_LANES(rows.count, value_copy(rows.size, factors, lane, kitchen.factors, rows.terms[lane] + term);
                  sources[lane] =
                      (const char *)kitchen.right_values + kitchen.begins[rows.terms[lane] + term] * rows.size)
        for (size_t first = 0; first < length; first += PATTERN_VECTOR) {
            __builtin_prefetch(sources[rows.count - 1] + (first + PREFETCH_ENTRIES) * rows.size);
            interleave(rows, sources, first, values + first * width);
        }
        values += length * width;
    }
}

static ALWAYS_INLINE void copy_side_by_side(size_t width, void *target, size_t to, const char *source, size_t from) {
    if (width == sizeof(Lanes))
        ((Lanes *)target)[to] = ((const Lanes *)source)[from];
    else
        memcpy((char *)target + to * width, source + from * width, width);
}

static ALWAYS_INLINE bool cook_together(Multiplier *multiplier, const Recipe *recipe, const Kitchen *given,
                                        Together rows) {
    const Kitchen kitchen = *given;
    const size_t width = rows.count * rows.size;
    const Ingredient *ingredients = recipe->ingredients;
    /* On cache lines, so that no vector lies across two. */
    char *left = multiplier->recipes.sums.data;
    left += -(uintptr_t)left % CACHE_LINE;
    char *right = left + BATCH_SIZE * rows.size, *results = right + BATCH_SIZE * rows.size;
    char *sums = results + BATCH_SIZE * rows.size, *factors = sums + recipe->entry_count * width,
         *values = factors + recipe->term_count * width;
    lay_side_by_side(rows, recipe, kitchen, factors, values);
    values_fill(multiplier->plan->right.type, sums, recipe->entry_count * rows.count, multiplier->add.monoid->identity);
    const Index *round = recipe->boundaries;
    for (size_t first = 0, end; first < recipe->products; first = end) {
        end = MINIMUM(first + BATCH_SIZE / rows.count, recipe->products);
        UNROLL(2) for (size_t at = first; at < end; at++) {
            copy_side_by_side(width, left, at - first, factors, ingredients[at].term);
            copy_side_by_side(width, right, at - first, values, ingredients[at].entry);
        }
        Batch products = {(end - first) * rows.count, left, right, .result = results};
        if (!evaluator_run(&multiplier->multiply, &products)) return false;
        for (size_t at = first, stop; at < end; at = stop, round += at == round[1]) {
            stop = MINIMUM(end, round[1]);
            char *target = sums + (at - round[0]) * width;
            Batch additions = {(stop - at) * rows.count, target, results + (at - first) * width, .result = target};
            if (!evaluator_run(&multiplier->add.evaluator, &additions)) return false;
        }
    }
    /* The first round has every entry, by rank. */
    for (size_t rank = 0; rank < recipe->entry_count; rank++) {
        size_t place = ingredients[rank].place;
        FOR_LANES(rows.count,
                  value_copy(rows.size, kitchen.sums, rows.entries[lane] + place, sums + rank * width, lane))
    }
    return true;
}

static ALWAYS_INLINE bool cook_sized(Multiplier *multiplier, const Recipe *recipe, const Kitchen *kitchen,
                                     size_t size) {
    /* A batch costs much the same with a few more values, so a missing row is made up for by repeating the last. */
    Offset terms[ROWS_AT_ONCE], entries[ROWS_AT_ONCE];
    FOR_LANES(ROWS_AT_ONCE, size_t row = MINIMUM(lane, recipe->waiting.count - 1);
              terms[lane] = recipe->waiting.terms[row]; entries[lane] = recipe->waiting.entries[row])
    return recipe->waiting.count == 1
               ? cook_together(multiplier, recipe, kitchen, (Together){1, size, terms, entries})
               : cook_together(multiplier, recipe, kitchen, (Together){ROWS_AT_ONCE, size, terms, entries});
}

static ALWAYS_INLINE bool cook(Multiplier *multiplier, const Recipe *recipe, const Kitchen *kitchen) {
    bool succeeded = false;
    WITH_VALUE_SIZE(multiplier->plan->right.type, succeeded = cook_sized(multiplier, recipe, kitchen, size))
    return succeeded;
}
DEFINE_FOR_BOTH_TARGETS(bool, cook, (Multiplier * multiplier, const Recipe *recipe, const Kitchen *kitchen),
                        return cook(multiplier, recipe, kitchen))

bool cook_in_rounds(Multiplier *multiplier, const Recipe *recipe, const Kitchen *kitchen) {
    return cook_for(multiplier->use_avx2)(multiplier, recipe, kitchen);
}
