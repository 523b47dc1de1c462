#include "core/dialects/arith/hooks.h"
#include "core/dialects/common/shaped.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static bool is_number_or_elements(const Attribute *value) {
    return constant_has_lanes(value) || value->kind == ATTRIBUTE_SPARSE || value->kind == ATTRIBUTE_DENSE_STRINGS ||
           value->kind == ATTRIBUTE_DENSE_RESOURCE;
}

static bool has_signedness(const Type *type) { return type->kind == TYPE_INTEGER && !type_is_signless(type); }

bool arith_constant_can_hold(const Attribute *value, const Type *type) {
    return value->type == type && !has_signedness(type) && is_number_or_elements(value);
}

void arith_verify_constant(Context *context, const Operation *op) {
    const Attribute *value = property_of(op, 0);
    const Type *type = result_type(op, 0);
    if (has_signedness(type)) operation_error(context, op, "integer return type must be signless");
    if (!is_number_or_elements(value))
        operation_error(context, op, "value must be an integer, float, or elements attribute");
    if (type->scalable && !value->is_splat)
        operation_error(context, op, /* upstream's spelling, which tests expect */
                        "intializing scalable vectors with elements attribute is not supported unless it's a vector "
                        "splat");
}

static bool have_same_extents(const Type *left, const Type *right) {
    return left->is_unranked == right->is_unranked && left->rank == right->rank &&
           (left->rank == 0 || memcmp(left->shape, right->shape, left->rank * sizeof *left->shape) == 0);
}

static uint32_t tensor_rank(const Type *type) { return type->kind == TYPE_TENSOR ? type->rank : 0; }

void arith_verify_tensor_extents(Context *context, const Operation *op) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    if (tensor_rank(from) != tensor_rank(to) || (tensor_rank(from) && !have_same_extents(from, to)))
        operation_error(context, op, "failed to verify that input and output have the same tensor dimensions");
}

static void verify_cast_with(Context *context, const Operation *op, bool lanes_are_compatible) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    if (!lanes_are_compatible || from->encoding != to->encoding || !type_shapes_are_compatible(from, to))
        refuse_cast(context, op);
}

void arith_verify_cast(Context *context, const Operation *op) { verify_cast_with(context, op, true); }

void arith_verify_widening(Context *context, const Operation *op) {
    verify_cast_with(context, op, operand_lane(op, 0)->width < result_lane(op)->width);
}

void arith_verify_narrowing(Context *context, const Operation *op) {
    verify_cast_with(context, op, operand_lane(op, 0)->width > result_lane(op)->width);
}

void arith_verify_index_cast(Context *context, const Operation *op) {
    verify_cast_with(context, op, type_is_index(operand_lane(op, 0)) != type_is_index(result_lane(op)));
}

void arith_verify_bitcast(Context *context, const Operation *op) {
    verify_cast_with(context, op, operand_lane(op, 0)->width == result_lane(op)->width);
}

void arith_verify_overflow_bit(Context *context, const Operation *op) {
    if (result_type(op, 1) != type_boolean_like(context, result_type(op, 0)))
        operation_error(context, op, "failed to verify that overflow has i1 element type and the shape of sum");
}

void arith_verify_condition_shape(Context *context, const Operation *op) {
    const Type *condition = operand_type(op, 0), *type = result_type(op, 0);
    if (!type_is_boolean(condition) && (type_value_lane(type) == type || !have_same_extents(condition, type)))
        operation_error(context, op, "failed to verify that condition is signless i1 or has matching shape");
}

void arith_verify_select(Context *context, const Operation *op) {
    const Type *condition = operand_type(op, 0), *type = result_type(op, 0);
    if (type_is_boolean(condition)) return;
    const Type *expected = type_boolean_like(context, type);
    if (condition != expected)
        operation_error(context, op,
                        "expected condition type to have the same shape as the result type, expected '%s', but got "
                        "'%s'",
                        type_string(context, expected), type_string(context, condition));
}
