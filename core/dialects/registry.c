#include "core/dialects/registry.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/builtin/builtin.h"
#include "core/dialects/cf/cf.h"
#include "core/dialects/complex/complex.h"
#include "core/dialects/func/func.h"
#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/legacy/upgrade.h"
#include "core/dialects/llvm/llvm.h"
#include "core/dialects/math/math.h"
#include "core/dialects/memref/memref.h"
#include "core/dialects/scf/scf.h"
#include "core/dialects/shape/shape.h"
#include "core/dialects/sparse_tensor/sparse_tensor.h"
#include "core/dialects/spirv/spirv.h"
#include "core/dialects/tensor/tensor.h"
#include "core/dialects/ub/ub.h"

static const Dialect *const dialects[DIALECT_COUNT] = {
    [DIALECT_CF] = &cf_dialect,           [DIALECT_SCF] = &scf_dialect,
    [DIALECT_BUILTIN] = &builtin_dialect, [DIALECT_SHAPE] = &shape_dialect,
    [DIALECT_FUNC] = &func_dialect,       [DIALECT_ARITH] = &arith_dialect,
    [DIALECT_MATH] = &math_dialect,       [DIALECT_UB] = &ub_dialect,
    [DIALECT_SPIRV] = &spirv_dialect,     [DIALECT_SPARSE_TENSOR] = &sparse_tensor_dialect,
    [DIALECT_LLVM] = &llvm_dialect,       [DIALECT_GRAPHBLAS] = &graphblas_dialect,
    [DIALECT_COMPLEX] = &complex_dialect, [DIALECT_TENSOR] = &tensor_dialect,
    [DIALECT_MEMREF] = &memref_dialect,
};

const Registry standard_registry = {.dialects = dialects,
                                    .dialect_count = DIALECT_COUNT,
                                    .module_code = BUILTIN_MODULE,
                                    .find_old_spelling = find_old_spelling,
                                    .upgrade = upgrade_operation};
