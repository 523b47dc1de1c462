#include "core/ir/constraints.h"

#include "core/ir/attributes.h"
#include "core/ir/syntax/parser.h"
#include "core/ir/syntax/printer.h"

static bool is_signless_or_index(const Type *type) { return type_is_signless(type) || type_is_index(type); }

const TypeConstraint index_constraint = {"index", type_is_index, type_index};
const TypeConstraint boolean_constraint = {"1-bit signless integer", type_is_boolean, type_boolean};
const TypeConstraint signless_integer_constraint = {"signless integer", type_is_signless};
const TypeConstraint signless_integer_or_index_constraint = {"signless integer or index", is_signless_or_index};

static bool is_signless_of(const Type *type, uint32_t width) { return type_is_signless(type) && type->width == width; }

static bool is_unit(const Attribute *attribute) { return attribute->kind == ATTRIBUTE_UNIT; }
static bool is_string(const Attribute *attribute) { return attribute->kind == ATTRIBUTE_STRING; }
static bool is_array(const Attribute *attribute) { return attribute->kind == ATTRIBUTE_ARRAY; }
static bool is_typed(const Attribute *attribute) { return attribute->type || is_string(attribute); }
static bool is_boolean(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_INTEGER && type_is_boolean(attribute->type);
}
static bool is_i64(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_INTEGER && is_signless_of(attribute->type, 64);
}
static bool is_i32_array(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_DENSE_ARRAY && is_signless_of(attribute->held_type, 32);
}
static bool is_i64_array(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_DENSE_ARRAY && is_signless_of(attribute->held_type, 64);
}
static bool is_flat_symbol(const Attribute *attribute) {
    return attribute->kind == ATTRIBUTE_SYMBOL && attribute->items.count == 1;
}

static const Attribute *parse_i64(Parser *parser) {
    return parse_attribute_of_type(parser, type_integer(parser->context, 64));
}
/* A colon after it belongs to the op. */
static const Attribute *parse_untyped_string(Parser *parser) {
    return attribute_string_of(parser->context, token_string_value(parser->context, expect(parser, TOKEN_STRING)));
}
static void print_name(Printer *printer, const Attribute *name) { print_symbol_name(printer, name->text); }

const AttributeConstraint unit_property = {"unit attribute", is_unit};
const AttributeConstraint boolean_property = {"bool attribute", is_boolean};
const AttributeConstraint i64_property = {"64-bit signless integer attribute", is_i64, parse_i64,
                                          print_attribute_without_type};
const AttributeConstraint string_property = {"string attribute", is_string, parse_untyped_string,
                                             print_attribute_without_type};
const AttributeConstraint array_property = {"array attribute", is_array};
const AttributeConstraint typed_property = {"TypedAttr instance", is_typed};
const AttributeConstraint i32_array_property = {"i32 dense array attribute", is_i32_array};
const AttributeConstraint i64_array_property = {"i64 dense array attribute", is_i64_array};
const AttributeConstraint symbol_name_property = {"string attribute", is_string, parse_symbol_name, print_name};
const AttributeConstraint flat_symbol_property = {"flat symbol reference attribute", is_flat_symbol};
