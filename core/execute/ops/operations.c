#include "core/execute/ops/operations.h"

static void execute_constant(Machine *machine, Operation *op) {
    if (!constant_is_only_converted(op)) set_result(machine, op, constant_datum(machine, op));
}

const OperationTable standard_operations = {
    .arithmetic = execute_arithmetic,
    .constant = execute_constant,
    .dialects = {[DIALECT_COMPLEX] = execute_arithmetic,
                 [DIALECT_SPIRV] = execute_spirv,
                 [DIALECT_MEMREF] = execute_dense,
                 [DIALECT_TENSOR] = execute_dense,
                 [DIALECT_SPARSE_TENSOR] = execute_sparse_tensor,
                 [DIALECT_GRAPHBLAS] = execute_graphblas},
    .control = execute_control,
};
