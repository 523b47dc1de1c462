/* On a grid or a band, nearly every row has the structure of an earlier one, moved sideways. The second of its kind is
 * computed by another method, like the first, and leaves a recipe: for each vector of its entries, which terms reach
 * which lanes. Later ones follow it with their sums in registers, and never read a column of B, set a flag or sort. */
#include "core/sparse/product/lanes.h"
#include "core/sparse/product/multiplier.h"
#include "core/support/hash.h"

enum {
    RECIPE_SLOTS = 1 << 11, /* twice the kinds of row that a product of three-dimensional grids has */
    MOST_PROBES = 8,
    ROWS_AT_ONCE = 4, /* of one recipe: they share its decoding, and hide each other's additions */
    /* A batch's terms stay in the first-level cache while its rows wait for others of their kind. */
    BATCH_TERMS = 2 * MOST_RECIPE_TERMS,
    BATCH_ROWS = 128,
    /* Learning a product costs about what computing it does, and following it an eighth. */
    FOLLOWED_PER_LEARNED = 8,
    /* Both operands are read in streams, but out of order within a few rows, which hides them from the hardware. */
    PREFETCH_ENTRIES = 256,
};
#define MOST_RECIPE_BYTES (4 * MEBIBYTE)

/* Consecutive entries of one term, spread over some of a vector's lanes. */
typedef struct Ingredient {
    uint16_t term, entry;
    uint16_t spread; /* a bit for each lane, times sizeof(Spread) */
} Ingredient;

typedef struct Recipe {
    uint64_t hash;
    Index term_count, entry_count, products;
    PatternKey *keys;  /* of each term's row of B, less the base: the first term's first column */
    Index *columns;    /* less the base */
    Index *boundaries; /* vector v has the ingredients from boundaries[v] to boundaries[v + 1] */
    Ingredient *ingredients;
    struct Recipe *successor; /* what came next the last time */
    size_t waiting_count;
    Offset waiting_terms[ROWS_AT_ONCE], waiting_entries[ROWS_AT_ONCE];
} Recipe;

/* The last vector overlaps the one before it, so that it ends with the row. */
static size_t vector_count(size_t entry_count) { return (entry_count + PATTERN_VECTOR - 1) / PATTERN_VECTOR; }
static size_t vector_start(size_t entry_count, size_t vector) {
    return MINIMUM(vector * PATTERN_VECTOR, entry_count - PATTERN_VECTOR);
}

/* Lane l takes the value that as many lanes before it are present, as two 32-bit halves. */
typedef struct Spread {
    _Alignas(32) uint32_t halves[2 * PATTERN_VECTOR];
    uint64_t mask[PATTERN_VECTOR];
} Spread;

#define PRESENT(bits, lane) ((bits) >> (lane)&1)
#define HALVES(bits, lane, before) 2 * (before)*PRESENT(bits, lane), 2 * (before)*PRESENT(bits, lane) + 1
#define SPREAD(bits)                                                                                                   \
    {                                                                                                                  \
        {HALVES(bits, 0, 0), HALVES(bits, 1, PRESENT(bits, 0)), HALVES(bits, 2, PRESENT(bits, 0) + PRESENT(bits, 1)),  \
         HALVES(bits, 3, PRESENT(bits, 0) + PRESENT(bits, 1) + PRESENT(bits, 2))},                                     \
            LANE_MASK(bits)                                                                                            \
    }
#define FOUR_SPREADS(bits) SPREAD(bits), SPREAD((bits) + 1), SPREAD((bits) + 2), SPREAD((bits) + 3)

/* ---- Following ---- */

/* The rows in hand. Terms count from the batch's first. */
typedef struct Kitchen {
    const uint64_t *factors, *right_values;
    const Offset *begins; /* of each term, in `right_values` */
    uint64_t *sums;
} Kitchen;

#if HAS_AVX2_PATH
#include <immintrin.h>

static const Spread spreads[1 << PATTERN_VECTOR] = {FOUR_SPREADS(0), FOUR_SPREADS(4), FOUR_SPREADS(8),
                                                    FOUR_SPREADS(12)};

/* plus_times. An absent lane adds +0, which changes no sum that started there. */
TARGET_AVX2 static ALWAYS_INLINE Lanes add_ingredient(ValueType type, Lanes sums, const uint64_t *factor,
                                                      const uint64_t *values, __m256i halves, Lanes mask) {
    Lanes spread = (Lanes)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)values), halves);
    Lanes factors = (Lanes)_mm256_broadcast_sd((const double *)factor);
    if (type == VALUE_I64) return sums + (factors * spread & mask);
    return (Lanes)((FloatLanes)sums + (FloatLanes)((Lanes)((FloatLanes)factors * (FloatLanes)spread) & mask));
}

