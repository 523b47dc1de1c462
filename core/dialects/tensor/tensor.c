#include "core/dialects/tensor/tensor.h"

#include "core/dialects/complex/complex.h"
#include "core/dialects/tensor/hooks.h"
#include "core/ir/constraints.h"
#include "core/ir/syntax/format.h"
#include "core/ir/verify/verifier.h"

static bool is_tensor(const Type *type) { return type->kind == TYPE_TENSOR; }
static bool is_measurable(const Type *type) { return is_tensor(type) && (type->is_unranked || type->rank > 0); }
static bool is_static(const Type *type) { return is_tensor(type) && type_has_static_shape(type); }

static const TypeConstraint tensor_constraint = {"tensor of any type values", is_tensor, .written = {is_tensor}};
static const TypeConstraint measurable_constraint = {"non-0-ranked or unranked tensor", is_measurable,
                                                     .written = {is_tensor}};
static const TypeConstraint static_constraint = {"statically shaped tensor of any type values", is_static,
                                                 WRITTEN_AS_RANKED_TENSOR};

static void verify_cast(Context *context, const Operation *op) {
    const Type *source = operand_type(op, 0), *result = result_type(op, 0);
    if (source->element != result->element || !type_shapes_are_compatible(source, result)) refuse_cast(context, op);
}

static void verify_extent_count(Context *context, const Operation *op) {
    const Type *type = result_type(op, 0);
    uint32_t count = op->operand_count - (op->code == TENSOR_SPLAT),
             wanted = type_dynamic_extent_count(type, type->rank);
    if (count != wanted)
        operation_error(context, op, "incorrect number of dynamic sizes, has %u, expected %u", count, wanted);
}

static void verify_index_count(Context *context, const Operation *op) {
    bool inserts = op->code == TENSOR_INSERT;
    verify_indices_after(context, op, inserts,
                         inserts ? "incorrect number of indices" : "incorrect number of indices for extract_element");
}

static const char *name_from_elements(UNUSED Context *context, UNUSED const Operation *op, UNUSED uint32_t index) {
    return "from_elements";
}

static void parse_from_elements(Parser *parser, OperationState *state) {
    format_parse(parser, state);
    const Type *type = state->results.items[0];
    if (is_static(type) && type_element_count(type) != state->operands.count)
        parser_custom_error(parser, state->location,
                            "number of operands and types do not match: got %u operands and %lld types",
                            state->operands.count, (long long)type_element_count(type));
}

static void verify_from_elements(Context *context, const Operation *op) {
    if (type_element_count(result_type(op, 0)) != op->operand_count)
        operation_error(
            context, op,
            "failed to verify that operand types match result element type: expected %lld elements, but got %u",
            (long long)type_element_count(result_type(op, 0)), op->operand_count);
}

static void verify_generate_body(Context *context, const Operation *op) {
    const Block *body = body_of(op, 0);
    if (!body) operation_error(context, op, "region #0 ('body') failed to verify constraint: region with 1 blocks");
    for (uint32_t index = 0; index < body->arguments.count; index++)
        if (!type_is_index(argument_of(body, index)->type))
            operation_plain_error(context, op, "all body arguments must be index");
    if (body->arguments.count != result_type(op, 0)->rank)
        operation_plain_error(context, op, "must have one body argument per input dimension");
    if (operand_type(body->last, 0) != result_type(op, 0)->element)
        operation_error(context, op, "body must be terminated with a `yield` operation of the tensor element type");
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/tensor/tensor.def"
#undef OP
};

/* An element of a complex tensor folds to an array of its two parts. */
static Operation *materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    return complex_dialect.materialize_constant(builder, value, type);
}

const Dialect tensor_dialect = {"tensor", operations, COUNT_OF(operations),
                                .materialize_constant = materialize_constant, .is_partial = true};
