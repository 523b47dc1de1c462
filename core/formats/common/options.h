/* What a file declares, and the checks of that against the request's options: the same for every format. */
#pragma once

#include "core/formats/common/input.h"

/* The values that a file may hold, and the type that stores them. */
typedef struct ValueDomain {
    const char *name, *dtype; /* in C, as after "%%GraphBLAS type", and in NumPy */
    ValueType type;
    int64_t minimum; /* the range of an integer domain */
    uint64_t maximum;
    bool is_assumed; /* neither the file nor the request names a type, so no whole number may be rounded */
} ValueDomain;

/* The first rows are the value types themselves, in their order. */
enum { DOMAIN_COUNT = VALUE_TYPE_COUNT + 9 };
extern const ValueDomain domains[DOMAIN_COUNT];
#define ASSUMED_DOMAIN ((ValueDomain){"f64", .type = VALUE_F64, .is_assumed = true})

ValueDomain domain_of_type(ValueType type);
static inline bool domain_is_unsigned(const ValueDomain *domain) { return domain->maximum && domain->minimum == 0; }

/* What is done with a file's values. */
typedef struct ValueRules {
    ValueDomain domain; /* what they are read as */
    bool is_ignored;    /* they are not read: every entry is 1 */
    bool is_boolean;    /* duplicates collapse */
    bool drops_zeros;   /* once duplicates are merged */
} ValueRules;

/* For a file whose own values are of this domain. `is_padded` says that its zeros only fill blocks or diagonals. */
Status options_choose_values(const Input *input, ValueDomain domain, bool is_padded, ValueRules *rules);
/* For a file that declares its sizes. */
Status options_check_shape(const Input *input, const Shape *declared);
/* Where each of the file's modes goes. */
Status options_choose_targets(const Input *input, int order, int *targets);
Shape permute_shape(const Shape *shape, const int *targets);

/* What a file lists, before assembly. A reader's caller frees `list`, `rows` and `labels`, even on failure. */
typedef struct Listing {
    EntryList list;       /* in the file's order of modes */
    Matrix rows;          /* instead of the list, when it has `row_start`: compressed rows that need no permutation */
    bool has_sorted_rows; /* and no duplicates */
    ValueRules values;
    int index_base;
    Labels labels[2]; /* of a table's ids */
    bool has_inferred_sizes;
    bool is_vector; /* declared as one, and listed as n x 1 */
} Listing;