TARGET_AVX2 static ALWAYS_INLINE void cook_rows(ValueType type, size_t count, const Recipe *recipe, size_t first,
                                                const Kitchen *kitchen) {
    const uint64_t *factors[ROWS_AT_ONCE], *right_values = kitchen->right_values;
    const Offset *begins[ROWS_AT_ONCE];
    FOR_LANES(count, factors[lane] = kitchen->factors + recipe->waiting_terms[first + lane];
              begins[lane] = kitchen->begins + recipe->waiting_terms[first + lane])
    /* Backwards, since the last vector writes zeros where it overlaps. */
    for (size_t vector = vector_count(recipe->entry_count); vector--;) {
        Lanes sums[ROWS_AT_ONCE] = {0};
        const Ingredient *next = recipe->ingredients + recipe->boundaries[vector],
                         *end = recipe->ingredients + recipe->boundaries[vector + 1];
        do {
            const Spread *spread = (const Spread *)((const char *)spreads + next->spread);
            const __m256i halves = _mm256_load_si256((const __m256i *)spread->halves);
            const Lanes mask = *(const Lanes *)spread->mask;
            const uint64_t *values = right_values + next->entry;
            const size_t term = next->term;
            __builtin_prefetch(values + begins[count - 1][term] + PREFETCH_ENTRIES);
            FOR_LANES(count, sums[lane] = add_ingredient(type, sums[lane], factors[lane] + term,
                                                         values + begins[lane][term], halves, mask))
        } while (++next < end);
        uint64_t *target = kitchen->sums + vector_start(recipe->entry_count, vector);
        FOR_LANES(count, *(Lanes *)(target + recipe->waiting_entries[first + lane]) = sums[lane])
    }
}

TARGET_AVX2 static ALWAYS_INLINE void cook_typed(ValueType type, const Recipe *recipe, const Kitchen *kitchen) {
    size_t count = recipe->waiting_count;
    if (count == ROWS_AT_ONCE) cook_rows(type, ROWS_AT_ONCE, recipe, 0, kitchen);
    if (count & 2) cook_rows(type, 2, recipe, 0, kitchen);
    if (count & 1) cook_rows(type, 1, recipe, count - 1, kitchen);
}

TARGET_AVX2 static NEVER_INLINE void cook_waiting(ValueType type, Recipe *recipe, const Kitchen *kitchen) {
    if (type == VALUE_F64)
        cook_typed(VALUE_F64, recipe, kitchen);
    else
        cook_typed(VALUE_I64, recipe, kitchen);
    recipe->waiting_count = 0;
}
#else
static void cook_waiting(UNUSED ValueType type, UNUSED Recipe *recipe, UNUSED const Kitchen *kitchen) {}
#endif

static Index base_of(const Plan *plan, const Index *middles) { return (Index)plan->right_keys[middles[0]]; }

static uint64_t hash_terms(const Plan *plan, const Index *middles, size_t count) {
    uint64_t hash = count, base = base_of(plan, middles);
    for (size_t term = 0; term < count; term++)
        hash = hash * 0x9e3779b97f4a7c15U + plan->right_keys[middles[term]] - base;
    return hash_combine(0, hash);
}

/* Also notes where the terms begin, which costs little while their rows are being looked at. */
static ALWAYS_INLINE bool fits(const Recipe *recipe, const Plan *plan, const Index *middles, size_t count,
                               Offset *restrict begins) {
    if (!recipe || recipe->term_count != count) return false;
    const PatternKey *keys = plan->right_keys, *expected = recipe->keys, base = base_of(plan, middles);
    const Offset *row_start = plan->right.row_start;
    PatternKey differences = 0;
    for (size_t term = 0; term < count; term++) {
        differences |= (keys[middles[term]] - base) ^ expected[term];
        begins[term] = row_start[middles[term]];
    }
    return !differences;
}

static NEVER_INLINE Recipe *look_up(const Recipes *recipes, const Plan *plan, const Index *middles, size_t count,
                                    Offset *begins) {
    uint64_t hash = hash_terms(plan, middles, count);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        Recipe *recipe = recipes->table[(hash + probe) % RECIPE_SLOTS];
        if (!recipe || (recipe->hash == hash && fits(recipe, plan, middles, count, begins))) return recipe;
    }
    return NULL;
}

static ALWAYS_INLINE Recipe *find_recipe(Recipes *recipes, const Plan *plan, const Index *middles, size_t count,
                                         Offset *begins) {
    Recipe *last = recipes->last, *recipe = last->successor;
    if (UNLIKELY(!fits(recipe, plan, middles, count, begins))) {
        recipe = look_up(recipes, plan, middles, count, begins);
        if (!recipe) return NULL;
        last->successor = recipe;
    }
    return recipes->last = recipe;
}

