#include "core/dialects/spirv/hooks.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

/* `format` names the expected type and then the given one. */
#define REQUIRE_TYPE(expected, given, format)                                                                          \
    do {                                                                                                               \
        if ((expected) != (given))                                                                                     \
            operation_error(context, op, format, type_string(context, expected), type_string(context, given));         \
    } while (0)

/* Dense elements fill nested arrays in order. */
static void verify_flattened(Context *context, const Operation *op, const Type *elements, const Type *array) {
    size_t count = 1;
    for (; type_is_extension(array, &spirv_array_type); array = spirv_member_type(array, 0))
        count = saturating_multiply(count, (size_t)spirv_member_count(array));
    REQUIRE_TYPE(array, elements->element, "result element type ('%s') does not match value element type ('%s')");
    if (count != (size_t)type_element_count(elements))
        operation_error(context, op, "result number of elements (%zu) does not match value number of elements (%lld)",
                        count, (long long)type_element_count(elements));
}

static void verify_value(Context *context, const Operation *op, const Attribute *value, const Type *type) {
    bool is_array = type_is_extension(type, &spirv_array_type);
    bool is_elements = value->kind == ATTRIBUTE_DENSE || value->kind == ATTRIBUTE_SPARSE;
    if (value->kind == ATTRIBUTE_ARRAY) {
        if (!is_array) operation_error(context, op, "must have spirv.array result type for array value");
        for (uint32_t index = 0; index < value->items.count; index++)
            verify_value(context, op, value->items.items[index], spirv_member_type(type, 0));
    } else if (is_elements && is_array) {
        verify_flattened(context, op, value->type, type);
    } else if (!is_elements && !constant_has_lanes(value)) {
        operation_error(context, op, "cannot have attribute: %s", attribute_string(context, value));
    } else if (is_elements) {
        REQUIRE_TYPE(type, value->type,
                     "result or element type ('%s') does not match value type ('%s'), must be the same or spirv.array");
    } else {
        REQUIRE_TYPE(type, value->type, "result type ('%s') does not match value type ('%s')");
    }
}

void spirv_verify_constant(Context *context, const Operation *op) {
    if (type_is_extension(result_type(op, 0), &spirv_cooperative_matrix_type))
        operation_error(context, op, "of a cooperative matrix is unknown to the built-in optimizer%s",
                        context_note_gap(context, (Gap){GAP_OPERATION, operation_name(op), .is_fatal = true}));
    verify_value(context, op, property_of(op, 0), result_type(op, 0));
}

void spirv_verify_return(Context *context, const Operation *op) {
    const Operation *parent = operation_parent(op);
    while (parent && !has_trait(parent, TRAIT_SYMBOL | TRAIT_SYMBOL_TABLE | TRAIT_UNREGISTERED))
        parent = operation_parent(parent);
    if (!parent || has_trait(parent, TRAIT_SYMBOL_TABLE))
        operation_error(context, op, "failed to verify that op must appear in a function-like op's block");
}

void spirv_verify_extended(Context *context, const Operation *op) {
    const Type *pair = result_type(op, 0);
    if (!type_is_extension(pair, &spirv_struct_type) || spirv_member_count(pair) != 2)
        operation_error(context, op, "expected result struct type containing two members");
    for (size_t index = 0; index < 2; index++)
        if (operand_type(op, index) != operand_type(op, 0) || spirv_member_type(pair, index) != operand_type(op, 0))
            operation_error(context, op, "expected all operand types and struct member types are the same");
}

static int64_t lane_count(const Type *type) { return type->kind == TYPE_VECTOR ? type->shape[0] : 1; }
static long long bit_count(const Type *type) { return lane_count(type) * type_lane(type)->width; }

void spirv_verify_dot(Context *context, const Operation *op) {
    if (operand_lane(op, 0) != result_type(op, 0))
        operation_error(context, op, "failed to verify that all of {vector1, result} have same element type");
}

void spirv_verify_integer_dot(Context *context, const Operation *op) {
    const Type *factor = operand_type(op, 0);
    if (factor->kind == TYPE_VECTOR && property_of(op, 0))
        operation_error(context, op, "with invalid format attribute for vector operands of type '%s'",
                        type_string(context, factor));
    if (factor->kind != TYPE_VECTOR && !property_of(op, 0))
        operation_error(context, op, "requires Packed Vector Format attribute for integer vector operands");
    if (factor->kind != TYPE_VECTOR && factor->width != 32)
        operation_error(context, op,
                        "with specified Packed Vector Format (PackedVectorFormat4x8Bit) requires integer vector "
                        "operands to be 32-bits wide");
    if (bit_count(factor) > bit_count(result_type(op, 0)))
        operation_error(context, op,
                        "result type has insufficient bit-width (%lld bits) for the specified vector operand type "
                        "(%lld bits)",
                        bit_count(result_type(op, 0)), bit_count(factor));
}

