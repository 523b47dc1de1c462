#include "core/execute/kernels/vectors.h"

#include "core/execute/constants.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/exact.h"
#include "core/sparse/memo.h"
#include "core/sparse/vector/vector_product.h"

static bool has_effects(const Operator *op) { return op && op->kind == OPERATOR_CUSTOM && op->custom.is_serial; }

/* Whether the kernels for vectors can take it. A band keeps its own axes. */
static bool is_listable(const Machine *machine, const Sparse *sparse) {
    return sparse_is_vector(sparse) && sparse->columns <= MAX_AXIS_COUNT && !machine->band;
}

/* Its dense form, or a view of it if it is full. False if it has neither. */
static bool find_dense(Machine *machine, Sparse *vector, DenseVector *dense) {
    bool is_full = !vector->dense.present && sparse_entries(machine, vector) == vector->columns;
    if (is_full) *dense = dense_vector_view(sparse_list(machine, vector));
    if (!is_full && sparse_wants_dense_form(machine, vector)) *dense = vector->dense;
    return is_full || vector->dense.present;
}

static Sparse *mask_of(Machine *machine, const Operation *op, const Sparse *masked) {
    const Value *value = op->code == GRAPHBLAS_SELECT_MASK ? operand_of(op, 1) : graphblas_mask(op);
    Sparse *mask = value ? value_sparse(machine, value) : NULL;
    if (mask) require_same_shape(machine, "the tensor and its mask", sparse_shape(masked), sparse_shape(mask));
    return mask;
}

static Storage *apply_mask(Machine *machine, const Operation *op, const Matrix *list, Sparse *mask) {
    bool complement = graphblas_flag(op, "mask_complement");
    Storage *storage = storage_create(machine);
    DenseVector dense;
    machine_check(machine, find_dense(machine, mask, &dense)
                               ? vector_select(machine->task, list, &dense, complement, &storage->matrix)
                               : matrix_select_mask(machine->task, list, (Mask){sparse_list(machine, mask), complement},
                                                    &storage->matrix));
    return storage;
}

static const Matrix *masked_list(Machine *machine, const Operation *op, Sparse *vector) {
    const Matrix *list = sparse_list(machine, vector);
    Sparse *mask = mask_of(machine, op, vector);
    return mask ? &apply_mask(machine, op, list, mask)->matrix : list;
}

const Matrix *narrow_mask(Machine *machine, Sparse *mask, const Matrix *left, const Matrix *right) {
    enum { FAR_SMALLER = 4 };
    DenseVector dense;
    if (!is_listable(machine, mask) ||
        matrix_entries(left) + matrix_entries(right) > sparse_entries(machine, mask) / FAR_SMALLER ||
        !find_dense(machine, mask, &dense))
        return NULL;
    Storage *either = storage_create(machine), *met = storage_create(machine);
    Operator first = operator_known(OPERATOR_FIRST, left->type);
    machine_check(machine, matrix_union(machine->task, left, right, NO_MASK, &first, &either->matrix));
    machine_check(machine, vector_select(machine->task, &either->matrix, &dense, false, &met->matrix));
    return &met->matrix;
}

Storage *select_in_vector(Machine *machine, const Operation *op, Sparse *vector) {
    if (!is_listable(machine, vector)) return NULL;
    Sparse *mask = mask_of(machine, op, vector);
    if (graphblas_flag(op, "mask_complement") || sparse_entries(machine, vector) <= sparse_entries(machine, mask))
        return apply_mask(machine, op, sparse_list(machine, vector), mask);
    const Matrix *list = sparse_list(machine, mask);
    DenseVector dense;
    if (!find_dense(machine, vector, &dense)) return NULL;
    Storage *storage = storage_create(machine);
    machine_check(machine, vector_intersect(machine->task, list, &dense, true, NULL, &storage->matrix));
    return storage;
}

Storage *intersect_vectors(Machine *machine, const Operation *op, Sparse *left, Sparse *right,
                           const Operator *combine) {
    if (!is_listable(machine, left) || has_effects(combine)) return NULL;
    bool left_is_larger = sparse_entries(machine, left) > sparse_entries(machine, right);
    const Matrix *list = masked_list(machine, op, left_is_larger ? right : left);
    DenseVector dense;
    if (!find_dense(machine, left_is_larger ? left : right, &dense)) return NULL;
    Storage *storage = storage_create(machine);
    machine_check(machine, vector_intersect(machine->task, list, &dense, left_is_larger, combine, &storage->matrix));
    return storage;
}