/* In whole vectors: both arrays have room past their ends. */
static ALWAYS_INLINE void list_columns(const Recipe *recipe, Index base, Index *restrict columns) {
    const Index *offsets = recipe->columns;
    for (size_t first = 0, count = recipe->entry_count; first < count; first += GROUP_WIDTH)
        VECTORIZE for (size_t at = 0; at < GROUP_WIDTH; at++) columns[first + at] = base + offsets[first + at];
}

static ALWAYS_INLINE void prefetch_entries(const Matrix *matrix, Offset first, size_t count) {
    for (size_t at = 0; at < count; at += CACHE_LINE / sizeof(uint64_t)) {
        __builtin_prefetch((const uint64_t *)matrix->values + first + at);
        __builtin_prefetch(matrix->indices + first + at);
    }
}

TARGET_AVX2 Status follow_recipes(Multiplier *multiplier, Index *row, Index end_row, Rows *rows) {
    const Plan *plan = multiplier->plan;
    Recipes *recipes = &multiplier->recipes;
    if (!recipes->last) return STATUS_OK;
    const Offset *starts = plan->left.row_start + *row;
    Offset begins[BATCH_TERMS];
    Recipe *used[BATCH_ROWS];
    Kitchen kitchen = {(const uint64_t *)plan->left.values + starts[0], plan->right.values, begins, rows->values.data};
    Status status = STATUS_OK;
    size_t used_count = 0, taken = 0, most = MINIMUM(end_row - *row, BATCH_ROWS);
    for (; taken < most && starts[taken + 1] - starts[0] <= BATCH_TERMS; taken++, rows_end_row(rows)) {
        Offset first = starts[taken] - starts[0], count = starts[taken + 1] - starts[taken];
        if (count == 0) continue;
        const Index *middles = plan->left.indices + starts[taken];
        Recipe *recipe = find_recipe(recipes, plan, middles, count, begins + first);
        if (!recipe || (status = rows_reserve(plan->budget, rows, recipe->entry_count)) != STATUS_OK) break;
        kitchen.sums = rows->values.data;
        prefetch_entries(&plan->left, starts[taken] + PREFETCH_ENTRIES, count);
        list_columns(recipe, base_of(plan, middles), rows_next_indices(rows));
        if (recipe->waiting_count == 0) used[used_count++] = recipe;
        recipe->waiting_terms[recipe->waiting_count] = first;
        recipe->waiting_entries[recipe->waiting_count++] = rows->entries;
        rows->entries += recipe->entry_count;
        recipes->credit += recipe->products;
        if (recipe->waiting_count == ROWS_AT_ONCE) cook_waiting(rows->type, recipe, &kitchen);
    }
    for (size_t index = 0; index < used_count; index++)
        if (used[index]->waiting_count) cook_waiting(rows->type, used[index], &kitchen);
    *row += taken;
    return status;
}

/* ---- Learning ---- */

static void forget(Recipes *recipes) {
    for (size_t slot = 0; recipes->table && slot < RECIPE_SLOTS; slot++) {
        memory_free(recipes->table[slot]);
        recipes->table[slot] = NULL;
    }
    recipes->bytes = 0;
    recipes->last = NULL;
}

void recipes_start(Multiplier *multiplier) {
    const Plan *plan = multiplier->plan;
    /* A quarter of a thread's share may go to learning before any of it has been repaid. */
    multiplier->recipes.credit = FOLLOWED_PER_LEARNED * plan_total_cost(plan) / 4 / plan->thread_count;
    multiplier->recipes.pace.next_try = plan->right_keys ? 0 : NO_INDEX;
}

void recipes_free(Recipes *recipes) {
    forget(recipes);
    memory_free(recipes->table);
    scratch_free(&recipes->listed);
}

bool recipe_is_worth_learning(Multiplier *multiplier, const RowShape *shape, size_t entry_count) {
    const Plan *plan = multiplier->plan;
    Terms terms = terms_of_rows(plan, shape->row, shape->row + 1);
    if (terms.count > MOST_RECIPE_TERMS || entry_count < PATTERN_VECTOR || shape->products > UINT16_MAX ||
        FOLLOWED_PER_LEARNED * shape->products > multiplier->recipes.credit)
        return false;
    for (size_t term = 0; term < terms.count; term++)
        if (!key_has_pattern(plan->right_keys[terms.middles[term]])) return false;
    return seen_before(&multiplier->recipes.sightings, hash_terms(plan, terms.middles, terms.count));
}

typedef struct Listed {
    Ingredient ingredient;
    uint16_t vector;
} Listed;

