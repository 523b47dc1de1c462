/* A stable sort of entries by a 64-bit key. */
#pragma once

#include "core/sparse/matrix.h"

typedef struct Keyed {
    uint64_t key;
    Offset entry;
} Keyed;

/* `spare` holds `count` too. Returns whichever of the two has the result, or NULL once the budget says to stop. */
Keyed *keyed_sort(Budget *budget, Keyed *items, Keyed *spare, size_t count);
