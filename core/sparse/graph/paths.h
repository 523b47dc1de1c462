/* The two methods of graph_shortest_paths. `weighted` has f64 values, and `distances` starts infinite. */
#pragma once

#include "core/sparse/graph/edges.h"

Status paths_by_buckets(const Edges *edges, const Matrix *weighted, Index source, double *distances);
Status paths_with_negative_weights(const Edges *edges, const Matrix *weighted, Index source, double *distances);