/* Term by term, which is the order that each vector must keep. */
static size_t list_ingredients(const Matrix *right, Terms terms, const Index *columns, size_t entry_count,
                               Listed *listed) {
    size_t count = 0;
    for (size_t term = 0; term < terms.count; term++) {
        const Index *wanted = right->indices + right->row_start[terms.middles[term]], *found = columns;
        size_t last_vector = SIZE_MAX, length = matrix_row_length(right, terms.middles[term]);
        for (size_t entry = 0; entry < length; entry++, found++) {
            if (*found != wanted[entry]) found = indices_search(found, columns + entry_count, wanted[entry]);
            size_t place = found - columns, vector = place / PATTERN_VECTOR;
            if (vector != last_vector) listed[count++] = (Listed){{(uint16_t)term, (uint16_t)entry}, (uint16_t)vector};
            listed[count - 1].ingredient.spread += sizeof(Spread) << (place - vector_start(entry_count, vector));
            last_vector = vector;
        }
    }
    return count;
}

static void sort_ingredients(Recipe *recipe, const Listed *listed, size_t count) {
    Index *boundaries = recipe->boundaries;
    for (size_t index = 0; index < count; index++) boundaries[listed[index].vector]++;
    for (size_t vector = 0; vector < vector_count(recipe->entry_count); vector++)
        boundaries[vector + 1] += boundaries[vector];
    while (count--) recipe->ingredients[--boundaries[listed[count].vector]] = listed[count].ingredient;
}

/* All in one block. If that passes the limit, the matrix has moved on from the recipes so far, and they go. */
static Recipe *create_recipe(Multiplier *multiplier, size_t term_count, size_t entry_count, size_t ingredient_count) {
    Recipes *recipes = &multiplier->recipes;
    size_t column_room = entry_count + GROUP_WIDTH, boundary_count = vector_count(entry_count) + 1;
    size_t bytes = sizeof(Recipe) + term_count * sizeof(PatternKey) + (column_room + boundary_count) * sizeof(Index) +
                   ingredient_count * sizeof(Ingredient);
    if (recipes->bytes + bytes > MINIMUM(MOST_RECIPE_BYTES, multiplier->plan->thread_bytes)) forget(recipes);
    Recipe *recipe = memory_allocate_zeroed(multiplier->budget, 1, bytes);
    if (!recipe) return NULL;
    recipes->bytes += bytes;
    *recipe = (Recipe){.term_count = term_count, .entry_count = entry_count, .keys = (PatternKey *)(recipe + 1)};
    recipe->columns = (Index *)(recipe->keys + term_count);
    recipe->boundaries = recipe->columns + column_room;
    recipe->ingredients = (Ingredient *)(recipe->boundaries + boundary_count);
    return recipe;
}

static void file_recipe(Recipes *recipes, Recipe *recipe) {
    size_t probe = 0;
    while (probe < MOST_PROBES && recipes->table[(recipe->hash + probe) % RECIPE_SLOTS]) probe++;
    if (probe == MOST_PROBES) forget(recipes);
    recipes->table[(recipe->hash + probe % MOST_PROBES) % RECIPE_SLOTS] = recipes->last = recipe;
}

Status learn_recipe(Multiplier *multiplier, const RowShape *shape, const Index *columns, size_t entry_count) {
    const Plan *plan = multiplier->plan;
    Recipes *recipes = &multiplier->recipes;
    recipes->credit -= FOLLOWED_PER_LEARNED * shape->products;
    if (!recipes->table) recipes->table = memory_allocate_zeroed(plan->budget, RECIPE_SLOTS, sizeof(Recipe *));
    if (!recipes->table) return STATUS_OUT_OF_MEMORY;
    TRY(scratch_reserve(plan->budget, &recipes->listed, shape->products, sizeof(Listed)));
    Terms terms = terms_of_rows(plan, shape->row, shape->row + 1);
    size_t count = list_ingredients(&plan->right, terms, columns, entry_count, recipes->listed.data);
    Recipe *recipe = create_recipe(multiplier, terms.count, entry_count, count);
    if (!recipe) return STATUS_OUT_OF_MEMORY;
    Index base = base_of(plan, terms.middles);
    recipe->hash = hash_terms(plan, terms.middles, terms.count);
    recipe->products = (Index)shape->products;
    for (size_t term = 0; term < terms.count; term++) recipe->keys[term] = plan->right_keys[terms.middles[term]] - base;
    for (size_t entry = 0; entry < entry_count; entry++) recipe->columns[entry] = columns[entry] - base;
    sort_ingredients(recipe, recipes->listed.data, count);
    file_recipe(recipes, recipe);
    return STATUS_OK;
}
