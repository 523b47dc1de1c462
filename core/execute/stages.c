#include "core/execute/stages.h"

#include "core/dialects/graphblas/fused.h"

double operation_weight(const Operation *op) {
    enum { OF_PRODUCT = 20 };
    if (op->code == GRAPHBLAS_FUSED || op->code == GRAPHBLAS_BY_ROWS) return block_weight(body_of(op, 0));
    if (fused_role(op) == FUSED_MULTIPLY || op->code == GRAPHBLAS_DENSE_MULTIPLY || op->code == GRAPHBLAS_EINSUM ||
        op->code == GRAPHBLAS_ALGORITHM)
        return OF_PRODUCT;
    return opcode_dialect(op->code) == DIALECT_GRAPHBLAS && !has_trait(op, TRAIT_TERMINATOR);
}

double block_weight(const Block *block) {
    double weight = 0;
    FOR_EACH_OPERATION (op, block) weight += operation_weight(op);
    return weight;
}

void begin_partial_stage(Machine *machine, double share) {
    double end = machine->weight_before + share * (machine->weight_done - machine->weight_before);
    if (machine->begin_stage) machine->begin_stage(machine->stage_user, end / machine->weight);
}

void begin_operation_stage(Machine *machine, const Operation *op) {
    if (!machine->begin_stage) return;
    if (machine->weight == 0) machine->weight = block_weight(op->block);
    machine->weight_before = machine->weight_done;
    machine->weight_done += operation_weight(op);
    if (op->code != GRAPHBLAS_BY_ROWS) begin_partial_stage(machine, 1);
}
