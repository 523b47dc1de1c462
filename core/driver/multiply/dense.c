/* Gives a product with a dense operand to the dense kernels. */
#include "core/sparse/dense/dense.h"
#include "core/driver/multiply/parts.h"
#include "core/ir/types.h"

static bool find_kind(NamedOperator named, ValueType type, OperatorKind *kind) {
    const Type element = {value_kind(type) == VALUE_KIND_FLOAT ? TYPE_FLOAT : TYPE_INTEGER};
    return operator_kind_from_name(text_from(named_operator_name(named_operator_ieee(named, &element))), kind) &&
           operator_takes(*kind, type) && !(operator_table[*kind].traits & OPERATOR_GIVES_COORDINATE);
}

/* False also for an operator that does not suit the type: building the program says why. */
static bool describe_product(const MultiplyProgram *program, DenseProduct *product) {
    ValueType type;
    OperatorKind add, multiply;
    if (!value_type_from_name(text_from(program->type), &type) || !find_kind(program->add, type, &add) ||
        !find_kind(program->multiply, type, &multiply))
        return false;
    *product = (DenseProduct){monoid_known(add, type), operator_known(multiply, type), .is_exact = !program->wraps};
    product->multiply.result_type = type;
    return true;
}

bool multiply_has_dense_kernel(const MultiplyJob *job) {
    int dense_count = tensor_is_dense(job->operands[OPERAND_A]) + tensor_is_dense(job->operands[OPERAND_B]);
    const MultiplyProgram *program = &job->program;
    return (program->has_mask ? dense_count == 2 && !program->mask_complement : dense_count > 0) &&
           describe_product(program, &(DenseProduct){0});
}

static Status convert_operand(Task *task, const MultiplyJob *job, int operand, ValueType type, Tensor *result) {
    const Tensor *tensor = job->operands[operand];
    Place place = {.file = text_from(multiply_operand_names[operand])};
    result->shape = tensor->shape;
    return tensor_is_dense(tensor)
               ? dense_array_convert(task, &tensor->dense, type, place, "use type=", &result->dense)
               : matrix_convert(task, &tensor->matrix, type, CONVERSION_CHECKED, place, "use type=", &result->matrix);
}

static DenseMatrix dense_factor(const Tensor *tensor, bool transposed) {
    DenseMatrix matrix = {tensor->dense.type, tensor->shape.sizes[0], tensor->shape.sizes[1], tensor->dense.values};
    return transposed ? dense_transposed(matrix) : matrix;
}

static Status run_kernel(Task *task, const MultiplyJob *job, Tensor *a, Tensor *b, Tensor *result) {
    const MultiplyProgram *program = &job->program;
    DenseProduct product = {0};
    describe_product(program, &product);
    TRY(convert_operand(task, job, OPERAND_A, product.multiply.type, a));
    TRY(convert_operand(task, job, OPERAND_B, product.multiply.type, b));
    DenseMatrix left = dense_factor(a, program->transpose_a), right = dense_factor(b, program->transpose_b);
    DenseArray array = {{2, {left.rows, right.columns}}, product.multiply.type};
    if (program->has_mask) {
        result->shape = array.shape;
        return dense_times_dense_within(task, &product, left, right, &job->operands[OPERAND_MASK]->matrix,
                                        &result->matrix);
    }
    if (!tensor_is_dense(a))
        TRY(sparse_times_dense(task, &product, (SparseFactor){&a->matrix, program->transpose_a}, right, &array.values));
    else if (!tensor_is_dense(b))
        TRY(dense_times_sparse(task, &product, left, (SparseFactor){&b->matrix, program->transpose_b}, &array.values));
    else
        TRY(dense_times_dense(task, &product, left, right, &array.values));
    *result = tensor_from_dense(array);
    return STATUS_OK;
}

Status multiply_with_dense_kernel(Task *task, const MultiplyJob *job, Tensor *result) {
    Tensor a = {0}, b = {0};
    Status status = run_kernel(task, job, &a, &b, result);
    tensor_free(&a);
    tensor_free(&b);
    return status;
}
