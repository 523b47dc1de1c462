/* Reshapes, slices, and products with a dense operand. */
#include "core/passes/lower/operations.h"

static ValueList reshaped_extents(Emitter *out, const Operation *op) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    ValueList old = extents_of(out, operand_of(op, 0)), extents = {0};
    for (uint32_t dimension = 0, dynamic = 0; dimension < to->rank; dimension++) {
        while (to->shape[dimension] == DYNAMIC && from->shape[dynamic] != DYNAMIC) dynamic++;
        Value *extent = to->shape[dimension] == DYNAMIC ? old.items[dynamic++] : number(out, to->shape[dimension]);
        list_push(&out->context->arena, &extents, extent);
    }
    require(out, is_equal(out, element_count(out, old), element_count(out, extents)), FAILURE_SHAPE,
            "cannot reshape: the counts of elements differ");
    return extents;
}

/* The entries keep their order by rows. */
static void lower_reshape(Emitter *out, const Operation *op) {
    ValueList extents = reshaped_extents(out, op);
    if (!type_is_sparse(operand_type(op, 0))) {
        define_dense(out, result_of(op, 0),
                     (FlatTensor){extents, copied(out, open_dense(out, operand_of(op, 0)).values)});
        return;
    }
    Compressed from = open_sparse(out, operand_of(op, 0), false);
    Value *count = length_of(out, from.values), *width = list_last(&extents), *rank = number(out, extents.count);
    Value *places = temporary(out, allocate(out, index_type(out), times(out, count, rank)));
    Value *row = begin_for(out, number(out, 0), from.row_count), *at = begin_row(out, from, row);
    Value *flat = plus(out, times(out, row, from.column_count), load(out, from.coordinates, at));
    Value *first = times(out, at, rank);
    if (extents.count == 2) store(out, quotient(out, flat, width), places, first);
    store(out, modulo(out, flat, width), places, extents.count == 2 ? plus_one(out, first) : first);
    end(out);
    end(out);
    define_sparse(out, result_of(op, 0), assemble_matrix(out, extents, places, from.values, false), false);
}

/* Columns are taken as the rows of the transpose. */
static void lower_slice(Emitter *out, const Operation *op) {
    bool takes_columns = graphblas_axis(op) == 1 || operand_type(op, 0)->rank == 1;
    RowSource source = source_of_slice(out, op, open_sparse(out, operand_of(op, 0), takes_columns));
    define_sparse(out, result_of(op, 0), matrix_from_source(out, &source), takes_columns);
}

/* An operand of a product, after its flag. */
typedef struct MatrixFactor {
    Compressed matrix; /* of a dense one, only the counts and the values */
    bool is_transposed;
} MatrixFactor;

static MatrixFactor open_factor(Emitter *out, const Operation *op, size_t index) {
    bool is_transposed = graphblas_flag(op, index ? "transpose_b" : "transpose_a");
    if (type_is_sparse(operand_type(op, index)))
        return (MatrixFactor){open_sparse(out, operand_of(op, index), is_transposed)};
    FlatTensor dense = open_dense(out, operand_of(op, index));
    return (MatrixFactor){
        {dense.extents.items[is_transposed], dense.extents.items[!is_transposed], .values = dense.values},
        is_transposed};
}

static Value *dense_element_at(Emitter *out, MatrixFactor factor, Value *row, Value *column) {
    return load(out, factor.matrix.values,
                factor.is_transposed ? plus(out, times(out, column, factor.matrix.row_count), row)
                                     : plus(out, times(out, row, factor.matrix.column_count), column));
}

/* Opens scopes over a row's elements. A sparse operand's zero gives no term. */
static RowEntry begin_factor_row(Emitter *out, MatrixFactor factor, Value *row) {
    if (!factor.matrix.positions) {
        Value *column = begin_for(out, number(out, 0), factor.matrix.column_count);
        return (RowEntry){row, column, dense_element_at(out, factor, row, column)};
    }
    Value *at = begin_row(out, factor.matrix, row), *value = load(out, factor.matrix.values, at);
    begin_if(out, negated(out, are_same_number(out, value, typed_number(out, value->type, 0))));
    return (RowEntry){row, load(out, factor.matrix.coordinates, at), value};
}

static void multiply_within_mask(Emitter *out, const Operation *op, const Summation *sum, MatrixFactor left,
                                 MatrixFactor right) {
    Compressed mask = open_sparse(out, graphblas_mask(op), false);
    require_equal_extents(out, VALUES(left.matrix.row_count, right.matrix.column_count),
                          VALUES(mask.row_count, mask.column_count),
                          "the shapes of the product and its mask do not match");
    RowSource source = source_of_matrix(out, op, mask);
    RowNest loop = begin_rows(out, &source, sum->element, NULL);
    RowEntry place = source.begin(out, &source, loop.row);
    Variable *total = declare(out, sum->identity);
    RowEntry first = begin_factor_row(out, left, place.row);
    Value *term = product_term(out, sum, VALUES(first.value, dense_element_at(out, right, first.column, place.column)));
    total->value = add_term(out, sum, total->value, term);
    end(out);
    append_entry(out, &loop, place.column, finish_total(out, sum, total->value));
    define_sparse(out, result_of(op, 0), end_rows_as_matrix(out, &loop), false);
}

static void lower_dense_multiply(Emitter *out, const Operation *op) {
    MatrixFactor left = open_factor(out, op, 0), right = open_factor(out, op, 1);
    require(out, is_equal(out, left.matrix.column_count, right.matrix.row_count), FAILURE_SHAPE,
            "cannot multiply these shapes: the inner dimensions do not match");
    Summation sum = plus_times(out, result_type(op, 0)->element);
    if (graphblas_mask(op)) {
        multiply_within_mask(out, op, &sum, left, right);
        return;
    }
    Value *zero = number(out, 0), *width = right.matrix.column_count;
    FlatTensor product = allocate_dense(out, sum.element, VALUES(left.matrix.row_count, width));
    Value *totals = sum.total == sum.element ? product.values
                                             : temporary(out, allocate(out, sum.total, length_of(out, product.values)));
    Value *row = begin_parallel(out, zero, left.matrix.row_count), *start = times(out, row, width);
    uint32_t depth = open_scopes(out);
    store(out, sum.identity, totals, plus(out, start, begin_for(out, zero, width)));
    end(out);
    RowEntry first = begin_factor_row(out, left, row), second = begin_factor_row(out, right, first.column);
    Value *at = plus(out, start, second.column), *term = product_term(out, &sum, VALUES(first.value, second.value));
    store(out, add_term(out, &sum, load(out, totals, at), term), totals, at);
    end_to(out, depth);
    at = plus(out, start, begin_for(out, zero, width));
    store(out, finish_total(out, &sum, load(out, totals, at)), product.values, at);
    end_to(out, depth - 1);
    define_dense(out, result_of(op, 0), product);
}

void lower_on_arrays(Emitter *out, const Operation *op) {
    (op->code == GRAPHBLAS_RESHAPE ? lower_reshape
     : op->code == GRAPHBLAS_SLICE ? lower_slice
                                   : lower_dense_multiply)(out, op);
}
