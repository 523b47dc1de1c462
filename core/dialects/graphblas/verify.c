/* What each op demands of its types and attributes. Only the first failure is reported, so the order of the checks,
 * like their wording, is that of mlir-graphblas; the checks that it lacks come last. */
#include "core/dialects/graphblas/hooks.h"
#include "core/dialects/graphblas/layout.h"
#include "core/dialects/graphblas/operators.h"
#include "core/ir/attributes.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

/* Fails at `op` unless the condition holds. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : operation_plain_error(context, op, __VA_ARGS__))

static bool same_shape(const Type *left, const Type *right) {
    return left->rank == right->rank && memcmp(left->shape, right->shape, left->rank * sizeof *left->shape) == 0;
}

static void check_result_like_input(Context *context, const Operation *op) {
    const Type *input = graphblas_input(op)->type, *output = result_type(op, 0);
    REQUIRE(input->rank == output->rank, "operand and result must have the same rank");
    REQUIRE(same_shape(input, output), "operand and result shapes must match");
    layout_check_both(context, op, "operand", input, "result", output);
}

/* The names include their quotes. */
static void check_pair(Context *context, const Operation *op, const char *first_name, const Type *first,
                       const char *second_name, const Type *second, bool same_type) {
    REQUIRE(same_shape(first, second), "%s and %s must have identical shapes.", first_name, second_name);
    layout_check_both(context, op, first_name, first, second_name, second);
    REQUIRE(!same_type || first == second, "%s and %s must have identical types.", first_name, second_name);
}

static void check_operands_agree(Context *context, const Operation *op) {
    check_pair(context, op, "\"a\"", operand_type(op, 0), "\"b\"", operand_type(op, 1), true);
}

static void check_output_and_mask(Context *context, const Operation *op, const Type *output, bool same_type) {
    check_pair(context, op, "\"input\"", operand_type(op, 0), "\"output\"", output, same_type);
    const Value *mask = graphblas_mask(op);
    if (mask) check_pair(context, op, "\"output\"", output, "\"mask\"", mask->type, false);
}

/* Operators. */

static NamedOperator find_operator(Context *context, const Operation *op, YieldKind kind, unsigned uses,
                                   const char *what) {
    Text name = graphblas_operator_name(op, kind);
    NamedOperator named = named_operator_find(name, uses);
    REQUIRE(named, "\"%.*s\" is not a supported %s.", TEXT_ARGUMENTS(name), what);
    return named;
}

/* An operator that verifies can be expanded and run. */
static void check_operator_input(Context *context, const Operation *op, NamedOperator named) {
    const char *requirement = named_operator_requirement(named, graphblas_input(op)->type->element);
    REQUIRE(!requirement, "%s requires %s type input", named_operator_name(named), requirement);
}

static void check_operator_types(Context *context, const Operation *op, NamedOperator named) {
    check_operator_input(context, op, named);
    const Type *wanted = named_operator_result(context, named, graphblas_input(op)->type->element);
    REQUIRE(result_type(op, 0)->element == wanted, "\"%s\" requires the result to have %s elements.",
            named_operator_name(named), type_string(context, wanted));
}

/* Ops that copy or rearrange. */

void graphblas_verify_num_vals(Context *context, const Operation *op) {
    layout_check(context, op, "operand", operand_type(op, 0), ANY_LAYOUT);
}

void graphblas_verify_print_tensor(Context *context, const Operation *op) {
    layout_check(context, op, "input", operand_type(op, 0), ANY_LAYOUT);
}

void graphblas_verify_dup(Context *context, const Operation *op) {
    REQUIRE(type_is_sparse(operand_type(op, 0)), "operand must be a sparse tensor");
    REQUIRE(operand_type(op, 0) == result_type(op, 0), "result type must match input type.");
}

static void check_matrix_to_matrix(Context *context, const Operation *op) {
    layout_check_matrix(context, op, "operand", operand_type(op, 0), ANY_LAYOUT);
    layout_check_matrix(context, op, "result", result_type(op, 0), ANY_LAYOUT);
}

