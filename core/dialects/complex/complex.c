#include "core/dialects/complex/complex.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/families.h"
#include "core/dialects/elementwise.h"
#include "core/ir/constraints.h"
#include "core/ir/printer.h"
#include "core/ir/verifier.h"

static bool is_complex(const Type *type) { return type->kind == TYPE_COMPLEX; }
static bool is_float_complex(const Type *type) { return is_complex(type) && type_is_float(type->element); }

static const TypeConstraint any_complex = {"complex-type", is_complex};
static const TypeConstraint float_complex = {"complex type with floating-point elements", is_float_complex};

static const Type *part_type(UNUSED Context *context, const Type *type) {
    return type->kind == TYPE_COMPLEX ? type->element : NULL;
}

static const char *name_constant(UNUSED Context *context, UNUSED const Operation *op, UNUSED uint32_t index) {
    return "cst";
}

static bool holds_parts(const Attribute *value, const Type *type) {
    if (!attribute_is(value, ATTRIBUTE_ARRAY) || value->items.count != 2 || !is_complex(type)) return false;
    for (uint32_t index = 0; index < 2; index++)
        if (!attribute_is(value->items.items[index],
                          type_is_float(type->element) ? ATTRIBUTE_FLOAT : ATTRIBUTE_INTEGER) ||
            value->items.items[index]->type != type->element)
            return false;
    return true;
}

static void verify_constant(Context *context, const Operation *op) {
    if (!holds_parts(property_of(op, 0), result_type(op, 0)))
        operation_error(context, op, "requires 'value' to be an array of two numbers of type '%s'",
                        type_string(context, result_type(op, 0)->element));
}

/* create(re(z), im(z)) -> z */
static FoldOutcome fold_create(Fold *fold) {
    const Operation *real = defined_by(operand_of(fold->op, 0), COMPLEX_RE);
    const Operation *imaginary = defined_by(operand_of(fold->op, 1), COMPLEX_IM);
    if (!real || !imaginary || operand_of(real, 0) != operand_of(imaginary, 0)) return FOLD_NOTHING;
    return fold_to_value(fold, operand_of(real, 0));
}

static FoldOutcome fold_part(Fold *fold) {
    uint32_t part = fold->op->code == COMPLEX_IM;
    if (attribute_is(fold->constants[0], ATTRIBUTE_ARRAY))
        return fold_to_attribute(fold, fold->constants[0]->items.items[part]);
    const Operation *create = defined_by(operand_of(fold->op, 0), COMPLEX_CREATE);
    return fold_to_value(fold, create ? operand_of(create, part) : NULL);
}

static const OperationDefinition operations[] = {
#define OP OP_AS_ROW
#include "core/dialects/complex/complex.def"
#undef OP
};

static Operation *materialize_constant(Builder *builder, const Attribute *value, const Type *type) {
    if (holds_parts(value, type)) return value_definition(build_complex_constant(builder, type, value));
    return arith_materialize_constant(builder, value, type);
}

const Dialect complex_dialect = {.name = "complex",
                                 .operations = operations,
                                 .operation_count = COUNT_OF(operations),
                                 .materialize_constant = materialize_constant,
                                 .is_partial = true};

const Attribute *complex_attribute(Context *context, const Type *type, double real, double imaginary) {
    return attribute_array(context, ATTRIBUTES(attribute_float(context, type->element, real),
                                               attribute_float(context, type->element, imaginary)));
}

Value *build_complex_constant(Builder *builder, const Type *type, const Attribute *value) {
    return result_of(BUILD(builder, COMPLEX_CONSTANT, .results = TYPES(type), .properties = {value}), 0);
}
