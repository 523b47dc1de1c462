#include "core/execute/kernels/elementwise.h"

#include <math.h>

#include "core/execute/kernels/operators.h"
#include "core/execute/kernels/vectors.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/exact.h"

static bool is_flipped(Machine *machine, Sparse *sparse) {
    sparse_storage(machine, sparse);
    return sparse->flipped;
}

/* What union, intersect and update share. */
typedef struct AlignedOperands {
    const Matrix *left, *right;
    Mask mask;
    bool flipped;
} AlignedOperands;

static Mask mask_for(Machine *machine, const Operation *op, const Sparse *masked, AlignedOperands aligned) {
    const Value *value = op->code == GRAPHBLAS_SELECT_MASK ? operand_of(op, 1) : graphblas_mask(op);
    if (!value) return NO_MASK;
    Sparse *mask = value_sparse(machine, value);
    require_same_shape(machine, "the tensor and its mask", sparse_shape(masked), sparse_shape(mask));
    const Matrix *narrow = aligned.right ? narrow_mask(machine, mask, aligned.left, aligned.right) : NULL;
    return (Mask){narrow ? narrow : sparse_matrix(machine, mask, aligned.flipped),
                  graphblas_flag(op, "mask_complement")};
}

Sparse *sparse_select_mask(Machine *machine, Sparse *sparse, const Operation *op) {
    Storage *selected = select_in_vector(machine, op, sparse);
    if (selected) return sparse_create(machine, result_type(op, 0), selected, false);
    bool flipped = is_flipped(machine, sparse);
    const Matrix *matrix = sparse_matrix(machine, sparse, flipped);
    Mask mask = mask_for(machine, op, sparse, (AlignedOperands){.flipped = flipped});
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_select_mask(machine->task, matrix, mask, &storage->matrix));
    return sparse_create(machine, result_type(op, 0), storage, flipped);
}

static AlignedOperands align_operands(Machine *machine, const Operation *op, Sparse *left, Sparse *right,
                                      const Operator *combine) {
    bool reads_coordinates = combine && (operator_traits(combine) & (OPERATOR_READS_ROW | OPERATOR_READS_COLUMN));
    AlignedOperands aligned = {.flipped = !reads_coordinates && is_flipped(machine, left)};
    aligned.left = sparse_matrix(machine, left, aligned.flipped);
    aligned.right = sparse_matrix(machine, right, aligned.flipped);
    aligned.mask = mask_for(machine, op, left, aligned);
    return aligned;
}

static Operator combiner(Machine *machine, const Operation *op, YieldKind kind, const Type *result) {
    const Type *type = operand_type(op, 0);
    sparse_value_type(machine, result);
    Operator combine = role_operator(machine, (Role){op, kind, type->element, result->element, type->rank == 1});
    if (machine->has_exact_integers) operator_make_exact(&combine, INFINITY, INFINITY);
    return combine;
}

Sparse *sparse_merge(Machine *machine, const Operation *op, bool is_union) {
    Operator combine = combiner(machine, op, YIELD_MULT, result_type(op, 0));
    Sparse *left = operand_sparse(machine, op, 0), *right = operand_sparse(machine, op, 1);
    require_same_shape(machine, "the operands", sparse_shape(left), sparse_shape(right));
    Sparse *united = is_union ? unite_vectors(machine, op, &combine) : NULL;
    if (united) return united;
    /* The union of full vectors is their intersection, which needs no merge. */
    is_union &= !sparse_is_vector(left) ||
                MINIMUM(sparse_entries(machine, left), sparse_entries(machine, right)) < left->columns;
    Storage *storage = is_union ? NULL : intersect_vectors(machine, op, left, right, &combine);
    if (storage) return sparse_create(machine, result_type(op, 0), storage, false);
    AlignedOperands aligned = align_operands(machine, op, left, right, &combine);
    storage = storage_create(machine);
    machine_check(machine, (is_union ? matrix_union : matrix_intersect)(machine->task, aligned.left, aligned.right,
                                                                        aligned.mask, &combine, &storage->matrix));
    Sparse *result = sparse_create(machine, result_type(op, 0), storage, aligned.flipped);
    /* A vector that grows by unions earns its dense form as one that is updated does. */
    if (is_union) result->entries_passed = MAXIMUM(left->entries_passed, right->entries_passed);
    return result;
}

void sparse_update(Machine *machine, const Operation *op) {
    Sparse *input = operand_sparse(machine, op, 0), *output = operand_sparse(machine, op, 1);
    Operator known;
    const Operator *accumulate = NULL;
    if (op->code == GRAPHBLAS_UPDATE_GENERIC || role_name(machine, op, YIELD_ACCUMULATE) != NAMED_NONE) {
        known = combiner(machine, op, YIELD_ACCUMULATE, operand_type(op, 1));
        accumulate = &known;
    }
    require_same_shape(machine, "the operands", sparse_shape(output), sparse_shape(input));
    if (!accumulate && !graphblas_mask(op)) {
        Storage *storage = sparse_storage(machine, input);
        sparse_replace_storage(machine, output, storage, input->flipped, false);
        return;
    }
    if (update_vector(machine, op, output, input, accumulate)) return;
    AlignedOperands aligned = align_operands(machine, op, output, input, accumulate);
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_update(machine->task, aligned.left, aligned.right, aligned.mask, accumulate,
                                         graphblas_flag(op, "replace"), &storage->matrix));
    sparse_replace_storage(machine, output, storage, aligned.flipped, false);
}

bool sparse_equal(Machine *machine, Sparse *left, Sparse *right) {
    bool flipped = is_flipped(machine, left), equal;
    const Matrix *matrix = sparse_matrix(machine, left, flipped);
    machine_check(machine, matrix_equal(machine->task, matrix, sparse_matrix(machine, right, flipped), &equal));
    return equal;
}
