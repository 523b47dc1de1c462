#include "core/dialects/scf/verify.h"
#include "core/dialects/shape/hooks.h"
#include "core/ir/analysis/symbols.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static bool may_hold_error(const Type *type) {
    return type_is_shape(type) || type_is_size(type) || type->extension == &value_shape_type;
}

static void check_propagation(Context *context, const Operation *op, bool can_propagate, const char *wanted) {
    for (uint32_t index = 0; !can_propagate && index < op->operand_count; index++)
        if (may_hold_error(operand_type(op, index)))
            operation_error(context, op,
                            "if at least one of the operands can hold error values then the result must be of type "
                            "`%s` to propagate them",
                            wanted);
}

void shape_verify_size_result(Context *context, const Operation *op) {
    check_propagation(context, op, type_is_size(result_type(op, 0)), "size");
}

void shape_verify_shape_result(Context *context, const Operation *op) {
    check_propagation(context, op, type_is_shape(result_type(op, 0)), "shape");
}

static _Noreturn void fail_inference(Context *context, const Operation *op, const Type *inferred) {
    operation_report_error(context, op, "inferred type(s) '%s' are incompatible with return type(s) of operation '%s'",
                           type_string(context, inferred), type_string(context, result_type(op, 0)));
    operation_error(context, op, "failed to infer returned types");
}

void shape_verify_constant(Context *context, const Operation *op) {
    int64_t count = type_element_count(property_of(op, 0)->type);
    if (count > MAX_EXTENTS) operation_error(context, op, "has more extents than the limit of %d", MAX_EXTENTS);
    const Type *inferred = type_extent_tensor(context, count);
    if (!type_is_shape(result_type(op, 0)) && result_type(op, 0) != inferred) fail_inference(context, op, inferred);
}

void shape_verify_shape_of(Context *context, const Operation *op) {
    const Type *input = operand_type(op, 0), *result = result_type(op, 0);
    shape_verify_shape_result(context, op);
    if (type_is_shape(result)) return;
    const Type *inferred = type_extent_tensor(context, input->is_unranked ? DYNAMIC : input->rank);
    if (!type_shapes_are_compatible(inferred, result)) fail_inference(context, op, inferred);
}

void shape_verify_extreme(Context *context, const Operation *op) {
    const Type *inferred = type_is_size(operand_type(op, 0)) ? operand_type(op, 0) : operand_type(op, 1);
    if (inferred != result_type(op, 0)) fail_inference(context, op, inferred);
}

static bool is_single_size(const Type *type) { return type_is_size(type) || type_is_index(type); }

static _Noreturn void fail_meet(Context *context, const Operation *op, const char *message) {
    context_report(context, SEVERITY_ERROR, op->location, "%s", message);
    operation_error(context, op, "failed to infer returned types");
}

void shape_verify_meet(Context *context, const Operation *op) {
    const Type *left = operand_type(op, 0), *right = operand_type(op, 1), *result = result_type(op, 0);
    if (is_single_size(left) != is_single_size(right)) fail_meet(context, op, "requires all sizes or shapes");
    bool are_tensors = type_is_shaped(left) && type_is_shaped(right);
    if (are_tensors && !type_shapes_are_compatible(left, right)) fail_meet(context, op, "unequal shape cardinality");
    const Type *inferred =
        may_hold_error(right) || (are_tensors && left->shape[0] != DYNAMIC && right->shape[0] == DYNAMIC) ? right
                                                                                                          : left;
    if (is_single_size(inferred) != is_single_size(result) ||
        (type_is_shaped(inferred) && type_is_shaped(result) && !type_shapes_are_compatible(inferred, result)))
        fail_inference(context, op, inferred);
}

static const Block *require_body(Context *context, const Operation *op, const char *name) {
    if (!body_of(op, 0))
        operation_error(context, op, "region #0 ('%s') failed to verify constraint: region with 1 blocks", name);
    return body_of(op, 0);
}

void shape_verify_reduce(Context *context, const Operation *op) {
    const Block *body = require_body(context, op, "region");
    if (body->arguments.count != op->operand_count + 1)
        operation_error(context, op, "ReduceOp body is expected to have %u arguments", op->operand_count + 1);
    if (!type_is_index(argument_of(body, 0)->type))
        operation_error(context, op, "argument 0 of ReduceOp body is expected to be of IndexType");
    bool takes_shape = type_is_shape(operand_type(op, 0));
    if (!(takes_shape ? type_is_size : type_is_index)(argument_of(body, 1)->type))
        operation_error(context, op, "argument 1 of ReduceOp body is expected to be of %s",
                        takes_shape ? "SizeType if the ReduceOp operates on a ShapeType"
                                    : "IndexType if the ReduceOp operates on an extent tensor");
    for (uint32_t index = 1; index < op->operand_count; index++)
        if (argument_of(body, index + 1)->type != operand_type(op, index))
            operation_error(context, op, "type mismatch between argument %u of ReduceOp body and initial value %u",
                            index + 1, index - 1);
}

static bool yields_results(const Operation *yield, const Operation *parent) {
    for (uint32_t index = 0; index < yield->operand_count; index++)
        if (operand_type(yield, index) != result_type(parent, index)) return false;
    return true;
}

void shape_verify_yield(Context *context, const Operation *op) {
    if (op->operand_count != operation_parent(op)->result_count)
        operation_error(context, op, "number of operands does not match number of results of its parent");
    if (!yields_results(op, operation_parent(op)))
        operation_error(context, op, "types mismatch between yield op and its parent");
}

void shape_verify_assuming(Context *context, const Operation *op) {
    const Block *body = require_body(context, op, "doRegion");
    if (body->arguments.count) operation_error(context, op, "region should have no arguments");
    verify_edge(context, op, body->last, 0, NULL);
}

void shape_verify_assuming_all(Context *context, const Operation *op) {
    if (op->operand_count == 0) operation_error(context, op, "no operands specified");
}

void shape_verify_broadcastable(Context *context, const Operation *op) {
    if (op->operand_count < 2) operation_error(context, op, "required at least 2 input shapes");
}

/* Libraries themselves pass through in generic form, as unregistered ops. */
void shape_verify_attribute(Context *context, const Operation *op, Text name, const Attribute *value) {
    if (!text_is(name, "shape.lib")) return;
    if (!has_trait(op, TRAIT_SYMBOL_TABLE))
        operation_plain_error(context, op, "shape.lib attribute may only be on op implementing SymbolTable");
    if (value->kind != ATTRIBUTE_SYMBOL) return;
    const Operation *library = symbol_resolve(&(SymbolTables){.context = context}, op, value);
    if (!library)
        operation_plain_error(context, op, "shape function library %s not found", attribute_string(context, value));
    if (strcmp(operation_name(library), "shape.function_library") != 0)
        operation_plain_error(context, op, "%s required to be shape function library",
                              attribute_string(context, value));
}
