/* On a grid or a band, nearly every row has the structure of an earlier one, moved sideways. The first two of a kind
 * are computed by another method, and the second leaves a recipe: which products go into which entries. Later ones
 * follow it, and never read a column of B, set a flag or sort. */
#pragma once

#include "core/sparse/product/multiplier.h"

enum {
    ROWS_AT_ONCE = 4, /* of one recipe: they share its decoding, and hide each other's additions */
    /* Both operands are read in streams, but out of order within a few rows, which hides them from the hardware. */
    PREFETCH_ENTRIES = 256,
};

/* An entry of a term's row of B, and where its product goes. */
typedef struct Ingredient {
    uint16_t term, entry, place;
} Ingredient;

/* Rows of one recipe that are computed together. Twins have the very same terms, as the unknowns of a mesh's node do,
 * and share each load from B. */
typedef struct Party {
    size_t count;
    bool are_twins;
    Offset terms[ROWS_AT_ONCE], entries[ROWS_AT_ONCE]; /* where each row's start */
} Party;

typedef struct Recipe {
    uint64_t hash;
    Index term_count, entry_count, products;
    PatternKey *keys; /* of each term's row of B, less the base: the first term's first column */
    Index *columns;   /* less the base */
    /* The ingredients come in groups, each from one boundary to the next. The two kinds of recipe differ in how. */
    Index *boundaries;
    Ingredient *ingredients;
    uint16_t *lengths;        /* of the terms; only for rounds */
    struct Recipe *successor; /* what came next the last time */
    Party waiting;
} Recipe;

/* The rows in hand. Terms count from their first. */
typedef struct Kitchen {
    const void *factors, *right_values;
    const Offset *begins; /* of each term, in `right_values` */
    void *sums;
} Kitchen;

/* Each kind arranges a new recipe from its products, listed by term with their entry as `place`; and it computes the
 * rows that wait. */

/* recipe_vectors.c: plus_times in f64 or i64, with AVX2. */
void arrange_in_vectors(Recipe *recipe, const Ingredient *listed);
void cook_in_vectors(ValueType type, const Recipe *recipe, const Party *rows, const Kitchen *kitchen);

/* recipe_rounds.c: any other semiring. `scratch` has an Index for each entry. Cooking is false on a fault. */
void arrange_in_rounds(Recipe *recipe, const Ingredient *listed, Index *scratch);
/* How many values multiplier->recipes.sums must hold. */
size_t room_for_rounds(const Recipe *recipe);
bool cook_in_rounds(Multiplier *multiplier, const Recipe *recipe, const Kitchen *kitchen);