/* Whether it is full, and nothing else can see its values: no copy, no operand of the running op and no caller. */
static bool can_overwrite(const Sparse *vector) {
    const Storage *storage = vector->storage;
    return storage && !vector->dense.present && storage->object.references == 1 && vector_is_full(&storage->matrix) &&
           !(storage->matrix.borrowed & MATRIX_VALUES) && !storage->transpose.row_start;
}

/* First deletes the entries at which `removed`, if not NULL, has one. The lists must have been taken already. */
static bool change_in_place(Machine *machine, Sparse *target, const Matrix *removed, const Matrix *list,
                            bool target_is_left, const Operator *combine) {
    bool overwrites = !removed && can_overwrite(target);
    if (!overwrites && !sparse_wants_dense_form(machine, target)) return false;
    DenseVector view = overwrites ? dense_vector_view(&target->storage->matrix) : (DenseVector){0};
    DenseVector *dense = overwrites ? &view : &target->dense;
    if (removed) dense_vector_remove(dense, removed);
    sparse_note_change(target);
    machine_check(machine, dense_vector_update(machine->task, dense, list, target_is_left, combine));
    return true;
}

Sparse *unite_vectors(Machine *machine, const Operation *op, const Operator *combine) {
    Sparse *operands[] = {operand_sparse(machine, op, 0), operand_sparse(machine, op, 1)};
    if (!is_listable(machine, operands[0]) || has_effects(combine) || graphblas_mask(op)) return NULL;
    size_t larger = sparse_entries(machine, operands[1]) > sparse_entries(machine, operands[0]);
    Sparse *target = operands[larger];
    if (target->object.references > 1 || !machine_is_last_use(machine, op, operand_of(op, larger))) return NULL;
    sparse_require_type(machine, target, result_type(op, 0));
    const Matrix *list = sparse_list(machine, operands[!larger]);
    return change_in_place(machine, target, NULL, list, larger == 0, combine) ? target : NULL;
}

bool update_vector(Machine *machine, const Operation *op, Sparse *output, Sparse *input, const Operator *accumulate) {
    if (!is_listable(machine, output) || has_effects(accumulate)) return false;
    Sparse *mask = mask_of(machine, op, output);
    bool complement = graphblas_flag(op, "mask_complement");
    /* These delete entries that no small operand lists. */
    if (mask && (graphblas_flag(op, "replace") || (!accumulate && complement && mask != output))) return false;
    if (mask && !accumulate && sparse_entries(machine, mask) > sparse_entries(machine, output)) return false;
    const Matrix *list = masked_list(machine, op, input);
    return change_in_place(machine, output, accumulate || complement ? NULL : sparse_list(machine, mask), list, true,
                           accumulate);
}

/* Products. */

typedef struct ScratchObject {
    Object object;
    VectorScratch scratch;
} ScratchObject;

static void clear_scratch(Object *object) { vector_scratch_free(&((ScratchObject *)object)->scratch); }

/* Made on first use, and kept for the rest of the run. */
static VectorScratch *vector_scratch(Machine *machine) {
    static const ObjectClass class = {"scratch for vectors", clear_scratch};
    ScratchObject *held = map_get(&machine->constants, &class);
    if (!held) {
        held = object_create(machine, &class, sizeof *held);
        map_put(&machine->context->arena, &machine->constants, &class, object_retain(held));
    }
    return &held->scratch;
}

/* Whether arrays over both axes are in proportion to the entries. */
static bool has_short_axes(const Matrix *matrix) {
    return !matrix->rows.coordinates && !matrix->columns.coordinates &&
           !axis_wants_compression(MAXIMUM(matrix->rows.extent, matrix->columns.extent), matrix_entries(matrix));
}

/* A transpose is built once going without it has cost as much, or if an earlier run on the same matrix wanted it too.
 */
static bool repays_transpose(Machine *machine, Storage *storage, double saving) {
    enum { NANOSECONDS_TO_TRANSPOSE = 5 }; /* an entry */
    if (saving <= 0) return false;
    bool is_first_wish = storage->time_without_transpose == 0;
    storage->time_without_transpose += saving;
    return (is_first_wish && matrix_memo_repays_transpose(machine->task, &storage->matrix)) ||
           storage->time_without_transpose > NANOSECONDS_TO_TRANSPOSE * (double)matrix_entries(&storage->matrix);
}

