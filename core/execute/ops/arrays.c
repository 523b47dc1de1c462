/* The graphblas ops that take dense tensors or any rank, and the graph algorithms. */
#include "core/dialects/graphblas/arrays.h"

#include "core/execute/arrays.h"
#include "core/execute/ops/operations.h"
#include "core/sparse/dense/dense.h"
#include "core/sparse/dense/einsum.h"
#include "core/sparse/elementwise/rearrange.h"
#include "core/sparse/graph/graph.h"

static Tensor operand_tensor(Machine *machine, const Operation *op, size_t index) {
    return datum_tensor(machine, operand_datum(machine, op, index));
}

static Datum look_up(Machine *machine, const Operation *op) {
    Sparse *sparse = operand_sparse(machine, op, 0);
    uint64_t row = op->operand_count == 3 ? operand_bits(machine, op, 1) : 0;
    uint64_t column = operand_bits(machine, op, op->operand_count - 1);
    Element value = {.c128 = {0, 0}};
    matrix_look_up(sparse_matrix(machine, sparse, false), &row, &column, 1, &value);
    return datum_from_element(machine, value, result_type(op, 0));
}

/* ---- Other shapes ---- */

/* Saturates at 2^126. */
static unsigned __int128 count_elements(const Shape *shape) {
    const unsigned __int128 most = (unsigned __int128)1 << 126;
    unsigned __int128 count = 1;
    for (int mode = 0; mode < shape->order; mode++)
        count = shape->sizes[mode] && count > most / shape->sizes[mode] ? most : count * shape->sizes[mode];
    return count;
}

static Shape reshaped(Machine *machine, const Operation *op, const Shape *from) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    Shape shape = {(int)output->rank};
    bool fits = true;
    for (uint32_t mode = 0, dynamic = 0; mode < output->rank; mode++) {
        while (output->shape[mode] == DYNAMIC && input->shape[dynamic] != DYNAMIC) dynamic++;
        shape.sizes[mode] = output->shape[mode] == DYNAMIC ? from->sizes[dynamic++] : (uint64_t)output->shape[mode];
        fits &= shape.sizes[mode] <= MAX_EXTENT;
    }
    if (!fits || count_elements(&shape) != count_elements(from) || count_elements(from) >> 126)
        machine_fail(machine, "cannot reshape %s to %s", shape_text(from).text, shape_text(&shape).text);
    return shape;
}

/* A vector, a single row and a single column have the same storage. NULL for any other shapes. */
static Sparse *reshape_line(Machine *machine, const Operation *op, Sparse *sparse, const Shape *shape) {
    bool was_column = sparse->rows != 1, is_column = shape->order == 2 && shape->sizes[0] != 1;
    if ((was_column && sparse->columns != 1) || shape->order > 2 || (is_column && shape->sizes[1] != 1)) return NULL;
    Storage *storage = sparse_storage(machine, sparse);
    bool flipped = sparse->flipped != (was_column != is_column);
    if (shape->order == 1 && flipped) {
        const Matrix *column = &storage->matrix;
        storage = storage_create(machine);
        machine_check(machine, matrix_transpose(machine->task, column, &storage->matrix));
        flipped = false;
    }
    return sparse_create(machine, result_type(op, 0), storage, flipped);
}

static Datum reshape(Machine *machine, const Operation *op) {
    Datum input = operand_datum(machine, op, 0);
    if (datum_is(input, &sparse_class)) {
        Sparse *sparse = datum_sparse(machine, input);
        Shape from = sparse_shape(sparse), shape = reshaped(machine, op, &from);
        Sparse *line = reshape_line(machine, op, sparse, &shape);
        if (line) return datum_of_object(line);
    }
    Tensor tensor = datum_tensor(machine, input);
    Shape shape = reshaped(machine, op, &tensor.shape);
    TensorObject *held = tensor_object_create(machine);
    if (!tensor_is_dense(&tensor)) {
        machine_check(machine, tensor_reshape(machine->task, &tensor, &shape, &held->tensor));
        return datum_from_tensor(machine, held, result_type(op, 0));
    }
    tensor.dense.shape = shape;
    held->tensor = tensor_from_dense(tensor.dense);
    Datum view = datum_from_tensor(machine, held, result_type(op, 0));
    Dense *source = datum_dense(machine, input);
    datum_dense(machine, view)->owner = object_retain(source->owner ? source->owner : source);
    return view;
}