void graphblas_verify_convert_layout(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    check_matrix_to_matrix(context, op);
    REQUIRE(input->element == output->element, "Input and output tensors must have same element type.");
    REQUIRE(same_shape(input, output), "Input and output shapes are expected to be the same.");
    layout_check_widths(context, op, "Input and output", input, output);
}

void graphblas_verify_transpose(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    check_matrix_to_matrix(context, op);
    REQUIRE(input->element == output->element, "Input and output tensors have different element types.");
    REQUIRE(input->shape[0] == output->shape[1] && input->shape[1] == output->shape[0],
            "Input and output shapes are expected to be swapped.");
    layout_check_widths(context, op, "Input and output", input, output);
}

void graphblas_verify_cast(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    REQUIRE(input->rank == output->rank, "Input and output ranks must match.");
    REQUIRE(same_shape(input, output), "Input and output shapes must match.");
    layout_check_both(context, op, "operand", input, input->rank == 1 ? "operand" : "result", output);
    layout_check_widths(context, op, "Changing bit width is not yet supported. Input and output", input, output);
}

void graphblas_verify_diag(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    REQUIRE(input->element == output->element, "input and output types must match.");
    if (output->rank == 1) {
        layout_check_matrix(context, op, "operand", input, ANY_LAYOUT);
        layout_check_vector(context, op, "result", output);
        REQUIRE(input->shape[0] == input->shape[1], "Input shape must be square.");
    } else {
        layout_check_vector(context, op, "operand", input);
        layout_check_matrix(context, op, "result", output, ANY_LAYOUT);
        REQUIRE(output->shape[0] == output->shape[1], "Output shape must be square.");
    }
    REQUIRE(input->shape[0] == output->shape[0], "Input shape is not compatible with output shape.");
}

/* Apply and select. */

static void check_apply_result(Context *context, const Operation *op) {
    check_result_like_input(context, op);
    REQUIRE(!graphblas_flag(op, "in_place") || graphblas_input(op)->type == result_type(op, 0),
            "operand and result types must match when changes are in-place.");
}

void graphblas_verify_apply(Context *context, const Operation *op) {
    bool right_is_tensor = op->operand_count == 2 && type_is_ranked_tensor(operand_type(op, 1));
    REQUIRE(type_is_ranked_tensor(operand_type(op, 0)) != right_is_tensor,
            "Exactly one operand must be a ranked tensor.");
    check_apply_result(context, op);
    NamedOperator named = find_operator(context, op, YIELD_TRANSFORM_OUT, USE_APPLY | USE_APPLY_THUNK, "operator");
    const char *name = named_operator_name(named);
    const Value *thunk = graphblas_thunk(op);
    if (named_operator_has_use(named, USE_APPLY)) {
        REQUIRE(!thunk || named == NAMED_IDENTITY, "\"%s\" is a unary operator, but was given a thunk.", name);
    } else {
        REQUIRE(thunk, "\"%s\" requires a thunk.", name);
        REQUIRE(thunk->type == graphblas_input(op)->type->element,
                "Element type of input tensor does not match type of thunk.");
    }
    check_operator_types(context, op, named);
}

void graphblas_verify_apply_generic(Context *context, const Operation *op) {
    check_apply_result(context, op);
    graphblas_verify_regions(context, op);
}

static void check_same_type_result(Context *context, const Operation *op) {
    check_result_like_input(context, op);
    REQUIRE(operand_type(op, 0) == result_type(op, 0), "result type must match input type.");
}

static void check_thunks(Context *context, const Operation *op, NamedOperator named) {
    const char *name = named_operator_name(named);
    uint32_t thunks = op->operand_count - 1;
    bool compares = named_operator_has_use(named, USE_SELECT_THUNK);
    REQUIRE(thunks > 0 || !(compares || named == NAMED_PROBABILITY), "Selector '%s' requires a thunk.", name);
    REQUIRE(thunks < 3, "Too many thunk values provided.");
    if (thunks == 0) return;
    REQUIRE(named != NAMED_TRIL && named != NAMED_TRIU, "Selector '%s' cannot take a thunk.", name);
    if (named == NAMED_PROBABILITY) {
        REQUIRE(operand_type(op, 1) == type_float(context, FLOAT_F64), "Select 'probability' requires f64 thunk.");
        REQUIRE(thunks == 2, "Selector 'probability' requires a RNG context");
        return;
    }
    REQUIRE(thunks == 1, "Too many thunks provided for selector '%s'", name);
    REQUIRE(!compares || operand_type(op, 1) == operand_type(op, 0)->element, "Thunk type must match operand type.");
}

