/* The ops that take dense tensors or any rank, the graph algorithms, and by_rows. */
#include "core/dialects/graphblas/arrays.h"
#include "core/dialects/graphblas/fused.h"
#include "core/dialects/graphblas/hooks.h"
#include "core/dialects/graphblas/layout.h"
#include "core/ir/attributes.h"
#include "core/ir/verify/verifier.h"

#define REQUIRE(condition, ...) ((condition) ? (void)0 : operation_error(context, op, __VA_ARGS__))

static bool is_dense(const Type *type) { return type_is_ranked_tensor(type) && !type->encoding; }

static void check_any_tensor(Context *context, const Operation *op, const Type *type, const Type *element) {
    REQUIRE(type_is_ranked_tensor(type) && type->rank >= 1 && type->rank <= GRAPHBLAS_MAX_RANK,
            "needs tensors of rank 1 to %d", GRAPHBLAS_MAX_RANK);
    REQUIRE(is_dense(type) || type_is_sparse(type), "needs dense or sparse tensors");
    REQUIRE(type->element == element, "needs one element type");
    if (type_is_sparse(type) && type->rank <= 2) layout_check(context, op, "tensor", type, ANY_LAYOUT);
}

static void check_dense_like(Context *context, const Operation *op, const Type *dense, const Type *sparse) {
    REQUIRE(dense == type_tensor(context, sparse->rank, sparse->shape, sparse->element, NULL),
            "needs a dense tensor with the shape and elements of the sparse one");
}

void graphblas_verify_from_dense(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    layout_check(context, op, "result", output, ANY_LAYOUT);
    if (input != output->element) check_dense_like(context, op, input, output);
    uint32_t sizes = input == output->element ? type_dynamic_extent_count(output, output->rank) : 0;
    REQUIRE(op->operand_count == 1 + sizes, "needs %u sizes", sizes);
}

void graphblas_verify_to_dense(Context *context, const Operation *op) {
    layout_check(context, op, "operand", operand_type(op, 0), ANY_LAYOUT);
    check_dense_like(context, op, result_type(op, 0), operand_type(op, 0));
}

void graphblas_verify_lookup(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0);
    layout_check(context, op, "operand", input, ANY_LAYOUT);
    REQUIRE(op->operand_count == 1 + input->rank, "needs an index for each dimension");
    REQUIRE(result_type(op, 0) == input->element, "must give an element of its operand");
}

void graphblas_verify_reshape(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    check_any_tensor(context, op, input, input->element);
    check_any_tensor(context, op, output, input->element);
    REQUIRE(is_dense(input) == is_dense(output), "needs two dense tensors or two sparse ones");
    REQUIRE(type_dynamic_extent_count(input, input->rank) == type_dynamic_extent_count(output, output->rank),
            "needs as many dynamic extents in its result as in its operand");
}

void graphblas_verify_slice(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *output = result_type(op, 0);
    layout_check_both(context, op, "operand", input, "result", output);
    int64_t axis = graphblas_axis(op);
    REQUIRE(axis >= 0 && axis < input->rank, "has no axis %lld", (long long)axis);
    REQUIRE(output->element == input->element && output->shape[axis] != DYNAMIC &&
                (input->rank == 1 || output->shape[!axis] == input->shape[!axis]),
            "must keep its elements and its other extent, and give a static extent on its axis");
    const Attribute *start = operation_attribute(op, "start"), *step = operation_attribute(op, "step");
    if (op->operand_count == 2)
        REQUIRE(operand_type(op, 1) == type_tensor(context, 1, &output->shape[axis], type_integer(context, 64), NULL),
                "needs a list with an i64 for each position that it gives");
    else
        REQUIRE(start && step && attribute_int64(step) != 0, "needs a list, or a start and a step that is not 0");
}

static int64_t factor_extent(const Operation *op, uint32_t operand, uint32_t mode) {
    return operand_type(op, operand)->shape[mode != graphblas_flag(op, operand ? "transpose_b" : "transpose_a")];
}

void graphblas_verify_dense_multiply(Context *context, const Operation *op) {
    const Type *a = operand_type(op, 0), *b = operand_type(op, 1), *output = result_type(op, 0);
    const Value *mask = graphblas_mask(op);
    check_any_tensor(context, op, a, output->element);
    check_any_tensor(context, op, b, output->element);
    check_any_tensor(context, op, output, output->element);
    REQUIRE(mask ? is_dense(a) && is_dense(b) : is_dense(a) || is_dense(b),
            "needs a dense operand, and two if it has a mask");
    REQUIRE(is_dense(output) == !mask, "gives a sparse tensor if it has a mask, and a dense one otherwise");
    REQUIRE(factor_extent(op, 0, 1) == factor_extent(op, 1, 0) && factor_extent(op, 0, 0) == output->shape[0] &&
                factor_extent(op, 1, 1) == output->shape[1],
            "has shapes that do not fit");
    if (!mask) return;
    layout_check_matrix(context, op, "mask", mask->type, ANY_LAYOUT);
    REQUIRE(type_shapes_are_compatible(mask->type, output), "needs a mask in the shape of its result");
}

static bool is_letter(char character) { return (character | 32) >= 'a' && (character | 32) <= 'z'; }

