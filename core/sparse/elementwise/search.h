#pragma once

#include "core/sparse/matrix.h"

/* The first entry in [begin, end) whose index is at least `index`, in time logarithmic in how far it is. */
static inline Offset search_indices(const Index *indices, Offset begin, Offset end, uint64_t index) {
    for (Offset stride = 1; begin < end && indices[begin] < index; stride *= 2) {
        Offset probe = begin + stride;
        if (probe < end && indices[probe] < index) {
            begin = probe;
            continue;
        }
        begin++;
        end = MINIMUM(probe, end);
        while (begin < end) {
            Offset middle = begin + (end - begin) / 2;
            if (indices[middle] < index)
                begin = middle + 1;
            else
                end = middle;
        }
    }
    return begin;
}

static inline Offset search_row(const Matrix *matrix, Index row, uint64_t index) {
    return search_indices(matrix->indices, matrix->row_start[row], matrix->row_start[row + 1], index);
}