void graphblas_verify_select(Context *context, const Operation *op) {
    check_same_type_result(context, op);
    NamedOperator named = find_operator(context, op, YIELD_SELECT_OUT, USE_SELECT | USE_SELECT_THUNK, "selector");
    REQUIRE(operand_type(op, 0)->rank == 2 || (named != NAMED_TRIL && named != NAMED_TRIU),
            "Selector '%s' not allowed for vectors.", named_operator_name(named));
    check_thunks(context, op, named);
    check_operator_input(context, op, named);
}

void graphblas_verify_select_generic(Context *context, const Operation *op) {
    check_result_like_input(context, op);
    graphblas_verify_regions(context, op);
    REQUIRE(operand_type(op, 0)->element == result_type(op, 0)->element, "result type must match input type.");
}

void graphblas_verify_select_mask(Context *context, const Operation *op) {
    check_output_and_mask(context, op, result_type(op, 0), true);
}

void graphblas_verify_top_k(Context *context, const Operation *op) {
    check_same_type_result(context, op);
    REQUIRE(operand_type(op, 0)->element->kind != TYPE_COMPLEX, "top_k requires real type input");
}

/* Reductions. */

static NamedOperator find_aggregator(Context *context, const Operation *op) {
    return find_operator(context, op, YIELD_AGG, USE_MONOID | USE_AGGREGATE, "aggregator");
}

static void check_reduced_element(Context *context, const Operation *op, const Type *output) {
    REQUIRE(output == operand_type(op, 0)->element, "Operand and output types are incompatible.");
}

static bool gives_i64(NamedOperator named) {
    return named == NAMED_COUNT || named == NAMED_ARGMIN || named == NAMED_ARGMAX;
}

static void check_reduce_to_vector(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    const Value *mask = graphblas_mask(op);
    layout_check_matrix(context, op, "operand", input, ANY_LAYOUT);
    if (mask) layout_check_vector(context, op, "mask", mask->type);
    layout_check_vector(context, op, "result", output);
    int64_t axis = graphblas_axis(op);
    REQUIRE(axis == 0 || axis == 1, "The axis attribute is expected to be 0 or 1.");
    REQUIRE(output->shape[0] == input->shape[1 - axis], "Operand and output shapes are incompatible.");
    REQUIRE(!mask || same_shape(mask->type, output), "Mask and output shapes must match.");
}

void graphblas_verify_reduce_to_vector(Context *context, const Operation *op) {
    NamedOperator named = find_aggregator(context, op);
    check_reduce_to_vector(context, op);
    const Type *output = result_type(op, 0)->element;
    if (gives_i64(named))
        REQUIRE(output == type_integer(context, 64), "\"%s\" requires the output vector to have i64 elements.",
                named_operator_name(named));
    else
        check_reduced_element(context, op, output);
    check_operator_input(context, op, named);
}

void graphblas_verify_reduce_to_vector_generic(Context *context, const Operation *op) {
    check_reduce_to_vector(context, op);
    graphblas_verify_regions(context, op);
    check_reduced_element(context, op, result_type(op, 0)->element);
}

void graphblas_verify_reduce_to_scalar(Context *context, const Operation *op) {
    layout_check(context, op, "operand", operand_type(op, 0), ANY_LAYOUT);
    NamedOperator named = find_aggregator(context, op);
    const char *name = named_operator_name(named);
    if (gives_i64(named))
        REQUIRE(result_type(op, 0) == type_integer(context, 64), "\"%s\" requires the output type to be i64.", name);
    else
        check_reduced_element(context, op, result_type(op, 0));
    REQUIRE(operand_type(op, 0)->rank == 1 || named == NAMED_COUNT || named_operator_has_use(named, USE_MONOID),
            "\"%s\" only supported for vectors.", name);
    check_operator_input(context, op, named);
}