void graphblas_verify_einsum(Context *context, const Operation *op) {
    const Type *output = result_type(op, 0), *element = type_lane(output);
    Text result = property_of(op, 0)->text, operands = text_split(&result, '-'), rest = operands;
    REQUIRE(op->operand_count >= 1 && op->operand_count <= GRAPHBLAS_MAX_FACTORS, "takes 1 to %d operands",
            GRAPHBLAS_MAX_FACTORS);
    for (uint32_t index = 0; index < op->operand_count; index++) {
        Text letters = text_split(&rest, ',');
        check_any_tensor(context, op, operand_type(op, index), element);
        REQUIRE(letters.length == operand_type(op, index)->rank, "needs a letter for each dimension of operand %u",
                index);
        for (size_t at = 0; at < letters.length; at++) REQUIRE(is_letter(letters.data[at]), "needs letters");
    }
    if (output != element) check_any_tensor(context, op, output, element);
    REQUIRE(rest.length == 0 && text_starts_with(result, ">") &&
                result.length == 1 + (output != element ? output->rank : 0),
            "needs subscripts for just its operands, '->', and a letter for each dimension of its result");
    for (size_t at = 1; at < result.length; at++)
        REQUIRE(is_letter(result.data[at]) && memchr(operands.data, result.data[at], operands.length) &&
                    !memchr(result.data, result.data[at], at),
                "needs distinct letters of its operands for its result");
}

const AlgorithmRow algorithm_rows[ALGORITHM_COUNT] = {
    [ALGORITHM_BFS] = {"bfs", "i", 1, 'i'},
    [ALGORITHM_SHORTEST_PATHS] = {"shortest_paths", "i", 1, 'f'},
    [ALGORITHM_PAGERANK] = {"pagerank", "ffi", 1, 'f'},
    [ALGORITHM_COMPONENTS] = {"components", "", 1, 'i'},
    [ALGORITHM_TRIANGLES] = {"triangles", "", 0, 'i'},
    [ALGORITHM_K_TRUSS] = {"k_truss", "i", 2, 'i'},
    [ALGORITHM_JACCARD] = {"jaccard", "", 2, 'f'},
};

Algorithm algorithm_named(Text name) {
    Algorithm algorithm = 0;
    while (algorithm < ALGORITHM_COUNT && !text_is(name, algorithm_rows[algorithm].name)) algorithm++;
    return algorithm;
}

static const Type *number_type(Context *context, char letter) {
    return letter == 'i' ? type_integer(context, 64) : type_float(context, FLOAT_F64);
}

void graphblas_verify_algorithm(Context *context, const Operation *op) {
    Algorithm algorithm = algorithm_named(property_of(op, 0)->text);
    REQUIRE(algorithm < ALGORITHM_COUNT, "names no known algorithm");
    const AlgorithmRow *row = &algorithm_rows[algorithm];
    layout_check_matrix(context, op, "graph", operand_type(op, 0), ANY_LAYOUT);
    REQUIRE(op->operand_count == 1 + strlen(row->parameters), "takes %zu numbers", strlen(row->parameters));
    for (uint32_t index = 1; index < op->operand_count; index++)
        REQUIRE(operand_type(op, index) == number_type(context, row->parameters[index - 1]),
                "needs an %c64 as operand %u", row->parameters[index - 1], index);
    const Type *output = result_type(op, 0), *element = number_type(context, row->element);
    if (row->rank) check_any_tensor(context, op, output, element);
    REQUIRE(row->rank ? output->rank == row->rank && is_dense(output) == (row->rank == 1) : output == element,
            "must give %s of %c64",
            row->rank == 2 ? "a sparse matrix"
            : row->rank    ? "a dense vector"
                           : "a number",
            row->element);
}

/* A value that has only a band of its rows may go only where no other row is needed. */
static void check_uses_of_band(Context *context, const Operation *op, const Value *value) {
    FOR_EACH_USE (use, value) {
        context_step(context);
        const Operation *user = row_wise_user(use);
        REQUIRE(user && user->block == body_of(op, 0), "has a value that '%s' does not read row by row",
                operation_name(use->owner));
    }
}

static void check_member(Context *context, const Operation *op, const Operation *member, bool is_last) {
    const Block *body = member->code == GRAPHBLAS_FUSED ? body_of(member, 0) : NULL;
    for (const Operation *part = body ? body->first : member; part;
         part = body && part->next != body->last ? part->next : NULL) {
        if (body && (part->code == GRAPHBLAS_TRANSPOSE || part->code == GRAPHBLAS_CONVERT_LAYOUT)) continue;
        RowRole role = row_role(context, part);
        REQUIRE(role == ROWS_KEPT || (role == ROWS_GATHERED && is_last), "cannot run '%s' on a band of rows here",
                operation_name(part));
        for (uint32_t index = 0; index < part->operand_count; index++) {
            const Value *operand = operand_of(part, index);
            const Operation *source = value_definition(operand);
            REQUIRE(!row_wise_user(&part->operands[index]) || (value_is_within(operand, region_of(op, 0)) &&
                                                               (!source || source->code != GRAPHBLAS_TRANSPOSE)),
                    "must have as its arguments the tensors that are read row by row");
        }
    }
}

void graphblas_verify_by_rows(Context *context, const Operation *op) {
    const Block *body = body_of(op, 0);
    REQUIRE(body && body->last && body->last->code == GRAPHBLAS_FUSED_YIELD && body->last->previous &&
                value_definition(graphblas_yielded(body)) == body->last->previous &&
                graphblas_yielded(body)->type == result_type(op, 0),
            "must end by yielding the result of its last op");
    REQUIRE(body->arguments.count == op->operand_count, "needs an argument for each operand");
    for (uint32_t index = 0; index < op->operand_count; index++) {
        REQUIRE(argument_of(body, index)->type == operand_type(op, index), "needs arguments of its operands' types");
        layout_check_matrix(context, op, "operand", operand_type(op, index), ANY_LAYOUT);
        check_uses_of_band(context, op, argument_of(body, index));
    }
    for (const Operation *member = body->first; member != body->last; member = member->next) {
        check_member(context, op, member, member->next == body->last);
        if (member->next != body->last) check_uses_of_band(context, op, result_of(member, 0));
    }
}
