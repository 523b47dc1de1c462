/* Finds each row's recipe, and learns new ones. */
#include "core/sparse/product/replay.h"

#include "core/support/hash.h"

enum {
    RECIPE_SLOTS = 1 << 11, /* twice the kinds of row that a product of three-dimensional grids has */
    MOST_PROBES = 8,
    /* A batch's terms stay in the first-level cache while its rows wait for others of their kind. */
    BATCH_TERMS = 2 * MOST_RECIPE_TERMS,
    BATCH_ROWS = 128,
    /* Learning a product costs about what computing it does, and following it an eighth. */
    FOLLOWED_PER_LEARNED = 8,
};
#define MOST_RECIPE_BYTES (8 * MEBIBYTE)

/* ---- Following ---- */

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

static ALWAYS_INLINE void prefetch_entries(const Matrix *matrix, size_t size, Offset first, size_t count) {
    for (size_t at = first; at < first + count; at += CACHE_LINE / sizeof(uint64_t)) {
        __builtin_prefetch((const char *)matrix->values + at * size);
        __builtin_prefetch(matrix->indices + at);
    }
}

static ALWAYS_INLINE bool cook_waiting(Multiplier *multiplier, Recipe *recipe, const Kitchen *kitchen) {
    const Plan *plan = multiplier->plan;
    bool succeeded = true;
    if (plan->has_vector_recipes)
        cook_in_vectors(plan->right.type, recipe, &recipe->waiting, kitchen);
    else
        succeeded = cook_in_rounds(multiplier, recipe, kitchen);
    recipe->waiting.count = 0;
    return succeeded;
}

/* How many of the next rows, up to a party's worth, have the first one's terms. */
static ALWAYS_INLINE size_t count_twins(const Index *middles, const Offset *starts, size_t most) {
    size_t count = 1, length = starts[1] - starts[0];
    while (count < MINIMUM(most, ROWS_AT_ONCE) && starts[count + 1] - starts[count] == length &&
           middles[count * length] == middles[0] &&
           memcmp(middles + count * length, middles, length * sizeof *middles) == 0)
        count++;
    return count;
}

/* Gives a row its columns and its place; its values come when the party is cooked. */
static ALWAYS_INLINE void seat_row(const Recipe *recipe, Index base, Offset first_term, Party *party, Rows *rows) {
    list_columns(recipe, base, rows_next_indices(rows));
    party->terms[party->count] = first_term;
    party->entries[party->count++] = rows->entries;
    rows->entries += recipe->entry_count;
}

/* STATUS_INVALID on an operator's fault. */
static ALWAYS_INLINE Status take_batch(Multiplier *multiplier, Index row, Index end_row, Rows *rows) {
    const Plan *plan = multiplier->plan;
    Recipes *recipes = &multiplier->recipes;
    const Offset *starts = plan->left.row_start + row;
    const size_t size = value_size(rows->type), most = MINIMUM(end_row - row, BATCH_ROWS);
    Offset begins[BATCH_TERMS];
    Recipe *used[BATCH_ROWS];
    Kitchen kitchen = {values_at(rows->type, plan->left.values, starts[0]), plan->right.values, begins};
    size_t used_count = 0;
    for (size_t taken = 0; taken < most && starts[taken + 1] - starts[0] <= BATCH_TERMS;) {
        Offset first = starts[taken] - starts[0], count = starts[taken + 1] - starts[taken];
        if (count == 0) {
            rows_end_row(rows);
            taken++;
            continue;
        }
        const Index *middles = plan->left.indices + starts[taken];
        Recipe *recipe = find_recipe(recipes, plan, middles, count, begins + first);
        if (!recipe) break;
        size_t twins = plan->has_vector_recipes ? count_twins(middles, starts + taken, most - taken) : 1;
        TRY(rows_reserve(plan->budget, rows, twins * recipe->entry_count));
        kitchen.sums = rows->values.data;
        prefetch_entries(&plan->left, size, starts[taken] + PREFETCH_ENTRIES, twins * count);
        if (twins > 1) {
            Party party = {.are_twins = true};
            for (; party.count < twins; rows_end_row(rows))
                seat_row(recipe, base_of(plan, middles), first + party.count * count, &party, rows);
            cook_in_vectors(rows->type, recipe, &party, &kitchen);
        } else {
            if (recipe->waiting.count == 0) used[used_count++] = recipe;
            seat_row(recipe, base_of(plan, middles), first, &recipe->waiting, rows);
            rows_end_row(rows);
            if (recipe->waiting.count == ROWS_AT_ONCE && !cook_waiting(multiplier, recipe, &kitchen))
                return STATUS_INVALID;
        }
        recipes->credit += twins * recipe->products;
        taken += twins;
    }
    for (size_t index = 0; index < used_count; index++)
        if (used[index]->waiting.count && !cook_waiting(multiplier, used[index], &kitchen)) return STATUS_INVALID;
    return STATUS_OK;
}
DEFINE_FOR_BOTH_TARGETS(Status, take_batch, (Multiplier * multiplier, Index row, Index end_row, Rows *rows),
                        return take_batch(multiplier, row, end_row, rows))

