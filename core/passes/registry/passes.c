#include "core/passes/passes.h"

#include "core/passes/graphblas/graphblas_passes.h"
#include "core/passes/lower/graphblas_lower.h"

const PassDefinition *const standard_passes[] = {
    &canonicalize_pass,        &cse_pass,
    &shape_check_pass,         &inline_pass,
    &symbol_dce_pass,          &loop_invariant_code_motion_pass,
    &simplify_remainders_pass, &graphblas_structuralize_pass,
    &graphblas_dwim_pass,      &graphblas_optimize_pass,
    &graphblas_by_rows_pass,   &graphblas_fuse_pass,
    &graphblas_lower_pass,     NULL,
};
