/* A recipe for operators that work on batches. Round n has the n-th product of every entry that has so many. The
 * entries with the most come first, so each round adds to a prefix of the sums, where they lie. The rows that are
 * cooked together have their values side by side. */
#include "core/sparse/product/recipe.h"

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
        recipe->ingredients[recipe->boundaries[*state >> 16] + (*state & UINT16_MAX)] = listed[index];
        *state += 1 << 16;
    }
}

typedef struct Together {
    size_t count, size; /* rows, and bytes a value: both constants */
    const Offset *terms, *entries;
} Together;

static ALWAYS_INLINE void gather_operands(Together rows, const Ingredient *ingredients, size_t count,
                                          const Kitchen *kitchen, const void *factors, ProductBatch *restrict batch) {
    const Offset *begins[ROWS_AT_ONCE];
    FOR_LANES(rows.count, begins[lane] = kitchen->begins + rows.terms[lane])
    const size_t width = rows.count * rows.size;
    for (size_t at = 0; at < count; at++) {
        const size_t term = ingredients[at].term;
        const char *values = (const char *)kitchen->right_values + ingredients[at].entry * rows.size;
        memcpy((char *)batch->left + at * width, (const char *)factors + term * width, width);
        FOR_LANES(rows.count,
                  value_copy(rows.size, (char *)batch->right + at * width, lane, values, begins[lane][term]))
    }
}

static ALWAYS_INLINE bool cook_together(Multiplier *multiplier, const Recipe *recipe, const Kitchen *given,
                                        Together rows) {
    const Kitchen kitchen = *given;
    const size_t width = rows.count * rows.size;
    ProductBatch *batch = &multiplier->batch;
    char *sums = multiplier->recipes.sums.data, *factors = sums + recipe->entry_count * width;
    for (size_t term = 0; term < recipe->term_count; term++) {
        FOR_LANES(rows.count,
                  value_copy(rows.size, factors + term * width, lane, kitchen.factors, rows.terms[lane] + term);
                  __builtin_prefetch((const char *)kitchen.right_values +
                                     (kitchen.begins[rows.terms[lane] + term] + PREFETCH_ENTRIES) * rows.size))
    }
    values_fill(multiplier->plan->right.type, sums, recipe->entry_count * rows.count, multiplier->add.monoid->identity);
    const Index *round = recipe->boundaries;
    for (size_t first = 0, end; first < recipe->products; first = end) {
        end = MINIMUM(first + BATCH_SIZE / rows.count, recipe->products);
        gather_operands(rows, recipe->ingredients + first, end - first, &kitchen, factors, batch);
        Batch products = {(end - first) * rows.count, batch->left, batch->right, .result = batch->results};
        if (!evaluator_run(&multiplier->multiply, &products)) return false;
        for (size_t at = first, stop; at < end; at = stop, round += at == round[1]) {
            stop = MINIMUM(end, round[1]);
            char *target = sums + (at - round[0]) * width;
            Batch additions = {(stop - at) * rows.count, target, (char *)batch->results + (at - first) * width,
                               .result = target};
            if (!evaluator_run(&multiplier->add.evaluator, &additions)) return false;
        }
    }
    /* The first round has every entry, by rank. */
    for (size_t rank = 0; rank < recipe->entry_count; rank++) {
        size_t place = recipe->ingredients[rank].place;
        FOR_LANES(rows.count,
                  value_copy(rows.size, kitchen.sums, rows.entries[lane] + place, sums + rank * width, lane))
    }
    return true;
}

static ALWAYS_INLINE bool cook_sized(Multiplier *multiplier, const Recipe *recipe, const Kitchen *kitchen,
                                     size_t size) {
    /* A batch costs much the same with a few more values, so a missing row is made up for by repeating the last. */
    Offset terms[ROWS_AT_ONCE], entries[ROWS_AT_ONCE];
    FOR_LANES(ROWS_AT_ONCE, size_t row = MINIMUM(lane, recipe->waiting_count - 1);
              terms[lane] = recipe->waiting_terms[row]; entries[lane] = recipe->waiting_entries[row])
    return recipe->waiting_count == 1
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
