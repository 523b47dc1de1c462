/* The hooks that the rows of graphblas.def name. Private to the dialect. */
#pragma once

#include "core/dialects/graphblas/graphblas.h"

typedef void GraphblasParser(Parser *parser, OperationState *state);
typedef void GraphblasPrinter(Printer *printer, const Operation *op);
typedef void GraphblasVerifier(Context *context, const Operation *op);

GraphblasParser graphblas_parse_plain, graphblas_parse_grouped, graphblas_parse_update, graphblas_parse_from_coo,
    graphblas_parse_yield;
GraphblasPrinter graphblas_print_plain, graphblas_print_grouped, graphblas_print_update, graphblas_print_from_coo,
    graphblas_print_yield;
GraphblasVerifier graphblas_verify_num_vals, graphblas_verify_dup, graphblas_verify_convert_layout,
    graphblas_verify_cast, graphblas_verify_transpose, graphblas_verify_diag, graphblas_verify_select,
    graphblas_verify_select_generic, graphblas_verify_select_mask, graphblas_verify_apply,
    graphblas_verify_apply_generic, graphblas_verify_reduce_to_vector, graphblas_verify_reduce_to_vector_generic,
    graphblas_verify_reduce_to_scalar, graphblas_verify_reduce_to_scalar_generic, graphblas_verify_multiply,
    graphblas_verify_multiply_generic, graphblas_verify_multiply_reduce, graphblas_verify_elementwise,
    graphblas_verify_update, graphblas_verify_uniform_complement, graphblas_verify_equal,
    graphblas_verify_select_random, graphblas_verify_from_coo, graphblas_verify_to_coo, graphblas_verify_print,
    graphblas_verify_print_tensor, graphblas_verify_top_k, graphblas_verify_fused, graphblas_verify_by_rows,
    graphblas_verify_from_dense, graphblas_verify_to_dense, graphblas_verify_lookup, graphblas_verify_reshape,
    graphblas_verify_slice, graphblas_verify_dense_multiply, graphblas_verify_einsum, graphblas_verify_algorithm;

/* Of a generic op: that it has enough regions, and then that each has a role, its arguments and its yield. */
GraphblasVerifier graphblas_verify_region_count, graphblas_verify_regions;