void graphblas_verify_reduce_to_scalar_generic(Context *context, const Operation *op) {
    layout_check(context, op, "operand", operand_type(op, 0), ANY_LAYOUT);
    graphblas_verify_regions(context, op);
    check_reduced_element(context, op, result_type(op, 0));
}

/* Multiplies. */

static void check_factors(Context *context, const Operation *op) {
    const Type *a = operand_type(op, 0), *b = operand_type(op, 1);
    REQUIRE(a->element == b->element, "Operand element types must be identical.");
    layout_check(context, op, "1st operand", a, ANY_LAYOUT);
    layout_check(context, op, "2nd operand", b, ANY_LAYOUT);
}

static void check_inner_extent(Context *context, const Operation *op) {
    const Type *a = operand_type(op, 0), *b = operand_type(op, 1);
    REQUIRE(a->shape[a->rank - 1] == b->shape[0], "Operand shapes are incompatible.");
}

/* That `type` is a sparse tensor in the shape of the product, which is not a scalar. */
static void check_product_shape(Context *context, const Operation *op, const char *prefix, const Type *type,
                                const char *mismatch) {
    const Type *a = operand_type(op, 0), *b = operand_type(op, 1);
    if (a->rank == b->rank)
        layout_check_matrix(context, op, prefix, type, ANY_LAYOUT);
    else
        layout_check_vector(context, op, prefix, type);
    REQUIRE((a->rank == 1 || type->shape[0] == a->shape[0]) &&
                (b->rank == 1 || type->shape[type->rank - 1] == b->shape[1]),
            "%s", mismatch);
}

static void check_product_mask(Context *context, const Operation *op) {
    const Value *mask = graphblas_mask(op);
    if (mask)
        check_product_shape(context, op, "3rd operand (mask)", mask->type,
                            "Mask shape must match shape of matrix multiply result.");
}

static void check_product_element(Context *context, const Operation *op, const Type *element) {
    REQUIRE(operand_type(op, 0)->element == element, "Result element type differs from the input element types.");
}

static void check_multiply(Context *context, const Operation *op) {
    const Type *a = operand_type(op, 0), *b = operand_type(op, 1), *output = result_type(op, 0);
    bool is_dot = a->rank == 1 && b->rank == 1;
    REQUIRE(!is_dot || output->kind == TYPE_INTEGER || output->kind == TYPE_FLOAT || output->kind == TYPE_COMPLEX,
            "Vector-vector multiplication must result in a scalar result-type.");
    check_product_element(context, op, type_lane(output));
    check_factors(context, op);
    if (a->rank == 1) check_inner_extent(context, op);
    if (is_dot) {
        REQUIRE(!graphblas_mask(op), "Mask not allowed for vector times vector multiplication.");
        return;
    }
    check_product_shape(context, op, "result", output, "Operand shapes incompatible with output shape.");
    check_inner_extent(context, op);
    check_product_mask(context, op);
}

void graphblas_verify_multiply(Context *context, const Operation *op) {
    check_multiply(context, op);
    NamedOperator add = find_operator(context, op, YIELD_ADD, USE_MONOID, "monoid");
    NamedOperator multiply = find_operator(context, op, YIELD_MULT, USE_MULTIPLY, "binary operator");
    check_operator_input(context, op, add);
    check_operator_input(context, op, multiply);
}

void graphblas_verify_multiply_generic(Context *context, const Operation *op) {
    check_multiply(context, op);
    graphblas_verify_regions(context, op);
}

void graphblas_verify_multiply_reduce(Context *context, const Operation *op) {
    check_factors(context, op);
    check_inner_extent(context, op);
    graphblas_verify_region_count(context, op);
    check_product_element(context, op, result_type(op, 0));
    check_product_mask(context, op);
    graphblas_verify_regions(context, op);
}

/* Ops on two tensors of one shape. */