/* Columns are taken as the rows of the transpose. */
static Datum slice(Machine *machine, const Operation *op) {
    Sparse *sparse = operand_sparse(machine, op, 0);
    int64_t axis = graphblas_axis(op);
    RowSelection selection = {(uint64_t)result_type(op, 0)->shape[axis]};
    if (selection.count > MAX_EXTENT) machine_fail(machine, "an extent is at most 2^60");
    if (op->operand_count == 2) {
        selection.list = operand_tensor(machine, op, 1).dense.values;
    } else {
        selection.start = attribute_int64(operation_attribute(op, "start"));
        selection.step = attribute_int64(operation_attribute(op, "step"));
    }
    bool takes_columns = axis == 1 || sparse_is_vector(sparse);
    const Matrix *matrix = sparse_matrix(machine, sparse, takes_columns);
    Storage *storage = storage_create(machine);
    machine_check(machine, matrix_take_rows(machine->task, matrix, selection, &storage->matrix));
    if (sparse_is_vector(sparse)) {
        matrix = &storage->matrix;
        storage = storage_create(machine);
        machine_check(machine, matrix_transpose(machine->task, matrix, &storage->matrix));
    }
    return datum_of_object(sparse_create(machine, result_type(op, 0), storage, axis == 1));
}

/* ---- Products ---- */

static bool is_transposed(const Operation *op, size_t index) {
    return graphblas_flag(op, index ? "transpose_b" : "transpose_a");
}

static DenseMatrix dense_factor(Machine *machine, const Operation *op, size_t index) {
    DenseArray array = operand_tensor(machine, op, index).dense;
    DenseMatrix matrix = {array.type, array.shape.sizes[0], array.shape.sizes[1], array.values};
    return is_transposed(op, index) ? dense_transposed(matrix) : matrix;
}

static SparseFactor sparse_factor(Machine *machine, const Operation *op, size_t index) {
    Sparse *sparse = operand_sparse(machine, op, index);
    Storage *storage = sparse_storage(machine, sparse);
    return (SparseFactor){&storage->matrix, sparse->flipped != is_transposed(op, index)};
}

static uint64_t outer_extent(Machine *machine, const Operation *op, size_t index) {
    return datum_extent(machine, operand_datum(machine, op, index), index != is_transposed(op, index));
}

static Datum multiply(Machine *machine, const Operation *op) {
    Task *task = machine->task;
    ValueType type = element_value_type(machine, result_type(op, 0)->element);
    DenseProduct product = dense_plus_times(type, NO_PLACE);
    product.is_exact = machine->has_exact_integers;
    TensorObject *held = tensor_object_create(machine);
    Tensor *result = &held->tensor;
    result->shape = (Shape){2, {outer_extent(machine, op, 0), outer_extent(machine, op, 1)}};
    void **values = &result->dense.values;
    if (graphblas_mask(op)) {
        const Matrix *mask = sparse_matrix(machine, operand_sparse(machine, op, 2), false);
        machine_check(machine, dense_times_dense_within(task, &product, dense_factor(machine, op, 0),
                                                        dense_factor(machine, op, 1), mask, &result->matrix));
        machine_check(machine, matrix_own(task, &result->matrix));
        return datum_from_tensor(machine, held, result_type(op, 0));
    }
    result->dense = (DenseArray){result->shape, type};
    machine_spend(machine, MINIMUM(shape_elements(&result->shape), UINT32_MAX));
    if (type_is_sparse(operand_type(op, 0)))
        machine_check(machine, sparse_times_dense(task, &product, sparse_factor(machine, op, 0),
                                                  dense_factor(machine, op, 1), values));
    else if (type_is_sparse(operand_type(op, 1)))
        machine_check(machine, dense_times_sparse(task, &product, dense_factor(machine, op, 0),
                                                  sparse_factor(machine, op, 1), values));
    else
        machine_check(machine, dense_times_dense(task, &product, dense_factor(machine, op, 0),
                                                 dense_factor(machine, op, 1), values));
    return datum_from_tensor(machine, held, result_type(op, 0));
}

