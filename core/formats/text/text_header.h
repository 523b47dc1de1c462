/* What the header of a text format says about the lines after it. */
#pragma once

#include "core/formats/text/lines.h"

typedef enum Symmetry { SYMMETRY_GENERAL, SYMMETRY_SYMMETRIC, SYMMETRY_SKEW, SYMMETRY_HERMITIAN } Symmetry;

typedef enum ValueUse {
    VALUES_READ,
    VALUES_IGNORED, /* every entry is 1, whatever its value fields hold */
    VALUES_ALL_ONE, /* every entry is 1, and says so */
} ValueUse;

typedef struct TextLayout {
    char comment;
    char separator; /* 0 for blanks; only a table has another, or decimal commas */
    bool has_decimal_commas;
    Shape shape; /* in the file's order of modes; each size is MAX_EXTENT unless `has_sizes` */
    bool has_sizes, has_count;
    Offset count;
    bool is_vector;    /* declared as one, and read as n x 1 */
    bool is_array;     /* no indices: values run down the columns */
    bool lacks_banner; /* so the symmetry is a guess */
    bool may_be_pairs; /* it is read as a vector, which is wrong if every value could be an index */
    Symmetry symmetry;

    int index_fields, value_fields; /* on each line */
    int index_base;
    int targets[MAX_ORDER]; /* the permutation */
    ValueUse use;
    ValueRules values;
    Element one;
} TextLayout;

/* Each consumes the header, and fills in all but `index_base`, `targets` and `one`. */
Status market_read_header(Lines *lines, TextLayout *layout);
Status frostt_read_header(Lines *lines, TextLayout *layout);

bool market_is_banner(Text line);
#define FROSTT_MARKER "# extended FROSTT format"
bool frostt_is_marker(Text line);
/* The comments that give the exact value type, each followed by its name. */
#define MARKET_TYPE_COMMENT "%%GraphBLAS type"
#define FROSTT_TYPE_COMMENT "# sinterd type"
