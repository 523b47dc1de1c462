#include "core/passes/mutable_tensors.h"

#include "core/ir/types.h"

static bool is_sparse(const Type *type) { return type->kind == TYPE_TENSOR && type->encoding; }

bool operation_touches_sparse_tensor(const Operation *root) {
    for (const Operation *op = root; op; op = walk_next(op, root)) {
        for (uint32_t index = 0; index < op->operand_count; index++)
            if (is_sparse(operand_type(op, index))) return true;
        for (uint32_t index = 0; index < op->result_count; index++)
            if (is_sparse(result_type(op, index))) return true;
    }
    return false;
}