void spirv_verify_scaled_vector(Context *context, const Operation *op) {
    if (operand_type(op, 0) != result_type(op, 0))
        operation_error(context, op, "vector operand and result type mismatch");
    REQUIRE_TYPE(result_lane(op), operand_type(op, 1),
                 "scalar operand and result element type match: expected '%s', but found '%s'");
}

void spirv_verify_scaled_matrix(Context *context, const Operation *op) {
    if (spirv_scalar_type(operand_type(op, 0)) != operand_type(op, 1))
        operation_plain_error(context, op, "input matrix components' type and scaling value must have the same type");
}

typedef struct Extents {
    int64_t rows, columns;
} Extents;

static Extents extents_of(const Type *type, bool vector_is_row) {
    int64_t count = spirv_member_count(type);
    if (type->kind != TYPE_VECTOR) return (Extents){lane_count(spirv_member_type(type, 0)), count};
    return vector_is_row ? (Extents){1, count} : (Extents){count, 1};
}

static void verify_product_result(Context *context, const Operation *op, Extents expected) {
    Extents given = extents_of(result_type(op, 0), expected.rows == 1);
    if (given.rows != expected.rows || given.columns != expected.columns)
        operation_error(context, op, "result should have %lld rows and %lld columns", (long long)expected.rows,
                        (long long)expected.columns);
    for (uint32_t index = 0; index < op->operand_count; index++)
        REQUIRE_TYPE(spirv_scalar_type(result_type(op, 0)), spirv_scalar_type(operand_type(op, index)),
                     "the component type should be '%s', but found '%s'");
}

void spirv_verify_matrix_product(Context *context, const Operation *op) {
    Extents left = extents_of(operand_type(op, 0), true), right = extents_of(operand_type(op, 1), false);
    if (left.columns != right.rows)
        operation_error(context, op, "the left operand's columns (%lld) must match the right operand's rows (%lld)",
                        (long long)left.columns, (long long)right.rows);
    verify_product_result(context, op, (Extents){left.rows, right.columns});
}

void spirv_verify_transpose(Context *context, const Operation *op) {
    Extents extents = extents_of(operand_type(op, 0), false);
    verify_product_result(context, op, (Extents){extents.columns, extents.rows});
}

void spirv_verify_select(Context *context, const Operation *op) {
    const Type *condition = operand_type(op, 0), *type = result_type(op, 0);
    if (condition->kind != TYPE_VECTOR) return;
    if (type->kind != TYPE_VECTOR)
        operation_error(context, op, "result expected to be of vector type when condition is of vector type");
    if (lane_count(type) != lane_count(condition))
        operation_error(
            context, op,
            "result should have the same number of elements as the condition when condition is of vector type");
}

void spirv_verify_conversion(Context *context, const Operation *op) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    bool same = lane_count(from) == lane_count(to) && from->extension == to->extension;
    /* Of a cooperative matrix, the rows and columns. */
    for (uint32_t index = 1; same && from->extension && index <= 2; index++)
        same = from->parameters.items[index] == to->parameters.items[index];
    if (!same) operation_error(context, op, "requires the same shape for all operands and results");
}

void spirv_verify_resize(Context *context, const Operation *op) {
    const Type *from = spirv_scalar_type(operand_type(op, 0)), *to = spirv_scalar_type(result_type(op, 0));
    spirv_verify_conversion(context, op);
    if (from->width == to->width)
        operation_error(
            context, op,
            "expected the different bit widths for operand type and result type, but provided '%s' and '%s'",
            type_string(context, from), type_string(context, to));
}

void spirv_verify_bitcast(Context *context, const Operation *op) {
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    if (from == to) operation_plain_error(context, op, "result type must be different from operand type");
    if (from->extension != to->extension)
        operation_plain_error(context, op, "unhandled bit cast conversion from %spointer type to %spointer type",
                              from->extension ? "" : "non-", to->extension ? "" : "non-");
    if (bit_count(from) != bit_count(to))
        operation_error(context, op, "mismatch in result type bitwidth %lld and operand type bitwidth %lld",
                        bit_count(to), bit_count(from));
}