Status follow_recipes(Multiplier *multiplier, Index *row, Index end_row, Rows *rows) {
    if (!multiplier->recipes.last) return STATUS_OK;
    const Index count = rows->count;
    const Offset entries = rows->entries;
    Status status = take_batch_for(multiplier->use_avx2)(multiplier, *row, end_row, rows);
    if (status != STATUS_INVALID) {
        *row += rows->count - count;
        return status;
    }
    /* Single rows will meet the faults again, and in an order that does not depend on what this thread has learned. */
    multiplier->multiply.fault = multiplier->add.evaluator.fault = NULL;
    multiplier->recipes.pace.next_try = NO_INDEX;
    rows->count = count;
    rows->entries = entries;
    return STATUS_OK;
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
    scratch_free(&recipes->scratch);
    scratch_free(&recipes->sums);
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

static void list_products(const Matrix *right, Terms terms, const Index *columns, size_t entry_count,
                          Ingredient *listed) {
    for (size_t term = 0; term < terms.count; term++) {
        const Index *wanted = right->indices + right->row_start[terms.middles[term]], *found = columns;
        for (size_t entry = 0, length = matrix_row_length(right, terms.middles[term]); entry < length;
             entry++, found++) {
            if (*found != wanted[entry]) found = indices_search(found, columns + entry_count, wanted[entry]);
            *listed++ = (Ingredient){(uint16_t)term, (uint16_t)entry, (uint16_t)(found - columns)};
        }
    }
}

/* All in one block. If that passes the limit, the matrix has moved on from the recipes so far, and they go. */
static Recipe *create_recipe(Multiplier *multiplier, size_t term_count, size_t entry_count, size_t products) {
    Recipes *recipes = &multiplier->recipes;
    size_t column_room = entry_count + GROUP_WIDTH, boundary_count = MAXIMUM(entry_count, term_count) + 1;
    size_t bytes = sizeof(Recipe) + term_count * (sizeof(PatternKey) + sizeof(uint16_t)) +
                   (column_room + boundary_count) * sizeof(Index) + products * sizeof(Ingredient);
    if (recipes->bytes + bytes > MINIMUM(MOST_RECIPE_BYTES, multiplier->plan->thread_bytes)) forget(recipes);
    Recipe *recipe = memory_allocate_zeroed(multiplier->budget, 1, bytes);
    if (!recipe) return NULL;
    recipes->bytes += bytes;
    *recipe = (Recipe){.term_count = term_count, .entry_count = entry_count, .keys = (PatternKey *)(recipe + 1)};
    recipe->columns = (Index *)(recipe->keys + term_count);
    recipe->boundaries = recipe->columns + column_room;
    recipe->ingredients = (Ingredient *)(recipe->boundaries + boundary_count);
    recipe->lengths = (uint16_t *)(recipe->ingredients + products);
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
    TRY(scratch_reserve(plan->budget, &recipes->scratch, shape->products, sizeof(Index) + sizeof(Ingredient)));
    Index *scratch = recipes->scratch.data;
    Ingredient *listed = (Ingredient *)(scratch + entry_count);
    Terms terms = terms_of_rows(plan, shape->row, shape->row + 1);
    list_products(&plan->right, terms, columns, entry_count, listed);
    Recipe *recipe = create_recipe(multiplier, terms.count, entry_count, shape->products);
    if (!recipe) return STATUS_OUT_OF_MEMORY;
    Index base = base_of(plan, terms.middles);
    recipe->hash = hash_terms(plan, terms.middles, terms.count);
    recipe->products = (Index)shape->products;
    for (size_t term = 0; term < terms.count; term++) recipe->keys[term] = plan->right_keys[terms.middles[term]] - base;
    for (size_t entry = 0; entry < entry_count; entry++) recipe->columns[entry] = columns[entry] - base;
    if (plan->has_vector_recipes)
        arrange_in_vectors(recipe, listed);
    else
        arrange_in_rounds(recipe, listed, scratch);
    file_recipe(recipes, recipe);
    if (plan->has_vector_recipes) return STATUS_OK;
    return scratch_reserve(plan->budget, &recipes->sums, room_for_rounds(recipe), value_size(plan->right.type));
}
