#include "core/sparse/product/narrow.h"

Status multiply_narrow(Multiplier *multiplier, Index row, Index end_row, Rows *rows) {
    enum { MOST_ROWS = 128 };
    TRY(rows_reserve(multiplier->budget, rows, MOST_ROWS * NARROW_PRODUCTS));
    multiplier->inlined->narrow(multiplier->plan, row, MINIMUM(end_row, row + MOST_ROWS),
                                multiplier->add.monoid->identity, rows);
    return STATUS_OK;
}