/* Gives the product its matrices, or returns false. `pushes_transpose`: a push goes along the tensor's columns. */
static bool choose_direction(Machine *machine, Sparse *matrix, bool pushes_transpose, VectorProduct *product,
                             VectorCosts *costs, Direction *direction) {
    Storage *storage = sparse_storage(machine, matrix);
    if (!has_short_axes(&storage->matrix)) return false;
    const Direction stored = pushes_transpose == matrix->flipped ? DIRECTION_PUSH : DIRECTION_PULL, other = !stored;
    const MatrixMemo *memo = matrix_memo_find(machine->task, &storage->matrix);
    bool has_transpose = storage->transpose.row_start || (memo && memo->transpose);
    product->matrices[stored] = &storage->matrix;
    if (!has_transpose) {
        *costs = vector_product_costs(&machine->task->budget, product);
        has_transpose = repays_transpose(machine, storage, costs->time[stored] - costs->time[other]);
    }
    if (has_transpose) {
        const Matrix *transpose = sparse_matrix(machine, matrix, !matrix->flipped);
        product->matrices[other] = has_short_axes(transpose) ? transpose : NULL;
        *costs = vector_product_costs(&machine->task->budget, product);
    }
    *direction = product->matrices[other] && costs->time[other] < costs->time[stored] ? other : stored;
    return true;
}

/* Bounding an integer product takes a pass over the matrix, so a short one checks each of its terms instead. */
static bool make_exact(Machine *machine, Sparse *vector, Product *product) {
    enum { SHORT_SHARE = 16 };
    if (!machine->has_exact_integers || value_kind(product->multiply.type) != VALUE_KIND_INTEGER) return true;
    product_check_terms(product);
    return sparse_entries(machine, vector) <= vector->columns / SHORT_SHARE;
}

Storage *multiply_with_vector(Machine *machine, const FusedChain *ops, const Product *given) {
    Sparse *left = value_sparse(machine, ops->left.value), *right = value_sparse(machine, ops->right.value);
    const bool matrix_is_left = sparse_is_vector(right);
    Sparse *vector = matrix_is_left ? right : left, *matrix = matrix_is_left ? left : right;
    Sparse *mask = ops->mask.value ? value_sparse(machine, ops->mask.value) : NULL;
    Product exact = *given;
    if (!is_listable(machine, vector) || sparse_is_vector(matrix) || has_effects(&given->multiply) ||
        has_effects(&given->add.combine) || (mask && !is_listable(machine, mask)) ||
        !make_exact(machine, vector, &exact))
        return NULL;
    VectorProduct product = {sparse_list(machine, vector), .matrix_is_left = matrix_is_left,
                             .mask_complement = given->mask_complement, exact.add, exact.multiply};
    bool pushes_transpose = matrix_is_left != (matrix_is_left ? ops->left : ops->right).transposed;
    if (mask && sparse_wants_dense_form(machine, mask))
        product.dense_mask = &mask->dense;
    else if (mask)
        product.listed_mask = sparse_list(machine, mask);
    VectorCosts costs;
    Direction direction;
    if (!choose_direction(machine, matrix, pushes_transpose, &product, &costs, &direction)) return NULL;
    Storage *sums = storage_create(machine);
    machine_check(machine,
                  vector_multiply(machine->task, &product, &costs, direction, vector_scratch(machine), &sums->matrix));
    if (!sums->matrix.row_start) return NULL;
    if (sums->matrix.type != VALUE_I128) return sums;
    Step narrow = exact_cast(VALUE_I128, exact.multiply.type, exact.multiply.place);
    Storage *storage = storage_create(machine);
    machine_check(machine,
                  chain_to_matrix(machine->task, &(Chain){.input = {&sums->matrix}, &narrow, 1}, &storage->matrix));
    return storage;
}

void apply_to_product(Machine *machine, Storage *product, Chain *chain) {
    for (; chain->step_count; chain->steps++, chain->step_count--) {
        const Operator *op = &chain->steps->op;
        if (chain->steps->kind != STEP_APPLY || op->result_type != op->type || has_effects(op)) return;
        machine_check(machine, vector_apply(machine->task, &product->matrix, op));
    }
}
