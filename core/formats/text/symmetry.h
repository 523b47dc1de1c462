/* From the listed half of a symmetric matrix to the whole. */
#pragma once

#include "core/formats/text/text_entries.h"

typedef enum Triangles { TRIANGLE_LOWER = 1, TRIANGLE_UPPER = 2, TRIANGLES_BOTH = 3 } Triangles;

static inline unsigned triangle_of(uint64_t row, uint64_t column) {
    return row > column ? TRIANGLE_LOWER : row < column ? TRIANGLE_UPPER : 0;
}
/* The sides of the diagonal that have entries. */
unsigned matrix_triangles(const Matrix *matrix);

/* Adds each entry's mirror. A file that lists a pair both ways must list all so, and alike; each is then taken once.
 * Errors are placed as `options` says. On failure the matrix is unchanged. */
Status mirror_matrix(Task *task, const TextLayout *layout, const AssembleOptions *options, Matrix *matrix);