void spirv_verify_address(Context *context, const Operation *op) {
    const Type *address = op->code == SPIRV_CONVERT_PTR_TO_U ? result_type(op, 0) : operand_type(op, 0);
    if (!type_is_signless(address))
        operation_plain_error(context, op, "%s must be a scalar type of unsigned integer",
                              op->code == SPIRV_CONVERT_PTR_TO_U ? "result" : "operand");
}

void spirv_verify_generic_cast(Context *context, const Operation *op) {
    bool to_generic = op->code == SPIRV_PTR_CAST_TO_GENERIC;
    const Type *from = operand_type(op, 0), *to = result_type(op, 0);
    Text specific = spirv_storage_class(to_generic ? from : to);
    if (!text_is(specific, "Workgroup") && !text_is(specific, "CrossWorkgroup") && !text_is(specific, "Function"))
        operation_plain_error(context, op, "%s must point to the Workgroup, CrossWorkgroup, or Function Storage Class",
                              to_generic ? "pointer" : "result");
    if (!text_is(spirv_storage_class(to_generic ? to : from), "Generic"))
        operation_plain_error(context, op, "%s type must be of storage class Generic",
                              to_generic ? "result" : "pointer");
    REQUIRE_TYPE(spirv_pointee(from), spirv_pointee(to),
                 "pointer operand's pointee type must have the same as the op result type, but found '%s' vs '%s'");
}

/* One operand for each member; or, for a vector, shorter vectors and scalars end to end. */
void spirv_verify_construct(Context *context, const Operation *op) {
    const Type *type = result_type(op, 0);
    int64_t expected = spirv_member_count(type), given = op->operand_count;
    if (type_is_extension(type, &spirv_cooperative_matrix_type)) expected = 1;
    if (given == expected) {
        for (uint32_t index = 0; index < op->operand_count; index++)
            REQUIRE_TYPE(spirv_member_type(type, index), operand_type(op, index),
                         "operand type mismatch: expected operand type '%s', but provided '%s'");
        return;
    }
    if (type->kind != TYPE_VECTOR && expected != 1)
        operation_error(context, op,
                        "expected to return a vector or cooperative matrix when the number of constituents is less "
                        "than what the result needs");
    for (uint32_t index = 0; type->kind == TYPE_VECTOR && index < op->operand_count; index++) {
        REQUIRE_TYPE(type->element, operand_lane(op, index),
                     "operand element type mismatch: expected to be '%s', but provided '%s'");
        given += lane_count(operand_type(op, index)) - 1;
    }
    if (given != expected)
        operation_error(context, op, "has incorrect number of operands: expected %lld, but provided %lld",
                        (long long)expected, (long long)given);
}

void spirv_verify_indexed(Context *context, const Operation *op) {
    const char *fault;
    const Type *composite = operand_type(op, op->operand_count - 1);
    const Type *member = spirv_type_at(context, composite, property_of(op, 0), &fault);
    if (!member) operation_plain_error(context, op, "%s", fault);
    if (op->code == SPIRV_COMPOSITE_EXTRACT) {
        REQUIRE_TYPE(member, result_type(op, 0), "invalid result type: expected '%s' but provided '%s'");
        return;
    }
    REQUIRE_TYPE(member, operand_type(op, 0), "object operand type should be '%s', but found '%s'");
    REQUIRE_TYPE(composite, result_type(op, 0),
                 "result type should be the same as the composite type, but found '%s' vs '%s'");
}

void spirv_verify_shuffle(Context *context, const Operation *op) {
    AttributeList components = property_of(op, 0)->items;
    long long available = lane_count(operand_type(op, 0)) + lane_count(operand_type(op, 1));
    if (operand_lane(op, 0) != result_lane(op) || operand_lane(op, 1) != result_lane(op))
        operation_error(context, op, "failed to verify that all of {vector1, vector2, result} have same element type");
    if (lane_count(result_type(op, 0)) != components.count)
        operation_error(context, op,
                        "result type element count (%lld) mismatch with the number of component selectors (%u)",
                        (long long)lane_count(result_type(op, 0)), components.count);
    for (uint32_t index = 0; index < components.count; index++) {
        long long component = attribute_int64(components.items[index]);
        if (component < -1 || component >= available)
            operation_error(context, op,
                            "component selector %lld out of range: expected to be in [0, %lld) or 0xffffffff",
                            component, available);
    }
}