static Datum einsum(Machine *machine, const Operation *op) {
    Text subscripts = property_of(op, 0)->text;
    char *letters = memcpy(temporary_array(machine, subscripts.length + 1, 1), subscripts.data, subscripts.length);
    Tensor *tensors = temporary_array(machine, op->operand_count, sizeof *tensors);
    EinsumOperand operands[GRAPHBLAS_MAX_FACTORS];
    const char *output = strchr(letters, '>') + 1;
    for (uint32_t index = 0; index < op->operand_count; index++) {
        tensors[index] = operand_tensor(machine, op, index);
        operands[index] = (EinsumOperand){strsep(&letters, ",-"), &tensors[index]};
    }
    TensorObject *held = tensor_object_create(machine);
    Einsum sum = {operands, op->operand_count, output, !type_is_sparse(result_type(op, 0))};
    machine_check(machine, einsum_compute(machine->task, &sum, &held->tensor));
    machine_check(machine, tensor_own(machine->task, &held->tensor));
    return datum_from_tensor(machine, held, result_type(op, 0));
}

/* ---- Graphs ---- */

static Status run_algorithm(Task *task, Algorithm algorithm, Graph graph, const Element *numbers, Tensor *result) {
    int64_t *integers = NULL;
    double *reals = NULL;
    Status status;
    switch (algorithm) {
    case ALGORITHM_K_TRUSS: return graph_k_truss(task, graph, numbers[0].i64, &result->matrix);
    case ALGORITHM_JACCARD: return graph_jaccard(task, graph, &result->matrix);
    case ALGORITHM_TRIANGLES:
        TRY(dense_array_create(task, &result->shape, VALUE_I64, &result->dense));
        return graph_triangles(task, graph, result->dense.values);
    case ALGORITHM_BFS: status = graph_bfs(task, graph, numbers[0].u64, &integers); break;
    case ALGORITHM_COMPONENTS: status = graph_components(task, graph, &integers); break;
    case ALGORITHM_SHORTEST_PATHS: status = graph_shortest_paths(task, graph, numbers[0].u64, &reals); break;
    default:
        status = graph_pagerank(task, graph, (PageRankOptions){numbers[0].f64, numbers[1].f64, numbers[2].u64}, &reals);
    }
    result->dense =
        reals ? (DenseArray){result->shape, VALUE_F64, reals} : (DenseArray){result->shape, VALUE_I64, integers};
    return status;
}

static Datum algorithm(Machine *machine, const Operation *op) {
    Algorithm named = algorithm_named(property_of(op, 0)->text);
    Sparse *sparse = operand_sparse(machine, op, 0);
    Graph graph = {sparse_matrix(machine, sparse, false)};
    Element numbers[3] = {0};
    for (uint32_t index = 1; index < op->operand_count; index++)
        numbers[index - 1].u64 = operand_bits(machine, op, index);
    TensorObject *held = tensor_object_create(machine);
    held->tensor.shape = (Shape){(int)algorithm_rows[named].rank, {sparse->rows, sparse->columns}};
    machine_check(machine, run_algorithm(machine->task, named, graph, numbers, &held->tensor));
    return datum_from_tensor(machine, held, result_type(op, 0));
}

void execute_on_arrays(Machine *machine, Operation *op) {
    Datum (*compute)(Machine *, const Operation *) = op->code == GRAPHBLAS_LOOKUP           ? look_up
                                                     : op->code == GRAPHBLAS_RESHAPE        ? reshape
                                                     : op->code == GRAPHBLAS_SLICE          ? slice
                                                     : op->code == GRAPHBLAS_DENSE_MULTIPLY ? multiply
                                                     : op->code == GRAPHBLAS_EINSUM         ? einsum
                                                                                            : algorithm;
    set_result(machine, op, compute(machine, op));
}
