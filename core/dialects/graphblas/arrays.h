/* What the ops on tensors of any rank, and the graph algorithms, hold. */
#pragma once

#include "core/dialects/graphblas/graphblas.h"

enum { GRAPHBLAS_MAX_RANK = 16, GRAPHBLAS_MAX_FACTORS = 16 };

typedef enum Algorithm {
    ALGORITHM_BFS,
    ALGORITHM_SHORTEST_PATHS,
    ALGORITHM_PAGERANK,
    ALGORITHM_COMPONENTS,
    ALGORITHM_TRIANGLES,
    ALGORITHM_K_TRUSS,
    ALGORITHM_JACCARD,
    ALGORITHM_COUNT,
} Algorithm;

/* An 'i' stands for i64, and an 'f' for f64. */
typedef struct AlgorithmRow {
    const char *name;
    const char *parameters;
    uint32_t rank; /* of the result: a number, a dense vector or a sparse matrix */
    char element;
} AlgorithmRow;
extern const AlgorithmRow algorithm_rows[ALGORITHM_COUNT];

/* ALGORITHM_COUNT if there is none. */
Algorithm algorithm_named(Text name);
