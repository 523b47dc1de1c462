/* The operands and partial results of an einsum, and the ways to combine them. */
#pragma once

#include "core/sparse/dense/einsum.h"

enum { LETTER_SLOTS = 'z' - 'A' + 1 };
static inline size_t letter_slot(char letter) { return (size_t)(letter - 'A'); }

/* Distinct letters, in an order. */
typedef struct Letters {
    char text[LETTER_SLOTS + 1];
} Letters;

static inline bool letters_have(const Letters *letters, char letter) { return strchr(letters->text, letter) != NULL; }
Letters letters_union(const Letters *first, const char *second);
/* Those of `letters` that `other` has, or else those that it lacks. */
Letters letters_filter(const Letters *letters, const Letters *other, bool in_other);

/* A tensor whose modes are letters. All zeros is safe to free. */
typedef struct Indexed {
    Letters letters;
    bool is_dense, is_borrowed;
    bool is_sorted; /* by its letters in their order */
    size_t count;   /* of entries, no two with the same coordinates; if dense, of elements */
    void *values;
    uint64_t *coordinates[LETTER_SLOTS]; /* if sparse */
    size_t strides[LETTER_SLOTS];        /* if dense; 0 for a letter that it lacks */
} Indexed;

typedef struct Contraction {
    Task *task;
    ValueType type;
    Place place;
    uint64_t extents[LETTER_SLOTS];
} Contraction;

/* The product of their extents, which may be rounded. */
double letters_volume(const Contraction *work, const Letters *letters);
/* Sets the strides of a layout by rows, and returns its size, or SIZE_MAX. */
size_t letters_lay_out(const Contraction *work, const Letters *letters, size_t strides[LETTER_SLOTS]);

/* Every `result` here starts as all zeros, and is to be freed even on failure. */
Status indexed_create_sparse(const Contraction *work, const Letters *letters, size_t count, Indexed *result);
Status indexed_from_operand(const Contraction *work, EinsumOperand operand, Indexed *result);
void indexed_free(Indexed *indexed);

/* The distinct coordinates that entries have on some letters, numbered in ascending order. */
typedef struct EntryGroups {
    size_t count;
    Index *numbers;   /* for each entry */
    Offset *examples; /* an entry for each number */
} EntryGroups;

/* The entries of `second`, which may be NULL, follow those of `first`. */
Status indexed_group(const Contraction *work, const Indexed *first, const Indexed *second, const Letters *letters,
                     EntryGroups *result);
void entry_groups_free(EntryGroups *groups);

/* Each multiplies the factors and sums over every letter that is not kept. */

/* In one loop, with nothing in between. Only the first factor may be sparse, and it must be for a sparse result. A
 * dense result is laid out in the order of `kept`. */
Status contract_in_one_loop(const Contraction *work, const Indexed *factors, size_t count, const Letters *kept,
                            bool is_dense, Indexed *result);
/* As a product of matrices, for two sparse factors or two dense ones. The result is of the same form. */
Status contract_as_matrices(const Contraction *work, const Indexed factors[2], const Letters *kept, Indexed *result);
