/* The graphblas ops. Those that compute on values are handed to kernels/. */
#include "core/execute/kernels/chains.h"
#include "core/execute/kernels/elementwise.h"
#include "core/execute/kernels/operators.h"
#include "core/execute/ops/operations.h"
#include "core/execute/stages.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/sparse/parallel.h"

static Sparse *diagonal(Machine *machine, const Operation *op, Sparse *input) {
    Shape shape = sparse_shape(input);
    if (shape.order == 2 && input->rows != input->columns)
        machine_fail(machine, "only a square matrix has a diagonal, and this one is %s", shape_text(&shape).text);
    if (result_type(op, 0)->rank == (uint32_t)shape.order) refuse_operation(machine, op);
    const Matrix *matrix = &sparse_storage(machine, input)->matrix;
    Storage *storage = storage_create(machine);
    machine_check(machine,
                  (shape.order == 1 ? matrix_from_diagonal : matrix_diagonal)(machine->task, matrix, &storage->matrix));
    return sparse_create(machine, result_type(op, 0), storage, false);
}

static Sparse *complement(Machine *machine, const Operation *op, Sparse *input) {
    ValueType type = sparse_value_type(machine, result_type(op, 0));
    Element value = datum_to_element(machine, operand_datum(machine, op, 1), operand_type(op, 1));
    const Matrix *matrix = &sparse_storage(machine, input)->matrix;
    machine_spend(machine, MINIMUM(saturating_multiply(input->rows, input->columns), UINT32_MAX));
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_uniform_complement(machine->task, matrix, type, value, &storage->matrix));
    return sparse_create(machine, result_type(op, 0), storage, input->flipped);
}

static Sparse *from_coordinates(Machine *machine, const Operation *op) {
    const Type *type = result_type(op, 0);
    const Dense *coordinates = datum_dense(machine, operand_datum(machine, op, 0));
    const Dense *values = datum_dense(machine, operand_datum(machine, op, 1));
    if ((size_t)coordinates->shape[0] != values->count || coordinates->shape[1] != type->rank)
        machine_fail(machine, "the shapes do not match: %zu values need %zu x %u indices, not %s", values->count,
                     values->count, type->rank, describe_extents(machine, 2, coordinates->shape));
    int64_t shape[2];
    for (uint32_t mode = 0; mode < type->rank; mode++) shape[mode] = (int64_t)operand_bits(machine, op, 2 + mode);
    return sparse_from_coordinates(machine, type, shape, coordinates, values, DUPLICATES_ERROR);
}

static void to_coordinates(Machine *machine, const Operation *op, Sparse *input) {
    const Matrix *matrix = sparse_matrix(machine, input, false);
    int64_t shape[] = {(int64_t)matrix_entries(matrix), sparse_shape(input).order};
    Dense *coordinates = dense_create(machine, result_type(op, 0)->element, 2, shape);
    Dense *values = dense_create(machine, result_type(op, 1)->element, 1, shape);
    datum_require_shape(machine, datum_of_object(coordinates), result_type(op, 0));
    datum_require_shape(machine, datum_of_object(values), result_type(op, 1));
    machine_check(machine, matrix_list_coordinates(machine->task, matrix, (int)shape[1], coordinates->data));
    machine_check(machine,
                  parallel_copy(machine->task, values->data, matrix->values, values->count * value_size(matrix->type)));
    machine_set(machine, result_of(op, 0), datum_of_object(coordinates));
    machine_set(machine, result_of(op, 1), datum_of_object(values));
}

static Sparse *view_as(Machine *machine, const Operation *op, Sparse *input) {
    Storage *storage = sparse_storage(machine, input);
    return sparse_create(machine, result_type(op, 0), storage, input->flipped != (op->code == GRAPHBLAS_TRANSPOSE));
}

/* The result of an op that has one, if it is not a chain. */
static bool compute(Machine *machine, const Operation *op, Datum *result) {
    switch (op->code) {
    case GRAPHBLAS_SIZE:
    case GRAPHBLAS_NUM_ROWS:
    case GRAPHBLAS_NUM_COLS:
        *result = datum_of_bits(datum_extent(machine, operand_datum(machine, op, 0), op->code == GRAPHBLAS_NUM_COLS));
        return true;
    case GRAPHBLAS_FROM_COO: *result = datum_of_object(from_coordinates(machine, op)); return true;
    case GRAPHBLAS_FROM_DENSE:
    case GRAPHBLAS_FUSED: return false;
    default: break;
    }
    Sparse *input = value_sparse(machine, graphblas_input(op)), *output = input;
    bool is_identity = op->code == GRAPHBLAS_APPLY && role_name(machine, op, YIELD_TRANSFORM_OUT) == NAMED_IDENTITY;
    if (graphblas_returns_input(op) && (is_identity || !graphblas_flag(op, "in_place"))) {
        *result = datum_of_object(input);
        return true;
    }
    switch (op->code) {
    case GRAPHBLAS_NUM_VALS: *result = datum_of_bits(sparse_entries(machine, input)); return true;
    case GRAPHBLAS_EQUAL:
        *result = datum_of_bits(sparse_equal(machine, input, operand_sparse(machine, op, 1)));
        return true;
    case GRAPHBLAS_DUP:
    case GRAPHBLAS_CONVERT_LAYOUT:
    case GRAPHBLAS_TRANSPOSE: output = view_as(machine, op, input); break;
    case GRAPHBLAS_DIAG: output = diagonal(machine, op, input); break;
    case GRAPHBLAS_SELECT_MASK: output = sparse_select_mask(machine, input, op); break;
    case GRAPHBLAS_UNION:
    case GRAPHBLAS_UNION_GENERIC: output = sparse_merge(machine, op, true); break;
    case GRAPHBLAS_INTERSECT:
    case GRAPHBLAS_INTERSECT_GENERIC: output = sparse_merge(machine, op, false); break;
    case GRAPHBLAS_UNIFORM_COMPLEMENT: output = complement(machine, op, input); break;
    default: return false;
    }
    *result = datum_of_object(output);
    return true;
}

void execute_graphblas(Machine *machine, Operation *op) {
    context_check_budget(machine->context);
    if (op->code != GRAPHBLAS_LOOKUP && !machine->band) begin_operation_stage(machine, op);
    Datum result;
    switch (op->code) {
    case GRAPHBLAS_BY_ROWS: execute_by_rows(machine, op); break;
    case GRAPHBLAS_LOOKUP:
    case GRAPHBLAS_RESHAPE:
    case GRAPHBLAS_SLICE:
    case GRAPHBLAS_DENSE_MULTIPLY:
    case GRAPHBLAS_EINSUM:
    case GRAPHBLAS_ALGORITHM: execute_on_arrays(machine, op); break;
    case GRAPHBLAS_COMMENT: break;
    case GRAPHBLAS_PRINT:
    case GRAPHBLAS_PRINT_TENSOR: execute_print(machine, op); break;
    case GRAPHBLAS_UPDATE:
    case GRAPHBLAS_UPDATE_GENERIC: sparse_update(machine, op); break;
    case GRAPHBLAS_TO_COO: to_coordinates(machine, op, operand_sparse(machine, op, 0)); break;
    case GRAPHBLAS_MATRIX_SELECT_RANDOM: execute_select_random(machine, op); break;
    default:
        if (compute(machine, op, &result))
            set_result(machine, op, result);
        else
            execute_chain(machine, op);
    }
}