void graphblas_verify_elementwise(Context *context, const Operation *op) {
    NamedOperator named = NAMED_NONE;
    if (op->code == GRAPHBLAS_UNION)
        named = find_operator(context, op, YIELD_MULT, USE_UNION, "union operator");
    else if (op->code == GRAPHBLAS_INTERSECT)
        named = find_operator(context, op, YIELD_MULT, USE_INTERSECT, "intersect operator");
    else
        graphblas_verify_region_count(context, op);
    check_operands_agree(context, op);
    check_output_and_mask(context, op, result_type(op, 0),
                          op->code == GRAPHBLAS_UNION || op->code == GRAPHBLAS_UNION_GENERIC);
    if (named)
        check_operator_types(context, op, named);
    else
        graphblas_verify_regions(context, op);
}

void graphblas_verify_update(Context *context, const Operation *op) {
    bool is_generic = op->code == GRAPHBLAS_UPDATE_GENERIC;
    NamedOperator named = NAMED_NONE;
    if (is_generic)
        graphblas_verify_region_count(context, op);
    else if (property_of(op, 0))
        named = find_operator(context, op, YIELD_ACCUMULATE, USE_UNION, "accumulate operator");
    check_output_and_mask(context, op, operand_type(op, 1), true);
    if (named) check_operator_input(context, op, named);
    if (is_generic) graphblas_verify_regions(context, op);
}

void graphblas_verify_equal(Context *context, const Operation *op) { check_operands_agree(context, op); }

/* The rest. */

void graphblas_verify_uniform_complement(Context *context, const Operation *op) {
    check_output_and_mask(context, op, result_type(op, 0), false);
    REQUIRE(result_type(op, 0)->element == operand_type(op, 1), "Element type of result must match type of value");
}

void graphblas_verify_select_random(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0);
    layout_check_matrix(context, op, "input", input, SPARSE_CSR);
    REQUIRE(input == result_type(op, 0), "Input and output tensor type must be identical.");
    REQUIRE(operand_type(op, 1)->width == type_encoding(input).coordinate_width,
            "n must match bit width of input sparse tensor index type");
}

void graphblas_verify_from_coo(Context *context, const Operation *op) {
    const Type *output = result_type(op, 0);
    REQUIRE(!type_is_sparse(operand_type(op, 0)), "Indices must be a dense tensor.");
    REQUIRE(!type_is_sparse(operand_type(op, 1)), "Values must be a dense tensor.");
    REQUIRE(op->operand_count - 2 == output->rank, "Length of sizes must match result.");
    layout_check(context, op, "result", output, SPARSE_CSR);
    REQUIRE(operand_type(op, 1)->element == output->element, "Value type must match return type");
}

void graphblas_verify_to_coo(Context *context, const Operation *op) {
    REQUIRE(!type_is_sparse(result_type(op, 0)), "Returned indices must be a dense tensor.");
    REQUIRE(!type_is_sparse(result_type(op, 1)), "Returned values must be a dense tensor.");
    layout_check(context, op, "input", operand_type(op, 0), SPARSE_CSR);
    REQUIRE(operand_type(op, 0)->element == result_type(op, 1)->element, "Input type must match return value type");
}

static void check_printable(Context *context, const Operation *op, const Type *type) {
    uint32_t width = type->width;
    if (type->kind == TYPE_INTEGER) {
        REQUIRE(width == 1 || width == 8 || width == 16 || width == 32 || width == 64,
                "Cannot print integer with bit width of %u.", width);
    } else if (type->kind == TYPE_FLOAT) {
        REQUIRE(width == 32 || width == 64, "Cannot print float with bit width of %u.", width);
    } else if (!type_is_sparse(type)) {
        REQUIRE(type_is_index(type) || type_is_ranked_tensor(type) || type->kind == TYPE_COMPLEX,
                "Printing for the type %s is not yet supported.", type_string(context, type));
    } else if (type->rank == 1) {
        REQUIRE(type_sparse_layout(type) == SPARSE_VECTOR, "Vectors must be dense or sparse.");
    } else {
        REQUIRE(type->rank == 2, "Can only print sparse tensors with rank 1 or 2.");
        layout_check_matrix(context, op, "", type, ANY_LAYOUT);
    }
}

void graphblas_verify_print(Context *context, const Operation *op) {
    for (uint32_t index = 0; index < op->operand_count; index++) check_printable(context, op, operand_type(op, index));
}
