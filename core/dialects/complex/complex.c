#include "core/dialects/complex/complex.h"

#include "core/dialects/arith/arith.h"
#include "core/dialects/arith/families.h"
#include "core/dialects/common/elementwise.h"
#include "core/ir/constraints.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"
#include "core/ir/verify/verifier.h"

static bool is_complex(const Type *type) { return type->kind == TYPE_COMPLEX; }
static bool is_float_complex(const Type *type) { return is_complex(type) && type_is_float(type->element); }

static const TypeConstraint any_complex = {"complex-type", is_complex, .written = {is_complex, "builtin.complex"}};
static const TypeConstraint float_complex = {"complex type with floating-point elements", is_float_complex,
                                             .written = {is_complex, "builtin.complex"}};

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
    AttributeList parts = property_of(op, 0)->items;
    if (parts.count != 2)
        operation_error(context, op, "requires 'value' to be a complex constant, represented as array of two values");
    for (uint32_t index = 0; index < 2; index++)
        if (parts.items[index]->kind != ATTRIBUTE_FLOAT && parts.items[index]->kind != ATTRIBUTE_INTEGER)
            operation_error(context, op, "requires attribute's elements to be float or integer attributes");
    if (!holds_parts(property_of(op, 0), result_type(op, 0)))
        operation_error(
            context, op,
            "requires attribute's element types ('%s', '%s') to match the element type of the op's return type ('%s')",
            type_string(context, parts.items[0]->type), type_string(context, parts.items[1]->type),
            type_string(context, result_type(op, 0)->element));
}

static AttributeList parse_number(Parser *parser) {
    AttributeList parts = {0};
    expect(parser, '<');
    expect(parser, ':');
    const Type *type = parse_type(parser);
    if (!type_is_float(type)) parser_missing(parser, "complex attribute must be a complex type of floats");
    for (uint32_t index = 0; index < 2; index++) {
        list_push(&parser->context->arena, &parts, parse_attribute_of_type(parser, type));
        if (list_last(&parts)->kind != ATTRIBUTE_FLOAT || list_last(&parts)->type != type)
            parser_missing(parser, "expected floating point literal");
        expect(parser, index ? '>' : ',');
    }
    return parts;
}

static void print_number(Printer *printer, AttributeList parts) {
    print_string(printer, "<:");
    print_type(printer, parts.items[0]->type);
    for (uint32_t index = 0; index < 2; index++) {
        print_string(printer, index ? ", " : " ");
        print_attribute_without_type(printer, parts.items[index]);
    }
    print_string(printer, "> : complex<");
    print_type(printer, parts.items[0]->type);
    print_character(printer, '>');
}

const ExtensionDefinition complex_number = {"complex.number", parse_number, print_number};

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

/* The next three are patterns and not folds, so that a program that is run computes what it says. */

/* z + 0, z - 0, z * 1 and z / 1 are z, where flags allow: -0 + 0 is 0, and a product has an inf * 0 in it. */
static bool drop_identity(Rewriter *rewriter, Operation *op) {
    const Attribute *right = value_constant(operand_of(op, 1));
    if (!attribute_is(right, ATTRIBUTE_ARRAY)) return false;
    Context *context = rewriter->context;
    const Type *type = result_type(op, 0);
    bool is_sum = op->code == COMPLEX_ADD || op->code == COMPLEX_SUB;
    double zero = op->code == COMPLEX_ADD ? -0.0 : 0.0;
    bool is_exact = is_sum && right == complex_attribute(context, type, zero, zero);
    FloatKind kind = type->element->float_kind;
    bool is_allowed = has_fastmath(op, is_sum ? FASTMATH_NSZ : FASTMATH_NSZ | FASTMATH_NNAN | FASTMATH_NINF) &&
                      (is_sum ? float_is_zero(kind, right->items.items[0]->bits)
                              : right->items.items[0] == attribute_float(context, type->element, 1)) &&
                      float_is_zero(kind, right->items.items[1]->bits);
    return (is_exact || is_allowed) && rewriter_replace(rewriter, op, operand_of(op, 0));
}

/* Replaces `op` by the first operand of `inner`, which it undoes if both have these flags. */
static bool undo(Rewriter *rewriter, Operation *op, const Operation *inner, unsigned flags) {
    return has_fastmath(op, flags) && has_fastmath(inner, flags) && operand_of(inner, 0) != result_of(op, 0) &&
           rewriter_replace(rewriter, op, operand_of(inner, 0));
}

/* (z - w) + w, w + (z - w) and (z + w) - w are z, but for rounding and the sign of zero. */
static bool cancel_term(Rewriter *rewriter, Operation *op) {
    bool adds = op->code == COMPLEX_ADD;
    for (size_t side = 0; side <= adds; side++) {
        const Operation *inner = defined_by(operand_of(op, side), adds ? COMPLEX_SUB : COMPLEX_ADD);
        if (inner && operand_of(inner, 1) == operand_of(op, !side))
            return undo(rewriter, op, inner, FASTMATH_REASSOC | FASTMATH_NSZ);
    }
    return false;
}

/* exp(log(z)) is about z. No flag makes log(exp(z)) so: its imaginary part is never beyond pi. */
static bool cancel_logarithm(Rewriter *rewriter, Operation *op) {
    const Operation *inner = defined_by(operand_of(op, 0), COMPLEX_LOG);
    return inner && undo(rewriter, op, inner, FASTMATH_FAST);
}

/* re(neg(create(x, y))) -> negf(x), and likewise im. */
static bool negate_part(Rewriter *rewriter, Operation *op) {
    const Operation *negation = defined_by(operand_of(op, 0), COMPLEX_NEG);
    const Operation *create = negation ? defined_by(operand_of(negation, 0), COMPLEX_CREATE) : NULL;
    return create && rewriter_replace(rewriter, op,
                                      build_value(rewriter, ARITH_NEGF, result_type(op, 0),
                                                  VALUES(operand_of(create, op->code == COMPLEX_IM))));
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

const Dialect complex_dialect = {"complex",
                                 operations,
                                 COUNT_OF(operations),
                                 .attributes = (const ExtensionDefinition *const[]){&complex_number, NULL},
                                 .materialize_constant = materialize_constant,
                                 .is_partial = true};

const Attribute *complex_attribute(Context *context, const Type *type, double real, double imaginary) {
    return attribute_array(context, ATTRIBUTES(attribute_float(context, type->element, real),
                                               attribute_float(context, type->element, imaginary)));
}

Value *build_complex_constant(Builder *builder, const Type *type, const Attribute *value) {
    return result_of(BUILD(builder, COMPLEX_CONSTANT, .results = TYPES(type), .properties = {value}), 0);
}
